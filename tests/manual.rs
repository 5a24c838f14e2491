//! The manual's commands and examples.

use crate::support::{BINARY, Output, Project, copy, repository, shared, text};
use std::path::Path;

pub fn page(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

/// Each fenced block's language and content.
pub fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap())
        .collect()
}

fn shell(project: &Project, line: &str) -> Output {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        env!("PATH")
    );
    let output = Output::of(project.command("sh", "-c").arg(line).env("PATH", path));
    assert!([0, 2].contains(&output.code), "{line}\n{}", output.stderr);
    output
}

fn shows(output: Output, expected: &str) {
    expected.split("...\n").fold(output, Output::prints);
}

#[test]
fn the_tutorial_goes_as_written() {
    let (shop, page) = (Project::shop(), page("docs/tutorial.md"));
    let mut commands = 0;
    for (_, block) in blocks(&page) {
        for (line, expected) in block
            .split("$ ")
            .skip(1)
            .map(|step| step.split_once('\n').unwrap())
        {
            shows(shell(&shop, line), expected);
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("$ cargo mutest").count());
}

#[test]
fn the_page_on_services_shows_real_output() {
    let page = page("docs/services.md");
    let (line, expected) = blocks(&page)[0].1.split_once('\n').unwrap();
    let build_directory = shared("build");
    let project = Project::empty().env("CARGO_BUILD_BUILD_DIR", build_directory.to_str().unwrap());
    let example = repository().join("examples/accounts");
    for folder in ["src", "sql"] {
        copy(&example.join(folder), &project.root.join(folder));
    }
    project.write(
        "Cargo.toml",
        std::fs::read(example.join("Cargo.toml")).unwrap(),
    );
    shows(shell(&project, line.trim_start_matches("$ ")), expected);
}

#[test]
fn the_readme_shows_real_output() {
    let page = page("README.md");
    let [("sh", commands), ("diff", patch), ("text", expected), ..] = blocks(&page)[..] else {
        panic!("the first screen has changed")
    };
    let arguments: Vec<&str> = commands
        .lines()
        .filter_map(|line| Some(line.split_once(" -- ")?.1))
        .collect();
    let project = Project::shop();
    let files = project.snapshot();
    for (path, content) in &files {
        project.write(
            &format!(
                "examples/shop/{}",
                path.strip_prefix(&project.root).unwrap().display()
            ),
            content,
        );
    }
    shows(project.mutest(arguments[0]).exits(0), expected);
    shows(project.mutest(arguments[1]).exits(0), patch);
}

#[test]
fn the_commands_for_ci_and_the_settings_work() {
    let shop = Project::shop();
    shop.write(".gitignore", "target\nshard-*\n");
    for command in [
        "init --quiet",
        "add .",
        "commit --quiet -m base",
        "branch origin/main",
    ] {
        shop.git(command);
    }
    let (ci, reference) = (page("docs/ci.md"), page("docs/reference.md"));
    let lines = blocks(&ci)
        .into_iter()
        .filter(|block| block.0 == "sh")
        .flat_map(|block| block.1.lines());
    lines.for_each(|line| drop(shell(&shop, line).prints("mutants: ")));
    shop.append(
        "Cargo.toml",
        blocks(&reference)
            .iter()
            .find(|block| block.0 == "toml")
            .unwrap()
            .1,
    );
    shop.mutest("")
        .exits(0)
        .prints("operators: comparison, logic");
}

#[test]
fn the_reference_names_every_flag() {
    let (help, reference) = (
        Project::empty().mutest("--help").stdout,
        page("docs/reference.md"),
    );
    let flags = help
        .split([' ', '\n', ',', ']'])
        .filter(|word| word.starts_with("--") && !["--", "--help", "--version"].contains(word));
    assert_eq!(
        flags
            .filter(|flag| !reference.contains(&format!("`{flag}")))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn each_operator_makes_exactly_the_mutants_that_its_section_shows() {
    let (page, project) = (page("docs/operators.md"), Project::library(""));
    let mut shown = Vec::new();
    for (name, section) in page
        .split("\n## ")
        .filter_map(|section| section.split_once('\n'))
    {
        // Its mutants need the derive macros of other crates, so its section has a table.
        if name == "attribute" {
            shown.push(name);
        }
        let [("diff", diff)] = blocks(section)[..] else {
            continue;
        };
        let side = |sign: char| {
            diff.lines()
                .filter_map(move |line| line.strip_prefix(sign))
                .collect::<Vec<_>>()
        };
        let before = side('-');
        project.write("src/lib.rs", [&before[..], &side(' ')].concat().join("\n"));
        let edit = |mutant: &&serde_json::Value| {
            let at = |end: &str, field: &str| {
                mutant["location"][end][field].as_u64().unwrap() as usize - 1
            };
            let mut line = before[at("start", "line")].to_owned();
            line.replace_range(
                at("start", "column")..at("end", "column"),
                text(mutant, "replacement"),
            );
            assert_eq!(mutant["status"], "Pending", "{line}");
            line.replace("  ", " ")
        };
        let mut made: Vec<String> = project
            .list(&format!("--file src --operator {name}"))
            .mutants()
            .iter()
            .map(edit)
            .collect();
        let mut after = side('+');
        made.sort();
        after.sort();
        assert_eq!(made, after);
        shown.push(name);
    }
    project
        .mutest("--operator none")
        .complains(&format!("The operators are: {}\n", shown.join(", ")));
}
