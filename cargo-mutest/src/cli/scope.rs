//! Finds out what a run is about to cover.

use mutest_engine::project::options::Options;
use mutest_engine::project::{Project, git, globs};
use mutest_findings::latest::{Snapshot, last_report};
use mutest_findings::report::scope::Scope;
use std::time::SystemTime;

/// `given` chooses mutants as the user did, before the standing picture filled in their files.
pub fn of(project: &Project, given: &Options, now: &Snapshot) -> Scope {
    // Otherwise `status` would refresh the user's index.
    let git = |words: &[&str]| {
        git::run(&project.root, [&["--no-optional-locks"], words].concat())
            .ok()
            .map(|output| output.trim().to_owned())
    };
    let commit = git(&["rev-parse", "--verify", "HEAD"]);
    let is_root = |package: &&cargo_metadata::Package| {
        package
            .manifest_path
            .parent()
            .is_some_and(|at| at == project.root)
    };
    let folder = project
        .root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    Scope {
        project: project
            .metadata
            .packages
            .iter()
            .find(is_root)
            .map_or(folder.into(), |root| root.name.to_string()),
        project_id: last_report::project_id(project),
        date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        uncommitted_changes: commit.is_some()
            && git(&["status", "--porcelain", "--", "*.rs", "*.toml"])
                .is_some_and(|lines| !lines.is_empty()),
        commit,
        narrowed_by: narrowing(project, given, now),
        location_flags: location_flags(project),
        ..Scope::default()
    }
}

fn narrowing(project: &Project, given: &Options, now: &Snapshot) -> Vec<String> {
    let (choice, cargo) = (&given.choice, &given.cargo);
    let files = if names_every_file(project, &choice.file, now) {
        &[][..]
    } else {
        &choice.file
    };
    let packages = if project.selected.len() < project.metadata.workspace_members.len() {
        &cargo.package[..]
    } else {
        &[]
    };
    let valued = [
        ("--file", files.to_vec()),
        ("--exclude", choice.exclude.clone()),
        ("--function", choice.function.clone()),
        ("--exclude-function", choice.exclude_function.clone()),
        ("--operator", choice.operator.clone()),
        ("--id", choice.id.clone()),
        ("--since", Vec::from_iter(choice.since.clone())),
        (
            "--in-diff",
            Vec::from_iter(choice.in_diff.iter().map(|path| path.display().to_string())),
        ),
        (
            "--shard",
            Vec::from_iter(
                choice
                    .shard
                    .map(|shard| format!("{}/{}", shard.index, shard.count)),
            ),
        ),
        ("--package", packages.to_vec()),
        ("--exclude-package", cargo.exclude_package.clone()),
        ("--test", cargo.test.clone()),
    ];
    let valued = valued.iter().flat_map(|(flag, values)| {
        values
            .iter()
            .map(move |value| format!("{flag} {}", quoted(value)))
    });
    let switches = choice
        .survivors
        .then(|| "--survivors".to_owned())
        .into_iter()
        .chain(cargo.kinds());
    let for_tests: String = cargo
        .test_args
        .iter()
        .map(|word| format!(" {}", quoted(word)))
        .collect();
    valued
        .chain(switches)
        .chain((!for_tests.is_empty()).then(|| format!("--{for_tests}")))
        .collect()
}

/// `--file 'src/**/*.rs'` is how a project with no marks asks for a whole run.
fn names_every_file(project: &Project, patterns: &[String], now: &Snapshot) -> bool {
    let paths: Vec<String> = now.sources.keys().cloned().collect();
    let named = globs::matching(patterns, &paths, "").unwrap_or_default();
    let targets = project.selected.iter().flat_map(|package| &package.targets);
    let products =
        targets.filter(|t| !(t.is_test() || t.is_bench() || t.is_example() || t.is_custom_build()));
    let folders: Vec<_> = products
        .filter_map(|target| target.src_path.parent())
        .collect();
    let is_product = |path: &str, text: &str| {
        !mutest_protocol::test_code::is_test_path(path)
            && text.contains("fn ")
            && folders
                .iter()
                .any(|folder| project.root.join(path).starts_with(folder))
    };
    now.sources
        .iter()
        .all(|(path, text)| named.contains(path) || !is_product(path, text))
}

pub fn location_flags(project: &Project) -> String {
    let (manifest, options) = (project.root.join(&project.manifest), &project.options);
    let is_elsewhere = project.output != project.metadata.target_directory.join("mutest/report");
    let flags = [
        (
            "--manifest-path",
            &manifest,
            options.cargo.manifest_path.is_some(),
        ),
        ("--output", &project.output, is_elsewhere),
    ];
    let needed = flags.iter().filter(|(.., is_needed)| *is_needed);
    needed
        .map(|(flag, path, _)| format!(" {flag} {}", quoted(&path.to_string_lossy())))
        .collect()
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Into::into)
}
