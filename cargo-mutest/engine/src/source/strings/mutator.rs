//! Makes the mutants of the strings of one Rust file.

use super::description::describe;
use super::edit::TextEdit;
use super::patterns::Patterns;
use super::sql::Dialect;
use super::sqlx::OfflineData;
use super::text::{Origin, Segment, Text};
use super::written::{Base, FileReference, Usage, WrittenString};
use super::{LiteralSwitch, StringMutant, Strings, UnparsedString, as_compiler_reads, regex, sql};
use crate::model::string_change::StringChange;
use crate::model::text::{Lines, quoted};
use crate::os::files;
use mutest_protocol::operators::{REGEX, SQL};
use std::collections::BTreeMap;
use std::ops::Range;

/// The folder in the root of the copy that holds an edited file for each mutant of an included one.
const EDITED_FILES: &str = ".mutest-strings";
/// Each mutant is a copy of its whole string, so a longer string is named as not tried.
const LONGEST_TEXT: usize = 50_000;

/// A Rust file, and what is known of its package.
pub struct RustFile<'a> {
    /// The path from the workspace root.
    pub path: &'a str,
    pub text: &'a str,
    /// How many folders lie between the workspace root and the package's manifest.
    pub package_depth: usize,
    pub dialects: Vec<Dialect>,
}

/// Collects the mutants of one file's strings, and what the copy needs to build them.
pub struct Mutator<'a> {
    file: &'a RustFile<'a>,
    offline_data: &'a OfflineData,
    pub strings: Strings,
    /// The text of each included file that has mutants, by its path from the workspace root.
    pub included: BTreeMap<String, String>,
    /// The files to add to the copy, in the same form.
    pub generated: BTreeMap<String, String>,
}

/// An edit of a string's text, by either family.
struct Proposal {
    edit: TextEdit,
    change: StringChange,
    subject: Range<usize>,
    may_widen_write: bool,
}

