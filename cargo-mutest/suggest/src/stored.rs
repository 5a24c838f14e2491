//! Suggested tests as they are kept beside the report, and how one is put into its file.

use anyhow::{Context, Result, ensure};
use mutest_engine::model::text;
use mutest_engine::os::files;
use mutest_engine::source::syntax;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use syn::spanned::Spanned;
use syn::{Item, ItemMod};

const FORMAT_VERSION: u32 = 1;
const FILE_NAME: &str = "suggestions.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Suggestions {
    format_version: u32,
    /// Equal for searches of the same mutants in the same sources with the same flags. Empty if it was interrupted.
    pub search: String,
    pub suggestions: Vec<Suggestion>,
    /// Sentences: inputs on which the code panics or hangs, and tests that were left out.
    pub notes: Vec<String>,
    /// For each mutant that no input told apart, the number of different inputs that ran it.
    pub alike: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    pub name: String,
    /// From the workspace root, with `/`.
    pub file: String,
    pub place: Place,
    /// The whole test, not indented.
    pub code: String,
    /// What it pins, put as a question.
    pub question: String,
    /// The ids of the mutants on whose plain edits it failed.
    pub kills: Vec<String>,
}

/// By names, so that it outlasts other edits of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The inline modules around it. The last is made, as a module of tests, if it is missing.
    pub modules: Vec<String>,
    /// The test that it follows. With none, it comes last.
    pub after: Option<String>,
}

impl Suggestions {
    pub fn new(search: String) -> Suggestions {
        Suggestions {
            format_version: FORMAT_VERSION,
            search,
            ..Suggestions::default()
        }
    }

    /// There are none where `suggest` has not run.
    pub fn load(folder: &Path) -> Result<Suggestions> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Ok(Suggestions::default());
        }
        let shown = path.display();
        let stored: Suggestions =
            serde_json::from_str(&files::read(&path)?).with_context(|| {
                format!("{shown} is damaged; `cargo mutest suggest` writes it again")
            })?;
        ensure!(
            stored.format_version <= FORMAT_VERSION,
            "{shown} is from a newer mutest; upgrade cargo-mutest"
        );
        Ok(stored)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write(
            &folder.join(FILE_NAME),
            serde_json::to_string_pretty(self)? + "\n",
        )
    }

    pub fn for_mutant(&self, id: &str) -> Option<&Suggestion> {
        self.suggestions
            .iter()
            .find(|suggestion| suggestion.kills.iter().any(|killed| killed == id))
    }
}

impl Suggestion {
    /// Writes the test into the user's file. It gives `false` if the test is there already.
    pub fn apply(&self, root: &Path) -> Result<bool> {
        let path = root.join(&self.file);
        let mut text = files::read(&path)?;
        let (at, addition) = self.insertion(&text)?;
        if !addition.is_empty() {
            text.insert_str(at, &addition);
            // A source file may be a link, which must stay one.
            let real = files::real(&path)?;
            files::own(&real);
            let permissions = real.metadata()?.permissions();
            files::write(&real, text)?;
            // Windows refuses this on a file that is open for reading, and has no modes to lose.
            _ = std::fs::File::open(&real)?.set_permissions(permissions);
        }
        Ok(!addition.is_empty())
    }

    /// The byte offset in the text of its file, and what to put there: nothing if the test is there already.
    pub fn insertion(&self, text: &str) -> Result<(usize, String)> {
        let cannot = || {
            format!(
                "cannot add `{}` to {}; run `cargo mutest suggest` again",
                self.name, self.file
            )
        };
        let spot = self.place.find(text).with_context(cannot)?;
        let addition = if spot.names.contains(&self.name) {
            String::new()
        } else {
            spot.fit(&self.code)
        };
        Ok((spot.offset, addition))
    }
}

/// A place in one text of a file.
pub struct Spot {
    pub offset: usize,
    /// Where the module's items end: at its closing brace, or at the end of the file.
    pub inner_end: usize,
    /// The functions of the module.
    pub names: Vec<String>,
    /// The module that has yet to be made.
    pub new_module: Option<String>,
    indent: String,
    /// One level of indentation.
    step: &'static str,
    line_end: &'static str,
}

