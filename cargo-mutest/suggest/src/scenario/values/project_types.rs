//! Makes values of the enums, structs and aliases that the project defines.

use super::{ValueMaker, any_integer};
use crate::code::Function;
use crate::code::syntax::{is_named, last_segment, type_arguments, words};
use crate::scenario::Template;
use syn::{Fields, Item, ItemEnum, ItemStruct, ReturnType, Type, Visibility};

/// The most fixtures and constructors that a struct is made by. The limit keeps the code small.
const MOST_CONSTRUCTORS: usize = 4;

/// The manner in which a function returns a value of some type.
#[derive(Clone, Copy, PartialEq)]
pub enum Returned {
    Directly,
    /// In a `Result` or an `Option`.
    Wrapped,
}

impl Returned {
    /// How the function returns the type with this name, or `None` if it returns another type.
    pub fn by(function: &Function<'_>, type_name: &str) -> Option<Returned> {
        let ReturnType::Type(_, output) = &function.signature.output else {
            return None;
        };
        let is_wanted = |ty: &Type| {
            is_named(ty, type_name)
                || (is_named(ty, "Self") && function.owner().as_deref() == Some(type_name))
        };
        let outer = last_segment(output)?;
        let wrapped_type = if outer.ident == "Result" || outer.ident == "Option" {
            Some(*type_arguments(outer).first()?)
        } else {
            None
        };
        if is_wanted(output) {
            Some(Returned::Directly)
        } else if wrapped_type.is_some_and(is_wanted) {
            Some(Returned::Wrapped)
        } else {
            None
        }
    }

    /// The code to put after the call, to have the value itself.
    pub fn unwrapping(self) -> &'static str {
        match self {
            Returned::Directly => "",
            Returned::Wrapped => ".unwrap()",
        }
    }
}

impl<'a> ValueMaker<'a> {
    /// A choice among the ways to make the type with this name. A type of another crate can be
    /// made only as the tests make it, with the exception of `Duration`.
    pub(super) fn value_of_project_type(self, name: &str) -> Option<Template> {
        let inner = ValueMaker {
            depth: self.depth.checked_sub(1)?,
            function: None,
            ..self
        };
        let mut ways = self.fixtures.get(name).cloned().unwrap_or_default();
        let definition = self.index.find_type(name, self.file);
        match definition.map(|definition| definition.item) {
            Some(Item::Enum(definition)) => ways = inner.variants(definition),
            Some(Item::Struct(definition)) => ways = inner.ways_to_make_struct(definition, ways),
            Some(Item::Type(alias)) => {
                if let Some(value) = inner.value_of(&alias.ty) {
                    ways.push(value);
                }
            }
            _ if name == "Duration" && ways.is_empty() => {
                ways.push(any_integer().between("Duration::from_secs(", ")"));
            }
            _ => {}
        }
        Template::choice(ways)
    }

    fn variants(self, definition: &ItemEnum) -> Vec<Template> {
        let name = definition.ident.to_string();
        let enum_path = self.index.path_to_type(&name, self.file);
        let variants = definition.variants.iter();
        variants
            .filter_map(|variant| {
                let path = format!("{enum_path}::{}", variant.ident);
                self.with_fields(&path, &variant.fields)
            })
            .collect()
    }

    /// The ways to make a struct, in this order: by its fields, by the tests' fixtures, by its
    /// constructors, and by `Default`.
    fn ways_to_make_struct(
        self,
        definition: &ItemStruct,
        fixtures: Vec<Template>,
    ) -> Vec<Template> {
        let name = definition.ident.to_string();
        let path = self.index.path_to_type(&name, self.file);
        let mut ways = fixtures;
        ways.extend(self.own_constructors(&name));
        if ways.is_empty() {
            ways = self.constructors_of_other_types(&name);
        }
        ways.truncate(MOST_CONSTRUCTORS);

        // Private fields may have rules among them, which only the constructors know.
        let mut fields = definition.fields.iter();
        let has_private_field = fields.any(|field| matches!(field.vis, Visibility::Inherited));
        if !has_private_field && let Some(literal) = self.with_fields(&path, &definition.fields) {
            ways.insert(0, literal);
        }
        if derives_default(definition) {
            ways.push(Template::from(format!("{path}::default()").as_str()));
        }
        ways
    }

    /// Calls of the type's own functions that have no receiver, and that return the type.
    fn own_constructors(self, type_name: &str) -> Vec<Template> {
        let functions = self.index.functions.iter();
        functions
            .filter(|function| function.owner().as_deref() == Some(type_name))
            .filter(|function| function.signature.receiver().is_none())
            .filter_map(|function| self.constructor_call(function, type_name))
            .collect()
    }

    /// Calls of other types' functions that return the type, such as a builder's `build`.
    fn constructors_of_other_types(self, type_name: &str) -> Vec<Template> {
        let functions = self.index.functions.iter();
        functions
            .filter(|function| function.owner().is_some_and(|owner| owner != type_name))
            .filter_map(|function| self.constructor_call(function, type_name))
            .take(MOST_CONSTRUCTORS)
            .collect()
    }

    /// A call that gives a value of the named type, if the function is public and returns one.
    fn constructor_call(self, function: &'a Function<'a>, type_name: &str) -> Option<Template> {
        if !function.is_public || !function.can_be_called() || function.is_async() {
            return None;
        }
        let unwrapping = Returned::by(function, type_name)?.unwrapping();
        if function.signature.receiver().is_none() {
            return Some(self.call(function)?.then_code(unwrapping));
        }
        // A trait's method could be called only where the trait is imported.
        if function.trait_name().is_some() {
            return None;
        }
        let receiver = self.value_of_project_type(&function.owner()?)?;
        let arguments = self.arguments(function)?;
        let call = arguments.between(&format!(".{}(", function.name()), ")");
        Some(receiver.then(call).then_code(unwrapping))
    }

    /// The struct or the variant with this path, with a value for each field.
    pub fn with_fields(self, path: &str, fields: &Fields) -> Option<Template> {
        let mut values = Vec::new();
        for field in fields {
            let label = match &field.ident {
                Some(name) => format!("{name}: "),
                None => String::new(),
            };
            let value = self
                .named(label.trim_end_matches(": "))
                .value_of(&field.ty)?;
            values.push(value.between(&label, ""));
        }
        let values = Template::joined(values, ", ");
        Some(match fields {
            Fields::Named(_) => values.between(&format!("{path} {{ "), " }"),
            Fields::Unnamed(_) => values.between(&format!("{path}("), ")"),
            Fields::Unit => Template::from(path),
        })
    }
}

fn derives_default(definition: &ItemStruct) -> bool {
    let attributes = definition.attrs.iter();
    attributes
        .filter(|attribute| attribute.path().is_ident("derive"))
        .any(|attribute| words(attribute).contains("Default"))
}
