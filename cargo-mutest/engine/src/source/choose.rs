//! Chooses the files and lines to mutate, from the markers in the code, the settings and the flags.

use super::changes::Changes;
use super::hunks::ChangedFiles;
use super::modules::{self, Module, Role, Use};
use super::named::Index;
use super::named::reader::{Declared, Kind};
use super::outline::Outline;
use super::strings::Survey;
use super::{
    FunctionNames, Source, Sources, annotate, attributes, constants, declarations, function_names,
    hunks,
};
use crate::model::text::{self, Lines};
use crate::os::files;
use crate::progress;
use crate::project::{self, Project, globs};
use anyhow::{Result, bail};
use cargo_metadata::Package;
use mutest_protocol::operators::ATTRIBUTE;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// A file is generated if `@generated` stands within this many lines of its start.
const GENERATED_MARK_LINES: usize = 5;

/// Finds the files to mutate, and annotates them.
pub fn choose(project: &Project) -> Result<Sources> {
    warn_of_excluded_packages(project);
    let mut chooser = Chooser::new(project)?;
    let packages = chooser.packages();
    let mut modules = modules::walk(project, &packages);
    let survey = Survey::of(project, &modules);
    if let Some(changes) = &mut chooser.sources.changes {
        survey.spread(changes);
    }
    let index = Index::read(project, &packages, &modules, &chooser.named);

    let mut undeclared = &chooser.named - &chooser.excluded;
    for (real_path, module) in &mut modules {
        if let Some(path) = project.relative(real_path) {
            undeclared.remove(&path);
            let declared = with_selected_families(project, index.opted_in(&path));
            chooser.consider(&path, module, &declared);
        }
    }
    chooser.check_function_names()?;

    let mut sources = chooser.sources;
    constants::attach_uses(project, &index, &modules, &mut sources);
    let changed_files = ChangedFiles::of(project, &sources, &chooser.excluded, &packages, &modules);
    declarations::attach(project, &packages, modules, &mut sources);
    survey.attach(&mut sources);
    hunks::attach(
        project,
        changed_files,
        &chooser.function_names,
        &mut sources,
    );
    for path in undeclared {
        let note = format!("{path} is not mutated, since no target declares it as a module");
        sources.notes.push(note);
    }
    Ok(sources)
}

/// Those of a file's opted-in constants and types that a selected family can mutate.
fn with_selected_families<'a>(
    project: &Project,
    mut declared: Vec<&'a Declared>,
) -> Vec<&'a Declared> {
    let wants_attributes = project
        .settings
        .operators
        .iter()
        .any(|name| name == ATTRIBUTE);
    declared.retain(|item| match item.kind {
        Kind::Type(_) => wants_attributes,
        _ => constants::are_wanted(project),
    });
    declared
}

/// Cargo's `--exclude` takes packages and ours takes files, so the two are easily confused.
fn warn_of_excluded_packages(project: &Project) {
    for package in &project.metadata.packages {
        let name = &package.name;
        if project.options.choice.exclude.contains(name) {
            progress::warn(&format!(
                "--exclude leaves out files; for the package and its tests, write \
                 --exclude-package {name}"
            ));
        }
    }
}

/// Decides about one file after another, and collects the chosen ones.
struct Chooser<'a> {
    project: &'a Project,
    /// The files that `--file` or the setting `files` names.
    named: BTreeSet<String>,
    /// The files that `--exclude` or the setting `exclude` names.
    excluded: BTreeSet<String>,
    function_names: FunctionNames,
    /// The names of the functions in opted-in files, to offer when `--function` is misspelt.
    known_functions: BTreeSet<String>,
    sources: Sources,
}

