//! `cargo mutest suggest`: the patch goes to standard output, and all else to standard error.

use super::args::Suggest;
use super::last_run::{self, as_in, at};
use crate::console;
use anyhow::{Context, Result, ensure};
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text::count;
use mutest_engine::os::files;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::escape;
use mutest_findings::latest::last_report;
use mutest_findings::report::{Report, narrow};
use mutest_suggest::Request;
use mutest_suggest::stored::Suggestions;
use std::collections::{BTreeSet, HashSet};
use std::io::{ErrorKind, IsTerminal, Write};
use std::time::Duration;

/// After this many inputs that ran a mutant and showed no difference, it is likely equivalent.
const MANY_INPUTS: usize = 1000;

pub fn command(options: Options, arguments: &Suggest) -> Result<Exit> {
    let project = Project::load(&options)?;
    let (_lock, report) = (project.lock()?, last_report::load(&project)?);
    let ids = chosen(
        &project,
        &report,
        &last_run::ids(&report, &arguments.mutants, &project)?,
    )?;
    if ids.is_empty() {
        console::step(
            "Finished",
            "the last report has no undetected mutant to write a test for",
        );
        return Ok(Exit::Success);
    }
    let mut options = as_in(&report, options);
    if options.choice.operator.is_empty() {
        options.choice.operator.clone_from(&report.mutest.operators);
    }
    options.choice.file.clear();
    let project = Project::load(&at(&report, &ids, &project, options))?;
    let Suggest {
        seconds,
        seed,
        no_sandbox,
        ..
    } = *arguments;
    let asked = (
        ids.iter().collect::<BTreeSet<_>>(),
        seconds,
        seed,
        no_sandbox,
        project.test_options().for_test(),
    );
    let search = files::digest(format!(
        "{asked:?}{}{}",
        project.source_digest(),
        env!("CARGO_PKG_VERSION")
    ));
    let request = Request {
        ids,
        seed,
        time: Duration::from_secs(seconds.into()),
        is_sandboxed: !no_sandbox,
    };

    // `--write` after a look at the patch writes that very patch.
    let stored = Suggestions::load(&project.output)
        .ok()
        .filter(|it| it.search == search && !project.options.running.fresh);
    let (mut found, mut exit) = (
        stored.clone().unwrap_or(Suggestions::new(search)),
        Exit::Success,
    );
    if stored.is_some() {
        console::step(
            "Reusing",
            "the last search, since nothing has changed; --fresh searches again",
        );
    } else if mutest_suggest::suggest(&project, &report, &request, &mut found)? {
        (found.search, exit) = (String::new(), Exit::Interrupted);
    }
    found.save(&project.output)?;
    // Each test goes right after its parent, so the last is put in first.
    let mut out = questions(&found, &report);
    match arguments.write {
        true => found
            .suggestions
            .iter()
            .rev()
            .try_for_each(|suggestion| suggestion.apply(&project.root).map(drop))?,
        false => out += &patch(&found, &project)?,
    }
    print(&out)?;
    summarise(&found, request.ids.len(), arguments.write);
    Ok(exit)
}

/// A patch must keep every byte of its context. On a terminal, it is only for reading.
fn print(text: &str) -> Result<()> {
    if std::io::stdout().is_terminal() {
        return console::results(&escape::lines(text));
    }
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

fn chosen(project: &Project, report: &Report, named: &[String]) -> Result<HashSet<String>> {
    for id in named {
        let status = report.find(id)?.1.own_status();
        ensure!(
            status.is_undetected(),
            "`{id}` is {status:?} in the last report, so it needs no test"
        );
    }
    let mut mutants = narrow::chosen(report, &project.options.choice)?;
    mutants.retain(|(_, it)| {
        if named.is_empty() {
            it.status.is_undetected()
        } else {
            named.contains(&it.id)
        }
    });
    narrow::ensure_unchanged(report, &mutants, &project.root, "suggest")?;
    Ok(mutants
        .into_iter()
        .map(|(_, mutant)| mutant.id.clone())
        .collect())
}

/// `git apply` and `patch` skip these lines.
fn questions(found: &Suggestions, report: &Report) -> String {
    let mut lines = Vec::new();
    if !found.suggestions.is_empty() {
        lines.push("Each test pins what the code does today, which may be the bug.".to_owned());
    }
    for suggestion in &found.suggestions {
        lines.extend([
            String::new(),
            format!("{}: {}", suggestion.name, suggestion.question),
        ]);
        for (path, mutant) in suggestion.kills.iter().flat_map(|id| report.find(id)) {
            lines.push(format!(
                "  kills {} {path}:{} {}",
                mutant.id, mutant.location.start.line, mutant.description
            ));
        }
    }
    lines
        .iter()
        .map(|line| format!("# {}", escape::line(line)).trim_end().to_owned() + "\n")
        .collect()
}

fn patch(found: &Suggestions, project: &Project) -> Result<String> {
    let mut patch = String::new();
    for path in found
        .suggestions
        .iter()
        .map(|suggestion| &suggestion.file)
        .collect::<BTreeSet<_>>()
    {
        let old = files::read(&project.root.join(path))?;
        let mut new = old.clone();
        for suggestion in found
            .suggestions
            .iter()
            .rev()
            .filter(|suggestion| suggestion.file == *path)
        {
            let (at, addition) = suggestion.insertion(&new)?;
            new.insert_str(at, &addition);
        }
        let names = ["a", "b"].map(|side| format!("{side}/{path}"));
        patch += &similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&names[0], &names[1])
            .to_string();
    }
    Ok(patch)
}

fn summarise(found: &Suggestions, asked: usize, has_written: bool) {
    found
        .notes
        .iter()
        .for_each(|note| console::step("Note", note));
    let alike: Vec<String> = found
        .alike
        .iter()
        .filter(|(id, runs)| **runs >= MANY_INPUTS && found.for_mutant(id).is_none())
        .map(|(id, runs)| format!("{id} ({runs})"))
        .collect();
    if !alike.is_empty() {
        let more = if alike.len() > 5 {
            format!(" and {} more", alike.len() - 5)
        } else {
            String::new()
        };
        let ids = alike[..alike.len().min(5)].join(", ");
        console::step(
            "Note",
            &format!(
                "likely equivalent, by the number of inputs that ran each and showed no difference: {ids}{more}"
            ),
        );
    }
    let kills: usize = found
        .suggestions
        .iter()
        .map(|suggestion| suggestion.kills.len())
        .sum();
    let summary = format!(
        "{}, for {kills} of {}",
        count(found.suggestions.len(), "test"),
        count(asked, "undetected mutant")
    );
    match (has_written, kills) {
        (true, 1..) => console::step("Wrote", &summary),
        (false, 1..) => console::step("Suggested", &format!("{summary}; --write adds them")),
        _ => console::step("Found", &summary),
    }
}