impl Place {
    pub fn find(&self, whole: &str) -> Result<Spot> {
        let text = text::without_mark(whole);
        let file = syntax::parse_file(text).context("the file does not parse")?;
        let step = if text.contains("\n\t") { "\t" } else { "    " };
        let (mut items, mut end, mut new_module, mut depth) = (&file.items, text.len(), None, 0);
        for (level, name) in self.modules.iter().enumerate() {
            let inner = items.iter().find_map(|item| match item {
                Item::Mod(ItemMod { ident, content, .. }) if ident == name => content.as_ref(),
                _ => None,
            });
            match inner {
                Some((braces, inner)) => {
                    (items, end, depth) = (inner, braces.span.close().byte_range().start, level + 1)
                }
                None if level + 1 == self.modules.len() => new_module = Some(name.clone()),
                None => anyhow::bail!("the module `{name}` is gone"),
            }
        }
        let functions =
            items
                .iter()
                .filter(|_| new_module.is_none())
                .filter_map(|item| match item {
                    Item::Fn(function) => {
                        Some((function.sig.ident.to_string(), function.span().byte_range()))
                    }
                    _ => None,
                });
        let functions: Vec<_> = functions.collect();
        let parent = functions
            .iter()
            .find(|(name, _)| Some(name) == self.after.as_ref());
        let after_code = parent.map_or(text[..end].trim_end().len(), |(_, range)| range.end);
        let rest_of_line = text[after_code..].lines().next().unwrap_or_default();
        let comment = if rest_of_line.trim_start().starts_with("//") {
            rest_of_line.len()
        } else {
            0
        };
        let neighbour = parent
            .or(functions.last())
            .and_then(|(_, range)| text[..range.start].rsplit('\n').next());
        Ok(Spot {
            offset: whole.len() - text.len() + after_code + comment,
            inner_end: whole.len() - text.len() + end,
            indent: neighbour
                .filter(|lead| lead.trim().is_empty())
                .map_or(step.repeat(depth), str::to_owned),
            names: functions.into_iter().map(|(name, _)| name).collect(),
            line_end: if text.contains("\r\n") { "\r\n" } else { "\n" },
            new_module,
            step,
        })
    }
}

/// The spot of each module, in the order of the text.
pub fn module_ends<T>(text: &str, modules: BTreeMap<&[String], T>) -> Result<Vec<(Spot, T)>> {
    let spot = |(modules, it): (&[String], T)| {
        Ok((
            Place {
                modules: modules.to_vec(),
                after: None,
            }
            .find(text)?,
            it,
        ))
    };
    let mut spots = modules.into_iter().map(spot).collect::<Result<Vec<_>>>()?;
    spots.sort_by_key(|(spot, _)| spot.inner_end);
    Ok(spots)
}

impl Spot {
    /// The code with the indentation and the line ends of its surroundings, in the new module if there is one.
    pub fn fit(&self, code: &str) -> String {
        let indented = |code: &str, by: &str| -> String {
            code.lines()
                .map(|line| {
                    if line.is_empty() {
                        "\n".to_owned()
                    } else {
                        format!("\n{by}{line}")
                    }
                })
                .collect()
        };
        let code = match &self.new_module {
            Some(name) => {
                format!(
                    "#[cfg(test)]\nmod {name} {{{}\n}}",
                    indented(&format!("use super::*;\n\n{code}"), self.step)
                )
            }
            None => code.to_owned(),
        };
        format!("\n{}", indented(&code, &self.indent)).replace('\n', self.line_end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let (at, addition) = suggestion.insertion(text)?;
        Ok([&text[..at], &addition, &text[at..]].concat())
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
        assert_eq!(
            with_test("fn new() {}\n", &["tests"], None).unwrap(),
            expected
        );
        assert!(
            format!("{:#}", with_test("", &["a", "tests"], None).unwrap_err())
                .ends_with("`a` is gone")
        );
    }

    #[test]
    fn the_first_format_opens() {
        let folder =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/projects/stored/report");
        let stored = Suggestions::load(&folder).unwrap();
        assert_eq!(
            stored.for_mutant("2d5addd654").unwrap().question,
            "`is_adult(18)` is true. Is that right?"
        );
    }
}
