//! The decision, during the trace, whether to go on with an optimised build.

use super::baseline::{self, Baseline};
use super::passes::Pass;
use crate::build::optimise::{Optimiser, Packages, SampledTest};
use crate::cargo::workers::FIRST_WORKER;
use crate::model::cost::BaselineTimeout;
use crate::model::text::count;
use crate::os::locks::lock;
use crate::os::platform::{self, Stack};
use crate::progress;
use crate::testing::{Executor, Isolation, Job};
use crate::verdict::trace::work::Work;
use anyhow::{Result, anyhow};
use mutest_protocol::instructions::Mode;
use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(3);
/// The time for which one test is sampled, unless it ends sooner.
const TIME_FOR_A_TEST: Duration = Duration::from_millis(400);
/// The sampling takes one part in this many of the work that is left, up to [`LONGEST_SAMPLING`].
const WORK_PER_SAMPLING: u32 = 20;
const LONGEST_SAMPLING: Duration = Duration::from_secs(2);

/// What a decision rests on.
pub struct Evidence {
    packages: Packages,
    samples: Vec<SampledTest>,
    work_left: Duration,
}

/// Finds out where the tests' time goes, unless too little work is left to pay for any build.
pub fn measure(
    pass: Pass<'_>,
    baseline: &Baseline,
    optimiser: &Optimiser,
) -> Result<Option<Evidence>> {
    if !optimiser.is_open() || !baseline.trace.failures.is_empty() {
        return Ok(None);
    }
    let mut mutants = pass.chosen.to_vec();
    if let Some(start) = &pass.context.request.incremental {
        // Which verdicts hold is known only after the trace, but mostly nearly all of them do.
        mutants.retain(|mutant| !start.earlier.has_verdict_of(mutant));
    }
    let work = Work::left(&baseline.trace, &baseline.test_set, &mutants);
    if !optimiser.may_pay(work.total()) {
        return Ok(None);
    }
    let copy = lock(&pass.builder.workspace).root.clone();
    let packages = Packages::of(pass.context.project, pass.build, &copy);
    Ok(Some(Evidence {
        samples: sample_tests(pass, baseline, &packages, &work)?,
        packages,
        work_left: work.total(),
    }))
}

/// Has the optimiser choose the packages that pay for their build. Returns whether there are any.
pub fn choose_packages(evidence: &Evidence, optimiser: &mut Optimiser) -> Result<bool> {
    let chosen = optimiser.decide(&evidence.packages, &evidence.samples, evidence.work_left)?;
    if chosen.is_empty() {
        return Ok(false);
    }
    progress::step("Optimising", &describe(&Vec::from_iter(chosen)));
    Ok(true)
}

/// Such as "2 packages, since the tests are slow: argon2, blake2".
fn describe(packages: &[String]) -> String {
    const MOST_NAMES: usize = 6;
    let mut names = Vec::new();
    for package in packages.iter().take(MOST_NAMES) {
        names.extend(package.split('@').next());
    }
    if packages.len() > MOST_NAMES {
        names.push("...");
    }
    let count = count(packages.len(), "package");
    format!("{count}, since the tests are slow: {}", names.join(", "))
}

/// Samples the tests that stand for the most work, each for a short time.
fn sample_tests(
    pass: Pass<'_>,
    baseline: &Baseline,
    packages: &Packages,
    work: &Work,
) -> Result<Vec<SampledTest>> {
    let mut samples = Vec::new();
    if platform::IS_PORTABLE {
        return Ok(samples);
    }
    let mut heaviest = Vec::from_iter(&work.by_test);
    heaviest.sort_by_key(|(_, time)| Reverse(**time));

    let executor = baseline::direct_executor(pass, &baseline.suites);
    let mut time_left = LONGEST_SAMPLING.min(work.total() / WORK_PER_SAMPLING);
    for (&test, time) in heaviest {
        let test_set = &baseline.test_set;
        let mut job = test_set.job(&[test], Mode::Unmutated, Isolation::Alone);
        job.timeout = Some(BaselineTimeout {
            cpu: Some(TIME_FOR_A_TEST),
            total: Some(LONGEST_SAMPLING),
        });
        let run = SampledRun::of(&executor, &job, packages)?;
        samples.push(SampledTest {
            weight: time.as_secs_f64(),
            stacks: run.stacks,
        });
        time_left = time_left.saturating_sub(run.time.max(SAMPLE_INTERVAL));
        if time_left.is_zero() {
            break;
        }
    }
    Ok(samples)
}

/// A run of a test that is stopped again and again. That may make the test fail, so nothing is
/// learned from its outcome.
struct SampledRun {
    stacks: Vec<Stack>,
    /// The time for which the test has computed or waited.
    time: Duration,
}

impl SampledRun {
    fn of(executor: &dyn Executor, job: &Job, packages: &Packages) -> Result<SampledRun> {
        let is_ours = |program: &Path| packages.program(program).is_some();
        std::thread::scope(|scope| {
            let running = scope.spawn(|| executor.run(FIRST_WORKER, job));
            let mut stacks = Vec::new();
            while !running.is_finished() {
                std::thread::sleep(SAMPLE_INTERVAL);
                stacks.extend(platform::sample_stacks(is_ours));
            }
            let ended = running.join().map_err(|_| anyhow!("a worker has failed"))?;
            let cost = ended?.cost;
            Ok(SampledRun {
                stacks,
                time: cost.cpu + cost.idle,
            })
        })
    }
}
