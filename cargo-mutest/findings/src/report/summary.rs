//! The sentences that close a run. Several formats share them, so they are neither styled nor
//! escaped.

use super::findings::{equivalents, findings};
use super::scope::Scope;
use super::{Counts, Located, Report, Run, score};
use mutest_engine::model::event::Untried;
use mutest_engine::model::text::{count, time};
use mutest_engine::model::verdict::Status;
use mutest_engine::run::data_guard::HOW_TO_ALLOW;
use serde::{Serialize, Serializer};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many things a sentence names before it only counts the rest.
const MOST_NAMES: usize = 5;

/// The words for each status, in the order in which the summary gives them.
const STATUS_WORDS: [(Status, &str); 8] = [
    (Status::Killed, "killed"),
    (Status::Timeout, "timed out"),
    (Status::Survived, "survived"),
    (Status::NoCoverage, "uncovered"),
    (Status::CompileError, "did not compile"),
    (Status::Ignored, "ignored"),
    (Status::RuntimeError, "without a verdict"),
    (Status::Pending, "not tried"),
];

/// A line of the summary, such as "time: 4.2s".
pub struct Line {
    pub label: &'static str,
    pub text: String,
}

impl Line {
    fn new(label: &'static str, text: impl Into<String>) -> Line {
        Line {
            label,
            text: text.into(),
        }
    }
}

/// The HTML page reads a line as a pair.
impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.label, &self.text).serialize(serializer)
    }
}

/// What the reader should know besides the findings.
pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = report.mutest.notes.clone();
    notes.extend(untried_note(&report.mutest.untried));
    notes.extend(rejected_reverts_note(report));

    let flaky: Vec<String> = report
        .flaky_tests()
        .iter()
        .map(|name| format!("`{name}`"))
        .collect();
    notes.extend(note_on(
        &flaky,
        "flaky test",
        "passed and failed with no mutant on, so cannot kill any",
    ));

    let idle: Vec<String> = report
        .idle_tests()
        .iter()
        .map(|name| format!("`{name}`"))
        .collect();
    notes.extend(note_on(&idle, "test", "ran with mutants and killed none"));

    let mut stale = Vec::new();
    for entry in &report.mutest.stale_accepted {
        stale.push(format!("{} in {} is {}", entry.id, entry.file, entry.why));
    }
    notes.extend(note_on(
        &stale,
        "accepted mutant",
        "can be pruned with `cargo mutest accept --prune`",
    ));

    notes.extend(held_back_note(report));
    notes.extend(ignored_notes(report));
    notes
}

/// Names every changed place, since a reviewer must read them all. Of functions it names a few.
fn untried_note(untried: &[Untried]) -> Option<String> {
    const PREDICATE: &str = "with logic had no mutant to try";
    let places: Vec<String> = untried.iter().map(untried_place).collect();
    if !untried.iter().any(|code| code.is_changed) {
        return note_on(&places, "function", PREDICATE);
    }
    let subject = count(places.len(), "changed place");
    Some(format!("{subject} {PREDICATE}: {}", places.join(", ")))
}

pub fn rejected_reverts_note(report: &Report) -> Option<String> {
    let mut places = Vec::new();
    for Located { path, mutant } in report.located_mutants() {
        if mutant.is_revert() && mutant.status == Status::CompileError {
            places.push(format!("{path}:{}", mutant.location.start.line));
        }
    }
    let predicate = "could not be undone, since the code or its tests then do not compile";
    note_on(&places, "change", predicate)
}

fn untried_place(code: &Untried) -> String {
    let start = format!("{}:{}", code.file, code.line);
    if !code.is_changed {
        format!("`{}` ({start})", code.function)
    } else if code.is_removed {
        format!("{start} (removed code)")
    } else if code.line < code.end_line {
        format!("{start}-{}", code.end_line)
    } else {
        start
    }
}

/// Names the functions whose mutants might have harmed the tests' data, and says how to try them.
fn held_back_note(report: &Report) -> Option<String> {
    let held_back = report.mutants().filter(|mutant| mutant.was_held_back());
    let mut functions: Vec<String> = held_back
        .map(|mutant| format!("`{}`", mutant.function))
        .collect();
    if functions.is_empty() {
        return None;
    }
    let mutants = count(functions.len(), "mutant");
    functions.dedup();
    Some(format!(
        "did not try {mutants} that may update or delete more rows of an outside database, in {}; \
         {HOW_TO_ALLOW}",
        first_few(&functions)
    ))
}

fn ignored_notes(report: &Report) -> Vec<String> {
    let mut accepted = 0;
    let mut without_switch = 0;
    for mutant in report
        .mutants()
        .filter(|mutant| mutant.status == Status::Ignored)
    {
        if mutant.accepted.is_some() {
            accepted += 1;
        } else if mutant.needs_rebuild {
            without_switch += 1;
        }
    }
    let mut notes = Vec::new();
    if without_switch > 0 {
        let mutants = count(without_switch, "mutant");
        notes.push(format!(
            "ignored {mutants} in attributes, constants or other code that no switch reaches; `--rebuilds` (or `--constants`) runs those"
        ));
    }
    if accepted > 0 {
        notes.push(format!("ignored {}", count(accepted, "accepted mutant")));
    }
    notes
}

