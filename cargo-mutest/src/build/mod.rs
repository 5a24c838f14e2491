//! Builds the instrumented project, in as many rounds as it takes to withdraw what does not compile.

mod blame;
pub mod catalog;
mod embedded;
pub mod history;
pub mod listing;
pub mod suites;

use crate::cargo::{Cargo, Messages};
use crate::console;
use crate::exec::plain::Plain;
use crate::hooks::shim::{Launch, Task};
use crate::hooks::wrapper;
use crate::model::text;
use crate::os::files;
use crate::project::manifests;
use crate::select::{Source, Sources};
use crate::workspace::Stage;
use anyhow::{Result, bail};
use blame::Blame;
use cargo_metadata::{Artifact, Target};
use history::History;
use listing::Listing;
use mutest_protocol::event::Event;
use mutest_protocol::listing::ListedFunction;
use mutest_protocol::plan::{BuildState, Plan};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

const STAGE: &str = "mutants";

pub struct Build<'a> {
    pub cargo: &'a Cargo<'a>,
    pub sources: &'a Sources,
    pub stage: Stage,
    pub history: History,
    /// What follows `cargo test`.
    pub arguments: Vec<String>,
    pub listing: Listing,
    pub artifacts: Vec<Artifact>,
    /// How cargo would start each test binary, and rustdoc.
    pub launches: Vec<Launch>,
    /// The plain source is known to build, so every error is ours.
    is_sound: bool,
}

