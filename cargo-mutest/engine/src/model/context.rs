//! Tells equal edits in one function apart, which their ids do only by their order.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Context {
    /// A digest of the edit and its function, which equal edits share.
    pub edit: String,
    /// A digest of the statement around it.
    pub statement: String,
    /// How many equal edits the function has, and how many of those stand in equal statements.
    pub equals: [usize; 2],
}

impl Context {
    /// Whether the mutant that had this context is surely the one that has `now`.
    pub fn is_still(&self, now: &Context, has_same_id: bool) -> bool {
        let is_only = |level: usize| self.equals[level] == 1 && now.equals[level] == 1;
        (self.edit == now.edit && is_only(0))
            || (self.is_alike(now) && is_only(1))
            || (self == now && has_same_id)
    }

    fn is_alike(&self, now: &Context) -> bool {
        self.edit == now.edit && self.statement == now.statement
    }
}

impl From<Context> for String {
    fn from(
        Context {
            edit,
            statement,
            equals: [edits, statements],
        }: Context,
    ) -> String {
        format!("{edit}-{statement}-{edits}-{statements}")
    }
}

impl TryFrom<String> for Context {
    type Error = String;

    fn try_from(text: String) -> Result<Context, String> {
        let read = || {
            let [edit, statement, edits, statements] = *text.split('-').collect::<Vec<_>>() else {
                return None;
            };
            let equals = [edits.parse().ok()?, statements.parse().ok()?];
            Some(Context {
                edit: edit.to_owned(),
                statement: statement.to_owned(),
                equals,
            })
        };
        read().ok_or(format!("`{text}` is no context that mutest wrote"))
    }
}

#[test]
fn an_acceptance_follows_its_mutant_or_else_holds_for_none() {
    let is_still = |then: &str, now: &str, has_same_id| {
        let [then, now] = [then, now].map(|text| Context::try_from(text.to_owned()).unwrap());
        then.is_still(&now, has_same_id)
    };
    assert!(is_still("e-old-1-1", "e-renamed-1-1", true));
    // An equal edit in a new statement above takes over the id, but not the acceptance.
    assert!(!is_still("e-old-1-1", "e-new-2-1", true) && is_still("e-old-1-1", "e-old-2-1", false));
    // The accepted one of two is deleted.
    assert!(!is_still("e-first-2-1", "e-second-1-1", true));
    // Equal statements are told apart only while their number holds.
    assert!(is_still("e-s-2-2", "e-s-2-2", true) && !is_still("e-s-2-2", "e-s-2-2", false));
    assert!(!is_still("e-s-1-1", "e-s-2-2", true) && !is_still("e-s-2-2", "e-s-1-1", true));
}
