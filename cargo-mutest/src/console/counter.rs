//! Counts finished mutants: with a bar on a terminal, and elsewhere with a line now and then.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use mutest_engine::model::text::time;
use mutest_engine::model::verdict::Status;
use mutest_engine::os::locks::lock;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const TIME_BETWEEN_LINES: Duration = Duration::from_secs(5);
const BAR_TEMPLATE: &str = "{prefix:>12.cyan.bold} [{bar:20}] {pos}/{len}{wide_msg}";

static COUNTER: Mutex<Option<Counter>> = Mutex::new(None);

/// The counter's bar. It has a lock of its own, because the counter prints while it is locked.
static BAR: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

pub fn start(total: usize) {
    let counter = Counter::new(total);
    *lock(&BAR) = Some(counter.bar.downgrade());
    *lock(&COUNTER) = Some(counter);
}

/// Counts a verdict. `Pending` stands for one that was taken back, and will come again.
pub fn advance(status: Status) {
    if let Some(counter) = lock(&COUNTER).as_mut() {
        counter.advance(status);
    }
}

pub fn end() {
    *lock(&COUNTER) = None;
}

/// Takes the bar off the screen, if there is one, while `write` prints.
pub fn above_bar<T>(write: impl FnOnce() -> T) -> T {
    let bar = lock(&BAR).as_ref().and_then(WeakProgressBar::upgrade);
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

struct Counter {
    bar: ProgressBar,
    total: usize,
    done: usize,
    detected: usize,
    undetected: usize,
    last_line_at: Instant,
}

impl Counter {
    fn new(total: usize) -> Counter {
        let style = ProgressStyle::with_template(BAR_TEMPLATE)
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix("Testing")
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Counter {
            bar,
            total,
            done: 0,
            detected: 0,
            undetected: 0,
            last_line_at: Instant::now(),
        }
    }

    fn advance(&mut self, status: Status) {
        if status == Status::Pending {
            self.total += 1;
            self.bar.inc_length(1);
            return;
        }
        self.done += 1;
        if status.is_detected() {
            self.detected += 1;
        } else if status.is_undetected() {
            self.undetected += 1;
        }

        let details = format!(
            ": {} detected, {} undetected, {} left",
            self.detected,
            self.undetected,
            time(self.seconds_left())
        );
        if !self.bar.is_hidden() {
            self.bar.set_position(self.done as u64);
            self.bar.set_message(details);
        } else if self.last_line_at.elapsed() >= TIME_BETWEEN_LINES {
            self.last_line_at = Instant::now();
            super::step("Testing", &format!("{}/{}{details}", self.done, self.total));
        }
    }

    fn seconds_left(&self) -> f64 {
        let seconds_per_mutant = self.bar.elapsed().as_secs_f64() / self.done as f64;
        seconds_per_mutant * self.total.saturating_sub(self.done) as f64
    }
}
