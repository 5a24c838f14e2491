//! Makes the code for a value of a written type, out of literals, variants and constructors.
//!
//! This file knows the types of the language and of the standard library. `project_types` makes
//! the project's own types, and `generics` chooses a value for a type parameter.

mod generics;
mod project_types;

pub use project_types::Returned;

use super::template::{Hole, ListKind, Template};
use crate::code::syntax::{is_named, last_segment, type_arguments, variable_name};
use crate::code::{File, Function, Index};
use mutest_protocol::search::Input;
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::{PathSegment, Type, TypeReference};

/// How many of the project's types may nest in one value.
const FULL_DEPTH: usize = 3;
const INTEGER_TYPES: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Expressions with which the project's tests make values, by the name of their type.
pub type Fixtures = BTreeMap<String, Vec<Template>>;

/// Makes templates for values. A method gives `None` if it knows no way to make the value.
#[derive(Clone, Copy)]
pub struct ValueMaker<'a> {
    pub index: &'a Index<'a>,
    /// The file in which the code will be compiled.
    file: &'a File,
    fixtures: &'a Fixtures,
    /// The function that gives `Self` and the type parameters their meaning.
    function: Option<&'a Function<'a>>,
    /// How many more of the project's types may nest.
    depth: usize,
    /// The values that the tests give to the parameter or the field that is being made.
    usual: &'a [Input],
}

fn any_integer() -> Template {
    Template::integer(2, "")
}

fn any_text() -> Template {
    Template::text("a")
}

