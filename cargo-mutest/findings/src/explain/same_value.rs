//! Mutants that gave the original's value at every hit: the tests lack an input, not an assertion.

use super::Case;
use crate::explanation::{Diagnosis, Explanation};
use mutest_engine::model::mutant::Expression;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::event::Computation;
use mutest_protocol::listing::{Probe, Sides};
use mutest_protocol::value::{Order, Relation, Value};
use std::cmp::Ordering::{Equal, Greater, Less};

pub(super) fn explain(case: &Case<'_>) -> Explanation {
    let Expression { whole, left, right } = &case.mutant.subject;
    let name = &case.mutant.function;
    let facts = || case.facts.iter().map(|(_, facts)| facts);
    let same = |reason: String, advice: String, rank: u8, concrete: bool| {
        case.explanation(
            Diagnosis::SameValue,
            reason,
            format!("test `{name}` {advice}"),
            rank,
            concrete,
        )
    };
    match &case.mutant.probe {
        Probe::Comparison(from, to) => comparison(case, *from, *to),
        Probe::Bound {
            relation,
            is_left,
            literal,
            ..
        } => bound(case, *relation, *is_left, literal),
        Probe::Arithmetic => {
            let mut pairs: Vec<&Computation> =
                facts().filter_map(|facts| facts.same.as_ref()).collect();
            pairs.sort();
            pairs.dedup();
            let examples = pairs.iter().take(3).filter_map(
                |Computation {
                     operands: [left, right],
                     original,
                     ..
                 }| {
                    Some(format!("{left} and {right} give {}", original.as_ref()?))
                },
            );
            let examples = examples.collect::<Vec<_>>().join("; ");
            let reason =
                format!("`{whole}` only had operands for which both operators agree: {examples}");
            same(
                reason,
                format!("with values of `{left}` and `{right}` for which they differ"),
                85,
                true,
            )
        }
        Probe::Logic { is_and, kept } => {
            // The input that tells the mutant apart has the dropped side alone decide.
            let (decider, other) = if *kept == Sides::Right {
                (left, right)
            } else {
                (right, left)
            };
            let reason = format!(
                "`{decider}` was never {} while `{other}` was {is_and}",
                !is_and
            );
            let mut explanation = same(
                reason,
                format!("with `{decider}` {} and `{other}` {is_and}", !is_and),
                80,
                true,
            );
            explanation.gap.cause += if *kept == Sides::Right {
                " left"
            } else {
                " right"
            };
            explanation
        }
        _ => {
            let value = facts()
                .find_map(|facts| facts.values.first())
                .map_or("the same".to_owned(), Value::to_string);
            let (subject, goal) = match case.mutant.operator.as_str() {
                "body" => (format!("`{name}` returned"), "it returns".to_owned()),
                _ => (format!("`{whole}` was"), format!("`{whole}` is")),
            };
            let other = value
                .parse::<bool>()
                .map_or("something else".to_owned(), |value| (!value).to_string());
            let mut explanation = same(
                format!("{subject} {value} every time, in {}", case.who()),
                format!("where {goal} {other}"),
                80,
                true,
            );
            explanation.gap.cause += &format!(" always {value}");
            explanation
        }
    }
}

