//! Decides which scenarios are worth building for some mutants.

use super::from_test::{self, ParentTest};
use super::{Draft, SubjectKind, from_signature};
use crate::code::syntax::words;
use crate::code::{File, Function, Index, NestedItem};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::Lines;
use mutest_findings::report::Report;
use std::collections::{BTreeMap, BTreeSet};
use syn::ItemFn;
use syn::spanned::Spanned;

/// The most shapes that are taken from tests, and also the most from signatures. Each shape costs
/// build time, and a share of the search.
const MOST_SHAPES: usize = 400;
/// The most tests of one file that are continued with further calls on one type.
const MOST_CONTINUED_TESTS: usize = 2;
/// The values of this hasher change with the version of Rust, so no test should assert them.
const UNSTABLE_HASHER: &str = "DefaultHasher";

/// The scenarios to build.
pub struct Plan<'a> {
    pub drafts: Vec<Draft<'a>>,
    /// The tests that come near a mutant, by the names under which the test harness knows them.
    pub parents: BTreeMap<String, Parent<'a>>,
}

/// A test that comes near a mutant.
pub struct Parent<'a> {
    pub file: &'a File,
    /// The name of its function.
    pub name: String,
    /// Why it cannot be made into scenarios, as the words that follow "it".
    pub obstacle: Option<&'static str>,
}

/// How near a test comes to the mutants. Each step away adds one: 0 if the test runs a mutant, 1
/// if it runs only a mutant's function, and 2 if it runs only a mutant's file.
type Distance = u8;

impl<'a> Plan<'a> {
    /// The parent that a test of the report stands for. That test may be one of the parent's rows.
    pub fn parent_of(&self, reported: &str) -> Option<&Parent<'a>> {
        function_paths(reported).find_map(|path| self.parents.get(path))
    }

    /// A sentence for each parent that has no scenarios.
    pub fn notes(&self) -> Vec<String> {
        let parents = self.parents.iter();
        parents
            .filter_map(|(name, parent)| {
                Some(format!("left out `{name}`: it {}", parent.obstacle?))
            })
            .collect()
    }

    /// Keeps only the drafts in the targets that have these root files.
    pub fn keep_targets(&mut self, roots: &BTreeSet<String>) {
        self.drafts
            .retain(|draft| roots.contains(&draft.current().file.target.root));
    }
}

/// Drafts scenarios from the tests that come near the mutants, and then from the signatures of the
/// mutants' functions.
pub fn plan<'a>(
    files: &'a [File],
    index: &Index<'a>,
    report: &Report,
    mutants: &[&Mutant],
) -> Plan<'a> {
    let has_mutant = |function: &Function<'_>| !mutants_in(function, mutants).is_empty();
    let mut plan = plan_from_tests(files, index, &test_distances(report, mutants), &has_mutant);
    let hashers = hashing_functions(index);
    plan.drafts
        .retain(|draft| !depends_on_unstable_hash(draft, &hashers));
    limit_shapes(&mut plan.drafts);

    let mut direct_calls = Vec::new();
    for function in &index.functions {
        if deserves_direct_call(function, report, mutants) {
            direct_calls.extend(from_signature::drafts(index, function));
        }
    }
    limit_shapes(&mut direct_calls);
    plan.drafts.extend(direct_calls);
    plan
}

/// The distance of each test that comes near a mutant, by the test's name. Flaky tests are left
/// out.
fn test_distances<'a>(report: &'a Report, mutants: &[&Mutant]) -> BTreeMap<&'a str, Distance> {
    let flaky_tests = report.flaky_tests();
    let mut distances = BTreeMap::new();
    for located in report.located_mutants() {
        let covered = located.mutant;
        let distance_to = |wanted: &&Mutant| {
            Distance::from(wanted.id != covered.id)
                + Distance::from(wanted.function != covered.function)
        };
        let in_same_file = mutants.iter().filter(|wanted| wanted.file == located.path);
        let Some(distance) = in_same_file.map(distance_to).min() else {
            continue;
        };
        for test in &covered.covered_by {
            if flaky_tests.contains(test) {
                continue;
            }
            for name in function_paths(test) {
                let shortest = distances.entry(name).or_insert(distance);
                *shortest = distance.min(*shortest);
            }
        }
    }
    distances
}

/// The paths that the function of a reported test may have. The name of a row goes on after that
/// path, as in `tests::tiers::case_1`, and the report may follow it with its target in parentheses.
fn function_paths(reported: &str) -> impl Iterator<Item = &str> {
    let name = reported.split(" (").next().unwrap_or(reported);
    std::iter::successors(Some(name), |path| Some(path.rsplit_once("::")?.0))
}

