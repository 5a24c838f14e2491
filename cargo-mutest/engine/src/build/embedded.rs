//! Compiles the switch and the attribute from the sources inside this binary, once for each
//! toolchain. A project then needs no dependency on them, and its lock file does not change.

use crate::cargo::hooks::wrapper::Embedded;
use crate::cargo::{Cargo, Messages};
use crate::os::files;
use crate::progress;
use crate::project::{Project, toolchain};
use anyhow::{Context, Result, ensure};
use cargo_metadata::Artifact;
use include_dir::{Dir, DirEntry};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The manifests of the embedded workspace. Each begins with a line of `#: ` and its path.
const MANIFESTS: &str = include_str!("embedded.toml");
const LOCK_FILE: &str = include_str!(concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/",
    env!("MUTEST_LOCK_FILE")
));
static ATTRIBUTE_SOURCES: Dir<'_> = mutest_macros::sources!();

/// The names of the two packages in [`MANIFESTS`] that a project's build uses.
const SWITCH: &str = "mutest_switch";
const ATTRIBUTE: &str = "mutest_attribute";

/// The folder of the embedded workspace, within the toolchain's folder.
const SOURCES: &str = "sources";
/// The file that lists the compiled libraries. It is written last, so it shows that they are whole.
const INDEX: &str = "files.json";
/// The first version of Rust in which a stable macro can ask for the position of a token.
const SPAN_POSITIONS_SINCE: u32 = 88;

/// A file of the embedded workspace.
struct SourceFile {
    path: PathBuf,
    content: &'static [u8],
}

/// Compiles the embedded workspace in the toolchain's folder.
struct Compiler<'a> {
    cargo: &'a Cargo,
    folder: &'a Path,
    /// Whether the user has passed `--offline`.
    is_offline: bool,
}

/// The libraries of the switch and the attribute, which are compiled now if no run has done so yet.
pub fn compiled(project: &Project, cargo: &Cargo) -> Result<Embedded> {
    let folder = toolchain_folder(project, cargo);
    let libraries = folder.join(digest());
    if let Some(embedded) = already_compiled(&libraries) {
        return Ok(embedded);
    }

    let awaited = "for another run to compile mutest's own crates";
    let _lock = files::lock(&folder.join("lock"), awaited)?;
    if let Some(embedded) = already_compiled(&libraries) {
        return Ok(embedded);
    }

    let work = "mutest's switch and attribute, once for this toolchain";
    progress::step("Preparing", work);
    write_sources(&folder.join(SOURCES))?;
    let compiler = Compiler {
        cargo,
        folder: &folder,
        is_offline: project.options.cargo.offline,
    };
    let embedded = compiler.compile_into(&libraries)?;
    files::store(&libraries.join(INDEX), &embedded)?;
    Ok(embedded)
}

/// A digest of the embedded sources.
pub fn digest() -> String {
    let mut digests = String::new();
    for file in sources() {
        digests.push_str(&files::digest(file.content));
    }
    files::digest(digests)
}

/// The folder for this toolchain: in the user's cache if that can be written, else in the project.
fn toolchain_folder(project: &Project, cargo: &Cargo) -> PathBuf {
    let toolchain = &cargo.toolchain;
    let name = files::digest(format!("{}{}", toolchain.version, toolchain.triple));
    if let Some(cache) = dirs::cache_dir() {
        let shared = cache.join("mutest").join(&name);
        files::own(&shared);
        if files::make_dir(&shared).is_ok() {
            return shared;
        }
    }
    project.home.join(name)
}

fn already_compiled(libraries: &Path) -> Option<Embedded> {
    files::recall::<Embedded>(&libraries.join(INDEX)).filter(Embedded::exists)
}

/// Writes only the files that differ, so that cargo does not compile the others again.
fn write_sources(folder: &Path) -> Result<()> {
    let sources = sources();
    // Another version of mutest may have left `value.rs` where this one has `value/mod.rs`.
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        let is_ours = |file: &SourceFile| folder.join(&file.path) == entry.path();
        if entry.file_type().is_file() && !sources.iter().any(is_ours) {
            files::remove(entry.path())?;
        }
    }
    for file in sources {
        let path = folder.join(file.path);
        let is_current = std::fs::read(&path).is_ok_and(|content| content == file.content);
        if !is_current {
            files::write(&path, file.content)?;
        }
    }
    Ok(())
}

/// Every file of the embedded workspace.
fn sources() -> Vec<SourceFile> {
    let mut sources = vec![SourceFile {
        path: "Cargo.lock".into(),
        content: LOCK_FILE.as_bytes(),
    }];
    for manifest in MANIFESTS.split("#: ").skip(1) {
        if let Some((path, text)) = manifest.split_once(char::is_whitespace) {
            sources.push(SourceFile {
                path: path.into(),
                content: text.as_bytes(),
            });
        }
    }
    add_folder(&mut sources, "protocol", &mutest_protocol::SOURCES);
    add_folder(&mut sources, "switch", &mutest_runtime::SOURCES);
    add_folder(&mut sources, "attribute", &ATTRIBUTE_SOURCES);
    sources
}

fn add_folder(sources: &mut Vec<SourceFile>, package: &str, folder: &'static Dir<'static>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => add_folder(sources, package, inner),
            DirEntry::File(file) => sources.push(SourceFile {
                path: Path::new(package).join("src").join(file.path()),
                content: file.contents(),
            }),
        }
    }
}

