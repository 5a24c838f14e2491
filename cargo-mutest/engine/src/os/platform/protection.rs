//! Keeps test processes from writing to the user's own files.
//!
//! Landlock can only allow, and what it allows holds for all below. So under it a test also cannot
//! make or remove a file directly in a folder above the project. Read-only mounts have no such side
//! effect, and come first where this process may make them.

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};
use rustix::mount::{self, MountFlags, MountPropagationFlags};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

pub enum Protection {
    /// Each folder, with whether it is read-only. Parents come first.
    Mounts(Arc<[(CString, bool)]>),
    Landlock(RulesetCreated),
}

impl Protection {
    /// `writable` are the exceptions within the `protected` folders. There is none where the system has neither means.
    pub fn new(protected: &[PathBuf], writable: &[PathBuf]) -> Option<Protection> {
        let real = |paths: &[PathBuf]| Vec::from_iter(paths.iter().flat_map(dunce::canonicalize));
        let (protected, writable) = (real(protected), real(writable));
        Protection::mounts(&protected, &writable)
            .or_else(|| Protection::landlock(&protected, &writable))
    }

    /// Whether it may forbid more than it should.
    pub fn is_coarse(&self) -> bool {
        matches!(self, Protection::Landlock(_))
    }

    pub fn apply(&self, command: &mut Command) -> io::Result<()> {
        // SAFETY: between fork and exec, each closure only makes system calls.
        unsafe {
            match self {
                Protection::Mounts(folders) => {
                    let folders = folders.clone();
                    command.pre_exec(move || enter(&folders))
                }
                Protection::Landlock(rules) => {
                    let mut rules = Some(rules.try_clone()?);
                    let mut restrict =
                        move || rules.take().map(RulesetCreated::restrict_self).transpose();
                    command.pre_exec(move || {
                        restrict().map(drop).map_err(|_| io::Error::last_os_error())
                    })
                }
            }
        };
        Ok(())
    }

    fn mounts(protected: &[PathBuf], writable: &[PathBuf]) -> Option<Protection> {
        // A file cannot be renamed from one mount to another, so there are as few as will do.
        let is_within = |path: &PathBuf, others: &[PathBuf]| {
            others.iter().any(|it| it != path && path.starts_with(it))
        };
        let exceptions = writable
            .iter()
            .filter(|path| is_within(path, protected) && !is_within(path, writable));
        let outermost = protected
            .iter()
            .filter(|path| !is_within(path, protected) || is_within(path, writable));
        let all = std::collections::BTreeMap::from_iter(
            exceptions
                .map(|it| (it, false))
                .chain(outermost.map(|it| (it, true))),
        );
        let folders = all.into_iter().map(|(path, is_read_only)| {
            Some((
                CString::new(path.as_os_str().as_bytes()).ok()?,
                is_read_only,
            ))
        });
        let folders: Arc<[_]> = folders.collect::<Option<_>>()?;
        // The namespace of a thread ends with it.
        let is_allowed =
            std::thread::scope(|scope| scope.spawn(|| enter(&folders).is_ok()).join()).ok()?;
        is_allowed.then_some(Protection::Mounts(folders))
    }

    fn landlock(protected: &[PathBuf], writable: &[PathBuf]) -> Option<Protection> {
        let above = protected.iter().flat_map(|path| path.ancestors().skip(1));
        let beside = above
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
            .map(|entry| entry.path());
        let is_apart = |path: &PathBuf| {
            !path.is_symlink()
                && protected
                    .iter()
                    .all(|it| !it.starts_with(path) && !path.starts_with(it))
        };
        let allowed = beside.filter(is_apart).chain(
            writable
                .iter()
                .filter(|path| protected.iter().all(|it| !it.starts_with(path)))
                .cloned(),
        );
        // The first version forbids every rename between folders.
        let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let rules = required
            .handle_access(AccessFs::from_write(ABI::V2))
            .ok()?
            .set_compatibility(CompatLevel::BestEffort);
        let access = AccessFs::from_write(ABI::V3);
        let rules = rules.handle_access(access).ok()?.create().ok()?;
        rules
            .add_rules(landlock::path_beneath_rules(allowed, access))
            .ok()
            .map(Protection::Landlock)
    }
}

/// Moves this thread to a mount namespace of its own, in which the folders are mounted anew.
fn enter(folders: &[(CString, bool)]) -> io::Result<()> {
    let mut buffer = [0; 4096];
    // SAFETY: this unshares no descriptors.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
    mount::mount_change(
        c"/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )?;
    for (folder, _) in folders {
        mount::mount_bind_recursive(&**folder, &**folder)?;
    }
    for (folder, _) in folders.iter().filter(|(_, is_read_only)| *is_read_only) {
        mount::mount_remount(&**folder, MountFlags::BIND | MountFlags::RDONLY, c"")?;
    }
    // The current directory is still that of the old mount.
    // SAFETY: both calls keep within the buffer, and rustix would allocate.
    match unsafe {
        !libc::getcwd(buffer.as_mut_ptr(), buffer.len()).is_null()
            && libc::chdir(buffer.as_ptr()) == 0
    } {
        true => Ok(()),
        false => Err(io::Error::last_os_error()),
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "these files are the test's own")]
mod tests {
    use super::*;

    #[test]
    fn each_means_that_this_system_has_denies_only_the_project() {
        for means in [Protection::mounts, Protection::landlock] {
            let outside = tempfile::tempdir().unwrap();
            let [project, target, other] =
                ["project", "project/target", "other"].map(|it| outside.path().join(it));
            [&target, &other]
                .iter()
                .for_each(|folder| std::fs::create_dir_all(folder).unwrap());
            std::fs::write(project.join("mine"), "mine").unwrap();
            let Some(protection) = means(
                std::slice::from_ref(&project),
                std::slice::from_ref(&target),
            ) else {
                continue;
            };
            let mut command = Command::new("sh");
            protection.apply(command.current_dir(&project)).unwrap();
            command
                .args([
                    "-c",
                    "echo x > mine; rm mine; touch new target/new ../other/new",
                ])
                .output()
                .unwrap();
            assert_eq!(
                std::fs::read_to_string(project.join("mine")).unwrap(),
                "mine"
            );
            assert_eq!(
                [project, target, other].map(|folder| folder.join("new").exists()),
                [false, true, true]
            );
        }
    }
}
