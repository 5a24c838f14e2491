//! Estimates the types of expressions, from what is written in the function and what the workspace
//! declares.
//!
//! A macro runs before the compiler resolves names, so every answer here may be unknown or wrong.
//! That is safe, since a speculative mutant that does not compile is withdrawn.

mod expressions;
mod library;
mod lookup;
#[cfg(test)]
mod tests;
mod variables;

pub use library::PRELUDE_VARIANTS;
pub use lookup::{field_type, Variant};
pub use variables::{bound_names, Variable};

use mutest_protocol::declarations::{Declarations, Type};
use syn::ExprMethodCall;

/// What is known of types at one point in a function.
pub struct Types<'a> {
    pub declared: &'a Declarations,
    /// The type that `Self` stands for.
    pub owner: Type,
    /// The function's return type.
    pub returned: Type,
    /// The variables in scope, with the latest one last.
    pub variables: Vec<Variable>,
}

impl Types<'_> {
    /// A type as it is written, with `Self` and aliases replaced by what they stand for.
    pub fn resolve(&self, written: &syn::Type) -> Type {
        Type::of(written, &self.owner).resolved(&self.declared.aliases)
    }

    /// The type of the items that a `for` loop takes from a collection or an iterator.
    pub fn item(&self, collection: &Type) -> Type {
        library::item(collection)
    }

    /// The type of the input of a closure that is passed to this method.
    pub fn closure_input(&self, call: &ExprMethodCall) -> Type {
        library::closure_input(&self.of(&call.receiver), &call.method.to_string())
    }

    /// Whether the function writes to a formatter. A `Result` without arguments is `fmt::Result`.
    pub fn is_formatting(&self) -> bool {
        let is_formatter = |variable: &Variable| {
            variable.ty.target().name == "Formatter" && self.struct_of(&variable.ty).is_none()
        };
        self.returned == Type::named("Result") || self.variables.iter().any(is_formatter)
    }

    pub fn is_copy(&self, ty: &Type) -> bool {
        if ty.name == "&" {
            return true;
        }
        let can_be_copy = library::can_be_copy(ty) || self.declared.copied.contains(&ty.name);
        can_be_copy && ty.arguments.iter().all(|argument| self.is_copy(argument))
    }

    pub fn has_default(&self, ty: &Type) -> bool {
        library::has_default(ty)
            || (self.declared.defaulted.contains(&ty.name) && ty.arguments.is_empty())
    }
}

/// The type of a part of `whole`, as a pattern or a loop gets it: a reference if `whole` is one.
fn borrowed_like(whole: &Type, part: Type) -> Type {
    if whole.name.starts_with('&') {
        Type::new(&whole.name, [part])
    } else {
        part
    }
}
