//! Hands the suggested tests to the user, as a patch or in their files.

use crate::console;
use anyhow::Result;
use mutest_engine::model::text::count;
use mutest_engine::os::files;
use mutest_findings::escape;
use mutest_findings::report::{Located, Report};
use mutest_suggest::stored::{Insertion, Suggestion, Suggestions};
use similar::TextDiff;
use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::Path;

/// A note names a mutant once this many inputs ran it and showed no difference.
const MANY_INPUTS: usize = 1000;

/// How many such mutants the note names.
const MOST_NAMED: usize = 5;

/// Where the tests go.
#[derive(Clone, Copy)]
pub enum Delivery {
    Patch,
    Files,
}

/// Prints the question that each test raises, and prints or writes the tests.
pub fn deliver(
    found: &Suggestions,
    report: &Report,
    root: &Path,
    delivery: Delivery,
) -> Result<()> {
    let mut text = questions(found, report);
    match delivery {
        Delivery::Patch => text += &patch(found, root)?,
        Delivery::Files => {
            for suggestion in in_order_of_insertion(found) {
                suggestion.apply(root)?;
            }
        }
    }
    // A patch must keep every byte of its context. On a terminal, it is only for reading.
    if io::stdout().is_terminal() {
        console::results(&escape::lines(&text))
    } else {
        console::verbatim(&text)
    }
}

/// Each test is inserted right after the test that it came from, so the last goes in first.
fn in_order_of_insertion(found: &Suggestions) -> impl Iterator<Item = &Suggestion> {
    found.suggestions.iter().rev()
}

/// The questions as comments above the patch, which `git apply` and `patch` skip.
fn questions(found: &Suggestions, report: &Report) -> String {
    if found.suggestions.is_empty() {
        return String::new();
    }
    let mut out = comment("Each test pins what the code does today, which may be the bug.");
    for suggestion in &found.suggestions {
        out += &comment("");
        out += &comment(&format!("{}: {}", suggestion.name, suggestion.question));
        for id in &suggestion.kills {
            if let Ok(Located { path, mutant }) = report.find(id) {
                let line = mutant.location.start.line;
                out += &comment(&format!(
                    "  kills {id} {path}:{line} {}",
                    mutant.description
                ));
            }
        }
    }
    out
}

fn comment(text: &str) -> String {
    let line = format!("# {}", escape::line(text));
    format!("{}\n", line.trim_end())
}

fn patch(found: &Suggestions, root: &Path) -> Result<String> {
    let paths: BTreeSet<&String> = found
        .suggestions
        .iter()
        .map(|suggestion| &suggestion.file)
        .collect();
    let mut patch = String::new();
    for path in paths {
        let old = files::read(&root.join(path))?;
        let mut new = old.clone();
        for suggestion in in_order_of_insertion(found).filter(|suggestion| suggestion.file == *path)
        {
            let Insertion { offset, text } = suggestion.insertion(&new)?;
            new.insert_str(offset, &text);
        }
        patch += &TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&format!("a/{path}"), &format!("b/{path}"))
            .to_string();
    }
    Ok(patch)
}

/// Prints the notes of the search, and for how many of the `wanted` mutants it found a test.
pub fn summarise(found: &Suggestions, wanted: usize, delivery: Delivery) {
    for note in &found.notes {
        console::step("Note", note);
    }
    if let Some(note) = no_difference_note(found) {
        console::step("Note", &note);
    }
    let kills: usize = found
        .suggestions
        .iter()
        .map(|suggestion| suggestion.kills.len())
        .sum();
    let tests = count(found.suggestions.len(), "test");
    let summary = format!(
        "{tests}, for {kills} of {}",
        count(wanted, "undetected mutant")
    );
    match delivery {
        _ if kills == 0 => console::step("Found", &summary),
        Delivery::Files => console::step("Wrote", &summary),
        Delivery::Patch => console::step("Suggested", &format!("{summary}; --write adds them")),
    }
}

fn no_difference_note(found: &Suggestions) -> Option<String> {
    let mut mutants = Vec::new();
    for (id, &inputs) in &found.alike {
        if inputs >= MANY_INPUTS && found.for_mutant(id).is_none() {
            mutants.push(format!("{id} ({inputs} inputs)"));
        }
    }
    if mutants.is_empty() {
        return None;
    }
    let (named, rest) = mutants.split_at(mutants.len().min(MOST_NAMED));
    let mut note = format!(
        "many inputs showed no difference, though another still may: {}",
        named.join(", ")
    );
    if !rest.is_empty() {
        note += &format!(" and {} more", rest.len());
    }
    Some(note)
}
