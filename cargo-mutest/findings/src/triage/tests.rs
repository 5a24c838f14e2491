use super::{Certainty, Harm, advice, prove_and_assess};
use crate::explanation::{Diagnosis, Gap, Propagation};
use crate::report::findings::findings;
use crate::report::{File, MutantResult, Report, Run};
use mutest_engine::model::text::Lines;
use mutest_engine::model::verdict::Status;

/// A survivor, from an edit such as `logic: a && b => a`. In `comparison: a «<» b => <=`, the
/// marks say which part of the quoted code is replaced.
pub fn survivor(source: &str, edit: &str) -> MutantResult {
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
    assessed_files([("src/lib.rs", source, mutants)])
}

/// Each file is its path, its text and its mutants.
fn assessed_files<const N: usize>(files: [(&str, &str, Vec<MutantResult>); N]) -> Report {
    let mut report = Report::new(Run::default());
    for (path, source, mutants) in files {
        let file = File::new(source.to_owned(), mutants);
        report.files.insert(path.to_owned(), file);
    }
    prove_and_assess(&mut report);
    report
}

pub fn assess_one(source: &str, mutant: MutantResult) -> MutantResult {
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
    let source = "const f: u32 = 5; fn g(a: u32) -> u32 { a * f }";
    assert_harms(source, &[("literal: 5 => 6", Harm::ChangesAmount)]);
}

#[test]
fn a_shortcut_is_one_only_once_a_test_has_passed_by_the_long_way() {
    let source = "fn f(a: u8, b: u8) -> u8 { if b == 0 { return a; } add(a, b) }";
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
fn advice_names_the_call_of_a_query() {
    let advice = r#"make `db.run("DELETE FROM users", 1)` fail, with `f("select one")`"#;
    assert_eq!(
        advice::without_queries(advice),
        r#"make `db.run(..)` fail, with `f("select one")`"#
    );
}

#[test]
fn a_raised_role_and_a_wider_permission_fail_open() {
    let source = r#"
        fn may(role: Role, act: Act) -> Result<(), E> {
            match (role, act) {
                (_, Act::Read) => Ok(()),
                (Role::Boss, Act::Pay) => Ok(()),
                _ => Err(E),
            }
        }
        fn f(name: &str) -> Role { if name == "boss" { Role::Boss } else { Role::Guest } }"#;
    let expected = [
        ("variant: Guest => Boss", Harm::GrantsMore),
        ("variant: { Role::«Boss» => Guest", Harm::Unknown),
        ("pattern: Act::Pay => _", Harm::LetsThrough),
    ];
    assert_harms(source, &expected);
}

#[test]
fn only_a_quantity_is_called_an_amount() {
    let source = "
        const WAIT: Duration = Duration::from_secs(30);
        fn a(text: &str) -> usize { text.len() + 2 }
        fn b(word: u32) -> u32 { (word >> 3) + 1 }
        fn c(net: u64) -> u64 { net + 50 }
        fn d(off: Decimal, due: Decimal) -> Decimal { off.min(due) }";
    let expected = [
        ("literal: 30 => 31", Harm::ChangesNumber),
        ("literal: + «2» => 3", Harm::ChangesNumber),
        ("literal: >> «3» => 4", Harm::ChangesNumber),
        ("literal: 50 => 51", Harm::ChangesAmount),
        ("call: off.min(due) => due", Harm::ChangesAmount),
    ];
    assert_harms(source, &expected);
}

#[test]
fn an_error_becomes_success_only_if_nothing_else_refuses() {
    let source = "
        fn a(text: &str) -> Result<u8, E> { let key = read(text)?; Ok(key + 1) }
        fn b(text: &str) -> Result<u8, E> { let key = scan(text)?; check(key)?; Ok(1) }
        fn c(n: u8) -> Option<u8> { let half = halve(n)?; half.checked_add(1) }";
    let expected = [
        (
            "failure: read(text)«?» => .unwrap_or_default()",
            Harm::SwallowsError,
        ),
        ("failure: read(text)«?» => .unwrap()", Harm::Panics),
        (
            "failure: scan(text)«?» => .unwrap_or_default()",
            Harm::Unknown,
        ),
        (
            "failure: halve(n)«?» => .unwrap_or_default()",
            Harm::Unknown,
        ),
        (
            "failure: half.checked_add(1) => Some(half + 1)",
            Harm::Panics,
        ),
    ];
    assert_harms(source, &expected);
}

#[test]
fn a_panic_over_a_value_of_the_functions_own_is_an_assertion() {
    let source = "fn f(n: i8) { if n < 0 { panic!() } let left = g(n); if left > 9 { panic!() } }";
    let expected = [
        ("comparison: n < 0 => false", Harm::IgnoresLimit),
        ("comparison: left > 9 => false", Harm::Assertion),
    ];
    assert_harms(source, &expected);
}

#[test]
fn a_seen_difference_comes_first_and_one_that_was_lost_comes_last() {
    let source = "fn f() { a(X); b(Y); c(Z); }";
    let seen = |edit: &str, propagation| {
        let mut mutant = survivor(source, edit);
        mutant.status_reason = Some("`t` got 1 instead of 2".to_owned());
        mutant.gap.as_mut().unwrap().propagation = Some(propagation);
        mutant
    };
    let mutants = vec![
        seen("variant: X => W", Propagation::Masked),
        seen("variant: Y => W", Propagation::Unknown),
        seen("variant: Z => W", Propagation::Reached),
    ];
    let report = assessed(source, mutants);
    let order: Vec<_> = findings(&report)
        .iter()
        .map(|it| it.lead.certainty)
        .collect();
    assert_eq!(
        order,
        [Certainty::Sure, Certainty::Unknown, Certainty::Doubtful]
    );
}

#[test]
fn a_decision_that_no_test_checks_is_one_finding_with_its_flag_and_its_branch() {
    let source = "fn f(text: &str) -> Style {
        let mut is_long = g();
        let is_odd = h();
        note(Kind::Plain);
        if is_long { tell(Kind::Wide); return Style::Block; }
        choose(is_odd, is_odd)
    }";
    let decision = [
        "condition: if «is_long» => false",
        "call: g() => true",
        "variant: Wide => Plain",
        "variant: Block => Line",
    ];
    assert_findings(
        source,
        &[
            &["call: h() => true"],
            &["variant: Plain => Wide"],
            &decision,
        ],
    );
}

