//! The types that a proof can rely on. A type that the source does not spell out is `Unknown`, since
//! its operators may do anything.

use super::super::modules::Modules;
use super::super::site::{Function, words};
use super::number::Layout;
use mutest_engine::source::syntax::last_name;
use syn::{GenericArgument, Generics, Item, PathArguments, UseTree};

/// No module has this name.
const RENAMED: &str = "as";

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    /// A shared reference, or a parameter that is a mutable one. Any other mutable reference may
    /// be a second name for a variable, and is `Unknown`.
    Reference(Box<Type>),
    /// An array, a slice or a `Vec`.
    Sequence(Box<Type>),
    /// A `str` or a `String`.
    Text,
    Option(Box<Type>),
    Iterator(Box<Type>),
    Tuple(Vec<Type>),
    Struct {
        /// The index of the module that declares it.
        module: usize,
        name: String,
    },
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// A `bool`, a `char` or an integer of a fixed width.
    Fixed(Layout),
    /// A `usize` or an `isize`.
    Size { is_signed: bool },
    /// An integer whose type the compiler infers.
    Inferred,
}

pub const BOOL: Type = Type::Scalar(Scalar::Fixed(Layout::BOOL));
pub const BYTE: Type = Type::Scalar(Scalar::Fixed(Layout::unsigned(8)));
pub const CHAR: Type = Type::Scalar(Scalar::Fixed(Layout::unsigned(32)));
pub const USIZE: Type = Type::Scalar(Scalar::Size { is_signed: false });

impl Type {
    /// The primitive type of this name, or `Unknown`.
    pub fn primitive(name: &str) -> Type {
        let is_signed = name.starts_with('i');
        match (name, name.strip_prefix(['i', 'u'])) {
            ("bool", _) => BOOL,
            ("char", _) => CHAR,
            (_, Some("size")) => Type::Scalar(Scalar::Size { is_signed }),
            (_, Some(digits)) if let Ok(width @ (8 | 16 | 32 | 64 | 128)) = digits.parse() => {
                Type::Scalar(Scalar::Fixed(Layout { width, is_signed }))
            }
            _ => Type::Unknown,
        }
    }

    pub fn reference(self) -> Type {
        Type::Reference(Box::new(self))
    }

    pub fn sequence(self) -> Type {
        Type::Sequence(Box::new(self))
    }

    pub fn iterator(self) -> Type {
        Type::Iterator(Box::new(self))
    }

    /// The type behind any references.
    pub fn referent(&self) -> &Type {
        match self {
            Type::Reference(inner) => inner.referent(),
            other => other,
        }
    }

    /// What a `for` loop over this type gives.
    pub fn item(&self) -> Type {
        match (self, self.referent()) {
            (Type::Iterator(item) | Type::Sequence(item), _) => (**item).clone(),
            (_, Type::Sequence(item)) => item.clone().reference(),
            _ => Type::Unknown,
        }
    }
}

/// Reads the written types of one function.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub function: Function<'a>,
    pub modules: &'a Modules<'a>,
    /// The index of the function's module.
    pub module: usize,
}

