//! Wraps the mutants that no build has compiled yet, so that a compile error names its mutant.
//!
//! The wrapper is a macro, and a macro changes the locations that panics report. A build that
//! contains a wrapper is therefore only checked for errors, and never run.

use super::Writer;
use crate::instrument::unit::BODY;
use crate::tokens::{is_sign, regroup};
use mutest_protocol::listing::{Switch, HALT, UNCHECKED};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned, ToTokens};

/// A function with a deliberate type error, which ends the build before rustc generates code.
pub(super) fn halt() -> TokenStream {
    let name = format_ident!("{HALT}");
    quote!(fn #name() { struct #name; let _: #name = (); })
}

impl Writer<'_> {
    /// Puts the code of an unchecked mutant in a macro that is named for the mutant. With each
    /// error, rustc names the macro in which it arose.
    pub(super) fn named_if_unchecked(&self, switch: Switch, code: TokenStream) -> TokenStream {
        if !switch.is_unchecked {
            return code;
        }
        let name = format_ident!("{UNCHECKED}{:016x}_{}", self.layout.key, switch.variant);
        // The code takes its edition from the macro's definition, so that must be the user's.
        let span = self.unit.nodes[BODY].span;
        let code = escape_dollars(code, span);
        quote_spanned! {span=>
            {
                macro_rules! #name { ($__mutest_dollar:tt) => { (#code) } }
                #name!($)
            }
        }
    }
}

/// Replaces each `$` by the wrapper's parameter, whose argument is a `$`. The code may define a
/// macro of its own, and the wrapper must not take that macro's variables for its own.
fn escape_dollars(tokens: TokenStream, span: Span) -> TokenStream {
    if !tokens.to_string().contains('$') {
        return tokens;
    }
    let escaped = tokens.into_iter().map(|token| match &token {
        TokenTree::Group(group) => {
            let contents = escape_dollars(group.stream(), span);
            regroup(group, contents).into_token_stream()
        }
        _ if is_sign(&token, '$') => quote_spanned!(span=> $__mutest_dollar),
        _ => token.into(),
    });
    escaped.collect()
}
