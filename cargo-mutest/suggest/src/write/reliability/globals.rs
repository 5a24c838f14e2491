//! Finds the code that may use state which all the tests of a process share.
//!
//! It goes by names, and so finds too much. It only decides which tests get a closer look.

use crate::code::syntax::{Words, visit_leaves, words};
use crate::code::{File, Index};
use mutest_engine::source::syntax;
use quote::ToTokens;

/// Functions of `std::env` that change the whole process.
const PROCESS_SETTERS: [&str; 3] = ["set_var", "remove_var", "set_current_dir"];
/// The functions that read what those have set.
const PROCESS_GETTERS: [&str; 4] = ["var", "var_os", "vars", "current_dir"];
/// A static that has one of these words before its `=` can change, though its type shows no lock.
const SIGNS_OF_CHANGE: [&str; 4] = ["mut", "OnceLock", "ArcSwap", "ArcSwapOption"];

/// The names of the statics that can change, and of the functions that may come to use one.
pub struct Globals {
    names: Words,
}

impl Globals {
    pub fn of(files: &[File], index: &Index<'_>) -> Globals {
        let mut names: Words = files
            .iter()
            .flat_map(|file| changing_statics(file, index))
            .collect();
        let sets_process =
            |file: &File| PROCESS_SETTERS.iter().any(|name| file.text.contains(name));
        if files.iter().any(sets_process) {
            names.extend(PROCESS_SETTERS.map(str::to_owned));
            names.extend(PROCESS_GETTERS.map(str::to_owned));
        }

        let functions = index.functions.iter();
        let mut remaining: Vec<_> = functions
            .map(|function| (function.name(), words(function.body)))
            .collect();
        loop {
            let users: Vec<_> = remaining
                .extract_if(.., |(_, used)| !used.is_disjoint(&names))
                .collect();
            if users.is_empty() {
                return Globals { names };
            }
            names.extend(users.iter().map(|(name, _)| name.to_string()));
        }
    }

    pub fn may_be_used_by(&self, code: &str) -> bool {
        !self.names.is_empty()
            && syntax::tokenize(code).is_ok_and(|tokens| !words(&*tokens).is_disjoint(&self.names))
    }
}

/// This reads tokens, since a static may also stand in a function or in `lazy_static!`.
fn changing_statics(file: &File, index: &Index<'_>) -> Vec<String> {
    let mut tokens = Vec::new();
    visit_leaves(file.syntax.to_token_stream(), &mut |_, token| {
        tokens.extend(token.map(|token| token.to_string()));
    });
    let mut names = Vec::new();
    for (position, pair) in tokens.windows(2).enumerate() {
        let is_lifetime = pair[0] == "'";
        if pair[1] != "static" || is_lifetime {
            continue;
        }
        let rest = tokens[position + pair.len()..].iter();
        let mut declaration = rest.take_while(|token| *token != "=");
        let can_change = declaration
            .clone()
            .any(|word| SIGNS_OF_CHANGE.contains(&word.as_str()) || index.is_stateful(word, file));
        if can_change {
            names.extend(
                declaration
                    .find(|word| *word != "mut" && *word != "ref")
                    .cloned(),
            );
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    #[test]
    fn a_static_that_can_change_is_followed_through_its_callers() {
        let files = [sample_file(
            "use x::y; static TABLE: LazyLock<&'static str> = f();
             lazy_static! { static ref RATE: Mutex<u8> = g(); }
             fn rate() { RATE.lock() } fn tax() { rate() } fn name() { TABLE.len() }
             fn count() { static mut COUNT: u8 = 0; }",
        )];

        let globals = Globals::of(&files, &Index::of(&files));

        assert_eq!(
            ["tax()", "count()", "name()"].map(|code| globals.may_be_used_by(code)),
            [true, true, false]
        );
    }
}
