//! Inputs on which the original code panics or does not end. They are reported to the user, and
//! never become tests that pin the fault.

use super::case::Case;
use super::compare::Comparer;
use super::intent;
use super::shrink::complexity;
use crate::code::{File, Index, STD_PRELUDE};
use crate::compiler::is_same_file;
use crate::write::one_line;
use anyhow::Result;
use mutest_protocol::instructions::Mode;
use mutest_protocol::search::{End, Place, Reply};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const MOST_PANICS: usize = 10;
const MOST_OVERFLOWS: usize = 3;
const MOST_HANGS: usize = 3;
const MILLION: u64 = 1_000_000;
/// The iterations of loops after which a case is reported as a hang.
const HANG_FUEL: u64 = 10 * MILLION;

/// The simplest case of each fault.
#[derive(Default)]
pub struct Faults {
    /// By the place at which the original panicked, and then by the number of the scenario.
    panics: BTreeMap<Place, BTreeMap<usize, Case>>,
    /// The places at which the project's own tests make it panic.
    expected: BTreeSet<Place>,
    /// The cases that used up their fuel, by the number of their scenario.
    endless: BTreeMap<usize, Case>,
}

impl Faults {
    /// Remembers a case on which the original did not return, unless a simpler one is known.
    pub fn record(&mut self, case: Case) {
        match case.reply.end {
            End::Panicked => keep_simplest(
                self.panics.entry(case.reply.place.clone()).or_default(),
                case,
            ),
            End::Endless => keep_simplest(&mut self.endless, case),
            End::Returned | End::Invalid => {}
        }
    }

    /// Remembers a panic that a test has with its own inputs, as one with `#[should_panic]` does.
    pub fn expect(&mut self, case: &Case) {
        self.expected.insert(case.reply.place.clone());
    }

    /// A shrunk case for each of the first few panics that look like bugs. Its reply has the
    /// panic's message.
    pub fn panics(
        &self,
        comparer: &Comparer<'_>,
        files: &[File],
        index: &Index<'_>,
    ) -> Result<Vec<Case>> {
        let mut found = Vec::new();
        for (place, by_scenario) in &self.panics {
            let file = files
                .iter()
                .find(|file| is_same_file(&place.file, &file.path));
            let is_suspicious = |case: &&Case| {
                let is_products = match file {
                    // A panic in test code is the test's own `unwrap` or assertion, which does not
                    // suit the new input.
                    Some(file) => file.is_product_line(place.line as usize),
                    None => is_in_dependency(comparer, case),
                };
                is_products && !intent::is_documented_for(&code_of(comparer, case), index)
            };
            let is_intended =
                file.is_some_and(|file| intent::is_intended_at(file, place.line as usize, index));
            if is_intended || self.expected.contains(place) {
                continue;
            }
            let suspicious = by_scenario.values().filter(is_suspicious);
            if let Some(case) = suspicious.min_by_key(|case| code_of(comparer, case).len()) {
                found.extend(shrunk_panic(comparer, case)?);
            }
        }
        // Except in a subtraction, an overflow mostly takes an input that no caller has.
        let is_overflow = |case: &mut Case| {
            case.reply.detail.contains("overflow") && !case.reply.detail.contains("subtract")
        };
        let overflows: Vec<Case> = found.extract_if(.., is_overflow).collect();
        found.extend(overflows.into_iter().take(MOST_OVERFLOWS));
        found.truncate(MOST_PANICS);
        Ok(found)
    }

    /// A sentence for each of these panics, and for each of the first few hangs.
    pub fn notes(&self, comparer: &Comparer<'_>, panics: &[Case]) -> Result<Vec<String>> {
        let mut notes: Vec<String> = panics
            .iter()
            .map(|case| describe_panic(comparer, case))
            .collect();
        for case in self.endless.values().take(MOST_HANGS) {
            notes.extend(describe_hang(comparer, case)?);
        }
        Ok(notes)
    }
}

fn keep_simplest(by_scenario: &mut BTreeMap<usize, Case>, case: Case) {
    let known = by_scenario.get(&case.scenario);
    if known.is_none_or(|known| complexity(&case.inputs) < complexity(&known.inputs)) {
        by_scenario.insert(case.scenario, case);
    }
}

/// Whether the project's code has made another crate panic. Where there are steps, the test's own
/// code may have done so.
fn is_in_dependency(comparer: &Comparer<'_>, case: &Case) -> bool {
    let scenario = &comparer.scenarios()[case.scenario].scenario;
    let has_steps = !scenario.plain_code(&case.inputs).steps.trim().is_empty();
    let has_run_product = !case.reply.reached.is_empty();
    let is_elsewhere = Path::new(&case.reply.place.file).is_absolute();
    is_elsewhere && has_run_product && (scenario.is_direct_call() || !has_steps)
}

/// The file and the line of a panic. The path of another crate's file begins at that crate.
pub fn short_location(place: &Place) -> String {
    let Place { file, line } = place;
    let sources = file
        .rfind("/src/")
        .filter(|_| Path::new(file).is_absolute());
    let crate_start = sources.and_then(|sources| file[..sources].rfind('/'));
    format!(
        "{}:{line}",
        &file[crate_start.map_or(0, |slash| slash + 1)..]
    )
}

/// The simplest case like this one, unless the panic does not happen again.
fn shrunk_panic(comparer: &Comparer<'_>, case: &Case) -> Result<Option<Case>> {
    let place = &case.reply.place;
    let mut shrunk = shrink_while(comparer, case, |reply| reply.place == *place)?;
    let mut replies = comparer.detailed_replies(&Mode::Unmutated, &[&shrunk])?;
    shrunk.reply = replies.remove(0);
    Ok((shrunk.reply.place == *place).then_some(shrunk))
}

fn describe_panic(comparer: &Comparer<'_>, case: &Case) -> String {
    let code = code_of(comparer, case);
    let location = short_location(&case.reply.place);
    let message = case.reply.detail.lines().next().unwrap_or_default();
    format!("`{code}` panics at {location}: {message}")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_location_in_another_crate_does_not_show_the_home_folder() {
        let location = |file: &str| {
            short_location(&Place {
                file: file.into(),
                line: 7,
            })
        };

        assert_eq!(
            location("/home/me/.cargo/registry/src/index/money-1.0.0/src/ops.rs"),
            "money-1.0.0/src/ops.rs:7"
        );
        assert_eq!(location("crates/api/src/lib.rs"), "crates/api/src/lib.rs:7");
    }
}
