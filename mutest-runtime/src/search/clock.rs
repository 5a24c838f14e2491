//! Stops the time of day, so that the search can be repeated, and moves it, to show which results depend on it.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Zero while the clock runs.
static STOPPED_AT: AtomicI64 = AtomicI64::new(0);

pub(super) fn stop_at(seconds: i64) {
    STOPPED_AT.store(seconds, Relaxed);
}

/// What a test binary needs once: the test that serves, and its own `clock_gettime`, which the
/// linker prefers to libc's.
#[doc(hidden)]
#[macro_export]
macro_rules! __search_entry {
    ($name:ident) => {
        #[test]
        fn $name() {
            $crate::search::serve()
        }

        #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
        const _: () = {
            #[no_mangle]
            unsafe extern "C" fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32 {
                unsafe { $crate::search::clock::read(clock, time) }
            }
        };
    };
}

/// # Safety
/// `time` must point to a `timespec`.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub unsafe fn read(clock: i32, time: *mut [i64; 2]) -> i32 {
    use std::ffi::{c_char, c_void};
    type Read = unsafe extern "C" fn(i32, *mut [i64; 2]) -> i32;
    extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<Read>;
    }
    const TIME_OF_DAY: [i32; 2] = [0, 5];
    const NEXT_LIBRARY: *mut c_void = -1_isize as *mut c_void;
    static LIBC: once_cell::sync::Lazy<Option<Read>> =
        // SAFETY: the name ends in a null, and libc's function of that name has this signature.
        once_cell::sync::Lazy::new(|| unsafe {
            dlsym(NEXT_LIBRARY, c"clock_gettime".as_ptr())
        });
    let stopped_at = STOPPED_AT.load(Relaxed);
    match *LIBC {
        Some(read) if stopped_at == 0 || !TIME_OF_DAY.contains(&clock) => read(clock, time),
        _ => {
            time.write([stopped_at, stopped_at % 1000 * 1_000_003 % 1_000_000_000]);
            0
        }
    }
}
