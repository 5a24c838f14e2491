//! Finds what all the calls that ran a mutant had in common, which is often why the mutant
//! survived. For example, a list may never have had more than one element.

use super::redact::{ELLIPSIS, Redactor};
use super::same_value::is_literal;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::source::syntax::parse_fragment;
use mutest_protocol::inspect::{Call, Comparison};
use mutest_protocol::question::Question;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::spanned::Spanned;

/// More different values than this are no coincidence, and are not listed.
const MOST_VALUES: usize = 3;

/// The `Debug` text of the values around one mutant, in every call that ran the mutant's code.
///
/// A *path* here is a variable with any fields after it, such as `order.lines`.
pub struct CallValues<'a> {
    pub mutant: &'a Mutant,
    pub calls: &'a [Call],
    pub redactor: &'a Redactor,
}

/// Two paths, of which a mutant uses one in place of the other.
pub struct ExchangedPaths<'a> {
    pub one: &'a str,
    pub other: &'a str,
}

/// What the calls show of a comparison whose operands are not primitives.
pub struct ComparedValues {
    pub were_ever_equal: bool,
    /// A clause that lists the operands, if they are few enough.
    pub description: Option<String>,
}

impl<'a> CallValues<'a> {
    /// A clause that says what the calls had in common, if they had anything.
    pub fn coincidence(&self) -> Option<String> {
        let Some(exchanged) = self.exchanged_paths() else {
            return paths(&self.mutant.subject.whole).find_map(|path| self.coincidence_of(path));
        };
        if !self.were_always_equal(&exchanged)? {
            return None;
        }
        let ExchangedPaths { one, other } = exchanged;
        Some(match self.calls.len() {
            1 => format!("`{one}` equalled `{other}` in the only call"),
            calls => format!("`{one}` equalled `{other}` in all {calls} calls"),
        })
    }

    /// The two paths that the mutant takes for each other, if it is that kind of mutant.
    pub fn exchanged_paths(&self) -> Option<ExchangedPaths<'a>> {
        let subject = &self.mutant.subject;
        match self.mutant.question.as_ref()? {
            Question::Sibling(sibling) => Some(ExchangedPaths {
                one: as_path(&subject.whole)?,
                other: as_path(sibling)?,
            }),
            Question::Swap => Some(ExchangedPaths {
                one: as_path(&subject.left)?,
                other: as_path(&subject.right)?,
            }),
            _ => None,
        }
    }

    /// Whether the calls show the two paths with different values at least once.
    pub fn have_differed(&self, paths: &ExchangedPaths<'_>) -> bool {
        self.were_always_equal(paths) == Some(false)
    }

    /// Returns `None` if the values of either path are not known.
    fn were_always_equal(&self, paths: &ExchangedPaths<'_>) -> Option<bool> {
        Some(self.values_of(paths.one)? == self.values_of(paths.other)?)
    }

    /// A clause that says how the values of one path were alike, if they were.
    fn coincidence_of(&self, path: &str) -> Option<String> {
        let values = self.values_of(path)?;
        if let Some(length) = longest_list(&values) {
            return match length {
                0 => Some(format!("`{path}` was always empty")),
                1 => Some(format!("`{path}` never had more than one element")),
                _ => None,
            };
        }

        if values.contains(&"true") && values.contains(&"false") {
            return None;
        }
        // A probe has already said all that there is to say about primitives.
        let are_primitives = values
            .iter()
            .all(|&value| value == "NaN" || is_literal(value));
        if are_primitives && self.probe_site().is_some() {
            return None;
        }
        let listed = self.list_values(values.into_iter(), " or ")?;
        Some(format!("the argument `{path}` was only ever {listed}"))
    }

    /// What the calls show of the comparison that the mutant changes, if they show anything.
    pub fn compared_values(&self) -> Option<ComparedValues> {
        let site = self.probe_site()?;
        let comparisons: Vec<&Comparison> = self
            .calls
            .iter()
            .flat_map(|call| &call.comparisons)
            .filter(|comparison| comparison.site == site)
            .collect();
        if comparisons.is_empty() {
            return None;
        }
        let code = &self.mutant.comparison;
        let left_values = comparisons
            .iter()
            .map(|comparison| comparison.operands[0].as_str());
        let right_values = comparisons
            .iter()
            .map(|comparison| comparison.operands[1].as_str());
        let left = self.describe_operand(&code.left, left_values);
        let right = self.describe_operand(&code.right, right_values);
        let description = match (left, right) {
            (Some(left), Some(right)) => Some(format!("{left}, and {right}")),
            (left, right) => left.or(right),
        };
        Some(ComparedValues {
            were_ever_equal: comparisons.iter().any(|comparison| comparison.is_equal),
            description,
        })
    }

    /// As in "`state` was `Open` and `Closed`". A constant or a string needs no description.
    fn describe_operand<'v>(
        &self,
        code: &str,
        values: impl Iterator<Item = &'v str>,
    ) -> Option<String> {
        let name = code.rsplit("::").next()?;
        if name.starts_with(char::is_uppercase) || name.starts_with('"') {
            return None;
        }
        let listed = self.list_values(values, " and ")?;
        Some(format!("`{code}` was {listed}"))
    }

    /// Lists the distinct values, if they are few and each can be shown in full.
    fn list_values<'v>(
        &self,
        values: impl Iterator<Item = &'v str>,
        conjunction: &str,
    ) -> Option<String> {
        let distinct: BTreeSet<&str> = values.collect();
        if distinct.len() > MOST_VALUES {
            return None;
        }
        let mut quoted = Vec::new();
        for value in distinct {
            let shown = self.redactor.redact(value);
            if shown.is_empty() || shown.contains(ELLIPSIS) {
                return None;
            }
            quoted.push(format!("`{shown}`"));
        }
        Some(quoted.join(conjunction))
    }

    /// The value of a path in each call, if there are calls and the value is known in all of them.
    fn values_of(&self, path: &str) -> Option<Vec<&'a str>> {
        if self.calls.is_empty() {
            return None;
        }
        self.calls
            .iter()
            .map(|call| value_in_call(call, path))
            .collect()
    }

    fn probe_site(&self) -> Option<usize> {
        self.mutant.instances.first()?.switch.probe
    }
}

