//! Process trees as Linux shows them.

use crate::model::cost::{Cost, Sample};
use crate::os::locks::lock;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal};
use std::fs;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Marks the processes of one command, wherever they move: our process id, and the command's number.
const MARK: &str = "MUTEST_PROCESS";

static COMMANDS: AtomicU64 = AtomicU64::new(0);
static SUBREAPERS: AtomicU64 = AtomicU64::new(0);
/// How many commands are between their start and their end.
static RUNNING: Mutex<usize> = Mutex::new(0);

/// The leader of a process group.
pub struct Child {
    id: i32,
    mark: String,
    handle: Option<OwnedFd>,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Child> {
        let mark = format!("{}:{}", std::process::id(), COMMANDS.fetch_add(1, Relaxed));
        *lock(&RUNNING) += 1;
        let spawned = command.env(MARK, &mark).process_group(0).spawn();
        let id = spawned.inspect_err(|_| *lock(&RUNNING) -= 1)?.id() as i32;
        let handle =
            Pid::from_raw(id).and_then(|id| process::pidfd_open(id, PidfdFlags::empty()).ok());
        Ok(Child { id, mark, handle })
    }

    /// It stays unreaped, so that the number of its group cannot pass to another.
    pub fn ends_within(&mut self, time: Duration) -> bool {
        if let Some(handle) = &self.handle {
            return is_readable(handle, time);
        }
        std::thread::sleep(time / 10);
        status_fields(format!("/proc/{}/stat", self.id))
            .first()
            .is_none_or(|state| state == "Z")
    }

    pub fn sample(&self, is_sandboxed: bool) -> Sample {
        let mut sample = Sample {
            is_deadlocked: true,
            ..Sample::default()
        };
        let (page, ticks) = (
            rustix::param::page_size() as u64,
            rustix::param::clock_ticks_per_second(),
        );
        let mut queue = vec![self.id];
        queue.extend(
            orphans()
                .into_iter()
                .filter(|&id| id != self.id && mark_of(id).as_ref() == Some(&self.mark)),
        );
        while let Some(id) = queue.pop() {
            let fields = status_fields(format!("/proc/{id}/stat"));
            let number = |index: usize| {
                fields
                    .get(index)
                    .and_then(|field| field.parse::<u64>().ok())
                    .unwrap_or(0)
            };
            // Its own time in user and kernel mode, then that of the children which it has reaped.
            sample.cpu += Duration::from_millis((11..=14).map(number).sum::<u64>() * 1000 / ticks);
            sample.memory += number(21) * page;
            for thread in fs::read_dir(format!("/proc/{id}/task"))
                .into_iter()
                .flatten()
                .flatten()
            {
                let state = status_fields(thread.path().join("stat"));
                sample.is_busy |= state
                    .first()
                    .is_some_and(|state| state == "R" || state == "D");
                sample.is_deadlocked &=
                    !sample.is_busy && waits_for_ever(&thread.path(), is_sandboxed);
                queue.extend(children(&thread.path()));
            }
        }
        sample
    }

    /// Ends it, if it has not ended, and all that it started.
    pub fn finish(self) -> io::Result<(ExitStatus, Cost)> {
        kill(self.id);
        let ended = reap(self.id);
        let mut running = lock(&RUNNING);
        *running -= 1;
        // An orphan that has dropped its mark may be another test's, until none is running.
        let is_ours = |id: &i32| {
            (*running == 0 && has_runner_tag(*id, std::process::id()))
                || mark_of(*id).as_ref() == Some(&self.mark)
        };
        while let Some(orphan) = orphans().into_iter().find(is_ours) {
            kill(orphan);
            reap(orphan)?;
        }
        ended
    }
}

/// While it lasts, descendants that leave their process group become ours, so that we can end them.
/// Builds go without, since a compiler cache's server should outlive them.
pub struct Subreaper(Vec<(Resource, Rlimit)>);

impl Subreaper {
    /// New processes get a main stack of at least `stack` bytes.
    pub fn begin(stack: u64) -> Subreaper {
        let before = Subreaper(
            [Resource::Stack, Resource::Core, Resource::Locks]
                .map(|it| (it, process::getrlimit(it)))
                .into(),
        );
        // Mutants crash by the dozen, and no one wants their core dumps.
        let wanted = [
            before.0[0].1.current.map(|current| current.max(stack)),
            Some(0),
            Some(runner_tag(std::process::id())),
        ];
        for (&(resource, Rlimit { maximum, .. }), current) in before.0.iter().zip(wanted) {
            let current = current.map(|current| current.min(maximum.unwrap_or(u64::MAX)));
            let _ = process::setrlimit(resource, Rlimit { current, maximum });
        }
        SUBREAPERS.fetch_add(1, Relaxed);
        let _ = process::set_child_subreaper(Some(process::getpid()));
        before
    }
}

