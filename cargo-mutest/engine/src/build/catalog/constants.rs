//! Adds to a mutant what follows from its being in a constant.

use super::edit::Edit;
use crate::model::mutant::{InConstant, Mutant, Obstacle};
use crate::model::text::brief;
use crate::source::Source;
use mutest_protocol::listing::Fate;
use mutest_protocol::operators::{self, CONSTANT};

/// Completes the mutant that makes an edit. Its switches must have been placed.
pub fn complete(mutant: &mut Mutant, edit: &Edit<'_>, source: &Source) {
    let entry = edit.entries[0];
    // The id follows from the operator that made the edit, and so stays the same if the constant's
    // whole file is opted in later.
    if entry.function.is_opted_in_by_name && operators::is_early_family(&mutant.operator) {
        mutant.operator = CONSTANT.to_owned();
    }
    let is_in_value = edit.definition.is_some_and(|around| around.is_constant);
    if !is_in_value && mutant.operator != CONSTANT {
        return;
    }

    let constant = source.constants.around(edit.range.start);
    let mut rows = constant.into_iter().flat_map(|constant| &constant.rows);
    let row = rows.find(|row| row.contains(&edit.range.start));
    mutant.constant = Some(InConstant {
        row: row.map(|row| brief(&source.text[row.clone()])),
    });
    if entry.listed().fate == Fate::Constant
        && let Some(reason) = constant.and_then(|constant| constant.obstacle)
    {
        mutant.obstacle = Some(Obstacle::NeedsRebuild(reason));
    }
}
