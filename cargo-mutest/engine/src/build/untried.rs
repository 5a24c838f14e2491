//! Finds the code that holds logic and has no mutant to try, so that a good score does not speak for it.

use crate::model::event::Untried;
use crate::model::mutant::Mutant;
use crate::model::text::Lines;
use crate::source::outline::Definition;
use crate::source::{Source, syntax};
use mutest_protocol::markers;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat};

/// A mutant that replaces more lines than this says little of any but its first.
const MOST_LINES: usize = 3;

/// A function that was built, and its body or value.
pub type Body<'a> = (&'a Definition, Range<usize>);

/// The functions with no mutant among `tried`.
pub fn functions(
    path: &str,
    source: &Source,
    bodies: &[Body<'_>],
    tried: &[&Mutant],
) -> Vec<Untried> {
    let (lines, starts) = (
        Lines::new(&source.text),
        tried
            .iter()
            .map(|mutant| mutant.function_start)
            .collect::<BTreeSet<_>>(),
    );
    let is_untried = |(function, body): &&Body<'_>| {
        // The mutants of constants have a note of their own.
        !starts.contains(&function.range.start)
            && !function.is_constant
            && Logic::of(&source.text[body.clone()]).decides
    };
    let untried = |(function, body): &Body<'_>| {
        let (line, end_line) = lines.lines(body).into_inner();
        Untried {
            file: path.to_owned(),
            function: function.name.clone(),
            line,
            end_line,
            is_changed: false,
        }
    };
    bodies.iter().filter(is_untried).map(untried).collect()
}

/// The runs of changed lines that no mutant among `tried` stands on.
pub fn changed_lines(
    path: &str,
    source: &Source,
    bodies: &[Body<'_>],
    tried: &[&Mutant],
) -> Vec<Untried> {
    let covered = |mutant: &&Mutant| match (mutant.location.start.line, mutant.location.end.line) {
        (first, last) if mutant.operator == "body" && first < last => first..first,
        (first, last) if last - first < MOST_LINES => first..last + 1,
        (first, _) => first..first + 1,
    };
    let (lines, mut done) = (
        Lines::new(&source.text),
        tried.iter().flat_map(covered).collect::<BTreeSet<_>>(),
    );
    let mut found: Vec<Untried> = Vec::new();
    for (function, body) in bodies {
        let first = *lines.lines(body).start();
        for line in Logic::of(&source.text[body.clone()])
            .lines
            .into_iter()
            .map(|line| first + line - 1)
        {
            if !source.lines.iter().any(|changed| changed.contains(&line)) || !done.insert(line) {
                continue;
            }
            match found
                .last_mut()
                .filter(|last| last.end_line + 1 == line && last.function == function.name)
            {
                Some(last) => last.end_line = line,
                None => found.push(Untried {
                    file: path.to_owned(),
                    function: function.name.clone(),
                    line,
                    end_line: line,
                    is_changed: true,
                }),
            }
        }
    }
    found
}

#[derive(Default)]
struct Logic {
    /// Those with a call, an operator, a constant or a pattern, counted from that of the code's start.
    lines: BTreeSet<usize>,
    /// It computes or chooses, and does not only hand a value on.
    decides: bool,
}

impl Logic {
    fn of(code: &str) -> Logic {
        let mut logic = Logic::default();
        // A template's `$name` reads as a plain name.
        match syntax::parse_fragment::<syn::Block>(&format!("{{{}\n}}", code.replace('$', ""))) {
            Ok(block) => logic.visit_block(&block),
            Err(_) => {
                let has_words = |(_, line): &(usize, &str)| {
                    line.contains(char::is_alphanumeric) && !line.trim_start().starts_with("//")
                };
                logic.lines = (1..)
                    .zip(code.lines())
                    .filter(has_words)
                    .map(|found| found.0)
                    .collect();
                logic.decides = true;
            }
        }
        logic
    }

    fn note(&mut self, token: &impl Spanned, decides: bool) {
        self.lines.insert(token.span().start().line);
        self.decides |= decides;
    }
}

fn is_constant(path: &syn::Path) -> bool {
    let name = path
        .segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default();
    name.starts_with(char::is_uppercase) && !["Ok", "Some", "Self"].contains(&&*name)
}

impl<'ast> Visit<'ast> for Logic {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Binary(binary) => self.note(&binary.op, true),
            Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => {
                self.note(&unary.op, true)
            }
            Expr::If(branch) => self.note(&branch.if_token, true),
            Expr::While(each) => self.note(&each.while_token, true),
            Expr::ForLoop(each) => self.note(&each.for_token, true),
            Expr::Try(tried) => self.note(&tried.question_token, true),
            Expr::Assign(assign) => self.note(&assign.eq_token, true),
            Expr::MethodCall(call)
                if ["expect", "context"].iter().any(|name| call.method == name) =>
            {
                return self.visit_expr(&call.receiver);
            }
            Expr::MethodCall(call) => self.note(&call.method, false),
            Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if !["Ok", "Some"].iter().any(|name| path.path.is_ident(name))) => {
                self.note(&call.paren_token.span.open(), false)
            }
            Expr::Path(path) if is_constant(&path.path) => self.note(path, false),
            Expr::Lit(literal) => self.note(literal, false),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        if !markers::leaves_out(&arm.attrs) {
            if !matches!(arm.pat, Pat::Wild(_)) {
                self.note(&arm.pat, true);
            }
            arm.guard
                .iter()
                .for_each(|(_, guard)| self.visit_expr(guard));
            self.visit_expr(&arm.body);
        }
    }

    fn visit_stmt(&mut self, statement: &'ast syn::Stmt) {
        let tokens = quote::quote!(#statement);
        let read = |input: syn::parse::ParseStream<'_>| {
            Ok((
                syn::Attribute::parse_outer(input)?,
                input.parse::<proc_macro2::TokenStream>()?,
            ))
        };
        let attributes = syn::parse::Parser::parse2(read, tokens)
            .map(|found| found.0)
            .unwrap_or_default();
        // An item inside has a body of its own.
        if !markers::leaves_out(&attributes) && !matches!(statement, syn::Stmt::Item(_)) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let name = call
            .path
            .segments
            .last()
            .map(|last| last.ident.to_string())
            .unwrap_or_default();
        let reports = [
            "assert",
            "debug",
            "trace",
            "info",
            "warn",
            "error",
            "log",
            "eprint",
            "panic",
            "todo",
            "unimplemented",
            "unreachable",
        ];
        if !reports.iter().any(|start| name.starts_with(start)) {
            let is_operator = |token: &proc_macro2::TokenTree| matches!(token, proc_macro2::TokenTree::Punct(sign) if "+-*/%<>|^=".contains(sign.as_char()));
            self.note(&call.bang_token, false);
            call.tokens
                .clone()
                .into_iter()
                .filter(is_operator)
                .for_each(|sign| self.note(&sign, true));
        }
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_only_log_assert_or_close_hold_no_logic() {
        let code = "{\nlet a = b;\ninfo!(\"{}\", a + 1);\nmatch a {\n\"x\" => Ok(Role::X),\n_ => Ok(a),\n}\n#[mutate(skip)]\nf(1);\nOk(())\n}";
        assert_eq!(Vec::from_iter(Logic::of(code).lines), [5]);
    }

    #[test]
    fn handing_a_value_on_is_no_decision() {
        let decides = [
            "{ &self.name }",
            "{ Self::new(a.into(), 0) }",
            "{ a + $b }",
            "{ other!(a < b) }",
        ]
        .map(|code| Logic::of(code).decides);
        assert_eq!(decides, [false, false, true, true]);
    }
}
