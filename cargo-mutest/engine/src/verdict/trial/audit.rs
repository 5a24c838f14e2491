//! A sandboxed test gets no control for each kill, yet it may be flaky, or what it reads may have
//! changed on the way. So the killers run unmutated once more at the end.

use super::batch;
use crate::testing::{Attempt, Isolation};
use crate::verdict::schedule::control::{Control, Health};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::trust::{Evidence, Trust};
use crate::verdict::schedule::{self, Pool, Step, Task, finish};
use anyhow::Result;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

/// The killers of a suite run together this often, as far as the time allows.
const AUDITS: u32 = 12;
const AUDIT_TIME: Duration = Duration::from_millis(300);

pub fn audit(pool: Pool<'_>, test_set: &mut TestSet) -> Result<()> {
    let mut batches: BTreeMap<(usize, Option<usize>), Vec<usize>> = BTreeMap::new();
    for (index, test) in test_set.tests.iter().enumerate() {
        // A slow test goes by itself, and not at all if it has passed since its last kill.
        let is_slow = batch::time(test_set, index) > AUDIT_TIME;
        if test.trust == Trust::Trusted(Isolation::Sandboxed)
            && (test.has_killed_since_pass || !is_slow)
        {
            batches
                .entry((test.suite, is_slow.then_some(index)))
                .or_default()
                .push(index);
        }
    }
    let batches = batches
        .values()
        .flat_map(|tests| tests.chunks(tests.len().div_ceil(pool.jobs).min(batch::LARGEST_BATCH)));
    let flow = schedule::run(
        pool,
        test_set,
        batches.map(|tests| Audit::new(tests.to_vec())),
        |_, ()| Ok(ControlFlow::Continue(())),
    )?;
    debug_assert!(flow.is_continue());
    Ok(())
}

struct Audit {
    /// The last is being run.
    batches: Vec<Vec<usize>>,
    control: Control,
    /// The tests that have failed in the last batch.
    culprits: Vec<usize>,
}

impl Audit {
    fn new(tests: Vec<usize>) -> Audit {
        Audit {
            control: Control::within(&tests, 1..=AUDITS, AUDIT_TIME),
            batches: vec![tests],
            culprits: Vec::new(),
        }
    }
}

impl Task for Audit {
    type Output = ();

    fn step(&mut self, test_set: &mut TestSet, mut last: Option<Attempt>) -> Step<()> {
        while let Some(tests) = self.batches.last() {
            self.culprits.extend(
                last.iter()
                    .flat_map(|attempt| test_set.culprits(tests, &attempt.outcome)),
            );
            let health = finish!(self.control.step(test_set, last.take()));
            let (tests, culprits) = (
                self.batches.pop().unwrap_or_default(),
                std::mem::take(&mut self.culprits),
            );
            match health {
                Health::Passes => {}
                _ if tests.len() == 1 => test_set.learn(&tests, Evidence::Unsteady),
                // Tests that always fail together may be steady each by itself.
                _ => {
                    test_set.learn(
                        if health == Health::Flaky {
                            &culprits
                        } else {
                            &[]
                        },
                        Evidence::Unsteady,
                    );
                    self.batches.extend(
                        tests
                            .into_iter()
                            .filter(|&test| !test_set.is_flaky(test))
                            .map(|test| vec![test]),
                    );
                }
            }
            self.control = Control::within(
                self.batches.last().map_or(&[], Vec::as_slice),
                1..=AUDITS,
                AUDIT_TIME,
            );
        }
        Step::Done(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Job;
    use crate::verdict::schedule::scripted::{Scripted, attempt, computing, drive, test_set};

    #[test]
    fn quick_killers_go_together_by_suite_and_a_slow_one_only_if_it_has_not_passed_since() {
        let (mut test_set, mut runs) = (test_set(2, 6), BTreeMap::new());
        test_set.learn(&[1, 2, 3, 4, 5, 8], Evidence::PassedInSandbox);
        test_set.learn(&[1, 2, 3, 4, 5, 6, 8], Evidence::Steady);
        for test in [3, 4, 5] {
            test_set.measure(test, computing(1000));
            test_set.tests[test].has_killed_since_pass = test != 5;
        }
        let script = |job: &Job| {
            *runs.entry(job.filters.join(" ")).or_insert(0) += 1;
            Ok(attempt(job, |_| false))
        };
        audit(Scripted::new(script).pool(), &mut test_set).unwrap();
        assert_eq!(
            format!("{runs:?}"),
            r#"{"t1 t2": 12, "t3": 1, "t4": 1, "t8": 12}"#
        );
    }

    /// The flaky tests afterwards. `fails` gets a test, the size of its batch and the number of the run.
    fn audited(fails: fn(&str, usize, usize) -> bool) -> String {
        let (mut test_set, mut runs) = (test_set(1, 3), 0);
        drive(&mut test_set, Audit::new(vec![1, 2, 3]), |job| {
            runs += 1;
            attempt(job, |test| fails(test, job.filters.len(), runs))
        });
        test_set.flaky_names().join(" ")
    }

    #[test]
    fn of_a_batch_that_fails_only_the_tests_at_fault_lose_their_trust() {
        assert_eq!(audited(|test, _, run| test == "t2" && run == 5), "t2");
        assert_eq!(audited(|test, _, _| test == "t1"), "t1");
        assert_eq!(audited(|test, size, _| test == "t2" && size > 1), "");
        assert_eq!(
            audited(|test, size, run| (size > 1 && run == 2 && test == "t3")
                || (test == "t1" && run == 20)),
            "t1 t3"
        );
    }
}
