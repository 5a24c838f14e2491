//! Tests of which macros are entered, and of the code that their mutants get.

use super::NAME;
use crate::instrument::harness::{edits, mutants, Example};
use crate::instrument::operators::NO_EDITS;
use crate::instrument::syntax::text;
use mutest_protocol::listing::Fate;
use mutest_protocol::question::Question;

fn descriptions(example: Example) -> Vec<String> {
    let mutants = example.only(NAME).expand().mutants.into_iter();
    mutants.map(|mutant| mutant.description).collect()
}

#[test]
fn a_decimal_moves_by_its_last_digit_and_to_zero() {
    let source = "fn f() { g(dec!(9.99), dec!(-1_000), dec!(0.0), dec!(1e3)); }";
    let expected = [
        "dec!(9.99) => dec!(10.00)",
        "dec!(9.99) => dec!(0)",
        "dec!(-1_000) => dec!(-1_001)",
        "dec!(-1_000) => dec!(0)",
        "dec!(0.0) => dec!(0.1)",
    ];
    assert_eq!(edits(NAME, source), expected);
}

#[test]
fn a_decimal_in_a_constant_is_no_speculation() {
    let found = mutants(NAME, "const VAT: &[(u8, Decimal)] = &[(1, dec!(0.27))];");
    assert_eq!(found[0].replacement, "0.28");
    assert_eq!(found[0].listed.question, None);
}

#[test]
fn a_json_value_is_changed_or_else_dropped_with_its_key() {
    let source = r#"fn f() { json!({ "a": { K::ID: id(), "on": true }, "b": [-n, null] }) }"#;
    let found = mutants(NAME, source);
    let changed: Vec<&str> = found.iter().map(|mutant| &*mutant.original).collect();
    assert_eq!(changed, ["true", "-n", "K::ID: id(),"]);
    assert_eq!(found[2].listed.question, Some(Question::Key));
}

#[test]
fn names_and_statements_among_the_arguments_are_left_alone() {
    let source = r#"fn f() { g(named_params! { ":a": "on" }, query!("SELECT 1", -n)); }"#;
    assert_eq!(edits(NAME, source), [r#""on" => """#, "-n => n"]);
}

#[test]
fn a_mutant_is_a_copy_of_the_call_and_the_original_is_as_written() {
    let source = "fn f() { let n = g(twice!(P { x } => -a)); }";
    let expanded = Example::new(source).only(NAME).expand();
    let code = text(&expanded.code);
    assert!(code.contains("(g(twice!(P{x}=>-a)))"), "{code}");
    assert!(code.contains("(g(twice!(P{x}=>a)))"), "{code}");
    let question = &expanded.mutants[0].listed.question;
    assert_eq!(*question, Some(Question::Argument));
}

#[test]
fn no_switch_stands_right_around_an_unknown_macro() {
    let found = mutants(NAME, "fn f() { declare!(-a); }");
    assert!(matches!(found[0].listed.fate, Fate::Switched(switch) if switch.is_copy()));
}

#[test]
fn macros_that_report_their_arguments_are_entered_only_if_the_settings_say_so() {
    let example = || {
        let mut example = Example::new("fn f() { assert_snapshot!(-a); outer!(-b); event!(-c); }");
        let own = &mut example.plan.declarations.macros;
        own.insert("outer".to_owned(), ["inner".to_owned()].into());
        let callees = ["outer".to_owned(), "stringify".to_owned()];
        own.insert("inner".to_owned(), callees.into());
        example
    };
    assert_eq!(descriptions(example()), NO_EDITS);

    let mut allowed = example();
    allowed.plan.expression_macros = vec!["outer!".to_owned(), "event".to_owned()];
    assert_eq!(descriptions(allowed), ["-b => b", "-c => c"]);
}

#[test]
fn the_family_can_be_skipped_and_so_can_the_operator_behind_an_edit() {
    let source = "#[mutate(skip(macro))] fn f() { g(dec!(1)); }
        #[mutate(skip(literal))] fn g() { h(dec!(1), params![-n]); }";
    assert_eq!(edits(NAME, source), ["-n => n"]);
}

#[test]
fn the_other_families_are_not_affected() {
    let with_macro = "fn f(a: String, b: String) { m!(g(b)); h(&a); }";
    assert_eq!(edits("sibling", with_macro), ["a => b"]);
    assert_eq!(edits("arithmetic", "fn f() { m!(a + b); }"), NO_EDITS);
}
