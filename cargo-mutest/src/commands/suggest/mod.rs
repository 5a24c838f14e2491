//! `cargo mutest suggest`: writes tests that kill the undetected mutants of the last report.
//!
//! The patch goes to standard output, and everything else to standard error.

mod output;
mod untested;

use crate::args::SuggestArgs;
use crate::console;
use anyhow::{Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::latest::{last_report, rerun};
use mutest_findings::report::{Located, Report, lookup, narrow};
use mutest_suggest::stored::Suggestions;
use mutest_suggest::{Completion, Request};
use output::Delivery;
use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

pub fn command(mut options: Options, arguments: &SuggestArgs) -> Result<Exit> {
    let project = Project::load(&options)?;
    let _lock = project.lock()?;
    let report = last_report::load(&project)?;
    let Choice { undetected, scope } = chosen_ids(&project, &report, &arguments.mutants)?;
    if scope.is_empty() {
        console::step(
            "Finished",
            "the last report has no undetected mutant to write a test for",
        );
        return Ok(Exit::Success);
    }

    rerun::inherit_cargo_options(&mut options, &report);
    if options.choice.operator.is_empty() {
        options.choice.operator = report.mutest.operators.clone();
    }
    options.choice.file.clear();
    rerun::narrow_to_files(&mut options, &report, &scope, &project.root);
    let project = Project::load(&options)?;

    let request = Request {
        ids: undetected,
        scope,
        seed: arguments.seed,
        time: Duration::from_secs(arguments.seconds.into()),
        is_sandboxed: !arguments.no_sandbox,
    };
    let search = search_or_reuse(&project, &report, &request)?;
    search.found.ensure_current(&project)?;
    search.found.save(&project.output)?;

    let delivery = if arguments.write {
        Delivery::Files
    } else {
        Delivery::Patch
    };
    output::deliver(&search.found, &report, &project, delivery)?;
    output::summarise(&search.found, &report, request.ids.len(), delivery);
    Ok(search.exit)
}

/// The ids of the mutants that a command is about.
struct Choice {
    /// Those to write tests for.
    undetected: HashSet<String>,
    /// Those whose code is searched for panics.
    scope: HashSet<String>,
}

/// The mutants that `names` stand for, or else all those that the flags choose.
fn chosen_ids(project: &Project, report: &Report, names: &[String]) -> Result<Choice> {
    let named = lookup::whole_ids(report, names, &project.root)?;
    for id in &named {
        let status = report.find(id)?.mutant.own_status();
        ensure!(
            status.is_undetected(),
            "`{id}` is {status:?} in the last report, so it needs no test"
        );
    }
    let mut chosen = narrow::chosen(report, &project.options.choice)?;
    if !named.is_empty() {
        chosen.retain(|located| named.contains(&located.mutant.id));
    }
    let scope = ids_of(&chosen);
    if named.is_empty() {
        chosen.retain(|located| located.mutant.status.is_undetected());
    }
    narrow::ensure_unchanged(report, &chosen, &project.root, "suggest")?;
    let undetected = ids_of(&chosen);
    Ok(Choice { undetected, scope })
}

fn ids_of(mutants: &[Located<'_>]) -> HashSet<String> {
    mutants
        .iter()
        .map(|located| located.mutant.id.clone())
        .collect()
}

/// What a search found, and how it ended.
struct Search {
    found: Suggestions,
    exit: Exit,
}

/// Searches for tests, unless the last search was the same. Reusing it means that `--write`, after
/// a look at the patch, writes that very patch.
fn search_or_reuse(project: &Project, report: &Report, request: &Request) -> Result<Search> {
    let digest = search_digest(project, request);
    if !project.options.running.fresh
        && let Ok(stored) = Suggestions::load(&project.output)
        && stored.search == digest
        && stored.ensure_current(project).is_ok()
    {
        console::step(
            "Reusing",
            "the last search, since nothing has changed; --fresh searches again",
        );
        return Ok(Search {
            found: stored,
            exit: Exit::Success,
        });
    }
    let mut found = Suggestions::new(digest, project);
    let completion = mutest_suggest::suggest(project, report, request, &mut found)?;
    if completion == Completion::Interrupted {
        // Without its digest, the unfinished search will not be reused.
        found.search.clear();
        return Ok(Search {
            found,
            exit: Exit::Interrupted,
        });
    }
    Ok(Search {
        found,
        exit: Exit::Success,
    })
}

/// A digest of everything on which the result of a search depends.
fn search_digest(project: &Project, request: &Request) -> String {
    let sorted_ids: BTreeSet<&String> = request.ids.iter().collect();
    let sorted_scope: BTreeSet<&String> = request.scope.iter().collect();
    let settings = (
        sorted_ids,
        sorted_scope,
        request.time.as_secs(),
        request.seed,
        !request.is_sandboxed,
        project.test_options().for_test(),
    );
    let sources = project.source_digest();
    let version = env!("CARGO_PKG_VERSION");
    files::digest(format!("{settings:?}{sources}{version}"))
}
