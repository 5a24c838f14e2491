//! `neighbour`: a method of the standard library, or an operator, gives way to one that differs only on some input.

use super::edit::{call_tail, operand, placed, previous, renamed, template, Context, TIGHT};
use crate::instrument::change::{kept, Change, Width};
use crate::instrument::syntax::{self, bare, text};
use crate::instrument::walk::Role;
use mutest_protocol::question::Difference::{self, *};
use mutest_protocol::question::Question;
use quote::quote;
use syn::{BinOp, Expr, ExprBinary, ExprMethodCall};

const NAME: &str = "neighbour";

/// Each becomes the other. They have one signature, and this many arguments.
const PAIRS: [(&str, &str, usize, Difference); 15] = [
    ("first_mut", "last_mut", 0, SeveralItems),
    ("front", "back", 0, SeveralItems),
    ("pop_front", "pop_back", 0, SeveralItems),
    ("push_front", "push_back", 1, SeveralItems),
    ("pop_first", "pop_last", 0, SeveralItems),
    ("first_key_value", "last_key_value", 0, SeveralItems),
    ("split_first", "split_last", 0, SeveralItems),
    ("min_by_key", "max_by_key", 1, SeveralItems),
    ("min_by", "max_by", 1, SeveralItems),
    ("split_once", "rsplit_once", 1, SeveralMatches),
    ("find", "rfind", 1, SeveralMatches),
    ("position", "rposition", 1, SeveralMatches),
    ("is_some_and", "is_none_or", 1, Absent),
    ("is_subset", "is_superset", 1, Overlap),
    ("is_ascii_alphanumeric", "is_alphanumeric", 0, NonAscii),
];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let (found, subject) = match expr {
        Expr::MethodCall(call) if context.types.method(call).is_none() => {
            (method(call, context), &call.receiver)
        }
        Expr::Binary(binary) => (operator(binary, context), &binary.left),
        _ => return Vec::new(),
    };
    let asked = |(change, difference): (Change, Difference)| {
        change
            .about(subject, quote!())
            .asking(Question::Neighbour(difference))
    };
    found.into_iter().map(asked).collect()
}

