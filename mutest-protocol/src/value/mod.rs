//! The primitives that probes read, and the operators and relations on them.

mod arithmetic;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;

/// A value of a primitive type.
///
/// The derived order only serves for sorting. [`Value::order`] gives that of the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// A signed integer, and the width of its type in bits.
    Signed(i128, u32),
    /// An unsigned integer, and the width of its type in bits.
    Unsigned(u128, u32),
    /// The bits of an `f32`.
    Single(u32),
    /// The bits of an `f64`.
    Double(u64),
    Bool(bool),
    Char(char),
}

/// The order of two operands. There is none if one is NaN.
pub type Order = Option<Ordering>;

/// An arithmetic or bitwise operator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

/// A comparison, or the constant that takes its place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "compile-time",
    derive(nanoserde::SerJson, nanoserde::DeJson)
)]
pub enum Relation {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    Always(bool),
}

impl Operator {
    /// The operator with this sign, such as `+`, or with this assigning form, such as `+=`.
    pub fn of(sign: &str) -> Option<Operator> {
        Some(match sign.trim_end_matches('=') {
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "%" => Operator::Remainder,
            "&" => Operator::And,
            "|" => Operator::Or,
            "^" => Operator::Xor,
            "<<" => Operator::ShiftLeft,
            ">>" => Operator::ShiftRight,
            _ => return None,
        })
    }
}

impl Relation {
    const ALL: [Relation; 8] = [
        Relation::Less,
        Relation::LessOrEqual,
        Relation::Greater,
        Relation::GreaterOrEqual,
        Relation::Equal,
        Relation::NotEqual,
        Relation::Always(true),
        Relation::Always(false),
    ];

    /// The relation that Rust writes so.
    pub fn of(code: &str) -> Option<Relation> {
        let mut all = Relation::ALL.into_iter();
        all.find(|relation| relation.code() == code)
    }

    /// How Rust writes it.
    pub fn code(self) -> &'static str {
        match self {
            Relation::Less => "<",
            Relation::LessOrEqual => "<=",
            Relation::Greater => ">",
            Relation::GreaterOrEqual => ">=",
            Relation::Equal => "==",
            Relation::NotEqual => "!=",
            Relation::Always(true) => "true",
            Relation::Always(false) => "false",
        }
    }

    /// Whether the two can differ only for equal operands, as `<` and `<=` do.
    pub fn is_boundary_of(self, other: Relation) -> bool {
        let agree = |order: Ordering| self.holds(Some(order)) == other.holds(Some(order));
        agree(Ordering::Less) && agree(Ordering::Greater)
    }

    /// The outcome for operands that stand in this order.
    pub fn holds(self, order: Order) -> bool {
        match self {
            Relation::Less => order.is_some_and(Ordering::is_lt),
            Relation::LessOrEqual => order.is_some_and(Ordering::is_le),
            Relation::Greater => order.is_some_and(Ordering::is_gt),
            Relation::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
            Relation::Equal => order.is_some_and(Ordering::is_eq),
            Relation::NotEqual => !order.is_some_and(Ordering::is_eq),
            Relation::Always(outcome) => outcome,
        }
    }

    /// Whether it is one of `<`, `<=`, `>` and `>=`.
    pub fn is_inequality(self) -> bool {
        self.holds(Some(Ordering::Less)) != self.holds(Some(Ordering::Greater))
    }
}

macro_rules! from_integers {
    ($variant:ident: $($integer:ty)*) => {$(
        impl From<$integer> for Value {
            fn from(value: $integer) -> Value {
                Value::$variant(value as _, <$integer>::BITS)
            }
        }
    )*};
}

from_integers!(Signed: i8 i16 i32 i64 i128 isize);
from_integers!(Unsigned: u8 u16 u32 u64 u128 usize);

impl From<f32> for Value {
    fn from(value: f32) -> Value {
        Value::Single(value.to_bits())
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Value {
        Value::Double(value.to_bits())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Bool(value)
    }
}

impl From<char> for Value {
    fn from(value: char) -> Value {
        Value::Char(value)
    }
}

impl Value {
    /// The number, if this is a float.
    pub fn float(self) -> Option<f64> {
        match self {
            Value::Single(bits) => Some(f32::from_bits(bits).into()),
            Value::Double(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The order of two values of one type.
    pub fn order(self, other: Value) -> Order {
        match self.float().zip(other.float()) {
            Some((left, right)) => left.partial_cmp(&right),
            None => Some(self.cmp(&other)),
        }
    }

    /// Whether no program could distinguish the two. `0.0` is not `-0.0`, and no NaN is another.
    pub fn is(self, other: Value) -> bool {
        self == other && self.order(other).is_some()
    }

    /// How far apart two values of one type are. For floats this is not the distance itself, but a
    /// number that grows with it.
    pub fn distance(self, other: Value) -> u128 {
        if let Some((left, right)) = self.float().zip(other.float()) {
            return (left - right).abs().to_bits().into();
        }
        match (self, other) {
            (Value::Signed(left, _), Value::Signed(right, _)) => left.abs_diff(right),
            (Value::Unsigned(left, _), Value::Unsigned(right, _)) => left.abs_diff(right),
            (Value::Char(left), Value::Char(right)) => u128::from(left).abs_diff(right.into()),
            _ => u128::from(self != other),
        }
    }

    /// Reads a literal without a suffix as a value of this one's type.
    pub fn read_literal(self, literal: &str) -> Option<Value> {
        Some(match self {
            Value::Signed(_, width) => Value::Signed(literal.parse().ok()?, width),
            Value::Unsigned(_, width) => Value::Unsigned(literal.parse().ok()?, width),
            Value::Single(_) => literal.parse::<f32>().ok()?.into(),
            Value::Double(_) => literal.parse::<f64>().ok()?.into(),
            Value::Bool(_) => Value::Bool(literal.parse().ok()?),
            Value::Char(_) => return None,
        })
    }
}

/// Shows the value as a literal of Rust.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Value::Signed(value, _) => write!(f, "{value}"),
            Value::Unsigned(value, _) => write!(f, "{value}"),
            Value::Single(bits) => write!(f, "{:?}", f32::from_bits(bits)),
            Value::Double(bits) => write!(f, "{:?}", f64::from_bits(bits)),
            Value::Bool(value) => write!(f, "{value}"),
            Value::Char(value) => write!(f, "{value:?}"),
        }
    }
}
