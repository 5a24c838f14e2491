//! Explains survivors that gave another value than the original, or that may have done so.

use super::survivor::Survivor;
use super::{Wording, advice, questions, rank};
use crate::explanation::{Diagnosis, Explanation};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::verdict::trace::effect::{self, Difference};
use mutest_engine::verdict::trace::facts::Operands;
use mutest_protocol::listing::Probe;
use mutest_protocol::question::Question;
use mutest_protocol::value::Value;

/// The lines of a branch that holds one statement: one for that, and one for each brace.
const LINES_OF_SHORT_BRANCH: usize = 3;

pub fn explain(survivor: &Survivor<'_>) -> Explanation {
    let mutant = survivor.mutant;
    let seen_difference = survivor.readings.iter().find_map(|reading| {
        let difference = effect::difference(&mutant.probe, reading.facts)?;
        Some(from_difference(survivor, reading.test, &difference))
    });
    let mut explanation = if let Some(explanation) = seen_difference {
        explanation
    } else if let Some(question) = &mutant.question {
        from_question(survivor, question)
    } else {
        from_operator(survivor)
    };
    explanation.gap.cause = cause(mutant);
    explanation
}

/// The cause, which groups these survivors by what their function's tests lack, or else by line.
fn cause(mutant: &Mutant) -> String {
    if let Some(shared_cause) = mutant.question.as_ref().and_then(questions::shared_cause) {
        return format!("unchecked {} {shared_cause}", mutant.function_start);
    }
    let mut line = mutant.place.start.line;
    // Deleting the only statement of a branch is much the same as never taking the branch, so the
    // deletion joins the mutants of the condition.
    if mutant.operator == "statement"
        && let Some(branch) = mutant.branch
        && branch.end.line - branch.start.line < LINES_OF_SHORT_BRANCH
    {
        line = branch.start.line;
    }
    format!("unchecked on line {line}")
}

/// For a mutant that a probe has seen to give another value in `test`.
fn from_difference(survivor: &Survivor<'_>, test: &str, difference: &Difference) -> Explanation {
    let mutant = survivor.mutant;
    let advice = match difference.original {
        Some(Value::Bool(outcome)) if mutant.operator != "body" => {
            advice_for_condition(mutant, outcome, difference.operands)
        }
        _ => advice::general(mutant),
    };
    let wording = Wording {
        reason: describe_difference(mutant, test, difference),
        advice,
    };
    let mut explanation =
        survivor.explanation(Diagnosis::Unchecked, wording, rank::SEEN_DIFFERENCE);
    explanation.gap.concrete = true;
    explanation
}

/// As in "`adds` got 1 instead of 5 for `a + b`, from 3 and 2, and still passed".
fn describe_difference(mutant: &Mutant, test: &str, difference: &Difference) -> String {
    let original = match difference.original {
        Some(value) => value.to_string(),
        None => "an overflow".to_owned(),
    };
    // A mutant that drops a minus sign differs unless the value is 0, so its probe is that of the
    // constant 0. Its real value is the negation of the original's.
    let drops_minus = mutant.operator == "arithmetic" && matches!(mutant.probe, Probe::Constant(_));
    let mutated = match difference.mutant {
        _ if drops_minus => negate(&original),
        Some(value) => value.to_string(),
        None => "another result".to_owned(),
    };
    let source = if mutant.operator == "body" {
        format!("from `{}`", mutant.function)
    } else {
        format!("for `{}`", mutant.subject.whole)
    };
    let operands = match difference.operands {
        Some(Operands { left, right }) => format!(", from {left} and {right},"),
        None => String::new(),
    };
    format!("`{test}` got {mutated} instead of {original} {source}{operands} and still passed")
}

fn negate(number: &str) -> String {
    match number.strip_prefix('-') {
        Some(magnitude) => magnitude.to_owned(),
        None => format!("-{number}"),
    }
}

/// The advice for a condition that was `outcome` where the mutant gives the opposite.
fn advice_for_condition(mutant: &Mutant, outcome: bool, operands: Option<Operands>) -> String {
    let function = &mutant.function;
    let condition = match mutant.probe {
        Probe::Bound { .. } => &mutant.comparison.whole,
        _ => &mutant.subject.whole,
    };
    let example = match operands {
        Some(Operands { left, right }) if !matches!(mutant.probe, Probe::Logic { .. }) => {
            format!(", as with {left} and {right},")
        }
        _ => String::new(),
    };
    format!(
        "test `{function}` where `{condition}` is {outcome}{example} \
         and nothing else leads to the same result"
    )
}

/// For a speculative mutant, whose question says what the tests lack.
fn from_question(survivor: &Survivor<'_>, question: &Question) -> Explanation {
    let tests = survivor.name_tests();
    let pass = if survivor.tests.len() == 1 {
        "passes"
    } else {
        "pass"
    };
    let omission = questions::omission(question, &survivor.mutant.subject);
    let wording = Wording {
        reason: format!("{tests} {pass} with the change, so no test {omission}"),
        advice: questions::advice(question, survivor.mutant),
    };
    survivor.explanation(Diagnosis::Unchecked, wording, questions::rank(question))
}

/// For a mutant whose values are not known, so that the advice can only follow from its operator.
fn from_operator(survivor: &Survivor<'_>) -> Explanation {
    let mutant = survivor.mutant;
    let tests = survivor.name_tests();
    let mut reason = if survivor.tests.len() == 1 {
        format!("{tests} runs this code and passes with the change")
    } else {
        format!("{tests} run this code and pass with the change")
    };
    if let Some(outcomes) = describe_outcomes(survivor) {
        reason += &format!("; `{}` was {outcomes}", mutant.subject.whole);
    }
    let rank = match mutant.operator.as_str() {
        "body" => rank::REPLACED_BODY,
        "literal" => rank::CHANGED_LITERAL,
        _ => rank::UNKNOWN_VALUE,
    };
    let wording = Wording {
        reason,
        advice: advice::for_operator(mutant),
    };
    survivor.explanation(Diagnosis::Unchecked, wording, rank)
}

/// Names a test for each outcome that a condition had, as in "true in `big` and false in `small`".
fn describe_outcomes(survivor: &Survivor<'_>) -> Option<String> {
    let mut examples = Vec::new();
    for outcome in [true, false] {
        let value = Value::Bool(outcome);
        let mut readings = survivor.readings.iter();
        if let Some(reading) = readings.find(|reading| reading.facts.values.contains(&value)) {
            examples.push(format!("{outcome} in `{}`", reading.test));
        }
    }
    (!examples.is_empty()).then(|| examples.join(" and "))
}
