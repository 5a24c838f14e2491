//! Tests of which declarations a file is given.

use super::*;
use mutest_protocol::declarations::Type;

/// The declarations for a file with the text `own`, in a workspace with one other file.
fn seen_by(own: &str, other: &str) -> Declarations {
    let mut workspace = WorkspaceDeclarations::default();
    workspace.read("src/a.rs", other);
    workspace.read("src/own.rs", own);
    let visible = workspace.files.keys().cloned().collect();
    workspace.for_file("src/own.rs", own, &visible)
}

fn variants(declarations: &Declarations) -> Vec<String> {
    let mut paths = Vec::new();
    for declared in &declarations.enums {
        for variant in &declared.variants {
            paths.push(format!("{}::{}", declared.name, variant.name));
        }
    }
    paths
}

#[test]
fn a_file_gets_only_what_it_names_and_its_own_type_hides_another_of_that_name() {
    let own = "enum Role { Admin } fn f() -> Tier { todo!() }";
    let other = "enum Role { Guest } enum Tier { Gold } enum Unused { Never }";
    assert_eq!(
        variants(&seen_by(own, other)),
        ["Role::Admin", "Tier::Gold"]
    );
}

#[test]
fn uses_of_another_crates_enum_name_its_variants() {
    let own = "fn f() { h(Kind::Missing, Ordering::SeqCst) }";
    let other = "fn g(k: Kind) -> bool { matches(Kind::Wrapped(1), Kind::Denied) }";
    let expected = [
        "Kind::Denied",
        "Kind::Missing",
        "Ordering::Less",
        "Ordering::Equal",
        "Ordering::Greater",
    ];
    assert_eq!(variants(&seen_by(own, other)), expected);
}

#[test]
fn aliases_are_resolved_and_test_code_declares_nothing() {
    let own = "type Cents = i64; fn f(a: &Cents) {} #[cfg(test)] mod t { fn f(a: u8) {} }";
    let functions = seen_by(own, "").functions;
    assert_eq!(functions.len(), 1);
    assert_eq!(
        functions[0].parameters,
        [Type::new("&", [Type::named("i64")])]
    );
}

#[test]
fn a_macro_is_known_by_the_macros_that_get_its_arguments() {
    let other =
        "macro_rules! show { ($a:expr) => { if $a { todo!() } else { f(stringify!($a)) } } }";
    let macros = seen_by("", other).macros;
    assert_eq!(Vec::from_iter(&macros["show"]), ["stringify"]);
}
