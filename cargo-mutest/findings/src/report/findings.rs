//! Groups the undetected mutants of a report into findings, by their cause.

use super::{MutantResult, Report};
use crate::explanation::{Diagnosis, Gap};
use mutest_engine::model::verdict::Status;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Mutants that one missing test would kill.
pub struct Finding<'a> {
    pub path: &'a str,
    /// The mutant that explains the cause best.
    pub lead: &'a MutantResult,
    /// The gap of the lead mutant.
    pub gap: &'a Gap,
    /// The other mutants, in source order.
    pub others: Vec<&'a MutantResult>,
}

impl<'a> Finding<'a> {
    /// A finding of one mutant.
    pub fn new(path: &'a str, lead: &'a MutantResult, gap: &'a Gap) -> Finding<'a> {
        Finding {
            path,
            lead,
            gap,
            others: Vec::new(),
        }
    }

    /// All its mutants, the lead first.
    pub fn mutants(&self) -> impl Iterator<Item = &'a MutantResult> {
        std::iter::once(self.lead).chain(self.others.iter().copied())
    }

    /// Adds a mutant, which becomes the lead if its gap ranks higher.
    fn add(&mut self, mutant: &'a MutantResult, gap: &'a Gap) {
        if gap.rank > self.gap.rank {
            self.others.push(self.lead);
            self.lead = mutant;
            self.gap = gap;
        } else {
            self.others.push(mutant);
        }
        self.others.sort_by_key(|other| other.location);
    }
}

/// The findings of a report, the surest gaps first.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    for (path, file) in &report.files {
        findings.extend(findings_in_file(path, &file.mutants));
    }
    findings.sort_by_key(|finding| {
        (
            Reverse(finding.gap.rank),
            finding.path,
            finding.lead.location,
        )
    });
    findings
}

fn findings_in_file<'a>(path: &'a str, mutants: &'a [MutantResult]) -> Vec<Finding<'a>> {
    let unchecked = unchecked_functions(mutants);
    let mut by_cause: BTreeMap<&str, Finding<'_>> = BTreeMap::new();
    for mutant in mutants
        .iter()
        .filter(|mutant| mutant.status.is_undetected())
    {
        let Some(gap) = &mutant.gap else { continue };
        // If no test checks a function's result, one assertion is missing and not several.
        let is_about_whole_function = mutant.diagnosis == Some(Diagnosis::Unchecked)
            && !mutant.is_revert()
            && unchecked.contains(mutant.function.as_str());
        let cause = if is_about_whole_function {
            &mutant.function
        } else {
            &gap.cause
        };
        by_cause
            .entry(cause)
            .and_modify(|finding| finding.add(mutant, gap))
            .or_insert_with(|| Finding::new(path, mutant, gap));
    }
    by_cause.into_values().collect()
}

/// The functions in which a replacement of the whole body survived, and none was detected.
fn unchecked_functions(mutants: &[MutantResult]) -> BTreeSet<&str> {
    let mut survived = BTreeSet::new();
    let mut detected = BTreeSet::new();
    for mutant in mutants.iter().filter(|mutant| mutant.replaces_body()) {
        if mutant.status == Status::Survived {
            survived.insert(mutant.function.as_str());
        } else if mutant.status.is_detected() {
            detected.insert(mutant.function.as_str());
        }
    }
    survived.difference(&detected).copied().collect()
}
