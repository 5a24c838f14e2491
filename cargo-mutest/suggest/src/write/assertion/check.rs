//! Chooses the smallest parts of a value that tell it from the mutants' values.

use super::value::{Brackets, Value};
use std::cmp::Reverse;

/// A value with a longer `Debug` text is not compared as a whole, if a part of it will do.
const LONGEST_SMALL_VALUE: usize = 48;
/// The same holds for a struct that has more fields than this.
const MOST_FIELDS_OF_A_SMALL_VALUE: usize = 2;
/// If more checks are needed, the whole value is compared in their place.
const MOST_CHECKS: usize = 4;

/// One step from a value to a part of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Step<'v> {
    /// To the content of an `Ok` or a `Some`.
    Unwrap,
    UnwrapErr,
    Field {
        owner: &'v str,
        name: &'v str,
    },
    /// To a part of a tuple, or of a tuple struct.
    Position(usize),
    Item(usize),
    /// To an entry of a map, by its key as it is printed.
    Key(&'v str),
}

/// What is asserted of a part.
#[derive(Clone, Copy, PartialEq)]
pub enum Aspect {
    Whole,
    Variant,
    Length,
}

/// One thing that an assertion could say of a value.
#[derive(Clone)]
pub struct Check<'v> {
    pub path: Vec<Step<'v>>,
    /// The part to which the path leads.
    pub part: &'v Value,
    pub aspect: Aspect,
}

impl<'v> Check<'v> {
    pub fn whole(value: &'v Value) -> Check<'v> {
        Check {
            path: Vec::new(),
            part: value,
            aspect: Aspect::Whole,
        }
    }

    /// Makes a check of a whole `Ok(value)` into one of that value.
    pub fn unwrap_result(&mut self) {
        let is_whole_result =
            self.path.is_empty() && self.aspect == Aspect::Whole && self.part.name == "Ok";
        if let Some(content) = self
            .part
            .content()
            .filter(|content| is_whole_result && content.text != "()")
        {
            self.path.push(Step::Unwrap);
            self.part = content;
        }
    }

    /// Whether the assertion would fail on another value.
    fn fails_on(&self, other: &Value) -> bool {
        let found = self
            .path
            .iter()
            .try_fold(other, |value, step| step.follow(value));
        let Some(found) = found else {
            return true;
        };
        match self.aspect {
            Aspect::Whole => found.text != self.part.text,
            Aspect::Variant => found.name != self.part.name,
            Aspect::Length => found.parts.len() != self.part.parts.len(),
        }
    }

    fn is_small(&self) -> bool {
        self.aspect != Aspect::Whole || is_small(self.part)
    }

    /// How much there is to read. A small value says more than its variant or its length, and
    /// those say enough before a part does.
    fn cost(&self) -> usize {
        if !self.is_small() {
            return self.part.text.len();
        }
        let hides_error =
            self.part.name == "Err" && self.part.content().is_some_and(Value::is_variant);
        if hides_error && self.aspect == Aspect::Variant {
            return LONGEST_SMALL_VALUE;
        }
        2 * self.path.len() + usize::from(self.aspect != Aspect::Whole)
    }
}

impl Step<'_> {
    fn follow(self, value: &Value) -> Option<&Value> {
        let mut parts = value.parts.iter();
        let part = match self {
            Step::Unwrap if value.name == "Err" => None,
            Step::UnwrapErr if value.name != "Err" => None,
            Step::Unwrap | Step::UnwrapErr => parts.next(),
            Step::Position(index) | Step::Item(index) => parts.nth(index),
            Step::Field { name: key, .. } | Step::Key(key) => {
                parts.find(|part| part.key.as_deref() == Some(key))
            }
        };
        part.map(|part| &part.value)
    }
}

fn is_small(value: &Value) -> bool {
    let is_wide =
        value.brackets == Brackets::Curly && value.parts.len() > MOST_FIELDS_OF_A_SMALL_VALUE;
    // People take a response apart, and assert on its status or its body.
    let is_response = value.is_tuple() && value.parts.iter().any(|part| part.value.is_json);
    // The wording of an error is often another crate's, and may change.
    let has_message = value.is_variant()
        && !value.is_in_prelude()
        && value
            .content()
            .is_some_and(|content| content.text.starts_with('"') && content.text.contains(' '));
    value.text.len() <= LONGEST_SMALL_VALUE
        && !has_message
        && !is_wide
        && !is_response
        && value.parts.iter().all(|part| is_small(&part.value))
}

/// A few checks of `original`, of which at least one fails on each of the mutants' values.
pub fn telling_checks<'v>(original: &'v Value, mutated: &[Value]) -> Vec<Check<'v>> {
    let mut possible = Vec::new();
    collect_checks(original, &[], &mut possible);
    let mut remaining: Vec<&Value> = mutated.iter().collect();
    let mut chosen = Vec::new();
    loop {
        let failures = |check: &Check<'_>| {
            remaining
                .iter()
                .filter(|value| check.fails_on(value))
                .count()
        };
        let best = possible
            .iter()
            .filter(|check| remaining.is_empty() || failures(check) > 0)
            .min_by_key(|check| {
                if check.is_small() {
                    (false, Reverse(failures(check)), check.cost())
                } else {
                    (true, Reverse(0), check.cost())
                }
            });
        let Some(best) = best.filter(|_| chosen.len() < MOST_CHECKS) else {
            return vec![Check::whole(original)];
        };
        remaining.retain(|value| !best.fails_on(value));
        chosen.push(best.clone());
        if remaining.is_empty() {
            let is_status =
                |check: &Check<'_>| check.part.type_name == "StatusCode" && check.path.len() == 1;
            if !chosen.iter().any(is_status) {
                chosen.extend(possible.iter().find(|check| is_status(check)).cloned());
            }
            // In the order of the value, a response's status comes before its body.
            chosen.sort_by_key(|check| possible.iter().position(|other| other.path == check.path));
            return chosen;
        }
    }
}

fn collect_checks<'v>(value: &'v Value, path: &[Step<'v>], checks: &mut Vec<Check<'v>>) {
    let mut aspects = vec![Aspect::Whole];
    if value.is_variant() && !value.parts.is_empty() {
        aspects.push(Aspect::Variant);
    } else if value.brackets == Brackets::Square {
        aspects.push(Aspect::Length);
    }
    for aspect in aspects {
        checks.push(Check {
            path: path.to_vec(),
            part: value,
            aspect,
        });
    }
    for (index, part) in value.parts.iter().enumerate() {
        if let Some(step) = step_to(value, index) {
            collect_checks(&part.value, &[path, &[step]].concat(), checks);
        }
    }
}

/// The step to a part of a value, unless only a pattern could reach that part.
fn step_to(value: &Value, index: usize) -> Option<Step<'_>> {
    let owner = value.name.as_str();
    match (value.brackets, value.parts[index].key.as_deref()) {
        _ if owner == "Err" => Some(Step::UnwrapErr),
        _ if value.is_in_prelude() => Some(Step::Unwrap),
        _ if value.is_variant() => None,
        (Brackets::Round, _) if !value.is_json => Some(Step::Position(index)),
        (Brackets::Square, _) => Some(Step::Item(index)),
        (Brackets::Curly, Some(key)) if key.starts_with('"') => Some(Step::Key(key)),
        (Brackets::Curly, Some(name)) if !owner.is_empty() => Some(Step::Field { owner, name }),
        _ => None,
    }
}