/// The drafts from the tests that have a distance. Those of the nearest tests come first.
fn plan_from_tests<'a>(
    files: &'a [File],
    index: &Index<'a>,
    distances: &BTreeMap<&str, Distance>,
    has_mutant: &dyn Fn(&Function<'_>) -> bool,
) -> Plan<'a> {
    let mut by_distance: BTreeMap<Distance, Vec<Draft<'a>>> = BTreeMap::new();
    let mut parents = BTreeMap::new();
    for file in files {
        let mut continued_tests: BTreeMap<String, usize> = BTreeMap::new();
        for nested in file.items() {
            let Some(test) = nested.as_test() else {
                continue;
            };
            let path = full_name(file, &nested, test);
            let Some(&distance) = distances.get(path.as_str()) else {
                continue;
            };
            let name = test.sig.ident.to_string();
            let obstacle = from_test::reason_to_skip(test);
            parents.insert(
                path,
                Parent {
                    file,
                    name,
                    obstacle,
                },
            );
            if obstacle.is_some() {
                continue;
            }

            let parent = ParentTest::new(file, index, &nested, test);
            let drafts = by_distance.entry(distance).or_default();
            drafts.extend(parent.drafts());
            for continued in parent.continued(has_mutant) {
                let count = continued_tests.entry(continued.type_name).or_default();
                *count += 1;
                if *count <= MOST_CONTINUED_TESTS {
                    drafts.extend(continued.drafts);
                }
            }
        }
    }
    let drafts = by_distance.into_values().flatten().collect();
    Plan { drafts, parents }
}

/// The name by which the test harness knows a test, such as `cart::tests::is_empty`.
fn full_name(file: &File, nested: &NestedItem<'_>, test: &ItemFn) -> String {
    let mut parts = nested.module_names();
    parts.push(test.sig.ident.to_string());
    format!("{}{}", file.module, parts.join("::"))
}

/// The names of the functions that use the unstable hasher.
fn hashing_functions(index: &Index<'_>) -> BTreeSet<String> {
    index
        .functions
        .iter()
        .filter(|function| words(function.body).contains(UNSTABLE_HASHER))
        .map(|function| function.name().to_string())
        .collect()
}

/// Whether the draft's steps use the unstable hasher, or its value comes from one of `hashers`.
fn depends_on_unstable_hash(draft: &Draft<'_>, hashers: &BTreeSet<String>) -> bool {
    let scenario = draft.current();
    let code = scenario.plain_code(&scenario.example());
    let is_called = |name: &String| code.subject.starts_with(&format!("{name}("));
    let observes_hash =
        scenario.snippet.subject_kind == SubjectKind::Value && hashers.iter().any(is_called);
    observes_hash || code.steps.contains(UNSTABLE_HASHER)
}

/// Whether the function has one of the mutants, and is either public or run by no test. A private
/// function that some test runs is better tested through its callers.
fn deserves_direct_call(function: &Function<'_>, report: &Report, mutants: &[&Mutant]) -> bool {
    let own = mutants_in(function, mutants);
    !function.is_for_tests()
        && own
            .iter()
            .any(|mutant| function.is_public || !is_function_covered(mutant, report))
}

/// The mutants in a function, in the SQL or the patterns that it includes, and in the constants of
/// its file that it names.
fn mutants_in<'m>(function: &Function<'_>, mutants: &[&'m Mutant]) -> Vec<&'m Mutant> {
    let file = function.file;
    let mut found = mutants.to_vec();
    found.retain(|mutant| mutant.rust_file() == file.path);
    if found.is_empty() {
        return found;
    }
    let lines = Lines::new(&file.text);
    let body = function.body.span().byte_range();
    let body_words = words(function.body);
    found.retain(|mutant| {
        let name = mutant.function.rsplit("::").next().unwrap_or_default();
        if mutant.constant.is_some() && body_words.contains(name) {
            true
        } else if mutant.included_by.is_some() {
            function.name() == name
        } else {
            body.contains(&lines.range(mutant.location).start)
        }
    });
    found
}

/// Whether some test runs any part of the mutant's function.
fn is_function_covered(mutant: &Mutant, report: &Report) -> bool {
    let in_same_file = &report.files[&mutant.file].mutants;
    in_same_file
        .iter()
        .any(|other| other.function == mutant.function && !other.covered_by.is_empty())
}

/// Keeps the drafts that have one of the first [`MOST_SHAPES`] shapes.
fn limit_shapes(drafts: &mut Vec<Draft<'_>>) {
    let mut shapes = BTreeSet::new();
    drafts.retain(|draft| {
        let shape = draft.current().shape();
        if shapes.len() < MOST_SHAPES {
            shapes.insert(shape);
            return true;
        }
        shapes.contains(&shape)
    });
}