/// The value of a path that starts at one of the call's arguments.
fn value_in_call<'a>(call: &'a Call, path: &str) -> Option<&'a str> {
    let mut names = path.split('.');
    let variable = names.next()?;
    let argument = call
        .arguments
        .iter()
        .find(|argument| argument.name == variable)?;
    let mut value = argument.value.as_str();
    for field in names {
        value = field_value(value, field)?;
    }
    Some(value)
}

/// Finds one field in the `Debug` text of a struct, which reads as a Rust expression.
fn field_value<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let parsed = parse_fragment::<syn::Expr>(text).ok()?;
    let syn::Expr::Struct(value) = &*parsed else {
        return None;
    };
    let field = value
        .fields
        .iter()
        .find(|field| field.member.to_token_stream().to_string() == name)?;
    text.get(field.expr.span().byte_range())
}

/// The length of the longest value, if all the values are lists.
fn longest_list(values: &[&str]) -> Option<usize> {
    let mut longest = 0;
    for value in values {
        let list = parse_fragment::<syn::ExprArray>(value).ok()?;
        longest = longest.max(list.elems.len());
    }
    Some(longest)
}

/// The path that `code` consists of, apart from any `&` or `*` before it. Longer code gives `None`,
/// since its value is not that of the path in it.
fn as_path(code: &str) -> Option<&str> {
    let code = code.trim_start_matches(['&', '*']);
    paths(code).next().filter(|&path| path == code)
}

/// The paths in some code, such as `order.lines` and `limit` in `order.lines.take(limit)`.
fn paths(code: &str) -> impl Iterator<Item = &str> {
    let pieces = code.split_inclusive(ends_path);
    pieces.filter_map(|piece| {
        if let Some(callee) = piece.strip_suffix('(') {
            // The last name is a function or a method, so only a receiver before it is a path.
            let (receiver, _method) = callee.rsplit_once('.')?;
            return Some(receiver);
        }
        let path = piece.trim_end_matches(ends_path);
        (!path.is_empty()).then_some(path)
    })
}

fn ends_path(character: char) -> bool {
    !(character.is_alphanumeric() || character == '_' || character == '.')
}

#[cfg(test)]
mod tests {
    use super::*;
    use mutest_protocol::inspect::Argument;

    /// The argument `order` in three calls. Only the last has two places and two lines.
    const ORDERS: [&str; 3] = [
        "O { from: A, to: A, lines: [1] }",
        "O { from: B, to: B, lines: [] }",
        "O { from: A, to: B, lines: [1, 2] }",
    ];

    fn coincidence(code: &str, question: Option<Question>, orders: &[&str]) -> Option<String> {
        let mut mutant = Mutant {
            question,
            ..Mutant::default()
        };
        mutant.subject.whole = code.to_owned();
        let mut calls = Vec::new();
        for &order in orders {
            let argument = Argument {
                name: "order".to_owned(),
                value: order.to_owned(),
            };
            calls.push(Call {
                arguments: vec![argument],
                ..Call::default()
            });
        }
        let redactor = Redactor::new(ORDERS.concat());
        let values = CallValues {
            mutant: &mutant,
            calls: &calls,
            redactor: &redactor,
        };
        values.coincidence()
    }

    #[test]
    fn exchanged_fields_coincide_only_if_they_are_equal_in_every_call() {
        let sibling = || Some(Question::Sibling("order.to".to_owned()));
        assert_eq!(
            coincidence("&order.from", sibling(), &ORDERS[..2]).unwrap(),
            "`order.from` equalled `order.to` in all 2 calls"
        );
        assert_eq!(coincidence("order.from", sibling(), &ORDERS), None);
    }

    #[test]
    fn a_list_is_a_coincidence_only_if_it_is_short_in_every_call() {
        assert_eq!(
            coincidence("order.lines.iter()", None, &ORDERS[..2]).unwrap(),
            "`order.lines` never had more than one element"
        );
        assert_eq!(coincidence("order.lines", None, &ORDERS), None);
    }

    #[test]
    fn a_few_values_are_listed() {
        assert_eq!(
            coincidence("f(order.to)", None, &ORDERS).unwrap(),
            "the argument `order.to` was only ever `A` or `B`"
        );
    }
}
