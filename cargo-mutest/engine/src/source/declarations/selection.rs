//! Selects from the workspace's declarations those to which one file may refer.

use super::UsedVariants;
use mutest_protocol::declarations::{Declarations, Enum, Record};
use std::collections::{BTreeSet, HashSet};

/// The declarations for one file, gathered from the nearest file to the farthest.
pub struct Selection<'a> {
    /// The words in the text of the file that is being served.
    words: HashSet<&'a str>,
    /// The enums and structs of nearer files, which hide farther ones of the same name.
    nearer_types: HashSet<&'a str>,
    /// The functions of nearer files, which hide farther ones likewise.
    nearer_functions: HashSet<FunctionName<'a>>,
    selected: Declarations,
}

#[derive(PartialEq, Eq, Hash)]
struct FunctionName<'a> {
    owner: &'a str,
    name: &'a str,
}

impl<'a> Selection<'a> {
    pub fn for_text(text: &'a str) -> Selection<'a> {
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
        Selection {
            words: text.split(is_separator).collect(),
            nearer_types: HashSet::new(),
            nearer_functions: HashSet::new(),
            selected: Declarations::default(),
        }
    }

    /// Whether the served file mentions a name.
    pub fn is_named(&self, name: &str) -> bool {
        self.words.contains(name)
    }

    /// Adds the declarations of the next file.
    pub fn add_file(&mut self, file: &'a Declarations) {
        let enum_names = file.enums.iter().map(|declared| declared.name.as_str());
        let struct_names = file.structs.iter().map(|declared| declared.name.as_str());
        let own_types: HashSet<&str> = enum_names.chain(struct_names).collect();
        let hidden_types = &own_types & &self.nearer_types;

        self.add_types(file, &hidden_types);
        self.add_traits(file, &hidden_types);
        self.add_functions(file, &hidden_types);
        self.add_constants(file);
        self.add_errors_and_macros(file);
        for (name, meaning) in &file.aliases {
            let alias = self.selected.aliases.entry(name.clone());
            alias.or_insert_with(|| meaning.clone());
        }
        // One macro may call another that the served file does not mention.
        for (name, callees) in &file.macros {
            let known = self.selected.macros.entry(name.clone()).or_default();
            known.extend(callees.iter().cloned());
        }
        self.nearer_types.extend(own_types);
    }

    /// Adds each enum and struct that the served file mentions, by its name or by one of its parts.
    fn add_types(&mut self, file: &Declarations, hidden_types: &HashSet<&str>) {
        for declared in &file.enums {
            let mut variants = declared.variants.iter();
            let is_mentioned = self.is_named(&declared.name)
                || variants.any(|variant| self.is_named(&variant.name));
            if is_mentioned && !hidden_types.contains(declared.name.as_str()) {
                self.selected.enums.push(declared.clone());
            }
        }
        for declared in &file.structs {
            let mut fields = declared.fields.iter();
            let is_mentioned =
                self.is_named(&declared.name) || fields.any(|field| self.is_named(&field.name));
            if is_mentioned && !hidden_types.contains(declared.name.as_str()) {
                self.selected.structs.push(declared.clone());
            }
        }
    }

    /// Notes which types are `Copy`, and which have a `Default`.
    fn add_traits(&mut self, file: &Declarations, hidden_types: &HashSet<&str>) {
        let is_visible = |name: &&String| !hidden_types.contains(name.as_str());
        let copied = file.copied.iter().filter(is_visible);
        self.selected.copied.extend(copied.cloned());
        let defaulted = file.defaulted.iter().filter(is_visible);
        self.selected.defaulted.extend(defaulted.cloned());
    }

    /// Notes which of the names in the served file are errors, and which are macros with effects.
    fn add_errors_and_macros(&mut self, file: &Declarations) {
        let is_named = |name: &&String| self.words.contains(name.as_str());
        let errors = file.errors.iter().filter(is_named);
        self.selected.errors.extend(errors.cloned());
        let macros = file.macros_with_effects.iter().filter(is_named);
        self.selected.macros_with_effects.extend(macros.cloned());
    }

    /// Adds each function that the served file mentions, and the other methods of the same type.
    fn add_functions(&mut self, file: &'a Declarations, hidden_types: &HashSet<&str>) {
        let mentioned_owners: HashSet<&String> = file
            .functions
            .iter()
            .filter(|function| self.is_named(&function.name))
            .map(|function| &function.owner)
            .collect();
        let mut own_functions = Vec::new();
        for function in &file.functions {
            let name = FunctionName {
                owner: &function.owner,
                name: &function.name,
            };
            let is_sibling =
                function.receiver.is_some() && mentioned_owners.contains(&function.owner);
            let is_wanted = self.is_named(name.name) || is_sibling;
            if is_wanted
                && !hidden_types.contains(name.owner)
                && !self.nearer_functions.contains(&name)
            {
                self.selected.functions.push(function.clone());
            }
            own_functions.push(name);
        }
        self.nearer_functions.extend(own_functions);
    }

    /// Adds each constant that the served file mentions, and the others that are declared with it.
    fn add_constants(&mut self, file: &Declarations) {
        let mentioned_homes: HashSet<&String> = file
            .constants
            .iter()
            .filter(|constant| self.is_named(&constant.name))
            .map(|constant| &constant.home)
            .collect();
        for constant in &file.constants {
            if mentioned_homes.contains(&constant.home) {
                self.selected.constants.push(constant.clone());
            }
        }
    }

    /// Adds the enums that the served file mentions and that no file of the workspace declares.
    pub fn add_foreign_enums(&mut self, used_variants: &UsedVariants) {
        for (name, variants) in used_variants {
            if self.is_named(name) && !self.nearer_types.contains(name.as_str()) {
                self.selected.enums.push(foreign_enum(name, variants));
            }
        }
    }

    /// The selected declarations, with each type alias replaced by what it means.
    pub fn finish(self) -> Declarations {
        let mut all = self.selected;
        let variants = all.enums.iter_mut().flat_map(|each| &mut each.variants);
        for record in variants.chain(&mut all.structs) {
            for field in &mut record.fields {
                field.ty = field.ty.resolved(&all.aliases);
            }
        }
        for function in &mut all.functions {
            for parameter in &mut function.parameters {
                *parameter = parameter.resolved(&all.aliases);
            }
            function.returned = function.returned.resolved(&all.aliases);
        }
        for constant in &mut all.constants {
            constant.written = constant.written.resolved(&all.aliases);
        }
        all
    }
}

/// An enum of another crate, as far as the uses of its variants show it.
fn foreign_enum(name: &str, used_variants: &BTreeSet<String>) -> Enum {
    let variant = |name: &str| Record {
        name: name.to_owned(),
        fields: Vec::new(),
    };
    // No test can tell the orderings of atomics apart, so `Ordering` is always that of `cmp`.
    let is_ordering = name == "Ordering";
    let variants = if is_ordering {
        vec![variant("Less"), variant("Equal"), variant("Greater")]
    } else {
        used_variants.iter().map(|used| variant(used)).collect()
    };
    Enum {
        name: name.to_owned(),
        variants,
        is_partial: !is_ordering,
    }
}
