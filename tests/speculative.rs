//! The speculative families, which work from declarations. The manual's tests cover each one's edits.

use crate::support::{Project, text};

#[test]
fn each_missing_test_has_a_survivor_that_says_what_is_missing() {
    let project = Project::named("business");
    let report = project.run("--file src/lib.rs");
    report
        .has(
            "role",
            "`Support` with `Admin`",
            "Survived",
            "got `Ok(Admin)` instead of `Ok(Support)`",
        )
        .has("role", "`Admin` with `Support`", "Killed", "")
        .has(
            "role",
            "`Anonymous` with `Forbidden`",
            "Survived",
            "no test checks that the error is `Error::Anonymous`",
        )
        .has(
            "limit",
            "with `Role::Support => 0,",
            "Survived",
            "no test checks a value that matches `Role::Support`",
        )
        .has("limit", "with `Role::Clerk => 0,", "Killed", "")
        .has(
            "prices",
            "`.filter(Result::is_ok)",
            "Survived",
            "when one item fails",
        )
        .has(
            "pay",
            "with `\"shop\", customer`",
            "Survived",
            "no test tells `customer` from `\"shop\"`",
        )
        .has(
            "is_domestic",
            "with `billing_country`",
            "Survived",
            "from `order.billing_country`",
        )
        .has(
            "gross",
            "with `net`",
            "Survived",
            "no test tells `net + shipping` from `net`",
        )
        .has("redeem", "with `.get(&code)`", "Survived", "a second use")
        .has(
            "debit",
            "swap `*balance -= cents;` and",
            "Survived",
            "has happened after a refusal",
        );
    let advice = text(
        &report.mutant("prices", "`.filter(Result::is_ok)")["gap"],
        "advice",
    );
    assert_eq!(
        advice,
        "test `prices` with one bad item among good ones, and assert that the whole fails"
    );
    // The earlier arms take every value that a wider pattern would gain.
    assert!(
        report
            .changes("lock")
            .iter()
            .all(|change| !change.contains("`false` with `_`"))
    );
    assert!(
        report
            .changes("lock")
            .contains(&"replace `Role::Admin` with `_`")
    );
    project
        .mutest("verify --operator variant,pattern,failure,swap,sibling,neighbour,order --sample 8")
        .exits(0)
        .prints("0 differences");
}

#[test]
fn classic_names_the_first_thirteen_families_whose_ids_no_other_family_disturbs() {
    let project = Project::named("business");
    let (all, classic) = (
        project.list("--file src/lib.rs"),
        project.list("--file src/lib.rs --operator classic"),
    );
    let thirteen = "comparison,condition,logic,arithmetic,bitwise,literal,range,body,statement,arm,field,jump,method";
    let mut theirs = all.mutants();
    theirs.retain(|mutant| {
        thirteen
            .split(',')
            .any(|name| mutant["mutatorName"] == name)
    });
    assert!(theirs.len() < all.mutants().len());
    assert_eq!(theirs, classic.mutants());
}

#[test]
fn a_speculative_mutant_that_does_not_compile_is_left_out_and_a_new_variant_is_seen() {
    let code = "mod hidden { pub struct Pair { pub shown: u8, secret: u8 } }
        pub fn read(pair: &hidden::Pair) -> u8 { pair.shown }
        pub fn tier() -> model::Tier { model::Tier::Gold }
        pub mod model;";
    let project = Project::library(code);
    let list = project
        .write("src/model.rs", "pub enum Tier { Gold, Basic }")
        .list("--file src/lib.rs");
    assert!(
        list.changes("read")
            .iter()
            .all(|change| change.contains("body")),
        "{:?}",
        list.changes("read")
    );
    list.has("tier", "`Gold` with `Basic`", "Pending", "");
    project.write("src/model.rs", "pub enum Tier { Gold, Silver }");
    project
        .list("--file src/lib.rs")
        .has("tier", "`Gold` with `Silver`", "Pending", "");
}
