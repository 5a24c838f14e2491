//! Finds the mutants whose gap follows from that of another, in the same function or in its caller.

use super::super::calls::{called_name, is_check, without_adapters};
use super::super::conditions::Condition;
use super::super::program::{Program, Use};
use super::super::site::{Part, contains, range_of, words};
use super::super::{Harm, flow, judge};
use super::{Member, regions};
use crate::explanation::Diagnosis;
use mutest_engine::model::verdict::Status;
use std::collections::BTreeMap;
use std::ops::Range;

/// Two members, by their indices, that one test would kill.
pub struct Link {
    pub from: usize,
    pub to: usize,
}

/// A member that may be linked.
struct Entry<'m, 'a> {
    index: usize,
    member: &'m Member<'a>,
    skipped: Vec<Range<usize>>,
}

/// The entries of each function, by its file and its first byte.
type ByFunction<'m, 'a> = BTreeMap<(&'a str, usize), Vec<Entry<'m, 'a>>>;

impl Entry<'_, '_> {
    fn skips(&self, code: &Range<usize>) -> bool {
        self.skipped.iter().any(|region| contains(region, code))
    }

    fn link_to(&self, other: &Entry<'_, '_>) -> Link {
        Link {
            from: self.index,
            to: other.index,
        }
    }
}

pub fn find<'a>(members: &[Member<'a>], program: &Program<'a>) -> Vec<Link> {
    let mut by_function: ByFunction<'_, '_> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        if let Some(function) = member.site.function()
            && !member.stands_apart()
        {
            let key = (member.path, function.range().start);
            by_function.entry(key).or_default().push(Entry {
                index,
                member,
                skipped: regions::skipped_by(member),
            });
        }
    }

    let mut links = Vec::new();
    for function in by_function.values() {
        for entry in function {
            links.extend(to_skipping_mutant(entry, function));
            links.extend(to_reader(entry, function));
            links.extend(from_constant_result(entry, function));
        }
        let Some(helper) = function[0].member.site.function() else {
            continue;
        };
        let mut uses = program.uses_of(helper);
        uses.retain(|used| {
            used.path != function[0].member.path || !contains(&helper.range(), &used.range)
        });
        let mut to_callers = uses
            .iter()
            .filter_map(|it| to_caller(function, it, around(it, &by_function)));
        // One caller is enough. To join them all would join findings that need a test each.
        links.extend(to_callers.next());
        if let [only] = uses[..]
            && helper.is_private
        {
            let caller = around(only, &by_function);
            links.extend(to_unfailing_call(function, only, caller));
            // Each guard of a check takes an input of its own.
            if !is_check(helper) && !function.iter().any(|it| it.member.harm.fails_open()) {
                links.extend(to_needless_call(function, only, caller));
            }
        }
    }
    links
}

/// The entries of the last function that starts before a use.
fn around<'e, 'm, 'a>(used: &Use<'a>, all: &'e ByFunction<'m, 'a>) -> &'e [Entry<'m, 'a>] {
    let mut earlier = all.range((used.path, 0)..=(used.path, used.range.start));
    earlier.next_back().map_or(&[], |(_, entries)| entries)
}

/// A mutant belongs with one that takes its code out of action.
fn to_skipping_mutant(entry: &Entry<'_, '_>, function: &[Entry<'_, '_>]) -> Vec<Link> {
    let is_unreached = entry.member.mutant.status == Status::NoCoverage;
    let skipping = function.iter().filter(|other| {
        // A condition that never varied says nothing of the clauses that the tests do run.
        let is_unchecked = other.member.mutant.diagnosis == Some(Diagnosis::Unchecked);
        (is_unchecked || is_unreached) && other.skips(&entry.member.site.range)
    });
    skipping.map(|other| entry.link_to(other)).collect()
}

