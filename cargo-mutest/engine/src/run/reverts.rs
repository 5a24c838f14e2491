//! Tries the reverts that need a rebuild.
//!
//! A hunk may not compile when it is undone alone, as when a function and its caller have both
//! changed. The compiler's errors then show which other hunks must be undone with it.

use super::journal::Journal;
use super::listener::Events;
use super::runners::TestingEnd;
use super::{Context, choose, rebuild};
use crate::build::catalog::{self, Catalog};
use crate::model::mutant::Mutant;
use crate::model::other_edit::EditedFile;
use crate::model::text::{self, Lines};
use crate::model::verdict::{Status, Verdict};
use crate::source::Sources;
use crate::source::hunks::{self, Hunk, Hunks, Role};
use crate::testing::plain::PlainCopy;
use crate::verdict::kill::History;
use crate::verdict::plain_edit::{Edit, EditJudge};
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// The search for the hunks that a revert needs ends after this many builds that fail.
const MOST_FAILED_BUILDS: usize = 8;

/// The indexes of hunks that are undone together.
type Group = BTreeSet<usize>;

/// A revert as it was tried, with the hunks that it needs.
pub struct TriedRevert {
    pub mutant: Mutant,
    pub verdict: Verdict,
}

pub fn exist_in(sources: &Sources) -> bool {
    sources.hunks.to_revert().next().is_some() || !sources.stored_reverts.is_empty()
}

/// Whether the run has only reverts, and needs neither a switch nor a trace for any of them. Only
/// the trace shows whether a revert that may widen a write is safe to try.
pub fn need_no_switches(sources: &Sources) -> bool {
    let mut files = sources.files.values();
    let has_no_mutants =
        files.all(|source| source.annotated == source.text && source.plain_edits.is_empty());
    let mut hunks = sources.hunks.to_revert();
    let mut stored = sources.stored_reverts.iter();
    let is_any_guarded =
        hunks.any(|(_, hunk)| hunk.may_widen_write) || stored.any(|revert| revert.may_widen_write);
    exist_in(sources) && has_no_mutants && !is_any_guarded
}

/// A run that needs no build with switches.
pub fn run_alone(
    context: Context<'_>,
    catalog: &mut Catalog,
    events: &mut Events<'_>,
) -> Result<()> {
    let project = context.project;
    catalog.add_reverts(context.sources, None);
    let chosen = choose::list_mutants(context, catalog, events)?;
    if context.request.is_listing || chosen.is_empty() {
        return Ok(());
    }
    rebuild::mark_as_pending(project, &chosen, events);
    let copy = PlainCopy::snapshot(project)?;
    let mut journal = Journal::start(&project.home, "reverts")?;
    // This is the run's only baseline, so a project that fails here stops it.
    let judge = rebuild::prepare(context, copy, Vec::new())?;
    let end = rebuild::judge_each(context, judge, &chosen, &mut journal, events)?;
    if end == TestingEnd::Complete {
        journal.finish()?;
    }
    Ok(())
}

/// Judges a revert alone, or else with the fewest other hunks that let it compile.
pub fn judge(sources: &Sources, revert: &Mutant, judge: &mut EditJudge<'_>) -> Result<TriedRevert> {
    let mut search = Search {
        hunks: &sources.hunks,
        revert,
        judge,
    };
    let alone = search.try_mutant(revert.clone())?;
    if alone.verdict.status == Status::CompileError
        && sources.hunks.all.len() > 1
        && let Some(own) = revert.hunk
        && let Some(group) = search.group_that_compiles(own)?
    {
        let group = search.without_needless_hunks(group, own)?;
        return search.try_mutant(catalog::reverts::widened(revert, &group, &sources.hunks));
    }
    Ok(alone)
}

struct Search<'a, 'copy> {
    hunks: &'a Hunks,
    revert: &'a Mutant,
    judge: &'a mut EditJudge<'copy>,
}

impl Search<'_, '_> {
    fn try_mutant(&mut self, mutant: Mutant) -> Result<TriedRevert> {
        let files = EditedFiles::of(&mutant, self.hunks)?;
        let verdict = self.judge.judge(files.edit(), History::Unknown)?;
        Ok(TriedRevert { mutant, verdict })
    }

    /// The compiler's errors with this group undone, or `None` if it compiles.
    fn errors(&mut self, group: &Group) -> Result<Option<Vec<Diagnostic>>> {
        let mutant = catalog::reverts::widened(self.revert, group, self.hunks);
        let files = EditedFiles::of(&mutant, self.hunks)?;
        self.judge.compiler_errors(files.edit())
    }

    /// Adds the hunks at which the errors point, until none is left or the group compiles.
    fn group_that_compiles(&mut self, own: usize) -> Result<Option<Group>> {
        let mut group = Group::from([own]);
        for _ in 0..MOST_FAILED_BUILDS {
            let Some(errors) = self.errors(&group)? else {
                return Ok(Some(group));
            };
            let mut suspects = Clues::of(&errors, &group, self.hunks).suspects();
            // The guard for the tests' data has looked only at the revert's own hunk.
            if !self.revert.may_widen_write {
                suspects.retain(|&index| !self.hunks.all[index].may_widen_write);
            }
            if suspects.is_empty() {
                break;
            }
            group.extend(suspects);
        }
        Ok(None)
    }

