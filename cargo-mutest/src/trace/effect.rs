//! Works out, from the values that the original had in one test, whether a mutant gives others.

use crate::build::listing::Probe;
use crate::trace::facts::Facts;
use std::cmp::Ordering;

/// In order of how much is left for a test to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It gives the original's value at every hit.
    Same,
    /// Likewise, but it leaves out a comparison of the user's own, which may do anything.
    SameOutcome,
    Unknown,
    Differs,
}

/// One hit at which the mutant gives another value.
pub struct Difference {
    /// The two sides, if they were primitives.
    pub operands: Option<[String; 2]>,
    pub original: String,
    /// Nothing where it overflows or divides by zero, or is not known.
    pub mutant: Option<String>,
}

pub fn of(probe: &Probe, facts: &Facts) -> Effect {
    if difference(probe, facts).is_some() {
        return Effect::Differs;
    }
    let has_operands = !facts.compared.is_empty() && !facts.is_opaque;
    let is_same = match probe {
        _ if facts.is_partial => false,
        Probe::Comparison(_, to) if facts.is_opaque && to.parse::<bool>().is_ok() => return Effect::SameOutcome,
        Probe::Comparison(..) => has_operands,
        // Only the nearest operands are known, and a float that is farther off may equal the new bound.
        Probe::Bound(operator, _, value) => has_operands && (operator.contains(['<', '>']) || !value.contains('.')),
        Probe::Arithmetic => facts.same.is_some(),
        Probe::Constant(_) => !facts.values.is_empty(),
        // Where the original did not evaluate the right side, nothing is known of it.
        Probe::Logic(_, kept) => {
            !facts.decided.is_empty() && (kept == "left" || facts.decided.iter().all(|(_, right)| right.is_some()))
        }
        Probe::Flip | Probe::None => false,
    };
    if is_same { Effect::Same } else { Effect::Unknown }
}

pub fn difference(probe: &Probe, facts: &Facts) -> Option<Difference> {
    let flipped = |operands: Option<&[String; 2]>, original: bool| Difference {
        operands: operands.cloned(),
        original: original.to_string(),
        mutant: Some((!original).to_string()),
    };
    let mut outcomes = facts.values.iter().flat_map(|value| value.parse::<bool>());
    match probe {
        Probe::Comparison(from, to) if facts.compared.is_empty() || facts.is_opaque => match to.parse::<bool>() {
            Ok(constant) => outcomes.find(|&outcome| outcome != constant).map(|outcome| flipped(None, outcome)),
            // Between values that have no order, `<` and `>=` are both false.
            Err(_) => {
                let is_opposite = ["<", "=", ">"].iter().all(|sign| holds(from, sign) != holds(to, sign));
                let is_ordered = |outcome: &bool| *outcome || !from.contains(['<', '>']);
                outcomes.find(|outcome| is_opposite && is_ordered(outcome)).map(|outcome| flipped(None, outcome))
            }
        },
        Probe::Comparison(from, to) => {
            let (sign, operands) = facts.compared.iter().find(|(sign, _)| holds(from, sign) != holds(to, sign))?;
            Some(flipped(Some(operands), holds(from, sign)))
        }
        Probe::Bound(operator, is_left, value) => facts.compared.iter().find_map(|(sign, operands @ [left, right])| {
            let moved = if *is_left { order(value, right) } else { order(left, value) };
            (holds(operator, sign) != holds(operator, moved)).then(|| flipped(Some(operands), holds(operator, sign)))
        }),
        Probe::Arithmetic => facts.differs.clone().map(|[left, right, original, mutant]| Difference {
            operands: Some([left, right]),
            original,
            mutant: Some(mutant).filter(|value| !value.is_empty()),
        }),
        Probe::Constant(constant) => {
            let original = facts.values.iter().find(|value| *value != constant && order(value, constant) != "=")?;
            Some(Difference { operands: None, original: original.clone(), mutant: Some(constant.clone()) })
        }
        Probe::Flip => outcomes
            .next()
            .map(|outcome| flipped(None, outcome))
            .or_else(|| Some(Difference { operands: None, original: facts.values.first()?.clone(), mutant: None })),
        Probe::Logic(_, kept) => facts.decided.iter().find_map(|&(left, right)| {
            let right = right.filter(|&right| right != left && kept != "right")?;
            Some(flipped(Some(&[left.to_string(), right.to_string()]), right))
        }),
        Probe::None => None,
    }
}

/// What an operator, or `true` or `false`, gives for operands in this order.
pub fn holds(operator: &str, sign: &str) -> bool {
    match operator {
        "true" => true,
        "!=" => sign != "=",
        _ => operator.contains(sign),
    }
}

/// `<`, `=` or `>` for two numbers as the probes print them, and `?` for any others.
pub fn order(left: &str, right: &str) -> &'static str {
    fn compare<T: std::str::FromStr + PartialOrd>(left: &str, right: &str) -> Option<Ordering> {
        left.parse::<T>().ok()?.partial_cmp(&right.parse().ok()?)
    }
    match compare::<i128>(left, right).or(compare::<u128>(left, right)).or(compare::<f64>(left, right)) {
        Some(Ordering::Less) => "<",
        Some(Ordering::Equal) => "=",
        Some(Ordering::Greater) => ">",
        None => "?",
    }
}
