//! The trial of one mutant: a search among the tests that reach it for one that kills it.

use super::batch::{self, QUICK, Queue};
use super::confirm::{Confirmation, Ruling};
use crate::model::cost::Runaway;
use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::testing::{Attempt, Isolation, Outcome};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::Trust;
use crate::verdict::schedule::{Step, Task, finish};
use crate::verdict::trace::facts::Coverage;
use crate::verdict::trace::reach::{self, Candidate};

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

    fn begin(&mut self, test_set: &mut TestSet) {
        let candidates = reach::candidates(self.coverage, test_set, self.mutant);
        self.verdict.status = if candidates.is_empty() {
            Status::NoCoverage
        } else {
            Status::Survived
        };
        self.verdict.lone_tests = lone_tests(test_set, &candidates);
        let hint = candidates
            .iter()
            .map(|candidate| candidate.test)
            .find(|&test| self.is_hinted(test_set, test));
        self.queue = Queue::new(test_set, self.mutant, &candidates, hint);
        self.queue
            .tests
            .iter()
            .for_each(|&test| test_set.tests[test].reached += 1);
        self.agenda.extend(
            self.queue
                .wholes(test_set)
                .into_iter()
                .rev()
                .map(|whole| Action::Try(vec![whole])),
        );
        self.agenda.push(Action::NextBatch);
    }

    fn is_hinted(&self, test_set: &TestSet, test: usize) -> bool {
        self.hint.as_ref() == Some(&test_set.tests[test].name)
    }

    /// Whether a failure counts without being repeated.
    fn is_certain(&self, test_set: &TestSet, tests: &[usize], attempt: &Attempt) -> bool {
        // Neither load nor another test makes a process compute or allocate without end.
        let is_endless = matches!(attempt.outcome, Outcome::Runaway { cause: how, .. } if !matches!(how, Runaway::Blocked(_) | Runaway::Deadlock));
        // A failure that the last run saw too has happened twice already.
        let is_repeated = |test: usize| {
            let is_trusted = test_set.tests[test].trust == Trust::Trusted(Isolation::Sandboxed);
            is_trusted && is_untimed(test_set, tests, attempt) && self.is_hinted(test_set, test)
        };
        attempt.is_detection() && (is_endless || matches!(*tests, [test] if is_repeated(test)))
    }

    /// A batch has failed: first its likeliest culprit, then each of the others, then all together.
    fn suspect(&mut self, test_set: &TestSet, tests: Vec<usize>, attempt: &Attempt) {
        let confirm = |tests: Vec<usize>| {
            Action::Confirm(
                tests.clone(),
                Confirmation::new(
                    tests.clone(),
                    self.mutant.mode(),
                    is_untimed(test_set, &tests, attempt),
                ),
            )
        };
        self.agenda.push(confirm(tests.clone()));
        if tests.len() > 1 {
            let suspect = test_set
                .culprits(&tests, &attempt.outcome)
                .into_iter()
                .min_by_key(|&it| batch::time(test_set, it));
            let others = tests
                .into_iter()
                .rev()
                .filter(|&test| Some(test) != suspect);
            self.agenda.extend(
                others
                    .map(|test| Action::Try(vec![test]))
                    .chain(suspect.map(|test| confirm(vec![test]))),
            );
        }
    }

    fn detected(&self, test_set: &mut TestSet, tests: &[usize], attempt: Attempt) -> Verdict {
        let culprit = test_set
            .culprits(tests, &attempt.outcome)
            .into_iter()
            .find(|&test| !test_set.is_flaky(test));
        let killer = &mut test_set.tests[culprit.unwrap_or(tests[0])];
        killer.has_killed_since_pass = true;
        for instance in &self.mutant.instances {
            killer
                .kills
                .entry(instance.function)
                .or_default()
                .push(self.mutant.location.start.line);
        }
        match attempt.outcome {
            Outcome::Runaway { cause: how, .. } => {
                Verdict::detected(Status::Timeout, killer.name.clone(), &how.to_string())
            }
            Outcome::Failed { kind: how, .. } => {
                Verdict::detected(Status::Killed, killer.name.clone(), &how.to_string())
            }
            other => other.verdict(),
        }
    }
}

