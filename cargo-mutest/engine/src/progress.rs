//! Messages about what a command is doing just now. They are never part of a result.
//!
//! The libraries only describe such a message. The program that uses them sets one listener,
//! which decides how to show it.

use crate::model::text;
use crate::model::verdict::Status;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long a step may go on before the user is told that it still does.
const TIME_BETWEEN_REMINDERS: Duration = Duration::from_secs(10);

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

/// Does work that prints nothing, and announces the step now and then for as long as that lasts.
/// Quick work is never announced.
pub fn with_reminders<T>(verb: &str, detail: &str, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let remind = || {
        let elapsed = text::time(began.elapsed().as_secs_f64());
        step(verb, &format!("{detail}, {elapsed} so far"));
    };
    repeat_during(TIME_BETWEEN_REMINDERS, remind, work)
}

/// Does `work` on this thread, while another calls `repeated` after each interval.
fn repeat_during<T>(interval: Duration, repeated: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        // Nothing is ever sent. The sender is dropped when the work ends, even in a panic.
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                repeated();
            }
        });
        work()
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reminders_go_on_for_as_long_as_the_work_does() {
        let (sender, reminders) = mpsc::channel();
        let remind = move || sender.send(()).unwrap();
        let wait_for_three = || reminders.iter().take(3).count();

        let count = repeat_during(Duration::from_millis(1), remind, wait_for_three);

        assert_eq!(count, 3);
    }

    #[test]
    fn quick_work_gets_no_reminder_and_does_not_wait_for_one() {
        let a_day = Duration::from_secs(24 * 60 * 60);
        assert_eq!(repeat_during(a_day, || panic!("too early"), || 7), 7);
    }
}
