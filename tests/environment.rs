//! The user's own settings keep their effect, and their builds stay as they were.

use crate::support::{ADULT, Project};

#[test]
fn a_run_changes_no_file_and_makes_no_build_stale() {
    for kinds in ["\"lib\"", "\"lib\", \"cdylib\""] {
        let project = Project::library(ADULT);
        project.append(
            "Cargo.toml",
            &format!(
                "[lib]\ncrate-type = [{kinds}]\n[dependencies]\nouter = {{ path = \"../outer\" }}\n"
            ),
        );
        project.write(
            "src/main.rs",
            "fn main() { println!(\"{}\", subject::is_adult(outer::AGE)); }",
        );
        project.write(
            "../outer/Cargo.toml",
            "[package]\nname = \"outer\"\nedition = \"2021\"\n",
        );
        project
            .write("../outer/src/lib.rs", "pub const AGE: u32 = 18;")
            .write("tests/empty.rs", "");
        project.write("build.rs", "fn main() {}");
        project.cargo("test").exits(0);
        let (files, binary) = (
            project.snapshot(),
            std::fs::read(project.root.join("target/debug/subject")).unwrap(),
        );
        project.run("--file src");
        project.mutest("verify --sample 1").exits(0);
        assert_eq!(project.snapshot(), files);
        assert_eq!(
            std::fs::read(project.root.join("target/debug/subject")).unwrap(),
            binary
        );
        let again = project.cargo("test").exits(0).stderr;
        assert!(!again.contains("Compiling"), "{again}");
    }
}

#[test]
fn compiled_dependencies_are_reused() {
    let project = Project::library(ADULT).with_outside();
    project.append(
        "Cargo.toml",
        "[dependencies]\nouter = { path = \"../outer\" }\n",
    );
    project
        .write("../outer/Cargo.toml", "[package]\nname = \"outer\"\n")
        .write("../outer/src/lib.rs", "");
    project.write(
        "../outer/build.rs",
        r#"fn main() { std::fs::write(std::env::var("OUTSIDE").unwrap() + "/built", "").unwrap() }"#,
    );
    project.cargo("test").exits(0);
    std::fs::remove_file(project.notes().join("built")).unwrap();
    project.run("--file src");
    assert!(!project.notes().join("built").exists());
}

#[test]
fn a_project_without_a_lock_file_gets_none() {
    let project = Project::library(ADULT);
    let before = project.snapshot();
    project.run("--file src");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn flags_runner_wrappers_and_target_directory_keep_their_effect() {
    let project = Project::library(&format!(
        "#[cfg(all(by_flags, by_wrapper, by_inner))]\n{ADULT}"
    ));
    project.append(
        "src/lib.rs",
        "#[test] fn edge() { assert!(is_adult(18)); env!(\"BY_CONFIG\"); std::env::var(\"BY_RUNNER\").unwrap(); }",
    );
    project.script("tools/wrapper", "exec \"$@\" --cfg by_wrapper");
    project.script("tools/inner", "exec \"$@\" --cfg by_inner");
    project.script(
        "tools/runner",
        "BY_RUNNER=$1; export BY_RUNNER; shift; exec \"$@\"",
    );
    project.write(
        ".cargo/config.toml",
        r#"
        env.BY_CONFIG = "1"
        target.'cfg(unix)'.runner = "tools/runner argument"
        [build]
        rustflags = ["--cfg", "by_flags"]
        rustc-wrapper = "tools/wrapper"
        rustc-workspace-wrapper = "tools/inner"
        target-dir = "../elsewhere"
        "#,
    );
    project.mutest("--file src").exits(2);
    project.report_in("../elsewhere/mutest/report").has(
        "is_adult",
        "`>=` with `>`",
        "Killed",
        "edge",
    );
    assert!(!project.root.join("target").exists());
}

#[test]
fn rustflags_and_an_explicit_target_work() {
    let version = Project::empty().cargo("-vV").stdout;
    let host = version
        .lines()
        .find_map(|line| line.strip_prefix("host: "))
        .unwrap();
    let project =
        Project::library(&format!("#[cfg(by_flags)]\n{ADULT}")).env("CARGO_BUILD_TARGET", host);
    project
        .env("RUSTFLAGS", "--cfg by_flags -Dwarnings")
        .run("--file src --lib")
        .has("is_adult", "with `<`", "Killed", "");
}

#[test]
fn the_next_run_sees_every_edit() {
    let project = Project::library(&ADULT.replace("25", "include!(\"age.txt\")"));
    project.write("src/age.txt", "25");
    project
        .run("--file src")
        .has("is_adult", "`>=` with `>`", "Survived", "");
    project.write("src/age.txt", "18");
    project
        .run("--file src")
        .has("is_adult", "`>=` with `>`", "Killed", "");
    project.write("src/age.txt", "25").write(
        "tests/edge.rs",
        "#[test] fn edge() { assert!(subject::is_adult(18)); }",
    );
    project
        .run("--file src")
        .has("is_adult", "`>=` with `>`", "Killed", "edge");
    std::fs::remove_dir_all(project.root.join("tests")).unwrap();
    project
        .run("--file src")
        .has("is_adult", "`>=` with `>`", "Survived", "");
}

#[test]
fn a_mutant_compiles_as_soon_as_its_type_has_the_missing_trait() {
    let project = Project::library("pub struct Id(u8);\npub fn make(a: u8) -> Id { Id(a) }\n");
    project
        .list("--file src")
        .has("make", "Default", "CompileError", "");
    project.replace("src/lib.rs", "pub struct", "#[derive(Default)] pub struct");
    project
        .list("--file src")
        .has("make", "Default", "Pending", "");
    project.replace("src/lib.rs", "#[derive(Default)] ", "");
    project
        .list("--file src")
        .has("make", "Default", "CompileError", "");
}
