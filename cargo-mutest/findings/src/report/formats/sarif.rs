//! `report.sarif`: the findings as SARIF 2.1.0, for GitHub's code scanning.

use super::{Destination, FileFormat};
use crate::report::findings::{Finding, findings};
use crate::report::{Report, wording};
use anyhow::Result;
use mutest_engine::model::text::Location;
use mutest_protocol::operators::OPERATORS;
use serde_json::{Value, json};
use std::io::Write;

pub const FORMAT: FileFormat = FileFormat {
    file_name: "report.sarif",
    write,
};

/// GitHub refuses a whole file that has more results than this.
const MOST_RESULTS: usize = 25_000;

fn write(report: &Report, destination: &Destination<'_>, out: &mut dyn Write) -> Result<()> {
    let mut results = Vec::new();
    for finding in findings(report).iter().take(MOST_RESULTS) {
        results.push(result(finding, destination));
    }
    let rules: Vec<Value> = OPERATORS.iter().map(|operator| rule(operator)).collect();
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

fn result(finding: &Finding<'_>, destination: &Destination<'_>) -> Value {
    let Location { start, end } = finding.lead.location;
    // SARIF reads braces as placeholders, and `[text](target)` as a link.
    let text = wording::message(finding)
        .replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (");
    let level = if finding.gap.likely_equivalent {
        "note"
    } else {
        "warning"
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
