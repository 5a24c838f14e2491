//! Runs a few tests again after the verdicts, to see the values around each survivor and how far
//! the survivor's difference travels.
//!
//! These runs call the user's `Debug` implementations, which may do anything. An inspection
//! therefore only adds to an explanation, and never changes a verdict.

mod inspector;
mod spread;

pub use spread::{ChangedResult, Spread};

use crate::explain::Distances;
use anyhow::Result;
use inspector::Inspector;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::TestName;
use mutest_engine::os::locks::lock;
use mutest_engine::verdict::schedule::Pool;
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::facts::Coverage;
use mutest_protocol::inspect::Call;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;
use std::thread;

/// What the inspection of one survivor has shown.
#[derive(Default)]
pub struct Inspection {
    /// Every call of the survivor's function that ran the survivor's code, with no mutant on.
    /// It is empty if some such call may have gone unseen.
    pub calls: Vec<Call>,
    /// How far the survivor's difference travelled, in the test that shows this best.
    pub spread: Option<SpreadInTest>,
}

/// How far a survivor's difference travelled in one test.
pub struct SpreadInTest {
    pub test: TestName,
    pub spread: Spread,
}

/// What the threads of one inspection share.
struct Shared<'a> {
    pool: Pool<'a>,
    test_set: &'a TestSet,
    coverage: &'a Coverage,
    distances: &'a Distances<'a>,
    /// The survivors that no thread has taken yet, by the key of their function. One thread takes
    /// all those of a function, because they share their runs with no mutant on.
    remaining: Mutex<BTreeMap<u64, Vec<&'a Mutant>>>,
    /// The tests that ran into the time limit, and that are not run again.
    slow_tests: Mutex<HashSet<usize>>,
}

/// Inspects the survivors in parallel, and returns the inspections by mutant id.
///
/// A process inspects one function, so a mutant that is compiled into several is left out.
pub fn run(
    pool: Pool<'_>,
    test_set: &TestSet,
    coverage: &Coverage,
    distances: &Distances<'_>,
    survivors: &[&Mutant],
) -> Result<HashMap<String, Inspection>> {
    let mut by_function: BTreeMap<u64, Vec<&Mutant>> = BTreeMap::new();
    for &mutant in survivors {
        if let [instance] = mutant.instances.as_slice() {
            by_function
                .entry(instance.function)
                .or_default()
                .push(mutant);
        }
    }
    let shared = &Shared {
        pool,
        test_set,
        coverage,
        distances,
        remaining: Mutex::new(by_function),
        slow_tests: Mutex::default(),
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..pool.jobs)
            .map(|worker| scope.spawn(move || inspect_remaining(shared, worker)))
            .collect();
        let mut inspections = HashMap::new();
        for thread in threads {
            // The verdicts hold without an inspection, so a thread that panicked is passed over.
            if let Ok(result) = thread.join() {
                inspections.extend(result?);
            }
        }
        Ok(inspections)
    })
}

/// The work of one thread: inspects the survivors of one function after another.
fn inspect_remaining<'a>(
    shared: &'a Shared<'a>,
    worker: usize,
) -> Result<HashMap<String, Inspection>> {
    let mut inspections = HashMap::new();
    loop {
        let Some((function, survivors)) = lock(&shared.remaining).pop_first() else {
            return Ok(inspections);
        };
        let mut inspector = Inspector::new(shared, worker, function);
        for mutant in survivors {
            inspections.insert(mutant.id.clone(), inspector.inspect(mutant)?);
        }
    }
}
