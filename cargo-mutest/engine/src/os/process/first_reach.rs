//! Notices when a traced process first reaches a mutant.

use mutest_protocol::event::Event;
use std::path::Path;

#[derive(Default)]
pub struct FirstReach {
    pub has_happened: bool,
    /// How many bytes the process is known to have printed before that.
    pub bytes_before: u64,
}

impl FirstReach {
    /// Reads the process's log. The caller must have measured `output_bytes` before this call, so
    /// that a log without a mutant proves that all those bytes came first.
    pub fn look(&mut self, log: &Path, output_bytes: u64) {
        if self.has_happened {
            return;
        }
        // A log that cannot be read proves nothing.
        let Ok(text) = std::fs::read_to_string(log) else {
            return;
        };
        self.has_happened = Event::parse_all(&text).any(|event| matches!(event, Event::Reached(_)));
        if !self.has_happened {
            self.bytes_before = output_bytes;
        }
    }
}
