//! `comparison` moves the boundary of a comparison, negates it, and forces its outcome.
//!
//! ```text
//! a < b   →  a <= b,  a >= b,  true,  false
//! a == b  →  a != b
//! ```

use super::edit::replace_sign;
use super::Context;
use crate::instrument::change::{Change, Probe};
use crate::instrument::syntax::{bare, number, runs_no_code, text};
use mutest_protocol::value::Relation;
use syn::{BinOp, Block, Expr, ExprBinary, ExprIf, Stmt};

const NAME: &str = "comparison";

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::Binary(binary) = expr else {
        return Vec::new();
    };
    let replacements: &[&str] = match binary.op {
        BinOp::Lt(_) => &["<=", ">=", "true", "false"],
        BinOp::Le(_) => &["<", ">", "true", "false"],
        BinOp::Gt(_) => &[">=", "<=", "true", "false"],
        BinOp::Ge(_) => &[">", "<", "true", "false"],
        BinOp::Eq(_) => &["!="],
        BinOp::Ne(_) => &["=="],
        _ => &[],
    };
    let mut changes = Vec::new();
    for replacement in replacements {
        if !is_redundant(binary, replacement) {
            changes.push(replace(binary, replacement, context));
        }
    }
    changes
}

/// Replaces the sign by another, or the whole comparison by `true` or `false`.
fn replace(binary: &ExprBinary, replacement: &str, context: &Context<'_>) -> Change {
    let sign = text(binary.op);
    let probe = match (Relation::of(&sign), Relation::of(replacement)) {
        (Some(original), Some(mutated)) => Probe::Comparison(original, mutated),
        _ => Probe::None,
    };
    if matches!(replacement, "true" | "false") {
        return Change::replace_with_text(NAME, binary, replacement)
            .dropping(binary)
            .probed(probe)
            .inert_if(runs_no_code(&binary.left) && runs_no_code(&binary.right));
    }
    let mut change = replace_sign(NAME, binary, replacement, context.place);
    let moves_boundary = sign.trim_end_matches('=') == replacement.trim_end_matches('=');
    change.likely_equivalent = moves_boundary && tie_does_not_matter(binary, context);
    change.probed(probe).inert_if(true)
}

/// No length is below zero, so some mutants of `len() > 0` and its like always give what the
/// original gives, or what another mutant gives.
fn is_redundant(binary: &ExprBinary, replacement: &str) -> bool {
    let is_length = matches!(&*binary.left, Expr::MethodCall(call) if call.method == "len");
    if !is_length || number(&binary.right) != Some(0.0) {
        return false;
    }
    matches!(
        (binary.op, replacement),
        (BinOp::Gt(_), ">=") | (BinOp::Ge(_), "true") | (BinOp::Lt(_), "false")
    )
}

/// Whether the operands cannot be equal, or the outcome makes no difference when they are.
fn tie_does_not_matter(binary: &ExprBinary, context: &Context<'_>) -> bool {
    let cannot_tie = context
        .unequal
        .is_some_and(|unequal| *unequal == OperandPair::of(binary));
    cannot_tie || context.place.tie_is_harmless
}

/// The text of two operands, in no particular order: `a != b` and `b < a` have the same pair.
#[derive(Clone, PartialEq)]
pub struct OperandPair([String; 2]);

impl OperandPair {
    pub fn of(binary: &ExprBinary) -> OperandPair {
        let mut operands = [text(&binary.left), text(&binary.right)];
        operands.sort();
        OperandPair(operands)
    }
}

/// Whether both branches come to the same when the operands of the condition are equal, as in
/// `if a < b { a } else { b }`.
pub fn tie_is_harmless(branch: &ExprIf) -> bool {
    let Expr::Binary(condition) = bare(&branch.cond) else {
        return false;
    };
    if !matches!(
        condition.op,
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
    ) {
        return false;
    }
    let otherwise = match branch.else_branch.as_ref().map(|(_, other)| &**other) {
        Some(Expr::Block(other)) => result_at_tie(&other.block, condition),
        Some(_) => None,
        None => Some(AtTie::Nothing),
    };
    otherwise.is_some() && result_at_tie(&branch.then_branch, condition) == otherwise
}

/// What a branch comes to when the operands of its condition are equal.
#[derive(PartialEq)]
enum AtTie {
    /// The value that both operands have.
    Operand,
    Zero,
    /// The branch has no effect, as when it assigns one operand to the other.
    Nothing,
    Code(String),
}

/// Gives `None` unless the block is a single expression.
fn result_at_tie(block: &Block, condition: &ExprBinary) -> Option<AtTie> {
    let [Stmt::Expr(only, _)] = block.stmts.as_slice() else {
        return None;
    };
    let code = text(only);
    let left = text(&condition.left);
    let right = text(&condition.right);
    let joins_operands_by = |sign: char| {
        code == format!("{left}{sign}{right}") || code == format!("{right}{sign}{left}")
    };
    let negates_zero = code == format!("-{left}") && number(&condition.right) == Some(0.0);
    if code == left || code == right || negates_zero {
        Some(AtTie::Operand)
    } else if joins_operands_by('-') || code == "0" || code == "0.0" {
        Some(AtTie::Zero)
    } else if joins_operands_by('=') {
        Some(AtTie::Nothing)
    } else {
        Some(AtTie::Code(code))
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::{edits, mutants};

    #[test]
    fn an_ordering_is_moved_negated_and_forced() {
        let source = "fn f() { g(a < b); }";
        let expected = [
            "a < b => a <= b",
            "a < b => a >= b",
            "a < b => true",
            "a < b => false",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn an_equality_is_negated() {
        let source = "fn f() { g(a == b, c != d); }";
        assert_eq!(
            edits(NAME, source),
            ["a == b => a != b", "c != d => c == d"]
        );
    }

    #[test]
    fn a_length_is_known_not_to_be_negative() {
        let source = "fn f() { g(a.len() > 0); }";
        let expected = [
            "a.len() > 0 => a.len() <= 0",
            "a.len() > 0 => true",
            "a.len() > 0 => false",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_moved_boundary_is_likely_equivalent_where_a_tie_does_not_matter() {
        let boundary_is_likely_equivalent = |source: &str| {
            let mutants = mutants(NAME, source);
            let boundary = mutants.iter().find(|mutant| mutant.replacement == "<=");
            boundary.unwrap().listed.likely_equivalent
        };
        let minimum = "fn f() -> u8 { if a < b { a } else { b } }";
        assert!(boundary_is_likely_equivalent(minimum));
        let never_equal = "fn f() { if b != a { g(a < b); } }";
        assert!(boundary_is_likely_equivalent(never_equal));
        let tie_matters = "fn f() -> u8 { if a < b { a } else { c } }";
        assert!(!boundary_is_likely_equivalent(tie_matters));
    }
}
