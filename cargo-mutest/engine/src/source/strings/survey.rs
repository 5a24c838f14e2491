//! Learns which files the workspace's code includes and which constants it uses as patterns, and
//! then gives each chosen source the mutants of its strings.

use super::IncludedFile;
use super::mutator::{Mutator, RustFile};
use super::patterns::Flows;
use super::sql::Dialect;
use super::sqlx::OfflineData;
use super::text::{FileContent, Text};
use super::written::{self, Base, FileReference};
use crate::model::text::Lines;
use crate::os::files;
use crate::project::{Project, globs};
use crate::source::changes::Changes;
use crate::source::modules::{Modules, Role};
use crate::source::{Source, Sources, syntax};
use cargo_metadata::{Package, PackageId};
use proc_macro2::TokenStream;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A file with none of these words says nothing about the strings of other files.
const SIGNS_OF_REFERENCES: [&str; 3] = ["Regex", "include_str", "query_file"];

pub struct Survey<'a> {
    project: &'a Project,
    /// The package of each Rust file, by the file's path from the workspace root.
    packages: BTreeMap<String, &'a Package>,
    inclusions: Vec<Inclusion>,
    /// For each package, the constants that one file defines and another uses as a pattern.
    pattern_constants: BTreeMap<&'a PackageId, BTreeSet<String>>,
}

/// One place that includes a file. Both paths start at the workspace root.
struct Inclusion {
    rust_file: String,
    line: usize,
    included_file: String,
}

impl<'a> Survey<'a> {
    pub fn of(project: &'a Project, modules: &Modules<'a>) -> Survey<'a> {
        let mut survey = Survey {
            project,
            packages: BTreeMap::new(),
            inclusions: Vec::new(),
            pattern_constants: BTreeMap::new(),
        };
        for (real_path, module) in modules {
            let (Some(path), Some(usage)) = (project.relative(real_path), module.uses.first())
            else {
                continue;
            };
            survey.packages.insert(path.clone(), usage.package);
            let text = &module.text;
            if SIGNS_OF_REFERENCES.iter().any(|sign| text.contains(sign))
                && let Ok(tokens) = syntax::tokenize(text)
            {
                survey.add_inclusions(&path, text, &tokens);
                if module.uses.iter().any(|usage| usage.role == Role::Product) {
                    let patterns = Flows::of(&tokens).patterns(&BTreeSet::new());
                    let constants = survey.pattern_constants.entry(&usage.package.id);
                    constants.or_default().extend(patterns.foreign_constants);
                }
            }
        }
        survey
    }

    fn add_inclusions(&mut self, path: &str, text: &str, tokens: &TokenStream) {
        let lines = Lines::new(text);
        for reference in written::file_references(tokens) {
            if let Some(included_file) = self.locate(path, &reference) {
                self.inclusions.push(Inclusion {
                    rust_file: path.to_owned(),
                    line: lines.position(reference.literal.start).line,
                    included_file,
                });
            }
        }
    }

    /// Counts a change of an included file as a change of each line that includes it.
    pub fn spread(&self, changes: &mut Changes) {
        for inclusion in &self.inclusions {
            if changes.lines.contains_key(&inclusion.included_file) {
                let lines = changes.lines.entry(inclusion.rust_file.clone());
                lines.or_default().push(inclusion.line..=inclusion.line);
            }
        }
    }

    /// Gives each source the mutants of its strings.
    pub fn attach(&self, sources: &mut Sources) {
        let mut offline_data = OfflineData::default();
        if self.depends_on_sqlx() {
            offline_data = OfflineData::of(self.project);
        }
        for (path, source) in &mut sources.files {
            let Some(file) = self.rust_file(path, &source.text) else {
                continue;
            };
            let mut mutator = Mutator::new(&file, &offline_data);
            self.mutate(path, source, &mut mutator);
            for (path, text) in mutator.included {
                let is_shared = self.times_included(&path) > 1;
                sources
                    .included
                    .insert(path, IncludedFile { text, is_shared });
            }
            sources.generated.extend(mutator.generated);
            source.strings = mutator.strings;
            let operators = &self.project.settings.operators;
            let unparsed = &mut source.strings.unparsed;
            unparsed.retain(|string| operators.iter().any(|name| name == string.operator));
        }
    }

    fn depends_on_sqlx(&self) -> bool {
        let packages = self.project.metadata.packages.iter();
        let mut dependencies = packages.flat_map(|package| &package.dependencies);
        dependencies.any(|dependency| dependency.name == "sqlx")
    }

    fn rust_file<'t>(&self, path: &'t str, text: &'t str) -> Option<RustFile<'t>> {
        let package = self.packages.get(path)?;
        let manifest = self.project.relative(package.manifest_path.as_std_path())?;
        Some(RustFile {
            path,
            text,
            package_depth: manifest.matches('/').count(),
            dialects: Dialect::of(package),
        })
    }

    fn mutate(&self, path: &str, source: &Source, mutator: &mut Mutator<'_>) {
        let Ok(tokens) = syntax::tokenize(&source.text) else {
            return;
        };
        let constants = self.pattern_constants.get(&self.packages[path].id);
        let patterns = Flows::of(&tokens).patterns(&constants.cloned().unwrap_or_default());
        for string in written::strings(&tokens, &self.project.settings.skip_macros) {
            let definition = source.outline.function_at(&(string.start..string.start));
            if definition.is_none_or(|definition| definition.is_left_out) {
                continue;
            }
            let text = Text::of(&string, &source.text, |file| self.read(path, file));
            mutator.add_string(&string, &text, &patterns);
        }
    }

    /// Reads an included file, unless it lies outside the workspace or is excluded.
    fn read(&self, rust_file: &str, reference: &FileReference) -> Option<FileContent> {
        let path = self.locate(rust_file, reference)?;
        let is_matched_by = |glob: &String| {
            let only_path = std::slice::from_ref(&path);
            globs::matching(std::slice::from_ref(glob), only_path, "").is_ok()
        };
        if path.ends_with(".rs") || self.project.settings.exclude.iter().any(is_matched_by) {
            return None;
        }
        let text = syntax::read(&self.project.root.join(&path)).ok()?;
        Some(FileContent { path, text })
    }

    /// The path from the workspace root of the file that a Rust file includes.
    fn locate(&self, rust_file: &str, reference: &FileReference) -> Option<String> {
        let manifest = self.packages[rust_file].manifest_path.as_std_path();
        let beside = |file: &Path, path: &str| -> PathBuf { file.with_file_name("").join(path) };
        let path = match reference.base {
            Base::File => beside(&self.project.root.join(rust_file), &reference.path),
            Base::Package => beside(manifest, &reference.path),
            Base::ManifestVariable => beside(manifest, reference.path.strip_prefix('/')?),
        };
        self.project.relative(&files::real(&path).ok()?)
    }

    fn times_included(&self, path: &str) -> usize {
        let inclusions = self.inclusions.iter();
        inclusions
            .filter(|inclusion| inclusion.included_file == path)
            .count()
    }
}
