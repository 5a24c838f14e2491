//! Keeps a revert among the latest results for as long as its change is part of the diff, and
//! hands it to a later run that has no diff of its own.

use super::store::Store;
use crate::report::{Located, MutantResult, Report};
use anyhow::Result;
use mutest_engine::model::mutant::{Mutant, Obstacle};
use mutest_engine::model::other_edit::EditedFile;
use mutest_engine::model::text::Location;
use mutest_engine::project::Project;
use mutest_engine::source::changes::DiffBase;
use mutest_engine::source::{Sources, syntax};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// The reverts of earlier runs that a run is to try again, each with the text of its file.
#[derive(Default)]
pub struct StoredReverts {
    mutants: Vec<Mutant>,
    texts: Vec<(String, String)>,
}

impl StoredReverts {
    /// The reverts with these ids. A run that makes reverts of its own needs none.
    pub fn with_ids(project: &Project, latest: &Report, ids: &HashSet<String>) -> Result<Self> {
        let mut stored = StoredReverts::default();
        if project.settings.has_reverts() {
            return Ok(stored);
        }
        for located in latest.located_mutants() {
            let Located { path, mutant } = located;
            if mutant.is_revert() && ids.contains(&mutant.id) {
                let text = latest.files[path].source.clone();
                stored.texts.push((path.to_owned(), text));
                for file in other_files(mutant, &project.root)? {
                    stored.texts.push((file.path, file.original));
                }
                stored.mutants.push(as_plain_edit(located));
            }
        }
        Ok(stored)
    }

    pub(crate) fn add_to(&self, sources: &mut Sources) {
        sources.stored_reverts.clone_from(&self.mutants);
        sources.hunks.texts.extend(self.texts.iter().cloned());
    }
}

fn as_plain_edit(located: Located<'_>) -> Mutant {
    let Located { path, mutant } = located;
    Mutant {
        id: mutant.id.clone(),
        context: mutant.context.clone().unwrap_or_default(),
        file: path.to_owned(),
        function: mutant.function.clone(),
        operator: mutant.mutator_name.clone(),
        description: mutant.description.clone(),
        location: mutant.location,
        place: mutant.location,
        replacement: mutant.replacement.clone(),
        other_edits: mutant.other_edits.clone(),
        may_widen_write: mutant.may_widen_write,
        obstacle: Some(Obstacle::NeedsRebuild(
            "it comes from an earlier run's diff",
        )),
        ..Mutant::default()
    }
}

/// The files that a mutant edits besides its own. It is an error if they have changed there.
pub fn other_files(mutant: &MutantResult, root: &Path) -> Result<Vec<EditedFile>> {
    let mut files = Vec::new();
    for edit in &mutant.other_edits {
        files.push(edit.applied_to(syntax::read(&root.join(&edit.file))?)?);
    }
    Ok(files)
}

/// The stored bases from which `--since` would no longer start, as after a commit or a merge.
pub(super) fn outdated_bases<'a>(store: &'a Store, root: &Path) -> BTreeSet<&'a DiffBase> {
    let records = store.records();
    let mut bases: BTreeSet<_> = records.flat_map(|record| &record.diff_base).collect();
    bases.retain(|base| !base.is_current(root));
    bases
}

/// The lines of a revert, and the line before them. If the removed code that a revert brings back is
/// restored, then only that line differs.
pub(super) fn lines_around(text: &str, location: Location) -> Vec<&str> {
    let skipped = location.start.line.saturating_sub(2);
    let lines = text.lines().take(location.end.line).skip(skipped);
    lines.map(str::trim).collect()
}
