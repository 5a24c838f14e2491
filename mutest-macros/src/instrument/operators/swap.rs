//! `swap`: two arguments, operands or elements of one type change places.

use super::edit::{operand, template, Context, TIGHT};
use crate::instrument::change::{kept, new, Change, Piece};
use crate::instrument::syntax::{self, bare, last_name, text};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use quote::{quote, ToTokens};
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, ExprMethodCall, Token};

const NAME: &str = "swap";

/// Their receiver and their argument are of one type, and do not commute.
const ONE_WAY: [&str; 13] = [
    "checked_duration_since",
    "checked_sub",
    "cmp",
    "difference",
    "duration_since",
    "is_subset",
    "is_superset",
    "or",
    "partial_cmp",
    "saturating_duration_since",
    "saturating_sub",
    "signed_duration_since",
    "total_cmp",
];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let types = context.types;
    let of_each = |list: &Punctuated<Expr, Token![,]>| {
        list.iter().map(|part| types.of(part)).collect::<Vec<_>>()
    };
    let (list, written) = match expr {
        Expr::Binary(binary) if matches!(binary.op, BinOp::Sub(_) | BinOp::Div(_)) => {
            let (left, right, level) = (
                &*binary.left,
                &*binary.right,
                syntax::precedence(&binary.op),
            );
            let is_alike = types.of(left).is_known() && types.of(left) == types.of(right);
            let pieces = vec![
                operand(right, level),
                new(format!(" {} ", text(binary.op))),
                operand(left, level + 1),
            ];
            let is_wanted = is_alike
                && can_swap(left, right)
                && ![left, right].into_iter().any(syntax::looks_constant);
            return is_wanted
                .then(|| asked(Change::replace(NAME, expr, pieces), left, right))
                .into_iter()
                .collect();
        }
        Expr::MethodCall(call) if ONE_WAY.iter().any(|name| call.method == name) => {
            return turned(call).into_iter().collect()
        }
        Expr::MethodCall(call) if commutes(&call.method.to_string()) => return Vec::new(),
        Expr::MethodCall(call) => (
            &call.args,
            types
                .method(call)
                .map_or_else(|| of_each(&call.args), |its| its.parameters.clone()),
        ),
        Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if !commutes(&last_name(&path.path))) => {
            (
                &call.args,
                types
                    .function(call)
                    .map_or_else(|| of_each(&call.args), |its| its.parameters.clone()),
            )
        }
        // A tuple that is matched on is taken apart by the patterns, which have their own mutants.
        Expr::Tuple(tuple) if context.place.is_value => (&tuple.elems, of_each(&tuple.elems)),
        _ => return Vec::new(),
    };
    pairs(&written)
        .into_iter()
        .filter_map(|(first, second)| exchanged(expr, list, first, second))
        .collect()
}

fn commutes(name: &str) -> bool {
    let mut words = name.split('_');
    words.any(|word| {
        [
            "min", "max", "eq", "equal", "equals", "same", "swap", "gcd", "lcm", "clamp", "or",
            "diff", "distance",
        ]
        .contains(&word)
    })
}

fn can_swap(one: &Expr, other: &Expr) -> bool {
    text(one) != text(other)
        && ![one, other]
            .iter()
            .any(|part| matches!(part, Expr::Closure(_)))
}

/// Each place, with the next one of its type.
fn pairs(types: &[Type]) -> Vec<(usize, usize)> {
    let next = |first: usize| {
        Some((
            first,
            (first + 1..types.len()).find(|&other| types[other] == types[first])?,
        ))
    };
    (0..types.len())
        .filter(|&first| types[first].is_known())
        .filter_map(next)
        .collect()
}

fn exchanged(
    expr: &Expr,
    list: &Punctuated<Expr, Token![,]>,
    first: usize,
    second: usize,
) -> Option<Change> {
    let (one, other) = (&list[first], &list[second]);
    let mut swapped = list.clone();
    (swapped[first], swapped[second]) = (other.clone(), one.clone());
    let pieces = (first..=second)
        .flat_map(|at| [new(", "), kept(&swapped[at])])
        .skip(1)
        .collect::<Vec<Piece>>();
    let before = list.pairs().take(second).skip(first);
    let change = Change::replace(NAME, quote!(#(#before)* #other), pieces);
    let mut edited = expr.clone();
    match &mut edited {
        Expr::Call(syn::ExprCall { args, .. })
        | Expr::MethodCall(ExprMethodCall { args, .. })
        | Expr::Tuple(syn::ExprTuple { elems: args, .. }) => *args = swapped,
        _ => return None,
    }
    can_swap(one, other).then(|| asked(change.giving(edited), one, other))
}

/// The receiver and the argument change places.
fn turned(call: &ExprMethodCall) -> Option<Change> {
    let (receiver, argument) = (
        &*call.receiver,
        call.args.first().filter(|_| call.args.len() == 1)?,
    );
    let (argument, sign) = match argument {
        Expr::Reference(borrow) => (&*borrow.expr, "&"),
        _ => (argument, ""),
    };
    let parts = [operand(argument, TIGHT), kept(receiver)];
    let change = Change::replace(
        NAME,
        call,
        template(&format!("#0.{}({sign}#1)", call.method), &parts),
    );
    (can_swap(receiver, argument) && !matches!(bare(argument), Expr::Lit(_)))
        .then(|| asked(change, receiver, argument))
}

fn asked(change: Change, one: impl ToTokens, other: impl ToTokens) -> Change {
    change.about(one, other).asking(Question::Swap)
}
