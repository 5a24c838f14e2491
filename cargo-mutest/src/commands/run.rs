//! `cargo mutest`: tries the mutants, and reports those that no test detects.

use crate::args::ResultArgs;
use crate::{publish, suggestions};
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::project::options::Options;
use mutest_findings::latest::order::Urgencies;
use mutest_findings::prepared_run::PreparedRun;
use mutest_findings::report::formats::Destination;
use std::ops::ControlFlow;

pub fn command(options: &Options, results: ResultArgs) -> Result<Exit> {
    let format = results.message_format;
    let stop_rules = results.stop_rules();
    let mut prepared = PreparedRun::new(publish::load_project(options, format)?, options)?;
    // The order matters only to a run that may not get to every mutant.
    if stop_rules.can_stop() {
        prepared.order_by(Urgencies::of(&prepared.latest_results()?));
    }

    let outcome = prepared.run(stop_rules, &mut |_, _| ControlFlow::Continue(()));
    let destination = Destination::of(&prepared.project);
    let mut report = match outcome {
        Ok(report) => report,
        Err(error) => {
            publish::failure(&error, &prepared.project, format)?;
            return Err(error);
        }
    };
    suggestions::attach(&mut report, &prepared.project);
    let exit = publish::run(&report, &destination, options, format);
    prepared.keep_results();
    exit
}
