//! One round of a build: writes the plans for the macro, runs cargo, and reads what came of it.

use super::listing::Listing;
use super::{Builder, files_read, texts_of_const_callers};
use crate::cargo::Messages;
use crate::cargo::hooks::launcher::{Launch, Task};
use crate::cargo::hooks::wrapper;
use crate::os::files;
use crate::os::locks::lock;
use crate::progress;
use crate::project::manifests;
use crate::workspace::Workspace;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, BuildScript, Target};
use mutest_protocol::json;
use mutest_protocol::listing::DEFERRED;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// How a round checks the mutants that have not compiled yet.
///
/// A checked mutant is wrapped in a macro, so that the compiler's errors name it. That macro would
/// change the line numbers in panic messages, so a round with such a mutant ends in a deliberate
/// error, and its output is never run.
#[derive(Clone, Copy, PartialEq)]
pub enum Checking {
    /// They are built as if they were known to compile, so the round's errors teach nothing.
    Skipped,
    /// They are checked in each run of the compiler.
    Everywhere,
    /// They are checked only without `cfg(test)`. A build of unit tests stops when it meets one.
    LibrariesOnly,
}

/// What came of one round.
#[derive(Default)]
pub struct Round {
    pub has_built: bool,
    pub errors: Vec<Diagnostic>,
    /// The errors and cargo's own words, for people.
    pub output: String,
    pub listing: Listing,
    pub artifacts: Vec<Artifact>,
    pub build_scripts: Vec<BuildScript>,
    /// How cargo would start each test binary, and rustdoc.
    pub launches: Vec<Launch>,
}

impl Round {
    /// Whether this round has failed with one of the errors that an earlier round had. A failure
    /// with no error from the compiler, such as that of a build script, counts as the same.
    pub fn fails_like(&self, earlier: &Round) -> bool {
        let is_repeated = |error: &Diagnostic| earlier.output.contains(&error.message);
        !self.has_built && (self.errors.is_empty() || self.errors.iter().any(is_repeated))
    }
}

