//! `--incremental`: reuses the verdicts of earlier runs that no change since can have affected.
//!
//! Each kept verdict has a `basis`: the digests of the tests and the functions that gave it. After
//! the trace, a run works out those digests for today's `code` and tests (`fingerprints`). A verdict
//! holds if its whole basis is among them. Nothing here compares two versions of a file, so a
//! verdict from any checkout and any commit is judged in the same way.

mod basis;
mod code;
mod fingerprints;
mod inputs;
mod keep;
mod mentions;
mod units;
mod variables;
mod witness;

pub use inputs::{BuildReads, Digests, Inputs, LOCK_FILE};
pub(super) use keep::Audit;
pub(super) use witness::{MutatedJobs, Witness};

use super::baseline::Baseline;
use super::passes::Pass;
use super::rebuild;
use crate::model::mutant::Mutant;
use crate::model::text::count;
use crate::model::verdict::Verdict;
use crate::os::files;
use crate::os::locks::lock;
use crate::progress;
use crate::verdict::trace::reach;
use anyhow::Result;
use basis::Basis;
use code::{Code, Logs};
use fingerprints::Fingerprint;
use inputs::{ENVIRONMENT, VARIABLE};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use units::Units;

/// A test that has killed this many mutants in a run is sure to be in that run's audit.
const KILLS_FOR_AN_AUDIT: usize = 2;

/// What an incremental run starts from.
pub struct Start {
    pub earlier: Kept,
    /// The inputs as they were before the run read or copied any file.
    pub inputs: Digests,
}

/// What a run leaves for the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    pub inputs: Digests,
    pub build_reads: BuildReads,
    /// Whether the run got to its end.
    pub is_complete: bool,
    /// By the key that the journal gives the mutant.
    records: BTreeMap<String, Record>,
}

impl Kept {
    /// Whether there is a verdict of this mutant, which may or may not hold today.
    pub(super) fn has_verdict_of(&self, mutant: &Mutant) -> bool {
        self.records.contains_key(&mutant.id)
    }
}

/// One verdict, with all that is needed to tell whether it still holds.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    file: String,
    /// A digest of the mutant. Its id alone may pass to an equal edit.
    mutant: String,
    verdict: Verdict,
    /// The label of the killer, whose name may change.
    killer: Option<String>,
    /// The verdict is a kill, and its run ended before the audit.
    needs_audit: bool,
    basis: Basis,
}

/// Today's digests, by which one run judges the earlier verdicts and keeps its own.
pub(super) struct Incremental<'a> {
    pass: Pass<'a>,
    earlier: &'a Kept,
    inputs: Digests,
    build_reads: BuildReads,
    code: Code,
    fingerprints: Vec<Fingerprint>,
    /// Every digest that a basis may hold today.
    digests: HashSet<String>,
    /// The changed inputs that void every verdict.
    shared_changes: Vec<String>,
    pub jobs: MutatedJobs,
}

