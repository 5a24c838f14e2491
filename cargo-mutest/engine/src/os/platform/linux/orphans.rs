//! Finds and ends the processes that outlive their parents.
//!
//! A test may start a daemon, which leaves the test's process group. Two labels pass to such a
//! process. The *mark* is a variable that names the command from which it descends, but a process
//! can clear its variables. The *runner tag* is a resource limit that passes to every descendant,
//! but it names only the runner.

use super::procfs::{self, Thread};
use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Holds the mark: the runner's process id and the command's number, as in `4711:3`.
pub const MARK_VARIABLE: &str = "MUTEST_PROCESS";
/// The runner tag is this number plus the runner's process id.
const TAG_BASE: u64 = 1 << 30;

/// How many commands have been given a mark.
static MARKS: AtomicU64 = AtomicU64::new(0);
/// How many values of [`Subreaper`] exist.
static SUBREAPERS: AtomicU64 = AtomicU64::new(0);

/// While a value of this type exists, orphaned descendants become children of this process, so
/// that mutest can end them. Builds run without one, since a compiler cache's server should outlive
/// the build.
pub struct Subreaper {
    earlier_limits: Vec<EarlierLimit>,
}

/// A resource limit as it was before a [`Subreaper`] changed it.
struct EarlierLimit {
    resource: Resource,
    limit: Rlimit,
}

impl Subreaper {
    /// Also sets the limits that new processes inherit: a main stack of at least `main_stack`
    /// bytes, no core dumps, and the runner tag.
    pub fn begin(main_stack: u64) -> Subreaper {
        let mut subreaper = Subreaper {
            earlier_limits: Vec::new(),
        };
        let usual_stack = process::getrlimit(Resource::Stack).current;
        let stack = usual_stack.map(|usual| usual.max(main_stack));
        subreaper.set_limit(Resource::Stack, stack);
        // Mutants crash by the dozen, and no one wants their core dumps.
        subreaper.set_limit(Resource::Core, Some(0));
        subreaper.set_limit(Resource::Locks, Some(runner_tag(std::process::id())));

        SUBREAPERS.fetch_add(1, Relaxed);
        // Where the system refuses, a test's process group is still ended.
        let _ = process::set_child_subreaper(Some(process::getpid()));
        subreaper
    }

    /// Sets a soft limit as near to `wanted` as the system allows. `None` means unlimited.
    fn set_limit(&mut self, resource: Resource, wanted: Option<u64>) {
        let limit = process::getrlimit(resource);
        let maximum = limit.maximum;
        let current = wanted.map(|wanted| wanted.min(maximum.unwrap_or(u64::MAX)));
        let _ = process::setrlimit(resource, Rlimit { current, maximum });
        self.earlier_limits.push(EarlierLimit { resource, limit });
    }
}

impl Drop for Subreaper {
    fn drop(&mut self) {
        let is_last = SUBREAPERS.fetch_sub(1, Relaxed) == 1;
        if !is_last {
            return;
        }
        let _ = process::set_child_subreaper(None);
        for earlier in &self.earlier_limits {
            let _ = process::setrlimit(earlier.resource, earlier.limit);
        }
    }
}

/// A process that cleans up if the runner is killed outright. A runner that ends in good order
/// ends its guardian by dropping this value.
pub struct Guardian {
    process: std::process::Child,
}

impl Guardian {
    /// Starts the command with the runner's process id as its argument. The command must pass that
    /// id to [`Guardian::clean_up_after`].
    pub fn start(command: &mut Command) -> io::Result<Guardian> {
        let process = command
            .arg(std::process::id().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Guardian { process })
    }

    /// Waits until the runner has ended, and then ends every process that the runner started.
    pub fn clean_up_after(runner: u32) {
        // The runner holds the other end of this pipe, so the input ends when the runner does.
        let _ = io::stdin().read_to_end(&mut Vec::new());
        let mark_prefix = format!("{runner}:");
        for id in procfs::all_processes() {
            let mark = procfs::variable(id, MARK_VARIABLE);
            let has_mark = mark.is_some_and(|mark| mark.starts_with(&mark_prefix));
            if has_mark || has_runner_tag(id, runner) {
                kill(id);
            }
        }
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        if self.process.kill().is_ok() {
            let _ = self.process.wait();
        }
    }
}

/// A mark that no other command has.
pub fn new_mark() -> String {
    let command_number = MARKS.fetch_add(1, Relaxed);
    format!("{}:{command_number}", std::process::id())
}

/// The runner tag is stored as the limit on file locks, which the kernel does not enforce. It
/// distinguishes the runner's descendants from children that the runner's process was born with.
fn runner_tag(runner: u32) -> u64 {
    TAG_BASE + u64::from(runner)
}

/// Makes a command start without the runner tag, so that its orphans are left running.
pub fn remove_runner_tag(command: &mut Command) {
    let maximum = process::getrlimit(Resource::Locks).maximum;
    let untagged = Rlimit {
        current: maximum,
        maximum,
    };
    let untag = move || process::setrlimit(Resource::Locks, untagged).map_err(io::Error::from);
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(untag) };
}

pub fn has_runner_tag(process: i32, runner: u32) -> bool {
    procfs::file_lock_limit(process) == Some(runner_tag(runner))
}

/// The orphans that have become children of this process. The kernel hands them to the main thread,
/// which starts no process itself.
pub fn list() -> Vec<i32> {
    if SUBREAPERS.load(Relaxed) == 0 {
        return Vec::new();
    }
    Thread::own_main().children()
}

/// Kills a process, and the group that it leads if it leads one. Either may be gone already.
pub fn kill(id: i32) {
    if let Some(id) = Pid::from_raw(id) {
        let _ = process::kill_process_group(id, Signal::KILL);
        let _ = process::kill_process(id, Signal::KILL);
    }
}
