//! The first proof, which keeps the candidates that do on the original code what they should.

use super::runner::{Outcome, WORKER};
use super::strangers::{self, Change, Variable};
use super::{Candidate, Prover};
use crate::write::proposal::{Goal, Proposal};
use anyhow::Result;
use mutest_engine::cargo::hooks::launcher::Launch;
use mutest_engine::model::text::count;
use mutest_engine::os::files;
use std::collections::BTreeSet;

/// What a candidate does on the original code.
#[derive(PartialEq)]
enum Conduct {
    AsItShould,
    OnlyForTheUser,
    Wrong,
}

/// The environments that decide whether a test holds for everyone.
struct Audience {
    strangers: [Vec<Change>; 2],
    /// The values of the user's variables that are nowhere in the project's source.
    private_values: Vec<String>,
}

impl Prover<'_> {
    /// Keeps the candidates that compile without a warning, and that pass for the user and for two
    /// strangers. A test for a panic must show that panic instead.
    pub fn keep_working_candidates(&mut self, notes: &mut Vec<String>) -> Result<()> {
        let mut launches = self.build_until_clean()?;
        if self.fit_to_default_features()? {
            launches = self.build_until_clean()?;
        }
        let audience = self.audience()?;
        let proposals = self.proposals;
        let mut personal = BTreeSet::new();
        for candidate in std::mem::take(&mut self.candidates) {
            let proposal = &proposals[candidate.proposal];
            let launch = launches.get(&proposal.file.target.root);
            let Some(launch) = launch.filter(|_| !self.is_superseded(&candidate)) else {
                continue;
            };
            match self.conduct(&candidate, proposal, launch, &audience)? {
                Conduct::AsItShould => self.candidates.push(candidate),
                Conduct::OnlyForTheUser => personal.extend([candidate.proposal]),
                Conduct::Wrong => {}
            }
        }

        personal.retain(|&proposal| self.candidates.iter().all(|kept| kept.proposal != proposal));
        if !personal.is_empty() {
            let tests = count(personal.len(), "test");
            notes.push(format!(
                "left out {tests}, which would pin your environment, home folder or time zone"
            ));
        }
        Ok(())
    }

    /// Whether a kept candidate says the same in a better way.
    fn is_superseded(&self, candidate: &Candidate) -> bool {
        let form = &candidate.form;
        let mut rivals = self
            .candidates
            .iter()
            .filter(|kept| kept.proposal == candidate.proposal);
        rivals.any(|kept| {
            kept.form.is_exact
                && kept.form.addition == form.addition
                && kept.form.version == form.version
        })
    }

    fn audience(&self) -> Result<Audience> {
        let context = self.runner.context;
        let home = context.environment.file(WORKER, "home");
        files::clear_dir(&home)?;
        let of_worker = context.compiler.cargo.workers.variables(WORKER);
        let mut variables = Variable::all();
        let is_in_source =
            |value: &String| context.files.iter().any(|file| file.text.contains(value));
        let private = variables
            .iter()
            .filter(|variable| variable.may_be_private());
        let mut private_values: Vec<String> =
            private.map(|variable| variable.value.clone()).collect();
        private_values.extend(
            of_worker
                .values()
                .filter(|value| value.contains("://"))
                .cloned(),
        );
        private_values.retain(|value| !is_in_source(value));
        variables.retain(|variable| !of_worker.contains_key(&variable.name));
        Ok(Audience {
            strangers: strangers::strangers(&variables, &home),
            private_values,
        })
    }

    fn conduct(
        &mut self,
        candidate: &Candidate,
        proposal: &Proposal<'_>,
        launch: &Launch,
        audience: &Audience,
    ) -> Result<Conduct> {
        let outcome = self.runner.run_test(launch, &candidate.name, &[])?;
        match (&proposal.goal, outcome) {
            (Goal::Kill(_), Outcome::Passed) => {}
            (Goal::Reproduce(reply), Outcome::Failed(output))
                if output.contains(reply.detail.lines().next().unwrap_or_default()) =>
            {
                return Ok(Conduct::AsItShould);
            }
            _ => return Ok(Conduct::Wrong),
        }
        // A value that `env!` has compiled in is the same for a stranger.
        let form = &candidate.form;
        let is_shown = |value: &String| form.code.contains(value) || form.question.contains(value);
        if audience.private_values.iter().any(is_shown) {
            return Ok(Conduct::OnlyForTheUser);
        }
        for changes in &audience.strangers {
            if !self.passes_for_stranger(candidate, proposal, launch, changes)? {
                return Ok(Conduct::OnlyForTheUser);
            }
        }
        Ok(Conduct::AsItShould)
    }

    /// A stranger must provide whatever the parent test needs, so a new test may need that too.
    fn passes_for_stranger(
        &mut self,
        candidate: &Candidate,
        proposal: &Proposal<'_>,
        launch: &Launch,
        changes: &[Change],
    ) -> Result<bool> {
        let mut passes = |name: &str, changes: &[Change]| -> Result<bool> {
            Ok(self.runner.run_test(launch, name, changes)? == Outcome::Passed)
        };
        if passes(&candidate.name, changes)? {
            return Ok(true);
        }
        let Some(parent) = &proposal.place.after else {
            return Ok(false);
        };
        let parent = proposal.file.path_of(&proposal.place.modules, parent);
        if !passes(&parent, &[])? {
            return Ok(false);
        }
        let bearable = strangers::bearable(changes, &mut |some| passes(&parent, some))?;
        Ok(bearable.len() < changes.len() && passes(&candidate.name, &bearable)?)
    }
}
