//! Tests that code is left alone for what it is, and not for how it is named.

use crate::instrument::harness::{edits, mutants, Example};

/// The descriptions of the mutants of all operators, but those that replace a whole body.
fn inner_edits(source: &str) -> Vec<String> {
    let mut all = Example::new(source).expand().mutants;
    all.retain(|mutant| mutant.listed.operator != "body");
    all.into_iter().map(|mutant| mutant.description).collect()
}

#[test]
fn a_variable_named_like_a_query_of_the_configuration_is_an_ordinary_condition() {
    for condition in ["cfg.strict", "audit_log_enabled", "cfg != (a)"] {
        let source = format!("fn f() {{ if {condition} {{ g() }} }}");
        assert_eq!(edits("condition", &source).len(), 2, "{condition}");
    }
    assert!(edits("condition", "fn f() { if a && cfg!(unix) { g() } }").is_empty());
    assert!(edits("condition", "fn f() { if log::log_enabled!(Info) { g() } }").is_empty());
}

#[test]
fn only_the_librarys_drop_is_never_deleted() {
    let source = "fn f() { airdrop(a); Table::drop(a); drop(a); std::mem::drop(a); }";
    assert_eq!(edits("statement", source).len(), 2);
}

#[test]
fn the_users_own_reserve_is_mutated_and_so_are_its_calls() {
    let source = "impl Stock { fn reserve(&mut self, n: usize) { self.left -= n; } }
        fn f(stock: &mut Stock, list: &mut Vec<u8>) {
            stock.reserve(a + 1);
            lock().reserve(b + 1);
            list.reserve(c + 1);
            Vec::with_capacity(d + 1);
            text.shrink_to_width(e + 1);
        }";
    let mut changed = edits("arithmetic", source);
    changed.retain(|edit| edit.contains("+ 1"));
    assert_eq!(
        changed,
        ["a + 1 => a - 1", "b + 1 => b - 1", "e + 1 => e - 1"]
    );
    assert_eq!(edits("statement", source).len(), 4);
    assert_eq!(edits("body", source).len(), 2);
}

#[test]
fn a_reserve_that_can_fail_or_takes_no_length_is_no_capacity_hint() {
    let source = "fn f(sku: &str) { shop.reserve(sku); shop.reserve(n)?; shop.reserve(n).await; }";
    assert_eq!(edits("statement", source).len(), 3);
}

#[test]
fn a_function_that_only_passes_a_capacity_on_has_no_mutants() {
    let source = "impl Stack {
        fn reserve(items: &mut Vec<u8>, n: usize) { items.reserve(n + 1); }
        fn with_capacity(n: usize) -> Stack { Stack(Vec::with_capacity(n + 1)) }
        fn size_hint(&self) -> (usize, Option<usize>) { (self.len + 1, None) }
    }";
    assert!(edits("body", source).is_empty());
    assert!(edits("arithmetic", source).is_empty());
}

