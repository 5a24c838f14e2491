//! All that depends on the operating system. Linux has every guard; `portable` has those that
//! the standard library can give.

#[cfg(not(portable))]
mod linux;
#[cfg(portable)]
mod portable;
#[cfg(not(portable))]
mod protection;
#[cfg(not(portable))]
mod sandbox;
#[cfg(not(portable))]
mod watch;

#[cfg(portable)]
pub use portable::*;
#[cfg(not(portable))]
pub use {linux::*, protection::Protection, sandbox::sandbox, watch::Watch};

/// Whether this build has the code for macOS and Windows, in place of that for Linux.
pub const IS_PORTABLE: bool = cfg!(portable);

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

#[cfg(unix)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    match target.is_file() {
        true => std::os::windows::fs::symlink_file(target, link),
        false => std::os::windows::fs::symlink_dir(target, link),
    }
}

pub fn mode(file: &std::fs::Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(file);
    #[cfg(not(unix))]
    return file.permissions().readonly().into();
}

/// Lets its owner do anything in it. Whoever cannot will hear of that when they try.
pub fn open_folder(path: &Path) {
    #[cfg(unix)]
    if let Some(mode) = path
        .metadata()
        .ok()
        .map(|found| mode(&found))
        .filter(|mode| mode & 0o700 != 0o700)
    {
        drop(std::fs::set_permissions(
            path,
            std::os::unix::fs::PermissionsExt::from_mode(mode | 0o700),
        ));
    }
}

/// Hands this process over to the command, and returns only if it cannot start.
pub fn exec(command: &mut Command) -> anyhow::Error {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    anyhow::Error::new(error).context(format!("cannot start {}", command.get_program().display()))
}

/// How a process ended, where that was not by its own exit.
#[derive(PartialEq)]
pub enum Signal {
    /// A signal that people and supervisors send.
    Outside,
    /// The sandbox forbade a system call.
    Breach,
    Crash,
}

#[cfg(unix)]
pub fn signal(status: ExitStatus) -> Option<Signal> {
    Some(
        match std::os::unix::process::ExitStatusExt::signal(&status)? {
            libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP | libc::SIGQUIT => {
                Signal::Outside
            }
            libc::SIGSYS => Signal::Breach,
            _ => Signal::Crash,
        },
    )
}

#[cfg(not(unix))]
pub fn signal(_: ExitStatus) -> Option<Signal> {
    None
}
