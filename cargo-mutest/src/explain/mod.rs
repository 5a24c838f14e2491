//! Says why each undetected mutant lived, and which test would kill it. It states only what the
//! probes saw.

mod questions;
mod same_value;

use crate::model::mutant::Mutant;
use crate::model::text::{Location, count};
use crate::model::verdict::{Diagnosis, Explanation, Gap, Status};
use crate::schedule::roster::Roster;
use crate::trace::effect::{self, Effect};
use crate::trace::facts::{Coverage, Facts};
use crate::trace::reach;
use mutest_protocol::listing::Probe;

/// A mutant, and what each test that reaches it saw there.
struct Case<'a> {
    mutant: &'a Mutant,
    tests: Vec<&'a str>,
    facts: Vec<(&'a str, &'a Facts)>,
}

/// `function` holds every mutant of the mutant's function, so that every shard says the same.
pub fn explain(
    mutant: &Mutant,
    status: Status,
    function: &[&Mutant],
    coverage: &Coverage,
    roster: &Roster,
) -> Explanation {
    if status == Status::NoCoverage {
        return unreached(mutant, function, coverage);
    }
    let mut candidates = reach::candidates(coverage, roster, mutant);
    let is_flaky = |test: usize| roster.is_flaky(test);
    if !candidates.iter().all(|candidate| is_flaky(candidate.test)) {
        candidates.retain(|candidate| !is_flaky(candidate.test));
    }
    // A test with a name of its own makes a better example than a doctest or a whole suite.
    candidates.sort_by_key(|candidate| roster.is_whole(candidate.test));
    let name = |test: usize| &*roster.tests[test].name;
    let seen = |test: usize| {
        let probes = mutant.instances.iter().filter_map(|it| Some(it.site(it.switch.probe?)));
        probes.filter_map(move |key| Some((name(test), coverage.facts(key, test)?)))
    };
    let case = Case {
        mutant,
        tests: candidates.iter().map(|candidate| name(candidate.test)).collect(),
        facts: candidates.iter().flat_map(|candidate| seen(candidate.test)).collect(),
    };
    let mut explanation = match candidates.iter().map(|candidate| candidate.effect).max() {
        Some(_) if candidates.iter().all(|candidate| is_flaky(candidate.test)) => {
            let reason = format!("only flaky tests run this code: {}", case.who());
            case.explanation(Diagnosis::Unchecked, reason, "mend the flaky test, or add a steady one".into(), 55, false)
        }
        Some(Effect::Same | Effect::SameOutcome) => same_value::explain(&case),
        _ => unchecked(&case),
    };
    if mutant.likely_equivalent {
        (explanation.gap.likely_equivalent, explanation.gap.rank) = (true, 10);
    }
    explanation
}

/// For a mutant that was tried as a plain edit, with no probe.
pub fn rebuilt(mutant: &Mutant) -> Explanation {
    let case = Case { mutant, tests: Vec::new(), facts: Vec::new() };
    let advice = format!("add a test that depends on the exact value of `{}`", mutant.function);
    case.explanation(Diagnosis::Unchecked, "every test passes with this edit in place".into(), advice, 50, false)
}

fn unreached(mutant: &Mutant, function: &[&Mutant], trace: &Coverage) -> Explanation {
    let is_entered = mutant.instances.iter().any(|it| trace.is_reached(it.site(0)));
    let is_reached = |other: &Mutant| other.instances.iter().any(|it| trace.is_reached(it.site(it.switch.reach)));
    let (name, here) = (&mutant.function, mutant.place);
    let reached = || function.iter().filter(|other| is_reached(other)).map(|other| other.place);
    let is_unentered = |branch: &Location| contains(*branch, here) && !reached().any(|place| contains(*branch, place));
    let branch =
        function.iter().filter_map(|other| other.branch).filter(is_unentered).min_by_key(|branch| branch.start);
    let last = reached().filter(|place| place.start < here.start).map(|place| place.start).max();
    let (cause, reason, advice) = match branch {
        _ if !is_entered => (
            String::new(),
            format!("no test calls `{name}`"),
            format!("call `{name}` from a test, unless it is dead code or a seam that tests replace"),
        ),
        Some(Location { start, .. }) => (
            format!("{}:{}", start.line, start.column),
            format!("no test enters the branch on line {}", start.line),
            format!("test `{name}` with input that takes this branch, unless it is dead code"),
        ),
        None => (
            format!("after {}", last.map_or(0, |last| last.line)),
            format!("tests call `{name}`, but none gets as far as this code on line {}", here.start.line),
            format!("test `{name}` with input that gets this far, unless it is dead code"),
        ),
    };
    let cause = format!("unreached {} {cause}", mutant.function_start);
    let gap = Gap { cause, advice, rank: 65, likely_equivalent: false, concrete: false };
    Explanation { diagnosis: Diagnosis::Unreached, reason, gap }
}

