//! Tests which code the attribute finds in an item, and what it tells the runner.

use crate::instrument::harness::{edits, Example};
use mutest_protocol::plan::BuildState;

#[test]
fn functions_are_found_in_every_kind_of_item() {
    let source = "mod outer {
        fn free() { fn inner() { g(a + b); } }
        impl Cart { fn method() { g(c + d); } }
        trait Priced { fn provided() { g(e + f); } fn required(); }
        static HOOK: fn() -> u8 = || g + h;
    }";
    let expected = [
        "a + b => a - b",
        "c + d => c - d",
        "e + f => e - f",
        "g + h => g - h",
    ];
    assert_eq!(edits("arithmetic", source), expected);
}

#[test]
fn skipped_code_test_code_and_code_that_is_not_compiled_have_no_mutants() {
    let source = "mod outer {
        #[mutate(skip)] fn skipped() { g(a + b); }
        #[mutate(skip(arithmetic))] fn partly_skipped() { g(a + b); }
        #[test] fn test() { g(a + b); }
        #[cfg(windows)] fn elsewhere() { g(a + b); }
        fn kept() { #[mutate(skip)] g(a + b); g(c + d); }
    }";
    assert_eq!(edits("arithmetic", source), ["c + d => c - d"]);
}

#[test]
fn a_const_fn_stays_const_only_without_switches() {
    let is_const = |operator| {
        let example = Example::new("const fn f(a: u8, b: u8) -> u8 { a + b }");
        let code = example.only(operator).expand().code;
        code.to_string().starts_with("const fn")
    };
    assert!(!is_const("arithmetic"));
    assert!(is_const("logic"));
}

#[test]
fn the_key_survives_a_move_but_not_an_edit() {
    let key = |source| Example::new(source).expand().keys[0];
    let original = key("fn f(a: u8) -> u8 { a + 1 }");
    assert_eq!(key("\n\nfn f(a: u8) -> u8 {\n    a + 1\n}"), original);
    assert_ne!(key("fn f(a: u8) -> u8 { a + 2 }"), original);
}

#[test]
fn only_a_build_of_tests_with_unchecked_mutants_is_deferred() {
    let expand = |cfg: &str, state| {
        let example = Example::new("fn f(a: u8, b: u8) -> u8 { a + b }");
        let mut example = example.only("arithmetic").in_state(state);
        example.plan.defers = true;
        example.compilation.cfg = cfg.to_owned();
        example.expand()
    };
    let deferred = expand("test", BuildState::Unchecked);
    let include = r#":: core :: include ! ("__mutest_deferred") ;"#;
    assert_eq!(deferred.code.to_string(), include);
    assert!(deferred.mutants.is_empty());

    assert_eq!(expand("unix", BuildState::Unchecked).mutants.len(), 1);
    assert_eq!(expand("test", BuildState::Compiles).mutants.len(), 1);
}

#[test]
fn the_user_is_told_of_a_macro_whose_arguments_run_as_written() {
    let expanded =
        Example::new("fn f() { custom!(a + 1 in b); custom!(a in b); plain!(a + 1); }").expand();
    assert_eq!(
        expanded.notes,
        ["the arguments of `custom!` run as written"]
    );
}

#[test]
fn a_partial_round_takes_only_the_functions_on_its_lines_with_all_that_is_in_them() {
    let source = "fn first() {}
        impl Cart {
            fn before() { g(a + b); }
            fn checked() {
                fn inner() { g(c + d); }
                g(e + f);
            }
        }
        fn after() { g(h + i); }";
    let mut example = Example::new(source).only("arithmetic");
    example.plan.is_partial = true;
    example.plan.lines_to_check = vec![6..=6];

    let expanded = example.expand();

    let mutants = expanded.mutants.iter();
    let edits: Vec<&str> = mutants.map(|mutant| &*mutant.description).collect();
    assert_eq!(edits, ["c + d => c - d", "e + f => e - f"]);
    assert!(expanded.code.to_string().contains("g (h + i)"));
}
