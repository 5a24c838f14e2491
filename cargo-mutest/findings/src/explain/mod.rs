//! Says why each undetected mutant lived, and which test would kill it. It states only what the
//! probes saw.

mod coincidence;
mod questions;
mod redact;
mod refine;
mod same_value;

pub use refine::Refiner;

use crate::explanation::{Diagnosis, Explanation, Gap, Propagation};
use mutest_engine::model::mutant::Expression;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::{Location, brief, count};
use mutest_engine::model::verdict::Status;
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::effect::{self, Effect};
use mutest_engine::verdict::trace::facts::{Coverage, Facts};
use mutest_engine::verdict::trace::reach;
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
    test_set: &TestSet,
) -> Explanation {
    if status == Status::NoCoverage {
        return unreached(mutant, function, coverage);
    }
    let mut candidates = reach::candidates(coverage, test_set, mutant);
    let is_flaky = |test: usize| test_set.is_flaky(test);
    if !candidates.iter().all(|candidate| is_flaky(candidate.test)) {
        candidates.retain(|candidate| !is_flaky(candidate.test));
    }
    // A test with a name of its own makes a better example than a doctest or a whole suite.
    candidates.sort_by_key(|candidate| test_set.is_whole(candidate.test));
    let name = |test: usize| &*test_set.tests[test].name;
    let seen = |test: usize| {
        let probes = mutant
            .instances
            .iter()
            .filter_map(|it| Some(it.site(it.switch.probe?)));
        probes.filter_map(move |key| Some((name(test), coverage.facts(key, test)?)))
    };
    let case = Case {
        mutant,
        tests: candidates
            .iter()
            .map(|candidate| name(candidate.test))
            .collect(),
        facts: candidates
            .iter()
            .flat_map(|candidate| seen(candidate.test))
            .collect(),
    };
    let mut explanation = match candidates.iter().map(|candidate| candidate.effect).max() {
        Some(_) if candidates.iter().all(|candidate| is_flaky(candidate.test)) => {
            let reason = format!("only flaky tests run this code: {}", case.who());
            case.explanation(
                Diagnosis::Unchecked,
                reason,
                "mend the flaky test, or add a steady one".into(),
                55,
                false,
            )
        }
        Some(Effect::Same | Effect::SameOutcome) => same_value::explain(&case),
        _ => unchecked(&case),
    };
    if let Some(branch) = never_taken(&case, function, coverage)
        .filter(|_| explanation.diagnosis == Diagnosis::SameValue)
    {
        explanation.gap.cause = branch_cause(mutant, branch);
    }
    if mutant.likely_equivalent {
        (explanation.gap.likely_equivalent, explanation.gap.rank) = (true, 10);
    }
    explanation
}

/// For a mutant that was tried as a plain edit, with no probe.
pub fn rebuilt(mutant: &Mutant) -> Explanation {
    let case = Case {
        mutant,
        tests: Vec::new(),
        facts: Vec::new(),
    };
    let advice = format!(
        "add a test that depends on the exact value of `{}`",
        mutant.function
    );
    case.explanation(
        Diagnosis::Unchecked,
        "every test passes with this edit in place".into(),
        advice,
        50,
        false,
    )
}

fn unreached(mutant: &Mutant, function: &[&Mutant], trace: &Coverage) -> Explanation {
    let is_entered = mutant
        .instances
        .iter()
        .any(|it| trace.is_reached(it.site(0)));
    let (name, here) = (&mutant.function, mutant.place);
    let reached = || {
        function
            .iter()
            .filter(|other| is_reached(other, trace))
            .map(|other| other.place)
    };
    let is_unentered = |branch: &Location| {
        contains(*branch, here) && !reached().any(|place| contains(*branch, place))
    };
    let branch = function
        .iter()
        .filter_map(|other| other.branch)
        .filter(is_unentered)
        .min_by_key(|branch| branch.start);
    let last = reached()
        .filter(|place| place.start < here.start)
        .map(|place| place.start)
        .max();
    let (cause, reason, advice) = match branch {
        _ if !is_entered => (
            format!("unreached {} ", mutant.function_start),
            format!("no test calls `{name}`"),
            format!(
                "call `{name}` from a test, unless it is dead code or a seam that tests replace"
            ),
        ),
        Some(branch @ Location { start, .. }) => (
            branch_cause(mutant, branch),
            format!("no test enters the branch on line {}", start.line),
            format!("test `{name}` with input that takes this branch, unless it is dead code"),
        ),
        None => (
            format!(
                "unreached {} after {}",
                mutant.function_start,
                last.map_or(0, |last| last.line)
            ),
            format!(
                "tests call `{name}`, but none gets as far as this code on line {}",
                here.start.line
            ),
            format!("test `{name}` with input that gets this far, unless it is dead code"),
        ),
    };
    let gap = Gap {
        cause,
        advice,
        rank: 65,
        likely_equivalent: false,
        concrete: false,
        propagation: None,
    };
    Explanation {
        diagnosis: Diagnosis::Unreached,
        reason,
        gap,
    }
}