impl Compiler<'_> {
    /// Compiles both packages, and copies their files to where no later build overwrites them.
    fn compile_into(&self, libraries: &Path) -> Result<Embedded> {
        let keep = |built: &PathBuf| -> Result<PathBuf> {
            let kept = libraries.join(built.file_name().unwrap_or_default());
            files::copy(built, &kept)?;
            Ok(kept)
        };
        let target = format!("--target={}", self.cargo.toolchain.triple);
        let switch = self.compile(SWITCH, &[&target])?;
        let attribute = self.compile(ATTRIBUTE, &[])?;
        let attribute = attribute
            .first()
            .context("cargo did not build mutest's attribute")?;
        Ok(Embedded {
            switch: switch.iter().map(keep).collect::<Result<_>>()?,
            attribute: keep(attribute)?,
        })
    }

    /// Compiles a package. Returns its own files, followed by those of its dependencies.
    fn compile(&self, package: &str, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        let build = |network_flags: &[&str]| {
            let mut command = self.command(package)?;
            command.args(arguments).args(network_flags);
            self.cargo.capture(&mut command, None)
        };
        // Installing mutest has usually downloaded the dependencies already.
        let mut finished = build(&["--offline"])?;
        if !finished.succeeded() && !self.is_offline {
            finished = build(&[])?;
        }

        let messages = Messages::parse(&finished.output);
        ensure!(
            finished.succeeded(),
            "cannot compile mutest's own crate in {}:\n{}",
            self.folder.display(),
            messages.text
        );
        Ok(library_files(package, messages.artifacts))
    }

    /// A `cargo build` with the project's compiler and none of its settings. It runs outside the
    /// project, whose vendored sources would not hold our dependencies.
    fn command(&self, package: &str) -> Result<Command> {
        let mut rustc = Command::new(&self.cargo.toolchain.rustc);
        let sysroot = toolchain::ask(rustc.arg("--print=sysroot"))?;
        let target_directory = self.folder.join("target");

        let mut command = toolchain::cargo();
        command
            .args(["build", "--profile=mutest", "--message-format=json"])
            .arg(format!("--package={package}"))
            .current_dir(self.folder.join(SOURCES))
            .env("RUSTC", Path::new(sysroot.trim()).join("bin/rustc"))
            .env("RUSTC_WORKSPACE_WRAPPER", "")
            .env("RUSTC_WRAPPER", "")
            .env("CARGO_TARGET_DIR", &target_directory)
            .env("CARGO_BUILD_BUILD_DIR", &target_directory)
            .env_remove("CARGO_BUILD_TARGET");

        let mut flags = vec![
            "--cap-lints=allow",
            // The user may depend on the same crates.
            "-Cmetadata=mutest",
        ];
        if package == SWITCH {
            // The user may link with LTO.
            flags.push("-Cembed-bitcode=yes");
        }
        if self.cargo.toolchain.minor < SPAN_POSITIONS_SINCE {
            command.env("RUSTC_BOOTSTRAP", ATTRIBUTE);
            flags.push("--cfg=before_1_88");
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        Ok(command)
    }
}

/// The files of the package's own library, followed by those of its dependencies.
///
/// The order of cargo's messages does not show which is the package. A library is compiled as soon
/// as the metadata of its dependencies is ready, so it may be finished before them.
fn library_files(package: &str, mut artifacts: Vec<Artifact>) -> Vec<PathBuf> {
    artifacts.retain(|artifact| !artifact.target.is_custom_build());
    artifacts.sort_by_key(|artifact| artifact.target.name != package);

    let mut files = Vec::new();
    for artifact in &artifacts {
        let mut names = artifact.filenames.iter();
        match names.rfind(|file| file.extension() == Some("rmeta")) {
            Some(metadata) => {
                // Only the copy of a library beside its metadata has the hash in its name.
                files.push(metadata.with_extension("rlib").into());
                files.push(metadata.into());
            }
            None => files.extend(artifact.filenames.first().map(PathBuf::from)),
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_file_of_another_version_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        files::own(folder.path());
        let stale = folder.path().join("protocol/src/of_another_version.rs");
        files::write(&stale, "").unwrap();
        write_sources(folder.path()).unwrap();
        assert!(!stale.exists());
        assert!(folder.path().join("protocol/src/lib.rs").exists());
    }
    use serde_json::json;

    fn library(name: &str) -> Artifact {
        let fields = json!({
            "package_id": name,
            "target": { "name": name, "kind": ["lib"], "src_path": "src/lib.rs" },
            "profile": {
                "opt_level": "2", "debug_assertions": false, "overflow_checks": false, "test": false,
            },
            "features": [],
            "filenames": [format!("lib{name}.rlib"), format!("deps/lib{name}-1.rmeta")],
            "fresh": false,
        });
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn the_switch_comes_first_whichever_crate_was_finished_last() {
        let expected = [
            "deps/libmutest_switch-1.rlib",
            "deps/libmutest_switch-1.rmeta",
            "deps/libmutest_protocol-1.rlib",
            "deps/libmutest_protocol-1.rmeta",
        ];
        for finished in [["mutest_protocol", SWITCH], [SWITCH, "mutest_protocol"]] {
            let files = library_files(SWITCH, finished.map(library).into());
            assert_eq!(files, expected.map(PathBuf::from));
        }
    }
}