/// A sentence such as "2 tests killed none: `a`, `b`", or nothing if there are no names.
fn note_on(names: &[String], noun: &str, predicate: &str) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "{} {predicate}: {}",
        count(names.len(), noun),
        first_few(names)
    ))
}

fn first_few(names: &[String]) -> String {
    if names.len() <= MOST_NAMES {
        return names.join(", ");
    }
    let (first, rest) = names.split_at(MOST_NAMES);
    format!("{}, and {} more", first.join(", "), rest.len())
}

/// The last lines of the output: the counts, the score, its scope, any warnings, and the time.
pub fn totals(report: &Report) -> Vec<Line> {
    let run = &report.mutest;
    let counts = report.counts();
    let scope = report.scope();
    let mut lines = vec![
        Line::new("findings", count_findings(report)),
        Line::new("mutants", counts_by_status(&counts)),
    ];
    // The share of survivors that are now killed is no score: it falls as the tests improve.
    if scope.is_narrowed_by("--survivors") && run.min_score.is_none() {
        let text = format!("{} of {} now detected", counts.detected(), counts.scored());
        lines.push(Line::new("survivors", text));
    } else {
        lines.push(Line::new("score", score::of_run(report)));
    }
    lines.extend(context(report));
    lines.extend(warnings(report));
    if !scope.is_latest_results {
        lines.push(Line::new("time", time(run.seconds)));
    }
    lines
}

fn count_findings(report: &Report) -> String {
    let found = findings(report).len();
    match equivalents(report).len() {
        0 => found.to_string(),
        proven => format!(
            "{found}, and {} that no test can kill",
            count(proven, "equivalent mutant")
        ),
    }
}

/// The lines that say what the score covers.
pub fn context(report: &Report) -> Vec<Line> {
    let run = &report.mutest;
    let mut lines = Vec::new();
    if let Some(scope) = &run.scope {
        let text = format!("{} on {}", kind_of_run(run, scope), scope.origin());
        lines.push(Line::new("scope", text));
        if let Some(overall) = &scope.overall
            && let Some(text) = score::overall(overall, report)
        {
            lines.push(Line::new("overall", text));
        }
    }
    let reused = report.mutants().filter(|mutant| mutant.reused).count();
    if reused > 0 {
        let verdicts = count(reused, "verdict");
        let text = format!("{verdicts} of earlier runs, which no change since has affected");
        lines.push(Line::new("reused", text));
    }
    let stale = report.stale_verdicts();
    if stale > 0 {
        let verdicts = count(stale, "verdict");
        let text = format!("{verdicts}, whose function or tests have changed since");
        lines.push(Line::new("stale", text));
    }
    if let Some(shard) = run.shard {
        let text = format!(
            "{}/{}; `cargo mutest merge` joins the shards",
            shard.index, shard.count
        );
        lines.push(Line::new("shard", text));
    }
    lines
}

fn kind_of_run(run: &Run, scope: &Scope) -> String {
    let flags = scope.narrowed_by.join(" ");
    if scope.is_latest_results && flags.is_empty() {
        "the latest verdicts".to_owned()
    } else if scope.is_latest_results {
        format!("the latest verdicts, narrowed by `{flags}`,")
    } else if !flags.is_empty() {
        format!("a run narrowed by `{flags}`,")
    } else if scope.stopped_by.is_some() || run.interrupted {
        "an unfinished run".to_owned()
    } else {
        "a whole run".to_owned()
    }
}

/// The lines that say that the run failed, or did not get to its end.
pub fn warnings(report: &Report) -> Vec<Line> {
    let mut lines = Vec::new();
    if let Some(reason) = report.failure_reason() {
        lines.push(Line::new("failed", reason));
    }
    if let Some(flag) = report.scope().stopped_by {
        lines.push(Line::new("stopped", left_untried(report, &flag)));
    }
    if report.mutest.interrupted {
        lines.push(Line::new(
            "interrupted",
            "run again with `--resume` to go on from here",
        ));
    }
    lines
}

/// Says how many mutants the flag left untried, and names the functions that have most of them.
fn left_untried(report: &Report, flag: &str) -> String {
    let mut by_function: BTreeMap<&str, usize> = BTreeMap::new();
    for mutant in report
        .mutants()
        .filter(|mutant| mutant.status == Status::Pending)
    {
        *by_function.entry(&mutant.function).or_default() += 1;
    }
    let total = count(by_function.values().sum(), "mutant");
    let mut functions: Vec<&str> = by_function.keys().copied().collect();
    functions.sort_by_key(|function| Reverse(by_function[function]));
    let names: Vec<String> = functions
        .iter()
        .map(|function| format!("`{function}` ({})", by_function[function]))
        .collect();
    format!("`{flag}` left {total} untried, in {}", first_few(&names))
}

/// For example, "7 (5 killed, 2 survived)".
fn counts_by_status(counts: &Counts) -> String {
    if counts.total() == 0 {
        return "0".to_owned();
    }
    let mut parts = Vec::new();
    for (status, words) in STATUS_WORDS {
        let mutants = counts.get(status);
        if mutants > 0 {
            parts.push(format!("{mutants} {words}"));
        }
    }
    format!("{} ({})", counts.total(), parts.join(", "))
}
