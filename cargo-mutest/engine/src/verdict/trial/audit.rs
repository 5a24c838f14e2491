//! The controls at the end of a run.
//!
//! A sandboxed test does not get a control for each of its kills. Yet it may be flaky, or what it
//! reads may have changed on the way. So the sandboxed killers run again with no mutant on, and
//! one that fails is marked as flaky, which withdraws its kills.
//!
//! Any other test gets one control for each kill. That cannot expose a test which has begun to fail
//! in every second run, so such a killer runs twice in a row here.

use super::batch;
use crate::testing::{Attempt, Isolation};
use crate::verdict::kill::{self, Budget};
use crate::verdict::schedule::control::{Control, Health, Investigation};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::{Evidence, Trust};
use crate::verdict::schedule::{self, Pool, Step, Task, finish};
use anyhow::Result;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

/// The time for all the controls of one batch. A slow batch gets as few as one.
const AUDIT_TIME: Duration = Duration::from_millis(300);

/// The number of controls for a killer that is not sandboxed.
const UNSANDBOXED_CONTROLS: u32 = 2;

/// Tests with the same key may be audited in one process.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    suite: usize,
    /// A slow test is in a group of its own.
    slow_test: Option<usize>,
}

/// Runs the controls of the tests that have killed.
pub fn audit(pool: Pool<'_>, test_set: &mut TestSet) -> Result<ControlFlow<()>> {
    let rechecks: Vec<Recheck> = (0..test_set.tests.len())
        .filter(|&test| needs_recheck(test_set, test))
        .map(Recheck::new)
        .collect();
    let go_on = |_: &mut TestSet, ()| Ok(ControlFlow::Continue(()));
    if schedule::run(pool, test_set, rechecks, go_on)?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    audit_sandboxed(pool, test_set)
}

/// Whether a test outside the sandbox has a kill that did not come right after its first controls.
fn needs_recheck(test_set: &TestSet, test: usize) -> bool {
    let test = &test_set.tests[test];
    let is_trusted_outside =
        matches!(test.trust, Trust::Trusted(isolation) if isolation != Isolation::Sandboxed);
    is_trusted_outside && test.kills.values().flatten().count() > 1
}

/// A task that runs the last controls of a test outside the sandbox. A failure there may be the
/// doing of the last mutant or of a busy machine, so only an investigation can blame the test.
enum Recheck {
    Control { test: usize, control: Control },
    Investigation(Investigation),
}

impl Recheck {
    fn new(test: usize) -> Recheck {
        let budget = Budget {
            runs: UNSANDBOXED_CONTROLS..=UNSANDBOXED_CONTROLS,
            time: Duration::ZERO,
        };
        let control = Control::within(&[test], budget);
        Recheck::Control { test, control }
    }
}

impl Task for Recheck {
    type Output = ();

    fn step(&mut self, test_set: &mut TestSet, last: Option<Attempt>) -> Step<()> {
        match self {
            Recheck::Control { test, control } => {
                if finish!(control.step(test_set, last)) != Health::Passes {
                    *self = Recheck::Investigation(Investigation::new(*test));
                    return self.step(test_set, None);
                }
            }
            Recheck::Investigation(investigation) => {
                finish!(investigation.step(test_set, last));
            }
        }
        Step::Done(())
    }
}

fn audit_sandboxed(pool: Pool<'_>, test_set: &mut TestSet) -> Result<ControlFlow<()>> {
    let mut groups: BTreeMap<GroupKey, Vec<usize>> = BTreeMap::new();
    for (index, test) in test_set.tests.iter().enumerate() {
        if test.trust != Trust::Trusted(Isolation::Sandboxed) {
            continue;
        }
        let is_slow = batch::added_time(test_set, index) > AUDIT_TIME;
        // A slow test would get a single control, and a pass since its last kill is as good.
        if is_slow && !test.has_killed_since_pass {
            continue;
        }
        let key = GroupKey {
            suite: test.suite,
            slow_test: is_slow.then_some(index),
        };
        groups.entry(key).or_default().push(index);
    }

    let mut audits = Vec::new();
    for tests in groups.values() {
        let batch_size = tests.len().div_ceil(pool.jobs).min(batch::LARGEST_BATCH);
        audits.extend(tests.chunks(batch_size).map(Audit::new));
    }
    schedule::run(pool, test_set, audits, |_, ()| {
        Ok(ControlFlow::Continue(()))
    })
}

