//! Seeded simulations of tests outside the sandbox. Those that share nothing must gain from more
//! jobs, and those that do share something must make no false kill.

use super::*;
use crate::model::sharing::{Ledger, Resource, WorkerData};
use crate::verdict::schedule::Assignment;
use fastrand::Rng;
use mutest_protocol::instructions::Mode;
use std::collections::HashSet;

const TESTS: usize = 8;
const MUTANTS: u32 = 16;

/// What a test does outside its process.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Habit {
    TemporaryFile,
    RandomlyNamedFile,
    /// It fails on rows that a mutant has left in its worker's file, which nothing resets.
    WorkersFile,
    /// It makes a database that is named after the test, on the server of the workers' databases.
    DatabaseOfTest,
    /// It uses a database that all workers share, on another server.
    SharedDatabase,
    FixedPath,
    FixedPort,
    FileInCopy,
    /// It reads the fixed path, which the supervisor does not see.
    ReadsFixedPath,
    /// It writes a temporary file, but every third mutant sends it to the fixed path.
    Strays,
}

const HABITS: [Habit; 10] = [
    Habit::TemporaryFile,
    Habit::RandomlyNamedFile,
    Habit::WorkersFile,
    Habit::DatabaseOfTest,
    Habit::SharedDatabase,
    Habit::FixedPath,
    Habit::FixedPort,
    Habit::FileInCopy,
    Habit::ReadsFixedPath,
    Habit::Strays,
];

/// A job that has started and not yet ended.
struct RunningJob {
    worker: usize,
    job: Job,
    /// The names of what the job really changes, whether or not the supervisor can tell.
    changes: HashSet<String>,
    reads: HashSet<String>,
    has_collided: bool,
}

/// The machine on which the tests run. Each test is a suite of its own, and reaches two mutants.
/// It detects the even one, and fails whenever another job changes what it uses.
struct Machine {
    habits: Vec<Habit>,
    ledger: Ledger,
    running: Vec<RunningJob>,
    /// The workers in whose file a mutant has left rows.
    dirty_workers: HashSet<usize>,
    rng: Rng,
}

impl Machine {
    fn habit(&self, job: &Job) -> Habit {
        match self.habits[job.suite] {
            Habit::Strays if variant(job) % 3 == 1 => Habit::FixedPath,
            habit => habit,
        }
    }

    fn start(&mut self, Assignment { worker, job }: Assignment) {
        let file = |path: String| Resource::File(path.into());
        let habit = self.habit(&job);
        let resource = match habit {
            Habit::TemporaryFile | Habit::ReadsFixedPath | Habit::Strays => {
                file(format!("/tmp-{worker}/file"))
            }
            Habit::RandomlyNamedFile => file(format!("/tmp/{}", self.rng.u64(..))),
            Habit::WorkersFile => file(format!("/data-{worker}")),
            Habit::DatabaseOfTest => Resource::TcpServer(5432),
            Habit::SharedDatabase => Resource::TcpServer(6379),
            Habit::FixedPath => file("/fixed".to_owned()),
            Habit::FixedPort => Resource::Port(8080),
            Habit::FileInCopy => file("/copy/file".to_owned()),
        };
        let data = WorkerData {
            scratch: vec![format!("/tmp-{worker}").into()],
            paths: vec![format!("/data-{worker}").into()],
            has_database: self.habits.contains(&Habit::DatabaseOfTest),
        };
        self.ledger.begin(worker, data);
        self.ledger.note(worker, &resource);

        let changed = match habit {
            Habit::DatabaseOfTest => format!("database {}", job.suite),
            _ => format!("{resource:?}"),
        };
        let mut started = RunningJob {
            worker,
            job,
            changes: HashSet::from([changed.clone()]),
            reads: HashSet::from([changed]),
            has_collided: false,
        };
        if habit == Habit::ReadsFixedPath {
            started
                .reads
                .insert(format!("{:?}", file("/fixed".to_owned())));
        }
        for other in &mut self.running {
            other.has_collided |= !other.reads.is_disjoint(&started.changes);
            started.has_collided |= !started.reads.is_disjoint(&other.changes);
        }
        self.running.push(started);
    }

