//! The `#[mutate]` attribute. Use it through `mutest-runtime`.
//!
//! In an ordinary build it checks its markers and removes them (`ordinary`). Under `cargo mutest`
//! it finds the functions of its item (`items`), asks each operator for changes (`walk`,
//! `operators`), decides how to switch each one (`layout`), writes the switches (`render`), and
//! tells the runner what it made (`listing`).

mod cfg;
mod change;
mod items;
mod layout;
mod listing;
mod markers;
mod names;
mod nesting;
mod operators;
mod ordinary;
mod render;
mod session;
mod syntax;
mod walk;

use proc_macro::TokenStream;

/// Opts a function, `impl`, `trait` or inline `mod` in to mutation testing, with all inside it.
///
/// `#[mutate(skip)]` takes an item, a statement or a match arm out again, and
/// `#[mutate(skip(arithmetic, literal))]` takes out some operators. Each accepts `reason = ".."`.
///
/// Outside `cargo mutest` the item comes back unchanged, less the skip markers.
#[proc_macro_attribute]
pub fn mutate(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (arguments, item) = (arguments.into(), item.into());
    match session::Session::current() {
        Some(session) => items::expand(&session, arguments, item).into(),
        None => ordinary::expand(arguments, item).into(),
    }
}
