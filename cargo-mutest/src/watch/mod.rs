//! Runs again on each save, and tells what is different.

mod news;
pub mod preview;
mod saves;

pub use news::News;
pub use saves::{Saved, Saves};

use crate::console;
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text::count;
use mutest_engine::os::interrupt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How long a wait for a save lasts before it looks whether it should end.
const TIMEOUT: Duration = Duration::from_millis(20);

/// Goes on until Ctrl-C. A run that fails is shown, since the next save may mend it.
pub fn on_each_save(mut saves: Saves, run: &mut dyn FnMut(&[Saved]) -> Result<()>) -> Result<Exit> {
    let mut changed = Vec::new();
    loop {
        interrupt::set_cancelled(false);
        let is_running = AtomicBool::new(true);
        changed = std::thread::scope(|scope| {
            let meanwhile = scope.spawn(|| {
                let changed = next_save(&mut saves, || is_running.load(Ordering::Relaxed));
                interrupt::set_cancelled(is_running.load(Ordering::Relaxed));
                changed
            });
            // A panic must end the other thread too.
            let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&changed)));
            is_running.store(false, Ordering::Relaxed);
            if let Ok(Err(error)) = ended
                && interrupt::check().is_ok()
            {
                console::error(&error);
            }
            meanwhile
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        if changed.is_empty() && !interrupt::is_interrupted() {
            console::step("Waiting", "for a save; Ctrl-C ends");
            changed = next_save(&mut saves, || true)?;
        }
        let Some(first) = changed.first().filter(|_| !interrupt::is_interrupted()) else {
            return Ok(Exit::Interrupted);
        };
        let more = if changed.len() > 1 {
            format!(" and {}", count(changed.len() - 1, "other file"))
        } else {
            String::new()
        };
        console::print("");
        console::step("Saved", &format!("{}{more}", first.path.display()));
    }
}

/// The files that have changed, or none if the wait was ended.
fn next_save(saves: &mut Saves, goes_on: impl Fn() -> bool) -> Result<Vec<Saved>> {
    let mut changed = Vec::new();
    while changed.is_empty() && goes_on() && !interrupt::is_interrupted() {
        changed = saves.wait(TIMEOUT)?;
    }
    Ok(changed)
}
