//! The trial of one mutant: a search among the tests that reach it for one that kills it.

#[cfg(test)]
mod tests;

use super::batch::{self, QUICK, Queue};
use super::confirm::{self, Confirmation, Load, Ruling};
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::kill::{History, Misses, MutatedRun};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::{Step, Task, finish};
use crate::verdict::trace::facts::Coverage;
use crate::verdict::trace::reach::{self, Candidate};
use std::time::Duration;

/// A task that asks for one job after another until its mutant has a verdict.
pub struct Trial<'a> {
    mutant: &'a Mutant,
    coverage: &'a Coverage,
    /// The test that killed the mutant when it was last tried. It goes first, and must fail anew.
    last_killer: Option<TestName>,
    /// What is left to do, as a stack: the last action comes next.
    actions: Vec<Action>,
    /// The tests that have not been put into a batch yet.
    queue: Queue,
    /// The verdict that the mutant gets if no test fails from here on.
    if_undetected: Verdict,
    misses: Misses,
    /// Some tests reached the mutant in the trace, but kept missing it when it was on.
    was_missed: bool,
    /// Some test has run the mutant without killing it, or is known to pass without being run.
    was_met: bool,
    /// The tests with lower indices have met the mutant in an earlier trial.
    first_new_test: usize,
}

/// The result of a trial.
pub struct Judged<'a> {
    pub mutant: &'a Mutant,
    pub verdict: Verdict,
}

enum Action {
    /// Finds the tests that reach the mutant, and puts them in order.
    Begin,
    /// Takes the next batch from the queue, if there is one.
    NextBatch,
    /// Runs these tests in one process, with the mutant on.
    Try(Vec<usize>),
    /// Finds out whether a failure was the mutant's doing.
    Confirm(Confirmation),
    /// Notes that these tests have met the mutant without killing it.
    CountAsPassed(Vec<usize>),
}

impl<'a> Task for Trial<'a> {
    type Output = Judged<'a>;

    /// An action that asks for a job stays on the stack, and gets that job's attempt as `last`.
    fn step(&mut self, test_set: &mut TestSet, mut last: Option<Attempt>) -> Step<Judged<'a>> {
        loop {
            // Most actions end without a verdict, and the search goes on.
            let mut verdict = None;
            if let Some(Action::Confirm(confirmation)) = self.actions.last_mut() {
                let ruling = finish!(confirmation.step(test_set, last.take()));
                let tests = confirmation.tests().to_vec();
                verdict = self.take_ruling(test_set, &tests, ruling);
            }
            match self.actions.pop() {
                Some(Action::Begin) => self.begin(test_set),
                Some(Action::NextBatch) => self.plan_next_batch(test_set),
                Some(Action::Try(tests)) => match last.take() {
                    Some(attempt) => verdict = self.take_attempt(test_set, tests, attempt),
                    None if tests.iter().any(|&test| test_set.is_flaky(test)) => {}
                    None => return self.ask_to_run(test_set, tests),
                },
                Some(Action::Confirm(_)) => {}
                Some(Action::CountAsPassed(tests)) => self.count_as_passed(test_set, &tests),
                None => {
                    let mut verdict = std::mem::take(&mut self.if_undetected);
                    if self.was_missed && !self.was_met {
                        verdict.status = Status::NoCoverage;
                    }
                    return Step::Done(Judged {
                        mutant: self.mutant,
                        verdict,
                    });
                }
            }
            if let Some(mut verdict) = verdict {
                // The test that decided counts too.
                verdict.tests_completed = self.if_undetected.tests_completed + 1;
                return Step::Done(Judged {
                    mutant: self.mutant,
                    verdict,
                });
            }
        }
    }
}

