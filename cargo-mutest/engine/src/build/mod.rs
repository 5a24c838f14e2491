//! Builds the instrumented project.
//!
//! Some mutants do not compile, so a build takes several rounds. Each `round` runs cargo once,
//! `blame` assigns its errors to mutants, and `history` withdraws those from the next round, which
//! `partial` narrows to the functions that are still in doubt. An error that points at no function
//! is traced by `bisect`. Afterwards [`catalog`] lists the mutants that were built, and
//! [`discover`] finds the tests.

mod bisect;
mod blame;
pub mod catalog;
mod const_callers;
mod constants;
pub mod discover;
mod embedded;
pub mod files_read;
mod history;
mod identity;
mod inputs;
mod listing;
pub mod optimise;
mod partial;
mod round;
mod sentinels;
mod untried;

use crate::cargo::Cargo;
use crate::cargo::hooks::launcher::Launch;
use crate::cargo::hooks::{self, nested, wrapper};
use crate::model::text;
use crate::os::files::{self, Stamp};
use crate::os::locks::lock;
use crate::os::secrets;
use crate::progress;
use crate::project::Project;
use crate::source::{Source, Sources, syntax};
use crate::testing::plain::PlainCopy;
use crate::workspace::Workspace;
use anyhow::{Result, ensure};
use bisect::Cause;
use blame::{Blame, ConstCalls, Lesson, Strikes};
use cargo_metadata::Artifact;
use history::History;
use inputs::Inputs;
use listing::Listing;
use mutest_protocol::event::Event;
use mutest_protocol::listing::ListedFunction;
use mutest_protocol::plan::BuildState;
use round::{Checking, Round};
use sentinels::Sentinels;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

/// The name of the instrumented copy's folder, below `target/mutest`.
const COPY: &str = "mutants";
/// The file in that folder which holds the errors of the last build's rounds.
const LOG: &str = "build.log";
/// A build ends with an error once this many of its failures could not be repeated.
const MOST_PASSING_FAILURES: u32 = 3;

/// Builds the instrumented copy of a project, and remembers what each build has shown.
pub struct Builder<'a> {
    project: &'a Project,
    cargo: &'a Cargo,
    sources: &'a Sources,
    pub workspace: Mutex<Workspace>,
    /// The workspace's folder.
    folder: PathBuf,
    inputs: Inputs,
    history: History,
    /// Whether the history has just taken back withdrawals, most of which will prove right again.
    has_doubts: bool,
    /// By the path of each file of which the next round only checks a part, the lines of that part.
    lines_to_check: BTreeMap<String, Vec<RangeInclusive<usize>>>,
    sentinels: Sentinels,
    /// The arguments that follow `cargo test`.
    arguments: Vec<String>,
    /// Whether the plain source is known to build, so that every error is mutest's doing.
    plain_source_builds: bool,
}

/// A build that has succeeded.
pub struct Build {
    pub listing: Listing,
    pub artifacts: Vec<Artifact>,
    /// How cargo would start each test binary, and rustdoc.
    pub launches: Vec<Launch>,
    /// A digest that changes whenever a test binary does, or a file that a test could read.
    pub state: String,
    /// Like `state`, but an edit of an integration test does not change it.
    pub doctest_state: String,
    /// The Rust files among the sources that the build itself writes.
    generated_files: Vec<String>,
    history: History,
}

impl<'a> Builder<'a> {
    /// Makes the copy of the project, and readies it for builds.
    pub fn new(
        project: &'a Project,
        cargo: &'a Cargo,
        sources: &'a Sources,
        arguments: Vec<String>,
    ) -> Result<Builder<'a>> {
        let folder = project.home.join(COPY);
        let mut history = History::load(&folder, history_scope(project, cargo));
        if project.options.running.fresh {
            history.forget();
        }

        let inputs = Inputs::of(project, sources, &folder)?;
        let has_doubts = history.doubt_outdated(&inputs.digests);

