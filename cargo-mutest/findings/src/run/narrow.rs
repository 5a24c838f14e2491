//! From the mutants that were built to those that are chosen.

use anyhow::{Result, bail, ensure};
use mutest_engine::build::catalog::Catalog;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::project::options::{Choice, Shard};
use mutest_engine::source::{self, Sources};
use std::collections::HashSet;

/// Having no mutant is wrong usage, unless a diff is why.
pub fn ensure_some(choice: &Choice, sources: &Sources, catalog: &Catalog) -> Result<()> {
    if !catalog.mutants.is_empty()
        || (sources.changes.is_some() && sources.has_opt_in)
        || choice.survivors
    {
        return Ok(());
    }
    let notes: String = sources
        .notes
        .iter()
        .chain(&catalog.notes)
        .map(|note| format!("\nnote: {note}"))
        .collect();
    match sources.has_opt_in {
        true => bail!(
            "the chosen code has no mutants; check that it has functions which are not skipped, and that the \
             selected packages (-p, --workspace) and features build it{notes}"
        ),
        false => bail!("nothing is opted in. {}{notes}", source::HOW_TO_OPT_IN),
    }
}

/// The mutants that are to be in the report.
pub fn chosen<'a>(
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
    let Shard { index, count } = choice.shard.unwrap_or(Shard { index: 0, count: 1 });
    let is_chosen = |Mutant { id, .. }: &&Mutant| {
        (choice.id.is_empty() || choice.id.contains(id)) && only.is_none_or(|ids| ids.contains(id))
    };
    // Neighbours cost about the same, so dealing them out in turn evens the work.
    Ok(mutants
        .iter()
        .filter(is_chosen)
        .skip(index)
        .step_by(count)
        .collect())
}
