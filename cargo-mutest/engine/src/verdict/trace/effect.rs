//! Works out, from the values that the original had in one test, whether a mutant gives others.

use super::facts::Facts;
use mutest_protocol::event::Computation;
use mutest_protocol::listing::{Probe, Sides};
use mutest_protocol::value::{Relation, Value};
use std::cmp::Ordering::{Equal, Greater, Less};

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
#[derive(Debug, PartialEq)]
pub struct Difference {
    /// The two sides, if they were primitives.
    pub operands: Option<[Value; 2]>,
    /// Nothing where it overflows or divides by zero.
    pub original: Option<Value>,
    /// Likewise, or where it is not known.
    pub mutant: Option<Value>,
}

pub fn of(probe: &Probe, facts: &Facts) -> Effect {
    if difference(probe, facts).is_some() {
        return Effect::Differs;
    }
    let has_operands = !facts.compared.is_empty() && !facts.is_opaque;
    let is_same = match probe {
        _ if facts.is_partial => false,
        Probe::Comparison(_, Relation::Always(_)) if facts.is_opaque => return Effect::SameOutcome,
        Probe::Comparison(..) => has_operands,
        // Only the nearest operands are known, and a float that is farther off may equal the new bound.
        Probe::Bound {
            relation, literal, ..
        } => {
            let is_read = facts
                .compared
                .values()
                .all(|[left, _]| left.read_literal(literal).is_some());
            has_operands && is_read && (relation.is_inequality() || !literal.contains('.'))
        }
        Probe::Arithmetic => facts.same.is_some(),
        Probe::Constant(literal) => facts
            .values
            .first()
            .is_some_and(|value| value.read_literal(literal).is_some()),
        // Where the original did not evaluate the right side, nothing is known of it.
        Probe::Logic { kept, .. } => {
            !facts.decided.is_empty()
                && (*kept == Sides::Left || facts.decided.iter().all(|hit| hit.1.is_some()))
        }
        Probe::Flip | Probe::None => false,
    };
    if is_same {
        Effect::Same
    } else {
        Effect::Unknown
    }
}

