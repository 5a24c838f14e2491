//! Puts the reason why a run failed in the form of the compiler's errors, which editors can show.

use super::cargo_json;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use mutest_engine::model::exit::Stop;
use mutest_engine::model::text::{Lines, without_mark};
use mutest_engine::os::files;
use mutest_engine::testing::libtest;
use serde_json::json;
use std::path::Path;

/// An editor shows no error without a place, so this file stands in where there is none.
const MANIFEST: &str = "Cargo.toml";

/// The words that come before `file:line:column` in a panic and in an error of cargo's.
const BEFORE_PLACES: [&str; 2] = [" panicked at ", "--> "];

/// A place in one of the user's files. Lines and columns count from 1.
#[derive(Debug, PartialEq)]
struct Place {
    path: String,
    line: usize,
    column: usize,
}

/// The user's files, in which the place of an error is looked for.
pub struct Files<'a> {
    pub root: &'a Path,
    /// The paths of the Rust files, from the root.
    pub rust_files: &'a [String],
}

/// The compiler's errors, or else an error for each failing test, or else one for the whole run.
pub fn diagnostics(error: &anyhow::Error, files: &Files<'_>) -> Result<Vec<Diagnostic>> {
    let text = format!("{error:#}");
    let mut errors = match error.downcast_ref() {
        Some(Stop::Interrupted) => return Ok(Vec::new()),
        Some(Stop::DoesNotBuild(_, errors)) => errors.clone(),
        Some(Stop::Baseline(_)) => failing_tests(&text, files)?,
        None => Vec::new(),
    };
    // The error of a linker or a build script has no place.
    if errors.iter().all(|error| error.spans.is_empty()) {
        let (title, details) = text.split_once('\n').unwrap_or((&text, ""));
        errors.push(files.diagnostic(title, details, files.place_named_in(&text))?);
    }
    Ok(errors)
}

fn failing_tests(output: &str, files: &Files<'_>) -> Result<Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for test in failed_names(output) {
        let details = output_of(&test, output);
        let place = doctest_place(&test)
            .or_else(|| files.place_named_in(details))
            .or_else(|| files.definition_of(&test));
        let title = format!("the test `{test}` fails with no mutant on");
        errors.push(files.diagnostic(&title, details, place)?);
    }
    Ok(errors)
}

/// The tests that failed. nextest indents what libtest prints, and runs it once for each test.
fn failed_names(output: &str) -> Vec<String> {
    let unindented: Vec<&str> = output.lines().map(str::trim_start).collect();
    let unindented = unindented.join("\n");
    let mut names = libtest::failures(output);
    for line in libtest::test_lines(&unindented) {
        if line.result == "FAILED" && !names.iter().any(|name| name == line.name) {
            names.push(line.name.to_owned());
        }
    }
    names
}

/// What libtest has captured of one test, or else the panic of that test's thread.
fn output_of<'a>(test: &str, output: &'a str) -> &'a str {
    if let Some((_, rest)) = output.split_once(&format!("---- {test} stdout ----\n")) {
        let ends = ["\n---- ", "\nfailures:\n"]
            .iter()
            .filter_map(|end| rest.find(end));
        return rest[..ends.min().unwrap_or(rest.len())].trim();
    }
    let start = output.find(&format!("thread '{test}' "));
    let rest = &output[start.unwrap_or(output.len())..];
    rest.split("\n\n").next().unwrap_or_default().trim()
}

/// The place in the name of a doctest, such as `src/lib.rs - total (line 3)`.
fn doctest_place(test: &str) -> Option<Place> {
    let (path, rest) = test.split_once(" - ")?;
    let (_, rest) = rest.rsplit_once("(line ")?;
    let (line, _) = rest.split_once(')')?;
    Some(Place {
        path: path.to_owned(),
        line: line.parse().ok()?,
        column: 1,
    })
}

impl Place {
    /// Reads `file:line:column`, which may have a colon after it.
    fn parse(text: &str) -> Option<Place> {
        let (rest, column) = text.trim_end().trim_end_matches(':').rsplit_once(':')?;
        let (path, line) = rest.rsplit_once(':')?;
        Some(Place {
            path: path.to_owned(),
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        })
    }
}

