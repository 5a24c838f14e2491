//! The arguments of the macros that are known to take plain expressions.

use super::{Place, Walker};
use crate::syntax;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Pat, Result, Token};

/// Their arguments are messages, checks of the programmer's own assumptions, or not code at all.
const LEFT_ALONE: [&str; 20] = [
    "addr_of",
    "addr_of_mut",
    "panic",
    "unreachable",
    "todo",
    "unimplemented",
    "assert",
    "assert_eq",
    "assert_ne",
    "anyhow",
    "format_err",
    "eyre",
    "stringify",
    "concat",
    "cfg",
    "env",
    "option_env",
    "include_str",
    "include_bytes",
    "line",
];

impl Walker<'_> {
    pub(super) fn macro_call(&mut self, call: &mut Macro) {
        let name = syntax::last_name(&call.path);
        let arguments = call.tokens.clone();
        let path = syntax::text(&call.path);
        let is_skipped = self
            .plan
            .skip_macros
            .iter()
            .map(|skip| skip.trim_end_matches('!'))
            .any(|skip| skip == name || skip == path);
        let walked = match name.as_str() {
            _ if syntax::is_logging_macro(&call.path) || LEFT_ALONE.contains(&name.as_str()) => return,
            _ if is_skipped => None,
            "vec" => self.elements(arguments).ok(),
            "format" | "format_args" | "print" | "println" => self.formatted(arguments, 1).ok(),
            "write" | "writeln" => self.formatted(arguments, 2).ok(),
            "matches" => self.matched(arguments).ok(),
            "ensure" => self.ensured(arguments).ok(),
            _ => None,
        };
        self.unit.has_hidden_returns |= walked.is_none();
        match walked {
            Some(arguments) => call.tokens = arguments,
            None if !is_skipped && name != "bail" && has_operators(&call.tokens) => {
                let note = format!("the arguments of `{name}!` run as written");
                self.unit.notes.push((call.bang_token.span, note));
            }
            None => {}
        }
    }

    fn elements(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let brackets = proc_macro2::Group::new(proc_macro2::Delimiter::Bracket, arguments.clone());
        Ok(match syn::parse2(quote!(#brackets))? {
            Expr::Repeat(mut repeat) => {
                self.expr(&mut repeat.expr, Place::default());
                self.expr(&mut repeat.len, Place::default());
                let (value, length) = (repeat.expr, repeat.len);
                quote!(#value; #length)
            }
            array if self.is_left_alone(&array) => arguments,
            _ => self.formatted(arguments, 0)?,
        })
    }

    /// The first `fixed` arguments are a destination and a format string.
    fn formatted(&mut self, arguments: TokenStream, fixed: usize) -> Result<TokenStream> {
        let mut arguments = list(arguments)?;
        for argument in arguments.iter_mut().skip(fixed) {
            match argument {
                Expr::Assign(named) => self.expr(&mut named.right, Place::default()),
                _ => self.expr(argument, Place::default()),
            }
        }
        Ok(quote!(#arguments))
    }

    fn matched(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let parser = |input: ParseStream<'_>| {
            let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let keyword: Option<Token![if]> = input.parse()?;
            let guard: Option<Expr> = keyword.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, keyword, guard))
        };
        let (mut value, mut pattern, keyword, mut guard) = parser.parse2(arguments)?;
        self.expr(&mut value, Place::default());
        self.pattern(&mut pattern);
        guard.iter_mut().for_each(|guard| self.condition(guard, Place::default()));
        Ok(quote!(#value, #pattern #keyword #guard))
    }

    fn ensured(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut arguments = list(arguments)?;
        // With no message of its own, `ensure!` quotes its condition.
        let is_quoted = arguments.len() == 1;
        if let Some(condition) = arguments.first_mut() {
            self.fixed_if(is_quoted, |this| this.condition(condition, Place::default()));
        }
        Ok(quote!(#arguments))
    }
}

fn list(arguments: TokenStream) -> Result<Punctuated<Expr, Token![,]>> {
    Punctuated::parse_terminated.parse2(arguments)
}

fn has_operators(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Punct(sign) => "+-*/%<>|^=".contains(sign.as_char()),
        TokenTree::Group(group) => has_operators(&group.stream()),
        _ => false,
    })
}
