//! Styled text for a terminal, from which the formats and the commands build their output.
//!
//! Users' text passes through [`escape`] on its way in. Wherever a function takes `root`, that is
//! the root of the workspace.

mod closing;
mod finding;
mod mutant;
mod source;

pub use closing::{closing, timings};
pub use finding::{as_compiler_warning, explained, suggested_test};
pub use mutant::{list, show};
pub use source::{Source, Sources, shown_path, sources};

use crate::escape;
use anstyle::{AnsiColor, Style};

const BOLD: Style = Style::new().bold();
const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();

/// The line `label: text`, with the label in bold.
pub fn labelled(label: &str, text: &str) -> String {
    labelled_in(BOLD, label, text)
}

/// The line `label: text`, with the label in this style.
pub(super) fn labelled_in(style: Style, label: &str, text: &str) -> String {
    format!("{style}{label}{style:#}: {}\n", escape::line(text))
}

/// Lines of a diff, each after the sign. The code must have been escaped.
fn diff_lines(style: Style, sign: char, code: &str) -> String {
    let mut out = String::new();
    for line in code.lines() {
        out += &format!("{style}{sign} {line}{style:#}\n");
    }
    out
}
