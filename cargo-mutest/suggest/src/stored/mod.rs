//! Suggested tests as they are kept in `suggestions.json`, beside the report.

pub(crate) mod addition;
pub(crate) mod placement;
mod sources;

pub use addition::Addition;
pub use placement::Place;

use anyhow::{Context, Result, ensure};
use mutest_engine::os::files;
use mutest_engine::project::{Project, output};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

const FORMAT_VERSION: u32 = 2;
const FILE_NAME: &str = "suggestions.json";

/// The result of one search.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Suggestions {
    format_version: u32,
    /// A digest that is equal for searches of the same mutants, in the same sources, with the same
    /// flags. It is empty if the search was interrupted.
    pub search: String,
    /// A digest of the code on which the tests were proven. Version 1 of the format has none.
    sources: Option<String>,
    pub suggestions: Vec<Suggestion>,
    pub panics: Vec<Panic>,
    /// Sentences about inputs on which the code panics or hangs, and about what was left out.
    pub notes: Vec<String>,
    /// For each mutant that never differed from the original, the number of different inputs that
    /// ran it. The keys are the mutants' ids.
    pub alike: BTreeMap<String, usize>,
    /// For each mutant that got no test, what was not searched and why. The keys are its id.
    pub untested: BTreeMap<String, String>,
}

/// A test that passes on the code as it is, and fails on some mutants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    /// The name of the test's function. For a row or an assertion, that is the parent test.
    pub name: String,
    /// The path of the test's file from the workspace root, with `/`.
    pub file: String,
    pub place: Place,
    #[serde(default)]
    pub addition: Addition,
    /// The whole test, or else the row or the assertion. It is not indented.
    pub code: String,
    /// What the test asserts, as a question to the user.
    pub question: String,
    /// The ids of the mutants on whose plain edits the test failed.
    pub kills: Vec<String>,
}

/// An input on which the code panics, though it neither documents nor asserts that.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Panic {
    /// The place of the panic, such as `src/lib.rs:36`.
    pub location: String,
    pub message: String,
    /// The file in which the test would compile.
    pub file: String,
    /// A test that fails with this panic. It is never added to the file.
    pub code: String,
}

/// The edit that adds a suggested test to the text of its file.
pub struct Insertion {
    /// The offset in bytes.
    pub offset: usize,
    /// What to insert, which is nothing if the file has the test already.
    pub text: String,
}

impl Suggestions {
    /// An empty result for the search with this digest, in the code that the project has now.
    pub fn new(search: String, project: &Project) -> Suggestions {
        Suggestions {
            format_version: FORMAT_VERSION,
            search,
            sources: Some(sources::digest(project)),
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

    /// Whether the project's code is known to have changed since the tests were proven.
    pub fn is_outdated(&self, project: &Project) -> bool {
        let proven_on = self.sources.as_ref();
        proven_on.is_some_and(|proven_on| *proven_on != sources::digest(project))
    }

    /// Fails unless the project still has the code on which the tests were proven.
    pub fn ensure_current(&self, project: &Project) -> Result<()> {
        ensure!(
            self.sources.is_some(),
            "an older mutest stored these tests, without the code on which it proved them; \
             run `cargo mutest suggest` again"
        );
        ensure!(
            !self.is_outdated(project),
            "the code has changed since the search for tests began, so their proof no longer \
             holds; run `cargo mutest` again, then suggest"
        );
        Ok(())
    }

    /// Writes some of the tests into the user's files. No file is written if one is read-only, or
    /// if the code has changed since the proof.
    pub fn apply(&self, tests: &[Suggestion], project: &Project) -> Result<()> {
        if tests.is_empty() {
            return Ok(());
        }
        self.ensure_current(project)?;
        let edited = edited_files(tests, &project.root)?;
        for path in edited.keys() {
            files::ensure_writable(&project.root.join(path))?;
        }
        for (path, file) in edited {
            let full_path = project.root.join(path);
            files::own(&full_path);
            files::lengthen(&full_path, file.new.as_bytes())?;
        }
        Ok(())
    }
}

/// The text of a file before and after some suggestions are added.
pub struct EditedFile {
    pub old: String,
    pub new: String,
}

/// The files that get these suggestions, by their paths from the workspace root.
pub fn edited_files<'a>(
    suggestions: &'a [Suggestion],
    root: &Path,
) -> Result<BTreeMap<&'a str, EditedFile>> {
    let mut edited = BTreeMap::new();
    for suggestion in suggestions {
        if let Entry::Vacant(entry) = edited.entry(suggestion.file.as_str()) {
            let old = files::read(&root.join(&suggestion.file))?;
            let new = with_suggestions(&suggestion.file, &old, suggestions)?;
            entry.insert(EditedFile { old, new });
        }
    }
    Ok(edited)
}

