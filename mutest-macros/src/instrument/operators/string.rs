//! `sql` and `regex` change the statement or the pattern in a string literal.
//!
//! ```text
//! "SELECT id FROM t WHERE paid"  →  "SELECT id FROM t WHERE (paid OR 1 = 1)"
//! Regex::new("^a")               →  Regex::new("a")
//! ```
//!
//! The runner parses those languages, and the plan says which tokens may stand in place of each
//! literal. The runner also narrows each mutant to the part of the literal that it changes.

use super::Context;
use crate::instrument::change::{Change, Width};
use crate::instrument::{compiler, syntax};
use crate::tokens::regroup;
use mutest_protocol::operators;
use mutest_protocol::plan::PlannedString;
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Macro};

pub fn changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    match expr {
        Expr::Lit(_) => changes_within(expr, None, context.strings),
        Expr::Macro(call) => in_macro(&call.mac, context.strings),
        _ => Vec::new(),
    }
}

/// The changes to a call such as `concat!(..)`, whose literals cannot have switches of their own.
pub fn in_macro(call: &Macro, planned: &[PlannedString]) -> Vec<Change> {
    changes_within(call, Some(&syntax::last_name(&call.path)), planned)
}

fn changes_within(
    node: &impl ToTokens,
    macro_name: Option<&str>,
    planned: &[PlannedString],
) -> Vec<Change> {
    let mut changes = Vec::new();
    if planned.is_empty() {
        return changes;
    }
    let code = node.to_token_stream();
    for literal in literals(code.clone()) {
        let line = compiler::start(literal.span()).line;
        let text = literal.to_string();
        let is_for_literal = |string: &&PlannedString| {
            string.line == line
                && string.literal == text
                && string.in_macro.as_deref() == macro_name
        };
        let replace = |string| replace_literal(&code, &literal, string);
        changes.extend(planned.iter().filter(is_for_literal).filter_map(replace));
    }
    changes
}

fn replace_literal(
    code: &TokenStream,
    literal: &Literal,
    planned: &PlannedString,
) -> Option<Change> {
    let operator = operators::named(&planned.operator).first()?;
    let change = Change::replace_with_text(operator, literal, &planned.replacement);
    let edited = substitute(code.clone(), literal, &change.edited);
    let width = if planned.changes_type {
        Width::Body
    } else {
        Width::Node
    };
    Some(change.giving(edited).wide(width))
}

/// The literals among some tokens, at any depth.
fn literals(tokens: TokenStream) -> Vec<Literal> {
    let within = |token| match token {
        TokenTree::Literal(literal) => vec![literal],
        TokenTree::Group(group) => literals(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}

/// The tokens with `new` in the place of `old`.
fn substitute(tokens: TokenStream, old: &Literal, new: &TokenStream) -> TokenStream {
    let position = compiler::start(old.span());
    let substituted = tokens.into_iter().map(|token| match &token {
        TokenTree::Literal(literal) if compiler::start(literal.span()) == position => new.clone(),
        TokenTree::Group(group) => {
            regroup(group, substitute(group.stream(), old, new)).into_token_stream()
        }
        _ => token.into(),
    });
    substituted.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instrument::harness::{Example, Expanded};
    use mutest_protocol::listing::Fate;

    /// Expands the source with a plan that puts `"b"` in place of the `"a"` on its first line.
    fn expand(source: &str, in_macro: Option<&str>, changes_type: bool) -> Expanded {
        let mut example = Example::new(source).only("sql");
        example.plan.strings = vec![PlannedString {
            operator: "sql".to_owned(),
            line: 1,
            literal: "\"a\"".to_owned(),
            replacement: "\"b\"".to_owned(),
            in_macro: in_macro.map(str::to_owned),
            changes_type,
        }];
        example.expand()
    }

    fn is_copy(expanded: &Expanded) -> bool {
        matches!(expanded.mutants[0].listed.fate, Fate::Switched(switch) if switch.is_copy())
    }

    #[test]
    fn only_the_planned_literal_is_replaced() {
        let expanded = expand("fn f() { g(\"a\", \"c\");\n g(\"a\"); }", None, false);
        assert_eq!(expanded.mutants.len(), 1);
        assert_eq!(expanded.mutants[0].description, "\"a\" => \"b\"");
        assert!(!is_copy(&expanded));
    }

    #[test]
    fn the_call_of_a_macro_is_copied_and_for_a_new_type_the_body() {
        let source = "fn f() { g(concat!(\"a\", \"c\")); }";
        let expanded = expand(source, Some("concat"), false);
        let code = expanded.code.to_string().replace(' ', "");
        assert!(code.contains("concat!(\"b\",\"c\")"), "{code}");
        assert!(!is_copy(&expanded));
        assert!(is_copy(&expand(source, Some("concat"), true)));
    }

    #[test]
    fn a_macro_with_braces_at_the_end_of_a_body_is_reached() {
        let expanded = expand("fn f() -> Text { indoc! { \"a\" } }", Some("indoc"), false);
        assert!(is_copy(&expanded));
    }
}
