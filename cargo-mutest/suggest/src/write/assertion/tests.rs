use super::*;
use crate::code::sample_file;

const PROJECT: &str = r#"
    use http::StatusCode;
    enum Other { Late }
    enum Fault { Late { by: String }, Locked }
    struct Quote { pub net: Decimal, pub tax: Decimal, pub wait: Duration, id: Uuid }
    impl Quote { fn id(&self) -> Uuid { f("a".into(), dec!(1), json!(1)) } }
"#;
const QUOTE: &str = "Ok(Quote { net: 25.00, tax: 4.75, wait: 1.5s, id: 67e5-4a })";

/// The ways to assert that `f()`, of this type, gives `original` and none of `mutated`.
fn assertions(type_name: &str, original: &str, mutated: &[&str]) -> Vec<Assertion> {
    let reply = |text: &str| Reply {
        end: End::Returned,
        detail: type_name.to_owned(),
        views: vec![Viewed {
            view: View::Debug,
            text: text.to_owned(),
        }],
        ..Reply::default()
    };
    let files = [sample_file(PROJECT)];
    let index = Index::of(&files);
    let original = reply(original);
    let mutated: Vec<Reply> = mutated.iter().map(|text| reply(text)).collect();
    let subject = Subject {
        code: "f()",
        is_unwrapped: false,
    };
    Observation::new(&original, &mutated, &index, &files[0]).assertions(subject, View::Debug)
}

fn best_for_quote(mutated: &[&str]) -> Assertion {
    assertions("Result<x::Quote, x::Fault>", QUOTE, mutated).remove(0)
}

#[test]
fn a_small_value_is_compared_whole_or_else_matched() {
    let found = assertions(
        "Result<u8, x::Fault>",
        "Err(Late { by: \"a\" })",
        &["Ok(1)"],
    );

    assert_eq!(
        found[0].code,
        "assert_eq!(f(), Err(Fault::Late { by: \"a\".into() }));"
    );
    assert_eq!(found[0].outcome, Outcome::Failure(Some("Late".into())));
    assert_eq!(
        found[1].code,
        "assert!(matches!(f(), Err(Fault::Late { by: _ })));"
    );
}

#[test]
fn of_a_large_value_only_what_differs_is_compared() {
    let other_tax = QUOTE.replace("4.75", "0");
    let other_wait = QUOTE.replace("1.5s", "2s");

    let of_tax = best_for_quote(&[&other_tax, "Err(Locked)"]);

    assert_eq!(of_tax.code, "assert_eq!(f().unwrap().tax, dec!(4.75));");
    assert_eq!(of_tax.claim, "`f().unwrap().tax` is 4.75");
    assert_eq!(
        best_for_quote(&["Err(Locked)"]).code,
        "assert!(f().is_ok());"
    );
    assert_eq!(
        best_for_quote(&[&other_tax, &other_wait]).code,
        "let quote = f().unwrap();\nassert_eq!(quote.tax, dec!(4.75));\n\
         assert_eq!(quote.wait, Duration::from_millis(1500));"
    );
}

#[test]
fn a_private_field_without_a_literal_is_read_by_its_getter_and_displayed() {
    let found = best_for_quote(&[&QUOTE.replace("4a", "4b")]);

    assert_eq!(
        found.code,
        "assert_eq!(f().unwrap().id().to_string(), \"67e5-4a\");"
    );
}

#[test]
fn another_crates_error_is_only_known_to_be_one() {
    let found = assertions("Result<u8, db::Error>", "Err(Failure(1))", &["Ok(1)"]);

    assert_eq!(found[0].code, "assert!(f().is_err());");
}

#[test]
fn a_response_is_taken_apart() {
    let type_name = "(http::status::StatusCode, serde_json::value::Value)";
    let response = r#"(201, Array [Object {"cents": Number(2975), "id": Number(1), "key": Null}])"#;
    let best = |mutated: &str| assertions(type_name, response, &[mutated]).remove(0).code;

    assert_eq!(
        best("(403, Null)"),
        "let (status, _) = f();\nassert_eq!(status, StatusCode::CREATED);"
    );
    assert_eq!(
        best(&response.replace("2975", "0")),
        "let (status, body) = f();\nassert_eq!(status, StatusCode::CREATED);\nassert_eq!(body[0][\"cents\"], 2975);"
    );
}

#[test]
fn what_a_value_prints_never_becomes_code() {
    let found = assertions("T", "exit(\"#\")", &["1"]);

    let codes: Vec<&str> = found.iter().map(|assertion| &*assertion.code).collect();
    assert!(
        codes.iter().all(|code| !code.contains(" exit(")),
        "{codes:?}"
    );
    assert_eq!(
        codes.last().unwrap(),
        &r##"assert_eq!(format!("{:?}", f()), "exit(\"#\")");"##
    );
}

#[test]
fn a_question_is_never_cut_off() {
    let long = format!("{:?}", "word ".repeat(30));

    let found = assertions("String", &long, &["\"\""]);

    assert_eq!(found[0].claim, "`f()` is what the test shows");
}
