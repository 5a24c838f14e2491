//! Names that tell a file's functions apart, where a report calls two of them `Version::fmt`.

use crate::report::{File, MutantResult};
use mutest_engine::model::text::Lines;
use mutest_engine::source::outline::{Definition, Outline};
use std::collections::HashMap;

/// The name of each function that has mutants, and for each mutant the index of its function.
pub fn of(file: &File) -> (Vec<String>, Vec<usize>) {
    let (outline, lines) = (Outline::of(&file.source), Lines::new(&file.source));
    let identify = |mutant: &MutantResult| {
        let found = outline
            .function_at(&lines.range(mutant.location))
            .filter(|found| found.name == mutant.function);
        found.map_or((mutant.function.clone(), 0), |found| {
            (qualified(found), lines.position(found.range.start).line)
        })
    };
    let mut functions: Vec<(String, usize)> = Vec::new();
    let mut indexes = Vec::new();
    for function in file.mutants.iter().map(identify) {
        indexes.push(
            functions
                .iter()
                .rposition(|known| *known == function)
                .unwrap_or(functions.len()),
        );
        if indexes.last() == Some(&functions.len()) {
            functions.push(function);
        }
    }
    let mut uses: HashMap<&str, usize> = HashMap::new();
    functions
        .iter()
        .for_each(|(name, _)| *uses.entry(name).or_default() += 1);
    let name = |(name, line): &(String, usize)| match uses[name.as_str()] {
        1 => name.clone(),
        _ => format!("{name} (line {line})"),
    };
    (functions.iter().map(name).collect(), indexes)
}

/// As Rust would write it: `<Version as Debug>::fmt`.
fn qualified(
    Definition {
        name,
        modules,
        implements,
        ..
    }: &Definition,
) -> String {
    match (implements.split_once(' '), name.split_once("::")) {
        (Some((implemented, owner)), Some((_, method))) if !implemented.is_empty() => {
            format!("{modules}<{owner} as {implemented}>::{method}")
        }
        _ => format!("{modules}{name}"),
    }
}
