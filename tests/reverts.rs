//! `--reverts` undoes each hunk of a diff.

use crate::support::{Project, text};

const RUN: &str = "--file src --since HEAD --operator revert";

fn committed(library: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::library(library);
    project.manifest("2021", "[lib]\ndoctest = false\n");
    for (path, content) in files {
        project.write(path, content);
    }
    project.write(".gitignore", "target\n");
    for command in ["init --quiet", "add .", "commit --quiet -m base"] {
        project.git(command);
    }
    project
}

#[test]
fn a_deleted_check_is_found_by_a_switch_until_a_test_comes_or_the_diff_goes() {
    let project = committed(
        "\u{feff}pub fn may_enter(paid: bool, banned: bool) -> bool {\r
    if banned { return false; }\r
    paid\r
}\r
#[test] fn pays() { assert!(may_enter(true, false) && !may_enter(false, false)); }\r
",
        &[],
    );
    project
        .mutest("--file src --reverts")
        .exits(1)
        .complains("--since");
    project.replace("src/lib.rs", "    if banned { return false; }\r\n", "");
    project.write("../change.diff", project.git("diff").stdout);
    project
        .mutest("--file src --in-diff ../change.diff --reverts")
        .exits(2)
        .prints("undo the removal of `if banned { return false; }`")
        .prints("src/lib.rs:2:5")
        .prints("either this changes nothing, or no test checks it")
        .prints("operators, and reverts)\n");
    let report = project.report();
    let revert = report.mutant("may_enter", "undo");
    assert_eq!(revert["needsRebuild"], serde_json::Value::Null);
    assert_eq!(
        revert["replacement"],
        "if banned { return false; }\r\n    paid"
    );

    let id = text(revert, "id");
    project.append(
        "src/lib.rs",
        "#[test] fn bans() { assert!(may_enter(true, true)); }\r\n",
    );
    project
        .mutest(&format!("test {id}"))
        .exits(101)
        .prints("bans ... FAILED");
    project.kills_all(&format!("{RUN} --deny-untried"));
    project.mutest(&format!("show {id}")).exits(0);
    project.git("commit --quiet -am change");
    project.mutest(&format!("show {id}")).exits(1);
}

#[test]
fn a_rebuild_undoes_an_included_file_and_hunks_that_need_each_other() {
    let project = committed(
        "pub mod fee;
pub const SCHEMA: &str = include_str!(\"schema.sql\");
pub fn total(price: u32) -> u32 {
    price + fee::fee(price)
}
pub fn half(price: u32) -> u32 { price / 2 }
#[test] fn totals() { assert_eq!(total(100), 110); }
",
        &[
            (
                "src/fee.rs",
                "pub fn fee(price: u32) -> u32 { price / 10 }\n",
            ),
            ("src/schema.sql", "CREATE TABLE t (a UNIQUE);\n"),
        ],
    );
    project
        .write("src/fee.rs", "pub fn fee() -> u32 { 10 }\n")
        .replace("src/lib.rs", "fee(price)", "fee()")
        .replace(
            "src/lib.rs",
            "half(price: u32) -> u32 { price / 2 }",
            "half() -> u32 { 50 }",
        )
        .append(
            "src/lib.rs",
            "#[test] fn halves() { assert_eq!(half(), 50); }\n",
        )
        .replace("src/schema.sql", " UNIQUE", "");
    project
        .mutest(RUN)
        .exits(2)
        .prints("mutants: 4 (3 survived, 1 did not compile)")
        .prints("this also undoes the change at src/fee.rs:1")
        .prints("1 change could not be undone, since the code or its tests then do not compile: src/lib.rs:6")
        .prints("1 changed place not tried");
    let report = project.report();
    let schema = report.id("schema.sql", "undo the removal of `UNIQUE`");
    let caller = report.id("total", "with 1 other change that it needs");

    project
        .mutest(&format!("verify --id {schema},{caller}"))
        .exits(0)
        .prints("verified 2 mutants: 0 differences");
    project
        .mutest(&format!("accept {caller} --reason same"))
        .exits(0);
    project.append(
        "src/lib.rs",
        "#[test] fn twins() { assert!(!SCHEMA.contains(\"UNIQUE\")); }\n",
    );
    project.kills_all(&format!("--id {schema}"));
    project.git("checkout src/schema.sql");
    project.mutest(&format!("show {schema}")).exits(1);
}
