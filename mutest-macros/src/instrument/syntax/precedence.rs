//! How tightly Rust's binary operators bind.

use syn::BinOp;

/// The levels of precedence, from the loosest to the tightest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// `+=` and its like. Where this is the level that is needed, any expression may stand.
    #[default]
    Assignment,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    /// Tighter than any binary operator, as before a `.` or after a `!`.
    Tight,
}

impl Precedence {
    pub fn of(operator: &BinOp) -> Precedence {
        Precedence::of_sign(&super::text(operator))
    }

    /// The precedence of an operator that is given as text, such as `"<<"`.
    pub fn of_sign(sign: &str) -> Precedence {
        match sign {
            "*" | "/" | "%" => Precedence::Product,
            "+" | "-" => Precedence::Sum,
            "<<" | ">>" => Precedence::Shift,
            "&" => Precedence::BitAnd,
            "^" => Precedence::BitXor,
            "|" => Precedence::BitOr,
            "==" | "!=" | "<" | "<=" | ">" | ">=" => Precedence::Comparison,
            "&&" => Precedence::And,
            "||" => Precedence::Or,
            _ => Precedence::Assignment,
        }
    }

    /// The next level. A right operand needs it, since operators group to the left.
    pub fn tighter(self) -> Precedence {
        match self {
            Precedence::Assignment => Precedence::Or,
            Precedence::Or => Precedence::And,
            Precedence::And => Precedence::Comparison,
            Precedence::Comparison => Precedence::BitOr,
            Precedence::BitOr => Precedence::BitXor,
            Precedence::BitXor => Precedence::BitAnd,
            Precedence::BitAnd => Precedence::Shift,
            Precedence::Shift => Precedence::Sum,
            Precedence::Sum => Precedence::Product,
            Precedence::Product | Precedence::Tight => Precedence::Tight,
        }
    }
}
