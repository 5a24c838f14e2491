//! Decides which code is mutated, and puts the attribute on it without moving a line.

pub mod changes;
mod declarations;
pub mod diff;
mod macros;
pub mod marks;
pub mod modules;
mod names;
pub mod outline;
pub mod syntax;

pub use names::{FunctionNames, function_names};

use crate::model::text::{self, Lines};
use crate::os::files;
use crate::progress;
use crate::project::{self, Project, globs};
use crate::source::changes::Changes;
use anyhow::{Result, bail};
use cargo_metadata::{Edition, Package, Target};
use modules::{Module, Role, Use};
use mutest_protocol::ATTRIBUTE;
use mutest_protocol::declarations::Declarations;
use mutest_protocol::plan::INJECTED;
use outline::{Definition, Outline};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

pub const HOW_TO_OPT_IN: &str = "Name the files with `cargo mutest --file 'src/**/*.rs'`, or add the dependency \
    mutest-runtime and put `#[mutest_runtime::mutate]` on an item or `mutest_runtime::mutate_module!();` in a file";

#[derive(Default)]
pub struct Sources {
    /// By path from the workspace root.
    pub files: BTreeMap<String, Source>,
    pub notes: Vec<String>,
    pub changes: Option<Changes>,
    /// Something is opted in, though a diff or a name may have narrowed it to nothing.
    pub has_opt_in: bool,
}

pub struct Source {
    pub text: String,
    pub outline: Outline,
    /// All of it is opted in, whatever its items say.
    pub is_whole: bool,
    /// The text with the attributes put in.
    pub annotated: String,
    /// Each insertion's range in `annotated`, in order, and the macro among whose tokens it stands.
    insertions: Vec<(Range<usize>, Option<String>)>,
    pub declarations: Declarations,
    /// Where there are any, a mutant must touch one.
    pub lines: Vec<RangeInclusive<usize>>,
    /// The selected packages' targets that compile it.
    pub targets: Vec<Target>,
    module: String,
}

impl Source {
    /// The offset in the user's text of one in the annotated text.
    pub fn original(&self, offset: usize) -> usize {
        let before = self
            .insertions
            .iter()
            .map(|insertion| &insertion.0)
            .take_while(|insertion| insertion.start < offset);
        offset
            - before
                .map(|insertion| insertion.end.min(offset) - insertion.start)
                .sum::<usize>()
    }

    /// The annotated text with spaces for the attributes among the tokens of these macros.
    pub fn annotated_but(&self, macros: &BTreeSet<String>) -> String {
        let mut text = self.annotated.clone();
        for (range, _) in self
            .insertions
            .iter()
            .filter(|its| its.1.as_ref().is_some_and(|name| macros.contains(name)))
        {
            text.replace_range(range.clone(), &" ".repeat(range.len()));
        }
        text
    }

    /// The macros whose tokens were given an attribute.
    pub fn marked_macros(&self) -> impl Iterator<Item = &str> {
        self.insertions
            .iter()
            .filter_map(|(_, name)| name.as_deref())
    }

    /// Whether `--function` asks for it, by its name or by any longer path.
    pub fn is_named(&self, function: &Definition, names: &FunctionNames) -> bool {
        let path = format!("::{}{}{}", self.module, function.modules, function.name);
        names.choose(&path)
    }
}

