//! Builds the instrumented project, in as many rounds as it takes to withdraw what does not compile.

mod blame;
pub mod catalog;
pub mod discover;
mod embedded;
mod history;
mod identity;
mod listing;
pub mod optimise;
mod untried;

use crate::cargo::hooks::launcher::{Launch, Task};
use crate::cargo::hooks::wrapper;
use crate::cargo::{Cargo, Messages};
use crate::model::text;
use crate::os::files::{self, Stamp};
use crate::os::locks::lock;
use crate::progress;
use crate::project::{Project, manifests};
use crate::source::{Source, Sources};
use crate::testing::plain::PlainCopy;
use crate::workspace::Workspace;
use anyhow::{Result, bail};
use blame::Blame;
use cargo_metadata::{Artifact, Target};
use history::History;
use listing::Listing;
use mutest_protocol::event::Event;
use mutest_protocol::listing::ListedFunction;
use mutest_protocol::plan::{BuildState, Plan};
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

const COPY: &str = "mutants";

pub struct Builder<'a> {
    project: &'a Project,
    cargo: &'a Cargo,
    sources: &'a Sources,
    pub workspace: Mutex<Workspace>,
    /// That of the workspace.
    folder: PathBuf,
    history: History,
    /// What follows `cargo test`.
    arguments: Vec<String>,
    /// The plain source is known to build, so every error is ours.
    is_sound: bool,
}

/// How a round treats the mutants that are unchecked.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// As if they compile. Its errors teach nothing.
    Assuming,
    /// So that errors name them.
    Naming,
    /// Likewise, but only in builds without `cfg(test)`.
    Deferring,
}

/// What one round has made.
#[derive(Default)]
pub struct Build {
    pub listing: Listing,
    pub artifacts: Vec<Artifact>,
    /// How cargo would start each test binary, and rustdoc.
    pub launches: Vec<Launch>,
    /// Changes whenever a test binary does, or a file that a test could read.
    pub state: String,
    /// Likewise, but not for an edit of an integration test.
    pub doctest_state: String,
    history: History,
}

