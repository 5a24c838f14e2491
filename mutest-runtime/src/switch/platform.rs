//! All that the switch needs from the operating system.

use std::ffi::c_int;

/// Has the hook run when the process exits normally.
pub fn at_exit(hook: extern "C" fn()) {
    extern "C" {
        fn atexit(hook: extern "C" fn()) -> c_int;
    }
    // SAFETY: the hook is a function of this binary, which stays loaded until the hook has run.
    unsafe { atexit(hook) };
}

/// The instructions of the nearest ancestor, for a child whose environment a test has cleared.
/// Only Linux has these files; elsewhere the first read fails.
pub fn instructions_of_ancestors() -> Option<String> {
    let prefix = format!("{}=", mutest_protocol::instructions::VARIABLE);
    let mut process = "self".to_owned();
    loop {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        process = parent.trim().to_owned();
        let bytes = std::fs::read(format!("/proc/{process}/environ")).ok()?;
        let environment = String::from_utf8_lossy(&bytes);
        let mut variables = environment.split('\0');
        if let Some(instructions) = variables.find_map(|entry| entry.strip_prefix(&prefix)) {
            return Some(instructions.to_owned());
        }
    }
}

/// Installs the runner's seccomp filters, under which a test can touch nothing outside its process.
/// Returns whether that worked.
///
/// The C functions are declared here, since a crate for them would be linked into the user's tests.
#[cfg(target_os = "linux")]
pub fn enter_sandbox(filters: &[Vec<u64>], on_breach: extern "C" fn(c_int)) -> bool {
    use std::ffi::c_ulong;

    /// The kernel's `struct sock_fprog`.
    #[repr(C)]
    struct Program {
        length: u16,
        instructions: *const u64,
    }

    extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
        fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    }

    const SIGSYS: c_int = 31;
    const SET_SECCOMP: c_int = 22;
    const SET_NO_NEW_PRIVILEGES: c_int = 38;
    const FILTER_MODE: c_ulong = 2;
    const ON: c_ulong = 1;
    const UNUSED: c_ulong = 0;

    // SAFETY: the kernel checks and copies each program, which outlives its call.
    unsafe {
        signal(SIGSYS, on_breach);
        let install = |filter: &Vec<u64>| {
            let filter: Vec<u64> = filter.iter().copied().map(with_own_process).collect();
            let program = Program {
                length: filter.len() as u16,
                instructions: filter.as_ptr(),
            };
            prctl(SET_SECCOMP, FILTER_MODE, &raw const program) == 0
        };
        prctl(SET_NO_NEW_PRIVILEGES, ON, UNUSED, UNUSED, UNUSED) == 0 && filters.iter().all(install)
    }
}

/// Puts this process's id into a BPF instruction that has the placeholder for it. The operand is the
/// upper half of an instruction.
#[cfg(target_os = "linux")]
fn with_own_process(instruction: u64) -> u64 {
    if instruction >> 32 != u64::from(mutest_protocol::instructions::OWN_PROCESS) {
        return instruction;
    }
    let operation = instruction & u64::from(u32::MAX);
    (u64::from(std::process::id()) << 32) | operation
}

/// Only Linux has seccomp.
#[cfg(not(target_os = "linux"))]
pub fn enter_sandbox(_: &[Vec<u64>], _: extern "C" fn(c_int)) -> bool {
    false
}

/// Ends the process from a signal handler.
pub fn exit_at_once() -> ! {
    extern "C" {
        fn _exit(code: c_int) -> !;
    }
    // SAFETY: it takes no pointer, and does not return.
    unsafe { _exit(1) }
}
