//! Digests of the project's tests, which tell whether those behind a verdict have changed.

use super::functions::digest;
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use mutest_engine::os::files;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use syn::{Attribute, Item};

#[derive(Default)]
pub struct TestCode {
    /// By the function's own name, with namesakes as one. Each covers the helpers that it may use.
    tests: BTreeMap<String, String>,
    /// For each word, the tests that hold it.
    mentions: BTreeMap<String, BTreeSet<String>>,
    doctests: String,
    /// Changes when a test or a doctest is added.
    test_set: String,
    everything: String,
}

#[derive(Default)]
struct Parts {
    tests: Vec<(String, TokenStream)>,
    helpers: String,
}

impl TestCode {
    /// `sources` are the project's Rust files, by their paths from its root.
    pub fn of(sources: &BTreeMap<String, String>) -> TestCode {
        let (mut code, mut shared) = (TestCode::default(), String::new());
        let mut test_modules = HashSet::from(["tests".to_owned()]);
        test_modules.extend(sources.values().flat_map(|text| test_modules_in(text)));
        for (path, text) in sources {
            code.doctests += &fenced(text);
            let stem = Path::new(path).with_extension("");
            let is_test = stem
                .iter()
                .any(|part| test_modules.contains(&*part.to_string_lossy()));
            if !is_test && !text.contains("test") {
                continue;
            }
            let mut parts = Parts::default();
            match syn::parse_file(text) {
                Ok(file) => parts.read(file.items, is_test || is_for_tests(&file.attrs)),
                Err(_) => parts.helpers.clone_from(text),
            }
            let helpers = digest(&parts.helpers);
            if parts.tests.is_empty() && !parts.helpers.is_empty() {
                shared += &helpers;
            }
            for (name, tokens) in parts.tests {
                *code.tests.entry(name.clone()).or_default() +=
                    &(digest(&tokens.to_string()) + &helpers);
                each_word(tokens, &mut |word| {
                    code.mentions
                        .entry(word)
                        .or_default()
                        .extend([name.clone()])
                });
            }
        }
        code.tests
            .values_mut()
            .for_each(|test| *test = files::digest(format!("{test}{shared}")));
        code.doctests = files::digest(&code.doctests);
        code.test_set = files::digest(format!("{:?}{}", code.tests.keys(), code.doctests));
        code.everything = files::digest(format!("{:?}{}{shared}", code.tests, code.doctests));
        code
    }

    /// Of the tests on which a verdict rests. A kill rests on its killer. A survivor rests on the tests that
    /// reach it or name its function, and on there being no new test. Any test might come to reach the rest.
    pub fn behind(&self, mutant: &MutantResult) -> String {
        let mut digests = BTreeSet::new();
        match mutant.own_status() {
            Status::Killed if !mutant.killed_by.is_empty() => {
                digests.extend(mutant.killed_by.iter().map(|name| self.named(name)));
            }
            Status::Timeout | Status::Killed => {
                digests.extend(mutant.covered_by.iter().map(|name| self.named(name)))
            }
            Status::Survived if !mutant.covered_by.is_empty() => {
                let function = mutant.function.rsplit("::").next().unwrap_or_default();
                let naming = self
                    .mentions
                    .get(function)
                    .into_iter()
                    .flatten()
                    .map(|name| &self.tests[name]);
                digests.extend(
                    mutant
                        .covered_by
                        .iter()
                        .map(|name| self.named(name))
                        .chain(naming),
                );
                digests.insert(&self.test_set);
            }
            Status::Survived | Status::NoCoverage => digests.extend([&self.everything]),
            _ => {}
        }
        files::digest(digests.into_iter().map(String::as_str).collect::<String>())
    }

    /// A test that a macro writes has no function to find, so it may be anywhere.
    fn named(&self, name: &str) -> &String {
        if name.contains("(line ") {
            return &self.doctests;
        }
        let words =
            name.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != ':');
        let mut paths = words.map(|path| path.rsplit("::").find_map(|word| self.tests.get(word)));
        paths.find_map(|found| found).unwrap_or(&self.everything)
    }
}

