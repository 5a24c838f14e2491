//! Keeps test processes from writing to the user's own files.
//!
//! There are two mechanisms. Read-only mounts deny exactly the protected folders, so they are used
//! where this process may make them. Landlock needs no privilege, but it can only allow, and what
//! it allows holds for everything below. Under Landlock a test therefore also cannot make or remove
//! a file directly in a folder above the project.

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};
use rustix::mount::{self, MountFlags, MountPropagationFlags};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// A way to deny a command writes to some folders.
pub enum Protection {
    /// The folders to mount anew, with parents before their children.
    Mounts(Arc<[Mount]>),
    Landlock(RulesetCreated),
}

/// A folder that is mounted onto itself, so that it can have access rights of its own.
pub struct Mount {
    folder: CString,
    access: Access,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    ReadOnly,
    Writable,
}

impl Protection {
    /// Protects the `protected` folders, except for the `writable` folders within them. It returns
    /// `None` where the system has neither mechanism.
    pub fn new(protected: &[PathBuf], writable: &[PathBuf]) -> Option<Protection> {
        let protected = real_paths(protected);
        let writable = real_paths(writable);
        Protection::mounts(&protected, &writable)
            .or_else(|| Protection::landlock(&protected, &writable))
    }

    /// Whether this protection may also deny some writes outside the protected folders.
    pub fn is_coarse(&self) -> bool {
        matches!(self, Protection::Landlock(_))
    }

    /// Makes the protection hold for the command's process and all of its descendants.
    pub fn apply(&self, command: &mut Command) -> io::Result<()> {
        match self {
            Protection::Mounts(mounts) => {
                let mounts = Arc::clone(mounts);
                let enter = move || enter_mount_namespace(&mounts);
                // SAFETY: between fork and exec, the closure only makes system calls.
                unsafe { command.pre_exec(enter) };
            }
            Protection::Landlock(rules) => {
                let mut rules = Some(rules.try_clone()?);
                let restrict = move || {
                    if let Some(rules) = rules.take()
                        && rules.restrict_self().is_err()
                    {
                        return Err(io::Error::last_os_error());
                    }
                    Ok(())
                };
                // SAFETY: between fork and exec, the closure only makes system calls.
                unsafe { command.pre_exec(restrict) };
            }
        }
        Ok(())
    }

    fn mounts(protected: &[PathBuf], writable: &[PathBuf]) -> Option<Protection> {
        let mut mounts = Vec::new();
        for (folder, access) in fewest_mounts(protected, writable) {
            let folder = CString::new(folder.as_os_str().as_bytes()).ok()?;
            mounts.push(Mount { folder, access });
        }
        // A short-lived thread tries the mounts, since the namespace of a thread ends with it.
        let trial = std::thread::scope(|scope| {
            let thread = scope.spawn(|| enter_mount_namespace(&mounts));
            thread.join()
        });
        let is_allowed = matches!(trial, Ok(Ok(())));
        is_allowed.then(|| Protection::Mounts(mounts.into()))
    }

    fn landlock(protected: &[PathBuf], writable: &[PathBuf]) -> Option<Protection> {
        let allowed = landlock_allowed_paths(protected, writable);
        // Landlock's first version forbids every rename between folders, so the second is required.
        let required = AccessFs::from_write(ABI::V2);
        let wanted = AccessFs::from_write(ABI::V3);
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let ruleset = ruleset.handle_access(required).ok()?;
        let ruleset = ruleset.set_compatibility(CompatLevel::BestEffort);
        let ruleset = ruleset.handle_access(wanted).ok()?.create().ok()?;
        let rules = landlock::path_beneath_rules(allowed, wanted);
        ruleset.add_rules(rules).ok().map(Protection::Landlock)
    }
}

/// Resolves the links in each path, and leaves out the paths that do not exist.
fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths
        .iter()
        .filter_map(|path| dunce::canonicalize(path).ok())
        .collect()
}

/// The folders whose access differs from that of their parent. A file cannot be renamed from one
/// mount to another, so there are no more mounts than are needed.
fn fewest_mounts<'a>(
    protected: &'a [PathBuf],
    writable: &'a [PathBuf],
) -> BTreeMap<&'a PathBuf, Access> {
    let mut mounts = BTreeMap::new();
    for folder in writable {
        if is_inside_any(folder, protected) && !is_inside_any(folder, writable) {
            mounts.insert(folder, Access::Writable);
        }
    }
    for folder in protected {
        if !is_inside_any(folder, protected) || is_inside_any(folder, writable) {
            mounts.insert(folder, Access::ReadOnly);
        }
    }
    mounts
}

