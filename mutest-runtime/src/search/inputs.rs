//! The inputs that stand in for a test's literals.
//!
//! In a scenario, a literal such as `18` becomes `inputs.integer(0, 18)`. Each method takes the
//! position of its input, and ends the trial as invalid if the input there does not fit.

use mutest_protocol::search::{End, Input};

/// The inputs of one scenario, or of one alternative in it. They are never freed, since the
/// literals that they replace are `'static`.
#[derive(Clone, Copy)]
pub struct Inputs(&'static [Input]);

/// The types that an integer literal may have.
pub trait Integer: TryFrom<i128> {}

macro_rules! integers {
    ($($kind:ty)*) => { $(impl Integer for $kind {})* };
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The types that a floating-point literal may have.
pub trait Float {
    fn of(value: f64) -> Self;
}

impl Float for f64 {
    fn of(value: f64) -> f64 {
        value
    }
}

impl Float for f32 {
    fn of(value: f64) -> f32 {
        let narrowed = value as f32;
        if !narrowed.is_finite() {
            invalid()
        }
        narrowed
    }
}

/// Ends a trial whose input could not be written as source.
pub fn invalid() -> ! {
    std::panic::resume_unwind(Box::new(End::Invalid))
}

impl Inputs {
    pub(super) fn new(inputs: Vec<Input>) -> Inputs {
        Inputs(inputs.leak())
    }

    /// `_like` is a literal, so that the type is inferred as it was for the replaced one.
    pub fn integer<T: Integer>(self, position: usize, _like: T) -> T {
        let Some(&Input::Integer(value)) = self.0.get(position) else {
            invalid()
        };
        T::try_from(value).unwrap_or_else(|_| invalid())
    }

    pub fn float<T: Float>(self, position: usize, _like: T) -> T {
        let Some(&Input::Float(value)) = self.0.get(position) else {
            invalid()
        };
        T::of(value)
    }

    /// A number of a type such as `Decimal`, whose literals a macro makes. `_like` is such a literal.
    pub fn decimal<T: std::str::FromStr>(self, position: usize, _like: T) -> T {
        let digits = self.float(position, 0.0_f64).to_string();
        digits.parse().unwrap_or_else(|_| invalid())
    }

    pub fn text(self, position: usize) -> &'static str {
        let Some(Input::Text(value)) = self.0.get(position) else {
            invalid()
        };
        value
    }

    pub fn bytes(self, position: usize) -> &'static [u8] {
        let Some(Input::Bytes(value)) = self.0.get(position) else {
            invalid()
        };
        value
    }

    pub fn char(self, position: usize) -> char {
        let Some(&Input::Char(value)) = self.0.get(position) else {
            invalid()
        };
        value
    }

    /// The number of the chosen alternative, and the inputs of that alternative.
    pub fn choice(self, position: usize) -> (usize, Inputs) {
        let Some(Input::Choice(index, inputs)) = self.0.get(position) else {
            invalid()
        };
        (*index, Inputs(inputs))
    }

    /// The choice for each item of a list.
    pub fn list(self, position: usize) -> impl Iterator<Item = (usize, Inputs)> {
        let Some(Input::List(items)) = self.0.get(position) else {
            invalid()
        };
        (0..items.len()).map(|item| Inputs(items).choice(item))
    }

    /// A list whose items `item` makes from their choices.
    pub fn vec<T>(self, position: usize, item: impl FnMut((usize, Inputs)) -> T) -> Vec<T> {
        self.list(position).map(item).collect()
    }

    /// Like [`Inputs::vec`], in the place of a borrowed array.
    pub fn slice<'a, T>(self, position: usize, item: impl FnMut((usize, Inputs)) -> T) -> &'a [T] {
        self.vec(position, item).leak()
    }
}
