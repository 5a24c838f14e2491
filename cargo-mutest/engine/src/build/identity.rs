//! Gives each listed edit its id, and the context that tells it from equal edits.

use crate::model::context::Context;
use crate::os::files;
use std::collections::HashMap;
use std::ops::Range;

/// Of every edit listed, whether chosen or not.
#[derive(Default)]
pub struct Identities {
    /// By id, the digests of the edit and of its statement.
    known: HashMap<String, [String; 2]>,
    /// By the digest of an edit, and by that with its statement's.
    counts: HashMap<String, usize>,
}

impl Identities {
    /// `edit` says what changes in which function. Equal edits must come in the order of the source.
    pub fn add(&mut self, edit: &str, source: &str, range: &Range<usize>) -> String {
        let short = |text: &str| files::digest(text)[..10].to_owned();
        let digests = [short(edit), short(&statement(source, range))];
        *self.counts.entry(digests.concat()).or_default() += 1;
        let times = self.counts.entry(digests[0].clone()).or_default();
        let id = short(&format!("{edit}\n{times}"));
        *times += 1;
        self.known.insert(id.clone(), digests);
        id
    }

    /// Once all the edits of its file are in.
    pub fn context(&self, id: &str) -> Context {
        let digests = &self.known[id];
        Context {
            edit: digests[0].clone(),
            statement: digests[1].clone(),
            equal_edits: self.counts[&digests[0]],
            equal_statements: self.counts[&digests.concat()],
        }
    }

    /// Whether some edit may be the one that had this id and context.
    pub fn may_have(&self, id: &str, context: Option<&Context>) -> bool {
        match context {
            None => self.known.contains_key(id),
            // Where the number of equal edits holds, one of them may be this one in a reworded statement.
            Some(then) => {
                self.counts
                    .contains_key(&[&*then.edit, &then.statement].concat())
                    || self
                        .counts
                        .get(&then.edit)
                        .is_some_and(|&count| count >= then.equal_edits)
            }
        }
    }
}

/// The statement, arm or field around the range, less what a formatter adds and removes.
fn statement(source: &str, range: &Range<usize>) -> String {
    let is_end = |(at, letter): &(usize, char)| match letter {
        ',' => source[at + 1..].starts_with(['\r', '\n']),
        _ => ";{}".contains(*letter),
    };
    let start = source[..range.start]
        .char_indices()
        .rfind(is_end)
        .map_or(0, |(at, _)| at + 1);
    let after = source[range.start..]
        .char_indices()
        .map(|(at, letter)| (range.start + at, letter));
    let end = after
        .skip_while(|(at, _)| at + 1 < range.end)
        .find(is_end)
        .map_or(source.len(), |(at, _)| at);
    let lines = source[start..end]
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    lines
        .flat_map(str::chars)
        .filter(|&letter| !letter.is_whitespace() && letter != ',')
        .collect()
}