pub fn choose(project: &Project) -> Result<Sources> {
    let (choice, settings) = (&project.options.choice, &project.settings);
    let mut all = project.rust_files();
    all.retain(|path| path.ends_with(".rs"));
    let place = |flag: &[String], name: &str, key: &str| match flag.is_empty() {
        true => format!("`{key}` in the settings"),
        false => format!("--{name}"),
    };
    for package in project
        .metadata
        .packages
        .iter()
        .filter(|package| choice.exclude.contains(&package.name))
    {
        progress::warn(&format!(
            "--exclude leaves out files; for the package and its tests, write --exclude-package {}",
            package.name
        ));
    }
    // A module goes by its real path, also where it is declared through a link.
    let real = |paths: BTreeSet<String>| -> BTreeSet<String> {
        let followed =
            |path: &String| project.relative(&files::real(&project.root.join(path)).ok()?);
        paths
            .into_iter()
            .map(|path| followed(&path).unwrap_or(path))
            .collect()
    };
    let named = real(globs::matching(
        &settings.files,
        &all,
        &place(&choice.file, "file", "files"),
    )?);
    let excluded = real(globs::matching(
        &settings.exclude,
        &all,
        &place(&choice.exclude, "exclude", "exclude"),
    )?);
    let changes = match (&choice.since, &choice.in_diff) {
        (Some(reference), _) => Some(changes::since(&project.root, reference)?),
        (_, Some(diff)) => Some(changes::in_diff(&project.root, diff)?),
        _ => None,
    };
    let holds_named = |package: &Package| named.iter().any(|path| holds(project, package, path));
    let mut packages = project.metadata.workspace_packages();
    packages.retain(|package| project.is_selected(package) || holds_named(package));

    let mut chooser = Chooser {
        project,
        names: function_names(project)?,
        known: BTreeSet::new(),
        sources: Sources::default(),
    };
    chooser.sources.changes = changes;
    let mut unseen = &named - &excluded;
    for (real, module) in modules::walk(project, &packages) {
        let Some(path) = project.relative(&real) else {
            continue;
        };
        unseen.remove(&path);
        if !excluded.contains(&path) && (choice.file.is_empty() || named.contains(&path)) {
            chooser.consider(&path, module, named.contains(&path));
        }
    }
    let Chooser {
        mut sources, known, ..
    } = chooser;
    declare(project, &packages, &mut sources);
    let strangers = unseen
        .iter()
        .map(|path| format!("{path} is not mutated, since no target declares it as a module"));
    sources.notes.extend(strangers);
    if let (Some(name), true, None) = (
        choice.function.first(),
        sources.files.is_empty(),
        &sources.changes,
    ) && let Some(nearest) = text::nearest(name, known.iter().map(String::as_str))
    {
        bail!("--function: no opted-in function is called `{name}`; did you mean `{nearest}`?");
    }
    Ok(sources)
}

/// Gives each source the declarations of the packages that hold sources, and of the members that those depend on.
fn declare(project: &Project, packages: &[&Package], sources: &mut Sources) {
    let is_used = |package: &&&Package| {
        sources
            .files
            .keys()
            .any(|path| holds(project, package, path))
    };
    let users: Vec<&Package> = packages.iter().filter(is_used).copied().collect();
    let is_needed = |member: &&Package| {
        let needs = |user: &&Package| {
            user.dependencies
                .iter()
                .any(|its| its.path.is_some() && *its.name == **member.name)
        };
        users.contains(member) || users.iter().any(needs)
    };
    let needed: Vec<&Package> = project
        .metadata
        .workspace_packages()
        .into_iter()
        .filter(is_needed)
        .collect();
    let mut workspace = declarations::Workspace::default();
    for (real, module) in modules::walk(project, &needed) {
        let is_product = module.uses.iter().any(|usage| {
            usage.role != Role::Build && !usage.target.is_test() && !usage.target.is_bench()
        });
        if let Some(path) = project.relative(&real).filter(|_| is_product) {
            workspace.read(&path, &module.text);
        }
    }
    sources
        .files
        .iter_mut()
        .for_each(|(path, source)| source.declarations = workspace.for_file(path, &source.text));
}

fn holds(project: &Project, package: &Package, path: &str) -> bool {
    project
        .root
        .join(path)
        .starts_with(package.manifest_path.with_file_name(""))
}

struct Chooser<'a> {
    project: &'a Project,
    names: FunctionNames,
    /// The names of the functions in opted-in files.
    known: BTreeSet<String>,
    sources: Sources,
}

