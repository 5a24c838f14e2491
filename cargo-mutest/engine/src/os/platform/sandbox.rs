//! The seccomp filters under which a test can change nothing outside its own process. A test that
//! passes under them cannot collide with another, so its kills need no turn alone.

use libc::*;
use seccompiler::SeccompAction::{Allow, Errno, Trap};
use seccompiler::{
    BpfProgram, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};
use std::collections::BTreeMap;

#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    SYS_write, SYS_futex, SYS_mmap, SYS_munmap, SYS_mprotect, SYS_brk, SYS_mremap, SYS_madvise, SYS_read,
    SYS_readv, SYS_writev, SYS_pread64, SYS_lseek, SYS_close, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_getcwd,
    SYS_readlinkat, SYS_getdents64, SYS_faccessat, SYS_fcntl, SYS_ioctl, SYS_rt_sigaction, SYS_rt_sigprocmask,
    SYS_rt_sigreturn, SYS_sigaltstack, SYS_sched_yield, SYS_sched_getaffinity, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_clock_gettime, SYS_getrandom, SYS_getpid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_tgkill, SYS_exit,
    SYS_exit_group, SYS_set_robust_list, SYS_rseq, SYS_prctl, SYS_prlimit64, SYS_ppoll, SYS_epoll_create1,
    SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_pipe2, SYS_socketpair, SYS_uname, SYS_restart_syscall,
];
#[cfg(target_arch = "x86_64")]
const OLDER: &[c_long] = &[
    SYS_poll,
    SYS_epoll_wait,
    SYS_readlink,
    SYS_access,
    SYS_stat,
    SYS_lstat,
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[];

/// In the form of `Instructions::sandbox`. There are none on a processor that seccompiler does not know.
pub fn sandbox() -> Vec<Vec<u64>> {
    let word = |sock_filter { code, jt, jf, k }| {
        u64::from(code) | u64::from(jt) << 16 | u64::from(jf) << 24 | u64::from(k) << 32
    };
    filters()
        .into_iter()
        .flatten()
        .map(|program| program.into_iter().map(word).collect())
        .collect()
}

fn filters() -> Result<[BpfProgram; 2], seccompiler::BackendError> {
    let architecture = std::env::consts::ARCH.try_into()?;
    let flags = |argument: u8, mask: c_int, wanted: c_int| {
        let test = SeccompCmpOp::MaskedEq(mask as u64);
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            test,
            wanted as u64,
        )?])
    };
    let mut allowed: BTreeMap<_, _> = HARMLESS
        .iter()
        .chain(OLDER)
        .map(|&call| (call, Vec::new()))
        .collect();
    allowed.insert(
        SYS_openat,
        vec![flags(2, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, 0)?],
    );
    allowed.insert(SYS_clone, vec![flags(0, CLONE_THREAD, CLONE_THREAD)?]);
    // A filter cannot read the flags of `clone3`. Told by the other that it is missing, libc uses `clone`.
    allowed.insert(SYS_clone3, Vec::new());
    let missing = SeccompFilter::new(
        [(SYS_clone3, Vec::new())].into(),
        Allow,
        Errno(ENOSYS as u32),
        architecture,
    )?;
    Ok([
        missing.try_into()?,
        SeccompFilter::new(allowed, Trap, Allow, architecture)?.try_into()?,
    ])
}