impl<'a> Chooser<'a> {
    fn new(project: &'a Project) -> Result<Chooser<'a>> {
        let choice = &project.options.choice;
        let settings = &project.settings;
        let mut all_files = project.rust_files();
        all_files.retain(|path| path.ends_with(".rs"));

        let origin = origin_of_globs(&choice.file, "--file", "files");
        let named = globs::matching(&settings.files, &all_files, &origin)?;
        let origin = origin_of_globs(&choice.exclude, "--exclude", "exclude");
        all_files.extend(project.sql_files());
        let excluded = globs::matching(&settings.exclude, &all_files, &origin)?;
        let sources = Sources {
            changes: Changes::asked_for(project)?,
            ..Sources::default()
        };
        Ok(Chooser {
            project,
            named: follow_links(project, named),
            excluded: follow_links(project, excluded),
            function_names: function_names(project)?,
            known_functions: BTreeSet::new(),
            sources,
        })
    }

    /// The packages that may have code to mutate: the selected ones, and those with a named file.
    fn packages(&self) -> Vec<&'a Package> {
        let project = self.project;
        let mut packages = project.metadata.workspace_packages();
        packages.retain(|package| {
            let holds = |path: &String| project.is_in_package(path, package);
            project.is_selected(package) || self.named.iter().any(holds)
        });
        packages
    }

    /// Adds the file to the sources if any of its code is to be mutated. `declared` are its opted-in
    /// constants and types.
    fn consider(&mut self, path: &str, module: &mut Module<'a>, declared: &[&Declared]) {
        let is_named = self.named.contains(path);
        let only_named_files = !self.project.options.choice.file.is_empty();
        if self.excluded.contains(path) || (only_named_files && !is_named) {
            return;
        }
        let mut uses = module.uses.clone();
        uses.retain(|usage| is_named || self.project.is_selected(usage.package));
        let inherits_opt_in = |usage: &Use<'_>| usage.is_opted_in && usage.role != Role::LeftOut;
        let is_whole = is_named || uses.iter().any(inherits_opt_in);
        let may_have_mutants =
            is_whole || !declared.is_empty() || may_have_markers(&module.text, &uses);
        if is_generated(&module.text) || !may_have_mutants {
            return;
        }

        // Parsing is most of the work, and a diff leaves most files of a large project alone.
        let changes = self.sources.changes.as_ref();
        let is_untouched = changes.is_some_and(|changes| !changes.lines.contains_key(path));
        let outline = if is_untouched && is_whole {
            Outline::default()
        } else {
            module.take_outline()
        };
        let has_opt_in = is_whole || outline.has_markers() || !declared.is_empty();
        let runs_in_compiler = uses.iter().any(|usage| usage.role == Role::Build);
        uses.retain(|usage| usage.role == Role::Product);
        if uses.is_empty() {
            if has_opt_in && runs_in_compiler {
                self.sources.notes.push(format!(
                    "{path} is left as written: build scripts and procedural macros never run \
                     mutated"
                ));
            }
            return;
        }
        self.sources.has_opt_in |= has_opt_in;
        if has_opt_in {
            self.sources.opted_in_files.insert(path.to_owned());
        }

        let mut source = self.plain_source(&module.text, outline, &uses);
        source.is_whole = is_whole;
        self.add(path, source, &uses, declared);
    }

