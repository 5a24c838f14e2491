//! This process's link to the runner: its instructions, and its log. It is made before `main`, so that a
//! test may clear its environment or change directory.

use super::log_file::append;
use super::{inspect, platform, registry};
use mutest_protocol::event::{Event, SIGNATURE};
use mutest_protocol::instructions::{self, Instructions, Mode};
use once_cell::sync::OnceCell;
use std::fs::{File, OpenOptions};

/// It holds nothing if no instructions arrived, so that the runner cannot know what this process reaches.
static LINK: OnceCell<Option<Link>> = OnceCell::new();
static FLIPPED_SIGNATURE: [u8; 16] = (!SIGNATURE).to_le_bytes();

// The number puts it before the constructors of the user's crates, which may run mutated code.
#[used]
#[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(windows, link_section = ".CRT$XCT")]
#[cfg_attr(
    not(any(target_vendor = "apple", windows)),
    link_section = ".init_array.00101"
)]
static BEFORE_MAIN: extern "C" fn() = before_main;

struct Link {
    instructions: Instructions,
    log: File,
}

extern "C" fn before_main() {
    std::hint::black_box(&FLIPPED_SIGNATURE);
    let connect = || {
        let instructions = Instructions::parse(
            &std::env::var(instructions::VARIABLE)
                .ok()
                .or_else(platform::instructions_of_ancestors)?,
        )?;
        Some(Link {
            log: OpenOptions::new()
                .append(true)
                .open(&instructions.log)
                .ok()?,
            instructions,
        })
    };
    if let Some(Link { instructions, .. }) = LINK.get_or_init(connect) {
        if let Mode::Inspect { function, .. } = instructions.mode {
            inspect::start(function);
        }
        registry::open(&instructions.registry);
        let is_sandboxed = !instructions.sandbox.is_empty()
            && platform::enter_sandbox(&instructions.sandbox, on_breach);
        log(Event::Connected { is_sandboxed });
    }
}

extern "C" fn on_breach(_: std::ffi::c_int) {
    log(Event::Breached);
    platform::exit_at_once()
}

/// The outer `None` is for the code that runs before the link is made, such as the program's allocator.
pub fn instructions() -> Option<Option<&'static Instructions>> {
    Some(LINK.get()?.as_ref().map(|link| &link.instructions))
}

pub fn log(event: Event) {
    if let Some(Some(link)) = LINK.get() {
        append(&link.log, event);
    }
}
