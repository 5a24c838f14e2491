//! The families `constant` and `attribute`.

use crate::support::Project;

#[test]
fn a_constant_is_switched_wherever_that_equals_the_plain_edit() {
    let project = Project::named("constants");
    project
        .mutest("--operator constant")
        .exits(2)
        .prints("1 row that no test checks in full: `(\"HU\", 27)`");
    let report = project.report();
    report
        .has("SEATS", "`5` with `0`", "Killed", "seats")
        .has("SEATS", "`5` with `6`", "Survived", "the constant `SEATS`")
        // The test compares the constant with itself, and so must see the mutant on both sides.
        .has("ECHOED", "`7` with `8`", "Survived", "numbers")
        .has("SHOWN", "`8` with `9`", "Killed", "text")
        .has("VAT", "`19` with `20`", "Killed", "germany")
        .has("VAT", "`27` with `28`", "Survived", "the table `VAT`")
        // Of a slice, only the edited row is compiled again.
        .has("FEES", "`30` with `31`", "Survived", "the table `FEES`")
        .has("FEES", "`40` with `41`", "Killed", "rows")
        .has("FEES", "`50` with `51`", "Survived", "the table `FEES`")
        .has("GRADES", "delete `'x',`", "Killed", "rows")
        .has("GRADES", "delete `'y'`", "Survived", "")
        .has("TICKET", "`3` with `4`", "Killed", "numbers")
        .has("DOUBLE", "`2` with `3`", "Survived", "numbers")
        .has("Policy::STRICT", "`4` with `5`", "Killed", "numbers")
        .has("values::LOCAL", "`20` with `21`", "Killed", "numbers")
        .has("Policy::default", "`6` with `7`", "Killed", "numbers")
        .has("NEARLY_FULL", "`1` with `2`", "CompileError", "")
        .has("NEARLY_FULL", "`1` with `0`", "NoCoverage", "no test reads")
        .has("IN_PATTERN", "`11` with `12`", "Ignored", "a pattern")
        .has("IN_DOCTEST", "`13` with `14`", "Ignored", "a doctest")
        .has("PROMOTED", "`12` with `13`", "Ignored", "no switch can run")
        .has("SEATS", "`2` with `3`", "Ignored", "no switch can run");
    assert!(report.changes("UNNAMED").is_empty());
    assert_eq!(
        report.mutant("SHOWN", "with `9`")["mutatorName"],
        "constant"
    );

    // The older families leave alone what only a name opts in, and switch no constant.
    let pinned = project.list("--operator classic");
    assert!(pinned.changes("SHOWN").is_empty());
    pinned.has(
        "values::LOCAL",
        "with `21`",
        "Ignored",
        "value of a constant",
    );

    let whole_file = project.list("--file src/limits.rs --function SHOWN");
    assert_eq!(
        whole_file.id("SHOWN", "with `9`"),
        report.id("SHOWN", "with `9`")
    );
}

/// A derive that accepts serde's attributes, and lets a test see them.
const DERIVE: &str = r#"use proc_macro::TokenStream;
#[proc_macro_derive(Deserialize, attributes(serde))]
pub fn derive(item: TokenStream) -> TokenStream {
    format!("impl Order {{ pub const SOURCE: &'static str = {:?}; }}", item.to_string()).parse().unwrap()
}"#;

#[test]
fn an_attribute_is_tried_by_a_rebuild_if_it_is_compiled() {
    let project = Project::library(
        r#"#[derive(derive::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Order {
            #[serde(default)] pub annual: bool,
            #[cfg_attr(any(), serde(skip))] pub tenant: u8,
        }
        #[test] fn may_omit() { assert!(Order::SOURCE.contains("default")); }"#,
    );
    project
        .manifest(
            "2021",
            "[lib]\ndoctest = false\n[dependencies]\nderive = { path = \"derive\" }\n",
        )
        .write("derive/src/lib.rs", DERIVE)
        .write(
            "derive/Cargo.toml",
            "[package]\nname = \"derive\"\nedition = \"2021\"\n[lib]\nproc-macro = true\n",
        );
    let report = project.run("--file src/lib.rs --operator attribute --rebuilds");
    report
        .has(
            "Order",
            "`serde(default)` from `annual`",
            "Killed",
            "may_omit",
        )
        .has(
            "Order",
            "deny_unknown_fields",
            "Survived",
            "an unknown field",
        );
    assert_eq!(report.mutants().len(), 2);
}