    /// A hunk that is undone for no need could get the revert killed by a test of its own.
    fn without_needless_hunks(&mut self, mut group: Group, own: usize) -> Result<Group> {
        for index in group.clone() {
            let is_the_only_help = group.len() <= 2;
            if index == own || is_the_only_help || self.hunks.all[index].role == Role::NewItem {
                continue;
            }
            group.remove(&index);
            if self.errors(&group)?.is_some() {
                group.insert(index);
            }
        }
        Ok(group)
    }
}

/// The texts of all the files that a revert edits.
struct EditedFiles {
    own: EditedFile,
    others: Vec<EditedFile>,
}

impl EditedFiles {
    fn of(mutant: &Mutant, hunks: &Hunks) -> Result<EditedFiles> {
        let original = &hunks.texts[&mutant.file];
        let own = EditedFile {
            path: mutant.file.clone(),
            original: original.clone(),
            mutated: text::edited(original, mutant.location, &mutant.replacement),
        };
        let mut others = Vec::new();
        for edit in &mutant.other_edits {
            others.push(edit.applied_to(hunks.texts[&edit.file].clone())?);
        }
        Ok(EditedFiles { own, others })
    }

    fn edit(&self) -> Edit<'_> {
        Edit {
            path: &self.own.path,
            original: &self.own.original,
            mutated: &self.own.mutated,
            others: &self.others,
        }
    }
}

/// What the errors of a build with a group undone point at.
struct Clues<'a> {
    hunks: &'a Hunks,
    group: &'a Group,
    spans: Vec<&'a DiagnosticSpan>,
    /// The names that the errors quote.
    names: BTreeSet<String>,
}

impl<'a> Clues<'a> {
    fn of(errors: &'a [Diagnostic], group: &'a Group, hunks: &'a Hunks) -> Clues<'a> {
        let mut clues = Clues {
            hunks,
            group,
            spans: Vec::new(),
            names: BTreeSet::new(),
        };
        for error in errors {
            clues.add_quoted_names(&error.message);
            let in_notes = error.children.iter().flat_map(|note| &note.spans);
            for span in error.spans.iter().chain(in_notes) {
                clues.add_span(span);
            }
        }
        clues
    }

    fn add_span(&mut self, span: &'a DiagnosticSpan) {
        self.spans.push(span);
        self.add_quoted_names(span.label.as_deref().unwrap_or_default());
        if let Some(expansion) = &span.expansion {
            self.add_span(&expansion.span);
        }
    }

    fn add_quoted_names(&mut self, message: &str) {
        for quoted in message.split('`').skip(1).step_by(2) {
            self.names
                .extend(hunks::names_in(quoted).map(str::to_owned));
        }
    }

    /// The hunks to undo next. A weaker clue counts only if no stronger one gives any.
    fn suspects(&self) -> Group {
        let is_at_error = |hunk: &Hunk| self.has_error_in(&hunk.file, &hunk.undo.range);
        let is_beside_error = |hunk: &Hunk| self.has_error_in(&hunk.file, &hunk.item);
        let brings_name_back = |hunk: &Hunk| !hunk.removed_names.is_disjoint(&self.names);
        let takes_name_away = |hunk: &Hunk| !hunk.added_names.is_disjoint(&self.names);
        // To remove a new item may break the tests that use it, so that comes last.
        let is_old_item = |hunk: &Hunk| hunk.role != Role::NewItem;
        let clues: [&dyn Fn(&Hunk) -> bool; 3] = [
            &|hunk| is_old_item(hunk) && (is_at_error(hunk) || brings_name_back(hunk)),
            &|hunk| is_old_item(hunk) && (is_beside_error(hunk) || takes_name_away(hunk)),
            &|hunk| is_beside_error(hunk) || takes_name_away(hunk),
        ];
        for is_suspect in clues {
            let mut suspects: Group = (0..self.hunks.all.len()).collect();
            suspects.retain(|index| !self.group.contains(index));
            suspects.retain(|&index| is_suspect(&self.hunks.all[index]));
            if !suspects.is_empty() {
                return suspects;
            }
        }
        Group::new()
    }

    /// Whether an error touches the lines of these bytes of today's text.
    fn has_error_in(&self, file: &str, range: &Range<usize>) -> bool {
        let first = self.line_in_build(file, range.start);
        let last = self.line_in_build(file, range.end);
        self.spans.iter().any(|span| {
            let overlaps = span.line_start <= last && first <= span.line_end;
            overlaps && Path::new(&span.file_name).ends_with(file)
        })
    }

    /// The line to which an offset of today's text has moved, with the group undone.
    fn line_in_build(&self, file: &str, offset: usize) -> usize {
        let text = &self.hunks.texts[file];
        let mut line = Lines::new(text).position(offset).line;
        for hunk in self.group.iter().map(|&index| &self.hunks.all[index]) {
            if hunk.file == file && hunk.undo.range.end <= offset {
                line += hunk.undo.earlier.matches('\n').count();
                line -= text[hunk.undo.range.clone()].matches('\n').count();
            }
        }
        line
    }
}