fn method(call: &ExprMethodCall, context: &Context<'_>) -> Vec<(Change, Difference)> {
    let (name, count, place) = (call.method.to_string(), call.args.len(), context.place);
    let to = |name: &str, difference| vec![(renamed(NAME, call, name), difference)];
    let tail =
        |text: &str, width, difference| vec![(call_tail(NAME, call, text).wide(width), difference)];
    let mut both_ways = PAIRS.iter().flat_map(|&(a, b, count, difference)| {
        [(a, b, count, difference), (b, a, count, difference)]
    });
    if let Some((_, other, _, difference)) =
        both_ways.find(|pair| pair.0 == name && pair.2 == count)
    {
        return to(other, difference);
    }
    let receiver = context.types.of(&call.receiver);
    let (of, before) = (
        receiver.target(),
        previous(call)
            .map(|before| before.method.to_string())
            .unwrap_or_default(),
    );
    let is_iterator = of.name == "Iterator"
        || (of.name.is_empty() && super::iteration::is_iterator(&call.receiver));
    let is_map = of.name.ends_with("Map");
    match (name.as_str(), count) {
        ("first", 0) => to("last", SeveralItems),
        ("last", 0) => to(if is_iterator { "next" } else { "first" }, SeveralItems),
        ("next", 0) if !["", "by_ref", "chars", "bytes"].contains(&&*before) => {
            to("last", SeveralItems)
        }
        ("next_back", 0) => to("next", SeveralItems),
        ("splitn" | "rsplitn", 2) => tail(
            if name == "splitn" {
                ".split(#1)"
            } else {
                ".rsplit(#1)"
            },
            Width::Chain,
            SeveralMatches,
        ),
        ("replace", 2) => tail(".replacen(#0, #1, 1)", Width::Node, SeveralMatches),
        ("filter", 1) if is_iterator => tail(".take_while(#0)", Width::Chain, MatchAfterMiss),
        ("filter_map", 1) => tail(".map_while(#0)", Width::Chain, MatchAfterMiss),
        ("take_while", 1) => tail(".filter(#0)", Width::Chain, MatchAfterMiss),
        ("map_while", 1) => tail(".filter_map(#0)", Width::Chain, MatchAfterMiss),
        ("count", 0) if before == "chars" => {
            let whole = previous(call).map(|chars| {
                Change::replace(NAME, call, template("#0.len()", &[kept(&chars.receiver)]))
            });
            whole.map(|change| (change, NonAscii)).into_iter().collect()
        }
        ("len", 0) if of.is_text() && place.role == Role::Limited => {
            tail(".chars().count()", Width::Node, NonAscii)
        }
        ("chars", 0) if place.is_receiver_of(&["take", "skip", "rev"]) => {
            tail(".bytes().map(char::from)", Width::Chain, NonAscii)
        }
        ("to_lowercase", 0) if of.is_text() => to("to_ascii_lowercase", NonAscii),
        ("split_whitespace", 0) => tail(".split(' ')", Width::Chain, Whitespace),
        // A parser looks for one character at the front, and nobody would search for it instead.
        ("starts_with" | "ends_with" | "strip_prefix" | "strip_suffix", 1)
            if text(&call.args).starts_with('\'') =>
        {
            Vec::new()
        }
        ("lines", 0) if of.is_text() => tail(".split_terminator('\\n')", Width::Chain, LineEnds),
        ("chunks", 1) => tail(".chunks_exact(#0)", Width::Chain, ShortChunk),
        ("starts_with" | "ends_with", 1) if of.is_text() || of.name.is_empty() => {
            to("contains", PartialMatch)
        }
        ("contains", 1) if of.is_text() => to("starts_with", PartialMatch),
        ("strip_prefix" | "strip_suffix", 1) if of.is_text() => {
            let text = if name == "strip_prefix" {
                ".split_once(#0).map(|parts| parts.1)"
            } else {
                ".rsplit_once(#0).map(|parts| parts.0)"
            };
            tail(text, Width::Node, PartialMatch)
        }
        ("eq_ignore_ascii_case", 1) if !text(&call.args).ends_with('\'') => {
            let pieces = template(
                "#0.as_bytes() == #1.as_bytes()",
                &[kept(&call.receiver), operand(&call.args[0], TIGHT)],
            );
            vec![(
                Change::replace(NAME, call, placed(pieces, 2, place)),
                LetterCase,
            )]
        }
        // What is read is borrowed, so all the code that uses it has other types.
        ("remove", 1) if place.role != Role::Discarded && of.name.ends_with("Set") => {
            to("contains", SecondUse)
        }
        ("remove", 1)
            if place.role != Role::Discarded
                && is_map
                && context.types.is_copy(&of.argument(1)) =>
        {
            tail(".get(#0).copied()", Width::Node, SecondUse)
        }
        ("remove", 1)
            if place.role != Role::Discarded
                && is_map
                && place.precedence < TIGHT
                && place.is_value =>
        {
            tail(".get(#0).cloned()", Width::Node, SecondUse)
        }
        ("remove", 1) if place.role != Role::Discarded && is_map => {
            tail(".get(#0)", Width::Body, SecondUse)
        }
        ("remove", 1) if of.name == "Vec" => to("swap_remove", SeveralItems),
        ("take", 0) if place.role != Role::Discarded && !context.may_hang => to("clone", SecondUse),
        ("insert", 2) if place.role == Role::Discarded && is_map => {
            tail(".entry(#0).or_insert(#1)", Width::Node, SecondUse)
        }
        ("or_insert", 1) if place.role == Role::Discarded => {
            tail(".insert_entry(#0)", Width::Node, SecondUse)
        }
        ("abs_diff", 1) if !of.name.starts_with('i') => {
            let parts = [operand(&call.args[0], TIGHT), kept(&call.receiver)];
            let turned = Change::replace(NAME, call, template("#0.saturating_sub(#1)", &parts));
            vec![
                (renamed(NAME, call, "saturating_sub"), Negative),
                (turned, Negative),
            ]
        }
        _ => Vec::new(),
    }
}

