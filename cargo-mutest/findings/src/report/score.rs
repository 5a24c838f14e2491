//! Words the score, together with what it leaves out: accepted survivors and untried changes.

use super::Report;
use super::scope::Overall;
use mutest_engine::model::text::count;
use mutest_protocol::operators::{OPERATORS, REVERT};

/// For example, "100.0% (4 of 4 detected; all 30 operators), or 80.0% with 1 accepted survivor".
pub fn of_run(report: &Report) -> String {
    let counts = report.counts();
    let detected = counts.detected();
    let scored = counts.scored();
    let mut text = match percent(detected, scored) {
        Some(percent) => {
            let operators = operators(&report.mutest.operators);
            format!("{percent} ({detected} of {scored} detected; {operators})")
        }
        None => "none, as no mutant was scored".to_owned(),
    };
    text += &with_accepted(detected, scored, report.accepted_survivors());
    text + &untried_changes(report)
}

/// The score of the latest results, beside that of a run on a part.
pub fn overall(overall: &Overall, report: &Report) -> Option<String> {
    let percent = percent(overall.detected, overall.scored)?;
    let mut details = format!("{} of {} detected", overall.detected, overall.scored);
    if overall.stale > 0 {
        details += &format!(", {} stale", overall.stale);
    }
    let mut text = format!("{percent} with the verdicts of earlier runs ({details})");
    text += &with_accepted(overall.detected, overall.scored, overall.accepted);
    if overall.detected == overall.scored {
        text += &untried_changes(report);
    }
    Some(text)
}

/// The score in which the accepted survivors count as undetected, if there are any.
fn with_accepted(detected: usize, scored: usize, accepted: usize) -> String {
    match percent(detected, scored + accepted) {
        Some(percent) if accepted > 0 => {
            format!(
                ", or {percent} with {}",
                count(accepted, "accepted survivor")
            )
        }
        _ => String::new(),
    }
}

fn untried_changes(report: &Report) -> String {
    match report.untried_changes().count() {
        0 => String::new(),
        places => format!("; {} not tried", count(places, "changed place")),
    }
}

/// A percentage with one decimal. It is rounded down, so that 100% means every mutant.
fn percent(detected: usize, scored: usize) -> Option<String> {
    let tenths = (1000 * detected).checked_div(scored)?;
    Some(format!("{}.{}%", tenths / 10, tenths % 10))
}

fn operators(used: &[String]) -> String {
    let is_used = |name: &str| used.iter().any(|used| used == name);
    if !OPERATORS.into_iter().all(is_used) {
        format!("operators: {}", used.join(", "))
    } else if is_used(REVERT) {
        format!("all {} operators, and reverts", OPERATORS.len())
    } else {
        format!("all {} operators", OPERATORS.len())
    }
}
