//! Explains survivors that gave the original's value every time. For these the tests lack an
//! input, and no further assertion would help.

use super::survivor::Survivor;
use super::{Wording, rank};
use crate::explanation::{Diagnosis, Explanation};
use mutest_engine::model::mutant::{Expression, Mutant};
use mutest_engine::source::syntax::parse_fragment;
use mutest_engine::verdict::trace::facts::Operands;
use mutest_protocol::event::Computation;
use mutest_protocol::listing::{Probe, Sides};
use mutest_protocol::value::{Order, Relation, Value};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::collections::BTreeSet;

/// The most computations that a reason quotes.
const MOST_EXAMPLES: usize = 3;

pub fn explain(survivor: &Survivor<'_>) -> Explanation {
    match &survivor.mutant.probe {
        Probe::Comparison(original, mutated) => comparison(survivor, *original, *mutated),
        Probe::Bound {
            relation,
            is_left,
            literal,
            ..
        } => {
            let side = if *is_left { Side::Left } else { Side::Right };
            moved_bound(survivor, *relation, side, literal)
        }
        Probe::Arithmetic => arithmetic(survivor),
        Probe::Logic { is_and, kept } => logic(survivor, *is_and, *kept),
        Probe::Constant(_) | Probe::Flip | Probe::None => constant(survivor),
    }
}

/// One side of a binary operator.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn opposite(self) -> Side {
        match self {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
        }
    }

    fn code(self, expression: &Expression) -> &str {
        match self {
            Side::Left => &expression.left,
            Side::Right => &expression.right,
        }
    }

    fn value(self, operands: Operands) -> Value {
        match self {
            Side::Left => operands.left,
            Side::Right => operands.right,
        }
    }
}

/// An explanation that names values which the tests produced.
fn concrete(survivor: &Survivor<'_>, wording: Wording, rank: u8) -> Explanation {
    let mut explanation = survivor.explanation(Diagnosis::SameValue, wording, rank);
    explanation.gap.concrete = true;
    explanation
}

/// For a changed arithmetic operator, such as `+` for `*` where the operands were only 2 and 2.
fn arithmetic(survivor: &Survivor<'_>) -> Explanation {
    let function = &survivor.mutant.function;
    let Expression { whole, left, right } = &survivor.mutant.subject;
    let computations: BTreeSet<Computation> = survivor
        .readings
        .iter()
        .filter_map(|reading| reading.facts.same)
        .collect();
    let mut examples = Vec::new();
    for computation in computations.iter().take(MOST_EXAMPLES) {
        let [left_value, right_value] = computation.operands;
        if let Some(result) = computation.original {
            examples.push(format!("{left_value} and {right_value} give {result}"));
        }
    }
    let examples = examples.join("; ");
    let wording = Wording {
        reason: format!("`{whole}` only had operands for which both operators agree: {examples}"),
        advice: format!(
            "test `{function}` with values of `{left}` and `{right}` for which they differ"
        ),
    };
    concrete(survivor, wording, rank::AGREEING_OPERATORS)
}

/// For a mutant of `&&` or `||`. The test to add lets the side that the mutant ignores decide.
///
/// `neutral` is the value with which one side leaves the result to the other. It is `true` for
/// `&&`, and `false` for `||`.
fn logic(survivor: &Survivor<'_>, neutral: bool, kept: Sides) -> Explanation {
    let mutant = survivor.mutant;
    let function = &mutant.function;
    let ignored_side = if kept == Sides::Right {
        Side::Left
    } else {
        Side::Right
    };
    let ignored = ignored_side.code(&mutant.subject);
    let other = ignored_side.opposite().code(&mutant.subject);
    let decisive = !neutral;
    let wording = Wording {
        reason: format!("`{ignored}` was never {decisive} while `{other}` was {neutral}"),
        advice: format!("test `{function}` with `{ignored}` {decisive} and `{other}` {neutral}"),
    };
    let mut explanation = concrete(survivor, wording, rank::UNDECISIVE_SIDE);
    explanation.gap.cause += match ignored_side {
        Side::Left => " left",
        Side::Right => " right",
    };
    explanation
}

