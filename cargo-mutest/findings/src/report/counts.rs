//! Counts mutants by their status, and gives the score.

use super::MutantResult;
use mutest_engine::model::verdict::Status;
use std::collections::BTreeMap;

/// How many mutants have each status.
pub struct Counts(BTreeMap<Status, usize>);

impl Counts {
    pub(super) fn of<'a>(mutants: impl Iterator<Item = &'a MutantResult>) -> Counts {
        let mut counts = BTreeMap::new();
        for mutant in mutants {
            *counts.entry(mutant.status).or_default() += 1;
        }
        Counts(counts)
    }

    pub fn get(&self, status: Status) -> usize {
        self.0.get(&status).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    pub fn detected(&self) -> usize {
        self.get(Status::Killed) + self.get(Status::Timeout)
    }

    pub fn undetected(&self) -> usize {
        self.get(Status::Survived) + self.get(Status::NoCoverage)
    }

    /// How many mutants count towards the score.
    pub fn scored(&self) -> usize {
        self.detected() + self.undetected()
    }

    /// The percentage of the scored mutants that were detected, if any was scored.
    pub fn score(&self) -> Option<f64> {
        self.detected_percentage_of(self.scored())
    }

    /// The score if every pending mutant turned out to be undetected.
    pub fn lowest_possible_score(&self) -> Option<f64> {
        self.detected_percentage_of(self.scored() + self.get(Status::Pending))
    }

    fn detected_percentage_of(&self, mutants: usize) -> Option<f64> {
        if mutants == 0 {
            return None;
        }
        Some(100.0 * self.detected() as f64 / mutants as f64)
    }
}
