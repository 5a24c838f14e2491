//! Compiles the switch and the attribute from the sources inside this binary, once for each
//! toolchain. A project then needs no dependency on them, and its lock file no change.

use crate::cargo::hooks::wrapper::Embedded;
use crate::cargo::{Cargo, Messages};
use crate::os::files;
use crate::progress;
use crate::project::{Project, toolchain};
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry};
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFESTS: &str = include_str!("embedded.toml");
const LOCK_FILE: &str = include_str!(concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/",
    env!("MUTEST_LOCK_FILE")
));
static ATTRIBUTE: Dir<'_> = mutest_macros::sources!();

pub fn compiled(project: &Project, cargo: &Cargo) -> Result<Embedded> {
    let name = files::digest([&*cargo.toolchain.version, &cargo.toolchain.triple].concat());
    let shared = dirs::cache_dir().map(|cache| cache.join("mutest").join(&name));
    shared.iter().for_each(|folder| files::own(folder));
    let folder = shared
        .filter(|folder| files::make_dir(folder).is_ok())
        .unwrap_or(project.home.join(name));
    let (sources, libraries) = (sources(), folder.join(digest()));
    let known =
        || files::recall::<Embedded>(&libraries.join("files.json")).filter(Embedded::exists);
    if let Some(embedded) = known() {
        return Ok(embedded);
    }
    let _lock = files::lock(
        &folder.join("lock"),
        "for another run to compile mutest's own crates",
    )?;
    if let Some(embedded) = known() {
        return Ok(embedded);
    }
    progress::step(
        "Preparing",
        "mutest's switch and attribute, once for this toolchain",
    );
    for (path, content) in sources
        .into_iter()
        .map(|(path, content)| (folder.join(path), content))
    {
        // What has not changed is not compiled again.
        if std::fs::read(&path).ok().as_deref() != Some(content) {
            files::write(&path, content)?;
        }
    }
    let keep = |built: PathBuf| -> Result<PathBuf> {
        let kept = libraries.join(built.file_name().unwrap_or_default());
        files::copy(&built, &kept).map(|()| kept)
    };
    let is_offline = project.options.cargo.offline;
    let target = format!("--target={}", cargo.toolchain.triple);
    let switch = compile(
        cargo,
        &folder,
        is_offline,
        &["--package=mutest_switch", &target],
    )?;
    let attribute = compile(cargo, &folder, is_offline, &["--package=mutest_attribute"])?
        .into_iter()
        .next();
    let embedded = Embedded {
        switch: switch.into_iter().map(keep).collect::<Result<_>>()?,
        attribute: keep(attribute.context("cargo did not build mutest's attribute")?)?,
    };
    files::store(&libraries.join("files.json"), &embedded).map(|()| embedded)
}

/// Changes with their sources.
pub fn digest() -> String {
    files::digest(
        sources()
            .into_iter()
            .map(|(_, content)| files::digest(content))
            .collect::<String>(),
    )
}

/// Each file of the workspace, by its path.
fn sources() -> Vec<(PathBuf, &'static [u8])> {
    let manifests = MANIFESTS
        .split("#: ")
        .skip(1)
        .filter_map(|part| part.split_once(char::is_whitespace));
    let all = manifests.chain([("Cargo.lock", LOCK_FILE)]);
    let mut all: Vec<_> = all
        .map(|(path, text)| (PathBuf::from(path), text.as_bytes()))
        .collect();
    let mut queue = vec![
        ("protocol", &mutest_protocol::SOURCES),
        ("switch", &mutest_runtime::SOURCES),
        ("attribute", &ATTRIBUTE),
    ];
    while let Some((name, folder)) = queue.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => queue.push((name, inner)),
                DirEntry::File(file) => all.push((
                    Path::new(name).join("src").join(file.path()),
                    file.contents(),
                )),
            }
        }
    }
    all
}

/// The package's files, then those of its dependencies.
fn compile(
    cargo: &Cargo,
    folder: &Path,
    is_offline: bool,
    arguments: &[&str],
) -> Result<Vec<PathBuf>> {
    let sysroot = toolchain::ask(Command::new(&cargo.toolchain.rustc).arg("--print=sysroot"))?;
    // It runs outside the project, whose vendored sources would not hold our dependencies.
    let build = |offline: bool| {
        let mut command = toolchain::cargo();
        command
            .args(["build", "--profile=mutest", "--message-format=json"])
            .args(arguments);
        command
            .args(offline.then_some("--offline"))
            .env_remove("CARGO_BUILD_TARGET");
        command
            .current_dir(folder)
            .env("RUSTC", Path::new(sysroot.trim()).join("bin/rustc"));
        command
            .env("CARGO_TARGET_DIR", folder.join("target"))
            .env("CARGO_BUILD_BUILD_DIR", folder.join("target"));
        // The user may depend on the same crates, and may link with LTO.
        let mut flags = vec![
            "--cap-lints=allow",
            "-Cmetadata=mutest",
            "-Cembed-bitcode=yes",
        ];
        if cargo.toolchain.minor < 88 {
            command.env("RUSTC_BOOTSTRAP", "mutest_attribute");
            flags.push("--cfg=before_1_88");
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.capture(
            command
                .env("RUSTC_WORKSPACE_WRAPPER", "")
                .env("RUSTC_WRAPPER", ""),
            None,
        )
    };
    let mut built = build(true)?;
    if !built.succeeded() && !is_offline {
        built = build(false)?;
    }
    let messages = Messages::parse(&built.output);
    ensure!(
        built.succeeded(),
        "cannot compile mutest's own crate in {}:\n{}",
        folder.display(),
        messages.text
    );
    let linked = messages
        .artifacts
        .iter()
        .rev()
        .filter(|artifact| !artifact.target.is_custom_build());
    let libraries = linked.flat_map(|artifact| {
        // Only the copy of a library beside its metadata has the hash in its name.
        match artifact
            .filenames
            .iter()
            .rfind(|file| file.extension() == Some("rmeta"))
        {
            Some(metadata) => vec![metadata.with_extension("rlib"), metadata.clone()],
            None => artifact.filenames[..1].to_vec(),
        }
    });
    Ok(libraries.map(Into::into).collect())
}
