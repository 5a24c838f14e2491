//! The manual's recipe for PostgreSQL, against a real server. `.ci/run` starts one.

use crate::support::{Output, Project, shared};
use crate::workers::recipe;
use std::io::Write;

/// Names the host, or the folder of the socket, of a server whose databases may be lost.
const HOST_VARIABLE: &str = "MUTEST_TEST_PGHOST";

/// The server's host. Without one, this says that the running test is left out.
fn host() -> Option<String> {
    let host = std::env::var(HOST_VARIABLE)
        .ok()
        .filter(|it| !it.is_empty());
    if host.is_none() {
        let thread = std::thread::current();
        let test = thread.name().unwrap();
        // libtest would hide the output of `eprintln!`.
        let line =
            format!("\nleft out: {test}, since {HOST_VARIABLE} names no PostgreSQL server\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    host
}

fn run(project: &Project, program: &str, arguments: &str) -> String {
    let output = Output::of(&mut project.command(program, arguments));
    output.exits(0).stdout.trim().to_owned()
}

#[test]
fn sqlx_tests_and_tests_that_share_a_database_get_true_verdicts_and_leave_nothing() {
    let Some(host) = host() else {
        return;
    };
    // This name stands for the recipe's `shop`, and is that of the developer's own database.
    let name = format!("mutest{}", std::process::id());
    let project = Project::named("postgres")
        .env("PGHOST", &host)
        .env("DATABASE_URL", &format!("postgres:///{name}"))
        .env(
            "CARGO_BUILD_BUILD_DIR",
            shared("sqlx-build").to_str().unwrap(),
        );
    project.append("Cargo.toml", &recipe("DATABASE_URL").replace("shop", &name));
    run(&project, "createdb", &name);
    run(
        &project,
        "psql",
        &format!("-f migrations/1_orders.sql {name}"),
    );
    run(&project, "createdb", &format!("-T {name} {name}_template"));
    run(&project, "createdb", &format!("_sqlx_test_left_by_{name}"));

    project
        .mutest("--file src --operator sql --jobs 2 --optimise never")
        .exits(2)
        .complains("a server is reached by 3 tests")
        .complains("\"Cleaning up\"");
    let report = project.report();
    report
        .has("paid_orders", "condition `customer = $1`", "Killed", "")
        .has(
            "paid_orders",
            "condition `paid`",
            "Killed",
            "an_unpaid_order",
        )
        .has("cancel", "condition `id = $1`", "Survived", "");
    let ids = [
        report.id("paid_orders", "condition `paid`"),
        report.id("cancel", "condition `id = $1`"),
    ];
    project
        .mutest(&format!("verify --id {}", ids.join(",")))
        .exits(0)
        .prints("verified 2 mutants: 0 differences");

    let query = |sql: &str| run(&project, "psql", &format!("-Atc \"{sql}\" {name}"));
    assert_eq!(query("SELECT count(*) FROM orders"), "2");
    let made = format!("SELECT datname FROM pg_database WHERE datname ~ '^({name}_|_sqlx_test_)'");
    assert_eq!(query(&made), format!("{name}_template"));
    run(&project, "dropdb", &format!("{name}_template"));
    run(&project, "dropdb", &name);
}
