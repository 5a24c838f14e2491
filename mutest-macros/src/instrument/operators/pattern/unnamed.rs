//! Finds the variants of an enum that the code does not name, and writes a pattern for each.

use super::MOST_ARMS;
use crate::instrument::operators::variant::path_beside;
use mutest_protocol::declarations::{Enum, Record};
use std::ops::RangeInclusive;
use syn::Path;

/// How many unnamed variants are worth a mutant each. A lone one is the plain other outcome, which
/// the condition's own mutants ask for. Where there are many, tests are not meant to try each.
const WORTH_ASKING: RangeInclusive<usize> = 2..=4;

/// A variant that the code does not name.
pub struct Unnamed {
    /// For example, `Shape::Circle`.
    pub path: String,
    /// For example, `Shape::Circle { .. }`.
    pub pattern: String,
}

/// The unnamed variants, with paths in the style of `example`, which leads to a named one.
pub fn unnamed_variants(
    owner: &Enum,
    example: &Path,
    is_named: &dyn Fn(&str) -> bool,
) -> Vec<Unnamed> {
    if owner.is_partial || owner.variants.len() > MOST_ARMS {
        return Vec::new();
    }
    let variants = owner.variants.iter();
    let unnamed: Vec<&Record> = variants
        .filter(|variant| !is_named(&variant.name))
        .collect();
    if !WORTH_ASKING.contains(&unnamed.len()) {
        return Vec::new();
    }
    let write = |variant: &Record| {
        let path = match path_beside(example, &variant.name) {
            Some(path) if example.segments.len() > 1 => path,
            // A lone name that is not imported would bind everything.
            _ => format!("{}::{}", owner.name, variant.name),
        };
        let pattern = match variant.fields.first() {
            None => path.clone(),
            Some(first) if first.name == "0" => format!("{path}(..)"),
            Some(_) => format!("{path} {{ .. }}"),
        };
        Unnamed { path, pattern }
    };
    unnamed.into_iter().map(write).collect()
}
