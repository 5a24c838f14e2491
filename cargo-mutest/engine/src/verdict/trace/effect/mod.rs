//! Works out whether a mutant would change a value in one test, from the values that the original
//! code had in that test.
//!
//! For example, `age >= 18` and its mutant `age > 18` agree unless `age` was exactly 18 at some
//! hit. A *hit* is one evaluation of the mutated code.

#[cfg(test)]
mod tests;

use super::facts::{Facts, Operands};
use mutest_protocol::listing::{Probe, Sides};
use mutest_protocol::value::{Relation, Value};
use std::cmp::Ordering::{Equal, Greater, Less};

/// What a mutant does to the values in one test. Later variants leave more for the test to notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The mutant gives the original's value at every hit.
    Same,
    /// The mutant gives the original's value at every hit, but skips a comparison that the user
    /// has implemented, which may have side effects.
    SameOutcome,
    /// The probes have not seen enough to say.
    Unknown,
    /// The mutant gives another value at one hit or more.
    Differs,
}

/// One hit at which the mutant gives another value than the original.
#[derive(Debug, PartialEq)]
pub struct Difference {
    /// The operands, if there are two and they are primitives.
    pub operands: Option<Operands>,
    /// The original's value. It is `None` if the operation overflows or divides by zero.
    pub original: Option<Value>,
    /// The mutant's value. It is `None` in the same cases, and also if the value is not known.
    pub mutant: Option<Value>,
}

impl Difference {
    /// A hit at which a condition was `original`, and the mutant gives the opposite.
    fn negated(original: bool, operands: Option<Operands>) -> Difference {
        Difference {
            operands,
            original: Some(Value::Bool(original)),
            mutant: Some(Value::Bool(!original)),
        }
    }
}

/// The effect of the mutant that `probe` describes, in a test that saw `facts`.
pub fn of(probe: &Probe, facts: &Facts) -> Effect {
    if difference(probe, facts).is_some() {
        Effect::Differs
    } else if facts.is_partial {
        Effect::Unknown
    } else if facts.is_opaque && matches!(probe, Probe::Comparison(_, Relation::Always(_))) {
        Effect::SameOutcome
    } else if would_show_any_difference(probe, facts) {
        Effect::Same
    } else {
        Effect::Unknown
    }
}

/// Whether the facts are so complete that [`difference`] finds a difference if there is any.
fn would_show_any_difference(probe: &Probe, facts: &Facts) -> bool {
    match probe {
        Probe::Comparison(..) => has_operands(facts),
        Probe::Bound {
            relation, literal, ..
        } => {
            let mut operands = facts.compared.values();
            let fits_type = operands.all(|operands| operands.left.read_literal(literal).is_some());
            // Only the operands nearest to the old bound are known. Under `==` or `!=`, a float
            // that is farther from the old bound may still equal the new one.
            let is_float_equality = !relation.is_inequality() && literal.contains('.');
            has_operands(facts) && fits_type && !is_float_equality
        }
        Probe::Arithmetic => facts.same.is_some(),
        Probe::Constant(literal) => {
            let first = facts.values.first();
            first.is_some_and(|value| value.read_literal(literal).is_some())
        }
        Probe::Logic { kept, .. } => {
            // Where the original did not evaluate the right side, nothing is known of that side.
            let needs_right = *kept != Sides::Left;
            let knows_right = facts.decisions.iter().all(|hit| hit.right.is_some());
            !facts.decisions.is_empty() && (knows_right || !needs_right)
        }
        Probe::Flip | Probe::None => false,
    }
}

/// Whether the probe of a comparison could read the operands at every hit that it looked at.
fn has_operands(facts: &Facts) -> bool {
    !facts.compared.is_empty() && !facts.is_opaque
}

