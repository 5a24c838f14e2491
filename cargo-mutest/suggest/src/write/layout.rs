//! Lays out test code: on one line for a message, or as rustfmt has it for a file.

use crate::Context;
use crate::code::File;
use mutest_engine::os::files;
use mutest_engine::os::process::{self, Limits};
use std::path::{Path, PathBuf};
use std::process::Command;

/// rustfmt takes exponential time on some deeply nested code.
const SECONDS_FOR_RUSTFMT: f64 = 10.0;
/// The files that may hold rustfmt's settings, in the order in which it looks for them.
const SETTINGS_FILES: [&str; 2] = [".rustfmt.toml", "rustfmt.toml"];

/// The code on one line, without the spaces and trailing commas that its line breaks needed.
pub fn one_line(code: &str) -> String {
    let lines: Vec<&str> = code
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    lines
        .join(" ")
        .replace("( ", "(")
        .replace(", )", ")")
        .replace(") .", ").")
}

/// The code one level deeper, and without blank lines.
pub fn indented(code: &str) -> String {
    let lines = code
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    let deeper: Vec<String> = lines.map(|line| format!("    {line}")).collect();
    deeper.join("\n")
}

/// Runs the project's rustfmt. If that is missing, fails or takes too long, code stays as it is.
pub struct Formatter<'a> {
    root: &'a Path,
    scratch: &'a Path,
}

impl<'a> Formatter<'a> {
    pub fn new(context: &'a Context<'_>) -> Formatter<'a> {
        Formatter {
            root: &context.project.root,
            scratch: context.compiler.cargo.scratch(),
        }
    }

    /// A function as it would be in this file, `depth` modules deep, but without their indentation.
    pub fn function(&self, code: &str, file: &File, depth: usize) -> String {
        self.nested(code, file, &vec!["mod m {\n"; depth])
    }

    /// The same for some statements of such a function.
    pub fn statements(&self, code: &str, file: &File, depth: usize) -> String {
        let mut openings = vec!["mod m {\n"; depth];
        openings.push("fn f() {\n");
        self.nested(code, file, &openings)
    }

    /// The blocks around the code decide how much room a line has.
    fn nested(&self, code: &str, file: &File, openings: &[&str]) -> String {
        let closings = "}\n".repeat(openings.len());
        let formatted = self.run(&format!("{}{code}\n{closings}", openings.concat()), file);
        let inner = formatted.and_then(|formatted| inner_lines(&formatted, openings.len()));
        inner.unwrap_or_else(|| code.to_owned())
    }

    fn run(&self, code: &str, file: &File) -> Option<String> {
        let path = self.scratch.join("unformatted.rs");
        files::write(&path, code).ok()?;
        let mut command = Command::new(std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into()));
        command.current_dir(self.root);
        command.args(["--edition", &file.target.edition]);
        if let Some(settings) = self.settings_for(file) {
            command.arg("--config-path").arg(settings);
        }
        command.arg(&path);
        let limits = Limits::asked_for(Some(SECONDS_FOR_RUSTFMT));
        let finished =
            process::run(&mut command, &self.scratch.join("rustfmt-output"), limits).ok()?;
        files::read(&path).ok().filter(|_| finished.succeeded())
    }

    fn settings_for(&self, file: &File) -> Option<PathBuf> {
        let path = self.root.join(&file.path);
        let folders = path.ancestors().skip(1);
        let mut possible = folders.flat_map(|folder| SETTINGS_FILES.map(|name| folder.join(name)));
        possible.find(|settings| settings.is_file())
    }
}

/// The lines within this many blocks, without the indentation of the first of them.
fn inner_lines(code: &str, depth: usize) -> Option<String> {
    let all_lines: Vec<&str> = code.lines().collect();
    let start = all_lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.ends_with('{'))
        .take(depth)
        .last();
    let start = start.map_or(0, |(index, _)| index + 1);
    let lines = all_lines.get(start..all_lines.len().checked_sub(depth)?)?;
    let first = lines.first()?;
    let indent = first.strip_suffix(first.trim_start())?;
    let unindented: Vec<&str> = lines
        .iter()
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .collect();
    Some(unindented.join("\n"))
}
