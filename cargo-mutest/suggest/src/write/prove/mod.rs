//! Proves that a test, as plain source, passes on the original code and fails on a mutant's plain
//! edit. The proof has a copy of the project to itself, and uses neither the macro nor a switch.

mod candidate;

pub use candidate::Candidate;

use super::proposal::Proposal;
use crate::Context;
use crate::code::{File, Target};
use crate::compiler::{Compiled, Launches};
use crate::stored::Suggestion;
use crate::stored::placement::{self, Additions};
use anyhow::{Context as _, Result, bail};
use candidate::Review;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::cargo::hooks::wrapper::{self, Wrapper};
use mutest_engine::model::cost::Cost;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::Lines;
use mutest_engine::os::files;
use mutest_engine::os::process::{self, Finished, Limits};
use mutest_engine::testing::libtest;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use std::cmp::Reverse;
use std::ffi::OsString;

/// How many times a candidate must pass on the original code.
const REQUIRED_PASSES: usize = 3;
/// The proof runs one process at a time, so it uses the files of the first worker.
const WORKER: usize = 0;

/// The copy in which the proof is made, and the candidates that are still in it.
pub struct Prover<'a> {
    context: &'a Context<'a>,
    workspace: Workspace,
    proposals: &'a [Proposal<'a>],
    candidates: Vec<Candidate>,
}

/// What came of one run of a candidate.
#[derive(PartialEq)]
enum Outcome {
    Passed,
    Failed,
    /// The candidate hung, crashed or was not built. That proves nothing.
    Inconclusive,
}

