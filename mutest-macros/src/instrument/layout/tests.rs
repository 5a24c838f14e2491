//! Tests which mutants are built, and where their switches are.

use super::{CLASSIC_COPY_BUDGET, MOST_SWITCHES};
use crate::instrument::harness::Example;
use crate::instrument::unit::BODY;
use mutest_protocol::listing::{Fate, Switch};
use mutest_protocol::plan::BuildState;

const SUM: &str = "fn f(a: u8, b: u8) -> u8 { a + b }";

fn fates(example: Example) -> Vec<Fate> {
    let mutants = example.expand().mutants;
    mutants.iter().map(|mutant| mutant.listed.fate).collect()
}

fn only_switch(example: Example) -> Switch {
    match fates(example)[..] {
        [Fate::Switched(switch)] => switch,
        ref other => panic!("expected one switch, not {other:?}"),
    }
}

#[test]
fn a_mutant_is_switched_reached_and_probed_at_its_own_node() {
    let switch = only_switch(Example::new(SUM).only("arithmetic"));
    assert_ne!(switch.anchor, BODY);
    assert_eq!(switch.reach, switch.anchor);
    assert_eq!(switch.probe, Some(switch.anchor));
}

#[test]
fn a_copy_of_the_body_is_reached_at_the_statement_and_has_no_probe() {
    let in_place = only_switch(Example::new(SUM).only("arithmetic"));
    let example = Example::new(SUM).only("arithmetic");
    let copy = only_switch(example.in_state(BuildState::CopyCompiles));
    assert_eq!(copy.anchor, BODY);
    assert!(BODY < copy.reach && copy.reach < in_place.reach);
    assert_eq!(copy.probe, None);
}

#[test]
fn a_mutant_that_did_not_compile_is_withdrawn() {
    let example = Example::new(SUM).only("arithmetic");
    assert_eq!(
        fates(example.in_state(BuildState::Invalid)),
        [Fate::Withdrawn]
    );
}

#[test]
fn a_mutant_of_a_constant_has_no_switch() {
    let example = Example::new("const N: u8 = A + B;").only("arithmetic");
    assert_eq!(fates(example), [Fate::Constant]);
}

#[test]
fn only_the_mutants_on_the_selected_lines_are_built() {
    let source = "fn f(a: u8, b: u8) {\n g(a + b);\n g(a - b);\n g(a * b);\n}";
    let mut example = Example::new(source).only("arithmetic");
    example.plan.lines = vec![3..=3];
    let mutants = example.expand().mutants;
    assert_eq!(mutants.len(), 1);
    assert_eq!(mutants[0].original, "-");
}

#[test]
fn a_function_has_a_limited_number_of_switches() {
    let statements = "let _ = a + b;\n".repeat(MOST_SWITCHES + 1);
    let source = format!("fn f(a: u8, b: u8) {{ {statements} }}");
    let fates = fates(Example::new(&source).only("arithmetic"));
    assert!(matches!(fates[MOST_SWITCHES - 1], Fate::Switched(_)));
    assert_eq!(fates[MOST_SWITCHES], Fate::TooLarge);
}

#[test]
fn the_copies_of_a_body_have_a_limited_size() {
    let text = "x".repeat(CLASSIC_COPY_BUDGET / 2);
    let source = format!("fn f(a: u8, b: u8) {{ g(a..b, \"{text}\"); g(b..a); }}");
    let fates = fates(Example::new(&source).only("range"));
    assert!(
        matches!(fates[..], [Fate::Switched(_), Fate::TooLarge]),
        "{fates:?}"
    );
}
