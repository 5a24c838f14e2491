//! Works out the scope of a command, from its flags and from git.

use super::Scope;
use cargo_metadata::Target;
use mutest_engine::os::files;
use mutest_engine::project::options::{CargoOptions, Choice};
use mutest_engine::project::{Project, git, globs};
use mutest_protocol::test_code::is_test_path;
use std::collections::BTreeMap;
use std::time::SystemTime;

impl Scope {
    /// The scope of a command that starts now.
    ///
    /// `choice` holds the flags as the user gave them, without the files that earlier runs have
    /// added to the project's options. `sources` holds the text of each Rust file, by its path.
    pub fn detect(
        project: &Project,
        choice: &Choice,
        cargo: &CargoOptions,
        sources: &BTreeMap<String, String>,
    ) -> Scope {
        let commit = ask_git(project, &["rev-parse", "--verify", "HEAD"]);
        let mut flags = Flags::default();
        if !choice.file.is_empty() && !names_every_file(project, &choice.file, sources) {
            flags.add("--file", &choice.file);
        }
        flags.add_mutant_filters(choice);
        if project.selected.len() < project.metadata.workspace_members.len() {
            flags.add("--package", &cargo.package);
        }
        flags.add("--exclude-package", &cargo.exclude_package);
        flags.add("--test", &cargo.test);
        if choice.survivors {
            flags.written.push("--survivors".to_owned());
        }
        flags.written.extend(cargo.kinds());
        flags.add_test_arguments(&cargo.test_args);
        Scope {
            project: project_name(project),
            project_id: project_id(project),
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            uncommitted_changes: commit.is_some() && has_uncommitted_changes(project),
            commit,
            narrowed_by: flags.written,
            location_flags: location_flags(project),
            ..Scope::default()
        }
    }
}

/// The value of [`Scope::project_id`] for this project.
pub fn project_id(project: &Project) -> String {
    files::digest(project.root.as_os_str().as_encoded_bytes())
}

/// The value of [`Scope::location_flags`] for this project.
pub fn location_flags(project: &Project) -> String {
    let mut flags = String::new();
    if project.options.cargo.manifest_path.is_some() {
        let manifest = project.root.join(&project.manifest);
        flags += &format!(" --manifest-path {}", quoted(&manifest.to_string_lossy()));
    }
    if project.output != project.metadata.target_directory.join("mutest/report") {
        flags += &format!(" --output {}", quoted(&project.output.to_string_lossy()));
    }
    flags
}

/// The name of the root package, or else that of the workspace's folder.
fn project_name(project: &Project) -> String {
    for package in &project.metadata.packages {
        let folder = package.manifest_path.parent();
        if folder.is_some_and(|folder| folder == project.root) {
            return package.name.to_string();
        }
    }
    let folder = project.root.file_name().unwrap_or_default();
    folder.to_string_lossy().into_owned()
}

fn has_uncommitted_changes(project: &Project) -> bool {
    let changes = ask_git(project, &["status", "--porcelain", "--", "*.rs", "*.toml"]);
    changes.is_some_and(|lines| !lines.is_empty())
}

/// The output of a git command, or nothing if it fails, as it does outside a repository.
fn ask_git(project: &Project, arguments: &[&str]) -> Option<String> {
    // Without this flag, `git status` would refresh the user's index.
    let arguments = [&["--no-optional-locks"], arguments].concat();
    let output = git::run(&project.root, arguments).ok()?;
    Some(output.trim().to_owned())
}

/// Flags with their values, as they would be written in a shell.
#[derive(Default)]
struct Flags {
    written: Vec<String>,
}

impl Flags {
    /// Adds the flag once for each value.
    fn add(&mut self, flag: &str, values: &[String]) {
        for value in values {
            self.add_one(flag, value);
        }
    }

    fn add_one(&mut self, flag: &str, value: &str) {
        self.written.push(format!("{flag} {}", quoted(value)));
    }

    fn add_mutant_filters(&mut self, choice: &Choice) {
        self.add("--exclude", &choice.exclude);
        self.add("--function", &choice.function);
        self.add("--exclude-function", &choice.exclude_function);
        self.add("--operator", &choice.operator);
        self.add("--id", &choice.id);
        if let Some(revision) = &choice.since {
            self.add_one("--since", revision);
        }
        if let Some(diff) = &choice.in_diff {
            self.add_one("--in-diff", &diff.to_string_lossy());
        }
        if let Some(shard) = choice.shard {
            self.add_one("--shard", &format!("{}/{}", shard.index, shard.count));
        }
    }

    fn add_test_arguments(&mut self, arguments: &[String]) {
        if arguments.is_empty() {
            return;
        }
        let words: Vec<String> = arguments.iter().map(|word| quoted(word)).collect();
        self.written.push(format!("-- {}", words.join(" ")));
    }
}

/// Whether the patterns name every file that may have mutants. A project with no `#[mutate]` asks
/// for a whole run with `--file 'src/**/*.rs'`, so that does not narrow it.
fn names_every_file(
    project: &Project,
    patterns: &[String],
    sources: &BTreeMap<String, String>,
) -> bool {
    let paths: Vec<String> = sources.keys().cloned().collect();
    let named = globs::matching(patterns, &paths, "").unwrap_or_default();
    let targets = project.selected.iter().flat_map(|package| &package.targets);
    let source_folders: Vec<_> = targets
        .filter(|target| is_library_or_binary(target))
        .filter_map(|target| target.src_path.parent())
        .collect();
    for (path, text) in sources {
        let file = project.root.join(path);
        let is_in_source_folder = source_folders.iter().any(|folder| file.starts_with(folder));
        let may_have_mutants = is_in_source_folder && !is_test_path(path) && text.contains("fn ");
        if may_have_mutants && !named.contains(path) {
            return false;
        }
    }
    true
}

fn is_library_or_binary(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}

/// Quotes a word for a shell. Only a word with a NUL cannot be quoted, and it loses the NUL.
fn quoted(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) => quoted.into_owned(),
        Err(_) => word.replace('\0', ""),
    }
}
