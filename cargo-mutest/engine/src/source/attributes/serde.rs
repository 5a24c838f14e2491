//! Removes one argument of a `#[serde(..)]`.

use super::{Argument, Target};
use crate::model::mutant::Advice;
use crate::model::text::brief;
use crate::source::{PlainEdit, macros, syntax};
use quote::ToTokens;
use std::ops::Range;
use syn::Item;

/// The directions for which a type derives serde's traits.
#[derive(Clone, Copy)]
struct Derived {
    serializes: bool,
    deserializes: bool,
}

/// An edit for each argument whose removal a test could notice. `whole` is the range of the
/// attribute with its brackets, which goes when its only argument does.
pub fn edits(
    arguments: &[Argument],
    whole: Option<Range<usize>>,
    target: &Target<'_>,
    item: &Item,
    text: &str,
) -> Vec<PlainEdit> {
    let derives = |name: &str| {
        let mut attributes = syntax::attributes_of(item).iter();
        attributes.any(|attribute| macros::mentions(attribute.to_token_stream(), name))
    };
    let derived = Derived {
        serializes: derives("Serialize"),
        deserializes: derives("Deserialize"),
    };

    let mut edits = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let Some(advice) = advice(argument, target, derived) else {
            continue;
        };
        if changes_nothing(argument, target, item) {
            continue;
        }
        let range = match (arguments.get(index + 1), arguments[..index].last()) {
            (Some(next), _) => argument.range.start..next.range.start,
            (None, Some(previous)) => previous.range.end..argument.range.end,
            (None, None) => whole.clone().unwrap_or(argument.range.clone()),
        };
        let written = brief(&text[argument.range.clone()]);
        let description = format!("remove `serde({written})` from `{}`", target.name());
        edits.push(target.edit(range, description, advice));
    }
    edits
}

/// What the tests lack if the argument can go, or `None` if it gets no mutant.
fn advice(argument: &Argument, target: &Target<'_>, derived: Derived) -> Option<Advice> {
    let owner = &target.owner;
    let name = target.name();
    let is_whole = target.part.is_none();
    let advice = match argument.key.as_str() {
        "deny_unknown_fields" if derived.deserializes => Advice {
            omission: format!("no test sends `{owner}` an unknown field"),
            test: format!("deserialize `{owner}` with an unknown field, and assert that it fails"),
        },
        "default" if derived.deserializes => {
            let missing = if is_whole {
                "a field".to_owned()
            } else {
                format!("`{name}`")
            };
            Advice {
                omission: format!("no test sends `{owner}` without {missing}"),
                test: format!("deserialize `{owner}` without {missing}, and assert on its value"),
            }
        }
        "skip" | "skip_serializing" if derived.serializes => Advice {
            omission: format!("no test checks that `{name}` stays out of a serialized `{owner}`"),
            test: format!("serialize `{owner}`, and assert that the output has no `{name}`"),
        },
        "skip" | "skip_deserializing" if derived.deserializes => Advice {
            omission: format!("no test checks that input cannot set `{name}` of `{owner}`"),
            test: format!("deserialize `{owner}` with a `{name}`, and assert that it is not taken"),
        },
        "skip_serializing_if" if derived.serializes => Advice {
            omission: format!("no test checks when `{name}` stays out of a serialized `{owner}`"),
            test: format!(
                "serialize `{owner}` with a `{name}` that is to be left out, and assert that it is"
            ),
        },
        // The name of the type itself appears in few formats.
        "rename" | "alias" if !is_whole => Advice {
            omission: format!("no test depends on this name for `{name}` of `{owner}`"),
            test: format!("test `{owner}` against serialized text that spells out this name"),
        },
        "rename_all" => Advice {
            omission: format!("no test depends on how the names in `{name}` are spelt"),
            test: format!("test `{owner}` against serialized text that spells out those names"),
        },
        _ => return None,
    };
    Some(advice)
}

/// Whether serde does the same without the argument.
fn changes_nothing(argument: &Argument, target: &Target<'_>, item: &Item) -> bool {
    let value = argument.value().map(|value| value.to_string());
    let value = value.as_deref().map(|value| value.trim_matches('"'));
    match (argument.key.as_str(), value) {
        ("default", None) => target.field.is_some_and(is_plain_option),
        ("rename", Some(name)) => name == target.name(),
        ("rename_all", Some(style)) if target.part.is_none() => keeps_all_names(style, item),
        _ => false,
    }
}

/// A missing `Option` is `None` anyway, unless a function of the user's reads the field.
fn is_plain_option(field: &syn::Field) -> bool {
    let is_option =
        matches!(&field.ty, syn::Type::Path(named) if syntax::last_name(&named.path) == "Option");
    let mentions = |word: &str| macros::mentions(field.to_token_stream(), word);
    is_option && !mentions("with") && !mentions("deserialize_with")
}

fn keeps_all_names(style: &str, item: &Item) -> bool {
    let Item::Struct(data) = item else {
        return style == "PascalCase";
    };
    let mut names = data.fields.iter().filter_map(|field| field.ident.as_ref());
    match style {
        "snake_case" | "lowercase" => true,
        "camelCase" | "kebab-case" => !names.any(|name| name.to_string().contains('_')),
        _ => false,
    }
}
