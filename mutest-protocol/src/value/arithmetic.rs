//! Applies an operator to two values exactly as the compiled program would.
//!
//! Integers of every width are held in 128 bits, so each result is checked against its own width.

use super::{Operator, Value};
use std::ops::{Add, Div, Mul, Rem, Shl, Shr, Sub};

/// Applies an operator other than a shift to two `i128` or two `u128`. It is a macro because no
/// trait has the checked operations.
macro_rules! apply_to_integers {
    ($operator:expr, $left:expr, $right:expr, $width:expr) => {{
        let if_it_fits = |result| (wrapped(result, $width) == result).then_some(result);
        match $operator {
            Operator::Add => $left.checked_add($right).and_then(if_it_fits),
            Operator::Subtract => $left.checked_sub($right).and_then(if_it_fits),
            Operator::Multiply => $left.checked_mul($right).and_then(if_it_fits),
            Operator::Divide => $left.checked_div($right).and_then(if_it_fits),
            Operator::Remainder => {
                // A remainder overflows where its quotient does, as in `i8::MIN % -1`.
                let quotient = $left.checked_div($right).and_then(if_it_fits);
                quotient.map(|_| $left % $right)
            }
            Operator::And => Some($left & $right),
            Operator::Or => Some($left | $right),
            Operator::Xor => Some($left ^ $right),
            Operator::ShiftLeft | Operator::ShiftRight => None,
        }
    }};
}

impl Value {
    /// The result of `self OPERATOR other`. There is none where that overflows or divides by zero,
    /// or where the types have no such operator.
    pub fn apply(self, operator: Operator, other: Value) -> Option<Value> {
        if matches!(operator, Operator::ShiftLeft | Operator::ShiftRight) {
            return self.shift(operator, other);
        }
        match (self, other) {
            (Value::Signed(left, width), Value::Signed(right, _)) => {
                let result = apply_to_integers!(operator, left, right, width)?;
                Some(Value::Signed(result, width))
            }
            (Value::Unsigned(left, width), Value::Unsigned(right, _)) => {
                let result = apply_to_integers!(operator, left, right, width)?;
                Some(Value::Unsigned(result, width))
            }
            (Value::Single(left), Value::Single(right)) => {
                apply_to_floats(operator, f32::from_bits(left), f32::from_bits(right))
            }
            (Value::Double(left), Value::Double(right)) => {
                apply_to_floats(operator, f64::from_bits(left), f64::from_bits(right))
            }
            (Value::Bool(left), Value::Bool(right)) => apply_to_bools(operator, left, right),
            _ => None,
        }
    }

    /// Unlike the other operators, a shift takes an integer of any type on its right.
    fn shift(self, operator: Operator, distance: Value) -> Option<Value> {
        let distance = match distance {
            Value::Signed(distance, _) => u32::try_from(distance).ok()?,
            Value::Unsigned(distance, _) => u32::try_from(distance).ok()?,
            _ => return None,
        };
        match self {
            Value::Signed(value, width) if distance < width => {
                let result = shifted(value, operator, distance);
                Some(Value::Signed(wrapped(result, width), width))
            }
            Value::Unsigned(value, width) if distance < width => {
                let result = shifted(value, operator, distance);
                Some(Value::Unsigned(wrapped(result, width), width))
            }
            _ => None,
        }
    }
}

fn shifted<T>(value: T, operator: Operator, distance: u32) -> T
where
    T: Shl<u32, Output = T> + Shr<u32, Output = T>,
{
    if operator == Operator::ShiftLeft {
        value << distance
    } else {
        value >> distance
    }
}

/// What is left of a 128-bit integer in a type of this width and the same signedness.
fn wrapped<T>(value: T, width: u32) -> T
where
    T: Shl<u32, Output = T> + Shr<u32, Output = T>,
{
    let spare_bits = u128::BITS - width;
    (value << spare_bits) >> spare_bits
}

fn apply_to_floats<T>(operator: Operator, left: T, right: T) -> Option<Value>
where
    T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T> + Rem<Output = T>,
    Value: From<T>,
{
    let result = match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        _ => return None,
    };
    Some(Value::from(result))
}

fn apply_to_bools(operator: Operator, left: bool, right: bool) -> Option<Value> {
    match operator {
        Operator::And => Some(Value::Bool(left & right)),
        Operator::Or => Some(Value::Bool(left | right)),
        Operator::Xor => Some(Value::Bool(left ^ right)),
        _ => None,
    }
}
