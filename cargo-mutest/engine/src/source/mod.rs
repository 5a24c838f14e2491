//! Reads the project's Rust sources, and decides which code is mutated.
//!
//! [`choose`] is the entry. It follows each target's `mod` declarations ([`modules`]), reads what
//! each file holds ([`outline`]), narrows that to what the flags ask for, and puts our attribute on
//! the chosen items without moving a line. All reading and parsing goes through [`syntax`].

mod annotate;
pub mod changes;
mod choose;
pub mod const_fns;
mod declarations;
mod diff;
pub mod interface;
mod macros;
pub mod marks;
pub mod modules;
mod names;
pub mod outline;
pub mod strings;
pub mod syntax;

pub use choose::choose;
pub use names::{FunctionNames, function_names};

use annotate::Insertion;
use cargo_metadata::Target;
use changes::Changes;
use mutest_protocol::declarations::Declarations;
use outline::{Definition, Outline};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use strings::{IncludedFile, Strings};

/// The advice for a project in which nothing is opted in.
pub const HOW_TO_OPT_IN: &str = "Name the files with `cargo mutest --file 'src/**/*.rs'`, or add \
    the dependency mutest-runtime and put `#[mutest_runtime::mutate]` on an item or \
    `mutest_runtime::mutate_module!();` in a file";

/// The files that a run mutates.
#[derive(Default)]
pub struct Sources {
    /// The files, by their paths from the workspace root.
    pub files: BTreeMap<String, Source>,
    /// The files that those include as SQL or as a pattern, by the same kind of path.
    pub included: BTreeMap<String, IncludedFile>,
    /// The text of each further file that the copy needs in order to build the mutants of strings.
    pub generated: BTreeMap<String, String>,
    /// Sentences for the user about code that was asked for but cannot be mutated.
    pub notes: Vec<String>,
    /// What changed, if `--since` or `--in-diff` narrows the run.
    pub changes: Option<Changes>,
    /// Whether anything is opted in, even if a diff or `--function` has narrowed it to nothing.
    pub has_opt_in: bool,
}

impl Sources {
    /// The text of the file that a mutant edits.
    pub fn text_of(&self, path: &str) -> &str {
        match self.included.get(path) {
            Some(included) => &included.text,
            None => &self.files[path].text,
        }
    }
}

/// One file that a run mutates.
pub struct Source {
    /// The user's text, without a byte-order mark.
    pub text: String,
    pub outline: Outline,
    /// Whether the whole file is opted in: by `--file`, by the settings, or by a module above it.
    pub is_whole: bool,
    /// The text with our attribute on each chosen item. Every line keeps its number.
    pub annotated: String,
    /// What was added to `text` to make `annotated`, in order.
    insertions: Vec<Insertion>,
    /// The workspace's types, functions and constants to which the file may refer.
    pub declarations: Declarations,
    /// The mutants of the statements and the patterns in its strings.
    pub strings: Strings,
    /// The lines to which a diff or `--function` narrows the file. Unless the list is empty, a
    /// mutant must touch one of them.
    pub lines: Vec<RangeInclusive<usize>>,
    /// The targets of the selected packages that compile the file.
    pub targets: Vec<Target>,
    /// The file's module path, each part followed by `::`.
    module: String,
}

impl Source {
    /// Converts an offset in the annotated text to the offset in the user's text.
    pub fn original(&self, offset: usize) -> usize {
        let inserted_before: usize = self
            .insertions
            .iter()
            .take_while(|insertion| insertion.range.start < offset)
            .map(|insertion| insertion.range.end.min(offset) - insertion.range.start)
            .sum();
        offset - inserted_before
    }

    /// The annotated text without the attributes among the tokens of the named macros. Spaces take
    /// their place, so that all offsets stay the same.
    pub fn annotated_but(&self, macros: &BTreeSet<String>) -> String {
        let mut text = self.annotated.clone();
        for insertion in &self.insertions {
            if let Some(name) = &insertion.in_macro
                && macros.contains(name)
            {
                let spaces = " ".repeat(insertion.range.len());
                text.replace_range(insertion.range.clone(), &spaces);
            }
        }
        text
    }

    /// The macros whose tokens were given an attribute, each as `name!`.
    pub fn marked_macros(&self) -> impl Iterator<Item = &str> {
        self.insertions
            .iter()
            .filter_map(|insertion| insertion.in_macro.as_deref())
    }

    /// Whether `--function` and `--exclude-function` let a function of this file be mutated.
    pub fn is_named(&self, function: &Definition, names: &FunctionNames) -> bool {
        let path = format!("::{}{}{}", self.module, function.modules, function.name);
        names.allows(&path)
    }

    /// Whether any of these lines is among those to which the file is narrowed.
    pub fn wants_any_of(&self, lines: &RangeInclusive<usize>) -> bool {
        let overlaps = |wanted: &RangeInclusive<usize>| {
            wanted.start() <= lines.end() && lines.start() <= wanted.end()
        };
        self.lines.is_empty() || self.lines.iter().any(overlaps)
    }
}
