//! All that the switch needs from the operating system.

use super::orders::Orders;

extern "C" fn before_main() {
    Orders::receive();
}

// The number puts it before the constructors of the user's crates, which may run mutated code.
#[used]
#[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(windows, link_section = ".CRT$XCT")]
#[cfg_attr(not(any(target_vendor = "apple", windows)), link_section = ".init_array.00101")]
static BEFORE_MAIN: extern "C" fn() = before_main;

/// The orders of the nearest ancestor, for a child whose environment a test has cleared.
/// Only Linux has these files; elsewhere the first read fails.
pub fn orders_of_ancestors() -> Option<String> {
    let prefix = format!("{}=", super::protocol::ORDERS);
    let mut process = "self".to_owned();
    loop {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        process = parent.trim().to_owned();
        let variables = std::fs::read(format!("/proc/{process}/environ")).ok()?;
        let variables = String::from_utf8_lossy(&variables);
        let mut variables = variables.split('\0');
        if let Some(orders) = variables.find_map(|entry| entry.strip_prefix(&prefix)) {
            return Some(orders.to_owned());
        }
    }
}

/// Installs the runner's seccomp filter, under which a test can touch nothing outside its process.
#[cfg(target_os = "linux")]
pub fn seal(filter: &str) -> bool {
    use std::ffi::{c_int, c_ulong};

    #[repr(C)]
    struct Program(u16, *const u64);

    extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
        fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
        fn _exit(code: c_int) -> !;
    }

    extern "C" fn on_breach(_: c_int) {
        if let Some(orders) = Orders::get() {
            orders.log(format_args!("{}", super::protocol::BREACHED));
        }
        // SAFETY: `_exit` may be called from a signal handler.
        unsafe { _exit(1) }
    }

    const SIGSYS: c_int = 31;
    const SET_SECCOMP: c_int = 22;
    const SET_NO_NEW_PRIVILEGES: c_int = 38;
    const FILTER_MODE: c_ulong = 2;
    const ON: c_ulong = 1;
    const UNUSED: c_ulong = 0;

    let words = filter.split(',').map(|word| u64::from_str_radix(word, 16));
    let Ok(words) = words.collect::<Result<Vec<u64>, _>>() else {
        return false;
    };
    let program = Program(words.len() as u16, words.as_ptr());
    // SAFETY: the kernel checks and copies the program, which outlives the call.
    unsafe {
        signal(SIGSYS, on_breach);
        prctl(SET_NO_NEW_PRIVILEGES, ON, UNUSED, UNUSED, UNUSED) == 0
            && prctl(SET_SECCOMP, FILTER_MODE, &raw const program) == 0
    }
}

#[cfg(not(target_os = "linux"))]
pub fn seal(_filter: &str) -> bool {
    false
}
