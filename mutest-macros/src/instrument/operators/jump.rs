//! `jump` exchanges `break` and `continue`.
//!
//! ```text
//! break 'outer  →  continue 'outer
//! continue      →  break
//! ```

use super::Context;
use crate::instrument::change::Change;
use syn::Expr;

const NAME: &str = "jump";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let mut change = match expr {
        Expr::Break(jump) if jump.expr.is_none() => {
            Change::replace_with_text(NAME, jump.break_token, "continue").followed_by(&jump.label)
        }
        Expr::Continue(jump) if context.loop_may_end => {
            Change::replace_with_text(NAME, jump.continue_token, "break").followed_by(&jump.label)
        }
        _ => return Vec::new(),
    };
    change.alters_flow = true;
    vec![change]
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn break_and_continue_are_exchanged() {
        let source = "fn f() { 'all: for a in b { break 'all; continue; } }";
        assert_eq!(
            edits(NAME, source),
            ["break 'all => continue 'all", "continue => break"]
        );
    }

    #[test]
    fn a_loop_that_gives_a_value_is_left_alone() {
        let source = "fn f() -> u8 { loop { continue; break a; } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
