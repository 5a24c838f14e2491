//! Undetected mutants, grouped by their cause.

use super::{Gap, Mutant, Report};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Mutants that one missing test would kill.
pub struct Finding<'a> {
    pub path: &'a str,
    /// The mutant that explains the cause best.
    pub lead: &'a Mutant,
    pub gap: &'a Gap,
    /// The rest, in source order.
    pub others: Vec<&'a Mutant>,
}

/// The findings, the surest gaps first.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut by_cause: BTreeMap<(&str, &str), Finding<'_>> = BTreeMap::new();
    for (path, mutant) in report.mutants().filter(|(_, m)| m.status.is_undetected()) {
        let Some(gap) = &mutant.gap else { continue };
        let alone = Finding { path, lead: mutant, gap, others: Vec::new() };
        by_cause
            .entry((path, &gap.cause))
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
    findings.sort_by_key(|finding| (Reverse(finding.gap.rank), finding.path, finding.lead.location));
    findings
}
