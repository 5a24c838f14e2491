//! Shows the code that each form of switch generates.
//!
//! The first tests give the start of a body in full. The others abbreviate it: they leave out the
//! prefixes `::__mutest::switch::` and `__mutest_`, the argument `&__MUTEST` and the suffixes of
//! numbers. They write `gate(3)` for the gate of node 3, and `pick(3)` or `watch(3)` for the
//! variant that is on at that node.

use crate::instrument::harness::Example;
use mutest_protocol::plan::BuildState;

/// More nodes than any example here has.
const MOST_NODES: usize = 20;

fn without_spaces(code: &str) -> String {
    code.split_whitespace().collect()
}

/// The generated code without spaces, and with `KEY` for the key of its first function.
fn generated(example: Example) -> String {
    let expanded = example.expand();
    let key = expanded.keys[0];
    without_spaces(&expanded.code.to_string())
        .replace(&format!("{key}u64"), "KEY")
        .replace(&format!("{key:016x}"), "KEY")
}

fn abbreviated(example: Example) -> String {
    let mut code = generated(example);
    let left_out = [
        "::__mutest::switch::",
        "__mutest_switch::",
        "__mutest_",
        "&__MUTEST,",
        "&__MUTEST",
        "usize",
        "u32",
    ];
    for text in left_out {
        code = code.replace(text, "");
    }
    for node in 0..MOST_NODES {
        let gate = format!("gate({node})");
        code = code.replace(&format!("(unsafe{{__MUTEST_GATES[{node}]}})"), &gate);
        code = code.replace(
            &format!("(unsafe{{is_open(&rawmut__MUTEST_GATES[{node}])}})"),
            &gate,
        );
        for call in [format!("pick({node})"), format!("watch({node})")] {
            code = code.replace(&format!("(if{gate}{{{call}}}else{{0}})"), &call);
        }
    }
    code
}

#[track_caller]
fn assert_has(code: &str, expected: &str) {
    assert!(
        code.contains(&without_spaces(expected)),
        "the code is:\n{code}"
    );
}

/// Checks that the mutants of one operator give `source` the expected, abbreviated code.
#[track_caller]
fn assert_switch(operator: &str, source: &str, expected: &str) {
    assert_has(&abbreviated(Example::new(source).only(operator)), expected);
}

fn sum() -> Example {
    Example::new("fn f(a: u8, b: u8) { let c = a + b; }").only("arithmetic")
}

fn optimised(mut example: Example) -> Example {
    example.compilation.is_optimised = true;
    example
}

#[test]
fn a_function_without_selected_mutants_stays_as_written() {
    let source = "fn f(a: u8, b: u8) -> u8 { a + b }";
    assert_eq!(
        generated(Example::new(source).only("logic")),
        without_spaces(source)
    );
}

#[test]
fn a_body_begins_by_registering_its_gates_and_its_mutants() {
    let expected = r#"fn f(a: u8, b: u8) {
        static mut __MUTEST_GATES: [::__mutest::switch::Gate; 5usize] = [true; 5usize];
        static __MUTEST: ::__mutest::switch::Function = ::__mutest::switch::Function::new(
            KEY,
            ::__mutest::switch::Gates(&raw mut __MUTEST_GATES),
            "unreachable.log"
        );
        ::__mutest::switch::submit! {
            ::__mutest::switch::Registered {
                function: KEY,
                gates: ::__mutest::switch::Gates(&raw mut __MUTEST_GATES),
                mutants: &[(3usize, 1u32)],
            }
        }
        use ::__mutest::switch as __mutest_switch;"#;
    assert_has(&generated(sum()), expected);
}

#[test]
fn a_gate_is_a_plain_read_unless_the_build_is_optimised() {
    let plain = "if (unsafe { __MUTEST_GATES[0usize] }) {
        ::__mutest::switch::pick(&__MUTEST, 0usize)
    } else {
        0
    }";
    assert_has(&generated(sum()), plain);

    let atomic = "(unsafe { __mutest_switch::is_open(&raw mut __MUTEST_GATES[0usize]) })";
    assert_has(&generated(optimised(sum())), atomic);
}

