//! Writes the code that shows a function's arguments and result to the runner, for the pass that
//! explains survivors. That code needs no trait bound on any type, and changes no inference.

use crate::instrument::syntax::mentions;
use proc_macro2::{Span, TokenStream};
use quote::{quote_spanned, ToTokens};
use syn::{FnArg, Pat, ReturnType, Signature, Type};

/// The keywords of the items that can give a type's name another meaning inside a body.
const SHADOWING_KEYWORDS: [&str; 6] = ["use", "struct", "enum", "type", "mod", "trait"];

/// What a function can show of its calls.
pub struct Inspection {
    /// The parameters that have plain names, `self` among them.
    arguments: Vec<TokenStream>,
    /// The type of some parameter has a `mut` in it, so a call may change that argument.
    may_change_arguments: bool,
    /// The result's type, if it can be written again inside the body.
    result_type: Option<TokenStream>,
    is_async: bool,
}

impl Inspection {
    pub fn of(signature: &Signature, body: &TokenStream) -> Inspection {
        Inspection {
            arguments: signature.inputs.iter().filter_map(plain_name).collect(),
            may_change_arguments: signature.inputs.iter().any(has_mutable_type),
            result_type: repeatable_result_type(signature, body),
            is_async: signature.asyncness.is_some(),
        }
    }

    pub fn shows_result(&self) -> bool {
        self.result_type.is_some()
    }

    /// The statements that show the arguments as a call begins. `gate` is that of the whole body.
    pub fn entry(&self, gate: &TokenStream, span: Span) -> TokenStream {
        let names = self.arguments.iter().map(ToString::to_string);
        let values = self.arguments.iter().map(|name| shown_value(name, span));
        let may_change = self.may_change_arguments;
        let enter = if self.is_async {
            quote_spanned!(span=> enter_async)
        } else {
            quote_spanned!(span=> enter)
        };
        quote_spanned! {span=>
            let __mutest_frame;
            if #gate && ::__mutest::switch::inspect::is_on() {
                __mutest_frame = ::__mutest::switch::inspect::#enter(
                    &__MUTEST,
                    #may_change,
                    &[#((#names, #values)),*]
                );
            }
        }
    }

    /// An expression that shows the value of `block` as the function's result, and gives it.
    pub fn exit(&self, block: TokenStream, gate: &TokenStream, span: Span) -> TokenStream {
        let result_type = &self.result_type;
        let value = shown_value(&quote_spanned!(span=> __mutest_result), span);
        quote_spanned! {span=>
            match ::__mutest::switch::inspect::typed::<#result_type>(#block) {
                __mutest_result => {
                    if #gate { ::__mutest::switch::inspect::returned(&__MUTEST, #value); }
                    __mutest_result
                }
            }
        }
    }
}

/// An expression that gives the runtime a view of a variable, whether or not its type is `Debug`.
pub fn shown_value(variable: &impl ToTokens, span: Span) -> TokenStream {
    quote_spanned!(span=> ::__mutest::switch::inspect::See(&#variable).see())
}

/// The name of a parameter, unless it is a pattern or has an attribute, which could be a `cfg`.
fn plain_name(parameter: &FnArg) -> Option<TokenStream> {
    match parameter {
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
    }
}

fn has_mutable_type(parameter: &FnArg) -> bool {
    let written = match parameter {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    };
    mentions(&written.to_token_stream(), &|word| word == "mut")
}

/// The function's result type, if the same tokens name the same type inside the body.
fn repeatable_result_type(signature: &Signature, body: &TokenStream) -> Option<TokenStream> {
    let ReturnType::Type(_, written) = &signature.output else {
        return None;
    };
    let tokens = written.to_token_stream();
    let is_nameable =
        !matches!(**written, Type::Never(_)) && !mentions(&tokens, &|word| word == "impl");
    let may_be_shadowed = mentions(body, &|word| SHADOWING_KEYWORDS.contains(&word));
    (is_nameable && !may_be_shadowed).then_some(tokens)
}
