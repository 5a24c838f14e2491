//! Limits how often a long step reports its progress.

use std::time::{Duration, Instant};

const TIME_BETWEEN_LINES: Duration = Duration::from_secs(5);

/// Remembers when the last line of progress was printed.
pub struct Throttle {
    last_line: Instant,
}

impl Throttle {
    pub fn start() -> Throttle {
        Throttle {
            last_line: Instant::now(),
        }
    }

    /// Whether it is time for another line. If so, the wait for the next line begins.
    pub fn allows_line(&mut self) -> bool {
        let is_due = self.last_line.elapsed() >= TIME_BETWEEN_LINES;
        if is_due {
            self.last_line = Instant::now();
        }
        is_due
    }
}