impl Drop for Subreaper {
    fn drop(&mut self) {
        if SUBREAPERS.fetch_sub(1, Relaxed) == 1 {
            let _ = process::set_child_subreaper(None);
            self.0
                .iter()
                .for_each(|&(resource, limit)| _ = process::setrlimit(resource, limit));
        }
    }
}

/// A value for the limit on file locks, which the kernel does not enforce. Unlike a variable, it
/// passes to every descendant, and so tells them from the children that this process was born with.
fn runner_tag(runner: u32) -> u64 {
    (1 << 30) + u64::from(runner)
}

fn has_runner_tag(id: i32, runner: u32) -> bool {
    let limits = fs::read_to_string(format!("/proc/{id}/limits")).unwrap_or_default();
    let locks = limits.lines().find_map(|line| {
        line.strip_prefix("Max file locks")?
            .split_whitespace()
            .next()
    });
    locks == Some(&runner_tag(runner).to_string())
}

/// A process that outlives the runner just long enough to clean up, should that be killed outright.
pub struct Guardian(std::process::Child);

impl Guardian {
    pub fn start(command: &mut Command) -> io::Result<Guardian> {
        command.arg(std::process::id().to_string());
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Guardian(child))
    }

    /// The guardian's own work: its input ends when the runner does.
    pub fn stand(runner: &str) {
        drop(io::stdin().read_to_end(&mut Vec::new()));
        let all = fs::read_dir("/proc").into_iter().flatten().flatten();
        for id in all.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            if mark_of(id).is_some_and(|mark| mark.split(':').next() == Some(runner))
                || runner.parse().is_ok_and(|it| has_runner_tag(id, it))
            {
                kill(id);
            }
        }
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

fn is_readable(file: &impl AsFd, within: Duration) -> bool {
    poll(
        &mut [PollFd::new(file, PollFlags::IN)],
        Timespec::try_from(within).ok().as_ref(),
    )
    .is_ok_and(|ready| ready > 0)
}

/// The process, and the group that it leads if it does. Either may be gone already.
fn kill(id: i32) {
    if let Some(id) = Pid::from_raw(id) {
        let _ = (
            process::kill_process_group(id, Signal::KILL),
            process::kill_process(id, Signal::KILL),
        );
    }
}

/// rustix has no `wait4`, which alone gives the cost of one child.
fn reap(id: i32) -> io::Result<(ExitStatus, Cost)> {
    // SAFETY: all zeros is a valid `rusage`, and both pointers outlive the call.
    let (mut status, mut usage): (i32, libc::rusage) = (0, unsafe { std::mem::zeroed() });
    while unsafe { libc::wait4(id, &mut status, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let (cpu, memory) = (
        time(usage.ru_utime) + time(usage.ru_stime),
        usage.ru_maxrss as u64 * 1024,
    );
    Ok((
        ExitStatus::from_raw(status),
        Cost {
            cpu,
            memory,
            ..Cost::default()
        },
    ))
}

/// The fields of a `stat` file, from the state on.
fn status_fields(path: impl AsRef<Path>) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    text.rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .map(str::to_owned)
        .collect()
}

fn children(thread: &Path) -> Vec<i32> {
    fs::read_to_string(thread.join("children"))
        .unwrap_or_default()
        .split(' ')
        .flat_map(str::parse)
        .collect()
}

/// The kernel hands orphans to our first thread, which starts no process itself.
fn orphans() -> Vec<i32> {
    match SUBREAPERS.load(Relaxed) > 0 {
        true => children(Path::new(&format!(
            "/proc/self/task/{}",
            std::process::id()
        ))),
        false => Vec::new(),
    }
}

fn mark_of(id: i32) -> Option<String> {
    let variables = fs::read(format!("/proc/{id}/environ")).ok()?;
    let prefix = format!("{MARK}=");
    String::from_utf8_lossy(&variables)
        .split('\0')
        .find_map(|entry| Some(entry.strip_prefix(&prefix)?.to_owned()))
}

/// Whether the thread waits, with no timeout, for what only its own process can do: on a private
/// futex, or in the sandbox, which has no socket or timer, for events as an async runtime does.
fn waits_for_ever(thread: &Path, is_sandboxed: bool) -> bool {
    let call = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
    let [number, _, operation, _, timeout, ..] = call.split(' ').collect::<Vec<_>>()[..] else {
        return false;
    };
    let hex =
        |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap_or(0) as i32;
    let waits_for_events = is_sandboxed && hex(timeout) == -1;
    match number.parse() {
        Ok(libc::SYS_futex) => hex(operation) & libc::FUTEX_PRIVATE_FLAG != 0 && timeout == "0x0",
        Ok(libc::SYS_epoll_pwait) => waits_for_events,
        #[cfg(target_arch = "x86_64")]
        Ok(libc::SYS_epoll_wait) => waits_for_events,
        _ => false,
    }
}
