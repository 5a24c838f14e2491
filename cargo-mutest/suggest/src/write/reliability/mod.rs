//! Keeps out the tests that would pass only at some times, or only in some orders.
//!
//! These checks cost too much for every witness, so only the chosen ones get them.

mod globals;

pub use globals::Globals;

use crate::search::{Case, Comparer};
use anyhow::Result;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::Reply;
use std::time::UNIX_EPOCH;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const HOURS_IN_A_WEEK: i64 = 7 * 24;
const WEEK: i64 = HOURS_IN_A_WEEK * HOUR;
/// Each pair of cases costs a process, so a witness meets only this many others.
const MOST_NEIGHBOURS: usize = 24;

/// Why no test should be made of a witness.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    DependsOnTime,
    ChangesSharedState,
    ReadsSharedState,
}

impl Flaw {
    /// The words that follow "which".
    pub fn description(self) -> &'static str {
        match self {
            Flaw::DependsOnTime => "would fail at another hour or on another day",
            Flaw::ChangesSharedState => "would change a global that other code reads",
            Flaw::ReadsSharedState => "would read a global that another test changes",
        }
    }
}

/// Looks for flaws in witnesses.
pub struct Examiner<'a> {
    comparer: &'a Comparer<'a>,
    globals: &'a Globals,
    /// Cases that may use a global, each with the reply that it gives in a process of its own.
    neighbours: Vec<Case>,
}

impl<'a> Examiner<'a> {
    pub fn new(
        comparer: &'a Comparer<'a>,
        globals: &'a Globals,
        witnesses: &[Case],
    ) -> Result<Examiner<'a>> {
        let mut examiner = Examiner {
            comparer,
            globals,
            neighbours: Vec::new(),
        };
        let scenarios = comparer.scenarios().iter().enumerate();
        let mut cases: Vec<Case> = scenarios
            .flat_map(|(number, built)| Case::examples_of(number, built))
            .collect();
        cases.extend_from_slice(witnesses);
        cases.retain(|case| examiner.may_use_global(case));
        // The project's own tests come first, then one case of each other scenario, then the rest.
        let mut seen = std::collections::HashSet::new();
        cases
            .sort_by_cached_key(|case| (!seen.insert(case.scenario), !examiner.is_in_a_test(case)));
        for mut case in cases.into_iter().take(MOST_NEIGHBOURS) {
            case.reply = examiner.last_reply(&[&case])?;
            examiner.neighbours.push(case);
        }
        Ok(examiner)
    }

    pub fn flaw_of(&self, witness: &Case) -> Result<Option<Flaw>> {
        if self.may_use_global(witness) {
            for neighbour in &self.neighbours {
                if self.disturbs(witness, neighbour)? {
                    return Ok(Some(Flaw::ChangesSharedState));
                }
                if self.is_in_a_test(neighbour) && self.disturbs(neighbour, witness)? {
                    return Ok(Some(Flaw::ReadsSharedState));
                }
            }
        }
        Ok(self
            .depends_on_time(witness)?
            .then_some(Flaw::DependsOnTime))
    }

    fn may_use_global(&self, case: &Case) -> bool {
        let code = self.comparer.scenarios()[case.scenario]
            .scenario
            .plain_code(&case.inputs);
        self.globals.may_be_used_by(&(code.steps + &code.subject))
    }

    /// Whether one of the project's tests does what this case does.
    fn is_in_a_test(&self, case: &Case) -> bool {
        let built = &self.comparer.scenarios()[case.scenario];
        !built.scenario.is_direct_call() && built.examples[case.example].inputs == case.inputs
    }

    /// Whether the second case gives another result after the first has run in its process.
    fn disturbs(&self, first: &Case, second: &Case) -> Result<bool> {
        let reply = self.last_reply(&[first, second])?;
        if is_same(&reply, &second.reply) {
            return Ok(false);
        }
        // A result that varies by itself shows nothing.
        Ok(is_same(&self.last_reply(&[second])?, &second.reply))
    }

    fn last_reply(&self, cases: &[&Case]) -> Result<Reply> {
        let mut answers = self.comparer.run_all(&Mode::Unmutated, "", cases)?;
        Ok(answers
            .pop()
            .map(|answer| answer.into_reply())
            .unwrap_or_default())
    }

    fn depends_on_time(&self, witness: &Case) -> Result<bool> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let moved: Vec<Case> = times_after(now).map(|time| witness.at_time(time)).collect();
        let answers = self
            .comparer
            .run(&Mode::Unmutated, "", &Vec::from_iter(&moved))?;
        for (case, answer) in moved.iter().zip(answers) {
            // A reply may be missing only because its process ran out of time on a busy machine.
            let mut reply = answer.into_reply();
            if reply == Reply::default() {
                reply = self.last_reply(&[case])?;
            }
            if !is_same(&reply, &witness.reply) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_same(first: &Reply, second: &Reply) -> bool {
    first.end == second.end && first.digest == second.digest
}

/// One time in each hour of the week. Each lies in another week and has other minutes, so together
/// they also have every minute of the hour, every day of the month and every month.
fn times_after(now: i64) -> impl Iterator<Item = i64> {
    let start = now - now % WEEK + WEEK;
    (0..HOURS_IN_A_WEEK).map(move |step| start + step * (WEEK + HOUR) + step % 60 * (MINUTE + 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn the_clock_visits_every_hour_of_the_week_and_every_minute() {
        let times: Vec<i64> = times_after(1_800_000_000).collect();

        let hours: BTreeSet<i64> = times.iter().map(|time| time % WEEK / HOUR).collect();
        let minutes: BTreeSet<i64> = times.iter().map(|time| time % HOUR / MINUTE).collect();

        assert_eq!((hours.len(), minutes.len()), (168, 60));
    }
}
