//! Recognises a mutant after its source has been edited.
//!
//! An id is a digest of an edit and its function. Equal edits in one function are numbered in
//! source order, so a new one above the others takes over the id of the first. A [`Context`] holds
//! what is needed to tell them apart all the same.

use serde::{Deserialize, Serialize};

/// What is remembered of a mutant in order to find it in a later run.
#[derive(Clone, Copy)]
pub struct Identity<'a> {
    pub id: &'a str,
    /// Reports and accepted lists of the first release have no context.
    pub context: Option<&'a Context>,
}

impl Identity<'_> {
    /// Whether the mutant that had this identity is surely the one that has the identity `now`.
    /// In doubt the answer is no, so that an acceptance never hides another mutant.
    pub fn is_still(self, now: Identity<'_>) -> bool {
        let has_same_id = self.id == now.id;
        let (Some(old), Some(new)) = (self.context, now.context) else {
            return has_same_id;
        };
        if old.edit != new.edit {
            return false;
        }
        if old.equal_edits == 1 && new.equal_edits == 1 {
            return true;
        }
        if old.statement != new.statement {
            return false;
        }
        if old.equal_statements == 1 && new.equal_statements == 1 {
            return true;
        }
        // Only their order tells equal statements apart, and it holds only while their number does.
        old == new && has_same_id
    }
}

/// The surroundings of an edit. It is stored as its four fields, joined by `-`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Context {
    /// A digest of the edit and its function, which equal edits share.
    pub edit: String,
    /// A digest of the statement around the edit.
    pub statement: String,
    /// How many times the function has this edit, this one included.
    pub equal_edits: usize,
    /// How many of those edits stand in a statement that is equal to this one.
    pub equal_statements: usize,
}

impl Context {
    fn parse(text: &str) -> Option<Context> {
        let fields: Vec<&str> = text.split('-').collect();
        let [edit, statement, equal_edits, equal_statements] = fields[..] else {
            return None;
        };
        Some(Context {
            edit: edit.to_owned(),
            statement: statement.to_owned(),
            equal_edits: equal_edits.parse().ok()?,
            equal_statements: equal_statements.parse().ok()?,
        })
    }
}

impl From<Context> for String {
    fn from(context: Context) -> String {
        format!(
            "{}-{}-{}-{}",
            context.edit, context.statement, context.equal_edits, context.equal_statements
        )
    }
}

impl TryFrom<String> for Context {
    type Error = String;

    fn try_from(text: String) -> Result<Context, String> {
        Context::parse(&text).ok_or_else(|| format!("`{text}` is no context that mutest wrote"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each mutant is written as its id, and then its context if it has one.
    fn is_still(old: &str, new: &str) -> bool {
        let (old_id, old_context) = old.split_once(' ').unwrap_or((old, ""));
        let (new_id, new_context) = new.split_once(' ').unwrap_or((new, ""));
        let old_context = Context::parse(old_context);
        let new_context = Context::parse(new_context);
        let old = Identity {
            id: old_id,
            context: old_context.as_ref(),
        };
        old.is_still(Identity {
            id: new_id,
            context: new_context.as_ref(),
        })
    }

    #[test]
    fn the_only_edit_of_its_kind_is_recognised_in_a_changed_statement() {
        assert!(is_still("a e-old-1-1", "a e-renamed-1-1"));
        assert!(!is_still("a e-old-1-1", "b other-old-1-1"));
    }

    #[test]
    fn an_equal_edit_in_a_new_statement_above_takes_the_id_but_not_the_identity() {
        assert!(!is_still("a e-old-1-1", "a e-new-2-1"));
        assert!(is_still("a e-old-1-1", "b e-old-2-1"));
    }

    #[test]
    fn a_deleted_edit_is_not_mistaken_for_the_equal_one_that_remains() {
        assert!(!is_still("a e-first-2-1", "a e-second-1-1"));
    }

    #[test]
    fn equal_statements_are_told_apart_only_while_their_number_holds() {
        assert!(is_still("a e-s-2-2", "a e-s-2-2"));
        assert!(!is_still("a e-s-2-2", "b e-s-2-2"));
        assert!(!is_still("a e-s-1-1", "a e-s-2-2"));
        assert!(!is_still("a e-s-2-2", "a e-s-1-1"));
    }

    #[test]
    fn without_a_context_the_id_decides() {
        assert!(is_still("a", "a e-s-2-2"));
        assert!(!is_still("a e-s-1-1", "b"));
    }
}