        let sentinels = Sentinels::new(&folder);
        sentinels.reset(sources.files.keys())?;
        let mut texts = texts_of_const_callers(project, sources, &history);
        for (path, source) in &sources.files {
            let planned = history.plan(&project.settings, &inputs, path, source);
            texts.insert(path.clone(), planned.text + &sentinels.item_for(path));
        }
        for (path, source) in &sources.users {
            let planned = history.plan(&project.settings, &inputs, path, source);
            texts.insert(path.clone(), planned.text);
        }
        texts.extend(sources.generated.clone());
        let workspace = Workspace::new(project, COPY, texts)?;
        let own_crates = progress::with_reminders("Preparing", "mutest's own crates", || {
            embedded::compiled(project, cargo)
        })?;
        cargo.equip(&workspace, Some(own_crates))?;
        files::make_dir(&folder.join(wrapper::LISTINGS))?;
        files::clear_dir(&folder.join(wrapper::PLANS))?;
        files::remove(&folder.join(nested::LISTING))?;

        let file_count = text::count(sources.files.len(), "file");
        progress::step("Building", &format!("the mutants of {file_count}"));
        Ok(Builder {
            project,
            cargo,
            sources,
            workspace: Mutex::new(workspace),
            folder,
            inputs,
            history,
            has_doubts,
            lines_to_check: BTreeMap::new(),
            sentinels,
            arguments,
            plain_source_builds: false,
        })
    }

    /// Builds the tests with every mutant that compiles.
    pub fn build(&mut self) -> Result<Build> {
        files::empty(&self.folder.join(wrapper::UNREACHABLE_LOG))?;
        let mut round = self.run_rounds()?;
        if self.put_back_generated_files()? {
            round = self.run_rounds()?;
        }
        self.finish(round)
    }

    fn run_rounds(&mut self) -> Result<Round> {
        if self.expects_few_new_mutants() {
            let round = self.round(Checking::Skipped, "the changed code")?;
            if round.has_built {
                self.history.record_that_all_compile(&round.listing);
                return Ok(round);
            }
            self.plan_partial_round(&round.listing);
        }
        self.withdraw_until_it_builds()
    }

    /// Annotates again each mutated file over which a build script has written the user's own
    /// text, and returns whether there was one. A script that runs only when its input changes
    /// will now leave the file alone, as it would after a plain edit.
    fn put_back_generated_files(&self) -> Result<bool> {
        let mut workspace = lock(&self.workspace);
        let mut has_changed = false;
        for (path, source) in &self.sources.files {
            if workspace.text_written_by_build(path).as_ref() == Some(&source.text) {
                workspace.put_back(path)?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// Makes one build in which these functions are as written. Later builds instrument them again.
    pub fn build_without(&mut self, functions: &[&ListedFunction]) -> Result<Build> {
        let known = self.history.clone();
        for function in functions {
            self.leave_as_written(function);
        }
        let build = self.build()?;
        // The copy has been changed for these, so they must not be forgotten.
        let const_callers = std::mem::take(&mut self.history.const_callers);
        self.history = known;
        self.history.const_callers = const_callers;
        self.history
            .save(&self.folder, self.sources, &build.listing)?;
        Ok(build)
    }

    /// Takes every switch out of a function, from the next build on.
    pub fn leave_as_written(&mut self, function: &ListedFunction) {
        self.history.withdraw_all(function, BuildState::AsWritten);
        if function.is_constant {
            self.history.constants.leave_as_written(&function.name);
        }
    }

    /// Leaves a function as written because its switches make a test fail.
    pub fn give_up_for_tests(&mut self, function: &ListedFunction) {
        self.leave_as_written(function);
        self.history.broke_tests.insert(function.key);
    }

    /// Whether the function's switches have made a test fail before.
    pub fn has_broken_tests(&self, function: &ListedFunction) -> bool {
        self.history.broke_tests.contains(&function.key)
    }

    /// Gives no more switches to the builds that tests start. Returns whether any had them.
    pub fn leave_nested_builds_plain(&mut self) -> Result<bool> {
        let listing = self.folder.join(nested::LISTING);
        if !listing.exists() {
            return Ok(false);
        }
        files::remove(&listing)?;
        files::remove(&hooks::path(&self.folder, nested::NAME))?;
        self.history.renew_stamps();
        Ok(true)
    }

    /// The mutated files that a test has compiled without their switches since the last build.
    pub fn plainly_built_files(&self) -> BTreeSet<String> {
        let paths = self.sources.files.keys();
        let read = paths.filter(|path| self.sentinels.was_read(path));
        read.cloned().collect()
    }

    /// Learns from the output of rustdoc or of a test which `const fn`s are called at compile time,
    /// and which constants are used as written. Those get no switches from the next build on.
    /// Returns whether any of that was new.
    pub fn keep_const(&mut self, build: &Build, output: &str) -> bool {
        let calls = ConstCalls {
            listing: &build.listing,
            sources: self.sources,
            root: &self.project.root,
        };
        let names_function = calls.keep_const(output, &mut self.history);
        let names_constant =
            blame::constants::withdraw_named_handles(output, &build.listing, &mut self.history);
        names_function || names_constant
    }

    /// Optimises these packages from the next build on. Cargo keeps their overflow checks and
    /// debug assertions.
    pub fn optimise(&self, packages: &BTreeSet<String>) {
        let profile = self.project.options.cargo.profile().unwrap_or("test");
        let keys = packages
            .iter()
            .flat_map(|package| self.cargo.profiles.keys_for(profile, package));
        let flags = keys.map(|key| {
            let profile = toml::Value::from(profile);
            let package = toml::Value::from(key);
            format!("--config=profile.{profile}.package.{package}.opt-level=2")
        });
        lock(&self.workspace).cargo_flags = flags.collect();
    }

    /// The keys of the functions that have run where no mutant can be turned on: during the build,
    /// or since then in a process that got no instructions.
    pub fn unreachable(&self) -> Result<BTreeSet<u64>> {
        let log = files::read(&self.folder.join(wrapper::UNREACHABLE_LOG))?;
        let mut keys = self.history.run_in_build.clone();
        for event in Event::parse_all(&log) {
            if let Event::Reached(site) = event {
                keys.insert(site.function);
            }
        }
        Ok(keys)
    }

    /// After an edit few mutants are new, and mostly they all compile.
    fn expects_few_new_mutants(&self) -> bool {
        let mut paths = self.sources.files.keys();
        let is_known = !self.has_doubts && paths.all(|path| self.history.knows(path));
        self.sources.changes.is_some() || is_known
    }

    /// Runs rounds, and learns from the errors of each, until one builds and teaches nothing new.
    fn withdraw_until_it_builds(&mut self) -> Result<Round> {
        let mut checking = self.first_checking();
        let mut strikes = Strikes::default();
        let mut log = String::new();
        let mut passing_failures = 0;
        let mut number = 0;
        loop {
            number += 1;
            let round = self.logged_round(checking, number, &mut log)?;
            let was_partial = !std::mem::take(&mut self.lines_to_check).is_empty();
            let lesson = self.learn_from(&round, &mut strikes);
            if was_partial && !lesson.has_learned {
                // Only a round with every switch is ever run, or has its errors bisected.
                continue;
            }
            if round.has_built && !lesson.has_learned {
                return Ok(round);
            }

            // A build of unit tests may have stopped cargo before the library had its errors.
            let was_cut_short = checking == Checking::LibrariesOnly && round.errors.is_empty();
            let is_stuck = !lesson.has_learned || lesson.is_doubtful;
            if was_cut_short || is_stuck {
                checking = Checking::Everywhere;
            }
            if was_cut_short {
                continue;
            }
            if is_stuck {
                self.check_that_plain_source_builds()?;
            }
            if !lesson.has_learned && !self.give_up_optimising(&round) {
                self.withdraw_by_bisection(&round, &mut passing_failures)?;
            }
        }
    }

    /// Leaves the errors to the libraries' own builds where those hold every mutant, which spares
    /// the builds of their unit tests.
    fn first_checking(&self) -> Checking {
        let has_chosen_targets = !self.project.options.cargo.targets().is_empty();
        if !has_chosen_targets && self.sources.files.values().all(is_plain_library_code) {
            Checking::LibrariesOnly
        } else {
            Checking::Everywhere
        }
    }

    fn logged_round(&self, checking: Checking, number: u32, log: &mut String) -> Result<Round> {
        let began = Instant::now();
        let round = self.round(checking, &format!("round {number} of the mutants"))?;
        log.push_str(&round.output);
        log.push_str(&format!("=== a round of {:.2?} ends\n", began.elapsed()));
        files::write(&self.folder.join(LOG), secrets::hidden(log))?;
        Ok(round)
    }

    fn learn_from(&mut self, round: &Round, strikes: &mut Strikes) -> Lesson {
        let root = lock(&self.workspace).root.clone();
        if blame::constants::learn(round, self.sources, &root, &mut self.history) {
            return Lesson {
                has_learned: true,
                is_doubtful: false,
            };
        }
        let blame = Blame::new(round, self.sources, &root);
        let mut lesson = blame.apply(&mut self.history, strikes);
        lesson.has_learned |= blame.apply_const_calls(&mut self.history, &self.project.root);
        if lesson.has_learned {
            let paths = partial::files(&round.listing, &self.history, self.sources);
            blame.doubt_failed_functions(&paths, &mut self.history);
            self.plan_partial_round(&round.listing);
        }
        lesson
    }

    /// Narrows the next round to the functions that it must check, in each crate that has any.
    fn plan_partial_round(&mut self, listing: &Listing) {
        for path in partial::files(listing, &self.history, self.sources) {
            let lines = partial::lines_to_check(&path, listing, &self.history);
            self.lines_to_check.insert(path, lines);
        }
    }

    /// Fails with the compiler's errors if the fault is in the user's own code.
    fn check_that_plain_source_builds(&mut self) -> Result<()> {
        if !self.plain_source_builds {
            progress::with_reminders("Building", "a plain copy of the project", || {
                PlainCopy::new(self.project, self.cargo, self.arguments.clone())
            })?;
            self.plain_source_builds = true;
        }
        Ok(())
    }

    /// Takes back the flags that optimise, if they may be what cargo or a build script has refused.
    /// Returns whether it did.
    fn give_up_optimising(&self, failed: &Round) -> bool {
        let flags = &mut lock(&self.workspace).cargo_flags;
        if flags.is_empty() || !failed.errors.is_empty() {
            return false;
        }
        flags.clear();
        progress::warn("the optimised build fails, so the tests run as your profile has them");
        true
    }

    /// Leaves as written the function whose switches cause errors that lie in no function.
    fn withdraw_by_bisection(&mut self, failed: &Round, passing_failures: &mut u32) -> Result<()> {
        let functions = failed.listing.functions.iter();
        let suspects: Vec<&ListedFunction> = functions
            .filter(|function| function.is_instrumented())
            .collect();

        let known = self.history.clone();
        let cause = bisect::find_cause(suspects.len(), |instrumented| {
            for function in &suspects[instrumented..] {
                self.leave_as_written(function);
            }
            let round = self.round(Checking::Everywhere, "a part of the mutants");
            self.history = known.clone();
            Ok(round?.fails_like(failed))
        })?;

        let errors = &failed.output;
        match cause {
            Cause::Function(position) => self.leave_as_written(suspects[position]),
            Cause::Passing => {
                *passing_failures += 1;
                ensure!(
                    *passing_failures < MOST_PASSING_FAILURES,
                    "the build keeps failing, but not twice in the same way; check that the \
                     machine has memory and disk space to spare, and run again\n{errors}"
                );
            }
            // The rewritten uses of constants are all that is left to take back.
            Cause::NoFunction => ensure!(
                self.history.constants.give_up(),
                "the project builds, but not once mutest has marked it and linked its switch, \
                 which is mutest's fault; leave out the file with --exclude\n{errors}"
            ),
        }
        Ok(())
    }

    /// Saves what the rounds have shown, and makes a [`Build`] of the last one.
    fn finish(&mut self, round: Round) -> Result<Build> {
        self.history.run_in_build = self.unreachable()?;
        self.history
            .save(&self.folder, self.sources, &round.listing)?;
        lock(&self.workspace).keep_build_outputs()?;
        self.has_doubts = false;
        self.sentinels.reset(self.sources.files.keys())?;
        Ok(Build {
            generated_files: self.generated_files(),
            state: self.state(&round.artifacts, |_| true),
            doctest_state: self.state(&round.artifacts, |artifact| !artifact.target.is_test()),
            listing: round.listing,
            artifacts: round.artifacts,
            launches: round.launches,
            history: self.history.clone(),
        })
    }

    fn generated_files(&self) -> Vec<String> {
        let workspace = lock(&self.workspace);
        let mut paths: Vec<String> = self.sources.files.keys().cloned().collect();
        paths.retain(|path| workspace.text_written_by_build(path).is_some());
        paths.extend(workspace.sources_made_by_builds());
        paths
    }

    /// A digest of the arguments, the outputs of the artifacts that matter, and the copy's files
    /// except the root files of the other artifacts.
    fn state(&self, artifacts: &[Artifact], matters: fn(&Artifact) -> bool) -> String {
        let mut outputs = BTreeSet::new();
        let mut ignored_sources = Vec::new();
        for artifact in artifacts {
            if matters(artifact) {
                outputs.extend(&artifact.filenames);
            } else {
                ignored_sources.push(artifact.target.src_path.as_std_path());
            }
        }
        let stamps: Vec<_> = outputs
            .iter()
            .map(|file| (file, Stamp::of(file.as_std_path())))
            .collect();
        let copy = lock(&self.workspace).digest(&ignored_sources);
        files::digest(format!("{stamps:?}{copy}{:?}", self.arguments))
    }
}

/// The texts of the files that have no mutants, but a function that may have to lose its `const`.
fn texts_of_const_callers(
    project: &Project,
    sources: &Sources,
    history: &History,
) -> BTreeMap<String, String> {
    let mut texts = BTreeMap::new();
    for path in history.const_callers.paths() {
        if sources.annotated(path).is_none()
            && let Ok(mut text) = syntax::read(&project.root.join(path))
        {
            history.const_callers.remove_keywords(path, &mut text);
            texts.insert(path.clone(), text);
        }
    }
    texts
}

/// A digest of what a history depends on: the compiler, mutest's own crates, and cargo's options.
fn history_scope(project: &Project, cargo: &Cargo) -> String {
    let options = &project.options.cargo;
    let inputs = (
        &cargo.toolchain.version,
        embedded::digest(),
        options.packages(),
        options.profile(),
    );
    files::digest(format!("{inputs:?}"))
}

/// Whether `cargo test` also compiles the file's opted-in code without `cfg(test)`, as it does a
/// library for its doctests, and that code is the same in both builds.
fn is_plain_library_code(source: &Source) -> bool {
    let mut items = source.outline.items.iter();
    let varies_in_tests = items.any(|item| source.text[item.range.clone()].contains("(test"));
    let mut targets = source.targets.iter();
    !varies_in_tests && targets.all(|target| target.is_lib() && target.doctest)
}
