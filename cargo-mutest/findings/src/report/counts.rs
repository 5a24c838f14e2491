//! Counts mutants by their status, and gives the score.

use super::MutantResult;
use mutest_engine::model::verdict::{self, Status};
use std::collections::BTreeMap;

/// How many mutants have each status.
pub struct Counts {
    by_status: BTreeMap<Status, usize>,
    /// How many of the ignored mutants were to be tried, and had to be given up.
    given_up: usize,
}

impl Counts {
    pub(super) fn of<'a>(mutants: impl Iterator<Item = &'a MutantResult>) -> Counts {
        let mut by_status = BTreeMap::new();
        let mut given_up = 0;
        for mutant in mutants {
            *by_status.entry(mutant.status).or_default() += 1;
            let reason = mutant.status_reason.as_deref().unwrap_or_default();
            if mutant.status == Status::Ignored && verdict::is_given_up(reason) {
                given_up += 1;
            }
        }
        Counts {
            by_status,
            given_up,
        }
    }

    pub fn get(&self, status: Status) -> usize {
        self.by_status.get(&status).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.by_status.values().sum()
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

    /// The score if every mutant that has no verdict or was given up turned out to be undetected.
    pub fn lowest_possible_score(&self) -> Option<f64> {
        let unknown = self.get(Status::Pending) + self.get(Status::RuntimeError);
        self.detected_percentage_of(self.scored() + unknown + self.given_up)
    }

    fn detected_percentage_of(&self, mutants: usize) -> Option<f64> {
        if mutants == 0 {
            return None;
        }
        Some(100.0 * self.detected() as f64 / mutants as f64)
    }
}