impl<'a> Task for Trial<'a> {
    type Output = (&'a Mutant, Verdict);

    fn step(&mut self, test_set: &mut TestSet, mut last: Option<Attempt>) -> Step<Self::Output> {
        let verdict = loop {
            match self.agenda.last_mut() {
                Some(Action::Try(tests))
                    if last.is_none() && !tests.iter().any(|&test| test_set.is_flaky(test)) =>
                {
                    return Step::Run {
                        tests: tests.clone(),
                        mode: self.mutant.mode(),
                        isolation: test_set.isolation(tests),
                    };
                }
                Some(Action::Confirm(tests, confirmation)) => {
                    match finish!(confirmation.step(test_set, last.take())) {
                        Ruling::Confirmed(attempt) => {
                            let tests = tests.clone();
                            break self.detected(test_set, &tests, attempt);
                        }
                        Ruling::Broken(reason) => break Verdict::new(Status::RuntimeError, reason),
                        Ruling::Dismissed => {}
                    }
                }
                _ => {}
            }
            match (self.agenda.pop(), last.take()) {
                (None, _) => return Step::Done((self.mutant, std::mem::take(&mut self.verdict))),
                (Some(Action::Begin), _) => self.begin(test_set),
                (Some(Action::NextBatch), _) => {
                    let actions = |tests: Vec<usize>| {
                        [
                            Action::NextBatch,
                            Action::CountAsPassed(tests.clone()),
                            Action::Try(tests),
                        ]
                    };
                    self.agenda.extend(
                        self.queue
                            .next_batch(test_set)
                            .into_iter()
                            .flat_map(actions),
                    );
                }
                (Some(Action::CountAsPassed(tests)), _) => {
                    tests
                        .iter()
                        .for_each(|&test| test_set.tests[test].passed += 1);
                    self.verdict.tests_completed += tests.len();
                }
                (Some(Action::Try(tests)), Some(attempt)) => match attempt.outcome {
                    _ if attempt.is_silent => {
                        break Verdict::never_connected(&test_set.tests[tests[0]].name);
                    }
                    Outcome::Passed => {}
                    _ if self.is_certain(test_set, &tests, &attempt) => {
                        break self.detected(test_set, &tests, attempt);
                    }
                    _ => self.suspect(test_set, tests, &attempt),
                },
                (Some(Action::Try(_) | Action::Confirm(..)), _) => {}
            }
        };
        Step::Done((
            self.mutant,
            Verdict {
                tests_completed: self.verdict.tests_completed + 1,
                ..verdict
            },
        ))
    }
}

/// Whether the failure cannot be that of a time bound on a busy machine: it was quick, or it came
/// from tests that only compute, no later than they end unmutated.
fn is_untimed(test_set: &TestSet, tests: &[usize], attempt: &Attempt) -> bool {
    let unmutated = tests
        .iter()
        .filter_map(|&test| test_set.tests[test].cost)
        .map(|cost| cost.wall)
        .sum();
    attempt.cost.wall < QUICK
        || (attempt.cost.wall <= unmutated && !tests.iter().any(|&test| test_set.waits(test)))
}

/// How many of the tests are known to need a turn alone.
pub fn lone_tests(test_set: &TestSet, candidates: &[Candidate]) -> usize {
    candidates
        .iter()
        .filter(|it| test_set.isolation(&[it.test]) == Isolation::Alone)
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::cost::Cost;
    use crate::testing::Isolation::{Sandboxed, Shared};
    use crate::testing::{FailureKind, Job};
    use crate::verdict::schedule::scripted::{
        Driven, Workload, attempt, computing, drive, from_letters, job_kinds, mutant, test_set,
        test_set_with, variant,
    };
    use crate::verdict::schedule::trust::Trust::{Flaky, Trusted, Unproven};
    use crate::verdict::trial::tests::coverage;

    fn trial(
        test_set: &mut TestSet,
        hint: Option<&str>,
        script: impl FnMut(&Job) -> Attempt,
    ) -> (Verdict, Vec<Job>) {
        let (mutant, coverage) = (mutant(1), coverage(test_set));
        let Driven {
            output: (_, verdict),
            jobs,
        } = drive(
            test_set,
            Trial::new(&mutant, &coverage, hint.map(Into::into)),
            script,
        );
        (verdict, jobs)
    }

    fn killed_by(killer: &str) -> impl FnMut(&Job) -> Attempt {
        move |job| attempt(job, |test| test == killer && variant(job) == 1)
    }

    #[test]
    fn a_mutant_that_no_test_reaches_is_not_run() {
        let (verdict, jobs) = trial(&mut test_set(1, 0), None, from_letters("f"));
        assert_eq!((verdict.status, jobs.len()), (Status::NoCoverage, 0));
    }

    #[test]
    fn a_mutant_does_not_survive_a_test_that_never_ran() {
        for letter in ["b", "n"] {
            let script =
                |job: &Job| from_letters(if variant(job) == 1 { letter } else { "p" })(job);
            assert_eq!(
                trial(&mut test_set(1, 1), None, script).0.status,
                Status::RuntimeError
            );
        }
    }

    #[test]
    fn the_last_runs_killer_goes_first_and_fails_once_only_if_nothing_else_could_explain_it() {
        let jobs = |trust, hint, cost: Cost| {
            let mut test_set = test_set(1, 2);
            test_set.tests[2].trust = trust;
            let (verdict, jobs) = trial(&mut test_set, hint, |job| Attempt {
                cost,
                ..killed_by("t2")(job)
            });
            assert_eq!(verdict.killer.as_deref(), Some("t2"));
            job_kinds(&jobs)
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
                ..from_letters(if variant(job) == 1 { letter } else { "p" })(job)
            };
            let mut test_set = test_set_with(Trusted(Sandboxed), Workload::Computes);
            assert_eq!(
                trial(&mut test_set, Some("t1"), script).0.status,
                Status::RuntimeError
            );
            assert_eq!(test_set.tests[1].trust, Trusted(Sandboxed));
        }
    }

