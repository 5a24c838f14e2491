//! Recognises new names, and spells earlier code with them.
//!
//! A rename then makes no difference between two versions. And code that a revert brings back
//! compiles beside the rest of today's code.

use super::items::Item;
use super::words::Word;
use similar::{Algorithm, DiffTag};
use std::ops::Range;

#[derive(Clone)]
pub struct Rename {
    pub from: String,
    pub to: String,
    /// For a variable, its function. Any other name is replaced everywhere.
    scope: Option<Scope>,
}

/// Where a function stands in each version of its item.
#[derive(Clone)]
struct Scope {
    earlier: Range<usize>,
    today: Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Version {
    Earlier,
    Today,
}

impl Rename {
    pub fn everywhere(from: &str, to: &str) -> Rename {
        Rename {
            from: from.to_owned(),
            to: to.to_owned(),
            scope: None,
        }
    }

    pub fn is_of_variable(&self) -> bool {
        self.scope.is_some()
    }

    /// Whether the word at this index could be the thing that was renamed.
    fn may_apply(&self, words: &[Word], index: usize, version: Version) -> bool {
        let Some(scope) = &self.scope else {
            return true;
        };
        let function = match version {
            Version::Earlier => &scope.earlier,
            Version::Today => &scope.today,
        };
        let is_dot = |back: usize| index >= back && words[index - back].text == ".";
        let is_field = is_dot(1) && !is_dot(2);
        function.contains(&words[index].start) && !is_field
    }

    /// The word with the new name, also where a format string captures it, as in `"{total:>8}"`.
    fn applied_to(&self, word: &str) -> String {
        if word == self.from {
            return self.to.clone();
        }
        let mut word = word.to_owned();
        for ending in ['}', ':'] {
            let capture = |name: &str| format!("{{{name}{ending}");
            word = word.replace(&capture(&self.from), &capture(&self.to));
        }
        word
    }
}

/// The names that have taken the place of others, in two lists of declarations.
pub fn between(earlier: &[String], today: &[String]) -> Vec<Rename> {
    let mut renames = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Myers, earlier, today) {
        let old_names = &earlier[change.old_range()];
        let new_names = &today[change.new_range()];
        if change.tag() != DiffTag::Replace || old_names.len() != new_names.len() {
            continue;
        }
        for (from, to) in old_names.iter().zip(new_names) {
            if !today.contains(from) && !earlier.contains(to) {
                renames.push(Rename::everywhere(from, to));
            }
        }
    }
    renames
}

/// The variables that have a new name in the functions of an item.
pub fn of_variables(earlier: &Item, today: &Item) -> Vec<Rename> {
    let mut renames = Vec::new();
    for (index, new) in today.functions.iter().enumerate() {
        let namesake = earlier.functions.iter().find(|old| old.name == new.name);
        let Some(old) = namesake.or(earlier.functions.get(index)) else {
            continue;
        };
        for mut rename in between(&old.variables, &new.variables) {
            rename.scope = Some(Scope {
                earlier: old.range.clone(),
                today: new.range.clone(),
            });
            renames.push(rename);
        }
    }
    renames
}

/// The same words, each with its new name.
pub fn respelled(words: &[Word], renames: &[Rename], version: Version) -> Vec<Word> {
    let mut respelled = words.to_vec();
    for (index, word) in respelled.iter_mut().enumerate() {
        for rename in renames {
            if word.text.contains(&rename.from) && rename.may_apply(words, index, version) {
                word.text = rename.applied_to(&word.text);
            }
        }
    }
    respelled
}

/// Shortens each `name: name` to `name`. A rename often turns one form into the other.
pub fn with_field_shorthand(words: Vec<Word>) -> Vec<Word> {
    let mut shortened: Vec<Word> = Vec::new();
    for word in words {
        match shortened.as_slice() {
            [.., field, colon] if colon.text == ":" && field.text == word.text => {
                shortened.pop();
            }
            _ => shortened.push(word),
        }
    }
    shortened
}
