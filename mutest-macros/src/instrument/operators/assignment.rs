//! `assignment` makes an assignment that accumulates overwrite its target.
//!
//! ```text
//! total += price  →  total = price
//! ```

use super::Context;
use crate::instrument::change::Change;
use crate::instrument::syntax::number;
use mutest_protocol::question::Question;
use syn::{BinOp, Expr};

const NAME: &str = "assignment";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::Binary(assignment) = expr else {
        return Vec::new();
    };
    if !accumulates(assignment.op) {
        return Vec::new();
    }
    let target = context.types.of(&assignment.left);
    // A loop's counter that is set, and not advanced, would only keep the loop from ending.
    let looks_like_counter = number(&assignment.right).is_some() || target.name == "usize";
    if target.is_text() || (context.may_hang && looks_like_counter) {
        return Vec::new();
    }
    let change = Change::replace_with_text(NAME, assignment.op, "=")
        .preceded_by(&assignment.left)
        .followed_by(&assignment.right)
        .about(&assignment.left)
        .asking(Question::Accumulation);
    vec![change]
}

fn accumulates(operator: BinOp) -> bool {
    matches!(
        operator,
        BinOp::AddAssign(_) | BinOp::MulAssign(_) | BinOp::BitOrAssign(_) | BinOp::BitAndAssign(_)
    )
}