impl<'a> Builder<'a> {
    pub fn new(
        project: &'a Project,
        cargo: &'a Cargo,
        sources: &'a Sources,
        arguments: Vec<String>,
    ) -> Result<Builder<'a>> {
        let (options, folder) = (&project.options.cargo, project.home.join(COPY));
        let scope = (
            &cargo.toolchain.version,
            embedded::digest(),
            options.packages(),
            options.profile(),
        );
        let history = History::load(
            &folder,
            files::digest(format!("{scope:?}")),
            project.options.running.fresh,
        );
        let texts = sources
            .files
            .iter()
            .map(|(path, it)| (path.clone(), history.plan(&project.settings, path, it).1));
        let workspace = Workspace::new(project, COPY, texts)?;
        cargo.equip(&workspace, Some(embedded::compiled(project, cargo)?))?;
        files::make_dir(&folder.join(wrapper::LISTINGS))?;
        files::clear_dir(&folder.join(wrapper::PLANS))?;
        progress::step(
            "Building",
            &format!(
                "the mutants of {}",
                text::count(sources.files.len(), "file")
            ),
        );
        Ok(Builder {
            project,
            cargo,
            sources,
            workspace: Mutex::new(workspace),
            folder,
            history,
            arguments,
            is_sound: false,
        })
    }

    /// The keys of the functions that have run in the build, or since in a process that got no instructions.
    pub fn unreachable(&self) -> Result<BTreeSet<u64>> {
        let function = |event| {
            if let Event::Reached(site) = event {
                Some(site.function)
            } else {
                None
            }
        };
        let log = files::read(&self.folder.join(wrapper::UNREACHABLE_LOG))?;
        Ok(Event::parse_all(&log)
            .filter_map(function)
            .chain(self.history.run_in_build.clone())
            .collect())
    }

    /// Learns from rustdoc's output which `const fn` a doctest needs to stay so, and says whether that is news.
    pub fn keep_const(&mut self, build: &Build, output: &str) -> bool {
        let needed =
            blame::needed_at_compile_time(output, &build.listing, self.sources).into_iter();
        needed
            .filter(|&place| blame::keep_const(&build.listing.functions[place], &mut self.history))
            .count()
            > 0
    }

    /// Optimises these packages from the next build on. Cargo keeps their overflow checks and debug assertions.
    pub fn optimise(&self, packages: &BTreeSet<String>) {
        let profile = toml::Value::from(self.project.options.cargo.profile().unwrap_or("test"));
        let flag = |package: &String| {
            format!(
                "--config=profile.{profile}.package.{}.opt-level=2",
                toml::Value::from(&**package)
            )
        };
        lock(&self.workspace).cargo_flags = packages.iter().map(flag).collect();
    }

    /// From the next build on.
    pub fn leave_as_written(&mut self, function: &ListedFunction) {
        self.history.update(function, |_, old| {
            if old.is_built() {
                BuildState::AsWritten
            } else {
                old
            }
        });
    }

    /// A build in which these functions are as written, for once.
    pub fn build_without(&mut self, functions: &[&ListedFunction]) -> Result<Build> {
        let known = self.history.clone();
        functions
            .iter()
            .for_each(|function| self.leave_as_written(function));
        let build = self.build()?;
        self.history = known;
        self.history
            .save(&self.folder, self.sources, &build.listing)
            .map(|()| build)
    }

    pub fn build(&mut self) -> Result<Build> {
        let (mut strikes, mut log, root) = (
            HashMap::new(),
            String::new(),
            lock(&self.workspace).root.clone(),
        );
        let mut defers = self.may_defer();
        files::empty(&self.folder.join(wrapper::UNREACHABLE_LOG))?;
        // After an edit few mutants are new, and mostly they all compile.
        if self.sources.changes.is_some()
            || self
                .sources
                .files
                .keys()
                .all(|path| self.history.knows(path))
        {
            let (has_built, _, build) = self.round(Round::Assuming)?;
            manifests::check_runtime(self.project, &root)?;
            if has_built {
                self.history.all_compile(&build.listing);
                return self.finish(build);
            }
        }
        loop {
            let began = Instant::now();
            let (has_built, messages, build) = self.round(if defers {
                Round::Deferring
            } else {
                Round::Naming
            })?;
            log += &format!(
                "{}=== a round of {:.2?} ends\n",
                messages.text,
                began.elapsed()
            );
            files::write(&self.folder.join("build.log"), &log)?;
            manifests::check_runtime(self.project, &root)?;
            let blame = Blame::new(&messages.errors, &build.listing, self.sources, &root);
            let lesson = blame.apply(has_built, &build.listing, &mut self.history, &mut strikes);
            if has_built && !lesson.has_learned {
                return self.finish(build);
            }
            let has_deferred = defers && messages.errors.is_empty();
            defers &= !has_deferred && lesson.has_learned && !lesson.is_doubtful;
            if has_deferred {
                continue;
            }
            if (lesson.is_doubtful || !lesson.has_learned)
                && !std::mem::replace(&mut self.is_sound, true)
            {
                // One more round follows, so that a failure that does not recur costs no function.
                PlainCopy::new(self.project, self.cargo, self.arguments.clone())?;
            } else if !lesson.has_learned {
                self.bisect(build.listing.functions, &messages.text)?;
            }
        }
    }

    fn finish(&mut self, build: Build) -> Result<Build> {
        self.history.run_in_build = self.unreachable()?;
        self.history
            .save(&self.folder, self.sources, &build.listing)?;
        let mut workspace = lock(&self.workspace);
        workspace.keep_build_outputs()?;
        let state = |counts: fn(&Artifact) -> bool| {
            let (counted, others): (Vec<&Artifact>, Vec<_>) = build
                .artifacts
                .iter()
                .partition(|artifact| counts(artifact));
            let outputs: BTreeSet<_> = counted
                .iter()
                .flat_map(|artifact| &artifact.filenames)
                .collect();
            let stamps: Vec<_> = outputs
                .iter()
                .map(|file| (file, Stamp::of(file.as_std_path())))
                .collect();
            let left_out: Vec<_> = others
                .iter()
                .map(|artifact| artifact.target.src_path.as_std_path())
                .collect();
            files::digest(format!(
                "{stamps:?}{}{:?}",
                workspace.digest(&left_out),
                self.arguments
            ))
        };
        let (state, doctest_state) = (
            state(|_| true),
            state(|artifact| !artifact.target.is_test()),
        );
        Ok(Build {
            state,
            doctest_state,
            history: self.history.clone(),
            ..build
        })
    }

    /// Whether the libraries' own builds can find the errors, sparing those of their unit tests.
    fn may_defer(&self) -> bool {
        let has_twin = |source: &Source| {
            let varies = source
                .outline
                .items
                .iter()
                .any(|item| source.text[item.range.clone()].contains("(test"));
            !varies
                && source
                    .targets
                    .iter()
                    .all(|target| target.is_lib() && target.doctest)
        };
        self.project.options.cargo.targets().is_empty() && self.sources.files.values().all(has_twin)
    }

    /// One `cargo test` that starts no test, then a build of the opted-in targets that it left out.
    fn round(&self, round: Round) -> Result<(bool, Messages, Build)> {
        let (mut workspace, defers, assumes) = (
            lock(&self.workspace),
            round == Round::Deferring,
            round == Round::Assuming,
        );
        for (path, source) in &self.sources.files {
            let (plan, text) = self.history.plan(&self.project.settings, path, source);
            files::store(
                &self.folder.join(wrapper::PLANS).join(path),
                &Plan {
                    defers,
                    assumes,
                    ..plan
                },
            )?;
            workspace.put(path, text)?;
        }
        let (list, began) = (self.cargo.scratch().join("launches"), SystemTime::now());
        files::empty(&list)?;
        let run = |words: &[&str], arguments: &[String]| {
            let mut command = self
                .cargo
                .command(&workspace, words, Task::Record(list.clone()))?;
            self.cargo
                .capture(command.arg("--message-format=json").args(arguments), None)
        };
        let mut built = run(&["test"], &self.arguments)?;
        let mut messages = Messages::parse(&built.output);
        for arguments in self
            .cargo
            .sibling_builds
            .iter()
            .cloned()
            .chain(self.unbuilt(&messages.artifacts))
        {
            if !built.succeeded() {
                break;
            }
            built = run(&["build"], &arguments)?;
            let artifacts = std::mem::take(&mut messages.artifacts);
            messages = Messages::parse(&built.output);
            messages.artifacts.extend(artifacts);
        }
        let listing = Listing::read(&self.folder, &messages.artifacts, began)?;
        let (launches, artifacts) = (
            Launch::read_all(&list)?,
            std::mem::take(&mut messages.artifacts),
        );
        Ok((
            built.succeeded(),
            messages,
            Build {
                listing,
                launches,
                artifacts,
                ..Build::default()
            },
        ))
    }

    /// The arguments that build the targets whose files no test binary links, if there are any.
    fn unbuilt(&self, artifacts: &[Artifact]) -> Option<Vec<String>> {
        let is_built = |target: &Target| {
            artifacts
                .iter()
                .any(|a| a.target.name == target.name && a.target.kind == target.kind)
        };
        let sources = self
            .sources
            .files
            .values()
            .filter(|source| !source.targets.iter().any(is_built));
        let targets = sources.filter_map(|source| {
            source
                .targets
                .iter()
                .find(|t| t.required_features.is_empty())
        });
        let flag = |target: &Target| match () {
            () if target.is_bin() => format!("--bin={}", target.name),
            () if target.is_example() => format!("--example={}", target.name),
            () => "--lib".to_owned(),
        };
        let flags: BTreeSet<String> = targets.map(flag).collect();
        let options = &self.project.options.cargo;
        let profile = format!("--profile={}", options.profile().unwrap_or("test"));
        (!flags.is_empty()).then(|| {
            flags
                .into_iter()
                .chain([profile])
                .chain(options.packages())
                .collect()
        })
    }

    /// Finds the function whose switches cause errors that lie in none, and leaves it as written.
    fn bisect(&mut self, mut functions: Vec<ListedFunction>, errors: &str) -> Result<()> {
        let known = self.history.clone();
        functions.retain(|function| function.switches().next().is_some());
        // It fails with the first `fails` functions instrumented, and may build with fewer than `builds`.
        let (mut builds, mut fails) = (0, functions.len());
        while builds < fails {
            let middle = (builds + fails) / 2;
            self.history = known.clone();
            functions[middle..]
                .iter()
                .for_each(|function| self.leave_as_written(function));
            let (has_built, messages, _) = self.round(Round::Naming)?;
            let is_same =
                |error: &cargo_metadata::diagnostic::Diagnostic| errors.contains(&error.message);
            match has_built || (!messages.errors.is_empty() && !messages.errors.iter().any(is_same))
            {
                true => builds = middle + 1,
                false => fails = middle,
            }
        }
        self.history = known;
        let Some(culprit) = fails.checked_sub(1) else {
            bail!(
                "the project builds, but not once mutest has marked it and linked its switch, which is mutest's fault; \
                 leave out the file with --exclude\n{errors}"
            );
        };
        self.leave_as_written(&functions[culprit]);
        Ok(())
    }
}
