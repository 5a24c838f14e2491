//! Says what kind of result a test asserts, so that the test can be named after it.

use super::check::{Aspect, Check, Step};
use super::status;
use super::value::{Brackets, Value};
use crate::write::naming::{Amount, Outcome};

/// The outcome that some checks assert. A status that is no error says less than what follows it.
pub fn of_checks(checks: &[Check<'_>]) -> Outcome {
    match (of_check(&checks[0]), checks.get(1)) {
        (Outcome::Status(_), Some(next)) => of_check(next),
        (first, _) => first,
    }
}

/// The outcome of a function that gives the checked value.
pub fn of_check(check: &Check<'_>) -> Outcome {
    let part = check.part;
    let field = check.path.iter().rev().find_map(|step| match step {
        Step::Field { name, .. } | Step::Key(name) => Some(name.trim_matches('"')),
        _ => None,
    });
    let outcome = match check.aspect {
        _ if check.path.last() == Some(&Step::UnwrapErr) => of_error(part),
        _ if check.path.contains(&Step::UnwrapErr) => return Outcome::Failure(None),
        Aspect::Variant if part.name == "Ok" || part.name == "Some" => Outcome::Success,
        Aspect::Variant if part.name == "Err" => Outcome::Failure(None),
        _ => of_value(part),
    };
    match field {
        Some(field) => outcome.in_field(field),
        None => outcome,
    }
}

fn of_value(value: &Value) -> Outcome {
    if value.type_name == "StatusCode" {
        let name = status::constant(&value.text).unwrap_or(&value.text);
        return if value.text.starts_with(['4', '5']) {
            Outcome::Failure(Some(name.to_owned()))
        } else {
            Outcome::Status(name.to_owned())
        };
    }
    match (value.name.as_str(), value.content()) {
        ("Ok", Some(content)) if content.text == "()" => Outcome::Success,
        ("Err", Some(error)) => of_error(error),
        ("Ok" | "Some", Some(content)) => of_value(content),
        (_, Some(content)) if value.is_json => of_value(content),
        ("true", _) => Outcome::Truth(true),
        ("false", _) => Outcome::Truth(false),
        _ => Outcome::Value(amount(value)),
    }
}

fn of_error(error: &Value) -> Outcome {
    let has_telling_name = !error.name.is_empty() && !error.name.ends_with("Error");
    Outcome::Failure(has_telling_name.then(|| error.name.clone()))
}

fn amount(value: &Value) -> Amount {
    let is_list = value.brackets == Brackets::Square;
    if ["None", "Null", "\"\""].contains(&value.text.as_str()) {
        return Amount::Nothing;
    }
    match value.text.parse::<f64>() {
        Ok(number) if number.fract() == 0.0 => Amount::Whole(number as i64),
        Ok(_) => Amount::Fraction,
        _ if is_list && value.parts.is_empty() => Amount::Nothing,
        _ if is_list => Amount::Items(value.parts.len()),
        _ if value.is_variant() => Amount::Variant(value.name.clone()),
        _ if !value.name.is_empty() && !value.is_json => Amount::Record(value.name.clone()),
        _ => Amount::Other,
    }
}
