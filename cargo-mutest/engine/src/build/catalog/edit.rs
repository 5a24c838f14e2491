//! Merges the entries of the listing that stand for one edit of the user's text.
//!
//! The macro lists an edit in a template (a `macro_rules!`) once for each expansion, and yet the
//! user can make it only once. So all those entries become a single mutant.

use super::text::FileText;
use crate::build::Build;
use crate::model::mutant::{Instance, Mutant, Obstacle};
use crate::source::Source;
use crate::source::outline::Definition;
use mutest_protocol::listing::{Extent, Fate, ListedFunction, ListedMutant};
use mutest_protocol::operators::REVERT;
use mutest_protocol::plan::BuildState;
use std::collections::BTreeMap;
use std::ops::Range;

/// What a formatter may add or remove, which so must not change an id.
const FORMATTING: [char; 5] = [',', '{', '}', ';', '\r'];

/// One edit of the user's text.
pub struct Edit<'a> {
    pub range: Range<usize>,
    pub replacement: String,
    /// The function around it, as the user wrote that.
    pub definition: Option<&'a Definition>,
    /// Each time that the macro listed it.
    pub entries: Vec<Entry<'a>>,
    /// The body of the listed function around it.
    body: Option<Extent>,
}

/// One mutant of one listed function.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub function: &'a ListedFunction,
    index: usize,
}

/// What makes two entries the same edit. Ids depend on the order that these fields give.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    start: usize,
    end: usize,
    replacement: String,
    operator: &'a str,
}

/// The edits in the listed functions of one file, in the order of the source.
pub fn merge<'a>(text: &FileText<'a>, functions: &[&'a ListedFunction]) -> Vec<Edit<'a>> {
    let mut by_key: BTreeMap<Key<'a>, Vec<Entry<'a>>> = BTreeMap::new();
    for &function in functions {
        for (index, listed) in function.mutants.iter().enumerate() {
            // The macro knows a revert only as another body. Its mutant is made from its hunk.
            if listed.operator == REVERT {
                continue;
            }
            let range = text.range(listed.extent);
            let key = Key {
                start: range.start,
                end: range.end,
                replacement: text.replacement(&range, &listed.replacement),
                operator: &listed.operator,
            };
            let entry = Entry { function, index };
            by_key.entry(key).or_default().push(entry);
        }
    }

    let mut edits = Vec::new();
    for (key, entries) in by_key {
        let range = key.start..key.end;
        edits.push(Edit {
            definition: text.source.outline.function_at(&range),
            range,
            replacement: key.replacement,
            body: entries[0].function.extent,
            entries,
        });
    }
    edits
}

impl<'a> Entry<'a> {
    pub fn listed(self) -> &'a ListedMutant {
        &self.function.mutants[self.index]
    }

    fn is_failed_speculation(self) -> bool {
        let listed = self.listed();
        listed.question.is_some() && !matches!(listed.fate, Fate::Switched(_) | Fate::Constant)
    }

    /// Why the macro did not build this entry.
    fn obstacle(self, build: &Build) -> Obstacle {
        let state = build.history.state(self.function, self.index);
        let reason = match (self.listed().fate, state) {
            (Fate::Constant, BuildState::CompileTime) => {
                "it is in a constant that is used where no switch can run"
            }
            (Fate::Constant, _) => "it is in the value of a constant",
            (Fate::TooLarge, _) => "its function is too large for another switch or copy",
            (_, BuildState::CompileTime) => "its function runs at compile time",
            (_, BuildState::AsWritten) => return Obstacle::AsWritten,
            (_, BuildState::Invalid) => return Obstacle::DoesNotCompile,
            _ => "mutest cannot build it beside the original, as their types differ",
        };
        Obstacle::NeedsRebuild(reason)
    }
}

impl Edit<'_> {
    /// The text from which the id is made. It says what changes in which function, and not on
    /// which line, so that the id outlasts edits elsewhere.
    pub fn identity(&self, path: &str) -> String {
        let listed = self.entries[0].listed();
        let function = self.definition.map(Definition::identity);
        let function = function.unwrap_or_default().replace(',', "");
        let change = listed.print.replace(FORMATTING, "");
        [path, &function, &listed.operator, &change].join("\n")
    }

    /// Forgets the entries that the plan did not ask for, which may be all of them.
    pub fn drop_unselected(&mut self) {
        self.entries
            .retain(|entry| entry.listed().fate != Fate::Unselected);
    }

    /// Whether the edit belongs in the report. `functions` are all those listed for its file.
    pub fn is_reportable(&self, source: &Source, functions: &[&ListedFunction]) -> bool {
        let mut entries = self.entries.iter();
        if self.entries.is_empty() || entries.any(|entry| entry.is_failed_speculation()) {
            return false;
        }
        let Some(definition) = self.definition else {
            return true;
        };
        // Test code may hand a body to a template that is opted in.
        let is_test_code = definition.is_left_out && definition.name.ends_with('!');
        let is_partial = definition.is_template && !self.suits_every_expansion(source, functions);
        !is_test_code && !is_partial
    }

    /// An edit of a template takes effect in every expansion and in every repetition, so its
    /// switches stand for it only if it was listed in each expansion and lies in no repetition.
    fn suits_every_expansion(&self, source: &Source, functions: &[&ListedFunction]) -> bool {
        let expansions = functions
            .iter()
            .filter(|function| function.extent == self.body);
        expansions.count() <= self.entries.len() && !source.outline.repeats(&self.range)
    }

    /// Gives the mutant its switches, and an obstacle if any expansion lacks one.
    pub fn place_switches(&self, mutant: &mut Mutant, build: &Build) {
        let outside_tests = &build.listing.outside_tests;
        let mut keys = self.entries.iter().map(|entry| entry.function.key);
        mutant.is_test_only = !keys.any(|key| outside_tests.contains(&key));

        for entry in &self.entries {
            if let Fate::Switched(switch) = entry.listed().fate {
                mutant.instances.push(Instance {
                    function: entry.function.key,
                    switch,
                });
            } else if mutant.obstacle != Some(Obstacle::DoesNotCompile) {
                mutant.obstacle = Some(entry.obstacle(build));
            }
        }
    }
}
