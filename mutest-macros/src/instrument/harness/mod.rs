//! Runs the attribute on source text in a unit test, with no compiler.
//!
//! `edits("arithmetic", "fn f(a: u8) -> u8 { a + 1 }")` gives `["a + 1 => a - 1"]`. The text may
//! hold several items. The enums, structs, constants and signatures among them are the
//! declarations that the operators see.

pub mod declarations;

use crate::instrument::session::Session;
use crate::instrument::{compiler, items};
use mutest_protocol::listing::{Extent, Fate, Line, ListedMutant, Point, Text};
use mutest_protocol::operators::OPERATORS;
use mutest_protocol::plan::{BuildState, Compilation, Plan};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use std::path::PathBuf;

/// Some source text, and the settings under which it is instrumented.
pub struct Example {
    source: String,
    /// It selects every operator and takes every mutant to compile, until a test changes it.
    pub plan: Plan,
    pub compilation: Compilation,
}

/// What the attribute made of an [`Example`].
#[derive(Default)]
pub struct Expanded {
    /// The selected mutants of all functions, in the order of the listing.
    pub mutants: Vec<Mutant>,
    /// The generated code.
    pub code: TokenStream,
    /// The keys of the functions.
    pub keys: Vec<u64>,
    /// The remarks for the user.
    pub notes: Vec<String>,
}

/// A mutant with the text of its edit.
#[derive(Debug)]
pub struct Mutant {
    /// The text that the edit replaces, such as `+`.
    pub original: String,
    /// The text that takes its place, such as `-`.
    pub replacement: String,
    /// The edit within its expression, such as `a + 1 => a - 1`.
    pub description: String,
    /// All that the runner learns of the mutant: its operator, question, probe and so on.
    pub listed: ListedMutant,
}

/// The mutants that one operator makes of `source`.
pub fn mutants(operator: &str, source: &str) -> Vec<Mutant> {
    Example::new(source).only(operator).expand().mutants
}

/// The descriptions of the mutants that one operator makes of `source`.
pub fn edits(operator: &str, source: &str) -> Vec<String> {
    let mutants = mutants(operator, source).into_iter();
    mutants.map(|mutant| mutant.description).collect()
}

impl Example {
    pub fn new(source: &str) -> Example {
        let file = syn::parse_file(source).expect("the example should be valid Rust");
        let plan = Plan {
            file: "example.rs".to_owned(),
            assumes: true,
            operators: OPERATORS.map(str::to_owned).to_vec(),
            declarations: declarations::of(&file),
            ..Plan::default()
        };
        let compilation = Compilation {
            cfg: String::new(),
            is_optimised: false,
            root: PathBuf::new(),
            plans: PathBuf::new(),
            listing: PathBuf::new(),
            unreachable_log: PathBuf::from("unreachable.log"),
        };
        Example {
            source: source.to_owned(),
            plan,
            compilation,
        }
    }

    /// Selects the mutants of one operator alone.
    pub fn only(mut self, operator: &str) -> Example {
        assert!(
            OPERATORS.contains(&operator),
            "no operator is called {operator}"
        );
        self.plan.operators = vec![operator.to_owned()];
        self
    }

    /// Gives every mutant this state, as if earlier builds had shown it.
    pub fn in_state(mut self, state: BuildState) -> Example {
        let mut first_build = Example::new(&self.source);
        first_build.plan = self.plan.clone();
        for line in first_build.run().listing {
            if let Line::Function(function) = line {
                let states = vec![state; function.mutants.len()];
                self.plan.history.insert(function.key, states);
            }
        }
        self.plan.assumes = false;
        self
    }

    /// Expands each item as if it had `#[mutate]` on it.
    pub fn expand(self) -> Expanded {
        let source = self.source.clone();
        let expansion = self.run();
        let mut expanded = Expanded {
            code: expansion.code,
            ..Expanded::default()
        };
        for line in expansion.listing {
            match line {
                Line::Note(note) => expanded.notes.push(note.text),
                Line::Witness(_) => {}
                Line::Function(function) => {
                    expanded.keys.push(function.key);
                    for listed in function.mutants {
                        if listed.fate != Fate::Unselected {
                            expanded.mutants.push(Mutant::new(&source, listed));
                        }
                    }
                }
            }
        }
        expanded
    }

    /// The expansions of all the items, joined into one.
    fn run(self) -> items::Expansion {
        let session = Session::new(self.compilation);
        session.set_plan(compiler::file(Span::call_site()).unwrap(), self.plan);
        let file = syn::parse_file(&self.source).expect("the example should be valid Rust");
        let mut all = items::Expansion {
            code: TokenStream::new(),
            listing: Vec::new(),
        };
        for item in file.items {
            let expansion = items::expand(&session, TokenStream::new(), item.into_token_stream());
            all.code.extend(expansion.code);
            all.listing.extend(expansion.listing);
        }
        all
    }
}

impl Mutant {
    fn new(source: &str, listed: ListedMutant) -> Mutant {
        let mut replacement = String::new();
        for part in &listed.replacement {
            match part {
                Text::New(text) => replacement += text,
                Text::Kept(extent) => replacement += text_at(source, *extent),
            }
        }
        let edit = listed.extent;
        let subject = listed
            .subject
            .whole
            .filter(|subject| subject.contains(edit));
        let whole = subject.unwrap_or(edit);
        let before = text_between(source, whole.start, edit.start);
        let after = text_between(source, edit.end, whole.end);
        Mutant {
            original: text_at(source, edit).to_owned(),
            description: format!("{} => {before}{replacement}{after}", text_at(source, whole)),
            replacement,
            listed,
        }
    }
}

fn text_at(source: &str, extent: Extent) -> &str {
    text_between(source, extent.start, extent.end)
}

fn text_between(source: &str, start: Point, end: Point) -> &str {
    &source[offset(source, start)..offset(source, end)]
}

/// The index of the byte at `point`.
fn offset(source: &str, point: Point) -> usize {
    let Point { line, column } = point;
    let earlier_lines = source.split_inclusive('\n').take(line - 1);
    let line_start: usize = earlier_lines.map(str::len).sum();
    let earlier_characters = source[line_start..].chars().take(column - 1);
    line_start + earlier_characters.map(char::len_utf8).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutant_comes_with_its_text_and_its_switch() {
        let source = "fn f(é: u8) -> u8 {\n    é + 1\n}";
        assert_eq!(edits("arithmetic", source), ["é + 1 => é - 1"]);

        let expanded = Example::new(source).only("arithmetic").expand();
        assert_eq!(expanded.mutants[0].original, "+");
        assert_eq!(expanded.mutants[0].replacement, "-");
        assert_eq!(expanded.mutants[0].listed.operator, "arithmetic");
        assert!(expanded
            .code
            .to_string()
            .contains("__mutest_left - __mutest_right"));
    }

    #[test]
    fn the_items_of_an_example_are_its_declarations() {
        let source = "enum Side { Left, Right } fn f() -> Side { Side::Left }";
        assert_eq!(edits("variant", source), ["Side::Left => Side::Right"]);
    }
}
