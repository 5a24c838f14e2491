//! Answers questions about code from its syntax alone, with no knowledge of types.

mod attributes;
mod evaluation;
mod inference;
mod noise;
mod precedence;

pub use attributes::{attributes, statement_attributes};
pub use evaluation::{
    assigns_on_one_path, has_let, is_fixed_place, is_place, looks_constant, makes_no_call,
    runs_no_code,
};
pub use inference::{is_consumer, is_iterator, leaves_type_open};
pub use noise::{
    gives_error_message, is_assertion_macro, is_capacity_name, is_error, is_logging_macro,
    is_macro_with_effects, is_size_hint, only_describes,
};
pub use precedence::Precedence;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, ExprCall, ExprMethodCall, Lit, Path, UnOp};

/// The code as text without spaces or line breaks, so that its layout does not matter.
pub fn text(node: impl ToTokens) -> String {
    let spaced = node.into_token_stream().to_string();
    spaced.replace([' ', '\n'], "")
}

/// The last name in a path: `max` for `std::cmp::max`.
pub fn last_name(path: &Path) -> String {
    match path.segments.last() {
        Some(last) => last.ident.to_string(),
        None => String::new(),
    }
}

/// The name before the last one in a path: `cmp` for `std::cmp::max`.
pub fn qualifier(path: &Path) -> Option<String> {
    let segment = path.segments.iter().rev().nth(1)?;
    Some(segment.ident.to_string())
}

/// The path of the function that is called, unless an expression computes the function.
pub fn callee(call: &ExprCall) -> Option<&Path> {
    match &*call.func {
        Expr::Path(function) => Some(&function.path),
        _ => None,
    }
}

/// Whether the method that is called has one of these names.
pub fn calls_one_of(call: &ExprMethodCall, names: &[&str]) -> bool {
    names.contains(&call.method.to_string().as_str())
}

/// The expression without the parentheses around it.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// Whether any name or keyword in the tokens, at any depth, is a wanted one.
pub fn mentions(tokens: &TokenStream, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(name) => is_wanted(&name.to_string()),
        TokenTree::Group(group) => mentions(&group.stream(), is_wanted),
        _ => false,
    })
}

/// Whether the tokens, at any depth, call a macro of one of these names.
pub fn calls_macro(tokens: &TokenStream, names: &[&str]) -> bool {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    (0..tokens.len()).any(|index| match &tokens[index..] {
        [TokenTree::Group(group), ..] => calls_macro(&group.stream(), names),
        [TokenTree::Ident(name), TokenTree::Punct(bang), TokenTree::Group(_), ..] => {
            bang.as_char() == '!' && names.iter().any(|wanted| name == wanted)
        }
        _ => false,
    })
}

/// The literal that the expression is, if it is one.
pub fn literal(expr: &Expr) -> Option<&Lit> {
    match expr {
        Expr::Lit(literal) => Some(&literal.lit),
        _ => None,
    }
}

/// The value of a number literal, with its sign.
pub fn number(expr: &Expr) -> Option<f64> {
    match bare(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => int.base10_parse().ok(),
            Lit::Float(float) => float.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => Some(-number(&unary.expr)?),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[test]
    fn a_number_is_read_through_parentheses_and_signs() {
        assert_eq!(number(&parse_quote!(-(0x10))), Some(-16.0));
        assert_eq!(number(&parse_quote!(1_000.5f32)), Some(1000.5));
        assert_eq!(number(&parse_quote!(1 + 1)), None);
    }

    #[test]
    fn a_word_in_a_string_is_not_a_mention() {
        let is_cfg = |word: &str| word == "cfg";
        assert!(mentions(&quote::quote!(f([cfg!(unix)])), &is_cfg));
        assert!(!mentions(&quote::quote!(f("cfg")), &is_cfg));
    }
}
