//! The main job: build, trace, try every mutant, explain the survivors, and fill in the report.

use crate::accept::Accepted;
use crate::build::Build;
use crate::cargo::Cargo;
use crate::catalog::{self, Entry};
use crate::cli::{Shard, TestTool};
use crate::diagnose::{self, Explanation};
use crate::exit::Exit;
use crate::journal::Journal;
use crate::lab::Lab;
use crate::lab::literal::Literal;
use crate::lab::trial::Trials;
use crate::plain::Plain;
use crate::progress::{self, Progress};
use crate::project::Project;
use crate::report::{self, Report, Run, Status, TestFile};
use crate::source::{self, Sources};
use crate::text::count;
use crate::verdict::Verdict;
use crate::workers::{self, lock};
use crate::{files, suite};
use anyhow::{Result, bail, ensure};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;
use std::time::Instant;

struct Clock {
    started: Instant,
    lap: Instant,
    phases: Vec<(String, f64)>,
}

impl Clock {
    fn end(&mut self, phase: &str) {
        let began = std::mem::replace(&mut self.lap, Instant::now());
        self.phases.push((phase.to_owned(), began.elapsed().as_secs_f64()));
    }
}

/// With `is_listing` no test runs. `only` holds the ids that `--survivors` leaves.
pub fn run(project: &Project, is_listing: bool, only: Option<&HashSet<String>>) -> Result<Report> {
    let mut clock = Clock { started: Instant::now(), lap: Instant::now(), phases: Vec::new() };
    let accepted = Accepted::load(&project.root)?;
    let sources = source::choose(project)?;
    let mut report = Report::new(heading(project, &sources)?);
    let mut ids = HashSet::new();
    if !sources.files.is_empty() {
        let cargo = Cargo::new(project)?;
        clock.end("prepare");
        let mut build = Build::new(&cargo, &sources, project.test_options().for_test())?;
        clock.end("build");
        let suites = if is_listing { Vec::new() } else { suite::find(&mut build)? };
        let mut catalog = catalog::catalog(&build)?;
        let notes = build.listing.notes.iter().map(|note| format!("{}:{}: {}", note.file, note.line, note.text));
        report.mutest.notes.extend(notes);
        if catalog.entries.iter().any(|entry| entry.is_test_only) {
            let note = "some mutants exist only under `cfg(test)`, so only unit tests can see them";
            report.mutest.notes.push(note.to_owned());
        }
        ensure_some(project, &sources, !catalog.entries.is_empty(), &report.mutest.notes)?;
        let others = narrow(project, &mut catalog.entries, only)?;
        if !is_listing && !catalog.entries.is_empty() {
            clock.end("doctests");
            match test(&mut build, suites, &mut catalog.entries, &others, &mut report, &mut clock) {
                Err(error) if Exit::of(&error) == Exit::Interrupted => report.mutest.interrupted = true,
                other => other?,
            }
        }
        for Entry { file, mutant, .. } in catalog.entries {
            let source = &sources.files[&file].text;
            let empty = || report::File { language: "rust".to_owned(), source: source.clone(), mutants: Vec::new() };
            report.files.entry(file).or_insert_with(empty).mutants.push(mutant);
        }
        ids = catalog.ids;
    } else {
        ensure_some(project, &sources, false, &report.mutest.notes)?;
    }
    if let Some(changes) = sources.changes.as_ref().filter(|_| report.files.is_empty()) {
        let rest =
            if changes.touches_tests { "; it changes or deletes tests, so only a whole run can judge it" } else { "" };
        report.mutest.notes.push(format!("the diff touches no mutant{rest}"));
    }
    accepted.apply(&mut report, |file, id| match sources.files.get(file) {
        Some(source) => source.lines.is_empty() && !ids.contains(id),
        None => !project.root.join(file).exists(),
    });
    (report.mutest.seconds, report.mutest.phases) = (clock.started.elapsed().as_secs_f64(), clock.phases);
    Ok(report)
}

fn heading(project: &Project, sources: &Sources) -> Result<Run> {
    let (choice, settings) = (&project.options.choice, &project.settings);
    let files: BTreeMap<_, _> = sources.files.iter().map(|(path, source)| (path, &source.lines)).collect();
    let limits = (settings.timeout, settings.memory, choice.constants, choice.survivors);
    let chosen =
        (files, &choice.function, &choice.id, &settings.operators, &settings.skip_calls, &settings.skip_macros);
    Ok(Run {
        operators: settings.operators.clone(),
        cargo: project.options.cargo.clone(),
        min_score: settings.min_score,
        shard: choice.shard,
        source_digest: source::digest(project),
        settings_digest: files::digest(serde_json::to_vec(&(chosen, limits, project.test_options()))?),
        notes: sources.notes.clone(),
        ..Run::default()
    })
}

