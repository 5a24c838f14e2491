//! The loop of `cargo mutest watch`: starts a run on each save, and cancels the run before it.

mod edited;
mod news;
pub mod preview;
mod saves;
mod watched;

pub use news::{News, Occasion};
pub use saves::{SavedFile, Saves};

use crate::console;
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text::count;
use mutest_engine::os::interrupt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How often a wait for a save checks whether it should end.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Makes a run. It is given the files that have been saved since the last one began.
type Run<'a> = &'a mut dyn FnMut(&[SavedFile]) -> Result<()>;

/// Calls `run` at once, and again after each save, until Ctrl-C.
pub fn on_each_save(mut saves: Saves, run: Run<'_>) -> Result<Exit> {
    let mut saved = Vec::new();
    loop {
        saves.begin_run();
        saved = run_until_next_save(&mut saves, run, &saved)?;
        if saved.is_empty() {
            // The build may have read a file that was not watched, and that has changed since.
            saved = saves.look()?;
        }
        if saved.is_empty() && !interrupt::is_interrupted() {
            console::step("Waiting", "for a save; Ctrl-C ends");
            saved = wait_for_save(&mut saves, || true)?;
        }
        if saved.is_empty() || interrupt::is_interrupted() {
            return Ok(Exit::Interrupted);
        }
        let mut names = saved[0].path.display().to_string();
        if saved.len() > 1 {
            names += &format!(" and {}", count(saved.len() - 1, "other file"));
        }
        console::print("");
        console::step("Saved", &names);
    }
}

/// Makes one run, while another thread waits for a save that cancels it. Returns the files of that
/// save, or none if the run ended first. A run's error is only shown, since a save may mend it.
fn run_until_next_save(
    saves: &mut Saves,
    run: Run<'_>,
    saved: &[SavedFile],
) -> Result<Vec<SavedFile>> {
    interrupt::set_cancelled(false);
    let is_running = AtomicBool::new(true);
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            let next = wait_for_save(saves, || is_running.load(Ordering::Relaxed));
            interrupt::set_cancelled(is_running.load(Ordering::Relaxed));
            next
        });
        // Even after a panic, the other thread must learn that the run has ended.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(saved)));
        is_running.store(false, Ordering::Relaxed);
        let was_cut_short = interrupt::check().is_err();
        if let Ok(Err(error)) = outcome
            && !was_cut_short
        {
            console::error(&error);
        }
        waiter
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// Returns the files of the next save, or none after Ctrl-C or once `should_wait` is false.
fn wait_for_save(saves: &mut Saves, should_wait: impl Fn() -> bool) -> Result<Vec<SavedFile>> {
    while should_wait() && !interrupt::is_interrupted() {
        let saved = saves.wait(POLL_INTERVAL)?;
        if !saved.is_empty() {
            return Ok(saved);
        }
    }
    Ok(Vec::new())
}