fn contains(outer: Location, inner: Location) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn unchecked(case: &Case<'_>) -> Explanation {
    let (mutant, probe) = (case.mutant, &case.mutant.probe);
    let (name, operator) = (&mutant.function, mutant.operator.as_str());
    let mut differences = case.facts.iter().filter_map(|(test, facts)| Some((test, effect::difference(probe, facts)?)));
    let check = format!("assert on what `{name}` returns or changes, unless this code is needless");
    let mut explanation = if let Some((test, difference)) = differences.next() {
        let effect::Difference { operands, original, mutant: other } = difference;
        let original = original.map_or("an overflow".to_owned(), |value| value.to_string());
        let other = match (probe, operator) {
            (Probe::Constant(_), "arithmetic") => {
                Some(original.strip_prefix('-').map_or(format!("-{original}"), Into::into))
            }
            _ => other.map(|value| value.to_string()),
        };
        let got = other.unwrap_or("another result".to_owned());
        let with = operands.map(|[left, right]| format!(", from {left} and {right},")).unwrap_or_default();
        let subject =
            if operator == "body" { format!("from `{name}`") } else { format!("for `{}`", case.mutant.subject[0]) };
        let reason = format!("`{test}` got {got} instead of {original} {subject}{with} and still passed");
        case.explanation(Diagnosis::Unchecked, reason, check, 70, true)
    } else if let Some(question) = &case.mutant.question {
        let [whole, left, right] = &case.mutant.subject;
        let (missed, advice) = questions::answer(question, questions::Subject { function: name, whole, left, right });
        let passes = if case.tests.len() == 1 { "passes" } else { "pass" };
        let reason = format!("{} {passes} with the change, so no test {missed}", case.who());
        case.explanation(Diagnosis::Unchecked, reason, advice, questions::rank(question), false)
    } else {
        let (seen, advice) = unknown(case);
        let rank = match operator {
            "body" => 75,
            "literal" => 40,
            _ => 55,
        };
        let passes = if case.tests.len() == 1 { "runs this code and passes" } else { "run this code and pass" };
        let reason = format!("{} {passes} with the change{seen}", case.who());
        case.explanation(Diagnosis::Unchecked, reason, advice.unwrap_or(check), rank, false)
    };
    // Deleting all that a branch holds is much the same as never taking it.
    let is_alone = |branch: &Location| operator == "statement" && branch.end.line - branch.start.line <= 2;
    let place = case.mutant.branch.filter(is_alone).unwrap_or(case.mutant.place);
    explanation.gap.cause = format!("unchecked on line {}", place.start.line);
    if let Some(cause) = case.mutant.question.as_ref().and_then(questions::cause) {
        explanation.gap.cause = format!("unchecked {} {cause}", case.mutant.function_start);
    }
    explanation
}

/// What little is known where the mutant's own value is not, and advice that fits the operator.
fn unknown(case: &Case<'_>) -> (String, Option<String>) {
    let [whole, left, right] = &case.mutant.subject;
    let name = &case.mutant.function;
    let gave = |wanted: bool| case.facts.iter().find(|(_, facts)| facts.values.contains(&wanted.into()));
    let outcomes = [true, false].map(|outcome| Some(format!("{outcome} in `{}`", gave(outcome)?.0)));
    let outcomes: Vec<String> = outcomes.into_iter().flatten().collect();
    let seen = if outcomes.is_empty() { String::new() } else { format!("; `{whole}` was {}", outcomes.join(" and ")) };
    let advice = match (&case.mutant.probe, case.mutant.operator.as_str()) {
        (Probe::Comparison(..), _) => {
            format!("test `{name}` with `{left}` equal to `{right}`, and assert on the result")
        }
        (Probe::Logic { is_and, .. }, _) => {
            format!("test `{name}` with `{left}` {} and `{right}` {is_and}, and assert on the result", !is_and)
        }
        (_, "statement") if whole.starts_with("return") => {
            format!("test `{name}` with input that only this `return` handles, unless later code does the same")
        }
        (_, "jump") => format!("test `{name}` with input that would go on to matter after this `{whole}`"),
        (_, "range") if case.mutant.replacement.starts_with("..") => {
            format!("assert on a result of `{name}` that depends on where `{whole}` ends")
        }
        (_, "statement") => format!("assert on the effect of `{whole}`, unless it is needless"),
        (_, "arm") => format!("assert on a result that `{whole}` gives and `_` does not"),
        (_, "range") => format!("test `{name}` with a value at this end of `{whole}`, and one just past it"),
        (_, "method") => format!("test `{name}` with input for which this call in `{whole}` makes a difference"),
        _ => return (seen, None),
    };
    (seen, Some(advice))
}

impl Case<'_> {
    fn who(&self) -> String {
        match self.tests[..] {
            [only] => format!("`{only}`"),
            [first, ..] => format!("`{first}` and {}", count(self.tests.len() - 1, "other test")),
            [] => "the tests".to_owned(),
        }
    }

    fn explanation(
        &self,
        diagnosis: Diagnosis,
        reason: String,
        advice: String,
        rank: u8,
        concrete: bool,
    ) -> Explanation {
        let Location { start, end } = self.mutant.place;
        let cause = format!("{}:{}-{}:{}", start.line, start.column, end.line, end.column);
        Explanation { diagnosis, reason, gap: Gap { cause, advice, rank, likely_equivalent: false, concrete } }
    }
}