/// Having no mutant is wrong usage, unless a diff is why.
fn ensure_some(project: &Project, sources: &Sources, has_mutants: bool, notes: &[String]) -> Result<()> {
    if has_mutants || (sources.changes.is_some() && sources.has_opt_in) || project.options.choice.survivors {
        return Ok(());
    }
    let notes: String = notes.iter().map(|note| format!("\nnote: {note}")).collect();
    match sources.has_opt_in {
        true => bail!(
            "the chosen code has no mutants; check that it has functions which are not skipped, and that the \
             selected packages (-p, --workspace) and features build it{notes}"
        ),
        false => bail!("nothing is opted in. {}{notes}", source::HOW_TO_OPT_IN),
    }
}

/// Takes out the mutants that are not to be tried, and returns them.
fn narrow(project: &Project, entries: &mut Vec<Entry>, only: Option<&HashSet<String>>) -> Result<Vec<Entry>> {
    let choice = &project.options.choice;
    for id in &choice.id {
        let is_known = entries.iter().any(|entry| entry.mutant.id == *id);
        ensure!(is_known, "--id: the chosen code has no mutant `{id}`; `cargo mutest list` shows the ids");
    }
    let Shard { index, count } = choice.shard.unwrap_or(Shard { index: 0, count: 1 });
    // Neighbours cost about the same, so dealing them out in turn evens the work.
    let mut turns = (0..count).cycle();
    let mut is_chosen = |id: &String| {
        (choice.id.is_empty() || choice.id.contains(id))
            && only.is_none_or(|ids| ids.contains(id))
            && turns.next() == Some(index)
    };
    Ok(entries.extract_if(.., |entry| !is_chosen(&entry.mutant.id)).collect())
}

fn test(
    build: &mut Build<'_>,
    suites: Vec<suite::Suite>,
    entries: &mut [Entry],
    others: &[Entry],
    report: &mut Report,
    clock: &mut Clock,
) -> Result<()> {
    let (cargo, strays) = (build.cargo, build.strays());
    let (project, running) = (cargo.project, &cargo.project.options.running);
    let state = suite::state(build) + &report.mutest.settings_digest;
    progress::step("Running", "the tests with no mutant on");
    let mut lab = Lab::new(cargo, &mut build.stage, suites);
    let trace = lab.baseline(&strays, &build.arguments)?;
    clock.end("trace");

    let journal = Journal::open(&project.home, &state, running.resume)?;
    let hints = journal.earlier.iter().filter_map(|(id, verdict)| Some((id.clone(), verdict.killer.clone()?)));
    let trials = Trials::new(&lab, &trace, hints.filter(|_| !running.fresh).collect());
    let mut verdicts = if journal.is_resumed { journal.earlier.clone() } else { HashMap::new() };
    let ended = try_all(project, &trials, entries, &journal, &mut verdicts);
    for entry in entries.iter_mut() {
        if let Some(verdict) = verdicts.get(&entry.mutant.id).filter(|_| entry.mutant.status == Status::Pending) {
            record(entry, verdict.clone(), &trials);
        }
    }
    explain(entries, others, &trials);
    report.test_files = test_files(&lab, entries);
    clock.end("mutants");
    ended?;

    if project.options.choice.constants && entries.iter().any(|entry| entry.mutant.needs_rebuild) {
        let ended = rebuild(cargo, build.sources, entries, &journal, &verdicts);
        name_killers(report, entries);
        clock.end("constants");
        ended?;
    }
    Ok(())
}

/// A test may turn out to be flaky or to collide only late, so verdicts that rest on it are got again.
fn try_all(
    project: &Project,
    trials: &Trials<'_>,
    entries: &[Entry],
    journal: &Journal,
    verdicts: &mut HashMap<String, Verdict>,
) -> Result<()> {
    let tool = project.options.running.test_tool;
    let literal =
        (tool != TestTool::Direct).then(|| Literal::new(trials, tool, &project.test_options())).transpose()?;
    let jobs = if literal.is_some() { 1 } else { project.jobs() };
    let mut ended = Ok(());
    loop {
        let flaky: HashSet<_> =
            trials.lab.tests.iter().filter(|test| test.state().is_flaky).map(|test| &test.name).collect();
        let mut open: Vec<&Entry> = Vec::new();
        for entry in entries.iter().filter(|entry| entry.mutant.status == Status::Pending) {
            let stands = verdicts.get(&entry.mutant.id).is_some_and(|verdict| match verdict.status {
                Status::Pending => false,
                _ if literal.is_some() => true,
                Status::Survived => verdict.serial_tests >= trials.serial_tests(&trials.candidates(entry)),
                _ => verdict.killer.as_ref().is_none_or(|killer| !flaky.contains(killer)),
            });
            if !stands {
                open.push(entry);
                if verdicts.remove(&entry.mutant.id).is_some() {
                    journal.add(&entry.mutant.id, &Verdict::default())?;
                }
            }
        }
        if open.is_empty() || ended.is_err() {
            return ended;
        }
        progress::step("Testing", &count(open.len(), "mutant"));
        let (progress, shared) = (Progress::new(open.len()), Mutex::new(&mut *verdicts));
        ended = workers::each(jobs, &open, |worker, entry| {
            let verdict =
                literal.as_ref().map_or_else(|| trials.judge(worker, entry), |literal| literal.judge(entry))?;
            journal.add(&entry.mutant.id, &verdict)?;
            progress.advance(verdict.status);
            lock(&shared).insert(entry.mutant.id.clone(), verdict);
            Ok(())
        });
        progress.finish();
    }
}

