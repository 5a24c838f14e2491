//! Tests of what an outline finds in a file.

use super::*;

fn candidates(text: &str) -> Vec<&str> {
    let items = Outline::of(text).items;
    items.into_iter().map(|item| &text[item.range]).collect()
}

#[test]
fn identities_keep_the_form_that_mutant_ids_are_computed_from() {
    let text = "fn r#free() { fn inner() {} }
        mod m { impl<T> fmt::Debug for Cart<T> { fn fmt() {} } impl Cart { const N: u8 = 1; } }
        macro_rules! getter { ($name:ident) => { fn $name() {} } }";
    let functions = Outline::of(text).functions;
    let identities: Vec<String> = functions.iter().map(Definition::identity).collect();
    let expected = [
        "free ",
        "free::inner ",
        "m::Cart::fmt fmt::Debug Cart<T>",
        "m::Cart::N  Cart",
        "getter! ",
        "getter!::$name ",
    ];
    assert_eq!(identities, expected);
    assert_eq!(
        functions[2].qualified_name(),
        "m::<Cart<T> as fmt::Debug>::fmt"
    );
}

#[test]
fn test_code_and_skipped_items_are_not_candidates() {
    let text = "fn é() {} #[test] fn b() {} #[mutate(skip)] fn c() {}
        #[cfg(test)] mod tests { fn d() {} } quickcheck! { fn e() {} }";
    assert_eq!(candidates(text), ["fn é() {}"]);
}

#[test]
fn a_macro_whose_name_merely_contains_test_holds_product_code() {
    let text = "attestation! { fn a() {} } macro_rules! latest { () => { fn b() {} } }";
    assert_eq!(candidates(text), ["fn a() {}", "fn b() {}"]);
}

#[test]
fn a_module_among_the_tokens_of_a_macro_is_judged_by_its_own_attributes() {
    let text = "cfg_if! { if #[cfg(unix)] { #[cfg(all(test, unix))] pub mod a; mod b; } }";
    let children = Outline::of(text).children;
    let left_out: Vec<bool> = children.iter().map(|child| child.is_left_out).collect();
    assert_eq!(left_out, [true, false]);
}

#[test]
fn a_file_that_does_not_parse_still_declares_its_modules() {
    let outline = Outline::of("mod a;\nfn 1() {}");
    assert_eq!(outline.error.unwrap().line, 2);
    assert!(matches!(&outline.children[0].link, Link::Module(name) if name == "a"));
}
