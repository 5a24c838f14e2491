//! The families `sql` and `regex`, and the guard for the tests' data.

use crate::support::{Project, text};

/// The tests compare the statements' text, so that they need no database.
const STORE: &str = r#"
pub fn sessions() -> bool { include_str!("../sql/sessions.sql").contains("token = ?1\r\n  AND") }
pub fn page(table: &str) -> String { format!("SELECT a FROM {table} \
    LIMIT 50") }
pub fn broken() -> &'static str { "SELECT a FROM t WHERE" }
pub fn close_own() -> &'static str { concat!("DELETE FROM own ", "WHERE old") }
pub fn close_shared() -> &'static str { "DELETE FROM shared WHERE old" }

#[test]
fn reads() {
    assert!(sessions());
    assert!(page("t").ends_with("FROM t LIMIT 50"));
}

#[test]
fn own_data() {
    std::fs::write(std::env::temp_dir().join("own"), close_own()).unwrap();
}

#[test]
fn shared_data() {
    use std::io::Write;
    let path = std::env::var("OUTSIDE").unwrap() + "/database";
    let mut database = std::fs::File::options().create(true).append(true).open(path).unwrap();
    writeln!(database, "{}", close_shared()).unwrap();
}
"#;

const SESSIONS: &str = "-- é\r\nSELECT a FROM t\r\nWHERE token = ?1\r\n  AND revoked = 0\r\n";

fn store() -> Project {
    let project = Project::library(STORE).with_outside();
    project
        .manifest("2021", "[lib]\ndoctest = false\n")
        .write("sql/sessions.sql", SESSIONS);
    project
}

fn has_widened_a_delete(project: &Project) -> bool {
    let statements = std::fs::read_to_string(project.notes().join("database")).unwrap();
    statements.contains("OR 1 = 1")
}

#[test]
fn statements_are_tried_wherever_they_stand_and_outside_data_only_if_it_is_disposable() {
    let project = store();
    let report = project.run("--file src --operator sql");
    report
        .has("sessions", "`token = ?1`", "Killed", "")
        .has("page", "one more row than `LIMIT 50`", "Killed", "")
        .has("close_own", "`old`", "Survived", "")
        .has("close_shared", "`old`", "Ignored", "`shared_data` reaches");
    let revoked = report.mutant("sessions", "condition `revoked = 0`");
    assert!(
        text(revoked, "statusReason").ends_with("no test has a row that `revoked = 0` excludes")
    );
    assert_eq!(revoked["location"]["start"]["line"], 4);
    assert_eq!(report.0["files"]["sql/sessions.sql"]["source"], SESSIONS);
    assert!(
        report
            .notes()
            .contains("src/lib.rs:5: this SQL is not tried")
    );
    project
        .mutest("report")
        .prints("sql/sessions.sql:4:7")
        .prints("`disposable-data = true`");

    let held_back = report.id("close_shared", "`old`");
    project
        .mutest(&format!("test {held_back}"))
        .exits(1)
        .complains("--disposable-data");
    assert!(!has_widened_a_delete(&project));

    project
        .run("--file src --operator sql --disposable-data")
        .has("close_shared", "`old`", "Survived", "");
    assert!(has_widened_a_delete(&project));

    std::fs::remove_file(project.notes().join("database")).unwrap();
    let ids = [held_back, report.id("sessions", "`token = ?1`")].join(",");
    project
        .mutest(&format!("verify --id {ids}"))
        .complains("not verifying 1 mutant")
        .prints("verified 1 mutant: 0 differences");
    assert!(!has_widened_a_delete(&project));
}

#[test]
fn a_diff_of_an_included_file_chooses_the_mutants_on_its_lines() {
    let project = store();
    project.write(".gitignore", "target\n");
    for command in ["init --quiet", "add .", "commit --quiet -m base"] {
        project.git(command);
    }
    project.replace("sql/sessions.sql", "LECT a", "LECT DISTINCT a");
    let report = project.list("--file src --operator sql --since HEAD");
    assert_eq!(report.changes("sessions"), ["delete `DISTINCT`"]);
    assert_eq!(report.mutants().len(), 1);
}
