//! Cuts a diff into hunks: the smallest changes of meaning that can be undone.
//!
//! The hunks show which changed lines hold logic, and `--reverts` makes a mutant of each. They are
//! not quite git's hunks. Rust files are compared item by item (`items`, `pairing`) and word by word
//! (`words`), so that test code, comments, layout, moved items and new names (`renames`) make none.

mod compare;
mod differences;
mod edited;
mod files;
mod included;
mod items;
mod pairing;
mod renames;
#[cfg(test)]
mod tests;
mod words;
mod writes;

pub use differences::Undo;
pub(super) use files::ChangedFiles;
pub use words::names_in;

use super::marks::Marks;
use super::outline::Outline;
use super::{FunctionNames, Sources};
use crate::project::Project;
use mutest_protocol::operators::REVERT;
use mutest_protocol::plan;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// What a diff has changed in the product's code and in the files that it includes.
#[derive(Default)]
pub struct Hunks {
    /// In the order of the source.
    pub all: Vec<Hunk>,
    /// Today's text of each changed file, by its path from the workspace root.
    pub texts: BTreeMap<String, String>,
    /// The changed files that have no text today, since they are binary or were deleted.
    pub files_without_text: BTreeSet<String>,
}

#[derive(Default)]
pub struct Hunk {
    /// The path from the workspace root.
    pub file: String,
    pub undo: Undo,
    pub role: Role,
    /// The bytes of the item around it.
    pub item: Range<usize>,
    /// The name of the function or item around it, or else that of its file.
    pub function: String,
    /// The offset at which that function or item starts.
    pub function_start: usize,
    /// Its words today and before, from which the id of its revert derives.
    pub print: String,
    /// The numbers of its lines that hold logic today.
    pub lines_with_logic: BTreeSet<usize>,
    /// Whether it has deleted lines that held logic, and put fewer in their place.
    pub removes_logic: bool,
    /// The names that only its earlier text has.
    pub removed_names: BTreeSet<String>,
    /// The names that only today's text has.
    pub added_names: BTreeSet<String>,
    /// Whether an UPDATE or a DELETE has fewer conditions without the hunk.
    pub may_widen_write: bool,
    /// Present if a switch can undo the hunk.
    pub earlier_body: Option<EarlierBody>,
}

/// Whether a hunk gets a revert of its own. Every hunk may be undone along with one that needs it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// It gets one.
    #[default]
    Change,
    /// It adds an item that other code names, and takes effect only through that code.
    NewItem,
    /// It changes an import, removes an unused item, or lies where no revert is asked for.
    Support,
}

/// The body of a function with one hunk undone.
pub struct EarlierBody {
    /// Where today's body stands, with its braces.
    pub range: Range<usize>,
    /// The text that would stand between those braces.
    pub statements: String,
}

/// Gives the `sources` the hunks of the diff that narrows them, if there is one.
pub(super) fn attach(
    project: &Project,
    files: ChangedFiles,
    names: &FunctionNames,
    sources: &mut Sources,
) {
    sources.hunks = Hunks::of(project, sources, files, names);
    for (_, hunk) in sources.hunks.to_revert() {
        if let Some(body) = &hunk.earlier_body
            && let Some(source) = sources.files.get_mut(&hunk.file)
        {
            let start = source.annotated_point(body.range.start);
            let statements = body.statements.clone();
            source
                .earlier_bodies
                .push(plan::EarlierBody { start, statements });
        }
    }
}

impl Hunks {
    fn of(
        project: &Project,
        sources: &Sources,
        files: ChangedFiles,
        names: &FunctionNames,
    ) -> Hunks {
        let Some(changes) = &sources.changes else {
            return Hunks::default();
        };
        let mut all = compare::hunks(&files.product, &files.other_code);
        for in_file in all.chunk_by_mut(|one, next| one.file == next.file) {
            let path = in_file[0].file.clone();
            let text = &files.product[&path].today;
            let choice = Choice {
                sources,
                names,
                outline: Outline::of(text),
                marks: Marks::of(text),
                wants_reverts: project.settings.has_reverts() && files.opted_in.contains(&path),
            };
            for hunk in in_file {
                choice.apply_to(hunk);
                // A hunk may reach over unchanged lines, for which the build makes no mutants.
                if let Some(changed) = changes.lines.get(&path) {
                    let is_changed = |line: &usize| changed.iter().any(|run| run.contains(line));
                    hunk.lines_with_logic.retain(is_changed);
                }
            }
        }
        let texts = files.product.into_iter();
        Hunks {
            all,
            texts: texts.map(|(path, file)| (path, file.today)).collect(),
            files_without_text: files.without_text,
        }
    }

    /// The hunks that get a revert of their own, each with its index.
    pub fn to_revert(&self) -> impl Iterator<Item = (usize, &Hunk)> {
        let numbered = self.all.iter().enumerate();
        numbered.filter(|(_, hunk)| hunk.role == Role::Change)
    }
}

/// What the user's markers, flags and settings say of the code in one file.
struct Choice<'a> {
    sources: &'a Sources,
    names: &'a FunctionNames,
    outline: Outline,
    marks: Marks<'a>,
    wants_reverts: bool,
}

impl Choice<'_> {
    /// Names the hunk's function. A hunk in code that the user has set aside is then neither
    /// reverted nor named as untried.
    fn apply_to(&self, hunk: &mut Hunk) {
        hunk.function_start = hunk.item.start;
        let mut is_named = self.names.is_empty();
        // A removed item lies in no function, although its place may touch one.
        if !hunk.item.is_empty()
            && let Some(function) = self.outline.function_at(&hunk.undo.range)
        {
            hunk.function = function.name.clone();
            hunk.function_start = function.range.start;
            is_named = match self.sources.files.get(&hunk.file) {
                Some(source) => source.is_named(function, self.names),
                None => self.names.allows(&format!("::{}", function.name)),
            };
        } else if hunk.function.is_empty() {
            let file_name = hunk.file.rsplit('/').next();
            hunk.function = file_name.unwrap_or_default().to_owned();
        }

        let is_set_aside = !is_named || self.marks.leaves_out(&hunk.undo.range);
        if is_set_aside {
            hunk.lines_with_logic.clear();
            hunk.removes_logic = false;
        }
        let is_reverted = self.wants_reverts && !self.marks.skips(&hunk.undo.range, REVERT);
        if hunk.role == Role::Change && (is_set_aside || !is_reverted) {
            hunk.role = Role::Support;
        }
    }
}
