//! Turns the macro's listing into the mutants that a run tests and reports.
//!
//! `edit` merges the entries that stand for one edit, `text` finds each edit in the user's own
//! text, and `description` puts it into words. `strings` narrows the edits of SQL and patterns.
//! `plain` adds the edits that the runner has found itself.

mod constants;
mod description;
mod edit;
mod plain;
pub mod reverts;
mod strings;
mod text;

use super::Build;
use super::identity::Identities;
use super::untried::{self, Body};
use crate::model::context::Context;
use crate::model::event::Untried;
use crate::model::mutant::{Mutant, Obstacle};
use crate::project::Project;
use crate::source::outline::Definition;
use crate::source::{FunctionNames, Source, Sources};
use edit::Edit;
use mutest_protocol::listing::ListedFunction;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use strings::StringEdit;
use text::FileText;

/// The mutants of a build, and what else is known of the code that it compiled.
#[derive(Default)]
pub struct Catalog {
    /// In the order of the report.
    pub mutants: Vec<Mutant>,
    pub notes: Vec<String>,
    identities: Identities,
    /// For each included file, the one literal that stands for it if several name it.
    includers: BTreeMap<String, Includer>,
    /// By path from the workspace root.
    files: BTreeMap<String, BuiltFunctions>,
}

/// The place of a literal that names an included file.
#[derive(Clone, PartialEq)]
struct Includer {
    file: String,
    offset: usize,
}

/// The functions of one file that a build has compiled.
#[derive(Default)]
struct BuiltFunctions {
    /// The offset at which each function starts.
    starts: HashSet<usize>,
    /// The bodies of those that the user has chosen, by the offset at which each starts.
    chosen_bodies: BTreeMap<usize, Range<usize>>,
}

/// What an earlier run stored about a mutant, by which a later run looks for it.
#[derive(Clone, Copy)]
pub struct StoredMutant<'a> {
    pub file: &'a str,
    pub function: &'a str,
    pub id: &'a str,
    pub context: Option<&'a Context>,
}

/// Makes the catalog of a build. `names` are the functions that `--function` has chosen.
pub fn catalog(sources: &Sources, build: &Build, names: &FunctionNames) -> Catalog {
    let mut catalog = Catalog::default();
    for note in &build.listing.notes {
        let text = format!("{}:{}: {}", note.file, note.line, note.text);
        catalog.notes.push(text);
    }
    for path in &build.generated_files {
        let note = format!("{path} is written by the build, so it has no mutants");
        catalog.notes.push(note);
    }
    for (path, source) in &sources.files {
        let text = FileText::new(path, source);
        let listed = build.listing.functions.iter();
        let functions: Vec<_> = listed.filter(|function| function.file == *path).collect();

        catalog.note_unmarked_macros(path, source, build);
        catalog.add_mutants(&text, &functions, build, names, sources);
        let built = BuiltFunctions::of(&text, &functions, names);
        let bodies = Vec::from_iter(built.chosen_bodies.values().cloned());
        catalog
            .notes
            .extend(strings::notes(&text, &bodies, &functions));
        catalog.files.insert(path.clone(), built);
    }
    catalog.note_functions_left_as_written();
    catalog.note_mutants_only_in_tests(sources);
    catalog.add_reverts(sources, Some(build));
    catalog
}

impl Catalog {
    /// Whether a stored mutant surely no longer exists. Being absent from this catalog is not
    /// enough, since a narrowed run, or one with other features, lacks some that still do.
    pub fn is_gone(&self, project: &Project, sources: &Sources, mutant: StoredMutant<'_>) -> bool {
        let Some(source) = sources.files.get(mutant.file) else {
            return !project.root.join(mutant.file).exists();
        };
        let built = self.files.get(mutant.file);
        let is_wholly_built = |function: &Definition| {
            let is_built = built.is_some_and(|built| built.starts.contains(&function.range.start));
            is_built && !source.text[function.range.clone()].contains("cfg")
        };
        let functions = source.outline.functions.iter();
        let mut namesakes = functions.filter(|function| function.name == mutant.function);

        let is_wholly_listed = source.lines.is_empty() && source.outline.error.is_none();
        is_wholly_listed
            && namesakes.all(is_wholly_built)
            && !self.identities.may_have(mutant.id, mutant.context)
    }

    /// The changed lines, or without a diff the functions, that hold logic but no mutant to try.
    /// `rejected` holds the ids of the mutants whose rebuild has failed, or that were held back.
    pub fn untried(
        &self,
        project: &Project,
        sources: &Sources,
        rejected: &HashSet<String>,
    ) -> Vec<Untried> {
        let is_tried = |mutant: &&Mutant| match mutant.obstacle {
            _ if rejected.contains(&mutant.id) => false,
            None => true,
            Some(Obstacle::DoesNotCompile) => false,
            Some(_) => project.wants_rebuild_of(mutant),
        };
        let tried: Vec<&Mutant> = self.mutants.iter().filter(is_tried).collect();
        if sources.changes.is_some() {
            return untried::changes(&sources.hunks, &tried);
        }
        let mut untried = Vec::new();
        for (path, built) in &self.files {
            let source = &sources.files[path];
            let bodies = built.bodies(source);
            untried.extend(untried::functions(path, source, &bodies, &tried));
        }
        untried
    }

