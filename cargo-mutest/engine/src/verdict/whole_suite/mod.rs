//! Follows the rule in `kill` where each run is a run of all the tests, one after another.
//!
//! The small runner, the rebuilds of `--constants` and `verify` all judge their mutants here. They
//! differ only in how they put a mutant into the code, which is what [`WholeSuite`] stands for.

#[cfg(test)]
mod tests;

use super::kill::{self, Budget, History, Misses, MutatedRun, Witness};
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::testing::{Attempt, Outcome};
use anyhow::Result;
use std::collections::VecDeque;

/// The number of controls in an audit. Slow tests get two, which still shows one that alternates.
const AUDIT_CONTROLS: u32 = 6;

/// The code that the tests run against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Original,
    Mutated,
}

/// All the project's tests, with a way to put one mutant in and to take it out again.
pub trait WholeSuite {
    /// Runs the tests. A failure of one of the `flaky` tests does not count.
    fn run(&mut self, code: Code, flaky: &[TestName]) -> Result<Attempt>;

    /// Whether this attempt ran the mutated code.
    fn has_reached(&self, attempt: &Attempt) -> bool;

    /// Whether going from the mutant to the original, or back, takes a build.
    fn needs_builds(&self) -> bool {
        false
    }
}

/// Judges one mutant after another, and remembers what it has learned about the tests.
pub struct Judge {
    flaky: Vec<TestName>,
    /// The tests have passed the controls that come before a first kill. A control runs them all,
    /// so those controls prove every test at once.
    is_proven: bool,
}

/// What a series of controls has shown.
enum Controls {
    Pass,
    /// A test has proved flaky, and its failures no longer count.
    FoundFlakyTest,
    /// The tests cannot judge a mutant, for this reason.
    Fail(&'static str),
}

impl Judge {
    /// Starts from the tests that are already known to be flaky.
    pub fn new(flaky: Vec<TestName>) -> Judge {
        Judge {
            flaky,
            is_proven: false,
        }
    }

    pub fn flaky_tests(&self) -> &[TestName] {
        &self.flaky
    }

    /// Runs the tests as often as the rule for a kill asks, and returns the mutant's verdict.
    pub fn judge(&mut self, suite: &mut dyn WholeSuite, history: History) -> Result<Verdict> {
        loop {
            let witness = Witness {
                is_proven: self.is_proven,
                needs_build_for_control: suite.needs_builds(),
                history,
                ..Witness::default()
            };
            let first = suite.run(Code::Mutated, &self.flaky)?;
            let first_run = MutatedRun {
                outcome: &first.outcome,
                has_reached: suite.has_reached(&first),
            };
            if !first.has_failed() || witness.is_enough(first_run) {
                return Ok(verdict_of(first_run));
            }

            match self.run_controls(suite, witness.controls())? {
                Controls::Pass => {}
                Controls::FoundFlakyTest => continue,
                Controls::Fail(reason) => return Ok(Verdict::new(Status::RuntimeError, reason)),
            }

            let repeat = self.repeat(suite)?;
            // A failure that does not repeat casts doubt on the tests, so they are proven anew.
            self.is_proven = repeat.has_failed();
            return Ok(verdict_of(MutatedRun {
                outcome: &repeat.outcome,
                has_reached: suite.has_reached(&repeat),
            }));
        }
    }

    /// Runs the controls that follow the last mutant, in which a test may yet prove flaky. Returns
    /// the reason if the tests can no longer judge any mutant.
    pub fn audit(&mut self, suite: &mut dyn WholeSuite) -> Result<Option<&'static str>> {
        loop {
            match self.run_controls(suite, AUDIT_CONTROLS)? {
                Controls::Pass => return Ok(None),
                Controls::FoundFlakyTest => {}
                Controls::Fail(reason) => return Ok(Some(reason)),
            }
        }
    }

    /// Runs the tests with the mutant on again, and more often if they then miss the mutant.
    fn repeat(&self, suite: &mut dyn WholeSuite) -> Result<Attempt> {
        let mut misses = Misses::default();
        loop {
            let attempt = suite.run(Code::Mutated, &self.flaky)?;
            let run = MutatedRun {
                outcome: &attempt.outcome,
                has_reached: suite.has_reached(&attempt),
            };
            if !misses.should_retry(run, attempt.cost.wall) {
                return Ok(attempt);
            }
        }
    }

