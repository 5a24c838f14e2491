//! `cargo mutest accept`.

use super::args;
use crate::console;
use anyhow::{Result, ensure};
use mutest_engine::model::text;
use mutest_engine::project::options::Choice;
use mutest_findings::escape;
use mutest_findings::report::accepted::{Accepted, FILE_NAME};
use mutest_findings::report::{Report, Stale, lookup, narrow};
use std::path::Path;

const DEFAULT_REASON: &str = "not yet reviewed";

/// It writes nothing unless every id can be accepted.
pub fn command(root: &Path, report: &Report, args: &args::Accept, choice: &Choice) -> Result<()> {
    let reason = args.reason.as_deref().map(str::trim);
    ensure!(
        reason.map_or(args.mutants.is_empty(), |reason| !reason.is_empty()),
        "a reason is needed; say with --reason why no test needs to kill the mutant"
    );
    let reason = reason.unwrap_or(DEFAULT_REASON);
    let mut list = Accepted::load(root)?;
    let mut said = Vec::new();
    if args.prune {
        for Stale { id, file, why } in &report.mutest.stale_accepted {
            if list.prune(report, id) {
                said.push(format!("Removed {id} in {file}: it is {why}"));
            }
        }
        if said.is_empty() {
            said.push("Nothing to prune".to_owned());
        }
    }
    let named = args
        .mutants
        .iter()
        .map(|name| lookup::some(report, name, root))
        .collect::<Result<Vec<_>>>()?;
    for (file, mutant) in named.into_iter().flatten() {
        let id = &mutant.id;
        ensure!(
            mutant.status.is_undetected() || mutant.accepted.is_some(),
            "`{id}` is {:?}; only an undetected mutant can be accepted",
            mutant.status
        );
        let is_known = list.find(mutant).is_some();
        let did = if is_known { "Updated" } else { "Accepted" };
        said.push(format!("{did} {id} in {file}: {}", mutant.description));
        list.add(file, mutant, reason);
    }
    if args.all {
        let mut added = 0;
        for (file, mutant) in narrow::chosen(report, choice)? {
            if mutant.own_status().is_undetected() && list.find(mutant).is_none() {
                list.add(file, mutant, reason);
                added += 1;
            }
        }
        let added = text::count(added, "new mutant");
        said.push(format!("Accepted {added}"));
    }
    list.refresh(report);
    if let Some(total) = list.save(root)? {
        let total = text::count(total, "mutant");
        said.push(format!("{FILE_NAME} now holds {total}"));
    }
    console::results(
        &said
            .iter()
            .map(|line| escape::line(line) + "\n")
            .collect::<String>(),
    )
}
