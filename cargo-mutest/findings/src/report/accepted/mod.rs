//! The survivors that a project has set aside.

mod file;

pub use file::{Acceptance, FILE_NAME};

use super::{MutantResult, Report, Stale};
use anyhow::Result;
use file::File;
use mutest_engine::model::context::{Context, Identity};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::Status;
use std::path::Path;

pub struct Accepted(File);

impl Acceptance {
    /// An entry of version 1, and a mutant of that release's report, have only their id.
    pub fn holds_for(&self, id: &str, context: Option<&Context>) -> bool {
        let accepted = Identity {
            id: &self.id,
            context: self.context.as_ref(),
        };
        accepted.is_still(Identity { id, context })
    }

    fn of(file: &str, mutant: &MutantResult, reason: &str) -> Acceptance {
        let MutantResult {
            function,
            id,
            description: change,
            context,
            ..
        } = mutant.clone();
        Acceptance {
            file: file.to_owned(),
            function,
            id,
            change,
            reason: reason.to_owned(),
            context,
        }
    }
}

impl Accepted {
    pub fn load(root: &Path) -> Result<Accepted> {
        File::load(root).map(Accepted)
    }

    /// Says how many entries the file holds, if it has changed.
    pub fn save(&mut self, root: &Path) -> Result<Option<usize>> {
        self.0
            .has_changed
            .then(|| self.0.save(root).map(|()| self.0.entries().len()))
            .transpose()
    }

    pub fn has(&self, mutant: &Mutant) -> bool {
        self.0
            .entries()
            .iter()
            .any(|entry| entry.holds_for(&mutant.id, Some(&mutant.context)))
    }

    pub fn find(&self, mutant: &MutantResult) -> Option<usize> {
        self.0
            .entries()
            .iter()
            .position(|entry| entry.holds_for(&mutant.id, mutant.context.as_ref()))
    }

    /// Sets the accepted survivors aside, and lists the entries that no longer serve.
    pub fn apply(&self, report: &mut Report, is_gone: impl Fn(&Acceptance) -> bool) {
        let stale = |entry: &Acceptance, why: &str| Stale {
            id: entry.id.clone(),
            file: entry.file.clone(),
            why: why.to_owned(),
        };
        let run = &mut report.mutest;
        for mutant in report.files.values_mut().flat_map(|file| &mut file.mutants) {
            let Some(entry) = self.find(mutant).map(|index| &self.0.entries()[index]) else {
                continue;
            };
            let is_listed = mutant.status == Status::Pending && !run.interrupted;
            if mutant.status.is_undetected() || is_listed {
                (mutant.accepted, mutant.status) = (Some(mutant.status), Status::Ignored);
                mutant.status_reason = Some(format!("accepted: {}", entry.reason));
                (mutant.diagnosis, mutant.gap) = (None, None);
            } else if mutant.status.is_detected() {
                run.stale_accepted.push(stale(entry, "now killed"));
            }
        }
        run.stale_accepted.extend(
            self.0
                .entries()
                .iter()
                .filter(|entry| is_gone(entry))
                .map(|entry| stale(entry, "gone")),
        );
        run.stale_accepted.sort();
        run.stale_accepted.dedup();
    }

    /// Removes the stale entries with this id, and says whether there were any.
    pub fn prune(&mut self, report: &Report, id: &str) -> bool {
        let serves = |entry: &Acceptance| {
            report.mutants().any(|(_, it)| {
                it.own_status().is_undetected() && entry.holds_for(&it.id, it.context.as_ref())
            })
        };
        let is_stale =
            |&index: &usize| self.0.entries()[index].id == id && !serves(&self.0.entries()[index]);
        let stale: Vec<usize> = (0..self.0.entries().len()).rev().filter(is_stale).collect();
        stale.iter().for_each(|&index| self.0.remove(index));
        !stale.is_empty()
    }

    /// Gives the entries the ids and contexts that their mutants have now, if the file is to be written anyway.
    pub fn refresh(&mut self, report: &Report) {
        let found: Vec<_> = report
            .mutants()
            .filter_map(|(file, mutant)| Some((self.find(mutant)?, file, mutant)))
            .collect();
        for (index, file, mutant) in found
            .into_iter()
            .filter(|found| self.0.has_changed && found.2.context.is_some())
            .collect::<Vec<_>>()
        {
            self.0.replace(
                index,
                Acceptance::of(file, mutant, &self.0.entries()[index].reason),
            );
        }
    }

    pub fn add(&mut self, file: &str, mutant: &MutantResult, reason: &str) {
        match self.find(mutant) {
            Some(index) => self.0.replace(index, Acceptance::of(file, mutant, reason)),
            None => self.0.insert(Acceptance::of(file, mutant, reason)),
        }
    }
}
