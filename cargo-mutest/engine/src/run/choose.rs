//! Chooses, from the mutants that were built, those that are to be in the report.

use super::Context;
use super::listener::Events;
use crate::build::catalog::Catalog;
use crate::model::event::{Event, Listed};
use crate::model::mutant::Mutant;
use crate::project::options::{Choice, Shard};
use crate::source::{self, Sources};
use anyhow::{Result, bail, ensure};
use mutest_protocol::operators::REVERT;
use std::collections::HashSet;

/// Chooses the mutants, and emits them with what the build has to say about the code.
pub fn list_mutants<'a>(
    context: Context<'_>,
    catalog: &'a Catalog,
    events: &mut Events<'_>,
) -> Result<Vec<&'a Mutant>> {
    let Context {
        project,
        sources,
        request,
        ..
    } = context;
    let choice = &project.options.choice;
    ensure_mutants_exist(choice, sources, catalog)?;
    let chosen = choose(choice, &catalog.mutants, request.only.as_ref())?;

    for note in &catalog.notes {
        events.note(note);
    }
    let listed = chosen.iter().map(|&mutant| Listed {
        mutant,
        source: sources.text_of(&mutant.file),
    });
    events.emit(Event::Listed(listed.collect()));
    Ok(chosen)
}

/// A run that asks for reverts and has none to try would pass in silence. Only a run that returns
/// to earlier mutants finds its reverts without a diff.
pub fn ensure_reverts_have_diff(choice: &Choice) -> Result<()> {
    let asks_for_reverts = choice.reverts || choice.operator.iter().any(|name| name == REVERT);
    ensure!(
        !asks_for_reverts || choice.has_diff() || choice.survivors || !choice.id.is_empty(),
        "a revert undoes a hunk of a diff; name the diff with --since REF or --in-diff FILE"
    );
    Ok(())
}

/// Having no mutant is wrong usage, unless a diff or `--survivors` has narrowed the run to none.
pub fn ensure_mutants_exist(choice: &Choice, sources: &Sources, catalog: &Catalog) -> Result<()> {
    let may_have_none = (sources.changes.is_some() && sources.has_opt_in) || choice.survivors;
    if may_have_none || !catalog.mutants.is_empty() {
        return Ok(());
    }
    let mut notes = String::new();
    for note in sources.notes.iter().chain(&catalog.notes) {
        notes += &format!("\nnote: {note}");
    }
    if !sources.has_opt_in {
        bail!("nothing is opted in. {}{notes}", source::HOW_TO_OPT_IN);
    }
    bail!(
        "the chosen code has no mutants; check that it has functions which are not skipped, and \
         that the selected packages (-p, --workspace) and features build it{notes}"
    )
}

/// Applies `--id`, the request's own ids, and `--shard`.
fn choose<'a>(
    choice: &Choice,
    mutants: &'a [Mutant],
    only: Option<&HashSet<String>>,
) -> Result<Vec<&'a Mutant>> {
    for id in &choice.id {
        let is_known = mutants.iter().any(|mutant| mutant.id == *id);
        ensure!(
            is_known,
            "--id: the chosen code has no mutant `{id}`; `cargo mutest list` shows the ids"
        );
    }
    let wanted = mutants
        .iter()
        .filter(|mutant| choice.id.is_empty() || choice.id.contains(&mutant.id))
        .filter(|mutant| only.is_none_or(|ids| ids.contains(&mutant.id)));
    // Neighbouring mutants cost about the same, so dealing them out one by one evens the work.
    let shard = choice.shard.unwrap_or(Shard { index: 0, count: 1 });
    Ok(wanted.skip(shard.index).step_by(shard.count).collect())
}
