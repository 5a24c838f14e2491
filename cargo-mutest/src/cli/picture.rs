//! The commands that work from the standing picture, with no build.

use super::args::{self, Results};
use super::publish::{self, Destination};
use super::{accept, last_run, scope};
use crate::console;
use crate::model::exit::Exit;
use crate::project::Project;
use crate::project::options::{Choice, Options};
use crate::report::scope::Scope;
use crate::report::{Report, html, lookup, narrow, terminal};
use crate::review::{self, Subject};
use crate::standing::Standing;
use anyhow::{Result, ensure};
use std::collections::HashSet;

fn load(project: &Project) -> Result<Report> {
    let standing = Standing::consult(project)?;
    let picture = standing.picture(project)?;
    let mut report = picture.report;
    if picture.is_unfinished {
        report.mutest.notes.push("the last run was interrupted, so some mutants may be missing".to_owned());
    }
    report.mutest.scope = Some(Scope { standing: true, ..scope::of(project, &project.options, &standing.now) });
    add_suggestions(&mut report, project);
    Ok(report)
}

/// The part that the flags choose.
fn narrowed(project: &Project) -> Result<Report> {
    let mut report = load(project)?;
    let given = &project.options.choice;
    let choice = Choice { id: last_run::ids(&report, &given.id, project)?, ..given.clone() };
    let chosen: HashSet<String> = narrow::chosen(&report, &choice)?.iter().map(|(_, it)| it.id.clone()).collect();
    report.files.values_mut().for_each(|file| file.mutants.retain(|mutant| chosen.contains(&mutant.id)));
    report.files.retain(|_, file| !file.mutants.is_empty());
    Ok(report)
}

pub fn add_suggestions(_report: &mut Report, _project: &Project) {}

pub fn report(options: &Options, results: Results, json: bool) -> Result<Exit> {
    ensure!(
        options.running.min_score.is_none(),
        "only a run can meet --min-score, since earlier verdicts may no longer hold; leave out `report`"
    );
    let project = Project::load(options)?;
    let (report, page) = (narrowed(&project)?, project.output.join("standing.html"));
    if json {
        return console::results(&(serde_json::to_string(&report)? + "\n")).map(|()| Exit::Success);
    }
    let saved = html::save(&report, &page);
    publish::findings(&report, &Destination::of(&project), results.message_format)?;
    publish::summary(&terminal::closing(&report, &page, &project.root), results.message_format)?;
    saved?;
    publish::open(&page, options);
    Ok(Exit::Success)
}

pub fn show(options: &Options, name: &str, json: bool) -> Result<Exit> {
    let project = Project::load(options)?;
    let report = load(&project)?;
    let mut shown = Vec::new();
    for (path, mutant) in lookup::some(&report, name, &project.root)? {
        let mut value = serde_json::to_value(mutant)?;
        value["file"] = path.into();
        shown.push(if json { format!("{value}\n") } else { terminal::show(&report, &mutant.id, &project.root)? });
    }
    console::results(&shown.join(if json { "" } else { "\n" })).map(|()| Exit::Success)
}

pub fn accept(options: &Options, arguments: &args::Accept) -> Result<Exit> {
    let project = Project::load(options)?;
    let _lock = project.lock()?;
    let report = load(&project)?;
    let choice = Choice { id: last_run::ids(&report, &options.choice.id, &project)?, ..options.choice.clone() };
    accept::command(&project.root, &report, arguments, &choice).map(|()| Exit::Success)
}

pub fn review(options: &Options) -> Result<Exit> {
    let project = Project::load(options)?;
    review::review(&project, &project)
}

impl Subject for Project {
    fn report(&self) -> Result<Report> {
        narrowed(self)
    }

    /// It takes no lock, for which `watch` in another terminal would keep it waiting.
    fn accept(&self, report: &Report, mutants: Vec<String>, reason: &str) -> Result<()> {
        let arguments = args::Accept { mutants, reason: Some(reason.to_owned()), all: false, prune: false };
        accept::command(&self.root, report, &arguments, &Choice::default())
    }

    fn take_test(&self, _id: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}
