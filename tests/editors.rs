//! Output for editors and scripts, and runs that stop early.

use crate::support::{ADULT, Project};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

const RUN: &str = "--file src --operator comparison";

/// Every line must be one of cargo's messages, and the last must say whether the build succeeded.
fn diagnostics(output: &str, is_built: bool) -> Vec<Diagnostic> {
    let mut messages: Vec<Message> = Message::parse_stream(output.as_bytes())
        .map(Result::unwrap)
        .collect();
    assert!(
        matches!(messages.pop(), Some(Message::BuildFinished(end)) if end.success == is_built),
        "{output}"
    );
    let diagnostic = |message| match message {
        Message::CompilerMessage(message) if message.target.name == "subject" => message.message,
        other => panic!("{other:?}"),
    };
    messages.into_iter().map(diagnostic).collect()
}

#[test]
fn json_has_a_warning_for_each_finding_with_its_note_help_and_test() {
    let code = format!(
        "\u{feff}{}pub fn idle(a: u8) -> bool {{ a < 1 }}\n",
        ADULT.replace("    age", "/*🦀*/ age")
    );
    let project = Project::library(&code.replace('\n', "\r\n")).env("GITHUB_ACTIONS", "true");
    let output = project
        .mutest(&format!("{RUN} --message-format json"))
        .exits(2)
        .complains("findings: 2");
    let warnings = diagnostics(&output.stdout, true);
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|warning| warning.level)),
        [DiagnosticLevel::Warning; 2]
    );
    let boundary = warnings
        .iter()
        .find(|warning| warning.message.contains("is_adult"))
        .unwrap();
    let place = &boundary.spans[0];
    assert_eq!(
        (
            &*place.file_name,
            place.line_start,
            place.column_start,
            place.column_end
        ),
        ("src/lib.rs", 2, 11, 13)
    );
    let remarks = Vec::from_iter(
        boundary
            .children
            .iter()
            .map(|child| (child.level, child.message.contains("18"))),
    );
    assert_eq!(
        remarks,
        [(DiagnosticLevel::Note, true), (DiagnosticLevel::Help, true)]
    );
    assert!(
        boundary
            .rendered
            .as_ref()
            .unwrap()
            .starts_with("warning: survived[")
    );

    project.mutest("suggest src/lib.rs:2").exits(0);
    let warnings = diagnostics(
        &project
            .mutest("report --message-format json")
            .exits(0)
            .stdout,
        true,
    );
    let offers_fix = |child: &&Diagnostic| !child.spans.is_empty();
    for warning in &warnings {
        // An editor offers a fix on its spans, so the survivor must be one of them.
        for fix in warning.children.iter().filter(offers_fix) {
            let survivor = warning.spans[0].byte_start;
            assert!(
                fix.spans
                    .iter()
                    .any(|span| span.is_primary && span.byte_start == survivor)
            );
        }
    }
    let mut fixes = warnings
        .iter()
        .flat_map(|warning| &warning.children)
        .flat_map(|child| &child.spans);
    let (fix, mut source) = (fixes.next().unwrap(), project.read("src/lib.rs"));
    source.insert_str(
        fix.byte_start as usize,
        fix.suggested_replacement.as_ref().unwrap(),
    );
    project
        .write("src/lib.rs", source)
        .mutest("--survivors")
        .exits(2)
        .prints("1 killed");
}

#[test]
fn json_passes_on_the_compilers_errors() {
    let project = Project::library(&ADULT.replace("18", "eighteen"));
    let errors = diagnostics(
        &project
            .mutest(&format!("{RUN} --message-format json"))
            .exits(4)
            .stdout,
        false,
    );
    assert_eq!(
        errors
            .iter()
            .filter(|error| error.message.contains("eighteen"))
            .count(),
        1
    );
    let place = &errors[0].spans[0];
    assert_eq!(
        (errors[0].level, &*place.file_name, place.line_start),
        (DiagnosticLevel::Error, "src/lib.rs", 2)
    );
}

