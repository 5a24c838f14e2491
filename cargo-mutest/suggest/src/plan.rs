//! Reads the project, and decides which scenarios are worth building for some mutants.

use super::index::Index;
use super::scenario::Draft;
use super::sources::{File, Target, words};
use super::{direct, parents};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::Lines;
use mutest_engine::project::Project;
use mutest_engine::source::modules::{self, Role};
use mutest_findings::report::{Located, Report};
use std::collections::{BTreeMap, BTreeSet};
use syn::spanned::Spanned;

/// Each shape costs build time, and a share of the search.
const MOST_SHAPES: usize = 400;

pub fn files(project: &Project) -> Vec<File> {
    let read = |(path, module): (std::path::PathBuf, modules::Module<'_>)| {
        let usage = module
            .uses
            .iter()
            .filter(|it| it.role != Role::Build)
            .min_by_key(|it| !it.target.is_lib())?;
        let flag = match usage.target {
            target if target.is_test() => format!("--test={}", target.name),
            target if target.is_bin() => format!("--bin={}", target.name),
            target if target.is_example() || target.is_bench() => return None,
            _ => "--lib".to_owned(),
        };
        let target = Target {
            package: usage.package.name.to_string(),
            root: project.relative(usage.target.src_path.as_std_path())?,
            edition: usage.target.edition.as_str().to_owned(),
            flag,
        };
        File::parse(
            project.relative(&path)?,
            module.text,
            target,
            usage.module.clone(),
            usage.role == Role::LeftOut,
        )
    };
    modules::walk(project, &project.selected.iter().collect::<Vec<_>>())
        .into_iter()
        .filter_map(read)
        .collect()
}

/// The drafts, and a note on each test that would have been a parent.
pub fn drafts<'a>(
    files: &'a [File],
    index: &Index<'a>,
    report: &Report,
    mutants: &[&Mutant],
) -> (Vec<Draft<'a>>, Vec<String>) {
    let (nearness, mut notes) = (nearness(report, mutants), Vec::new());
    let mut parents = Vec::new();
    for (file, nested) in files
        .iter()
        .flat_map(|file| file.items().into_iter().map(move |nested| (file, nested)))
    {
        let Some(test) = nested.test() else { continue };
        let modules: String = nested
            .modules
            .iter()
            .map(|module| format!("{}::", module.ident))
            .collect();
        let name = format!("{}{modules}{}", file.module, test.sig.ident);
        match (nearness.get(&*name), parents::objection(test)) {
            (Some(_), Some(why)) => notes.push(format!("left out `{name}`: {why}")),
            (Some(distance), None) => {
                parents.push((distance, parents::drafts(file, index, &nested, test)))
            }
            (None, _) => {}
        }
    }
    parents.sort_by_key(|(distance, _)| *distance);
    // The standard hasher's values change with the version of Rust.
    let hashers: BTreeSet<String> = index
        .functions
        .iter()
        .filter(|it| words(it.body).contains("DefaultHasher"))
        .map(|it| it.signature.ident.to_string())
        .collect();
    let is_lasting = |draft: &Draft<'_>| {
        let (steps, subject) = draft[0].plain(&draft[0].example());
        let is_value = !draft[0].is_check
            && hashers
                .iter()
                .any(|name| subject.starts_with(&format!("{name}(")));
        !is_value && !steps.contains("DefaultHasher")
    };
    let mut drafts = capped(
        parents
            .into_iter()
            .flat_map(|(_, drafts)| drafts)
            .filter(is_lasting),
    );
    let is_wanted = |function: &&super::index::Function<'_>| {
        let (lines, body) = (
            Lines::new(&function.file.text),
            function.body.span().byte_range(),
        );
        let mut inside = mutants.iter().filter(|it| {
            it.file == function.file.path && body.contains(&lines.range(it.location).start)
        });
        let is_called = |mutant: &Mutant| {
            report.files[&mutant.file]
                .mutants
                .iter()
                .any(|it| it.function == mutant.function && !it.covered_by.is_empty())
        };
        inside.any(|mutant| function.is_public || !is_called(mutant))
    };
    let functions = index
        .functions
        .iter()
        .filter(|it| mutants.iter().any(|mutant| mutant.file == it.file.path));
    drafts.extend(capped(
        functions
            .filter(is_wanted)
            .flat_map(|function| direct::drafts(index, function)),
    ));
    (drafts, notes)
}

/// For each test that comes near a mutant: 0 if it runs the mutant, 1 if its function, 2 if its file.
fn nearness<'a>(report: &'a Report, mutants: &[&Mutant]) -> BTreeMap<&'a str, u8> {
    let (mut nearness, flaky) = (BTreeMap::new(), report.flaky_tests());
    for Located {
        path,
        mutant: other,
    } in report.located_mutants()
    {
        let distance =
            |it: &Mutant| u8::from(it.id != other.id) + u8::from(it.function != other.function);
        let Some(distance) = mutants
            .iter()
            .filter(|mutant| mutant.file == path)
            .map(|it| distance(it))
            .min()
        else {
            continue;
        };
        for test in other.covered_by.iter().filter(|test| !flaky.contains(test)) {
            let known = nearness
                .entry(test.split(" (").next().unwrap_or(test))
                .or_insert(distance);
            *known = distance.min(*known);
        }
    }
    nearness
}

fn capped<'a>(drafts: impl Iterator<Item = Draft<'a>>) -> Vec<Draft<'a>> {
    let mut shapes = BTreeSet::new();
    let fits = |draft: &Draft<'_>| {
        let shape = draft[0].shape();
        shapes.contains(&shape) || (shapes.len() < MOST_SHAPES && shapes.insert(shape))
    };
    drafts.filter(fits).collect()
}
