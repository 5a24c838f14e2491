//! Rewrites a scenario's uses of switched constants, as the macro does in the project's own code.
//!
//! The name of such a constant stands for a handle. A use that is missed here does not compile, and
//! costs only its scenario.

use mutest_engine::source::Sources;
use std::collections::BTreeMap;

/// The constants whose mutants have a switch.
#[derive(Default)]
pub struct SwitchedConstants {
    /// By each name that may mean one of them, whether that is a `static`.
    is_static: BTreeMap<String, bool>,
}

impl SwitchedConstants {
    pub fn of(sources: &Sources) -> SwitchedConstants {
        let files = sources.files.values();
        let names = files.flat_map(|source| &source.constants.names);
        SwitchedConstants {
            is_static: names
                .map(|(name, meaning)| (name.clone(), meaning.is_static))
                .collect(),
        }
    }

    /// Rewrites a stretch of code. Its brackets need not match, so it cannot be read as tokens.
    pub fn rewrite(&self, code: &str) -> String {
        let mut rewritten = String::new();
        let mut rest = code;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(first_piece_length(rest));
            let name = piece.rsplit("::").next().unwrap_or(piece);
            match self.is_static.get(name) {
                Some(true) => rewritten += &format!("(*__mutest::mutest_constant_place!({piece}))"),
                Some(false) => rewritten += &format!("(__mutest::mutest_constant_value!({piece}))"),
                None => rewritten += piece,
            }
            rest = after;
        }
        rewritten
    }
}

/// The length of the path, the string or the single letter with which some code begins.
fn first_piece_length(code: &str) -> usize {
    if code.starts_with('"') {
        let mut is_escaped = true;
        let is_closing_quote = |letter: char| {
            let closes = letter == '"' && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            closes
        };
        return code
            .find(is_closing_quote)
            .map_or(code.len(), |quote| quote + 1);
    }
    let is_in_path = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == ':';
    match code.find(|letter| !is_in_path(letter)) {
        Some(0) => code.ceil_char_boundary(1),
        Some(end) => end,
        None => code.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_to_a_switched_constant_are_rewritten_and_strings_are_not() {
        let constants = SwitchedConstants {
            is_static: BTreeMap::from([("MAX".to_owned(), false)]),
        };

        let code = constants.rewrite(r#"f("é \" MAX", MAXIMUM, limits::MAX + "#);

        let expected =
            r#"f("é \" MAX", MAXIMUM, (__mutest::mutest_constant_value!(limits::MAX)) + "#;
        assert_eq!(code, expected);
    }
}
