//! The sentences that close a run, unstyled and unescaped, since the job summary has them too.

use crate::report::findings::findings;
use crate::report::scope::Overall;
use crate::report::{Counts, Report};
use mutest_engine::model::event::Untried;
use mutest_engine::model::text::{count, time};
use mutest_engine::model::verdict::Status;
use mutest_protocol::operators::OPERATORS;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// What the reader should know besides the findings.
pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = report.mutest.notes.clone();
    notes.extend(untried(report));
    let quoted = |name: &str| format!("`{name}`");
    let flaky = report
        .flaky_tests()
        .iter()
        .map(|name| quoted(name))
        .collect();
    notes.extend(naming(
        flaky,
        "flaky test",
        "passed and failed with no mutant on, so cannot kill any",
    ));
    notes.extend(naming(
        report.idle_tests().map(quoted).collect(),
        "test",
        "ran with mutants and killed none",
    ));

    let stale = report.mutest.stale_accepted.iter();
    let stale = stale.map(|entry| format!("{} in {} is {}", entry.id, entry.file, entry.why));
    notes.extend(naming(
        stale.collect(),
        "accepted mutant",
        "can be pruned with `cargo mutest accept --prune`",
    ));

    let ignored = || {
        report
            .mutants()
            .filter(|(_, m)| m.status == Status::Ignored)
    };
    let constants = ignored()
        .filter(|(_, m)| m.needs_rebuild && m.accepted.is_none())
        .count();
    if constants > 0 {
        let mutants = count(constants, "mutant");
        notes.push(format!(
            "ignored {mutants} in constants or other code that no switch reaches; `--constants` runs those"
        ));
    }
    let accepted = ignored().filter(|(_, m)| m.accepted.is_some()).count();
    if accepted > 0 {
        notes.push(format!("ignored {}", count(accepted, "accepted mutant")));
    }
    notes
}

fn untried(report: &Report) -> Option<String> {
    let all = &report.mutest.untried;
    let place = |Untried {
                     file,
                     function,
                     line,
                     end_line,
                     is_changed,
                 }: &Untried| match is_changed {
        true if line < end_line => format!("{file}:{line}-{end_line}"),
        true => format!("{file}:{line}"),
        false => format!("`{function}` ({file}:{line})"),
    };
    let noun = if all.iter().any(|its| its.is_changed) {
        "changed place"
    } else {
        "function"
    };
    naming(
        all.iter().map(place).collect(),
        noun,
        "with logic had no mutant to try",
    )
}

/// A sentence on some things that names the first few, or nothing if there are none.
fn naming(names: Vec<String>, noun: &str, predicate: &str) -> Option<String> {
    (!names.is_empty()).then(|| {
        format!(
            "{} {predicate}: {}",
            count(names.len(), noun),
            first_few(names)
        )
    })
}

fn first_few(mut names: Vec<String>) -> String {
    const MOST: usize = 5;
    let total = names.len();
    if total > MOST {
        names.truncate(MOST);
        names.push(format!("and {} more", total - MOST));
    }
    names.join(", ")
}

/// The lines that close a result, each with its label.
pub fn totals(report: &Report) -> Vec<(&'static str, String)> {
    let (run, counts, scope) = (&report.mutest, report.counts(), report.scope());
    let mut totals = vec![
        ("findings", findings(report).len().to_string()),
        ("mutants", tally(&counts)),
    ];
    // The share of survivors that are now killed is no score: it falls as the tests improve.
    totals.push(
        match scope.is_narrowed_by("--survivors") && run.min_score.is_none() {
            true => (
                "survivors",
                format!(
                    "{} of {} now detected",
                    counts.detected(),
                    counts.detected() + counts.undetected()
                ),
            ),
            false => ("score", score(&counts, &run.operators)),
        },
    );
    totals.extend(context(report).into_iter().chain(warnings(report)));
    if !scope.standing {
        totals.push(("time", time(run.seconds)));
    }
    totals
}

