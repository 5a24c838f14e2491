//! The HTML report: one file that holds the assets under `page` and the data that they draw.

mod functions;

use super::findings::findings;
use super::terminal::summary;
use super::{Changed, SuggestedTest};
use super::{MutantResult, Report, Run, Thresholds};
use crate::explanation::{Diagnosis, Gap};
use anyhow::{Context, Result};
use mutest_engine::model::text::Location;
use mutest_engine::model::verdict::{Status, TestName};
use mutest_engine::os::files;
use serde::Serialize;
use serde_json::ser::Formatter;
use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::Path;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// One module, in which each part uses those before it.
const SCRIPT: &str = concat!(
    include_str!("page/text.js"),
    include_str!("page/highlight.js"),
    include_str!("page/data.js"),
    include_str!("page/overview.js"),
    include_str!("page/list.js"),
    include_str!("page/source.js"),
    include_str!("page/card.js"),
    include_str!("page/navigation.js"),
);

const BANNERS: &str = "<div id=\"banners\">";
const SUPERSEDED: &str = "<p class=\"banner\" id=\"superseded\">";

pub fn save(report: &Report, path: &Path) -> Result<()> {
    let page = TEMPLATE
        .replace("/* style */", STYLE)
        .replace("/* script */", SCRIPT);
    let (before, after) = page
        .split_once("/* data */")
        .context("the HTML template has no place for the data")?;
    files::write_with(path, |out| {
        out.write_all(before.as_bytes())?;
        let mut json = serde_json::Serializer::with_formatter(&mut *out, InsideScript);
        Data::of(report).serialize(&mut json)?;
        Ok(out.write_all(after.as_bytes())?)
    })
}

/// Says on the page, if there is one, that a run has started since. If that run ends, it replaces the page.
pub fn mark_superseded(path: &Path) -> Result<()> {
    let Ok(page) = files::read(path) else {
        return Ok(());
    };
    // An older page may have no place for banners, but it has their style.
    let Some(opening) = [BANNERS, "<body>"]
        .into_iter()
        .find(|opening| page.contains(opening))
    else {
        return Ok(());
    };
    if page.contains(SUPERSEDED) || !page.contains("<title>mutest report</title>") {
        return Ok(());
    }
    let text = "<b>outdated:</b> a later run has started and has not finished; these are the results from before it";
    files::write(
        path,
        page.replacen(opening, &format!("{opening}{SUPERSEDED}{text}</p>"), 1),
    )
}

/// JSON with no `<`, so that neither `</script>` nor `<!--` in a string reaches the HTML parser.
struct InsideScript;

impl Formatter for InsideScript {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        for (index, piece) in fragment.split('<').enumerate() {
            if index > 0 {
                out.write_all(br"\u003c")?;
            }
            out.write_all(piece.as_bytes())?;
        }
        Ok(())
    }
}

/// What `data.js` reads. Its type definitions mirror these structs.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    version: &'a str,
    thresholds: &'a Thresholds,
    run: &'a Run,
    project: String,
    is_partial: bool,
    is_retry: bool,
    context: Vec<(&'static str, String)>,
    warnings: Vec<(&'static str, String)>,
    command: String,
    files: Vec<FileData<'a>>,
    /// The ids of each finding's mutants, its lead first.
    findings: Vec<Vec<&'a str>>,
    flaky_tests: Vec<TestName>,
    idle_tests: Vec<&'a str>,
    tests: Vec<&'a str>,
    /// Written by [`steps`]. As strings, they cost the page little until they are shown.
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
    location: Location,
    replacement: &'a str,
    status: Status,
    reason: Option<&'a str>,
    diagnosis: Option<Diagnosis>,
    gap: Option<&'a Gap>,
    accepted: Option<Status>,
    stale: Option<&'static str>,
    suggestion: Option<&'a SuggestedTest>,
    /// An index into `test_lists`, as is `covered_by`. Neighbours mostly share their lists.
    killed_by: usize,
    covered_by: usize,
}

impl<'a> Data<'a> {
    fn of(report: &'a Report) -> Self {
        let mut lists = Table::default();
        let files = report.files.iter().map(|(path, file)| {
            let functions::FileFunctions { names, indexes } = functions::of(file);
            let mutants = file.mutants.iter().zip(indexes);
            FileData {
                path,
                source: &file.source,
                functions: names
                    .into_iter()
                    .map(|name| FunctionData { name })
                    .collect(),
                mutants: mutants
                    .map(|(mutant, function)| MutantData::of(mutant, function, &mut lists))
                    .collect(),
            }
        });
        let files = files.collect();

        let mut tests = Table::default();
        // Numbering the tests in the report's order keeps the steps small.
        for test in report.tests() {
            tests.index(&*test.id);
        }
        let test_lists = Vec::from_iter(lists.items.iter().map(|list| steps(list, &mut tests)));

        let findings = findings(report).into_iter().map(|finding| {
            let mutants = std::iter::once(finding.lead).chain(finding.others);
            mutants.map(|mutant| mutant.id.as_str()).collect()
        });
        let scope = report.scope();
        Data {
            is_partial: !scope.is_whole() || report.mutest.interrupted,
            is_retry: scope.is_narrowed_by("--survivors"),
            context: summary::context(report),
            warnings: summary::warnings(report),
            command: scope.command(),
            project: scope.project,
            version: &report.framework.version,
            thresholds: &report.thresholds,
            run: &report.mutest,
            files,
            findings: findings.collect(),
            flaky_tests: report.flaky_tests(),
            idle_tests: report.idle_tests().collect(),
            tests: tests.items,
            test_lists,
        }
    }
}

impl<'a> MutantData<'a> {
    fn of(mutant: &'a MutantResult, function: usize, lists: &mut Table<&'a [TestName]>) -> Self {
        MutantData {
            id: &mutant.id,
            operator: &mutant.mutator_name,
            description: &mutant.description,
            function,
            location: mutant.location,
            replacement: &mutant.replacement,
            status: mutant.status,
            reason: mutant.status_reason.as_deref(),
            diagnosis: mutant.diagnosis,
            gap: mutant.gap.as_ref(),
            accepted: mutant.accepted,
            stale: mutant.stale.map(Changed::reason),
            suggestion: mutant.suggested_test.as_deref(),
            killed_by: lists.index(&mutant.killed_by),
            covered_by: lists.index(&mutant.covered_by),
        }
    }
}

/// The steps from each test's index to the next, starting at 0: `7 1 2` for tests 7, 8 and 10.
/// These lists are most of a large report, and steps have fewer digits than indexes.
fn steps<'a>(list: &'a [TestName], tests: &mut Table<&'a str>) -> String {
    let mut previous = 0;
    let steps = list.iter().map(|name| {
        let index = tests.index(name) as isize;
        (index - std::mem::replace(&mut previous, index)).to_string()
    });
    Vec::from_iter(steps).join(" ")
}

/// Distinct items, numbered in the order in which they came.
#[derive(Default)]
struct Table<T> {
    items: Vec<T>,
    indexes: HashMap<T, usize>,
}

impl<T: Copy + Eq + Hash> Table<T> {
    fn index(&mut self, item: T) -> usize {
        *self.indexes.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}
