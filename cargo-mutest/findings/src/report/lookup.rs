//! Finds the mutants that a user names: by id, by the start of one, or by `file:line`.

use super::findings::findings;
use super::{MutantResult, Report};
use anyhow::{Result, bail};
use mutest_engine::model::text::Lines;
use std::path::Path;

type Found<'a> = Vec<(&'a str, &'a MutantResult)>;

/// A place stands for the undetected mutants that start there, or else the accepted, or else all.
/// `root` is the workspace's. There may be none.
pub fn any<'a>(report: &'a Report, name: &str, root: &Path) -> Result<Found<'a>> {
    let Some((file, line, column)) = place(name) else {
        let found: Found<'_> = report
            .mutants()
            .filter(|(_, m)| !name.is_empty() && m.id.starts_with(name))
            .collect();
        return if found.len() > 1 {
            ambiguous(name, &found)
        } else {
            Ok(found)
        };
    };
    let from_here = dunce::canonicalize(file).ok();
    let exact = report
        .files
        .keys()
        .find(|path| Some(root.join(path)) == from_here || Path::new(path) == file);
    let paths: Vec<&String> = match exact {
        Some(path) => vec![path],
        None => report
            .files
            .keys()
            .filter(|path| Path::new(path).ends_with(file))
            .collect(),
    };
    let mut found = Found::new();
    for path in &paths {
        let (source, lines) = (
            &report.files[*path].source,
            Lines::new(&report.files[*path].source),
        );
        let is_there = |mutant: &&MutantResult| {
            let at = |column| lines.offset_of_char(line, column).min(source.len());
            mutant.location.start.line == line
                && column.is_none_or(|c| lines.range(mutant.location).start == at(c))
        };
        found.extend(
            report.files[*path]
                .mutants
                .iter()
                .filter(is_there)
                .map(|mutant| (path.as_str(), mutant)),
        );
    }
    if found.iter().any(|(path, _)| *path != found[0].0) {
        return ambiguous(name, &found);
    }
    let interest =
        |mutant: &MutantResult| (mutant.status.is_undetected(), mutant.accepted.is_some());
    let most = found.iter().map(|(_, mutant)| interest(mutant)).max();
    found.retain(|(_, mutant)| Some(interest(mutant)) == most);
    Ok(found)
}

/// Like [`any`], but there must be some.
pub fn some<'a>(report: &'a Report, name: &str, root: &Path) -> Result<Found<'a>> {
    let found = any(report, name, root)?;
    if found.is_empty() {
        bail!("there is no mutant `{name}`; `cargo mutest list` shows the ids and their places");
    }
    Ok(found)
}

/// The id of one mutant. Several that are one finding stand for its lead.
pub fn one<'a>(report: &'a Report, name: &str, found: &Found<'a>) -> Result<&'a str> {
    if let [(_, only)] = found[..] {
        return Ok(&only.id);
    }
    let leads = findings(report).into_iter().map(|finding| finding.lead);
    match Vec::from_iter(leads.filter(|lead| found.iter().any(|(_, mutant)| mutant.id == lead.id)))
        [..]
    {
        [lead] => Ok(&lead.id),
        _ => ambiguous(name, found),
    }
}

fn place(name: &str) -> Option<(&Path, usize, Option<usize>)> {
    let (rest, last) = name.rsplit_once(':')?;
    let last = last.parse().ok()?;
    match rest
        .rsplit_once(':')
        .and_then(|(file, line)| Some((file, line.parse().ok()?)))
    {
        Some((file, line)) => Some((Path::new(file), line, Some(last))),
        None => Some((Path::new(rest), last, None)),
    }
}

fn ambiguous<T>(name: &str, found: &Found<'_>) -> Result<T> {
    const MOST: usize = 10;
    let line = |(path, m): &(&str, &MutantResult)| {
        format!(
            "\n  {} {path}:{} {}",
            m.id, m.location.start.line, m.description
        )
    };
    let more = if found.len() > MOST {
        "\n  and more"
    } else {
        ""
    };
    bail!(
        "`{name}` fits {} mutants; name one by its id:{}{more}",
        found.len(),
        String::from_iter(found.iter().take(MOST).map(line))
    )
}