    fn end(&mut self, ended: &RunningJob) -> Attempt {
        let RunningJob { worker, job, .. } = ended;
        let habit = self.habit(job);
        let is_mutated = variant(job) > 0;
        let detects = is_mutated && variant(job).is_multiple_of(2);
        let meets_rows = habit == Habit::WorkersFile && self.dirty_workers.contains(worker);
        // With rows on the first worker too, the test would fail wherever it ran.
        if habit == Habit::WorkersFile && detects && *worker > 0 {
            self.dirty_workers.insert(*worker);
        }
        Attempt {
            usage: self.ledger.end(*worker),
            is_disturbed: habit == Habit::FileInCopy && self.rng.bool(),
            ..attempt(job, |_| detects || meets_rows || ended.has_collided)
        }
    }
}

/// How the jobs of a simulation end.
#[derive(Clone, Copy)]
enum Timing {
    /// One at a time, in any order.
    Random,
    /// Each takes one unit of time.
    Even,
}

/// What came of a simulation.
struct Simulated {
    /// The status of each mutant, by its variant.
    statuses: HashMap<u32, Status>,
    /// How often jobs ended. With [`Timing::Even`], that is the time which the trials took.
    time: usize,
    has_flaky_test: bool,
}

fn simulate(habits: Vec<Habit>, jobs: usize, timing: Timing, rng: Rng) -> Simulated {
    let mut machine = Machine {
        habits,
        ledger: Ledger::default(),
        running: Vec::new(),
        dirty_workers: HashSet::new(),
        rng,
    };
    let mut test_set = test_set(TESTS, 1);
    let mut mutants = mutants(MUTANTS);
    let mut coverage = Coverage::default();
    for (suite, pair) in mutants.chunks_mut(2).enumerate() {
        let test = test_set.members(suite)[0];
        for mutant in pair {
            mutant.instances[0].function = suite as u64;
            coverage.add(test, &[Event::Reached(mutant.instances[0].site(0))]);
        }
        // A single run, as in the trace of a slow suite, cannot show that a name is fixed.
        let job = test_set.job(&[test], Mode::Trace, Isolation::Shared);
        machine.start(Assignment { worker: 0, job });
        let traced = machine.running.remove(0);
        test_set.tests[test].sharing = Some(machine.end(&traced).usage.sharing);
    }

    let trials = mutants
        .iter()
        .map(|mutant| Trial::new(mutant, &coverage, None));
    let mut scheduler = Scheduler::new(jobs, trials);
    let mut time = 0;
    loop {
        for assignment in scheduler.start_jobs(&mut test_set, |_| true) {
            machine.start(assignment);
        }
        let Some(index) = machine.rng.choice(0..machine.running.len()) else {
            break;
        };
        let ending = match timing {
            Timing::Random => vec![machine.running.swap_remove(index)],
            Timing::Even => std::mem::take(&mut machine.running),
        };
        for ended in ending {
            scheduler.end_job(&mut test_set, ended.worker, machine.end(&ended));
        }
        time += 1;
    }
    let statuses = scheduler.finished.iter().map(|judged| {
        let variant = judged.mutant.instances[0].switch.variant;
        (variant, judged.verdict.status)
    });
    Simulated {
        statuses: statuses.collect(),
        time,
        has_flaky_test: !test_set.flaky_names().is_empty(),
    }
}

#[test]
fn whatever_tests_share_they_make_no_false_kill() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        // With few habits in a run, tests often meet others of the same kind.
        let few = rng.choose_multiple(HABITS, 3);
        let habits: Vec<Habit> = (0..TESTS).map(|_| few[rng.usize(..few.len())]).collect();
        let jobs = rng.usize(2..=8);
        let simulated = simulate(habits.clone(), jobs, Timing::Random, rng);
        let case = format!("seed {seed}, {habits:?}");
        // The first write to a file looks like one to a random name. If that breaks the control of
        // a test which only reads the file, the test is taken for flaky, and kills nothing.
        let may_write_unseen =
            habits.contains(&Habit::Strays) && habits.contains(&Habit::ReadsFixedPath);
        assert!(may_write_unseen || !simulated.has_flaky_test, "{case}");
        for variant in 1..=MUTANTS {
            let status = simulated.statuses[&variant];
            if !variant.is_multiple_of(2) {
                assert_eq!(status, Status::Survived, "mutant {variant}, {case}");
            } else if !simulated.has_flaky_test {
                assert_eq!(status, Status::Killed, "mutant {variant}, {case}");
            }
        }
    }
}

#[test]
fn eight_jobs_are_five_times_as_quick_as_one_where_tests_share_nothing() {
    for habit in [Habit::TemporaryFile, Habit::RandomlyNamedFile] {
        let time = |jobs| simulate(vec![habit; TESTS], jobs, Timing::Even, Rng::with_seed(0)).time;
        assert!(5 * time(8) <= time(1), "{} and {}", time(8), time(1));
    }
}