impl Files<'_> {
    /// The first place in the workspace at which the text says that something went wrong.
    fn place_named_in(&self, text: &str) -> Option<Place> {
        let mut places = text.lines().filter_map(|line| {
            let (_, place) = BEFORE_PLACES
                .iter()
                .find_map(|words| line.split_once(words))?;
            Place::parse(place)
        });
        places.find(|place| {
            let path = self.root.join(&place.path);
            path.starts_with(self.root) && path.is_file()
        })
    }

    /// The place of the test's function, if only one function has its name. A test that returns an
    /// error, or that should have panicked, names no place itself.
    fn definition_of(&self, test: &str) -> Option<Place> {
        let signature = format!("fn {}(", test.rsplit("::").next()?);
        let mut places = Vec::new();
        for path in self.rust_files {
            let source = self.read(path);
            for (offset, _) in source.match_indices(&signature) {
                let position = Lines::new(&source).position(offset);
                places.push(Place {
                    path: path.clone(),
                    line: position.line,
                    column: position.column,
                });
            }
        }
        if places.len() == 1 {
            places.pop()
        } else {
            None
        }
    }

    fn read(&self, path: &str) -> String {
        let text = files::read(&self.root.join(path)).unwrap_or_default();
        without_mark(&text).to_owned()
    }

    /// An error that marks the rest of the line at its place.
    fn diagnostic(&self, title: &str, details: &str, place: Option<Place>) -> Result<Diagnostic> {
        let Place { path, line, column } = place.unwrap_or(Place {
            path: MANIFEST.to_owned(),
            line: 1,
            column: 1,
        });
        let source = self.read(&path);
        let earlier_lines = source.split_inclusive('\n').take(line.saturating_sub(1));
        let line_start: usize = earlier_lines.map(str::len).sum();
        let text = source[line_start..].lines().next().unwrap_or_default();
        let marked = text.char_indices().nth(column.saturating_sub(1));
        let start = line_start + marked.map_or(0, |(offset, _)| offset);

        let mut children = Vec::new();
        if !details.is_empty() {
            children
                .push(json!({ "message": details, "level": "note", "spans": [], "children": [] }));
        }
        Ok(serde_json::from_value(json!({
            "message": title,
            "level": "error",
            "spans": [cargo_json::span(&path, &source, start..line_start + text.len())],
            "children": children,
            "rendered": format!("error: {title}\n --> {path}:{line}:{column}\n{details}\n\n"),
        }))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each error as `file:line:column: message`, in a workspace with one small file.
    fn errors_of(stop: Stop) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        files::own(root.path());
        let source = "/// é\r\n/* é */ fn panics() {}\r\nfn errs() {}\r\n";
        files::write(&root.path().join("lib.rs"), source).unwrap();
        let files = Files {
            root: root.path(),
            rust_files: &["lib.rs".to_owned()],
        };
        let errors = diagnostics(&stop.into(), &files).unwrap().into_iter();
        let line = |error: Diagnostic| {
            let span = &error.spans[0];
            format!(
                "{}:{}:{}: {}",
                span.file_name, span.line_start, span.column_start, error.message
            )
        };
        errors.map(line).collect()
    }

    #[test]
    fn each_failing_test_is_an_error_at_its_panic_or_its_definition() {
        let output = "the tests fail\n---- t::errs stdout ----\nError: 1\n\n\
            ---- panics stdout ----\nthread 'panics' (7) panicked at lib.rs:2:9:\nno\n\n\
            failures:\n    t::errs\n    panics\n    lib.rs - f (line 1)\n    lost\n";
        let expected = [
            "lib.rs:3:1: the test `t::errs` fails with no mutant on",
            "lib.rs:2:9: the test `panics` fails with no mutant on",
            "lib.rs:1:1: the test `lib.rs - f (line 1)` fails with no mutant on",
            "Cargo.toml:1:1: the test `lost` fails with no mutant on",
        ];
        assert_eq!(errors_of(Stop::Baseline(output.to_owned())), expected);
    }

    #[test]
    fn the_indented_output_of_nextest_is_read_too() {
        let output = "the tests fail\n    test panics ... FAILED\n\n    \
            thread 'panics' panicked at lib.rs:2:9:\n    no\n";
        let expected = ["lib.rs:2:9: the test `panics` fails with no mutant on"];
        assert_eq!(errors_of(Stop::Baseline(output.to_owned())), expected);
    }

    #[test]
    fn a_build_that_fails_without_the_compiler_is_an_error_too() {
        let output = "the project does not build\n  thread 'main' panicked at lib.rs:3:4:\n";
        let errors = errors_of(Stop::DoesNotBuild(output.to_owned(), Vec::new()));
        assert_eq!(errors, ["lib.rs:3:4: the project does not build"]);
        assert!(errors_of(Stop::Interrupted).is_empty());
    }
}
