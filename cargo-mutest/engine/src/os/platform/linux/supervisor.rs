//! Watches the system calls with which processes could act outside their folders.
//!
//! A seccomp filter holds each such call until this process has looked at it. Unlike a read-only
//! mount or Landlock, that tells mutest of every denial, so it never takes one for a test's failure.
//! This guards against accidents. It is no barrier to a program that wants to get out.

use super::bpf;
use super::calls::{self, Call, Consequences, Excursion, WRITING_FLAGS};
use super::sandbox::flags_rule;
use super::sockets::OwnPorts;
use crate::model::confinement::{Access, Conduct};
use crate::model::sharing::Resource;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use std::collections::BTreeMap;
use std::io::{self, PipeReader};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::{LazyLock, mpsc};

/// A [`Conduct`] names no more paths than this.
const MOST_PATHS: usize = 64;

static FILTER: LazyLock<Option<BpfProgram>> = LazyLock::new(filter);

/// Older kernels cannot let a held call go on, and some containers have a supervisor of their own.
static IS_AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
    let signal_self = || rustix::process::test_kill_process(rustix::process::getpid());
    matches!(supervise(&[], Access::ALL, signal_self), Ok((Ok(()), _)))
});

/// Whether [`supervise`] works on this system.
pub fn can_supervise() -> bool {
    *IS_AVAILABLE
}

/// Calls `work`, and supervises every process that it starts. Those may write below the `inside`
/// folders, whose links must be resolved, and beyond that have the `allowed` access.
pub fn supervise<T: Send>(
    inside: &[PathBuf],
    allowed: Access,
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    observe(inside, allowed, drop, work)
}

/// Works like [`supervise`], and passes each resource to `on_use` before a process uses it.
pub fn observe<T: Send>(
    inside: &[PathBuf],
    allowed: Access,
    mut on_use: impl FnMut(Resource),
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    let allows = |needed, resources: Vec<Resource>| {
        let is_allowed = allowed.includes(needed);
        if is_allowed {
            resources.into_iter().for_each(&mut on_use);
        }
        is_allowed
    };
    decide_calls(inside, allows, work)
}

/// Works like [`supervise`], but lets the processes go outside only to use a resource that
/// `is_theirs`, or a port of their own.
pub fn restrict<T: Send>(
    inside: &[PathBuf],
    is_theirs: impl Fn(&Resource) -> bool,
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    let allows = |needed, resources: Vec<Resource>| {
        needed == Access::NONE || resources.iter().all(&is_theirs)
    };
    decide_calls(inside, allows, work)
}

