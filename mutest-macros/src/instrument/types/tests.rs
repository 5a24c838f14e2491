//! Tests the types that are estimated for expressions and variables.

use super::Types;
use crate::instrument::harness::Example;
use mutest_protocol::declarations::{Declarations, Type};
use syn::parse_quote;

const WORKSPACE: &str = "
    #[derive(Clone, Copy)]
    enum Status { Open, Paid(u64) }
    #[derive(Default)]
    struct Order { id: u32, lines: Vec<Line> }
    struct Line { id: u16, price: u64 }
    const LIMIT: usize = 3;
    fn load(id: u32) -> Result<Order, Error> {}
    impl Order {
        fn total(&self) -> u64 {}
        fn parse(&self) -> Status {}
    }
";

fn workspace() -> Declarations {
    let mut declared = Example::new(WORKSPACE).plan.declarations;
    // The runner gives a constant's home as its file, a space, and its type if it has one.
    declared.constants[0].home = "example.rs ".to_owned();
    declared
}

/// What is known at the start of a method of `Order`.
fn in_method(declared: &Declarations) -> Types<'_> {
    let mut types = Types {
        declared,
        owner: Type::named("Order"),
        returned: Type::default(),
        variables: Vec::new(),
    };
    types.bind_parameters(&parse_quote! {
        fn f(&self, name: String, n: u8, stock: &HashMap<String, i32>)
    });
    types
}

/// Reads a type, in which `_` stands for one that is not known.
fn ty(text: &str) -> Type {
    Type::of(&syn::parse_str(text).unwrap(), &Type::default())
}

#[track_caller]
fn assert_type(expr: &str, expected: &str) {
    let declared = workspace();
    let found = in_method(&declared).of(&syn::parse_str(expr).unwrap());
    assert_eq!(found, ty(expected));
}

#[test]
fn literals_and_operators_have_their_usual_types() {
    assert_type("(1u8, 1.5, 'c', 1)", "(u8, f64, char, _)");
    assert_type("1 + n", "u8");
    assert_type("1 << n", "_");
    assert_type("n < 1", "bool");
    assert_type("&name[1..]", "&str");
    assert_type("stock[key]", "i32");
}

#[test]
fn declarations_give_the_types_of_names() {
    assert_type("self.lines[0].price", "u64");
    assert_type("load(1)?.total()", "u64");
    assert_type("Status::Paid(1)", "Status");
    assert_type("Self { ..other }", "Order");
    assert_type("(LIMIT, i8::MAX)", "(usize, i8)");
}

#[test]
fn types_are_followed_through_the_methods_of_the_library() {
    assert_type("self.lines.iter().rev().next()", "Option<&Line>");
    assert_type("stock.get(key).copied().unwrap_or(0)", "i32");
    assert_type("name.trim().parse::<u16>()?", "u16");
    assert_type("unknown.checked_add(n)", "Option<u8>");
    assert_type("Duration::from_secs(1).as_millis()", "u128");
}

#[test]
fn a_member_of_an_unknown_value_is_found_only_by_a_distinctive_name() {
    assert_type("unknown.price", "u64");
    assert_type("unknown.total()", "u64");
    // Two structs have an `id`, and the standard library has a `parse`.
    assert_type("unknown.id", "_");
    assert_type("unknown.parse()", "Result<_>");
}

#[test]
fn a_branch_is_not_looked_at_if_it_may_hide_a_variable() {
    assert_type("if ready { n } else { 0 }", "u8");
    assert_type("if let Some(n) = other { n } else { 0 }", "_");
    assert_type("match other { Some(n) => n, None => LIMIT }", "usize");
    assert_type("{ let n = other; n }", "_");
}

#[test]
fn a_pattern_that_looks_through_a_reference_binds_references() {
    let declared = workspace();
    let mut types = in_method(&declared);
    let pattern = parse_quote!((Some(n), Status::Paid(sum), Line { id, .. }));
    types.bind(&pattern, &ty("&(Option<bool>, Status, Line)"));
    let found = types.of(&parse_quote!((n, sum, id)));
    assert_eq!(found, ty("(&bool, &u64, &u16)"));
}

#[test]
fn only_a_value_that_is_not_copy_is_moved() {
    let declared = workspace();
    let mut types = in_method(&declared);
    types.consume(&parse_quote!(name));
    types.consume(&parse_quote!(n));
    assert!(types.variable(&parse_quote!(name)).unwrap().is_unavailable);
    assert!(!types.variable(&parse_quote!(n)).unwrap().is_unavailable);
}

#[test]
fn copy_and_default_follow_from_derives_and_arguments() {
    let declared = workspace();
    let types = in_method(&declared);
    assert!(types.is_copy(&ty("Option<(Status, &Order)>")));
    assert!(!types.is_copy(&ty("Option<Order>")));
    assert!(!types.is_copy(&ty("&mut u8")));
    assert!(types.has_default(&ty("Order")));
    assert!(!types.has_default(&ty("Line")));
}