impl<'a> Incremental<'a> {
    /// Returns `None` if the run is not incremental, or if it is unknown what its build was made of.
    pub fn new(pass: Pass<'a>, baseline: &Baseline) -> Result<Option<Incremental<'a>>> {
        let project = pass.context.project;
        let Some(start) = &pass.context.request.incremental else {
            return Ok(None);
        };
        let earlier = &start.earlier;
        let mut inputs = Inputs::read(project, &earlier.build_reads)?;
        if let Some(name) = inputs.digests.changed_since(&start.inputs).first() {
            progress::warn(&format!(
                "{name} has changed during the build, so this run neither reuses nor keeps verdicts"
            ));
            return Ok(None);
        }

        let build_reads = BuildReads::of_last_build(project);
        if build_reads != earlier.build_reads {
            inputs = Inputs::read(project, &build_reads)?;
        }
        let units = Units::of(project, &lock(&pass.builder.workspace), pass.build);
        let code = Code::of(pass, &inputs, &units, logs_of(pass, baseline)?);
        let fingerprints = fingerprints::of_tests(baseline, &code, &units);

        let mut digests = HashSet::from([code.everything.clone(), code.all_but_tests.clone()]);
        digests.extend(code.functions.values().cloned());
        digests.extend(fingerprints.iter().map(|it| it.digest.clone()));
        let mut changes = inputs.digests.changed_since(&earlier.inputs);
        changes.retain(|name| *name == LOCK_FILE || code::is_shared(name, &inputs, &units));
        if changes.iter().any(|name| name.starts_with(VARIABLE)) {
            changes.remove(ENVIRONMENT);
        }
        Ok(Some(Incremental {
            pass,
            earlier,
            shared_changes: changes.into_iter().map(String::from).collect(),
            inputs: inputs.digests,
            build_reads,
            code,
            fingerprints,
            digests,
            jobs: MutatedJobs::default(),
        }))
    }

    /// The earlier verdicts that still hold, by the keys that the journal gives their mutants.
    pub fn reusable(&self, baseline: &Baseline) -> HashMap<String, Verdict> {
        let tests_by_label = self.tests_by_label();
        let mut unaudited_kills: HashMap<usize, usize> = HashMap::new();
        let mut reusable = HashMap::new();
        for mutant in self.pass.chosen {
            for key in [mutant.id.clone(), rebuild::journal_key(mutant)] {
                let Some(record) = self.earlier.records.get(&key) else {
                    continue;
                };
                if !self.holds(record, mutant, baseline) {
                    continue;
                }
                let label = record.killer.as_deref();
                let killer = label.and_then(|label| tests_by_label.get(label).copied());
                if record.needs_audit {
                    // If the audit finds the killer flaky, the kills that are reused fall too.
                    let Some(killer) = killer else {
                        continue;
                    };
                    let kills = unaudited_kills.entry(killer).or_default();
                    *kills += 1;
                    if *kills <= KILLS_FOR_AN_AUDIT {
                        continue;
                    }
                }
                let mut verdict = record.verdict.clone();
                verdict.is_reused = true;
                if let Some(killer) = killer {
                    verdict.rename_killer(&baseline.test_set.tests[killer].name);
                }
                reusable.insert(key, verdict);
            }
        }
        if !self.earlier.records.is_empty() {
            progress::step("Reusing", &self.describe_reuse(reusable.len()));
        }
        reusable
    }

    fn tests_by_label(&self) -> HashMap<&str, usize> {
        let labels = self.fingerprints.iter().map(|it| it.label.as_str());
        labels.zip(0..).collect()
    }

    fn is_intact(&self, record: &Record) -> bool {
        record.basis.iter().all(|it| self.digests.contains(it))
    }

    fn holds(&self, record: &Record, mutant: &Mutant, baseline: &Baseline) -> bool {
        if !self.is_intact(record) || record.mutant != digest_of(mutant) {
            return false;
        }
        if record.basis.contains(&self.code.everything) || record.verdict.needs_rebuild {
            return true;
        }
        let reaching = reaching_tests(baseline, mutant);
        let has_met = |&test: &usize| record.basis.contains(&self.fingerprints[test].digest);
        // A new test cannot undo a kill, but it may kill a survivor.
        !reaching.is_empty()
            && (record.verdict.status.is_detected() || reaching.iter().all(has_met))
    }

    fn describe_reuse(&self, reused: usize) -> String {
        let verdicts = count(reused, "verdict");
        match self.shared_changes.as_slice() {
            _ if reused > 0 => verdicts,
            [] => "no verdict, since none was kept that still holds".to_owned(),
            [name] => format!("no verdict, after a change to {name}"),
            [name, others @ ..] => {
                let others = count(others.len(), "other input");
                format!("no verdict, after changes to {name} and {others}")
            }
        }
    }
}

/// The key of a function follows from its text, so it pins down the edit that a variant makes.
fn digest_of(mutant: &Mutant) -> String {
    let instances = mutant.instances.iter();
    let variants = BTreeSet::from_iter(instances.map(|it| (it.function, it.switch.variant)));
    files::digest(format!("{}{variants:?}", mutant.id))
}

fn reaching_tests(baseline: &Baseline, mutant: &Mutant) -> Vec<usize> {
    let candidates = reach::candidates(&baseline.trace.coverage, &baseline.test_set, mutant);
    candidates.iter().map(|candidate| candidate.test).collect()
}

fn logs_of(pass: Pass<'_>, baseline: &Baseline) -> Result<Logs> {
    let packages = pass.context.project.metadata.packages.iter();
    let mut targets = packages.flat_map(|package| &package.targets);
    // With `--target`, what runs during the build is compiled apart from what the tests link.
    let may_run_plainly_in_build = pass.context.cargo.toolchain.has_target
        && targets.any(|target| target.is_custom_build() || target.is_proc_macro());
    let runs_unseen = may_run_plainly_in_build
        || baseline.trace.silent_test.is_some()
        || !pass.builder.unreachable()?.is_empty()
        || !pass.builder.plainly_built_files().is_empty();
    Ok(if runs_unseen {
        Logs::Incomplete
    } else {
        Logs::Complete
    })
}
