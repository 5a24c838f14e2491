//! Starts child processes, holds them to limits, and leaves none behind.

use crate::model::cost::{BaselineTimeout, Cost, MEBIBYTE, Runaway, Slowness};
use crate::model::exit::{Exit, Stop};
use crate::os::platform;
use anyhow::{Context, Result};
use mutest_protocol::event::Event;
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(10);
/// A tick that took longer was slept through, or starved, by the runner itself.
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// For a process that waits. Looking at dozens of those every tick would take a core.
const WAITING_TICK: Duration = Duration::from_millis(40);
/// What a process may compute beyond its usual time, once a loop is past its budget.
pub const SPIN_TIME: Duration = Duration::from_millis(300);
/// A loop past its budget has taken about that long by itself at this many iterations, however slow the test is otherwise.
const ENDLESS_ITERATIONS: u64 = 1 << 27;
const DEADLOCK: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static CANCELLED: AtomicBool = AtomicBool::new(false);

/// None of these counts time spent waiting for a core, so a busy machine trips none.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub cpu: Duration,
    /// A shorter allowance, which holds once this log says that a loop has passed its budget.
    pub spinning: Option<(Duration, &'a Path)>,
    /// Time in which no thread runs or is ready to.
    pub blocked: Duration,
    /// Time in which every thread waits for another.
    pub deadlocked: Duration,
    /// Bytes.
    pub memory: u64,
    pub output: u64,
    /// The times above hold for each of this many tests, of which each begins with some output.
    pub tests: u32,
    /// Nothing outside the process can wake it.
    pub is_sandboxed: bool,
    pub timeout: BaselineTimeout,
    /// Is told whether the process only waits.
    pub is_waiting: Option<&'a AtomicBool>,
}

pub struct Finished {
    pub status: ExitStatus,
    /// Why we stopped it, if we did.
    pub runaway: Option<Runaway>,
    /// Both streams, as they came.
    pub output: String,
    pub cost: Cost,
}

pub fn handle_interrupts() -> Result<()> {
    // A second signal ends a run that is not looking, as while it reads a diff. The guardian then cleans up.
    let handler = || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::thread::sleep(Duration::from_secs(1));
            std::process::exit(Exit::Interrupted.code().into());
        }
    };
    ctrlc::set_handler(handler).context("cannot handle Ctrl-C")
}

/// Stops a run as Ctrl-C does, but can be taken back.
pub fn set_cancelled(is_cancelled: bool) {
    CANCELLED.store(is_cancelled, Ordering::Relaxed);
}

/// By a signal, and not only by [`set_cancelled`].
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn check_interrupt() -> Result<()> {
    match is_interrupted() || CANCELLED.load(Ordering::Relaxed) {
        true => Err(Stop::Interrupted.into()),
        false => Ok(()),
    }
}

impl Limits<'_> {
    pub const NONE: Limits<'static> = Limits {
        cpu: Duration::MAX,
        spinning: None,
        blocked: Duration::MAX,
        deadlocked: Duration::MAX,
        memory: u64::MAX,
        output: u64::MAX,
        tests: 1,
        is_sandboxed: false,
        is_waiting: None,
        timeout: BaselineTimeout {
            cpu: None,
            total: None,
        },
    };

    /// Room for a run like the unmutated one. The floors are for mutants that do far more work
    /// and still pass, as one that turns off a cache does.
    pub fn around(cost: Cost, timeout: Option<f64>, mebibytes: Option<u64>) -> Limits<'static> {
        let floor = Duration::from_secs(5);
        let timeout = timeout.map(Duration::from_secs_f64);
        Limits {
            cpu: timeout.map_or(floor + 5 * cost.cpu, |timeout| timeout.max(2 * cost.cpu)),
            blocked: timeout.map_or(floor + 5 * cost.wall, |timeout| timeout.max(2 * cost.wall)),
            memory: mebibytes.map_or(512 * MEBIBYTE + 4 * cost.memory, |limit| {
                limit.saturating_mul(MEBIBYTE)
            }),
            deadlocked: DEADLOCK,
            output: 256 * MEBIBYTE,
            ..Limits::NONE
        }
    }

    /// For an unmutated run, whose cost is not known yet.
    pub fn asked_for(timeout: Option<f64>) -> Option<Limits<'static>> {
        timeout.map(|_| Limits {
            memory: u64::MAX,
            ..Limits::around(Cost::default(), timeout, None)
        })
    }

    /// For a mutant that the user runs and can stop, but not before it has filled the memory.
    pub fn by_hand(timeout: Option<f64>, mebibytes: Option<u64>) -> Limits<'static> {
        let time = timeout.map_or(Duration::MAX, Duration::from_secs_f64);
        Limits {
            cpu: time,
            blocked: time,
            ..Limits::around(Cost::default(), None, mebibytes.or(Some(4096)))
        }
    }

    /// For a whole run of cargo, which has compilers beside the tests.
    pub fn with_compilers(self) -> Self {
        Limits {
            memory: self.memory.saturating_add(1024 * MEBIBYTE),
            ..self
        }
    }
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.success() && self.runaway.is_none()
    }
}

