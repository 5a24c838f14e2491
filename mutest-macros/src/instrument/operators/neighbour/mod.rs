//! `neighbour` replaces a method of the standard library, or a binary operator, by one that differs
//! only on some inputs. Each change names the kind of input that shows the difference.
//!
//! ```text
//! items.first()     →  items.last()            (several items)
//! name == wanted    →  name.starts_with(wanted)  (a partial match)
//! count >= limit    →  count == limit          (a value beyond the limit)
//! ```

mod binary;
mod methods;

use super::Context;
use crate::instrument::change::Change;
use mutest_protocol::question::{Difference, Question};
use syn::Expr;

const NAME: &str = "neighbour";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    match expr {
        // A method of the workspace may have a well-known name, and yet no such neighbour.
        Expr::MethodCall(call) if context.types.method(call).is_none() => {
            all_about(methods::changes(call, context), &call.receiver)
        }
        Expr::Binary(operation) => all_about(binary::changes(operation, context), &operation.left),
        _ => Vec::new(),
    }
}

fn all_about(changes: Vec<Change>, subject: &Expr) -> Vec<Change> {
    changes
        .into_iter()
        .map(|change| change.about(subject))
        .collect()
}

/// Names the kind of input on which the change gives another result than the original.
fn differing_on(difference: Difference, change: Change) -> Change {
    change.asking(Question::Neighbour(difference))
}
