//! The shop, whose weak tests are the manual's first lesson.

use crate::support::Project;

#[test]
fn each_gap_shows_and_the_right_test_closes_it() {
    let shop = Project::shop();
    shop.mutest("")
        .exits(2)
        .prints("src/auth.rs:6:9")
        .prints("uncovered: src/pricing.rs:12:5 `refund`, 5 mutants");
    shop.report()
        .has(
            "is_adult",
            "`>=` with `>`",
            "Survived",
            "equal to 18; the nearest were 16 and 25",
        )
        .has("is_adult", "with `<`", "Killed", "only_adults_may_buy")
        .has("is_adult", "with `true`", "Killed", "")
        .has("is_adult", "with `false`", "Killed", "")
        .has("discounted", "`>` with `>=`", "Survived", "equal to 100.0")
        .has(
            "record_attempt",
            "with `-`",
            "Survived",
            "got 1 instead of 3",
        )
        .has("line_total", "with `/`", "Survived", "1 and 1 give 1")
        .has(
            "refund",
            "with `saturating_add`",
            "NoCoverage",
            "no test calls `refund`",
        )
        .has(
            "percent_off",
            "`Unknown` with `Malformed`",
            "Survived",
            "the error is `CouponError::Unknown`",
        )
        .has("percent_off", "`?` with `.unwrap()`", "Survived", "fails");

    shop.append(
        "src/auth.rs",
        "#[test] fn at_18() { assert!(is_adult(18)); assert_eq!(record_attempt(2), 3); }",
    );
    shop.append(
        "src/pricing.rs",
        "#[test] fn more() { assert_eq!((discounted(100.0), line_total(2, 3)), (100.0, 6)); }",
    );
    shop.run("")
        .has("is_adult", "`>=` with `>`", "Killed", "at_18")
        .has("discounted", "`>` with `>=`", "Killed", "more")
        .has("record_attempt", "with `-`", "Killed", "at_18")
        .has("line_total", "with `/`", "Killed", "more");
}

#[test]
fn a_survivor_meets_forty_doctests() {
    let doctests = "/// ```\n/// subject::next(1);\n/// ```\n".repeat(40);
    let project = Project::library(&format!("{doctests}pub fn next(n: u32) -> u32 {{ n + 1 }}"));
    assert_eq!(
        project
            .run("--file src --operator literal")
            .mutant("next", "with `2`")["testsCompleted"],
        40
    );
}

#[test]
fn all_three_test_tools_give_the_same_verdicts() {
    let project = Project::named("tools");
    let direct = project.run("--file src/lib.rs").verdicts();
    for status in ["Killed", "Survived", "NoCoverage", "Timeout"] {
        assert!(
            direct.values().any(|found| found == status),
            "no mutant is {status}"
        );
    }
    assert_eq!(
        project
            .run("--file src/lib.rs --test-tool cargo")
            .verdicts(),
        direct
    );
    project.cargo("nextest --version").exits(0);
    assert_eq!(
        project
            .run("--file src/lib.rs --test-tool nextest")
            .verdicts(),
        direct
    );
}
