//! What CI systems read. The schemas and the page are checked under `web`.

use crate::support::{ADULT, Project};

#[test]
fn github_gets_annotations_and_a_summary_in_which_text_stays_text() {
    let project = Project::library("#[path = \"a,b%.rs\"] pub mod odd;");
    project.write(
        "src/a,b%.rs",
        format!("{ADULT}pub fn tag(a: &str) -> bool {{ a == \"<img>\n::error::x\" }}\n#[test] fn t() {{ tag(\"\"); }}"),
    );
    project.git("init --quiet ..");
    let summary = project.outside.path().join("summary.md");
    let project = project.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    let output = project.mutest("--file src").exits(2).prints("::warning file=a project/src/a%2Cb%25.rs,line=2,");
    assert!(output.stdout.lines().all(|line| !line.trim_start().starts_with("::error")), "{}", output.stdout);
    let summary = project.read("../summary.md");
    assert!(summary.contains("detected") && !summary.contains(" <img>"), "{summary}");

    let sarif: serde_json::Value = serde_json::from_str(&project.read("target/mutest/report/report.sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20project/src/a%2Cb%25.rs");
    assert_eq!(place["region"]["startLine"], 2);
}
