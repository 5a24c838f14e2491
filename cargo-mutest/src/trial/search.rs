//! The trial of one mutant: a search among the tests that reach it for one that kills it.

use super::batch::{self, QUICK, Queue};
use super::confirm::{Confirmation, Ruling};
use crate::exec::{Attempt, Isolation, Outcome};
use crate::model::cost::Runaway;
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::schedule::roster::Roster;
use crate::schedule::trust::Trust;
use crate::schedule::{Step, Task, finish};
use crate::trace::facts::Coverage;
use crate::trace::reach::{self, Candidate};

pub struct Trial<'a> {
    mutant: &'a Mutant,
    coverage: &'a Coverage,
    /// The test that killed it in the last run. That never stands in for a run.
    hint: Option<TestName>,
    /// What is left to do, the next step last.
    agenda: Vec<Action>,
    queue: Queue,
    /// The verdict, if no test fails from here on.
    verdict: Verdict,
}

enum Action {
    Begin,
    NextBatch,
    Try(Vec<usize>),
    Confirm(Vec<usize>, Confirmation),
    CountAsPassed(Vec<usize>),
}

impl<'a> Trial<'a> {
    pub fn new(mutant: &'a Mutant, coverage: &'a Coverage, hint: Option<TestName>) -> Trial<'a> {
        Trial {
            mutant,
            coverage,
            hint,
            agenda: vec![Action::Begin],
            queue: Queue::default(),
            verdict: Verdict::default(),
        }
    }

    fn begin(&mut self, roster: &mut Roster) {
        let candidates = reach::candidates(self.coverage, roster, self.mutant);
        self.verdict.status = if candidates.is_empty() { Status::NoCoverage } else { Status::Survived };
        self.verdict.lone_tests = lone_tests(roster, &candidates);
        let hint = candidates.iter().map(|candidate| candidate.test).find(|&test| self.is_hinted(roster, test));
        self.queue = Queue::new(roster, self.mutant, &candidates, hint);
        self.queue.tests.iter().for_each(|&test| roster.tests[test].reached += 1);
        self.agenda.extend(self.queue.wholes(roster).into_iter().rev().map(|whole| Action::Try(vec![whole])));
        self.agenda.push(Action::NextBatch);
    }

    fn is_hinted(&self, roster: &Roster, test: usize) -> bool {
        self.hint.as_ref() == Some(&roster.tests[test].name)
    }

    /// Whether a failure counts without being repeated.
    fn is_certain(&self, roster: &Roster, tests: &[usize], attempt: &Attempt) -> bool {
        // Neither load nor another test makes a process compute or allocate without end.
        let is_endless = matches!(attempt.outcome, Outcome::Runaway(_, how) if !matches!(how, Runaway::Blocked(_) | Runaway::Deadlock));
        // A failure that the last run saw too has happened twice already.
        let is_repeated = |test: usize| {
            let is_trusted = roster.tests[test].trust == Trust::Trusted(Isolation::Sandboxed);
            is_trusted && is_untimed(roster, tests, attempt) && self.is_hinted(roster, test)
        };
        attempt.is_detection() && (is_endless || matches!(*tests, [test] if is_repeated(test)))
    }

    /// A batch has failed: first its likeliest culprit, then each of the others, then all together.
    fn suspect(&mut self, roster: &Roster, tests: Vec<usize>, attempt: &Attempt) {
        let confirm = |tests: Vec<usize>| {
            Action::Confirm(
                tests.clone(),
                Confirmation::new(tests.clone(), self.mutant.mode(), is_untimed(roster, &tests, attempt)),
            )
        };
        self.agenda.push(confirm(tests.clone()));
        if tests.len() > 1 {
            let suspect =
                roster.culprits(&tests, &attempt.outcome).into_iter().min_by_key(|&it| batch::time(roster, it));
            let others = tests.into_iter().rev().filter(|&test| Some(test) != suspect);
            self.agenda
                .extend(others.map(|test| Action::Try(vec![test])).chain(suspect.map(|test| confirm(vec![test]))));
        }
    }

    fn detected(&self, roster: &mut Roster, tests: &[usize], attempt: Attempt) -> Verdict {
        let culprit = roster.culprits(tests, &attempt.outcome).into_iter().find(|&test| !roster.is_flaky(test));
        let killer = &mut roster.tests[culprit.unwrap_or(tests[0])];
        killer.has_killed_last = true;
        for instance in &self.mutant.instances {
            killer.kills.entry(instance.function).or_default().push(self.mutant.location.start.line);
        }
        match attempt.outcome {
            Outcome::Runaway(_, how) => Verdict::detected(Status::Timeout, killer.name.clone(), &how.to_string()),
            Outcome::Failed(_, how) => Verdict::detected(Status::Killed, killer.name.clone(), &how),
            other => other.verdict(),
        }
    }
}

