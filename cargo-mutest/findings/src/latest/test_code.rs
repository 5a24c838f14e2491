//! Digests of the project's tests, which show whether the tests behind a verdict have changed.
//!
//! The digests are stored in `verdicts.json`. Computing them in another way would make every
//! stored verdict stale.

mod file;

use crate::report::MutantResult;
use file::FileContents;
use mutest_engine::model::verdict::Status;
use mutest_engine::os::files;
use mutest_protocol::test_code;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The digests of all test code in the project at one moment.
#[derive(Default)]
pub struct TestCode {
    /// The digest of each test and of the helpers that it may use, by the name of its function.
    /// Tests of the same name in different modules share one entry.
    tests: BTreeMap<String, String>,
    /// For each identifier, the names of the tests that contain it.
    mentions: BTreeMap<String, BTreeSet<String>>,
    /// The digest of all doctests together.
    doctests: String,
    /// A digest that changes when a test is added or removed, or a doctest changes.
    test_set: String,
    /// A digest that changes with any test, helper or doctest.
    everything: String,
}

impl TestCode {
    /// Digests the tests in `sources`, which holds each Rust file by its path from the root.
    pub fn of(sources: &BTreeMap<String, String>) -> TestCode {
        // A file can mark code as test code only if it has the word, so most files need no parsing.
        let mut contents: HashMap<&String, FileContents> = sources
            .iter()
            .filter(|(_, text)| text.contains("test"))
            .map(|(path, text)| (path, FileContents::of(text)))
            .collect();
        let test_modules: HashSet<String> = contents
            .values()
            .flat_map(|file| file.test_modules.clone())
            .collect();

        let mut code = TestCode::default();
        let mut doctests = String::new();
        // A test file without tests holds helpers that any test may use.
        let mut shared_helpers = String::new();
        for (path, text) in sources {
            doctests += &file::doctests(text);
            let mut file = contents.remove(path);
            if is_test_file(path, &test_modules) {
                let file = file.get_or_insert_with(|| FileContents::of(text));
                file.treat_all_items_as_helpers();
            }
            match file {
                Some(file) if !file.tests.is_empty() => code.add_tests(&file),
                Some(file) if file.has_helpers() => shared_helpers += &file.helper_digest(),
                _ => {}
            }
        }
        code.finish(&doctests, &shared_helpers);
        code
    }

    fn add_tests(&mut self, file: &FileContents) {
        let helpers = file.helper_digest();
        for test in &file.tests {
            let digest = self.tests.entry(test.name.clone()).or_default();
            digest.push_str(&test.digest);
            digest.push_str(&helpers);
            for identifier in &test.identifiers {
                let tests = self.mentions.entry(identifier.clone()).or_default();
                tests.insert(test.name.clone());
            }
        }
    }

    /// Computes the digests that depend on all files.
    fn finish(&mut self, doctests: &str, shared_helpers: &str) {
        for digest in self.tests.values_mut() {
            *digest = files::digest(format!("{digest}{shared_helpers}"));
        }
        self.doctests = files::digest(doctests);
        self.test_set = files::digest(format!("{:?}{}", self.tests.keys(), self.doctests));
        let everything = format!("{:?}{}{shared_helpers}", self.tests, self.doctests);
        self.everything = files::digest(everything);
    }

    /// The digest of the tests on which a mutant's verdict rests.
    ///
    /// A kill rests on the tests that killed the mutant. A survivor rests on the tests that reach
    /// it or name its function, and on there being no new test. A mutant that no test reaches rests
    /// on all test code, since any edit of it might make a test reach the mutant.
    pub fn behind(&self, mutant: &MutantResult) -> String {
        let killing = mutant.killed_by.iter().map(|name| self.of_test(name));
        let covering = mutant.covered_by.iter().map(|name| self.of_test(name));
        let mut digests: BTreeSet<&str> = BTreeSet::new();
        match mutant.own_status() {
            Status::Killed if !mutant.killed_by.is_empty() => digests.extend(killing),
            Status::Timeout | Status::Killed => digests.extend(covering),
            Status::Survived if !mutant.covered_by.is_empty() => {
                digests.extend(covering);
                digests.extend(self.of_tests_naming(&mutant.function));
                digests.insert(&self.test_set);
            }
            Status::Survived | Status::NoCoverage => {
                digests.insert(&self.everything);
            }
            _ => {}
        }
        files::digest(digests.into_iter().collect::<String>())
    }

