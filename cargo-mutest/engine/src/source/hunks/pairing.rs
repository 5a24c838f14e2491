//! Finds the earlier version of each of today's items, also where it has moved or has a new name.

use super::items::{Item, Kind};
use super::renames::{self, Rename};
use super::words::{self, Language};
use std::collections::{BTreeSet, HashSet};

/// The share of their words that two items must have in common, for one to be the other under a new
/// name or in another file.
const LEAST_SIMILARITY: f64 = 0.7;

/// The items of all the changed files, before the change and today.
pub struct Pairing<'a> {
    pub earlier: &'a [Item],
    pub today: &'a [Item],
    /// For each of today's items, the index of its earlier version. An added item has none.
    pub origins: Vec<Option<usize>>,
    /// For each earlier item, the index of today's version. A removed item has none.
    pub successors: Vec<Option<usize>>,
    /// The items, fields and variants that have a new name.
    pub renames: Vec<Rename>,
}

impl<'a> Pairing<'a> {
    pub fn new(earlier: &'a [Item], today: &'a [Item]) -> Pairing<'a> {
        let mut pairing = Pairing {
            earlier,
            today,
            origins: vec![None; today.len()],
            successors: vec![None; earlier.len()],
            renames: Vec::new(),
        };
        let names = DeclaredNames {
            earlier: names_declared_by(earlier),
            today: names_declared_by(today),
        };
        pairing.pair(|old, new| old.file == new.file && old.key == new.key && old.text == new.text);
        pairing.pair(|old, new| old.file == new.file && old.key == new.key);
        pairing.pair(|old, new| can_move(new) && old.name == new.name && are_similar(old, new));
        pairing.pair(|old, new| {
            let may_be_renamed = match new.kind {
                Kind::TraitImpl => true,
                kind => kind.declares_name() && names.allow_rename(&old.name, &new.name),
            };
            old.file == new.file && may_be_renamed && are_similar(old, new)
        });
        pairing.collect_renames(&names);
        pairing
    }

    /// Pairs each item that is still single with the first single item of its kind that fits.
    fn pair(&mut self, fits: impl Fn(&Item, &Item) -> bool) {
        for (new_index, new) in self.today.iter().enumerate() {
            if self.origins[new_index].is_some() {
                continue;
            }
            let found = (0..self.earlier.len()).find(|&old_index| {
                let old = &self.earlier[old_index];
                self.successors[old_index].is_none() && old.kind == new.kind && fits(old, new)
            });
            if let Some(old_index) = found {
                self.origins[new_index] = Some(old_index);
                self.successors[old_index] = Some(new_index);
            }
        }
    }

    fn collect_renames(&mut self, names: &DeclaredNames<'_>) {
        for (new, origin) in self.today.iter().zip(&self.origins) {
            let Some(old_index) = *origin else {
                continue;
            };
            let old = &self.earlier[old_index];
            let mut found = renames::between(&old.members, &new.members);
            if new.kind.declares_name() {
                found.push(Rename::everywhere(&old.name, &new.name));
            }
            found.retain(|rename| names.allow_rename(&rename.from, &rename.to));
            self.renames.extend(found);
        }
    }
}

/// The names that the changed files declare.
struct DeclaredNames<'a> {
    earlier: HashSet<&'a str>,
    today: HashSet<&'a str>,
}

impl DeclaredNames<'_> {
    /// If either name is declared on both sides, then to write one for the other may well change
    /// what the code does.
    fn allow_rename(&self, from: &str, to: &str) -> bool {
        !self.today.contains(from) && !self.earlier.contains(to)
    }
}

fn names_declared_by(items: &[Item]) -> HashSet<&str> {
    let mut names = HashSet::new();
    for item in items.iter().filter(|item| item.kind.declares_name()) {
        names.insert(item.name.as_str());
        names.extend(item.members.iter().map(String::as_str));
    }
    names
}

fn can_move(item: &Item) -> bool {
    !matches!(item.kind, Kind::Import | Kind::ImplHeader | Kind::Module)
}

fn are_similar(one: &Item, other: &Item) -> bool {
    let ours = vocabulary(one);
    let theirs = vocabulary(other);
    let shared = 2 * ours.intersection(&theirs).count();
    let shares_words = shared as f64 >= LEAST_SIMILARITY * (ours.len() + theirs.len()) as f64;
    shares_words || punctuation(one) == punctuation(other)
}

/// The signs of an item, which stay the same however many of its names change. Colons do not count,
/// since a rename may turn `total: sum` into `total`.
fn punctuation(item: &Item) -> Vec<String> {
    let all = Language::Rust.words(&item.text).into_iter();
    all.map(|word| word.text)
        .filter(|text| !text.contains(words::is_in_name) && text != ":")
        .collect()
}

/// The names and literals in an item, without its own name.
fn vocabulary(item: &Item) -> BTreeSet<String> {
    let all = Language::Rust.words(&item.text).into_iter();
    all.map(|word| word.text)
        .filter(|text| text.contains(words::is_in_name) && *text != item.name)
        .collect()
}