/// Finds a hit at which the mutant that `probe` describes gives another value than the original.
pub fn difference(probe: &Probe, facts: &Facts) -> Option<Difference> {
    match probe {
        Probe::Comparison(original, mutant) if has_operands(facts) => {
            difference_in_operands(*original, *mutant, facts)
        }
        Probe::Comparison(original, mutant) => difference_in_outcomes(*original, *mutant, facts),
        Probe::Bound {
            relation,
            is_left,
            literal,
            ..
        } => facts.compared.iter().find_map(|(&order, &operands)| {
            let new_bound = operands.left.read_literal(literal)?;
            let new_order = if *is_left {
                new_bound.order(operands.right)
            } else {
                operands.left.order(new_bound)
            };
            let outcome = relation.holds(order);
            let differs = outcome != relation.holds(new_order);
            differs.then(|| Difference::negated(outcome, Some(operands)))
        }),
        Probe::Arithmetic => difference_in_arithmetic(facts),
        Probe::Constant(literal) => difference_from_constant(literal, facts),
        Probe::Flip => difference_of_flip(facts),
        Probe::Logic { kept, .. } => difference_in_logic(*kept, facts),
        Probe::None => None,
    }
}

/// For a changed comparison whose operands are known.
fn difference_in_operands(
    original: Relation,
    mutant: Relation,
    facts: &Facts,
) -> Option<Difference> {
    for (&order, &operands) in &facts.compared {
        let outcome = original.holds(order);
        if outcome != mutant.holds(order) {
            return Some(Difference::negated(outcome, Some(operands)));
        }
    }
    None
}

/// For a changed comparison of which only the outcomes are known.
fn difference_in_outcomes(
    original: Relation,
    mutant: Relation,
    facts: &Facts,
) -> Option<Difference> {
    let is_opposite = [Less, Equal, Greater]
        .into_iter()
        .all(|order| original.holds(Some(order)) != mutant.holds(Some(order)));
    let shows_difference = |&outcome: &bool| match mutant {
        Relation::Always(constant) => outcome != constant,
        // Between values that have no order, such as NaN, both `<` and `>=` are false. So an
        // inequality that was false does not prove that its opposite is true.
        _ => is_opposite && (outcome || !original.is_inequality()),
    };
    let outcome = outcomes(facts).find(shows_difference)?;
    Some(Difference::negated(outcome, None))
}

/// For a changed arithmetic operator. The probe itself has computed both results.
fn difference_in_arithmetic(facts: &Facts) -> Option<Difference> {
    let computation = facts.differs?;
    let [left, right] = computation.operands;
    Some(Difference {
        operands: Some(Operands { left, right }),
        original: computation.original,
        mutant: computation.mutant,
    })
}

/// For an expression that the mutant replaces with `literal`.
fn difference_from_constant(literal: &str, facts: &Facts) -> Option<Difference> {
    for &value in &facts.values {
        if let Some(constant) = value.read_literal(literal)
            && value.order(constant) != Some(Equal)
        {
            return Some(Difference {
                operands: None,
                original: Some(value),
                mutant: Some(constant),
            });
        }
    }
    None
}

/// For a mutant that changes every value, such as one that adds or removes a `!`.
fn difference_of_flip(facts: &Facts) -> Option<Difference> {
    if let Some(outcome) = outcomes(facts).next() {
        return Some(Difference::negated(outcome, None));
    }
    let value = *facts.values.first()?;
    Some(Difference {
        operands: None,
        original: Some(value),
        mutant: None,
    })
}

/// For a mutant that exchanges `&&` and `||`, or keeps only one side.
///
/// Wherever the original evaluated its right side, that side was its result. A mutant that keeps
/// only the right side therefore agrees there, and the other mutants give the left side.
fn difference_in_logic(kept: Sides, facts: &Facts) -> Option<Difference> {
    if kept == Sides::Right {
        return None;
    }
    for decision in &facts.decisions {
        if let Some(right) = decision.right
            && right != decision.left
        {
            let operands = Operands {
                left: Value::Bool(decision.left),
                right: Value::Bool(right),
            };
            return Some(Difference::negated(right, Some(operands)));
        }
    }
    None
}

/// The values of the expression, if it is a condition.
fn outcomes(facts: &Facts) -> impl Iterator<Item = bool> {
    facts.values.iter().filter_map(|value| match value {
        Value::Bool(outcome) => Some(*outcome),
        _ => None,
    })
}