    /// A source that is neither narrowed nor annotated yet.
    fn plain_source(&self, text: &str, outline: Outline, uses: &[Use<'_>]) -> Source {
        let targets = uses
            .iter()
            .filter(|usage| self.project.is_selected(usage.package))
            .map(|usage| usage.target.clone())
            .collect();
        Source {
            text: text.to_owned(),
            outline,
            targets,
            module: uses[0].module.clone(),
            ..Source::default()
        }
    }

    /// Narrows a source, and keeps it with its annotations if anything of it is left.
    fn add(&mut self, path: &str, mut source: Source, uses: &[Use<'_>], declared: &[&Declared]) {
        for function in &source.outline.functions {
            self.known_functions.insert(function.name.clone());
        }
        source.lines = match self.narrow(path, &source) {
            Narrowed::Everything => Vec::new(),
            Narrowed::To(lines) if lines.is_empty() => return,
            Narrowed::To(lines) => lines,
        };
        constants::opt_in(&mut source, declared);
        annotate::annotate(&mut source, uses, &self.project.settings.skip_macros);
        attributes::attach(&mut source, path, uses, declared);
        self.note_unmarkable_code(path, &source);
        self.sources.files.insert(path.to_owned(), source);
    }

    /// What a diff and `--function` leave of a file.
    fn narrow(&self, path: &str, source: &Source) -> Narrowed {
        let named = self.narrow_to_named_functions(source);
        let has_no_named_function = matches!(&named, Narrowed::To(lines) if lines.is_empty());
        match &self.sources.changes {
            // Where both are given, the lines are those of the diff. The names are checked again
            // for each mutant.
            Some(changes) if !has_no_named_function => {
                Narrowed::To(changes.lines.get(path).cloned().unwrap_or_default())
            }
            _ => named,
        }
    }

    fn narrow_to_named_functions(&self, source: &Source) -> Narrowed {
        if self.function_names.is_empty() {
            return Narrowed::Everything;
        }
        let lines = Lines::new(&source.text);
        let mut named_lines = Vec::new();
        for function in &source.outline.functions {
            if source.is_named(function, &self.function_names) {
                named_lines.push(lines.lines(&function.range));
            }
        }
        Narrowed::To(named_lines)
    }

    /// Tells the user of the code that is opted in but cannot be given our attribute.
    fn note_unmarkable_code(&mut self, path: &str, source: &Source) {
        let notes = &mut self.sources.notes;
        if let Some(error) = &source.outline.error {
            notes.push(format!(
                "{path}:{}: mutest cannot parse this file ({error}), so its unmarked items run as \
                 written",
                error.line
            ));
        }
        for call in &source.outline.unmarkable_macros {
            if (source.is_whole || call.is_opted_in) && source.wants_any_of(&call.lines) {
                let line = call.lines.start();
                let name = &call.name;
                notes.push(format!(
                    "{path}:{line}: the functions in `{name}` run as written"
                ));
            }
        }
    }

    /// Fails if `--function` is the reason why no file was chosen.
    fn check_function_names(&self) -> Result<()> {
        let Some(name) = self.project.options.choice.function.first() else {
            return Ok(());
        };
        if !self.sources.files.is_empty() || self.sources.changes.is_some() {
            return Ok(());
        }
        let known = self.known_functions.iter().map(String::as_str);
        if let Some(nearest) = text::nearest(name, known) {
            bail!("--function: no opted-in function is called `{name}`; did you mean `{nearest}`?");
        }
        Ok(())
    }
}

/// How much of a file is to be mutated.
enum Narrowed {
    Everything,
    /// Only these lines, of which there may be none.
    To(Vec<RangeInclusive<usize>>),
}

/// Where the user wrote a list of globs, for error messages. A flag wins over a setting.
fn origin_of_globs(flag_values: &[String], flag: &str, setting: &str) -> String {
    if flag_values.is_empty() {
        format!("`{setting}` in the settings")
    } else {
        flag.to_owned()
    }
}

/// The real paths of files, since a module goes by its real path even where it is declared through
/// a symbolic link.
fn follow_links(project: &Project, paths: BTreeSet<String>) -> BTreeSet<String> {
    let real_path = |path: &str| {
        let absolute = files::real(&project.root.join(path)).ok()?;
        project.relative(&absolute)
    };
    paths
        .into_iter()
        .map(|path| real_path(&path).unwrap_or(path))
        .collect()
}

pub(super) fn is_generated(text: &str) -> bool {
    let is_separator = |letter: char| !letter.is_alphanumeric() && !"@_".contains(letter);
    let first_lines = text.lines().take(GENERATED_MARK_LINES);
    let mut words = first_lines.flat_map(|line| line.split(is_separator));
    words.any(|word| word == "@generated")
}

/// A quick check that spares most files from being parsed.
fn may_have_markers(text: &str, uses: &[Use<'_>]) -> bool {
    uses.iter().any(|usage| project::has_runtime(usage.package)) && text.contains("mutate")
}
