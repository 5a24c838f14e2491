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
