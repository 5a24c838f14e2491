//! Whatever a mutant does, the user loses nothing and the run goes on.

use crate::support::{ADULT, BINARY, KILLED, Output, Project};

const FLIP: &str = "`is_safe` with `false`";

#[test]
fn runaways_are_stopped_and_named() {
    let report = Project::named("runaways").run("--file src --operator condition");
    report
        .has("spin", FLIP, "Timeout", "spins in a loop")
        .has("recurse", FLIP, "Killed", "overflows its stack")
        .has("deadlock", FLIP, "Timeout", "deadlock")
        .has("sleep", FLIP, "Timeout", "still blocked")
        .has("flood", FLIP, "Timeout", "flooded the output")
        .has("read_input", FLIP, "Killed", "fails")
        .has("abort", FLIP, "Killed", "SIGABRT")
        .has("allocate", FLIP, "Timeout", "memory limit");
}

#[test]
fn the_limits_can_be_set() {
    let project = Project::named("runaways");
    let report =
        project.run("--file src --operator condition --function spin --function allocate --timeout 0.5 --memory 64");
    report
        .has("spin", FLIP, "Timeout", "limit of 500.0ms")
        .has("allocate", FLIP, "Timeout", "64 MiB");
    project.replace("src/lib.rs", "function(true)", "function(false)");
    project
        .mutest("--file src --timeout 0.2")
        .exits(4)
        .complains("do not end within --timeout");
}

