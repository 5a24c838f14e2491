//! Code inside macros: templates, macros that take items, and macros that take expressions.

use crate::support::Project;

#[test]
fn functions_and_expressions_inside_macros_get_mutants() {
    let project = Project::named("macros");
    let needs = "cfg-if = \"1\"\npin-project-lite = \"0.2\"\ntokio = { version = \"1\", features = [\"macros\"] }\n";
    let report = project
        .manifest("2021", &format!("[dependencies]\n{needs}"))
        .run("--file src/lib.rs");
    report
        .has("doubling!::$name", "`+` with `-`", "Killed", "")
        .has("summing!::total", "`*` with `/`", "Killed", "")
        .has("inside", "`-` with `+`", "Killed", "")
        .has("chosen", "`*` with `/`", "Killed", "")
        .has("among_statements", "`*` with `/`", "Killed", "")
        .has("Guard::drop", "`-` with `+`", "Killed", "")
        .has("polled", "`/` with `*`", "Killed", "")
        .has("bails", "`Early` with `Late`", "Killed", "")
        .has("selects", "`*` with `/`", "Killed", "")
        .has("selects", "`+` with `-`", "Killed", "")
        .has("selects", "`>` with `>=`", "Killed", "");
    for note in [
        "the functions in `exported!` run as written",
        "`strict!` takes no attribute",
    ] {
        assert!(report.notes().contains(note), "{}", report.notes());
    }
    project
        .mutest("verify --operator arithmetic --sample 4")
        .exits(0)
        .prints("0 differences");
}

#[test]
fn a_mutant_inside_a_macro_takes_no_id_from_its_like_after_it() {
    let ids = |first: &str| {
        let code = format!(
            "pub fn f(a: std::task::Poll<u8>) -> std::task::Poll<u8> {{ let b = {first};\n(b + 7).into() }}"
        );
        let list = Project::library(&code).list("--file src --operator literal");
        let second = list
            .mutants()
            .into_iter()
            .filter(|mutant| mutant["location"]["start"]["line"] == 2);
        (
            list.mutants().len(),
            second
                .map(|mutant| mutant["id"].clone())
                .collect::<Vec<_>>(),
        )
    };
    let (with, without) = (
        ids("std::task::ready!(a.map(|_| 7))"),
        ids("std::task::ready!(a)"),
    );
    assert_eq!((with.0, without.0, with.1), (4, 2, without.1));
}

const OWN_MACROS: &str = r#"
macro_rules! twice { ($step:expr) => { $step + $step } }
macro_rules! or_else { ($first:expr, $second:expr) => { if $first > 0 { $first } else { $second } } }
macro_rules! by_form { (0) => { 0 }; ($value:literal) => { 100 }; ($value:expr) => { $value } }
macro_rules! declare { ($name:ident = $value:expr) => { let $name = $value; } }
macro_rules! shown { ($value:expr) => { ($value, stringify!($value)) } }
macro_rules! quote_price { ($value:expr) => { $value } }
macro_rules! only_sums { ($left:tt + $right:tt) => { $left + $right } }
pub fn doubled(n: i32) -> i32 { twice!(-n) }
pub fn lazy(n: i32) -> i32 { or_else!(n, -n) }
pub fn formed() -> i32 { by_form!(5) }
pub fn declared(n: i32) -> i32 { declare!(other = -n); other }
pub fn quoted(n: i32) -> i32 { shown!(-n).0 }
pub fn priced(n: i32) -> i32 { quote_price!(-n) }
pub fn summed(n: i32) -> i32 { only_sums!(n + n) }
#[test] fn all() {
    let results = [doubled(1), lazy(1), formed(), declared(1), quoted(1), priced(1), summed(1)];
    assert_eq!(results, [-2, 1, 100, -1, -1, -1, 2]);
}
"#;

#[test]
fn the_arguments_of_a_projects_own_macros_get_the_verdicts_of_plain_edits() {
    let project = Project::library(OWN_MACROS);
    let settings = "[package.metadata.mutest]\nexpression-macros = [\"quote_price\"]\n";
    let report = project
        .manifest("2021", settings)
        .run("--file src --operator macro");
    report
        .has("doubled", "`-n` with `n`", "Killed", "")
        .has("lazy", "`-n` with `n`", "Survived", "depends on `-n`")
        .has("formed", "`5` with `6`", "Survived", "")
        .has("formed", "`5` with `0`", "Killed", "")
        .has("declared", "`-n` with `n`", "Killed", "")
        .has("priced", "`-n` with `n`", "Killed", "");
    let advice = "test `lazy` with input that gets here, \
        and assert on the exact value that comes of `-n`";
    assert_eq!(
        report.mutant("lazy", "`-n` with `n`")["gap"]["advice"],
        advice
    );
    assert_eq!(report.changes("quoted"), [""; 0]);
    assert_eq!(report.changes("summed"), [""; 0]);
}