/// What the score covers.
pub fn context(report: &Report) -> Vec<(&'static str, String)> {
    let (run, mut lines) = (&report.mutest, Vec::new());
    if let Some(scope) = &run.scope {
        lines.push(("scope", scope.sentence(run.interrupted)));
        if let Some(Overall {
            detected,
            scored,
            stale,
        }) = scope.overall
            && let Some(percent) = percent(detected, scored)
        {
            let stale = if stale > 0 {
                format!(", {stale} stale")
            } else {
                String::new()
            };
            lines.push((
                "overall",
                format!("{percent} with the verdicts of earlier runs ({detected} of {scored} detected{stale})"),
            ));
        }
    }
    let stale = report
        .mutants()
        .filter(|(_, mutant)| mutant.stale.is_some())
        .count();
    if stale > 0 {
        lines.push((
            "stale",
            format!(
                "{}, whose function or tests have changed since",
                count(stale, "verdict")
            ),
        ));
    }
    if let Some(shard) = run.shard {
        lines.push((
            "shard",
            format!(
                "{}/{}; `cargo mutest merge` joins the shards",
                shard.index, shard.count
            ),
        ));
    }
    lines
}

/// A gate that failed, or a run that did not end.
pub fn warnings(report: &Report) -> Vec<(&'static str, String)> {
    let mut lines = Vec::from_iter(report.shortfall().map(|reason| ("failed", reason)));
    if let Some(flag) = report.scope().stopped_by {
        let mut left: BTreeMap<&str, usize> = BTreeMap::new();
        let pending = report
            .mutants()
            .filter(|(_, mutant)| mutant.status == Status::Pending);
        pending.for_each(|(_, mutant)| *left.entry(&mutant.function).or_default() += 1);
        let mut left = Vec::from_iter(left);
        left.sort_by_key(|(_, mutants)| Reverse(*mutants));
        let mutants = count(left.iter().map(|(_, mutants)| mutants).sum(), "mutant");
        let names = left
            .iter()
            .map(|(function, mutants)| format!("`{function}` ({mutants})"))
            .collect();
        lines.push((
            "stopped",
            format!("`{flag}` left {mutants} untried, in {}", first_few(names)),
        ));
    }
    if report.mutest.interrupted {
        lines.push((
            "interrupted",
            "run again with `--resume` to go on from here".to_owned(),
        ));
    }
    lines
}

/// Rounded down, so that 100% means every mutant.
fn percent(detected: usize, scored: usize) -> Option<String> {
    (1000 * detected)
        .checked_div(scored)
        .map(|tenths| format!("{}.{}%", tenths / 10, tenths % 10))
}

fn tally(counts: &Counts) -> String {
    let words = [
        (Status::Killed, "killed"),
        (Status::Timeout, "timed out"),
        (Status::Survived, "survived"),
        (Status::NoCoverage, "uncovered"),
        (Status::CompileError, "did not compile"),
        (Status::Ignored, "ignored"),
        (Status::RuntimeError, "without a verdict"),
        (Status::Pending, "not tried"),
    ];
    let total: usize = words.iter().map(|(status, _)| counts.get(*status)).sum();
    let parts: Vec<String> = words
        .iter()
        .filter(|(status, _)| counts.get(*status) > 0)
        .map(|(status, word)| format!("{} {word}", counts.get(*status)))
        .collect();
    match total {
        0 => "0".to_owned(),
        _ => format!("{total} ({})", parts.join(", ")),
    }
}

fn score(counts: &Counts, operators: &[String]) -> String {
    let detected = counts.detected();
    let scored = detected + counts.undetected();
    let Some(percent) = percent(detected, scored) else {
        return "none, as no mutant was scored".to_owned();
    };
    let set = if OPERATORS
        .iter()
        .all(|name| operators.iter().any(|used| used == name))
    {
        format!("all {} operators", OPERATORS.len())
    } else {
        format!("operators: {}", operators.join(", "))
    };
    format!("{percent} ({detected} of {scored} detected; {set})")
}
