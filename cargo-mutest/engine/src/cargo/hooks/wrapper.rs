//! Our binary in the place of rustc, for the workspace's own crates. It alone turns the macro on.

use super::arguments::{expand, library_paths, values};
use crate::os::{files, platform};
use crate::project::toolchain;
use anyhow::{Context, Result};
use mutest_protocol::ATTRIBUTE;
use mutest_protocol::plan::{self, Compilation};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// The name of the link to our binary in a copy's folder.
pub const NAME: &str = "mutest-rustc";
pub const SETTINGS: &str = "wrapper.json";
pub const LISTINGS: &str = "listings";
pub const PLANS: &str = "plans";
pub const UNREACHABLE_LOG: &str = "unreachable";

#[derive(Serialize, Deserialize)]
pub struct Wrapper {
    pub root: PathBuf,
    pub build_directory: PathBuf,
    /// The user's own workspace wrapper.
    pub next: Option<PathBuf>,
    pub has_target: bool,
    /// Lints are capped at warnings, and not silenced.
    pub warns: bool,
    /// Nothing for a build of plain edits.
    pub embedded: Option<Embedded>,
}

/// Our own crates, compiled for the user's toolchain.
#[derive(Clone, Serialize, Deserialize)]
pub struct Embedded {
    /// The library and the metadata of the runtime, then those of its dependencies.
    pub switch: Vec<PathBuf>,
    pub attribute: PathBuf,
}

impl Embedded {
    pub fn exists(&self) -> bool {
        self.switch
            .iter()
            .chain([&self.attribute])
            .all(|file| file.exists())
    }
}

/// The first line of a listing: one run of the compiler.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub folder: PathBuf,
    /// The name of its output, less prefix and extension.
    pub stem: String,
    /// libtest supplies its `main`.
    pub has_harness: bool,
    pub is_test: bool,
}

pub fn main(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let wrapper: Wrapper =
        files::recall(&folder.join(SETTINGS)).context("only cargo-mutest starts this program")?;
    let plain = || {
        let mut words = wrapper
            .next
            .iter()
            .map(|next| next.as_os_str())
            .chain(words.iter().map(OsString::as_os_str));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        command
    };
    let mut command = plain();
    let arguments: Vec<String> = expand(words)
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    // Cargo's questions, build scripts' probes and the builds that tests start come here too.
    let is_ours = std::env::current_dir().ok() == files::real(&wrapper.root).ok()
        && std::env::var("CARGO_CRATE_NAME")
            .is_ok_and(|name| values(&arguments, "--crate-name").any(|its| its == name));
    if is_ours {
        [folder, &wrapper.build_directory]
            .into_iter()
            .for_each(files::own);
        command.args(library_paths(&arguments, &wrapper.build_directory));
        command.arg(if wrapper.warns {
            "--cap-lints=warn"
        } else {
            "--cap-lints=allow"
        });
        command.args(["-Cdebuginfo=0", "-Cstrip=debuginfo"]);
        if std::env::var_os("CARGO_TARGET_TMPDIR").is_some() {
            command.env(
                "CARGO_TARGET_TMPDIR",
                folder.join(crate::workspace::TEMPORARY),
            );
        }
        let runs_in_build = values(&arguments, "--crate-type").any(|kind| kind == "proc-macro")
            || values(&arguments, "--crate-name").any(|name| name.starts_with("build_script_"))
            || (wrapper.has_target && values(&arguments, "--target").next().is_none());
        if let Some(embedded) = wrapper.embedded.as_ref().filter(|_| !runs_in_build) {
            // A compiler that cannot even say this will say why when it is run.
            let cfg = toolchain::ask(plain().arg("--print=cfg")).unwrap_or_default();
            let compilation = Compilation {
                cfg,
                is_optimised: values(&arguments, "-C")
                    .any(|it| it.starts_with("opt-level=") && it != "opt-level=0"),
                root: wrapper.root.clone(),
                plans: folder.join(PLANS),
                listing: begin_listing(folder, &arguments)?,
                unreachable_log: folder.join(UNREACHABLE_LOG),
            };
            link(
                command.env(plan::VARIABLE, serde_json::to_string(&compilation)?),
                embedded,
                &arguments,
            )?;
        }
    }
    Err(platform::exec(&mut command))
}

fn begin_listing(folder: &Path, arguments: &[String]) -> Result<PathBuf> {
    let first = |flag: &'static str| values(arguments, flag).next().unwrap_or_default();
    let suffix = values(arguments, "-C").find_map(|option| option.strip_prefix("extra-filename="));
    let has_harness = arguments.iter().any(|argument| argument == "--test");
    let unit = Unit {
        folder: first("--out-dir").into(),
        stem: format!("{}{}", first("--crate-name"), suffix.unwrap_or_default()),
        is_test: has_harness || values(arguments, "--cfg").any(|cfg| cfg == "test"),
        has_harness,
    };
    let name = files::digest(unit.folder.join(&unit.stem).as_os_str().as_encoded_bytes());
    let listing = folder.join(LISTINGS).join(name);
    files::write(&listing, serde_json::to_string(&unit)? + "\n")?;
    Ok(listing)
}

fn link(command: &mut Command, embedded: &Embedded, arguments: &[String]) -> Result<()> {
    // Whatever links this library, rustdoc included, searches the library's folder for ours.
    if values(arguments, "--crate-type").any(|kind| kind.ends_with("lib")) {
        let folder = Path::new(values(arguments, "--out-dir").next().unwrap_or_default());
        for file in embedded.switch.iter().chain([&embedded.attribute]) {
            files::duplicate(file, &folder.join(file.file_name().unwrap_or_default()))?;
        }
    }
    command.args(
        embedded
            .switch
            .iter()
            .take(2)
            .map(|file| format!("--extern=__mutest={}", file.display())),
    );
    command.args(
        embedded
            .attribute
            .parent()
            .map(|folder| format!("-Ldependency={}", folder.display())),
    );
    command.arg(format!("--cfg={ATTRIBUTE}")).arg(format!(
        "--extern={ATTRIBUTE}={}",
        embedded.attribute.display()
    ));
    Ok(())
}
