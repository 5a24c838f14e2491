//! Lays out test code: on one line for a message, or as rustfmt has it for a file.

use crate::code::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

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

/// A function with this head, whose body is indented and has no blank lines.
pub fn indented_function(head: &str, body: &str) -> String {
    let mut function = format!("{head} {{\n");
    for line in body.lines().map(str::trim_end) {
        if !line.is_empty() {
            function += &format!("    {line}\n");
        }
    }
    function + "}"
}

/// A test as the project's rustfmt would have it in this file, `depth` modules deep, but without
/// the indentation of those modules. The result is `None` if rustfmt is missing or fails.
pub fn rustfmt(test: &str, root: &Path, file: &File, depth: usize) -> Option<String> {
    // The depth decides how much room a line has.
    let openings = "mod m {\n".repeat(depth);
    let closings = "}\n".repeat(depth);
    let formatted = run_rustfmt(&format!("{openings}{test}\n{closings}"), root, file)?;

    let all_lines: Vec<&str> = formatted.lines().collect();
    let lines = all_lines.get(depth..all_lines.len().checked_sub(depth)?)?;
    let (indent, _) = lines.first()?.split_once('#')?;
    let unindented: Vec<&str> = lines
        .iter()
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .collect();
    Some(unindented.join("\n"))
}

/// Runs rustfmt in the folder of the file, so that it finds the settings that apply to the file.
fn run_rustfmt(code: &str, root: &Path, file: &File) -> Option<String> {
    let program = std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into());
    let mut child = Command::new(program)
        .args(["--edition", &file.target.edition])
        .current_dir(root.join(&file.path).parent()?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    child.stdin.take()?.write_all(code.as_bytes()).ok()?;
    let output = child.wait_with_output().ok()?;
    if !output.status.success() {
        return None;
    }
    String::from_utf8(output.stdout).ok()
}
