//! mutest stores none of the user's tokens, replaces none of their files, and does not blame their
//! tests for its own measures.

use crate::support::{BINARY, KILLED, Output, Project};

const TOKEN: &str = "NOT-A-REAL-TOKEN";

#[test]
fn no_token_is_left_under_target() {
    let project = Project::library(KILLED).env("SOME_KEY", TOKEN);
    project.append(
        "src/lib.rs",
        r#"/// ```
        /// let asked = std::process::Command::new("git").args(["config", "our.barely"]).output();
        /// assert_eq!(asked.unwrap().stdout, b"kept\n");
        /// ```
        pub struct Documented;"#,
    );
    let url = format!("https://me:{TOKEN}@example.invalid/repository");
    for repository in [".", "vendored"] {
        project.git(&format!("init --quiet {repository}"));
        project.git(&format!("-C {repository} remote add origin {url}"));
        for file in ["FETCH_HEAD", "logs/HEAD", "config.worktree", "hooks/notify"] {
            project.write(&format!("{repository}/.git/{file}"), format!("# {url}"));
        }
    }
    project.git("config our.barely kept");
    project.git("config include.path ../ci.gitconfig");
    project.git("config credential.helper 'store --file=stored'");
    project
        .write("ci.gitconfig", format!("[http]\nextraheader = {TOKEN}"))
        .write("stored", &url)
        .write("target/mutest/earlier/lock", "")
        .write("target/mutest/earlier/plain/copied.json", "{}")
        .write(
            "target/mutest/earlier/plain/target/package/a/.git/config",
            &url,
        );

    project.kills_all("--file src --test-tool cargo --operator body");
    for entry in walkdir::WalkDir::new(project.root.join("target")) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let content = std::fs::read(entry.path()).unwrap();
            let has_token = String::from_utf8_lossy(&content).contains(TOKEN);
            assert!(!has_token, "{}", entry.path().display());
        }
    }
}

#[test]
fn only_its_own_files_are_replaced_in_the_output_folder() {
    let project = Project::library(KILLED);
    for name in ["index.html", "report.json", "report.sarif"] {
        let path = format!("{name}.folder/{name}");
        project.write(&path, "mine");
        project
            .mutest(&format!("--file src --output {name}.folder"))
            .exits(1)
            .complains("did not write");
        assert_eq!(project.read(&path), "mine");
    }
    project.write("docs/standing.html", "mine");
    for _ in 0..2 {
        project.mutest("--file src --output docs").exits(0);
    }
    project.mutest("report --output docs").exits(1);
    assert_eq!(project.read("docs/standing.html"), "mine");
}

#[test]
fn a_harness_of_its_own_gets_no_skip_and_a_profile_may_name_the_package() {
    let project = Project::library(KILLED);
    let manifest = "[lib]\ndoctest = false\n[[test]]\nname = \"own\"\nharness = false\n\
                    [package.metadata.mutest]\nskip-tests = [\"broken\"]\n\
                    [profile.dev.package.subject]\ndebug = false\n";
    let harness = "fn main() { assert_eq!(std::env::args().len(), 1); }";
    project
        .manifest("2021", manifest)
        .write("tests/own.rs", harness)
        .append("src/lib.rs", "#[test] fn broken() { panic!() }");
    project.kills_all("--file src --operator body");
    project.mutest("verify").exits(0);

    // An earlier decision to optimise spares this test a slow suite.
    let homes = project.root.join("target/mutest").read_dir().unwrap();
    for home in homes.map(|entry| entry.unwrap().path()) {
        std::fs::write(home.join("optimised-test.json"), r#"["subject@0.0.0"]"#).unwrap();
    }
    let optimised = project.mutest("--file src --operator body --test-tool cargo");
    assert!(!optimised.exits(0).stderr.contains("optimised build fails"));
}

#[test]
fn a_denial_that_a_test_does_not_print_is_not_blamed_on_it() {
    let project = Project::library(KILLED);
    let above = project.root.with_file_name("state");
    let test = format!(
        "#[test] fn saves() {{
            assert!(std::fs::write({above:?}, \"\").is_ok());
            let _ = std::fs::remove_file({above:?});
        }}"
    );
    project.append("src/lib.rs", &test);
    // Without this capability, root has Landlock in place of mounts, as other users do.
    let is_root = Output::of(&mut project.command("id", "-u")).stdout == "0\n";
    let mut command = if is_root {
        project.command("setpriv", "--bounding-set -sys_admin --inh-caps -sys_admin")
    } else {
        project.command("env", "")
    };
    command
        .arg(BINARY)
        .args(["--file=src", "--operator=body", "--lib"]);
    Output::of(&mut command).exits(0).prints("killed");
}
