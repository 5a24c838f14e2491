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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::Isolation::{Sandboxed, Shared};
    use crate::exec::Job;
    use crate::model::cost::Cost;
    use crate::schedule::scripted::{attempt, computing, drive, in_turn, kinds, mutant, roster, roster_with, variant};
    use crate::schedule::trust::Trust::{Flaky, Trusted, Unproven};
    use crate::trial::tests::coverage;

    fn trial(roster: &mut Roster, hint: Option<&str>, script: impl FnMut(&Job) -> Attempt) -> (Verdict, Vec<Job>) {
        let (mutant, coverage) = (mutant(1), coverage(roster));
        let ((_, verdict), jobs) = drive(roster, Trial::new(&mutant, &coverage, hint.map(Into::into)), script);
        (verdict, jobs)
    }

    fn killed_by(killer: &str) -> impl FnMut(&Job) -> Attempt {
        move |job| attempt(job, |test| test == killer && variant(job) == 1)
    }

    #[test]
    fn a_mutant_that_no_test_reaches_is_not_run() {
        let (verdict, jobs) = trial(&mut roster(1, 0), None, in_turn("f"));
        assert_eq!((verdict.status, jobs.len()), (Status::NoCoverage, 0));
    }

    #[test]
    fn a_mutant_does_not_survive_a_test_that_never_ran() {
        for letter in ["b", "n"] {
            let script = |job: &Job| in_turn(if variant(job) == 1 { letter } else { "p" })(job);
            assert_eq!(trial(&mut roster(1, 1), None, script).0.status, Status::RuntimeError);
        }
    }

    #[test]
    fn the_last_runs_killer_goes_first_and_fails_once_only_if_nothing_else_could_explain_it() {
        let jobs = |trust, hint, cost: Cost| {
            let mut roster = roster(1, 2);
            roster.tests[2].trust = trust;
            let (verdict, jobs) = trial(&mut roster, hint, |job| Attempt { cost, ..killed_by("t2")(job) });
            assert_eq!(verdict.killer.as_deref(), Some("t2"));
            kinds(&jobs)
        };
        assert_eq!(jobs(Trusted(Sandboxed), Some("t2"), computing(1)), "m");
        assert_eq!(jobs(Trusted(Sandboxed), None, computing(1)), "mmm");
        assert_eq!(jobs(Trusted(Sandboxed), Some("t2"), computing(900)), "mcm");
        assert_eq!(jobs(Unproven(Sandboxed), Some("t2"), computing(1)), "mcm");
        assert_eq!(jobs(Trusted(Shared), Some("t2"), computing(1)), "mcm");
    }

    #[test]
    fn even_the_last_runs_killer_must_reach_the_mutant() {
        for letter in ["f", "h"] {
            let script = |job: &Job| Attempt {
                events: Vec::new(),
                ..in_turn(if variant(job) == 1 { letter } else { "p" })(job)
            };
            let mut roster = roster_with(Trusted(Sandboxed), false);
            assert_eq!(trial(&mut roster, Some("t1"), script).0.status, Status::RuntimeError);
            assert_eq!(roster.tests[1].trust, Trusted(Sandboxed));
        }
    }

    #[test]
    fn load_may_explain_a_failure_that_is_late_or_that_follows_a_wait() {
        let untimed = |waits, milliseconds| {
            let mut roster = roster_with(Trusted(Sandboxed), waits);
            roster.measure(2, computing(100));
            is_untimed(&roster, &[2, 1], &Attempt { cost: computing(milliseconds), ..Attempt::default() })
        };
        assert_eq!([untimed(true, 24), untimed(true, 25)], [true, false]);
        assert_eq!([untimed(false, 100), untimed(false, 101)], [true, false]);
    }

    #[test]
    fn when_the_first_suspect_proves_flaky_each_of_the_others_is_tried() {
        let (mut roster, mut runs) = (roster(1, 3), 0);
        let (verdict, jobs) = trial(&mut roster, None, |job| {
            runs += 1;
            attempt(job, |test| (test == "t2" && runs < 3) || (test == "t3" && runs > 1 && variant(job) == 1))
        });
        let mutated = Vec::from_iter(jobs.iter().filter(|job| variant(job) == 1).map(|job| job.filters.join(" ")));
        assert_eq!(mutated, ["t1 t2 t3", "t1", "t3", "t3"]);
        assert_eq!((verdict.killer.as_deref(), roster.tests[2].trust), (Some("t3"), Flaky));
    }

    #[test]
    fn a_suite_that_runs_in_order_is_met_whole_and_names_its_killer() {
        let mut roster = roster(1, 2);
        roster.suites[0].is_in_order = true;
        let (verdict, _) = trial(&mut roster, None, |job| match job.filters.is_empty() && variant(job) == 1 {
            true => Attempt { outcome: Outcome::Failed(vec!["t2".into()], "fails".into()), ..attempt(job, |_| false) },
            false => attempt(job, |_| false),
        });
        assert_eq!((verdict.reason.as_deref(), verdict.tests_completed), (Some("`t2` fails"), 3));
    }

    #[test]
    fn each_test_keeps_the_record_that_orders_later_trials() {
        let mut roster = roster(1, 2);
        assert_eq!(trial(&mut roster, None, in_turn("p")).0.tests_completed, 2);
        assert_eq!(trial(&mut roster, None, killed_by("t2")).0.tests_completed, 1);
        let records = [1, 2].map(|test| &roster.tests[test]).map(|it| (it.reached, it.passed, it.kills.len()));
        assert_eq!(records, [(2, 1, 0), (2, 1, 1)]);
    }
}
