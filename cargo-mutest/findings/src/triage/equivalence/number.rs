//! Rust's operations on integers, done on the bits of a [`Diagram`]. One [`Number`] thereby stands
//! for the value of an expression on all inputs at once.

use super::bdd::{Bit, Diagram, FALSE, TRUE};
use std::iter::zip;

/// How a value lies in memory. A `bool` has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub width: usize,
    pub is_signed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    /// The least significant bit comes first.
    pub bits: Vec<Bit>,
    pub is_signed: bool,
}

/// The result of an operation that may overflow.
pub struct Wrapped {
    pub value: Number,
    pub overflows: Bit,
}

pub struct Division {
    pub quotient: Number,
    pub remainder: Number,
}

impl Layout {
    pub const BOOL: Layout = Layout::unsigned(1);
    /// Holds every value of every integer type.
    pub const ANY_INTEGER: Layout = Layout {
        width: 129,
        is_signed: true,
    };

    pub const fn unsigned(width: usize) -> Layout {
        Layout {
            width,
            is_signed: false,
        }
    }
}

impl Number {
    pub fn constant(value: u128, layout: Layout) -> Number {
        let is_set = |position: usize| position < 128 && value >> position & 1 == 1;
        let bit = |position| if is_set(position) { TRUE } else { FALSE };
        Number {
            bits: (0..layout.width).map(bit).collect(),
            is_signed: layout.is_signed,
        }
    }

    pub fn of_bool(bit: Bit) -> Number {
        Number {
            bits: vec![bit],
            is_signed: false,
        }
    }

    pub fn layout(&self) -> Layout {
        Layout {
            width: self.bits.len(),
            is_signed: self.is_signed,
        }
    }

    /// The value, if it is not negative and is the same on all inputs.
    pub fn as_constant(&self) -> Option<u128> {
        if self.sign() != FALSE || self.varying_bits() > 0 {
            return None;
        }
        let highest_first = self.bits.iter().rev();
        Some(highest_first.fold(0, |value, &bit| value << 1 | u128::from(bit == TRUE)))
    }

    /// How many of the bits depend on an input.
    pub fn varying_bits(&self) -> usize {
        let is_varying = |bit: &&Bit| **bit != TRUE && **bit != FALSE;
        self.bits.iter().filter(is_varying).count()
    }

    /// The bit that says whether the number is negative.
    pub fn sign(&self) -> Bit {
        match self.bits.last() {
            Some(&highest) if self.is_signed => highest,
            _ => FALSE,
        }
    }

    /// Converts as `as` does.
    pub fn cast(&self, layout: Layout) -> Number {
        let mut bits = self.bits.clone();
        bits.resize(layout.width, self.sign());
        Number {
            bits,
            is_signed: layout.is_signed,
        }
    }

    pub fn shift_left(&self, distance: usize) -> Number {
        let mut bits = vec![FALSE; distance];
        bits.extend(&self.bits);
        bits.truncate(self.bits.len());
        self.with_bits(bits)
    }

    pub fn shift_right(&self, distance: usize) -> Number {
        let mut bits: Vec<Bit> = self.bits.iter().copied().skip(distance).collect();
        bits.resize(self.bits.len(), self.sign());
        self.with_bits(bits)
    }

    fn with_bits(&self, bits: Vec<Bit>) -> Number {
        Number {
            bits,
            is_signed: self.is_signed,
        }
    }

    /// The same value with this many more bits, and a sign.
    fn widened(&self, more_bits: usize) -> Number {
        self.cast(Layout {
            width: self.bits.len() + more_bits,
            is_signed: true,
        })
    }
}

/// Both operands of an operation must have the same layout.
impl Diagram {
    pub fn bitwise(
        &mut self,
        left: &Number,
        right: &Number,
        operation: impl Fn(&mut Diagram, Bit, Bit) -> Bit,
    ) -> Number {
        let pairs = zip(&left.bits, &right.bits);
        left.with_bits(pairs.map(|(&a, &b)| operation(self, a, b)).collect())
    }

    pub fn invert(&mut self, number: &Number) -> Number {
        number.with_bits(number.bits.iter().map(|&bit| self.not(bit)).collect())
    }

    pub fn choose_number(&mut self, condition: Bit, if_true: &Number, if_false: &Number) -> Number {
        self.bitwise(if_true, if_false, |diagram, a, b| {
            diagram.choose(condition, a, b)
        })
    }

    pub fn differ(&mut self, left: &Number, right: &Number) -> Bit {
        let mut differ = FALSE;
        for bit in self.bitwise(left, right, Diagram::xor).bits {
            differ = self.or(bit, differ);
        }
        differ
    }

