//! Searches only for inputs on which the original panics or hangs.

use super::queue::{Pass, Queue};
use super::{FIRST_ROUND_WITH_DIRECT_CALLS, Fuzzer, GENERATIONS_IN_A_ROUND};
use anyhow::Result;
use std::time::Instant;

/// The hunt ends after this many rounds in a row that ran nothing new.
const MOST_IDLE_ROUNDS: usize = 3;

impl Fuzzer<'_> {
    /// Explores, and tries no mutant. The mutants only mark the code that inputs are steered to.
    pub fn hunt(&mut self, deadline: Instant) -> Result<()> {
        while self.round <= FIRST_ROUND_WITH_DIRECT_CALLS {
            self.explore_examples()?;
            self.round += 1;
        }
        let mut idle_rounds = 0;
        while idle_rounds < MOST_IDLE_ROUNDS {
            let features_before = self.features.len();
            for _ in 0..GENERATIONS_IN_A_ROUND {
                if Instant::now() >= deadline {
                    return Ok(());
                }
                self.explore_generation(Pass::Cheap)?;
            }
            self.explore_generation(Pass::Costly)?;
            for state in &mut self.mutants {
                state.queue = Queue::default();
            }
            let has_advanced = self.features.len() != features_before;
            idle_rounds = if has_advanced { 0 } else { idle_rounds + 1 };
        }
        Ok(())
    }
}
