//! Keeps a list of the user's files that the last build read, so that `watch` can follow them.
//! For `--incremental`, it also keeps the names of the environment variables that the build read.
//!
//! rustc lists what it read in a dep-info file beside each output, and a build script names what it
//! read in its `rerun-if-changed` lines.

use super::round::Round;
use crate::os::files;
use crate::project::Project;
use crate::workspace::Workspace;
use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, BuildScript};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "files-read.json";
const VARIABLES_FILE_NAME: &str = "variables-read.json";

/// The absolute paths of what the last build read, for the project with this `home`. A build script
/// may name a folder, and a path need not exist.
pub fn recall(home: &Path) -> BTreeSet<PathBuf> {
    files::recall(&home.join(FILE_NAME)).unwrap_or_default()
}

/// The names of the variables that the last build of an incremental run read, in any package.
pub fn recall_variables(home: &Path) -> BTreeSet<String> {
    files::recall(&home.join(VARIABLES_FILE_NAME)).unwrap_or_default()
}

/// The user's paths of the files that the compiler read for one artifact.
pub fn sources_of(artifact: &Artifact, workspace: &Workspace) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for dep_info in dep_info_files(artifact) {
        for path in dependencies(&files::read(&dep_info).unwrap_or_default()) {
            let in_copy = files::normalised(&workspace.root.join(path));
            sources.push(workspace.original_path(&in_copy));
        }
    }
    sources
}

/// Stores what a round has read. A round that failed did not get to every crate, so it only adds to
/// what is stored.
pub(super) fn record(project: &Project, workspace: &Workspace, round: &Round) -> Result<()> {
    let mut inputs = BTreeSet::new();
    if !round.has_built {
        inputs = recall(&project.home);
    }
    let target_directory = project.metadata.target_directory.as_std_path();
    let output_folders = [target_directory, project.build_directory()];
    for path in read_by(round) {
        // The compiler runs in the root of the copy.
        let in_copy = files::normalised(&workspace.root.join(path));
        let original = workspace.original_path(&in_copy);
        let is_output = output_folders
            .iter()
            .any(|folder| original.starts_with(folder));
        // JSON cannot hold a path that is not UTF-8.
        if !is_output && original.to_str().is_some() {
            inputs.insert(original);
        }
    }
    if round.has_built && project.settings.is_incremental() {
        let variables = variables_read_by(round);
        files::store(&project.home.join(VARIABLES_FILE_NAME), &variables)?;
    }
    files::store(&project.home.join(FILE_NAME), &inputs)
}

/// The variables that `env!` has read, and those that build scripts have named.
fn variables_read_by(round: &Round) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for dep_info in round.artifacts.iter().flat_map(dep_info_files) {
        let text = files::read(&dep_info).unwrap_or_default();
        for line in text.lines() {
            if let Some(assignment) = line.strip_prefix("# env-dep:") {
                names.extend(assignment.split('=').next().map(str::to_owned));
            }
        }
    }
    for script in &round.build_scripts {
        names.extend(printed_by(script, "rerun-if-env-changed="));
    }
    names
}

/// What was read for the packages that come from a path, and so may be edited.
fn read_by(round: &Round) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for artifact in &round.artifacts {
        if !artifact.package_id.repr.contains("path+") {
            continue;
        }
        paths.push(artifact.manifest_path.clone().into());
        for dep_info in dep_info_files(artifact) {
            paths.extend(dependencies(&files::read(&dep_info).unwrap_or_default()));
        }
        if artifact.target.is_custom_build() {
            let scripts = round.build_scripts.iter();
            for script in scripts.filter(|script| script.package_id == artifact.package_id) {
                paths.extend(named_by_script(script, artifact));
            }
        }
    }
    // A crate with errors has no artifact.
    for error in &round.errors {
        paths.extend(
            error
                .spans
                .iter()
                .map(|span| PathBuf::from(&span.file_name)),
        );
        paths.extend(missing_file(error));
    }
    paths
}

/// The paths at which the dep-info of an artifact may be.
fn dep_info_files(artifact: &Artifact) -> BTreeSet<PathBuf> {
    let mut candidates = BTreeSet::new();
    for output in &artifact.filenames {
        if artifact.target.is_custom_build() {
            // Cargo renames a build script, but gives it a folder of its own.
            let folder = output.with_file_name("");
            let paths = files::entries(folder.as_std_path()).map(|entry| entry.path());
            candidates.extend(paths.filter(|path| path.extension().is_some_and(|end| end == "d")));
            continue;
        }
        let stem = output.file_stem().unwrap_or_default();
        for name in [stem, stem.strip_prefix("lib").unwrap_or(stem)] {
            candidates.insert(output.with_file_name(format!("{name}.d")).into());
        }
    }
    candidates
}

/// The prerequisites of the first rule in a dep-info file, which has the syntax of a Makefile.
fn dependencies(dep_info: &str) -> Vec<PathBuf> {
    let first_rule = dep_info.lines().next().unwrap_or_default();
    let Some((_, prerequisites)) = first_rule.split_once(": ") else {
        return Vec::new();
    };
    // No path holds a NUL, so one can stand for an escaped space while the line is split.
    let protected = prerequisites.replace("\\ ", "\0");
    let paths = protected.split(' ').filter(|path| !path.is_empty());
    paths.map(|path| path.replace('\0', " ").into()).collect()
}

/// The paths after `rerun-if-changed` in what a build script printed.
fn named_by_script(script: &BuildScript, artifact: &Artifact) -> Vec<PathBuf> {
    let package_folder = artifact.manifest_path.with_file_name("");
    let paths = printed_by(script, "rerun-if-changed=").into_iter();
    paths.map(|path| package_folder.join(path).into()).collect()
}

/// The values that a build script has printed after this key. Cargo keeps its output.
fn printed_by(script: &BuildScript, key: &str) -> Vec<String> {
    let output = script.out_dir.with_file_name("output");
    let printed = files::read(output.as_std_path()).unwrap_or_default();
    let mut values = Vec::new();
    for line in printed.lines() {
        let instruction = line.strip_prefix("cargo:").unwrap_or_default();
        if let Some(value) = instruction.trim_start_matches(':').strip_prefix(key) {
            values.push(value.to_owned());
        }
    }
    values
}

/// The file that an `include_str!` or the like names, if the error is that it cannot be read.
fn missing_file(error: &Diagnostic) -> Option<PathBuf> {
    let rest = error.message.strip_prefix("couldn't read ")?;
    let (path, _reason) = rest.split_once(": ")?;
    Some(path.trim_matches('`').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_dep_info_may_hold_spaces() {
        let dep_info = "/a b/deps/x-1.d: src/lib.rs src/../my\\ data.sql\n\nsrc/lib.rs:\n";
        let expected = ["src/lib.rs", "src/../my data.sql"].map(PathBuf::from);
        assert_eq!(dependencies(dep_info), expected);
        assert!(dependencies("").is_empty());
    }
}
