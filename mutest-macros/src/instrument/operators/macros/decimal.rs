//! Changes the number in `dec!`: its last digit goes up by one, and it becomes zero.

use crate::instrument::change::Change;
use crate::instrument::operators::literal;
use crate::instrument::syntax::text;
use proc_macro2::TokenStream;

/// The changes to the arguments of one call. A number with an exponent or a radix has none.
pub fn changes(arguments: &TokenStream) -> Vec<Change> {
    let number = text(arguments);
    let magnitude = number.trim_start_matches(['-', '+']);
    let sign = &number[..number.len() - magnitude.len()];
    let is_plain = magnitude.starts_with(|first: char| first.is_ascii_digit())
        && magnitude.chars().all(|next| "0123456789_.".contains(next));
    if !is_plain {
        return Vec::new();
    }
    let mut replacements = vec![format!("{sign}{}", with_next_last_digit(magnitude))];
    if magnitude.contains(|digit| ('1'..='9').contains(&digit)) {
        replacements.push("0".to_owned());
    }
    let replace = |new: String| Change::replace_with_text(literal::NAME, arguments, new);
    replacements.into_iter().map(replace).collect()
}

/// `4.99` gives `5.00`. The number keeps its decimal places, which a `Decimal` prints.
fn with_next_last_digit(number: &str) -> String {
    let mut characters = number.as_bytes().to_vec();
    let mut carries = true;
    for character in characters.iter_mut().rev() {
        if carries && character.is_ascii_digit() {
            carries = *character == b'9';
            *character = if carries { b'0' } else { *character + 1 };
        }
    }
    if carries {
        characters.insert(0, b'1');
    }
    characters.into_iter().map(char::from).collect()
}
