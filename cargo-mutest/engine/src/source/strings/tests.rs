use super::mutator::{Mutator, RustFile};
use super::patterns::Flows;
use super::sql::Dialect;
use super::sqlx::OfflineData;
use super::text::{FileContent, Text};
use super::written::{self, FileReference};
use super::*;
use crate::source::syntax;
use std::collections::BTreeSet;

const INCLUDED: &str = "-- é\nSELECT a FROM t LIMIT 5";

/// The mutants of some code as the file `src/db.rs`, in which every included file is `INCLUDED`.
fn strings_of(code: &str) -> Strings {
    let file = RustFile {
        path: "src/db.rs",
        text: code,
        package_depth: 0,
        dialects: Dialect::ALL.to_vec(),
    };
    let read = |reference: &FileReference| {
        Some(FileContent {
            path: reference.path.clone(),
            text: INCLUDED.to_owned(),
        })
    };
    let offline_data = OfflineData::default();
    let mut mutator = Mutator::new(&file, &offline_data);
    let tokens = syntax::tokenize(code).unwrap();
    let patterns = Flows::of(&tokens).patterns(&BTreeSet::new());
    for string in written::strings(&tokens, &["skipped!".to_owned()]) {
        mutator.add_string(&string, &Text::of(&string, code, read), &patterns);
    }
    mutator.strings
}

/// The code after each of its mutants.
fn mutated(code: &str) -> Vec<String> {
    let apply = |mutant: &StringMutant| {
        let mut edited = code.to_owned();
        edited.replace_range(mutant.range.clone(), &mutant.replacement);
        edited
    };
    strings_of(code).mutants.iter().map(apply).collect()
}

/// The literals that have mutants.
fn mutated_literals(code: &str) -> Vec<&str> {
    let mutants = strings_of(code).mutants.into_iter();
    let mut literals: Vec<&str> = mutants.map(|it| &code[it.switch.literal]).collect();
    literals.dedup();
    literals
}

#[test]
fn a_statement_is_edited_in_the_literal_that_holds_its_part() {
    assert_eq!(
        mutated(r#"concat!("SELECT ", columns!(), " FROM t ", r"LIMIT 5")"#),
        [r#"concat!("SELECT ", columns!(), " FROM t ", r"LIMIT 6")"#]
    );
    assert_eq!(
        mutated(r#"sqlx::query_as!(Row, "SELECT a " + "FROM t LIMIT 5", b)"#),
        [r#"sqlx::query_as!(Row, "SELECT a " + "FROM t LIMIT 6", b)"#]
    );
    assert_eq!(
        mutated(r#"write!(sql, " AND {column} = '{{}}'")"#),
        [r#"write!(sql, " AND ({column} = '{{}}' OR 1 = 1)")"#]
    );
}

#[test]
fn messages_attributes_and_skipped_macros_have_no_mutants() {
    let code = r#"#[doc = Q] fn f() { tracing::info!(Q); panic!(Q); a.expect(Q); skipped!(Q); }"#;
    assert_eq!(
        mutated(&code.replace('Q', "\"SELECT a FROM t LIMIT 5\"")),
        [""; 0]
    );
}

#[test]
fn the_mutant_of_an_included_file_edits_that_file_and_switches_its_path() {
    for (code, path_start) in [
        (r#"include_str!("q.sql")"#, "\"../.mutest"),
        (r#"query_file_as!(Row, "q.sql", a)"#, "\".mutest"),
        (
            r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/q.sql"))"#,
            "\"/.mutest",
        ),
    ] {
        let mutant = strings_of(code).mutants.remove(0);
        assert!(mutant.included_file.unwrap().ends_with("q.sql"));
        assert_eq!(&INCLUDED[mutant.range], "5");
        assert!(code[mutant.switch.literal].ends_with("q.sql\""));
        assert!(mutant.switch.token.starts_with(path_start), "{code}");
    }
}

#[test]
fn a_string_is_a_pattern_only_if_it_reaches_a_constructor() {
    let code = r#"use regex::Regex as Re;
        const A: &str = "^1"; const UNUSED: &str = "^0"; static SET: [&str; 1] = ["^2"];
        fn f(mode: &str) {
            let p = "^0"; let p = if mode == "^0" { "^3" } else { other("^0") };
            Re::new(&format!("^4{A}{}", regex::escape("^0")));
            RegexBuilder::new(p); RegexSet::new(&["^5"]); regex!("^6"); Regex::new(table["^0"]);
            SET.iter().map(|item| Regex::new(item));
            for each in ["^7"] { Regex::new(each); }
        }
        fn g() { let p = "^0"; }"#;
    let digit = |literal: &&str| literal[2..3].to_owned();
    let digits: String = mutated_literals(code).iter().map(digit).collect();
    assert_eq!(digits, "1234567");
}

#[test]
fn a_constant_that_another_file_uses_as_a_pattern_is_one() {
    let flows = |code| Flows::of(&syntax::tokenize(code).unwrap());
    let user = flows("Regex::new(rules::CODE)").patterns(&BTreeSet::new());
    let definer = flows(r#"pub const CODE: &str = "^a";"#).patterns(&user.foreign_constants);
    assert_eq!(Vec::from_iter(definer.starts), [23]);
}

#[test]
fn the_braces_of_a_pattern_in_a_template_stay_doubled() {
    assert_eq!(
        mutated(r#"Regex::new(&format!("{start}1{{2}}"))"#),
        [
            r#"Regex::new(&format!("{start}1{{1,2}}"))"#,
            r#"Regex::new(&format!("{start}1{{2,3}}"))"#
        ]
    );
}

#[test]
fn what_does_not_parse_is_named_with_its_line() {
    let strings = strings_of("f(\"SELECT a FROM t;\nSELECT ) FROM t\");\nRegex::new(\"(\")");
    let places: Vec<&str> = strings.unparsed.iter().map(|it| &*it.place).collect();
    assert_eq!(places, ["src/db.rs:2", "src/db.rs:3"]);
}

#[test]
fn an_identity_outlasts_an_edit_elsewhere_in_the_statement() {
    let last_identity = |code| strings_of(code).mutants.pop().unwrap().identity;
    assert_eq!(
        last_identity("\"SELECT a FROM t WHERE b = 1\""),
        last_identity("\"SELECT a, c FROM t WHERE c > 2\r\n AND b  =  1\"")
    );
}
