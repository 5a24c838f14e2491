//! Makes the hunks of the changed files, from the two versions of each.

use super::differences::Undo;
use super::items::{self, Item, Kind};
use super::pairing::Pairing;
use super::words::{self, Language};
use super::{Hunk, Role, edited};
use crate::model::text::Lines;
use crate::source::logic::Logic;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The two versions of a file. A version that does not exist is empty.
#[derive(Default)]
pub struct Versions {
    pub earlier: String,
    pub today: String,
}

/// The hunks of these files, in the order of the source. `changed_tests` is the text of the changed
/// files that hold only test code.
pub fn hunks(files: &BTreeMap<String, Versions>, changed_tests: &str) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    let mut earlier_items = Vec::new();
    let mut todays_items = Vec::new();
    let mut mentions = HashMap::new();
    count_names(changed_tests, &mut mentions);
    for (path, file) in files {
        if Language::of_file(path) == Language::Rust
            && let Some(earlier) = items::of_file(path, &file.earlier)
            && let Some(today) = items::of_file(path, &file.today)
        {
            earlier_items.extend(earlier);
            todays_items.extend(today);
            count_names(&file.today, &mut mentions);
        } else {
            hunks.extend(edited::of_file(path, &file.earlier, &file.today));
        }
    }
    let items = ItemComparison {
        files,
        pairing: Pairing::new(&earlier_items, &todays_items),
        mentions,
    };
    hunks.extend(items.hunks());
    hunks.sort_by_key(|hunk| {
        (
            hunk.file.clone(),
            hunk.undo.range.start,
            hunk.undo.range.end,
        )
    });
    hunks
}

fn count_names<'a>(text: &'a str, counts: &mut HashMap<&'a str, usize>) {
    for name in words::names_in(text) {
        *counts.entry(name).or_default() += 1;
    }
}

struct ItemComparison<'a> {
    files: &'a BTreeMap<String, Versions>,
    pairing: Pairing<'a>,
    /// How often each name stands in today's changed files.
    mentions: HashMap<&'a str, usize>,
}

