//! The hook that cargo starts in the place of rustc, for the workspace's own crates.
//!
//! The wrapper alone turns the macro on and links the runtime, which is why the user's ordinary
//! builds are untouched.

use super::arguments::{self, Arguments};
use super::{NOT_FOR_USERS, command_from_words};
use crate::os::{files, platform};
use crate::project::toolchain;
use crate::workspace;
use anyhow::{Context, Result};
use mutest_protocol::ATTRIBUTE;
use mutest_protocol::json;
use mutest_protocol::plan::{self, Compilation};
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

// The names below are those of entries in a copy's folder.

/// The link that cargo starts.
pub const NAME: &str = "mutest-rustc";
/// The file that holds a [`Wrapper`].
pub const SETTINGS: &str = "wrapper.json";
/// The folder in which the macro lists the mutants of each run of the compiler.
pub const LISTINGS: &str = "listings";
/// The file that names the listings which the current round has written, one on each line.
pub const NEW_LISTINGS: &str = "new-listings";
/// The folder from which the macro reads its plan for each source file.
pub const PLANS: &str = "plans";
/// The file in which mutated code says that it ran where mutest could not switch it.
pub const UNREACHABLE_LOG: &str = "unreachable";

/// The `--cfg` of a compilation that has no switches, and whose code no test will run.
pub const NEVER_RUN: &str = "__mutest_never_run";

/// How many of the files in [`Embedded::switch`] are the runtime's own.
const RUNTIME_FILES: usize = 2;

/// The wrapper's settings for one copy.
#[derive(Serialize, Deserialize)]
pub struct Wrapper {
    /// The copy of the workspace root.
    pub root: PathBuf,
    pub build_directory: PathBuf,
    /// The user's own workspace wrapper, which this one starts in turn.
    pub users_wrapper: Option<PathBuf>,
    /// Whether cargo was given a target. A crate that is then built without one is for the host.
    pub has_target: bool,
    /// Whether lints are shown as warnings. Otherwise they are silenced.
    pub warns: bool,
    /// The crates that add the switches, or `None` for a build of plain edits.
    pub embedded: Option<Embedded>,
}

/// The files of mutest's own crates, compiled for the user's toolchain.
#[derive(Clone, Serialize, Deserialize)]
pub struct Embedded {
    /// The library and the metadata of the runtime, and then those of its dependencies.
    pub switch: Vec<PathBuf>,
    /// The library of the macro.
    pub attribute: PathBuf,
}

/// The first line of a listing, which describes one run of the compiler.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    /// The folder of the compiler's output.
    pub folder: PathBuf,
    /// The name of that output, without its prefix and extension.
    pub stem: String,
    /// Whether libtest supplies the crate's `main`.
    pub has_harness: bool,
    /// Whether the crate is built with `cfg(test)`.
    pub is_test: bool,
}

/// Acts as the wrapper of the copy in `folder`. The words are rustc and its arguments.
pub(super) fn run(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let wrapper: Wrapper = files::recall(&folder.join(SETTINGS)).context(NOT_FOR_USERS)?;
    let arguments = Arguments::new(&arguments::expand(words));
    let mut command = wrapper.unchanged_command(words);
    if wrapper.is_workspace_crate(&arguments) {
        files::own(folder);
        files::own(&wrapper.build_directory);
        wrapper.add_common_flags(&mut command, folder, &arguments);
        if wrapper.runs_during_build(&arguments) {
            command.arg(format!("--cfg={NEVER_RUN}"));
        } else if let Some(embedded) = &wrapper.embedded {
            let listing = begin_listing(folder, &Unit::of(&arguments))?;
            let compilation = wrapper.describe_compilation(folder, words, &arguments, listing);
            command.env(plan::VARIABLE, json::write(&compilation));
            embedded.link(&mut command, &arguments)?;
        }
    }
    Err(platform::exec(&mut command))
}

impl Wrapper {
    /// The command that cargo would have run without mutest.
    fn unchanged_command(&self, words: &[OsString]) -> Command {
        let mut all_words: Vec<&OsStr> = Vec::new();
        if let Some(users_wrapper) = &self.users_wrapper {
            all_words.push(users_wrapper.as_os_str());
        }
        all_words.extend(words.iter().map(OsString::as_os_str));
        command_from_words(&all_words)
    }

