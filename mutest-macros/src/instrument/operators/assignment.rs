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

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn an_accumulating_assignment_overwrites() {
        let source = "fn f() { total += price; flags |= bit; }";
        let expected = [
            "total += price => total = price",
            "flags |= bit => flags = bit",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn subtraction_text_and_loop_counters_are_left_alone() {
        let source = "fn f(mut text: String) { total -= price; text += word; }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f() { while n < limit { n += 1; } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