/// For an expression or a function body that the mutant replaces with the only value it ever had.
fn constant(survivor: &Survivor<'_>) -> Explanation {
    let mutant = survivor.mutant;
    let function = &mutant.function;
    let whole = &mutant.subject.whole;
    let tests = survivor.name_tests();
    let only_value = survivor.values().next();
    let value = only_value.map_or("the same".to_owned(), |value| value.to_string());
    let other_value = match only_value {
        Some(Value::Bool(outcome)) => (!outcome).to_string(),
        _ => "something else".to_owned(),
    };
    let wording = if mutant.operator == "body" {
        Wording {
            reason: format!("`{function}` returned {value} every time, in {tests}"),
            advice: format!("test `{function}` where it returns {other_value}"),
        }
    } else {
        Wording {
            reason: format!("`{whole}` was {value} every time, in {tests}"),
            advice: format!("test `{function}` where `{whole}` is {other_value}"),
        }
    };
    let mut explanation = concrete(survivor, wording, rank::CONSTANT_VALUE);
    explanation.gap.cause += &format!(" always {value}");
    explanation
}

/// For a comparison whose relation the mutant changes from `original` to `mutated`.
fn comparison(survivor: &Survivor<'_>, original: Relation, mutated: Relation) -> Explanation {
    let mut explanation = if original.is_boundary_of(mutated) {
        untested_boundary(survivor)
    } else if let Relation::Always(outcome) = mutated {
        constant_comparison(survivor, original, outcome)
    } else {
        // The two relations disagree on ordered operands, so no operands had an order.
        only_nan(survivor)
    };
    let nearest = nearest_operands(survivor);
    explanation.reason += &describe_operands(survivor, &nearest);
    explanation.gap.concrete = !nearest.is_empty();
    explanation
}

/// For `<` against `<=` and the like, which only equal operands tell apart.
fn untested_boundary(survivor: &Survivor<'_>) -> Explanation {
    let mutant = survivor.mutant;
    let function = &mutant.function;
    let whole = &mutant.subject.whole;
    let varying_side = varying_side(&mutant.subject);
    let varying = varying_side.code(&mutant.subject);
    let limit = varying_side.opposite().code(&mutant.subject);
    let limit = if is_literal(limit) {
        limit.to_owned()
    } else {
        format!("`{limit}`")
    };
    let wording = Wording {
        reason: format!("`{whole}` was never tried with `{varying}` equal to {limit}"),
        advice: format!("test `{function}` with `{varying}` equal to {limit}"),
    };
    let mut explanation =
        survivor.explanation(Diagnosis::SameValue, wording, rank::UNTESTED_BOUNDARY);
    explanation.gap.cause = boundary_cause(mutant);
    explanation
}

/// For a comparison that the mutant replaces with `outcome`, the only outcome that it ever had.
fn constant_comparison(survivor: &Survivor<'_>, original: Relation, outcome: bool) -> Explanation {
    let mutant = survivor.mutant;
    let function = &mutant.function;
    let whole = &mutant.subject.whole;
    let wording = Wording {
        reason: format!("`{whole}` was {outcome} every time"),
        advice: format!("test `{function}` where `{whole}` is {}", !outcome),
    };
    let mut explanation =
        survivor.explanation(Diagnosis::SameValue, wording, rank::CONSTANT_COMPARISON);
    explanation.gap.cause = boundary_cause(mutant);
    // If equal operands give the missing outcome, the test of the boundary kills this mutant too.
    // Otherwise the mutant needs a test of its own, and so a cause of its own.
    if original.holds(Some(Equal)) == outcome {
        explanation.gap.cause += &format!(" always {outcome}");
    }
    explanation
}

fn only_nan(survivor: &Survivor<'_>) -> Explanation {
    let mutant = survivor.mutant;
    let wording = Wording {
        reason: format!("`{}` was only tried with NaN", mutant.subject.whole),
        advice: format!("test `{}` with ordinary numbers", mutant.function),
    };
    let mut explanation =
        survivor.explanation(Diagnosis::SameValue, wording, rank::CONSTANT_COMPARISON);
    explanation.gap.cause = format!("{} NaN", boundary_cause(mutant));
    explanation
}

