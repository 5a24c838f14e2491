//! The arguments of the macros that are known to take plain expressions.

use super::{select, Form, Place, Walker};
use crate::instrument::operators::format;
use crate::instrument::operators::pattern::Arms;
use crate::instrument::syntax;
use crate::ordinary::regroup;
use mutest_protocol::declarations::Type;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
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
            _ if syntax::is_logging_macro(&call.path) || LEFT_ALONE.contains(&name.as_str()) => {
                return
            }
            _ if is_skipped => None,
            "vec" => self.elements(arguments).ok(),
            "format" | "format_args" | "print" | "println" => {
                self.formatted(arguments, 1, name == "format").ok()
            }
            "write" | "writeln" => self.formatted(arguments, 2, false).ok(),
            "matches" => self.matched(arguments).ok(),
            "ensure" => self.ensured(arguments).ok(),
            "ready" | "try_ready" | "try" | "r#try" | "tri" | "join" | "try_join" | "pin" => {
                self.named(&name, |this| this.formatted(arguments, 0, false))
            }
            "bail" => self.named(&name, |this| this.failure(arguments)),
            "select" | "select_biased" => self.named(&name, |this| this.selected(arguments)),
            "cfg_if" => self.named(&name, |this| this.configured(arguments)),
            _ => None,
        };
        const PLAIN: [&str; 9] = [
            "vec",
            "format",
            "format_args",
            "print",
            "println",
            "write",
            "writeln",
            "matches",
            "ensure",
        ];
        self.unit.has_hidden_returns |= walked.is_none() || !PLAIN.contains(&name.as_str());
        match walked {
            Some(arguments) => call.tokens = arguments,
            None if !is_skipped && name != "bail" && has_operators(&call.tokens) => {
                let note = format!("the arguments of `{name}!` run as written");
                self.unit.notes.push((call.bang_token.span, note));
            }
            None => {}
        }
    }

    fn named(
        &mut self,
        name: &str,
        visit: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Option<TokenStream> {
        let mut walked = None;
        self.inside(
            |around| around.macros += &format!("{name}!"),
            |this| walked = visit(this).ok(),
        );
        walked
    }

    /// An error, or the format and the arguments of its message.
    fn failure(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut arguments = list(arguments)?;
        let is_text = matches!(arguments.first(), Some(Expr::Lit(_)));
        for argument in arguments.iter_mut().filter(|_| !is_text) {
            self.message_if(true, |this| {
                this.expr(argument, Place::value(Type::default()))
            });
        }
        Ok(quote!(#arguments))
    }

    fn selected(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let (front, branches) = select::branches.parse2(arguments)?;
        let mut output = front;
        for select::Branch {
            head,
            mut future,
            mut guard,
            mut handler,
        } in branches
        {
            // `futures::select!` tells a future's name from other code, and takes it by reference.
            future
                .iter_mut()
                .filter(|future| !matches!(future, Expr::Path(_)))
                .for_each(|future| self.expr(future, Place::default()));
            guard
                .iter_mut()
                .for_each(|guard| self.condition(guard, Place::default()));
            let extent = self.locate(&quote!(#handler));
            let place = Place {
                is_root: true,
                ..Place::value(Type::default())
            };
            self.inside(
                |around| around.branch = extent,
                |this| this.marked(&mut handler, |this, handler| this.expr(handler, place)),
            );
            let guard = guard.map(|guard| quote!(, if #guard));
            output.extend(quote!(#head #future #guard => #handler,));
        }
        Ok(output)
    }

    /// `cfg_if!` among statements. Only the branch that is compiled is walked.
    fn configured(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut tokens: Vec<TokenTree> = arguments.into_iter().collect();
        let mut holds = true;
        for token in &mut tokens {
            let TokenTree::Group(group) = token else {
                continue;
            };
            if group.delimiter() == Delimiter::Bracket {
                holds = self.keeps(&syn::Attribute::parse_outer.parse2(quote!(# #group))?);
            } else if std::mem::replace(&mut holds, true) {
                let mut block: syn::Block = syn::parse2(quote!(#group))?;
                self.branch(&mut block, &Place::default());
                let statements = block.stmts;
                *group = regroup(group, quote!(#(#statements)*));
                break;
            }
        }
        Ok(tokens.into_iter().collect())
    }

    fn elements(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let brackets = proc_macro2::Group::new(Delimiter::Bracket, arguments.clone());
        Ok(match syn::parse2(quote!(#brackets))? {
            Expr::Repeat(mut repeat) => {
                self.expr(&mut repeat.expr, Place::default());
                self.expr(&mut repeat.len, Place::default());
                let (value, length) = (repeat.expr, repeat.len);
                quote!(#value; #length)
            }
            array if self.is_left_alone(&array) => arguments,
            _ => self.formatted(arguments, 0, false)?,
        })
    }

    /// The first `fixed` arguments are a destination and a format string. `is_kept` says that the text is a value.
    fn formatted(
        &mut self,
        arguments: TokenStream,
        fixed: usize,
        is_kept: bool,
    ) -> Result<TokenStream> {
        let mut arguments = list(arguments)?;
        let speculates = self.around.speculates && !(self.around.is_message && fixed > 0);
        let destination = if is_kept {
            format::Destination::Value
        } else {
            format::Destination::Output
        };
        let text = arguments.first().filter(|_| is_kept).cloned();
        let visit = |this: &mut Self| {
            if let Some(template) = fixed
                .checked_sub(1)
                .and_then(|at| arguments.iter_mut().nth(at))
            {
                if let Some(hole) = this.speculated(
                    Form::Fixed,
                    &*template,
                    quote!(#template),
                    format::changes(template, destination),
                ) {
                    *template = Expr::Verbatim(hole);
                }
            }
            for (index, argument) in arguments.iter_mut().skip(fixed).enumerate() {
                let argument = match argument {
                    Expr::Assign(named) => &mut named.right,
                    other => other,
                };
                let (blanked, written) = (
                    text.as_ref()
                        .and_then(|text| format::argument(text, index, argument)),
                    quote!(#argument),
                );
                this.expr(argument, Place::default());
                if let Some(hole) =
                    this.speculated(Form::Fixed, &*argument, written, Vec::from_iter(blanked))
                {
                    *argument = Expr::Verbatim(hole);
                }
            }
        };
        self.inside(|around| around.speculates = speculates, visit);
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
        let (of, changes) = (
            self.types.of(&value),
            Arms::of_test(&pattern, &self.types).changes(0),
        );
        self.expr(&mut value, Place::default());
        self.scoped(|this| {
            this.types.bind(&pattern, &of);
            this.refutable(&mut pattern, changes);
            guard
                .iter_mut()
                .for_each(|guard| this.condition(guard, Place::default()));
        });
        Ok(quote!(#value, #pattern #keyword #guard))
    }

    fn ensured(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut arguments = list(arguments)?;
        // With no message of its own, `ensure!` quotes its condition.
        let is_quoted = arguments.len() == 1;
        if let Some(condition) = arguments.first_mut() {
            self.fixed_if(is_quoted, |this| {
                this.condition(condition, Place::default())
            });
        }
        if let Some(error) = arguments
            .iter_mut()
            .nth(1)
            .filter(|error| !matches!(error, Expr::Lit(_)))
        {
            let walked = self.named("ensure", |this| this.failure(quote!(#error)));
            *error = Expr::Verbatim(walked.unwrap_or_else(|| quote!(#error)));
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