/// A mutant of a variable's value belongs with one that reads the variable, if each place that reads
/// it has a gap.
fn to_reader(entry: &Entry<'_, '_>, function: &[Entry<'_, '_>]) -> Option<Link> {
    let site = &entry.member.site;
    let variable = flow::assigned_local(site)?;
    let reader_at = |read: &Range<usize>| {
        function.iter().find(|other| {
            let Member { mutant, site, .. } = other.member;
            match Condition::around(mutant, site) {
                Some(condition) if contains(&range_of(condition.whole), read) => {
                    words(condition.clause).contains(&variable) || other.skips(read)
                }
                _ => contains(&site.range, read) && !mutant.replaces_body(),
            }
        })
    };
    let reads = flow::reads(&variable, site.function()?);
    let readers: Vec<_> = reads.iter().map(reader_at).collect::<Option<_>>()?;
    readers.first().map(|reader| entry.link_to(reader))
}

/// A function that always gave one result gives another in the test of any of its other gaps.
fn from_constant_result(entry: &Entry<'_, '_>, function: &[Entry<'_, '_>]) -> Option<Link> {
    let mutant = &entry.member.mutant;
    if !mutant.replaces_body() || mutant.diagnosis != Some(Diagnosis::SameValue) {
        return None;
    }
    let other = function.iter().find(|it| !it.member.mutant.replaces_body());
    other.map(|other| entry.link_to(other))
}

/// A function that no test calls or checks belongs with a call of it that no test runs or needs.
fn to_caller(helper: &[Entry<'_, '_>], used: &Use<'_>, caller: &[Entry<'_, '_>]) -> Option<Link> {
    let whole = helper.iter().find(|entry| is_about_whole_function(entry))?;
    let is_uncalled = whole.member.harm == Harm::Uncalled;
    let call = caller.iter().find(|other| {
        let unreached = regions::unreached_around(other.member);
        let is_unreached = unreached.is_some_and(|code| contains(&code, &used.range));
        (is_uncalled && is_unreached) || other.skips(&used.range)
    });
    call.map(|call| whole.link_to(call))
}

fn is_about_whole_function(entry: &Entry<'_, '_>) -> bool {
    let Member { mutant, site, .. } = entry.member;
    let is_sole_statement = site.function().is_some_and(
        |function| matches!(&function.body.stmts[..], [only] if entry.skips(&range_of(only))),
    );
    let is_unchecked_body = mutant.replaces_body() && entry.member.is_in_unchecked_function;
    entry.member.harm == Harm::Uncalled || is_unchecked_body || is_sole_statement
}

/// If the tests pass without the only call of a private helper, they check nothing in that helper.
fn to_needless_call(
    helper: &[Entry<'_, '_>],
    used: &Use<'_>,
    caller: &[Entry<'_, '_>],
) -> Vec<Link> {
    let is_unchecked =
        |it: &Entry<'_, '_>| it.member.mutant.diagnosis == Some(Diagnosis::Unchecked);
    let Some(call) = caller
        .iter()
        .find(|it| is_unchecked(it) && it.skips(&used.range))
    else {
        return Vec::new();
    };
    let effects = helper.iter().filter(|it| is_unchecked(it));
    effects.map(|entry| entry.link_to(call)).collect()
}

/// The input that a private helper's untried guard refuses also makes its only call fail.
fn to_unfailing_call(
    helper: &[Entry<'_, '_>],
    used: &Use<'_>,
    caller: &[Entry<'_, '_>],
) -> Option<Link> {
    let guard = helper.iter().find(|entry| {
        let Member { mutant, harm, .. } = entry.member;
        let opens = [Harm::LetsThrough, Harm::IgnoresLimit].contains(harm);
        opens && mutant.diagnosis == Some(Diagnosis::SameValue)
    })?;
    let name = guard.member.site.function()?.signature.ident.to_string();
    let call = caller.iter().find(|other| {
        let Member { mutant, site, .. } = other.member;
        let is_deleted = other.member.operator() == "statement"
            && matches!(site.unit().map(|unit| unit.part), Some(Part::Statement(_)));
        let deleted = site.statement_expression().filter(|_| is_deleted);
        let call = judge::failing_call(mutant, site).or(deleted);
        call.map(without_adapters).is_some_and(|call| {
            contains(&range_of(call), &used.range) && called_name(call).as_ref() == Some(&name)
        })
    });
    call.map(|call| guard.link_to(call))
}
