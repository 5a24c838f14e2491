//! `report.sarif`: the findings as SARIF 2.1.0, for GitHub's code scanning.

use super::{Destination, FileFormat};
use crate::report::findings::{Finding, findings};
use crate::report::{Report, wording};
use crate::triage::Level;
use anyhow::Result;
use mutest_engine::model::event::Untried;
use mutest_engine::model::text::Location;
use mutest_protocol::operators::{OPERATORS, REVERT};
use serde_json::{Value, json};
use std::io::Write;

pub const FORMAT: FileFormat = FileFormat {
    file_name: "report.sarif",
    write,
};

/// GitHub refuses a whole file that has more results than this.
const MOST_RESULTS: usize = 25_000;

const UNTRIED_RULE: &str = "not-tried";

fn write(report: &Report, destination: &Destination<'_>, out: &mut dyn Write) -> Result<()> {
    let mut results = Vec::new();
    for finding in findings(report).iter().take(MOST_RESULTS) {
        results.push(result(finding, destination));
    }
    for code in report.untried_changes().take(MOST_RESULTS - results.len()) {
        results.push(untried_result(code, destination));
    }
    let mut rules: Vec<Value> = OPERATORS.iter().map(|operator| rule(operator)).collect();
    if report.mutants().any(|mutant| mutant.is_revert()) {
        rules.push(rule(REVERT));
    }
    if report.untried_changes().next().is_some() {
        rules.push(untried_rule());
    }
    let ran_to_its_end = !report.mutest.interrupted && report.scope().stopped_by.is_none();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": report.framework.name,
                "version": report.framework.version,
                "rules": rules,
            }},
            "invocations": [{ "executionSuccessful": ran_to_its_end }],
            "columnKind": "utf16CodeUnits",
            "results": results,
        }],
    });
    serde_json::to_writer(out, &log)?;
    Ok(())
}

/// Each operator is a rule, which its undetected mutants break.
fn rule(operator: &str) -> Value {
    let description = format!("The `{operator}` operator changed this code, and no test failed.");
    let help = "Add a test that fails with the change. `cargo mutest show ID` explains a mutant, \
                and `cargo mutest accept ID --reason TEXT` sets it aside.";
    json!({
        "id": operator,
        "shortDescription": { "text": format!("Undetected {operator} mutant") },
        "fullDescription": { "text": description },
        "help": { "text": help },
    })
}

fn untried_rule() -> Value {
    json!({
        "id": UNTRIED_RULE,
        "shortDescription": { "text": "Change that was not tried" },
        "fullDescription": { "text": "This change holds logic and had no mutant to try." },
        "help": { "text": "Review it yourself, or opt its file in and pass `--reverts`." },
    })
}

fn untried_result(code: &Untried, destination: &Destination<'_>) -> Value {
    let uri = percent_encoded(&destination.path_in_repository(&code.file));
    json!({
        "ruleId": UNTRIED_RULE,
        "level": "note",
        "message": { "text": escape_message(&wording::untried(code)) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": { "startLine": code.line, "endLine": code.end_line },
        }}],
    })
}

/// SARIF reads braces as placeholders, and `[text](target)` as a link.
fn escape_message(text: &str) -> String {
    text.replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (")
}

fn result(finding: &Finding<'_>, destination: &Destination<'_>) -> Value {
    let Location { start, end } = finding.lead.location;
    let text = escape_message(&wording::message(finding));
    let level = match finding.harm().level() {
        Level::High => "error",
        Level::Medium => "warning",
        Level::Low => "note",
    };
    let uri = percent_encoded(&destination.path_in_repository(finding.path));
    json!({
        "ruleId": finding.lead.mutator_name,
        "level": level,
        "message": { "text": text },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": {
                "startLine": start.line,
                "startColumn": start.column,
                "endLine": end.line,
                "endColumn": end.column,
            },
        }}],
        "partialFingerprints": { "mutantId/v1": finding.lead.id },
    })
}

fn percent_encoded(path: &str) -> String {
    let mut encoded = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}
