//! This process's link to the runner, which consists of its instructions and its log.
//!
//! The link is made before `main`, so that a test may clear its environment or change directory.

use super::{inspect, log_file, platform, registry};
use mutest_protocol::event::{Event, SIGNATURE};
use mutest_protocol::instructions::{self, Instructions, Mode};
use once_cell::sync::OnceCell;
use std::fs::File;

/// It is empty until [`before_main`] has run, and holds `None` if no instructions arrived.
static LINK: OnceCell<Option<Link>> = OnceCell::new();
/// The bytes by which the runner recognises a binary that links the switch.
static FLIPPED_SIGNATURE: [u8; 16] = (!SIGNATURE).to_le_bytes();

// The number puts this before the constructors of the user's crates, which may run mutated code.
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

/// Whether this process is connected to the runner.
pub enum Connection {
    /// The calling code runs before the link is made, as the program's allocator may.
    NotYetMade,
    /// No instructions arrived, so the runner cannot know what this process reaches.
    Missing,
    Made(&'static Instructions),
}

pub fn connection() -> Connection {
    match LINK.get() {
        None => Connection::NotYetMade,
        Some(None) => Connection::Missing,
        Some(Some(link)) => Connection::Made(&link.instructions),
    }
}

/// Sends an event to the runner, if this process is connected.
pub fn log(event: Event) {
    if let Some(Some(link)) = LINK.get() {
        log_file::append(&link.log, event);
    }
}

extern "C" fn before_main() {
    // This keeps the linker from dropping the signature.
    std::hint::black_box(&FLIPPED_SIGNATURE);
    let Some(link) = LINK.get_or_init(connect) else {
        return;
    };
    let instructions = &link.instructions;
    if let Mode::Inspect { function, .. } = instructions.mode {
        inspect::start(function);
    }
    registry::open_report(&instructions.registry);
    let filters = &instructions.sandbox;
    let is_sandboxed = !filters.is_empty() && platform::enter_sandbox(filters, on_breach);
    log(Event::Connected { is_sandboxed });
}

fn connect() -> Option<Link> {
    let own = std::env::var(instructions::VARIABLE).ok();
    let text = own.or_else(platform::instructions_of_ancestors)?;
    let instructions = Instructions::parse(&text)?;
    let log = File::options().append(true).open(&instructions.log).ok()?;
    Some(Link { instructions, log })
}

/// Handles the signal that the kernel sends for a system call which the sandbox forbids.
extern "C" fn on_breach(_signal: std::ffi::c_int) {
    log(Event::Breached);
    platform::exit_at_once()
}