impl Chooser<'_> {
    fn consider(&mut self, path: &str, module: Module<'_>, is_named: bool) {
        let Module {
            text,
            outline,
            mut uses,
        } = module;
        uses.retain(|usage| is_named || self.project.is_selected(usage.package));
        let is_whole = is_named
            || uses
                .iter()
                .any(|usage| usage.is_opted_in && usage.role != Role::LeftOut);
        let has_runtime = uses.iter().any(|usage| project::has_runtime(usage.package));
        let is_generated = text.lines().take(5).any(|line| line.contains("@generated"));
        if is_generated || !(is_whole || (has_runtime && text.contains("mutate"))) {
            return;
        }
        let outline = outline.unwrap_or_else(|| Outline::of(&text));
        let is_marked = is_whole
            || outline
                .items
                .iter()
                .any(|item| item.is_opted_in || item.has_marker);
        if uses.iter().all(|usage| usage.role != Role::Product) {
            if is_marked && uses.iter().any(|usage| usage.role == Role::Build) {
                let why = "build scripts and procedural macros never run mutated";
                self.sources
                    .notes
                    .push(format!("{path} is left as written: {why}"));
            }
            return;
        }
        uses.retain(|usage| usage.role == Role::Product);
        self.sources.has_opt_in |= is_marked;
        self.known.extend(
            outline
                .functions
                .iter()
                .map(|function| function.name.clone()),
        );
        let selected = uses
            .iter()
            .filter(|usage| self.project.is_selected(usage.package));
        let mut source = Source {
            targets: selected.map(|usage| usage.target.clone()).collect(),
            module: uses[0].module.clone(),
            annotated: String::new(),
            insertions: Vec::new(),
            declarations: Declarations::default(),
            lines: Vec::new(),
            text,
            outline,
            is_whole,
        };
        let Some(lines) = self.narrow(path, &source) else {
            return;
        };
        source.lines = lines;
        self.annotate(&mut source, is_whole, &uses);
        self.note_unreadable(path, &source, is_whole);
        self.sources.files.insert(path.to_owned(), source);
    }

    /// The lines that a diff or `--function` leaves, or nothing if they leave none.
    fn narrow(&self, path: &str, source: &Source) -> Option<Vec<RangeInclusive<usize>>> {
        let changed = match &self.sources.changes {
            Some(changes) => Some(
                changes
                    .lines
                    .get(path)
                    .filter(|lines| !lines.is_empty())?
                    .clone(),
            ),
            None => None,
        };
        let lines = Lines::new(&source.text);
        let named = source
            .outline
            .functions
            .iter()
            .filter(|function| source.is_named(function, &self.names));
        let named: Vec<_> = named.map(|function| lines.lines(&function.range)).collect();
        match self.names.is_empty() {
            true => Some(changed.unwrap_or_default()),
            false => (!named.is_empty()).then(|| changed.unwrap_or(named)),
        }
    }

    /// Marked items get our attribute too, so that it runs before the attributes that rewrite them.
    fn annotate(&self, source: &mut Source, is_whole: bool, uses: &[Use<'_>]) {
        let root = if uses
            .iter()
            .any(|usage| usage.target.edition == Edition::E2015)
        {
            ""
        } else {
            "::"
        };
        let lines = Lines::new(&source.text);
        let (mut copied, skipped) = (0, &self.project.settings.skip_macros);
        for item in &source.outline.items {
            let is_opted_in = (is_whole || item.is_opted_in) && !item.is_chosen_inside;
            let is_skipped = item.in_macro.as_ref().is_some_and(|name| {
                skipped
                    .iter()
                    .any(|skip| skip.trim_end_matches('!') == name.trim_end_matches('!'))
            });
            if (is_opted_in || item.has_marker)
                && !is_skipped
                && touches(&source.lines, &lines.lines(&item.range))
            {
                let argument = if is_opted_in { "" } else { INJECTED };
                source.annotated +=
                    &source.text[std::mem::replace(&mut copied, item.front)..item.front];
                let start = source.annotated.len();
                let conditions = uses[0].conditions.iter().chain(&item.conditions);
                let condition = conditions.fold(ATTRIBUTE.to_owned(), |all, next| {
                    format!("all({all}, {next})")
                });
                let attribute = |argument: &str| {
                    format!("#[cfg_attr({condition}, {root}{ATTRIBUTE}::mutate({argument}))]")
                };
                source.annotated += &attribute(argument);
                if !item.skipped.is_empty() {
                    source.annotated += &attribute(&format!("skip({})", item.skipped.join(", ")));
                }
                source
                    .insertions
                    .push((start..source.annotated.len(), item.in_macro.clone()));
            }
        }
        source.annotated += &source.text[copied..];
    }

    fn note_unreadable(&mut self, path: &str, source: &Source, is_whole: bool) {
        if let Some((line, error)) = &source.outline.error {
            let note = format!(
                "{path}:{line}: mutest cannot parse this file ({error}), so its unmarked items run as written"
            );
            self.sources.notes.push(note);
        }
        for (lines, name, is_opted_in) in &source.outline.macros {
            if (is_whole || *is_opted_in) && touches(&source.lines, lines) {
                let line = lines.start();
                self.sources.notes.push(format!(
                    "{path}:{line}: the functions in `{name}` run as written"
                ));
            }
        }
    }
}

fn touches(wanted: &[RangeInclusive<usize>], lines: &RangeInclusive<usize>) -> bool {
    wanted.is_empty()
        || wanted
            .iter()
            .any(|wanted| wanted.start() <= lines.end() && lines.start() <= wanted.end())
}