    /// Adds the mutants of one file, whose listed functions these are.
    fn add_mutants(
        &mut self,
        text: &FileText<'_>,
        functions: &[&ListedFunction],
        build: &Build,
        names: &FunctionNames,
        sources: &Sources,
    ) {
        let source = text.source;
        let mut mutants = Vec::new();
        let mut changes_made = HashSet::new();
        for mut edit in edit::merge(text, functions) {
            // Edits that are left out get an id too, so that no id depends on what is chosen.
            let in_string = StringEdit::of(&edit, text, sources);
            let Some(id) = self.identify(text, &edit, in_string.as_ref()) else {
                continue;
            };

            edit.drop_unselected();
            let is_chosen = match edit.definition {
                Some(function) => source.is_named(function, names),
                None => names.is_empty(),
            };
            let is_in_diff = in_string.as_ref().is_none_or(StringEdit::is_in_diff);
            if !is_chosen || !is_in_diff || !edit.is_reportable(source, functions) {
                continue;
            }
            // Two operators may make the same change.
            if changes_made.insert((edit.range.clone(), edit.replacement.clone())) {
                let mut mutant = text.mutant(id, &edit);
                edit.place_switches(&mut mutant, build);
                constants::complete(&mut mutant, &edit, source);
                if let Some(in_string) = in_string {
                    in_string.narrow(&mut mutant);
                }
                mutants.push(mutant);
            }
        }
        mutants.extend(plain::mutants(
            text.path,
            source,
            build,
            names,
            &mut self.identities,
        ));

        for mutant in &mut mutants {
            mutant.context = self.identities.context(&mutant.id);
        }
        mutants.sort_by(|a, b| (&a.file, a.location, &a.id).cmp(&(&b.file, b.location, &b.id)));
        self.mutants.append(&mut mutants);
    }

    /// Gives an edit its id. It gets none if it only repeats an edit of an included file, or if the
    /// macro took another literal for the one that the plan meant.
    fn identify(
        &mut self,
        text: &FileText<'_>,
        edit: &Edit<'_>,
        in_string: Option<&StringEdit<'_>>,
    ) -> Option<String> {
        let Some(in_string) = in_string else {
            let identity = (!strings::is_of_string(edit)).then(|| edit.identity(text.path))?;
            return Some(
                self.identities
                    .add(&identity, &text.source.text, &edit.range),
            );
        };
        if let Some(file) = &in_string.mutant.included_file {
            let includer = Includer {
                file: text.path.to_owned(),
                offset: edit.range.start,
            };
            if *self
                .includers
                .entry(file.clone())
                .or_insert(includer.clone())
                != includer
            {
                return None;
            }
        }
        let identity = in_string.identity(edit);
        Some(
            self.identities
                .add(&identity, in_string.text, &in_string.mutant.range),
        )
    }

    fn note_unmarked_macros(&mut self, path: &str, source: &Source, build: &Build) {
        for name in build.history.unmarked(path) {
            // The history may remember a macro that the file no longer has.
            if source.marked_macros().any(|marked| marked == name) {
                self.notes.push(format!(
                    "{path}: `{name}` takes no attribute, so its functions run as written"
                ));
            }
        }
    }

    fn note_functions_left_as_written(&mut self) {
        for mutant in &self.mutants {
            if mutant.obstacle == Some(Obstacle::AsWritten) {
                self.notes.push(format!(
                    "{}: mutest cannot rewrite `{}`, which runs as written",
                    mutant.file, mutant.function
                ));
            }
        }
        self.notes.dedup();
    }

    fn note_mutants_only_in_tests(&mut self, sources: &Sources) {
        // Some selections build nothing but unit tests, so the source must confirm what they show.
        let is_hidden = |mutant: &Mutant| {
            mutant.is_test_only
                && sources.files[mutant.rust_file()]
                    .outline
                    .has_opt_in_under_test
        };
        if self.mutants.iter().any(is_hidden) {
            let note = "some mutants exist only under `cfg(test)`, so only unit tests can see them";
            self.notes.push(note.to_owned());
        }
    }
}

impl BuiltFunctions {
    fn of(text: &FileText<'_>, listed: &[&ListedFunction], names: &FunctionNames) -> Self {
        let mut built = BuiltFunctions::default();
        for extent in listed.iter().filter_map(|function| function.extent) {
            let body = text.range(extent);
            let Some(function) = text.source.outline.function_at(&body) else {
                continue;
            };
            built.starts.insert(function.range.start);
            if text.source.is_named(function, names) {
                built.chosen_bodies.insert(body.start, body);
            }
        }
        built
    }

    /// The chosen bodies in the order of the source, each with its function.
    fn bodies<'a>(&self, source: &'a Source) -> Vec<Body<'a>> {
        let bodies = self.chosen_bodies.values().filter_map(|range| {
            Some(Body {
                function: source.outline.function_at(range)?,
                range: range.clone(),
            })
        });
        bodies.collect()
    }
}