impl Parts {
    fn read(&mut self, items: Vec<Item>, is_test: bool) {
        for item in items {
            match item {
                Item::Fn(function) if function.attrs.iter().any(makes_test) => {
                    self.tests
                        .push((function.sig.ident.to_string(), function.into_token_stream()));
                }
                Item::Mod(module) => {
                    let items = module.content.map(|content| content.1).unwrap_or_default();
                    self.read(items, is_test || is_for_tests(&module.attrs));
                }
                // Most new tests bring an import, which changes no old one.
                Item::Use(_) => {}
                item => {
                    let text = item.to_token_stream().to_string();
                    let makes_tests = matches!(item, Item::Macro(_)) && text.contains("test");
                    if is_test || makes_tests || text.starts_with("# [cfg (test)]") {
                        self.helpers += &text;
                    }
                }
            }
        }
    }
}

fn makes_test(attribute: &Attribute) -> bool {
    let name = attribute
        .path()
        .segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default();
    name.starts_with("test") || (name.ends_with("test") && name != "mutest") || name == "quickcheck"
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"));
    conditions
        .any(|condition| mutest_protocol::markers::leaves_out(std::slice::from_ref(condition)))
}

/// The names in `#[cfg(test)] mod name;`, whose files are test code.
fn test_modules_in(text: &str) -> impl Iterator<Item = String> {
    text.split("#[cfg(test)]").skip(1).filter_map(|rest| {
        let name = rest.split_once(';')?.0.split_once("mod ")?.1.trim();
        name.chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_')
            .then(|| name.to_owned())
    })
}

/// The code blocks of a file's doc comments.
fn fenced(text: &str) -> String {
    let lines = text
        .lines()
        .map(str::trim)
        .filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    lines
        .collect::<Vec<_>>()
        .join("\n")
        .split("```")
        .skip(1)
        .step_by(2)
        .collect()
}

fn each_word(tokens: TokenStream, take: &mut impl FnMut(String)) {
    for token in tokens {
        match token {
            TokenTree::Ident(word) => take(word.to_string()),
            TokenTree::Group(group) => each_word(group.stream(), take),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIBRARY: &str =
        "/// ```\n/// adult(40);\n/// ```\nfn adult(age: u8) -> bool { age >= 18 }
        #[cfg(test)] mod support;
        #[cfg(test)] mod tests {
            fn helper() -> u8 { 1 }
            #[test] fn reaches() { adult(25); }
            #[tokio::test] async fn elsewhere() { other(2); }
        }";

    /// Which of a kill, a survivor and an unreached mutant the edit makes stale.
    fn stale_after(old: &str, new: &str) -> [bool; 3] {
        let files = [
            ("src/lib.rs", LIBRARY),
            ("src/support.rs", "pub const SEED: u8 = 7;"),
        ];
        let before = TestCode::of(
            &files
                .map(|(path, text)| (path.to_owned(), text.to_owned()))
                .into(),
        );
        let after = TestCode::of(
            &files
                .map(|(path, text)| (path.to_owned(), text.replace(old, new)))
                .into(),
        );
        [Status::Killed, Status::Survived, Status::NoCoverage].map(|status| {
            let (function, tests) = ("adult".to_owned(), vec!["tests::reaches".into()]);
            let mutant = MutantResult {
                status,
                function,
                killed_by: tests.clone(),
                covered_by: tests,
                ..Default::default()
            };
            before.behind(&mutant) != after.behind(&mutant)
        })
    }

    #[test]
    fn a_verdict_is_stale_when_the_tests_behind_it_change() {
        assert_eq!(stale_after("adult(25)", "adult(18)"), [true; 3]);
        assert_eq!(stale_after("u8 { 1 }", "u8 { 2 }"), [true; 3]);
        assert_eq!(stale_after("= 7", "= 8"), [true; 3]);
        assert_eq!(stale_after("other(2)", "adult(18)"), [false, true, true]);
        assert_eq!(
            stale_after("#[test]", "#[test] fn new() {} #[test]"),
            [false, true, true]
        );
        assert_eq!(stale_after("adult(40)", "adult(18)"), [false, true, true]);
        assert_eq!(stale_after("other(2)", "other(3)"), [false, false, true]);
    }

    #[test]
    fn product_code_comments_and_imports_are_no_change_to_the_tests() {
        assert_eq!(stale_after(">= 18", ">= 21"), [false; 3]);
        assert_eq!(
            stale_after("adult(25);", "\n// Why.\nadult( 25 );"),
            [false; 3]
        );
        assert_eq!(
            stale_after("fn helper", "use super::*; fn helper"),
            [false; 3]
        );
    }
}
