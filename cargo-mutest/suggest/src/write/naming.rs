//! Names a test after its function, its inputs and its result, as in `is_adult_18_is_true`.

use crate::code::Index;
use crate::code::syntax::words;
use crate::scenario::{Hole, ListKind};
use crate::search::inputs::{Slot, flatten};
use heck::ToSnakeCase;
use mutest_engine::model::mutant::Mutant;
use mutest_protocol::search::Input;
use proc_macro2::TokenStream;

const MOST_VALUES_IN_A_NAME: usize = 3;
/// About the most letters that one value adds to a name.
const LONGEST_PART: usize = 20;

/// The name of a test. Without a result, the name ends with `passes`.
pub fn test_name(function: &str, values: &[String], result: Option<&str>) -> String {
    let mut parts = vec![function.replace("r#", "").to_snake_case()];
    parts.extend(values.iter().map(|value| name_part(value)));
    match result {
        Some(text) => {
            // Of a long value, the part before its first field or its second item is enough.
            let head = text.split(['{', ',']).next().unwrap_or_default();
            let shown = if head.is_empty() { text } else { head };
            parts.push(format!("is_{}", name_part(shown)));
        }
        None => parts.push("passes".to_owned()),
    }
    parts.join("_")
}

/// The function after which to name a test. It is a mutant's function that the subject calls, or
/// else the last public function that the subject calls, or else the first mutant's function.
pub fn tested_function(subject: &str, mutants: &[&Mutant], index: &Index<'_>) -> String {
    let tokens: TokenStream = syn::parse_str(subject).unwrap_or_default();
    let names_in_subject = words(&tokens);
    for mutant in mutants {
        let name = mutant.function.rsplit("::").next().unwrap_or_default();
        if names_in_subject.contains(name) {
            return name.to_owned();
        }
    }
    let functions = index.functions.iter();
    let last_call = functions
        .filter(|function| function.is_public && function.trait_name().is_none())
        .filter(|function| !function.file.is_test_code)
        .map(|function| function.name().to_string())
        .filter(|name| names_in_subject.contains(name))
        .filter_map(|name| Some((subject.rfind(&format!("{name}("))?, name)))
        .max();
    match last_call {
        Some((_, name)) => name,
        None => mutants[0].function.to_string(),
    }
}

/// The values to put into a test's name. If there are too many, those are preferred that the
/// example did not have.
pub fn notable_values(holes: &[Hole], inputs: &[Input], example: &[Input]) -> Vec<String> {
    let mut values = values_in(holes, inputs);
    if values.len() > MOST_VALUES_IN_A_NAME {
        let of_example = values_in(holes, example);
        values.sort_by_key(|value| of_example.contains(value));
        values.truncate(MOST_VALUES_IN_A_NAME);
    }
    values
}

fn values_in(holes: &[Hole], inputs: &[Input]) -> Vec<String> {
    flatten(holes, inputs).iter().filter_map(value_in).collect()
}

/// The text of a literal, of a variant without fields, or of an empty list of values.
fn value_in(slot: &Slot<'_>) -> Option<String> {
    let holds_statements = matches!(slot.hole, Hole::List(ListKind::Statements, _));
    match slot.input {
        Input::Integer(value) => Some(value.to_string()),
        Input::Float(value) => Some(value.to_string()),
        Input::Text(text) => Some(text.clone()),
        Input::Bytes(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
        Input::Char(letter) => Some(letter.to_string()),
        Input::Choice(index, inner) if inner.is_empty() => {
            let code = slot.hole.alternatives()[*index].plain_code(inner);
            code.rsplit("::").next().map(str::to_owned)
        }
        Input::List(items) if items.is_empty() && !holds_statements => Some(String::new()),
        _ => None,
    }
}

/// The part of an identifier that stands for a value. For example, `-5` gives `minus_5`.
fn name_part(value: &str) -> String {
    let is_number = value.parse::<f64>().is_ok();
    let spelled = if is_number {
        value.trim_end_matches(".0").replace('-', "minus ")
    } else {
        value.to_owned()
    };
    let alphanumeric = spelled.replace(|letter: char| !letter.is_ascii_alphanumeric(), " ");
    let part = first_words(&alphanumeric.to_snake_case());
    if !part.is_empty() {
        return part;
    }
    let description = match value {
        "" | "\"\"" | "[]" => "empty",
        _ if value.trim().is_empty() => "blank",
        _ if value.is_ascii() => "symbols",
        _ => "unicode",
    };
    description.to_owned()
}

/// As many words as fit into a part of a name. A word that is too long by itself is skipped.
fn first_words(snake_case: &str) -> String {
    let mut kept = String::new();
    for word in snake_case
        .split('_')
        .filter(|word| word.len() <= LONGEST_PART)
    {
        if kept.len() + word.len() > LONGEST_PART {
            break;
        }
        if !kept.is_empty() {
            kept.push('_');
        }
        kept += word;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_the_case_and_is_an_identifier() {
        let suffix = String::new();
        let holes = [Hole::Integer { suffix }, Hole::Text, Hole::Text];
        let inputs = [
            Input::Integer(-5),
            Input::Text("1.0-RC\"".into()),
            Input::Text("é".into()),
        ];

        let values = notable_values(&holes, &inputs, &inputs);
        let name = test_name("Cart::total", &values, Some("Err(TooLate { by: 3 })"));

        assert_eq!(name, "cart_total_minus_5_1_0_rc_unicode_is_err_too_late");
    }
}
