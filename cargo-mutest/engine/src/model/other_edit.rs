//! The edits that a mutant makes outside its own file. Only a revert can have any.

use super::text::{self, Lines, Location};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// An edit in another file, without which a revert does not compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OtherEdit {
    /// The path from the workspace root.
    pub file: String,
    pub location: Location,
    /// The text at `location`, which shows whether the file is still the same there.
    pub original: String,
    pub replacement: String,
}

/// The whole text of a file, with and without an edit.
pub struct EditedFile {
    pub path: String,
    pub original: String,
    pub mutated: String,
}

impl OtherEdit {
    /// Makes the edit in the text of its file.
    pub fn applied_to(&self, source: String) -> Result<EditedFile> {
        let range = Lines::new(&source).range(self.location);
        ensure!(
            source[range].lines().eq(self.original.lines()),
            "{} has changed since the report; run `cargo mutest` again",
            self.file
        );
        Ok(EditedFile {
            path: self.file.clone(),
            mutated: text::edited(&source, self.location, &self.replacement),
            original: source,
        })
    }
}
