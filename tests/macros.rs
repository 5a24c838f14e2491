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
