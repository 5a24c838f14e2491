//! Chooses a value for a type parameter or an `impl Trait`, by its bounds.

use super::{ValueMaker, any_integer};
use crate::code::syntax::{is_named, type_arguments, words};
use crate::scenario::{ListKind, Template};
use syn::{Generics, Type, TypeParamBound, WherePredicate};

/// The common bounds that an integer meets.
const TRAITS_OF_INTEGERS: [&str; 14] = [
    "Copy",
    "Clone",
    "Debug",
    "Display",
    "ToString",
    "Default",
    "Hash",
    "Sized",
    "Send",
    "Sync",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
];

impl<'a> ValueMaker<'a> {
    /// The bounds of the type parameter with this name, with those in `where` clauses. The result
    /// is `None` if neither the function nor its `impl` block has such a parameter.
    pub(super) fn bounds_of_parameter(self, name: &str) -> Option<Vec<&'a TypeParamBound>> {
        let function = self.function?;
        let mut all_generics: Vec<&'a Generics> = Vec::new();
        if let Some(block) = function.impl_block {
            all_generics.push(&block.generics);
        }
        all_generics.push(&function.signature.generics);

        let mut parameters = all_generics.iter().copied().flat_map(Generics::type_params);
        let parameter = parameters.find(|parameter| parameter.ident == name)?;
        let mut bounds: Vec<&TypeParamBound> = parameter.bounds.iter().collect();
        for generics in all_generics.iter().copied() {
            let Some(clause) = &generics.where_clause else {
                continue;
            };
            for predicate in &clause.predicates {
                if let WherePredicate::Type(predicate) = predicate
                    && is_named(&predicate.bounded_ty, name)
                {
                    bounds.extend(&predicate.bounds);
                }
            }
        }
        Some(bounds)
    }

    /// A value that is likely to meet the bounds. It is an integer unless a bound names another
    /// type.
    pub(super) fn value_with_bounds(self, bounds: Vec<&TypeParamBound>) -> Option<Template> {
        for bound in bounds {
            let TypeParamBound::Trait(bound) = bound else {
                continue;
            };
            let segment = bound.path.segments.last()?;
            let name = segment.ident.to_string();
            match (name.as_str(), type_arguments(segment).as_slice()) {
                ("Into" | "AsRef" | "Borrow", [target]) => return self.convertible_to(target),
                ("IntoIterator", [item]) => return self.list_of(ListKind::Vec, item),
                (name, _) if TRAITS_OF_INTEGERS.contains(&name) => {}
                _ => return self.implementor_of(&name),
            }
        }
        Some(any_integer())
    }

    /// A value with which the tests nearby implement one of the project's traits, such as a fake.
    fn implementor_of(self, trait_name: &str) -> Option<Template> {
        let functions = self.index.functions.iter();
        let methods =
            functions.filter(|function| function.trait_name().as_deref() == Some(trait_name));
        let mut fixtures = methods.filter_map(|method| self.fixtures.get(&method.owner()?));
        Template::choice(fixtures.next()?.clone())
    }

    /// A value that can be converted to the target type, or be borrowed as that type.
    fn convertible_to(self, target: &Type) -> Option<Template> {
        if let Type::Slice(slice) = target {
            return self.list_of(ListKind::Vec, &slice.elem);
        }
        let names = words(target);
        if names.contains("String") || names.contains("str") {
            return Some(self.text());
        }
        self.value_of(target)
    }
}
