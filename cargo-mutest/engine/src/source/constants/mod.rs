//! Decides which constants may be switched, and finds the uses that must be rewritten for that.
//!
//! The decisions here go by names, and only save rounds of the build. If they miss a use, it does
//! not compile, and the build leaves that constant to a rebuild (`build::blame::constants`).

mod uses;
pub(super) mod value;

use super::modules::{Modules, Role, Use};
use super::named::Index;
use super::named::names::{Name, is_capitalised};
use super::named::reader::{Declared, Kind};
use super::{Source, Sources, annotate};
use crate::model::text::Lines;
use crate::project::Project;
use mutest_protocol::constants::{ONLY_USES, UseForm};
use mutest_protocol::operators::{self, ATTRIBUTE};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use uses::{Found, Usage};
use value::Value;

/// A mutant of a value that is computed with one of these could keep the compiler busy for ever.
const LOOPS: [&str; 2] = ["loop", "while"];
const COMPUTED_BY_LOOP: &str = "it is in a constant that a loop computes at compile time";

/// The lower-case types of the language that have constants, such as `u8::MAX`.
const PRIMITIVE_TYPES: [&str; 15] = [
    "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64",
    "u128", "usize",
];

/// The constants of one file, and its uses of switched ones.
#[derive(Default)]
pub struct FileConstants {
    pub opted_in: Vec<Constant>,
    pub uses: Vec<ConstantUse>,
    /// By each name that may mean a switched constant of any file, what it means.
    pub names: BTreeMap<String, Meaning>,
}

/// A constant, or a function that stands for one, that is opted in.
pub struct Constant {
    pub name: String,
    /// The offset at which its name starts.
    pub name_at: usize,
    pub range: Range<usize>,
    /// The rows of the table that it is, if it is one.
    pub rows: Vec<Range<usize>>,
    pub may_be_switched: bool,
    /// Why its mutants need a rebuild, if the sources show that.
    pub obstacle: Option<&'static str>,
}

/// A name, or a format string with that name in it, that is to be rewritten.
pub struct ConstantUse {
    pub name: String,
    /// The offset at which it starts.
    pub at: usize,
    /// The form to try first.
    pub form: UseForm,
}

#[derive(Clone)]
pub struct Meaning {
    /// The name under which the constant is declared. An import may have renamed it.
    pub declared_as: String,
    pub is_static: bool,
}

/// Whether some selected family has mutants in constants that release `7e9e38b` did not try.
pub fn are_wanted(project: &Project) -> bool {
    let mut families = project.settings.operators.iter();
    families.any(|name| name != ATTRIBUTE && !operators::is_early_family(name))
}

/// Gives a source that is not annotated yet its opted-in constants, and has our attribute put on them.
pub fn opt_in(source: &mut Source, declared: &[&Declared]) {
    for item in declared {
        let value = match &item.kind {
            Kind::Constant(value) => value,
            Kind::Initialiser => &Value::default(),
            _ => continue,
        };
        source.constants.opted_in.push(Constant {
            name: item.name.clone(),
            name_at: item.name_at,
            range: item.range.clone(),
            rows: value.rows.clone(),
            may_be_switched: value.needs_handle && value.obstacle.is_none(),
            obstacle: value.obstacle,
        });
        for candidate in &mut source.outline.items {
            candidate.has_marker |= candidate.range.contains(&item.name_at);
        }
    }
}

/// A file of the build, with its uses of the names of constants.
struct UsingFile<'a> {
    path: String,
    text: &'a str,
    module_uses: Vec<Use<'a>>,
    found: Vec<Found>,
}

