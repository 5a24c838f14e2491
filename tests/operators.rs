//! What gets no mutant, and code that is awkward to rewrite. The manual's tests cover what does.

use crate::support::{ADULT, Project, text};

#[test]
fn noise_and_plain_equivalents_give_no_mutant() {
    let list = Project::named("noise").run("--file src/lib.rs");
    let offenders: Vec<_> = list
        .mutants()
        .into_iter()
        .filter(|m| text(m, "function").starts_with("quiet_"))
        .collect();
    assert!(
        offenders
            .iter()
            .all(|mutant| mutant["mutatorName"] == "body"),
        "{offenders:#?}"
    );
    for function in ["times_one", "plus_zero"] {
        assert!(
            list.changes(function)
                .iter()
                .all(|change| change.contains("body") || !change.contains(['*', '+']))
        );
    }
    assert!(
        list.changes("has_items")
            .iter()
            .all(|change| !change.ends_with("`>=`") && !change.ends_with("`!=`"))
    );
    assert_eq!(
        list.mutant("guarded", "`>` with `>=`")["gap"]["likelyEquivalent"],
        true
    );
    for function in [
        "Secret::fmt",
        "ParseError::as_str",
        "only_asserts",
        "helper",
        "in_helpers",
    ] {
        assert_eq!(list.changes(function), [""; 0]);
    }
    assert_eq!(
        list.mutant("tail", "with `&text[at..]`")["status"],
        "NoCoverage"
    );
    assert_eq!(list.changes("already_none"), [""; 0]);
    assert_eq!(list.changes("already_true").len(), 1);
}

#[test]
fn no_two_mutants_are_the_same_edit() {
    let list = Project::named("awkward").list("--file src/lib.rs");
    let mut edits: Vec<String> = list
        .mutants()
        .iter()
        .map(|m| format!("{}{}", m["location"], m["replacement"]))
        .collect();
    edits.sort();
    edits.dedup();
    assert_eq!(
        (edits.len(), list.verdicts().len()),
        (list.mutants().len(), list.mutants().len())
    );
}

#[test]
fn mutants_reach_into_closures_async_code_const_fns_and_macros() {
    let project = Project::named("awkward");
    let report = project.run("--file src/lib.rs");
    for function in [
        "in_closure",
        "in_async",
        "in_const_fn",
        "in_vec",
        "in_format",
        "in_guard",
        "in_opaque",
    ] {
        report.has(function, "`+` with `-`", "Killed", "");
    }
    report
        .has("at_compile_time", "`*` with `/`", "Ignored", "compile time")
        .has("for_a_doctest", "`*` with `/`", "Ignored", "compile time")
        .has("has_its_own_macro", "`9` with `10`", "NoCoverage", "")
        .has("only_adds", "`+` with `-`", "CompileError", "")
        .has("moves", "delete `return", "CompileError", "")
        .has("promoted", "`2` with `3`", "Killed", "");
}

#[test]
fn it_works_above_and_below_other_attributes() {
    let project =
        Project::named("attributes").with_runtime("2021", "[dependencies]\nmutest-runtime");
    project.append("Cargo.toml", "async-trait = \"0.1\"\ntracing = \"0.1\"\n");
    let report = project.run("");
    for function in ["Above::next", "Below::next", "above", "below"] {
        report.has(function, "`+` with `-`", "Killed", "");
    }
}

#[test]
fn nesting_past_the_limit_runs_as_written_and_is_reported() {
    let deep = format!("pub fn deep(a: u32) -> u32 {{ a{} }}\n", " + a".repeat(300));
    let report = Project::library(&format!("{deep}{ADULT}")).run("--file src/lib.rs");
    assert_eq!(report.functions(), ["is_adult"]);
    assert!(
        report
            .notes()
            .contains("src/lib.rs:1: a function nested more than 256 deep"),
        "{}",
        report.notes()
    );
}

#[test]
fn ids_survive_edits_elsewhere_and_the_way_a_file_is_saved() {
    let code = "pub fn pick(a: i32, b: i32) -> i32 {\n    let é = \"🦀\"; if a<0 && b > 1 { a.max(b) } else { é.len() as i32 }\n}\n";
    let before = Project::library(code).list("--file src/lib.rs");
    let other = format!(
        "\u{feff}fn new() {{}}\r\n{}",
        code.replace("; if", ";\n\tif")
            .replace("a<0", "a < 0")
            .replace('\n', "\r\n")
    );
    assert_eq!(
        Project::library(&other)
            .list("--file src/lib.rs")
            .verdicts(),
        before.verdicts()
    );
    let start = &before.mutant("pick", "`<` with `<=`")["location"]["start"];
    assert_eq!((&start["line"], &start["column"]), (&2.into(), &23.into()));
}

#[test]
fn ids_are_the_same_in_every_release() {
    assert_eq!(
        Project::library(ADULT)
            .list("--file src/lib.rs")
            .id("is_adult", "`>=` with `>`"),
        "2bcfd8e1e7"
    );
}

#[test]
fn mutants_are_compiled_by_the_rules_of_the_users_edition() {
    for (edition, body) in [
        ("2018", "[a, a].into_iter().map(|b| *b).max()"),
        (
            "2024",
            "[Some(a)].iter().map(|b| if let Some(b) = b && *b > 0 { *b } else { a }).max()",
        ),
    ] {
        let project =
            Project::library(&format!("pub fn largest(a: u8) -> Option<u8> {{ {body} }}"));
        project.manifest(edition, "").list("--file src").has(
            "largest",
            "`max` with `min`",
            "Pending",
            "",
        );
    }
}

