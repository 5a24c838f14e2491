//! Reads primitives without a trait bound, which would change inference and fail in generics,
//! and computes with them exactly.

#[cfg(test)]
mod tests;

use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;

/// An integer carries its width in bits.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Signed(i128, u32),
    Unsigned(u128, u32),
    Single(f32),
    Double(f64),
    Bool(bool),
    Char(char),
}

/// A borrowed value of any type. Only this much is compiled, unoptimised, into the user's crate.
#[derive(Clone, Copy)]
pub struct Erased(TypeId, *const ());

impl Erased {
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &T) -> Erased {
        Erased(typeid::of::<T>(), value as *const T as *const ())
    }

    /// # Safety
    /// The value must still be borrowed.
    unsafe fn read_as<T: Copy + 'static>(self) -> Option<T> {
        let Erased(kind, at) = self;
        if kind == TypeId::of::<T>() {
            Some(*at.cast::<T>())
        } else if kind == TypeId::of::<&T>() || kind == TypeId::of::<&mut T>() {
            Some(**at.cast::<&T>())
        } else if kind == TypeId::of::<&&T>() || kind == TypeId::of::<&&mut T>() {
            Some(***at.cast::<&&T>())
        } else if kind == TypeId::of::<&&&T>() {
            Some(****at.cast::<&&&T>())
        } else {
            None
        }
    }

    /// # Safety
    /// The value must still be borrowed.
    pub unsafe fn read(self) -> Option<Number> {
        macro_rules! integers {
            ($variant:ident: $($kind:ty)*) => {$(
                if let Some(value) = self.read_as::<$kind>() {
                    return Some(Number::$variant(value as _, <$kind>::BITS));
                }
            )*};
        }
        integers!(Unsigned: usize u8 u32 u64 u16 u128);
        integers!(Signed: i32 i64 isize i8 i16 i128);
        None.or_else(|| self.read_as().map(Number::Bool))
            .or_else(|| self.read_as().map(Number::Char))
            .or_else(|| self.read_as().map(Number::Double))
            .or_else(|| self.read_as().map(Number::Single))
    }
}

macro_rules! integer_result {
    ($operator:expr, $left:expr, $right:expr, $bits:expr) => {{
        let spare = 128 - $bits;
        let fits = |value| (value << spare >> spare == value).then_some(value);
        match $operator {
            b'+' => $left.checked_add($right).and_then(fits),
            b'-' => $left.checked_sub($right).and_then(fits),
            b'*' => $left.checked_mul($right).and_then(fits),
            b'/' => $left.checked_div($right).and_then(fits),
            b'%' => $left.checked_div($right).and_then(fits).map(|_| $left % $right),
            b'&' => Some($left & $right),
            b'|' => Some($left | $right),
            b'^' => Some($left ^ $right),
            _ => None,
        }
    }};
}

macro_rules! float_result {
    ($operator:expr, $left:expr, $right:expr) => {
        match $operator {
            b'+' => Some($left + $right),
            b'-' => Some($left - $right),
            b'*' => Some($left * $right),
            b'/' => Some($left / $right),
            b'%' => Some($left % $right),
            _ => None,
        }
    };
}

impl Number {
    /// The result of `self OPERATOR other`, with `<` and `>` for the shifts.
    /// There is none where the operation overflows or divides by zero.
    pub fn apply(self, operator: u8, other: Number) -> Option<Number> {
        use Number::{Bool, Double, Signed, Single, Unsigned};
        if matches!(operator, b'<' | b'>') {
            return self.shift(operator == b'<', other);
        }
        match (self, other) {
            (Signed(l, bits), Signed(r, _)) => {
                let result: Option<i128> = integer_result!(operator, l, r, bits);
                result.map(|value| Signed(value, bits))
            }
            (Unsigned(l, bits), Unsigned(r, _)) => {
                let result: Option<u128> = integer_result!(operator, l, r, bits);
                result.map(|value| Unsigned(value, bits))
            }
            (Single(l), Single(r)) => float_result!(operator, l, r).map(Single),
            (Double(l), Double(r)) => float_result!(operator, l, r).map(Double),
            (Bool(l), Bool(r)) if operator == b'&' => Some(Bool(l & r)),
            (Bool(l), Bool(r)) if operator == b'|' => Some(Bool(l | r)),
            (Bool(l), Bool(r)) if operator == b'^' => Some(Bool(l ^ r)),
            _ => None,
        }
    }

    fn shift(self, left: bool, by: Number) -> Option<Number> {
        let by = match by {
            Number::Signed(by, _) => u32::try_from(by).ok()?,
            Number::Unsigned(by, _) => u32::try_from(by).ok()?,
            _ => return None,
        };
        Some(match self {
            Number::Signed(_, bits) | Number::Unsigned(_, bits) if by >= bits => return None,
            Number::Signed(n, bits) if left => Number::Signed(n << by << (128 - bits) >> (128 - bits), bits),
            Number::Unsigned(n, bits) if left => Number::Unsigned(n << by << (128 - bits) >> (128 - bits), bits),
            Number::Signed(n, bits) => Number::Signed(n >> by, bits),
            Number::Unsigned(n, bits) => Number::Unsigned(n >> by, bits),
            _ => return None,
        })
    }

    /// Whether no program could tell the two apart: `0.0` is not `-0.0`, and a NaN is like nothing.
    pub fn is(self, other: Number) -> bool {
        let sign = |number| match number {
            Number::Single(value) => value.is_sign_negative(),
            Number::Double(value) => value.is_sign_negative(),
            _ => false,
        };
        self == other && sign(self) == sign(other)
    }

    /// How far apart two numbers of one type are, in a form that orders as the distance does.
    pub fn distance(self, other: Number) -> u128 {
        match (self, other) {
            (Number::Signed(l, _), Number::Signed(r, _)) => l.abs_diff(r),
            (Number::Unsigned(l, _), Number::Unsigned(r, _)) => l.abs_diff(r),
            (Number::Single(l), Number::Single(r)) => f64::from(l - r).abs().to_bits().into(),
            (Number::Double(l), Number::Double(r)) => (l - r).abs().to_bits().into(),
            (Number::Char(l), Number::Char(r)) => u32::from(l).abs_diff(r.into()).into(),
            _ => u128::from(self.partial_cmp(&other) != Some(Ordering::Equal)),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Signed(value, _) => write!(f, "{value}"),
            Number::Unsigned(value, _) => write!(f, "{value}"),
            Number::Single(value) => write!(f, "{value:?}"),
            Number::Double(value) => write!(f, "{value:?}"),
            Number::Bool(value) => write!(f, "{value}"),
            Number::Char(value) => write!(f, "{value:?}"),
        }
    }
}
