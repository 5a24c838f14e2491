//! The sentences that close a run, unstyled and unescaped, since the job summary has them too.

use crate::model::event::TestSummary;
use crate::model::text::{count, time};
use crate::model::verdict::Status;
use crate::report::{Counts, Report};
use mutest_protocol::operators::OPERATORS;

/// What the reader should know besides the findings.
pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = report.mutest.notes.clone();
    let tests = |wanted: fn(&TestSummary) -> bool| {
        let chosen = report.tests().filter(move |test| wanted(test));
        chosen.map(|test| format!("`{}`", test.name)).collect()
    };
    notes.extend(naming(
        tests(|test| test.flaky),
        "flaky test",
        "passed and failed with no mutant on, so cannot kill any",
    ));
    notes.extend(naming(tests(TestSummary::is_idle), "test", "ran with mutants and killed none"));

    let stale = report.mutest.stale_accepted.iter();
    let stale = stale.map(|entry| format!("{} in {} is {}", entry.id, entry.file, entry.why));
    notes.extend(naming(stale.collect(), "accepted mutant", "can be pruned with `cargo mutest accept --prune`"));

    let ignored = || report.mutants().filter(|(_, m)| m.status == Status::Ignored);
    let constants = ignored().filter(|(_, m)| m.needs_rebuild && m.accepted.is_none()).count();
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

/// A sentence on some things that names the first few, or nothing if there are none.
fn naming(mut names: Vec<String>, noun: &str, predicate: &str) -> Option<String> {
    const MOST: usize = 5;
    let total = names.len();
    if total > MOST {
        names.truncate(MOST);
        names.push(format!("and {} more", total - MOST));
    }
    (total > 0).then(|| format!("{} {predicate}: {}", count(total, noun), names.join(", ")))
}

/// The counts, the score and the time, each with its label.
pub fn totals(report: &Report) -> Vec<(&'static str, String)> {
    let (run, counts) = (&report.mutest, report.counts());
    let mut totals = vec![("mutants", tally(&counts)), ("score", score(&counts, &run.operators))];
    if let (Some(score), Some(least)) = (counts.score(), run.min_score)
        && score < least
    {
        totals.push(("failed", format!("the score is below the minimum of {least}%")));
    }
    if let Some(shard) = run.shard {
        let text = format!("{}/{}; `cargo mutest merge` joins the shards", shard.index, shard.count);
        totals.push(("shard", text));
    }
    if run.interrupted {
        totals.push(("interrupted", "run again with `--resume` to go on from here".to_owned()));
    }
    totals.push(("time", time(run.seconds)));
    totals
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
    // Rounded down, so that 100% means every mutant.
    let Some(tenths) = (1000 * detected).checked_div(scored) else {
        return "none, as no mutant was scored".to_owned();
    };
    let set = if OPERATORS.iter().all(|name| operators.iter().any(|used| used == name)) {
        format!("all {} operators", OPERATORS.len())
    } else {
        format!("operators: {}", operators.join(", "))
    };
    format!("{}.{}% ({detected} of {scored} detected; {set})", tenths / 10, tenths % 10)
}
