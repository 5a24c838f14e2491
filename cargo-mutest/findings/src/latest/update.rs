//! Brings the stored verdicts up to date with the report of a run.
//!
//! A record and a mutant of the report are the same if they have the same id. An id can pass to an
//! equal edit, but only when its function changes, and the verdict is then shown as stale.

use super::functions::Functions;
use super::store::{Record, Store, StoredFile};
use super::test_code::TestCode;
use crate::report::scope::Scope;
use crate::report::{File, MutantResult, Report};
use crate::run::Request;
use mutest_engine::model::verdict::Status;
use mutest_engine::project::options::{CargoOptions, Choice};
use std::collections::{HashMap, HashSet};

/// A report, and what is known of its run that the report does not say.
pub struct Update<'a> {
    pub report: &'a Report,
    /// The tests as they were at the start of the run.
    pub tests: Option<&'a TestCode>,
    /// This is known only for a run that this process made.
    pub invocation: Option<Invocation<'a>>,
}

/// What a run was asked to do.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub choice: &'a Choice,
    pub request: &'a Request,
}

impl Update<'_> {
    pub fn apply_to(&self, store: &mut Store) {
        for (path, stored) in &mut store.files {
            self.drop_vanished_mutants(path, stored);
        }
        for (path, file) in &self.report.files {
            let stored = store.files.entry(path.clone()).or_default();
            self.update_file(stored, file);
        }
        store.files.retain(|_, stored| !stored.records.is_empty());
        if !self.is_listing() {
            store.last_run = Some(self.report.mutest.clone());
        }
    }

    fn is_listing(&self) -> bool {
        self.invocation
            .is_some_and(|invocation| invocation.request.is_listing)
    }

    /// Drops the records of mutants that the run would have listed if they still existed.
    fn drop_vanished_mutants(&self, path: &str, stored: &mut StoredFile) {
        if !compile_same_code(&stored.cargo, &self.report.mutest.cargo) {
            return;
        }
        let listed = self.report.files.get(path).map(ids_in).unwrap_or_default();
        stored.records.retain(|record| {
            listed.contains(record.mutant.id.as_str()) || !self.would_list(path, &record.mutant)
        });
    }

    /// Whether the run would surely have listed this mutant of the file at `path`.
    fn would_list(&self, path: &str, mutant: &MutantResult) -> bool {
        let Some(Invocation { choice, request }) = self.invocation else {
            return false;
        };
        let run = &self.report.mutest;
        // A revert belongs to the diff of its run, so it does not outlast a run with another diff
        // or with none, unless that run has only picked out some mutants.
        if mutant.is_revert() {
            let picks_some = request.only.is_some()
                || !choice.id.is_empty()
                || !choice.function.is_empty()
                || choice.shard.is_some();
            return !picks_some && !run.interrupted && !request.is_listing;
        }
        if run.interrupted || run.scope.as_ref().is_some_and(Scope::splits_files) {
            return false;
        }
        if !choice.operator.is_empty() && !run.operators.contains(&mutant.mutator_name) {
            return false;
        }
        match &request.only {
            Some(ids) => ids.contains(&mutant.id),
            None => self.report.files.contains_key(path),
        }
    }

    fn update_file(&self, stored: &mut StoredFile, file: &File) {
        if stored.records.is_empty() || !self.is_listing() {
            stored.cargo = self.report.mutest.cargo.clone();
        }
        let listed = ids_in(file);
        let mut earlier_by_id = HashMap::new();
        for record in std::mem::take(&mut stored.records) {
            if listed.contains(record.mutant.id.as_str()) {
                earlier_by_id.insert(record.mutant.id.clone(), record);
            } else {
                stored.records.push(record);
            }
        }

        // The records that the run did not list follow their code into the new text.
        let functions = Functions::of(&file.source);
        stored.move_to(&file.source, functions.as_ref());
        drop_renamed_mutants(stored, file);

        for mutant in &file.mutants {
            let earlier = earlier_by_id.remove(&mutant.id);
            stored
                .records
                .push(self.record_for(mutant, earlier, functions.as_ref()));
        }
        stored
            .records
            .sort_by(|one, other| one.mutant.source_order(&other.mutant));
    }

    /// The new record of a listed mutant. If the run did not try it, an earlier verdict remains.
    fn record_for(
        &self,
        mutant: &MutantResult,
        earlier: Option<Record>,
        functions: Option<&Functions<'_>>,
    ) -> Record {
        let run_had_no_file_flag = self
            .invocation
            .is_some_and(|invocation| invocation.choice.file.is_empty());
        let is_opted_in =
            run_had_no_file_flag || earlier.as_ref().is_some_and(|record| record.is_opted_in);
        let is_unfinished = if self.is_listing() {
            earlier.as_ref().is_some_and(|record| record.is_unfinished)
        } else {
            mutant.lacks_verdict()
        };

        let mut diff_base = None;
        if mutant.is_revert() {
            let earlier_base = earlier.as_ref().and_then(|record| record.diff_base.clone());
            diff_base = self.report.mutest.diff_base.clone().or(earlier_base);
        }

        if let Some(mut record) = earlier
            && record.mutant.was_tried()
            && was_skipped(mutant)
        {
            record.mutant.location = mutant.location;
            record.mutant.other_edits = mutant.other_edits.clone();
            record.mutant.replacement = mutant.replacement.clone();
            record.is_opted_in = is_opted_in;
            return record;
        }
        let function_digest = functions.map(|functions| functions.digest_at(mutant.location));
        let tests_digest = self.tests.map(|tests| tests.behind(mutant));
        Record {
            // All the latest results come from earlier runs.
            mutant: MutantResult {
                reused: false,
                ..mutant.clone()
            },
            function_digest: function_digest.unwrap_or_default(),
            tests_digest: tests_digest.unwrap_or_default(),
            is_opted_in,
            is_unfinished,
            diff_base,
        }
    }
}

fn ids_in(file: &File) -> HashSet<&str> {
    file.mutants
        .iter()
        .map(|mutant| mutant.id.as_str())
        .collect()
}

/// Other features or another profile may compile other functions.
fn compile_same_code(one: &CargoOptions, other: &CargoOptions) -> bool {
    one.features == other.features
        && one.all_features == other.all_features
        && one.no_default_features == other.no_default_features
        && one.profile() == other.profile()
}

/// Whether the run listed the mutant without trying it.
fn was_skipped(mutant: &MutantResult) -> bool {
    match mutant.own_status() {
        Status::Pending => true,
        Status::Ignored => mutant.needs_rebuild || mutant.was_held_back(),
        _ => false,
    }
}

/// Drops the records of edits that the file now has under another id. An edit gets a new id when
/// the expression around it changes.
fn drop_renamed_mutants(stored: &mut StoredFile, file: &File) {
    let mut edits = HashSet::new();
    for mutant in &file.mutants {
        edits.insert((mutant.location, &mutant.replacement));
    }
    stored
        .records
        .retain(|record| !edits.contains(&(record.mutant.location, &record.mutant.replacement)));
}
