//! What the workspace declares, by name.
//!
//! The macro sees only one item, and learns of the others from this. Names are not resolved, so a
//! mutant that is made from these declarations is speculative, and the compiler may reject it.

use nanoserde::{DeJson, SerJson};
use std::collections::{BTreeMap, BTreeSet};

/// The declarations that one file may refer to.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Declarations {
    pub enums: Vec<Enum>,
    pub structs: Vec<Record>,
    pub functions: Vec<Signature>,
    pub constants: Vec<Constant>,
    /// The type that each alias stands for.
    pub aliases: BTreeMap<String, Type>,
    /// The names of the types that are `Copy`.
    pub copied: BTreeSet<String>,
    /// The names of the types that have a `Default`.
    pub defaulted: BTreeSet<String>,
    /// The names of the types that implement `Error`, or that stand for the failure of a `Result`.
    pub errors: BTreeSet<String>,
    /// The names of the macros that do more than log and assert.
    pub macros_with_effects: BTreeSet<String>,
    /// For each `macro_rules!`, the names of the macros to which it hands any of its arguments.
    pub macros: BTreeMap<String, BTreeSet<String>>,
}

/// An enum and its variants.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Enum {
    pub name: String,
    pub variants: Vec<Record>,
    /// Whether it belongs to another crate, so that only the variants which the workspace names are
    /// known.
    pub is_partial: bool,
}

/// A struct or a variant. The fields of a tuple are named by their numbers.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
}

/// A field of a struct or a variant.
#[derive(Clone, Debug, PartialEq, SerJson, DeJson)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

/// The signature of a function or a method.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Signature {
    /// The type or trait that it belongs to. This is empty for a free function.
    pub owner: String,
    pub name: String,
    /// The type of `self`, with the owner in the place of `Self`.
    pub receiver: Option<Type>,
    pub parameters: Vec<Type>,
    pub returned: Type,
}

/// A constant, which may be an associated one.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct Constant {
    /// Its file, and the type that it belongs to if any. Code names all the constants of one home
    /// by the same kind of path.
    pub home: String,
    pub name: String,
    /// Its type.
    pub written: Type,
    /// The source text of its value.
    pub value: String,
}

/// A type as it is written, without lifetimes and modules. The default is an unknown type.
///
/// References, slices, arrays and tuples have the names `&`, `&mut`, `[]`, `[N]` and `()`. So
/// `&[u8; 4]` is `&` with the argument `[4]`, which has the argument `u8`.
#[derive(Clone, Debug, Default, PartialEq, Eq, SerJson, DeJson)]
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

    /// A type without arguments.
    pub fn named(name: &str) -> Type {
        Type::new(name, [])
    }

    /// Reads a type from its syntax. `owner` stands for `Self`.
    pub fn of(written: &syn::Type, owner: &Type) -> Type {
        let inner = |written: &syn::Type| Type::of(written, owner);
        match written {
            syn::Type::Group(group) => inner(&group.elem),
            syn::Type::Paren(group) => inner(&group.elem),
            syn::Type::Reference(reference) => {
                let is_mutable = reference.mutability.is_some();
                let name = if is_mutable { "&mut" } else { "&" };
                Type::new(name, [inner(&reference.elem)])
            }
            syn::Type::Slice(slice) => Type::new("[]", [inner(&slice.elem)]),
            syn::Type::Array(array) => {
                let length = literal_digits(&array.len).unwrap_or_default();
                Type::new(&format!("[{length}]"), [inner(&array.elem)])
            }
            syn::Type::Tuple(tuple) => Type::new("()", tuple.elems.iter().map(inner)),
            syn::Type::Path(path) => Type::of_path(&path.path, owner),
            _ => Type::default(),
        }
    }

    fn of_path(path: &syn::Path, owner: &Type) -> Type {
        if path.is_ident("Self") {
            return owner.clone();
        }
        let Some(last) = path.segments.last() else {
            return Type::default();
        };
        Type {
            name: last.ident.to_string(),
            arguments: Type::arguments_of(&last.arguments, owner),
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

    /// The type that a function returns.
    pub fn returned_by(output: &syn::ReturnType, owner: &Type) -> Type {
        match output {
            syn::ReturnType::Default => Type::named("()"),
            syn::ReturnType::Type(_, written) => Type::of(written, owner),
        }
    }

    /// This type with each alias replaced by what it stands for. Generic aliases stay as they are.
    pub fn resolved(&self, aliases: &BTreeMap<String, Type>) -> Type {
        if self.arguments.is_empty() {
            return aliases.get(&self.name).unwrap_or(self).clone();
        }
        let arguments = self.arguments.iter().map(|inner| inner.resolved(aliases));
        Type::new(&self.name, arguments)
    }

    /// The argument at this index, or an unknown type if there is none.
    pub fn argument(&self, index: usize) -> Type {
        self.arguments.get(index).cloned().unwrap_or_default()
    }

    /// The type behind any references and smart pointers.
    pub fn target(&self) -> &Type {
        match self.arguments.first() {
            Some(inner) if self.is_one_of(&["&", "&mut", "Box", "Rc", "Arc"]) => inner.target(),
            _ => self,
        }
    }

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    /// Whether the type and all its arguments are known.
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

    /// Whether this is `Result`, or by its name an alias of that.
    pub fn is_result(&self) -> bool {
        self.name.ends_with("Result")
    }
}

/// The digits of an expression that is an integer literal.
fn literal_digits(expr: &syn::Expr) -> Option<&str> {
    let syn::Expr::Lit(literal) = expr else {
        return None;
    };
    match &literal.lit {
        syn::Lit::Int(integer) => Some(integer.base10_digits()),
        _ => None,
    }
}
