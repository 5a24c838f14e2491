//! Decides whether a system call of a supervised process reaches outside its folders, and which
//! resources it uses.

use super::bpf::ARCHITECTURE;
use super::orphans::MARK_VARIABLE;
use super::procfs::{self, Stat};
use super::sockets::{self, OwnPorts, Socket};
use crate::model::confinement::Access;
use crate::model::sharing::Resource;
use libc::*;
use rustix::process::Pid;
use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// This call has the same number on every processor, but libc lacks it for some.
const FCHMODAT2: c_long = 452;
/// The bits of the second argument of `socket` that hold the type, and not flags.
const SOCKET_TYPE: c_int = 0xf;
/// The kernel follows no longer chain of links.
const MOST_LINKS: usize = 40;

/// A write at or below one of these paths changes nothing beyond the process's own streams.
const HARMLESS_PATHS: [&str; 13] = [
    "/dev/fd",
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/stderr",
    "/dev/stdout",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
    "/proc/self",
    "/proc/thread-self",
];

/// Where the arguments of a call name a file. Each number is the position of an argument.
#[derive(Clone, Copy)]
enum Name {
    /// A path, which may start at the current directory.
    Path(usize),
    /// The descriptor of a folder, followed by a path that may start there.
    At(usize),
    Descriptor(usize),
}

/// What a system call does.
#[derive(Clone, Copy)]
enum Effect {
    /// It opens a file, with flags in the argument at this position. Such a call is held only if
    /// it has one of the [`WRITING_FLAGS`].
    Opens(Name, usize),
    /// It opens a file, with flags at the address in the argument at this position.
    OpensIndirectly(Name, usize),
    #[cfg(target_arch = "x86_64")]
    Writes(Name),
    /// It changes the size, the permissions or another attribute of an existing file.
    Changes(Name),
    Creates(Name),
    Removes(Name),
    Renames(Name, Name),
    /// It gives the first file the second name, through which the file can then be changed.
    Links(Name, Name),
    /// It locks a file, which needs no right to write it.
    Locks(Name),
    /// It opens a queue, a semaphore or memory that any process can find by its key.
    OpensByKey,
    OpensSocket,
    Connects,
    Binds,
    Listens,
    /// It sends a signal to the process or the group in its first argument.
    Signals,
    /// It lets the process act without further system calls.
    Unknown,
}

const WATCHED: &[(c_long, Effect)] = &[
    (SYS_openat, Effect::Opens(Name::At(0), 2)),
    (SYS_openat2, Effect::OpensIndirectly(Name::At(0), 2)),
    (SYS_truncate, Effect::Changes(Name::Path(0))),
    (SYS_fchmod, Effect::Changes(Name::Descriptor(0))),
    (SYS_fchmodat, Effect::Changes(Name::At(0))),
    (FCHMODAT2, Effect::Changes(Name::At(0))),
    (SYS_fchown, Effect::Changes(Name::Descriptor(0))),
    (SYS_fchownat, Effect::Changes(Name::At(0))),
    (SYS_utimensat, Effect::Changes(Name::At(0))),
    (SYS_setxattr, Effect::Changes(Name::Path(0))),
    (SYS_lsetxattr, Effect::Changes(Name::Path(0))),
    (SYS_fsetxattr, Effect::Changes(Name::Descriptor(0))),
    (SYS_removexattr, Effect::Changes(Name::Path(0))),
    (SYS_lremovexattr, Effect::Changes(Name::Path(0))),
    (SYS_fremovexattr, Effect::Changes(Name::Descriptor(0))),
    (SYS_mkdirat, Effect::Creates(Name::At(0))),
    (SYS_mknodat, Effect::Creates(Name::At(0))),
    (SYS_symlinkat, Effect::Creates(Name::At(1))),
    (SYS_unlinkat, Effect::Removes(Name::At(0))),
    (SYS_renameat, Effect::Renames(Name::At(0), Name::At(2))),
    (SYS_renameat2, Effect::Renames(Name::At(0), Name::At(2))),
    (SYS_linkat, Effect::Links(Name::At(0), Name::At(2))),
    (SYS_flock, Effect::Locks(Name::Descriptor(0))),
    (SYS_mq_open, Effect::OpensByKey),
    (SYS_msgget, Effect::OpensByKey),
    (SYS_semget, Effect::OpensByKey),
    (SYS_shmget, Effect::OpensByKey),
    (SYS_socket, Effect::OpensSocket),
    (SYS_connect, Effect::Connects),
    (SYS_bind, Effect::Binds),
    (SYS_listen, Effect::Listens),
    (SYS_kill, Effect::Signals),
    (SYS_tkill, Effect::Signals),
    (SYS_tgkill, Effect::Signals),
    (SYS_rt_sigqueueinfo, Effect::Signals),
    (SYS_io_uring_setup, Effect::Unknown),
];

