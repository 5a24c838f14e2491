//! Inputs on which the code, as it is, panics or does not end. They are reported, and never pinned.

use super::compare::{Case, Comparer};
use super::compiler::is_file;
use super::index::PRELUDE;
use super::search::Search;
use super::sources::File;
use super::wording::one_line;
use anyhow::Result;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{End, Place};

const MOST_PANICS: usize = 10;
const MOST_HANGS: usize = 3;
const HANG_FUEL: u64 = 10_000_000;

pub fn notes(comparer: &Comparer<'_>, search: &Search<'_>, files: &[File]) -> Result<Vec<String>> {
    let code = |case: &Case| {
        let (steps, subject) = comparer.built[case.scenario].scenario.plain(&case.inputs);
        one_line(&(steps.replace(PRELUDE, "") + &subject))
    };
    // A panic in a test is its own `unwrap` or assertion, which the new input does not suit.
    let is_product = |place: &Place| {
        files.iter().any(|file| {
            is_file(&place.file, &file.path) && file.is_product_line(place.line as usize)
        })
    };
    let mut notes = Vec::new();
    for (place, case) in search
        .panics
        .iter()
        .filter(|(place, _)| is_product(place))
        .take(MOST_PANICS)
    {
        let case = comparer.shrink(case.clone(), |all| {
            Ok(all.iter().find(|it| it.reply.place == *place).cloned())
        })?;
        for reply in comparer
            .details(&Mode::Unmutated, &[&case])?
            .iter()
            .filter(|reply| reply.place == *place)
        {
            let message = reply.detail.lines().next().unwrap_or_default();
            notes.push(format!(
                "`{}` panics at {}:{}: {message}",
                code(&case),
                place.file,
                place.line
            ));
        }
    }
    let hangs = |case: &Case| {
        anyhow::Ok(
            comparer.details(&Mode::Unmutated, &[case.with_fuel(HANG_FUEL)])?[0].end
                == End::Endless,
        )
    };
    for case in search.endless.values().take(MOST_HANGS) {
        if hangs(case)? {
            let endless =
                |all: &[Case]| Ok(all.iter().find(|it| it.reply.end == End::Endless).cloned());
            let shrunk = comparer.shrink(case.clone(), endless)?;
            let case = if hangs(&shrunk)? { &shrunk } else { case };
            notes.push(format!(
                "`{}` had not ended after {} million iterations of its loops",
                code(case),
                HANG_FUEL / 1_000_000
            ));
        }
    }
    Ok(notes)
}
