//! Decides what counts as test code, for the macro and for the runner.
//!
//! [`is_test_code`] is the rule. It judges an item by its attributes and their `cfg` conditions.
//! The other functions answer a narrower question, or serve callers that have no parsed item:
//! only the tokens of a macro, a line of a diff, or a path.
//!
//! Names are always compared whole, so `attestation`, `latest` and `contest` are not tests.

use crate::markers::{attributes_among, ends_with, nested, unconditional};
use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Attribute, Expr, Lit, Meta};

/// Attributes that turn a function into one or more tests. Only the last part of an attribute's
/// path counts, so `test` also stands for `tokio::test`.
const TEST_ATTRIBUTES: &[&str] = &[
    "test",
    "async_test",
    "gtest",
    "property_test",
    "proptest",
    "quickcheck",
    "rstest",
    "test_case",
    "test_matrix",
    "wasm_bindgen_test",
];

/// Attributes of functions that belong to the test suite without being tests.
const SUPPORT_ATTRIBUTES: &[&str] = &["bench", "fixture"];

/// Macros that turn the functions given to them into tests or benchmarks.
const TEST_MACROS: &[&str] = &[
    "test",
    "tests",
    "test_case",
    "test_cases",
    "test_suite",
    "proptest",
    "quickcheck",
    "bench",
    "benches",
];

/// Words that mark a feature or a `cfg` option as one that only serves tests, as `test` does in
/// the feature `test-util`.
const TEST_SUPPORT_WORDS: &[&str] = &[
    "test",
    "tests",
    "testing",
    "testkit",
    "testutil",
    "testutils",
    "doctest",
    "doctests",
    "mock",
    "mocks",
    "mocking",
    "mockall",
    "fake",
    "fakes",
    "fixture",
    "fixtures",
    "fuzz",
    "fuzzer",
    "fuzzing",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "benchmarking",
];

/// Whether an item with these attributes is test code: a test, a benchmark, a fixture, or an item
/// that is only compiled for tests, such as a `#[cfg(test)]` module.
pub fn is_test_code(attributes: &[Attribute]) -> bool {
    unconditional(attributes).iter().any(|attribute| {
        is_one_of(attribute, TEST_ATTRIBUTES)
            || is_one_of(attribute, SUPPORT_ATTRIBUTES)
            || (attribute.path().is_ident("cfg") && nested(attribute).iter().any(requires_tests))
    })
}

/// Whether a function with these attributes is itself a test, and not a helper of tests.
pub fn is_test_function(attributes: &[Attribute]) -> bool {
    unconditional(attributes)
        .iter()
        .any(|attribute| is_one_of(attribute, TEST_ATTRIBUTES))
}

/// Whether a function with these attributes is exactly one test that takes no generated inputs, as
/// under `#[test]` or `#[tokio::test]`. Only such a test can be copied and given other inputs.
pub fn is_plain_test(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| ends_with(attribute.path(), "test"))
}

/// Whether the macro of this name, given without its `!`, is known to write tests.
///
/// The name has to decide here, because the functions in a call such as `quickcheck! { .. }` carry
/// no attribute.
pub fn is_test_macro(name: &str) -> bool {
    TEST_MACROS.contains(&name)
}

/// Whether any attribute among the tokens of a macro, at any depth, marks test code.
pub fn tokens_hold_test_code(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    if is_test_code(&attributes_among(&tokens)) {
        return true;
    }
    tokens.iter().any(|token| match token {
        TokenTree::Group(group) => tokens_hold_test_code(group.stream()),
        _ => false,
    })
}

/// Whether a line of source begins with attributes that mark test code.
pub fn line_starts_test_code(line: &str) -> bool {
    let line = line.trim_start();
    if !line.starts_with("#[") {
        return false;
    }
    // The rest of the line need not be complete Rust, so try each place where attributes may end.
    line.match_indices(']').any(|(end, _)| {
        let attributes = Attribute::parse_outer.parse_str(&line[..=end]);
        attributes.is_ok_and(|attributes| is_test_code(&attributes))
    })
}

/// Whether a line, seen without its surroundings, probably belongs to a test: the line starts test
/// code or makes an assertion. A diff shows no more than this of code that was removed.
pub fn line_suggests_test_code(line: &str) -> bool {
    let mut words = line.split(|letter: char| !letter.is_alphanumeric());
    line_starts_test_code(line) || words.any(|word| word == "assert")
}

/// Whether a path with `/` separators is by convention that of test code: it lies in a folder
/// named `tests`, or is a file named `tests.rs`. This also covers data files and deleted files.
pub fn is_test_path(path: &str) -> bool {
    path.split('/')
        .any(|part| part == "tests" || part == "tests.rs")
}

/// For `#[cfg(any(test, A, B))]`, the conditions `A` and `B`, under which a build without tests
/// has the item too. Any other attribute gives `None`.
pub fn alternatives_to_test(attribute: &Attribute) -> Option<Vec<Meta>> {
    if !attribute.path().is_ident("cfg") {
        return None;
    }
    let condition = nested(&attribute.meta).pop()?;
    let mut alternatives = nested(&condition);
    if !condition.path().is_ident("any") || !alternatives.iter().any(is_test_option) {
        return None;
    }
    alternatives.retain(|alternative| !is_test_option(alternative));
    Some(alternatives)
}

