//! The primitives that probes read, and exact arithmetic on them.

#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;

/// An integer carries its width in bits, and a float is its bits. The derived order only sorts:
/// [`Value::order`] is that of the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Signed(i128, u32),
    Unsigned(u128, u32),
    Single(u32),
    Double(u64),
    Bool(bool),
    Char(char),
}

/// How two operands stand. There is none where one is NaN.
pub type Order = Option<Ordering>;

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
#[cfg_attr(feature = "compile-time", derive(serde::Serialize, serde::Deserialize))]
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
    /// From its sign, or that of its assigning form.
    pub fn of(sign: &str) -> Option<Operator> {
        use Operator::*;
        let signs = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
        let place = signs
            .iter()
            .position(|&known| known == sign.trim_end_matches('='))?;
        Some(
            [
                Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight,
            ][place],
        )
    }
}

impl Relation {
    pub fn of(code: &str) -> Option<Relation> {
        use Relation::*;
        let all = [
            Less,
            LessOrEqual,
            Greater,
            GreaterOrEqual,
            Equal,
            NotEqual,
            Always(true),
            Always(false),
        ];
        all.into_iter().find(|relation| relation.code() == code)
    }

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

    /// Whether only equal sides could tell the two apart, as with `<` and `<=`.
    pub fn is_boundary_of(self, other: Relation) -> bool {
        [Ordering::Less, Ordering::Greater]
            .map(Some)
            .iter()
            .all(|&order| self.holds(order) == other.holds(order))
    }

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

macro_rules! from {
    ($($kind:ty)* => |$value:ident| $made:expr) => {$(
        impl From<$kind> for Value {
            fn from($value: $kind) -> Value {
                $made
            }
        }
    )*};
}

from!(i8 i16 i32 i64 i128 isize => |value| Value::Signed(value as _, value.count_ones() + value.count_zeros()));
from!(u8 u16 u32 u64 u128 usize => |value| Value::Unsigned(value as _, value.count_ones() + value.count_zeros()));
from!(f32 => |value| Value::Single(value.to_bits()));
from!(f64 => |value| Value::Double(value.to_bits()));
from!(bool => |value| Value::Bool(value));
from!(char => |value| Value::Char(value));

macro_rules! integer_result {
    ($operator:expr, $left:expr, $right:expr, $bits:expr) => {{
        let spare = 128 - $bits;
        let fits = |value| (value << spare >> spare == value).then_some(value);
        match $operator {
            Operator::Add => $left.checked_add($right).and_then(fits),
            Operator::Subtract => $left.checked_sub($right).and_then(fits),
            Operator::Multiply => $left.checked_mul($right).and_then(fits),
            Operator::Divide => $left.checked_div($right).and_then(fits),
            Operator::Remainder => $left
                .checked_div($right)
                .and_then(fits)
                .map(|_| $left % $right),
            Operator::And => Some($left & $right),
            Operator::Or => Some($left | $right),
            Operator::Xor => Some($left ^ $right),
            Operator::ShiftLeft | Operator::ShiftRight => None,
        }
    }};
}

macro_rules! float_result {
    ($operator:expr, $left:expr, $right:expr) => {
        match $operator {
            Operator::Add => Some(Value::from($left + $right)),
            Operator::Subtract => Some(Value::from($left - $right)),
            Operator::Multiply => Some(Value::from($left * $right)),
            Operator::Divide => Some(Value::from($left / $right)),
            Operator::Remainder => Some(Value::from($left % $right)),
            _ => None,
        }
    };
}

impl Value {
    /// The result of `self OPERATOR other`. There is none where it overflows or divides by zero.
    pub fn apply(self, operator: Operator, other: Value) -> Option<Value> {
        use Value::{Bool, Double, Signed, Single, Unsigned};
        match (self, operator, other) {
            (_, Operator::ShiftLeft | Operator::ShiftRight, _) => {
                self.shift(operator == Operator::ShiftLeft, other)
            }
            (Signed(l, bits), _, Signed(r, _)) => {
                let result: Option<i128> = integer_result!(operator, l, r, bits);
                result.map(|value| Signed(value, bits))
            }
            (Unsigned(l, bits), _, Unsigned(r, _)) => {
                let result: Option<u128> = integer_result!(operator, l, r, bits);
                result.map(|value| Unsigned(value, bits))
            }
            (Single(l), _, Single(r)) => {
                float_result!(operator, f32::from_bits(l), f32::from_bits(r))
            }
            (Double(l), _, Double(r)) => {
                float_result!(operator, f64::from_bits(l), f64::from_bits(r))
            }
            (Bool(l), Operator::And, Bool(r)) => Some(Bool(l & r)),
            (Bool(l), Operator::Or, Bool(r)) => Some(Bool(l | r)),
            (Bool(l), Operator::Xor, Bool(r)) => Some(Bool(l ^ r)),
            _ => None,
        }
    }

    fn shift(self, left: bool, by: Value) -> Option<Value> {
        let by = match by {
            Value::Signed(by, _) => u32::try_from(by).ok()?,
            Value::Unsigned(by, _) => u32::try_from(by).ok()?,
            _ => return None,
        };
        Some(match self {
            Value::Signed(_, bits) | Value::Unsigned(_, bits) if by >= bits => return None,
            Value::Signed(n, bits) if left => {
                Value::Signed(n << by << (128 - bits) >> (128 - bits), bits)
            }
            Value::Unsigned(n, bits) if left => {
                Value::Unsigned(n << by << (128 - bits) >> (128 - bits), bits)
            }
            Value::Signed(n, bits) => Value::Signed(n >> by, bits),
            Value::Unsigned(n, bits) => Value::Unsigned(n >> by, bits),
            _ => return None,
        })
    }

    pub fn float(self) -> Option<f64> {
        match self {
            Value::Single(bits) => Some(f32::from_bits(bits).into()),
            Value::Double(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Of two values of one type.
    pub fn order(self, other: Value) -> Order {
        match self.float().zip(other.float()) {
            Some((left, right)) => left.partial_cmp(&right),
            None => Some(self.cmp(&other)),
        }
    }

    /// Whether no program could tell the two apart: `0.0` is not `-0.0`, and a NaN is like nothing.
    pub fn is(self, other: Value) -> bool {
        self == other && self.order(other).is_some()
    }

    /// How far apart two values of one type are, in a form that orders as the distance does.
    pub fn distance(self, other: Value) -> u128 {
        match (self, other, self.float().zip(other.float())) {
            (_, _, Some((left, right))) => (left - right).abs().to_bits().into(),
            (Value::Signed(l, _), Value::Signed(r, _), _) => l.abs_diff(r),
            (Value::Unsigned(l, _), Value::Unsigned(r, _), _) => l.abs_diff(r),
            (Value::Char(l), Value::Char(r), _) => u32::from(l).abs_diff(r.into()).into(),
            _ => u128::from(self != other),
        }
    }

    /// A literal without a suffix, as a value of this one's type.
    pub fn read_literal(self, literal: &str) -> Option<Value> {
        Some(match self {
            Value::Signed(_, bits) => Value::Signed(literal.parse().ok()?, bits),
            Value::Unsigned(_, bits) => Value::Unsigned(literal.parse().ok()?, bits),
            Value::Single(_) => literal.parse::<f32>().ok()?.into(),
            Value::Double(_) => literal.parse::<f64>().ok()?.into(),
            Value::Bool(_) => Value::Bool(literal.parse().ok()?),
            Value::Char(_) => return None,
        })
    }
}

/// As Rust would write it.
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