#[test]
fn the_same_slip_in_parallel_arms_is_one_finding() {
    let source = "fn f(kind: Kind, pad: bool) -> T {
        match kind { Kind::A => g(pad), Kind::B => h(pad), Kind::C => i(Mode::X) }
    }";
    let twins = ["literal: g(«pad») => true", "literal: h(«pad») => false"];
    assert_findings(source, &[&twins, &["variant: X => Y"]]);
}

#[test]
fn a_helper_joins_its_needless_call_in_another_file() {
    let caller = "pub fn f(user: &mut User) { store::touch(user); other(user); }";
    let helper = "pub(crate) fn touch(user: &mut User) { user.seen = true; }";
    let deletions = [
        "statement: store::touch(user); =>",
        "statement: other(user); =>",
    ];
    let deletions = deletions.map(|edit| survivor(caller, edit)).to_vec();
    let write = vec![survivor(helper, "statement: user.seen = true; =>")];
    let report = assessed_files([
        ("src/lib.rs", caller, deletions),
        ("src/store.rs", helper, write),
    ]);

    let found = findings(&report);
    assert_eq!(found.len(), 2);
    assert_eq!(found[0].path, "src/store.rs");
    assert_eq!(found[0].others[0].path, "src/lib.rs");
    assert_eq!(
        found[0].others[0].mutant.id,
        "statement: store::touch(user); =>"
    );
}

#[test]
fn a_proof_follows_an_import_and_its_mutant_is_no_finding() {
    let findings_with = |field_type: &str| {
        let types = format!("pub struct Item {{ pub size: {field_type} }}");
        let code = "use crate::Item;
            fn f(a: &Item, b: &Item) -> bool { if a.size != b.size { return a.size > b.size; } g() }";
        let tie = vec![survivor(code, "comparison: size «>» b => >=")];
        findings(&assessed_files([
            ("src/lib.rs", &types, vec![]),
            ("src/a.rs", code, tie),
        ]))
        .len()
    };
    assert_eq!(findings_with("u64"), 0);
    assert_eq!(findings_with("Size"), 1);
}

#[test]
fn only_a_tie_tells_two_roundings_to_the_nearest_apart() {
    let source = "fn f(x: f64) -> f64 { x.round() }";
    let advice = |edit| {
        assess_one(source, survivor(source, edit))
            .gap
            .unwrap()
            .advice
    };
    assert!(advice("rounding: round => round_ties_even").contains("exactly halfway"));
    assert!(!advice("rounding: round => floor").contains("exactly halfway"));
}

#[test]
fn a_row_of_a_bare_number_is_named_by_its_index() {
    let source = "const f: [u8; 3] = [7, 7, 7];";
    let mut mutant = survivor(source, "literal: 7, 7, «7» => 8");
    mutant.row = Some("7".to_owned());
    assert_eq!(assess_one(source, mutant).row_index, Some(2));
}

#[test]
fn the_rows_of_a_table_are_one_finding_apart_from_the_arm_that_refuses_the_rest() {
    let source = "fn f(month: u8) -> Result<(u16, u8), E> {
        let days = match month { 1 => (0, 31), 2 => (32, 28), _ => return Err(E::Range) };
        Ok(days)
    }";
    let rows = ["literal: 31 => 30", "literal: 28 => 29"];
    let edits = rows.iter().chain(&["variant: Range => Format"]);
    let report = assessed(source, edits.map(|edit| survivor(source, edit)).collect());
    let mut sizes: Vec<usize> = findings(&report)
        .iter()
        .map(|finding| finding.mutants().count())
        .collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [1, 2]);
}
