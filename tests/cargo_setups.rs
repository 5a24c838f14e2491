//! Cargo as people have it.

use crate::support::{KILLED, Project};

#[test]
fn included_configuration_and_a_patch_that_names_a_member_keep_their_effect() {
    let project = Project::library(KILLED);
    project.append(
        "src/lib.rs",
        "#[test] fn by_runner() { std::env::var(\"BY_RUNNER\").unwrap(); }",
    );
    project.replace(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = [\"fork\"]",
    );
    project.append("Cargo.toml", "[dependencies]\ntypeid = \"1\"\n");
    project
        .write(
            "fork/Cargo.toml",
            "[package]\nname = \"typeid\"\nversion = \"1.0.99\"\n",
        )
        .write("fork/src/lib.rs", "");
    project.write(
        ".cargo/config.toml",
        "include = [\"more.toml\"]\npatch.crates-io.typeid.path = \"fork\"\n",
    );
    project.write(
        ".cargo/more.toml",
        "\u{feff}target.'cfg(unix)'.runner = [\"env\", \"BY_RUNNER=1\"]\r\n",
    );
    project.cargo("generate-lockfile --offline").exits(0);
    project.kills_all("--file src --offline");
}

#[test]
fn relative_variables_lead_into_the_copy_with_their_final_slash() {
    let project = Project::library(KILLED);
    project.write("data/x", "").write("bindings/a", "mine").write(
        ".cargo/config.toml",
        "env.DATA = { value = \"data/\", relative = true }\nenv.EXPORT_DIR = { value = \"bindings\", relative = true }",
    );
    project.append(
        "src/lib.rs",
        r#"#[test] fn reads() { std::fs::read(concat!(env!("DATA"), "x")).unwrap(); }
        #[test] fn exports() { std::fs::write(std::env::var(["EXPORT", "DIR"].join("_")).unwrap() + "/a", "").unwrap(); }"#,
    );
    project.kills_all("--file src");
    assert_eq!(project.read("bindings/a"), "mine");
}

#[test]
fn a_build_scripts_shared_library_is_found_also_with_argument_files() {
    let project = Project::library(KILLED).env("__CARGO_TEST_FORCE_ARGFILE", "1");
    project.write("limit.c", "int limit(void) { return 18; }").write(
        "build.rs",
        r#"fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            std::process::Command::new("cc").args(["-shared", "-fPIC", "limit.c", "-o", &format!("{out}/liblimit.so")]).status().unwrap();
            println!("cargo:rustc-link-search=native={out}\ncargo:rustc-link-lib=dylib=limit");
        }"#,
    );
    project.append(
        "src/lib.rs",
        "/// ```\n/// unsafe { subject::limit() };\n/// ```\npub mod docs {}\n",
    );
    project.append(
        "src/lib.rs",
        "extern \"C\" { pub fn limit() -> u32; } #[test] fn links() { unsafe { limit() }; }",
    );
    project.kills_all("--file src");
}

#[test]
fn a_test_finds_the_mutated_binary_of_another_member() {
    let project = Project::library("");
    project.replace(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = [\"cli\"]",
    );
    project.write(
        "cli/Cargo.toml",
        "[package]\nname = \"cli\"\nedition = \"2021\"\n",
    );
    project
        .write("cli/src/main.rs", "fn main() { print!(\"{}\", 6 * 7); }")
        .write(
            "tests/t.rs",
            r#"#[test] fn prints() {
            let cli = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("cli");
            assert_eq!(std::process::Command::new(cli).output().unwrap().stdout, b"42");
        }"#,
        );
    project.cargo("build --workspace").exits(0);
    project.kills_all("--workspace --file cli/src --operator arithmetic");
    project.mutest("verify").exits(0);
}