#[test]
fn json_has_an_error_for_a_failing_test_and_for_a_broken_manifest() {
    let project = Project::library(&ADULT.replace("is_adult(25)", "is_adult(5)"));
    let run = format!("{RUN} --message-format json");
    let errors = diagnostics(&project.mutest(&run).exits(4).stdout, false);
    assert_eq!(errors.len(), 1);
    assert_eq!(
        errors[0].message,
        "the test `adults` fails with no mutant on"
    );
    let place = &errors[0].spans[0];
    assert_eq!((&*place.file_name, place.line_start), ("src/lib.rs", 7));

    project.append("Cargo.toml", "broken\n");
    let output = project.mutest(&run).exits(4).stdout;
    let Some(Ok(Message::CompilerMessage(first))) = Message::parse_stream(output.as_bytes()).next()
    else {
        panic!("{output}");
    };
    let place = &first.message.spans[0];
    assert_eq!((&*place.file_name, place.line_start), ("Cargo.toml", 6));
}

#[test]
fn every_output_counts_the_same_findings() {
    let branches =
        "pub fn sign(a: i8) -> i8 { if a < 0 { a - 1 } else if a > 9 { a + 1 } else { 0 } }";
    let project = Project::library(&format!(
        "{ADULT}{branches}\n#[test] fn zero() {{ assert_eq!(sign(0), 0); }}"
    ));
    let lines = project
        .mutest("--file src --message-format short")
        .exits(2)
        .stdout;
    assert!(
        lines
            .lines()
            .all(|line| line.starts_with("src/lib.rs:") && line.contains(": warning: ")),
        "{lines}"
    );
    let findings = lines.lines().count();
    let human = project
        .mutest("report")
        .exits(0)
        .prints(&format!("findings: {findings}\n"))
        .stdout;
    let starts = human
        .lines()
        .filter(|line| line.starts_with("survived[") || line.starts_with("uncovered:"));
    let sarif = project
        .read("target/mutest/report/report.sarif")
        .matches("\"ruleId\"")
        .count();
    assert_eq!([starts.count(), sarif], [findings; 2]);
}

#[test]
fn fail_fast_stops_at_the_first_undetected_mutant_that_is_not_accepted() {
    let rest: String = (1..=8)
        .map(|n| {
            format!("pub fn f{n}(a: u8) -> u8 {{ a + {n} }} #[test] fn t{n}() {{ f{n}(9); }}\n")
        })
        .collect();
    let project = Project::library(&rest);
    let flags = "--file src --operator arithmetic --jobs 1";
    project
        .mutest(&format!("{flags} --fail-fast"))
        .exits(2)
        .prints("stopped: `--fail-fast` left")
        .prints("findings: 1\n");
    assert!(
        project.report().count("Pending") >= 6
            && project.report().0["mutest"]["interrupted"] == false
    );
    project.mutest("--survivors").exits(2).prints("8 survived");
    project.mutest("accept --all").exits(0);
    assert!(
        !project
            .mutest(&format!("{flags} --fail-fast"))
            .exits(0)
            .stdout
            .contains("stopped")
    );
}

#[test]
fn a_budget_that_ends_before_the_rebuilds_leaves_their_mutants_pending() {
    let project = Project::library(ADULT);
    project.append("src/lib.rs", "pub const TIMEOUT: u32 = 10 * 60;\n");
    project
        .mutest("--file src --constants --budget 0.001 --min-score 1")
        .exits(2);
    let report = project.report();
    assert!(!report.changes("TIMEOUT").is_empty());
    assert_eq!(report.count("Pending"), report.mutants().len());
}

#[test]
fn a_budget_that_leaves_mutants_says_so_and_meets_no_minimum() {
    let project = Project::library(ADULT);
    project
        .mutest(&format!("{RUN} --budget 0"))
        .exits(1)
        .complains("positive");
    let spent = project
        .mutest(&format!("{RUN} --budget 0.001 --min-score 1"))
        .exits(2);
    spent
        .prints("left 4 mutants untried, in `is_adult` (4)")
        .prints("failed: ");
    assert!(
        !project
            .mutest(&format!("{RUN} --budget 9999 --min-score 75"))
            .exits(0)
            .stdout
            .contains("stopped")
    );
}
