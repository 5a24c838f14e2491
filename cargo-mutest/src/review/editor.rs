//! Opens a file at a line in the user's editor.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;

/// Starts the editor, and waits for it to end.
pub fn open(path: &Path, line: usize) -> Result<()> {
    let setting = editor_setting()
        .context("set VISUAL or EDITOR to your editor's command, such as `vim` or `code`")?;
    let words = split_command(&setting);
    let (program, own_arguments) = words
        .split_first()
        .with_context(|| format!("cannot read the editor's command `{setting}`"))?;
    let status = Command::new(program)
        .args(own_arguments)
        .args(place_arguments(program, &path.to_string_lossy(), line))
        .status()
        .with_context(|| format!("cannot start the editor `{program}`"))?;
    ensure!(status.success(), "the editor ended with {status}");
    Ok(())
}

fn editor_setting() -> Option<String> {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(setting) = std::env::var(variable)
            && !setting.trim().is_empty()
        {
            return Some(setting);
        }
    }
    None
}

/// The words of a command, or none if its quotes do not close.
fn split_command(command: &str) -> Vec<String> {
    // People write a path with spaces here without quoting it.
    if Path::new(command).is_file() {
        return vec![command.to_owned()];
    }
    shlex::split(command).unwrap_or_default()
}

/// The arguments with which this editor opens a file at a line.
fn place_arguments(program: &str, path: &str, line: usize) -> Vec<String> {
    let name = Path::new(program).file_stem().unwrap_or_default();
    match name.to_string_lossy().as_ref() {
        "code" | "code-insiders" | "codium" | "cursor" => {
            vec!["--goto".to_owned(), format!("{path}:{line}")]
        }
        "subl" | "zed" | "zeditor" | "hx" | "helix" => vec![format!("{path}:{line}")],
        "idea" | "rustrover" | "clion" | "kate" => {
            vec!["--line".to_owned(), line.to_string(), path.to_owned()]
        }
        "notepad" => vec![path.to_owned()],
        // Most editors take vi's `+LINE`, and would create a file named `PATH:LINE`.
        _ => vec![format!("+{line}"), path.to_owned()],
    }
}
