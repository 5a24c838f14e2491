//! The neighbours of the standard library's methods.

use super::{differing_on, NAME};
use crate::instrument::change::{kept, Change, Width};
use crate::instrument::operators::edit::{fit, receiver, rename_method, replace_call, template};
use crate::instrument::operators::{Context, Place, Role};
use crate::instrument::syntax::{is_iterator, text, Precedence};
use mutest_protocol::declarations::Type;
use mutest_protocol::question::Difference::{self, *};
use syn::{Expr, ExprMethodCall};

/// Two methods with one signature, each of which replaces the other.
struct Pair {
    names: [&'static str; 2],
    arguments: usize,
    difference: Difference,
}

const fn pair(names: [&'static str; 2], arguments: usize, difference: Difference) -> Pair {
    Pair {
        names,
        arguments,
        difference,
    }
}

const PAIRS: &[Pair] = &[
    pair(["first_mut", "last_mut"], 0, SeveralItems),
    pair(["front", "back"], 0, SeveralItems),
    pair(["pop_front", "pop_back"], 0, SeveralItems),
    pair(["push_front", "push_back"], 1, SeveralItems),
    pair(["pop_first", "pop_last"], 0, SeveralItems),
    pair(["first_key_value", "last_key_value"], 0, SeveralItems),
    pair(["split_first", "split_last"], 0, SeveralItems),
    pair(["min_by_key", "max_by_key"], 1, SeveralItems),
    pair(["min_by", "max_by"], 1, SeveralItems),
    pair(["split_once", "rsplit_once"], 1, SeveralMatches),
    pair(["find", "rfind"], 1, SeveralMatches),
    pair(["position", "rposition"], 1, SeveralMatches),
    pair(["is_some_and", "is_none_or"], 1, Absent),
    pair(["is_subset", "is_superset"], 1, Overlap),
    pair(["is_ascii_alphanumeric", "is_alphanumeric"], 0, NonAscii),
];

pub fn changes(syntax: &ExprMethodCall, context: &Context<'_>) -> Vec<Change> {
    let receiver_type = context.types.of(&syntax.receiver);
    let call = Call {
        syntax,
        name: &syntax.method.to_string(),
        receiver: receiver_type.target(),
        place: context.place,
    };
    if call.signature() == ("abs_diff", 1) {
        return call.one_sided_differences();
    }
    let change = call
        .paired_neighbour()
        .or_else(|| call.sequence_neighbour())
        .or_else(|| call.text_neighbour())
        .or_else(|| call.search_neighbour())
        .or_else(|| call.update_neighbour(context));
    Vec::from_iter(change)
}

/// A method call, with what is known of its receiver.
struct Call<'a> {
    syntax: &'a ExprMethodCall,
    name: &'a str,
    /// The type of the receiver, behind any references.
    receiver: &'a Type,
    place: &'a Place,
}

impl Call<'_> {
    /// The name and the number of arguments, to match on.
    fn signature(&self) -> (&str, usize) {
        (self.name, self.syntax.args.len())
    }

    fn rename(&self, name: &str, difference: Difference) -> Option<Change> {
        Some(differing_on(
            difference,
            rename_method(NAME, self.syntax, name),
        ))
    }

    fn replace(&self, text: &str, width: Width, difference: Difference) -> Option<Change> {
        let change = replace_call(NAME, self.syntax, text).wide(width);
        Some(differing_on(difference, change))
    }

    /// The call that gives the receiver, if a method does.
    fn previous_call(&self) -> Option<&ExprMethodCall> {
        match &*self.syntax.receiver {
            Expr::MethodCall(previous) => Some(previous),
            _ => None,
        }
    }

    fn is_on_iterator(&self) -> bool {
        match self.receiver.name.as_str() {
            "" => is_iterator(&self.syntax.receiver),
            name => name == "Iterator",
        }
    }