fn comparison(case: &Case<'_>, from: Relation, to: Relation) -> Explanation {
    let Expression { whole, left, right } = &case.mutant.subject;
    let name = &case.mutant.function;
    let near = nearest(case);
    // A literal stands for itself, so the sentence is about the other side.
    let is_mirrored = is_literal(left) && !is_literal(right);
    let (moving, fixed) = if is_mirrored {
        (right, left)
    } else {
        (left, right)
    };
    let quoted = if is_literal(fixed) {
        fixed.clone()
    } else {
        format!("`{fixed}`")
    };
    let shown: Vec<String> = match is_literal(fixed) {
        true => near
            .iter()
            .map(|pair| pair[usize::from(is_mirrored)].to_string())
            .collect(),
        false => near
            .iter()
            .map(|[left, right]| format!("{left} against {right}"))
            .collect(),
    };
    let seen = match &shown[..] {
        [] => format!(", in {}", case.who()),
        [only] => format!("; the nearest was {only}"),
        several => format!("; the nearest were {}", several.join(" and ")),
    };
    let is_boundary = from.is_boundary_of(to);
    let (is_constant, outcome) = (matches!(to, Relation::Always(_)), to.holds(None));
    let (reason, advice, cause) = match is_boundary {
        true => (
            format!("`{whole}` was never tried with `{moving}` equal to {quoted}{seen}"),
            format!("test `{name}` with `{moving}` equal to {quoted}"),
            boundary(case.mutant),
        ),
        false if !is_constant => (
            format!("`{whole}` was only tried with NaN{seen}"),
            format!("test `{name}` with ordinary numbers"),
            format!("{} NaN", boundary(case.mutant)),
        ),
        false => (
            format!("`{whole}` was {outcome} every time{seen}"),
            format!("test `{name}` where `{whole}` is {}", !outcome),
            // The boundary test would also give the other outcome, if the operator holds there.
            if from.holds(Some(Equal)) != outcome {
                boundary(case.mutant)
            } else {
                format!("{} always {outcome}", boundary(case.mutant))
            },
        ),
    };
    let mut explanation = case.explanation(
        Diagnosis::SameValue,
        reason,
        advice,
        88 + 2 * u8::from(is_boundary),
        !near.is_empty(),
    );
    explanation.gap.cause = cause;
    explanation
}

/// A literal in a comparison, moved by one.
fn bound(case: &Case<'_>, relation: Relation, is_left: bool, literal: &str) -> Explanation {
    let near = nearest(case);
    let (ours, theirs) = (usize::from(!is_left), usize::from(is_left));
    let old = near.first().map(|pair| pair[ours]);
    let moved = |old: Value| {
        old.read_literal(literal).map(|new| {
            if is_left {
                new.order(old)
            } else {
                old.order(new)
            }
        })
    };
    let old = old.filter(|&old| {
        moved(old).is_some_and(|order| relation.holds(order) != relation.holds(Some(Equal)))
    });
    let (is_old, telling) = (
        old.is_some(),
        old.map_or(literal.to_owned(), |old| old.to_string()),
    );
    let seen = near
        .iter()
        .map(|pair| pair[theirs].to_string())
        .collect::<Vec<_>>()
        .join(" and ");
    let were = if near.len() == 1 { "was" } else { "were" };
    let Expression { whole, left, right } = &case.mutant.comparison;
    let moving = if is_left { right } else { left };
    let reason = format!(
        "`{whole}` was never tried with `{moving}` equal to {telling}; the nearest {were} {seen}"
    );
    let advice = format!(
        "test `{}` with `{moving}` equal to {telling}",
        case.mutant.function
    );
    let mut explanation = case.explanation(Diagnosis::SameValue, reason, advice, 78, true);
    explanation.gap.cause = if is_old {
        boundary(case.mutant)
    } else {
        format!("{} at {telling}", boundary(case.mutant))
    };
    explanation
}

/// The cause that all mutants share which a test with equal operands would kill.
pub(super) fn boundary(mutant: &Mutant) -> String {
    let probed = mutant.instances.first().and_then(|it| it.switch.probe);
    format!("boundary {} {}", mutant.function_start, probed.unwrap_or(0))
}

/// Over all tests, the nearest operands in each order that occurred, the lower first.
fn nearest<'a>(case: &Case<'a>) -> Vec<&'a [Value; 2]> {
    let of = |order: Order| {
        let pairs = case
            .facts
            .iter()
            .filter_map(|(_, facts)| facts.compared.get(&order));
        pairs.min_by_key(|[left, right]| left.distance(*right))
    };
    let near: Vec<&[Value; 2]> = [Less, Equal, Greater]
        .map(Some)
        .into_iter()
        .filter_map(of)
        .collect();
    if near.is_empty() {
        of(None).into_iter().collect()
    } else {
        near
    }
}

fn is_literal(code: &str) -> bool {
    syn::parse_str::<syn::Lit>(code).is_ok()
}