#[test]
fn a_call_shows_its_arguments_and_is_counted() {
    let expected = r#"
        let frame;
        if gate(0) && inspect::is_on() {
            frame = inspect::enter(
                false,
                &[("a", inspect::See(&a).see()), ("b", inspect::See(&b).see())]
            );
        }
        if gate(1) { call(); }"#;
    assert_has(&abbreviated(sum()), expected);
}

#[test]
fn a_returned_value_is_shown() {
    let expected = "
        match inspect::typed::<u8>({ h() }) {
            result => {
                if gate(0) { inspect::returned(inspect::See(&result).see()); }
                result
            }
        }";
    assert_switch("statement", "fn f() -> u8 { g(); h() }", expected);
}

#[test]
fn arithmetic_binds_its_operands_once() {
    let expected = "let c = (match ((a), (b)) {
        (left, right) => match (if gate(3) {
            arithmetic(3, [Operator::Add, Operator::Subtract], &left, &right) != 0
        } else {
            false
        }) {
            false => left + right,
            true => left - right,
            _ => no_such_variant(),
        }
    });";
    assert_has(&abbreviated(sum()), expected);
}

#[test]
fn an_assignment_evaluates_its_right_side_first() {
    let expected = "match ((g()), &mut (a)) {
        (right, left) => match (if gate(3) {
            arithmetic(3, [Operator::Add, Operator::Subtract], &*left, &right) != 0
        } else {
            false
        }) {
            false => *left += right,
            true => *left -= right,
            _ => no_such_variant(),
        }
    }";
    assert_switch("arithmetic", "fn f(mut a: u8) { a += g(); }", expected);
}

#[test]
fn a_comparison_borrows_its_operands_unless_it_becomes_a_constant() {
    let expected = "'fork: {
        let variant = watch(3);
        match variant { 3 => break 'fork true, 4 => break 'fork false, _ => {} };
        match (&(a), &(b)) {
            (left, right) => match variant {
                0 => *left < *right,
                1 => *left <= *right,
                2 => *left >= *right,
                _ => {
                    if inspect::is_on() {
                        inspect::compared(
                            3,
                            [inspect::See(&left).see(), inspect::See(&right).see()],
                            (*left <= *right) && (*left >= *right)
                        );
                    }
                    compared(3, left, right, *left < *right)
                }
            }
        }
    }";
    assert_switch(
        "comparison",
        "fn f(a: u8, b: u8) { let c = a < b; }",
        expected,
    );
}

#[test]
fn logic_evaluates_its_right_side_only_where_the_variant_needs_it() {
    let expected = "{
        let variant = watch(3);
        let left = if (variant == 3) { true } else { (a) };
        let goes_on = !(variant == 2) && (left == true) != (variant == 1);
        let result = if goes_on { (b) } else { left };
        if variant == WATCHED { decided(3, left, goes_on, result); }
        result
    }";
    assert_switch(
        "logic",
        "fn f(a: bool, b: bool) { let c = a && b; }",
        expected,
    );
}

#[test]
fn a_choice_has_the_original_first() {
    let expected = "let c = (match pick(3) {
        0 | WATCHED => { true }
        1 => { (false) }
        _ => no_such_variant(),
    });";
    assert_switch("literal", "fn f() { let c = true; }", expected);
}

#[test]
fn a_watched_choice_shows_the_value_of_the_original() {
    let expected = "0 | WATCHED => {
        match (a) {
            value => {
                if gate(4) { valued(4, &value); }
                value
            }
        }
    }";
    assert_switch("condition", "fn f(a: bool) { if a { g(); } }", expected);
}

#[test]
fn a_statement_is_a_choice_whose_value_is_thrown_away() {
    let expected = "(match pick(3) {
        0 | WATCHED => { g(); }
        1 => { (()); }
        _ => no_such_variant(),
    });";
    assert_switch("statement", "fn f() { g(); let c = a; }", expected);
}

#[test]
fn a_fork_leaves_temporaries_to_the_users_statement() {
    let expected = "let c = ('fork: {
        let variant = pick(3);
        match (
            'skip: {
                match variant { 1 => break 'skip, _ => {} };
                break 'fork (a.lock().min(b))
            },
            'skip: {
                if variant != 1 { break 'skip; }
                break 'fork ((a.lock().max(b)))
            },
        ) {
            _ => no_such_variant(),
        }
    });";
    assert_switch("method", "fn f() { let c = a.lock().min(b); }", expected);
}

