//! Messages about what a command is doing just now. They are never part of a result.
//!
//! The libraries only describe such a message. The program that uses them sets one listener,
//! which decides how to show it.

use crate::model::verdict::Status;
use std::sync::OnceLock;

pub enum Notice<'a> {
    /// A step begins, such as "Building" "the mutants of 3 files".
    Step {
        verb: &'a str,
        detail: &'a str,
    },
    Warning(&'a str),
    /// A failure after which the command goes on.
    Error(&'a anyhow::Error),
    /// This many mutants are about to be tried.
    CountStarted {
        total: usize,
    },
    /// One mutant has its verdict. `Pending` withdraws a verdict, which will come again.
    Counted(Status),
    CountEnded,
}

static LISTENER: OnceLock<fn(Notice<'_>)> = OnceLock::new();

/// Sets the listener for the rest of the process. Without one, notices are dropped.
pub fn listen(listener: fn(Notice<'_>)) {
    LISTENER.get_or_init(|| listener);
}

fn emit(notice: Notice<'_>) {
    if let Some(listener) = LISTENER.get() {
        listener(notice);
    }
}

pub fn step(verb: &str, detail: &str) {
    emit(Notice::Step { verb, detail });
}

pub fn warn(text: &str) {
    emit(Notice::Warning(text));
}

pub fn error(error: &anyhow::Error) {
    emit(Notice::Error(error));
}

/// Counts mutants as they get their verdicts, until it is dropped.
pub struct Progress(());

impl Progress {
    pub fn new(total: usize) -> Progress {
        emit(Notice::CountStarted { total });
        Progress(())
    }

    pub fn advance(&mut self, status: Status) {
        emit(Notice::Counted(status));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        emit(Notice::CountEnded);
    }
}
