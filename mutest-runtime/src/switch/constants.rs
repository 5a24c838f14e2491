//! The handles that take the place of switched constants, and the macros through which they are read.
//!
//! Uses are rewritten by their names alone, so a rewritten name may turn out to mean an ordinary
//! constant. The methods of a handle take precedence over those of [`Unswitched`], which leave
//! every other value as it is.

/// Stands for a `const` of type `T`. `KEY` makes a compiler error say which constant it is about.
pub struct MutestSwitchedConst<T: 'static, const KEY: u64>(pub fn() -> &'static T);

/// Stands for a `static` of type `T`. Each mutant has a static of its own.
pub struct MutestSwitchedStatic<T: 'static, const KEY: u64>(pub fn() -> &'static T);

impl<T, const KEY: u64> MutestSwitchedConst<T, KEY> {
    #[inline]
    pub fn __mutest_value(self) -> T {
        // SAFETY: the reference is to the value of a `const`, and every use of a `const` is a
        // bitwise copy of that value.
        unsafe { std::ptr::read((self.0)()) }
    }

    #[inline]
    pub fn __mutest_place(&self) -> &'static T {
        (self.0)()
    }
}

impl<T, const KEY: u64> MutestSwitchedStatic<T, KEY> {
    #[inline]
    pub fn __mutest_place(&self) -> &'static T {
        (self.0)()
    }
}

/// Lets any value be read as a handle is.
pub trait Unswitched: Sized {
    #[inline(always)]
    fn __mutest_value(self) -> Self {
        self
    }

    #[inline(always)]
    fn __mutest_place(&self) -> &Self {
        self
    }
}

impl<T> Unswitched for T {}

/// The value of a constant.
#[doc(hidden)]
#[macro_export]
macro_rules! mutest_constant_value {
    ($constant:expr) => {{
        use $crate::switch::Unswitched as _;
        $constant.__mutest_value()
    }};
}

/// A reference to the value of a constant or a static.
#[doc(hidden)]
#[macro_export]
macro_rules! mutest_constant_place {
    ($constant:expr) => {{
        use $crate::switch::Unswitched as _;
        (&$constant).__mutest_place()
    }};
}
