//! Tests of each slip, and of the code near it that is left alone.

use super::NAME;
use crate::instrument::harness::mutants;
use crate::instrument::operators::NO_EDITS;

/// The text that each mutant puts in.
fn replacements(source: &str) -> Vec<String> {
    let found = mutants(NAME, source).into_iter();
    found.map(|mutant| mutant.replacement).collect()
}

#[test]
fn a_check_that_reads_the_state_writes_it_as_it_refuses() {
    let source = "fn f(all: &mut Map) -> R { let spent = all.entry(day).or_default();
        if *spent + n > limit { return Err(Over); } *spent += n; Ok(()) }";
    assert_eq!(replacements(source), ["*spent += n; return Err(Over);"]);
}

#[test]
fn a_write_gets_ahead_of_each_check_before_it() {
    let source = "async fn f(db: &Db) -> R {
        if a { return Err(A); } if b { return Err(B); } db.save(x).await?; Ok(()) }";
    let expected = [
        "db.save(x).await?; return Err(A);",
        "db.save(x).await?; if b { return Err(B); }",
    ];
    assert_eq!(replacements(source), expected);
}

#[test]
fn a_write_stays_behind_its_variables_and_a_local_one_is_no_state() {
    let source = "fn f(db: &Db) -> R { if a { return Err(A); } let x = g(); db.save(x); Ok(()) }
        fn g() -> R { let mut all = h(); if a { return Err(A); } all.push(x); Ok(all) }";
    assert_eq!(replacements(source), NO_EDITS);
}

#[test]
fn a_read_and_a_write_of_one_field_change_places() {
    let source = "fn f(user: &mut User) { notify(&user.email); user.email = new; g(user.id); }";
    assert_eq!(
        replacements(source),
        ["user.email = new; notify(&user.email);"]
    );
}

#[test]
fn replacing_and_adding_are_mixed_up() {
    let source = "struct C { keys: Vec<u32> }
        fn f(c: &mut C) { c.keys = fresh.into_iter().collect(); }
        fn g(c: &mut C) { c.keys.extend(fresh); }
        fn h(c: &mut C) { c.keys = Vec::new(); }
        fn i(c: &mut C) { c.n = c.n.checked_add(more).ok_or(Full)?; }";
    let expected = [
        "c.keys.extend(fresh.into_iter())",
        "c.keys = fresh.into_iter().collect()",
        "more",
    ];
    assert_eq!(replacements(source), expected);
}

#[test]
fn a_record_that_is_moved_loses_a_field() {
    let source = "struct S { uses: u32, made_at: u64 }
        fn f(mut all: HashMap<u8, S>, now: u64) { let s = all.remove(&a).unwrap(); all.insert(b, s); }";
    let expected = [
        "S { uses: Default::default(), ..s }",
        "S { made_at: now, ..s }",
    ];
    assert_eq!(replacements(source), expected);
}

#[test]
fn a_loop_stops_at_its_first_match_unless_it_only_searches() {
    let source = "fn f() { for s in all { if s.is_old() { s.revoke(); } } }
        fn g() { for s in all { if s.is_old() { found = true; } } }";
    assert_eq!(replacements(source), ["s.revoke(); break;"]);
}

#[test]
fn a_batch_is_looked_up_before_it_is_remembered() {
    let source = "fn f(seen: &mut Set) -> usize { all.filter(|e| seen.insert(e.id)).count() }";
    let expected = ".filter(|e| !seen.contains(&e.id)).collect::<Vec<_>>()\
        .into_iter().inspect(|e| _ = seen.insert(e.id))";
    assert_eq!(replacements(source), [expected]);
}

#[test]
fn a_normalised_value_and_its_source_are_mixed_up() {
    let source = "fn canonical(text: &str) -> String { todo!() }
        fn f(typed: &str) { let code = canonical(typed); show(typed); store(code); }
        fn g(name: &str) { let name = name.trim(); store(name); }";
    assert_eq!(replacements(source), ["code.as_str()", "typed.to_string()"]);
}

#[test]
fn a_field_becomes_its_like_in_another_struct_unless_they_are_compared() {
    let source = "struct Date { day: u32 } struct Plan { anchor_day: u32, current: Date }
        fn f(plan: &Plan) -> u32 { plan.anchor_day }
        fn g(plan: &Plan) { if plan.anchor_day == plan.current.day { h(plan.anchor_day) } }";
    assert_eq!(replacements(source), ["plan.current.day"]);
}

#[test]
fn a_key_loses_its_order_and_a_stored_pair_does_not() {
    let source = "fn f(a: u8, b: u8) { let key = (a, b); map.insert(key, (a, b)); }
        fn g() { jobs.sort_by_key(|job| (job.rank, job.at, job.id)); }";
    assert_eq!(
        replacements(source),
        ["(a.min(b), a.max(b))", "job.at, job.rank"]
    );
}

#[test]
fn zero_and_not_set_are_mixed_up() {
    let source = "fn f(own: Option<u32>) { g(own.unwrap_or(5), own.unwrap_or(u32::MAX)); }
        fn g(own: Option<u32>, at: Option<usize>) { h(own.unwrap_or(0), at.unwrap_or(5)); }";
    let expected = [".filter(|value| *value != 0).unwrap_or", "0"];
    assert_eq!(replacements(source), expected);
}

#[test]
fn a_value_that_is_present_passes_a_test_of_alternatives() {
    let source = "fn f() { g(rest.is_some_and(|r| a || b), rest.is_some_and(|r| a && b)); }";
    assert_eq!(replacements(source), [".is_some()"]);
}

#[test]
fn each_item_is_rounded_and_a_mean_is_left_alone() {
    let source =
        "fn f(n: u64) { let net: u64 = all.iter().sum(); g((net * 7 + 50) / 100, net / n); }";
    let expected = "all.iter().map(|item| (item.to_owned() * 7 + 50) / 100).sum::<u64>()";
    assert_eq!(replacements(source), [expected]);
}

#[test]
fn a_width_or_a_precision_from_a_value_is_changed() {
    let source = r#"fn f() { format!("{a:0<n$} {} {:.*} {b:0w$}", c, places, d, w = width) }"#;
    let expected = [r#""{a} {} {:.*} {b:0w$}""#, "places + 1", "0"];
    assert_eq!(replacements(source), expected);
}

#[test]
fn an_arm_that_a_later_binding_covers_is_deleted() {
    let source = "fn f() -> u8 { match n { Some(0) => a, Some(i) => g(i), None => b } }";
    let found = mutants(NAME, source);
    let deleted: Vec<&str> = found.iter().map(|mutant| &*mutant.original).collect();
    assert_eq!(deleted, ["Some(0) => a,"]);
}
