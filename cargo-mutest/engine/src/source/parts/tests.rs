use super::*;

const CODE: &str = r#"//! A shop.
macro_rules! priced { ($name:ty) => { impl Priced for $name {} } }
/// The total.
pub fn total(é: &'static u8) -> u8 { logged(); 1 }
fn helper() -> u8 { 2 }
#[command]
impl Tool {
    /// Shown by `--help`.
    fn run() { logged(); 3 }
}
#[test] fn total_is_one() { assert_eq!(total(&0), 1); }
#[test] fn shared() { 4; }
#[test] fn again() { shared(); }
"#;

fn parts_of(text: &str) -> Parts {
    let mut usage = Usage::default();
    usage.add_file(text);
    split(text, &usage, &|body| text[body.clone()].contains("logged"))
}

/// The names of the parts that an edit changes.
fn changed_by(old: &str, new: &str) -> String {
    assert!(CODE.contains(old));
    let digests = |text: &str| {
        let parts = parts_of(text);
        let bodies = parts.bodies.into_iter().map(|body| body.digest);
        let tests = parts.tests.into_iter().map(|test| test.digest);
        [
            parts.frame,
            parts.documentation,
            bodies.collect(),
            tests.collect(),
        ]
    };
    let before = digests(CODE);
    let after = digests(&CODE.replace(old, new));
    let names = ["frame", "documentation", "bodies", "tests"];
    let changed = (0..names.len()).filter(|&part| before[part] != after[part]);
    Vec::from_iter(changed.map(|part| names[part])).join(" ")
}

#[test]
fn comments_layout_and_line_ends_change_no_part() {
    assert_eq!(changed_by("fn helper", "// Helps.\n\tfn  helper"), "");
    assert_eq!(changed_by("\n", "\r\n"), "");
}

#[test]
fn a_logged_body_a_test_and_documentation_are_parts_of_their_own() {
    assert_eq!(changed_by("; 1 }", "; 5 }"), "bodies");
    assert_eq!(changed_by("&0", "&7"), "tests");
    let new_test = "#[test] fn total() { total(&1); } #[test] fn again";
    assert_eq!(changed_by("#[test] fn again", new_test), "tests");
    assert_eq!(changed_by("The total", "The sum"), "documentation");
    assert_eq!(changed_by("A shop", "A store"), "documentation");
}

#[test]
fn what_can_matter_without_being_logged_is_in_the_frame() {
    assert_eq!(changed_by("{ 2 }", "{ 5 }"), "frame");
    assert_eq!(changed_by("-> u8 { logged", "-> u16 { logged"), "frame");
    assert_eq!(changed_by("Shown by", "Printed by"), "frame");
    assert_eq!(changed_by("{ 4; }", "{ 5; }"), "frame");
    for item in [
        "impl Drop for Tool {}",
        "priced!(Tool);",
        "inventory::submit! { Tool }",
        "#[unsafe(no_mangle)] fn hook() {}",
    ] {
        assert_eq!(changed_by("; 3 }", &format!("; {item} }}")), "frame bodies");
    }
}
