//! The attribute in a mutation run. Only the copy that `cargo mutest` compiles has this module.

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
mod syntax;
mod types;
mod walk;

use crate::ordinary;
use proc_macro2::{Span, TokenStream};
use session::Session;

/// Returns the item with its switches, and lists its mutants for the runner.
pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let Some(session) = Session::current() else {
        return ordinary::expand(arguments, item);
    };
    let mut lines = Vec::new();
    let mut code = items::expand(&session, arguments, item, &mut lines);
    for line in &lines {
        if let Err(message) = session.list(line) {
            code.extend(syn::Error::new(Span::call_site(), message).to_compile_error());
        }
    }
    code
}
