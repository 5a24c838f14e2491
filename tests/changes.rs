//! `--since` and `--in-diff`.

use crate::support::{BINARY, Output, Project};

const LIBRARY: &str = "pub mod moved;\npub fn kept(a: u32) -> u32 {\n    a + 1\n}\n\npub fn edited(a: u32) -> u32 {\n    let b = a * 2;\n    b + 1\n}\n";

/// A workspace below the root of its repository, on a branch.
fn repository() -> Project {
    let project = Project::library(LIBRARY);
    project
        .write(
            "src/moved.rs",
            "pub fn moved(a: u32) -> u32 {\n    a + 1\n}\n",
        )
        .write("../.gitignore", "target\n");
    project
        .write("tests/old.rs", "#[test]\nfn old() {}\n")
        .write("logo.bin", [0, 159, 146, 150]);
    project.append(
        "Cargo.toml",
        "[package.metadata.mutest]\nfiles = [\"src\"]\n",
    );
    for command in [
        "init --quiet --initial-branch=main ..",
        "add ..",
        "commit --quiet -m base",
        "switch --quiet -c work",
    ] {
        project.git(command);
    }
    project
}

#[test]
fn only_changed_lines_are_mutated_however_the_change_is_given() {
    let project = repository();
    project.git("mv src/moved.rs 'src/dé placé.rs'");
    project.replace(
        "src/lib.rs",
        "pub mod moved;",
        "#[path = \"dé placé.rs\"] pub mod moved; pub mod new;",
    );
    project
        .write("logo.bin", [0, 1, 2])
        .git("commit --quiet -am rename");
    project
        .replace("src/lib.rs", "b + 1", "b - a")
        .write("src/new.rs", "pub fn new() -> bool {\r\n    true\r\n}\r\n");
    let since = project.list("--since main");
    assert_eq!(since.functions(), ["edited", "new"]);
    assert!(
        since
            .changes("edited")
            .iter()
            .all(|change| change.contains("body") || change.contains('-'))
    );

    project.git("add .");
    project.write("../change.diff", project.git("diff main").stdout);
    assert_eq!(
        project.list("--in-diff ../change.diff").verdicts(),
        since.verdicts()
    );
    project.write(
        "../mailed.diff",
        project
            .read("../change.diff")
            .replace("\r", "")
            .replace('\n', " \r\n"),
    );
    assert_eq!(
        project.list("--in-diff ../mailed.diff").verdicts(),
        since.verdicts()
    );
    let input = std::fs::File::open(project.root.join("../change.diff")).unwrap();
    Output::of(project.command(BINARY, "--in-diff -").stdin(input))
        .exits(2)
        .prints("`edited`");
    let whole = project.list("").verdicts();
    assert!(since.verdicts().keys().all(|id| whole.contains_key(id)));

    project.replace("src/lib.rs", "b - a", "b / a");
    project
        .mutest("--in-diff ../change.diff")
        .exits(1)
        .complains("src/lib.rs");
}

#[test]
fn a_diff_that_touches_no_mutant_succeeds_and_says_so() {
    let project = repository();
    project.write("../empty.diff", "");
    for flag in ["--since HEAD", "--in-diff ../empty.diff"] {
        assert!(
            !project
                .mutest(flag)
                .exits(0)
                .prints("the diff touches no mutant")
                .stdout
                .contains("whole run")
        );
    }
    project.git("rm --quiet tests/old.rs");
    project
        .mutest("--since main")
        .exits(0)
        .prints("only a whole run can judge it");
}

#[test]
fn a_bad_reference_or_a_shallow_clone_is_named() {
    let project = repository();
    project
        .mutest("--since mian")
        .exits(1)
        .complains("no branch, tag or commit `mian`");
    project.git("commit --quiet --allow-empty -m more");
    project.git(&format!(
        "clone --quiet --depth 1 file://{} ../clone",
        project.outside.path().display()
    ));
    project
        .mutest("--manifest-path '../clone/a project/Cargo.toml' --since HEAD~1")
        .exits(1)
        .complains("shallow clone");
}