/// `allows` gets the access that each call needs, and the resources that it would use.
fn decide_calls<T: Send>(
    inside: &[PathBuf],
    allows: impl FnMut(Access, Vec<Resource>) -> bool,
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, Conduct)> {
    let (end_reader, end_writer) = io::pipe()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        // A filter holds for one thread and its children, and cannot be taken off again.
        let worker = scope.spawn(move || -> io::Result<T> {
            let _closed_at_end = end_writer;
            let listener = Listener::install()?;
            sender.send(listener).map_err(io::Error::other)?;
            Ok(work())
        });
        let conduct = match receiver.recv() {
            Ok(listener) => listener.serve(inside, allows, &end_reader),
            Err(_) => Ok(Conduct::default()),
        };
        match worker.join() {
            Ok(result) => Ok((result?, conduct?)),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}

/// The filter that holds the watched calls, and every call of a program for another processor.
fn filter() -> Option<BpfProgram> {
    // A call with an empty list of rules is held with any arguments.
    let mut held = BTreeMap::new();
    for call in calls::watched() {
        let mut rules = Vec::new();
        if let Some(position) = call.flags {
            for flag in WRITING_FLAGS {
                rules.push(flags_rule(position as u8, flag, flag).ok()?);
            }
        }
        held.insert(call.number, rules);
    }
    let architecture = std::env::consts::ARCH.try_into().ok()?;
    let placeholder = SeccompAction::KillProcess;
    let filter = SeccompFilter::new(held, SeccompAction::Allow, placeholder, architecture);
    let mut program: BpfProgram = filter.ok()?.try_into().ok()?;
    // seccompiler has no action that asks a supervisor, so it takes the placeholder's place.
    for instruction in &mut program {
        let is_return = u32::from(instruction.code) == libc::BPF_RET | libc::BPF_K;
        if is_return && instruction.k == libc::SECCOMP_RET_KILL_PROCESS {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    program.insert(0, bpf::skip_caching());
    Some(program)
}

/// The descriptor on which the held calls arrive. Once it is closed, all of them fail.
struct Listener {
    descriptor: OwnedFd,
    /// The thread that installed the filter. Its calls are mutest's own.
    own_thread: u32,
}

impl Listener {
    fn install() -> io::Result<Listener> {
        let program = FILTER.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        // A user without privileges may install a filter only after giving up setuid programs.
        let descriptor = install_filter(program).or_else(|_| {
            rustix::thread::set_no_new_privs(true)?;
            install_filter(program)
        })?;
        Ok(Listener {
            descriptor,
            own_thread: rustix::thread::gettid().as_raw_pid().unsigned_abs(),
        })
    }

    /// Answers calls until the other end of the pipe is closed.
    fn serve(
        self,
        inside: &[PathBuf],
        mut allows: impl FnMut(Access, Vec<Resource>) -> bool,
        end: &PipeReader,
    ) -> io::Result<Conduct> {
        let mut own_ports = OwnPorts::default();
        let mut conduct = Conduct::default();
        while self.awaits_call(end)? {
            let Some(request) = self.receive() else {
                continue;
            };
            let Consequences {
                excursion,
                resources,
            } = if request.pid == self.own_thread {
                Consequences::default()
            } else {
                Call::of(&request, inside, &mut own_ports).consequences()
            };
            let needed = excursion.as_ref().map_or(Access::NONE, Excursion::access);
            let is_allowed = allows(needed, resources);
            let has_answered = self.answer(&request, is_allowed)?;
            if has_answered && let Some(excursion) = excursion {
                record(&mut conduct, excursion, is_allowed);
            }
        }
        Ok(conduct)
    }

    /// Waits, and returns whether a call has arrived before the work has ended.
    fn awaits_call(&self, end: &PipeReader) -> io::Result<bool> {
        let mut descriptors = [
            PollFd::new(&self.descriptor, PollFlags::IN),
            PollFd::new(end, PollFlags::IN),
        ];
        rustix::io::retry_on_intr(|| poll(&mut descriptors, None))?;
        let [listener, end] = descriptors.map(|descriptor| descriptor.revents());
        Ok(listener.contains(PollFlags::IN) && end.is_empty())
    }

    /// The next held call, unless its process has died since.
    fn receive(&self) -> Option<libc::seccomp_notif> {
        // SAFETY: all zeros is a valid request, and is what the kernel expects.
        let mut request: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        let descriptor = self.descriptor.as_raw_fd();
        // SAFETY: the kernel fills in the request, which outlives the call.
        let status =
            unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request) };
        (status == 0).then_some(request)
    }

    /// Lets a call go on, or makes it fail. Returns whether the call was still waiting.
    fn answer(&self, request: &libc::seccomp_notif, is_allowed: bool) -> io::Result<bool> {
        let mut response = libc::seccomp_notif_resp {
            id: request.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        if is_allowed {
            response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        } else {
            response.error = -libc::EACCES;
        }
        let descriptor = self.descriptor.as_raw_fd();
        let sent = rustix::io::retry_on_intr(|| {
            // SAFETY: the kernel only reads the response, which outlives the call.
            let status = unsafe {
                libc::ioctl(
                    descriptor,
                    libc::SECCOMP_IOCTL_NOTIF_SEND,
                    &raw const response,
                )
            };
            match status {
                0 => Ok(()),
                _ => Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)),
            }
        });
        match sent {
            Ok(()) => Ok(true),
            Err(Errno::NOENT) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

/// Installs a filter for this thread, and returns the descriptor for its supervisor.
fn install_filter(program: &BpfProgram) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut().cast(),
    };
    // Without the second flag, some kernels slow the process down to guard against Spectre.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let operation = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel checks and copies the program, which outlives the call.
    let descriptor =
        unsafe { libc::syscall(libc::SYS_seccomp, operation, flags, &raw const program) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) })
}

fn record(conduct: &mut Conduct, excursion: Excursion, is_allowed: bool) {
    if !is_allowed {
        conduct.denied.get_or_insert_with(|| excursion.to_string());
        return;
    }
    conduct.access = conduct.access.union(excursion.access());
    if let Excursion::Write(path) = excursion
        && conduct.written.len() < MOST_PATHS
        && !conduct.written.contains(&path)
    {
        conduct.written.push(path);
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "these files are the test's own")]
mod tests {
    use super::*;
    use std::fs;
    use std::net::{TcpListener, TcpStream, UdpSocket};
    use std::os::unix::net::{UnixListener, UnixStream};
    use std::process::Command;

    /// A folder `inside`, in which scripts run, beside a folder `outside` that holds `file`.
    struct Folders(tempfile::TempDir);

    impl Folders {
        fn new() -> Folders {
            let top = tempfile::tempdir().unwrap();
            fs::create_dir(top.path().join("inside")).unwrap();
            fs::create_dir(top.path().join("outside")).unwrap();
            fs::write(top.path().join("outside/file"), "precious").unwrap();
            Folders(top)
        }

        fn run(&self, allowed: Access, script: &str) -> Conduct {
            let inside = [self.0.path().join("inside").canonicalize().unwrap()];
            let mut command = Command::new("bash");
            command.current_dir(&inside[0]).args(["-c", script]);
            let (output, conduct) = supervise(&inside, allowed, || command.output()).unwrap();
            let output = output.unwrap();
            let was_denied = conduct.denied.is_some();
            assert_eq!(output.status.success(), !was_denied, "{script}: {output:?}");
            conduct
        }
    }

