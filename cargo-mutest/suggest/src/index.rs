//! The types and functions of the project, by name. Nothing is resolved: rustc refuses the wrong guesses.

use super::sources::{File, Nested, words};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Attribute, ImplItem, Item, ItemEnum, ItemImpl, Signature, Type, Visibility};

/// What a test in a `no_std` crate may need. The proof takes out what it does not.
pub const PRELUDE: &str =
    "extern crate std;\nuse std::{borrow::ToOwned, format, string::ToString, vec};\n";

#[derive(Default)]
pub struct Index<'a> {
    /// Enums, structs and aliases.
    types: BTreeMap<String, Vec<(&'a File, &'a Item)>>,
    pub functions: Vec<Function<'a>>,
    /// The names that each file defines or imports outside its tests.
    scopes: BTreeMap<&'a str, BTreeSet<String>>,
    /// The root files that say `no_std`.
    without_std: BTreeSet<&'a str>,
}

pub struct Function<'a> {
    pub file: &'a File,
    pub nested: Nested<'a>,
    pub signature: &'a Signature,
    pub attributes: &'a [Attribute],
    pub body: &'a syn::Block,
    pub block: Option<&'a ItemImpl>,
    pub is_public: bool,
}

impl<'a> Index<'a> {
    pub fn of(files: &'a [File]) -> Index<'a> {
        let says_no_std = |file: &&File| {
            file.syntax
                .attrs
                .iter()
                .any(|attribute| words(attribute).contains("no_std"))
        };
        let without_std = files
            .iter()
            .filter(says_no_std)
            .map(|file| &*file.path)
            .collect();
        let mut index = Index {
            without_std,
            ..Index::default()
        };
        for (file, nested) in files
            .iter()
            .flat_map(|file| file.items().into_iter().map(move |item| (file, item)))
        {
            let function = |signature, attributes, body, block, is_public| {
                let nested = Nested {
                    item: nested.item,
                    modules: nested.modules.clone(),
                };
                Function {
                    file,
                    nested,
                    signature,
                    attributes,
                    body,
                    block,
                    is_public,
                }
            };
            let is_public = |visibility: &Visibility| matches!(visibility, Visibility::Public(_));
            let scope = index.scopes.entry(&file.path).or_default();
            match nested.item {
                Item::Enum(ItemEnum { ident, .. })
                | Item::Struct(syn::ItemStruct { ident, .. })
                | Item::Type(syn::ItemType { ident, .. }) => {
                    index
                        .types
                        .entry(ident.to_string())
                        .or_default()
                        .push((file, nested.item));
                    scope.insert(ident.to_string());
                }
                Item::Use(import) if !nested.is_for_tests() => scope.extend(words(&import.tree)),
                Item::Fn(it) if nested.test().is_none() => {
                    index.functions.push(function(
                        &it.sig,
                        &it.attrs,
                        &it.block,
                        None,
                        is_public(&it.vis),
                    ));
                }
                Item::Impl(block) => {
                    index
                        .functions
                        .extend(block.items.iter().filter_map(|item| {
                            let ImplItem::Fn(it) = item else { return None };
                            Some(function(
                                &it.sig,
                                &it.attrs,
                                &it.block,
                                Some(block),
                                block.trait_.is_some() || is_public(&it.vis),
                            ))
                        }))
                }
                _ => {}
            }
        }
        index
    }

    pub fn lacks_std(&self, file: &File) -> bool {
        self.without_std.contains(&*file.target.root)
    }

    /// Of namesakes, the one in the same file, or else in the same package.
    pub fn find(&self, name: &str, from: &File) -> Option<(&'a File, &'a Item)> {
        let distance = |(file, _): &&(&File, _)| {
            (
                file.path != from.path,
                file.target.package != from.target.package,
            )
        };
        self.types.get(name)?.iter().min_by_key(distance).copied()
    }

    /// The enums that have a variant of this name, those of the same file first.
    pub fn enums_with(&self, variant: &str, from: &File) -> Vec<&'a ItemEnum> {
        let mut types: Vec<_> = self.types.values().flatten().collect();
        types.sort_by_key(|(file, _)| file.path != from.path);
        let has_it = |(_, item): &(_, &'a Item)| match item {
            Item::Enum(it) if it.variants.iter().any(|other| other.ident == variant) => Some(it),
            _ => None,
        };
        types.into_iter().filter_map(has_it).collect()
    }

    /// How the tests in a file are likely to be able to name a type.
    pub fn path(&self, name: &str, from: &File) -> String {
        let has = |file: &str| {
            self.scopes
                .get(file)
                .is_some_and(|scope| scope.contains(name))
        };
        let Some((home, _)) = self.find(name, from).filter(|_| !has(&from.path)) else {
            return name.to_owned();
        };
        let library = home.target.package.replace('-', "_");
        let start = if home.target == from.target {
            "crate"
        } else {
            &library
        };
        format!(
            "{start}::{}{name}",
            if has(&home.target.root) {
                ""
            } else {
                &home.module
            }
        )
    }
}

impl Function<'_> {
    /// The name of the type whose `impl` holds it.
    pub fn owner(&self) -> Option<String> {
        last_segment(&self.block?.self_ty).map(|segment| segment.ident.to_string())
    }

    pub fn trait_name(&self) -> Option<String> {
        Some(
            self.block?
                .trait_
                .as_ref()?
                .1
                .segments
                .last()?
                .ident
                .to_string(),
        )
    }

    pub fn can_be_called(&self) -> bool {
        let is_deprecated = self
            .attributes
            .iter()
            .any(|attribute| attribute.path().is_ident("deprecated"));
        self.signature.unsafety.is_none() && self.signature.asyncness.is_none() && !is_deprecated
    }
}

pub fn last_segment(kind: &Type) -> Option<&syn::PathSegment> {
    match kind {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    }
}

/// The types between the angle brackets of a path's segment.
pub fn type_arguments(segment: &syn::PathSegment) -> Vec<&Type> {
    let syn::PathArguments::AngleBracketed(brackets) = &segment.arguments else {
        return Vec::new();
    };
    let types = brackets.args.iter().filter_map(|argument| match argument {
        syn::GenericArgument::Type(kind)
        | syn::GenericArgument::AssocType(syn::AssocType { ty: kind, .. }) => Some(kind),
        _ => None,
    });
    types.collect()
}