/// The branch that no test enters because this condition always has one outcome. The two are one gap.
fn never_taken(case: &Case<'_>, function: &[&Mutant], coverage: &Coverage) -> Option<Location> {
    let mut values = case.facts.iter().flat_map(|(_, facts)| &facts.values);
    let outcome = values
        .next()
        .filter(|first| values.all(|value| value == *first))?
        .to_string()
        .parse::<bool>()
        .ok()?;
    let mut branches: Vec<Location> = function.iter().filter_map(|other| other.branch).collect();
    branches.sort();
    let next = |after: Location| {
        branches
            .iter()
            .copied()
            .find(|it| it.start >= after.end && it.start.line <= after.end.line + 1)
    };
    let branch =
        next(case.mutant.place).and_then(|then| if outcome { next(then) } else { Some(then) })?;
    let is_entered = function
        .iter()
        .any(|other| contains(branch, other.place) && is_reached(other, coverage));
    (!is_entered && case.mutant.replacement == outcome.to_string()).then_some(branch)
}

fn branch_cause(mutant: &Mutant, Location { start, .. }: Location) -> String {
    format!(
        "unreached {} {}:{}",
        mutant.function_start, start.line, start.column
    )
}

fn is_reached(mutant: &Mutant, coverage: &Coverage) -> bool {
    mutant
        .instances
        .iter()
        .any(|it| coverage.is_reached(it.site(it.switch.reach)))
}

/// The advice where nothing more is known.
fn any_input(mutant: &Mutant) -> String {
    match &mutant.function {
        name if mutant.operator == "body" => format!("check what `{name}` returns or changes"),
        name => format!(
            "test `{name}` with input {}, and check what it returns or changes",
            telling_input(mutant)
        ),
    }
}

/// Completes "an input ..".
fn telling_input(mutant: &Mutant) -> String {
    let (name, whole, new) = (
        &mutant.function,
        &mutant.subject.whole,
        brief(mutant.replacement.trim()),
    );
    match mutant.operator.as_str() {
        "body" => format!("for which `{name}` must return something other than `{new}`"),
        "literal" => format!("for which `{new}` in place of `{whole}` would give another result"),
        _ if new.is_empty() => format!("for which all of `{whole}` is needed"),
        _ => format!("for which `{new}` in `{whole}` would give another result"),
    }
}

/// The call in a deleted `call(..)?;`, unless it is there for what it writes.
fn checked_call(mutant: &Mutant) -> Option<&str> {
    let call = mutant
        .subject
        .whole
        .trim_end_matches(';')
        .strip_suffix('?')
        .filter(|_| mutant.operator == "statement")?;
    (!["write", "&mut ", ".fmt("]
        .iter()
        .any(|sign| call.contains(sign)))
    .then_some(call)
}

