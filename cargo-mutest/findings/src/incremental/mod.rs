//! The part of `--incremental` that spans runs: it reads and writes the store, and repeats the last
//! report if nothing at all has changed. The engine decides which single verdicts still hold.

mod refinements;
mod store;

pub(crate) use refinements::Refinements;

use crate::report::accepted::{Acceptance, Accepted};
use crate::report::{Report, Run};
use anyhow::Result;
use mutest_engine::model::verdict::Status;
use mutest_engine::progress;
use mutest_engine::project::Project;
use mutest_engine::run::incremental::{Digests, Inputs, Kept, LOCK_FILE, Start};
use std::borrow::Cow;
use store::{Content, StoreFile};

/// The store of a project, as one incremental run finds it.
pub(crate) struct Earlier {
    content: Content<'static>,
    /// Today's inputs.
    inputs: Digests,
}

/// What a run has to keep, beside its report.
pub(crate) struct Outcome {
    pub verdicts: Kept,
    pub refinements: Refinements,
}

impl Earlier {
    /// Returns `None` unless the run is incremental.
    pub fn open(project: &Project) -> Result<Option<Earlier>> {
        let running = &project.options.running;
        if project.options.choice.picks_within_files() {
            if running.incremental {
                progress::warn(
                    "--incremental has no effect beside a diff, --function, --id or --survivors",
                );
            }
            return Ok(None);
        }
        if !project.settings.is_incremental() {
            return Ok(None);
        }
        let mut content = Content::default();
        if !running.fresh {
            match StoreFile::of(project).load() {
                Ok(stored) => content = stored.unwrap_or_default(),
                Err(error) => progress::warn(&format!(
                    "{error}, so this run tries every mutant and then replaces that file"
                )),
            }
        }
        let inputs = Inputs::read(project, &content.verdicts.build_reads)?.digests;
        Ok(Some(Earlier { content, inputs }))
    }

    /// The last run's report, if it had the same inputs. No build and no test is needed then.
    pub fn repeat_report(&mut self, project: &Project) -> Result<Option<Report>> {
        if self.inputs != self.content.verdicts.inputs || may_resolve_anew(project) {
            return Ok(None);
        }
        let Some(mut report) = self.content.report.take().map(Cow::into_owned) else {
            return Ok(None);
        };
        let accepted = Accepted::load(&project.root)?;
        let is_gone = |entry: &Acceptance| {
            let known = self.content.is_gone.get(&entry.id).copied();
            known.or_else(|| report.find(&entry.id).is_ok().then_some(false))
        };
        // Only a build can tell whether the mutant of a new entry is gone, or merely not chosen.
        if accepted.entries().iter().any(|it| is_gone(it).is_none()) {
            return Ok(None);
        }

        for mutant in report.mutants_mut() {
            mutant.reused = mutant.status != Status::Ignored;
        }
        report.mutest = Run {
            min_score: project.settings.min_score,
            deny_untried: project.settings.deny_untried == Some(true),
            phases: Vec::new(),
            ..report.mutest
        };
        accepted.apply(&mut report, |entry| {
            self.content.is_gone.get(&entry.id) == Some(&true)
        });
        crate::triage::prove_and_assess(&mut report);
        progress::step("Reusing", "the last report, since nothing has changed");
        Ok(Some(report))
    }

    /// Splits into what the engine needs, and what the explanations do.
    pub fn into_start(self) -> (Start, Refinements) {
        let start = Start {
            earlier: self.content.verdicts,
            inputs: self.inputs,
        };
        (start, self.content.refinements)
    }
}

impl Outcome {
    /// Replaces the store. The run's verdicts hold even if that fails, so it only warns.
    pub fn save(
        self,
        project: &Project,
        report: &Report,
        accepted: &Accepted,
        is_gone: impl Fn(&Acceptance) -> bool,
    ) {
        let is_settled = self.verdicts.is_complete
            && !report.mutants().any(|mutant| mutant.lacks_verdict())
            && report.flaky_tests().is_empty();
        let entries = accepted.entries().iter();
        let content = Content {
            verdicts: self.verdicts,
            refinements: self.refinements,
            report: is_settled.then_some(Cow::Borrowed(report)),
            is_gone: entries.map(|it| (it.id.clone(), is_gone(it))).collect(),
        };
        if let Err(error) = StoreFile::of(project).save(&content) {
            progress::warn(&format!("{error:#}"));
        }
    }
}

/// Without a lock file, only a build shows which versions of the dependencies cargo takes today.
fn may_resolve_anew(project: &Project) -> bool {
    let packages = project.metadata.packages.iter();
    let mut dependencies = packages.flat_map(|package| &package.dependencies);
    !project.root.join(LOCK_FILE).exists() && dependencies.any(|it| it.source.is_some())
}
