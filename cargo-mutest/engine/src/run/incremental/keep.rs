//! Makes the records that a run leaves for the next.

use super::basis::Bases;
use super::{Incremental, Kept, Record, digest_of, reaching_tests};
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, Verdict};
use crate::run::baseline::{Baseline, Runner};
use crate::run::rebuild;
use crate::verdict::schedule::trust::Trust;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Whether a run got as far as the audit of its killers.
#[derive(Clone, Copy, PartialEq)]
pub enum Audit {
    Made,
    Missed,
}

impl Incremental<'_> {
    /// What the next run may reuse. `judged` holds the verdicts that this run has reached itself,
    /// by the journal's keys.
    pub fn into_kept(
        self,
        baseline: &Baseline,
        judged: &HashMap<String, Verdict>,
        audit: Audit,
    ) -> Kept {
        let mut records = self.records_of_living_mutants();
        let bases = Bases::new(&self.code, &self.fingerprints, &baseline.test_set);
        for mutant in self.pass.chosen {
            if let Some(verdict) = judged.get(&mutant.id) {
                records.remove(&mutant.id);
                let record = self.record_of_switch(mutant, verdict, baseline, &bases);
                records.extend(record.map(|record| (mutant.id.clone(), record)));
            }
            let key = rebuild::journal_key(mutant);
            if let Some(verdict) = judged.get(&key) {
                records.remove(&key);
                let record = record_of_rebuild(mutant, verdict, baseline, &bases);
                records.extend(record.map(|record| (key, record)));
            }
        }
        self.apply_audit(&mut records, baseline, judged, audit);
        Kept {
            inputs: self.inputs,
            build_reads: self.build_reads,
            is_complete: audit == Audit::Made,
            records,
        }
    }

    /// The earlier records, less those of mutants that are gone. One that is void today may serve
    /// again, as after a run with other flags.
    fn records_of_living_mutants(&self) -> BTreeMap<String, Record> {
        let mut keys = HashSet::new();
        let mut mutated_files = HashSet::new();
        for mutant in self.pass.all_mutants {
            keys.extend([mutant.id.clone(), rebuild::journal_key(mutant)]);
            mutated_files.insert(&mutant.file);
        }
        let root = &self.pass.context.project.root;
        let is_left_out = |path: &String| !mutated_files.contains(path) && root.join(path).exists();
        let mut records = self.earlier.records.clone();
        records.retain(|key, record| keys.contains(key) || is_left_out(&record.file));
        records
    }

    /// Drops the kills of tests that have proved flaky, and marks those that the audit has covered.
    fn apply_audit(
        &self,
        records: &mut BTreeMap<String, Record>,
        baseline: &Baseline,
        judged: &HashMap<String, Verdict>,
        audit: Audit,
    ) {
        let tests_by_label = self.tests_by_label();
        records.retain(|key, record| {
            let killer = record.killer.as_deref();
            let killer = killer.and_then(|label| tests_by_label.get(label));
            let trust = killer.map(|&test| baseline.test_set.tests[test].trust);
            let is_reused = self.is_intact(record) && matches!(trust, Some(Trust::Trusted(_)));
            let is_covered = judged.contains_key(key) || is_reused;
            if audit == Audit::Made && is_covered {
                record.needs_audit = false;
            }
            trust != Some(Trust::Flaky)
        });
    }

    /// There is no record of a verdict that is in doubt, or that the trace gives for free.
    fn record_of_switch(
        &self,
        mutant: &Mutant,
        verdict: &Verdict,
        baseline: &Baseline,
        bases: &Bases<'_>,
    ) -> Option<Record> {
        let test_set = &baseline.test_set;
        let reaching = reaching_tests(baseline, mutant);
        let mut tests = test_set.tests.iter();
        let killer = tests.position(|test| Some(&test.name) == verdict.killer.as_ref());
        let has_flaky_test = reaching.iter().any(|&test| test_set.is_flaky(test));
        let jobs = self.jobs.take(mutant);
        let basis = match verdict.status {
            status if !status.is_detected() && !status.is_undetected() => return None,
            status if status.is_undetected() && has_flaky_test => return None,
            _ if !matches!(baseline.runner, Runner::Fast) => bases.everything(),
            Status::NoCoverage => return None,
            Status::Survived => bases.of_survivor(&reaching, &jobs),
            status => bases.of_kill(status, killer?, &jobs),
        };
        Some(Record {
            file: mutant.file.clone(),
            mutant: digest_of(mutant),
            verdict: verdict.clone(),
            killer: killer.map(|test| self.fingerprints[test].label.clone()),
            needs_audit: verdict.status.is_detected(),
            basis,
        })
    }
}

fn record_of_rebuild(
    mutant: &Mutant,
    verdict: &Verdict,
    baseline: &Baseline,
    bases: &Bases<'_>,
) -> Option<Record> {
    let is_settled = match verdict.status {
        Status::Killed | Status::Timeout | Status::CompileError => true,
        Status::Survived => baseline.test_set.flaky_names().is_empty(),
        _ => false,
    };
    is_settled.then(|| Record {
        file: mutant.file.clone(),
        mutant: digest_of(mutant),
        verdict: Verdict {
            needs_rebuild: true,
            ..verdict.clone()
        },
        killer: None,
        needs_audit: verdict.status.is_detected(),
        basis: bases.of_rebuild(verdict),
    })
}
