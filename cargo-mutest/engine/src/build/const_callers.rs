//! Takes the `const` off the functions that call an instrumented `const fn`.
//!
//! A function with switches is not `const`, so no `const fn` may call it. A caller that has
//! switches of its own loses the keyword in the macro. Any other caller loses it here, in the text
//! of the copy, and gets it back if it turns out to run at compile time.

use crate::source::const_fns;
use mutest_protocol::listing::Point;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ConstCallers {
    /// By path from the workspace root, and then by position among that file's `const fn`s.
    files: BTreeMap<String, BTreeMap<usize, Caller>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caller {
    /// Its name with that of its type, such as `Size::half`.
    pub name: String,
    /// It is called at compile time, and so keeps its `const`.
    pub is_needed: bool,
}

impl ConstCallers {
    /// The caller at this position among the `const fn`s of a file. A new one loses its `const`.
    pub fn add(&mut self, path: &str, position: usize, name: String) -> &Caller {
        let callers = self.files.entry(path.to_owned()).or_default();
        let is_needed = false;
        callers
            .entry(position)
            .or_insert(Caller { name, is_needed })
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Caller> {
        self.files.values_mut().flat_map(BTreeMap::values_mut)
    }

    pub fn count(&self) -> usize {
        self.files.values().map(BTreeMap::len).sum()
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    /// Puts spaces in place of the keywords in a file's text, so that no position moves. Returns
    /// where the `fn` of each such function stands.
    pub fn remove_keywords(&self, path: &str, text: &mut String) -> Vec<Point> {
        let Some(callers) = self.files.get(path) else {
            return Vec::new();
        };
        let mut positions = Vec::new();
        for (index, function) in const_fns::find(text).into_iter().enumerate() {
            if callers.get(&index).is_some_and(|caller| !caller.is_needed) {
                let spaces = " ".repeat(function.keyword.len());
                text.replace_range(function.keyword, &spaces);
                positions.push(function.position);
            }
        }
        positions
    }
}
