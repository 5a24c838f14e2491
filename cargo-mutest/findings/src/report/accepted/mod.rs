//! The accepted list: the survivors that a project has set aside, in `mutest-accepted.toml`.

pub mod edit;
mod file;
mod layout;

pub use file::Acceptance;

use super::{Located, MutantResult, Report, StaleAcceptance, StaleReason};
use anyhow::Result;
use file::AcceptedFile;
use mutest_engine::model::context::Identity;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::Status;
use std::path::Path;

/// A project's accepted list.
pub struct Accepted {
    file: AcceptedFile,
}

impl Accepted {
    /// Reads the list in the workspace's root. A project without the file has an empty list.
    pub fn load(root: &Path) -> Result<Accepted> {
        let file = AcceptedFile::load(root)?;
        Ok(Accepted { file })
    }

    pub fn entries(&self) -> &[Acceptance] {
        self.file.entries()
    }

    pub fn contains(&self, mutant: &Mutant) -> bool {
        let identity = Identity {
            id: &mutant.id,
            context: Some(&mutant.context),
        };
        self.position(identity).is_some()
    }

    /// Makes the report's accepted survivors `Ignored`, and lists in the report the entries that
    /// are no longer needed. `is_gone` says whether an entry's mutant has surely ceased to exist.
    pub fn apply(&self, report: &mut Report, is_gone: impl Fn(&Acceptance) -> bool) {
        let was_interrupted = report.mutest.interrupted;
        let mut stale = std::mem::take(&mut report.mutest.stale_accepted);
        for mutant in report.mutants_mut() {
            let Some(index) = self.position(mutant.identity()) else {
                continue;
            };
            let entry = &self.file.entries()[index];
            let is_only_listed = mutant.status == Status::Pending && !was_interrupted;
            if mutant.status.is_undetected() || is_only_listed {
                set_aside(mutant, &entry.reason);
            } else if mutant.status.is_detected() {
                stale.push(entry.as_stale(StaleReason::NowKilled));
            }
        }
        for entry in self.file.entries() {
            if is_gone(entry) {
                stale.push(entry.as_stale(StaleReason::Gone));
            }
        }
        stale.sort();
        stale.dedup();
        report.mutest.stale_accepted = stale;
    }

    /// The index of the entry that accepts this mutant.
    fn position(&self, mutant: Identity<'_>) -> Option<usize> {
        self.file
            .entries()
            .iter()
            .position(|entry| entry.identity().is_still(mutant))
    }
}

fn set_aside(mutant: &mut MutantResult, reason: &str) {
    mutant.accepted = Some(mutant.status);
    mutant.status = Status::Ignored;
    mutant.status_reason = Some(format!("accepted: {reason}"));
    mutant.diagnosis = None;
    mutant.gap = None;
}

impl Acceptance {
    fn new(located: Located<'_>, reason: &str) -> Acceptance {
        let mutant = located.mutant;
        Acceptance {
            file: located.path.to_owned(),
            function: mutant.function.clone(),
            id: mutant.id.clone(),
            change: mutant.description.clone(),
            reason: reason.to_owned(),
            context: mutant.context.clone(),
        }
    }

    pub fn identity(&self) -> Identity<'_> {
        Identity {
            id: &self.id,
            context: self.context.as_ref(),
        }
    }

    fn as_stale(&self, why: StaleReason) -> StaleAcceptance {
        StaleAcceptance {
            id: self.id.clone(),
            file: self.file.clone(),
            why,
        }
    }
}