impl<'a> Trial<'a> {
    pub fn new(
        mutant: &'a Mutant,
        coverage: &'a Coverage,
        last_killer: Option<TestName>,
    ) -> Trial<'a> {
        Trial {
            mutant,
            coverage,
            last_killer,
            actions: vec![Action::Begin],
            queue: Queue::default(),
            if_undetected: Verdict::pending(),
            misses: Misses::default(),
            was_missed: false,
            was_met: false,
            first_new_test: 0,
        }
    }

    /// Leaves out the tests before `first_new_test`, if an earlier trial shows that they all pass.
    pub fn go_on_from(&mut self, earlier: &Verdict, first_new_test: usize) {
        if earlier.status.is_undetected() {
            self.first_new_test = first_new_test;
            self.if_undetected.tests_completed = earlier.tests_completed;
            self.was_met = earlier.status == Status::Survived;
            self.was_missed = !self.was_met;
        }
    }

    /// Plans the batches, and after them the suites that the mutant must also meet whole.
    fn begin(&mut self, test_set: &mut TestSet) {
        let mut candidates = reach::candidates(self.coverage, test_set, self.mutant);
        self.if_undetected.status = if candidates.is_empty() {
            Status::NoCoverage
        } else {
            Status::Survived
        };
        self.if_undetected.lone_tests = count_lone_tests(test_set, &candidates);
        candidates.retain(|candidate| candidate.test >= self.first_new_test);

        let mut tests = candidates.iter().map(|candidate| candidate.test);
        let last_killer = tests.find(|&test| self.is_last_killer(test_set, test));
        self.queue = Queue::new(test_set, self.mutant, &candidates, last_killer);
        self.was_met |= self.queue.tests().len() < candidates.len();
        for &test in self.queue.tests() {
            test_set.tests[test].reached += 1;
        }

        for suite in self.queue.whole_suites(test_set).into_iter().rev() {
            self.actions.push(Action::Try(vec![suite]));
        }
        self.actions.push(Action::NextBatch);
    }

    fn plan_next_batch(&mut self, test_set: &TestSet) {
        if let Some(tests) = self.queue.next_batch(test_set) {
            self.actions.push(Action::NextBatch);
            self.actions.push(Action::CountAsPassed(tests.clone()));
            self.actions.push(Action::Try(tests));
        }
    }

    fn ask_to_run(&mut self, test_set: &TestSet, tests: Vec<usize>) -> Step<Judged<'a>> {
        self.actions.push(Action::Try(tests.clone()));
        Step::Run {
            isolation: test_set.isolation(&tests),
            mode: self.mutant.mode(),
            tests,
        }
    }

    /// Takes the tests' first attempt with the mutant on. Returns a verdict if that settles it.
    fn take_attempt(
        &mut self,
        test_set: &mut TestSet,
        tests: Vec<usize>,
        attempt: Attempt,
    ) -> Option<Verdict> {
        if attempt.is_silent {
            return Some(Verdict::never_connected(&test_set.tests[tests[0]].name));
        }
        let run = MutatedRun::of(&attempt);
        if self.misses.should_retry(run, attempt.cost.wall) {
            self.actions.push(Action::Try(tests));
            return None;
        }
        if attempt.outcome == Outcome::Passed {
            self.was_met |= run.has_reached;
            self.was_missed |= run.is_miss();
            return None;
        }
        if attempt.is_denied() {
            self.take_denial(test_set, &tests, attempt);
            return None;
        }
        let mut witness = confirm::witness(test_set, &tests, load_of(test_set, &tests, &attempt));
        if self.is_last_killer(test_set, tests[0]) {
            witness.history = History::KilledInLastRun;
        }
        if witness.is_enough(run) {
            return Some(self.record_kill(test_set, &tests, attempt));
        }
        self.plan_confirmation(test_set, tests, &attempt);
        None
    }

    /// The confinement has stopped these tests. Another test may yet kill the mutant, but it can no
    /// longer survive.
    fn take_denial(&mut self, test_set: &TestSet, tests: &[usize], attempt: Attempt) {
        self.was_met = true;
        let unknown = attempt.outcome.verdict();
        self.if_undetected.status = unknown.status;
        self.if_undetected.reason = unknown.reason;
        // A whole suite has the access of all its tests, and would let the stopped test out.
        let runs_whole_suite = |action: &Action| match action {
            Action::Try(tests) => test_set.is_whole(tests[0]),
            _ => false,
        };
        self.actions.retain(|action| !runs_whole_suite(action));
        if tests.len() > 1 {
            let singly = tests.iter().rev().map(|&test| Action::Try(vec![test]));
            self.actions.extend(singly);
        }
    }

    /// Plans what follows a failure. For a batch, that is first its quickest failing test, then
    /// each of the others by itself, and last all of them together.
    fn plan_confirmation(&mut self, test_set: &TestSet, tests: Vec<usize>, attempt: &Attempt) {
        let confirm = |tests: Vec<usize>| {
            let load = load_of(test_set, &tests, attempt);
            Action::Confirm(Confirmation::new(tests, self.mutant.mode(), load))
        };
        self.actions.push(confirm(tests.clone()));
        if tests.len() == 1 {
            return;
        }
        let failed = test_set.culprits(&tests, &attempt.outcome);
        let suspect = failed.into_iter().min_by_key(|&test| {
            batch::added_time(test_set, test) * batch::proof_factor(test_set, test)
        });
        for &test in tests.iter().rev() {
            if Some(test) != suspect {
                self.actions.push(Action::Try(vec![test]));
            }
        }
        if let Some(suspect) = suspect {
            self.actions.push(confirm(vec![suspect]));
        }
    }

    fn take_ruling(
        &mut self,
        test_set: &mut TestSet,
        tests: &[usize],
        ruling: Ruling,
    ) -> Option<Verdict> {
        match ruling {
            Ruling::Confirmed(attempt) => Some(self.record_kill(test_set, tests, attempt)),
            Ruling::Broken(reason) => Some(Verdict::new(Status::RuntimeError, reason)),
            Ruling::Dismissed => None,
            Ruling::Missed => {
                self.was_missed = true;
                None
            }
        }
    }

    /// Returns the verdict of a kill, and adds the kill to the record that orders later trials.
    fn record_kill(&self, test_set: &mut TestSet, tests: &[usize], attempt: Attempt) -> Verdict {
        let failed = test_set.culprits(tests, &attempt.outcome);
        let named = failed.into_iter().find(|&test| !test_set.is_flaky(test));
        let killer = &mut test_set.tests[named.unwrap_or(tests[0])];
        killer.has_killed_since_pass = true;
        for instance in &self.mutant.instances {
            let lines = killer.kills.entry(instance.function).or_default();
            lines.push(self.mutant.location.start.line);
        }

        let name = killer.name.clone();
        match attempt.outcome {
            Outcome::Runaway { cause, .. } => {
                Verdict::detected(Status::Timeout, name, &cause.to_string())
            }
            Outcome::Failed { kind, .. } => {
                Verdict::detected(Status::Killed, name, &kind.to_string())
            }
            other => other.verdict(),
        }
    }

    fn count_as_passed(&mut self, test_set: &mut TestSet, tests: &[usize]) {
        for &test in tests {
            test_set.tests[test].passed += 1;
        }
        self.if_undetected.tests_completed += tests.len();
    }

    fn is_last_killer(&self, test_set: &TestSet, test: usize) -> bool {
        self.last_killer.as_ref() == Some(&test_set.tests[test].name)
    }
}

/// Whether a busy machine may have made these tests miss a time bound. That is ruled out if they
/// failed quickly, or if they only compute and failed no later than they end with no mutant on.
fn load_of(test_set: &TestSet, tests: &[usize], failure: &Attempt) -> Load {
    let costs = tests.iter().filter_map(|&test| test_set.tests[test].cost);
    let unmutated_time: Duration = costs.map(|cost| cost.wall).sum();
    let only_compute = !tests.iter().any(|&test| test_set.waits(test));
    if failure.cost.wall < QUICK || (only_compute && failure.cost.wall <= unmutated_time) {
        Load::RuledOut
    } else {
        Load::MayExplain
    }
}

/// How many of the tests are known to need the machine to themselves.
pub fn count_lone_tests(test_set: &TestSet, candidates: &[Candidate]) -> usize {
    let is_lone =
        |candidate: &&Candidate| test_set.isolation(&[candidate.test]) == Isolation::Alone;
    candidates.iter().filter(is_lone).count()
}
