//! Checks the effect of each kind of mutant against made-up observations.

use super::*;
use mutest_protocol::event::Computation;
use mutest_protocol::event::Observation::{self, Compared, Decided, Opaque, Unread};

fn facts(observations: &[Observation]) -> Facts {
    let mut facts = Facts::default();
    for &observation in observations {
        facts.add(observation);
    }
    facts
}

fn effect(probe: &Probe, observations: &[Observation]) -> Effect {
    of(probe, &facts(observations))
}

fn found_difference(probe: &Probe, observations: &[Observation]) -> Difference {
    difference(probe, &facts(observations)).unwrap()
}

/// A hit of a comparison such as `age >= 18`.
fn against_18(age: u32) -> Observation {
    Compared(age.into(), 18_u32.into())
}

fn saw(value: impl Into<Value>) -> Observation {
    Observation::Value(value.into())
}

fn operands<T: Into<Value>>(left: T, right: T) -> Option<Operands> {
    Some(Operands {
        left: left.into(),
        right: right.into(),
    })
}

/// A mutant that replaces the right side of a comparison with `literal`.
fn right_bound(relation: Relation, literal: &str) -> Probe {
    Probe::Bound {
        site: 2,
        relation,
        is_left: false,
        literal: literal.into(),
    }
}

/// A mutant of `&&` that keeps these sides.
fn and_keeping(kept: Sides) -> Probe {
    Probe::Logic { is_and: true, kept }
}

#[test]
fn a_boundary_differs_only_at_equal_operands_and_unread_hits_prove_nothing() {
    let probe = Probe::Comparison(Relation::GreaterOrEqual, Relation::Greater);
    assert_eq!(
        effect(&probe, &[against_18(16), against_18(25)]),
        Effect::Same
    );
    assert_eq!(effect(&probe, &[against_18(18), Unread]), Effect::Differs);
    assert_eq!(effect(&probe, &[against_18(16), Unread]), Effect::Unknown);
    assert_eq!(effect(&probe, &[]), Effect::Unknown);
}

#[test]
fn a_moved_bound_differs_where_an_operand_lies_between() {
    let probe = right_bound(Relation::GreaterOrEqual, "17");
    assert_eq!(effect(&probe, &[against_18(17)]), Effect::Differs);
    assert_eq!(
        effect(&probe, &[against_18(16), against_18(18)]),
        Effect::Same
    );
}

#[test]
fn a_bound_on_the_left_is_compared_from_the_left() {
    let probe = Probe::Bound {
        site: 2,
        relation: Relation::Less,
        is_left: true,
        literal: "19".into(),
    };
    let hit = |age: u32| Compared(18_u32.into(), age.into());
    assert_eq!(effect(&probe, &[hit(19)]), Effect::Differs);
    assert_eq!(effect(&probe, &[hit(20)]), Effect::Same);
}

#[test]
fn under_equality_only_an_integer_bound_can_be_the_same() {
    let integer = right_bound(Relation::Equal, "19");
    assert_eq!(effect(&integer, &[against_18(25)]), Effect::Same);

    let float = right_bound(Relation::Equal, "2.0");
    let hit = Compared(1.5.into(), 1.0.into());
    assert_eq!(effect(&float, &[hit]), Effect::Unknown);
}

#[test]
fn a_literal_that_does_not_fit_the_type_has_an_unknown_effect() {
    let bound = right_bound(Relation::GreaterOrEqual, "-1");
    assert_eq!(effect(&bound, &[against_18(16)]), Effect::Unknown);

    let constant = Probe::Constant("-1".into());
    assert_eq!(effect(&constant, &[saw(0_u8)]), Effect::Unknown);
}

#[test]
fn a_comparison_made_constant_differs_where_it_had_the_other_outcome() {
    let probe = Probe::Comparison(Relation::Less, Relation::Always(true));
    assert_eq!(effect(&probe, &[against_18(16)]), Effect::Same);
    assert_eq!(effect(&probe, &[Opaque, saw(true)]), Effect::SameOutcome);
    assert_eq!(effect(&probe, &[Opaque, saw(false)]), Effect::Differs);

    let partly_opaque = [against_18(16), Opaque, saw(false)];
    assert_eq!(effect(&probe, &partly_opaque), Effect::Differs);
}

#[test]
fn an_outcome_shows_a_difference_only_under_the_opposite_relation() {
    use Relation::*;
    for (original, mutant, outcome, expected) in [
        (Equal, NotEqual, false, Effect::Differs),
        (Less, GreaterOrEqual, true, Effect::Differs),
        (Less, GreaterOrEqual, false, Effect::Unknown),
        (Less, LessOrEqual, true, Effect::Unknown),
        (Less, Greater, true, Effect::Unknown),
        (Equal, LessOrEqual, false, Effect::Unknown),
    ] {
        let probe = Probe::Comparison(original, mutant);
        let found = effect(&probe, &[Opaque, saw(outcome)]);
        assert_eq!(found, expected, "{probe:?} {outcome}");
    }
}