/// The end of the reason for a comparison, as in "; the nearest were 16 and 25". If no operands
/// are known, it names the tests.
fn describe_operands(survivor: &Survivor<'_>, nearest: &[Operands]) -> String {
    if nearest.is_empty() {
        return format!(", in {}", survivor.name_tests());
    }
    let subject = &survivor.mutant.subject;
    let varying_side = varying_side(subject);
    let has_literal = is_literal(varying_side.opposite().code(subject));
    let mut shown = Vec::new();
    for &operands in nearest {
        if has_literal {
            shown.push(varying_side.value(operands).to_string());
        } else {
            shown.push(format!("{} against {}", operands.left, operands.right));
        }
    }
    nearest_clause(&shown)
}

fn nearest_clause(shown: &[String]) -> String {
    let were = if shown.len() == 1 { "was" } else { "were" };
    format!("; the nearest {were} {}", shown.join(" and "))
}

/// The side of a comparison that a sentence is about. That is the left one, unless only the left
/// one is a literal, as in `0 < count`.
fn varying_side(comparison: &Expression) -> Side {
    if is_literal(&comparison.left) && !is_literal(&comparison.right) {
        Side::Right
    } else {
        Side::Left
    }
}

/// For a literal on one side of a comparison, which the mutant moves by one to `new_literal`.
///
/// Only one value tells the two bounds apart, and it is either the old bound or the new one. For
/// `age >= 18` that value is 18 if the bound becomes 19, and 17 if the bound becomes 17.
fn moved_bound(
    survivor: &Survivor<'_>,
    relation: Relation,
    bound_side: Side,
    new_literal: &str,
) -> Explanation {
    let mutant = survivor.mutant;
    let nearest = nearest_operands(survivor);
    let old_bound = nearest.first().map(|&operands| bound_side.value(operands));
    let mut cause = boundary_cause(mutant);
    let missing_value = match old_bound {
        Some(old) if differs_at_old_bound(relation, bound_side, old, new_literal) => {
            old.to_string()
        }
        _ => {
            cause += &format!(" at {new_literal}");
            new_literal.to_owned()
        }
    };

    let varying_side = bound_side.opposite();
    let shown: Vec<String> = nearest
        .iter()
        .map(|&operands| varying_side.value(operands).to_string())
        .collect();
    let seen = nearest_clause(&shown);
    let function = &mutant.function;
    let whole = &mutant.comparison.whole;
    let varying = varying_side.code(&mutant.comparison);
    let wording = Wording {
        reason: format!(
            "`{whole}` was never tried with `{varying}` equal to {missing_value}{seen}"
        ),
        advice: format!("test `{function}` with `{varying}` equal to {missing_value}"),
    };
    let mut explanation = concrete(survivor, wording, rank::MOVED_BOUND);
    explanation.gap.cause = cause;
    explanation
}

/// Whether the mutant changes the outcome when the other operand equals the old bound.
fn differs_at_old_bound(
    relation: Relation,
    bound_side: Side,
    old: Value,
    new_literal: &str,
) -> bool {
    let Some(new) = old.read_literal(new_literal) else {
        return false;
    };
    let mutated_order = match bound_side {
        Side::Left => new.order(old),
        Side::Right => old.order(new),
    };
    relation.holds(mutated_order) != relation.holds(Some(Equal))
}

/// The cause of all the mutants of one comparison that a test with equal operands would kill.
pub fn boundary_cause(mutant: &Mutant) -> String {
    let probe_site = mutant
        .instances
        .first()
        .and_then(|instance| instance.switch.probe);
    format!(
        "boundary {} {}",
        mutant.function_start,
        probe_site.unwrap_or(0)
    )
}

/// The operands that were nearest to each other over all tests: one pair for each of less, equal
/// and greater that occurred. Operands with no order are given only if there are no others.
fn nearest_operands(survivor: &Survivor<'_>) -> Vec<Operands> {
    let nearest_in = |order: Order| {
        survivor
            .readings
            .iter()
            .filter_map(|reading| reading.facts.compared.get(&order).copied())
            .min_by_key(|operands| operands.left.distance(operands.right))
    };
    let mut nearest = Vec::new();
    for order in [Less, Equal, Greater] {
        nearest.extend(nearest_in(Some(order)));
    }
    if nearest.is_empty() {
        nearest.extend(nearest_in(None));
    }
    nearest
}

pub fn is_literal(code: &str) -> bool {
    parse_fragment::<syn::Lit>(code).is_ok()
}
