//! The HTML report: one file that holds the assets under `page` and the data that they draw.

mod functions;

use super::findings::findings;
use super::{MutantResult, Report, Run, Thresholds};
use crate::model::text::Location;
use crate::model::verdict::{Diagnosis, Gap, Status, TestName};
use crate::os::files;
use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::ser::Formatter;
use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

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

/// Writes `index.html` in `folder`, and returns its path.
pub fn save(report: &Report, folder: &Path) -> Result<PathBuf> {
    let page = TEMPLATE.replace("/* style */", STYLE).replace("/* script */", SCRIPT);
    let (before, after) = page.split_once("/* data */").context("the HTML template has no place for the data")?;
    let path = folder.join("index.html");
    files::write_with(&path, |out| {
        out.write_all(before.as_bytes())?;
        let mut json = serde_json::Serializer::with_formatter(&mut *out, InsideScript);
        Data::of(report).serialize(&mut json)?;
        Ok(out.write_all(after.as_bytes())?)
    })?;
    Ok(path)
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
    project: &'a str,
    is_partial: bool,
    context: Vec<(&'static str, String)>,
    warnings: Vec<(&'static str, String)>,
    command: String,
    files: Vec<FileData<'a>>,
    /// The ids of each finding's mutants, its lead first.
    findings: Vec<Vec<&'a str>>,
    flaky_tests: Vec<&'a str>,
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
    /// An index into `test_lists`, as is `covered_by`. Neighbours mostly share their lists.
    killed_by: usize,
    covered_by: usize,
}

impl<'a> Data<'a> {
    fn of(report: &'a Report) -> Self {
        let mut lists = Table::default();
        let files = report.files.iter().map(|(path, file)| {
            let (names, indexes) = functions::of(file);
            let mutants = file.mutants.iter().zip(indexes);
            FileData {
                path,
                source: &file.source,
                functions: names.into_iter().map(|name| FunctionData { name }).collect(),
                mutants: mutants.map(|(mutant, function)| MutantData::of(mutant, function, &mut lists)).collect(),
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
        let flaky = report.tests().filter(|test| test.flaky);
        let idle = report.tests().filter(|test| test.is_idle());
        let totals = super::terminal::summary::totals(report).into_iter();
        let (warnings, context) = totals
            .filter(|(label, _)| !["mutants", "score", "time"].contains(label))
            .partition(|(label, _)| ["failed", "interrupted"].contains(label));
        Data {
            project: "report",
            is_partial: report.mutest.shard.is_some(),
            context,
            warnings,
            command: "cargo mutest".to_owned(),
            version: &report.framework.version,
            thresholds: &report.thresholds,
            run: &report.mutest,
            files,
            findings: findings.collect(),
            flaky_tests: flaky.map(|test| &*test.name).collect(),
            idle_tests: idle.map(|test| &*test.name).collect(),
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
