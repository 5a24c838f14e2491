//! Holds each test to the definition: as plain source it passes on the code as it is, and fails on
//! the plain edit. Neither the macro nor the switch is used.

use super::compiler::{self, Compiled, Compiler};
use super::cover::Proposal;
use super::sources::File;
use super::stored::{self, Suggestion};
use anyhow::{Result, bail};
use cargo_metadata::diagnostic::Diagnostic;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::model::cost::Cost;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::Lines;
use mutest_engine::os::process::{self, Finished, Limits};
use mutest_engine::testing::environment::Environment;
use mutest_engine::testing::libtest;
use mutest_engine::testing::setup::{Purpose, TestSetup};
use mutest_engine::workspace::Workspace;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const PASSES: usize = 3;
/// One fix may show the need for another, as a statement that goes leaves a `mut` unused.
const MOST_FIXES: usize = 3;

/// One way to write one proposal.
pub struct Candidate {
    pub proposal: usize,
    pub body: String,
    /// The ids of the mutants on whose plain edits it failed.
    pub kills: Vec<String>,
    name: String,
    /// Where its body stood in the last build.
    range: Range<usize>,
    fixes: usize,
}

pub struct Prover<'a> {
    pub compiler: &'a Compiler<'a>,
    pub environment: &'a Environment,
    pub workspace: Workspace,
    pub files: &'a [File],
    pub proposals: &'a [Proposal<'a>],
    pub candidates: Vec<Candidate>,
}