/// Whether the path lies strictly below one of the folders.
fn is_inside_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders
        .iter()
        .any(|folder| folder != path && path.starts_with(folder))
}

/// The paths that together cover all but the protected folders: whatever lies beside a protected
/// folder or beside one of its ancestors, and the writable exceptions.
fn landlock_allowed_paths(protected: &[PathBuf], writable: &[PathBuf]) -> Vec<PathBuf> {
    let holds_protected = |path: &Path| protected.iter().any(|folder| folder.starts_with(path));
    let mut allowed = Vec::new();
    for ancestor in protected.iter().flat_map(|path| path.ancestors().skip(1)) {
        let Ok(entries) = ancestor.read_dir() else {
            continue;
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            // A rule for a link would hold for its target, which may be protected.
            if !path.is_symlink() && !holds_protected(&path) && !is_inside_any(&path, protected) {
                allowed.push(path);
            }
        }
    }
    let exceptions = writable.iter().filter(|path| !holds_protected(path));
    allowed.extend(exceptions.cloned());
    allowed
}

/// Moves this thread to a mount namespace of its own, and makes the mounts there.
fn enter_mount_namespace(mounts: &[Mount]) -> io::Result<()> {
    // SAFETY: this unshares no descriptors.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
    // The new mounts must not spread to the rest of the system.
    let inwards_only = MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC;
    mount::mount_change(c"/", inwards_only)?;
    for mount in mounts {
        let folder = mount.folder.as_c_str();
        mount::mount_bind_recursive(folder, folder)?;
    }
    // A mount inherits its parent's access, so none becomes read-only until all exist.
    for mount in mounts {
        if mount.access == Access::ReadOnly {
            let folder = mount.folder.as_c_str();
            mount::mount_remount(folder, MountFlags::BIND | MountFlags::RDONLY, c"")?;
        }
    }
    reenter_current_directory()
}

/// Looks up the current directory again, since it still refers to the old, writable mount. This
/// uses libc because rustix would allocate, which is not safe between fork and exec.
fn reenter_current_directory() -> io::Result<()> {
    let mut path = [0; libc::PATH_MAX as usize];
    // SAFETY: `getcwd` writes no more than the given length.
    if unsafe { libc::getcwd(path.as_mut_ptr(), path.len()) }.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: `getcwd` has ended the path with a null byte.
    if unsafe { libc::chdir(path.as_ptr()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "these files are the test's own")]
mod tests {
    use super::*;
    use std::fs;
    use std::io::Write;

    type Mechanism = fn(&[PathBuf], &[PathBuf]) -> Option<Protection>;

    #[test]
    fn each_mechanism_that_this_system_has_denies_only_the_project() {
        let has_mounts = check_if_available("read-only mounts", Protection::mounts);
        let has_landlock = check_if_available("Landlock", Protection::landlock);
        let is_ci = std::env::var_os("CI").is_some();
        assert!(
            has_mounts || has_landlock || !is_ci,
            "CI must test the protection, but this system has neither read-only mounts nor Landlock"
        );
    }

    /// Checks what a mechanism denies, and returns whether this system has the mechanism.
    fn check_if_available(name: &str, mechanism: Mechanism) -> bool {
        let outside = tempfile::tempdir().unwrap();
        let project = outside.path().join("project");
        let target = project.join("target");
        let other = outside.path().join("other");
        fs::create_dir_all(&target).unwrap();
        fs::create_dir_all(&other).unwrap();
        fs::write(project.join("mine"), "mine").unwrap();

        let protected = [project.clone()];
        let writable = [target.clone()];
        let Some(protection) = mechanism(&protected, &writable) else {
            // libtest captures `eprintln!`, but not a write to the stream itself.
            let notice = format!("SKIPPED: the test of protection by {name}, which is missing\n");
            io::stderr().write_all(notice.as_bytes()).unwrap();
            return false;
        };
        let script = "echo x > mine; rm mine; touch new target/new ../other/new";
        let mut command = Command::new("sh");
        command.current_dir(&project).args(["-c", script]);
        protection.apply(&mut command).unwrap();
        command.output().unwrap();

        let mine = fs::read_to_string(project.join("mine")).unwrap();
        assert_eq!(mine, "mine", "{name}");
        assert!(!project.join("new").exists(), "{name}");
        assert!(target.join("new").exists(), "{name}");
        assert!(other.join("new").exists(), "{name}");
        true
    }
}
