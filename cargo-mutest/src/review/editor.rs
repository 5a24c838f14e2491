//! Opens the user's editor at a line.

use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;

pub fn open(path: &Path, line: usize) -> Result<()> {
    let setting = ["VISUAL", "EDITOR"]
        .into_iter()
        .flat_map(std::env::var)
        .find(|value| !value.trim().is_empty());
    let setting = setting
        .context("set VISUAL or EDITOR to your editor's command, such as `vim` or `code`")?;
    // A path with spaces may stand there unquoted.
    let words = if Path::new(&setting).is_file() {
        Some(vec![setting.clone()])
    } else {
        shlex::split(&setting)
    };
    let words = words.unwrap_or_default();
    let (program, own) = words
        .split_first()
        .with_context(|| format!("cannot read the editor's command `{setting}`"))?;
    let status = Command::new(program)
        .args(own)
        .args(arguments(program, &path.to_string_lossy(), line))
        .status();
    let status = status.with_context(|| format!("cannot start the editor `{program}`"))?;
    ensure!(status.success(), "the editor ended with {status}");
    Ok(())
}

/// Most editors take vi's `+LINE`, and would make a file of `PATH:LINE`.
fn arguments(program: &str, path: &str, line: usize) -> Vec<String> {
    match Path::new(program)
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
    {
        "code" | "code-insiders" | "codium" | "cursor" => {
            vec!["--goto".to_owned(), format!("{path}:{line}")]
        }
        "subl" | "zed" | "zeditor" | "hx" | "helix" => vec![format!("{path}:{line}")],
        "idea" | "rustrover" | "clion" | "kate" => {
            vec!["--line".to_owned(), line.to_string(), path.to_owned()]
        }
        "notepad" => vec![path.to_owned()],
        _ => vec![format!("+{line}"), path.to_owned()],
    }
}
