//! Digests of today's code: of each function that logs its calls, and of all that lies around them.

use super::inputs::{CHOICE, Inputs, LOCK_FILE};
use super::units::Units;
use crate::model::text::Lines;
use crate::os::files;
use crate::run::passes::Pass;
use crate::source::Source;
use crate::source::parts::{self, Parts, Usage};
use mutest_protocol::listing::{ListedFunction, Point};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

pub struct Code {
    /// What any test may depend on: manifests, dependencies, data files, tools and settings.
    pub shared: String,
    /// The parts of each compiled Rust file, by its path from the workspace root.
    pub files: BTreeMap<String, Parts>,
    /// The digest of each instrumented function, by its key.
    pub functions: HashMap<u64, String>,
    /// A digest of all but the tests and the documentation.
    pub all_but_tests: String,
    pub everything: String,
}

/// Whether the logs of the test processes show every call of an instrumented function.
#[derive(Clone, Copy, PartialEq)]
pub enum Logs {
    Complete,
    /// Some code also runs unseen, as in a build script. Every body then counts as frame.
    Incomplete,
}

/// A function that the macro has listed, with the place of its body in the user's text.
struct Placed<'a> {
    function: &'a ListedFunction,
    body: Range<usize>,
}

impl Code {
    pub fn of(pass: Pass<'_>, inputs: &Inputs, units: &Units, logs: Logs) -> Code {
        let mut usage = Usage::default();
        for text in inputs.rust_files.values() {
            usage.add_file(text);
        }
        let mut code = Code {
            shared: shared_digest(inputs, units),
            files: BTreeMap::new(),
            functions: HashMap::new(),
            all_but_tests: String::new(),
            everything: String::new(),
        };
        let listing = &pass.build.listing;
        for (path, text) in &inputs.rust_files {
            if !units.compiles(path) {
                continue;
            }
            let source = pass.context.sources.files.get(path);
            let placed = source.map_or_else(Vec::new, |it| place(&listing.functions, path, it));
            // Under `#[cfg_attr(test, mutate)]`, the library that other tests link logs nothing.
            let is_only_for_tests = !units.compiles_outside_tests(path);
            let is_in_every_build = |function: &ListedFunction| {
                is_only_for_tests || listing.outside_tests.contains(&function.key)
            };
            let is_logged = |body: &Range<usize>| {
                let here = placed.iter().filter(|placed| placed.body == *body);
                let mut variants = here.map(|placed| placed.function);
                logs == Logs::Complete
                    && variants.clone().all(ListedFunction::is_instrumented)
                    && variants.any(is_in_every_build)
            };
            let parts = parts::split(text, &usage, &is_logged);
            code.add_functions(path, &parts, &placed);
            code.files.insert(path.clone(), parts);
        }
        code.sum_up();
        code
    }

    /// While the frame is the same, its position among the bodies says which function one is.
    fn add_functions(&mut self, path: &str, parts: &Parts, placed: &[Placed<'_>]) {
        for Placed { function, body } in placed {
            let mut bodies = parts.bodies.iter().enumerate();
            let around = bodies.find(|(_, outer)| outer.range.contains(&body.start));
            let content = around.map(|(position, outer)| (position, &outer.digest));
            let digest = files::digest(format!("{path}{}{content:?}", parts.frame));
            self.functions.insert(function.key, digest);
        }
    }

    fn sum_up(&mut self) {
        let mut code = self.shared.clone();
        let mut tests = String::new();
        for (path, parts) in &self.files {
            code += &format!("{path}{}", parts.frame);
            code.extend(parts.bodies.iter().map(|body| body.digest.as_str()));
            tests += &format!("{path}{}", parts.documentation);
            tests.extend(parts.tests.iter().map(|test| test.digest.as_str()));
        }
        self.all_but_tests = files::digest(&code);
        self.everything = files::digest(format!("{code} and {tests}"));
    }
}

/// Whether a change of the input with this name voids every verdict.
pub fn is_shared(name: &str, inputs: &Inputs, units: &Units) -> bool {
    let is_only_compiled = inputs.rust_files.contains_key(name)
        && units.compiles(name)
        && !inputs.mentions.reads_as_text(name);
    !is_only_compiled && name != CHOICE && name != LOCK_FILE
}

fn shared_digest(inputs: &Inputs, units: &Units) -> String {
    let mut description = units.lock_digest.clone();
    for (name, digest) in &inputs.digests.0 {
        if is_shared(name, inputs, units) {
            description += &format!("{name}{digest}");
        }
    }
    files::digest(description)
}

fn place<'a>(functions: &'a [ListedFunction], path: &str, source: &Source) -> Vec<Placed<'a>> {
    let lines = Lines::new(&source.annotated);
    let offset = |point: Point| source.original(lines.offset_of_char(point.line, point.column));
    let mut placed = Vec::new();
    for function in functions.iter().filter(|function| function.file == path) {
        let extent = function.extent;
        let body = extent.map_or(0..0, |extent| offset(extent.start)..offset(extent.end));
        placed.push(Placed { function, body });
    }
    placed
}
