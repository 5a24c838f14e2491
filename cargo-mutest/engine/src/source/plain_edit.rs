//! A mutant that the runner finds itself. The macro never sees it, so only a rebuild can try it.

use crate::model::mutant::Advice;
use std::ops::Range;

/// An edit of one file's text. The catalog makes a mutant of each one in [`super::Source`].
#[derive(Clone, Default)]
pub struct PlainEdit {
    /// The name of its family.
    pub operator: &'static str,
    /// The bytes of the user's text that it replaces.
    pub range: Range<usize>,
    pub replacement: String,
    /// What tells it from equal edits in the same definition, such as the name of a field. It is
    /// part of the mutant's id.
    pub subject: String,
    /// The edit in words.
    pub description: String,
    /// Why it needs a rebuild, such as "it is in an attribute".
    pub reason: &'static str,
    pub advice: Option<Advice>,
    /// If present, there is a mutant only in a build that lists this witness. See
    /// [`mutest_protocol::listing::Line::Witness`].
    pub witness: Option<String>,
}
