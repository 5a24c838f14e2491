//! The neighbours of comparisons, and of operations on bit flags.

use super::{differing_on, NAME};
use crate::instrument::change::{kept, Change};
use crate::instrument::operators::edit::{fit, receiver, replace_sign, template};
use crate::instrument::operators::{Context, Place};
use crate::instrument::syntax::{bare, calls_one_of, looks_constant, number, text, Precedence};
use mutest_protocol::question::Difference::{self, Beyond, EachSide, Overlap, PartialMatch};
use syn::{BinOp, Expr, ExprBinary, ExprUnary, UnOp};

pub fn changes(binary: &ExprBinary, context: &Context<'_>) -> Vec<Change> {
    let ExprBinary { left, right, .. } = binary;
    let place = context.place;
    let is_text = |side: &Expr| context.types.of(side).is_text();
    let with_sign = |sign: &str, difference: Difference| {
        differing_on(difference, replace_sign(NAME, binary, sign, place))
    };
    match binary.op {
        BinOp::Eq(_) | BinOp::Ne(_) if is_text(left) || is_text(right) => {
            partial_matches(binary, context)
        }
        // An exact length is tested by what is too short, and by what is too long.
        BinOp::Eq(_) if place.is_root && tests_exact_length(binary) => {
            vec![with_sign(">=", EachSide), with_sign("<=", EachSide)]
        }
        BinOp::Ne(_) if place.is_root && tests_exact_length(binary) => {
            vec![with_sign("<", EachSide), with_sign(">", EachSide)]
        }
        BinOp::Eq(_) if tests_whole_mask(binary) => {
            let any_bit = Change::replace(NAME, binary, template("#0 != 0", &[kept(left)]));
            vec![differing_on(Overlap, any_bit)]
        }
        BinOp::BitOr(_) if may_be_flags(left) && may_be_flags(right) => {
            vec![with_sign("^", Overlap)]
        }
        BinOp::BitOrAssign(_) if may_be_flags(right) => vec![with_sign("^=", Overlap)],
        BinOp::BitAnd(_) => Vec::from_iter(toggle_cleared_bits(binary, "^", place)),
        BinOp::BitAndAssign(_) => Vec::from_iter(toggle_cleared_bits(binary, "^=", place)),
        BinOp::Ge(_) | BinOp::Le(_) if !context.may_hang && number(right) != Some(0.0) => {
            vec![with_sign("==", Beyond)]
        }
        _ => Vec::new(),
    }
}

/// Replaces the equality of two texts by a test of whether one begins with the other, both ways.
fn partial_matches(equality: &ExprBinary, context: &Context<'_>) -> Vec<Change> {
    let ExprBinary { left, right, .. } = equality;
    // Against a fixed word, or in `PartialEq`, nobody would write a partial match by mistake.
    let has_literal = matches!(bare(left), Expr::Lit(_)) || matches!(bare(right), Expr::Lit(_));
    if has_literal || context.function_name == "eq" {
        return Vec::new();
    }
    let not = if matches!(equality.op, BinOp::Ne(_)) {
        "!"
    } else {
        ""
    };
    let starts_with = |whole: &Expr, prefix: &Expr| {
        let prefix_type = context.types.of(prefix);
        let is_borrowed_text =
            prefix_type.name == "&" && prefix_type.argument(0).is_one_of(&["str", "String"]);
        let pieces = if is_borrowed_text {
            let test = format!("{not}#0.starts_with(#1)");
            template(&test, &[receiver(whole), kept(prefix)])
        } else {
            let test = format!("{not}#0.starts_with(&#1.to_string())");
            template(&test, &[receiver(whole), receiver(prefix)])
        };
        differing_on(PartialMatch, Change::replace(NAME, equality, pieces))
    };
    vec![starts_with(left, right), starts_with(right, left)]
}

/// Whether a length is compared with a constant above one, as in `code.len() == 6`.
fn tests_exact_length(equality: &ExprBinary) -> bool {
    let is_length =
        matches!(&*equality.left, Expr::MethodCall(call) if calls_one_of(call, &["len", "count"]));
    is_length
        && looks_constant(&equality.right)
        && number(&equality.right).is_none_or(|size| size > 1.0)
}

/// Whether the comparison has the form `flags & mask == mask`.
fn tests_whole_mask(equality: &ExprBinary) -> bool {
    let Expr::Binary(ExprBinary {
        left,
        op: BinOp::BitAnd(_),
        right,
        ..
    }) = bare(&equality.left)
    else {
        return false;
    };
    let mask = text(&equality.right);
    text(left) == mask || text(right) == mask
}

/// Bits that are shifted, masked or converted into place cannot overlap.
fn may_be_flags(expr: &Expr) -> bool {
    let is_placed = matches!(bare(expr), Expr::Binary(_) | Expr::Cast(_) | Expr::Lit(_));
    !is_placed && !matches!(expr, Expr::Call(_))
}

/// `flags & !mask` becomes `flags ^ mask`.
fn toggle_cleared_bits(binary: &ExprBinary, sign: &str, place: &Place) -> Option<Change> {
    let Expr::Unary(ExprUnary {
        op: UnOp::Not(_),
        expr: mask,
        ..
    }) = &*binary.right
    else {
        return None;
    };
    let pieces = template(&format!("#0 {sign} #1"), &[kept(&binary.left), kept(mask)]);
    let pieces = fit(pieces, Precedence::of_sign(sign), place);
    Some(differing_on(Overlap, Change::replace(NAME, binary, pieces)))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn equal_texts_become_a_partial_match() {
        let source = "fn f(a: &str, b: &str) -> bool { a == b }";
        let expected = ["a == b => a.starts_with(b)", "a == b => b.starts_with(a)"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn an_exact_length_is_tested_from_each_side() {
        let source = "fn f() { if a.len() != 6 { g(); } }";
        let expected = ["a.len() != 6 => a.len() < 6", "a.len() != 6 => a.len() > 6"];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn flags_are_taken_not_to_overlap() {
        let source = "fn f() { g(a | b, a & !b, a & b == b); }";
        let expected = [
            "a | b => a ^ b",
            "a & !b => a ^ b",
            "a & b == b => a & b != 0",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn a_limit_is_only_met_exactly() {
        let source = "fn f() -> bool { n >= limit }";
        assert_eq!(edits(NAME, source), ["n >= limit => n == limit"]);
    }

    #[test]
    fn fixed_words_shifted_bits_and_the_ends_of_loops_are_left_alone() {
        let source = r#"fn f(a: &str) { g(a == "yes", b << 8 | c); while n <= limit {} }"#;
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
