use super::*;
use crate::code::sample_file;

const PROJECT: &str = "
    const MAX_SEATS: u32 = 500;
    pub fn quote(order: &Order) -> Result<Quote, Fault> {}
    pub fn is_adult(age: u8) -> bool {}
    impl Store { pub fn list(&self, tenant: u8) {} pub fn add(&self, tenant: u8) {} }
    #[cfg(test)] fn order(plan: Plan, seats: u32) -> Order {}
    #[cfg(test)] fn send(method: &str, path: &str, body: Value) {}
";

/// The name of a test with this code, which was made from the code `inherited`.
fn name(code: &str, inherited: &str, outcome: Outcome) -> String {
    let files = [sample_file(PROJECT)];
    let index = Index::of(&files);
    let setting = Setting {
        index: &index,
        file: &files[0],
        mutants: &[],
    };
    let plain = |code: &str| PlainCode {
        steps: String::new(),
        subject: code.to_owned(),
    };
    Namer::new(setting, &plain(code), Some(&plain(inherited))).test_name(&outcome)
}

#[test]
fn a_name_has_only_what_differs_from_the_parent() {
    let parent = "quote(&order(Plan::Team, 2))";
    let too_many = Outcome::Failure(Some("Seats".into()));
    let zero = Outcome::Value(Amount::Whole(0));

    assert_eq!(
        name("quote(&order(Plan::Team, 501))", parent, too_many),
        "quote_rejects_more_than_max_seats"
    );
    assert_eq!(
        name("quote(&order(Plan::Free, 2)).unwrap().tax", parent, zero),
        "quote_has_no_tax_for_the_free_plan"
    );
    assert_eq!(
        name("is_adult(18)", "is_adult(30)", Outcome::Truth(true)),
        "is_adult_holds_for_age_18"
    );
}

#[test]
fn a_request_is_named_after_its_route() {
    let request =
        |cents| format!(r#"send("POST", "/bills/1/refund", json!({{ "cents": {cents} }}))"#);
    let refusal = Outcome::Failure(Some("BAD_REQUEST".into()));

    assert_eq!(
        name(&request(0), &request(5), refusal),
        "post_refund_rejects_zero_cents_as_bad_request"
    );
}

#[test]
fn an_added_step_is_named() {
    let parent = "s.add(7); s.list(7)";
    let items = |count| Outcome::Value(Amount::Items(count));

    assert_eq!(
        name("s.add(7); s.add(7); s.list(7)", parent, items(2)),
        "list_returns_2_items_after_a_second_add"
    );
    assert_eq!(
        name("s.add(7); s.list(8)", parent, items(0)),
        "list_returns_nothing_for_another_tenant"
    );
}

#[test]
fn the_tests_own_sql_is_named() {
    let parent = "s.add(7)";
    let sum = Outcome::Value(Amount::Whole(7));

    assert_eq!(
        name(
            r#"run("DROP TABLE bills"); s.add(7)"#,
            parent,
            Outcome::Failure(None)
        ),
        "add_fails_without_the_bills_table"
    );
    assert_eq!(
        name(
            r#"s.add(7); run("SELECT sum(cents) FROM bills")"#,
            parent,
            sum
        ),
        "add_records_cents_in_bills"
    );
}

#[test]
fn any_words_give_an_identifier() {
    assert_eq!(identifier("5 \"seats\""), "with_5_seats");
    assert_eq!(identifier("r#type"), "with_type");
}
