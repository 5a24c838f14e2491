//! Tests the edits of attributes, each as the text that it gives.

use super::*;

fn found(text: &str) -> Vec<AttributeEdit> {
    edits(&syntax::parse_fragment::<Item>(text).unwrap(), text)
}

/// Each edited text, without the derive that the type gets in front.
fn edited(derive: &str, data_type: &str) -> Vec<String> {
    let front = format!("#[derive({derive})] ");
    let text = format!("{front}{data_type}");
    let apply = |found: &AttributeEdit| {
        let mut edited = text.clone();
        edited.replace_range(found.edit.range.clone(), &found.edit.replacement);
        edited[front.len()..].to_owned()
    };
    found(&text).iter().map(apply).collect()
}

#[test]
fn an_argument_goes_with_its_comma_and_the_only_one_with_its_attribute() {
    let order =
        r#"#[serde(deny_unknown_fields, default)] struct O { #[serde(rename = "é")] a: u8 }"#;
    assert_eq!(
        edited("Deserialize", order),
        [
            r#"#[serde(default)] struct O { #[serde(rename = "é")] a: u8 }"#,
            r#"#[serde(deny_unknown_fields)] struct O { #[serde(rename = "é")] a: u8 }"#,
            "#[serde(deny_unknown_fields, default)] struct O {  a: u8 }",
        ]
    );
}

#[test]
fn an_argument_without_an_effect_has_no_mutant() {
    let quote = r#"#[serde(rename_all = "camelCase", rename = "q")] struct Q {
        #[serde(default, skip_serializing)] a: Option<u8>, #[serde(rename = "b")] b: u8 }"#;
    assert!(edited("Deserialize", quote).is_empty());
    assert_eq!(edited("Serialize", quote).len(), 1);
}

#[test]
fn a_bound_moves_both_ways_but_not_below_zero() {
    let rules = "struct S(#[garde(inner(length(min = 0, max = MOST)), range(min = -0.1))] V);";
    let text = format!("#[derive(Validate)] {rules}");
    let replacements: Vec<String> = found(&text)
        .into_iter()
        .map(|each| each.edit.replacement)
        .collect();
    assert_eq!(replacements, ["1", "MOST + 1", "MOST - 1", "0.9", "-1.1"]);
}

#[test]
fn an_edit_has_the_conditions_of_its_field_and_of_its_attribute() {
    let text =
        "#[derive(Serialize)] struct S { #[cfg(unix)] #[cfg_attr(test, serde(skip))] a: u8 }";
    assert_eq!(found(text)[0].conditions, ["unix", "test"]);
}
