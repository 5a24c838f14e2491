//! Progress, warnings and errors, on standard error.

use crate::os::workers::lock;
use crate::report::Status;
use crate::report::terminal::{escape, summary};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const BETWEEN_PLAIN_LINES: Duration = Duration::from_secs(5);
const TEMPLATE: &str = "{prefix:>12.cyan.bold} [{bar:20}] {pos}/{len}{wide_msg}";

/// The bar on the screen, which a message must clear before it prints.
static SHOWN: Mutex<Option<indicatif::WeakProgressBar>> = Mutex::new(None);

/// Counts finished mutants: a bar on a terminal, and a plain line now and then elsewhere.
pub struct Progress {
    bar: ProgressBar,
    total: usize,
    state: Mutex<State>,
}

struct State {
    done: usize,
    detected: usize,
    undetected: usize,
    last_line: Instant,
}

impl Progress {
    pub fn new(total: usize) -> Progress {
        let style = ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix("Testing")
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        *lock(&SHOWN) = Some(bar.downgrade());
        let state = State { done: 0, detected: 0, undetected: 0, last_line: Instant::now() };
        Progress { bar, total, state: Mutex::new(state) }
    }

    pub fn advance(&self, status: Status) {
        let mut state = lock(&self.state);
        state.done += 1;
        state.detected += usize::from(status.is_detected());
        state.undetected += usize::from(status.is_undetected());

        let pace = self.bar.elapsed().as_secs_f64() / state.done as f64;
        let left = summary::time(pace * self.total.saturating_sub(state.done) as f64);
        let counts = format!(": {} detected, {} undetected, {left} left", state.detected, state.undetected);
        if !self.bar.is_hidden() {
            self.bar.set_position(state.done as u64);
            self.bar.set_message(counts);
        } else if state.last_line.elapsed() >= BETWEEN_PLAIN_LINES {
            state.last_line = Instant::now();
            step("Testing", &format!("{}/{}{counts}", state.done, self.total));
        }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
    }
}

/// Times the phases of a run.
pub struct Clock {
    lap: Instant,
    phases: Vec<(String, f64)>,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { lap: Instant::now(), phases: Vec::new() }
    }

    pub fn end(&mut self, phase: &str) {
        let began = std::mem::replace(&mut self.lap, Instant::now());
        self.phases.push((phase.to_owned(), began.elapsed().as_secs_f64()));
    }

    /// The seconds in all, and by phase.
    pub fn stop(self) -> (f64, Vec<(String, f64)>) {
        (self.phases.iter().map(|phase| phase.1).sum::<f64>() + self.lap.elapsed().as_secs_f64(), self.phases)
    }
}

/// A line in cargo's style, such as `    Building 12 mutants`.
pub fn step(verb: &str, detail: &str) {
    let style = bold(AnsiColor::Green);
    print(&format!("{style}{verb:>12}{style:#} {}", escape::line(detail)));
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

fn print(line: &str) {
    // With standard error closed, there is nowhere to say so.
    let write = || drop(writeln!(anstream::stderr().lock(), "{line}"));
    let bar = lock(&SHOWN).as_ref().and_then(|bar| bar.upgrade());
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}