impl<'a> Mutator<'a> {
    pub fn new(file: &'a RustFile<'a>, offline_data: &'a OfflineData) -> Mutator<'a> {
        Mutator {
            file,
            offline_data,
            strings: Strings::default(),
            included: BTreeMap::new(),
            generated: BTreeMap::new(),
        }
    }

    pub fn add_string(&mut self, string: &WrittenString, text: &Text<'_>, patterns: &Patterns) {
        if string.usage == Usage::Pattern || patterns.starts.contains(&string.start) {
            self.add_pattern(string, text);
        } else {
            self.add_sql(string, text);
        }
    }

    fn add_pattern(&mut self, string: &WrittenString, text: &Text<'_>) {
        let is_short = text.value.len() <= LONGEST_TEXT;
        let mutants = is_short.then(|| regex::mutants(&text.value, &text.placeholders));
        let Some(mutants) = mutants.flatten() else {
            self.add_unparsed(string, text, 0, REGEX);
            return;
        };
        for mutant in mutants {
            let proposal = Proposal {
                edit: mutant.edit,
                change: StringChange::Regex(mutant.change),
                subject: mutant.subject,
                may_widen_write: false,
            };
            self.add(string, text, &proposal);
        }
    }

    /// Adds the mutants of a string that may or may not be SQL.
    fn add_sql(&mut self, string: &WrittenString, text: &Text<'_>) {
        let is_query = string.usage == Usage::CheckedQuery;
        if text.value.len() > LONGEST_TEXT {
            if is_query || sql::is_script(&text.value) {
                self.add_unparsed(string, text, 0, SQL);
            }
            return;
        }
        let found = sql::mutants(&text.value, &text.placeholders, &self.file.dialects);
        for statement in found.unparsed {
            self.add_unparsed(string, text, statement.start, SQL);
        }
        let has_offline_data = is_query && self.offline_data.describes(&text.value);
        for mutant in found.mutants {
            if has_offline_data {
                // Only the database could say which types such a query's columns have.
                if mutant.change.may_change_nullability() {
                    continue;
                }
                let mutated = mutant.edit.apply(&text.value);
                let entries = self.offline_data.entries_for(&text.value, &mutated);
                self.generated.extend(entries);
            }
            let proposal = Proposal {
                edit: mutant.edit,
                change: StringChange::Sql(mutant.change),
                subject: mutant.subject,
                may_widen_write: mutant.may_widen_write,
            };
            self.add(string, text, &proposal);
        }
    }

    /// Adds a mutant, unless its edit reaches from one literal into another.
    fn add(&mut self, string: &WrittenString, text: &Text<'_>, proposal: &Proposal) {
        let Some(segment) = text.segment_at(proposal.edit.range.start) else {
            return;
        };
        let Some(edit) = segment.edit_of_written(&proposal.edit) else {
            return;
        };
        let (included_file, start) = match &segment.origin {
            Origin::Literal(literal) => (None, literal.start),
            Origin::File { path, .. } => (Some(path.clone()), 0),
        };
        let in_file = |range: &Range<usize>| start + range.start..start + range.end;
        let place = segment.range_in_written(&proposal.subject);
        let mutant = StringMutant {
            switch: self.switch(string, segment, &edit),
            included_file,
            range: in_file(&edit.range),
            replacement: edit.replacement_in(&segment.written),
            change: proposal.change,
            description: describe(
                proposal.change,
                &text.value,
                &proposal.edit,
                &proposal.subject,
            ),
            subject: quoted(&text.value[proposal.subject.clone()]),
            place: in_file(place.as_ref().unwrap_or(&edit.range)),
            identity: identity(&text.value, proposal),
            may_widen_write: proposal.may_widen_write,
        };
        self.strings.mutants.push(mutant);
    }

    fn switch(
        &mut self,
        string: &WrittenString,
        segment: &Segment<'_>,
        edit: &TextEdit,
    ) -> LiteralSwitch {
        let edited = edit.apply(&segment.written);
        let (literal, token) = match &segment.origin {
            Origin::Literal(literal) => (literal, as_compiler_reads(&edited)),
            Origin::File { reference, path } => {
                self.included.insert(path.clone(), segment.written.clone());
                (&reference.literal, self.add_edited_file(reference, edited))
            }
        };
        LiteralSwitch {
            literal: literal.clone(),
            token,
            in_macro: string.in_macro.clone(),
            changes_type: string.usage == Usage::CheckedQuery,
            is_nested_in_macro: string.is_nested_in_macro,
        }
    }

    /// Adds a file to the copy, and returns the token that names it in place of the reference.
    fn add_edited_file(&mut self, reference: &FileReference, content: String) -> String {
        // The number keeps the tokens in the order of the source, on which ids depend.
        let number = self.strings.mutants.len();
        let path = format!("{EDITED_FILES}/{number:06}-{}", files::digest(&content));
        let to_root = match reference.base {
            Base::File => "../".repeat(self.file.path.matches('/').count()),
            Base::Package => "../".repeat(self.file.package_depth),
            Base::ManifestVariable => format!("/{}", "../".repeat(self.file.package_depth)),
        };
        let token = format!("\"{to_root}{path}\"");
        self.generated.insert(path, content);
        token
    }

    /// Notes that what starts at this offset of the text has no mutants.
    fn add_unparsed(
        &mut self,
        string: &WrittenString,
        text: &Text<'_>,
        offset: usize,
        operator: &'static str,
    ) {
        let Some(segment) = text.segment_at(offset) else {
            return;
        };
        let written = segment.range_in_written(&(offset..offset + 1));
        let offset = written.unwrap_or_default().start;
        let line_in = |text: &str, offset: usize| Lines::new(text).position(offset).line;
        let place = match &segment.origin {
            Origin::Literal(literal) => {
                let line = line_in(self.file.text, literal.start + offset);
                format!("{}:{line}", self.file.path)
            }
            Origin::File { path, .. } => format!("{path}:{}", line_in(&segment.written, offset)),
        };
        self.strings.unparsed.push(UnparsedString {
            start: string.start,
            operator,
            place,
        });
    }
}

/// The subject and its edit, without white space. Ids derive from this, so it must not change.
fn identity(text: &str, proposal: &Proposal) -> String {
    let subject = &text[proposal.subject.clone()];
    let old = &text[proposal.edit.range.clone()];
    let new = proposal.edit.replacement_in(text);
    format!("{subject}:{old}→{new}").replace(char::is_whitespace, "")
}