/// Prepares every file that uses a switched constant, whether that file is mutated or not.
pub fn attach_uses(project: &Project, index: &Index, modules: &Modules<'_>, sources: &mut Sources) {
    let mut candidates = Candidates::new(index, sources);
    let names = candidates.meanings().into_keys().collect();
    let mut files = Vec::new();
    for (real_path, module) in modules {
        let mut module_uses = module.uses.clone();
        module_uses.retain(|usage| usage.role != Role::Build);
        if let Some(path) = project.relative(real_path)
            && !module_uses.is_empty()
        {
            let found = uses::find(&module.text, &names);
            for found in &found {
                candidates.rule_out(&path, found);
            }
            files.push(UsingFile {
                path,
                text: &module.text,
                module_uses,
                found,
            });
        }
    }
    candidates.record_obstacles(sources);

    let meanings = candidates.meanings();
    for file in files {
        let UsingFile {
            path,
            text,
            module_uses,
            mut found,
        } = file;
        found.retain(|found| candidates.may_mean_switched(&found.name));
        let source = match sources.files.get_mut(&path) {
            Some(source) => source,
            None if found.is_empty() => continue,
            None => {
                let unmarked = Source::unmarked(text);
                sources.users.entry(path).or_insert(unmarked)
            }
        };
        source.constants.names = meanings.clone();
        add_uses(source, &module_uses, found);
    }
}

fn add_uses(source: &mut Source, module_uses: &[Use<'_>], found: Vec<Found>) {
    for found in found {
        let Usage::Rewritable(mut form) = found.usage else {
            continue;
        };
        if form == UseForm::Value && source.constants.names[&found.name.last].is_static {
            form = UseForm::Place;
        }
        // Our attribute rewrites the uses in its item, whatever else it does there.
        if !source.has_attribute_at(found.front) {
            annotate::add(source, module_uses, found.front, &[], ONLY_USES);
        }
        source.constants.uses.push(ConstantUse {
            name: found.name.last,
            at: found.at,
            form,
        });
    }
}

/// The constants that this run would like to switch.
struct Candidates<'a> {
    index: &'a Index,
    list: Vec<Candidate<'a>>,
    /// By the name that an import gives to a constant, the name that it had.
    renamed: BTreeMap<&'a str, &'a str>,
}

struct Candidate<'a> {
    path: &'a str,
    item: &'a Declared,
    obstacle: Option<&'static str>,
}

impl<'a> Candidates<'a> {
    fn new(index: &'a Index, sources: &Sources) -> Candidates<'a> {
        let looping = looping_words(index);
        let mut list = Vec::new();
        let mut renamed = BTreeMap::new();
        for (path, file) in &index.files {
            let imports = file.declared.imports.named.iter();
            for import in imports.filter(|import| import.alias != import.original.last) {
                renamed.insert(&*import.alias, &*import.original.last);
            }
            let Some(source) = sources.files.get(path) else {
                continue;
            };
            for item in &file.declared.items {
                if is_wanted(source, item) {
                    let has_loop = item.body.has_any(&looping);
                    let obstacle = has_loop.then_some(COMPUTED_BY_LOOP);
                    list.push(Candidate {
                        path,
                        item,
                        obstacle,
                    });
                }
            }
        }
        Candidates {
            index,
            list,
            renamed,
        }
    }

    fn switched(&self) -> impl Iterator<Item = &'a Declared> {
        let unhindered = self.list.iter().filter(|each| each.obstacle.is_none());
        unhindered.map(|candidate| candidate.item)
    }

    fn meanings(&self) -> BTreeMap<String, Meaning> {
        let mut meanings = BTreeMap::new();
        for item in self.switched() {
            let meaning = meanings.entry(item.name.clone()).or_insert(Meaning {
                declared_as: item.name.clone(),
                is_static: false,
            });
            meaning.is_static |= matches!(&item.kind, Kind::Constant(value) if value.is_static);
        }
        let mut aliases = Vec::new();
        for (alias, original) in &self.renamed {
            if let Some(meaning) = meanings.get(*original) {
                aliases.push(((*alias).to_owned(), meaning.clone()));
            }
        }
        meanings.extend(aliases);
        meanings
    }

