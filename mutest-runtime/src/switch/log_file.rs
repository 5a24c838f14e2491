//! Writes events without allocating.

use mutest_protocol::event::{Event, CANNOT_LOG};
use std::fs::File;
use std::io::{Cursor, Write};

/// One write for each line, so that the lines of threads and processes do not mix.
pub fn append(mut file: &File, event: Event) {
    let mut line = Cursor::new([0; 256]);
    let written = writeln!(line, "{event}")
        .and_then(|()| file.write_all(&line.get_ref()[..line.position() as usize]));
    if written.is_err() {
        // A lost event would read as code that no test reaches.
        let _ = std::io::stderr().write_all(CANNOT_LOG.as_bytes());
        std::process::abort();
    }
}
