//! Orders mutants so that those most likely to show something new are tried first.

use crate::report::{Changed, MutantResult, Report};
use mutest_engine::model::mutant::Mutant;
use std::collections::HashMap;

/// How much there is to learn from trying a mutant again. The most urgent sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Urgency {
    /// The mutant has no verdict, or its function has changed.
    New,
    SurvivorWithNewTests,
    KillWithNewTests,
    Survivor,
    /// The mutant is no survivor, and nothing has changed for it.
    Settled,
}

impl Urgency {
    fn of(mutant: &MutantResult) -> Urgency {
        if mutant.lacks_verdict() {
            return Urgency::New;
        }
        let is_survivor = mutant.status.is_undetected();
        match mutant.stale {
            Some(Changed::Function) => Urgency::New,
            Some(Changed::Tests) if is_survivor => Urgency::SurvivorWithNewTests,
            Some(Changed::Tests) => Urgency::KillWithNewTests,
            None if is_survivor => Urgency::Survivor,
            None => Urgency::Settled,
        }
    }
}

/// The urgency of each mutant in the latest results.
#[derive(Clone, Default)]
pub struct Urgencies {
    by_id: HashMap<String, Urgency>,
}

impl Urgencies {
    pub fn of(latest_results: &Report) -> Urgencies {
        let mut by_id = HashMap::new();
        for mutant in latest_results.mutants() {
            by_id.insert(mutant.id.clone(), Urgency::of(mutant));
        }
        Urgencies { by_id }
    }

    pub fn get(&self, id: &str) -> Urgency {
        self.by_id.get(id).copied().unwrap_or(Urgency::New)
    }

    /// Sorts the most urgent first. Among the equally urgent, one mutant of every function comes
    /// before the second of any.
    pub fn sort(&self, mutants: &mut [&Mutant]) {
        // Within a function, boundaries come first, since tests miss those most. Mutants that are
        // likely to be equivalent come last.
        mutants.sort_by_key(|mutant| (mutant.likely_equivalent, !is_boundary(mutant)));

        let mut group_sizes: HashMap<_, usize> = HashMap::new();
        let mut position_in_group = HashMap::new();
        for &mutant in mutants.iter() {
            let group = (self.get(&mutant.id), &mutant.file, mutant.function_start);
            let size = group_sizes.entry(group).or_default();
            position_in_group.insert(&mutant.id, *size);
            *size += 1;
        }
        mutants.sort_by_cached_key(|mutant| (self.get(&mutant.id), position_in_group[&mutant.id]));
    }
}

fn is_boundary(mutant: &Mutant) -> bool {
    matches!(mutant.replacement.trim(), "<" | "<=" | ">" | ">=")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutant(id: &str, function_start: usize, replacement: &str) -> Mutant {
        Mutant {
            id: id.into(),
            function_start,
            replacement: replacement.into(),
            ..Mutant::default()
        }
    }

    #[test]
    fn the_urgent_come_first_and_functions_alternate() {
        let mutants = [
            mutant("killed", 0, ">"),
            mutant("lived", 0, ""),
            mutant("a", 1, ""),
            mutant("edge", 1, ">"),
            mutant("b", 2, ""),
        ];
        let by_id = HashMap::from([
            ("killed".to_owned(), Urgency::Settled),
            ("lived".to_owned(), Urgency::Survivor),
        ]);
        let mut order: Vec<&Mutant> = mutants.iter().collect();
        Urgencies { by_id }.sort(&mut order);
        let ids: Vec<&str> = order.iter().map(|mutant| mutant.id.as_str()).collect();
        assert_eq!(ids, ["edge", "b", "a", "lived", "killed"]);
    }
}
