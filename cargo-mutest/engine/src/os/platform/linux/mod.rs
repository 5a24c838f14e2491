//! The guards that Linux offers against a harmful or runaway test.

#[cfg(seccomp)]
mod bpf;
#[cfg(seccomp)]
mod calls;
mod child;
mod orphans;
mod procfs;
mod protection;
#[cfg(seccomp)]
mod sandbox;
#[cfg(seccomp)]
mod sockets;
mod stacks;
#[cfg(seccomp)]
mod supervisor;
mod watch;

pub use child::Child;
pub use orphans::{Guardian, Subreaper, remove_runner_tag};
pub use protection::Protection;
#[cfg(seccomp)]
pub use sandbox::sandbox;
pub use stacks::sample_stacks;
#[cfg(seccomp)]
pub use supervisor::{can_supervise, observe, restrict, supervise};
pub use watch::Watch;
