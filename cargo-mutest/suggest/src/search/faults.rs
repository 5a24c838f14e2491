//! Inputs on which the original code panics or does not end. They are reported to the user, and
//! never become tests.

use super::case::Case;
use super::compare::Comparer;
use super::shrink::complexity;
use crate::code::{File, STD_PRELUDE};
use crate::compiler::is_same_file;
use crate::write::one_line;
use anyhow::Result;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{End, Place, Reply};
use std::collections::BTreeMap;

const MOST_PANICS: usize = 10;
const MOST_HANGS: usize = 3;
const MILLION: u64 = 1_000_000;
/// The iterations of loops after which a case is reported as a hang.
const HANG_FUEL: u64 = 10 * MILLION;

/// The simplest case of each fault.
#[derive(Default)]
pub struct Faults {
    /// By the place at which the original panicked.
    panics: BTreeMap<Place, Case>,
    /// The cases that used up their fuel, by the number of their scenario.
    endless: BTreeMap<usize, Case>,
}

impl Faults {
    /// Remembers a case on which the original did not return, unless a simpler one is known.
    pub fn record(&mut self, case: Case) {
        match case.reply.end {
            End::Panicked => keep_simplest(&mut self.panics, case.reply.place.clone(), case),
            End::Endless => keep_simplest(&mut self.endless, case.scenario, case),
            End::Returned | End::Invalid => {}
        }
    }

    /// A sentence for each of the first few panics and hangs.
    pub fn notes(&self, comparer: &Comparer<'_>, files: &[File]) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        // A panic in test code is the test's own `unwrap` or assertion, which does not suit the
        // new input.
        let panics = self.panics.values();
        let in_product = panics.filter(|case| is_in_product(&case.reply.place, files));
        for case in in_product.take(MOST_PANICS) {
            if let Some(note) = describe_panic(comparer, case)? {
                notes.push(note);
            }
        }
        for case in self.endless.values().take(MOST_HANGS) {
            if let Some(note) = describe_hang(comparer, case)? {
                notes.push(note);
            }
        }
        Ok(notes)
    }
}

fn keep_simplest<K: Ord>(cases: &mut BTreeMap<K, Case>, key: K, case: Case) {
    let known = cases.get(&key);
    if known.is_none_or(|known| complexity(&case.inputs) < complexity(&known.inputs)) {
        cases.insert(key, case);
    }
}

fn is_in_product(place: &Place, files: &[File]) -> bool {
    files.iter().any(|file| {
        is_same_file(&place.file, &file.path) && file.is_product_line(place.line as usize)
    })
}

/// Shrinks a case that panics. There is no note if the panic does not happen again.
fn describe_panic(comparer: &Comparer<'_>, case: &Case) -> Result<Option<String>> {
    let place = &case.reply.place;
    let shrunk = shrink_while(comparer, case, |reply| reply.place == *place)?;
    let replies = comparer.detailed_replies(&Mode::Unmutated, &[&shrunk])?;
    let reply = &replies[0];
    if reply.place != *place {
        return Ok(None);
    }
    let code = code_of(comparer, &shrunk);
    let message = reply.detail.lines().next().unwrap_or_default();
    let Place { file, line } = place;
    Ok(Some(format!("`{code}` panics at {file}:{line}: {message}")))
}

/// Shrinks a case that used up its fuel. There is no note if the case ends with much more fuel.
fn describe_hang(comparer: &Comparer<'_>, case: &Case) -> Result<Option<String>> {
    if !hangs(comparer, case)? {
        return Ok(None);
    }
    let shrunk = shrink_while(comparer, case, |reply| reply.end == End::Endless)?;
    let simplest = if hangs(comparer, &shrunk)? {
        &shrunk
    } else {
        case
    };
    let code = code_of(comparer, simplest);
    let millions = HANG_FUEL / MILLION;
    let note = format!("`{code}` had not ended after {millions} million iterations of its loops");
    Ok(Some(note))
}

fn hangs(comparer: &Comparer<'_>, case: &Case) -> Result<bool> {
    let with_more_fuel = case.with_fuel(HANG_FUEL);
    let replies = comparer.detailed_replies(&Mode::Unmutated, &[&with_more_fuel])?;
    Ok(replies[0].end == End::Endless)
}

fn shrink_while(
    comparer: &Comparer<'_>,
    case: &Case,
    has_fault: impl Fn(&Reply) -> bool,
) -> Result<Case> {
    comparer.shrink(case.clone(), |candidates| {
        let simplest = candidates
            .iter()
            .find(|candidate| has_fault(&candidate.reply));
        Ok(simplest.cloned())
    })
}

fn code_of(comparer: &Comparer<'_>, case: &Case) -> String {
    let scenario = &comparer.scenarios()[case.scenario].scenario;
    let code = scenario.plain_code(&case.inputs);
    let steps = code.steps.replace(STD_PRELUDE, "");
    one_line(&(steps + &code.subject))
}