    /// Whether the name, as it is written, could mean this constant.
    fn may_mean(&self, name: &Name, item: &Declared) -> bool {
        let original = self.renamed.get(&*name.last);
        let has_name = item.name == name.last || original == Some(&&*item.name);
        let fits = match (name.qualifier.as_deref(), &item.scope.owner) {
            (None, owner) => owner.is_none(),
            (Some(qualifier), Some(owner)) => qualifier == owner || qualifier == "Self",
            (Some(module), None) => !is_capitalised(module) && !PRIMITIVE_TYPES.contains(&module),
        };
        has_name && fits && matches!(item.kind, Kind::Constant(_))
    }

    fn may_mean_switched(&self, name: &Name) -> bool {
        self.switched().any(|item| self.may_mean(name, item))
    }

    /// The constant that a use in the file at `path` means, unless several could be meant.
    fn meant_by(&self, path: &str, found: &Found) -> Option<&'a Declared> {
        let mut meant: Vec<&Declared> = self.index.items().collect();
        meant.retain(|item| self.may_mean(&found.name, item));
        if let [only] = meant[..] {
            return Some(only);
        }
        let module = found.sure_module.as_ref()?;
        let mut neighbours = self.index.files.get(path)?.declared.items.iter();
        neighbours.find(|item| {
            let is_in_module = item.scope.modules == *module && item.scope.local_to.is_none();
            let has_name = found.name.qualifier.is_none() && item.name == found.name.last;
            is_in_module && has_name && self.may_mean(&found.name, item)
        })
    }

    /// Gives up the constant that a use means, if no switch can run at that use. Where several
    /// constants could be meant, the compiler is left to say which.
    fn rule_out(&mut self, path: &str, found: &Found) {
        let Usage::Fixed(reason) = found.usage else {
            return;
        };
        let Some(only) = self.meant_by(path, found) else {
            return;
        };
        for candidate in &mut self.list {
            if std::ptr::eq(candidate.item, only) {
                candidate.obstacle.get_or_insert(reason);
            }
        }
    }

    /// Leaves only those constants switched that are candidates and have met no obstacle.
    fn record_obstacles(&self, sources: &mut Sources) {
        for (path, source) in &mut sources.files {
            for constant in &mut source.constants.opted_in {
                let mut list = self.list.iter();
                let candidate =
                    list.find(|each| each.path == path && each.item.name_at == constant.name_at);
                constant.may_be_switched = candidate.is_some_and(|each| each.obstacle.is_none());
                if let Some(candidate) = candidate {
                    constant.obstacle = candidate.obstacle;
                }
            }
        }
    }
}

/// Whether the item is a constant that may be switched, on lines that this run mutates.
fn is_wanted(source: &Source, item: &Declared) -> bool {
    let mut constants = source.constants.opted_in.iter();
    constants.any(|constant| constant.name_at == item.name_at && constant.may_be_switched)
        && source.wants_any_of(&Lines::new(&source.text).lines(&item.range))
}

/// The keywords of loops, and the names of the `const fn`s that run a loop or call such a function.
fn looping_words(index: &Index) -> Vec<&str> {
    let mut words = BTreeSet::from(LOOPS);
    loop {
        let known = Vec::from_iter(words.clone());
        for item in index.items() {
            if matches!(item.kind, Kind::ConstFunction) && item.body.has_any(&known) {
                words.insert(&item.name);
            }
        }
        if words.len() == known.len() {
            return known;
        }
    }
}

impl Sources {
    /// Leaves the value of every constant to a rebuild. A command needs this if it compiles code of
    /// its own, whose uses of constants are not rewritten.
    pub fn switch_no_constant(&mut self) {
        self.users.clear();
        for source in self.files.values_mut() {
            source.constants.uses.clear();
            source.constants.names.clear();
            for constant in &mut source.constants.opted_in {
                constant.may_be_switched = false;
            }
        }
    }
}

impl FileConstants {
    /// The innermost opted-in constant around an offset.
    pub fn around(&self, offset: usize) -> Option<&Constant> {
        let mut constants = self.opted_in.iter();
        constants.rfind(|constant| constant.range.contains(&offset))
    }
}
