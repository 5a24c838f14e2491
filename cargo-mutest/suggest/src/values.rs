//! Makes a value of a written type out of literals, variants and constructors.

use super::index::{Function, Index, last_segment, type_arguments};
use super::sources::File;
use super::template::{Brackets, Hole, Template};
use mutest_protocol::search::Input;
use std::collections::BTreeMap;
use syn::{Fields, FnArg, Item, ReturnType, Type, TypeParamBound, Visibility};

/// Keeps the code of one value small.
const MOST_CONSTRUCTORS: usize = 4;
pub const INTEGERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

#[derive(Clone, Copy)]
pub struct Maker<'a> {
    pub index: &'a Index<'a>,
    /// Where the code will stand.
    pub file: &'a File,
    /// Expressions of the tests beside it, by the name of their type.
    pub borrowed: &'a BTreeMap<String, Vec<Template>>,
    /// Whose `Self` and type parameters the types mean.
    pub within: Option<&'a Function<'a>>,
    /// How many more of the project's types may nest.
    pub depth: usize,
}

pub fn integer(suffix: &str, value: i128) -> Template {
    Template::hole(Hole::Integer(suffix.to_owned()), Input::Integer(value))
}

pub fn boolean(value: bool) -> Template {
    Template::hole(
        Hole::Choice(vec!["false".into(), "true".into()]),
        Input::Choice(value.into(), Vec::new()),
    )
}

fn text() -> Template {
    Template::hole(Hole::Text, Input::Text("a".to_owned()))
}

impl<'a> Maker<'a> {
    pub fn make(self, kind: &Type) -> Option<Template> {
        let segment = match kind {
            Type::Reference(reference) => {
                return match (&*reference.elem, reference.mutability) {
                    (Type::Slice(slice), None) => self.list(Brackets::Slice, &slice.elem),
                    (Type::Slice(slice), _) => {
                        Some(self.list(Brackets::Array, &slice.elem)?.within("&mut ", ""))
                    }
                    (inner, None)
                        if last_segment(inner).is_some_and(|name| name.ident == "str") =>
                    {
                        Some(text())
                    }
                    (inner, None) => Some(self.make(inner)?.within("&", "")),
                    (inner, _) => Some(self.make(inner)?.within("&mut ", "")),
                };
            }
            Type::Tuple(tuple) if tuple.elems.len() != 1 => {
                return Some(self.all(&tuple.elems)?.within("(", ")"));
            }
            Type::Array(array) => {
                let length = quote::ToTokens::to_token_stream(&array.len);
                return Some(self.make(&array.elem)?.within("[", &format!("; {length}]")));
            }
            Type::ImplTrait(bounds) => return self.bounded(bounds.bounds.iter().collect()),
            Type::Paren(inner) => return self.make(&inner.elem),
            other => last_segment(other)?,
        };
        let (name, arguments) = (segment.ident.to_string(), type_arguments(segment));
        if let Some(bounds) = self.bounds(&name) {
            return self.bounded(bounds);
        }
        Some(match (name.as_str(), &arguments[..]) {
            (name, _) if INTEGERS.contains(&name) => integer("", 2),
            ("f32" | "f64", _) => Template::hole(Hole::Float(String::new()), Input::Float(2.0)),
            ("bool", _) => boolean(false),
            ("char", _) => Template::hole(Hole::Char, Input::Char('a')),
            ("str", _) => text(),
            ("String", _) => text().code(".to_owned()"),
            ("Cow", [inner]) => self.make(inner)?.code(".into()"),
            ("Option", [inner]) => Template::choice(
                self.make(inner)
                    .map(|it| it.within("Some(", ")"))
                    .into_iter()
                    .chain(["None".into()])
                    .collect(),
            )?,
            ("Vec", [inner]) => self.list(Brackets::Vec, inner)?,
            ("Box" | "Rc" | "Arc", [inner]) => {
                self.make(inner)?.within(&format!("{name}::new("), ")")
            }
            ("HashSet" | "BTreeSet" | "VecDeque" | "HashMap" | "BTreeMap", [_] | [_, _]) => {
                let item = self.all(arguments.iter().copied())?;
                let item = if arguments.len() == 2 {
                    item.within("(", ")")
                } else {
                    item
                };
                Template::list(Brackets::Array, vec![item], Vec::new())
                    .within(&format!("{name}::from_iter("), ")")
            }
            ("Self", _) => self.make(&self.within?.block?.self_ty)?,
            _ => self.named(&name)?,
        })
    }

