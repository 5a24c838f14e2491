//! Opt code in to mutation testing with `cargo mutest`.
//!
//! ```
//! use mutest_runtime::mutate;
//!
//! #[mutate]
//! pub fn is_adult(age: u32) -> bool {
//!     age >= 18
//! }
//! # assert!(is_adult(18));
//! ```
//!
//! An ordinary build gets the item back as written and links none of this crate's code.
//! `cargo mutest` compiles its own copy of the registry and the switch, and links that.
#![cfg_attr(not(feature = "switch"), no_std)]

#[cfg(feature = "attribute")]
pub use mutest_macros::mutate;

/// Opts in the module whose file holds this line, and its submodules.
///
/// It stands in for `#[mutate] mod pricing;`, which stable Rust rejects.
///
/// ```
/// mutest_runtime::mutate_module!();
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! mutate_module {
    () => {};
    ($($unexpected:tt)+) => {
        compile_error!("`mutate_module!()` takes no arguments; put `#[mutate(skip)]` on the items to leave out");
    };
}

#[cfg(feature = "switch")]
#[doc(hidden)]
#[clippy::msrv = "1.85"]
pub mod search;
#[cfg(feature = "switch")]
#[doc(hidden)]
#[clippy::msrv = "1.85"]
pub mod switch;

/// This crate's sources, for the runner, which compiles this crate with the user's toolchain.
#[cfg(feature = "sources")]
#[doc(hidden)]
pub static SOURCES: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