/// Whether the option `test` occurs anywhere in a `cfg` condition.
pub fn depends_on_test(condition: &Meta) -> bool {
    is_test_option(condition) || nested(condition).iter().any(depends_on_test)
}

fn is_test_option(condition: &Meta) -> bool {
    condition.path().is_ident("test")
}

fn is_one_of(attribute: &Meta, names: &[&str]) -> bool {
    names.iter().any(|name| ends_with(attribute.path(), name))
}

/// Whether a `cfg` condition holds only in builds that serve tests.
fn requires_tests(condition: &Meta) -> bool {
    let name = condition.path();
    let parts = nested(condition);
    if name.is_ident("all") {
        parts.iter().any(requires_tests)
    } else if name.is_ident("any") {
        parts.iter().any(requires_tests) && parts.iter().all(serves_tests)
    } else {
        is_test_option(condition) || name.is_ident("doctest")
    }
}

/// Whether an alternative to `test` in `any(test, ..)` only serves tests too, as `fuzzing` and
/// `feature = "test-util"` do.
fn serves_tests(condition: &Meta) -> bool {
    let Some(name) = option_name(condition) else {
        return requires_tests(condition);
    };
    name.split(['-', '_'])
        .any(|word| TEST_SUPPORT_WORDS.contains(&word))
}

/// The `name` in a condition of the form `name` or `key = "name"`.
fn option_name(condition: &Meta) -> Option<String> {
    match condition {
        Meta::Path(path) => path.get_ident().map(ToString::to_string),
        Meta::NameValue(pair) => match &pair.value {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(name),
                ..
            }) => Some(name.value()),
            _ => None,
        },
        Meta::List(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attributes(code: &str) -> Vec<Attribute> {
        Attribute::parse_outer.parse_str(code).unwrap()
    }

    #[test]
    fn tests_and_items_that_only_tests_compile_are_test_code() {
        for code in [
            "#[test]",
            "#[inline] #[tokio::test(flavor = \"multi_thread\")]",
            "#[cfg_attr(unix, test)]",
            "#[rstest::fixture]",
            "#[bench]",
            "#[cfg(test)]",
            "#[cfg(doctest)]",
            "#[cfg(all(unix, test))]",
            "#[cfg(all(test, not(miri)))]",
            "#[cfg(any(test, fuzzing, feature = \"test-util\"))]",
        ] {
            assert!(is_test_code(&attributes(code)), "{code}");
        }
    }

    #[test]
    fn items_that_a_product_may_hold_are_not_test_code() {
        for code in [
            "#[cfg(not(test))]",
            "#[cfg(any(test, unix))]",
            "#[cfg(feature = \"test-util\")]",
            "#[cfg_attr(test, derive(Debug))]",
            "#[doc = \"test\"]",
        ] {
            assert!(!is_test_code(&attributes(code)), "{code}");
        }
    }

    #[test]
    fn a_name_that_merely_contains_a_word_for_tests_is_not_a_test() {
        for name in ["attestation", "latest", "contest", "testnet", "fuzzy"] {
            let attribute = format!("#[{name}]");
            let feature = format!("#[cfg(any(test, feature = \"{name}\"))]");
            assert!(!is_test_code(&attributes(&attribute)), "{name}");
            assert!(!is_test_code(&attributes(&feature)), "{name}");
            assert!(!is_test_macro(name), "{name}");
            assert!(!is_test_path(&format!("src/{name}s/{name}s.rs")), "{name}");
            assert!(!line_suggests_test_code(&attribute), "{name}");
        }
    }

    #[test]
    fn a_helper_is_not_a_test_and_a_test_with_cases_is_not_plain() {
        assert!(!is_test_function(&attributes("#[cfg(test)] #[fixture]")));
        assert!(is_test_function(&attributes("#[test_case(1)]")));
        assert!(!is_plain_test(&attributes("#[test_case(1)]")));
        assert!(is_plain_test(&attributes("#[tokio::test]")));
    }

    #[test]
    fn the_tokens_of_a_macro_are_judged_by_their_attributes() {
        let holds_test_code = |code: &str| tokens_hold_test_code(code.parse().unwrap());
        assert!(holds_test_code(
            "($name:ident) => { #[test] fn $name() {} }"
        ));
        assert!(!holds_test_code("fn run(test: u8) { test.run() }"));
    }

    #[test]
    fn a_line_is_judged_by_its_attributes_and_assertions() {
        assert!(line_starts_test_code("  #[cfg(all(test, unix))] mod t {"));
        assert!(line_starts_test_code(
            "#[ignore] #[test] fn f(a: [u8; 1]) {"
        ));
        assert!(!line_starts_test_code("// #[test]"));
        assert!(line_suggests_test_code("    assert_eq!(total(), 3);"));
        assert!(!line_suggests_test_code("    reassert(claim);"));
    }

    #[test]
    fn a_path_is_judged_by_its_folders_and_its_name() {
        assert!(is_test_path("core/tests/data/input.json"));
        assert!(is_test_path("src/parser/tests.rs"));
        assert!(!is_test_path("src/parser.rs"));
    }

    #[test]
    fn only_any_with_test_has_alternatives() {
        let count = |code: &str| alternatives_to_test(&attributes(code)[0]).map(|all| all.len());
        assert_eq!(count("#[cfg(any(test, unix, windows))]"), Some(2));
        assert_eq!(count("#[cfg(any(unix, windows))]"), None);
        assert_eq!(count("#[cfg(all(test, unix))]"), None);
    }
}
