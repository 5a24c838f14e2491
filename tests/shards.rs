//! `--shard` and `merge`.

use crate::support::Project;

#[test]
fn merged_shards_are_the_unsplit_run() {
    let project = Project::named("probes");
    let whole = project.run("--file src");
    let mut sizes = Vec::new();
    for index in 0..3 {
        // Each machine has its own checkout.
        let machine = Project::named("probes");
        let output = project.outside.path().join(index.to_string());
        machine
            .mutest(&format!(
                "--file src --shard {index}/3 --output {}",
                output.display()
            ))
            .exits(2);
        sizes.push(project.report_in(&format!("../{index}")).mutants().len());
    }
    assert!(sizes[0] - sizes[2] <= 1);
    project
        .mutest("merge ../2 ../0 ../1 --output merged")
        .exits(2)
        .prints("score: ");
    let merged = project.report_in("merged");
    let facts = |mutant: &&serde_json::Value| {
        ["id", "status", "diagnosis", "gap", "coveredBy"].map(|key| mutant[key].clone())
    };
    assert_eq!(
        merged.mutants().iter().map(facts).collect::<Vec<_>>(),
        whole.mutants().iter().map(facts).collect::<Vec<_>>()
    );
    assert!(project.root.join("merged/index.html").exists());
    project
        .mutest("merge ../0 ../1 ../2 --output merged --min-score 10")
        .exits(0);

    project
        .mutest("merge ../0 ../2")
        .exits(1)
        .complains("shard 1/3 is missing");
    project
        .mutest("merge ../0 ../1 ../1 ../2")
        .exits(1)
        .complains("shard 1/3 is repeated");
    project.mutest("--file src --shard 2/3 --operator body --output ../2");
    project
        .mutest("merge ../0 ../1 ../2")
        .exits(1)
        .complains("different settings");
    project
        .append("src/lib.rs", "// edited")
        .mutest("--file src --shard 2/3 --output ../2");
    project
        .mutest("merge ../0 ../1 ../2")
        .exits(1)
        .complains("different sources");
}
