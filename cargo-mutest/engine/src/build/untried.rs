//! Finds the code that holds logic but has no mutant to try. The report names that code, so that a
//! good score is not taken to cover it.

use crate::model::event::Untried;
use crate::model::mutant::Mutant;
use crate::model::text::Lines;
use crate::source::Source;
use crate::source::hunks::{Hunk, Hunks};
use crate::source::logic::Logic;
use crate::source::outline::Definition;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

/// A mutant that replaces more lines than this says little of any but its first.
const MOST_LINES: usize = 3;

/// The body of a function, or the value of a constant, that was built.
pub struct Body<'a> {
    pub function: &'a Definition,
    pub range: Range<usize>,
}

/// The functions that make a decision but have no mutant among `tried`.
pub fn functions(
    path: &str,
    source: &Source,
    bodies: &[Body<'_>],
    tried: &[&Mutant],
) -> Vec<Untried> {
    let lines = Lines::new(&source.text);
    let in_file = tried.iter().filter(|mutant| mutant.rust_file() == path);
    let tried_starts: BTreeSet<usize> = in_file.map(|mutant| mutant.function_start).collect();
    let mut untried = Vec::new();
    for body in bodies {
        // The mutants of constants have a note of their own.
        if body.function.is_constant || tried_starts.contains(&body.function.range.start) {
            continue;
        }
        if Logic::of(&source.text[body.range.clone()]).decides {
            let body_lines = lines.lines(&body.range);
            untried.push(Untried {
                file: path.to_owned(),
                function: body.function.name.clone(),
                line: *body_lines.start(),
                end_line: *body_lines.end(),
                is_changed: false,
                is_removed: false,
            });
        }
    }
    untried
}

/// The changes that hold logic but have no mutant among `tried`. Only its own revert speaks for
/// logic that was removed.
pub fn changes(hunks: &Hunks, tried: &[&Mutant]) -> Vec<Untried> {
    let reverted: HashSet<usize> = tried.iter().filter_map(|mutant| mutant.hunk).collect();
    let mut accounted_for = HashSet::new();
    for mutant in tried.iter().filter(|mutant| !mutant.is_revert()) {
        accounted_for.extend(lines_covered_by(mutant).map(|line| (&mutant.file, line)));
    }

    let mut untried: Vec<Untried> = Vec::new();
    for (index, hunk) in hunks.all.iter().enumerate() {
        if reverted.contains(&index) {
            continue;
        }
        let named_before = untried.len();
        for &line in &hunk.lines_with_logic {
            if accounted_for.insert((&hunk.file, line)) {
                add_line(&mut untried, hunk, line);
            }
        }
        if hunk.removes_logic && untried.len() == named_before {
            let line = line_of_removal(hunk, &hunks.texts[&hunk.file]);
            untried.push(Untried {
                is_removed: true,
                ..changed_line(&hunk.file, &hunk.function, line)
            });
        }
    }
    for path in &hunks.files_without_text {
        let file_name = path.rsplit('/').next().unwrap_or(path);
        untried.push(changed_line(path, file_name, 1));
    }
    untried
}

/// Adds a line to the last place if it follows that one, and otherwise as a place of its own.
fn add_line(untried: &mut Vec<Untried>, hunk: &Hunk, line: usize) {
    if let Some(last) = untried.last_mut()
        && last.file == hunk.file
        && last.function == hunk.function
        && last.end_line + 1 == line
        && !last.is_removed
    {
        last.end_line = line;
    } else {
        untried.push(changed_line(&hunk.file, &hunk.function, line));
    }
}

fn changed_line(file: &str, function: &str, line: usize) -> Untried {
    Untried {
        file: file.to_owned(),
        function: function.to_owned(),
        line,
        end_line: line,
        is_changed: true,
        is_removed: false,
    }
}

/// The line that now stands where the removed ones did, or else the last line of the file.
fn line_of_removal(hunk: &Hunk, text: &str) -> usize {
    let line = Lines::new(text).position(hunk.undo.range.start).line;
    line.min(text.lines().count()).max(1)
}

/// The lines that a mutant's verdict says something about.
fn lines_covered_by(mutant: &Mutant) -> Range<usize> {
    let first = mutant.location.start.line;
    let spanned = mutant.location.end.line - first + 1;
    let covered = if mutant.operator == "body" && spanned > 1 {
        0
    } else if spanned > MOST_LINES {
        1
    } else {
        spanned
    };
    first..first + covered
}
