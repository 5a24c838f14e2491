//! `--incremental` reuses verdicts, and its report is the one that a fresh run gives.

use crate::support::{Project, Report, text};
use serde_json::Value;
use std::collections::BTreeMap;

const STORE: &str = "target/mutest/incremental/shop.jsonl";

/// A place in `projects/edited` that an edit can switch between several texts. The project starts
/// with the first, and its tests pass with all of them.
struct Choice {
    kind: &'static str,
    file: &'static str,
    texts: &'static [&'static str],
    /// Whether some verdicts must outlast the edit.
    is_local: bool,
}

const CHOICES: [Choice; 12] = [
    Choice {
        kind: "a function that the tests call",
        file: "src/lib.rs",
        texts: &["age >= 18", "age >= 25", "age > 16"],
        is_local: true,
    },
    Choice {
        kind: "a function that only a mutant calls",
        file: "src/lib.rs",
        texts: &["{ 0 } else { 5 }", "{ 0 } else { 6 }"],
        is_local: true,
    },
    Choice {
        kind: "a helper without switches",
        file: "src/helpers.rs",
        texts: &["5", "7"],
        is_local: false,
    },
    Choice {
        kind: "a test",
        file: "src/lib.rs",
        texts: &["!is_adult(16)", "!is_adult(3)", "is_adult(26)"],
        is_local: true,
    },
    Choice {
        kind: "a new test",
        file: "src/lib.rs",
        texts: &[
            "// More tests go here.",
            "#[test] fn seniors() { assert!(is_senior(65) && !is_senior(64)); }",
        ],
        is_local: true,
    },
    Choice {
        kind: "a helper of tests",
        file: "tests/ages.rs",
        texts: &["40", "25"],
        is_local: true,
    },
    Choice {
        kind: "a doctest",
        file: "src/lib.rs",
        texts: &["is_senior(80)", "is_senior(60 + 5)"],
        is_local: true,
    },
    Choice {
        kind: "a comment that moves every line",
        file: "src/lib.rs",
        texts: &["mod helpers;", "// Fees.\n\nmod  helpers;"],
        is_local: true,
    },
    Choice {
        kind: "a constant",
        file: "src/lib.rs",
        texts: &["u32 = 5;", "u32 = 8;"],
        is_local: false,
    },
    Choice {
        kind: "a data file",
        file: "tests/child.txt",
        texts: &["10", "12"],
        is_local: false,
    },
    Choice {
        kind: "a feature",
        file: "Cargo.toml",
        texts: &["default = []", "default = [\"express\"]"],
        is_local: false,
    },
    Choice {
        kind: "a dependency",
        file: "../rates/src/lib.rs",
        texts: &["5", "9"],
        is_local: false,
    },
];

fn shop() -> Project {
    let mut project = Project::named("edited");
    std::fs::remove_file(project.root.join("Cargo.toml")).unwrap();
    project.root.push("shop");
    project
}

fn reused(report: &Report) -> usize {
    let mutants = report.mutants().into_iter();
    mutants.filter(|mutant| mutant["reused"] == true).count()
}

/// By id, all that the report says of each mutant, but for what depends on the order of the tests.
fn results(report: &Report) -> BTreeMap<String, Value> {
    let mut results = BTreeMap::new();
    for mutant in report.mutants() {
        let mut result = mutant.as_object().unwrap().clone();
        result.remove("reused");
        result.remove("testsCompleted");
        if result.remove("killedBy").is_some() {
            result.remove("statusReason");
        }
        results.insert(text(mutant, "id").to_owned(), Value::Object(result));
    }
    results
}

fn number_from(variable: &str) -> Option<u64> {
    Some(std::env::var(variable).ok()?.parse().unwrap())
}

