//! The mutation operators. Each looks at code as it is written, and proposes changes to it.
//!
//! A *classic* operator goes by syntax alone. A *speculative* one also goes by names and written
//! types, which may mislead it, so its mutants are left out of the report if they do not compile.
//!
//! docs/design.md has the steps for adding an operator.
//!
//! The two lists hold the operators for expressions. The walker calls the public modules itself,
//! where it meets a body, a statement, a condition, an arm, a pattern or a format string.

pub mod arithmetic;
pub mod arm;
mod assignment;
pub mod body;
mod call;
mod cast;
pub mod comparison;
pub mod condition;
mod default;
pub mod failure;
mod field;
pub mod format;
mod grouping;
mod iteration;
mod jump;
pub mod literal;
mod logic;
pub mod macros;
mod method;
mod neighbour;
pub mod order;
pub mod pattern;
mod predicate;
pub mod range;
pub mod revert;
mod rounding;
mod sibling;
pub mod state;
pub mod statement;
pub mod string;
mod swap;
mod unit;
mod variant;
mod wiring;

// These are not operators, but what the operators share.
mod context;
mod edit;

pub use context::{operand_name, ComparisonOperand, Context, Place, Role};

use crate::instrument::change::Change;
use crate::instrument::syntax;
use mutest_protocol::operators::{is_early_family, OPERATORS};
use syn::Expr;

/// Proposes changes to one expression. The walker asks again for each expression inside it.
type Operator = fn(&Expr, &Context<'_>) -> Vec<Change>;

// The order of each list matters: of two operators that make the same edit, the first one gets it.

const CLASSIC: &[Operator] = &[
    comparison::changes,
    logic::changes,
    literal::changes,
    arithmetic::changes,
    range::changes,
    field::changes,
    jump::changes,
    method::changes,
    string::changes,
];

const SPECULATIVE: &[Operator] = &[
    variant::changes,
    pattern::changes,
    predicate::changes,
    failure::changes,
    swap::changes,
    sibling::changes,
    default::changes,
    call::changes,
    assignment::changes,
    grouping::changes,
    order::changes,
    rounding::changes,
    cast::changes,
    unit::changes,
    neighbour::changes,
    iteration::changes,
    wiring::changes,
    state::changes,
];

/// Whether the mutants of this family come after all others in their function. They then take no
/// edit and no room from another family, whose mutants so are the same with and without them.
pub fn comes_last(family: &str) -> bool {
    OPERATORS.contains(&family) && !is_early_family(family)
}

/// The changes that the classic operators make to an expression.
pub fn classic(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    if syntax::has_let(expr) {
        return Vec::new();
    }
    changes_by(CLASSIC, expr, context)
}

/// The changes that the speculative operators make to an expression.
pub fn speculative(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    // What an error carries besides its variant is there to be read by people.
    if context.in_error {
        return variant::changes(expr, context);
    }
    changes_by(SPECULATIVE, expr, context)
}

fn changes_by(operators: &[Operator], expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for operator in operators {
        changes.append(&mut operator(expr, context));
    }
    changes
}

/// What a test expects of code that an operator leaves alone.
#[cfg(test)]
const NO_EDITS: [&str; 0] = [];
