//! Appends events to a log without allocating.

use mutest_protocol::event::{Event, CANNOT_LOG};
use std::fs::File;
use std::io::{self, Cursor, Write};

/// Room for the longest event, which has a site and four 128-bit numbers.
const LONGEST_LINE: usize = 256;

/// Appends the event, or else ends the process: a lost event would read as code that no test reaches.
pub fn append(file: &File, event: Event) {
    if write_line(file, event).is_err() {
        let _ = io::stderr().write_all(CANNOT_LOG.as_bytes());
        std::process::abort();
    }
}

/// Makes one write for the whole line, so that the lines of threads and processes do not mix.
fn write_line(mut file: &File, event: Event) -> io::Result<()> {
    let mut line = Cursor::new([0; LONGEST_LINE]);
    writeln!(line, "{event}")?;
    let length = line.position() as usize;
    file.write_all(&line.get_ref()[..length])
}