#[test]
fn a_side_that_was_not_evaluated_is_unknown() {
    let short_circuit = Decided(false, None);
    let both_true = Decided(true, Some(true));
    let right_false = Decided(true, Some(false));

    let left = and_keeping(Sides::Left);
    assert_eq!(effect(&left, &[short_circuit, both_true]), Effect::Same);
    assert_eq!(effect(&left, &[right_false]), Effect::Differs);

    let right = and_keeping(Sides::Right);
    assert_eq!(effect(&right, &[short_circuit]), Effect::Unknown);
    assert_eq!(effect(&right, &[right_false]), Effect::Same);

    for probe in [and_keeping(Sides::Both), right] {
        assert_eq!(effect(&probe, &[both_true, short_circuit]), Effect::Unknown);
    }
}

#[test]
fn a_constant_is_the_same_only_if_it_equals_every_value() {
    let zero = Probe::Constant("0".into());
    assert_eq!(effect(&zero, &[saw(0_u8)]), Effect::Same);
    assert_eq!(effect(&zero, &[saw(0_u8), saw(3_u8)]), Effect::Differs);
}

#[test]
fn what_was_not_seen_at_every_hit_is_never_the_same() {
    let bound = right_bound(Relation::Less, "17");
    let boundary = Probe::Comparison(Relation::Less, Relation::LessOrEqual);
    let logic = and_keeping(Sides::Left);
    let constant = Probe::Constant("0".into());
    for probe in [&bound, &logic, &Probe::Arithmetic, &constant] {
        assert_eq!(effect(probe, &[]), Effect::Unknown);
    }
    for probe in [&bound, &boundary] {
        assert_eq!(effect(probe, &[against_18(25), Opaque]), Effect::Unknown);
    }
    for probe in [Probe::Flip, Probe::None] {
        assert_eq!(effect(&probe, &[against_18(25)]), Effect::Unknown);
    }
}

#[test]
fn the_difference_of_a_comparison_is_the_hit_that_shows_it() {
    let hits = [against_18(16), against_18(18)];
    let expected = Difference {
        operands: operands(18_u32, 18_u32),
        original: Some(true.into()),
        mutant: Some(false.into()),
    };
    let boundary = Probe::Comparison(Relation::GreaterOrEqual, Relation::Greater);
    assert_eq!(found_difference(&boundary, &hits), expected);
    let bound = right_bound(Relation::GreaterOrEqual, "19");
    assert_eq!(found_difference(&bound, &hits), expected);
}

#[test]
fn the_difference_of_a_logical_operator_is_the_hit_that_shows_it() {
    let hits = [Decided(false, None), Decided(true, Some(false))];
    let expected = Difference {
        operands: operands(true, false),
        original: Some(false.into()),
        mutant: Some(true.into()),
    };
    assert_eq!(found_difference(&and_keeping(Sides::Both), &hits), expected);
}

#[test]
fn the_value_of_a_flip_is_known_only_for_a_condition() {
    let of_condition = Difference {
        operands: None,
        original: Some(true.into()),
        mutant: Some(false.into()),
    };
    assert_eq!(found_difference(&Probe::Flip, &[saw(true)]), of_condition);

    let of_number = Difference {
        operands: None,
        original: Some(3_u8.into()),
        mutant: None,
    };
    assert_eq!(found_difference(&Probe::Flip, &[saw(3_u8)]), of_number);
}

#[test]
fn the_difference_of_a_constant_holds_both_values() {
    let zero = Probe::Constant("0".into());
    let expected = Difference {
        operands: None,
        original: Some(3_u8.into()),
        mutant: Some(0_u8.into()),
    };
    assert_eq!(found_difference(&zero, &[saw(3_u8)]), expected);
}

#[test]
fn arithmetic_differs_where_the_probe_computed_two_results() {
    let three_plus_three = |mutant_result: u8| {
        Observation::Computed(Computation {
            operands: [3_u8.into(), 3_u8.into()],
            original: Some(6_u8.into()),
            mutant: Some(mutant_result.into()),
        })
    };
    let probe = Probe::Arithmetic;
    let expected = Difference {
        operands: operands(3_u8, 3_u8),
        original: Some(6_u8.into()),
        mutant: Some(0_u8.into()),
    };
    assert_eq!(found_difference(&probe, &[three_plus_three(0)]), expected);
    assert_eq!(effect(&probe, &[three_plus_three(6)]), Effect::Same);
}