#[test]
fn a_deleted_statement_takes_the_type_that_it_gave_with_it() {
    let project = Project::library(
        "pub fn twice() -> String { let a = 2_000_000_000; std::convert::identity::<u64>(a); (a + a).to_string() }
        #[test] fn is_wide() { assert_eq!(twice(), \"4000000000\") }",
    );
    project
        .run("--file src --operator statement")
        .has("twice", "delete", "Killed", "");
}

#[test]
fn a_function_that_cannot_be_rewritten_runs_as_written_and_is_named() {
    let late = "macro_rules! set { ($name:ident) => {{ $name = 2; true }} }
        pub fn late(a: bool) -> i32 { let b; if a && set!(b) { b + 1 } else { 0 } }";
    let project = Project::library(&format!("{late}\n{ADULT}"));
    project
        .mutest("--file src")
        .exits(2)
        .prints("mutest cannot rewrite `late`");
    project.report().has("is_adult", "with `<`", "Killed", "");
}

#[test]
fn switches_keep_the_order_of_reads_the_columns_of_panics_and_late_assignments() {
    let project = Project::named("exact");
    let report = project.run("--file src/lib.rs");
    report
        .has("has_grown", "`<` with `>=`", "Killed", "")
        .has("share", "`/` with `*`", "Killed", "")
        .has("floor", "`128` with `0`", "Killed", "")
        .has("late", "`&&` with `||`", "CompileError", "")
        .has("late", "`*` with `/`", "Killed", "");
}

#[test]
fn functions_that_are_alike_in_every_token_keep_their_own_verdicts() {
    let next = "pub fn next(n: i32) -> i32 { n + 1 }";
    let test = "#[test] fn unit() { assert_eq!(b::next(5), 6); }";
    let project = Project::library(&format!(
        "#[cfg(not(test))] pub mod a {{ {next} }}\npub mod b {{ {next} }}\n{test}"
    ));
    let report = project
        .write(
            "tests/calls.rs",
            "#[test] fn calls() { subject::a::next(5); }",
        )
        .run("--file src");
    assert!(report.mutants().len() >= 8);
    for mutant in report.mutants() {
        let expected = if mutant["location"]["start"]["line"] == 1 {
            "Survived"
        } else {
            "Killed"
        };
        assert_eq!(mutant["status"], expected, "{mutant:#}");
    }
}

#[test]
fn a_mutant_that_rustc_rejects_by_default_is_not_made() {
    let list = Project::library(
        "pub fn half(a: u32) -> u32 { a / 2 + 2 }
        pub fn hours(a: u32) -> u32 { a % (60 * 24) }
        pub fn nothing(a: u32) -> u32 { a * 0 }
        pub fn last() -> u8 { u8::MAX - 1 }
        pub fn least() -> i8 { -128 }
        pub fn real(a: f64) -> f64 { a / 2.0 }",
    )
    .list("--file src --operator literal,arithmetic");
    let count = |function: &str, end: &str| {
        list.changes(function)
            .iter()
            .filter(|its| its.ends_with(end))
            .count()
    };
    assert_eq!(
        [
            count("half", "`0`"),
            count("half", "`3`"),
            count("real", "`0.0`")
        ],
        [1, 2, 1]
    );
    assert_eq!(
        [
            count("hours", "`0`"),
            count("hours", "`*` with `/`"),
            count("nothing", "`/`")
        ],
        [0, 1, 0]
    );
    assert_eq!([count("last", "`+`"), count("least", "`128`")], [0, 0]);
}

#[test]
fn a_function_gets_only_so_many_switches_and_the_rest_are_counted() {
    let statements = "a ^= 7;\n".repeat(520);
    let list = Project::library(&format!(
        "pub fn long(mut a: u64) -> u64 {{\n{statements}a }}"
    ))
    .list("--file src --lib");
    // Each statement has four mutants, and the body two.
    assert_eq!((list.count("Pending"), list.count("Ignored")), (2_002, 80));
}

/// After a change to the switches, read the new code and put it in `expected.txt`.
#[cfg(unix)]
#[test]
fn small_functions_expand_as_expected() {
    let project = Project::named("expanded").with_outside();
    let wrapper = project.root.join("expand.sh");
    let project = project.env("RUSTC_WORKSPACE_WRAPPER", wrapper.to_str().unwrap());
    project.list("--file src --lib --operator comparison,arithmetic,call");
    let expanded = std::fs::read_to_string(project.notes().join("expanded.rs")).unwrap();
    // The statics before the first switch hold keys, paths, and what inventory makes of them.
    let switches = |function: &str| {
        let (signature, body) = function.split_once('{').unwrap();
        format!(
            "fn {signature}{{\n    {}\n}}\n",
            body[body.find("match (").unwrap()..]
                .split("\n}")
                .next()
                .unwrap()
        )
    };
    let made: String = expanded
        .split("\npub fn ")
        .skip(1)
        .filter(|it| !it.starts_with("main"))
        .map(switches)
        .collect();
    let tokens = |code: &str| code.replace(char::is_whitespace, "");
    assert!(
        tokens(&made) == tokens(&project.read("expected.txt")),
        "the expansion is now:\n{made}"
    );
}
