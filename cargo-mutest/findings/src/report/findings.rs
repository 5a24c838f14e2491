//! The findings of a report, as [`triage`](crate::triage) has grouped and judged their mutants.

use super::{Located, MutantResult, Report};
use crate::explanation::Gap;
use crate::triage::Harm;
use std::collections::BTreeMap;

/// Mutants that one missing test would kill.
pub struct Finding<'a> {
    pub path: &'a str,
    /// The mutant that explains the cause best.
    pub lead: &'a MutantResult,
    /// The gap of the lead mutant.
    pub gap: &'a Gap,
    /// The other mutants, in source order. They may be in other files.
    pub others: Vec<Located<'a>>,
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
        std::iter::once(self.lead).chain(self.others.iter().map(|other| other.mutant))
    }

    pub fn harm(&self) -> Harm {
        self.lead.harm.unwrap_or(Harm::Unknown)
    }

    /// Adds a mutant, which becomes the lead if it has the better claim.
    fn add(&mut self, mut other: Finding<'a>) {
        if other.lead.claim_to_lead() < self.lead.claim_to_lead() {
            std::mem::swap(&mut self.path, &mut other.path);
            std::mem::swap(&mut self.lead, &mut other.lead);
            self.gap = other.gap;
        }
        self.others.push(Located {
            path: other.path,
            mutant: other.lead,
        });
    }
}

/// The findings of a report, the most harmful first. A proven equivalent is in none of them.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut by_group: BTreeMap<usize, Finding<'_>> = BTreeMap::new();
    let mut findings = Vec::new();
    for Located { path, mutant } in report.located_mutants() {
        let is_open = mutant.status.is_undetected() && mutant.proof.is_none();
        let Some(gap) = mutant.gap.as_ref().filter(|_| is_open) else {
            continue;
        };
        let finding = Finding::new(path, mutant, gap);
        match mutant.group {
            Some(group) if let Some(known) = by_group.get_mut(&group) => known.add(finding),
            Some(group) => _ = by_group.insert(group, finding),
            None => findings.push(finding),
        }
    }
    findings.extend(by_group.into_values());
    for finding in &mut findings {
        finding
            .others
            .sort_by_key(|it| (it.path, it.mutant.location));
    }
    findings.sort_by_key(|it| (it.lead.urgency(), it.path, it.lead.location));
    findings
}

/// The undetected mutants that are proven to be equivalent, in source order.
pub fn equivalents(report: &Report) -> Vec<Located<'_>> {
    let is_proven =
        |it: &Located<'_>| it.mutant.status.is_undetected() && it.mutant.proof.is_some();
    report.located_mutants().filter(is_proven).collect()
}