    #[test]
    fn no_kind_of_write_gets_out_and_each_is_noticed() {
        assert!(can_supervise());
        let folders = Folders::new();
        for script in [
            "rm ../outside/file",
            "rm -r ../outside",
            "echo x >> ../outside/file",
            "mv ../outside/file here",
            "touch mine && mv mine ../outside/new",
            "mkdir -p ../outside/new/deep",
            "chmod 0 ../outside/file",
            "ln ../outside/file hard",
            "ln -s ../outside soft && rm soft/file",
            "ln -s ../outside/new dangling && echo x > dangling",
        ] {
            let denied = folders.run(Access::NONE, script).denied;
            assert!(denied.unwrap().contains("outside"), "{script}");
        }
        let outside = folders.0.path().join("outside");
        assert_eq!(outside.read_dir().unwrap().count(), 1);
        assert_eq!(fs::read(outside.join("file")).unwrap(), b"precious");
    }

    #[test]
    fn work_inside_needs_no_access() {
        let script = "set -e; mkdir -p a/b ../outside; cp ../outside/file a; chmod 600 a/file
            mv a/file .; ln -s ../outside link; rm -rf a link ../outside/missing
            echo > /dev/null; echo > /dev/stderr; sleep 9 & kill $!";
        let conduct = Folders::new().run(Access::NONE, script);
        assert_eq!(conduct.denied, None);
    }

    #[test]
    fn each_kind_of_access_is_observed_and_allowed_by_itself() {
        let folders = Folders::new();
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let connect = format!("echo > /dev/tcp/127.0.0.1/{port}");
        let write = "touch ../outside/file";

        let of_connecting = folders.run(Access::ALL, &connect).access;
        let of_writing = folders.run(Access::ALL, write).access;
        assert!(of_connecting.sockets && of_writing.files);
        assert!(folders.run(of_connecting, &connect).denied.is_none());
        assert!(folders.run(of_connecting, write).denied.is_some());
        assert!(folders.run(of_writing, &connect).denied.is_some());
    }

    /// The resources that a thread uses which calls `work`.
    fn resources_of(work: impl FnOnce() + Send) -> Vec<Resource> {
        let mut resources = Vec::new();
        let in_new_thread = || std::thread::scope(|scope| drop(scope.spawn(work)));
        let on_use = |resource| resources.push(resource);
        observe(&[], Access::ALL, on_use, in_new_thread).unwrap();
        resources
    }

    #[test]
    fn a_port_that_the_system_chose_is_no_resource_but_any_other_is() {
        let serves_itself = resources_of(|| {
            let server = TcpListener::bind("localhost:0").unwrap();
            TcpStream::connect(server.local_addr().unwrap()).unwrap();
        });
        assert_eq!(serves_itself, []);

        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = server.local_addr().unwrap();
        let connects = resources_of(|| drop(TcpStream::connect(address).unwrap()));
        assert_eq!(connects, [Resource::TcpServer(address.port())]);
        let binds = resources_of(|| drop(TcpListener::bind(address).unwrap_err()));
        assert_eq!(binds, [Resource::Port(address.port())]);
        let may_send = resources_of(|| drop(UdpSocket::bind("127.0.0.1:0").unwrap()));
        assert_eq!(may_send, [Resource::Unknown]);
    }

    #[test]
    fn both_ends_of_a_rename_and_the_socket_of_a_server_are_resources() {
        let folders = Folders::new();
        let outside = folders.0.path().join("outside").canonicalize().unwrap();
        let [old, new, socket] = ["file", "new", "socket"].map(|name| outside.join(name));
        let _server = UnixListener::bind(&socket).unwrap();
        let used = resources_of(|| {
            fs::rename(&old, &new).unwrap();
            UnixStream::connect(&socket).unwrap();
        });
        let expected = [
            Resource::File(old),
            Resource::File(new),
            Resource::UnixServer(socket),
        ];
        assert_eq!(used, expected);
    }

    #[test]
    fn a_file_that_is_only_read_is_a_resource_once_it_is_locked() {
        let folders = Folders::new();
        let path = folders.0.path().join("outside/file");
        let open = || fs::File::open(&path).unwrap();
        assert_eq!(resources_of(|| drop(open())), []);
        let locked = resources_of(|| open().lock().unwrap());
        assert_eq!(locked, [Resource::File(path.canonicalize().unwrap())]);
    }

    #[test]
    fn a_process_of_another_job_gets_no_signal() {
        use std::os::unix::process::CommandExt;

        let mut sleeper = Command::new("sleep");
        let mut sleeper = sleeper.arg("20").process_group(0).spawn().unwrap();
        let conduct = Folders::new().run(Access::NONE, &format!("kill {}", sleeper.id()));
        let has_ended = sleeper.try_wait().unwrap().is_some();
        sleeper.kill().unwrap();
        sleeper.wait().unwrap();
        assert!(conduct.denied.is_some() && !has_ended);
    }
}
