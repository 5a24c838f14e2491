//! The messages that the parts of mutest send to each other. Each is defined once, here.
//!
//! | From | To | Module |
//! |---|---|---|
//! | the user's source | the macro and the runner | `markers`, `test_code`, `noise` |
//! | the runner | the macro | `plan`, `declarations`, `constants` |
//! | the macro | the runner | `listing`, `question` |
//! | the runner | a test process | `instructions` |
//! | a test process | the runner | `event`, and to explain survivors `inspect` |
//! | `cargo mutest suggest` | a test process, and back | `search` |
//!
//! Nothing here is a stable interface.

#[cfg(feature = "compile-time")]
pub mod constants;
#[cfg(feature = "compile-time")]
pub mod declarations;
#[cfg(feature = "run-time")]
pub mod event;
#[cfg(feature = "run-time")]
pub mod inspect;
#[cfg(feature = "run-time")]
pub mod instructions;
#[cfg(feature = "compile-time")]
pub mod json;
#[cfg(feature = "compile-time")]
pub mod listing;
#[cfg(feature = "markers")]
pub mod markers;
#[cfg(feature = "compile-time")]
pub mod noise;
pub mod operators;
#[cfg(feature = "compile-time")]
pub mod plan;
#[cfg(feature = "compile-time")]
pub mod question;
#[cfg(feature = "run-time")]
pub mod search;
#[cfg(feature = "markers")]
pub mod test_code;
#[cfg(any(feature = "run-time", feature = "compile-time"))]
pub mod value;
#[cfg(feature = "run-time")]
mod words;

/// The name under which the runner hands rustc the attribute that instruments, and the `--cfg`
/// that marks such a build.
pub const ATTRIBUTE: &str = "__mutest_attribute";

/// This crate's sources, for the runner, which compiles this crate with the user's toolchain.
#[cfg(feature = "sources")]
pub static SOURCES: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