impl Prover<'_> {
    /// Keeps the candidates that compile without a warning and pass every time.
    pub fn admit(&mut self) -> Result<()> {
        for (proposal, body) in self
            .proposals
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.bodies.iter().map(move |body| (at, body)))
        {
            let name = format!("mutest_candidate_{}_", self.candidates.len());
            self.candidates.push(Candidate {
                proposal,
                body: body.clone(),
                kills: Vec::new(),
                name,
                range: 0..0,
                fixes: 0,
            });
        }
        let launches = loop {
            self.write(None)?;
            let compiled = self.compiler.build(
                &self.workspace,
                self.proposals.iter().map(|it| &it.file.target),
            )?;
            match (self.mend(&compiled), compiled.has_built) {
                (true, _) => {}
                (false, true) => break compiled.launches,
                (false, false) => bail!(
                    "the project does not build\n{}",
                    self.workspace.unmask(&compiled.text)
                ),
            }
        };
        self.workspace.keep_build_outputs()?;
        for candidate in std::mem::take(&mut self.candidates) {
            let mut passes = 0;
            while passes < PASSES && self.outcome(&launches, &candidate)? == Some(true) {
                passes += 1;
            }
            self.candidates
                .extend((passes == PASSES).then_some(candidate));
        }
        Ok(())
    }

    /// Drops the candidates with errors, and takes rustc's advice on warnings. It says whether anything changed.
    fn mend(&mut self, compiled: &Compiled) -> bool {
        let (proposals, mut has_changed) = (self.proposals, false);
        self.candidates.retain_mut(|candidate| {
            let (path, range) = (
                &proposals[candidate.proposal].file.path,
                candidate.range.clone(),
            );
            let is_own = |it: &&Diagnostic| {
                compiler::spans(it)
                    .iter()
                    .any(|span| compiler::is_within(span, path, &range))
            };
            let warnings: Vec<&Diagnostic> = compiled.warnings.iter().filter(is_own).collect();
            let has_error = compiled.errors.iter().any(|error| is_own(&error));
            has_changed |= has_error || !warnings.is_empty();
            let advice = warnings
                .iter()
                .filter_map(|it| it.children.iter().find(|child| !child.spans.is_empty()));
            let edits = advice
                .flat_map(|child| &child.spans)
                .filter(|span| compiler::is_within(span, path, &range));
            let edits = edits.filter_map(|it| {
                Some((
                    it.byte_start as usize,
                    it.byte_end as usize,
                    it.suggested_replacement.as_ref()?,
                ))
            });
            let mut done = range.end;
            for (start, end, new) in edits.collect::<BTreeSet<_>>().into_iter().rev() {
                if end <= std::mem::replace(&mut done, start) {
                    candidate
                        .body
                        .replace_range(start - range.start..end - range.start, new);
                }
            }
            candidate.fixes += usize::from(!warnings.is_empty());
            !has_error && candidate.fixes <= MOST_FIXES
        });
        has_changed
    }

    /// Makes the mutant's plain edit, and notes which of the proposal's candidates fail.
    pub fn refute(&mut self, proposal: usize, mutant: &Mutant) -> Result<()> {
        if self
            .candidates
            .iter()
            .all(|candidate| candidate.proposal != proposal)
        {
            return Ok(());
        }
        self.write(Some(mutant))?;
        let compiled = self
            .compiler
            .build(&self.workspace, [&self.proposals[proposal].file.target])?;
        for at in 0..self.candidates.len() {
            if self.candidates[at].proposal == proposal
                && self.outcome(&compiled.launches, &self.candidates[at])? == Some(false)
            {
                self.candidates[at].kills.push(mutant.id.clone());
            }
        }
        Ok(())
    }

    /// Runs the finished tests with all the others of their targets, and keeps those that leave the suite passing.
    pub fn check_suite(&mut self, suggestions: &mut Vec<Suggestion>) -> Result<()> {
        while !suggestions.is_empty() {
            let mut targets = Vec::new();
            for file in self.files {
                let mut text = file.text.clone();
                for suggestion in suggestions
                    .iter()
                    .filter(|suggestion| suggestion.file == file.path)
                {
                    let (at, addition) = suggestion.insertion(&text)?;
                    text.insert_str(at, &addition);
                    targets.push(&file.target);
                }
                self.workspace.put(&file.path, text)?;
            }
            self.compiler.build_siblings(&self.workspace)?;
            let compiled = self.compiler.build(&self.workspace, targets)?;
            let mut complaints = if compiled.has_built {
                String::new()
            } else {
                compiled.text
            };
            for launch in compiled.launches.values() {
                let finished = self.run(launch, &launch.arguments, None)?;
                complaints += if finished.succeeded() {
                    ""
                } else {
                    &finished.output
                };
            }
            let (count, failed) = (suggestions.len(), libtest::failures(&complaints));
            suggestions.retain(|suggestion| {
                !failed
                    .iter()
                    .any(|name| name.rsplit("::").next() == Some(&suggestion.name))
            });
            match (complaints.is_empty(), suggestions.len() == count) {
                (true, _) => break,
                (false, true) => {
                    bail!(
                        "the tests fail with the new ones beside them\n{}",
                        self.workspace.unmask(&complaints)
                    )
                }
                (false, false) => {}
            }
        }
        Ok(())
    }

    /// Puts the candidates into the copy, with one mutant's edit or none.
    fn write(&mut self, mutant: Option<&Mutant>) -> Result<()> {
        for file in self.files {
            let mut modules: BTreeMap<&[String], Vec<&mut Candidate>> = BTreeMap::new();
            for candidate in self
                .candidates
                .iter_mut()
                .filter(|it| self.proposals[it.proposal].file.path == file.path)
            {
                modules
                    .entry(&self.proposals[candidate.proposal].place.modules)
                    .or_default()
                    .push(candidate);
            }
            let mut text = file.text.clone();
            if let Some(mutant) = mutant.filter(|mutant| mutant.file == file.path) {
                text.replace_range(
                    Lines::new(&file.text).range(mutant.location),
                    &mutant.replacement,
                );
            }
            let (mut out, mut done) = (String::new(), 0);
            for (spot, candidates) in stored::module_ends(&text, modules)? {
                out += &text[std::mem::replace(&mut done, spot.inner_end)..spot.inner_end];
                out.extend(
                    spot.new_module
                        .iter()
                        .map(|name| format!("\n#[cfg(test)] mod {name} {{ use super::*;")),
                );
                for candidate in candidates {
                    out += &format!(
                        "\n#[test] {} fn {}() {{\n",
                        self.proposals[candidate.proposal].conditions, candidate.name
                    );
                    candidate.range = out.len()..out.len() + candidate.body.len();
                    out += &format!("{}\n}}\n", candidate.body);
                }
                out += if spot.new_module.is_some() { "}\n" } else { "" };
            }
            self.workspace.put(&file.path, out + &text[done..])?;
        }
        Ok(())
    }

    /// Whether it passed or failed. A hang, a crash and a test that is not there are neither.
    fn outcome(
        &self,
        launches: &BTreeMap<String, Launch>,
        candidate: &Candidate,
    ) -> Result<Option<bool>> {
        let Some(launch) = launches.get(&self.proposals[candidate.proposal].file.target.root)
        else {
            return Ok(None);
        };
        let finished = self.run(
            launch,
            &[(&candidate.name).into()],
            Some(Limits::around(Cost::default(), None, None)),
        )?;
        let has_passed = finished.succeeded() && libtest::passed(&finished.output) == Some(1);
        Ok((has_passed || !libtest::failures(&finished.output).is_empty()).then_some(has_passed))
    }

    fn run(
        &self,
        launch: &Launch,
        arguments: &[std::ffi::OsString],
        limits: Option<Limits<'_>>,
    ) -> Result<Finished> {
        let purpose = Purpose::Job {
            environment: self.environment,
            worker: 0,
        };
        let setup = TestSetup::without_switches(self.compiler.cargo, purpose);
        let mut command = setup.binary_command(launch)?;
        command.args(arguments);
        process::run(&mut command, &self.environment.file(0, "output"), limits)
    }
}
