//! Decides what the copy of a git repository holds.
//!
//! CI systems keep tokens in git's configuration and in the URLs of remotes, and then cache or
//! upload the target directory. So the copy gets only the files that describe commits, and refers
//! to the user's configuration where that lies.

use crate::os::files;
use crate::project::git::{self, Repository};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The entries of a `.git` folder that are copied, with all that they hold.
const COPIED_ENTRIES: [&str; 11] = [
    "CHERRY_PICK_HEAD",
    "HEAD",
    "MERGE_HEAD",
    "ORIG_HEAD",
    "description",
    "index",
    "info",
    "packed-refs",
    "refs",
    "reftable",
    "shallow",
];
/// The start of the names of the files that hold the rest of a split index.
const SHARED_INDEX: &str = "sharedindex.";

/// The ends of the paths at which git and cargo keep credentials. A CI job may have its home
/// directory, or cargo's, inside the workspace.
const CREDENTIAL_FILES: [&str; 5] = [
    ".git-credentials",
    ".config/git/credentials",
    ".netrc",
    ".cargo/credentials",
    ".cargo/credentials.toml",
];

/// Whether the entry of this name, directly in a `.git` folder, is copied.
pub fn is_copied(name: &str) -> bool {
    COPIED_ENTRIES.contains(&name) || name.starts_with(SHARED_INDEX)
}

/// The configuration of a repository's copy.
pub fn configuration(repository: &Repository) -> String {
    let users_files = [
        repository.common.join("config"),
        repository.own.join("config.worktree"),
    ];
    let texts = users_files
        .each_ref()
        .map(|file| files::read(file).unwrap_or_default());

    // Git reads the format of a repository from this file alone, and follows no include for that.
    let mut config = format_settings(&texts[0]);
    for file in &users_files {
        config += &format!("[include]\n\tpath = {}\n", quoted(file));
    }
    // The user's settings must not lead git away from the copy's working tree.
    config += "[core]\n\tbare = false\n";
    let names_worktree = |line: &str| key(line) == "worktree";
    if texts.iter().any(|text| text.lines().any(names_worktree)) {
        config += "\tworktree = ..\n";
    }
    config
}

/// The version of the repository's format and its extensions, from the text of its configuration.
fn format_settings(config: &str) -> String {
    let mut settings = String::new();
    let mut section = String::new();
    for line in config.lines().map(str::trim) {
        let mut setting = line;
        if let Some((name, rest)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            section = name.to_lowercase();
            setting = rest;
        }
        // The extension `partialClone` names a remote, and may do so by its URL.
        let is_format = matches!(
            (section.as_str(), key(setting).as_str()),
            ("core", "repositoryformatversion") | ("extensions", "objectformat" | "refstorage")
        );
        if is_format {
            settings += &format!("[{section}]\n\t{}\n", setting.trim());
        }
    }
    settings
}

/// The key in a line of git's configuration, in lower case.
fn key(line: &str) -> String {
    let key = line.split('=').next().unwrap_or_default();
    key.trim().to_lowercase()
}

/// A path as a value in git's configuration.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', r"\n"))
}

/// The files that may hold credentials. The copy has a link in the place of each.
pub struct CredentialFiles {
    /// The files of git's configuration in every scope, and those that it names.
    configured: BTreeSet<PathBuf>,
}

impl CredentialFiles {
    pub fn of(root: &Path) -> CredentialFiles {
        // Without git, or without a configuration, there is nothing to find.
        let arguments = ["config", "--list", "--show-origin", "--null"];
        let listing = git::run(root, arguments).unwrap_or_default();
        let top = Repository::around(root).map_or(root.to_owned(), |repository| repository.top);

        let mut named = Vec::new();
        let mut fields = listing.split('\0');
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            let file = top.join(origin.strip_prefix("file:").unwrap_or(origin));
            named.extend(file_named_by(setting, &file, &top));
            named.push(file);
        }
        named.extend(home::cargo_home().map(|home| home.join("credentials.toml")));
        named.dedup();
        let real_paths = named.iter().filter_map(|path| files::real(path).ok());
        CredentialFiles {
            configured: real_paths.collect(),
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.configured.contains(path) || CREDENTIAL_FILES.iter().any(|end| path.ends_with(end))
    }
}

/// The file that a setting includes, even on a condition that does not hold now, or the file in
/// which it has git store credentials. The setting is a key, a line break and a value.
fn file_named_by(setting: &str, origin: &Path, top: &Path) -> Option<PathBuf> {
    let (key, value) = setting.split_once('\n')?;
    if key.starts_with("include") && key.ends_with(".path") {
        return Some(origin.parent()?.join(value));
    }
    let (_, file) = value.strip_prefix("store")?.split_once("--file")?;
    let file = file.trim_matches(['=', ' ', '"', '\'']);
    key.starts_with("credential.").then(|| top.join(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_format_is_taken_from_the_users_configuration() {
        let config = "[Core]\r\n\trepositoryFormatVersion = 1\r\n\tbare = true\r\n\
                      [extensions] objectformat = sha256\n\tpartialclone = https://secret@host\n\
                      [remote \"origin\"]\n\turl = https://secret@host\n";
        assert_eq!(
            format_settings(config),
            "[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectformat = sha256\n"
        );
    }
}
