//! Gives each test a *fingerprint*: a digest of its own code, of the functions that it calls with
//! no mutant on, and of the frames of all the files whose code it could run.

use super::code::Code;
use super::units::{self, Reach, Units};
use crate::os::files;
use crate::run::baseline::Baseline;
use crate::testing::Isolation;
use crate::testing::suite::Suite;
use crate::verdict::schedule::test_set::{Test, TestSet};
use mutest_protocol::instructions::Site;
use std::collections::{BTreeSet, HashMap};

/// The site that every call of a function reaches.
const BODY: usize = 0;
/// In the name of a doctest, this precedes the number of its line.
const LINE_MARK: &str = "(line ";

/// What `--incremental` knows of one test.
pub struct Fingerprint {
    pub digest: String,
    /// A name that lasts when a doctest moves, or when another suite gains a test of this name.
    pub label: String,
    /// The keys of the functions that the digest covers.
    pub functions: BTreeSet<u64>,
    /// Whether the test may leave something behind for the others of its suite.
    pub may_share_state: bool,
}

/// The code around the tests of one suite.
struct Surroundings {
    digest: String,
    has_global_state: bool,
}

/// The fingerprint of each test of the baseline, in the order of its test set.
pub fn of_tests(baseline: &Baseline, code: &Code, units: &Units) -> Vec<Fingerprint> {
    let test_set = &baseline.test_set;
    let labels = labels(test_set, &baseline.suites);
    let called = called_functions(baseline, code);
    let own_files = Vec::from_iter(baseline.suites.iter().map(|suite| units.own_files(suite)));
    let mut known_surroundings = HashMap::new();
    let mut fingerprints = Vec::new();
    for (index, (label, functions)) in labels.into_iter().zip(called).enumerate() {
        let test = &test_set.tests[index];
        let suite = &baseline.suites[test.suite];
        let reach = reach_of(test_set, index);
        let surroundings = known_surroundings
            .entry((&suite.file, units::is_of_doctests(suite), reach))
            .or_insert_with(|| Surroundings::of(suite, reach, code, units));

        let own_code = own_code(test, &own_files[test.suite], code);
        let digests = BTreeSet::from_iter(functions.iter().map(|key| &code.functions[key]));
        let description = format!("{label}{}{own_code}{digests:?}", surroundings.digest);
        fingerprints.push(Fingerprint {
            digest: files::digest(description),
            label,
            functions,
            may_share_state: surroundings.has_global_state
                || reach == Reach::AnyProgram
                || test_set.suites[test.suite].is_in_order,
        });
    }
    fingerprints
}

impl Surroundings {
    fn of(suite: &Suite, reach: Reach, code: &Code, units: &Units) -> Surroundings {
        let mut description = code.shared.clone();
        let mut has_global_state = false;
        for path in units.files_within(reach, suite) {
            let Some(parts) = code.files.get(path) else {
                continue;
            };
            description += &format!("{path}{}", parts.frame);
            if units::is_of_doctests(suite) {
                description += &parts.documentation;
            }
            has_global_state |= parts.has_global_state;
        }
        Surroundings {
            digest: files::digest(format!("{description}{has_global_state}")),
            has_global_state,
        }
    }
}

fn reach_of(test_set: &TestSet, test: usize) -> Reach {
    if test_set.isolation(&[test]) == Isolation::Sandboxed {
        Reach::OwnBinary
    } else {
        Reach::AnyProgram
    }
}

/// For each test, the functions that it calls. A whole suite also calls those of its members,
/// since its own trace may have been cut short.
fn called_functions(baseline: &Baseline, code: &Code) -> Vec<BTreeSet<u64>> {
    let test_set = &baseline.test_set;
    let mut called = vec![BTreeSet::new(); test_set.tests.len()];
    for &function in code.functions.keys() {
        let entry = Site {
            function,
            index: BODY,
        };
        for test in baseline.trace.coverage.tests(entry) {
            let whole = test_set.suites[test_set.tests[test].suite].whole;
            called[test].insert(function);
            called[whole].insert(function);
        }
    }
    called
}

/// The digests of the test functions that a test may be made from. A macro such as rstest puts the
/// function's name in the middle of the test's. If no name fits, any function may be the one.
fn own_code(test: &Test, own_files: &BTreeSet<&str>, code: &Code) -> String {
    let files = own_files.iter().filter_map(|path| code.files.get(*path));
    let functions = files.flat_map(|parts| &parts.tests);
    let path = test.filter.as_deref().unwrap_or_default();
    let names = Vec::from_iter(path.split("::").map(|name| name.trim_start_matches("r#")));
    let named = functions
        .clone()
        .filter(|it| names.contains(&it.name.as_str()));
    let digests: String = named.map(|it| it.digest.as_str()).collect();
    if digests.is_empty() {
        return functions.map(|it| it.digest.as_str()).collect();
    }
    digests
}

/// The label of each test. The doctests of one item are told apart by their order.
fn labels(test_set: &TestSet, suites: &[Suite]) -> Vec<String> {
    let mut places = Vec::new();
    let mut lines_by_item: HashMap<String, BTreeSet<usize>> = HashMap::new();
    for test in &test_set.tests {
        let place = Place::of(test, &suites[test.suite]);
        let lines = lines_by_item.entry(place.item.clone()).or_default();
        lines.insert(place.line);
        places.push(place);
    }
    let label = |place: &Place| {
        let earlier = lines_by_item[&place.item].range(..place.line).count();
        format!("{} {earlier}", place.item)
    };
    places.iter().map(label).collect()
}

struct Place {
    item: String,
    /// This is 0 for all but doctests.
    line: usize,
}

impl Place {
    fn of(test: &Test, suite: &Suite) -> Place {
        let name = test.filter.as_ref().unwrap_or(&test.name);
        let (item, rest) = name.rsplit_once(LINE_MARK).unwrap_or((name, ""));
        let digits = rest.split(')').next().unwrap_or_default();
        Place {
            item: format!("{} {item}", suite.file),
            line: digits.parse().unwrap_or_default(),
        }
    }
}
