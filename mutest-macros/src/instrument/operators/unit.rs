//! `unit`: an amount of time is made or read in the neighbouring unit.

use super::edit::{call_arguments, call_tail, last_renamed, placed, renamed, template, Context};
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{self, last_name};
use mutest_protocol::question::Question;
use syn::Expr;

const NAME: &str = "unit";

/// The word for each unit, and that for its neighbour.
const UNITS: [(&str, &str); 12] = [
    ("secs", "millis"),
    ("millis", "secs"),
    ("micros", "millis"),
    ("nanos", "micros"),
    ("mins", "secs"),
    ("milliseconds", "seconds"),
    ("seconds", "minutes"),
    ("minutes", "seconds"),
    ("hours", "minutes"),
    ("days", "hours"),
    ("weeks", "days"),
    ("timestamp", "timestamp_millis"),
];

fn neighbour(name: &str, prefixes: &[&str]) -> Option<String> {
    prefixes.iter().find_map(|prefix| {
        let (_, other) = UNITS
            .iter()
            .find(|unit| Some(unit.0) == name.strip_prefix(prefix))?;
        Some(format!("{prefix}{other}"))
    })
}

/// Each factor from one unit of time to another, and the one that it is mistaken for.
const FACTORS: [(f64, &str); 4] = [
    (60.0, "3600"),
    (3600.0, "60"),
    (86_400.0, "3600"),
    (1000.0, "1_000_000"),
];

pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let change = match expr {
        Expr::Call(call) if call.args.len() == 1 && syntax::number(&call.args[0]) != Some(0.0) => {
            let Expr::Path(function) = &*call.func else {
                return None;
            };
            let owner = function
                .path
                .segments
                .iter()
                .rev()
                .nth(1)?
                .ident
                .to_string();
            let other = match last_name(&function.path).as_str() {
                "from_hours" => "from_mins".to_owned(),
                name => neighbour(name, &["from_", "try_", ""])
                    .filter(|_| owner == "Duration" || owner == "TimeDelta")?,
            };
            last_renamed(NAME, &function.path, call_arguments(call), &other)?
        }
        Expr::MethodCall(call) if call.args.is_empty() && context.types.method(call).is_none() => {
            // These give numbers of different types.
            let cast = |text: &str| {
                Change::replace(
                    NAME,
                    expr,
                    placed(template(text, &[kept(&call.receiver)]), 0, context.place),
                )
            };
            match call.method.to_string().as_str() {
                "as_secs" => cast("#0.as_millis() as u64"),
                "as_millis" => cast("#0.as_secs() as u128"),
                "as_secs_f64" => call_tail(NAME, call, ".as_secs_f64().trunc()"),
                "timestamp" => renamed(NAME, call, "timestamp_millis"),
                "timestamp_millis" => renamed(NAME, call, "timestamp"),
                name => renamed(NAME, call, &neighbour(name, &["as_", "num_", "whole_"])?),
            }
        }
        Expr::Binary(binary)
            if matches!(binary.op, syn::BinOp::Mul(_) | syn::BinOp::Div(_))
                && !matches!(*binary.left, Expr::Lit(_)) =>
        {
            let is_whole = matches!(&*binary.right, Expr::Lit(literal) if matches!(literal.lit, syn::Lit::Int(_)));
            let (_, other) = FACTORS
                .iter()
                .find(|factor| is_whole && syntax::number(&binary.right) == Some(factor.0))?;
            let (left, operator) = (&binary.left, &binary.op);
            Change::within(
                NAME,
                (
                    quote::quote!(#left #operator),
                    &binary.right,
                    quote::quote!(),
                ),
                other,
            )
        }
        _ => return None,
    };
    Some(change.asking(Question::Unit))
}