impl ItemComparison<'_> {
    fn hunks(&self) -> Vec<Hunk> {
        let pairing = &self.pairing;
        let mut hunks = Vec::new();
        for (item, origin) in pairing.today.iter().zip(&pairing.origins) {
            let in_item = match *origin {
                Some(_) if item.kind == Kind::Import => Vec::new(),
                Some(index) => edited::of_item(&pairing.earlier[index], item, &pairing.renames),
                None if is_header(item) => Vec::new(),
                None => vec![self.added(item)],
            };
            hunks.extend(in_item.into_iter().map(|hunk| self.placed(hunk, item)));
        }
        for (index, item) in pairing.earlier.iter().enumerate() {
            if pairing.successors[index].is_none() && !is_header(item) {
                hunks.extend(self.removed(index));
            }
        }
        hunks
    }

    /// Makes a hunk's offsets and lines count from the start of its item's file.
    fn placed(&self, mut hunk: Hunk, item: &Item) -> Hunk {
        let offset = item.range.start;
        let lines = Lines::new(&self.files[&item.file].today);
        let lines_before = lines.position(offset).line - 1;
        let in_item = hunk.lines_with_logic.iter();
        hunk.lines_with_logic = in_item.map(|line| line + lines_before).collect();
        hunk.undo.range = hunk.undo.range.start + offset..hunk.undo.range.end + offset;
        if let Some(body) = &mut hunk.earlier_body {
            body.range = body.range.start + offset..body.range.end + offset;
        }
        hunk.file = item.file.clone();
        hunk.item = item.range.clone();
        hunk.function = item.name.clone();
        hunk
    }

    /// The hunk of a new item. If other code names the item, then it takes effect through the
    /// hunks of that code, and is not undone by itself.
    fn added(&self, item: &Item) -> Hunk {
        let is_named_elsewhere = || {
            let own = words::names_in(&item.text).filter(|name| *name == item.name);
            let all = self.mentions.get(item.name.as_str()).copied();
            all.unwrap_or(0) > own.count()
        };
        let role = match item.kind {
            Kind::Import => Role::Support,
            Kind::TraitImpl if self.is_added_type(&item.name) => Role::NewItem,
            kind if kind.declares_name() && is_named_elsewhere() => Role::NewItem,
            _ => Role::Change,
        };
        Hunk {
            undo: Undo {
                range: 0..item.text.len(),
                earlier: String::new(),
            },
            role,
            print: format!("{}→", print(item)),
            lines_with_logic: Logic::of(&item.text).lines,
            added_names: names_of(item),
            ..Hunk::default()
        }
    }

    /// The hunk that brings back a removed item, if its module still exists. Nothing names that
    /// item any more, so it matters by itself only if it needs no name to take effect.
    fn removed(&self, index: usize) -> Option<Hunk> {
        let item = &self.pairing.earlier[index];
        let offset = self.place_for(index)?;
        let is_change = match item.kind {
            Kind::TraitImpl => !self.is_removed_type(&item.name),
            kind => kind == Kind::Other,
        };
        let whole = 0..item.text.len();
        let mut text = edited::text_with_new_names(item, &whole, &self.pairing.renames);
        if let Some(owner) = &item.owner {
            text = format!("{}{{ {text} }}", owner.header);
        }
        Some(Hunk {
            file: item.file.clone(),
            undo: Undo {
                range: offset..offset,
                earlier: format!(" {text} "),
            },
            role: if is_change {
                Role::Change
            } else {
                Role::Support
            },
            item: offset..offset,
            function: item.name.clone(),
            print: format!("→{}", print(item)),
            removes_logic: is_change && !Logic::of(&item.text).lines.is_empty(),
            removed_names: names_of(item),
            ..Hunk::default()
        })
    }

    /// The offset in today's file at which a removed item stood: after the last item before it that
    /// has stayed, or else before the first item of its module.
    fn place_for(&self, index: usize) -> Option<usize> {
        let pairing = &self.pairing;
        let removed = &pairing.earlier[index];
        let is_beside = |item: &&Item| item.file == removed.file && item.modules == removed.modules;
        let successors = pairing.successors[..index].iter().flatten();
        let stayed = successors.map(|&successor| &pairing.today[successor]);
        let mut stayed_beside = stayed.filter(is_beside);
        if let Some(previous) = stayed_beside.rfind(|item| item.kind != Kind::Module) {
            return Some(previous.outer_range().end);
        }
        let first = pairing.today.iter().find(is_beside)?;
        Some(first.outer_range().start)
    }

    fn is_added_type(&self, name: &str) -> bool {
        has_single_type(self.pairing.today, &self.pairing.origins, name)
    }

    fn is_removed_type(&self, name: &str) -> bool {
        has_single_type(self.pairing.earlier, &self.pairing.successors, name)
    }
}

/// Whether a type of this name is among the items that have no partner in the other version.
fn has_single_type(items: &[Item], partners: &[Option<usize>], name: &str) -> bool {
    let mut with_partners = items.iter().zip(partners);
    with_partners
        .any(|(item, partner)| partner.is_none() && item.kind == Kind::Type && item.name == name)
}

/// The items of a module or an `impl` are compared one by one, so its header is never added or
/// removed by itself.
fn is_header(item: &Item) -> bool {
    matches!(item.kind, Kind::Module | Kind::ImplHeader)
}

fn print(item: &Item) -> String {
    words::texts(&Language::Rust.words(&item.text)).join(" ")
}

/// The names by which a compiler error may refer to an item.
fn names_of(item: &Item) -> BTreeSet<String> {
    if item.kind == Kind::Import {
        return words::names_in(&item.text).map(str::to_owned).collect();
    }
    BTreeSet::from([item.name.clone()])
}
