//! The switches that stand in for a test's literals.

use mutest_protocol::search::{End, Input};

/// The inputs of one scenario, or of one alternative in it. Like literals, they live for ever.
#[derive(Clone, Copy)]
pub struct Inputs(&'static [Input]);

pub trait Integer: TryFrom<i128> {}

macro_rules! integers {
    ($($kind:ty)*) => { $(impl Integer for $kind {})* };
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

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
        Some(value as f32)
            .filter(|value| value.is_finite())
            .unwrap_or_else(|| invalid())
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

    /// `_like` is a literal, so that the type is inferred as it was for the one that this replaces.
    pub fn integer<T: Integer>(self, at: usize, _like: T) -> T {
        let Some(&Input::Integer(value)) = self.0.get(at) else {
            invalid()
        };
        T::try_from(value).unwrap_or_else(|_| invalid())
    }

    pub fn float<T: Float>(self, at: usize, _like: T) -> T {
        let Some(&Input::Float(value)) = self.0.get(at) else {
            invalid()
        };
        T::of(value)
    }

    pub fn text(self, at: usize) -> &'static str {
        let Some(Input::Text(value)) = self.0.get(at) else {
            invalid()
        };
        value
    }

    pub fn bytes(self, at: usize) -> &'static [u8] {
        let Some(Input::Bytes(value)) = self.0.get(at) else {
            invalid()
        };
        value
    }

    pub fn char(self, at: usize) -> char {
        let Some(&Input::Char(value)) = self.0.get(at) else {
            invalid()
        };
        value
    }

    pub fn choice(self, at: usize) -> (usize, Inputs) {
        let Some(Input::Choice(index, inputs)) = self.0.get(at) else {
            invalid()
        };
        (*index, Inputs(inputs))
    }

    pub fn list(self, at: usize) -> impl Iterator<Item = (usize, Inputs)> {
        let Some(Input::List(items)) = self.0.get(at) else {
            invalid()
        };
        (0..items.len()).map(|at| Inputs(items).choice(at))
    }

    pub fn vec<T>(self, at: usize, item: impl FnMut((usize, Inputs)) -> T) -> Vec<T> {
        self.list(at).map(item).collect()
    }

    pub fn slice<'a, T>(self, at: usize, item: impl FnMut((usize, Inputs)) -> T) -> &'a [T] {
        self.vec(at, item).leak()
    }
}