#[test]
fn the_users_own_log_is_no_logging() {
    let source = "macro_rules! event { ($queue:expr) => { $queue.push(1) } }
        macro_rules! trace { ($($any:tt)*) => { log::trace!($($any)*) } }
        fn append(entry: u8) {}
        fn f() {
            if a { event!(queue); }
            if b { trace!(\"b\"); }
            if c { tracing::event!(\"c\"); }
            if d { time_span!(1); }
            log::append(e + 1);
            log::set_max_level(g + 1);
        }";
    let expected = ["a => true", "a => false", "d => true", "d => false"];
    assert_eq!(edits("condition", source), expected);
    assert_eq!(edits("arithmetic", source), ["e + 1 => e - 1"]);
}

#[test]
fn only_a_real_error_has_messages() {
    let types = "struct ErrorBudget; struct StandardError; struct ParseError; struct ErrorImpl;
        impl std::error::Error for ErrorImpl {}
        fn parse() -> Result<u8, ParseError> { todo!() }";
    let count = |name: &str| {
        let source = format!(
            "{types} impl Display for {name} {{ fn fmt(&self) {{ g(\"shown\") }} }}
            impl {name} {{ fn message(&self) -> &str {{ \"said\" }} }}
            fn f() {{ {name}::new(\"built\"); }}"
        );
        edits("literal", &source).len()
    };
    let for_any_type = count("Budget");
    assert!(for_any_type >= 3);
    assert_eq!(
        ["ErrorBudget", "StandardError"].map(count),
        [for_any_type; 2]
    );
    assert_eq!(
        ["ParseError", "ErrorImpl", "ForeignError"].map(count),
        [0; 3]
    );
}

#[test]
fn the_arguments_of_the_users_own_expect_and_context_are_values() {
    let source = "struct Parser; impl Parser { fn expect(&mut self, token: &str) {} }
        fn f(parser: &mut Parser, found: Option<u8>) {
            parser.expect(\"token\");
            found.expect(\"message\");
            read().expect(\"message\");
        }";
    let changed = mutants("literal", source);
    assert!(!changed.is_empty());
    assert!(changed.iter().all(|mutant| mutant.original == "\"token\""));
}

#[test]
fn a_call_that_is_only_named_like_writing_or_exiting_may_fail() {
    let source = "fn write_off(debt: u32) -> Result<(), Refusal> { todo!() }
        fn write_header(out: &mut impl Write) -> Result<(), Refusal> { todo!() }
        fn f() {
            write_off(a)?;
            write_header(b)?;
            out.write_all(c)?;
            let Some(_) = d else { return transaction.abort(todo) };
            let Some(_) = e else { std::process::exit(1) };
        }";
    let changed = edits("failure", source);
    assert_eq!(changed.len(), 2, "{changed:?}");
    assert!(changed[0].contains("write_off") && changed[1].contains("abort"));
}

#[test]
fn spans_and_metrics_have_no_mutants() {
    for body in [
        "let span = info_span!(\"a\", b = n + 1); span.record(\"c\", n + 1); let _in = span.enter();",
        "Span::current().record(\"c\", n + 1);",
        "tracing::Span::current().record(\"c\", n + 1);",
        "counter!(\"a\").increment(1); metrics::gauge!(\"b\").set(n as f64 * 2.0);",
        "let times = histogram!(\"a\"); times.record(n + 1);",
        "if n > 1 { counter!(\"a\").increment(1); }",
        "given.record(\"c\", n + 1); hits.increment(1);",
    ] {
        let source = format!("fn f(n: u32, given: &Span, hits: &Counter) {{ {body} }}");
        let found = Example::new(&source).expand().mutants;
        assert!(found.is_empty(), "{body}: {found:#?}");
    }
}

#[test]
fn the_code_that_runs_in_a_span_is_mutated() {
    let source = "fn f() {
        work(a + 1).instrument(span_for(b + 1)).await;
        span_for(c + 1).in_scope(|| work(d + 1));
        dbg!(e).work(e + 1);
    }";
    let expected = ["a + 1 => a - 1", "d + 1 => d - 1", "e + 1 => e - 1"];
    assert_eq!(edits("arithmetic", source), expected);
}

#[test]
fn the_users_own_span_and_counter_are_mutated() {
    let source = "struct Span; struct Counter;
        fn f(span: &Span, hits: &Counter) { span.record(a); hits.increment(b); }";
    assert_eq!(inner_edits(source).len(), 2);
}

#[test]
fn a_mutant_in_a_lookalike_is_not_counted_among_the_equal_edits_after_it() {
    for lookalike in ["stock.shrink_to_width(\"a\")", "ErrorBudget::new(\"a\")"] {
        let alone = mutants("literal", "fn f() { g(\"a\"); }");
        let source = format!("fn f() {{ {lookalike}; g(\"a\"); }}");
        let both = mutants("literal", &source);
        assert_eq!(both.len(), 2 * alone.len());
        let equal = both
            .iter()
            .filter(|mutant| mutant.listed.print == alone[0].listed.print);
        assert_eq!(equal.count(), 1, "{lookalike}");
    }
}
