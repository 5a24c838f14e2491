//! Progress, warnings and errors on standard error, and results on standard output.

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mutest_engine::model::text::time;
use mutest_engine::model::verdict::Status;
use mutest_engine::progress::Notice;
use mutest_findings::escape;
use std::io::{ErrorKind, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const BETWEEN_PLAIN_LINES: Duration = Duration::from_secs(5);
const TEMPLATE: &str = "{prefix:>12.cyan.bold} [{bar:20}] {pos}/{len}{wide_msg}";

/// The bar on the screen, which a message must clear before it prints.
static SHOWN: Mutex<Option<indicatif::WeakProgressBar>> = Mutex::new(None);

static COUNTER: Mutex<Option<Counter>> = Mutex::new(None);

/// Prints a notice of the libraries, which print nothing themselves.
pub fn show(notice: Notice<'_>) {
    let counter = || COUNTER.lock().unwrap_or_else(PoisonError::into_inner);
    match notice {
        Notice::Step { verb, detail } => step(verb, detail),
        Notice::Warning(text) => warn(text),
        Notice::Error(cause) => error(cause),
        Notice::CountStarted { total } => *counter() = Some(Counter::new(total)),
        Notice::Counted(status) => {
            if let Some(counter) = counter().as_mut() {
                counter.advance(status);
            }
        }
        Notice::CountEnded => *counter() = None,
    }
}

/// Counts finished mutants: a bar on a terminal, and a plain line now and then elsewhere.
struct Counter {
    bar: ProgressBar,
    total: usize,
    done: usize,
    detected: usize,
    undetected: usize,
    last_line: Instant,
}

impl Counter {
    fn new(total: usize) -> Counter {
        let style =
            ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix("Testing")
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        *SHOWN.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.downgrade());
        Counter {
            bar,
            total,
            done: 0,
            detected: 0,
            undetected: 0,
            last_line: Instant::now(),
        }
    }

    /// `Pending` stands for a verdict that is taken back, and will come again.
    fn advance(&mut self, status: Status) {
        if status == Status::Pending {
            self.total += 1;
            return self.bar.inc_length(1);
        }
        self.done += 1;
        self.detected += usize::from(status.is_detected());
        self.undetected += usize::from(status.is_undetected());

        let pace = self.bar.elapsed().as_secs_f64() / self.done as f64;
        let left = time(pace * self.total.saturating_sub(self.done) as f64);
        let counts = format!(
            ": {} detected, {} undetected, {left} left",
            self.detected, self.undetected
        );
        if !self.bar.is_hidden() {
            self.bar.set_position(self.done as u64);
            self.bar.set_message(counts);
        } else if self.last_line.elapsed() >= BETWEEN_PLAIN_LINES {
            self.last_line = Instant::now();
            step("Testing", &format!("{}/{}{counts}", self.done, self.total));
        }
    }
}

/// A line in cargo's style, such as `    Building 12 mutants`.
pub fn step(verb: &str, detail: &str) {
    let style = bold(AnsiColor::Green);
    print(&format!(
        "{style}{verb:>12}{style:#} {}",
        escape::line(detail)
    ));
}

pub fn warn(text: &str) {
    let style = bold(AnsiColor::Yellow);
    print(&format!("{style}warning{style:#}: {}", escape::lines(text)));
}

/// The error, then each of its causes.
pub fn error(error: &anyhow::Error) {
    let style = bold(AnsiColor::Red);
    for (depth, cause) in error.chain().enumerate() {
        let label = if depth == 0 { "error" } else { "caused by" };
        let text = escape::lines(cause.to_string().trim_end());
        print(&format!("{style}{label}{style:#}: {text}"));
    }
}

fn bold(color: AnsiColor) -> Style {
    color.on_default().bold()
}

/// A reader that has had enough, as `head` has, is no error.
pub fn results(text: &str) -> Result<()> {
    match above_bar(|| anstream::stdout().lock().write_all(text.as_bytes())) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Styled and escaped text, for standard error.
pub fn print(line: &str) {
    // With standard error closed, there is nowhere to say so.
    above_bar(|| drop(writeln!(anstream::stderr().lock(), "{line}")));
}

fn above_bar<T>(write: impl FnOnce() -> T) -> T {
    let bar = SHOWN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .as_ref()
        .and_then(|bar| bar.upgrade());
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}