pub fn difference(probe: &Probe, facts: &Facts) -> Option<Difference> {
    let flipped = |operands: Option<[Value; 2]>, original: bool| Difference {
        operands,
        original: Some(original.into()),
        mutant: Some((!original).into()),
    };
    let mut outcomes = facts.values.iter().filter_map(|value| {
        if let Value::Bool(it) = value {
            Some(*it)
        } else {
            None
        }
    });
    match *probe {
        Probe::Comparison(from, to) if facts.compared.is_empty() || facts.is_opaque => {
            let is_opposite = [Less, Equal, Greater]
                .map(Some)
                .iter()
                .all(|&order| from.holds(order) != to.holds(order));
            let differs = |&outcome: &bool| match to {
                Relation::Always(constant) => outcome != constant,
                // Between values that have no order, `<` and `>=` are both false.
                _ => is_opposite && (outcome || !from.is_inequality()),
            };
            outcomes.find(differs).map(|outcome| flipped(None, outcome))
        }
        Probe::Comparison(from, to) => {
            let (&order, &operands) = facts
                .compared
                .iter()
                .find(|hit| from.holds(*hit.0) != to.holds(*hit.0))?;
            Some(flipped(Some(operands), from.holds(order)))
        }
        Probe::Bound {
            relation,
            is_left,
            ref literal,
            ..
        } => facts.compared.iter().find_map(|(&order, &[left, right])| {
            let bound = left.read_literal(literal)?;
            let moved = if is_left {
                bound.order(right)
            } else {
                left.order(bound)
            };
            (relation.holds(order) != relation.holds(moved))
                .then(|| flipped(Some([left, right]), relation.holds(order)))
        }),
        Probe::Arithmetic => {
            let Computation {
                operands,
                original,
                mutant,
            } = facts.differs?;
            Some(Difference {
                operands: Some(operands),
                original,
                mutant,
            })
        }
        Probe::Constant(ref literal) => facts.values.iter().find_map(|&value| {
            let mutant = value
                .read_literal(literal)
                .filter(|&constant| value.order(constant) != Some(Equal));
            mutant.map(|_| Difference {
                operands: None,
                original: Some(value),
                mutant,
            })
        }),
        Probe::Flip => outcomes
            .next()
            .map(|outcome| flipped(None, outcome))
            .or_else(|| {
                Some(Difference {
                    operands: None,
                    original: Some(*facts.values.first()?),
                    mutant: None,
                })
            }),
        Probe::Logic { kept, .. } => facts.decided.iter().find_map(|&(left, right)| {
            let right = right.filter(|&right| right != left && kept != Sides::Right)?;
            Some(flipped(Some([left.into(), right.into()]), right))
        }),
        Probe::None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mutest_protocol::event::Observation::{self, Compared, Decided, Opaque, Unread};

    fn facts(observations: &[Observation]) -> Facts {
        let mut facts = Facts::default();
        observations
            .iter()
            .for_each(|&observation| facts.add(observation));
        facts
    }

    fn effect(probe: &Probe, observations: &[Observation]) -> Effect {
        of(probe, &facts(observations))
    }

    fn against_18(age: u32) -> Observation {
        Compared(age.into(), 18_u32.into())
    }

    #[test]
    fn a_boundary_differs_only_at_equal_operands_and_unread_hits_prove_nothing() {
        let boundary = Probe::Comparison(Relation::GreaterOrEqual, Relation::Greater);
        assert_eq!(
            effect(&boundary, &[against_18(16), against_18(25)]),
            Effect::Same
        );
        assert_eq!(
            effect(&boundary, &[against_18(18), Unread]),
            Effect::Differs
        );
        assert_eq!(
            effect(&boundary, &[against_18(16), Unread]),
            Effect::Unknown
        );
        assert_eq!(effect(&boundary, &[]), Effect::Unknown);
    }

    #[test]
    fn a_moved_bound_differs_where_an_operand_lies_between() {
        let bound = |relation, literal: &str| Probe::Bound {
            site: 2,
            relation,
            is_left: false,
            literal: literal.into(),
        };
        assert_eq!(
            effect(&bound(Relation::GreaterOrEqual, "17"), &[against_18(17)]),
            Effect::Differs
        );
        assert_eq!(
            effect(
                &bound(Relation::GreaterOrEqual, "17"),
                &[against_18(16), against_18(18)]
            ),
            Effect::Same
        );
        assert_eq!(
            effect(&bound(Relation::GreaterOrEqual, "-1"), &[against_18(16)]),
            Effect::Unknown
        );
        assert_eq!(
            effect(
                &bound(Relation::Equal, "2.0"),
                &[Compared(1.5.into(), 1.0.into())]
            ),
            Effect::Unknown
        );
    }

    #[test]
    fn of_other_types_only_the_outcome_is_known() {
        let was = |outcome: bool| [Opaque, Observation::Value(outcome.into())];
        let from_less = |to| Probe::Comparison(Relation::Less, to);
        assert_eq!(
            effect(&from_less(Relation::Always(true)), &was(true)),
            Effect::SameOutcome
        );
        assert_eq!(
            effect(&from_less(Relation::Always(true)), &was(false)),
            Effect::Differs
        );
        assert_eq!(
            effect(&from_less(Relation::GreaterOrEqual), &was(true)),
            Effect::Differs
        );
        assert_eq!(
            effect(&from_less(Relation::GreaterOrEqual), &was(false)),
            Effect::Unknown
        );
    }

    #[test]
    fn a_side_that_was_not_evaluated_is_unknown() {
        let keeping = |kept| Probe::Logic { is_and: true, kept };
        assert_eq!(
            effect(
                &keeping(Sides::Left),
                &[Decided(false, None), Decided(true, Some(true))]
            ),
            Effect::Same
        );
        assert_eq!(
            effect(&keeping(Sides::Left), &[Decided(true, Some(false))]),
            Effect::Differs
        );
        assert_eq!(
            effect(&keeping(Sides::Right), &[Decided(false, None)]),
            Effect::Unknown
        );
        assert_eq!(
            effect(&keeping(Sides::Right), &[Decided(true, Some(false))]),
            Effect::Same
        );
    }

    #[test]
    fn a_constant_is_the_same_only_as_every_value() {
        let (zero, seen) = (Probe::Constant("0".into()), |value: u8| {
            Observation::Value(value.into())
        });
        assert_eq!(
            [
                effect(&zero, &[seen(0)]),
                effect(&zero, &[seen(0), seen(3)])
            ],
            [Effect::Same, Effect::Differs]
        );
    }

    #[test]
    fn what_was_not_seen_at_every_hit_is_never_the_same() {
        let bound = Probe::Bound {
            site: 2,
            relation: Relation::Less,
            is_left: false,
            literal: "17".into(),
        };
        let boundary = Probe::Comparison(Relation::Less, Relation::LessOrEqual);
        let logic = |kept| Probe::Logic { is_and: true, kept };
        for probe in [
            &bound,
            &logic(Sides::Left),
            &Probe::Arithmetic,
            &Probe::Constant("0".into()),
        ] {
            assert_eq!(effect(probe, &[]), Effect::Unknown);
        }
        for probe in [&bound, &boundary] {
            assert_eq!(effect(probe, &[against_18(25), Opaque]), Effect::Unknown);
        }
        for probe in [Probe::Flip, Probe::None] {
            assert_eq!(effect(&probe, &[against_18(25)]), Effect::Unknown);
        }
        for kept in [Sides::Both, Sides::Right] {
            assert_eq!(
                effect(
                    &logic(kept),
                    &[Decided(true, Some(true)), Decided(false, None)]
                ),
                Effect::Unknown
            );
        }
        assert_eq!(
            effect(
                &Probe::Constant("-1".into()),
                &[Observation::Value(0_u8.into())]
            ),
            Effect::Unknown
        );
    }

    #[test]
    fn an_outcome_shows_a_difference_only_under_the_opposite_relation() {
        use Relation::*;
        for (from, to, outcome, expected) in [
            (Equal, NotEqual, false, Effect::Differs),
            (Less, LessOrEqual, true, Effect::Unknown),
            (Less, Greater, true, Effect::Unknown),
            (Equal, LessOrEqual, false, Effect::Unknown),
        ] {
            let seen = Observation::Value(outcome.into());
            assert_eq!(
                effect(&Probe::Comparison(from, to), &[Opaque, seen]),
                expected,
                "{from:?} {to:?}"
            );
        }
        let always = Probe::Comparison(Less, Always(true));
        assert_eq!(effect(&always, &[against_18(16)]), Effect::Same);
        assert_eq!(
            effect(
                &always,
                &[against_18(16), Opaque, Observation::Value(false.into())]
            ),
            Effect::Differs
        );
    }

    #[test]
    fn a_whole_bound_under_equality_can_be_the_same_and_a_left_one_is_compared_from_the_left() {
        let bound = |relation, is_left| Probe::Bound {
            site: 2,
            relation,
            is_left,
            literal: "19".into(),
        };
        assert_eq!(
            effect(&bound(Relation::Equal, false), &[against_18(25)]),
            Effect::Same
        );
        let from_18 = |age: u32| Compared(18_u32.into(), age.into());
        assert_eq!(
            effect(&bound(Relation::Less, true), &[from_18(19)]),
            Effect::Differs
        );
        assert_eq!(
            effect(&bound(Relation::Less, true), &[from_18(20)]),
            Effect::Same
        );
    }

    #[test]
    fn a_difference_holds_the_hit_that_shows_it_wherever_that_came() {
        let shown = |probe: Probe, observations: &[Observation]| {
            let Difference {
                operands,
                original,
                mutant,
            } = difference(&probe, &facts(observations)).unwrap();
            (operands, original, mutant)
        };
        let (yes, no, ages) = (
            Some(true.into()),
            Some(false.into()),
            [against_18(16), against_18(18)],
        );
        let at_18 = (Some([18_u32.into(); 2]), yes, no);
        assert_eq!(
            shown(
                Probe::Comparison(Relation::GreaterOrEqual, Relation::Greater),
                &ages
            ),
            at_18
        );
        let bound = Probe::Bound {
            site: 2,
            relation: Relation::GreaterOrEqual,
            is_left: false,
            literal: "19".into(),
        };
        assert_eq!(shown(bound, &ages), at_18);
        let (logic, hits) = (
            |kept| Probe::Logic { is_and: true, kept },
            [Decided(false, None), Decided(true, Some(false))],
        );
        assert_eq!(
            shown(logic(Sides::Both), &hits),
            (Some([true.into(), false.into()]), no, yes)
        );

        let [zero, three, six] = [0_u8, 3, 6].map(Value::from);
        assert_eq!(
            shown(Probe::Flip, &[Observation::Value(true.into())]),
            (None, yes, no)
        );
        assert_eq!(
            shown(Probe::Flip, &[Observation::Value(three)]),
            (None, Some(three), None)
        );
        assert_eq!(
            shown(Probe::Constant("0".into()), &[Observation::Value(three)]),
            (None, Some(three), Some(zero))
        );
        let sum = |mutant| {
            Observation::Computed(Computation {
                operands: [three; 2],
                original: Some(six),
                mutant,
            })
        };
        assert_eq!(
            shown(Probe::Arithmetic, &[sum(Some(zero))]),
            (Some([three; 2]), Some(six), Some(zero))
        );
        assert_eq!(effect(&Probe::Arithmetic, &[sum(Some(six))]), Effect::Same);
    }
}