    fn all<'t>(self, kinds: impl IntoIterator<Item = &'t Type>) -> Option<Template> {
        Some(Template::joined(
            kinds
                .into_iter()
                .map(|kind| self.make(kind))
                .collect::<Option<Vec<_>>>()?,
            ", ",
        ))
    }

    fn list(self, brackets: Brackets, item: &Type) -> Option<Template> {
        Some(Template::list(brackets, vec![self.make(item)?], Vec::new()))
    }

    /// Nothing if the name is no type parameter.
    fn bounds(self, name: &str) -> Option<Vec<&'a TypeParamBound>> {
        let within = self.within?;
        let generics = || {
            within
                .block
                .map(|block| &block.generics)
                .into_iter()
                .chain([&within.signature.generics])
        };
        let parameter = generics()
            .flat_map(|all| all.type_params())
            .find(|parameter| parameter.ident == name)?;
        let clauses = generics()
            .flat_map(|all| &all.where_clause)
            .flat_map(|clause| &clause.predicates);
        let later = clauses.filter_map(|clause| match clause {
            syn::WherePredicate::Type(it) if last_segment(&it.bounded_ty)?.ident == name => {
                Some(&it.bounds)
            }
            _ => None,
        });
        Some(parameter.bounds.iter().chain(later.flatten()).collect())
    }

    /// A value for a type parameter. Numbers meet most of the standard bounds.
    fn bounded(self, bounds: Vec<&TypeParamBound>) -> Option<Template> {
        let traits = bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => bound.path.segments.last(),
            _ => None,
        });
        for bound in traits {
            let name = bound.ident.to_string();
            match (name.as_str(), &type_arguments(bound)[..]) {
                ("Into" | "AsRef" | "Borrow", [inner]) => {
                    let is_text = ["String", "str"]
                        .iter()
                        .any(|word| super::sources::words(inner).contains(*word));
                    return match inner {
                        Type::Slice(slice) => self.list(Brackets::Vec, &slice.elem),
                        _ if is_text => Some(text()),
                        _ => self.make(inner),
                    };
                }
                ("IntoIterator", [item]) => return self.list(Brackets::Vec, item),
                (
                    "Copy" | "Clone" | "Debug" | "Display" | "ToString" | "Default" | "Hash"
                    | "Sized" | "Send",
                    _,
                ) => {}
                ("PartialEq" | "Eq" | "PartialOrd" | "Ord" | "Sync", _) => {}
                _ => return None,
            }
        }
        Some(integer("", 2))
    }

    /// As the tests make it, else by its variants or fields, else by its constructors.
    pub fn named(self, name: &str) -> Option<Template> {
        let mut ways = self.borrowed.get(name).cloned().unwrap_or_default();
        let inner = Maker {
            depth: self.depth.checked_sub(1)?,
            within: None,
            ..self
        };
        let path = self.index.path(name, self.file);
        match self.index.find(name, self.file) {
            Some((_, Item::Enum(it))) => {
                let variant =
                    |it: &syn::Variant| inner.filled(&format!("{path}::{}", it.ident), &it.fields);
                ways = it.variants.iter().filter_map(variant).collect();
            }
            Some((_, Item::Struct(it))) => {
                let is_own = |it: &&Function<'_>| {
                    it.owner().is_some_and(|owner| owner == name)
                        && it.signature.receiver().is_none()
                };
                ways.extend(
                    self.index
                        .functions
                        .iter()
                        .filter(is_own)
                        .filter_map(|it| inner.constructed(it, name)),
                );
                if ways.is_empty() {
                    let others = self
                        .index
                        .functions
                        .iter()
                        .filter(|it| it.owner().is_some_and(|owner| owner != name));
                    ways.extend(
                        others
                            .filter_map(|function| inner.constructed(function, name))
                            .take(MOST_CONSTRUCTORS),
                    );
                }
                ways.truncate(MOST_CONSTRUCTORS);
                // Private fields may have rules among them, which only the constructors know.
                let is_open = it
                    .fields
                    .iter()
                    .all(|field| !matches!(field.vis, Visibility::Inherited));
                if is_open {
                    ways.splice(..0, inner.filled(&path, &it.fields));
                }
                let derives = it
                    .attrs
                    .iter()
                    .filter(|attribute| attribute.path().is_ident("derive"));
                if derives
                    .map(super::sources::words)
                    .any(|words| words.contains("Default"))
                {
                    ways.push(Template::from(&*format!("{path}::default()")));
                }
            }
            Some((_, Item::Type(alias))) => ways.extend(inner.make(&alias.ty)),
            _ if name == "Duration" && ways.is_empty() => {
                ways.push(integer("", 2).within("Duration::from_secs(", ")"))
            }
            _ => {}
        }
        Template::choice(ways)
    }

    /// A struct or a variant, with a value for each field.
    pub fn filled(self, path: &str, fields: &Fields) -> Option<Template> {
        let field = |field: &syn::Field| {
            let name = field
                .ident
                .as_ref()
                .map(|name| format!("{name}: "))
                .unwrap_or_default();
            Some(self.make(&field.ty)?.within(&name, ""))
        };
        let values = Template::joined(fields.iter().map(field).collect::<Option<Vec<_>>>()?, ", ");
        Some(match fields {
            Fields::Named(_) => values.within(&format!("{path} {{ "), " }"),
            Fields::Unnamed(_) => values.within(&format!("{path}("), ")"),
            Fields::Unit => path.into(),
        })
    }

    fn constructed(self, function: &'a Function<'a>, name: &str) -> Option<Template> {
        let unwrapping =
            returns(function, name).filter(|_| function.is_public && function.can_be_called())?;
        if function.signature.receiver().is_none() {
            return Some(self.call(function)?.code(unwrapping));
        }
        let receiver = self
            .named(&function.owner()?)
            .filter(|_| function.trait_name().is_none())?;
        Some(
            receiver
                .then(
                    self.arguments(function)?
                        .within(&format!(".{}(", function.signature.ident), ")"),
                )
                .code(unwrapping),
        )
    }

    /// A call of a function that has no receiver.
    pub fn call(self, function: &'a Function<'a>) -> Option<Template> {
        let (arguments, name) = (self.arguments(function)?, &function.signature.ident);
        let Some(owner) = function
            .owner()
            .map(|owner| self.index.path(&owner, self.file))
        else {
            return Some(arguments.within(&format!("{name}("), ")"));
        };
        Some(match function.trait_name().as_deref() {
            Some("FromStr") => arguments.code(&format!(".parse::<{owner}>()")),
            _ => arguments.within(&format!("{owner}::{name}("), ")"),
        })
    }

    pub fn arguments(self, function: &'a Function<'a>) -> Option<Template> {
        Maker {
            within: Some(function),
            ..self
        }
        .all(parameters(function))
    }
}

pub fn parameters<'a>(function: &Function<'a>) -> impl Iterator<Item = &'a Type> {
    function
        .signature
        .inputs
        .iter()
        .filter_map(|input| match input {
            FnArg::Typed(typed) => Some(&*typed.ty),
            FnArg::Receiver(_) => None,
        })
}

/// What to put after a call of the function to have a value of the named type, if it gives one.
pub fn returns(function: &Function<'_>, name: &str) -> Option<&'static str> {
    let ReturnType::Type(_, kind) = &function.signature.output else {
        return None;
    };
    let is_it = |kind: &Type| {
        let is_self = |ident: &syn::Ident| {
            ident == "Self" && function.owner().is_some_and(|owner| owner == name)
        };
        last_segment(kind).is_some_and(|last| last.ident == name || is_self(&last.ident))
    };
    let outer = last_segment(kind)?;
    let wraps_it = (outer.ident == "Result" || outer.ident == "Option")
        && is_it(type_arguments(outer).first()?);
    is_it(kind)
        .then_some("")
        .or(wraps_it.then_some(".unwrap()"))
}
