//! Writes the handle that takes the place of a constant.
//!
//! The handle holds a function that picks one of several values. The compiler evaluates each of
//! them as a constant of its own, just as it would evaluate the plain edit. A copy of a table
//! for each of its rows would make the build's time grow with the square of their number. So of a
//! slice the compiler evaluates only the edited row, and the runtime puts that among the others.

use super::{generated_span, unchecked, Writer};
use crate::instrument::layout::{BuiltMutant, Layout};
use crate::instrument::session::Session;
use crate::instrument::unit::{Unit, BODY};
use proc_macro2::{Literal, Span, TokenStream};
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
    let arms = writer.mutants_at(BODY).iter().map(|mutant| {
        let variant = Literal::u32_unsuffixed(mutant.switch.variant);
        let reference = writer.reference_to_edited(mutant, declaration, span);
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
            let __mutest_original = #original;
            match #active_variant { #(#arms,)* _ => __mutest_original }
        })
    })
}

impl Writer<'_> {
    /// A block that gives a `'static` reference to the value which the constant has in a mutant.
    fn reference_to_edited(
        &self,
        mutant: &BuiltMutant<'_>,
        declaration: &Declaration<'_>,
        span: Span,
    ) -> TokenStream {
        let (Some(row), Some(row_type)) = (&mutant.proposal.row, declaration.row_type()) else {
            return declaration.reference_to(&self.alternative(mutant).code, span);
        };
        let index = row.index;
        let replacement = self.edited_row(mutant, row);
        // As in the table itself, and unlike in a call, a row here may borrow temporaries for ever.
        quote_spanned! {span=>
            {
                static __MUTEST_EDIT: ::__mutest::switch::RowEdit<#row_type> =
                    ::__mutest::switch::RowEdit {
                        index: #index,
                        replacement: #replacement,
                        table: ::__mutest::switch::EditedTable::new(),
                    };
                unsafe { __MUTEST_EDIT.apply(__mutest_original) }
            }
        }
    }
}

impl Declaration<'_> {
    /// `T`, if the declared type is `&[T]`.
    fn row_type(&self) -> Option<&syn::Type> {
        let syn::Type::Reference(reference) = self.ty else {
            return None;
        };
        match &*reference.elem {
            syn::Type::Slice(slice) if reference.mutability.is_none() => Some(&slice.elem),
            _ => None,
        }
    }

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
