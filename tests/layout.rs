//! The source has the shape that docs/design.md gives it.

use crate::support::repository;
use std::fs;

/// The folders of the engine. Each may import only those before it.
const ENGINE_FOLDERS: [&str; 11] = [
    "model",
    "progress",
    "os",
    "project",
    "source",
    "workspace",
    "cargo",
    "testing",
    "build",
    "verdict",
    "run",
];

#[test]
fn each_folder_of_the_engine_imports_only_those_before_it() {
    let source = repository().join("cargo-mutest/engine/src");
    for entry in walkdir::WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "rs")
            || path == source.join("lib.rs")
        {
            continue;
        }
        let folder = path.strip_prefix(&source).unwrap().iter().next().unwrap();
        let folder = folder.to_str().unwrap().trim_end_matches(".rs");
        let place = ENGINE_FOLDERS.iter().position(|known| *known == folder);
        let allowed =
            &ENGINE_FOLDERS[..=place.unwrap_or_else(|| panic!("`{folder}` is not listed"))];
        for after in fs::read_to_string(&path).unwrap().split("crate::").skip(1) {
            let used = after
                .split(|letter: char| !letter.is_alphanumeric())
                .next()
                .unwrap();
            assert!(
                allowed.contains(&used) || !ENGINE_FOLDERS.contains(&used),
                "{} imports `{used}`",
                path.display()
            );
        }
    }
}

#[test]
fn the_engine_depends_neither_on_the_other_libraries_nor_on_a_terminal() {
    let manifest = fs::read_to_string(repository().join("cargo-mutest/engine/Cargo.toml")).unwrap();
    for name in ["mutest-findings", "mutest-suggest", "anstream", "indicatif"] {
        assert!(!manifest.contains(name), "the engine depends on {name}");
    }
}

#[test]
fn a_checkout_needs_no_link_and_each_package_has_the_licences() {
    for package in [
        "cargo-mutest",
        "cargo-mutest/engine",
        "cargo-mutest/findings",
        "cargo-mutest/suggest",
        "mutest-macros",
        "mutest-protocol",
        "mutest-runtime",
    ] {
        let folder = repository().join(package);
        assert!(
            walkdir::WalkDir::new(&folder)
                .into_iter()
                .all(|entry| !entry.unwrap().path_is_symlink())
        );
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            assert_eq!(
                fs::read(folder.join(licence)).unwrap(),
                fs::read(repository().join(licence)).unwrap()
            );
        }
    }
}

#[test]
fn the_small_runner_needs_neither_the_scheduler_nor_the_trace() {
    let source = repository().join("cargo-mutest/engine/src");
    for file in [
        "run/simple.rs",
        "verdict/whole_suite/mod.rs",
        "verdict/kill.rs",
    ] {
        let text = fs::read_to_string(source.join(file)).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        for line in code {
            // The last four are the parts of `run` through which the trace could come in.
            for module in [
                "schedule", "trace", "trial", "inspect", "baseline", "listener", "passes",
                "recorder",
            ] {
                let is_imported =
                    line.contains(&format!("::{module}")) || line.contains(&format!("{module}::"));
                assert!(!is_imported, "{file} uses `{module}`: {line}");
            }
        }
    }
}