fn operator(binary: &ExprBinary, context: &Context<'_>) -> Vec<(Change, Difference)> {
    let (left, right, types) = (&*binary.left, &*binary.right, context.types);
    let sign = |to: &str| super::with_operator(NAME, binary, to, context.place);
    match binary.op {
        BinOp::Eq(_) | BinOp::Ne(_)
            if [left, right].iter().any(|side| types.of(side).is_text()) =>
        {
            let not = if matches!(binary.op, BinOp::Ne(_)) {
                "!"
            } else {
                ""
            };
            let partial = |(whole, part): (&Expr, &Expr)| {
                let of = types.of(part);
                let pieces = match of.name == "&" && of.argument(0).is_one_of(&["str", "String"]) {
                    true => template(
                        &format!("{not}#0.starts_with(#1)"),
                        &[operand(whole, TIGHT), kept(part)],
                    ),
                    false => template(
                        &format!("{not}#0.starts_with(&#1.to_string())"),
                        &[operand(whole, TIGHT), operand(part, TIGHT)],
                    ),
                };
                (Change::replace(NAME, binary, pieces), PartialMatch)
            };
            // Against a fixed word, or in `PartialEq`, nobody would write a partial match by mistake.
            let varies = |side: &Expr| !matches!(bare(side), Expr::Lit(_));
            let is_plain = context.function != "eq";
            let sides = [(left, right), (right, left)]
                .into_iter()
                .filter(|_| is_plain && varies(left) && varies(right));
            sides.map(partial).collect()
        }
        // An exact length is tested by what is too short and by what is too long.
        BinOp::Eq(_) | BinOp::Ne(_)
            if context.place.is_root
                && is_length(left)
                && syntax::looks_constant(right)
                && syntax::number(right).is_none_or(|size| size > 1.0) =>
        {
            let signs = if matches!(binary.op, BinOp::Eq(_)) {
                [">=", "<="]
            } else {
                ["<", ">"]
            };
            signs.map(|to| (sign(to), EachSide)).into()
        }
        // All the bits of a mask, or any of them.
        BinOp::Eq(_) if matches!(bare(left), Expr::Binary(and) if matches!(and.op, BinOp::BitAnd(_)) && [&and.left, &and.right].iter().any(|side| text(side) == text(right))) =>
        {
            vec![(
                Change::replace(NAME, binary, template("#0 != 0", &[kept(left)])),
                Overlap,
            )]
        }
        BinOp::BitOr(_) if is_flags(left) && is_flags(right) => vec![(sign("^"), Overlap)],
        BinOp::BitOrAssign(_) if is_flags(right) => vec![(sign("^="), Overlap)],
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => {
            let Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Not(_),
                expr: cleared,
                ..
            }) = right
            else {
                return Vec::new();
            };
            let (text, level) = if matches!(binary.op, BinOp::BitAnd(_)) {
                ("#0 ^ #1", 5)
            } else {
                ("#0 ^= #1", 0)
            };
            let pieces = placed(
                template(text, &[kept(left), kept(cleared)]),
                level,
                context.place,
            );
            vec![(Change::replace(NAME, binary, pieces), Overlap)]
        }
        BinOp::Ge(_) | BinOp::Le(_) if !context.may_hang && syntax::number(right) != Some(0.0) => {
            vec![(sign("=="), Beyond)]
        }
        _ => Vec::new(),
    }
}

fn is_length(expr: &Expr) -> bool {
    matches!(expr, Expr::MethodCall(call) if call.method == "len" || call.method == "count")
}

/// Bits that are shifted or masked into place cannot overlap.
fn is_flags(expr: &Expr) -> bool {
    !matches!(bare(expr), Expr::Binary(_) | Expr::Cast(_) | Expr::Lit(_))
        && !matches!(expr, Expr::Call(_))
}
