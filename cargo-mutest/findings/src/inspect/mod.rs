//! After the verdicts, runs a few tests again to see the values around each survivor, and how far
//! its difference gets. This runs the user's `Debug`, so it only ever adds to an explanation.

mod spread;

pub use spread::Spread;

use anyhow::Result;
use mutest_engine::model::cost::BaselineTimeout;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::TestName;
use mutest_engine::os::locks::lock;
use mutest_engine::testing::{Executor, Isolation, Job, Outcome};
use mutest_engine::verdict::schedule::Pool;
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::effect::Effect;
use mutest_engine::verdict::trace::facts::Coverage;
use mutest_engine::verdict::trace::reach;
use mutest_protocol::inspect::{Call, MARK, MOST_CALLS};
use mutest_protocol::instructions::{Address, Mode};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// What is said of every call needs every test, so it is said only where there are few.
const MOST_TESTS: usize = 12;
/// The tests that run with the mutant on.
const MOST_TRIALS: usize = 3;
/// Each survivor would cost a slower one several runs, for a few words.
const SLOWEST_TEST: Duration = Duration::from_millis(50);
/// Inspected, a test that calls the function very often takes many times longer. It then gets no second run.
const LONGEST_RUN: Duration = Duration::from_millis(150);

/// What was seen of one survivor.
#[derive(Default)]
pub struct Inspection {
    /// Every unmutated call of its function that ran its code, or none if some went unseen.
    pub calls: Vec<Call>,
    pub spread: Option<(TestName, Spread)>,
}

struct Inspector<'a> {
    executor: &'a dyn Executor,
    worker: usize,
    test_set: &'a TestSet,
    too_slow: &'a Mutex<HashSet<usize>>,
    /// By test, the unmutated calls for the function that was inspected last.
    originals: HashMap<usize, Option<Arc<[Call]>>>,
}

/// By id.
pub fn run(
    pool: Pool<'_>,
    test_set: &TestSet,
    coverage: &Coverage,
    survivors: &[&Mutant],
) -> Result<HashMap<String, Inspection>> {
    let mut survivors: Vec<&Mutant> = survivors
        .iter()
        .copied()
        .filter(|mutant| mutant.instances.len() == 1)
        .collect();
    survivors.sort_by_key(|mutant| mutant.instances[0].function);
    let functions: Vec<_> = survivors
        .chunk_by(|a, b| a.instances[0].function == b.instances[0].function)
        .collect();
    let (queue, too_slow) = (Mutex::new(functions.iter()), &Mutex::default());
    let work = |worker: usize| {
        let mut found = Vec::new();
        for mutants in std::iter::from_fn(|| lock(&queue).next()) {
            let mut inspector = Inspector {
                executor: pool.executor,
                worker,
                test_set,
                too_slow,
                originals: HashMap::new(),
            };
            for mutant in *mutants {
                found.push((mutant.id.clone(), inspector.inspect(mutant, coverage)?));
            }
        }
        anyhow::Ok(found)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..pool.jobs)
            .map(|worker| scope.spawn(move || work(worker)))
            .collect();
        let found = threads
            .into_iter()
            .filter_map(|thread| thread.join().ok())
            .collect::<Result<Vec<_>>>()?;
        Ok(found.into_iter().flatten().collect())
    })
}

impl Inspector<'_> {
    fn inspect(&mut self, mutant: &Mutant, coverage: &Coverage) -> Result<Inspection> {
        let (instance, test_set) = (mutant.instances[0], self.test_set);
        let mut tests = reach::candidates(coverage, test_set, mutant);
        let count = tests.len();
        tests.retain(|it| {
            let is_quick = test_set.tests[it.test]
                .cost
                .is_some_and(|cost| cost.cpu + cost.idle < SLOWEST_TEST);
            is_quick && test_set.isolation(&[it.test]) == Isolation::Sandboxed
        });
        tests.sort_by_key(|it| (Reverse(it.effect), test_set.is_whole(it.test)));
        let mut inspection = Inspection::default();
        if tests.len() == count && count <= MOST_TESTS {
            let runs = tests
                .iter()
                .map(|it| self.original(it.test, instance.function))
                .collect::<Result<Vec<_>>>()?;
            let own = |calls: Option<Arc<[Call]>>| {
                let own: Vec<Call> = calls?
                    .iter()
                    .filter(|call| call.function == instance.function)
                    .cloned()
                    .collect();
                // A closure that outlives its call runs where no call is seen.
                let is_whole = own.len() < MOST_CALLS
                    && own
                        .iter()
                        .any(|it| it.sites.contains(&instance.switch.reach));
                is_whole.then_some(own)
            };
            inspection.calls = runs
                .into_iter()
                .map(own)
                .collect::<Option<Vec<_>>>()
                .unwrap_or_default()
                .concat();
            inspection
                .calls
                .retain(|call| call.sites.contains(&instance.switch.reach));
        }
        let mut spreads = Vec::new();
        for test in tests
            .iter()
            .filter(|it| it.effect >= Effect::Unknown)
            .take(MOST_TRIALS)
            .map(|it| it.test)
        {
            let original = self.original(test, instance.function)?;
            let mutated = self.calls(test, instance.function, vec![instance.address()])?;
            let mut spread = original
                .as_ref()
                .zip(mutated)
                .and_then(|(old, new)| spread::of(instance.function, old, &new));
            // Values that vary by themselves would pass for the mutant's doing.
            if matches!(spread, Some(Spread::Reached(_)))
                && self.calls(test, instance.function, Vec::new())? != original
            {
                spread = None;
            }
            if let Some(reached @ Spread::Reached(_)) = spread {
                return Ok(Inspection {
                    spread: Some((test_set.tests[test].name.clone(), reached)),
                    ..inspection
                });
            }
            spreads.push(spread.map(|spread| (test_set.tests[test].name.clone(), spread)));
        }
        let masked = spreads
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default();
        Ok(Inspection {
            spread: masked
                .into_iter()
                .rev()
                .max_by_key(|(_, spread)| spread.evidence()),
            ..inspection
        })
    }

    fn original(&mut self, test: usize, function: u64) -> Result<Option<Arc<[Call]>>> {
        if !self.originals.contains_key(&test) {
            self.originals
                .insert(test, self.calls(test, function, Vec::new())?);
        }
        Ok(self.originals[&test].clone())
    }

    /// Nothing if the test does not pass so, as when a `Debug` panics.
    fn calls(
        &self,
        test: usize,
        function: u64,
        mutant: Vec<Address>,
    ) -> Result<Option<Arc<[Call]>>> {
        let job = self.test_set.job(
            &[test],
            Mode::Inspect { function, mutant },
            Isolation::Sandboxed,
        );
        if lock(self.too_slow).contains(&test) {
            return Ok(None);
        }
        let timeout = Some(BaselineTimeout {
            cpu: Some(LONGEST_RUN),
            total: None,
        });
        let attempt = self.executor.run(self.worker, &Job { timeout, ..job })?;
        lock(self.too_slow)
            .extend(matches!(attempt.outcome, Outcome::Runaway { .. }).then_some(test));
        let calls = attempt
            .output
            .split(MARK)
            .skip(1)
            .map(|rest| Call::parse(rest.split_once('\n')?.0));
        Ok(calls
            .collect::<Option<_>>()
            .filter(|_| attempt.outcome == Outcome::Passed))
    }
}
