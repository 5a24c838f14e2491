//! The seccomp filters under which a test can change nothing outside its own process.
//!
//! A test that passes under these filters cannot collide with another test, so its kills need not
//! be confirmed by running it alone.

use super::bpf;
use libc::*;
use mutest_protocol::instructions::OWN_PROCESS;
use seccompiler::SeccompAction::{Allow, Errno, Trap};
use seccompiler::{
    BackendError, BpfProgram, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};
use std::collections::BTreeMap;

/// The system calls that are allowed with any arguments.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    // Descriptors that the process already has, or that lead only to itself.
    SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_lseek, SYS_close, SYS_fcntl,
    SYS_eventfd2, SYS_pipe2, SYS_socketpair,
    // Looking at files.
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_getcwd, SYS_readlinkat, SYS_getdents64, SYS_faccessat,
    // Memory.
    SYS_mmap, SYS_munmap, SYS_mprotect, SYS_brk, SYS_mremap, SYS_madvise,
    // Signals.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
    SYS_restart_syscall,
    // Waiting.
    SYS_futex, SYS_sched_yield, SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll, SYS_epoll_create1,
    SYS_epoll_ctl, SYS_epoll_pwait,
    // The life of a thread or of the process.
    SYS_set_robust_list, SYS_rseq, SYS_prctl, SYS_exit, SYS_exit_group,
    // Questions about the process and the system.
    SYS_sched_getaffinity, SYS_clock_gettime, SYS_getrandom, SYS_getpid, SYS_gettid, SYS_getuid,
    SYS_geteuid, SYS_uname,
];

/// Older forms of the harmless calls, which newer processors lack.
#[cfg(target_arch = "x86_64")]
const HARMLESS_LEGACY: &[c_long] = &[
    SYS_poll,
    SYS_epoll_wait,
    SYS_readlink,
    SYS_access,
    SYS_stat,
    SYS_lstat,
];
#[cfg(not(target_arch = "x86_64"))]
const HARMLESS_LEGACY: &[c_long] = &[];

/// The requests of `ioctl` that ask about a descriptor, or change only this process's use of it.
const HARMLESS_REQUESTS: [Ioctl; 7] = [
    TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX,
];

/// The position of the request among the arguments of `ioctl`.
const IOCTL_REQUEST: u8 = 1;
/// The position of the process among the arguments of `tgkill` and of `prlimit64`.
const TARGET_PROCESS: u8 = 0;
/// The id by which `prlimit64` means its caller.
const CALLER: c_int = 0;
/// The mask that compares a whole argument.
const ALL_BITS: c_int = -1;
/// The position of the flags among the arguments of `openat`.
const OPENAT_FLAGS: u8 = 2;
/// The position of the flags among the arguments of `clone`.
const CLONE_FLAGS: u8 = 0;

/// The filters, in the form of `Instructions::sandbox`.
pub fn sandbox() -> Vec<Vec<u64>> {
    match program() {
        Ok(program) => vec![program.iter().map(encode).collect()],
        Err(_) => Vec::new(),
    }
}

/// Packs one BPF instruction into a number, with its first field in the lowest bits.
fn encode(instruction: &sock_filter) -> u64 {
    u64::from(instruction.code)
        | u64::from(instruction.jt) << 16
        | u64::from(instruction.jf) << 24
        | u64::from(instruction.k) << 32
}

/// A filter that raises `SIGSYS` at any call that is not known to be harmless.
fn program() -> Result<BpfProgram, BackendError> {
    let mut program = vec![bpf::skip_caching()];
    program.extend(bpf::answer(&[HARMLESS, HARMLESS_LEGACY].concat(), Allow));
    // No filter can read the flags of `clone3`. This answer makes libc use `clone` instead.
    program.extend(bpf::answer(&[SYS_clone3], Errno(ENOSYS as u32)));
    program.extend(checks_of_arguments()?);
    Ok(program)
}

/// A filter that allows the calls which are harmless with some arguments, and no others.
fn checks_of_arguments() -> Result<BpfProgram, BackendError> {
    let mut allowed = BTreeMap::new();
    let only_reads = flags_rule(OPENAT_FLAGS, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, 0)?;
    allowed.insert(SYS_openat, vec![only_reads]);
    let only_threads = flags_rule(CLONE_FLAGS, CLONE_THREAD, CLONE_THREAD)?;
    allowed.insert(SYS_clone, vec![only_threads]);
    let only_own_threads = flags_rule(TARGET_PROCESS, ALL_BITS, OWN_PROCESS as c_int)?;
    allowed.insert(SYS_tgkill, vec![only_own_threads]);
    let only_own_limits = flags_rule(TARGET_PROCESS, ALL_BITS, CALLER)?;
    allowed.insert(SYS_prlimit64, vec![only_own_limits]);
    let requests = HARMLESS_REQUESTS.iter();
    let requests = requests.map(|&request| flags_rule(IOCTL_REQUEST, ALL_BITS, request as c_int));
    allowed.insert(SYS_ioctl, requests.collect::<Result<_, _>>()?);
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(allowed, Trap, Allow, architecture)?.try_into()
}

/// A rule that holds if the bits of `mask` in the argument at `position` are `wanted`.
pub(super) fn flags_rule(
    position: u8,
    mask: c_int,
    wanted: c_int,
) -> Result<SeccompRule, BackendError> {
    let comparison = SeccompCmpOp::MaskedEq(u64::from(mask.cast_unsigned()));
    let wanted = u64::from(wanted.cast_unsigned());
    let condition = SeccompCondition::new(position, SeccompCmpArgLen::Dword, comparison, wanted)?;
    SeccompRule::new(vec![condition])
}