impl<'a> Task for Trial<'a> {
    type Output = (&'a Mutant, Verdict);

    fn step(&mut self, roster: &mut Roster, mut last: Option<Attempt>) -> Step<Self::Output> {
        let verdict = loop {
            match self.agenda.last_mut() {
                Some(Action::Try(tests)) if last.is_none() && !tests.iter().any(|&test| roster.is_flaky(test)) => {
                    return Step::Run(tests.clone(), self.mutant.mode(), roster.isolation(tests));
                }
                Some(Action::Confirm(tests, confirmation)) => match finish!(confirmation.step(roster, last.take())) {
                    Ruling::Confirmed(attempt) => {
                        let tests = tests.clone();
                        break self.detected(roster, &tests, attempt);
                    }
                    Ruling::Broken(reason) => break Verdict::new(Status::RuntimeError, reason),
                    Ruling::Dismissed => {}
                },
                _ => {}
            }
            match (self.agenda.pop(), last.take()) {
                (None, _) => return Step::Done((self.mutant, std::mem::take(&mut self.verdict))),
                (Some(Action::Begin), _) => self.begin(roster),
                (Some(Action::NextBatch), _) => {
                    let actions = |tests: Vec<usize>| {
                        [Action::NextBatch, Action::CountAsPassed(tests.clone()), Action::Try(tests)]
                    };
                    self.agenda.extend(self.queue.next_batch(roster).into_iter().flat_map(actions));
                }
                (Some(Action::CountAsPassed(tests)), _) => {
                    tests.iter().for_each(|&test| roster.tests[test].passed += 1);
                    self.verdict.tests_completed += tests.len();
                }
                (Some(Action::Try(tests)), Some(attempt)) => match attempt.outcome {
                    _ if attempt.is_silent => break Verdict::never_greeted(&roster.tests[tests[0]].name),
                    Outcome::Passed => {}
                    _ if self.is_certain(roster, &tests, &attempt) => break self.detected(roster, &tests, attempt),
                    _ => self.suspect(roster, tests, &attempt),
                },
                (Some(Action::Try(_) | Action::Confirm(..)), _) => {}
            }
        };
        Step::Done((self.mutant, Verdict { tests_completed: self.verdict.tests_completed + 1, ..verdict }))
    }
}

/// Whether the failure cannot be that of a time bound on a busy machine: it was quick, or it came
/// from tests that only compute, no later than they end unmutated.
fn is_untimed(roster: &Roster, tests: &[usize], attempt: &Attempt) -> bool {
    let unmutated = tests.iter().filter_map(|&test| roster.tests[test].cost).map(|cost| cost.wall).sum();
    attempt.cost.wall < QUICK || (attempt.cost.wall <= unmutated && !tests.iter().any(|&test| roster.waits(test)))
}

/// How many of the tests are known to need a turn alone.
pub fn lone_tests(roster: &Roster, candidates: &[Candidate]) -> usize {
    candidates.iter().filter(|it| roster.isolation(&[it.test]) == Isolation::Alone).count()
}
