//! Changes a width or a precision that a value gives, which `format` leaves alone.
//!
//! ```text
//! format!("{cents:0<places$}")    →  format!("{cents}")
//! format!("{n:w$}", w = width)    →  format!("{n:w$}", w = 0)
//! format!("{:.*}", places, rate)  →  format!("{:.*}", places + 1, rate)
//! ```
//!
//! An argument must stay in use, or the format string would not compile.

use super::NAME;
use crate::instrument::change::{new, Change};
use crate::instrument::operators::edit::operand;
use crate::instrument::operators::format::placeholders;
use crate::instrument::syntax::{literal, text, Precedence};
use mutest_protocol::question::Question;
use syn::{Expr, Lit};

/// The changes to a format string and the arguments after it. Each edits only its own target.
pub fn changes(template: &Expr, arguments: &[&Expr]) -> Vec<Change> {
    let Some(Lit::Str(string)) = literal(template) else {
        return Vec::new();
    };
    let source = string.token().to_string();
    let mut positional = arguments.iter().copied();
    let mut changes = Vec::new();
    for range in placeholders(&source) {
        let inside = &source[range.start + 1..range.end - 1];
        let (name, specification) = inside.split_once(':').unwrap_or((inside, ""));
        let (width, precision) = specification.split_once('.').unwrap_or((specification, ""));
        let width = counted_by(width, arguments);
        let precision = if precision.starts_with('*') {
            positional.next()
        } else {
            counted_by(precision, arguments)
        };
        if name.is_empty() {
            positional.next();
        }
        if specification.contains('?') || !specification.contains(['$', '*']) {
            continue;
        }

        let mut own_changes = Vec::from_iter(width.and_then(without_width));
        own_changes.extend(precision.and_then(with_one_more_place));
        if width.is_none() && precision.is_none() {
            let mut edited = source.clone();
            edited.replace_range(range, &format!("{{{name}}}"));
            own_changes.push(Change::replace_with_text(NAME, template, edited));
        }
        let ask = |change: Change| change.asking(Question::Format(format!(":{specification}")));
        changes.extend(own_changes.into_iter().map(ask));
    }
    changes
}

/// The argument that a `1$` or a `name$` refers to. A variable that is captured is none.
fn counted_by<'a>(count: &str, arguments: &[&'a Expr]) -> Option<&'a Expr> {
    let (before_dollar, _) = count.split_once('$')?;
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let reference = before_dollar.rsplit(is_separator).next()?;
    if let Ok(index) = reference.parse::<usize>() {
        return arguments.get(index).copied();
    }
    // A leading zero asks for padding with zeros.
    let name = reference.trim_start_matches('0');
    arguments.iter().find_map(|argument| match argument {
        Expr::Assign(named) if text(&named.left) == name => Some(&*named.right),
        _ => None,
    })
}

// A literal has mutants of its own, so the next two leave it alone.

fn without_width(width: &Expr) -> Option<Change> {
    let change = Change::replace_with_text(NAME, width, "0").dropping(width);
    literal(width).is_none().then_some(change)
}

fn with_one_more_place(precision: &Expr) -> Option<Change> {
    let pieces = vec![operand(precision, Precedence::Sum), new(" + 1")];
    let change = Change::replace(NAME, precision, pieces);
    literal(precision).is_none().then_some(change)
}
