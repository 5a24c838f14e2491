//! The data that the page draws. The type definitions in `page/data.js` mirror these structs.

use super::functions;
use crate::explanation::{Diagnosis, Gap};
use crate::report::findings::findings;
use crate::report::summary::{self, Line};
use crate::report::{Changed, File, MutantResult, Report, Run, SuggestedTest, Thresholds};
use crate::triage::Harm;
use mutest_engine::model::text::Location;
use mutest_engine::model::verdict::{Status, TestName};
use serde::Serialize;
use std::collections::HashMap;
use std::hash::Hash;

/// A report, in the form that is quickest for the page to load.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageData<'a> {
    version: &'a str,
    thresholds: &'a Thresholds,
    run: &'a Run,
    project: String,
    is_partial: bool,
    /// Whether the run tried only the survivors of earlier runs.
    is_retry: bool,
    /// Says which changes could not be undone.
    rejected_reverts: Option<String>,
    context: Vec<Line>,
    warnings: Vec<Line>,
    command: String,
    files: Vec<FileData<'a>>,
    /// The ids of each finding's mutants, the lead first.
    findings: Vec<Vec<&'a str>>,
    flaky_tests: Vec<TestName>,
    idle_tests: Vec<&'a str>,
    tests: Vec<&'a str>,
    /// Each distinct list of tests, as [`encode_test_list`] writes it. As strings, the lists cost
    /// the page little until they are shown.
    test_lists: Vec<String>,
}

#[derive(Serialize)]
struct FileData<'a> {
    path: &'a str,
    source: &'a str,
    functions: Vec<FunctionData>,
    mutants: Vec<MutantData<'a>>,
}

#[derive(Serialize)]
struct FunctionData {
    name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MutantData<'a> {
    id: &'a str,
    operator: &'a str,
    description: &'a str,
    /// An index into its file's `functions`.
    function: usize,
    /// The function's name as the terminal prints it, which a namesake may share.
    function_name: &'a str,
    location: Location,
    replacement: &'a str,
    status: Status,
    reason: Option<&'a str>,
    diagnosis: Option<Diagnosis>,
    gap: Option<&'a Gap>,
    harm: Option<Harm>,
    accepted: Option<Status>,
    stale: Option<&'static str>,
    reused: bool,
    suggestion: Option<&'a SuggestedTest>,
    /// An index into `test_lists`.
    killed_by: usize,
    /// An index into `test_lists`. Neighbouring mutants mostly share their list.
    covered_by: usize,
}

/// The distinct lists of tests that the mutants refer to.
type TestLists<'a> = Numbering<&'a [TestName]>;

impl<'a> PageData<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut lists = TestLists::default();
        let mut files = Vec::new();
        for (path, file) in &report.files {
            files.push(FileData::of(path, file, &mut lists));
        }

        // Numbering the tests in the report's order keeps the differences in a list small.
        let mut tests = Numbering::default();
        for test in report.tests() {
            tests.index_of(&*test.id);
        }
        let mut test_lists = Vec::new();
        for list in lists.items {
            test_lists.push(encode_test_list(list, &mut tests));
        }

        let scope = report.scope();
        PageData {
            version: &report.framework.version,
            thresholds: &report.thresholds,
            run: &report.mutest,
            project: scope.project.clone(),
            is_partial: !scope.is_whole() || report.mutest.interrupted,
            is_retry: scope.is_narrowed_by("--survivors"),
            rejected_reverts: summary::rejected_reverts_note(report),
            context: summary::context(report),
            warnings: summary::warnings(report),
            command: scope.command(),
            files,
            findings: ids_by_finding(report),
            flaky_tests: report.flaky_tests(),
            idle_tests: report.idle_tests(),
            tests: tests.items,
            test_lists,
        }
    }
}

impl<'a> FileData<'a> {
    fn of(path: &'a str, file: &'a File, lists: &mut TestLists<'a>) -> Self {
        let functions::FileFunctions { names, indexes } = functions::of(file);
        let mut mutants = Vec::new();
        for (mutant, function) in file.mutants.iter().zip(indexes) {
            mutants.push(MutantData::of(mutant, function, lists));
        }
        FileData {
            path,
            source: &file.source,
            functions: names
                .into_iter()
                .map(|name| FunctionData { name })
                .collect(),
            mutants,
        }
    }
}

impl<'a> MutantData<'a> {
    fn of(mutant: &'a MutantResult, function: usize, lists: &mut TestLists<'a>) -> Self {
        MutantData {
            id: &mutant.id,
            operator: &mutant.mutator_name,
            description: &mutant.description,
            function,
            function_name: &mutant.function,
            location: mutant.location,
            replacement: &mutant.replacement,
            status: mutant.status,
            reason: mutant.status_reason.as_deref(),
            diagnosis: mutant.diagnosis,
            gap: mutant.gap.as_ref(),
            harm: mutant.harm,
            accepted: mutant.accepted,
            stale: mutant.stale.map(Changed::reason),
            reused: mutant.reused,
            suggestion: mutant.suggested_test.as_deref(),
            killed_by: lists.index_of(&mutant.killed_by),
            covered_by: lists.index_of(&mutant.covered_by),
        }
    }
}

fn ids_by_finding(report: &Report) -> Vec<Vec<&str>> {
    let mut ids = Vec::new();
    for finding in findings(report) {
        ids.push(finding.mutants().map(|mutant| mutant.id.as_str()).collect());
    }
    ids
}

/// Writes the difference from each test's index to the next, starting at 0: `7 1 2` stands for the
/// tests 7, 8 and 10. These lists are most of a large report, and differences have fewer digits.
fn encode_test_list<'a>(list: &'a [TestName], tests: &mut Numbering<&'a str>) -> String {
    let mut differences = Vec::new();
    let mut previous = 0;
    for name in list {
        let index = tests.index_of(name) as isize;
        differences.push((index - previous).to_string());
        previous = index;
    }
    differences.join(" ")
}

/// Distinct items, numbered in the order in which they were first seen.
#[derive(Default)]
struct Numbering<T> {
    items: Vec<T>,
    indexes: HashMap<T, usize>,
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    /// The item's index. A new item gets the next one.
    fn index_of(&mut self, item: T) -> usize {
        let next = self.items.len();
        let index = *self.indexes.entry(item).or_insert(next);
        if index == next {
            self.items.push(item);
        }
        index
    }
}
