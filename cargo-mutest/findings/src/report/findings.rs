//! The findings of a report, as [`triage`](crate::triage) has grouped and judged their mutants.

use super::{MutantResult, Report};
use crate::explanation::Gap;
use crate::triage::Harm;
use mutest_engine::model::verdict::Status;
use std::cmp::Reverse;
use std::collections::BTreeMap;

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

    pub fn harm(&self) -> Harm {
        self.lead.harm.unwrap_or(Harm::Unknown)
    }

    /// Findings are listed in this order: by harm, and then by how surely they are real gaps.
    fn urgency(&self) -> impl Ord + use<> {
        (self.harm(), Reverse(self.gap.rank))
    }

    /// Adds a mutant, which becomes the lead if it is more urgent. A survivor leads before code
    /// that no test runs, since its explanation says which input is missing.
    fn add(&mut self, other: Finding<'a>) {
        let key = |it: &Finding<'_>| (it.lead.status != Status::Survived, it.urgency());
        if key(&other) < key(self) {
            self.others.push(self.lead);
            self.lead = other.lead;
            self.gap = other.gap;
        } else {
            self.others.push(other.lead);
        }
        self.others.sort_by_key(|other| other.location);
    }
}

/// The findings of a report, the most harmful first.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    for (path, file) in &report.files {
        findings.extend(findings_in_file(path, &file.mutants));
    }
    findings.sort_by_key(|finding| (finding.urgency(), finding.path, finding.lead.location));
    findings
}

fn findings_in_file<'a>(path: &'a str, mutants: &'a [MutantResult]) -> Vec<Finding<'a>> {
    let mut by_group: BTreeMap<usize, Finding<'a>> = BTreeMap::new();
    let mut alone = Vec::new();
    for mutant in mutants.iter().filter(|it| it.status.is_undetected()) {
        let Some(gap) = &mutant.gap else { continue };
        let finding = Finding::new(path, mutant, gap);
        match mutant.group {
            Some(group) if let Some(known) = by_group.get_mut(&group) => known.add(finding),
            Some(group) => _ = by_group.insert(group, finding),
            None => alone.push(finding),
        }
    }
    by_group.into_values().chain(alone).collect()
}