impl Types<'_> {
    /// The type that is written so in the function.
    pub fn read(&self, written: &syn::Type) -> Type {
        read(written, &|name| self.named(name))
    }

    /// What a name stands for in the function, if that may be something of the project's own.
    pub fn named(&self, name: &str) -> Option<Type> {
        let owner = self.function.owner;
        if name == "Self" {
            // A `Self` in the type of the impl itself would lead back here.
            let written = owner.map(|owner| &owner.self_ty);
            let written = written.filter(|it| !words(it).iter().any(|word| word == "Self"));
            return Some(written.map_or(Type::Unknown, |written| self.read(written)));
        }
        let is_local_item = self.function.body.stmts.iter().any(|statement| {
            matches!(statement, syn::Stmt::Item(item) if words(item).iter().any(|it| it == name)
                && !matches!(item, Item::Const(_) | Item::Fn(_)))
        });
        if is_local_item
            || has_parameter(&self.function.signature.generics, name)
            || owner.is_some_and(|owner| has_parameter(&owner.generics, name))
        {
            return Some(Type::Unknown);
        }
        self.in_module(name, self.module)
    }

    /// The type of a field of a struct or a tuple.
    pub fn field(&self, owner: &Type, member: &syn::Member) -> Option<Type> {
        let (module, name) = match (owner.referent(), member) {
            (Type::Struct { module, name }, _) => (*module, name),
            (Type::Tuple(parts), syn::Member::Unnamed(at)) => {
                return parts.get(at.index as usize).cloned();
            }
            _ => return None,
        };
        let declared = self.modules.all[module]
            .items
            .iter()
            .find_map(|item| match item {
                Item::Struct(it) if it.ident == name => Some(it),
                _ => None,
            })?;
        let mut fields = declared.fields.iter();
        let field = match member {
            syn::Member::Named(name) => fields.find(|it| it.ident.as_ref() == Some(name)),
            syn::Member::Unnamed(at) => fields.nth(at.index as usize),
        };
        // A field may be declared twice, under opposite conditions.
        if has_cfg(&declared.attrs) || declared.fields.iter().any(|it| has_cfg(&it.attrs)) {
            return None;
        }
        Some(read(&field?.ty, &|name| {
            if has_parameter(&declared.generics, name) {
                return Some(Type::Unknown);
            }
            self.in_module(name, module)
        }))
    }

    /// What a module declares or imports under a name, unless that comes from the standard library.
    fn in_module(&self, name: &str, module: usize) -> Option<Type> {
        let declared_in = |module| Type::Struct {
            module,
            name: name.to_owned(),
        };
        let items = self.modules.all[module].items.iter();
        let mut meanings = items.filter_map(|item| match item {
            Item::Struct(declared) if declared.ident == name => Some(declared_in(module)),
            Item::Type(alias) if alias.ident == name => Some(Type::Unknown),
            Item::Enum(declared) if declared.ident == name => Some(Type::Unknown),
            Item::Use(import) => {
                let path = import_path(name, &import.tree)?;
                let root = path.first().map(String::as_str);
                if matches!(root, Some("std" | "core" | "alloc")) {
                    return None;
                }
                let origin = self.modules.follow(module, &path);
                Some(origin.map_or(Type::Unknown, declared_in))
            }
            _ => None,
        });
        let first = meanings.next()?;
        Some(meanings.next().map_or(first, |_| Type::Unknown))
    }
}

pub fn has_cfg(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|it| it.path().is_ident("cfg"))
}

fn has_parameter(generics: &Generics, name: &str) -> bool {
    generics.type_params().any(|it| it.ident == name)
}

/// `own_type` says what a name stands for, unless that is the prelude's.
fn read(written: &syn::Type, own_type: &dyn Fn(&str) -> Option<Type>) -> Type {
    match written {
        syn::Type::Paren(inner) => read(&inner.elem, own_type),
        syn::Type::Reference(inner) if inner.mutability.is_none() => {
            read(&inner.elem, own_type).reference()
        }
        syn::Type::Array(array) => read(&array.elem, own_type).sequence(),
        syn::Type::Slice(slice) => read(&slice.elem, own_type).sequence(),
        syn::Type::Tuple(tuple) => {
            Type::Tuple(tuple.elems.iter().map(|it| read(it, own_type)).collect())
        }
        syn::Type::Path(named) if named.qself.is_none() && named.path.segments.len() == 1 => {
            let name = last_name(&named.path);
            let argument = || match &named.path.segments[0].arguments {
                PathArguments::AngleBracketed(list)
                    if let Some(GenericArgument::Type(first)) = list.args.first() =>
                {
                    read(first, own_type)
                }
                _ => Type::Unknown,
            };
            own_type(&name).unwrap_or_else(|| match name.as_str() {
                "str" | "String" => Type::Text,
                "Vec" => argument().sequence(),
                "Option" => Type::Option(Box::new(argument())),
                other => Type::primitive(other),
            })
        }
        _ => Type::Unknown,
    }
}

/// The modules through which an import gets a name. For a renamed item the path leads nowhere.
fn import_path(name: &str, tree: &UseTree) -> Option<Vec<String>> {
    match tree {
        UseTree::Path(step) => {
            let mut path = import_path(name, &step.tree)?;
            if !path.iter().any(|it| it == RENAMED) {
                path.insert(0, step.ident.to_string());
            }
            Some(path)
        }
        UseTree::Group(group) => group.items.iter().find_map(|it| import_path(name, it)),
        UseTree::Rename(renamed) if renamed.rename == name => Some(vec![RENAMED.to_owned()]),
        UseTree::Name(last) if last.ident == name => Some(Vec::new()),
        _ => None,
    }
}