/// The text of the file at `path`, with those of the suggestions that belong there.
pub(crate) fn with_suggestions(
    path: &str,
    text: &str,
    suggestions: &[Suggestion],
) -> Result<String> {
    let mut text = text.to_owned();
    let in_file = suggestions
        .iter()
        .filter(|suggestion| suggestion.file == path);
    let (rows, others): (Vec<_>, Vec<_>) =
        in_file.partition(|it| matches!(it.addition, Addition::Row { .. }));
    // A row follows the last row. Anything else comes right after its parent's own code, so the
    // last goes in first.
    for suggestion in rows.into_iter().chain(others.into_iter().rev()) {
        let insertion = suggestion.insertion(&text)?;
        text.insert_str(insertion.offset, &insertion.text);
    }
    Ok(text)
}

impl Suggestion {
    /// The edit that adds the suggestion to this text of its file.
    pub fn insertion(&self, file_text: &str) -> Result<Insertion> {
        let place = &self.place;
        let insertion = match self.addition {
            Addition::Test => self.insertion_of_test(file_text),
            _ => place.insertion_in_parent(file_text, &self.addition, &self.code),
        };
        insertion.with_context(|| {
            format!(
                "cannot add {} to {}; run `cargo mutest suggest` again",
                self.title(),
                self.file
            )
        })
    }

    fn insertion_of_test(&self, file_text: &str) -> Result<Insertion> {
        let position = self.place.locate(file_text)?;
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

    /// What the suggestion is called in a sentence, such as "a row of `permissions`".
    pub fn title(&self) -> String {
        let name = &self.name;
        match self.addition {
            Addition::Test => format!("`{name}`"),
            Addition::Row { .. } => format!("a row of `{name}`"),
            Addition::Assertion { .. } => format!("an assertion in `{name}`"),
        }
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

    /// A suggestion that extends the test `t`, with which this text begins.
    fn extension(text: &str, addition: fn(&syn::ItemFn) -> Addition, code: &str) -> Suggestion {
        Suggestion {
            name: "t".into(),
            addition: addition(&syn::parse_str(text).unwrap()),
            code: code.into(),
            place: Place {
                modules: Vec::new(),
                after: Some("t".into()),
            },
            ..Suggestion::default()
        }
    }

    #[test]
    fn an_assertion_is_added_once_and_only_to_the_statements_that_were_proven() {
        let text = "fn t() -> R {\r\n\ta(1); // why\r\n\tOk(())\r\n}";
        let expected = "fn t() -> R {\r\n\ta(1); // why\r\n\tb(-2);\r\n\tOk(())\r\n}";
        let added = [extension(text, Addition::assertion_in, "b(-2);")];

        assert_eq!(with_suggestions("", text, &added).unwrap(), expected);
        assert_eq!(with_suggestions("", expected, &added).unwrap(), expected);
        let error = with_suggestions("", &text.replace('1', "3"), &added).unwrap_err();
        assert!(format!("{error:#}").ends_with("the test has changed"));
    }

    #[test]
    fn a_row_follows_the_last_row_unless_the_body_has_changed() {
        let text = "#[rstest]\n#[case::one(1)]\n#[tokio::test]\nfn t() { a() }";
        let added = [extension(text, Addition::row_of, "#[case(2)]")];

        let with_row = with_suggestions("", text, &added).unwrap();

        assert!(with_row.contains("(1)]\n#[case(2)]\n#[tokio::test]"));
        assert!(with_suggestions("", &text.replace("a()", "b()"), &added).is_err());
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
