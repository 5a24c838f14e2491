//! Why each survivor lived.

use crate::support::{Project, text};

#[test]
fn probes_name_what_was_seen_and_no_more() {
    let project = Project::named("probes").env("SECRET", "hunter2");
    let output = project.mutest("--file src").exits(2);
    let report = project.report();
    for (function, change, diagnosis, reason) in [
        (
            "huge",
            "`>` with `>=`",
            "same-value",
            "340282366920938463463374607431768211455 against 340282366920938463463374607431768211454",
        ),
        (
            "generic",
            "`<` with `<=`",
            "same-value",
            "the nearest was -3 against 4",
        ),
        (
            "letter",
            "`>=` with `>`",
            "same-value",
            "equal to 'a'; the nearest were 'Z' and 'c'",
        ),
        ("nan", "`<` with `>=`", "same-value", "NaN"),
        ("overflows", "`+` with `-`", "unchecked", ""),
        (
            "increments",
            "`+` with `-`",
            "unchecked",
            "`tests::does_not_look` got 3 instead of 5",
        ),
        (
            "both",
            "with `a`",
            "same-value",
            "`b` was never false while `a` was true",
        ),
        (
            "strings",
            "`<` with `<=`",
            "same-value",
            "never tried with `a` equal to `b`",
        ),
        (
            "strings",
            "with `true`",
            "same-value",
            "`a < b` was true every time",
        ),
        (
            "branchy",
            "`*` with `/`",
            "unreached",
            "no test enters the branch on line",
        ),
        (
            "saves",
            "with `true`",
            "same-value",
            "returned true every time",
        ),
    ] {
        let mutant = report.mutant(function, change);
        assert!(
            mutant["diagnosis"] == diagnosis && text(mutant, "statusReason").contains(reason),
            "{mutant:#}"
        );
    }
    for mutant in report.mutants() {
        let is_undetected = mutant["status"] == "Survived" || mutant["status"] == "NoCoverage";
        assert_eq!(is_undetected, mutant["diagnosis"].is_string(), "{mutant:#}");
    }
    assert!(
        !project
            .read("target/mutest/report/report.json")
            .contains("hunter2")
    );

    assert_eq!(
        report.mutant("generic", "`<` with `<=`")["testsCompleted"],
        0
    );
    report.has("counts", "with `true`", "Killed", "checks_the_effect");
    assert_eq!(
        report.mutant("larger", "`>` with `>=`")["gap"]["likelyEquivalent"],
        true
    );
    let equivalent = report.id("larger", "`>` with `>=`");
    assert!(
        output
            .stdout
            .contains(&format!("equivalent: {equivalent} "))
    );
    assert!(!output.stdout.contains(&format!("survived[{equivalent}]")));
    assert_eq!(output.stdout.matches("`increments`\n").count(), 1);
    let branch = format!("also: {}", report.id("branchy", "`*` with `/`"));
    assert!(
        output.stdout.contains(&branch) && !output.stdout.contains("uncovered: "),
        "{}",
        output.stdout
    );
    output.prints("ran with mutants and killed none: `tests::does_not_look`");
}

/// After a change of wording, read the new findings and put them in `expected.txt`.
#[test]
fn findings_are_worded_grouped_and_ordered_as_expected() {
    let project = Project::named("explained");
    let stdout = project
        .mutest("--file src --operator classic")
        .exits(2)
        .stdout;
    let is_finding = |line: &&str| {
        ["survived", "= ", "uncovered"]
            .iter()
            .any(|start| line.trim().starts_with(start))
    };
    let findings: String = stdout
        .lines()
        .filter(is_finding)
        .map(|line| format!("{}\n", line.trim()))
        .collect();
    assert!(
        findings == project.read("expected.txt"),
        "the findings are now:\n{findings}"
    );
    for mutant in project
        .report()
        .mutants()
        .iter()
        .filter(|mutant| mutant["diagnosis"].is_string())
    {
        let reason = text(mutant, "statusReason");
        let names_a_value = [
            "nearest",
            " give ",
            " instead of ",
            " while ",
            "` was `",
            "only ever",
            "always empty",
            "one element",
        ]
        .iter()
        .any(|words| reason.contains(words))
            || (reason.contains("every time") && mutant["mutatorName"] != "comparison");
        assert_eq!(mutant["gap"]["concrete"], names_a_value, "{mutant:#}");
    }
}

#[test]
fn an_inspection_follows_the_difference_and_names_the_coincidence() {
    let project = Project::named("inspected").env("SECRET", "hunter2");
    let report = project.run("--file src");
    for (function, change, propagation, reason, advice) in [
        (
            "label",
            "`+` with `-`",
            "reached",
            "got `Some(\"2\")` instead of `Some(\"…\")`",
            "assert on the result of `label`",
        ),
        (
            "is_code",
            "`text.len() < 2` with `false`",
            "masked",
            "the result stays the same",
            "nothing else leads to the same",
        ),
        (
            "refund",
            "delete `authorize",
            "masked",
            "`authorize(role)` succeeded in every test",
            "make `authorize(role)` fail",
        ),
        (
            "authorize",
            "with `false`",
            "",
            "the argument `role` was only ever `Admin` or `Customer`",
            "is true",
        ),
        (
            "ships_free",
            "`>` with `>=`",
            "",
            "equal to `Cents(100)`; `total` was `Cents(200)` and `Cents(50)`",
            "equal to",
        ),
        (
            "taxed_in",
            "billing_country",
            "masked",
            "equalled `order.billing_country` in all 2 calls",
            "different values",
        ),
        (
            "heaviest",
            "`min`",
            "masked",
            "`order.lines` never had more than one element",
            "test `heaviest`",
        ),
        (
            "greeting",
            "with `true`",
            "reached",
            "got another value from `greeting`",
            "assert on the result",
        ),
        (
            "larger",
            "`a == b` with `false`",
            "masked",
            "25 different inputs took another path",
            "",
        ),
        (
            "fee",
            "`+` with `-`",
            "reached",
            "got 4 instead of 6 from `fee`",
            "assert on the result of `fee`",
        ),
        // Calls that overlap cannot be told apart, so nothing is claimed of them.
        ("slow_fee", "`+` with `-`", "unknown", "", ""),
    ] {
        let mutant = report.mutant(function, change);
        let (gap, said) = (&mutant["gap"], text(mutant, "statusReason"));
        let holds = gap["propagation"].as_str().unwrap_or_default() == propagation
            && text(gap, "advice").contains(advice);
        assert!(holds && said.contains(reason), "{mutant:#}");
    }
    for gap in report
        .mutants()
        .iter()
        .map(|mutant| &mutant["gap"])
        .filter(|gap| gap.is_object())
    {
        assert!(
            gap["propagation"] == "reached"
                || !text(gap, "advice").contains("assert on the result"),
            "{gap:#}"
        );
    }
    // Inputs that showed no difference are no proof.
    assert_eq!(
        report.mutant("larger", "`a == b` with `false`")["gap"]["likelyEquivalent"],
        false
    );
    assert_eq!(
        report.mutant("larger", "`a == b` with `true`")["gap"]["likelyEquivalent"],
        false
    );
    let cause = |change| &report.mutant("authorize", change)["gap"]["cause"];
    assert_eq!(cause("with `false`"), cause("delete `return"));
    assert!(
        !project
            .read("target/mutest/report/report.json")
            .to_lowercase()
            .contains("hunter2")
    );
}
