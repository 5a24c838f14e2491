//! Gives the functions of a file names that tell them apart on the page.
//!
//! A report calls both `Display::fmt` and `Debug::fmt` of one type `Version::fmt`. The page calls
//! them `<Version as Display>::fmt` and `<Version as Debug>::fmt`.

use crate::report::{File, MutantResult};
use mutest_engine::model::text::Lines;
use mutest_engine::source::outline::Outline;
use std::collections::HashMap;

/// The functions of one file that have mutants.
pub struct FileFunctions {
    /// The name of each function, in the order of the functions' first mutants.
    pub names: Vec<String>,
    /// For each mutant of the file, the index of its function in `names`.
    pub indexes: Vec<usize>,
}

#[derive(PartialEq)]
struct Function {
    name: String,
    /// The line on which the function starts, or 0 if the source does not show the function.
    line: usize,
}

pub fn of(file: &File) -> FileFunctions {
    let outline = Outline::of(&file.source);
    let lines = Lines::new(&file.source);
    let mut functions: Vec<Function> = Vec::new();
    let mut indexes = Vec::new();
    for mutant in &file.mutants {
        let function = function_of(mutant, &outline, &lines);
        // Mutants are in the order of the source, so a known function is most likely the last.
        let known = functions.iter().rposition(|known| *known == function);
        indexes.push(known.unwrap_or(functions.len()));
        if known.is_none() {
            functions.push(function);
        }
    }
    let names = distinct_names(&functions);
    FileFunctions { names, indexes }
}

fn function_of(mutant: &MutantResult, outline: &Outline, lines: &Lines<'_>) -> Function {
    match outline.function_at(&lines.range(mutant.location)) {
        Some(definition) if definition.name == mutant.function => Function {
            name: definition.qualified_name(),
            line: lines.position(definition.range.start).line,
        },
        _ => Function {
            name: mutant.function.clone(),
            line: 0,
        },
    }
}

/// The names of the functions, with the line added to each name that several of them share.
fn distinct_names(functions: &[Function]) -> Vec<String> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for function in functions {
        *counts.entry(&function.name).or_default() += 1;
    }
    let distinct_name = |function: &Function| {
        if counts[function.name.as_str()] == 1 {
            function.name.clone()
        } else {
            format!("{} (line {})", function.name, function.line)
        }
    };
    functions.iter().map(distinct_name).collect()
}
