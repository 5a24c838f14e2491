//! The real binary on small projects. Those of more than a few lines are under `projects`.
#![expect(
    clippy::disallowed_methods,
    reason = "that rule is for the runner's own writes"
)]

mod accept;
mod attribute;
mod cargo_setups;
mod changes;
mod commands;
mod confinement;
mod constants;
mod daily;
mod diagnosis;
mod editors;
mod environment;
mod example;
mod false_kills;
mod good_guest;
mod harm;
mod incremental;
mod install;
mod interrupts;
mod killers;
mod latest_results;
mod layout;
mod macros;
mod manual;
mod operators;
mod outputs;
mod postgres;
mod property;
mod released;
mod remembered;
mod reverts;
mod selection;
mod settings;
mod shards;
mod slow_suites;
mod speculative;
mod strings;
mod suggest;
mod suggest_services;
mod support;
mod unseen;
mod untried;
mod verify;
mod workers;
