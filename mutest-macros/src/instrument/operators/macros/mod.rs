//! `macro` changes the arguments of the macros that the other operators do not enter.
//!
//! ```text
//! params![id, -cents]        →  params![id, cents]
//! dec!(39.00)                →  dec!(39.01),  dec!(0)
//! json!({ "id": user.id })   →  json!({ })
//! ```
//!
//! The other operators propose most of these edits, and the walker gives them this family's name.
//! The files here say which macros are entered, and read their syntax.

pub mod decimal;
pub mod json;
mod kind;
pub mod list;
#[cfg(test)]
mod tests;

pub use kind::{is_named_in, Kind};

pub const NAME: &str = "macro";
