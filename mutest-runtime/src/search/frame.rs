//! Runs a scenario inside a function that has its parent's test attribute.
//!
//! An attribute such as `#[tokio::test]` turns its function into one that takes and returns nothing.
//! The inputs and the result therefore pass through statics. Trials run one at a time.

use super::views::Sight;
use super::{invalid, Inputs};
use std::sync::Mutex;

static INPUTS: Mutex<Option<Inputs>> = Mutex::new(None);
static SIGHT: Mutex<Option<Sight>> = Mutex::new(None);

/// Calls a test that begins with [`inputs`] and ends with [`finish`]. Some attributes have the test
/// return a `Result`, which says nothing more.
pub fn run<T>(inputs: Inputs, test: fn() -> T) -> Sight {
    *INPUTS.lock().unwrap() = Some(inputs);
    *SIGHT.lock().unwrap() = None;
    test();
    let sight = SIGHT.lock().unwrap().take();
    sight.unwrap_or_else(|| invalid())
}

pub fn inputs() -> Inputs {
    let inputs = *INPUTS.lock().unwrap();
    inputs.unwrap_or_else(|| invalid())
}

pub fn finish(sight: Sight) {
    *SIGHT.lock().unwrap() = Some(sight);
}

/// Defines an `fsync` and an `fdatasync` that do nothing, which the linker prefers to libc's. No
/// file outlives its trial, and SQLite would spend most of that trial waiting for the disk.
#[doc(hidden)]
#[macro_export]
macro_rules! __skip_flushes {
    () => {
        #[cfg(target_os = "linux")]
        const _: () = {
            #[no_mangle]
            extern "C" fn fsync(_descriptor: i32) -> i32 {
                0
            }

            #[no_mangle]
            extern "C" fn fdatasync(_descriptor: i32) -> i32 {
                0
            }
        };
    };
}