    /// Whether cargo is compiling one of the copy's crates. Cargo's questions to rustc, the probes
    /// of build scripts and the builds that tests start all pass through the wrapper too.
    pub(super) fn is_workspace_crate(&self, arguments: &Arguments) -> bool {
        let is_in_root = std::env::current_dir().ok() == files::real(&self.root).ok();
        is_in_root && arguments.is_cargos_crate()
    }

    /// Whether the crate's code runs inside the build, where no mutant can be switched on.
    fn runs_during_build(&self, arguments: &Arguments) -> bool {
        let is_for_host = self.has_target && arguments.value("--target").is_empty();
        arguments.is_for_the_build() || is_for_host
    }

    /// Adds what every crate of the copy gets, with switches or without.
    fn add_common_flags(&self, command: &mut Command, folder: &Path, arguments: &Arguments) {
        command.args(arguments.rpath_flags(&self.build_directory));
        let lint_level = if self.warns { "warn" } else { "allow" };
        command.arg(format!("--cap-lints={lint_level}"));
        command.args(["-Cdebuginfo=0", "-Cstrip=debuginfo"]);
        if std::env::var_os("CARGO_TARGET_TMPDIR").is_some() {
            command.env("CARGO_TARGET_TMPDIR", folder.join(workspace::TEMPORARY));
        }
    }

    /// What the macro needs to know about this run of the compiler.
    pub(super) fn describe_compilation(
        &self,
        folder: &Path,
        words: &[OsString],
        arguments: &Arguments,
        listing: PathBuf,
    ) -> Compilation {
        // A compiler that cannot even print this will say why when it is run for the build.
        let mut question = self.unchanged_command(words);
        let cfg = toolchain::ask(question.arg("--print=cfg")).unwrap_or_default();
        let is_optimised = arguments
            .values("-C")
            .filter_map(|option| option.strip_prefix("opt-level="))
            .any(|level| level != "0");
        Compilation {
            cfg,
            is_optimised,
            root: self.root.clone(),
            plans: folder.join(PLANS),
            listing,
            unreachable_log: folder.join(UNREACHABLE_LOG),
        }
    }
}

impl Embedded {
    /// Whether every one of the files is still there.
    pub fn exists(&self) -> bool {
        self.files().all(|file| file.exists())
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.switch.iter().chain([&self.attribute])
    }

    /// Makes the runtime and the macro available to the crate that the command compiles.
    pub(super) fn link(&self, command: &mut Command, arguments: &Arguments) -> Result<()> {
        // Whatever links a library, rustdoc included, looks for its dependencies in its folder.
        let is_library = arguments
            .values("--crate-type")
            .any(|kind| kind.ends_with("lib"));
        if is_library {
            let output_folder = Path::new(arguments.value("--out-dir"));
            for file in self.files() {
                let name = file.file_name().unwrap_or_default();
                files::duplicate(file, &output_folder.join(name))?;
            }
        }
        for file in self.switch.iter().take(RUNTIME_FILES) {
            command.arg(format!("--extern=__mutest={}", file.display()));
        }
        if let Some(libraries) = self.attribute.parent() {
            command.arg(format!("-Ldependency={}", libraries.display()));
        }
        command.arg(format!("--cfg={ATTRIBUTE}"));
        command.arg(format!("--extern={ATTRIBUTE}={}", self.attribute.display()));
        Ok(())
    }
}

impl Unit {
    fn of(arguments: &Arguments) -> Unit {
        let suffix = arguments
            .values("-C")
            .find_map(|option| option.strip_prefix("extra-filename="))
            .unwrap_or_default();
        let has_harness = arguments.has_flag("--test");
        Unit {
            folder: arguments.value("--out-dir").into(),
            stem: format!("{}{suffix}", arguments.value("--crate-name")),
            has_harness,
            is_test: has_harness || arguments.values("--cfg").any(|cfg| cfg == "test"),
        }
    }
}

/// Writes the first line of a unit's listing, and returns the path to which the macro appends.
fn begin_listing(folder: &Path, unit: &Unit) -> Result<PathBuf> {
    let output = unit.folder.join(&unit.stem);
    let name = files::digest(output.as_os_str().as_encoded_bytes());
    let listing = folder.join(LISTINGS).join(&name);
    files::write(&listing, serde_json::to_string(unit)? + "\n")?;
    // Several compilers append at once, so the line is written in one piece.
    let mut new_listings = files::open_to_append(&folder.join(NEW_LISTINGS))?;
    new_listings.write_all(format!("{name}\n").as_bytes())?;
    Ok(listing)
}
