//! What users stored with release `7e9e38b`, which wrote the files of `projects/stored_7e9e38b`.

use crate::support::{Project, text};

const BOUNDARY: &str = "2bcfd8e1e7";

#[test]
fn pinned_families_try_no_new_mutant_and_the_stored_acceptances_pass_the_gate() {
    let project = Project::named("stored_7e9e38b");
    let stored = project.report_in("report");
    project.mutest("").exits(0);
    let today = project.report();
    let ids = |report: &crate::support::Report| Vec::from_iter(report.verdicts().into_keys());
    assert_eq!(ids(&today), ids(&stored));
    assert_eq!(today.count("Killed"), stored.count("Killed"));

    // Without the pin, the constant and the query are tried too.
    project.mutest("--operator constant").exits(2);
    project.mutest("--operator sql").exits(2);
}

#[test]
fn the_report_the_suggestions_and_the_latest_results_open() {
    let project = Project::named("stored_7e9e38b");
    std::fs::remove_file(project.root.join("mutest-accepted.toml")).unwrap();
    let shown = |flags: &str| -> serde_json::Value {
        let output = project.mutest(&format!("show {BOUNDARY} --json {flags}"));
        serde_json::from_str(&output.exits(0).stdout).unwrap()
    };
    let of_report = shown("--output report");
    assert_eq!(text(&of_report, "status"), "Survived");
    assert!(text(&of_report["suggestedTest"], "code").contains("is_adult(18)"));

    project.list("");
    let kept = walkdir::WalkDir::new(project.root.join("target/mutest")).max_depth(2);
    let mut paths = kept.into_iter().map(|entry| entry.unwrap().into_path());
    let store = paths.find(|path| path.ends_with("verdicts.json")).unwrap();
    std::fs::copy(project.root.join("verdicts.json"), store).unwrap();
    let latest = shown("");
    assert_eq!(text(&latest, "status"), "Survived");
    assert_eq!(text(&latest, "stale"), "");
}