    #[test]
    fn load_may_explain_a_failure_that_is_late_or_that_follows_a_wait() {
        let untimed = |waits, milliseconds| {
            let mut test_set = test_set_with(
                Trusted(Sandboxed),
                if waits {
                    Workload::Waits
                } else {
                    Workload::Computes
                },
            );
            test_set.measure(2, computing(100));
            is_untimed(
                &test_set,
                &[2, 1],
                &Attempt {
                    cost: computing(milliseconds),
                    ..Attempt::default()
                },
            )
        };
        assert_eq!([untimed(true, 24), untimed(true, 25)], [true, false]);
        assert_eq!([untimed(false, 100), untimed(false, 101)], [true, false]);
    }

    #[test]
    fn when_the_first_suspect_proves_flaky_each_of_the_others_is_tried() {
        let (mut test_set, mut runs) = (test_set(1, 3), 0);
        let (verdict, jobs) = trial(&mut test_set, None, |job| {
            runs += 1;
            attempt(job, |test| {
                (test == "t2" && runs < 3) || (test == "t3" && runs > 1 && variant(job) == 1)
            })
        });
        let mutated = Vec::from_iter(
            jobs.iter()
                .filter(|job| variant(job) == 1)
                .map(|job| job.filters.join(" ")),
        );
        assert_eq!(mutated, ["t1 t2 t3", "t1", "t3", "t3"]);
        assert_eq!(
            (verdict.killer.as_deref(), test_set.tests[2].trust),
            (Some("t3"), Flaky)
        );
    }

    #[test]
    fn a_suite_that_runs_in_order_is_met_whole_and_names_its_killer() {
        let mut test_set = test_set(1, 2);
        test_set.suites[0].is_in_order = true;
        let (verdict, _) = trial(&mut test_set, None, |job| {
            match job.filters.is_empty() && variant(job) == 1 {
                true => Attempt {
                    outcome: Outcome::Failed {
                        tests: vec!["t2".into()],
                        kind: FailureKind::Ordinary,
                    },
                    ..attempt(job, |_| false)
                },
                false => attempt(job, |_| false),
            }
        });
        assert_eq!(
            (verdict.reason.as_deref(), verdict.tests_completed),
            (Some("`t2` fails"), 3)
        );
    }

    #[test]
    fn each_test_keeps_the_record_that_orders_later_trials() {
        let mut test_set = test_set(1, 2);
        assert_eq!(
            trial(&mut test_set, None, from_letters("p"))
                .0
                .tests_completed,
            2
        );
        assert_eq!(
            trial(&mut test_set, None, killed_by("t2"))
                .0
                .tests_completed,
            1
        );
        let records = [1, 2]
            .map(|test| &test_set.tests[test])
            .map(|it| (it.reached, it.passed, it.kills.len()));
        assert_eq!(records, [(2, 1, 0), (2, 1, 1)]);
    }
}
