//! Stops the time of day, so that a search can be repeated, and moves it, to show which results
//! depend on it.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// The value of [`STOPPED_AT`] while the clock runs.
const RUNNING: i64 = 0;
/// The time of day in seconds since 1970.
static STOPPED_AT: AtomicI64 = AtomicI64::new(RUNNING);

pub(super) fn stop_at(seconds: i64) {
    STOPPED_AT.store(seconds, Relaxed);
}

/// Defines what a test binary needs once: the test that serves requests, and a `clock_gettime` of
/// its own, which the linker prefers to libc's.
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
            unsafe extern "C" fn clock_gettime(
                clock: i32,
                time: *mut $crate::search::clock::linux::Timespec,
            ) -> i32 {
                unsafe { $crate::search::clock::linux::read(clock, time) }
            }
        };
    };
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub mod linux {
    use super::{Relaxed, RUNNING, STOPPED_AT};
    use once_cell::sync::Lazy;
    use std::ffi::{c_char, c_void};

    const CLOCK_REALTIME: i32 = 0;
    const CLOCK_REALTIME_COARSE: i32 = 5;
    /// Has `dlsym` search the libraries that come after this binary.
    const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;
    const SUCCESS: i32 = 0;

    /// C's `struct timespec`.
    #[repr(C)]
    pub struct Timespec {
        seconds: i64,
        nanoseconds: i64,
    }

    type ClockGettime = unsafe extern "C" fn(i32, *mut Timespec) -> i32;

    extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<ClockGettime>;
    }

    static REAL_CLOCK_GETTIME: Lazy<Option<ClockGettime>> = Lazy::new(|| {
        // SAFETY: the name ends in a null, and libc's function of that name has this signature.
        unsafe { dlsym(RTLD_NEXT, c"clock_gettime".as_ptr()) }
    });

    /// Does what `clock_gettime` does, except that the time of day may stand still.
    ///
    /// # Safety
    /// `time` must be valid for writing.
    pub unsafe fn read(clock: i32, time: *mut Timespec) -> i32 {
        let seconds = STOPPED_AT.load(Relaxed);
        let is_time_of_day = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
        let is_stopped = is_time_of_day && seconds != RUNNING;
        if let Some(real) = REAL_CLOCK_GETTIME.filter(|_| !is_stopped) {
            return real(clock, time);
        }
        // The fraction varies with the seconds, to show results that depend only on the fraction.
        let nanoseconds = seconds % 1000 * 1_000_003 % 1_000_000_000;
        time.write(Timespec {
            seconds,
            nanoseconds,
        });
        SUCCESS
    }
}