fn record(entry: &mut Entry, verdict: Verdict, trials: &Trials<'_>) {
    let covered_by = trials.candidates(entry).iter().map(|found| trials.lab.tests[found.test].name.clone()).collect();
    let mutant = &mut entry.mutant;
    mutant.covered_by = covered_by;
    mutant.killed_by = verdict.killer.filter(|_| verdict.status == Status::Killed).into_iter().collect();
    (mutant.status, mutant.status_reason) = (verdict.status, verdict.reason);
    mutant.tests_completed = Some(verdict.tests_completed);
    if mutant.status.is_undetected() && entry.sites.iter().any(|site| trials.trace.strays.contains(&site.function)) {
        mutant.leave_to_rebuild("it also runs in a process where mutest cannot turn it on");
    }
}

fn explain(entries: &mut [Entry], others: &[Entry], trials: &Trials<'_>) {
    let mut functions: HashMap<(&str, usize), Vec<&Entry>> = HashMap::new();
    entries
        .iter()
        .chain(others)
        .for_each(|entry| functions.entry((&entry.file, entry.function_start)).or_default().push(entry));
    let one = |entry: &Entry| {
        let function = &functions[&(&*entry.file, entry.function_start)];
        entry.mutant.status.is_undetected().then(|| diagnose::explain(entry, function, trials))
    };
    let explanations: Vec<Option<Explanation>> = entries.iter().map(one).collect();
    for (entry, explanation) in entries.iter_mut().zip(explanations) {
        explanation.into_iter().for_each(|explanation| attach(entry, explanation));
    }
}

fn attach(entry: &mut Entry, Explanation { diagnosis, reason, gap }: Explanation) {
    (entry.mutant.diagnosis, entry.mutant.status_reason, entry.mutant.gap) = (Some(diagnosis), Some(reason), Some(gap));
}

/// A test that stands for a whole suite is listed only if a mutant names it.
fn test_files(lab: &Lab<'_>, entries: &[Entry]) -> BTreeMap<String, TestFile> {
    let named: HashSet<_> =
        entries.iter().flat_map(|entry| entry.mutant.covered_by.iter().chain(&entry.mutant.killed_by)).collect();
    let mut files: BTreeMap<String, TestFile> = BTreeMap::new();
    for test in &lab.tests {
        let (suite, state) = (&lab.suites[test.suite], *test.state());
        let is_test = test.filter.is_some() || suite.is_doctest() || suite.kind == suite::Kind::Program;
        if !state.is_ignored && (is_test || state.is_flaky || named.contains(&test.name)) {
            let (id, name, seconds) = (test.name.clone(), test.name.clone(), state.spent.as_secs_f64());
            let test =
                report::Test { id, name, flaky: state.is_flaky, reached: state.reached, passed: state.passed, seconds };
            files.entry(suite.file.clone()).or_default().tests.push(test);
        }
    }
    files
}

/// `--constants`: the mutants that no switch reaches, each as a plain edit.
fn rebuild(
    cargo: &Cargo<'_>,
    sources: &Sources,
    entries: &mut [Entry],
    journal: &Journal,
    known: &HashMap<String, Verdict>,
) -> Result<()> {
    let mut entries: Vec<&mut Entry> = entries.iter_mut().filter(|entry| entry.mutant.needs_rebuild).collect();
    entries.iter_mut().for_each(|entry| (entry.mutant.status, entry.mutant.status_reason) = (Status::Pending, None));
    let mut plain = Plain::new(cargo, cargo.project.test_options().for_test())?;
    plain.check_tests()?;
    progress::step("Rebuilding", &format!("for each of {}", count(entries.len(), "mutant")));
    let progress = Progress::new(entries.len());
    for entry in entries {
        let key = format!("rebuilt {}", entry.mutant.id);
        let verdict = match known.get(&key) {
            Some(verdict) => verdict.clone(),
            None => plain.judge(&entry.file, &sources.files[&entry.file].text, &entry.mutant, true)?,
        };
        journal.add(&key, &verdict)?;
        progress.advance(verdict.status);
        entry.mutant.killed_by = verdict.killer.filter(|_| verdict.status == Status::Killed).into_iter().collect();
        (entry.mutant.status, entry.mutant.status_reason) = (verdict.status, verdict.reason);
        if verdict.status == Status::Survived {
            attach(entry, diagnose::rebuilt(entry));
        }
    }
    progress.finish();
    Ok(())
}

/// Cargo's output may name a test otherwise than we do, and every killer must be in the report.
fn name_killers(report: &mut Report, entries: &[Entry]) {
    for (file, name) in entries.iter().flat_map(|entry| entry.mutant.killed_by.iter().map(|name| (&entry.file, name))) {
        if report.tests().all(|test| test.id != *name) {
            let test = report::Test { id: name.clone(), name: name.clone(), ..report::Test::default() };
            report.test_files.entry(file.clone()).or_default().tests.push(test);
        }
    }
}
