//! Finds the files and the variables that the strings of the Rust code may refer to.

use std::collections::HashSet;
use std::path::Path;

/// The text in front of a string that names a file for the compiler, and not for the program.
const MODULE_PATH_OPENERS: [&str; 3] = ["#[path = ", "#[path=", "include!("];
/// The extensions of notes, logs and leftovers, which tests seldom read.
const NOTE_EXTENSIONS: [&str; 9] = [
    "bak", "err", "log", "md", "orig", "out", "rej", "swp", "txt",
];
/// The folders of documentation, and of tools that neither build nor test.
const NOTE_FOLDERS: [&str; 5] = [".github", ".idea", ".vscode", "doc", "docs"];

/// The strings without spaces in the Rust files, those in doctests included.
#[derive(Default)]
pub struct Mentions {
    strings: HashSet<String>,
    /// Their parts between slashes.
    names: HashSet<String>,
}

impl Mentions {
    /// A quote in a comment or in a `char` swaps what seems to be inside and outside a string, so
    /// both count.
    pub fn add_file(&mut self, text: &str) {
        let mut previous = "";
        for piece in text.split('"') {
            let opens_module = |opener: &&str| previous.ends_with(opener);
            let is_module = MODULE_PATH_OPENERS.iter().any(opens_module);
            if !is_module && !piece.contains(char::is_whitespace) {
                self.strings.insert(piece.replace("\\\\", "/"));
                let names = piece.split(['/', '\\']);
                self.names.extend(names.map(String::from));
            }
            previous = piece;
        }
    }

    /// Whether a string has this name of a file, a folder or a variable.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether a string leads up a folder, and then to this name.
    pub fn has_above(&self, name: &str) -> bool {
        let path = format!("../{name}");
        self.has(name) && self.strings.iter().any(|string| string.contains(&path))
    }

    /// Whether a string may be the start of the names of variables that have this prefix.
    pub fn has_prefix_of_variables(&self, prefix: &str) -> bool {
        let template = format!("{prefix}_{{");
        self.has(prefix)
            || self.has(&prefix.to_lowercase())
            || self.has(&format!("{prefix}_"))
            || self.names.iter().any(|name| name.starts_with(&template))
    }

    /// Whether the code may read this Rust file as text. The path is from the workspace root.
    pub fn reads_as_text(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.has(name)
    }

    /// Whether no test can be expected to read this file, such as a README or a log. `inner_path`
    /// is its path from the folder of its package, or else from the workspace root.
    pub fn is_unread_note(&self, inner_path: &str) -> bool {
        let path = Path::new(inner_path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        if self.has(&name) {
            return false;
        }
        let is_editors = name.ends_with('~') || name.starts_with(".#") || extension == "swp";
        match inner_path.split_once('/') {
            _ if is_editors => true,
            Some((folder, _)) => NOTE_FOLDERS.contains(&folder) && !self.has(folder),
            None => {
                let is_note = NOTE_EXTENSIONS.contains(&extension.as_ref());
                is_note && !self.has(&stem) && !self.has_pattern_for(&extension)
            }
        }
    }

    /// Whether a string may choose files by this extension, as `*.md` and `{name}.md` do.
    fn has_pattern_for(&self, extension: &str) -> bool {
        let ending = format!(".{extension}");
        let is_pattern = |name: &String| {
            let stem = name.strip_suffix(&ending);
            stem.is_some_and(|stem| stem.is_empty() || stem.ends_with(['*', '}']))
        };
        self.has(extension) || self.names.iter().any(is_pattern)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions(code: &str) -> Mentions {
        let mut mentions = Mentions::default();
        mentions.add_file(code);
        mentions
    }

    #[test]
    fn a_note_is_unread_until_the_code_may_lead_to_it() {
        let silent = mentions(r#"panic!("see README.md in docs")"#);
        for note in ["README.md", "run.log", "docs/a.png", "src/.lib.rs.swp"] {
            assert!(silent.is_unread_note(note), "{note}");
        }
        for data in ["rates.csv", ".env", "tests/a.txt", "src/snapshots/a.snap"] {
            assert!(!silent.is_unread_note(data), "{data}");
        }
        for string in ["../README.md", "README", "*.md", "{name}.md", "md"] {
            let code = format!("read({string:?})");
            assert!(!mentions(&code).is_unread_note("README.md"), "{string}");
        }
        assert!(!mentions(r#"walk("docs")"#).is_unread_note("docs/a.png"));
    }

    #[test]
    fn a_module_is_not_read_as_text() {
        assert!(mentions(r#"include_str!("lib.rs")"#).reads_as_text("src/lib.rs"));
        assert!(!mentions(r#"#[path = "lib.rs"] mod a;"#).reads_as_text("src/lib.rs"));
    }
}