/// A task that runs the controls of one batch. If the batch fails, it goes on to each of its tests.
struct Audit {
    /// The tests that are running now.
    tests: Vec<usize>,
    control: Control,
    /// Those of the tests that have failed so far.
    failed: Vec<usize>,
    /// The tests that have yet to run by themselves, the next one last.
    waiting: Vec<usize>,
}

impl Audit {
    fn new(tests: &[usize]) -> Audit {
        let budget = Budget {
            runs: 1..=kill::FIRST_CONTROLS,
            time: AUDIT_TIME,
        };
        Audit {
            tests: tests.to_vec(),
            control: Control::within(tests, budget),
            failed: Vec::new(),
            waiting: Vec::new(),
        }
    }

    /// Draws the conclusion from controls that did not all pass.
    fn blame_tests(&mut self, test_set: &mut TestSet, health: Health) {
        if self.tests.len() == 1 {
            test_set.learn(&self.tests, Evidence::Unsteady);
            return;
        }
        // Tests that always fail together may each be steady by itself, so that blames none yet.
        if health == Health::Flaky {
            test_set.learn(&self.failed, Evidence::Unsteady);
        }
        let others = self.tests.iter().filter(|&&test| !test_set.is_flaky(test));
        self.waiting.extend(others);
    }
}

impl Task for Audit {
    type Output = ();

    fn step(&mut self, test_set: &mut TestSet, mut last: Option<Attempt>) -> Step<()> {
        if let Some(attempt) = &last {
            self.failed
                .extend(test_set.culprits(&self.tests, &attempt.outcome));
        }
        loop {
            let health = finish!(self.control.step(test_set, last.take()));
            if health != Health::Passes {
                self.blame_tests(test_set, health);
            }
            let Some(next) = self.waiting.pop() else {
                return Step::Done(());
            };
            *self = Audit {
                waiting: std::mem::take(&mut self.waiting),
                ..Audit::new(&[next])
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Job;
    use crate::verdict::schedule::scripted::{Scripted, attempt, computing, drive, test_set};

    #[test]
    fn quick_killers_go_together_by_suite_and_a_slow_one_only_if_it_has_not_passed_since() {
        let mut test_set = test_set(2, 6);
        test_set.learn(&[1, 2, 3, 4, 5, 8], Evidence::PassedInSandbox);
        test_set.learn(&[1, 2, 3, 4, 5, 6, 8], Evidence::Steady);
        for test in [3, 4, 5] {
            test_set.measure(test, computing(1000));
            test_set.tests[test].has_killed_since_pass = test != 5;
        }
        let mut runs = BTreeMap::new();
        let count_runs = |job: &Job| {
            *runs.entry(job.filters.join(" ")).or_insert(0) += 1;
            Ok(attempt(job, |_| false))
        };
        let flow = audit(Scripted::new(count_runs).pool(), &mut test_set).unwrap();
        assert!(flow.is_continue());
        assert_eq!(
            format!("{runs:?}"),
            r#"{"t1 t2": 12, "t3": 1, "t4": 1, "t8": 12}"#
        );
    }

    /// Audits three tests, and returns the names of those that are flaky afterwards. `fails` gets
    /// a test's name, the size of its batch and the number of the run.
    fn flaky_after_audit(fails: fn(&str, usize, usize) -> bool) -> String {
        let mut test_set = test_set(1, 3);
        let mut runs = 0;
        drive(&mut test_set, Audit::new(&[1, 2, 3]), |job| {
            runs += 1;
            attempt(job, |test| fails(test, job.filters.len(), runs))
        });
        test_set.flaky_names().join(" ")
    }

    #[test]
    fn of_a_batch_that_fails_only_the_tests_at_fault_lose_their_trust() {
        assert_eq!(
            flaky_after_audit(|test, _, run| test == "t2" && run == 5),
            "t2"
        );
        assert_eq!(flaky_after_audit(|test, _, _| test == "t1"), "t1");
        assert_eq!(
            flaky_after_audit(|test, size, _| test == "t2" && size > 1),
            ""
        );
        let two_are_flaky = flaky_after_audit(|test, size, run| match test {
            "t1" => run == 20,
            "t3" => size > 1 && run == 2,
            _ => false,
        });
        assert_eq!(two_are_flaky, "t1 t3");
    }
}
