//! Names a function by its content, so that what a build has shown of it holds until it is edited.

use crate::instrument::change::{start, Point};
use crate::instrument::compiler;
use proc_macro2::{Ident, Span};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Where each name is defined in a file, in order. `$` stands for the names that templates are given.
type Definitions = BTreeMap<String, Vec<Point>>;

/// How many namesakes the file defines up to this code. It tells apart functions that are alike in every token,
/// whichever of them a build leaves out, and no edit of other code changes it.
pub fn ordinal(name: &Ident, code: Span) -> usize {
    static READ: Mutex<BTreeMap<PathBuf, Definitions>> = Mutex::new(BTreeMap::new());
    let Some(file) = compiler::file(code) else {
        return 0;
    };
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    let definitions = read
        .entry(file)
        .or_insert_with_key(|file| definitions(file));
    let before = |name: &str| {
        definitions
            .get(name)
            .map_or(0, |all| all.partition_point(|at| *at < start(code)))
    };
    before(name.to_string().trim_start_matches("r#")) + before("$")
}

fn definitions(file: &Path) -> Definitions {
    let mut found = Definitions::new();
    let mut is_name = false;
    for (index, line) in std::fs::read_to_string(file)
        .unwrap_or_default()
        .lines()
        .enumerate()
    {
        let mut column = 1;
        for word in
            line.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '$')
        {
            let at = (index + 1, column);
            column += word.chars().count() + 1;
            if ["", "r", "mut"].contains(&word) {
                continue;
            }
            if std::mem::replace(&mut is_name, ["fn", "const", "static"].contains(&word)) {
                found
                    .entry(if word.starts_with('$') { "$" } else { word }.to_owned())
                    .or_default()
                    .push(Point::from(at));
            }
        }
    }
    found
}

/// Only the expansions of one template can have the same content. They are told apart by their order, which does
/// no harm, since a mutant of a template is switched on in them all.
pub fn key(content: impl Hash) -> u64 {
    static TIMES_SEEN: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    let mut seen = TIMES_SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let times = seen.entry(hasher.finish()).or_default();
    *times += 1;
    times.hash(&mut hasher);
    hasher.finish()
}
