use super::super::tests::{assess_one, survivor};
use super::Proof;

const DECLARATIONS: &str = "
    const LIMIT: u8 = 9;
    struct Cart { items: Vec<u8>, count: u32, most: Option<u32>, weight: f64 }";

/// The mutant is written into the function as `«original => replacement»`.
fn proof(function: &str) -> Option<Proof> {
    let (before, rest) = function.split_once('«').unwrap();
    let (edit, after) = rest.split_once('»').unwrap();
    let (original, replacement) = edit.rsplit_once(" =>").unwrap();
    let source = format!("{DECLARATIONS} {before}{original}{after}");
    let edit = format!("any: {before}«{original}» =>{replacement}");
    let mutant = assess_one(&source, survivor(&source, &edit));
    assert_eq!(
        mutant.gap.unwrap().likely_equivalent,
        mutant.proof.is_some()
    );
    mutant.proof
}

fn assert_proofs(expected: Option<Proof>, functions: &[&str]) {
    let wrong: Vec<_> = functions
        .iter()
        .filter(|it| proof(it) != expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn code_that_does_the_same_for_all_values_is_equivalent() {
    let functions = [
        "fn f(a: u8, b: u8) { g((a << 4) «| => ^» (b >> 4)) }",
        "fn f(a: u8, b: u8) { g(((a as u32) << 8) «| => +» b as u32) }",
        "fn f(data: &[u8]) { for part in data.chunks(2) { g((part[0] & «0xF8 => 0xf9») >> 3) } }",
        "fn f(a: u32) { if «a >= 0 => true» { g() } }",
        "fn f(cart: &Cart) { if cart.items.len() «== => <=» 0 { g() } }",
        "fn f(a: i64, b: i64) -> i64 { if a «> => >=» b { a } else { b } }",
        "fn f(a: u64, b: u64) -> u64 { if a «>= => >» b { return 0; } b - a }",
        "fn f(all: &[i32]) { let mut top = 0i32; for &it in all { if it «> => >=» top { top = it; } } }",
        "impl Cart { fn f(&mut self, n: u32) { if n «< => <=» self.count { self.count = n; } } }",
        "fn f(c: char) -> T { match c { '0'..='9' => g(), «':' => '9'»..='z' => h(), _ => i() } }",
        "fn f(a: u8) -> R { if «a > 9 => false» { return Err(E); } if a > 5 { return Err(E); } g() }",
    ];
    assert_proofs(Some(Proof::SameForAllValues), &functions);
}

#[test]
fn conditions_and_definitions_before_the_mutant_count() {
    let functions = [
        "fn f(a: u8) { if a > 5 { g(); if «a > 2 => true» { h() } } }",
        "fn f(a: u8) { g(); if a >= LIMIT { return; } h(a «< => <=» 9) }",
        "fn f(s: &str) { if s.len() % 5 != 0 { g(); h((s.len() % 5 * 8 + «4 => 5») / 5) } }",
        "fn f(a: u8) { g(); let low = a & 15; h(«low < 16 => true») }",
        "fn f(a: &Cart, b: &Cart) {
            if let Some(most) = a.most { if b.count != most { g(b.count «> => >=» most) } }
        }",
    ];
    assert_proofs(Some(Proof::SameForPossibleValues), &functions);
}

#[test]
fn a_value_that_nothing_reads_does_not_matter() {
    let functions = [
        "fn f() { let mut sum = «0 => 1»; g(); sum = h(); i(sum) }",
        "fn f(mut done: bool) { g(done); «done = true; =>» h() }",
    ];
    assert_proofs(Some(Proof::NeverRead), &functions);
}

#[test]
fn nothing_that_a_test_can_kill_is_proven() {
    let functions = [
        // The values differ.
        "fn f(a: u8, b: u8) { g((a << 3) «| => ^» (b >> 4)) }",
        "fn f(a: i8, b: i8) { g((a << 4) «| => ^» (b >> 4)) }",
        "fn f(a: i32) { if «a >= 0 => true» { g() } }",
        "fn f(a: u64) { g(a / «10 => 11») }",
        "fn f(s: &str) { g((s.len() % 5 * 8 + «4 => 5») / 5) }",
        "fn f(a: u8) { g(a & 1 «| => +» 2) }",
        "fn f(a: u64) { g(«a as usize as u64 => a») }",
        "fn f(a: u8) { if a «> => >=» 5 { g() } }",
        "fn f(a: u8) -> bool { if a == 3 { g(); } a «> => >=» 3 }",
        // Only one of the two panics, or they panic differently.
        "fn f(a: u8) { g(«a + 1 - 1 => a») }",
        "fn f(a: &[u8]) { g(«a[0] & 0 => 0») }",
        "fn f(a: &[u8]) { g(a[«0 => 1»] & 0) }",
        // Equal values can be told apart, or the operators are not the built-in ones.
        "fn f(a: f64, b: f64) -> f64 { if a «> => >=» b { a } else { b } }",
        "fn f(a: &u8, b: &u8) -> &u8 { if *a «> => >=» *b { a } else { b } }",
        "fn f(a: Flags, b: Flags) { g((a << 4) «| => ^» (b >> 4)) }",
        "fn f(a: Odd) { if «a.len() >= 0 => true» { g() } }",
        "fn f<Cart>(a: Cart) { if «a.count >= 0 => true» { g() } }",
        "fn f(a: &Cart, b: &Cart) { if a.weight != b.weight { g(a.weight «> => >=» b.weight) } }",
        // The name stands for something else by now.
        "fn f(a: u8) { let a = signed(); if «a >= 0 => true» { g() } }",
        "fn f(a: u8) { each(|a| «a >= 0 => true») }",
        "fn f(a: u8) { rebind!(a); g(«a >= 0 => true») }",
        "fn f(a: u8) { if a > 5 { let a: u8 = g(); h(«a > 2 => true») } }",
        "fn f(a: u8) { use other::*; if a < LIMIT { h(«a < 9 => true») } }",
        // The value may have changed, or the condition may not have been checked.
        "fn f(mut a: u8) { if a > 5 { g(&mut a); h(«a > 2 => true») } }",
        "fn f(cart: &mut Cart) { if cart.count > 5 { g(cart); h(«cart.count > 2 => true») } }",
        "fn f(mut a: u8) { let old = a; g(&mut a); h(«old == a => true») }",
        "fn f(a: u8) { #[cfg(x)] if a > 5 { return; } h(«a < 9 => true») }",
        "fn f(mut a: u8) -> u8 { let to = &mut a; { *to = «1 => 2»; let b = a; *to = 0; b } }",
        // The same text sees another value.
        "fn f() { let size = «1u8 => 2u8»; g(size) }",
        "fn f() { let size = «1u8 => 2u8»; println!(\"{size}\") }",
        "fn f(a: u8) { let size = «1u8 => 2u8»; if a > 0 { return g(size); } }",
        // The value is read.
        "fn f() { let mut sum = «0 => 1»; if g() { sum = 2; } h(sum) }",
        "fn f() { let mut sum = «0 => 1»; sum = sum + 1; h(sum) }",
        "fn f(mut done: bool) { while !done { g(); «done = true; =>» } }",
        "fn f(mut n: u8) { loop { «n = 1; =>» if g() { break; } n = 2; } h(n) }",
        "fn f(mut n: u8) { g(); «n = 1; =>» println!(\"{n}\") }",
        "fn f(mut lock: Guard) { g(); «lock = other; =>» h() }",
    ];
    assert_proofs(None, &functions);
}
