//! `revert` gives a function the body that it would have without one hunk of a diff. The runner
//! works that body out, and passes it in the plan.

use crate::instrument::change::{Change, Width};
use mutest_protocol::listing::Point;
use mutest_protocol::operators::REVERT;
use mutest_protocol::plan::Plan;
use proc_macro2::TokenStream;

/// The changes to the body that opens at `start`, and that has these `statements` today.
pub fn changes(plan: &Plan, start: Point, statements: &TokenStream) -> Vec<Change> {
    let mut changes = Vec::new();
    for earlier in &plan.earlier_bodies {
        if earlier.start == start {
            let change = Change::replace_with_text(REVERT, statements, &earlier.statements);
            changes.push(change.wide(Width::Body));
        }
    }
    changes
}
