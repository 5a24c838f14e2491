use super::{Harm, advice, assess};
use crate::explanation::{Diagnosis, Gap, Propagation};
use crate::report::findings::findings;
use crate::report::{File, MutantResult, Report, Run};
use mutest_engine::model::text::Lines;
use mutest_engine::model::verdict::Status;

/// A survivor, from an edit such as `logic: a && b => a`. In `comparison: a «<» b => <=`, the
/// marks say which part of the quoted code is replaced.
fn survivor(source: &str, edit: &str) -> MutantResult {
    let (operator, change) = edit.split_once(": ").unwrap();
    let (quoted, replacement) = change.rsplit_once(" =>").unwrap();
    let code = quoted.replace(['«', '»'], "");
    let offset = source.find(&code).unwrap();
    let start = offset + quoted.find('«').unwrap_or(0);
    let end = offset
        + quoted
            .find('»')
            .map_or(code.len(), |at| at - '«'.len_utf8());
    MutantResult {
        id: edit.to_owned(),
        mutator_name: operator.to_owned(),
        function: "f".to_owned(),
        location: Lines::new(source).location(&(start..end)),
        replacement: replacement.trim().to_owned(),
        status: Status::Survived,
        diagnosis: Some(Diagnosis::Unchecked),
        gap: Some(Gap {
            cause: "unchecked on line 1".to_owned(),
            advice: "make it fail".to_owned(),
            rank: 55,
            likely_equivalent: false,
            concrete: false,
            propagation: Some(Propagation::Unknown),
        }),
        ..MutantResult::default()
    }
}

fn assessed(source: &str, mutants: Vec<MutantResult>) -> Report {
    let mut report = Report::new(Run::default());
    let file = File::new(source.to_owned(), mutants);
    report.files.insert("src/lib.rs".to_owned(), file);
    assess(&mut report);
    report
}

fn assess_one(source: &str, mutant: MutantResult) -> MutantResult {
    let report = assessed(source, vec![mutant]);
    report.mutants().next().unwrap().clone()
}

fn assert_harms(source: &str, expected: &[(&str, Harm)]) {
    for &(edit, harm) in expected {
        let mutant = assess_one(source, survivor(source, edit));
        assert_eq!(mutant.harm, Some(harm), "{edit}");
    }
}

/// Asserts that the edits make exactly these findings, in this order.
fn assert_findings(source: &str, expected: &[&[&str]]) {
    let edits = expected.iter().copied().flatten().rev();
    let report = assessed(source, edits.map(|edit| survivor(source, edit)).collect());
    let found = findings(&report);
    assert_eq!(found.len(), expected.len());
    for (finding, edits) in found.iter().zip(expected) {
        let mut ids: Vec<&str> = finding.mutants().map(|it| it.id.as_str()).collect();
        let mut edits = edits.to_vec();
        ids.sort_unstable();
        edits.sort_unstable();
        assert_eq!(ids, edits);
    }
}

const SERVICE: &str = r#"
    fn a(user: &User) -> Result<(), E> {
        if user.banned || user.tries > 3 { return Err(E::No); }
        match user.role {
            Role::Boss if user.verified => Ok(()),
            Role::Boss => Err(E::Later),
            _ => Err(E::Other("not the boss")),
        }
    }
    fn b(db: &Db, id: u32) -> Result<(), E> {
        db.run("UPDATE users SET seen = 1 WHERE id = ?", id)?;
        Ok(())
    }
    fn f(db: &Db, user: &User, net: u32) -> Result<u32, E> {
        a(user)?;
        b(db, user.id)?;
        let mut seen = Vec::with_capacity(16);
        let pause = net * 2;
        wait(pause);
        let tax = net / 5;
        let row = db.run("SELECT id FROM users", 0)?;
        let name = user.name.ok_or(E::No)?;
        Ok(net + tax)
    }"#;

#[test]
fn a_guard_fails_open_only_if_the_mutant_weakens_it() {
    let expected = [
        (
            "logic: user.banned || user.tries > 3 => user.tries > 3",
            Harm::LetsThrough,
        ),
        (
            "logic: user.banned || user.tries > 3 => user.banned",
            Harm::IgnoresLimit,
        ),
        ("comparison: tries «>» 3 => >=", Harm::MovesLimit),
        ("condition: user.verified => true", Harm::LetsThrough),
        ("condition: user.verified => false", Harm::ChangesRefusals),
    ];
    assert_harms(SERVICE, &expected);

    let negated = "fn f(a: bool, b: bool) -> Option<u8> { if !(a && b) { return None; } Some(1) }";
    let expected = [
        ("logic: a && b => a", Harm::AcceptsMore),
        ("condition: !(a && b) => true", Harm::Unknown),
    ];
    assert_harms(negated, &expected);
}