#[test]
fn a_guard_deletes_an_arm() {
    let source = "fn f(a: u8) { match a { 1 => g(), _ => h() } }";
    assert_switch(
        "arm",
        source,
        "match a { 1 if pick(5) == 0 => g(), _ => h(), }",
    );
}

#[test]
fn an_edit_that_changes_a_type_is_a_copy_of_the_body_and_a_statement_reports_its_reach() {
    let expected = "
        match pick(0) { 1 => return { let c = a..=b; }, _ => {} };
        let _ = pick(2);
        let c = a..b;";
    assert_switch("range", "fn f(a: u8, b: u8) { let c = a..b; }", expected);
}

#[test]
fn an_expression_that_may_not_be_evaluated_reports_its_own_reach() {
    let source = "fn f() { let c = x || g(a..b); }";
    assert_switch(
        "range",
        source,
        "let c = x || ({ let _ = pick(5); g(a..b) });",
    );
}

#[test]
fn a_mutant_that_fails_in_place_becomes_a_copy_that_shares_the_bodys_items() {
    let example = Example::new("fn f(a: u8, b: u8) { struct S; let c = a + b; }");
    let example = example
        .only("arithmetic")
        .in_state(BuildState::CopyCompiles);
    let expected = "
        match pick(0) { 1 => return { let c = a - b; }, _ => {} };
        struct S;
        let _ = pick(3);
        let c = a + b;";
    assert_has(&abbreviated(example), expected);
}

#[test]
fn an_optimised_function_has_a_copy_without_gates() {
    let expected = "if !gate(4) { return { let c = a + b; }; }";
    assert_has(&abbreviated(optimised(sum())), expected);
}

#[test]
fn a_body_that_cannot_be_copied_has_no_such_copy() {
    let sources = [
        "fn f(a: u8, b: u8) -> impl Copy { a + b }",
        "fn f(a: u8, b: u8) { { static ONE: u8 = N; } let c = a + b; }",
    ];
    for source in sources {
        let code = abbreviated(optimised(Example::new(source).only("arithmetic")));
        assert!(
            code.contains("arithmetic(") && !code.contains("if!gate"),
            "{code}"
        );
    }
}

#[test]
fn loops_and_closures_count_their_iterations_also_in_a_copy() {
    let example = Example::new("fn f() { let c = a..b; loop { g(|| h()); } }");
    let code = abbreviated(example.only("range"));
    assert_has(&code, "if gate(1) { enter(); }");
    let in_copy = "let c = a..=b; loop { if gate(1) { iterate(); } g(|| h()); }";
    assert_has(&code, in_copy);
    assert_has(&code, "g(|| { if gate(1) { iterate(); }; h() });");
}

#[test]
fn each_call_of_next_is_an_iteration() {
    let expected = "if gate(1) { iterate(); } match pick(0)";
    assert_switch("statement", "fn next() { g(); h(); }", expected);
}

#[test]
fn an_unchecked_mutant_stands_in_a_macro_that_is_named_for_it() {
    let expected = "true => {
        macro_rules! __mutest_mutant_KEY_1 {
            ($__mutest_dollar:tt) => { (__mutest_left - __mutest_right) }
        }
        __mutest_mutant_KEY_1!($)
    },";
    assert_has(&generated(sum().in_state(BuildState::Unchecked)), expected);
}

#[test]
fn the_wrapper_passes_on_the_dollars_of_a_macro_inside_it() {
    let example = Example::new("fn f() { macro_rules! m { ($x:expr) => {} } let c = a..b; }");
    let code = abbreviated(example.only("range").in_state(BuildState::Unchecked));
    assert_has(
        &code,
        "macro_rules! m { ($dollar x:expr) => {} } let c = a..=b;",
    );
}

#[test]
fn a_crate_with_unchecked_mutants_has_one_deliberate_error() {
    let halts = |state| {
        let example = Example::new("fn f() { let c = a + b; } fn g() { let c = a - b; }");
        let halt = without_spaces("fn halt() { struct halt; let _: halt = (); }");
        abbreviated(example.in_state(state)).matches(&halt).count()
    };
    assert_eq!(halts(BuildState::Unchecked), 1);
    assert_eq!(halts(BuildState::Compiles), 0);
}