impl<'a> Prover<'a> {
    /// Makes the copy, and a candidate of each body of each proposal.
    pub fn new(context: &'a Context<'a>, proposals: &'a [Proposal<'a>]) -> Result<Prover<'a>> {
        let workspace = Workspace::new(context.project, "proof", [])?;
        context.compiler.cargo.equip(&workspace, None)?;
        enable_warnings(&workspace)?;
        let mut candidates = Vec::new();
        for (number, proposal) in proposals.iter().enumerate() {
            for body in &proposal.bodies {
                candidates.push(Candidate::new(candidates.len(), number, body.clone()));
            }
        }
        Ok(Prover {
            context,
            workspace,
            proposals,
            candidates,
        })
    }

    /// Keeps the candidates that compile without a warning, and pass every time on the original.
    pub fn keep_passing_candidates(&mut self) -> Result<()> {
        let launches = self.build_until_clean()?;
        self.workspace.keep_build_outputs()?;
        for candidate in std::mem::take(&mut self.candidates) {
            if self.always_passes(&launches, &candidate)? {
                self.candidates.push(candidate);
            }
        }
        Ok(())
    }

    /// Builds the candidates, and drops or fixes those that the compiler objects to, until it
    /// objects to none.
    fn build_until_clean(&mut self) -> Result<Launches> {
        let proposals = self.proposals;
        loop {
            self.write_candidates(None)?;
            let compiled = self.build(proposals.iter().map(|proposal| &proposal.file.target))?;
            let mut has_changed = false;
            self.candidates.retain_mut(|candidate| {
                let review = candidate.review(&compiled, &proposals[candidate.proposal].file.path);
                has_changed |= review != Review::Accepted;
                review != Review::Rejected
            });
            if has_changed {
                continue;
            }
            if !compiled.has_built {
                let output = self.workspace.unmask(&compiled.text);
                bail!("the project does not build\n{output}");
            }
            return Ok(compiled.launches);
        }
    }

    fn always_passes(&self, launches: &Launches, candidate: &Candidate) -> Result<bool> {
        for _ in 0..REQUIRED_PASSES {
            if self.run_candidate(launches, candidate)? != Outcome::Passed {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes the mutant's plain edit, and records a kill for each of the proposal's candidates
    /// that fails.
    pub fn try_plain_edit(&mut self, proposal: usize, mutant: &Mutant) -> Result<()> {
        let own_candidates: Vec<usize> = (0..self.candidates.len())
            .filter(|&index| self.candidates[index].proposal == proposal)
            .collect();
        if own_candidates.is_empty() {
            return Ok(());
        }
        self.write_candidates(Some(mutant))?;
        let compiled = self.build([&self.proposals[proposal].file.target])?;
        for index in own_candidates {
            let outcome = self.run_candidate(&compiled.launches, &self.candidates[index])?;
            if outcome == Outcome::Failed {
                self.candidates[index].kills.push(mutant.id.clone());
            }
        }
        Ok(())
    }

    /// The first of the proposal's candidates that have the most kills, if any has a kill.
    pub fn best_candidate(&self, proposal: usize) -> Option<&Candidate> {
        self.candidates
            .iter()
            .filter(|candidate| candidate.proposal == proposal && !candidate.kills.is_empty())
            .min_by_key(|candidate| Reverse(candidate.kills.len()))
    }

    /// Runs the finished tests with all the other tests of their targets, and drops those that
    /// fail there. It is an error if only the other tests fail.
    pub fn keep_passing_in_suite(&mut self, suggestions: &mut Vec<Suggestion>) -> Result<()> {
        while !suggestions.is_empty() {
            let failure_output = self.run_suite_with(suggestions)?;
            if failure_output.is_empty() {
                break;
            }
            let failed_tests = libtest::failures(&failure_output);
            let count_before = suggestions.len();
            suggestions.retain(|suggestion| {
                let mut failed = failed_tests.iter();
                !failed.any(|path| path.rsplit("::").next() == Some(&suggestion.name))
            });
            if suggestions.len() == count_before {
                let output = self.workspace.unmask(&failure_output);
                bail!("the tests fail with the new ones beside them\n{output}");
            }
        }
        Ok(())
    }

    /// Adds the suggestions to the copy as the user would get them, and runs their targets.
    /// Returns the output of whatever failed, which is empty if all passed.
    fn run_suite_with(&mut self, suggestions: &[Suggestion]) -> Result<String> {
        let mut targets = Vec::new();
        for file in self.context.files {
            let mut text = file.text.clone();
            for suggestion in suggestions {
                if suggestion.file == file.path {
                    let insertion = suggestion.insertion(&text)?;
                    text.insert_str(insertion.offset, &insertion.text);
                    targets.push(&file.target);
                }
            }
            self.workspace.put(&file.path, text)?;
        }
        self.context.compiler.build_siblings(&self.workspace)?;
        let compiled = self.build(targets)?;

        let mut failure_output = String::new();
        if !compiled.has_built {
            failure_output += &compiled.text;
        }
        for launch in compiled.launches.values() {
            let finished = self.run_binary(launch, &launch.arguments, None)?;
            if !finished.succeeded() {
                failure_output += &finished.output;
            }
        }
        Ok(failure_output)
    }

    /// Puts the candidates into the copy, with the plain edit of one mutant or of none.
    fn write_candidates(&mut self, mutant: Option<&Mutant>) -> Result<()> {
        for file in self.context.files {
            let mut text = file.text.clone();
            if let Some(mutant) = mutant
                && mutant.file == file.path
            {
                let range = Lines::new(&file.text).range(mutant.location);
                text.replace_range(range, &mutant.replacement);
            }
            let with_candidates = self.add_candidates(file, &text)?;
            self.workspace.put(&file.path, with_candidates)?;
        }
        Ok(())
    }

    /// Returns this text of a file with the file's candidates, and records where their bodies are.
    fn add_candidates(&mut self, file: &File, text: &str) -> Result<String> {
        let mut by_module = Additions::new();
        for (index, candidate) in self.candidates.iter().enumerate() {
            let proposal = &self.proposals[candidate.proposal];
            if proposal.file.path == file.path {
                by_module
                    .entry(&proposal.place.modules)
                    .or_default()
                    .push(index);
            }
        }

        let mut code = String::new();
        let mut copied_to = 0;
        for end in placement::module_ends(text, by_module)? {
            code += &text[copied_to..end.offset];
            copied_to = end.offset;
            if let Some(name) = &end.new_module {
                code += &format!("\n#[cfg(test)] mod {name} {{ use super::*;");
            }
            for index in end.additions {
                let candidate = &mut self.candidates[index];
                let proposal = &self.proposals[candidate.proposal];
                let head = proposal.frame.head(&candidate.name);
                code += &format!("\n{}{head} {{\n", proposal.conditions);
                candidate.range = code.len()..code.len() + candidate.body.len();
                code += &candidate.body;
                code += "\n}\n";
            }
            if end.new_module.is_some() {
                code += "}\n";
            }
        }
        Ok(code + &text[copied_to..])
    }

    fn build<'t>(&self, targets: impl IntoIterator<Item = &'t Target>) -> Result<Compiled> {
        self.context.compiler.build(&self.workspace, targets)
    }

    fn run_candidate(&self, launches: &Launches, candidate: &Candidate) -> Result<Outcome> {
        let target = &self.proposals[candidate.proposal].file.target;
        let Some(launch) = launches.get(&target.root) else {
            return Ok(Outcome::Inconclusive);
        };
        let filter = OsString::from(&candidate.name);
        let limits = Limits::around(Cost::default(), None, None);
        let finished = self.run_binary(launch, &[filter], Some(limits))?;
        if finished.succeeded() && libtest::passed(&finished.output) == Some(1) {
            Ok(Outcome::Passed)
        } else if libtest::failures(&finished.output).is_empty() {
            Ok(Outcome::Inconclusive)
        } else {
            Ok(Outcome::Failed)
        }
    }

    fn run_binary(
        &self,
        launch: &Launch,
        arguments: &[OsString],
        limits: Option<Limits<'_>>,
    ) -> Result<Finished> {
        let environment = &self.context.environment;
        let purpose = Purpose::Job {
            environment,
            worker: WORKER,
        };
        let cargo = self.context.compiler.cargo;
        let _lease = cargo.workers.lease(WORKER)?;
        let setup = TestSetup::without_switches(cargo, purpose);
        let mut command = setup.binary_command(launch)?;
        command.args(arguments);
        process::run(&mut command, &environment.file(WORKER, "output"), limits)
    }
}

/// Makes the compiler report warnings in the copy, since a suggested test must have none.
fn enable_warnings(workspace: &Workspace) -> Result<()> {
    let path = workspace.folder.join(wrapper::SETTINGS);
    let mut settings: Wrapper =
        files::recall(&path).context("cannot read the wrapper's settings")?;
    settings.warns = true;
    files::store(&path, &settings)
}
