//! Undetected mutants, grouped by their cause.

use super::{MutantResult, Report};
use crate::explanation::{Diagnosis, Gap};
use mutest_engine::model::verdict::Status;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Mutants that one missing test would kill.
pub struct Finding<'a> {
    pub path: &'a str,
    /// The mutant that explains the cause best.
    pub lead: &'a MutantResult,
    pub gap: &'a Gap,
    /// The rest, in source order.
    pub others: Vec<&'a MutantResult>,
}

/// The findings, the surest gaps first.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    // If no value of a whole function is noticed, one assertion is missing and not several.
    let mut unnoticed: BTreeMap<(&str, &str), bool> = BTreeMap::new();
    for (path, mutant) in report
        .mutants()
        .filter(|(_, mutant)| mutant.mutator_name == "body")
    {
        if mutant.status.is_detected() || mutant.status == Status::Survived {
            *unnoticed.entry((path, &mutant.function)).or_insert(true) &=
                mutant.status == Status::Survived;
        }
    }
    let mut by_cause: BTreeMap<(&str, &str), Finding<'_>> = BTreeMap::new();
    for (path, mutant) in report.mutants().filter(|(_, m)| m.status.is_undetected()) {
        let Some(gap) = &mutant.gap else { continue };
        let alone = Finding {
            path,
            lead: mutant,
            gap,
            others: Vec::new(),
        };
        let is_unnoticed = unnoticed.get(&(path, &*mutant.function)) == Some(&true);
        let is_general = is_unnoticed && mutant.diagnosis == Some(Diagnosis::Unchecked);
        by_cause
            .entry((
                path,
                if is_general {
                    &mutant.function
                } else {
                    &gap.cause
                },
            ))
            .and_modify(|finding| {
                let mut other = mutant;
                if gap.rank > finding.gap.rank {
                    finding.gap = gap;
                    std::mem::swap(&mut finding.lead, &mut other);
                }
                finding.others.push(other);
                finding.others.sort_by_key(|mutant| mutant.location);
            })
            .or_insert(alone);
    }
    let mut findings: Vec<Finding<'_>> = by_cause.into_values().collect();
    findings.sort_by_key(|finding| {
        (
            Reverse(finding.gap.rank),
            finding.path,
            finding.lead.location,
        )
    });
    findings
}
