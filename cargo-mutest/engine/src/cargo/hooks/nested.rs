//! The hook that stands before rustc in the builds that tests start.
//!
//! A test may have cargo build a program that depends on the library, as trybuild does. The library
//! is no member of that program's workspace, so cargo does not start the [`wrapper`] for it. This
//! hook gives it its switches there too, and the program then reports to mutest as any test does.

use super::arguments::{self, Arguments};
use super::wrapper::{self, NEVER_RUN, Wrapper};
use super::{NOT_FOR_USERS, command_from_words};
use crate::os::{files, platform};
use anyhow::{Context, Result, ensure};
use mutest_protocol::json;
use mutest_protocol::plan;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

/// The link that cargo starts, in the folder of the copy.
pub const NAME: &str = "mutest-nested-rustc";
/// The variable in which tests get that link.
pub const VARIABLE: &str = "RUSTC_WRAPPER";
/// The variable that holds the user's own value of [`VARIABLE`].
pub const USERS_VARIABLE: &str = "MUTEST_USERS_RUSTC_WRAPPER";
/// The file in the folder of the copy to which the macro lists the mutants of all such builds.
/// They are known already, so it is only a sign that there was such a build.
pub const LISTING: &str = "nested-listing";

/// Acts as the hook of the copy in `folder`. The words are rustc and its arguments.
pub(super) fn run(folder: &Path, words: &[OsString]) -> Result<ExitCode> {
    let wrapper: Wrapper = files::recall(&folder.join(wrapper::SETTINGS)).context(NOT_FOR_USERS)?;
    let arguments = Arguments::new(&arguments::expand(words));
    let mut plain = unchanged_command(words);
    if lacks_switches(&wrapper, folder, words, &arguments) {
        plain.arg("--cap-lints=allow");
        if !arguments.emits_code() || arguments.is_for_the_build() {
            plain.arg(format!("--cfg={NEVER_RUN}"));
        } else if compile_with_switches(&wrapper, folder, words, &arguments).is_ok() {
            return Ok(ExitCode::SUCCESS);
        }
        // The switches may not compile here, as with other features or for another target. The
        // plain build then reads the sentinels, and the run says that it cannot see that code.
    }
    Err(platform::exec(&mut plain))
}

/// The command that cargo would have run without this hook.
fn unchanged_command(words: &[OsString]) -> Command {
    let users_wrapper = std::env::var_os(USERS_VARIABLE).filter(|name| !name.is_empty());
    let all_words = users_wrapper.iter().chain(words).map(OsString::as_os_str);
    let mut command = command_from_words(&all_words.collect::<Vec<&OsStr>>());
    command.env_remove(USERS_VARIABLE);
    command
}

/// Whether cargo is compiling a package with mutated files, and the wrapper will not see that.
fn lacks_switches(
    wrapper: &Wrapper,
    folder: &Path,
    words: &[OsString],
    arguments: &Arguments,
) -> bool {
    let next_program = words.first().and_then(|word| Path::new(word).file_stem());
    let starts_wrapper = next_program.is_some_and(|name| name == wrapper::NAME);
    if !arguments.is_cargos_crate() || (starts_wrapper && wrapper.is_workspace_crate(arguments)) {
        return false;
    }
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let (Ok(package), Ok(root)) = (files::real(package.as_ref()), files::real(&wrapper.root))
    else {
        return false;
    };
    let has_plans = |relative: &Path| folder.join(wrapper::PLANS).join(relative).is_dir();
    package.strip_prefix(root).is_ok_and(has_plans)
}

/// Runs the compiler with the switches, and passes on its output only if it succeeds.
fn compile_with_switches(
    wrapper: &Wrapper,
    folder: &Path,
    words: &[OsString],
    arguments: &Arguments,
) -> Result<()> {
    let embedded = wrapper.embedded.as_ref().context(NOT_FOR_USERS)?;
    files::own(folder);
    files::own(Path::new(arguments.value("--out-dir")));
    let listing = folder.join(LISTING);
    files::empty(&listing)?;
    let compilation = wrapper.describe_compilation(folder, words, arguments, listing);

    let mut command = unchanged_command(words);
    command.arg("--cap-lints=allow");
    command.env(plan::VARIABLE, json::write(&compilation));
    embedded.link(&mut command, arguments)?;
    let output = command.output()?;
    ensure!(output.status.success(), "the switches do not compile");
    std::io::stdout().write_all(&output.stdout)?;
    std::io::stderr().write_all(&output.stderr)?;
    Ok(())
}
