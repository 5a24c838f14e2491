//! Tests which constants and types are opted in by being named.

use super::*;

/// What is opted in, as `module::NAME`, in one package whose modules have these names and texts.
fn opted_in(modules: &[(&str, &str)]) -> Vec<String> {
    let mut index = Index::default();
    for (module, text) in modules {
        let file = IndexedFile {
            declared: reader::read(text, false),
            opted_in: BTreeSet::new(),
            module: (*module).to_owned(),
            package: "shop".to_owned(),
            dependencies: Vec::new(),
            is_product: true,
        };
        index.files.insert((*module).to_owned(), file);
    }
    index.opt_in_what_is_named();

    let mut names = Vec::new();
    for (module, _) in modules {
        let items = index.opted_in(module).into_iter();
        names.extend(items.map(|item| format!("{module}::{}", item.name)));
    }
    names
}

#[test]
fn a_name_means_the_nearest_constant_and_follows_imports() {
    let cart = "use crate::limits::MAX as MOST; const FEE: u8 = 1; const UNUSED: u8 = 2;
        #[mutate] fn f() { g(MOST, FEE, u8::MIN, format!(\"{SHOWN}\")); } const SHOWN: u8 = 1;";
    let limits = "pub const MAX: u8 = 2 * BASE; const BASE: u8 = 4; const FEE: u8 = 3;";
    let other = "pub const MAX: u8 = 9; pub const MIN: u8 = 0;";
    assert_eq!(
        opted_in(&[("cart", cart), ("limits", limits), ("other", other)]),
        ["cart::FEE", "cart::SHOWN", "limits::MAX", "limits::BASE"]
    );
}

#[test]
fn defaults_and_once_locks_count_as_constants() {
    let text = "impl Default for Limits { fn default() -> Self { Limits(3) } }
        impl Default for Other { fn default() -> Self { Other(3) } }
        fn rates() -> &'static Rates { RATES.get_or_init(|| load(5)) }
        fn helper() -> u8 { 1 }
        #[mutate] fn f() { g(Limits::default(), rates(), helper()); }";
    assert_eq!(opted_in(&[("a", text)]), ["a::default", "a::rates"]);
}

#[test]
fn skipped_code_is_not_opted_in_and_opts_nothing_in() {
    let text = "#[mutate(skip)] const A: u8 = 1; const B: u8 = 1;
        #[mutate] fn f() -> u8 { A }
        #[mutate] #[mutate(skip(constant))] fn g() -> u8 { B }";
    assert!(opted_in(&[("a", text)]).is_empty());
}

#[test]
fn a_type_is_opted_in_by_a_signature_or_by_a_field_but_not_by_a_body() {
    let text = "#[derive(Deserialize)] #[serde(default)] struct Order { line: Line }
        #[derive(Deserialize)] #[serde(default)] struct Line {}
        #[derive(Deserialize)] #[serde(default)] struct Inner {}
        #[mutate] fn f(order: Json<Order>) { g(Inner {}); }";
    assert_eq!(opted_in(&[("a", text)]), ["a::Order", "a::Line"]);
}
