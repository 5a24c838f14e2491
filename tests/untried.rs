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