impl Builder<'_> {
    /// Makes one round. If it takes long, the user is told that it is still building `subject`.
    pub(super) fn round(&self, checking: Checking, subject: &str) -> Result<Round> {
        progress::with_reminders("Building", subject, || self.compile(checking))
    }

    /// Runs a `cargo test` that starts no test, and then builds the targets that it left out.
    fn compile(&self, checking: Checking) -> Result<Round> {
        let mut workspace = lock(&self.workspace);
        self.write_plans(&mut workspace, checking)?;
        files::empty(&self.launch_list())?;
        files::empty(&self.folder.join(wrapper::NEW_LISTINGS))?;

        let mut round = Round::default();
        self.run_cargo(&workspace, "test", &self.arguments, &mut round)?;
        let mut further_builds = self.cargo.sibling_builds.clone();
        further_builds.extend(self.arguments_for_unbuilt_targets(&round.artifacts));
        for arguments in further_builds {
            if round.has_built {
                self.run_cargo(&workspace, "build", &arguments, &mut round)?;
            }
        }
        files_read::record(self.project, &workspace, &round)?;
        manifests::check_runtime(self.project, &workspace.root)?;

        round.listing = Listing::read(&self.folder, &round.artifacts)?;
        round.launches = Launch::read_all(&self.launch_list())?;
        Ok(round)
    }

    /// Writes each file's plan for the macro, and its annotated text into the copy.
    fn write_plans(&self, workspace: &mut Workspace, checking: Checking) -> Result<()> {
        let plans = self.folder.join(wrapper::PLANS);
        for (path, source) in self.sources.all_annotated() {
            let mut planned = self
                .history
                .plan(&self.project.settings, &self.inputs, path, source);
            planned.plan.defers = checking == Checking::LibrariesOnly;
            planned.plan.assumes = checking == Checking::Skipped;
            if let Some(lines) = self.lines_to_check.get(path) {
                planned.plan.is_partial = true;
                planned.plan.lines_to_check.clone_from(lines);
                // Cargo must never take the output of such a round for that of a whole one.
                planned.text += &format!("// mutest checks {lines:?}\n");
            }
            files::write(&plans.join(path), json::write(&planned.plan))?;
            if !source.has_only_uses {
                planned.text += &self.sentinels.item_for(path);
            }
            workspace.put(path, planned.text)?;
        }
        for (path, text) in texts_of_const_callers(self.project, self.sources, &self.history) {
            workspace.put(&path, text)?;
        }
        Ok(())
    }

    /// The file in which the launcher records each program that cargo wanted to start.
    fn launch_list(&self) -> PathBuf {
        self.cargo.scratch().join("launches")
    }

    /// Runs cargo once. The round takes on the outcome of this run, and gains its artifacts.
    fn run_cargo(
        &self,
        workspace: &Workspace,
        subcommand: &str,
        arguments: &[String],
        round: &mut Round,
    ) -> Result<()> {
        let task = Task::Record(self.launch_list());
        let mut command = self.cargo.command(workspace, &[subcommand], task)?;
        command.arg("--message-format=json").args(arguments);
        let finished = self.cargo.capture(&mut command, None)?;

        let mut messages = Messages::parse(&finished.output);
        // This error only stops a build of unit tests early, and says nothing of any mutant.
        messages
            .errors
            .retain(|error| !error.message.contains(DEFERRED));
        messages.artifacts.append(&mut round.artifacts);
        round.has_built = finished.succeeded();
        round.errors = messages.errors;
        round.output = messages.text;
        round.artifacts = messages.artifacts;
        round.build_scripts.extend(messages.build_scripts);
        Ok(())
    }

    /// The arguments of `cargo build` for the opted-in files that no test binary links, if there
    /// are any. Their mutants must be listed although no test can reach them.
    fn arguments_for_unbuilt_targets(&self, artifacts: &[Artifact]) -> Option<Vec<String>> {
        let is_built = |target: &Target| {
            let mut built = artifacts.iter().map(|artifact| &artifact.target);
            built.any(|built| built.name == target.name && built.kind == target.kind)
        };
        let mut flags = BTreeSet::new();
        for source in self.sources.files.values() {
            if source.targets.iter().any(is_built) {
                continue;
            }
            let mut targets = source.targets.iter();
            if let Some(target) = targets.find(|target| target.required_features.is_empty()) {
                flags.insert(flag_for(target));
            }
        }
        if flags.is_empty() {
            return None;
        }

        let options = &self.project.options.cargo;
        let mut arguments = Vec::from_iter(flags);
        arguments.push(format!("--profile={}", options.profile().unwrap_or("test")));
        arguments.extend(options.packages());
        Some(arguments)
    }
}

/// The flag that has cargo build this target.
fn flag_for(target: &Target) -> String {
    if target.is_bin() {
        format!("--bin={}", target.name)
    } else if target.is_example() {
        format!("--example={}", target.name)
    } else {
        "--lib".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn failure(messages: &[&str]) -> Round {
        let errors = messages.iter().map(|message| {
            let fields =
                json!({ "message": message, "level": "error", "spans": [], "children": [] });
            serde_json::from_value(fields).unwrap()
        });
        Round {
            errors: errors.collect(),
            output: messages.join("\n"),
            ..Round::default()
        }
    }

    #[test]
    fn a_failure_is_repeated_only_by_the_same_error_or_by_one_without_a_message() {
        let earlier = failure(&["linking with `cc` failed"]);
        let success = Round {
            has_built: true,
            ..Round::default()
        };

        assert!(failure(&["mismatched types", "linking with `cc` failed"]).fails_like(&earlier));
        assert!(failure(&[]).fails_like(&earlier));
        assert!(!failure(&["mismatched types"]).fails_like(&earlier));
        assert!(!success.fails_like(&earlier));
    }
}
