//! Finds the code that holds logic but has no mutant to try. The report names that code, so that a
//! good score is not taken to cover it.

use crate::model::event::Untried;
use crate::model::mutant::Mutant;
use crate::model::text::Lines;
use crate::source::outline::Definition;
use crate::source::{Source, syntax};
use mutest_protocol::markers;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Pat, Stmt, UnOp};

/// A mutant that replaces more lines than this says little of any but its first.
const MOST_LINES: usize = 3;

/// How the names of the macros begin that only log, assert or panic.
const REPORTING_MACROS: [&str; 12] = [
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

/// The signs that show a computation among the tokens of a macro call.
const OPERATOR_SIGNS: &str = "+-*/%<>|^=";

/// The body of a function, or the value of a constant, that was built.
pub struct Body<'a> {
    pub function: &'a Definition,
    pub range: Range<usize>,
}

/// The functions that make a decision but have no mutant among `tried`.
pub fn functions(
    path: &str,
    source: &Source,
    bodies: &[Body<'_>],
    tried: &[&Mutant],
) -> Vec<Untried> {
    let lines = Lines::new(&source.text);
    let tried_starts: BTreeSet<usize> = tried.iter().map(|mutant| mutant.function_start).collect();
    let mut untried = Vec::new();
    for body in bodies {
        // The mutants of constants have a note of their own.
        if body.function.is_constant || tried_starts.contains(&body.function.range.start) {
            continue;
        }
        if Logic::of(&source.text[body.range.clone()]).decides {
            let body_lines = lines.lines(&body.range);
            untried.push(Untried {
                file: path.to_owned(),
                function: body.function.name.clone(),
                line: *body_lines.start(),
                end_line: *body_lines.end(),
                is_changed: false,
            });
        }
    }
    untried
}

/// The runs of changed lines that hold logic but have no mutant among `tried`.
pub fn changed_lines(
    path: &str,
    source: &Source,
    bodies: &[Body<'_>],
    tried: &[&Mutant],
) -> Vec<Untried> {
    let lines = Lines::new(&source.text);
    let covered = tried.iter().flat_map(|mutant| lines_covered_by(mutant));
    let mut accounted_for: BTreeSet<usize> = covered.collect();
    let mut untried: Vec<Untried> = Vec::new();
    for body in bodies {
        let first_line = *lines.lines(&body.range).start();
        for line_in_body in Logic::of(&source.text[body.range.clone()]).lines {
            let line = first_line + line_in_body - 1;
            let is_changed = source.lines.iter().any(|changed| changed.contains(&line));
            if !is_changed || !accounted_for.insert(line) {
                continue;
            }
            match untried.last_mut() {
                Some(run) if run.end_line + 1 == line && run.function == body.function.name => {
                    run.end_line = line;
                }
                _ => untried.push(Untried {
                    file: path.to_owned(),
                    function: body.function.name.clone(),
                    line,
                    end_line: line,
                    is_changed: true,
                }),
            }
        }
    }
    untried
}

/// The lines that a mutant's verdict says something about.
fn lines_covered_by(mutant: &Mutant) -> Range<usize> {
    let first = mutant.location.start.line;
    let spanned = mutant.location.end.line - first + 1;
    let covered = if mutant.operator == "body" && spanned > 1 {
        0
    } else if spanned > MOST_LINES {
        1
    } else {
        spanned
    };
    first..first + covered
}

/// The logic in a piece of code.
#[derive(Default)]
struct Logic {
    /// The lines with a call, an operator, a constant or a pattern. The code starts on line 1.
    lines: BTreeSet<usize>,
    /// Whether the code computes or chooses, and does not only hand a value on.
    decides: bool,
}

impl Logic {
    fn of(code: &str) -> Logic {
        // Without its dollar sign, a template's `$name` reads as a plain name.
        let block = format!("{{{}\n}}", code.replace('$', ""));
        let Ok(block) = syntax::parse_fragment::<syn::Block>(&block) else {
            return Logic::of_unparsed(code);
        };
        let mut logic = Logic::default();
        logic.visit_block(&block);
        logic
    }

    /// In code that does not parse, every line with a word in it counts, except for comments.
    fn of_unparsed(code: &str) -> Logic {
        let mut lines = BTreeSet::new();
        for (index, line) in code.lines().enumerate() {
            if line.contains(char::is_alphanumeric) && !line.trim_start().starts_with("//") {
                lines.insert(index + 1);
            }
        }
        Logic {
            lines,
            decides: true,
        }
    }

    /// Records a call or a constant, which a mutant could change but which decides nothing.
    fn add_value(&mut self, token: &impl Spanned) {
        self.lines.insert(token.span().start().line);
    }

    fn add_decision(&mut self, token: &impl Spanned) {
        self.add_value(token);
        self.decides = true;
    }
}

impl<'ast> Visit<'ast> for Logic {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Binary(binary) => self.add_decision(&binary.op),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                self.add_decision(&unary.op);
            }
            Expr::If(branch) => self.add_decision(&branch.if_token),
            Expr::While(repeated) => self.add_decision(&repeated.while_token),
            Expr::ForLoop(repeated) => self.add_decision(&repeated.for_token),
            Expr::Try(tried) => self.add_decision(&tried.question_token),
            Expr::Assign(assignment) => self.add_decision(&assignment.eq_token),
            // The arguments of these only word an error.
            Expr::MethodCall(call) if call.method == "expect" || call.method == "context" => {
                return self.visit_expr(&call.receiver);
            }
            Expr::MethodCall(call) => self.add_value(&call.method),
            Expr::Call(call) if is_function(&call.func) => {
                self.add_value(&call.paren_token.span.open());
            }
            Expr::Path(path) if is_constant(&path.path) => self.add_value(path),
            Expr::Lit(literal) => self.add_value(literal),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        if markers::leaves_out(&arm.attrs) {
            return;
        }
        if !matches!(arm.pat, Pat::Wild(_)) {
            self.add_decision(&arm.pat);
        }
        if let Some((_, guard)) = &arm.guard {
            self.visit_expr(guard);
        }
        self.visit_expr(&arm.body);
    }

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        // An inner item is listed with a body of its own.
        let is_item = matches!(statement, Stmt::Item(_));
        if !is_item && !markers::leaves_out(&attributes_of(statement)) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let name = syntax::last_name(&call.path);
        if REPORTING_MACROS.iter().any(|start| name.starts_with(start)) {
            return;
        }
        self.add_value(&call.bang_token);
        for token in call.tokens.clone() {
            if let TokenTree::Punct(sign) = token
                && OPERATOR_SIGNS.contains(sign.as_char())
            {
                self.add_decision(&sign);
            }
        }
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}
}

