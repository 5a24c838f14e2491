//! Finds the mutants that are the same slip at parallel places of a file. One test with a
//! table of cases kills them all.

use super::super::calls::{called_name, is_callback, without_adapters};
use super::super::site::{Arm, Part, Site, range_of, words};
use super::super::{Harm, judge};
use super::Member;
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use syn::Expr;

/// Twins have equal keys.
#[derive(PartialEq, Eq, Hash)]
pub struct Key<'a> {
    path: &'a str,
    /// The byte at which their function starts, if they must be in the same one.
    function: Option<usize>,
    likeness: Likeness<'a>,
}

#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// They ignore a failure of the callback of this name.
    Callback(String),
    /// They panic when this same call fails.
    Failure(&'a str),
    /// They change patterns of the `match` that starts at this byte.
    Patterns(usize),
    /// They change this field in the arms of the `match` that starts at this byte.
    Field(usize, Vec<String>),
    /// They change conditions that have this text.
    Condition(&'a str),
    /// One operator changes this same code.
    Code(&'a str, &'a str),
}

pub fn key<'a>(member: &'a Member<'a>) -> Option<Key<'a>> {
    let Member { mutant, site, .. } = member;
    let function = site.function()?;
    let likeness = if member.stands_apart() || mutant.status == Status::NoCoverage {
        return None;
    } else if let Some(name) = failing_callback(mutant, site) {
        Likeness::Callback(name)
    } else if member.harm.fails_open() {
        // Each of these is worth a reader's look.
        return None;
    } else if member.harm == Harm::Panics
        && let Some(call @ Expr::Call(_)) = judge::failing_call(mutant, site).map(without_adapters)
    {
        Likeness::Failure(site.text(call))
    } else if let Some(arm) = innermost_arm(site).filter(|arm| site.is_within(arm.pattern())) {
        Likeness::Patterns(range_of(arm.owner).start)
    } else if let Some(field) = field_around(site)
        && let Some(arm) = innermost_arm(site)
    {
        Likeness::Field(range_of(arm.owner).start, field)
    } else if let Some(Part::Condition(branch)) = site.unit().map(|unit| unit.part)
        && site.covers(&branch.cond)
    {
        Likeness::Condition(site.original())
    } else if has_own_name(site.original()) {
        Likeness::Code(member.operator(), site.original())
    } else {
        return None;
    };
    let is_local = !matches!(likeness, Likeness::Failure(_));
    Some(Key {
        path: member.path,
        function: is_local.then(|| function.range().start),
        likeness,
    })
}

fn failing_callback(mutant: &MutantResult, site: &Site<'_>) -> Option<String> {
    let call = without_adapters(judge::failing_call(mutant, site)?);
    called_name(call).filter(|_| is_callback(call, site.function()))
}

fn innermost_arm<'a>(site: &Site<'a>) -> Option<Arm<'a>> {
    site.ancestors.iter().find_map(|node| match node.part {
        Part::Arm(arm) => Some(arm),
        _ => None,
    })
}

/// The name of the field of a struct literal that has the mutant in it.
fn field_around(site: &Site<'_>) -> Option<Vec<String>> {
    site.expressions().find_map(|expr| {
        let Expr::Struct(literal) = expr else {
            return None;
        };
        let field = literal.fields.iter().find(|field| site.is_within(field))?;
        Some(words(&field.member))
    })
}

/// Whether some code names a variable or a method. Two equal operators, literals or variants may
/// well have nothing to do with each other.
fn has_own_name(code: &str) -> bool {
    let name = code.trim_start_matches(['.', '!', '&', '*']);
    let first_word = name.split([' ', ';']).next().unwrap_or_default();
    let is_keyword = ["true", "false", "return", "break", "continue"].contains(&first_word);
    name.starts_with(char::is_lowercase) && !is_keyword
}