    /// The digests of the tests that contain the name of a function such as `Cart::total`.
    fn of_tests_naming(&self, function: &str) -> impl Iterator<Item = &str> {
        let own_name = function.rsplit("::").next().unwrap_or_default();
        let names = self.mentions.get(own_name).into_iter().flatten();
        names.map(|name| self.tests[name].as_str())
    }

    /// The digest of a test, given the name that the test has in reports.
    fn of_test(&self, reported_name: &str) -> &str {
        let is_doctest = reported_name.contains("(line ");
        if is_doctest {
            return &self.doctests;
        }
        let is_in_path = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == ':';
        let digest = reported_name
            .split(|letter| !is_in_path(letter))
            .flat_map(|path| path.rsplit("::"))
            .find_map(|segment| self.tests.get(segment));
        // A test that a macro writes has no function to find, so its code may be anywhere.
        digest.unwrap_or(&self.everything)
    }
}

/// Whether a file is test code as a whole: by convention, or because the file or a folder above it
/// has the name of a module that some file declares for tests only.
fn is_test_file(path: &str, test_modules: &HashSet<String>) -> bool {
    let mut modules = path.strip_suffix(".rs").unwrap_or(path).split('/');
    test_code::is_test_path(path) || modules.any(|module| test_modules.contains(module))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIBRARY: &str =
        "/// ```\n/// adult(40);\n/// ```\nfn adult(age: u8) -> bool { age >= 18 }
        #[latest] fn newest() -> u8 { 3 }
        attestation! { contest(4) }
        macro_rules! case { ($name:ident, $age:expr) => { #[test] fn $name() { adult($age); } } }
        case!(child, 5);
        #[cfg(all(test, unix))] mod support;
        #[cfg(test)] mod tests {
            fn helper() -> u8 { 1 }
            #[test] fn reaches() { adult(25); }
            #[tokio::test] async fn elsewhere() { other(2); }
        }";
    const SUPPORT: &str = "pub const SEED: u8 = 7;";

    const ALL: [Status; 3] = [Status::Killed, Status::Survived, Status::NoCoverage];
    const UNDETECTED: [Status; 2] = [Status::Survived, Status::NoCoverage];

    fn test_code_after(edit: impl Fn(&str) -> String) -> TestCode {
        TestCode::of(&BTreeMap::from([
            ("src/lib.rs".to_owned(), edit(LIBRARY)),
            ("src/support.rs".to_owned(), edit(SUPPORT)),
        ]))
    }

    /// The verdicts on a mutant of `adult` that are stale once `old` is replaced with `new`.
    fn stale_after(old: &str, new: &str) -> Vec<Status> {
        let before = test_code_after(str::to_owned);
        let after = test_code_after(|text| text.replace(old, new));
        let is_stale = |status: &Status| {
            let mutant = MutantResult {
                status: *status,
                function: "adult".to_owned(),
                killed_by: vec!["tests::reaches".into()],
                covered_by: vec!["tests::reaches".into()],
                ..Default::default()
            };
            before.behind(&mutant) != after.behind(&mutant)
        };
        ALL.into_iter().filter(is_stale).collect()
    }

    #[test]
    fn a_verdict_is_stale_when_the_tests_behind_it_change() {
        assert_eq!(stale_after("adult(25)", "adult(18)"), ALL);
        assert_eq!(stale_after("u8 { 1 }", "u8 { 2 }"), ALL);
        assert_eq!(stale_after("= 7", "= 8"), ALL);
        assert_eq!(stale_after("child, 5", "child, 6"), ALL);
        assert_eq!(stale_after("other(2)", "adult(18)"), UNDETECTED);
        assert_eq!(
            stale_after("#[tokio::test]", "#[test] fn new() {} #[tokio::test]"),
            UNDETECTED
        );
        assert_eq!(stale_after("adult(40)", "adult(18)"), UNDETECTED);
        assert_eq!(stale_after("other(2)", "other(3)"), [Status::NoCoverage]);
    }

    #[test]
    fn product_code_comments_and_imports_are_no_change_to_the_tests() {
        assert_eq!(stale_after(">= 18", ">= 21"), []);
        assert_eq!(stale_after("u8 { 3 }", "u8 { 4 }"), []);
        assert_eq!(stale_after("contest(4)", "contest(5)"), []);
        assert_eq!(stale_after("adult(25);", "\n// Why.\nadult( 25 );"), []);
        assert_eq!(stale_after("fn helper", "use super::*; fn helper"), []);
    }
}
