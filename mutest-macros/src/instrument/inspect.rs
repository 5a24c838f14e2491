//! The code that shows a function's arguments and result, for the pass that explains survivors.
//! It needs no bound of any type, and changes no inference.

use crate::instrument::syntax::mentions;
use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use syn::{FnArg, Pat, ReturnType, Signature, Type};

pub struct Shown {
    arguments: Vec<TokenStream>,
    may_change: bool,
    /// The result's type, if it can be written again inside the body.
    result: Option<TokenStream>,
}

impl Shown {
    /// The calls of an `async fn` do not nest, so nothing is shown of them.
    pub fn of(signature: &Signature, body: &TokenStream) -> Option<Shown> {
        let name = |input: &FnArg| match input {
            FnArg::Receiver(receiver) if receiver.attrs.is_empty() => {
                Some(receiver.self_token.to_token_stream())
            }
            FnArg::Typed(typed) if typed.attrs.is_empty() => match &*typed.pat {
                Pat::Ident(binding) if binding.subpat.is_none() => {
                    Some(binding.ident.to_token_stream())
                }
                _ => None,
            },
            _ => None,
        };
        let is_changeable = |input: &FnArg| {
            let (FnArg::Receiver(syn::Receiver { ty, .. }) | FnArg::Typed(syn::PatType { ty, .. })) =
                input;
            mentions(&ty.to_token_stream(), &|word| word == "mut")
        };
        let may_shadow = mentions(body, &|word| {
            ["use", "struct", "enum", "type", "mod", "trait"].contains(&word)
        });
        let result = match &signature.output {
            ReturnType::Type(_, kind) if !may_shadow && !matches!(**kind, Type::Never(_)) => {
                Some(kind.to_token_stream())
            }
            _ => None,
        };
        signature.asyncness.is_none().then(|| Shown {
            arguments: signature.inputs.iter().filter_map(name).collect(),
            may_change: signature.inputs.iter().any(is_changeable),
            result: result.filter(|kind| !mentions(kind, &|word| word == "impl")),
        })
    }

    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    /// `gate` is that of the whole body.
    pub fn entry(&self, gate: &TokenStream, span: Span) -> TokenStream {
        let (names, may_change) = (
            self.arguments.iter().map(ToString::to_string),
            self.may_change,
        );
        let values = self.arguments.iter().map(|name| seen(name, span));
        quote_spanned! {span=>
            let __mutest_frame;
            if #gate && ::__mutest::switch::inspect::is_on() {
                __mutest_frame = ::__mutest::switch::inspect::enter(&__MUTEST, #may_change, &[#((#names, #values)),*]);
            }
        }
    }

    /// `code` is a value that the function returns, and `braces` the span of the user's own.
    pub fn exit(
        &self,
        code: TokenStream,
        gate: &TokenStream,
        braces: Span,
        span: Span,
    ) -> TokenStream {
        let Some(kind) = &self.result else {
            return code;
        };
        // In a block, as in the body, a macro may give several statements, and temporaries follow the user's edition.
        let mut block = Group::new(Delimiter::Brace, code);
        block.set_span(braces);
        let value = seen(&quote_spanned!(span=> __mutest_result), span);
        quote_spanned! {span=>
            match ::__mutest::switch::inspect::typed::<#kind>(#block) {
                __mutest_result => {
                    if #gate { ::__mutest::switch::inspect::returned(&__MUTEST, #value); }
                    __mutest_result
                }
            }
        }
    }
}

fn seen(value: &impl ToTokens, span: Span) -> TokenStream {
    quote_spanned!(span=> ::__mutest::switch::inspect::See(&#value).see())
}

/// `operation` compares the bound operands under any operator.
pub fn comparison(
    node: usize,
    operands: [&syn::Ident; 2],
    operator: &str,
    operation: impl Fn(&str) -> TokenStream,
    span: Span,
) -> TokenStream {
    // Only the trait that the code itself uses is sure to be there.
    let tests = if operator.contains(['<', '>']) {
        vec![operation("<="), operation(">=")]
    } else {
        vec![operation("==")]
    };
    let (operands, is_equal) = (
        operands.map(|operand| seen(operand, span)),
        quote!(#((#tests))&&*),
    );
    quote_spanned! {span=>
        if ::__mutest::switch::inspect::is_on() {
            ::__mutest::switch::inspect::compared(&__MUTEST, #node, [#(#operands),*], #is_equal);
        }
    }
}