/// Older forms of the watched calls, which newer processors lack.
#[cfg(target_arch = "x86_64")]
const WATCHED_LEGACY: &[(c_long, Effect)] = &[
    (SYS_open, Effect::Opens(Name::Path(0), 1)),
    (SYS_creat, Effect::Writes(Name::Path(0))),
    (SYS_chmod, Effect::Changes(Name::Path(0))),
    (SYS_chown, Effect::Changes(Name::Path(0))),
    (SYS_lchown, Effect::Changes(Name::Path(0))),
    (SYS_utime, Effect::Changes(Name::Path(0))),
    (SYS_utimes, Effect::Changes(Name::Path(0))),
    (SYS_futimesat, Effect::Changes(Name::At(0))),
    (SYS_mkdir, Effect::Creates(Name::Path(0))),
    (SYS_mknod, Effect::Creates(Name::Path(0))),
    (SYS_symlink, Effect::Creates(Name::Path(1))),
    (SYS_unlink, Effect::Removes(Name::Path(0))),
    (SYS_rmdir, Effect::Removes(Name::Path(0))),
    (SYS_rename, Effect::Renames(Name::Path(0), Name::Path(1))),
    (SYS_link, Effect::Links(Name::Path(0), Name::Path(1))),
];
#[cfg(not(target_arch = "x86_64"))]
const WATCHED_LEGACY: &[(c_long, Effect)] = &[];

/// Opening a file with one of these flags may change it.
pub const WRITING_FLAGS: [c_int; 4] = [O_WRONLY, O_RDWR, O_CREAT, O_TRUNC];

/// A call that the supervisor must see.
pub struct Watched {
    pub number: c_long,
    /// If the call only reads unless it has one of the [`WRITING_FLAGS`], their position.
    pub flags: Option<usize>,
}

pub fn watched() -> impl Iterator<Item = Watched> {
    let calls = WATCHED.iter().chain(WATCHED_LEGACY);
    calls.map(|&(number, effect)| match effect {
        Effect::Opens(_, flags) => Watched {
            number,
            flags: Some(flags),
        },
        _ => Watched {
            number,
            flags: None,
        },
    })
}

/// Something that a process does outside. It is displayed as the words that follow "tried to".
pub enum Excursion {
    Write(PathBuf),
    Socket,
    Signal,
    /// The call may do anything, or its arguments cannot be read.
    Unknown,
}

impl Excursion {
    /// The access that a process needs for this.
    pub fn access(&self) -> Access {
        let mut access = Access::NONE;
        match self {
            Excursion::Write(_) => access.files = true,
            Excursion::Socket => access.sockets = true,
            Excursion::Signal => access.processes = true,
            Excursion::Unknown => access = Access::ALL,
        }
        access
    }
}

impl fmt::Display for Excursion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // The path may hold a secret from the environment, and reports get shared.
            Excursion::Write(_) => write!(f, "change a file outside the project's copy"),
            Excursion::Socket => write!(f, "use the network or a server's socket"),
            Excursion::Signal => write!(f, "send a signal to another process"),
            Excursion::Unknown => write!(f, "make a system call that mutest cannot follow"),
        }
    }
}

/// `Ok` if a call stays inside, or is bound to fail.
type Checked<T = ()> = Result<T, Excursion>;

/// A system call that is being held.
pub struct Call<'a> {
    thread: i32,
    data: seccomp_data,
    inside: &'a [PathBuf],
    own_ports: &'a mut OwnPorts,
    /// The resources that the checks so far have come across.
    resources: Vec<Resource>,
}

/// What a system call would do.
#[derive(Default)]
pub struct Consequences {
    /// What it would do outside, if anything.
    pub excursion: Option<Excursion>,
    /// What it would use, both inside and outside.
    pub resources: Vec<Resource>,
}