impl<'a> ValueMaker<'a> {
    pub fn new(index: &'a Index<'a>, file: &'a File, fixtures: &'a Fixtures) -> ValueMaker<'a> {
        ValueMaker {
            index,
            file,
            fixtures,
            function: None,
            depth: FULL_DEPTH,
            usual: &[],
        }
    }

    /// A maker of small values, in which the project's types do not nest.
    pub fn shallow(self) -> ValueMaker<'a> {
        ValueMaker { depth: 1, ..self }
    }

    /// A maker for the types in the signature of this function.
    pub fn within(self, function: &'a Function<'a>) -> ValueMaker<'a> {
        ValueMaker {
            function: Some(function),
            ..self
        }
    }

    /// A maker for a parameter or a field of this name, which starts from the tests' own values.
    pub fn named(self, name: &str) -> ValueMaker<'a> {
        let usual = self.index.usual_values.get(name);
        ValueMaker {
            usual: usual.map_or(&[], Vec::as_slice),
            ..self
        }
    }

    fn integer(self) -> Template {
        let usual = self.usual.iter().find_map(|input| match input {
            Input::Integer(value) => Some(Template::integer(*value, "")),
            _ => None,
        });
        usual.unwrap_or_else(any_integer)
    }

    fn text(self) -> Template {
        let usual = self.usual.iter().find_map(|input| match input {
            Input::Text(text) if !text.is_empty() => Some(Template::text(text)),
            _ => None,
        });
        usual.unwrap_or_else(any_text)
    }

    pub fn value_of(self, ty: &Type) -> Option<Template> {
        match ty {
            Type::Reference(reference) => self.reference(reference),
            Type::Tuple(tuple) if tuple.elems.len() != 1 => {
                Some(self.values_of(&tuple.elems)?.between("(", ")"))
            }
            Type::Array(array) => {
                let item = self.value_of(&array.elem)?;
                let length = array.len.to_token_stream();
                Some(item.between("[", &format!("; {length}]")))
            }
            Type::ImplTrait(opaque) => self.value_with_bounds(opaque.bounds.iter().collect()),
            Type::TraitObject(object) => self.value_with_bounds(object.bounds.iter().collect()),
            Type::Paren(inner) => self.value_of(&inner.elem),
            _ => self.value_of_path(last_segment(ty)?),
        }
    }

    /// A value of each type, with commas between them.
    fn values_of<'t>(self, types: impl IntoIterator<Item = &'t Type>) -> Option<Template> {
        let mut values = Vec::new();
        for ty in types {
            values.push(self.value_of(ty)?);
        }
        Some(Template::joined(values, ", "))
    }

    fn reference(self, reference: &TypeReference) -> Option<Template> {
        let is_mutable = reference.mutability.is_some();
        match &*reference.elem {
            Type::Slice(slice) if is_mutable => {
                let array = self.list_of(ListKind::Array, &slice.elem)?;
                Some(array.between("&mut ", ""))
            }
            Type::Slice(slice) => self.list_of(ListKind::Slice, &slice.elem),
            target if is_mutable => Some(self.value_of(target)?.between("&mut ", "")),
            target if is_named(target, "str") => Some(self.text()),
            target => Some(self.value_of(target)?.between("&", "")),
        }
    }

    /// A value of the type whose path ends with this segment.
    fn value_of_path(self, segment: &PathSegment) -> Option<Template> {
        let name = segment.ident.to_string();
        if let Some(bounds) = self.bounds_of_parameter(&name) {
            return self.value_with_bounds(bounds);
        }
        let arguments = type_arguments(segment);
        match (name.as_str(), arguments.as_slice()) {
            (name, _) if INTEGER_TYPES.contains(&name) => Some(self.integer()),
            ("f32" | "f64", _) => Some(Template::float(2.0, "")),
            ("bool", _) => Some(Template::boolean(false)),
            ("char", _) => Some(Template::hole(Hole::Char, Input::Char('a'))),
            ("str", _) => Some(self.text()),
            ("String", _) => Some(self.text().then_code(".to_owned()")),
            ("Cow", [inner]) => Some(self.value_of(inner)?.then_code(".into()")),
            ("Option", [inner]) => self.option_of(inner),
            ("Vec", [item]) => self.list_of(ListKind::Vec, item),
            ("Box" | "Rc" | "Arc", [inner]) => {
                Some(self.value_of(inner)?.between(&format!("{name}::new("), ")"))
            }
            ("HashSet" | "BTreeSet" | "VecDeque" | "HashMap" | "BTreeMap", [_] | [_, _]) => {
                self.collection(&name, &arguments)
            }
            ("Self", _) => self.value_of(&self.function?.impl_block?.self_ty),
            _ => self.value_of_project_type(&name),
        }
    }

    /// A choice between `Some` and `None`, or only `None` if no inner value can be made.
    fn option_of(self, inner: &Type) -> Option<Template> {
        let mut alternatives = Vec::new();
        if let Some(value) = self.value_of(inner) {
            alternatives.push(value.between("Some(", ")"));
        }
        alternatives.push("None".into());
        Template::choice(alternatives)
    }

    fn list_of(self, kind: ListKind, item: &Type) -> Option<Template> {
        Some(Template::list(kind, vec![self.value_of(item)?]))
    }

    /// A set, a queue or a map, such as `HashMap::from_iter([(2, "a")])`.
    fn collection(self, name: &str, arguments: &[&Type]) -> Option<Template> {
        let mut item = self.values_of(arguments.iter().copied())?;
        let is_map = arguments.len() == 2;
        if is_map {
            item = item.between("(", ")");
        }
        let items = Template::list(ListKind::Array, vec![item]);
        Some(items.between(&format!("{name}::from_iter("), ")"))
    }

    /// A call of a function that has no receiver.
    pub fn call(self, function: &'a Function<'a>) -> Option<Template> {
        let arguments = self.arguments(function)?;
        let name = function.name();
        let Some(owner) = function.owner() else {
            return Some(arguments.between(&format!("{name}("), ")"));
        };
        let owner_path = self.index.path_to_type(&owner, self.file);
        if function.trait_name().as_deref() == Some("FromStr") {
            return Some(arguments.then_code(&format!(".parse::<{owner_path}>()")));
        }
        Some(arguments.between(&format!("{owner_path}::{name}("), ")"))
    }

    /// The arguments of a call, without the receiver and without parentheses.
    pub fn arguments(self, function: &'a Function<'a>) -> Option<Template> {
        let mut arguments = Vec::new();
        for parameter in function.parameters() {
            let name = variable_name(&parameter.pat).unwrap_or_default();
            arguments.push(self.within(function).named(&name).value_of(&parameter.ty)?);
        }
        Some(Template::joined(arguments, ", "))
    }
}
