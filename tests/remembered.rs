//! Nothing that an earlier run has left under `target` changes a later verdict.

use crate::support::{Project, Report};
use fastrand::Rng;

/// The variables that set the seed of the random steps, and their number.
const SEED_VARIABLE: &str = "MUTEST_TEST_SEED";
const STEPS_VARIABLE: &str = "MUTEST_TEST_STEPS";

const LIBRARY: &str = "pub mod callers;
/*derive*/ pub struct Id(pub u8);
pub fn make(a: u8) -> Id { Id(a) }
pub const fn is_valid(byte: u8) -> bool { byte >= 48 }
pub const fn half(a: usize) -> usize { a / 2 }
pub fn size() -> usize { /*length*/ 4 }
/*constant*/
#[test] fn checks() {
    assert_eq!([47, 48, 49].map(callers::check), [false, true, true]);
    assert_eq!(make(1).0, 1);
    /*assertion*/
}
";
const CALLERS: &str = "pub const fn check(byte: u8) -> bool { inner(byte) }
const fn inner(byte: u8) -> bool { crate::is_valid(byte) }
";

/// An edit, which puts its code in the place of a comment or takes it out again.
struct Toggle {
    comment: &'static str,
    code: &'static str,
}

const TOGGLES: [Toggle; 4] = [
    Toggle {
        comment: "/*derive*/",
        code: "#[derive(Default)]",
    },
    Toggle {
        comment: "/*constant*/",
        code: "pub const IS_VALID: bool = callers::check(50);",
    },
    Toggle {
        comment: "/*length*/",
        code: "[0_u8; half(8)].len() +",
    },
    Toggle {
        comment: "/*assertion*/",
        code: "assert_eq!(half(6), 3);",
    },
];

const RUN: &str = "--file src --operator body --operator comparison --lib";
const NARROW_RUNS: [&str; 4] = [
    "--file src --function is_valid --lib",
    "--file src --function half --lib",
    "--file src/lib.rs --operator comparison --lib",
    "--file src/callers.rs --operator body --lib",
];

fn project() -> Project {
    let project = Project::library(LIBRARY);
    project.write("src/callers.rs", CALLERS);
    project
}

fn toggle(project: &Project, edit: &Toggle) {
    if project.read("src/lib.rs").contains(edit.comment) {
        project.replace("src/lib.rs", edit.comment, edit.code);
    } else {
        project.replace("src/lib.rs", edit.code, edit.comment);
    }
}

fn number_from(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |number| number.parse().unwrap())
}

/// The fresh runs are made in a twin of the project, so that the first keeps its whole past.
#[test]
fn after_random_edits_and_narrow_runs_each_run_agrees_with_a_fresh_one() {
    let seed = number_from(SEED_VARIABLE, 1);
    let mut rng = Rng::with_seed(seed);
    let used = project();
    let twin = project();
    let mut edits: Vec<&Toggle> = TOGGLES.iter().collect();
    for step in 0..number_from(STEPS_VARIABLE, 3) {
        rng.shuffle(&mut edits);
        for edit in &edits[..rng.usize(1..=3)] {
            toggle(&used, edit);
            toggle(&twin, edit);
        }
        let mut runs = vec![RUN];
        if rng.bool() {
            runs.insert(0, rng.choice(NARROW_RUNS).unwrap());
        }
        for arguments in runs {
            let fresh = twin.run(&format!("{arguments} --fresh"));
            assert_eq!(
                used.run(arguments).verdicts(),
                fresh.verdicts(),
                "seed {seed}, step {step}, {arguments}:\n{}",
                used.read("src/lib.rs")
            );
        }
    }
}

#[test]
fn a_const_fn_is_tried_unless_a_chain_of_calls_from_compile_time_leads_to_it() {
    let has_status = |report: Report, status| {
        report.has("is_valid", "`>=` with `>`", status, "");
    };
    let project = project();
    let narrow = NARROW_RUNS[2];
    has_status(project.run(narrow), "Killed");
    toggle(&project, &TOGGLES[1]);
    has_status(project.list(narrow), "Ignored");
    toggle(&project, &TOGGLES[1]);
    has_status(project.list(narrow), "Pending");
}

#[test]
fn touching_a_source_has_its_macros_read_their_files_again() {
    let project = Project::library(
        "pub fn is_adult(age: u32) -> bool { age >= 18 }
        #[test] fn each() { for age in ages::all!() { assert_eq!(is_adult(age), age / 18 > 0); } }",
    )
    .with_outside();
    project.manifest("2021", "[dev-dependencies]\nages = { path = \"ages\" }\n");
    project.write(
        "ages/Cargo.toml",
        "[package]\nname = \"ages\"\nedition = \"2021\"\n[lib]\nproc-macro = true\n",
    );
    project.write(
        "ages/src/lib.rs",
        r#"#[proc_macro]
        pub fn all(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let list = std::env::var("OUTSIDE").unwrap() + "/list";
            std::fs::read_to_string(list).unwrap().parse().unwrap()
        }"#,
    );
    let has_status = |status| {
        let report = project.run("--file src/lib.rs --operator comparison --lib");
        report.has("is_adult", "`>=` with `>`", status, "");
    };
    project.write("../notes/list", "[3, 40]");
    has_status("Survived");

    project.write("../notes/list", "[3, 18, 40]");
    project.append("src/lib.rs", "");
    has_status("Killed");
}
