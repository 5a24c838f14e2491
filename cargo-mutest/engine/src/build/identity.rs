//! Gives each listed edit its id, and the context that distinguishes it from equal edits.
//!
//! Two edits are equal if they make the same change in the same function, as when `a + 1` is
//! written twice. Their ids differ only by their order, so the statement around each is kept too.
//! Users store ids and contexts, so what goes into the digests must not change.

use crate::model::context::Context;
use crate::os::files;
use std::collections::HashMap;
use std::ops::Range;

/// The number of hexadecimal digits in an id, and in each digest of a context.
const DIGITS: usize = 10;

/// The identities of all the edits that were listed, whether they were chosen or not.
#[derive(Default)]
pub struct Identities {
    by_id: HashMap<String, Digests>,
    /// By the digest of an edit, how many equal edits there are.
    equal_edits: HashMap<String, usize>,
    /// How many equal edits there are in equal statements.
    equal_statements: HashMap<Digests, usize>,
}

/// The digests of an edit and of the statement around it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Digests {
    edit: String,
    statement: String,
}

impl Identities {
    /// Adds the edit at this range of the source, and returns its id. `edit` says what changes in
    /// which function. Equal edits must be added in the order of the source.
    pub fn add(&mut self, edit: &str, source: &str, range: &Range<usize>) -> String {
        let digests = Digests {
            edit: short_digest(edit),
            statement: short_digest(&statement_around(source, range)),
        };
        let earlier = self.equal_edits.entry(digests.edit.clone()).or_default();
        let id = short_digest(&format!("{edit}\n{earlier}"));
        *earlier += 1;
        *self.equal_statements.entry(digests.clone()).or_default() += 1;
        self.by_id.insert(id.clone(), digests);
        id
    }

    /// The context of an edit. It is final once all the edits of that file have been added.
    pub fn context(&self, id: &str) -> Context {
        let digests = &self.by_id[id];
        Context {
            edit: digests.edit.clone(),
            statement: digests.statement.clone(),
            equal_edits: self.equal_edits[&digests.edit],
            equal_statements: self.equal_statements[digests],
        }
    }

    /// Whether some edit may be the one that had this id and context in an earlier run.
    pub fn may_have(&self, id: &str, context: Option<&Context>) -> bool {
        let Some(earlier) = context else {
            return self.by_id.contains_key(id);
        };
        let digests = Digests {
            edit: earlier.edit.clone(),
            statement: earlier.statement.clone(),
        };
        if self.equal_statements.contains_key(&digests) {
            return true;
        }
        // If there are no fewer equal edits than before, the statement may only have been reworded.
        let count = self.equal_edits.get(&earlier.edit);
        count.is_some_and(|&count| count >= earlier.equal_edits)
    }
}

fn short_digest(text: &str) -> String {
    files::digest(text)[..DIGITS].to_owned()
}

/// The statement, arm or field around the range, without comments and without the spaces and
/// commas that a formatter adds and removes.
fn statement_around(source: &str, range: &Range<usize>) -> String {
    let is_boundary = |offset: &usize| ends_a_statement(source, *offset);
    let boundary_before = (0..range.start).rfind(is_boundary);
    let start = boundary_before.map_or(0, |offset| offset + 1);

    // The range's own last character may end the statement.
    let last = range.end.saturating_sub(1).max(range.start);
    let boundary_after = (last..source.len()).find(is_boundary);
    let end = boundary_after.unwrap_or(source.len());

    let mut statement = String::new();
    for line in source[start..end].lines() {
        if !line.trim_start().starts_with("//") {
            let letters = line.chars();
            statement.extend(letters.filter(|&letter| !letter.is_whitespace() && letter != ','));
        }
    }
    statement
}

/// Whether the byte at this offset is a semicolon, a brace, or a comma at the end of a line.
fn ends_a_statement(source: &str, offset: usize) -> bool {
    match source.as_bytes()[offset] {
        b';' | b'{' | b'}' => true,
        b',' => source[offset + 1..].starts_with(['\r', '\n']),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_statement_is_the_same_however_it_is_formatted() {
        for source in [
            "{ a(); f(é, 1 + 2); b() }",
            "{\n  a();\n  // why\n  f(é, 1 + 2,);\r\n  b()\n}",
        ] {
            let plus = source.find('+').unwrap();
            assert_eq!(statement_around(source, &(plus..plus + 1)), "f(é1+2)");
        }
    }
}