fn contains(outer: Location, inner: Location) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn unchecked(case: &Case<'_>) -> Explanation {
    let (mutant, probe) = (case.mutant, &case.mutant.probe);
    let (name, operator) = (&mutant.function, mutant.operator.as_str());
    let mut differences = case
        .facts
        .iter()
        .filter_map(|(test, facts)| Some((test, effect::difference(probe, facts)?)));
    let check = any_input(mutant);
    let mut explanation = if let Some((test, difference)) = differences.next() {
        let effect::Difference {
            operands,
            original,
            mutant: other,
        } = difference;
        let original = original.map_or("an overflow".to_owned(), |value| value.to_string());
        let other = match (probe, operator) {
            (Probe::Constant(_), "arithmetic") => Some(
                original
                    .strip_prefix('-')
                    .map_or(format!("-{original}"), Into::into),
            ),
            _ => other.map(|value| value.to_string()),
        };
        let got = other.unwrap_or("another result".to_owned());
        let with = operands
            .map(|[left, right]| format!(", from {left} and {right},"))
            .unwrap_or_default();
        let subject = if operator == "body" {
            format!("from `{name}`")
        } else {
            format!("for `{}`", case.mutant.subject.whole)
        };
        let reason =
            format!("`{test}` got {got} instead of {original} {subject}{with} and still passed");
        let advice = match original.parse::<bool>() {
            Ok(outcome) if operator != "body" => {
                let Expression { whole, .. } = if matches!(probe, Probe::Bound { .. }) {
                    &mutant.comparison
                } else {
                    &mutant.subject
                };
                let values = operands.filter(|_| !matches!(probe, Probe::Logic { .. }));
                let values = values
                    .map(|[left, right]| format!(", as with {left} and {right},"))
                    .unwrap_or_default();
                format!(
                    "test `{name}` where `{whole}` is {outcome}{values} and nothing else leads to the same result"
                )
            }
            _ => check,
        };
        case.explanation(Diagnosis::Unchecked, reason, advice, 70, true)
    } else if let Some(question) = &case.mutant.question {
        let Expression { whole, left, right } = &case.mutant.subject;
        let (missed, advice) = questions::answer(
            question,
            questions::Subject {
                function: name,
                whole,
                left,
                right,
            },
        );
        let passes = if case.tests.len() == 1 {
            "passes"
        } else {
            "pass"
        };
        let reason = format!(
            "{} {passes} with the change, so no test {missed}",
            case.who()
        );
        case.explanation(
            Diagnosis::Unchecked,
            reason,
            advice,
            questions::rank(question),
            false,
        )
    } else {
        let (seen, advice) = unknown(case);
        let rank = match operator {
            "body" => 75,
            "literal" => 40,
            _ => 55,
        };
        let passes = if case.tests.len() == 1 {
            "runs this code and passes"
        } else {
            "run this code and pass"
        };
        let reason = format!("{} {passes} with the change{seen}", case.who());
        case.explanation(
            Diagnosis::Unchecked,
            reason,
            advice.unwrap_or(check),
            rank,
            false,
        )
    };
    // Deleting all that a branch holds is much the same as never taking it.
    let is_alone =
        |branch: &Location| operator == "statement" && branch.end.line - branch.start.line <= 2;
    let place = case
        .mutant
        .branch
        .filter(is_alone)
        .unwrap_or(case.mutant.place);
    explanation.gap.cause = format!("unchecked on line {}", place.start.line);
    if let Some(cause) = case.mutant.question.as_ref().and_then(questions::cause) {
        explanation.gap.cause = format!("unchecked {} {cause}", case.mutant.function_start);
    }
    explanation
}

/// What little is known where the mutant's own value is not, and advice that fits the operator.
fn unknown(case: &Case<'_>) -> (String, Option<String>) {
    let Expression { whole, left, right } = &case.mutant.subject;
    let name = &case.mutant.function;
    let gave = |wanted: bool| {
        case.facts
            .iter()
            .find(|(_, facts)| facts.values.contains(&wanted.into()))
    };
    let outcomes =
        [true, false].map(|outcome| Some(format!("{outcome} in `{}`", gave(outcome)?.0)));
    let outcomes: Vec<String> = outcomes.into_iter().flatten().collect();
    let seen = if outcomes.is_empty() {
        String::new()
    } else {
        format!("; `{whole}` was {}", outcomes.join(" and "))
    };
    let advice = match (&case.mutant.probe, case.mutant.operator.as_str()) {
        (Probe::Comparison(..), _) => {
            format!("test `{name}` with `{left}` equal to `{right}`")
        }
        (Probe::Logic { is_and, .. }, _) => {
            format!(
                "test `{name}` with `{left}` {} and `{right}` {is_and}",
                !is_and
            )
        }
        (_, "statement") if whole.starts_with("return") => {
            format!(
                "test `{name}` with input that only this `return` handles, and that later code would let through"
            )
        }
        (_, "jump") => {
            format!("test `{name}` with input that would go on to matter after this `{whole}`")
        }
        (_, "range") if case.mutant.replacement.starts_with("..") => {
            format!("test `{name}` with input for which the last element of `{whole}` matters")
        }
        _ if let Some(call) = checked_call(case.mutant) => {
            format!("make `{call}` fail in a test of `{name}`, and check that `{name}` fails too")
        }
        (_, "statement") => {
            format!(
                "test `{name}` with input for which a later step needs `{whole}`, and check that step"
            )
        }
        (_, "arm") => {
            format!("test `{name}` with input for which `{whole}` gives what `_` does not")
        }
        (_, "range") => {
            format!("test `{name}` with a value at this end of `{whole}`, and one just past it")
        }
        (_, "method") => format!("test `{name}` with input {}", telling_input(case.mutant)),
        _ => return (seen, None),
    };
    (seen, Some(advice))
}

impl Case<'_> {
    fn who(&self) -> String {
        match self.tests[..] {
            [only] => format!("`{only}`"),
            [first, ..] => format!(
                "`{first}` and {}",
                count(self.tests.len() - 1, "other test")
            ),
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
        let cause = format!(
            "{}:{}-{}:{}",
            start.line, start.column, end.line, end.column
        );
        let propagation = (diagnosis == Diagnosis::Unchecked).then_some(Propagation::Unknown);
        Explanation {
            diagnosis,
            reason,
            gap: Gap {
                cause,
                advice,
                rank,
                likely_equivalent: false,
                concrete,
                propagation,
            },
        }
    }
}
