//! The types and functions of the project, by name.
//!
//! No name is resolved as the compiler would resolve it. A wrong match does no harm, because rustc
//! rejects the code that is made from it.

use super::file::{File, NestedItem};
use super::schema::{SqlTable, tables_in};
use super::syntax::{Words, is_capitalised, last_segment, strings, words};
use super::usual_values::{self, UsualValues};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Attribute, Block, Expr, ExprCall, FnArg, Ident, ImplItem, Item, ItemEnum, ItemFn};
use syn::{ItemImpl, PatType, Signature, Visibility};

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
    /// The positions in `functions`, by the functions' names.
    positions: BTreeMap<String, Vec<usize>>,
    pub async_tests: Vec<(&'a File, &'a ItemFn)>,
    pub usual_values: UsualValues,
    /// The tables of the database, each name once.
    pub tables: Vec<SqlTable>,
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
    pub is_for_tests: bool,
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
            if file.text.to_ascii_uppercase().contains("CREATE TABLE") {
                index.add_tables(strings(&*file.syntax).iter().flat_map(|sql| tables_in(sql)));
            }
        }
        for (position, function) in index.functions.iter().enumerate() {
            let namesakes = index.positions.entry(function.name().to_string());
            namesakes.or_default().push(position);
        }
        index.usual_values = usual_values::collect(&index, files);
        index
    }

    pub fn add_tables(&mut self, tables: impl IntoIterator<Item = SqlTable>) {
        for table in tables {
            self.tables.retain(|known| known.name != table.name);
            self.tables.push(table);
        }
    }

    fn add_item(&mut self, file: &'a File, nested: NestedItem<'a>) {
        let item = nested.item;
        let definition = TypeDefinition {
            file,
            item,
            is_for_tests: file.is_test_code || nested.is_for_tests(),
        };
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
            Item::Fn(test) if test.sig.asyncness.is_some() => self.async_tests.push((file, test)),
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

    /// The functions and methods of this name. Those of the file `from` come first, and then those
    /// of its package.
    pub fn functions_named(&self, name: &Ident, from: &File) -> Vec<&Function<'a>> {
        let positions = self.positions.get(&name.to_string()).into_iter().flatten();
        let mut functions: Vec<_> = positions
            .map(|&position| &self.functions[position])
            .collect();
        functions.sort_by_key(|function| {
            let is_in_other_package = function.file.target.package != from.target.package;
            (function.file.path != from.path, is_in_other_package)
        });
        functions
    }

    /// The function that a call such as `order(2)` or `Store::open(path)` most likely means.
    pub fn called_function(&self, call: &ExprCall, from: &File) -> Option<&Function<'a>> {
        let Expr::Path(callee) = &*call.func else {
            return None;
        };
        let mut names = callee.path.segments.iter().rev().map(|it| &it.ident);
        let mut namesakes = self.functions_named(names.next()?, from).into_iter();
        let owner = names.next().filter(|name| is_capitalised(name));
        let owner = owner.map(Ident::to_string);
        namesakes.find(|function| {
            function.owner() == owner && function.signature.inputs.len() == call.args.len()
        })
    }

    /// The path by which the tests in the file `from` can most likely call a function that has no
    /// receiver.
    pub fn path_to_function(&self, function: &Function<'_>, from: &File) -> String {
        let name = function.name().to_string();
        if let Some(owner) = function.owner() {
            return format!("{}::{name}", self.path_to_type(&owner, from));
        }
        let home = function.file;
        if home.path == from.path || self.is_in_scope(&name, &from.path) {
            return name;
        }
        format!("{}::{}{name}", crate_name(home, from), home.module)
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
        let crate_name = crate_name(definition.file, from);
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

/// The name by which the file `from` knows the crate of the file `home`.
fn crate_name(home: &File, from: &File) -> String {
    if home.target == from.target {
        "crate".to_owned()
    } else {
        home.target.package.replace('-', "_")
    }
}

fn is_pub(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

impl<'a> Function<'a> {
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

    /// The parameters, without the receiver.
    pub fn parameters(&self) -> Vec<&'a PatType> {
        let inputs = self.signature.inputs.iter();
        inputs
            .filter_map(|input| match input {
                FnArg::Typed(parameter) => Some(parameter),
                FnArg::Receiver(_) => None,
            })
            .collect()
    }

    pub fn is_for_tests(&self) -> bool {
        self.file.is_test_code || self.nested.is_for_tests()
    }

    pub fn is_async(&self) -> bool {
        self.signature.asyncness.is_some()
    }

    /// The code to put after a call, to have its result.
    pub fn awaiting(&self) -> &'static str {
        if self.is_async() { ".await" } else { "" }
    }

    /// Whether a test can call the function, with any input and without a warning.
    pub fn can_be_called(&self) -> bool {
        let is_deprecated = self
            .attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("deprecated"));
        self.signature.unsafety.is_none() && !is_deprecated
    }
}
