//! The seccomp filter under which a test can change nothing outside its own process. A test that
//! passes under it cannot collide with another, so its kills need no turn alone.

const LOAD: u16 = 0x20;
const IF_EQUAL: u16 = 0x15;
const IF_ANY_BIT: u16 = 0x45;
const RETURN: u16 = 0x06;

/// The filter in the form of `protocol::ORDERS`, on the processors whose calls are listed here.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
pub fn seal() -> Option<String> {
    use libc::*;
    #[rustfmt::skip]
    let common = [
        SYS_write, SYS_futex, SYS_mmap, SYS_munmap, SYS_mprotect, SYS_brk, SYS_mremap, SYS_madvise, SYS_read,
        SYS_readv, SYS_writev, SYS_pread64, SYS_lseek, SYS_close, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_getcwd,
        SYS_readlinkat, SYS_getdents64, SYS_faccessat, SYS_fcntl, SYS_ioctl, SYS_rt_sigaction, SYS_rt_sigprocmask,
        SYS_rt_sigreturn, SYS_sigaltstack, SYS_sched_yield, SYS_sched_getaffinity, SYS_nanosleep, SYS_clock_nanosleep,
        SYS_clock_gettime, SYS_getrandom, SYS_getpid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_tgkill, SYS_exit,
        SYS_exit_group, SYS_set_robust_list, SYS_rseq, SYS_prctl, SYS_prlimit64, SYS_ppoll, SYS_epoll_create1,
        SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_pipe2, SYS_socketpair, SYS_uname, SYS_restart_syscall,
    ];
    #[cfg(target_arch = "x86_64")]
    let older = [SYS_poll, SYS_epoll_wait, SYS_readlink, SYS_access, SYS_stat, SYS_lstat];
    #[cfg(not(target_arch = "x86_64"))]
    let older = [];
    let harmless: Vec<c_long> = common.into_iter().chain(older).collect();

    let (allow, trap) = (step(RETURN, 0, 0, SECCOMP_RET_ALLOW), step(RETURN, 0, 0, SECCOMP_RET_TRAP));
    let unless = |call: c_long, skip: u8| step(IF_EQUAL, 0, skip, call as u32);
    let argument = |index: u32| step(LOAD, 0, 0, 16 + 8 * index);
    let any_bit = |bits: c_int| step(IF_ANY_BIT, 0, 1, bits as u32);
    let mut program = vec![step(LOAD, 0, 0, 0)];
    program.extend([unless(SYS_openat, 4), argument(2), any_bit(O_WRONLY | O_RDWR | O_CREAT | O_TRUNC), trap, allow]);
    program.extend([unless(SYS_clone, 4), argument(0), any_bit(CLONE_THREAD), allow, trap]);
    // A filter cannot read the flags of `clone3`. Told that it is missing, libc uses `clone`.
    program.extend([unless(SYS_clone3, 1), step(RETURN, 0, 0, SECCOMP_RET_ERRNO | ENOSYS as u32)]);
    let to_the_end = (1..=harmless.len() as u8).rev();
    program.extend(harmless.iter().zip(to_the_end).map(|(&call, skip)| step(IF_EQUAL, skip, 0, call as u32)));
    program.extend([trap, allow]);
    Some(program.iter().map(|word| format!("{word:x}")).collect::<Vec<_>>().join(","))
}

#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
pub fn seal() -> Option<String> {
    None
}

/// One `sock_filter`: what to do, how many steps to skip if it holds and if not, and its operand.
fn step(code: u16, if_so: u8, if_not: u8, operand: u32) -> u64 {
    u64::from(code) | u64::from(if_so) << 16 | u64::from(if_not) << 24 | u64::from(operand) << 32
}
