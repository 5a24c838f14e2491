//! Hands the suggested tests to the user, as a patch or in their files.

use crate::console;
use anyhow::Result;
use mutest_engine::model::text::count;
use mutest_engine::project::Project;
use mutest_findings::escape;
use mutest_findings::report::{Located, Report};
use mutest_suggest::stored::{self, Addition, Suggestions};
use similar::TextDiff;
use std::io::{self, IsTerminal};
use std::path::Path;

/// Where the tests go.
#[derive(Clone, Copy)]
pub enum Delivery {
    Patch,
    Files,
}

/// Prints the panics and the question that each test raises, and prints or writes the tests.
pub fn deliver(
    found: &Suggestions,
    report: &Report,
    project: &Project,
    delivery: Delivery,
) -> Result<()> {
    let mut text = panics(found) + &questions(found, report);
    match delivery {
        Delivery::Patch => text += &patch(found, &project.root)?,
        Delivery::Files => found.apply(&found.suggestions, project)?,
    }
    // A patch must keep every byte of its context. On a terminal, it is only for reading.
    if io::stdout().is_terminal() {
        console::results(&escape::lines(&text))
    } else {
        console::verbatim(&text)
    }
}

/// The panics as comments, each with the test that reproduces it.
fn panics(found: &Suggestions) -> String {
    let mut out = String::new();
    for panic in &found.panics {
        let location = &panic.location;
        out += &comment(&format!(
            "Possible bug: a panic at {location}: {}",
            panic.message
        ));
        out += &comment(&format!(
            "This test for {} reproduces it. It fails, so it is never added:",
            panic.file
        ));
        for line in panic.code.lines() {
            out += &comment(&format!("    {}", line.replace('\t', "    ")));
        }
        out += &comment("");
    }
    out
}

/// The questions as comments above the patch, which `git apply` and `patch` skip.
fn questions(found: &Suggestions, report: &Report) -> String {
    if found.suggestions.is_empty() {
        return String::new();
    }
    let mut out = comment("Each test pins what the code does today, which may be the bug.");
    for suggestion in &found.suggestions {
        let label = match suggestion.addition {
            Addition::Test => suggestion.name.clone(),
            _ => suggestion.title(),
        };
        out += &comment("");
        out += &comment(&format!("{label}: {}", suggestion.question));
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
    let mut patch = String::new();
    for (path, file) in stored::edited_files(&found.suggestions, root)? {
        patch += &TextDiff::from_lines(&file.old, &file.new)
            .unified_diff()
            .header(&format!("a/{path}"), &format!("b/{path}"))
            .to_string();
    }
    Ok(patch)
}

/// Prints the notes of the search, and for how many of the `wanted` mutants it found a test.
pub fn summarise(found: &Suggestions, report: &Report, wanted: usize, delivery: Delivery) {
    for note in &found.notes {
        console::step("Note", note);
    }
    super::untested::print(found, report);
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
    let panics = count(found.panics.len(), "panic");
    if !found.panics.is_empty() {
        console::step(
            "Found",
            &format!("{panics} to look into; see the top of the output"),
        );
    }
    match delivery {
        _ if wanted == 0 => console::step(
            "Finished",
            "the last report has no undetected mutant to write a test for",
        ),
        _ if kills == 0 => console::step("Found", &summary),
        Delivery::Files => console::step("Wrote", &summary),
        Delivery::Patch => console::step("Suggested", &format!("{summary}; --write adds them")),
    }
}