impl<'a> Build<'a> {
    pub fn new(cargo: &'a Cargo<'a>, sources: &'a Sources, arguments: Vec<String>) -> Result<Build<'a>> {
        let project = cargo.project;
        let embedded = embedded::compiled(cargo)?;
        let options = &project.options.cargo;
        let scope = (&cargo.toolchain.version, &embedded.attribute, options.packages(), options.profile());
        let scope = files::digest(format!("{scope:?}{}", env!("CARGO_PKG_VERSION")));
        let history = History::load(&project.home.join(STAGE), scope, project.options.running.fresh);
        let texts =
            sources.files.iter().map(|(path, source)| (path.clone(), history.plan(&project.settings, path, source).1));
        let stage = Stage::new(project, STAGE, texts)?;
        cargo.equip(&stage, Some(embedded))?;
        files::make_dir(&stage.folder.join(wrapper::LISTINGS))?;
        files::clear_dir(&stage.folder.join(wrapper::PLANS))?;
        console::step("Building", &format!("the mutants of {}", text::count(sources.files.len(), "file")));
        let (listing, artifacts, launches) = Default::default();
        let mut build =
            Build { cargo, sources, stage, history, arguments, listing, artifacts, launches, is_sound: false };
        build.settle()?;
        Ok(build)
    }

    /// Where processes that got no orders name the functions that they ran.
    pub fn strays(&self) -> PathBuf {
        self.stage.folder.join(wrapper::UNREACHABLE_LOG)
    }

    /// Builds again if rustdoc's output says that a doctest needs a `const fn` to stay so.
    pub fn mend(&mut self, output: &str) -> Result<bool> {
        let mut has_learned = false;
        for place in blame::needed_at_compile_time(output, &self.listing, self.sources) {
            has_learned |= blame::keep_const(&self.listing.functions[place], &mut self.history);
        }
        if has_learned {
            self.settle()?;
        }
        Ok(has_learned)
    }

    fn settle(&mut self) -> Result<()> {
        let (mut strikes, mut log) = (HashMap::new(), String::new());
        let mut defers = self.may_defer();
        files::empty(&self.strays())?;
        loop {
            let began = Instant::now();
            let (has_built, messages) = self.round(defers)?;
            log += &format!("{}=== a round of {:.2?} ends\n", messages.text, began.elapsed());
            files::write(&self.stage.folder.join("build.log"), &log)?;
            manifests::check_runtime(self.cargo.project, &self.stage.root)?;
            let blame = Blame::new(&messages.errors, &self.listing, self.sources, &self.stage.root);
            let lesson = blame.apply(has_built, &self.listing, &mut self.history, &mut strikes);
            if has_built && !lesson.has_learned {
                self.history.run_in_build.extend(read_strays(&self.strays())?);
                self.stage.adopt()?;
                return self.history.save(&self.stage.folder, self.sources, &self.listing);
            }
            let has_deferred = defers && messages.errors.is_empty();
            defers &= !has_deferred && lesson.has_learned && !lesson.is_doubtful;
            if has_deferred {
                continue;
            }
            if (lesson.is_doubtful || !lesson.has_learned) && !std::mem::replace(&mut self.is_sound, true) {
                Plain::new(self.cargo, self.arguments.clone())?;
            }
            if !lesson.has_learned {
                self.bisect(&messages.text)?;
            }
        }
    }

    /// Whether the libraries' own builds can find the errors, sparing those of their unit tests.
    fn may_defer(&self) -> bool {
        let has_twin = |source: &Source| {
            let varies = source.outline.items.iter().any(|item| source.text[item.range.clone()].contains("(test"));
            !varies && source.targets.iter().all(|target| target.is_lib() && target.doctest)
        };
        self.cargo.project.options.cargo.targets().is_empty() && self.sources.files.values().all(has_twin)
    }

    /// One `cargo test` that starts no test, then a build of the opted-in targets that it left out.
    fn round(&mut self, defers: bool) -> Result<(bool, Messages)> {
        for (path, source) in &self.sources.files {
            let (plan, text) = self.history.plan(&self.cargo.project.settings, path, source);
            files::store(&self.stage.folder.join(wrapper::PLANS).join(path), &Plan { defers, ..plan })?;
            self.stage.put(path, text)?;
        }
        let (list, began) = (self.cargo.scratch().join("launches"), SystemTime::now());
        files::empty(&list)?;
        let run = |words: &[&str], arguments: &[String]| {
            let mut command = self.cargo.command(&self.stage, words, Task::Record(list.clone()))?;
            self.cargo.capture(command.arg("--message-format=json").args(arguments), None)
        };
        let mut built = run(&["test"], &self.arguments)?;
        let mut messages = Messages::parse(&built.output);
        if let Some(arguments) = self.unbuilt(&messages.artifacts).filter(|_| built.succeeded()) {
            built = run(&["build"], &arguments)?;
            let artifacts = std::mem::take(&mut messages.artifacts);
            messages = Messages::parse(&built.output);
            messages.artifacts.extend(artifacts);
        }
        self.listing = Listing::read(&self.stage.folder, &messages.artifacts, began)?;
        self.launches = Launch::read_all(&list)?;
        self.artifacts = std::mem::take(&mut messages.artifacts);
        Ok((built.succeeded(), messages))
    }

    /// The arguments that build the targets whose files no test binary links, if there are any.
    fn unbuilt(&self, artifacts: &[Artifact]) -> Option<Vec<String>> {
        let is_built =
            |target: &Target| artifacts.iter().any(|a| a.target.name == target.name && a.target.kind == target.kind);
        let sources = self.sources.files.values().filter(|source| !source.targets.iter().any(is_built));
        let targets = sources.filter_map(|source| source.targets.iter().find(|t| t.required_features.is_empty()));
        let flag = |target: &Target| match () {
            () if target.is_bin() => format!("--bin={}", target.name),
            () if target.is_example() => format!("--example={}", target.name),
            () => "--lib".to_owned(),
        };
        let flags: BTreeSet<String> = targets.map(flag).collect();
        let options = &self.cargo.project.options.cargo;
        let profile = format!("--profile={}", options.profile().unwrap_or("test"));
        (!flags.is_empty()).then(|| flags.into_iter().chain([profile]).chain(options.packages()).collect())
    }

    /// Finds the function whose switches cause errors that lie in none, and leaves it as written.
    fn bisect(&mut self, errors: &str) -> Result<()> {
        let (known, mut functions) = (self.history.clone(), std::mem::take(&mut self.listing.functions));
        functions.retain(|function| function.switches().next().is_some());
        let leave = |history: &mut History, function: &ListedFunction| {
            history.update(function, |_, old| if old.is_built() { BuildState::AsWritten } else { old });
        };
        // It fails with the first `fails` functions instrumented, and may build with fewer than `builds`.
        let (mut builds, mut fails) = (0, functions.len());
        while builds < fails {
            let middle = (builds + fails) / 2;
            self.history = known.clone();
            functions[middle..].iter().for_each(|function| leave(&mut self.history, function));
            let (has_built, messages) = self.round(false)?;
            let is_same = |error: &cargo_metadata::diagnostic::Diagnostic| errors.contains(&error.message);
            match has_built || (!messages.errors.is_empty() && !messages.errors.iter().any(is_same)) {
                true => builds = middle + 1,
                false => fails = middle,
            }
        }
        self.history = known;
        let Some(culprit) = fails.checked_sub(1) else {
            bail!(
                "the project builds, but not once mutest has marked it, which is mutest's fault; \
                 leave out the file with --exclude\n{errors}"
            );
        };
        leave(&mut self.history, &functions[culprit]);
        Ok(())
    }
}

pub fn read_strays(path: &Path) -> Result<HashSet<u64>> {
    let function = |event| if let Event::Reached(site) = event { Some(site.function) } else { None };
    Ok(Event::parse_all(&files::read(path)?).filter_map(function).collect())
}
