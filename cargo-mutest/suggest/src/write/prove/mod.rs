//! Proves that a test, as plain source, passes on the original code and fails on a mutant's plain
//! edit. The proof has a copy of the project to itself, and uses neither the macro nor a switch.
//!
//! It has three parts: `admission`, then the plain edits in this file, and then `suite`.

mod admission;
mod candidate;
mod features;
mod runner;
mod strangers;
mod suite;

pub use candidate::Candidate;

use super::proposal::{Goal, Proposal};
use crate::Context;
use crate::code::{File, Target};
use crate::compiler::{Compiled, Launches};
use crate::stored::placement::{self, Additions};
use anyhow::{Context as _, Result, bail};
use candidate::Review;
use mutest_engine::cargo::hooks::wrapper::{self, Wrapper};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::Lines;
use mutest_engine::os::files;
use mutest_engine::source::syntax;
use mutest_engine::workspace::Workspace;
use runner::{Outcome, Runner};
use std::cmp::Reverse;

/// The copy in which the proof is made, and the candidates that are still in it.
pub struct Prover<'a> {
    runner: Runner<'a>,
    proposals: &'a [Proposal<'a>],
    candidates: Vec<Candidate>,
    /// The file that has a plain edit in the copy, if it is one that Rust code only includes.
    edited_include: Option<String>,
}

/// A plain edit, and the only proposal whose candidates are built with it.
#[derive(Clone, Copy)]
struct Trial<'a> {
    mutant: &'a Mutant,
    proposal: usize,
}

impl<'a> Prover<'a> {
    /// Makes the copy, and a candidate of each form of each proposal.
    pub fn new(context: &'a Context<'a>, proposals: &'a [Proposal<'a>]) -> Result<Prover<'a>> {
        let workspace = Workspace::new(context.project, "proof", [])?;
        context.compiler.cargo.equip(&workspace, None)?;
        enable_warnings(&workspace)?;
        let mut candidates = Vec::new();
        for (number, proposal) in proposals.iter().enumerate() {
            for form in &proposal.forms {
                candidates.push(Candidate::new(candidates.len(), number, form.clone()));
            }
        }
        Ok(Prover {
            runner: Runner { context, workspace },
            proposals,
            candidates,
            edited_include: None,
        })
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
                let output = self.runner.workspace.unmask(&compiled.text);
                bail!("the project does not build\n{output}");
            }
            return Ok(compiled.launches);
        }
    }

    /// Makes the mutant's plain edit, and records a kill for each of the proposal's candidates
    /// that fails. No other test runs, since the edit might harm that test's data.
    pub fn try_plain_edit(&mut self, proposal: usize, mutant: &Mutant) -> Result<()> {
        let is_own = |candidate: &Candidate| candidate.proposal == proposal;
        if !self.candidates.iter().any(is_own) {
            return Ok(());
        }
        self.write_candidates(Some(Trial { mutant, proposal }))?;
        let target = &self.proposals[proposal].file.target;
        let compiled = self.build([target])?;
        let Some(launch) = compiled.launches.get(&target.root) else {
            return Ok(());
        };
        for candidate in self
            .candidates
            .iter_mut()
            .filter(|candidate| is_own(candidate))
        {
            if let Outcome::Failed(_) = self.runner.run_test(launch, &candidate.name, &[])? {
                candidate.kills.push(mutant.id.clone());
            }
        }
        Ok(())
    }

    /// The first of the proposal's candidates that have the most kills, if that meets its goal.
    pub fn best_candidate(&self, proposal: usize) -> Option<&Candidate> {
        let needs_kill = matches!(self.proposals[proposal].goal, Goal::Kill(_));
        self.candidates
            .iter()
            .filter(|candidate| candidate.proposal == proposal)
            .min_by_key(|candidate| Reverse(candidate.kills.len()))
            .filter(|best| !needs_kill || !best.kills.is_empty())
    }

    /// Puts the candidates into the copy, or else a plain edit with the candidates for it.
    fn write_candidates(&mut self, trial: Option<Trial<'_>>) -> Result<()> {
        let context = self.runner.context;
        let mutant = trial.map(|trial| trial.mutant);
        for file in context.files {
            let text = match mutant.filter(|mutant| mutant.file == file.path) {
                Some(mutant) => with_plain_edit(&file.text, mutant),
                None => file.text.clone(),
            };
            let with_candidates = self.add_candidates(file, &text, trial)?;
            self.runner.workspace.put(&file.path, with_candidates)?;
        }

        self.undo_included_edit()?;
        if let Some(mutant) = mutant
            && context.files.iter().all(|file| file.path != mutant.file)
        {
            let text = syntax::read(&context.project.root.join(&mutant.file))?;
            self.runner
                .workspace
                .put(&mutant.file, with_plain_edit(&text, mutant))?;
            self.edited_include = Some(mutant.file.clone());
        }
        Ok(())
    }

    fn undo_included_edit(&mut self) -> Result<()> {
        let Some(path) = self.edited_include.take() else {
            return Ok(());
        };
        let original = files::read(&self.runner.context.project.root.join(&path))?;
        self.runner.workspace.put(&path, original)
    }

    /// Returns this text of a file with the file's candidates, and records where those are.
    fn add_candidates(
        &mut self,
        file: &File,
        text: &str,
        trial: Option<Trial<'_>>,
    ) -> Result<String> {
        let mut by_module = Additions::new();
        for (index, candidate) in self.candidates.iter().enumerate() {
            let proposal = &self.proposals[candidate.proposal];
            let is_wanted = trial.is_none_or(|trial| trial.proposal == candidate.proposal);
            if is_wanted && proposal.file.path == file.path {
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
                self.candidates[index].append_to(&mut code);
            }
            if end.new_module.is_some() {
                code += "}\n";
            }
        }
        Ok(code + &text[copied_to..])
    }

    fn build<'t>(&mut self, targets: impl IntoIterator<Item = &'t Target>) -> Result<Compiled> {
        let Runner { context, workspace } = &mut self.runner;
        let compiled = context.compiler.build(workspace, targets)?;
        workspace.keep_build_outputs()?;
        Ok(compiled)
    }
}

fn with_plain_edit(text: &str, mutant: &Mutant) -> String {
    let mut edited = text.to_owned();
    edited.replace_range(Lines::new(text).range(mutant.location), &mutant.replacement);
    edited
}

/// Makes the compiler report warnings in the copy, since a suggested test must have none.
fn enable_warnings(workspace: &Workspace) -> Result<()> {
    let path = workspace.folder.join(wrapper::SETTINGS);
    let mut settings: Wrapper =
        files::recall(&path).context("cannot read the wrapper's settings")?;
    settings.warns = true;
    files::store(&path, &settings)
}
