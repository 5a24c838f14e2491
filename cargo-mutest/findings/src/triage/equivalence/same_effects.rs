//! Proves that some code around a mutant does the same with the mutant as without it.
//!
//! It tries the innermost expression first, and goes outwards as far as the function's body. In
//! `(byte & 0xF8) >> 3` with `0xF9` for the mask, for example, the third try succeeds.

use super::super::site::{Part, Site, range_of, words};
use super::Proof;
use super::bdd::{Bit, FALSE, TRUE};
use super::machine::{Build, Effects, Machine, Position, Value};
use super::number::Layout;
use super::scope::Scope;
use mutest_engine::source::syntax::parse_fragment;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Block, Expr};

/// A proof must hold in each of these builds, since the report does not say which the tests had.
const BUILDS: [Build; 4] = [
    build(64, true),
    build(64, false),
    build(32, true),
    build(32, false),
];

/// The most expressions around a mutant that are tried.
const MOST_TRIES: usize = 6;

const fn build(pointer_width: usize, checks_overflow: bool) -> Build {
    Build {
        pointer_width,
        checks_overflow,
    }
}

#[derive(Clone, Copy)]
enum Code<'a> {
    Expression(&'a Expr),
    Body(&'a Block),
}

/// Some code with and without the mutant.
struct Pair<'a> {
    original: Code<'a>,
    mutated: Code<'a>,
    scope: Scope<'a>,
}

/// How much a proof takes from the code before the compared code.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    OnlyTypes,
    ConditionsAndDefinitions,
}

pub fn prove<'a>(site: &Site<'a>, replacement: &str, scope: &Scope<'a>) -> Option<Proof> {
    // The whole body is parsed anew, since an edit can change how its neighbours bind.
    let body = scope.types.function.body;
    let body_range = scope.types.function.range();
    let before = site.source.get(body_range.start..site.range.start)?;
    let after = site.source.get(site.range.end..body_range.end)?;
    let mutated_body = parse_fragment::<Block>(&format!("{before}{replacement}{after}")).ok()?;

    let mut pairs = Vec::new();
    let in_function = site.ancestors.iter();
    for node in in_function.take_while(|node| !matches!(node.part, Part::Function(_))) {
        let Part::Expression(original) = node.part else {
            continue;
        };
        let start = node.range.start - body_range.start;
        let end = before.len() + replacement.len() + (node.range.end - site.range.end);
        if let Some(mutated) = expression_at(&mutated_body, start..end) {
            pairs.push(Pair {
                original: Code::Expression(original),
                mutated: Code::Expression(mutated),
                scope: scope.outside(node.range.start),
            });
        }
        if pairs.len() == MOST_TRIES {
            break;
        }
    }
    pairs.push(Pair {
        original: Code::Body(body),
        mutated: Code::Body(&mutated_body),
        scope: scope.outside(0),
    });
    pairs.iter().find_map(Pair::prove)
}

impl<'a> Pair<'a> {
    fn prove(&self) -> Option<Proof> {
        // Most tries fail, and what fails with the context would fail without it too.
        if !self.holds(Context::ConditionsAndDefinitions) {
            None
        } else if self.holds(Context::OnlyTypes) {
            Some(Proof::SameForAllValues)
        } else {
            Some(Proof::SameForPossibleValues)
        }
    }

    fn holds(&self, context: Context) -> bool {
        for build in BUILDS {
            let mut machine = Machine::new(self.scope.clone(), build);
            if self.are_same(&mut machine, context) != Some(true) {
                return false;
            }
            if !machine.has_used_build() {
                break;
            }
        }
        true
    }

    fn are_same(&self, machine: &mut Machine<'a>, context: Context) -> Option<bool> {
        machine.follows_definitions = context == Context::ConditionsAndDefinitions;
        let original = run(machine, self.original)?;
        let mutated = run(machine, self.mutated)?;
        let possible = match context {
            Context::OnlyTypes => TRUE,
            Context::ConditionsAndDefinitions => self.facts(machine),
        };
        let mut differences = differences(machine, &original, &mutated)?.into_iter();
        let never_differ = differences.all(|bit| machine.diagram.and(possible, bit) == FALSE);
        Some(never_differ && !machine.diagram.has_given_up())
    }

    /// What the conditions around the code say of the variables in it.
    fn facts(&self, machine: &mut Machine<'a>) -> Bit {
        let Code::Expression(original) = self.original else {
            return TRUE;
        };
        let used = words(original);
        let mut possible = TRUE;
        for fact in &self.scope.facts {
            if words(fact.condition).iter().any(|word| used.contains(word))
                && let Some(value) = machine.earlier(fact.condition, fact.bindings, Layout::BOOL)
            {
                possible = if fact.outcome {
                    machine.diagram.and(possible, value.bits[0])
                } else {
                    machine.diagram.and_not(possible, value.bits[0])
                };
            }
        }
        possible
    }
}

struct Outcome {
    value: Value,
    effects: Effects,
}

fn run<'a>(machine: &mut Machine<'a>, code: Code<'a>) -> Option<Outcome> {
    let value = match code {
        Code::Expression(expr) => machine.run(expr, None, Position::Last)?,
        Code::Body(body) => {
            let expected = machine.layout(&machine.scope.result);
            machine.run_block(&body.stmts, expected, Position::Result)?
        }
    };
    let effects = machine.take_effects();
    Some(Outcome { value, effects })
}

/// Each condition under which the two outcomes differ.
fn differences(machine: &mut Machine<'_>, one: &Outcome, other: &Outcome) -> Option<Vec<Bit>> {
    let mut differences = Vec::new();
    for way in one.effects.exits.keys().chain(other.effects.exits.keys()) {
        let [left, right] = [one, other].map(|it| it.effects.exits.get(way).map_or(FALSE, |b| *b));
        differences.push(machine.diagram.xor(left, right));
    }
    for (place, stored) in one.effects.stores.iter().chain(&other.effects.stores) {
        let untouched = machine.input(place, stored.layout())?;
        let [left, right] =
            [one, other].map(|it| it.effects.stores.get(place).unwrap_or(&untouched));
        if left.layout() != right.layout() {
            return None;
        }
        differences.push(machine.diagram.differ(left, right));
    }
    let values_differ = match (&one.value, &other.value) {
        (Value::Nothing, Value::Nothing) => FALSE,
        (Value::Number(left), Value::Number(right)) if left.layout() == right.layout() => {
            machine.diagram.differ(left, right)
        }
        _ => TRUE,
    };
    differences.push(machine.diagram.and(one.effects.is_running, values_differ));
    Some(differences)
}

/// The expression that has exactly these bytes.
fn expression_at(body: &Block, range: Range<usize>) -> Option<&Expr> {
    struct Search<'a> {
        range: Range<usize>,
        found: Option<&'a Expr>,
    }
    impl<'a> Visit<'a> for Search<'a> {
        fn visit_expr(&mut self, expr: &'a Expr) {
            let range = range_of(expr);
            if range == self.range {
                self.found = Some(expr);
            } else if range.start <= self.range.start && self.range.end <= range.end {
                visit::visit_expr(self, expr);
            }
        }
    }
    let mut search = Search { range, found: None };
    search.visit_block(body);
    search.found
}
