//! Makes the hunks of a text that has two versions: an item, or a file that has no items.

use super::differences::{self, Difference, Side, Undo};
use super::items::Item;
use super::renames::{self, Rename, Version};
use super::words::{self, Language};
use super::{EarlierBody, Hunk, Role, writes};
use crate::model::text::Lines;
use crate::source::logic::Logic;
use crate::source::syntax;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::visit::Visit;

/// The hunks of a file that is not made of Rust items. Every line with a word in it holds logic.
pub fn of_file(path: &str, earlier: &str, today: &str) -> Vec<Hunk> {
    let language = Language::of_file(path);
    let comparison = Comparison {
        language,
        earlier: Side {
            text: earlier,
            words: language.words(earlier),
        },
        today: Side {
            text: today,
            words: language.words(today),
        },
    };
    let earlier_logic = lines_with_words(&comparison.earlier);
    let todays_logic = lines_with_words(&comparison.today);

    let mut hunks = Vec::new();
    for difference in differences::between(&comparison.earlier, &comparison.today) {
        let earlier_text = earlier[difference.earlier.clone()].to_owned();
        let mut hunk = comparison.hunk(&difference, earlier_text);
        comparison.find_logic(&mut hunk, &difference, &earlier_logic, &todays_logic);
        hunk.file = path.to_owned();
        hunks.push(hunk);
    }
    hunks
}

/// The hunks of an item, with offsets and lines that count from the item's start. `renames` are
/// the new names of other things.
pub fn of_item(earlier: &Item, today: &Item, renames: &[Rename]) -> Vec<Hunk> {
    if earlier.text == today.text {
        return Vec::new();
    }
    let mut renames = renames.to_vec();
    renames.extend(renames::of_variables(earlier, today));
    let comparison = Comparison {
        language: Language::Rust,
        earlier: side_with_new_names(earlier, &renames, Version::Earlier),
        today: side_with_new_names(today, &renames, Version::Today),
    };
    // A name that today's item still has is also that of something else, which must keep it.
    let todays_words = Language::Rust.words(&today.text);
    let is_still_used = |name: &str| todays_words.iter().any(|word| word.text == name);
    renames.retain(|rename| rename.is_of_variable() || !is_still_used(&rename.from));

    let undo = |difference: &Difference| Undo {
        range: difference.today.clone(),
        earlier: text_with_new_names(earlier, &difference.earlier, &renames),
    };
    let parses = |difference: &Difference| {
        let undone = undo(difference).applied_to(&today.text);
        syntax::parse_fragment::<syn::Item>(&undone).is_ok()
    };
    let all = differences::between(&comparison.earlier, &comparison.today);
    let earlier_logic = Logic::of(&earlier.text);
    let todays_logic = Logic::of(&today.text);

    let mut hunks = Vec::new();
    for difference in differences::join_until(all, parses) {
        let mut hunk = comparison.hunk(&difference, undo(&difference).earlier);
        comparison.find_logic(&mut hunk, &difference, &earlier_logic, &todays_logic);
        hunk.earlier_body = earlier_body(today, &hunk.undo);
        hunks.push(hunk);
    }
    hunks
}

struct Comparison<'a> {
    language: Language,
    earlier: Side<'a>,
    today: Side<'a>,
}

