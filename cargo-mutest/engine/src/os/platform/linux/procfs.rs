//! Reads what `/proc` says about processes and threads.
//!
//! A process may end at any moment, so a file that cannot be read counts as an empty one.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

// The positions of fields in a `stat` file, counted from the state. See proc_pid_stat(5).
const STATE: usize = 0;
const USER_TICKS: usize = 11;
const KERNEL_TICKS: usize = 12;
const REAPED_USER_TICKS: usize = 13;
const REAPED_KERNEL_TICKS: usize = 14;
const RESIDENT_PAGES: usize = 21;

/// The timeout with which `epoll_wait` waits without end.
const NO_EPOLL_TIMEOUT: i32 = -1;
/// The timeout with which `futex` waits without end, which is a null pointer.
const NO_FUTEX_TIMEOUT: &str = "0x0";

/// The `stat` file of a process or a thread.
pub struct Stat {
    /// The fields from the state on.
    fields: Vec<String>,
}

impl Stat {
    pub fn of_process(id: i32) -> Stat {
        Stat::read(Path::new(&format!("/proc/{id}/stat")))
    }

    fn read(path: &Path) -> Stat {
        let bytes = fs::read(path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        // The program's name comes before the state, in parentheses, and may hold any character.
        let after_name = text.rsplit(')').next().unwrap_or_default();
        let fields = after_name.split_whitespace().map(str::to_owned).collect();
        Stat { fields }
    }

    /// Whether the process is gone, or is a zombie that waits to be reaped.
    pub fn has_ended(&self) -> bool {
        matches!(self.state(), None | Some("Z"))
    }

    /// Whether the thread is running, is ready to run, or is waiting for a disk.
    pub fn is_busy(&self) -> bool {
        matches!(self.state(), Some("R" | "D"))
    }

    /// The processor time of the process, and of the children that it has reaped.
    pub fn cpu(&self) -> Duration {
        let own = self.number(USER_TICKS) + self.number(KERNEL_TICKS);
        let reaped = self.number(REAPED_USER_TICKS) + self.number(REAPED_KERNEL_TICKS);
        Duration::from_millis((own + reaped) * 1000 / rustix::param::clock_ticks_per_second())
    }

    pub fn resident_bytes(&self) -> u64 {
        self.number(RESIDENT_PAGES) * rustix::param::page_size() as u64
    }

    fn state(&self) -> Option<&str> {
        self.fields.get(STATE).map(String::as_str)
    }

    fn number(&self, position: usize) -> u64 {
        let field = self.fields.get(position);
        field.and_then(|field| field.parse().ok()).unwrap_or(0)
    }
}

/// One thread of a process.
pub struct Thread {
    /// A folder such as `/proc/4711/task/4712`.
    folder: PathBuf,
}

impl Thread {
    /// The main thread of this process.
    pub fn own_main() -> Thread {
        let folder = format!("/proc/self/task/{}", std::process::id()).into();
        Thread { folder }
    }

    pub fn has_id(&self, id: i32) -> bool {
        self.folder.ends_with(id.to_string())
    }

    pub fn stat(&self) -> Stat {
        Stat::read(&self.folder.join("stat"))
    }

    /// The thread's system call and registers, unless the thread has ended.
    pub fn system_call(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("syscall")).ok()
    }

    /// The ids of the processes whose parent is this thread.
    pub fn children(&self) -> Vec<i32> {
        let ids = fs::read_to_string(self.folder.join("children")).unwrap_or_default();
        ids.split(' ').filter_map(|id| id.parse().ok()).collect()
    }

    /// Whether the thread waits, with no timeout, for something that only its own process can do.
    ///
    /// A wait on a private futex is always such a wait, and so is joining a thread. Other futexes
    /// and an async runtime's wait for events count only in the sandbox, where no other process,
    /// socket or timer can end them.
    pub fn waits_for_ever(&self, is_sandboxed: bool) -> bool {
        // The file holds the number of the current system call, and then its arguments in hex.
        // Both `futex` and `epoll_wait` take their timeout as the fourth argument.
        let call = fs::read_to_string(self.folder.join("syscall")).unwrap_or_default();
        let words: Vec<&str> = call.split(' ').collect();
        let [number, _, futex_operation, futex_value, timeout, ..] = words[..] else {
            return false;
        };
        let epoll_is_endless = is_sandboxed && int_argument(timeout) == NO_EPOLL_TIMEOUT;
        match number.parse() {
            Ok(libc::SYS_futex) => {
                let is_private = int_argument(futex_operation) & libc::FUTEX_PRIVATE_FLAG != 0;
                // The C library joins a thread with a shared futex that holds the thread's id.
                let joins_thread = || {
                    let joined = int_argument(futex_value).to_string();
                    self.folder.with_file_name(joined).exists()
                };
                timeout == NO_FUTEX_TIMEOUT && (is_private || is_sandboxed || joins_thread())
            }
            Ok(libc::SYS_epoll_pwait) => epoll_is_endless,
            #[cfg(target_arch = "x86_64")]
            Ok(libc::SYS_epoll_wait) => epoll_is_endless,
            _ => false,
        }
    }
}

/// Reads a register such as `0xffffffff` as the C `int` in its lower half.
fn int_argument(hex: &str) -> i32 {
    let register = u64::from_str_radix(hex.trim_start_matches("0x"), 16).unwrap_or(0);
    register as i32
}

pub fn threads(process: i32) -> impl Iterator<Item = Thread> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter();
    entries.flatten().flatten().map(|entry| Thread {
        folder: entry.path(),
    })
}

/// The id of the process that a thread belongs to.
#[cfg(seccomp)]
pub fn process_of(thread: i32) -> Option<i32> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:"))?;
    id.trim().parse().ok()
}

/// The id of every process on the system.
pub fn all_processes() -> impl Iterator<Item = i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The value that an environment variable had when the process started.
pub fn variable(process: i32, name: &str) -> Option<String> {
    let bytes = fs::read(format!("/proc/{process}/environ")).ok()?;
    let variables = String::from_utf8_lossy(&bytes);
    let value = variables
        .split('\0')
        .find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.to_owned())
}

/// The process's soft limit on file locks, unless it is unlimited.
pub fn file_lock_limit(process: i32) -> Option<u64> {
    let limits = fs::read_to_string(format!("/proc/{process}/limits")).ok()?;
    let columns = limits
        .lines()
        .find_map(|line| line.strip_prefix("Max file locks"))?;
    columns.split_whitespace().next()?.parse().ok()
}