    fn paired_neighbour(&self) -> Option<Change> {
        let pair = PAIRS.iter().find(|pair| {
            pair.arguments == self.syntax.args.len() && pair.names.contains(&self.name)
        })?;
        let other = pair.names.iter().find(|name| **name != self.name)?;
        self.rename(other, pair.difference)
    }

    /// The neighbour of a method of slices or iterators.
    fn sequence_neighbour(&self) -> Option<Change> {
        match self.signature() {
            ("first", 0) => self.rename("last", SeveralItems),
            ("last", 0) if self.is_on_iterator() => self.rename("next", SeveralItems),
            ("last", 0) => self.rename("first", SeveralItems),
            // A `next` on a variable, or on characters, is a step of a parser.
            ("next", 0) => match self.previous_call()?.method.to_string().as_str() {
                "by_ref" | "chars" | "bytes" => None,
                _ => self.rename("last", SeveralItems),
            },
            ("next_back", 0) => self.rename("next", SeveralItems),
            ("filter", 1) if self.is_on_iterator() => {
                self.replace(".take_while(#0)", Width::Chain, MatchAfterMiss)
            }
            ("filter_map", 1) => self.replace(".map_while(#0)", Width::Chain, MatchAfterMiss),
            ("take_while", 1) => self.replace(".filter(#0)", Width::Chain, MatchAfterMiss),
            ("map_while", 1) => self.replace(".filter_map(#0)", Width::Chain, MatchAfterMiss),
            ("chunks", 1) => self.replace(".chunks_exact(#0)", Width::Chain, ShortChunk),
            _ => None,
        }
    }

    /// The neighbour of a method that splits, measures or converts text.
    fn text_neighbour(&self) -> Option<Change> {
        let is_text = self.receiver.is_text();
        match self.signature() {
            ("splitn", 2) => self.replace(".split(#1)", Width::Chain, SeveralMatches),
            ("rsplitn", 2) => self.replace(".rsplit(#1)", Width::Chain, SeveralMatches),
            ("replace", 2) => self.replace(".replacen(#0, #1, 1)", Width::Node, SeveralMatches),
            ("count", 0) => {
                let chars = self.previous_call().filter(|call| call.method == "chars")?;
                let pieces = template("#0.len()", &[kept(&chars.receiver)]);
                Some(differing_on(
                    NonAscii,
                    Change::replace(NAME, self.syntax, pieces),
                ))
            }
            ("len", 0) if is_text && self.place.role == Role::ComparedWithLimit => {
                self.replace(".chars().count()", Width::Node, NonAscii)
            }
            ("chars", 0) if self.place.is_receiver_of(&["take", "skip", "rev"]) => {
                self.replace(".bytes().map(char::from)", Width::Chain, NonAscii)
            }
            ("to_lowercase", 0) if is_text => self.rename("to_ascii_lowercase", NonAscii),
            ("split_whitespace", 0) => self.replace(".split(' ')", Width::Chain, Whitespace),
            ("lines", 0) if is_text => {
                self.replace(".split_terminator('\\n')", Width::Chain, LineEnds)
            }
            _ => None,
        }
    }

    /// The neighbour of a method that looks for one text in another.
    fn search_neighbour(&self) -> Option<Change> {
        let is_text = self.receiver.is_text();
        let may_be_text = is_text || self.receiver.name.is_empty();
        let arguments = &self.syntax.args;
        match self.signature() {
            // A parser looks for one character at an end, and nobody would search for it instead.
            ("starts_with" | "ends_with" | "strip_prefix" | "strip_suffix", 1)
                if text(arguments).starts_with('\'') =>
            {
                None
            }
            ("starts_with" | "ends_with", 1) if may_be_text => {
                self.rename("contains", PartialMatch)
            }
            ("contains", 1) if is_text => self.rename("starts_with", PartialMatch),
            ("strip_prefix", 1) if is_text => {
                let after_match = ".split_once(#0).map(|parts| parts.1)";
                self.replace(after_match, Width::Node, PartialMatch)
            }
            ("strip_suffix", 1) if is_text => {
                let before_match = ".rsplit_once(#0).map(|parts| parts.0)";
                self.replace(before_match, Width::Node, PartialMatch)
            }
            ("eq_ignore_ascii_case", 1) if !text(arguments).ends_with('\'') => {
                let sides = [kept(&self.syntax.receiver), receiver(&arguments[0])];
                let pieces = template("#0.as_bytes() == #1.as_bytes()", &sides);
                // Comparisons do not chain, so one needs parentheses even inside another.
                let pieces = fit(pieces, Precedence::And, self.place);
                Some(differing_on(
                    LetterCase,
                    Change::replace(NAME, self.syntax, pieces),
                ))
            }
            _ => None,
        }
    }