impl<'a> Call<'a> {
    pub fn of(
        request: &seccomp_notif,
        inside: &'a [PathBuf],
        own_ports: &'a mut OwnPorts,
    ) -> Call<'a> {
        Call {
            thread: request.pid as i32,
            data: request.data,
            inside,
            own_ports,
            resources: Vec::new(),
        }
    }

    pub fn consequences(mut self) -> Consequences {
        let mut watched = WATCHED.iter().chain(WATCHED_LEGACY);
        let found = watched.find(|(number, _)| *number == c_long::from(self.data.nr));
        let excursion = match found {
            Some(&(_, effect)) if self.data.arch == ARCHITECTURE => self.check(effect).err(),
            _ => Some(Excursion::Unknown),
        };
        if matches!(excursion, Some(Excursion::Signal | Excursion::Unknown)) {
            self.resources.push(Resource::Unknown);
        }
        Consequences {
            excursion,
            resources: self.resources,
        }
    }

    fn check(&mut self, effect: Effect) -> Checked {
        match effect {
            Effect::Opens(name, _) => self.check_content(self.path(name)?),
            Effect::OpensIndirectly(name, position) => {
                let bytes = self.memory(position, size_of::<c_int>())?;
                let flags = c_int::from_ne_bytes(bytes.try_into().unwrap_or_default());
                if WRITING_FLAGS.iter().all(|flag| flags & flag == 0) {
                    return Ok(());
                }
                self.check_content(self.path(name)?)
            }
            #[cfg(target_arch = "x86_64")]
            Effect::Writes(name) => self.check_content(self.path(name)?),
            Effect::Changes(name) => self.check_existing(&self.path(name)?),
            Effect::Creates(name) => self.check_creation(&self.path(name)?),
            Effect::Removes(name) => self.check_removal(&self.path(name)?),
            Effect::Renames(from, to) => {
                let source = self.check_removal(&self.path(from)?);
                let destination = self.check_entry(&self.path(to)?);
                source.and(destination)
            }
            Effect::Links(from, to) => {
                let source = self.check_existing(&self.path(from)?);
                let destination = self.check_creation(&self.path(to)?);
                source.and(destination)
            }
            Effect::Locks(name) => {
                let locked = self.path(name)?.canonicalize();
                self.resources.extend(locked.map(Resource::File));
                Ok(())
            }
            Effect::OpensByKey => {
                self.resources.push(Resource::Unknown);
                Ok(())
            }
            Effect::OpensSocket => self.check_socket(),
            Effect::Connects => self.check_connection(),
            Effect::Binds => self.check_binding(),
            Effect::Listens => {
                self.own_ports.note_listening(self.socket());
                Ok(())
            }
            Effect::Signals => self.check_signal(),
            Effect::Unknown => Err(Excursion::Unknown),
        }
    }

    /// Checks a write that follows links, and that creates the file if it is missing.
    fn check_content(&mut self, mut path: PathBuf) -> Checked {
        for _ in 0..MOST_LINKS {
            if is_harmless(&path) {
                return Ok(());
            }
            if path.exists() {
                return self.check_existing(&path);
            }
            match path.read_link() {
                Ok(target) => path = path.with_file_name("").join(target),
                Err(_) => return self.check_entry(&path),
            }
        }
        Ok(())
    }

    fn check_existing(&mut self, path: &Path) -> Checked {
        match path.canonicalize() {
            Ok(real) if !is_harmless(path) && !is_harmless(&real) => self.check_place(real),
            _ => Ok(()),
        }
    }

    fn check_creation(&mut self, path: &Path) -> Checked {
        match path.symlink_metadata() {
            Ok(_) => Ok(()),
            Err(_) => self.check_entry(path),
        }
    }

    fn check_removal(&mut self, path: &Path) -> Checked {
        match path.symlink_metadata() {
            Ok(_) => self.check_entry(path),
            Err(_) => Ok(()),
        }
    }

    /// Checks a change to an entry of a folder. If that entry is a link, it is not followed.
    fn check_entry(&mut self, path: &Path) -> Checked {
        // `mv file .` first tries to rename to `.`, which is bound to fail. `Path` ignores a last
        // dot, and would take the link in `/proc` for the entry.
        if path.as_os_str().as_bytes().ends_with(b"/.") {
            return Ok(());
        }
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        match (folder, path.file_name()) {
            (Some(folder), Some(name)) => self.check_place(folder.join(name)),
            _ => Ok(()),
        }
    }

    fn check_place(&mut self, real: PathBuf) -> Checked {
        self.resources.push(Resource::File(real.clone()));
        if self.is_inside(&real) {
            Ok(())
        } else {
            Err(Excursion::Write(real))
        }
    }

    fn is_inside(&self, real: &Path) -> bool {
        self.inside.iter().any(|folder| real.starts_with(folder))
    }

    /// A Unix stream reaches nothing until it is connected, which is checked by itself.
    fn check_socket(&mut self) -> Checked {
        let family = self.integer(0);
        let kind = self.integer(1) & SOCKET_TYPE;
        self.resources
            .extend(sockets::resource_of_opening(family, kind));
        if family == AF_UNIX && kind == SOCK_STREAM {
            Ok(())
        } else {
            Err(Excursion::Socket)
        }
    }

    fn check_connection(&mut self) -> Checked {
        let address = self.address()?;
        let Some(path) = self.socket_path(&address) else {
            let resource = self
                .own_ports
                .resource_of_connecting(self.socket(), &address);
            self.resources.extend(resource);
            return Err(Excursion::Socket);
        };
        let Ok(real) = path.canonicalize() else {
            return Ok(());
        };
        let is_inside = self.is_inside(&real);
        self.resources.push(Resource::UnixServer(real));
        if is_inside {
            Ok(())
        } else {
            Err(Excursion::Socket)
        }
    }

    fn check_binding(&mut self) -> Checked {
        let address = self.address()?;
        if let Some(path) = self.socket_path(&address) {
            return self.check_creation(&path);
        }
        let resource = self.own_ports.resource_of_binding(self.socket(), &address);
        self.resources.extend(resource);
        Err(Excursion::Socket)
    }

    /// A process belongs to the job if it shares the caller's group or the caller's mark.
    fn check_signal(&self) -> Checked {
        const EVERY_PROCESS: c_int = -1;
        if self.integer(0) == EVERY_PROCESS {
            return Err(Excursion::Signal);
        }
        // A negative number names a group by its leader, and zero names the caller's own group.
        let target = self.integer(0).saturating_abs();
        let group = |id| rustix::process::getpgid(Pid::from_raw(id)).ok();
        let mark = |id| procfs::variable(id, MARK_VARIABLE);
        let is_own = target == 0
            || group(target) == group(self.thread)
            || mark(target).is_some_and(|found| Some(found) == mark(self.thread));
        if is_own || Stat::of_process(target).has_ended() {
            Ok(())
        } else {
            Err(Excursion::Signal)
        }
    }

    /// The socket of a `connect`, a `bind` or a `listen`.
    fn socket(&self) -> Socket {
        Socket {
            thread: self.thread,
            descriptor: self.integer(0),
        }
    }

    /// The address of a `connect` or a `bind`.
    fn address(&self) -> Checked<Vec<u8>> {
        let length = (self.data.args[2] as usize).min(size_of::<sockaddr_un>());
        self.memory(1, length)
    }

    /// The path in the address of a Unix socket. Other addresses are all outside.
    fn socket_path(&self, address: &[u8]) -> Option<PathBuf> {
        let family = (AF_UNIX as sa_family_t).to_ne_bytes();
        let path = until_null(address.strip_prefix(&family)?);
        (!path.is_empty()).then(|| self.folder(AT_FDCWD).join(path))
    }

    /// A path that leads this process to the file which the caller has named.
    fn path(&self, name: Name) -> Checked<PathBuf> {
        let (folder, position) = match name {
            Name::Path(position) => (AT_FDCWD, position),
            Name::At(position) => (self.integer(position), position + 1),
            Name::Descriptor(position) => return Ok(self.folder(self.integer(position))),
        };
        let bytes = match self.data.args[position] {
            0 => Vec::new(),
            _ => self.memory(position, PATH_MAX as usize)?,
        };
        let mut path = self.folder(folder);
        // With no path, the call acts on the descriptor itself.
        if !until_null(&bytes).is_empty() {
            path.push(until_null(&bytes));
        }
        Ok(path)
    }

    /// The link in `/proc` to what one of the caller's descriptors refers to.
    fn folder(&self, descriptor: c_int) -> PathBuf {
        match descriptor {
            AT_FDCWD => format!("/proc/{}/cwd", self.thread).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread).into(),
        }
    }

    fn integer(&self, position: usize) -> c_int {
        self.data.args[position] as c_int
    }

    /// At most `length` bytes of the caller's memory, from the address in an argument.
    fn memory(&self, position: usize, length: usize) -> Checked<Vec<u8>> {
        let mut bytes = vec![0; length];
        let memory = File::open(format!("/proc/{}/mem", self.thread));
        let read = memory.and_then(|memory| memory.read_at(&mut bytes, self.data.args[position]));
        bytes.truncate(read.or(Err(Excursion::Unknown))?);
        Ok(bytes)
    }
}

fn is_harmless(path: &Path) -> bool {
    HARMLESS_PATHS.iter().any(|top| path.starts_with(top))
}

fn until_null(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}
