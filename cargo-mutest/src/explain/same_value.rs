//! Mutants that gave the original's value at every hit: the tests lack an input, not an assertion.

use super::{Case, Explanation};
use crate::build::listing::Probe;
use crate::report::Diagnosis;
use crate::trace::effect::{holds, order};

pub(super) fn explain(case: &Case<'_>) -> Explanation {
    let [whole, left, right] = &case.entry.subject;
    let name = &case.entry.mutant.function;
    let facts = || case.facts.iter().map(|(_, facts)| facts);
    let same = |reason: String, advice: String, rank: u8, concrete: bool| {
        case.explanation(Diagnosis::SameValue, reason, format!("test `{name}` {advice}"), rank, concrete)
    };
    match &case.entry.probe {
        Probe::Comparison(from, to) => comparison(case, from, to),
        Probe::Bound(operator, is_left, value) => bound(case, operator, *is_left, value),
        Probe::Arithmetic => {
            let mut pairs: Vec<&[String; 4]> = facts().filter_map(|facts| facts.same.as_ref()).collect();
            pairs.sort();
            pairs.dedup();
            let examples =
                pairs.iter().take(3).map(|[left, right, result, _]| format!("{left} and {right} give {result}"));
            let examples = examples.collect::<Vec<_>>().join("; ");
            let reason = format!("`{whole}` only had operands for which both operators agree: {examples}");
            same(reason, format!("with values of `{left}` and `{right}` for which they differ"), 85, true)
        }
        Probe::Logic(is_and, kept) => {
            // The input that tells the mutant apart has the dropped side alone decide.
            let (decider, other) = if kept == "right" { (left, right) } else { (right, left) };
            let reason = format!("`{decider}` was never {} while `{other}` was {is_and}", !is_and);
            let mut explanation =
                same(reason, format!("with `{decider}` {} and `{other}` {is_and}", !is_and), 80, true);
            explanation.gap.cause += if kept == "right" { " left" } else { " right" };
            explanation
        }
        _ => {
            let value = facts().find_map(|facts| facts.values.first()).map_or("the same", String::as_str);
            let (subject, goal) = match case.entry.mutant.mutator_name.as_str() {
                "body" => (format!("`{name}` returned"), "it returns".to_owned()),
                _ => (format!("`{whole}` was"), format!("`{whole}` is")),
            };
            let other = value.parse::<bool>().map_or("something else".to_owned(), |value| (!value).to_string());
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

fn comparison(case: &Case<'_>, from: &str, to: &str) -> Explanation {
    let [whole, left, right] = &case.entry.subject;
    let name = &case.entry.mutant.function;
    let near = nearest(case);
    // A literal stands for itself, so the sentence is about the other side.
    let is_mirrored = is_literal(left) && !is_literal(right);
    let (moving, fixed) = if is_mirrored { (right, left) } else { (left, right) };
    let quoted = if is_literal(fixed) { fixed.clone() } else { format!("`{fixed}`") };
    let shown: Vec<String> = match is_literal(fixed) {
        true => near.iter().map(|pair| pair[usize::from(is_mirrored)].clone()).collect(),
        false => near.iter().map(|[left, right]| format!("{left} against {right}")).collect(),
    };
    let seen = match &shown[..] {
        [] => format!(", in {}", case.who()),
        [only] => format!("; the nearest was {only}"),
        several => format!("; the nearest were {}", several.join(" and ")),
    };
    let is_boundary = holds(from, "<") == holds(to, "<") && holds(from, ">") == holds(to, ">");
    let (reason, advice, cause) = match is_boundary {
        true => (
            format!("`{whole}` was never tried with `{moving}` equal to {quoted}{seen}"),
            format!("test `{name}` with `{moving}` equal to {quoted}"),
            boundary(case),
        ),
        false if to.parse::<bool>().is_err() => (
            format!("`{whole}` was only tried with NaN{seen}"),
            format!("test `{name}` with ordinary numbers"),
            format!("{} NaN", boundary(case)),
        ),
        false => (
            format!("`{whole}` was {to} every time{seen}"),
            format!("test `{name}` where `{whole}` is {}", to != "true"),
            // The boundary test would also give the other outcome, if the operator holds there.
            if holds(from, "=") != (to == "true") { boundary(case) } else { format!("{} always {to}", boundary(case)) },
        ),
    };
    let mut explanation =
        case.explanation(Diagnosis::SameValue, reason, advice, 88 + 2 * u8::from(is_boundary), !near.is_empty());
    explanation.gap.cause = cause;
    explanation
}

/// A literal in a comparison, moved by one.
fn bound(case: &Case<'_>, operator: &str, is_left: bool, value: &str) -> Explanation {
    let near = nearest(case);
    let (ours, theirs) = (usize::from(!is_left), usize::from(is_left));
    let old = near.first().map_or(case.entry.subject[0].as_str(), |pair| &pair[ours]);
    let outcome =
        |bound: &str, other: &str| holds(operator, if is_left { order(bound, other) } else { order(other, bound) });
    let is_old = outcome(old, old) != outcome(value, old);
    let telling = if is_old { old } else { value };
    let seen = near.iter().map(|pair| pair[theirs].as_str()).collect::<Vec<_>>().join(" and ");
    let were = if near.len() == 1 { "was" } else { "were" };
    let [whole, left, right] = &case.entry.comparison;
    let moving = if is_left { right } else { left };
    let reason = format!("`{whole}` was never tried with `{moving}` equal to {telling}; the nearest {were} {seen}");
    let advice = format!("test `{}` with `{moving}` equal to {telling}", case.entry.mutant.function);
    let mut explanation = case.explanation(Diagnosis::SameValue, reason, advice, 78, true);
    explanation.gap.cause = if is_old { boundary(case) } else { format!("{} at {telling}", boundary(case)) };
    explanation
}

/// The cause that all mutants share which a test with equal operands would kill.
fn boundary(case: &Case<'_>) -> String {
    let probed = case.entry.sites.first().and_then(|site| site.switch.probe);
    format!("boundary {} {}", case.entry.function_start, probed.unwrap_or(0))
}

/// Over all tests, the nearest operands in each order that occurred, the lower first.
fn nearest<'a>(case: &Case<'a>) -> Vec<&'a [String; 2]> {
    let distance = |[left, right]: &[String; 2]| {
        let exact = || Some(left.parse::<i128>().ok()?.abs_diff(right.parse().ok()?));
        let unsigned = || Some(left.parse::<u128>().ok()?.abs_diff(right.parse().ok()?));
        let float = || Some((left.parse::<f64>().ok()? - right.parse::<f64>().ok()?).abs().to_bits().into());
        let code = |text: &str| Some(u32::from(syn::parse_str::<syn::LitChar>(text).ok()?.value()));
        exact().or_else(unsigned).or_else(float).or_else(|| Some(code(left)?.abs_diff(code(right)?).into()))
    };
    let of = |sign: &str| {
        case.facts.iter().filter_map(|(_, facts)| facts.compared.get(sign)).min_by_key(|pair| distance(pair))
    };
    let near: Vec<&[String; 2]> = ["<", "=", ">"].into_iter().filter_map(of).collect();
    if near.is_empty() { of("?").into_iter().collect() } else { near }
}

fn is_literal(code: &str) -> bool {
    syn::parse_str::<syn::Lit>(code).is_ok()
}
