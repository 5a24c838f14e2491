//! Walks the arguments of the macros that are known to take plain expressions, and puts switches
//! among them. Any other macro goes to `macro_arguments`.

use super::nodes::Written;
use super::select::Select;
use super::{statements_of, Walker};
use crate::instrument::change::{Change, Width};
use crate::instrument::operators::format::{self, Destination};
use crate::instrument::operators::macros::is_named_in;
use crate::instrument::operators::state::padding;
use crate::instrument::operators::Place;
use crate::instrument::syntax;
use crate::instrument::unit::{Form, Note};
use crate::tokens::regroup;
use mutest_protocol::declarations::Type;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Block, Expr, Macro, Pat, Result, Token};

/// The arguments of these macros are messages, checks of the programmer's own assumptions, or not
/// code at all.
const IGNORED: [&str; 20] = [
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

/// The signs which suggest that a macro's arguments hold code worth mutating.
const OPERATOR_SIGNS: &str = "+-*/%<>|^=";

/// The kinds of macro whose arguments can be walked.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Vec,
    /// `format!`, whose text is a value.
    Format,
    /// A format string and its arguments, for output.
    Print,
    /// A destination, a format string and its arguments.
    Write,
    Matches,
    Ensure,
    Bail,
    /// A list of expressions, as in `ready!` and `join!`.
    Expressions,
    Select,
    CfgIf,
}

impl Kind {
    fn of(name: &str) -> Option<Kind> {
        Some(match name {
            "vec" => Kind::Vec,
            "format" => Kind::Format,
            "format_args" | "print" | "println" => Kind::Print,
            "write" | "writeln" => Kind::Write,
            "matches" => Kind::Matches,
            "ensure" => Kind::Ensure,
            "bail" => Kind::Bail,
            "ready" | "try_ready" | "try" | "r#try" | "tri" | "join" | "try_join" | "pin" => {
                Kind::Expressions
            }
            "select" | "select_biased" => Kind::Select,
            "cfg_if" => Kind::CfgIf,
            _ => return None,
        })
    }

    /// Whether the macro may return from the function or run statements of its own. The name of
    /// such a macro is also part of the ids of the mutants inside it.
    fn affects_control_flow(self) -> bool {
        matches!(
            self,
            Kind::Bail | Kind::Expressions | Kind::Select | Kind::CfgIf
        )
    }
}

