//! The findings as SARIF 2.1.0, for GitHub's code scanning.

use super::Report;
use super::findings::{Finding, findings};
use anyhow::Result;
use mutest_engine::model::text::{Location, count};
use mutest_engine::model::verdict::Status;
use mutest_engine::os::files;
use mutest_protocol::operators::OPERATORS;
use serde_json::{Value, json};
use std::path::Path;

/// GitHub refuses a whole file that has more.
const MOST_RESULTS: usize = 25_000;

/// Writes `report.sarif`. `prefix` leads from the repository's root to the workspace's, and is
/// empty or ends in `/`.
pub fn save(report: &Report, folder: &Path, prefix: &str) -> Result<()> {
    let results: Vec<Value> = findings(report)
        .iter()
        .take(MOST_RESULTS)
        .map(|finding| result(finding, prefix))
        .collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": report.framework.name,
                "version": report.framework.version,
                "rules": OPERATORS.map(rule),
            }},
            "invocations": [{ "executionSuccessful": !report.mutest.interrupted && report.scope().stopped_by.is_none() }],
            "columnKind": "utf16CodeUnits",
            "results": results,
        }],
    });
    files::write_with(&folder.join("report.sarif"), |out| {
        Ok(serde_json::to_writer(out, &log)?)
    })
}

fn rule(operator: &str) -> Value {
    let full = format!("The `{operator}` operator changed this code, and no test failed.");
    let help = "Add a test that fails with the change. `cargo mutest show ID` explains a mutant, \
                and `cargo mutest accept ID --reason TEXT` sets it aside.";
    json!({
        "id": operator,
        "shortDescription": { "text": format!("Undetected {operator} mutant") },
        "fullDescription": { "text": full },
        "help": { "text": help },
    })
}

fn result(finding: &Finding<'_>, prefix: &str) -> Value {
    let Location { start, end } = finding.lead.location;
    // SARIF reads braces as placeholders, and `[text](target)` as a link.
    let text = message(finding)
        .replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (");
    json!({
        "ruleId": finding.lead.mutator_name,
        "level": if finding.gap.likely_equivalent { "note" } else { "warning" },
        "message": { "text": text },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(&format!("{prefix}{}", finding.path)) },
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

/// A finding in a few lines of plain text, for a reader who sees it beside the code.
pub(super) fn message(finding: &Finding<'_>) -> String {
    let Finding { lead, others, .. } = finding;
    let verdict = if lead.status == Status::Survived {
        "survived"
    } else {
        "is uncovered"
    };
    let mut lines = vec![format!(
        "Mutant {} {verdict}: {} in `{}`",
        lead.id, lead.description, lead.function
    )];
    lines.extend(
        super::terminal::remarks(finding)
            .iter()
            .map(|(label, text)| format!("{label}: {text}")),
    );
    if !others.is_empty() {
        lines.push(format!(
            "also: {} with the same cause",
            count(others.len(), "other mutant")
        ));
    }
    lines.join("\n")
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(encode).collect()
}