/// Whether a callee is a path, other than `Ok` and `Some`, which only wrap a value.
fn is_function(callee: &Expr) -> bool {
    let Expr::Path(callee) = callee else {
        return false;
    };
    !callee.path.is_ident("Ok") && !callee.path.is_ident("Some")
}

/// Whether the path names a constant or a variant, going by its capital letter.
fn is_constant(path: &syn::Path) -> bool {
    let name = syntax::last_name(path);
    name.starts_with(char::is_uppercase) && !["Ok", "Some", "Self"].contains(&name.as_str())
}

/// The attributes before a statement. syn keeps them in another field for each kind of expression,
/// so they are read from the tokens.
fn attributes_of(statement: &Stmt) -> Vec<Attribute> {
    let read = |input: ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        let _rest: TokenStream = input.parse()?;
        Ok(attributes)
    };
    read.parse2(statement.to_token_stream()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_only_log_assert_or_close_hold_no_logic() {
        let code = r#"{
            let a = b;
            info!("{}", a + 1);
            match a {
                "x" => Ok(Role::X),
                _ => Ok(a),
            }
            #[mutate(skip)]
            f(1);
            Ok(())
        }"#;
        assert_eq!(Vec::from_iter(Logic::of(code).lines), [5]);
    }

    #[test]
    fn handing_a_value_on_is_no_decision() {
        assert!(!Logic::of("{ &self.name }").decides);
        assert!(!Logic::of("{ Self::new(a.into(), 0) }").decides);
        assert!(Logic::of("{ a + $b }").decides);
        assert!(Logic::of("{ other!(a < b) }").decides);
    }
}
