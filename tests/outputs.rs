//! What CI systems read. The schemas and the page are checked under `web`.

use crate::interrupts::{signal, wait_until};
use crate::support::{ADULT, BINARY, Output, Project, repository};
use std::process::Stdio;

#[test]
fn github_gets_annotations_and_a_summary_in_which_text_stays_text() {
    let project = Project::library("#[path = \"a,b%.rs\"] pub mod odd;");
    project.write(
        "src/a,b%.rs",
        format!("{ADULT}pub fn tag(a: &str) -> bool {{ a == \"<img>\n::error::x\" }}\n#[test] fn t() {{ tag(\"\"); }}"),
    );
    project.git("init --quiet ..");
    let summary = project.outside.path().join("summary.md");
    let project = project
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    let output = project
        .mutest("--file src")
        .exits(2)
        .prints("::warning file=a project/src/a%2Cb%25.rs,line=2,");
    assert!(
        output
            .stdout
            .lines()
            .all(|line| !line.trim_start().starts_with("::error")),
        "{}",
        output.stdout
    );
    let summary = project.read("../summary.md");
    assert!(
        summary.contains("detected") && !summary.contains(" <img>"),
        "{summary}"
    );

    let sarif: serde_json::Value =
        serde_json::from_str(&project.read("target/mutest/report/report.sarif")).unwrap();
    let mut results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    let boundary = results.find(|result| result["message"].to_string().contains("is_adult"));
    let boundary = boundary.unwrap();
    assert_eq!(boundary["level"], "warning");
    let place = &boundary["locations"][0]["physicalLocation"];
    assert_eq!(
        place["artifactLocation"]["uri"],
        "a%20project/src/a%2Cb%25.rs"
    );
    assert_eq!(place["region"]["startLine"], 2);
}

#[test]
fn github_gets_the_ten_most_harmful_findings_and_the_number_of_the_rest() {
    let untested: String = (0..11)
        .map(|n| format!("pub fn f{n}(a: u8) -> bool {{ a > {n} }}\n"))
        .collect();
    let project = Project::library(&format!("{untested}{ADULT}")).env("GITHUB_ACTIONS", "true");
    let log = project
        .mutest("--file src --operator comparison")
        .exits(2)
        .prints("2 more findings")
        .stdout;
    let annotations = Vec::from_iter(log.lines().filter(|line| line.starts_with("::warning")));
    assert_eq!(annotations.len(), 10);
    // A function that no test calls comes before a boundary that none tries.
    assert!(annotations[0].contains("`f0`"), "{log}");
}

#[test]
fn a_workflow_that_uploads_sarif_may_do_so_in_a_private_repository() {
    let files = repository().join("examples/workflows").read_dir().unwrap();
    let workflows = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let uploading = Vec::from_iter(workflows.filter(|workflow| workflow.contains("upload-sarif")));
    assert!(
        !uploading.is_empty()
            && uploading
                .iter()
                .all(|workflow| workflow.contains("\n  actions: read"))
    );
}

#[test]
fn a_run_that_is_stopped_in_its_build_leaves_no_page_that_passes_for_new_and_no_empty_list_of_survivors()
 {
    let project = Project::library(ADULT).with_outside();
    let stop_in_build = || {
        let script =
            "fn main() { std::fs::write(concat!(env!(\"OUTSIDE\"), \"/building\"), \"\").unwrap();
            std::thread::sleep(std::time::Duration::from_secs(100)); }";
        let mut run = project
            .write("build.rs", script)
            .command(BINARY, "--file src");
        let run = run
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until("the build runs", || {
            std::fs::remove_file(project.notes().join("building")).is_ok()
        });
        signal(&project, "INT", &run);
        Output::from(run.wait_with_output().unwrap()).exits(130);
        std::fs::remove_file(project.root.join("build.rs")).unwrap();
    };
    let is_outdated = || {
        project
            .read("target/mutest/report/index.html")
            .contains("id=\"superseded\"")
    };
    stop_in_build();
    project
        .mutest("--survivors")
        .exits(1)
        .complains("interrupted");
    project.run("--file src");
    assert!(!is_outdated());
    stop_in_build();
    assert!(is_outdated());
    project.mutest("--survivors").exits(2);
}
