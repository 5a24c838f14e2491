//! A first run after `cargo install`, with nothing of this repository left to read.

use crate::support::{ADULT, Output, Project, repository, shared};

/// The product's files as they are now, committed to a new repository.
fn clone() -> Project {
    let clone = Project::empty();
    let parts = "Cargo.toml Cargo.lock README.md cargo-mutest mutest-macros mutest-protocol mutest-runtime tests/main.rs tests/projects";
    Output::of(
        clone
            .command("cp", &format!("-RP --parents {parts}"))
            .arg(&clone.root)
            .current_dir(repository()),
    )
    .exits(0);
    for command in ["init --quiet", "add .", "commit --quiet -m all"] {
        clone.git(command);
    }
    clone
}

fn file_url(project: &Project) -> String {
    format!("file://{}", project.root.display()).replace(' ', "%20")
}

fn first_run_after_installing(source: Project, flags: &str) {
    let user = Project::library("pub mod pricing;");
    let cache = user.outside.path().join("cache");
    let user = user.env("XDG_CACHE_HOME", cache.to_str().unwrap());
    user.write("src/pricing.rs", ADULT)
        .cargo("generate-lockfile")
        .exits(0);
    let mut install = source.command(
        env!("CARGO"),
        &format!("install --debug --locked {flags} --root"),
    );
    install
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0");
    // The dependencies are those that this test was built with, so they need not be compiled again.
    install
        .env("CARGO_BUILD_BUILD_DIR", shared(".."))
        .env("CARGO_TARGET_DIR", source.outside.path().join("target"));
    Output::of(install.arg(user.outside.path())).exits(0);
    drop(source);

    let before = user.snapshot();
    let path = format!(
        "{}:{}",
        user.outside.path().join("bin").display(),
        env!("PATH")
    );
    let mut run = user.command(
        env!("CARGO"),
        "mutest --offline --locked --file src/pricing.rs",
    );
    Output::of(run.env("PATH", path))
        .exits(2)
        .complains("Preparing")
        .prints("equal to 18");
    assert_eq!(user.snapshot(), before);
}

#[test]
fn from_a_git_url() {
    let source = clone();
    let url = file_url(&source);
    first_run_after_installing(source, &format!("--git {url}"));
}

#[test]
fn from_the_packages() {
    let source = clone();
    source.cargo("package --workspace --no-verify").exits(0);
    let (unpacked, version) = (Project::empty(), env!("CARGO_PKG_VERSION"));
    let names = [
        "cargo-mutest",
        "mutest-engine",
        "mutest-findings",
        "mutest-suggest",
        "mutest-macros",
        "mutest-protocol",
        "mutest-runtime",
    ];
    for name in names {
        let package = source
            .root
            .join(format!("target/package/{name}-{version}.crate"));
        Output::of(unpacked.command("tar", "-xzf").arg(package)).exits(0);
        assert!(
            unpacked
                .read(&format!("{name}-{version}/LICENSE-MIT"))
                .contains("Permission is hereby granted")
        );
    }
    drop(source);
    // The other packages stand in for a registry that holds them, and only their entries in the lock file change.
    let patch = |name: &&str| format!("patch.crates-io.{name}.path = \"{name}-{version}\"\n");
    unpacked.write(
        ".cargo/config.toml",
        names[1..].iter().map(patch).collect::<String>(),
    );
    unpacked
        .cargo(&format!(
            "tree --manifest-path cargo-mutest-{version}/Cargo.toml"
        ))
        .exits(0);
    first_run_after_installing(unpacked, &format!("--path cargo-mutest-{version}"));
}

/// Runs the action's download step at `reference`, with a folder in place of GitHub.
fn download(server: &Project, reference: &str) -> Project {
    let runner = Project::empty();
    runner.write("output", "");
    let mut step = runner.command("bash", "");
    step.arg(repository().join(".github/download.sh"))
        .env("ACTION_REF", reference)
        .env("ACTION_REPOSITORY", "owner/mutest")
        .env("GITHUB_OUTPUT", runner.root.join("output"))
        .env("GITHUB_SERVER_URL", file_url(server))
        .env("RUNNER_ARCH", "X64")
        .env("RUNNER_OS", "Linux")
        .env("RUNNER_TEMP", &runner.root);
    Output::of(&mut step).exits(0);
    runner
}

#[test]
fn the_action_takes_the_binary_of_a_release_if_it_runs() {
    let server = Project::empty();
    let name = "cargo-mutest-x86_64-unknown-linux-gnu";
    for (tag, program) in [("v1.0.0", "echo works"), ("v2.0.0", "exit 127")] {
        let archive = format!("owner/mutest/releases/download/{tag}/{name}.tar.gz");
        server.script(&format!("{name}/cargo-mutest"), program);
        server.write(&archive, "");
        Output::of(&mut server.command("tar", &format!("-czf {archive} {name}"))).exits(0);
    }

    let runner = download(&server, "v1.0.0");
    assert_eq!(runner.read("output"), "done=true\n");
    assert!(runner.read("mutest/bin/cargo-mutest").contains("works"));
    for reference in ["v2.0.0", "v3.0.0", "main"] {
        assert_eq!(download(&server, reference).read("output"), "");
    }
}