impl Walker<'_> {
    pub(super) fn macro_call(&mut self, call: &mut Macro) {
        let name = syntax::last_name(&call.path);
        let declared = self.types.declared;
        let is_ignored = IGNORED.contains(&name.as_str())
            && !syntax::is_macro_with_effects(&call.path, declared);
        let only_reports = is_ignored || syntax::is_logging_macro(&call.path, declared);
        if only_reports && !is_named_in(&self.plan.expression_macros, &call.path) {
            return;
        }
        if is_named_in(&self.plan.skip_macros, &call.path) {
            self.unit.has_hidden_returns = true;
            return;
        }
        let arguments = call.tokens.clone();
        let walked = match Kind::of(&name) {
            Some(kind) if kind.affects_control_flow() => {
                self.unit.has_hidden_returns = true;
                self.in_named_macro(&name, |this| this.arguments(kind, arguments))
                    .ok()
            }
            Some(kind) => self.arguments(kind, arguments).ok(),
            None => None,
        };
        if let Some(walked) = walked {
            call.tokens = walked;
            return;
        }
        self.unit.has_hidden_returns = true;
        let holds_logic = name != "bail" && has_operators(&call.tokens);
        let is_tried = Kind::of(&name).is_none() && self.macro_arguments(call);
        if holds_logic && !is_tried {
            self.unit.notes.push(Note {
                span: call.bang_token.span,
                text: format!("the arguments of `{name}!` run as written"),
            });
        }
    }

    /// Runs `visit`, with the macro's name in the ids of the mutants that it proposes.
    fn in_named_macro<T>(&mut self, name: &str, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.inside(|around| around.macro_names += &format!("{name}!"), visit)
    }

    /// Returns the arguments with their holes, or an error if they do not have the usual syntax.
    fn arguments(&mut self, kind: Kind, arguments: TokenStream) -> Result<TokenStream> {
        match kind {
            Kind::Vec => self.vec_elements(arguments),
            Kind::Format => self.formatted(arguments, 0, Destination::Value),
            Kind::Print => self.formatted(arguments, 0, Destination::Output),
            Kind::Write => self.formatted(arguments, 1, Destination::Output),
            Kind::Matches => self.matches_arguments(arguments),
            Kind::Ensure => self.ensure_arguments(arguments),
            Kind::Bail => self.bail_arguments(arguments),
            Kind::Expressions => self.expression_list(arguments),
            Kind::Select => self.select_branches(arguments),
            Kind::CfgIf => self.cfg_if_branches(arguments),
        }
    }

    fn expression_list(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut arguments = parse_list(arguments)?;
        for argument in &mut arguments {
            self.expr(without_name(argument), Place::default());
        }
        Ok(arguments.into_token_stream())
    }

    fn vec_elements(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        match syn::parse2(quote!([#arguments]))? {
            Expr::Repeat(mut repeat) => {
                self.expr(&mut repeat.expr, Place::default());
                self.expr(&mut repeat.len, Place::default());
                let value = repeat.expr;
                let length = repeat.len;
                Ok(quote!(#value; #length))
            }
            array if self.is_ignored(&array) => Ok(arguments),
            _ => {
                let mut elements = parse_list(arguments)?;
                self.table(&mut elements, |this, rows| {
                    for row in rows {
                        this.expr(without_name(row), Place::default());
                    }
                });
                Ok(elements.into_token_stream())
            }
        }
    }

    /// Walks the format string at `template_index`, and the arguments after it.
    fn formatted(
        &mut self,
        arguments: TokenStream,
        template_index: usize,
        destination: Destination,
    ) -> Result<TokenStream> {
        let written = Written::of(&arguments);
        let mut arguments = parse_list(arguments)?;
        let paddings = self.padding_changes(&arguments, template_index);
        // The message of an error is there to be read by people.
        self.inside(
            |around| around.speculates &= !around.in_error,
            |this| {
                let mut from_template = arguments.iter_mut().skip(template_index);
                if let Some(template) = from_template.next() {
                    this.template_and_values(template, from_template, destination);
                }
            },
        );
        let hole = self.wrap_speculatively(Form::Fixed, &arguments, &written, paddings);
        Ok(hole.unwrap_or_else(|| arguments.into_token_stream()))
    }

    /// The changes to widths and precisions, as edits of all the arguments.
    fn padding_changes(
        &self,
        arguments: &Punctuated<Expr, Token![,]>,
        template_index: usize,
    ) -> Vec<Change> {
        let from_template: Vec<&Expr> = arguments.iter().skip(template_index).collect();
        match from_template.split_first() {
            Some((template, values)) if !self.around.in_error => {
                let changes = padding::changes(template, values).into_iter();
                let widen = |change: Change| change.wide(Width::Match).within(arguments);
                changes.filter_map(widen).collect()
            }
            _ => Vec::new(),
        }
    }

    fn template_and_values<'e>(
        &mut self,
        template: &mut Expr,
        values: impl Iterator<Item = &'e mut Expr>,
        destination: Destination,
    ) {
        let written_template = template.clone();
        let is_value = matches!(destination, Destination::Value);
        let changes = format::changes(template, destination);
        let written = Written::of(&*template);
        if let Some(hole) = self.wrap_speculatively(Form::Fixed, &*template, &written, changes) {
            *template = Expr::Verbatim(hole);
        }
        for (index, value) in values.map(without_name).enumerate() {
            let blanking = if is_value {
                format::argument(&written_template, index, value)
            } else {
                None
            };
            let written = Written::of(&*value);
            self.expr(value, Place::default());
            if let Some(hole) = self.wrap_speculatively(Form::Fixed, &*value, &written, blanking) {
                *value = Expr::Verbatim(hole);
            }
        }
    }

    fn matches_arguments(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let MatchesArguments {
            mut value,
            mut pattern,
            if_token,
            mut guard,
        } = syn::parse2(arguments)?;
        let value_type = self.types.of(&value);
        let changes = self.changes_of_tested_pattern(&pattern);
        self.expr(&mut value, Place::default());
        self.scoped(|this| {
            this.types.bind(&pattern, &value_type);
            this.refutable_pattern(&mut pattern, changes);
            if let Some(guard) = &mut guard {
                this.condition(guard, Place::default());
            }
        });
        Ok(quote!(#value, #pattern #if_token #guard))
    }

    /// A condition, and then what `bail!` would take.
    fn ensure_arguments(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut arguments = parse_list(arguments)?;
        // With no message of its own, `ensure!` quotes its condition, and would quote a switch.
        let is_quoted = arguments.len() == 1;
        if let Some(condition) = arguments.first_mut() {
            self.without_switches_if(is_quoted, |this| {
                this.condition(condition, Place::default())
            });
        }
        let error = arguments.iter_mut().nth(1);
        if let Some(error) = error.filter(|error| !matches!(error, Expr::Lit(_))) {
            self.in_named_macro("ensure", |this| this.error_value(error));
        }
        Ok(arguments.into_token_stream())
    }

    /// An error, or else a format string with its arguments, which are left as written.
    fn bail_arguments(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut arguments = parse_list(arguments)?;
        if !matches!(arguments.first(), Some(Expr::Lit(_))) {
            for argument in &mut arguments {
                self.error_value(argument);
            }
        }
        Ok(arguments.into_token_stream())
    }

    fn error_value(&mut self, error: &mut Expr) {
        self.inside(
            |around| around.in_error = true,
            |this| this.expr(error, Place::value(Type::default())),
        );
    }

    fn select_branches(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut select: Select = syn::parse2(arguments)?;
        for branch in &mut select.branches {
            match &mut branch.future {
                // `futures::select!` recognises the name of a future, and takes it by reference.
                Some(Expr::Path(_)) | None => {}
                Some(future) => self.expr(future, Place::default()),
            }
            if let Some(guard) = &mut branch.guard {
                self.condition(guard, Place::default());
            }
            let place = Place {
                is_root: true,
                ..Place::value(Type::default())
            };
            self.in_branch(&branch.handler.to_token_stream(), |this| {
                this.with_marker(&mut branch.handler, |this, handler| {
                    this.expr(handler, place)
                });
            });
        }
        Ok(select.into_token_stream())
    }

    /// Walks the one branch that is compiled of `if #[cfg(..)] { .. } else { .. }`.
    fn cfg_if_branches(&mut self, arguments: TokenStream) -> Result<TokenStream> {
        let mut tokens: Vec<TokenTree> = arguments.into_iter().collect();
        let mut is_next_block_compiled = true;
        for token in &mut tokens {
            let TokenTree::Group(group) = token else {
                continue;
            };
            if group.delimiter() == Delimiter::Bracket {
                let attributes = Attribute::parse_outer.parse2(quote!(# #group))?;
                is_next_block_compiled = self.is_compiled(&attributes);
            } else if is_next_block_compiled {
                let mut block: Block = syn::parse2(group.to_token_stream())?;
                self.branch(&mut block, &Place::default());
                *group = regroup(group, statements_of(&block));
                break;
            } else {
                // A last `else` has no condition of its own.
                is_next_block_compiled = true;
            }
        }
        Ok(tokens.into_iter().collect())
    }
}

/// The arguments of `matches!(value, pattern if guard)`.
struct MatchesArguments {
    value: Expr,
    pattern: Pat,
    if_token: Option<Token![if]>,
    guard: Option<Expr>,
}

impl Parse for MatchesArguments {
    fn parse(input: ParseStream<'_>) -> Result<MatchesArguments> {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let if_token: Option<Token![if]> = input.parse()?;
        let guard = if if_token.is_some() {
            Some(input.parse()?)
        } else {
            None
        };
        input.parse::<Option<Token![,]>>()?;
        Ok(MatchesArguments {
            value,
            pattern,
            if_token,
            guard,
        })
    }
}

fn parse_list(arguments: TokenStream) -> Result<Punctuated<Expr, Token![,]>> {
    Punctuated::parse_terminated.parse2(arguments)
}

/// The value of an argument that may be written as `name = value`.
fn without_name(argument: &mut Expr) -> &mut Expr {
    match argument {
        Expr::Assign(named) => &mut named.right,
        unnamed => unnamed,
    }
}

fn has_operators(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Punct(sign) => OPERATOR_SIGNS.contains(sign.as_char()),
        TokenTree::Group(group) => has_operators(&group.stream()),
        _ => false,
    })
}
