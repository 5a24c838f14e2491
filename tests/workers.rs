//! The settings that give each worker data of its own. A folder mostly stands for the database.

use crate::interrupts::{signal, wait_until};
use crate::manual::{blocks, page};
use crate::support::{BINARY, Output, Project, repository, shared};
use std::process::Stdio;

/// A mutant that skips the removal leaves a row, which fails every later test.
const CHARGES: &str = r#"
/// ```
/// subject::charge(&(std::env::var("DATABASE").unwrap() + "/doctest"), 5);
/// ```
pub fn charge(row: &str, cents: u32) -> u32 {
    std::fs::File::create_new(row).expect("no such row yet");
    if cents > 0 { std::fs::remove_file(row).unwrap(); }
    cents + 2
}

pub fn double(cents: u32) -> u32 { cents * 2 }

#[test]
fn charges() {
    assert!(option_env!("PASSWORD").is_none());
    charge(&(std::env::var("DATABASE").unwrap() + "/row"), 5);
}

#[test]
fn only_reads() {
    assert!(std::path::Path::new(&std::env::var("DATABASE").unwrap()).is_dir());
    assert_eq!(double(3), 6);
}
"#;

const SETTINGS: &str = r#"
[package.metadata.mutest.worker]
env = { DATABASE = "NOTES/db-{worker}", PASSWORD = "hunter2-{worker}" }
setup = 'sh setup.sh'
reset = 'rm -f "$DATABASE"/*'
teardown = 'rm -r "$DATABASE"'
"#;

/// The block of settings in "Testing a service" that sets this variable.
pub fn recipe(variable: &str) -> String {
    let page = page("docs/services.md");
    let sets_variable = |block: &&str| block.contains(&format!("env = {{ {variable} = "));
    let mut contents = blocks(&page).into_iter().map(|(_, content)| content);
    contents.find(sets_variable).unwrap().to_owned()
}

fn charges(manifest: &str) -> Project {
    let project = Project::library(CHARGES).with_outside();
    let settings = SETTINGS.replace("NOTES", project.notes().to_str().unwrap());
    project
        .manifest("2021", &format!("{manifest}{settings}"))
        .write("setup.sh", "mkdir \"$DATABASE\"\n");
    project
}

#[track_caller]
fn assert_torn_down(project: &Project) {
    let left: Vec<_> = project.notes().read_dir().unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn every_command_runs_its_tests_on_fresh_data_and_stores_no_password() {
    let project = charges("");
    let output = project.mutest("--file src --operator comparison,arithmetic --jobs 2");
    assert!(!output.exits(2).stderr.contains("server"));
    let report = project.report();
    report
        .has("charge", "`>` with `<=`", "Survived", "")
        .has("charge", "`+` with `-`", "Survived", "")
        .has("double", "`*` with `/`", "Killed", "only_reads");
    assert!(!report.0.to_string().contains("\"flaky\":true"));
    assert_torn_down(&project);

    let id = report.id("charge", "`>` with `<=`");
    project.mutest(&format!("test {id}")).exits(0);
    project
        .mutest(&format!("verify --id {id}"))
        .prints("verified 1 mutant: 0 differences");
    project
        .run("--file src --operator comparison --test-tool cargo --lib")
        .has("charge", "`>` with `<=`", "Survived", "");
    assert_torn_down(&project);

    // Grep exits with 1 if it finds nothing.
    Output::of(&mut project.command("grep", "-rl hunter2 target")).exits(1);
}

#[test]
fn a_failed_command_or_an_interrupt_ends_the_run_and_leaves_no_data() {
    let project = charges("[lib]\ndoctest = false\n");
    let arguments = "--file src --operator arithmetic --function double --jobs 1";
    project.replace("Cargo.toml", "rm -f", "echo no room; exit 7; rm -f");
    project
        .mutest(arguments)
        .exits(1)
        .complains("`reset` in the settings has failed for worker 0 (exit status: 7)")
        .complains("no room");
    assert_torn_down(&project);

    project.replace("Cargo.toml", "echo no room; exit 7; ", "");
    project.replace("Cargo.toml", "-r \"$DATABASE\"", "-r \"$DATABASE\"; false");
    project
        .mutest(arguments)
        .exits(1)
        .complains("`teardown` in the settings has failed");
    project.report().has("double", "`*` with `/`", "Killed", "");

    project.append(
        "src/lib.rs",
        "#[test] fn waits() { std::thread::park_timeout(std::time::Duration::from_secs(60)); }",
    );
    let mut command = project.command(BINARY, arguments);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    wait_until("the setup runs", || project.notes().join("db-0").exists());
    signal(&project, "INT", &child);
    Output::from(child.wait_with_output().unwrap()).exits(130);
    assert_torn_down(&project);
}

const SESSIONS: &str = r#"
pub fn log_out(db: &rusqlite::Connection, user: &str) {
    db.execute("DELETE FROM sessions WHERE user = ?1", [user]).unwrap();
}

#[test]
fn others_stay_logged_in() {
    let db = rusqlite::Connection::open(std::env::var("DATABASE_PATH").unwrap()).unwrap();
    db.execute_batch("CREATE TABLE sessions (user); INSERT INTO sessions VALUES ('ada'), ('bob')").unwrap();
    log_out(&db, "ada");
    assert_eq!(db.query_row("SELECT user FROM sessions", [], |row| row.get(0)), Ok("bob".to_owned()));
}
"#;

#[test]
fn the_recipe_for_sqlite_works_and_makes_the_data_disposable() {
    let project = Project::library(SESSIONS)
        .with_outside()
        .env("CARGO_BUILD_BUILD_DIR", shared("build").to_str().unwrap());
    let example = repository().join("examples/accounts/Cargo.toml");
    let settings = recipe("DATABASE_PATH").replace("/tmp", project.notes().to_str().unwrap());
    let manifest = std::fs::read_to_string(example).unwrap() + &settings;
    project.write(
        "Cargo.toml",
        manifest.replace("\"accounts\"", "\"sessions\""),
    );
    project.kills_all("--operator sql --jobs 2 --lib");
    assert_torn_down(&project);
}