    /// The neighbour of a method that puts a value into a collection, or takes one out.
    fn update_neighbour(&self, context: &Context<'_>) -> Option<Change> {
        let is_used = self.place.role != Role::Discarded;
        let is_map = self.receiver.name.ends_with("Map");
        let is_set = self.receiver.name.ends_with("Set");
        match self.signature() {
            ("remove", 1) if is_used && is_set => self.rename("contains", SecondUse),
            ("remove", 1) if is_used && is_map => self.read_without_removing(context),
            ("remove", 1) if self.receiver.name == "Vec" => {
                self.rename("swap_remove", SeveralItems)
            }
            ("take", 0) if is_used && !context.may_hang => self.rename("clone", SecondUse),
            ("insert", 2) if !is_used && is_map => {
                self.replace(".entry(#0).or_insert(#1)", Width::Node, SecondUse)
            }
            ("or_insert", 1) if !is_used => {
                self.replace(".insert_entry(#0)", Width::Node, SecondUse)
            }
            _ => None,
        }
    }

    fn read_without_removing(&self, context: &Context<'_>) -> Option<Change> {
        let value_type = self.receiver.argument(1);
        if context.types.is_copy(&value_type) {
            self.replace(".get(#0).copied()", Width::Node, SecondUse)
        } else if self.place.is_value && self.place.precedence < Precedence::Tight {
            self.replace(".get(#0).cloned()", Width::Node, SecondUse)
        } else {
            // The value is now borrowed, so all the code that uses it has other types.
            self.replace(".get(#0)", Width::Body, SecondUse)
        }
    }

    /// `a.abs_diff(b)` becomes `a.saturating_sub(b)`, and `b.saturating_sub(a)`.
    fn one_sided_differences(&self) -> Vec<Change> {
        // The `abs_diff` of signed integers has another type than their difference.
        if self.receiver.name.starts_with('i') {
            return Vec::new();
        }
        let forward = rename_method(NAME, self.syntax, "saturating_sub");
        let operands = [receiver(&self.syntax.args[0]), kept(&self.syntax.receiver)];
        let pieces = template("#0.saturating_sub(#1)", &operands);
        let backward = Change::replace(NAME, self.syntax, pieces);
        vec![
            differing_on(Negative, forward),
            differing_on(Negative, backward),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn a_method_becomes_its_neighbour() {
        let source = "fn f() { g(a.first(), a.pop_back(), a.chars().count()); }";
        let expected = [
            "a.first() => a.last()",
            "a.pop_back() => a.pop_front()",
            "a.chars().count() => a.len()",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn the_type_of_the_receiver_chooses_the_neighbour() {
        let source = "fn f(a: HashMap<u8, u8>, b: Vec<u8>) { g(a.remove(k), b.remove(k)); }";
        let expected = [
            "a.remove(k) => a.get(k).copied()",
            "b.remove(k) => b.swap_remove(k)",
        ];
        assert_eq!(edits(NAME, source), expected);
    }

    #[test]
    fn the_steps_of_a_parser_are_left_alone() {
        let source = "fn f(a: &str) { g(a.starts_with('-'), a.chars().next(), b.next()); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }

    #[test]
    fn a_method_of_the_workspace_is_left_alone() {
        let source = "impl Deck { fn first(&self) -> u8 {} } fn f(a: Deck) { a.first(); }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