impl Comparison<'_> {
    fn hunk(&self, difference: &Difference, earlier_text: String) -> Hunk {
        let old_words = self.earlier.texts_in(&difference.earlier);
        let new_words = self.today.texts_in(&difference.today);
        let whole_lines = Undo {
            range: difference.today.clone(),
            earlier: earlier_text,
        };
        let may_widen_write = writes::may_be_widened_by(&whole_lines, self.today.text);
        Hunk {
            undo: self.without_outer_space(whole_lines.trimmed(self.today.text)),
            role: Role::Change,
            may_widen_write,
            item: 0..self.today.text.len(),
            print: format!("{}→{}", new_words.join(" "), old_words.join(" ")),
            removed_names: names_only_in(&old_words, &new_words),
            added_names: names_only_in(&new_words, &old_words),
            ..Hunk::default()
        }
    }

    /// Added lines are marked from their first word to their last, unless the space around them
    /// has a meaning, as it has in a string.
    fn without_outer_space(&self, undo: Undo) -> Undo {
        let text = self.today.text;
        let added = &text[undo.range.clone()];
        if !undo.earlier.is_empty() || added.trim().is_empty() {
            return undo;
        }
        let start = undo.range.end - added.trim_start().len();
        let narrower = Undo {
            range: start..start + added.trim().len(),
            earlier: String::new(),
        };
        let exact_words = self.language.words(&undo.applied_to(text));
        let narrower_words = self.language.words(&narrower.applied_to(text));
        if words::texts(&exact_words) == words::texts(&narrower_words) {
            narrower
        } else {
            undo
        }
    }

    /// Records which of the hunk's lines hold logic, and whether it has removed some.
    fn find_logic(&self, hunk: &mut Hunk, difference: &Difference, earlier: &Logic, today: &Logic) {
        let old_lines = lines_of_words(&self.earlier, &difference.earlier);
        let new_lines = lines_of_words(&self.today, &difference.today);
        let old_logic = &old_lines & &earlier.lines;
        let mut new_logic = &new_lines & &today.lines;
        // To hand on another variable than before is a change of logic too.
        if new_logic.is_empty() && !old_lines.is_empty() {
            new_logic = &new_lines & &today.lines_with_names;
        }

        let old_length = self.earlier.words_in(&difference.earlier).len();
        let new_length = self.today.words_in(&difference.today).len();
        let removes_names =
            new_lines.is_empty() && !old_lines.is_disjoint(&earlier.lines_with_names);
        hunk.removes_logic =
            removes_names || (old_logic.len() > new_logic.len() && old_length > new_length);
        hunk.lines_with_logic = new_logic;
    }
}

fn side_with_new_names<'a>(item: &'a Item, renames: &[Rename], version: Version) -> Side<'a> {
    let words = renames::respelled(&Language::Rust.words(&item.text), renames, version);
    Side {
        text: &item.text,
        words: renames::with_field_shorthand(words),
    }
}

/// A part of an earlier item's text, spelled with today's names.
pub fn text_with_new_names(item: &Item, range: &Range<usize>, renames: &[Rename]) -> String {
    let written = Language::Rust.words(&item.text);
    let respelled = renames::respelled(&written, renames, Version::Earlier);
    let mut text = item.text[range.clone()].to_owned();
    for (old, new) in written.iter().zip(&respelled).rev() {
        if old.text != new.text && range.contains(&old.start) {
            let start = old.start - range.start;
            text.replace_range(start..start + old.text.len(), &new.text);
        }
    }
    text
}

fn names_only_in(ours: &[&str], theirs: &[&str]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for word in ours {
        if word.starts_with(words::is_in_name) && !theirs.contains(word) {
            names.insert((*word).to_owned());
        }
    }
    names
}

/// The numbers of the lines within these bytes that have a word.
fn lines_of_words(side: &Side<'_>, range: &Range<usize>) -> BTreeSet<usize> {
    let lines = Lines::new(side.text);
    let words = side.words_in(range).iter();
    words.map(|word| lines.position(word.start).line).collect()
}

fn lines_with_words(side: &Side<'_>) -> Logic {
    let lines = Lines::new(side.text);
    let mut logic = Logic::default();
    for word in &side.words {
        if word.text.contains(words::is_in_name) {
            logic.lines.insert(lines.position(word.start).line);
        }
    }
    logic
}

/// The body of the function around an edit with that edit made, if a copy of it can stand for the
/// plain edit. A copy cannot if either version holds an item, since it would see today's items too.
fn earlier_body(item: &Item, undo: &Undo) -> Option<EarlierBody> {
    let mut bodies = item.functions.iter().map(|function| &function.body);
    let body = bodies.find(|body| body.start < undo.range.start && undo.range.end < body.end)?;
    let in_body = Undo {
        range: undo.range.start - body.start..undo.range.end - body.start,
        earlier: undo.earlier.clone(),
    };
    let todays_block = &item.text[body.clone()];
    let earlier_block = in_body.applied_to(todays_block);
    if !is_block_without_items(todays_block) || !is_block_without_items(&earlier_block) {
        return None;
    }
    Some(EarlierBody {
        range: body.clone(),
        statements: earlier_block[1..earlier_block.len() - 1].replace("\r\n", "\n"),
    })
}

fn is_block_without_items(code: &str) -> bool {
    struct ItemFinder {
        has_found: bool,
    }
    impl Visit<'_> for ItemFinder {
        fn visit_item(&mut self, _: &syn::Item) {
            self.has_found = true;
        }
    }
    let Ok(block) = syntax::parse_fragment::<syn::Block>(code) else {
        return false;
    };
    let mut finder = ItemFinder { has_found: false };
    finder.visit_block(&block);
    !finder.has_found
}
