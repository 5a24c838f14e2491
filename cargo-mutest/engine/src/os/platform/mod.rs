//! Everything that depends on the operating system.
//!
//! The modules `linux` and `portable` export the same names. Linux has every guard against a
//! harmful or runaway test, and other systems have its limits on time and memory.

#[cfg(not(portable))]
mod linux;
#[cfg(portable)]
mod portable;
#[cfg(any(portable, test))]
mod process_tree;
#[cfg(not(seccomp))]
mod without_seccomp;

#[cfg(not(portable))]
pub use linux::{Child, Guardian, Protection, Subreaper, Watch, sample_stacks};
#[cfg(seccomp)]
pub use linux::{can_supervise, observe, restrict, sandbox, supervise};
#[cfg(portable)]
pub use portable::{Child, Guardian, Protection, Subreaper, Watch, sample_stacks};
#[cfg(not(seccomp))]
pub use without_seccomp::{can_supervise, observe, restrict, sandbox, supervise};

use crate::model::cost::Cost;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// Whether this build has the code for macOS and Windows, in place of that for Linux.
pub const IS_PORTABLE: bool = cfg!(portable);

/// Where the system cannot report the end of a child, mutest looks this many times per pause.
const POLLS_PER_PAUSE: u32 = 10;

/// How a [`Child`] ended.
pub struct Ended {
    pub status: ExitStatus,
    /// The processor time and the memory that the child used.
    pub cost: Cost,
}

/// Where one thread was in its code at one moment.
pub struct Stack {
    pub program: PathBuf,
    /// The current instruction and then each word on the stack, among which are the addresses to
    /// return to. All are counted from the program's entry point, and wrap around. There are none
    /// if the thread was in a system call.
    pub offsets: Vec<u64>,
}

/// The sort of signal that ended a process.
#[derive(PartialEq)]
pub enum Signal {
    /// A signal that people and supervisors send.
    Outside,
    /// The sandbox forbade a system call.
    Breach,
    /// Any other signal, such as that of an abort or of a bad memory access.
    Crash,
}

/// The sort of signal that ended a process, or `None` if the process exited by itself.
#[cfg(unix)]
pub fn signal(status: ExitStatus) -> Option<Signal> {
    use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSYS, SIGTERM};
    use std::os::unix::process::ExitStatusExt;

    let signal = match status.signal()? {
        SIGKILL | SIGTERM | SIGINT | SIGHUP | SIGQUIT => Signal::Outside,
        SIGSYS => Signal::Breach,
        _ => Signal::Crash,
    };
    Some(signal)
}

#[cfg(not(unix))]
pub fn signal(_status: ExitStatus) -> Option<Signal> {
    None
}

#[cfg(unix)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    if target.is_file() {
        std::os::windows::fs::symlink_file(target, link)
    } else {
        std::os::windows::fs::symlink_dir(target, link)
    }
}

/// A number that changes whenever the file's permissions do.
#[cfg(unix)]
pub fn mode(file: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(file)
}

#[cfg(not(unix))]
pub fn mode(file: &Metadata) -> u32 {
    file.permissions().readonly().into()
}

/// Lets the owner of a folder read, write and enter it.
#[cfg(unix)]
pub fn open_folder(path: &Path) {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    const OWNER_ACCESS: u32 = 0o700;

    let Ok(metadata) = path.metadata() else {
        return;
    };
    let current = mode(&metadata);
    if current & OWNER_ACCESS != OWNER_ACCESS {
        // If this fails, so does the caller's next use of the folder, with a better message.
        let _ = std::fs::set_permissions(path, Permissions::from_mode(current | OWNER_ACCESS));
    }
}

#[cfg(not(unix))]
pub fn open_folder(_path: &Path) {}

/// Keeps Ctrl-C from a command, and keeps mutest from ending the processes that it leaves behind.
pub fn detach(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
    #[cfg(not(portable))]
    linux::remove_runner_tag(command);
}

/// Kills the process of a command that [`detach`] has changed, and its group. Either may be gone.
pub fn kill_detached(child: &mut std::process::Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
}

/// Replaces this process with the command. It returns only if the command cannot start.
pub fn exec(command: &mut Command) -> anyhow::Error {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    let program = command.get_program().display();
    anyhow::Error::new(error).context(format!("cannot start {program}"))
}
