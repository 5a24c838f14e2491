//! Suggested tests as they are kept in `suggestions.json`, beside the report.

pub(crate) mod placement;

pub use placement::Place;

use anyhow::{Context, Result, ensure};
use mutest_engine::os::files;
use mutest_engine::project::output;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

const FORMAT_VERSION: u32 = 1;
const FILE_NAME: &str = "suggestions.json";

/// The result of one search.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Suggestions {
    format_version: u32,
    /// A digest that is equal for searches of the same mutants, in the same sources, with the same
    /// flags. It is empty if the search was interrupted.
    pub search: String,
    pub suggestions: Vec<Suggestion>,
    /// Sentences about inputs on which the code panics or hangs, and about what was left out.
    pub notes: Vec<String>,
    /// For each mutant that never differed from the original, the number of different inputs that
    /// ran it. The keys are the mutants' ids.
    pub alike: BTreeMap<String, usize>,
}

/// A test that passes on the code as it is, and fails on some mutants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    /// The name of the test's function.
    pub name: String,
    /// The path of the test's file from the workspace root, with `/`.
    pub file: String,
    pub place: Place,
    /// The whole test, not indented.
    pub code: String,
    /// What the test asserts, as a question to the user.
    pub question: String,
    /// The ids of the mutants on whose plain edits the test failed.
    pub kills: Vec<String>,
}

/// The edit that adds a suggested test to the text of its file.
pub struct Insertion {
    /// The offset in bytes.
    pub offset: usize,
    /// What to insert, which is nothing if the file has the test already.
    pub text: String,
}

impl Suggestions {
    /// An empty result for the search with this digest.
    pub fn new(search: String) -> Suggestions {
        Suggestions {
            format_version: FORMAT_VERSION,
            search,
            ..Suggestions::default()
        }
    }

    /// Reads the suggestions in a folder. There are none if `suggest` has not run.
    pub fn load(folder: &Path) -> Result<Suggestions> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Ok(Suggestions::default());
        }
        let shown = path.display();
        let json = files::read(&path)?;
        let stored: Suggestions = serde_json::from_str(&json).with_context(|| {
            format!("{shown} is damaged; `cargo mutest suggest` writes it again")
        })?;
        ensure!(
            stored.format_version <= FORMAT_VERSION,
            "{shown} is from a newer mutest; upgrade cargo-mutest"
        );
        Ok(stored)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(self)?;
        let path = folder.join(FILE_NAME);
        output::ensure_replaceable(&path)?;
        files::write(&path, json + "\n")
    }

    /// The first test that kills the mutant with this id.
    pub fn for_mutant(&self, id: &str) -> Option<&Suggestion> {
        self.suggestions
            .iter()
            .find(|suggestion| suggestion.kills.iter().any(|killed| killed == id))
    }
}

impl Suggestion {
    /// Writes the test into the user's file, unless the file has the test already.
    pub fn apply(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.file);
        let mut text = files::read(&path)?;
        let insertion = self.insertion(&text)?;
        if insertion.text.is_empty() {
            return Ok(());
        }
        text.insert_str(insertion.offset, &insertion.text);

        // A source file may be a link, which must stay a link.
        let real_path = files::real(&path)?;
        files::own(&real_path);
        let permissions = real_path.metadata()?.permissions();
        files::write(&real_path, text)?;
        // Windows refuses this on a file that is open for reading, but has no modes to lose.
        _ = std::fs::File::open(&real_path)?.set_permissions(permissions);
        Ok(())
    }

    /// The edit that adds the test to this text of its file.
    pub fn insertion(&self, file_text: &str) -> Result<Insertion> {
        let position = self.place.locate(file_text).with_context(|| {
            format!(
                "cannot add `{}` to {}; run `cargo mutest suggest` again",
                self.name, self.file
            )
        })?;
        let text = if position.function_names.contains(&self.name) {
            String::new()
        } else {
            position.lay_out(&self.code)
        };
        Ok(Insertion {
            offset: position.offset,
            text,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text after a test called `new` is added at the given place.
    fn with_test(text: &str, modules: &[&str], after: Option<&str>) -> Result<String> {
        let place = Place {
            modules: modules.iter().map(|&name| name.into()).collect(),
            after: after.map(Into::into),
        };
        let suggestion = Suggestion {
            name: "new".into(),
            code: "fn new() {}".into(),
            place,
            ..Suggestion::default()
        };
        let insertion = suggestion.insertion(text)?;
        let mut text = text.to_owned();
        text.insert_str(insertion.offset, &insertion.text);
        Ok(text)
    }

    #[test]
    fn a_test_follows_its_parent_in_the_manner_of_the_file() {
        let text = "\u{feff}mod é {\r\n\tfn a() {} // why\r\n\tfn b() {}\r\n}\r\n";
        let expected =
            "\u{feff}mod é {\r\n\tfn a() {} // why\r\n\r\n\tfn new() {}\r\n\tfn b() {}\r\n}\r\n";

        assert_eq!(with_test(text, &["é"], Some("a")).unwrap(), expected);
        assert_eq!(with_test(expected, &["é"], Some("a")).unwrap(), expected);
    }

    #[test]
    fn only_the_innermost_module_is_made() {
        let expected =
            "fn new() {}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    fn new() {}\n}\n";

        let text = with_test("fn new() {}\n", &["tests"], None).unwrap();
        let error = with_test("", &["a", "tests"], None).unwrap_err();

        assert_eq!(text, expected);
        assert!(format!("{error:#}").ends_with("`a` is gone"));
    }

    #[test]
    fn the_first_format_opens() {
        let folder =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/projects/stored/report");

        let stored = Suggestions::load(&folder).unwrap();

        let suggestion = stored.for_mutant("2d5addd654").unwrap();
        assert_eq!(
            suggestion.question,
            "`is_adult(18)` is true. Is that right?"
        );
    }
}
