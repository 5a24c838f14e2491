//! Runs the test binaries of the proof's copy.

use super::strangers::Change;
use crate::Context;
use crate::search::WorkerData;
use anyhow::{Context as _, Result};
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::model::confinement::Access;
use mutest_engine::model::cost::Cost;
use mutest_engine::os::process::{self, Finished, Limits};
use mutest_engine::os::{files, platform};
use mutest_engine::testing::libtest;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use std::path::PathBuf;
use std::process::Command;

/// The proof runs one process at a time, so it uses the files of the first worker.
pub const WORKER: usize = 0;

/// What came of one run of a test.
#[derive(PartialEq)]
pub enum Outcome {
    Passed,
    /// The test failed, with this output.
    Failed(String),
    /// The test hung, crashed, was not built or was denied something. That proves nothing.
    Inconclusive,
}

/// The copy in which the proof is made.
pub struct Runner<'a> {
    pub context: &'a Context<'a>,
    pub workspace: Workspace,
}

impl Runner<'_> {
    /// Runs the tests whose names have this text, with some changes to their variables.
    pub fn run_test(
        &mut self,
        launch: &Launch,
        filter: &str,
        changes: &[Change],
    ) -> Result<Outcome> {
        let _lease = self.context.compiler.cargo.workers.lease(WORKER)?;
        let mut command = self.command(launch)?;
        command.arg(filter);
        for change in changes {
            change.apply(&mut command);
        }
        let finished = self.run_confined(&mut command)?;
        self.workspace.undo_changes()?;

        let Some(finished) = finished else {
            return Ok(Outcome::Inconclusive);
        };
        // A row runs once for each combination of its `#[values]`.
        let has_run = libtest::passed(&finished.output).is_some_and(|passed| passed > 0);
        if finished.succeeded() && has_run {
            Ok(Outcome::Passed)
        } else if libtest::failures(&finished.output).is_empty() {
            Ok(Outcome::Inconclusive)
        } else {
            Ok(Outcome::Failed(finished.output))
        }
    }

    /// Runs all the tests of a binary as cargo would, or else one at a time in a shuffled order.
    pub fn run_suite(&mut self, launch: &Launch, shuffle_seed: Option<u64>) -> Result<Finished> {
        let _lease = self.context.compiler.cargo.workers.lease(WORKER)?;
        let mut command = self.command(launch)?;
        command.args(&launch.arguments);
        if let Some(seed) = shuffle_seed {
            // The test harness takes this variable as leave to use its unstable options.
            command.env("RUSTC_BOOTSTRAP", "1");
            command.env("RUST_TEST_THREADS", "1");
            command.args(["-Zunstable-options", "--shuffle-seed", &seed.to_string()]);
        }
        let finished = process::run(&mut command, &self.output_file(), None)?;
        self.workspace.undo_changes()?;
        Ok(finished)
    }

    fn command(&self, launch: &Launch) -> Result<Command> {
        let purpose = Purpose::Job {
            environment: &self.context.environment,
            worker: WORKER,
        };
        TestSetup::without_switches(self.context.compiler.cargo, purpose).binary_command(launch)
    }

    /// A row or an assertion runs all of its parent, which is more than the search has vouched
    /// for. So the process is confined, and there is no result if it was denied something.
    fn run_confined(&self, command: &mut Command) -> Result<Option<Finished>> {
        let output_file = self.output_file();
        let limits = Limits::around(Cost::default(), None, None);
        let mut run = || process::run(command, &output_file, Some(limits));
        if !self.context.is_sandboxed || !platform::can_supervise() {
            return run().map(Some);
        }
        let scratch = self.context.compiler.cargo.scratch();
        let inside = [files::real(&self.workspace.folder)?, files::real(scratch)?];
        let data = WorkerData::of(self.context.project, &self.context.compiler.cargo.workers);
        let supervised = if data.is_empty() {
            platform::supervise(&inside, Access::NONE, run)
        } else {
            platform::restrict(&inside, |resource| data.includes(resource), run)
        };
        let (finished, conduct) = supervised.context("cannot confine the proof")?;
        Ok(Some(finished?).filter(|_| conduct.denied.is_none()))
    }

    fn output_file(&self) -> PathBuf {
        self.context.environment.file(WORKER, "output")
    }
}
