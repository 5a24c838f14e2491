//! What the workspace declares, by name. The macro sees one item, and learns the rest from this.
//! Names are not resolved, so what follows from them is a guess that rustc may withdraw.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declarations {
    pub enums: Vec<Enum>,
    pub structs: Vec<Record>,
    pub functions: Vec<Signature>,
    pub constants: Vec<Constant>,
    pub aliases: BTreeMap<String, Type>,
    /// The types that are `Copy`.
    pub copied: BTreeSet<String>,
    /// The types that have a `Default`.
    pub defaulted: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Enum {
    pub name: String,
    pub variants: Vec<Record>,
    /// It belongs to another crate, and has only the variants that the workspace names.
    pub is_partial: bool,
}

/// A struct or a variant. The fields of a tuple are named by their numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
}

/// A field of a struct or a variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The type or trait that it belongs to, or nothing.
    pub owner: String,
    pub name: String,
    /// `Self`, `&Self` or `&mut Self`, with the owner for `Self`.
    pub receiver: Option<Type>,
    pub parameters: Vec<Type>,
    pub returned: Type,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    /// Its file, and the type that it belongs to if any. Constants with one home are named alike.
    pub home: String,
    pub name: String,
    pub written: Type,
    /// As it is written.
    pub value: String,
}

/// A type as it is written, without lifetimes and modules. The default is a type that is not known.
/// References, slices, arrays and tuples are named `&`, `&mut`, `[]`, `[N]` and `()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub name: String,
    pub arguments: Vec<Type>,
}

impl Type {
    pub fn new(name: &str, arguments: impl IntoIterator<Item = Type>) -> Type {
        Type {
            name: name.to_owned(),
            arguments: arguments.into_iter().collect(),
        }
    }

    pub fn named(name: &str) -> Type {
        Type::new(name, [])
    }

    /// `owner` stands for `Self`.
    pub fn of(written: &syn::Type, owner: &Type) -> Type {
        let inner = |written: &syn::Type| Type::of(written, owner);
        match written {
            syn::Type::Group(group) => inner(&group.elem),
            syn::Type::Paren(group) => inner(&group.elem),
            syn::Type::Reference(to) => Type::new(
                if to.mutability.is_some() { "&mut" } else { "&" },
                [inner(&to.elem)],
            ),
            syn::Type::Slice(slice) => Type::new("[]", [inner(&slice.elem)]),
            syn::Type::Array(array) => match &array.len {
                syn::Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Int(length),
                    ..
                }) => Type::new(
                    &format!("[{}]", length.base10_digits()),
                    [inner(&array.elem)],
                ),
                _ => Type::new("[]", [inner(&array.elem)]),
            },
            syn::Type::Tuple(tuple) => Type::new("()", tuple.elems.iter().map(inner)),
            syn::Type::Path(path) if path.path.is_ident("Self") => owner.clone(),
            syn::Type::Path(path) => path
                .path
                .segments
                .last()
                .map_or_else(Type::default, |last| {
                    Type::new(
                        &last.ident.to_string(),
                        Type::arguments_of(&last.arguments, owner),
                    )
                }),
            _ => Type::default(),
        }
    }

    fn arguments_of(written: &syn::PathArguments, owner: &Type) -> Vec<Type> {
        let syn::PathArguments::AngleBracketed(list) = written else {
            return Vec::new();
        };
        let types = list.args.iter().filter_map(|argument| match argument {
            syn::GenericArgument::Type(inner) => Some(Type::of(inner, owner)),
            _ => None,
        });
        types.collect()
    }

    pub fn returned_by(output: &syn::ReturnType, owner: &Type) -> Type {
        match output {
            syn::ReturnType::Default => Type::named("()"),
            syn::ReturnType::Type(_, written) => Type::of(written, owner),
        }
    }

    /// With each alias replaced by what it stands for.
    pub fn resolved(&self, aliases: &BTreeMap<String, Type>) -> Type {
        match aliases
            .get(&self.name)
            .filter(|_| self.arguments.is_empty())
        {
            Some(meant) => meant.clone(),
            None => Type::new(
                &self.name,
                self.arguments.iter().map(|inner| inner.resolved(aliases)),
            ),
        }
    }

    pub fn argument(&self, index: usize) -> Type {
        self.arguments.get(index).cloned().unwrap_or_default()
    }

    /// What is behind any references and pointers.
    pub fn target(&self) -> &Type {
        match self.arguments.first() {
            Some(inner) if self.is_one_of(&["&", "&mut", "Box", "Rc", "Arc"]) => inner.target(),
            _ => self,
        }
    }

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    pub fn is_known(&self) -> bool {
        !self.name.is_empty() && self.arguments.iter().all(Type::is_known)
    }

    /// The width of an integer. That of `usize` is taken to be 64.
    pub fn bits(&self) -> Option<u32> {
        match self.name.strip_prefix(['u', 'i'])? {
            "size" => Some(64),
            bits => bits.parse().ok(),
        }
    }

    pub fn is_float(&self) -> bool {
        self.is_one_of(&["f32", "f64"])
    }

    pub fn is_number(&self) -> bool {
        self.bits().is_some() || self.is_float()
    }

    pub fn is_text(&self) -> bool {
        self.target().is_one_of(&["str", "String"])
    }

    pub fn is_result(&self) -> bool {
        self.name.ends_with("Result")
    }
}
