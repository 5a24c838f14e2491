//! Records that a run should stop. Long steps call [`check`] often, and end with its error.

use crate::model::exit::{Exit, Stop};
use anyhow::{Context, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// How long the run has to stop by itself after a second signal.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static CANCELLED: AtomicBool = AtomicBool::new(false);

/// From now on, Ctrl-C asks the run to stop instead of ending the process.
pub fn install_handler() -> Result<()> {
    ctrlc::set_handler(on_signal).context("cannot handle Ctrl-C")
}

/// The first signal only sets a flag. A second one ends a run that is not checking the flag, as
/// while it reads a diff from its input. The guardian process then cleans up.
fn on_signal() {
    let is_repeated = INTERRUPTED.swap(true, Relaxed);
    if is_repeated {
        std::thread::sleep(GRACE_PERIOD);
        std::process::exit(Exit::Interrupted.code().into());
    }
}

/// Asks the run to stop as Ctrl-C does, or withdraws that request.
pub fn set_cancelled(is_cancelled: bool) {
    CANCELLED.store(is_cancelled, Relaxed);
}

/// Whether a signal has arrived. A call of [`set_cancelled`] does not count.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Fails with [`Stop::Interrupted`] if the run has been interrupted or cancelled.
pub fn check() -> Result<()> {
    if is_interrupted() || CANCELLED.load(Relaxed) {
        return Err(Stop::Interrupted.into());
    }
    Ok(())
}

/// Forgets a signal, for a command that has stopped one step and needs more steps to keep its
/// results.
pub fn forget() {
    INTERRUPTED.store(false, Relaxed);
}
