//! Adds entries to the accepted list and prunes it, for the commands `accept` and `review`.

use super::file::FILE_NAME;
use super::{Acceptance, Accepted};
use crate::report::{Located, Report, lookup, narrow};
use anyhow::{Result, ensure};
use mutest_engine::model::text::count;
use mutest_engine::project::options::Choice;
use std::path::Path;

/// Changes to the accepted list. None is written before [`Edit::save`], so that an error in one
/// step leaves the file as it was.
pub struct Edit<'a> {
    list: Accepted,
    report: &'a Report,
    root: &'a Path,
    /// A sentence for the user about each change.
    messages: Vec<String>,
}

impl<'a> Edit<'a> {
    /// Opens the list in the workspace's `root`. Mutants are looked up in `report`.
    pub fn begin(report: &'a Report, root: &'a Path) -> Result<Edit<'a>> {
        Ok(Edit {
            list: Accepted::load(root)?,
            report,
            root,
            messages: Vec::new(),
        })
    }

    /// Removes the entries whose mutant is gone or is now killed.
    pub fn prune(&mut self) {
        let mut has_removed_any = false;
        for stale in &self.report.mutest.stale_accepted {
            let unneeded = self.unneeded_entries(&stale.id);
            if unneeded.is_empty() {
                continue;
            }
            for index in unneeded.into_iter().rev() {
                self.list.file.remove(index);
            }
            self.messages.push(format!(
                "Removed {} in {}: it is {}",
                stale.id, stale.file, stale.why
            ));
            has_removed_any = true;
        }
        if !has_removed_any {
            self.messages.push("Nothing to prune".to_owned());
        }
    }

    /// Accepts the mutants that these names stand for, or updates their reason.
    pub fn accept_named(&mut self, names: &[String], reason: &str) -> Result<()> {
        let mut named = Vec::new();
        for name in names {
            named.extend(lookup::at_least_one(self.report, name, self.root)?);
        }
        for located in named {
            let Located { path, mutant } = located;
            ensure!(
                mutant.status.is_undetected() || mutant.accepted.is_some(),
                "`{}` is {:?}; only an undetected mutant can be accepted",
                mutant.id,
                mutant.status
            );
            let entry = Acceptance::new(located, reason);
            let verb = match self.list.position(mutant.identity()) {
                Some(index) => {
                    self.list.file.replace(index, entry);
                    "Updated"
                }
                None => {
                    self.list.file.insert(entry);
                    "Accepted"
                }
            };
            self.messages.push(format!(
                "{verb} {} in {path}: {}",
                mutant.id, mutant.description
            ));
        }
        Ok(())
    }

    /// Accepts every undetected mutant that the flags choose, unless it is accepted already.
    pub fn accept_all(&mut self, choice: &Choice, reason: &str) -> Result<()> {
        let mut added = 0;
        for located in narrow::chosen(self.report, choice)? {
            let mutant = located.mutant;
            if mutant.own_status().is_undetected()
                && self.list.position(mutant.identity()).is_none()
            {
                self.list.file.insert(Acceptance::new(located, reason));
                added += 1;
            }
        }
        self.messages
            .push(format!("Accepted {}", count(added, "new mutant")));
        Ok(())
    }

    /// Writes the file if it has changed, and returns the sentences that say what was done.
    pub fn save(mut self) -> Result<Vec<String>> {
        if self.list.file.has_changed() {
            self.refresh_identities();
            self.list.file.save(self.root)?;
            let total = count(self.list.file.entries().len(), "mutant");
            self.messages.push(format!("{FILE_NAME} now holds {total}"));
        }
        Ok(self.messages)
    }

    /// The indexes of the entries with this id that accept no undetected mutant. Several entries
    /// may have one id, since an id can pass to an equal edit.
    fn unneeded_entries(&self, id: &str) -> Vec<usize> {
        let mut indexes = Vec::new();
        for (index, entry) in self.list.file.entries().iter().enumerate() {
            if entry.id != id {
                continue;
            }
            let is_needed = self.report.mutants().any(|mutant| {
                mutant.own_status().is_undetected() && entry.identity().is_still(mutant.identity())
            });
            if !is_needed {
                indexes.push(index);
            }
        }
        indexes
    }

    /// Gives each entry the id and the context that its mutant has now.
    fn refresh_identities(&mut self) {
        // All entries are matched before any changes, since a change could alter a later match.
        let mut refreshed = Vec::new();
        for located in self.report.located_mutants() {
            if located.mutant.context.is_some()
                && let Some(index) = self.list.position(located.mutant.identity())
            {
                let reason = &self.list.file.entries()[index].reason;
                refreshed.push((index, Acceptance::new(located, reason)));
            }
        }
        for (index, entry) in refreshed {
            self.list.file.replace(index, entry);
        }
    }
}