    fn run_controls(&mut self, suite: &mut dyn WholeSuite, mut wanted: u32) -> Result<Controls> {
        if wanted == 0 {
            return Ok(Controls::Pass);
        }
        let mut attempt = suite.run(Code::Original, &self.flaky)?;
        if attempt.outcome != Outcome::Passed {
            // The mutant may have left something behind that only the next run trips over. So this
            // failure is not held against the tests, but they must pass a full series of controls.
            wanted = kill::FIRST_CONTROLS;
            attempt = suite.run(Code::Original, &self.flaky)?;
        }

        let mut done = 1;
        while !Budget::for_runs(wanted).is_spent(done, attempt.cost.wall) {
            let next = suite.run(Code::Original, &self.flaky)?;
            match (&attempt.outcome, &next.outcome) {
                (Outcome::Passed, Outcome::Passed) => {}
                (Outcome::Passed, failure) | (failure, Outcome::Passed) => {
                    return Ok(self.blame_flaky_test(failure));
                }
                _ => {}
            }
            attempt = next;
            done += 1;
        }
        if attempt.outcome == Outcome::Passed {
            Ok(Controls::Pass)
        } else {
            Ok(Controls::Fail("the tests now fail with no mutant on"))
        }
    }

    /// Takes the failure of a control whose neighbour passed, and notes its test as flaky.
    fn blame_flaky_test(&mut self, failure: &Outcome) -> Controls {
        self.is_proven = false;
        if let Outcome::Failed { tests, .. } = failure
            && let Some(test) = tests.iter().find(|test| !self.flaky.contains(test))
        {
            self.flaky.push(test.clone());
            return Controls::FoundFlakyTest;
        }
        Controls::Fail("the tests now both pass and fail with no mutant on")
    }
}

/// The verdict that the deciding run gives.
fn verdict_of(run: MutatedRun<'_>) -> Verdict {
    let verdict = run.outcome.clone().verdict();
    if verdict.status.is_detected() && !run.is_detection() {
        let failure = verdict.reason.unwrap_or_default();
        return Verdict::new(
            Status::RuntimeError,
            format!("{failure}, without running the mutant"),
        );
    }
    if verdict.status == Status::Survived && !run.has_reached {
        return Verdict {
            status: Status::NoCoverage,
            ..verdict
        };
    }
    verdict
}

/// The mutants that wait for a verdict. A mutant comes back if its killer proves flaky.
pub struct Worklist<'a> {
    waiting: VecDeque<&'a Mutant>,
    kills: Vec<Kill<'a>>,
    /// The mutants that were killed since the last audit.
    unaudited: Vec<&'a Mutant>,
}

struct Kill<'a> {
    mutant: &'a Mutant,
    verdict: Verdict,
}

impl<'a> Worklist<'a> {
    pub fn new(mutants: &[&'a Mutant]) -> Worklist<'a> {
        Worklist {
            waiting: mutants.iter().copied().collect(),
            kills: Vec::new(),
            unaudited: Vec::new(),
        }
    }

    pub fn take_next(&mut self) -> Option<&'a Mutant> {
        self.waiting.pop_front()
    }

    pub fn record(&mut self, mutant: &'a Mutant, verdict: &Verdict) {
        if verdict.status.is_detected() {
            self.unaudited.push(mutant);
            self.kills.push(Kill {
                mutant,
                verdict: verdict.clone(),
            });
        }
    }

    /// Once no mutant waits, takes those whose kills call for an audit. A single kill does not,
    /// since it has come right after a full series of controls.
    pub fn take_unaudited(&mut self) -> Vec<&'a Mutant> {
        if !self.waiting.is_empty() || self.kills.len() < 2 {
            return Vec::new();
        }
        std::mem::take(&mut self.unaudited)
    }

    /// Puts the mutants that a flaky test has killed back on the list, and returns them.
    pub fn withdraw_kills(&mut self, flaky: &[TestName]) -> Vec<&'a Mutant> {
        let withdrawn = self
            .kills
            .extract_if(.., |killed| kill::is_withdrawn(&killed.verdict, flaky));
        let mutants: Vec<&Mutant> = withdrawn.map(|killed| killed.mutant).collect();
        self.waiting.extend(&mutants);
        mutants
    }
}