    pub fn less(&mut self, left: &Number, right: &Number) -> Bit {
        let mut is_less = FALSE;
        for (&a, &b) in zip(&left.bits, &right.bits) {
            let differ = self.xor(a, b);
            is_less = self.choose(differ, b, is_less);
        }
        let signs_differ = self.xor(left.sign(), right.sign());
        self.choose(signs_differ, left.sign(), is_less)
    }

    pub fn add(&mut self, left: &Number, right: &Number) -> Wrapped {
        let exact = self.sum(&left.widened(2), &right.widened(2), FALSE);
        self.wrap(&exact, left.layout())
    }

    pub fn subtract(&mut self, left: &Number, right: &Number) -> Wrapped {
        let inverse = self.invert(&right.widened(2));
        let exact = self.sum(&left.widened(2), &inverse, TRUE);
        self.wrap(&exact, left.layout())
    }

    pub fn multiply(&mut self, left: &Number, right: &Number) -> Wrapped {
        let more_bits = left.bits.len() + 1;
        let factor = left.widened(more_bits);
        let zero = Number::constant(0, factor.layout());
        let mut exact = zero.clone();
        for (position, &bit) in right.widened(more_bits).bits.iter().enumerate() {
            if bit != FALSE {
                let term = self.choose_number(bit, &factor.shift_left(position), &zero);
                exact = self.sum(&exact, &term, FALSE);
            }
        }
        self.wrap(&exact, left.layout())
    }

    /// Long division. Neither operand may be negative, and the divisor must not be zero.
    pub fn divide(&mut self, dividend: &Number, divisor: &Number) -> Division {
        let layout = dividend.layout();
        let divisor = divisor.widened(2);
        let mut remainder = Number::constant(0, divisor.layout());
        let mut quotient = Number::constant(0, layout);
        let highest_first = dividend.bits.iter().enumerate().rev();
        for (position, &bit) in highest_first.skip_while(|(_, bit)| **bit == FALSE) {
            remainder = remainder.shift_left(1);
            remainder.bits[0] = bit;
            let is_short = self.less(&remainder, &divisor);
            let reduced = self.subtract(&remainder, &divisor).value;
            remainder = self.choose_number(is_short, &remainder, &reduced);
            quotient.bits[position] = self.not(is_short);
        }
        Division {
            quotient,
            remainder: remainder.cast(layout),
        }
    }

    fn sum(&mut self, left: &Number, right: &Number, mut carry: Bit) -> Number {
        let mut bits = Vec::new();
        for (&a, &b) in zip(&left.bits, &right.bits) {
            let differ = self.xor(a, b);
            bits.push(self.xor(differ, carry));
            carry = self.choose(differ, carry, a);
        }
        left.with_bits(bits)
    }

    fn wrap(&mut self, exact: &Number, layout: Layout) -> Wrapped {
        let value = exact.cast(layout);
        let overflows = self.differ(exact, &value.cast(exact.layout()));
        Wrapped { value, overflows }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds each operation to Rust's own, for one type.
    macro_rules! check_type {
        ($integer:ty, $random:expr) => {
            let layout = Layout {
                width: <$integer>::BITS as usize,
                is_signed: <$integer>::MIN != 0,
            };
            let number = |value: $integer| Number::constant(value as u128, layout);
            let same = |found: Wrapped, (value, overflows): ($integer, bool)| {
                found.value == number(value) && (found.overflows == TRUE) == overflows
            };
            let mut diagram = Diagram::new();
            for _ in 0..500 {
                let a = $random.u8(..) as $integer;
                let b = $random.u8(..) as $integer >> $random.u8(..8);
                let (left, right) = (number(a), number(b));
                assert!(same(diagram.add(&left, &right), a.overflowing_add(b)));
                assert!(same(diagram.subtract(&left, &right), a.overflowing_sub(b)));
                assert!(same(diagram.multiply(&left, &right), a.overflowing_mul(b)));
                assert_eq!(diagram.less(&left, &right) == TRUE, a < b);
                assert_eq!(left.shift_left(3), number(a << 3));
                assert_eq!(left.shift_right(3), number(a >> 3));
                if a > 0 && b > 0 {
                    let division = diagram.divide(&left, &right);
                    assert_eq!(division.quotient, number(a / b));
                    assert_eq!(division.remainder, number(a % b));
                }
            }
        };
    }

    #[test]
    fn each_operation_gives_what_rust_gives() {
        let mut random = fastrand::Rng::with_seed(0);
        check_type!(u8, random);
        check_type!(i8, random);
    }
}
