//! Gives each function a key that follows from its content. What a build has shown of a function
//! is stored under that key, and so holds until the function is edited.

use crate::instrument::compiler;
use mutest_protocol::listing::Point;
use proc_macro2::{Ident, Span};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// Stands for each name that a `macro_rules!` template is given, as in `fn $name`.
const TEMPLATE_NAME: &str = "$";

/// Makes the keys of one crate.
#[derive(Default)]
pub struct Identities {
    /// The source files that have been read so far.
    definitions: Mutex<BTreeMap<PathBuf, Definitions>>,
    /// How many keys have been made for each content, by the hash of the content.
    times_seen: Mutex<BTreeMap<u64, u64>>,
}

impl Identities {
    /// How many functions and constants of this name the file defines up to `code`.
    ///
    /// The number tells apart functions that are alike in every token, whichever of them `cfg`
    /// leaves out of a build. No edit of other code changes it.
    pub fn ordinal(&self, name: &Ident, code: Span) -> usize {
        let Some(file) = compiler::file(code) else {
            return 0;
        };
        let mut by_file = self
            .definitions
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let definitions = by_file.entry(file).or_insert_with_key(|file| {
            let text = std::fs::read_to_string(file).unwrap_or_default();
            Definitions::in_text(&text)
        });
        let name = name.to_string();
        let position = compiler::start(code);
        definitions.count_before(name.trim_start_matches("r#"), position)
            + definitions.count_before(TEMPLATE_NAME, position)
    }

    /// A key for `content` that no other function of the crate has.
    ///
    /// Only the expansions of one template can have the same content. They are told apart by
    /// their order, which does no harm, since a mutant of a template is switched on in them all.
    pub fn key(&self, content: &impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        let mut times_seen = self
            .times_seen
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let times = times_seen.entry(hasher.finish()).or_default();
        *times += 1;
        times.hash(&mut hasher);
        hasher.finish()
    }
}

/// Where one file defines its functions, constants and statics.
struct Definitions {
    /// By name, in the order of the file.
    positions: BTreeMap<String, Vec<Point>>,
}

impl Definitions {
    /// Takes each word after `fn`, `const` or `static` for a definition. That also counts words in
    /// comments and strings, which is harmless, since they count the same in every build.
    fn in_text(text: &str) -> Definitions {
        let is_separator = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$');
        let mut positions: BTreeMap<String, Vec<Point>> = BTreeMap::new();
        let mut follows_keyword = false;
        for (index, line) in text.lines().enumerate() {
            let mut column = 1;
            for word in line.split(is_separator) {
                let position = Point {
                    line: index + 1,
                    column,
                };
                column += word.chars().count() + 1;
                // The name is still to come in `fn r#type` and in `static mut COUNT`.
                if ["", "r", "mut"].contains(&word) {
                    continue;
                }
                if follows_keyword {
                    let name = if word.starts_with('$') {
                        TEMPLATE_NAME
                    } else {
                        word
                    };
                    positions.entry(name.to_owned()).or_default().push(position);
                }
                follows_keyword = ["fn", "const", "static"].contains(&word);
            }
        }
        Definitions { positions }
    }

    fn count_before(&self, name: &str, position: Point) -> usize {
        match self.positions.get(name) {
            Some(positions) => positions.partition_point(|defined| *defined < position),
            None => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_earlier_definitions_of_the_name_are_counted() {
        let text = "fn f() { f() }\nstatic mut f: u8 = 0;\nconst fn r#f() {}\nfn $name() {}";
        let definitions = Definitions::in_text(text);
        let before_line = |name, line| definitions.count_before(name, Point { line, column: 1 });
        assert_eq!(before_line("f", 2), 1);
        assert_eq!(before_line("f", 4), 3);
        assert_eq!(before_line(TEMPLATE_NAME, 5), 1);
    }

    #[test]
    fn keys_differ_within_a_build_and_repeat_in_the_next() {
        let build = Identities::default();
        let first = build.key(&"content");
        assert_ne!(build.key(&"content"), first);
        assert_eq!(Identities::default().key(&"content"), first);
    }
}
