//! Judges the expressions and patterns of a test by their syntax alone.

use crate::code::syntax::{Words, is_capitalised, macro_name};
use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::visit::Visit;
use syn::{Expr, ExprMethodCall, Macro, Pat, PatIdent};

/// Methods that show only a part of their receiver. The whole receiver is then worth observing.
const PARTIAL_VIEWS: [&str; 15] = [
    "is_ok",
    "is_err",
    "is_some",
    "is_none",
    "is_empty",
    "len",
    "count",
    "contains",
    "starts_with",
    "ends_with",
    "unwrap",
    "unwrap_err",
    "expect",
    "expect_err",
    "to_string",
];

pub fn is_partial_view(call: &ExprMethodCall) -> bool {
    PARTIAL_VIEWS.iter().any(|name| call.method == name)
}

/// Whether an expression only writes out data, as `Some(4)` and `"a".to_owned()` do. The value of
/// such an expression shows nothing of the code under test.
pub fn is_plain_data(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) | Expr::Struct(_) => true,
        Expr::Path(path) => {
            let last = path.path.segments.last();
            last.is_some_and(|segment| is_capitalised(&segment.ident))
        }
        Expr::Unary(unary) => is_plain_data(&unary.expr),
        Expr::Reference(reference) => is_plain_data(&reference.expr),
        Expr::Array(array) => array.elems.iter().all(is_plain_data),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_plain_data),
        Expr::Call(call) => is_plain_data(&call.func),
        Expr::MethodCall(call) => {
            let is_on_literal = matches!(*call.receiver, Expr::Lit(_));
            is_on_literal && call.args.is_empty() && call.turbofish.is_none()
        }
        Expr::Macro(call) => ["vec", "dec", "json"].contains(&macro_name(&call.mac).as_str()),
        _ => false,
    }
}

/// Whether an expression may call something that changes a variable.
pub fn may_have_effects(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) | Expr::Lit(_) => false,
        Expr::Index(element) => may_have_effects(&element.expr),
        Expr::Reference(reference) => may_have_effects(&reference.expr),
        Expr::Field(field) => may_have_effects(&field.base),
        Expr::Unary(unary) => may_have_effects(&unary.expr),
        Expr::MethodCall(call) if is_partial_view(call) => may_have_effects(&call.receiver),
        _ => true,
    }
}

/// The call of which an expression takes a field, as `insert(7).id` does.
pub fn without_field_access(expression: &Expr) -> &Expr {
    match expression {
        Expr::Field(field) => without_field_access(&field.base),
        _ => expression,
    }
}

/// Whether code with these words has an assertion or a `panic!`.
pub fn has_assertion(words: &Words) -> bool {
    words
        .iter()
        .any(|word| word.starts_with("assert") || word == "panic")
}

/// The first argument of a call of `matches!`.
pub fn matched_value(call: &Macro) -> Option<Expr> {
    let parse_first = |input: ParseStream<'_>| -> syn::Result<Expr> {
        let value = input.parse()?;
        let _pattern: TokenStream = input.parse()?;
        Ok(value)
    };
    call.parse_body_with(parse_first).ok()
}

/// The variables that a pattern binds.
#[derive(Default)]
pub struct BoundNames {
    pub all: Words,
    /// The variables that are bound with `mut`.
    pub mutable: Words,
}

impl BoundNames {
    pub fn of(pattern: &Pat) -> BoundNames {
        let mut names = BoundNames::default();
        names.visit_pat(pattern);
        names
    }
}

impl Visit<'_> for BoundNames {
    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        self.all.insert(binding.ident.to_string());
        if binding.mutability.is_some() {
            self.mutable.insert(binding.ident.to_string());
        }
    }
}
