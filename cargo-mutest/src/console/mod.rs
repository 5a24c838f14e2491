//! Prints progress, warnings and errors on standard error, and results on standard output.

mod counter;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use mutest_engine::progress::Notice;
use mutest_findings::escape;
use std::io::{self, ErrorKind, Write};

const STEP_STYLE: Style = AnsiColor::Green.on_default().bold();
const WARNING_STYLE: Style = AnsiColor::Yellow.on_default().bold();
const ERROR_STYLE: Style = AnsiColor::Red.on_default().bold();

/// Prints a notice from the libraries, which print nothing themselves.
pub fn show(notice: Notice<'_>) {
    match notice {
        Notice::Step { verb, detail } => step(verb, detail),
        Notice::Warning(text) => warn(text),
        Notice::Error(cause) => error(cause),
        Notice::CountStarted { total } => counter::start(total),
        Notice::Counted(status) => counter::advance(status),
        Notice::CountEnded => counter::end(),
    }
}

/// Prints a line in cargo's style, such as `    Building 12 mutants`.
pub fn step(verb: &str, detail: &str) {
    let detail = escape::line(detail);
    print(&format!("{STEP_STYLE}{verb:>12}{STEP_STYLE:#} {detail}"));
}

pub fn warn(text: &str) {
    let text = escape::lines(text);
    print(&format!("{WARNING_STYLE}warning{WARNING_STYLE:#}: {text}"));
}

/// Prints the error, and then each of its causes.
pub fn error(error: &anyhow::Error) {
    for (depth, cause) in error.chain().enumerate() {
        let label = if depth == 0 { "error" } else { "caused by" };
        let text = escape::lines(cause.to_string().trim_end());
        print(&format!("{ERROR_STYLE}{label}{ERROR_STYLE:#}: {text}"));
    }
}

/// Prints a line on standard error. It may be styled, and users' text in it must be escaped.
pub fn print(line: &str) {
    // If standard error is closed, there is nowhere to say so.
    let _ = counter::above_bar(|| writeln!(anstream::stderr().lock(), "{line}"));
}

/// Prints text on standard output. Its styles are removed where they cannot be shown.
pub fn results(text: &str) -> Result<()> {
    let written = counter::above_bar(|| anstream::stdout().lock().write_all(text.as_bytes()));
    ignore_closed_pipe(written)
}

/// Escapes each of these sentences, and prints it as a line on standard output.
pub fn result_lines(lines: &[String]) -> Result<()> {
    for line in lines {
        results(&format!("{}\n", escape::line(line)))?;
    }
    Ok(())
}

/// Prints text on standard output, byte for byte.
pub fn verbatim(text: &str) -> Result<()> {
    ignore_closed_pipe(io::stdout().write_all(text.as_bytes()))
}

/// It is no error if the reader stops early, as `head` does.
fn ignore_closed_pipe(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}