#[test]
fn a_destructive_mutant_costs_no_file_and_sways_no_verdict() {
    let project = Project::named("destructive");
    project.git("init --quiet");
    let before = project.snapshot();
    for _ in 0..2 {
        let report = project.run("--file src --jobs 4");
        report
            .has("clean", "`dry_run` with `false`", "Survived", "")
            .has("rewrite", "`dry_run` with `false`", "Killed", "");
        assert!(
            report
                .mutants()
                .iter()
                .all(|mutant| mutant["function"] != "unchecked" || mutant["status"] == "Survived")
        );
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn no_descendant_outlives_its_mutant() {
    let project = Project::library(ADULT).with_outside();
    project.append(
        "src/lib.rs",
        r#"#[test] fn leaves_children() {
            is_adult(1);
            let script = "for how in env setsid 'env -i setsid'; do $how sleep 60 & echo $! >> \"$OUTSIDE/children\"; done";
            std::process::Command::new("sh").args(["-c", script]).status().unwrap();
        }"#,
    );
    project.run("--file src");
    let children = project.read("../notes/children");
    assert!(children.lines().count() >= 6);
    assert_eq!(children.lines().find(|id| is_running(id)), None);
}

pub fn is_running(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn a_report_that_cannot_be_written_loses_no_earlier_one() {
    let project = Project::library(ADULT);
    project
        .mutest("--file src --shard 0/1 --output shard")
        .exits(2);
    project.mutest("merge shard --output out").exits(2);
    let before = project.read("out/report.json");
    // A limit on the size of files stands in for a full disk.
    let script = "-c 'trap \"\" XFSZ; ulimit -f 1; exec \"$0\" merge shard --output out'";
    let output = Output::of(project.command("sh", script).arg(BINARY));
    output.exits(1).complains("cannot write").prints("survived");
    assert_eq!(project.read("out/report.json"), before);
    assert_eq!(project.root.join("out").read_dir().unwrap().count(), 3);
}

#[test]
fn paths_from_cargo_lead_into_the_copy_and_leftovers_sway_nothing() {
    let project = Project::named("pointers");
    let before = project.snapshot();
    let report = project.run("--file src --operator condition,arithmetic");
    report
        .has("clean", "`dry_run` with `false`", "Killed", "cleans")
        .has("unchecked", "`+` with `-`", "Survived", "");
    assert_eq!(project.snapshot(), before);
    project.cargo("test").exits(0);
}

#[test]
fn tests_have_a_repository_of_their_own_below_its_root_in_a_worktree_and_in_a_hook() {
    let mut project = Project::empty();
    project
        .write(".gitignore", "target\nCargo.lock")
        .write("docs/a.md", "text")
        .write("rust/Cargo.toml", "[package]\nname = \"subject\"");
    let test = r#"#[test] fn stages() {
        std::fs::write("new", "").unwrap();
        for words in [&["add", "-A"][..], &["tag", "by-test"], &["show", "HEAD:docs/a.md"]] {
            assert!(std::process::Command::new("git").args(words).status().unwrap().success());
        }
    }"#;
    project.write("rust/src/lib.rs", format!("{KILLED}{test}"));
    for command in [
        "init --quiet",
        "add .",
        "commit --quiet -m all",
        "worktree add --quiet ../tree",
    ] {
        project.git(command);
    }
    for tree in ["a project", "tree"] {
        project.root = project.outside.path().join(tree).join("rust");
        project
            .replace("src/lib.rs", "age >= 18", "age > 17")
            .append("src/lib.rs", "\n");
        let state = || ["status --porcelain", "tag"].map(|command| project.git(command).stdout);
        let (before, hook) = (state(), project.git("rev-parse --absolute-git-dir").stdout);
        Output::of(
            project
                .command(BINARY, "--file src --since HEAD")
                .env("GIT_DIR", hook.trim()),
        )
        .exits(0)
        .prints("killed");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_mutant_cannot_write_to_the_project_by_its_real_path() {
    let project = Project::library(
        r#"pub fn clean(dry_run: bool) { if !dry_run { let _ = std::fs::remove_file(std::env::var("REAL").unwrap()); } }
        #[test] fn dry() { clean(true) }"#,
    );
    let real = project.root.join("precious");
    let project = project.env("REAL", real.to_str().unwrap());
    project.write("precious", "mine").run("--file src");
    match mutest_engine::os::platform::IS_PORTABLE {
        true => assert!(
            project
                .report()
                .notes()
                .contains("changed during the run, such as precious")
        ),
        false => assert!(
            real.exists(),
            "this kernel has no Landlock, or it was not used"
        ),
    }
}

#[test]
fn a_member_behind_a_link_keeps_its_manifest_and_strangers_are_not_linked() {
    let project = Project::library(KILLED);
    let manifest = "# Mine.\n[package]\nname = \"member\"\n[dependencies]\nshared = { path = \"../../shared\" }\n";
    project
        .write("../far/member/Cargo.toml", manifest)
        .write("../far/member/src/lib.rs", "")
        .write("../private/key", "");
    project
        .write("../shared/Cargo.toml", "[package]\nname = \"shared\"")
        .write("../shared/src/lib.rs", "");
    std::os::unix::fs::symlink(
        project.outside.path().join("far/member"),
        project.root.join("member"),
    )
    .unwrap();
    project
        .replace(
            "Cargo.toml",
            "[workspace]",
            "[workspace]\nmembers = [\"member\"]",
        )
        .cargo("generate-lockfile")
        .exits(0);
    project.append(
        "src/lib.rs",
        "#[test] fn looks() { assert!(std::fs::read(format!(\"../{}vate/key\", \"pri\")).is_err()); }",
    );
    project.kills_all("--file src/lib.rs");
    assert_eq!(project.read("../far/member/Cargo.toml"), manifest);
}

#[test]
fn children_that_the_process_had_before_it_became_mutest_live_on() {
    let project = Project::library(KILLED);
    let script = "-c 'sleep 60 >/dev/null 2>&1 & echo $! > ../child; exec \"$0\" --file src'";
    Output::of(project.command("sh", script).arg(BINARY)).exits(0);
    let child = project.read("../child");
    assert!(is_running(child.trim()));
    Output::of(&mut project.command("sh", &format!("-c 'kill {child}'"))).exits(0);
}
