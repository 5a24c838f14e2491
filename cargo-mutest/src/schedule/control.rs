//! A control: the same tests again and again with no mutant on, and nothing to disturb them.

use super::roster::Roster;
use super::trust::Evidence;
use super::{Step, Task};
use crate::exec::{Attempt, Isolation, Outcome};
use mutest_protocol::orders::Mode;
use std::ops::RangeInclusive;
use std::time::Duration;

/// What each run may cost, on average, before there are fewer of them.
const TIME_FOR_A_RUN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Passes,
    Flaky,
    Fails,
}

pub struct Control {
    tests: Vec<usize>,
    wanted: RangeInclusive<u32>,
    /// Once it has had its least runs, it ends at this much time.
    budget: Duration,
    runs: u32,
    passes: u32,
    /// The members that failed, where it runs a whole suite.
    culprits: Vec<usize>,
}

impl Control {
    /// Of slow tests, as few as a third of `most` runs.
    pub fn new(tests: &[usize], most: u32) -> Control {
        Control::within(tests, most.div_ceil(3)..=most, TIME_FOR_A_RUN * most)
    }

    pub fn within(tests: &[usize], wanted: RangeInclusive<u32>, budget: Duration) -> Control {
        Control { tests: tests.to_vec(), wanted, budget, runs: 0, passes: 0, culprits: Vec::new() }
    }

    /// Whether `runs` runs that cost `each` are enough.
    pub fn is_enough(&self, runs: u32, each: Duration) -> bool {
        runs >= *self.wanted.end() || (runs >= *self.wanted.start() && each * (runs + 1) > self.budget)
    }
}

impl Task for Control {
    type Output = Health;

    fn step(&mut self, roster: &mut Roster, last: Option<Attempt>) -> Step<Health> {
        if let Some(attempt) = last {
            self.runs += 1;
            self.passes += u32::from(attempt.outcome == Outcome::Passed);
            let is_news = |test: &usize| !self.tests.contains(test) && !roster.is_flaky(*test);
            self.culprits.extend(roster.culprits(&self.tests, &attempt.outcome).into_iter().filter(is_news));
            if (1..self.runs).contains(&self.passes) {
                if self.culprits.is_empty() {
                    return Step::Done(Health::Flaky);
                }
                // A whole suite is judged anew without its flaky members, whose failures no longer count.
                roster.learn(&std::mem::take(&mut self.culprits), Evidence::Unsteady);
                (self.runs, self.passes) = (0, 0);
            } else if self.is_enough(self.runs, attempt.cost.wall) {
                return Step::Done(if self.passes > 0 { Health::Passes } else { Health::Fails });
            }
        }
        Step::Run(self.tests.clone(), Mode::Unmutated, roster.undisturbed(&self.tests))
    }
}

/// Follows a failure that no mutant explains, and finds the test to be flaky, colliding or broken.
pub struct Investigation(Control);

impl Investigation {
    pub fn new(test: usize) -> Investigation {
        Investigation(Control::new(&[test], 12))
    }
}

impl Task for Investigation {
    type Output = Health;

    fn step(&mut self, roster: &mut Roster, last: Option<Attempt>) -> Step<Health> {
        let health = match self.0.step(roster, last) {
            Step::Run(tests, mode, _) => return Step::Run(tests, mode, Isolation::Alone),
            Step::Done(health) => health,
        };
        match health {
            Health::Passes if roster.waits(self.0.tests[0]) => roster.learn(&self.0.tests, Evidence::NeedsQuiet),
            Health::Passes => roster.learn(&self.0.tests, Evidence::FailedInCompany),
            Health::Flaky => roster.learn(&self.0.tests, Evidence::Unsteady),
            Health::Fails => {}
        }
        Step::Done(if roster.is_flaky(self.0.tests[0]) { Health::Flaky } else { health })
    }
}
