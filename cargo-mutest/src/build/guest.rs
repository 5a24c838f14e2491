//! Compiles our own two crates from the sources inside this binary, once for each toolchain.
//! A project then needs no dependency on them, and its lock file no change.

use crate::cargo::{Cargo, Messages};
use crate::console;
use crate::hooks::wrapper::Guests;
use crate::os::files;
use crate::project::toolchain;
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry, include_dir};
use std::path::{Path, PathBuf};
use std::process::Command;

struct Guest {
    name: &'static str,
    sources: Dir<'static>,
    manifest: &'static str,
    is_for_tests: bool,
}

static SWITCH: Guest = Guest {
    name: "mutest_switch",
    sources: include_dir!("$CARGO_MANIFEST_DIR/guest/runtime"),
    manifest: r#"
        features = { default = ["switch"], switch = [] }
        dependencies = { inventory = "0.3.20", once_cell = "1.21", typeid = "1.0.3" }
        profile.release = { opt-level = 2 }
    "#,
    is_for_tests: true,
};

static ATTRIBUTE: Guest = Guest {
    name: "mutest_attribute",
    sources: include_dir!("$CARGO_MANIFEST_DIR/guest/macros"),
    manifest: r#"
        lib = { proc-macro = true }
        profile.release = { opt-level = 0 }
        dependencies = { proc-macro2 = "1.0.95", quote = "1.0.40", syn = { version = "2.0.104", features = ["full", "visit-mut"] } }
    "#,
    is_for_tests: false,
};

pub fn guests(cargo: &Cargo<'_>, needs_attribute: bool) -> Result<Guests> {
    let attribute = needs_attribute.then(|| ATTRIBUTE.compiled(cargo)).transpose()?;
    Ok(Guests { switch: SWITCH.compiled(cargo)?, attribute: attribute.and_then(|files| files.into_iter().next()) })
}

/// Changes with the macro's source.
pub fn digest() -> String {
    files::digest(contents(&ATTRIBUTE.sources))
}

fn contents(folder: &Dir<'_>) -> Vec<u8> {
    let one = |entry: &DirEntry<'_>| match entry {
        DirEntry::Dir(inner) => contents(inner),
        DirEntry::File(file) => file.contents().to_vec(),
    };
    folder.entries().iter().flat_map(one).collect()
}

impl Guest {
    /// Its library, then those of its dependencies.
    fn compiled(&self, cargo: &Cargo<'_>) -> Result<Vec<PathBuf>> {
        let tools = &cargo.toolchain;
        let key = [&tools.version, &tools.triple, self.manifest, &files::digest(contents(&self.sources))].concat();
        let name = format!("{}-{}", self.name, files::digest(key));
        let shared = dirs::cache_dir().map(|cache| cache.join("mutest").join(&name));
        let folder = shared.filter(|folder| files::make_dir(folder).is_ok()).unwrap_or(cargo.project.home.join(name));
        let known =
            || files::recall::<Vec<PathBuf>>(&folder.join("files.json")).filter(|all| all.iter().all(|f| f.exists()));
        if let Some(libraries) = known() {
            return Ok(libraries);
        }
        let _lock = files::lock(&folder.join("lock"), "for another run to compile mutest's own crates")?;
        known().map_or_else(|| self.compile(cargo, &folder), Ok)
    }

    fn compile(&self, cargo: &Cargo<'_>, folder: &Path) -> Result<Vec<PathBuf>> {
        console::step("Preparing", &format!("{}, once for this toolchain", self.name.replace('_', "'s ")));
        files::clear_dir(&folder.join("src"))?;
        self.sources.extract(folder.join("src")).with_context(|| format!("cannot write to {}", folder.display()))?;
        let package = format!("package = {{ name = \"{}\", edition = \"2021\" }}\nworkspace = {{}}\n", self.name);
        files::write(&folder.join("Cargo.toml"), package + self.manifest)?;
        let sysroot = toolchain::ask(Command::new(&cargo.toolchain.rustc).arg("--print=sysroot"))?;
        // It runs outside the project, whose vendored sources would not hold our dependencies.
        let build = |offline: bool| {
            let mut command = toolchain::cargo();
            command.args(["build", "--release", "--message-format=json"]).args(offline.then_some("--offline"));
            command.args(self.is_for_tests.then(|| format!("--target={}", cargo.toolchain.triple)));
            command.current_dir(folder).env("RUSTC", Path::new(sysroot.trim()).join("bin/rustc"));
            command.env("CARGO_TARGET_DIR", folder.join("target")).env("CARGO_BUILD_BUILD_DIR", folder.join("target"));
            // The user may depend on the same crates, and may link with LTO.
            command.env("CARGO_ENCODED_RUSTFLAGS", "--cap-lints=allow\x1f-Cmetadata=mutest\x1f-Cembed-bitcode=yes");
            cargo.capture(command.env("RUSTC_WORKSPACE_WRAPPER", "").env("RUSTC_WRAPPER", ""), None)
        };
        let mut built = build(true)?;
        if !built.succeeded() && !cargo.project.options.cargo.offline {
            built = build(false)?;
        }
        let messages = Messages::parse(&built.output);
        ensure!(built.succeeded(), "cannot compile mutest's own crate in {}:\n{}", folder.display(), messages.text);
        let libraries = messages.artifacts.iter().rev().filter_map(|artifact| {
            // Only the copy of a library beside its metadata has the hash in its name.
            let metadata = artifact.filenames.iter().find(|file| file.extension() == Some("rmeta"));
            Some(metadata.map(|file| file.with_extension("rlib")).or(artifact.filenames.first().cloned())?.into())
        });
        let libraries: Vec<PathBuf> = libraries.collect();
        files::store(&folder.join("files.json"), &libraries)?;
        Ok(libraries)
    }
}