#[test]
fn a_call_is_judged_by_what_its_function_does() {
    let expected = [
        ("statement: a(user)?; =>", Harm::SkipsCheck),
        ("failure: a(user)? => _ = a(user)", Harm::SkipsCheck),
        ("statement: b(db, user.id)?; =>", Harm::SkipsWrite),
        (
            "failure: b(db, user.id)? => _ = b(db, user.id)",
            Harm::NeedsFault,
        ),
        (
            "failure: ok_or(E::No)«?» => .unwrap_or_default()",
            Harm::SwallowsError,
        ),
    ];
    assert_harms(SERVICE, &expected);

    let write = assess_one(SERVICE, survivor(SERVICE, "statement: b(db, user.id)?; =>"));
    assert!(write.gap.unwrap().advice.ends_with("read the value back"));
}

#[test]
fn an_amount_counts_if_it_is_returned_and_labels_and_capacities_come_last() {
    let expected = [
        ("arithmetic: net «/» 5 => *", Harm::ChangesAmount),
        ("arithmetic: net «*» 2 => /", Harm::Unknown),
        ("literal: 16 => 17", Harm::Capacity),
        (r#"literal: "not the boss" => """#, Harm::Message),
    ];
    assert_harms(SERVICE, &expected);
}

#[test]
fn a_constant_that_is_compared_with_is_a_limit() {
    let source = "const f: u8 = 5; fn g(a: u8) -> bool { a >= f }";
    assert_harms(source, &[("literal: 5 => 6", Harm::MovesLimit)]);
    let source = "const f: u8 = 5; fn g(a: u8) -> u8 { a * f }";
    assert_harms(source, &[("literal: 5 => 6", Harm::ChangesAmount)]);
}

#[test]
fn a_shortcut_is_one_only_once_a_test_has_passed_by_the_long_way() {
    let source = "fn f(a: u8, b: u8) -> u8 { if b == 0 { return a; } a + b }";
    let mut mutant = survivor(source, "condition: b == 0 => false");
    assert_eq!(assess_one(source, mutant.clone()).harm, Some(Harm::Unknown));
    mutant.gap.as_mut().unwrap().concrete = true;
    assert_eq!(assess_one(source, mutant).harm, Some(Harm::Shortcut));
}

#[test]
fn findings_are_split_by_the_test_that_they_need_and_ordered_by_harm() {
    let expected: [&[&str]; 5] = [
        &[
            "statement: a(user)?; =>",
            "failure: a(user)? => _ = a(user)",
        ],
        &["logic: user.banned || user.tries > 3 => user.tries > 3"],
        &["condition: user.verified => true", "variant: Later => No"],
        &["comparison: tries «>» 3 => >=", "literal: > «3» => 4"],
        &[
            "failure: , id)«?» => .unwrap()",
            "failure: , 0)«?» => .unwrap_or_default()",
        ],
    ];
    assert_findings(SERVICE, &expected);
}

#[test]
fn a_rule_about_one_variable_is_one_finding_and_each_layer_is_its_own() {
    let source = "fn f(y: u32) -> bool { y % 4 == 0 && (y % 100 != 0 || y % 400 == 0) }";
    let edits = [
        "literal: % «4» == => 5",
        "literal: 100 => 101",
        "logic: y % 100 != 0 || y % 400 == 0 => y % 100 != 0",
        "comparison: 400 «==» => !=",
    ];
    assert_findings(source, &[&edits]);

    let source = "fn f() -> App { App::new().layer(a).layer(limit(16)) }";
    let limit = ["wiring: .layer(limit(16)) =>", "literal: 16 => 17"];
    assert_findings(source, &[&["wiring: .layer(a) =>"], &limit]);
}

#[test]
fn a_tie_is_equivalent_only_between_integers_that_do_not_change() {
    let stays_equivalent = |parameters: &str, before: &str| {
        let source =
            format!("fn f({parameters}) -> T {{ {before} if a > b {{ a }} else {{ b }} }}");
        let mut mutant = survivor(&source, "comparison: a «>» b => >=");
        mutant.gap.as_mut().unwrap().likely_equivalent = true;
        assess_one(&source, mutant).gap.unwrap().likely_equivalent
    };
    assert!(stays_equivalent("a: u8, b: u8", ""));
    assert!(!stays_equivalent("a: f64, b: f64", ""));
    assert!(!stays_equivalent("mut a: u8, b: u8", ""));
    assert!(!stays_equivalent("a: u8, b: u8", "let (a, b) = floats();"));
}

#[test]
fn advice_names_the_call_of_a_query() {
    let advice = r#"make `db.run("DELETE FROM users", 1)` fail, with `f("select one")`"#;
    assert_eq!(
        advice::without_queries(advice),
        r#"make `db.run(..)` fail, with `f("select one")`"#
    );
}
