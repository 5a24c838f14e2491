//! The attribute in a mutation run. Only the copy that `cargo mutest` compiles has this module.
//!
//! `items` finds the functions of the item, and takes each through these steps:
//!
//! 1. `walk` takes the body apart into a `unit::Unit`, and asks the `operators` for changes.
//! 2. `layout` decides which mutants are built, and which switch turns each one on.
//! 3. `listing` describes the mutants for the runner.
//! 4. `render` writes the body again, with its switches.
//!
//! At the end, `uses` has the item read its constants through their switches.

mod cfg;
mod change;
mod compiler;
#[cfg(test)]
mod harness;
mod identity;
mod inspect;
mod items;
mod layout;
mod listing;
mod nesting;
mod operators;
mod render;
mod session;
mod splice;
mod syntax;
mod types;
mod unit;
mod uses;
mod walk;

use crate::ordinary;
use proc_macro2::{Span, TokenStream};
use session::Session;

/// Returns the item with its switches, and lists its mutants for the runner.
pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let Some(session) = Session::current() else {
        return ordinary::expand(arguments, item);
    };
    let expansion = items::expand(session, arguments, item);
    let mut code = expansion.code;
    let path = &session.compilation.listing;
    if let Err(error) = listing::append(path, &expansion.listing) {
        let message = format!("mutest cannot write {}: {error}", path.display());
        code.extend(syn::Error::new(Span::call_site(), message).to_compile_error());
    }
    code
}
