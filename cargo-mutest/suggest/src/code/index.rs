//! The types and functions of the project, by name.
//!
//! No name is resolved as the compiler would resolve it. A wrong match does no harm, because rustc
//! rejects the code that is made from it.

use super::file::{File, NestedItem};
use super::syntax::{Words, last_segment, words};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Attribute, Block, ImplItem, Item, ItemEnum, ItemImpl, Signature, Visibility};

/// The imports that a test in a `no_std` crate may need. The proof removes the unused ones.
pub const STD_PRELUDE: &str =
    "extern crate std;\nuse std::{borrow::ToOwned, format, string::ToString, vec};\n";

/// What the project defines.
#[derive(Default)]
pub struct Index<'a> {
    /// The enums, structs and aliases, by name.
    types: BTreeMap<String, Vec<TypeDefinition<'a>>>,
    /// The functions and methods that are not tests, in the order of the source.
    pub functions: Vec<Function<'a>>,
    /// For each file, the types that it defines, and the names that it imports outside its tests.
    names_in_scope: BTreeMap<&'a str, Words>,
    /// The files that have a `no_std` attribute.
    no_std_files: BTreeSet<&'a str>,
}

/// An enum, a struct or a type alias.
#[derive(Clone, Copy)]
pub struct TypeDefinition<'a> {
    pub file: &'a File,
    pub item: &'a Item,
}

/// A free function, or a function in an `impl` block.
pub struct Function<'a> {
    pub file: &'a File,
    /// The function's item, or the item of its `impl` block.
    pub nested: NestedItem<'a>,
    pub signature: &'a Signature,
    pub attributes: &'a [Attribute],
    pub body: &'a Block,
    pub impl_block: Option<&'a ItemImpl>,
    /// Whether the function is `pub`, or implements a trait.
    pub is_public: bool,
}

impl<'a> Index<'a> {
    pub fn of(files: &'a [File]) -> Index<'a> {
        let mut index = Index::default();
        for file in files {
            let says_no_std = |attribute: &Attribute| words(attribute).contains("no_std");
            if file.syntax.attrs.iter().any(says_no_std) {
                index.no_std_files.insert(&file.path);
            }
            for nested in file.items() {
                index.add_item(file, nested);
            }
        }
        index
    }

    fn add_item(&mut self, file: &'a File, nested: NestedItem<'a>) {
        let item = nested.item;
        let definition = TypeDefinition { file, item };
        match item {
            Item::Enum(enumeration) => self.add_type(&enumeration.ident, definition),
            Item::Struct(structure) => self.add_type(&structure.ident, definition),
            Item::Type(alias) => self.add_type(&alias.ident, definition),
            Item::Use(import) if !nested.is_for_tests() => {
                self.scope_of(file).extend(words(&import.tree));
            }
            Item::Fn(function) if nested.as_test().is_none() => self.functions.push(Function {
                file,
                nested,
                signature: &function.sig,
                attributes: &function.attrs,
                body: &function.block,
                impl_block: None,
                is_public: is_pub(&function.vis),
            }),
            Item::Impl(block) => self.add_methods(file, &nested, block),
            _ => {}
        }
    }

    fn add_type(&mut self, name: &syn::Ident, definition: TypeDefinition<'a>) {
        self.scope_of(definition.file).insert(name.to_string());
        let namesakes = self.types.entry(name.to_string()).or_default();
        namesakes.push(definition);
    }

    fn add_methods(&mut self, file: &'a File, nested: &NestedItem<'a>, block: &'a ItemImpl) {
        for item in &block.items {
            if let ImplItem::Fn(method) = item {
                self.functions.push(Function {
                    file,
                    nested: nested.clone(),
                    signature: &method.sig,
                    attributes: &method.attrs,
                    body: &method.block,
                    impl_block: Some(block),
                    is_public: block.trait_.is_some() || is_pub(&method.vis),
                });
            }
        }
    }

    fn scope_of(&mut self, file: &'a File) -> &mut Words {
        self.names_in_scope.entry(&file.path).or_default()
    }

    /// Whether the file belongs to a `no_std` crate.
    pub fn lacks_std(&self, file: &File) -> bool {
        self.no_std_files.contains(file.target.root.as_str())
    }

    /// The type that a name most likely means in the file `from`. A type of the same file is
    /// preferred, and then a type of the same package.
    pub fn find_type(&self, name: &str, from: &File) -> Option<TypeDefinition<'a>> {
        let namesakes = self.types.get(name)?;
        namesakes.iter().copied().min_by_key(|definition| {
            let is_in_other_file = definition.file.path != from.path;
            let is_in_other_package = definition.file.target.package != from.target.package;
            (is_in_other_file, is_in_other_package)
        })
    }

    /// The enums that have a variant of this name. Those of the file `from` come first.
    pub fn enums_with_variant(&self, name: &str, from: &File) -> Vec<&'a ItemEnum> {
        let mut definitions: Vec<_> = self.types.values().flatten().collect();
        definitions.sort_by_key(|definition| definition.file.path != from.path);
        let mut enums = Vec::new();
        for definition in definitions {
            if let Item::Enum(found) = definition.item
                && found.variants.iter().any(|variant| variant.ident == name)
            {
                enums.push(found);
            }
        }
        enums
    }

    /// The path by which the tests in the file `from` can most likely name a type, such as `Cart`
    /// or `crate::cart::Cart`.
    pub fn path_to_type(&self, name: &str, from: &File) -> String {
        if self.is_in_scope(name, &from.path) {
            return name.to_owned();
        }
        let Some(definition) = self.find_type(name, from) else {
            return name.to_owned();
        };
        let target = &definition.file.target;
        let crate_name = if *target == from.target {
            "crate".to_owned()
        } else {
            target.package.replace('-', "_")
        };
        if self.is_in_scope(name, &target.root) {
            format!("{crate_name}::{name}")
        } else {
            format!("{crate_name}::{}{name}", definition.file.module)
        }
    }

    fn is_in_scope(&self, name: &str, path: &str) -> bool {
        let scope = self.names_in_scope.get(path);
        scope.is_some_and(|names| names.contains(name))
    }
}

fn is_pub(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

impl Function<'_> {
    pub fn name(&self) -> &syn::Ident {
        &self.signature.ident
    }

    /// The name of the type whose `impl` block holds the function.
    pub fn owner(&self) -> Option<String> {
        let segment = last_segment(&self.impl_block?.self_ty)?;
        Some(segment.ident.to_string())
    }

    /// The path of the trait that the function implements, as its `impl` block writes it.
    pub fn trait_path(&self) -> Option<&syn::Path> {
        let (_, path, _) = self.impl_block?.trait_.as_ref()?;
        Some(path)
    }

    pub fn trait_name(&self) -> Option<String> {
        let segment = self.trait_path()?.segments.last()?;
        Some(segment.ident.to_string())
    }

    /// Whether a plain test can call the function, with any input and without a warning.
    pub fn can_be_called(&self) -> bool {
        let is_deprecated = self
            .attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("deprecated"));
        self.signature.unsafety.is_none() && self.signature.asyncness.is_none() && !is_deprecated
    }
}
