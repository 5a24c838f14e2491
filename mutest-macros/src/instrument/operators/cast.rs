//! `cast`: arithmetic that was widened is done in the narrower type.

use super::edit::{operand, placed, template, Context};
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{bare, last_name};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use syn::{BinOp, Expr};

const NAME: &str = "cast";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Option<Change> {
    let Expr::Binary(binary) = expr else {
        return None;
    };
    let (left, right) = (
        converted(&binary.left, context),
        converted(&binary.right, context),
    );
    let (pieces, question) = match (binary.op, left, right) {
        (BinOp::Div(_), Some((left, from, to)), Some((right, other, _)))
            if to.is_float() && from.bits().is_some() && from == other =>
        {
            (
                template(
                    &format!("(#0 / #1) as {}", to.name),
                    &[operand(left, 9), operand(right, 10)],
                ),
                Question::Remainder,
            )
        }
        (BinOp::Mul(_) | BinOp::Add(_), left, right) => {
            let widened = left
                .into_iter()
                .chain(right)
                .filter(|(_, from, to)| from.bits() < to.bits() && from.bits().is_some());
            let (_, from, to) = widened.max_by_key(|(_, from, _)| from.bits())?;
            let pieces = template(
                &format!("(#0) as {} as {}", from.name, to.name),
                &[kept(expr)],
            );
            (pieces, Question::Width(from.name))
        }
        _ => return None,
    };
    Some(Change::replace(NAME, expr, placed(pieces, 0, context.place)).asking(question))
}

/// The number that `as` or `from` converts, its type, and the type that it gets.
fn converted<'a>(expr: &'a Expr, context: &Context<'_>) -> Option<(&'a Expr, Type, Type)> {
    let inner = match bare(expr) {
        Expr::Cast(cast) => &*cast.expr,
        Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if last_name(&path.path) == "from") => {
            call.args.first()?
        }
        _ => return None,
    };
    Some((
        inner,
        context.types.of(inner).target().clone(),
        context.types.of(expr),
    ))
}
