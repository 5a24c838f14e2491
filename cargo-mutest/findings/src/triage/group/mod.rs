//! Joins the undetected mutants that one test would kill. That test may need several cases, such
//! as both sides of one limit.
//!
//! Mutants are joined if they share one of their `needs`, or if one of the `links` leads from one to
//! the other. Last, the groups whose chief mutants are `twins` are joined.

mod links;
mod needs;
mod regions;
mod twins;

use super::Harm;
use super::program::Program;
use super::site::Site;
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

/// An undetected mutant.
pub struct Member<'a> {
    pub path: &'a str,
    pub mutant: MutantResult,
    pub site: Site<'a>,
    pub harm: Harm,
    /// Whether its function is among the [`unchecked_functions`].
    pub is_in_unchecked_function: bool,
}

impl Member<'_> {
    fn operator(&self) -> &str {
        &self.mutant.mutator_name
    }

    /// Whether only a shared need may join it to others. No test kills an equivalent mutant, and a
    /// failing database or a query's filter takes a test of its own, wherever it stands.
    fn stands_apart(&self) -> bool {
        let harms = [Harm::Equivalent, Harm::NeedsFault, Harm::DropsFilter];
        harms.contains(&self.harm) || self.mutant.is_revert()
    }
}

/// A number for each member, which those of one group share. The members come file by file.
pub fn assign<'a>(members: &[Member<'a>], program: &Program<'a>) -> Vec<usize> {
    let mut groups = Groups((0..members.len()).collect());
    let mut needs = Vec::new();
    for file in members.chunk_by(|one, next| one.path == next.path) {
        needs.extend(file.iter().map(|member| needs::of(member, file)));
    }
    let numbered = needs.into_iter().enumerate();
    groups.join_equals(numbered.flat_map(|(index, needs)| {
        let path = members[index].path;
        needs.into_iter().map(move |need| (index, (path, need)))
    }));

    for link in links::find(members, program) {
        groups.join(link.from, link.to);
    }

    // Only the lead and the first of a group count, since a chain of lesser twins could join any two groups.
    let mut keyed = Vec::new();
    for (first, lead) in groups.leads(members) {
        if let Some(key) = twins::key(&members[lead]) {
            keyed.push((lead, key));
        }
        if !members[lead].harm.fails_open() {
            keyed.extend(twins::key(&members[first]).map(|key| (first, key)));
        }
    }
    groups.join_equals(keyed.into_iter());
    (0..members.len()).map(|index| groups.find(index)).collect()
}

/// For each member, another member of its group. The first of a group names itself.
struct Groups(Vec<usize>);

impl Groups {
    fn find(&self, mut member: usize) -> usize {
        while self.0[member] != member {
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, one: usize, other: usize) {
        let one = self.find(one);
        let other = self.find(other);
        self.0[one.max(other)] = one.min(other);
    }

    /// Joins the members that come with equal keys.
    fn join_equals<K: Eq + Hash>(&mut self, keyed: impl Iterator<Item = (usize, K)>) {
        let mut first_with_key = HashMap::new();
        for (member, key) in keyed {
            let first = *first_with_key.entry(key).or_insert(member);
            self.join(first, member);
        }
    }

    /// The member that would stand for each group in a report, by the first of that group.
    fn leads(&self, members: &[Member<'_>]) -> BTreeMap<usize, usize> {
        let mut leads = BTreeMap::new();
        for (index, member) in members.iter().enumerate() {
            let lead = leads.entry(self.find(index)).or_insert(index);
            if member.mutant.claim_to_lead() < members[*lead].mutant.claim_to_lead() {
                *lead = index;
            }
        }
        leads
    }
}

/// The functions in which a replacement of the whole body survived, and none was detected. No test
/// checks their results, so one assertion is missing and not several.
pub fn unchecked_functions(mutants: &[MutantResult]) -> BTreeSet<String> {
    let mut survived = BTreeSet::new();
    let mut detected = BTreeSet::new();
    for mutant in mutants.iter().filter(|mutant| mutant.replaces_body()) {
        if mutant.status == Status::Survived {
            survived.insert(mutant.function.clone());
        } else if mutant.status.is_detected() {
            detected.insert(mutant.function.clone());
        }
    }
    survived.difference(&detected).cloned().collect()
}
