//! Reads the project's Rust sources, and decides which code is mutated.
//!
//! [`choose`] is the entry. It follows each target's `mod` declarations ([`modules`]), reads what
//! each file holds ([`outline`]), narrows that to what the flags ask for, and puts our attribute on
//! the chosen items without moving a line. All reading and parsing goes through [`syntax`].

mod annotate;
mod attributes;
pub mod changes;
mod choose;
pub mod const_fns;
pub mod constants;
mod declarations;
mod diff;
pub mod hunks;
pub mod interface;
pub mod logic;
mod macros;
pub mod marks;
pub mod modules;
mod named;
mod names;
pub mod outline;
pub mod parts;
mod plain_edit;
pub mod query_filter;
pub mod strings;
pub mod syntax;

pub use choose::choose;
pub use names::{FunctionNames, function_names, module_of_path};
pub use plain_edit::PlainEdit;

use crate::model::mutant::Mutant;
use annotate::Insertion;
use cargo_metadata::Target;
use changes::Changes;
use constants::FileConstants;
use hunks::Hunks;
use mutest_protocol::declarations::Declarations;
use mutest_protocol::listing::Point;
use mutest_protocol::plan::EarlierBody;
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
    /// The files that are not mutated, but use a constant that is.
    pub users: BTreeMap<String, Source>,
    /// Sentences for the user about code that was asked for but cannot be mutated.
    pub notes: Vec<String>,
    /// What changed, if `--since` or `--in-diff` narrows the run.
    pub changes: Option<Changes>,
    /// Whether anything is opted in, even if a diff or `--function` has narrowed it to nothing.
    pub has_opt_in: bool,
    /// The files in which anything is opted in, even if a diff has narrowed them to nothing.
    opted_in_files: BTreeSet<String>,
    /// What those changes mean.
    pub hunks: Hunks,
    /// The reverts of an earlier run that this one tries again.
    pub stored_reverts: Vec<Mutant>,
}

impl Sources {
    /// The text of the file that a mutant edits.
    pub fn text_of(&self, path: &str) -> &str {
        if let Some(included) = self.included.get(path) {
            &included.text
        } else if let Some(source) = self.files.get(path) {
            &source.text
        } else {
            &self.hunks.texts[path]
        }
    }

    /// Every file that the macro needs a plan for, by its path.
    pub fn all_annotated(&self) -> impl Iterator<Item = (&String, &Source)> {
        self.files.iter().chain(&self.users)
    }

    /// The file at this path, if the macro needs a plan for it.
    pub fn annotated(&self, path: &str) -> Option<&Source> {
        self.files.get(path).or_else(|| self.users.get(path))
    }
}

/// One file that a run mutates.
#[derive(Default)]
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
    pub constants: FileConstants,
    /// Whether it is one of [`Sources::users`], of which little but the text is filled in.
    pub has_only_uses: bool,
    /// The mutants that the runner has found itself.
    pub plain_edits: Vec<PlainEdit>,
    /// The lines to which a diff or `--function` narrows the file. Unless the list is empty, a
    /// mutant must touch one of them.
    pub lines: Vec<RangeInclusive<usize>>,
    /// The reverts that the macro is to build as switches.
    pub earlier_bodies: Vec<EarlierBody>,
    /// The targets of the selected packages that compile the file.
    pub targets: Vec<Target>,
    /// The file's module path, each part followed by `::`.
    module: String,
}

impl Source {
    /// A file that is not mutated, and has no attribute of ours yet.
    fn unmarked(text: &str) -> Source {
        Source {
            text: text.to_owned(),
            annotated: text.to_owned(),
            has_only_uses: true,
            ..Source::default()
        }
    }

    /// Converts an offset in the user's text to the offset in the annotated text, after any
    /// attribute that was put there.
    fn annotated_offset(&self, original: usize) -> usize {
        let mut offset = original;
        for insertion in &self.insertions {
            if insertion.range.start <= offset {
                offset += insertion.range.len();
            }
        }
        offset
    }

    /// Where the compiler sees the token that starts at this offset of the user's text.
    pub fn annotated_point(&self, original: usize) -> Point {
        let before = &self.annotated[..self.annotated_offset(original)];
        let line_before = before.rsplit('\n').next().unwrap_or_default();
        Point {
            line: before.matches('\n').count() + 1,
            column: line_before.chars().count() + 1,
        }
    }

    /// Whether one of our attributes stands at this offset of the user's text, or on a module around it.
    fn has_attribute_at(&self, front: usize) -> bool {
        let mut insertions = self.insertions.iter();
        insertions.any(|insertion| insertion.covers.contains(&front))
    }

    /// Whether an opted-in function, by naming a constant or a type, opts in the code at this offset.
    pub fn is_opted_in_by_name(&self, offset: usize) -> bool {
        let mut edits = self.plain_edits.iter();
        self.constants.around(offset).is_some() || edits.any(|edit| edit.range.contains(&offset))
    }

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
