//! Narrows a mutant of the `sql` or `regex` family to the part of the string that it changes.
//!
//! The macro knows only that one literal takes the place of another. The edit that the user would
//! make is within that literal, or in the file that the literal names.

use super::edit::Edit;
use super::text::FileText;
use crate::model::mutant::{Expression, Mutant, Obstacle};
use crate::model::text::Lines;
use crate::source::Sources;
use crate::source::marks::Marks;
use crate::source::outline::Definition;
use crate::source::strings::StringMutant;
use mutest_protocol::listing::ListedFunction;
use mutest_protocol::operators::{self, SQL};
use std::ops::Range;

/// A listed edit that stands for an edit within a string.
pub struct StringEdit<'a> {
    pub mutant: &'a StringMutant,
    /// The path of the edited file, which is the Rust file or one that it includes.
    path: &'a str,
    /// The text of that file.
    pub text: &'a str,
    rust_file: &'a FileText<'a>,
    sources: &'a Sources,
}

impl<'a> StringEdit<'a> {
    pub fn of(
        edit: &Edit<'_>,
        rust_file: &'a FileText<'a>,
        sources: &'a Sources,
    ) -> Option<StringEdit<'a>> {
        let strings = &rust_file.source.strings;
        let mutant = strings.mutant_for(&edit.range, edit.replacement.trim())?;
        let path = mutant.included_file.as_deref().unwrap_or(rust_file.path);
        Some(StringEdit {
            mutant,
            path,
            text: sources.text_of(path),
            rust_file,
            sources,
        })
    }

    /// The text from which the id is made. That of an included file's mutant does not depend on
    /// which function includes the file.
    pub fn identity(&self, edit: &Edit<'_>) -> String {
        let definition = edit
            .definition
            .filter(|_| self.mutant.included_file.is_none());
        let function = definition.map(Definition::identity).unwrap_or_default();
        let function = function.replace(',', "");
        let operator = self.mutant.change.operator();
        [self.path, &function, operator, &self.mutant.identity].join("\n")
    }

    /// Whether a diff, if there is one, touches the edit's own lines and not only its literal. If
    /// it does not touch an included file at all, it has changed the line that includes the file.
    pub fn is_in_diff(&self) -> bool {
        let changes = self.sources.changes.as_ref();
        let Some(changed) = changes.and_then(|changes| changes.lines.get(self.path)) else {
            return true;
        };
        let lines = Lines::new(self.text).lines(&self.mutant.place);
        let mut changed = changed.iter();
        changed.any(|changed| changed.start() <= lines.end() && lines.start() <= changed.end())
    }

    /// Makes this edit of a mutant that replaces the whole literal.
    pub fn narrow(&self, mutant: &mut Mutant) {
        let lines = Lines::new(self.text);
        mutant.location = lines.location(&self.mutant.range);
        mutant.replacement = self.mutant.replacement.clone();
        mutant.description = self.mutant.description.clone();
        mutant.place = lines.location(&self.mutant.place);
        mutant.subject = Expression {
            whole: self.mutant.subject.clone(),
            ..Expression::default()
        };
        mutant.comparison = mutant.subject.clone();
        mutant.string_change = Some(self.mutant.change);
        mutant.may_widen_write = self.mutant.may_widen_write;

        if let Some(included) = self.sources.included.get(self.path) {
            mutant.file = self.path.to_owned();
            mutant.included_by = Some(self.rust_file.path.to_owned());
            mutant.branch = None;
            if included.is_shared && mutant.obstacle.is_none() {
                let reason = "its file is included in several places";
                mutant.obstacle = Some(Obstacle::NeedsRebuild(reason));
            }
        }
    }
}

/// A note for each statement and pattern that is chosen but has no mutants. `bodies` are those of
/// the file's chosen functions, and `functions` all that the macro has listed for the file.
pub fn notes(
    text: &FileText<'_>,
    bodies: &[Range<usize>],
    functions: &[&ListedFunction],
) -> Vec<String> {
    let source = text.source;
    let strings = &source.strings;
    if strings.unparsed.is_empty() && strings.mutants.is_empty() {
        return Vec::new();
    }
    let marks = Marks::of(&source.text);
    let lines = Lines::new(&source.text);
    let is_chosen = |start: usize, operator: &str| {
        bodies.iter().any(|body| body.contains(&start))
            && !marks.skips(&(start..start), operator)
            && source.wants_any_of(&lines.lines(&(start..start)))
    };
    let noun = |operator: &str| if operator == SQL { "SQL" } else { "pattern" };

    let listed: Vec<Range<usize>> = functions
        .iter()
        .flat_map(|function| &function.mutants)
        .filter(|mutant| operators::changes_strings(&mutant.operator))
        .map(|mutant| text.range(mutant.extent))
        .collect();

    let mut notes = Vec::new();
    for string in &strings.unparsed {
        if is_chosen(string.start, string.operator) {
            let (place, noun) = (&string.place, noun(string.operator));
            notes.push(format!(
                "{place}: this {noun} is not tried, as mutest cannot parse it"
            ));
        }
    }
    for mutant in &strings.mutants {
        let literal = &mutant.switch.literal;
        let operator = mutant.change.operator();
        if mutant.switch.is_nested_in_macro
            && !listed.contains(literal)
            && is_chosen(literal.start, operator)
        {
            let (path, line) = (text.path, lines.position(literal.start).line);
            let noun = noun(operator);
            notes.push(format!(
                "{path}:{line}: this {noun} is not tried, as the macro around it runs as written"
            ));
        }
    }
    notes.dedup();
    notes
}

/// Whether the macro has listed the edit for one of the families that change strings.
pub fn is_of_string(edit: &Edit<'_>) -> bool {
    operators::changes_strings(&edit.entries[0].listed().operator)
}
