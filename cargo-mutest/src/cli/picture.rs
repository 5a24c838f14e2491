//! The commands that work from the standing picture, with no build.

use super::args::{self, Results};
use super::publish::{self, Destination};
use super::{accept, last_run, scope};
use crate::console;
use crate::review::{self, Subject};
use anyhow::{Context, Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::project::options::{CargoOptions, Choice, Options};
use mutest_findings::latest::ResultStore;
use mutest_findings::report::scope::Scope;
use mutest_findings::report::{Insertion, Report, SuggestedTest, html, lookup, narrow, terminal};
use mutest_suggest::stored::{Suggestion, Suggestions};
use std::collections::{HashMap, HashSet};

fn load(project: &Project) -> Result<Report> {
    let standing = ResultStore::consult(project)?;
    let picture = standing.latest_results(project)?;
    let mut report = picture.report;
    if picture.is_unfinished {
        report
            .mutest
            .notes
            .push("the last run was interrupted, so some mutants may be missing".to_owned());
    }
    // Flags that choose tests mean nothing where none runs.
    let cargo = CargoOptions {
        package: project.options.cargo.package.clone(),
        ..CargoOptions::default()
    };
    let given = Options {
        cargo,
        ..project.options.clone()
    };
    report.mutest.scope = Some(Scope {
        standing: true,
        ..scope::of(project, &given, &standing.now)
    });
    add_suggestions(&mut report, project);
    Ok(report)
}

/// The part that the flags choose.
fn narrowed(project: &Project) -> Result<Report> {
    let mut report = load(project)?;
    let given = &project.options.choice;
    let choice = Choice {
        id: last_run::ids(&report, &given.id, project)?,
        ..given.clone()
    };
    let chosen: HashSet<String> = narrow::chosen(&report, &choice)?
        .iter()
        .map(|(_, it)| it.id.clone())
        .collect();
    report
        .files
        .values_mut()
        .for_each(|file| file.mutants.retain(|mutant| chosen.contains(&mutant.id)));
    let is_selected = |path: &str| {
        let holders = project.metadata.packages.iter().filter(|it| {
            project
                .root
                .join(path)
                .starts_with(it.manifest_path.with_file_name(""))
        });
        holders
            .max_by_key(|package| package.manifest_path.as_str().len())
            .is_none_or(|it| project.is_selected(it))
    };
    report.files.retain(|path, file| {
        !file.mutants.is_empty() && (project.options.cargo.package.is_empty() || is_selected(path))
    });
    Ok(report)
}

/// Gives each undetected mutant the test that `suggest` has found for it, unless that is in its file by now.
pub fn add_suggestions(report: &mut Report, project: &Project) {
    let found = Suggestions::load(&project.output)
        .inspect_err(|error| console::warn(&format!("{error:#}")));
    let mut tests: HashMap<String, Box<SuggestedTest>> = HashMap::new();
    for suggestion in found.unwrap_or_default().suggestions {
        let Ok(source) = files::read(&project.root.join(&suggestion.file)) else {
            continue;
        };
        let Some((offset, text)) = suggestion
            .insertion(&source)
            .ok()
            .filter(|(_, text)| !text.is_empty())
        else {
            continue;
        };
        let Suggestion {
            name,
            file,
            code,
            question,
            kills,
            ..
        } = suggestion;
        let test = Box::new(SuggestedTest {
            name,
            file,
            code,
            question,
            insertion: Insertion {
                source: source.into(),
                offset,
                text,
            },
        });
        kills
            .into_iter()
            .for_each(|id| _ = tests.entry(id).or_insert_with(|| test.clone()));
    }
    for mutant in report.files.values_mut().flat_map(|file| &mut file.mutants) {
        mutant.suggested_test = tests
            .remove(&mutant.id)
            .filter(|_| mutant.status.is_undetected());
    }
}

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
    publish::summary(
        &terminal::closing(&report, &page, &project.root),
        results.message_format,
    )?;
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
        shown.push(if json {
            format!("{value}\n")
        } else {
            terminal::show(&report, &mutant.id, &project.root)?
        });
    }
    console::results(&shown.join(if json { "" } else { "\n" })).map(|()| Exit::Success)
}

pub fn accept(options: &Options, arguments: &args::Accept) -> Result<Exit> {
    let project = Project::load(options)?;
    let _lock = project.lock()?;
    let report = load(&project)?;
    let choice = Choice {
        id: last_run::ids(&report, &options.choice.id, &project)?,
        ..options.choice.clone()
    };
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
        let arguments = args::Accept {
            mutants,
            reason: Some(reason.to_owned()),
            all: false,
            prune: false,
        };
        accept::command(&self.root, report, &arguments, &Choice::default())
    }

    fn take_test(&self, name: &str, id: &str) -> Result<Vec<String>> {
        let mut found = Suggestions::load(&self.output)?.suggestions.into_iter();
        let test =
            found.find(|test| test.name == name && test.kills.iter().any(|killed| killed == id));
        let test = test.context("the suggested tests have changed; start the review again")?;
        test.apply(&self.root)?;
        console::step("Added", &format!("`{name}` to {}", test.file));
        Ok(test.kills)
    }
}