#[test]
fn packages_targets_and_functions_can_be_chosen() {
    let project = Project::library(&format!("{KILLED}pub fn untested() -> u32 {{ 5 }}"));
    project.replace(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = [\"broken\"]",
    );
    project
        .write("broken/Cargo.toml", "[package]\nname = \"broken\"\n")
        .write("broken/src/lib.rs", "not Rust");
    project
        .mutest("--file src --workspace --exclude broken")
        .exits(4)
        .complains("--exclude-package");
    let host =
        crate::support::Output::of(&mut project.command("rustc", "--print host-tuple")).stdout;
    project.kills_all(&format!(
        "--file src --workspace --exclude-package broken --all-targets --exclude-function 'un*' --target {host}"
    ));
}

#[test]
fn settings_hold_cargos_flags_and_prepare_the_copy() {
    let project = Project::library(&format!(
        "#[cfg(all(feature = \"on\", not(debug_assertions)))]\n{KILLED}"
    ));
    project
        .append(
            "src/lib.rs",
            "include!(\"made.rs\"); #[test] fn slow() { panic!() }",
        )
        .append(
            "Cargo.toml",
            r#"
        [features]
        on = []
        [package.metadata.mutest]
        features = ["on"]
        profile = "release"
        test-args = ["--skip", "slow"]
        test-tool = "cargo"
        prepare = "echo > src/made.rs"
        "#,
        );
    project.kills_all("--file src/lib.rs --operator literal");
    assert_eq!(project.report().0["mutest"]["cargo"]["testTool"], "cargo");
    assert!(!project.root.join("src/made.rs").exists());
}

#[test]
fn a_test_that_nextests_profile_leaves_out_is_never_run() {
    let project = Project::library(KILLED).with_outside();
    project.append(
        "src/lib.rs",
        "#[test] fn database() { std::fs::write(env!(\"OUTSIDE\").to_owned() + \"/ran\", \"\"); panic!() }",
    );
    project.write(
        ".config/nextest.toml",
        "profile.ci.default-filter = \"not test(database)\"",
    );
    project.kills_all("--file src --operator literal --test-tool nextest --nextest-profile ci");
    project.mutest("verify --sample 1").exits(0);
    assert!(!project.notes().join("ran").exists());
}

#[test]
fn a_module_that_is_a_link_within_the_project_is_mutated() {
    let project = Project::library("pub mod more;");
    project.write("common/more.rs", KILLED);
    std::os::unix::fs::symlink("../common/more.rs", project.root.join("src/more.rs")).unwrap();
    project.kills_all("--file 'src/**/*.rs'");
    assert_eq!(project.report().notes(), "[]");
}

#[test]
fn the_users_profile_and_nightlys_defaults_do_not_reach_our_own_crates() {
    let mut project = Project::library(KILLED);
    let (cache, temporary) = (
        project.outside.path().join("cache"),
        project.outside.path().join("a b"),
    );
    std::fs::create_dir(&temporary).unwrap();
    for (name, value) in [
        ("XDG_CACHE_HOME", cache.to_str().unwrap()),
        ("TMPDIR", temporary.to_str().unwrap()),
        ("CARGO_PROFILE_RELEASE_PANIC", "abort"),
        ("RUSTC_BOOTSTRAP", "1"),
        ("CARGO_UNSTABLE_NO_EMBED_METADATA", "true"),
        ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"),
    ] {
        project = project.env(name, value);
    }
    project.append(
        "src/lib.rs",
        "/// ```\n/// subject::is_adult(1);\n/// ```\npub mod docs {}",
    );
    project.kills_all("--file src --min-score 90");
}

#[test]
fn a_switch_that_does_not_link_is_an_error_with_its_cause() {
    let project = Project::library(KILLED);
    let body = "for word; do shift; case $word in --extern=__mutest=*) ;; *) set -- \"$@\" \"$word\";; esac; done; exec \"$@\"";
    project.script("strip", body).write(
        ".cargo/config.toml",
        "build.rustc-workspace-wrapper = \"./strip\"",
    );
    project
        .mutest("--file src --min-score 90")
        .exits(1)
        .complains("mutest's fault")
        .complains("can't find crate for `__mutest`");
}

#[test]
fn a_compiler_that_is_too_old_is_named() {
    let project = Project::library(KILLED);
    project
        .script("old", "printf 'rustc 1.80.1\\nhost: x\\n'")
        .write(".cargo/config.toml", "build.rustc = \"./old\"");
    project
        .mutest("--file src")
        .exits(1)
        .complains("rustc 1.80.1")
        .complains("cargo +stable mutest");
}
