//! Finds the mutants that a user names: by an id, by the start of one, or by `file:line`.
//!
//! In every function here, `root` is the root of the workspace.

use super::findings::findings;
use super::{File, Located, MutantResult, Report};
use anyhow::{Result, anyhow, ensure};
use mutest_engine::model::text::Lines;
use std::path::Path;

/// How many candidates the error about an ambiguous name lists.
const MOST_CANDIDATES: usize = 10;

/// The mutants that a name stands for, which may be none.
///
/// A place stands for the undetected mutants that start there. If there are none, it stands for
/// the accepted ones, or else for all.
pub fn any<'a>(report: &'a Report, name: &str, root: &Path) -> Result<Vec<Located<'a>>> {
    let Some(place) = Place::parse(name) else {
        return by_id_prefix(report, name);
    };
    let mut found = Vec::new();
    for path in place.matching_paths(report, root) {
        for mutant in place.mutants_in(&report.files[path]) {
            found.push(Located { path, mutant });
        }
    }
    if found.iter().any(|located| located.path != found[0].path) {
        return Err(ambiguous(name, &found));
    }
    if found
        .iter()
        .any(|located| located.mutant.status.is_undetected())
    {
        found.retain(|located| located.mutant.status.is_undetected());
    } else if found
        .iter()
        .any(|located| located.mutant.accepted.is_some())
    {
        found.retain(|located| located.mutant.accepted.is_some());
    }
    Ok(found)
}

/// Like [`any`], but it is an error if the name stands for no mutant.
pub fn at_least_one<'a>(report: &'a Report, name: &str, root: &Path) -> Result<Vec<Located<'a>>> {
    let found = any(report, name, root)?;
    ensure!(
        !found.is_empty(),
        "there is no mutant `{name}`; `cargo mutest list` shows the ids and their places"
    );
    Ok(found)
}

/// The id of the one mutant that a name stands for. Several mutants stand for the lead of their
/// finding. An unknown name is returned as it is, since it may be the id of a new mutant.
pub fn one_id(report: &Report, name: &str, root: &Path) -> Result<String> {
    let found = any(report, name, root)?;
    match found[..] {
        [] => return Ok(name.to_owned()),
        [only] => return Ok(only.mutant.id.clone()),
        _ => {}
    }
    let mut led_by_found = findings(report);
    led_by_found.retain(|finding| {
        found
            .iter()
            .any(|located| located.mutant.id == finding.lead.id)
    });
    match &led_by_found[..] {
        [finding] => Ok(finding.lead.id.clone()),
        _ => Err(ambiguous(name, &found)),
    }
}

/// The whole ids that the names stand for. An unknown name is returned as it is, since it may be
/// the id of a new mutant.
pub fn whole_ids(report: &Report, names: &[String], root: &Path) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for name in names {
        let found = any(report, name, root)?;
        if found.is_empty() {
            ids.push(name.clone());
        }
        ids.extend(found.iter().map(|located| located.mutant.id.clone()));
    }
    Ok(ids)
}

fn by_id_prefix<'a>(report: &'a Report, prefix: &str) -> Result<Vec<Located<'a>>> {
    if prefix.is_empty() {
        return Ok(Vec::new());
    }
    let found: Vec<Located<'_>> = report
        .located_mutants()
        .filter(|located| located.mutant.id.starts_with(prefix))
        .collect();
    if found.len() > 1 {
        return Err(ambiguous(prefix, &found));
    }
    Ok(found)
}

/// A place in the source, as a user writes it: `src/lib.rs:12` or `src/lib.rs:12:5`.
struct Place<'a> {
    file: &'a Path,
    line: usize,
    /// Counted in characters, as editors do.
    column: Option<usize>,
}

impl Place<'_> {
    fn parse(name: &str) -> Option<Place<'_>> {
        let (rest, last_number) = name.rsplit_once(':')?;
        let last_number = last_number.parse().ok()?;
        if let Some((file, line)) = rest.rsplit_once(':')
            && let Ok(line) = line.parse()
        {
            return Some(Place {
                file: Path::new(file),
                line,
                column: Some(last_number),
            });
        }
        Some(Place {
            file: Path::new(rest),
            line: last_number,
            column: None,
        })
    }

    /// The report's file that has this path from the current folder or from the root. Failing
    /// that, all the files whose paths end with it.
    fn matching_paths<'r>(&self, report: &'r Report, root: &Path) -> Vec<&'r str> {
        let absolute = dunce::canonicalize(self.file).ok();
        let mut by_ending = Vec::new();
        for path in report.files.keys() {
            if Path::new(path) == self.file || Some(root.join(path)) == absolute {
                return vec![path];
            }
            if Path::new(path).ends_with(self.file) {
                by_ending.push(path.as_str());
            }
        }
        by_ending
    }

    /// The mutants of the file that start at this place.
    fn mutants_in<'r>(&self, file: &'r File) -> Vec<&'r MutantResult> {
        let mut mutants: Vec<&MutantResult> = file.mutants.iter().collect();
        mutants.retain(|mutant| mutant.location.start.line == self.line);
        if let Some(column) = self.column {
            let lines = Lines::new(&file.source);
            let offset = lines.offset_of_char(self.line, column);
            mutants.retain(|mutant| lines.range(mutant.location).start == offset);
        }
        mutants
    }
}

fn ambiguous(name: &str, found: &[Located<'_>]) -> anyhow::Error {
    let mut message = format!("`{name}` fits {} mutants; name one by its id:", found.len());
    for Located { path, mutant } in found.iter().take(MOST_CANDIDATES) {
        let line = mutant.location.start.line;
        message += &format!("\n  {} {path}:{line} {}", mutant.id, mutant.description);
    }
    if found.len() > MOST_CANDIDATES {
        message += "\n  and more";
    }
    anyhow!(message)
}
