//! Gets a verdict for each chosen mutant, and writes it into the mutant with its explanation.

use crate::build::catalog::Entry;
use crate::build::{Build, suites};
use crate::cli::args::TestTool;
use crate::console::{self, Clock, Progress};
use crate::exec::plain::Plain;
use crate::explain::{self, Explanation};
use crate::model::text::count;
use crate::model::verdict::Verdict;
use crate::os::workers::{self, lock};
use crate::project::Project;
use crate::report::{self, Report, Status, TestFile};
use crate::select::Sources;
use crate::trial::Lab;
use crate::trial::confirm::Trials;
use crate::trial::journal::Journal;
use crate::trial::literal::Literal;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

/// `others` are the mutants that were built but not chosen. After an interrupt, what was finished stands.
pub fn all(
    build: &mut Build<'_>,
    suites: Vec<suites::Suite>,
    entries: &mut [Entry],
    others: &[Entry],
    report: &mut Report,
    clock: &mut Clock,
) -> Result<()> {
    let (cargo, strays) = (build.cargo, build.strays());
    let (project, running) = (cargo.project, &cargo.project.options.running);
    let state = suites::state(build) + &report.mutest.settings_digest;
    console::step("Running", "the tests with no mutant on");
    let mut lab = Lab::new(cargo, &mut build.stage, suites);
    let trace = lab.baseline(&strays, &build.arguments)?;
    let mut strays = crate::build::read_strays(&strays)?;
    strays.extend(&build.history.run_in_build);
    if lab.needs_cargo && running.test_tool == TestTool::Direct {
        let note = "one test binary passes only after another, so each mutant met a whole `cargo test`";
        report.mutest.notes.push(note.to_owned());
    }
    clock.end("trace");

    let journal = Journal::open(&project.home, &state, running.resume)?;
    let hints = journal.earlier.iter().filter_map(|(id, verdict)| Some((id.clone(), verdict.killer.clone()?)));
    let trials = Trials::new(&lab, &trace, hints.filter(|_| !running.fresh).collect());
    let mut verdicts = if journal.is_resumed { journal.earlier.clone() } else { HashMap::new() };
    let ended = try_all(project, &trials, entries, &journal, &mut verdicts);
    for entry in entries.iter_mut() {
        if let Some(verdict) = verdicts.get(&entry.mutant.id).filter(|_| entry.mutant.status == Status::Pending) {
            record(entry, verdict.clone(), &trials, &strays);
        }
    }
    explain(entries, others, &trials);
    report.test_files = test_files(&lab, entries);
    clock.end("mutants");
    ended?;

    if project.options.choice.constants && entries.iter().any(|entry| entry.mutant.needs_rebuild) {
        let arguments = project.test_options().without_flaky(report.flaky_tests()).for_test();
        let ended =
            Plain::new(cargo, arguments).and_then(|plain| rebuild(plain, build.sources, entries, &journal, &verdicts));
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
    let literal = (tool != TestTool::Direct || trials.lab.needs_cargo)
        .then(|| Literal::new(trials, tool, &project.test_options()))
        .transpose()?;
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
        console::step("Testing", &count(open.len(), "mutant"));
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
        ended = ended.and_then(|()| trials.recheck_killers(jobs));
    }
}

fn record(entry: &mut Entry, verdict: Verdict, trials: &Trials<'_>, strays: &HashSet<u64>) {
    let covered_by = trials.candidates(entry).iter().map(|found| trials.lab.tests[found.test].name.clone()).collect();
    let mutant = &mut entry.mutant;
    mutant.covered_by = covered_by;
    mutant.killed_by = verdict.killer.filter(|_| verdict.status == Status::Killed).into_iter().collect();
    (mutant.status, mutant.status_reason) = (verdict.status, verdict.reason);
    mutant.tests_completed = Some(verdict.tests_completed);
    if mutant.status.is_undetected() && entry.sites.iter().any(|site| strays.contains(&site.function)) {
        mutant.leave_to_rebuild("it also runs where mutest cannot turn it on, in the build or in a detached process");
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
        entry.mutant.status.is_undetected().then(|| explain::explain(entry, function, trials))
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
        let is_test = test.filter.is_some() || suite.is_doctest() || suite.kind == suites::Kind::Program;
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
    mut plain: Plain<'_>,
    sources: &Sources,
    entries: &mut [Entry],
    journal: &Journal,
    known: &HashMap<String, Verdict>,
) -> Result<()> {
    let mut entries: Vec<&mut Entry> = entries.iter_mut().filter(|entry| entry.mutant.needs_rebuild).collect();
    entries.iter_mut().for_each(|entry| (entry.mutant.status, entry.mutant.status_reason) = (Status::Pending, None));
    plain.check_tests()?;
    console::step("Rebuilding", &format!("for each of {}", count(entries.len(), "mutant")));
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
            attach(entry, explain::rebuilt(entry));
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
