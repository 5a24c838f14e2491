//! Which mutants are likeliest to tell something new.

use crate::report::{Changed, MutantResult, Report};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::Status;
use std::collections::HashMap;

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Urgency {
    /// It has no verdict, or its function has changed.
    New,
    SurvivorWithNewTests,
    KillWithNewTests,
    Survivor,
    Settled,
}

#[derive(Clone, Default)]
pub struct Urgencies(HashMap<String, Urgency>);

impl Urgencies {
    pub fn of(picture: &Report) -> Urgencies {
        let urgency = |mutant: &MutantResult| match (mutant.stale, mutant.status.is_undetected()) {
            _ if matches!(mutant.status, Status::Pending | Status::RuntimeError) => Urgency::New,
            (Some(Changed::Function), _) => Urgency::New,
            (Some(Changed::Tests), true) => Urgency::SurvivorWithNewTests,
            (Some(Changed::Tests), false) => Urgency::KillWithNewTests,
            (None, true) => Urgency::Survivor,
            (None, false) => Urgency::Settled,
        };
        Urgencies(
            picture
                .mutants()
                .map(|(_, mutant)| (mutant.id.clone(), urgency(mutant)))
                .collect(),
        )
    }

    pub fn get(&self, id: &str) -> Urgency {
        self.0.get(id).copied().unwrap_or(Urgency::New)
    }

    /// Among the equally urgent, each function has a turn before any has a second. In a function the
    /// boundaries come first, which tests miss most, and last what is likely to be equivalent.
    pub fn sort(&self, mutants: &mut [&Mutant]) {
        let is_boundary =
            |mutant: &Mutant| matches!(mutant.replacement.trim(), "<" | "<=" | ">" | ">=");
        mutants.sort_by_key(|mutant| (mutant.likely_equivalent, !is_boundary(mutant)));
        let mut turns = HashMap::new();
        let keys = mutants.iter().map(|&mutant| {
            let urgency = self.get(&mutant.id);
            let turn = turns
                .entry((urgency, &mutant.file, mutant.function_start))
                .and_modify(|turn| *turn += 1);
            (mutant.id.clone(), (urgency, *turn.or_insert(0)))
        });
        let keys: HashMap<String, (Urgency, usize)> = keys.collect();
        mutants.sort_by_key(|mutant| keys[&mutant.id]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_urgent_come_first_and_functions_take_turns() {
        let mutant = |(id, function_start, replacement): (&str, usize, &str)| Mutant {
            id: id.into(),
            function_start,
            replacement: replacement.into(),
            ..Mutant::default()
        };
        let all = [
            ("killed", 0, ">"),
            ("lived", 0, ""),
            ("a", 1, ""),
            ("edge", 1, ">"),
            ("b", 2, ""),
        ]
        .map(mutant);
        let known = [
            ("killed".to_owned(), Urgency::Settled),
            ("lived".to_owned(), Urgency::Survivor),
        ];
        let mut order = all.each_ref();
        Urgencies(known.into()).sort(&mut order);
        assert_eq!(
            order.map(|mutant| &*mutant.id),
            ["edge", "b", "a", "lived", "killed"]
        );
    }
}
