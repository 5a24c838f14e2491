//! Code that holds logic and has no mutant to try is named, since no score speaks for it.

use crate::support::{ADULT, Project};
use serde_json::json;

const ROLES: &str = "pub enum Role { Support, Admin }
pub fn parse(name: &str) -> Result<Role, String> {
    match name {
        \"support\" => Ok(Role::Support),
        other => Err(other.to_owned()),
    }
}
pub fn same(role: &Role) -> &Role { role }
#[test] fn parses() { assert!(parse(\"support\").is_ok()); }
";

#[test]
fn a_changed_line_without_a_mutant_is_named_in_the_summary_the_annotations_and_the_report() {
    let project = Project::library(ROLES).env("GITHUB_ACTIONS", "true");
    project.write(".gitignore", "target\n");
    for command in ["init --quiet", "add .", "commit --quiet -m base"] {
        project.git(command);
    }
    project.replace("src/lib.rs", "Ok(Role::Support)", "Ok(Role::Admin)");
    let arguments = "--file src --since HEAD --min-score 100";
    project
        .mutest(&format!("{arguments} --operator classic"))
        .prints("1 changed place with logic had no mutant to try: src/lib.rs:4")
        .prints(
            "::notice file=src/lib.rs,line=4,endLine=4,title=Not tried::This change to `parse`",
        );
    let place = json!({"file": "src/lib.rs", "function": "parse", "line": 4, "endLine": 4, "isChanged": true});
    assert_eq!(project.report().0["mutest"]["untried"], json!([place]));

    project
        .mutest(arguments)
        .exits(2)
        .prints("replace `Admin` with `Support`");
    assert_eq!(project.report().0["mutest"]["untried"], json!([]));
}

#[test]
fn a_whole_run_names_the_functions_that_decide_something() {
    let project = Project::library(&format!("{ROLES}{ADULT}"));
    project
        .mutest("--file src --operator comparison")
        .prints("1 function with logic had no mutant to try: `parse` (src/lib.rs:2)\n");
}

#[test]
fn every_kind_of_untried_change_stands_beside_the_score_and_can_fail_the_gate() {
    let project = Project::library(
        "pub mod other;
pub const SCHEMA: &str = include_str!(\"schema.sql\");
#[repr(u8)]
pub enum Level { Low }
pub fn allows(age: u32, banned: bool) -> bool {
    if banned { return false; }

    age > 17
}
#[test] fn ages() { assert!(allows(18, false) && allows(19, false) && !allows(17, false)); }
",
    );
    project
        .write("src/other.rs", "pub fn limit() -> u32 { 5 }\n")
        .write("src/schema.sql", "-- Users.\nCREATE TABLE t (a UNIQUE);\n")
        .write("notes.txt", "1\n")
        .write(".gitignore", "target\n");
    for command in ["init --quiet", "add .", "commit --quiet -m base"] {
        project.git(command);
    }
    project
        .replace("src/lib.rs", "repr(u8)", "repr(u16)")
        .replace("src/lib.rs", "    if banned { return false; }\n", "")
        .replace("src/lib.rs", "age > 17", "age >= 18")
        .replace("src/other.rs", "5", "50")
        .write("src/schema.sql", "-- People.\nCREATE TABLE t (a);\n")
        .write("notes.txt", "2\n");

    project
        .mutest("--file src/lib.rs --since HEAD --operator comparison --deny-untried")
        .exits(2)
        .prints("findings: 0\n")
        .prints("operators: comparison); 4 changed places not tried\n")
        .prints("src/lib.rs:3, src/lib.rs:6 (removed code), src/other.rs:1, src/schema.sql:2\n")
        .prints("failed: `--deny-untried` is set");
    let sarif = project.read("target/mutest/report/report.sarif");
    assert_eq!(sarif.matches("\"ruleId\":\"not-tried\"").count(), 4);
    project
        .mutest("report --message-format short")
        .exits(0)
        .prints("src/other.rs:1:1: note: This change to `limit`")
        .complains("4 changed places not tried");
}
