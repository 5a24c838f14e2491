//! `cast` takes arithmetic whose operands were converted to a wider type, and gives it the
//! precision of the narrower one.
//!
//! ```text
//! a as f64 / b as f64  →  (a / b) as f64
//! a as u64 * b as u64  →  (a as u64 * b as u64) as u32 as u64
//! ```

use super::edit::{fit_loose, operand, template};
use super::Context;
use crate::instrument::change::{kept, Change};
use crate::instrument::syntax::{bare, callee, last_name, Precedence};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Question;
use syn::{BinOp, Expr, ExprBinary};

const NAME: &str = "cast";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::Binary(binary) = expr else {
        return Vec::new();
    };
    let change = match binary.op {
        BinOp::Div(_) => divide_as_integers(binary, context),
        BinOp::Mul(_) | BinOp::Add(_) => truncate_result(binary, context),
        _ => None,
    };
    Vec::from_iter(change)
}

fn divide_as_integers(division: &ExprBinary, context: &Context<'_>) -> Option<Change> {
    let left = Conversion::of(&division.left, context)?;
    let right = Conversion::of(&division.right, context)?;
    if !left.to.is_float() || left.from.bits().is_none() || left.from != right.from {
        return None;
    }
    let operands = [
        operand(left.value, Precedence::Product),
        operand(right.value, Precedence::Tight),
    ];
    let pieces = template(&format!("(#0 / #1) as {}", left.to.name), &operands);
    let change = Change::replace(NAME, division, fit_loose(pieces, context.place));
    Some(change.asking(Question::Remainder))
}

fn truncate_result(binary: &ExprBinary, context: &Context<'_>) -> Option<Change> {
    let left = Conversion::of(&binary.left, context);
    let right = Conversion::of(&binary.right, context);
    let widenings = left
        .into_iter()
        .chain(right)
        .filter(Conversion::widens_integer);
    let widest = widenings.max_by_key(|conversion| conversion.from.bits())?;
    let text = format!("(#0) as {} as {}", widest.from.name, widest.to.name);
    let pieces = template(&text, &[kept(binary)]);
    let change = Change::replace(NAME, binary, fit_loose(pieces, context.place));
    Some(change.asking(Question::Width(widest.from.name)))
}

/// A `value as To` or a `To::from(value)`.
struct Conversion<'a> {
    value: &'a Expr,
    from: Type,
    to: Type,
}

impl<'a> Conversion<'a> {
    fn of(expr: &'a Expr, context: &Context<'_>) -> Option<Conversion<'a>> {
        let value = match bare(expr) {
            Expr::Cast(cast) => &*cast.expr,
            Expr::Call(call) if last_name(callee(call)?) == "from" => call.args.first()?,
            _ => return None,
        };
        Some(Conversion {
            value,
            from: context.types.of(value).target().clone(),
            to: context.types.of(expr),
        })
    }

    fn widens_integer(&self) -> bool {
        matches!((self.from.bits(), self.to.bits()), (Some(from), Some(to)) if from < to)
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_division_of_floats_is_done_on_the_integers() {
        let source = "fn f(a: u8, b: u8) -> f64 { a as f64 / b as f64 }";
        assert_eq!(
            edits(NAME, source),
            ["a as f64 / b as f64 => (a / b) as f64"]
        );
    }

    #[test]
    fn a_widened_product_is_truncated() {
        let source = "fn f(a: u8) -> u64 { u64::from(a) * b }";
        assert_eq!(
            edits(NAME, source),
            ["u64::from(a) * b => (u64::from(a) * b) as u8 as u64"]
        );
    }

    #[test]
    fn narrowing_and_unknown_types_are_left_alone() {
        let source = "fn f(a: u64) { g(a as u8 * b, c as u64 + d); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