/// `MUTEST_TEST_SEED` chooses other edits, and `MUTEST_TEST_ROUNDS` makes each kind more often.
#[test]
fn after_each_random_edit_the_report_is_that_of_a_fresh_run() {
    let seed = number_from("MUTEST_TEST_SEED").unwrap_or(1);
    let rounds = number_from("MUTEST_TEST_ROUNDS").unwrap_or(1);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut edits = Vec::from_iter((0..rounds).flat_map(|_| 0..CHOICES.len()));
    random.shuffle(&mut edits);

    let project = shop();
    let mut present_texts = [0; CHOICES.len()];
    let mut before = project.run("--incremental").verdicts();
    let mut changed_verdicts = 0;
    for edit in edits {
        let Choice {
            kind,
            file,
            texts,
            is_local,
        } = CHOICES[edit];
        let old = present_texts[edit];
        let new = (old + random.usize(1..texts.len())) % texts.len();
        project.replace(file, texts[old], texts[new]);
        present_texts[edit] = new;

        let incremental = project.run("--incremental");
        let fresh = project.run("");
        let context = format!("seed {seed}, after an edit of {kind}");
        assert_eq!(reused(&fresh), 0, "{context}");
        assert_eq!(results(&incremental), results(&fresh), "{context}");
        assert!(!is_local || reused(&incremental) > 0, "{context}");

        let after = fresh.verdicts();
        let has_changed = |id: &&String| before.get(*id).is_some_and(|old| *old != after[*id]);
        changed_verdicts += after.keys().filter(has_changed).count();
        before = after;
    }
    // Without such changes, a run that reused everything would pass.
    assert!(changed_verdicts >= 6, "seed {seed}: {changed_verdicts}");
}

#[test]
fn a_store_serves_another_checkout_and_a_damaged_one_is_replaced() {
    let first = shop();
    let original = first.run("--incremental");
    let second = shop();
    second.write(STORE, first.read(STORE));
    second.write("README.md", "No test reads this.");

    let output = second.mutest("--incremental").exits(2).prints("reused: ");
    assert!(!output.stderr.contains("Building"), "{}", output.stderr);
    assert_eq!(results(&second.report()), results(&original));
    assert_eq!(reused(&second.report()), original.mutants().len());
    second.mutest("--incremental --min-score 10").exits(0);
    second.mutest("accept --all --reason known").exits(0);
    second.mutest("--incremental").exits(0);

    second.replace("src/lib.rs", "age >= 18", "age >= 25");
    let edited = second.run("--incremental");
    for mutant in edited.mutants() {
        if mutant["status"] == "Killed" {
            assert_eq!(mutant["reused"] == true, mutant["function"] != "is_adult");
        }
    }

    first.replace(STORE, "\"Survived\"", "\"Killed\"");
    let output = first.mutest("--incremental").exits(2);
    output.complains("shop.jsonl is damaged, so this run tries every mutant");
    assert_eq!(reused(&first.report()), 0);
    first.mutest("--incremental").prints("reused: ");
}

#[test]
fn a_run_that_ends_early_keeps_its_verdicts_and_a_variable_voids_them() {
    let project = shop();
    project.append("tests/ages.rs", "pub const VARIABLE: &str = \"SHOP_RATE\";");
    let stopped = project.run("--incremental --fail-fast --jobs 1");
    assert!(stopped.count("Pending") > 0);
    let finished = project.run("--incremental");
    assert!((1..stopped.mutants().len()).contains(&reused(&finished)));

    let project = project.env("SHOP_RATE", "7");
    let output = project.mutest("--incremental").exits(2);
    output.complains("no verdict, after a change to the variable SHOP_RATE");
    assert_eq!(results(&finished), results(&project.report()));
}

/// Another build of mutest wrote the file, so its verdicts are read and none is reused.
#[test]
fn a_store_of_version_1_opens() {
    let project = shop();
    project.write(STORE, project.read("../stored_version_1.jsonl"));
    let output = project.mutest("--incremental").exits(2);
    assert!(!output.stderr.contains("shop.jsonl"), "{}", output.stderr);
    output.complains("Reusing no verdict, after");
}