/// Runs a command to its end, with no input and with its output in the file `output`.
pub fn run(command: &mut Command, output: &Path, limits: Option<Limits<'_>>) -> Result<Finished> {
    let file = super::files::create(output)?;
    command.stdout(file.try_clone()?).stderr(file.try_clone()?);
    let mut finished = supervise(command, limits, Some(&file))?;
    if !matches!(finished.runaway, Some(Runaway::Output(_))) {
        // A test may have deleted the file.
        finished.output =
            String::from_utf8_lossy(&std::fs::read(output).unwrap_or_default()).into_owned();
    }
    Ok(finished)
}

/// Like [`run`], with the output wherever the command sends it.
pub fn supervise(
    command: &mut Command,
    limits: Option<Limits<'_>>,
    output: Option<&File>,
) -> Result<Finished> {
    check_interrupt()?;
    let started = Instant::now();
    let child = platform::Child::spawn(command.stdin(Stdio::null()));
    let mut child =
        child.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let (mut idle, mut deadlocked, mut last) = (Duration::ZERO, Duration::ZERO, started);
    // When the running test began: the output, the processor time and the idle time by then.
    let (mut began, mut runaway) = ((0, Duration::ZERO, Duration::ZERO), None);
    let mut pause = TICK;
    while runaway.is_none() && !child.ends_within(pause) && check_interrupt().is_ok() {
        let Some(limits) = limits else { continue };
        let sample = child.sample(limits.is_sandboxed);
        let tick = std::mem::replace(&mut last, Instant::now())
            .elapsed()
            .min(LONGEST_TICK);
        limits
            .is_waiting
            .inspect(|flag| flag.store(!sample.is_busy, Ordering::Relaxed));
        idle += if sample.is_busy { Duration::ZERO } else { tick };
        deadlocked = if sample.is_deadlocked {
            deadlocked + tick.min(2 * TICK)
        } else {
            Duration::ZERO
        };
        pause = if sample.is_busy || sample.is_deadlocked || idle < LONGEST_TICK {
            TICK
        } else {
            WAITING_TICK
        };
        let written = output
            .and_then(|file| file.metadata().ok())
            .map_or(0, |file| file.len());
        if limits.tests > 1 && written != began.0 {
            began = (written, sample.cpu, idle);
        }
        // A test that keeps printing looks like ever new tests, so the whole has a limit too.
        let is_over = |spent: Duration, before: Duration, limit: Duration| {
            spent.saturating_sub(before) > limit || spent > limit.saturating_mul(limits.tests)
        };
        let is_spinning = |(cpu, log): (Duration, &Path)| {
            let iterations = (sample.cpu > SPIN_TIME)
                .then(|| spinning_iterations(log, started.elapsed()))
                .flatten();
            iterations.is_some_and(|iterations| {
                iterations >= ENDLESS_ITERATIONS || is_over(sample.cpu, began.1, cpu)
            })
        };
        runaway = match () {
            () if sample.memory > limits.memory => Some(Runaway::Memory(limits.memory)),
            () if written > limits.output => Some(Runaway::Output(limits.output)),
            () if limits.spinning.is_some_and(is_spinning) => Some(Runaway::Spinning),
            () if is_over(sample.cpu, began.1, limits.cpu) => Some(Runaway::Computing(limits.cpu)),
            () if deadlocked > limits.deadlocked => Some(Runaway::Deadlock),
            () if is_over(idle, began.2, limits.blocked) => Some(Runaway::Blocked(limits.blocked)),
            () if limits.timeout.cpu.is_some_and(|most| sample.cpu > most) => {
                Some(Runaway::Slow(Slowness::Computes))
            }
            () if limits
                .timeout
                .total
                .is_some_and(|most| sample.cpu + idle > most) =>
            {
                Some(Runaway::Slow(Slowness::Lasts))
            }
            () => None,
        };
    }
    limits
        .and_then(|limits| limits.is_waiting)
        .inspect(|flag| flag.store(false, Ordering::Relaxed));
    let (status, cost) = child.finish().context("cannot wait for a child process")?;
    check_interrupt()?;
    Ok(Finished {
        status,
        runaway,
        output: String::new(),
        cost: Cost {
            wall: started.elapsed(),
            idle,
            ..cost
        },
    })
}

/// A loop past its budget logs each doubling of its iterations, so one that still spins has done so lately.
fn spinning_iterations(log: &Path, age: Duration) -> Option<u64> {
    let silence = log
        .metadata()
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| time.elapsed().ok());
    let log = std::fs::read_to_string(log)
        .ok()
        .filter(|_| silence.is_none_or(|silence| silence < age / 2))?;
    Event::parse_all(&log)
        .filter_map(|event| {
            if let Event::Spinning(iterations) = event {
                Some(iterations)
            } else {
                None
            }
        })
        .max()
}

/// For a command that has stopped one step, and has more to do to keep its results.
pub fn forget_interrupt() {
    INTERRUPTED.store(false, Ordering::Relaxed);
}
