//! Tests the attribute of an ordinary build from tokens to tokens.

use super::{expand, MISPLACED};
use proc_macro2::TokenStream;

fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap()
}

fn expanded(arguments: &str, item: &str) -> String {
    expand(tokens(arguments), tokens(item)).to_string()
}

#[track_caller]
fn assert_becomes(item: &str, expected: &str) {
    assert_eq!(expanded("", item), tokens(expected).to_string());
}

#[track_caller]
fn assert_unchanged(item: &str) {
    assert_becomes(item, item);
}

#[test]
fn an_item_without_markers_comes_back_unchanged() {
    assert_unchanged("#[inline] pub(crate) const unsafe fn f(a: u8) -> u8 { a + 1 }");
    assert_unchanged("impl Gene { fn mutate(&mut self) {} }");
}

#[test]
fn markers_are_removed_from_items_statements_and_arms() {
    assert_becomes(
        "mod m {
            #[mutate(skip(literal))]
            fn f(a: u8) {
                #[mutate(skip)] g();
                match a { #[mutest_runtime::mutate(skip)] _ => {} }
            }
        }",
        "mod m { fn f(a: u8) { g(); match a { _ => {} } } }",
    );
}

#[test]
fn a_cfg_attr_keeps_its_other_attributes() {
    assert_becomes(
        "mod m { #[cfg_attr(test, mutate(skip), inline)] fn f() {} }",
        "mod m { #[cfg_attr(test, inline)] fn f() {} }",
    );
    assert_becomes(
        "mod m { #[cfg_attr(test, mutate(skip))] fn f() {} }",
        "mod m { fn f() {} }",
    );
}

#[test]
fn a_template_and_the_runners_own_attribute_keep_their_markers() {
    assert_unchanged("mod m { macro_rules! make { () => { #[mutate] fn f() {} } } }");
    assert_unchanged("mod m { make! { #[::__mutest_attribute::mutate(__injected)] fn f() {} } }");
}

#[test]
fn an_import_of_the_attribute_stays_in_use() {
    assert_becomes(
        "mod m { use mutest_runtime::mutate; #[mutate(skip)] fn f() {} }",
        "mod m { use mutest_runtime::mutate; #[mutate(skip)] const _: () = (); fn f() {} }",
    );
}

#[test]
fn a_renamed_or_conditional_import_gets_no_added_use() {
    for import in ["use a::mutate as other;", "#[cfg(test)] use a::mutate;"] {
        assert_becomes(
            &format!("mod m {{ {import} #[mutate(skip)] fn f() {{}} }}"),
            &format!("mod m {{ {import} fn f() {{}} }}"),
        );
    }
}

#[test]
fn a_misplaced_attribute_gives_an_error_and_keeps_the_item() {
    let output = expanded("", "pub struct Cart;");
    assert!(output.contains(MISPLACED), "{output}");
    assert!(output.ends_with("pub struct Cart ;"), "{output}");

    let output = expanded("", "fn f() { #[mutate] let a = 1; }");
    assert!(output.contains(MISPLACED), "{output}");
}

#[test]
fn any_item_may_be_skipped() {
    assert_eq!(expanded("skip", "struct Cart;"), "struct Cart ;");
}

#[test]
fn an_unknown_operator_is_named_in_the_error() {
    let output = expanded("skip(algebra)", "fn f() {}");
    assert!(
        output.contains("no operator is called `algebra`"),
        "{output}"
    );
}
