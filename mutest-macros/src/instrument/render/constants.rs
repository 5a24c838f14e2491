//! Writes the handle that takes the place of a constant.
//!
//! The handle holds a function that picks one of several values. The compiler evaluates each of
//! them as a constant of its own, just as it would evaluate the plain edit.

use super::{generated_span, unchecked, Writer};
use crate::instrument::layout::Layout;
use crate::instrument::session::Session;
use crate::instrument::unit::{Unit, BODY};
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

/// A `const` or a `static`, as the user declared it.
pub struct Declaration<'a> {
    pub storage: Storage,
    pub ty: &'a syn::Type,
    pub value: &'a syn::Expr,
}

#[derive(Clone, Copy)]
pub enum Storage {
    Const,
    Static,
}

/// The `: Type = value` that makes the constant a handle, or `None` if it has no mutant to switch.
pub fn handle(
    unit: &Unit,
    layout: &Layout,
    session: &Session,
    declaration: &Declaration<'_>,
) -> Option<TokenStream> {
    let writer = Writer::new(unit, layout, &session.compilation);
    if writer.by_anchor.is_empty() {
        return None;
    }
    let span = generated_span(unit.nodes[BODY].span);
    let registration = writer.registration(span);
    let needs_halt = layout.has_unchecked() && session.claim_halt();
    let halt = needs_halt.then(unchecked::halt);
    let active_variant = writer.active_variant(BODY, span);
    let arms = writer.alternatives(BODY).into_iter().map(|alternative| {
        let variant = alternative.variant;
        let reference = declaration.reference_to(&alternative.code, span);
        quote_spanned!(span=> #variant => #reference)
    });
    let original = declaration.reference_to(declaration.value, span);

    let handle = match declaration.storage {
        Storage::Const => quote_spanned!(span=> ::__mutest::switch::MutestSwitchedConst),
        Storage::Static => quote_spanned!(span=> ::__mutest::switch::MutestSwitchedStatic),
    };
    let ty = declaration.ty;
    let key = layout.key;
    Some(quote_spanned! {span=>
        : #handle<#ty, #key> = #handle(|| {
            #registration
            use ::__mutest::switch as __mutest_switch;
            #halt
            match #active_variant { #(#arms,)* _ => #original }
        })
    })
}

impl Declaration<'_> {
    /// A block that evaluates `value` at compile time, and gives a `'static` reference to it.
    fn reference_to(&self, value: &impl quote::ToTokens, span: Span) -> TokenStream {
        let ty = self.ty;
        match self.storage {
            Storage::Const => quote_spanned! {span=>
                { const __MUTEST_VALUE: #ty = #value; const { &__MUTEST_VALUE } }
            },
            Storage::Static => quote_spanned! {span=>
                { static __MUTEST_VALUE: #ty = #value; &__MUTEST_VALUE }
            },
        }
    }
}
