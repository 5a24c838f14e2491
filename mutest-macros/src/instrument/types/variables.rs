//! The variables in scope, and the types that their patterns give them.

use super::{borrowed_like, field_type, Types};
use crate::instrument::syntax::{last_name, text};
use mutest_protocol::declarations::Type;
use proc_macro2::{TokenStream, TokenTree};
use std::rc::Rc;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, FnArg, Pat, PatIdent, Path, Signature};

/// A local variable or a parameter.
#[derive(Clone, Default)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// The names of the variables that its value was computed from.
    pub sources: Vec<String>,
    /// The expression that a `let` gave it as a whole.
    pub value: Option<Rc<Expr>>,
    pub is_parameter: bool,
    pub is_mutable: bool,
    /// Its value has been moved away, or it has none yet.
    pub is_unavailable: bool,
    /// It holds a tracing span or a metric.
    pub is_for_logging: bool,
}

impl Types<'_> {
    /// The variable that a path names.
    pub fn variable(&self, path: &Path) -> Option<&Variable> {
        self.variable_named(&path.get_ident()?.to_string())
    }

    /// The variable with which a place begins: `order` for `order.customer.name`.
    pub fn root_variable(&self, place: &Expr) -> Option<&Variable> {
        match place {
            Expr::Path(name) => self.variable(&name.path),
            Expr::Field(access) => self.root_variable(&access.base),
            Expr::Paren(inner) => self.root_variable(&inner.expr),
            Expr::Unary(unary) => self.root_variable(&unary.expr),
            _ => None,
        }
    }

    fn variable_named(&self, name: &str) -> Option<&Variable> {
        self.variables
            .iter()
            .rfind(|variable| variable.name == name)
    }

    /// Whether a later variable of the same name hides this one.
    pub fn is_shadowed(&self, variable: &Variable) -> bool {
        let latest = self.variable_named(&variable.name);
        latest.is_some_and(|latest| !std::ptr::eq(latest, variable))
    }

    /// Records that the expression is used by value, which moves a variable unless it is `Copy`.
    pub fn consume(&mut self, expr: &Expr) {
        let Expr::Path(name) = expr else {
            return;
        };
        let is_named = |variable: &Variable| name.path.is_ident(&variable.name);
        let Some(index) = self.variables.iter().rposition(is_named) else {
            return;
        };
        if !self.is_copy(&self.variables[index].ty) {
            self.variables[index].is_unavailable = true;
        }
    }

    /// The names of the variables that the code mentions, in order.
    pub fn sources(&self, code: TokenStream) -> Vec<String> {
        let mut names = Vec::new();
        for token in code {
            match token {
                TokenTree::Group(group) => names.extend(self.sources(group.stream())),
                TokenTree::Ident(word) => {
                    if let Some(variable) = self.variable_named(&word.to_string()) {
                        names.push(variable.name.clone());
                    }
                }
                _ => {}
            }
        }
        names
    }

    /// Brings a function's parameters into scope, as its first variables.
    pub fn bind_parameters(&mut self, signature: &Signature) {
        for input in &signature.inputs {
            match input {
                FnArg::Typed(typed) => self.bind(&typed.pat, &self.resolve(&typed.ty)),
                FnArg::Receiver(receiver) => self.variables.push(Variable {
                    name: "self".to_owned(),
                    ty: self.resolve(&receiver.ty),
                    ..Variable::default()
                }),
            }
        }
        for variable in &mut self.variables {
            variable.is_parameter = true;
        }
    }

    /// Brings the variables of a pattern into scope, for a value of this type.
    pub fn bind(&mut self, pattern: &Pat, ty: &Type) {
        match pattern {
            Pat::Ident(binding) if is_binding(binding) => self.bind_name(binding, ty),
            Pat::Type(typed) => self.bind(&typed.pat, &self.resolve(&typed.ty)),
            Pat::Paren(inner) => self.bind(&inner.pat, ty),
            Pat::Reference(inner) => self.bind(&inner.pat, &ty.argument(0)),
            // Every alternative binds the same variables.
            Pat::Or(alternatives) => self.bind(&alternatives.cases[0], ty),
            Pat::Tuple(tuple) if !tuple.elems.iter().any(is_rest) => {
                for (index, element) in tuple.elems.iter().enumerate() {
                    self.bind(element, &borrowed_like(ty, ty.target().argument(index)));
                }
            }
            Pat::TupleStruct(tuple) if !tuple.elems.iter().any(is_rest) => {
                for (index, field) in tuple.elems.iter().enumerate() {
                    let declared = match last_name(&tuple.path).as_str() {
                        "Some" | "Ok" => ty.target().argument(0),
                        _ => field_type(self.record(&tuple.path), &index.to_string()),
                    };
                    self.bind(field, &borrowed_like(ty, declared));
                }
            }
            Pat::Struct(record) => {
                for field in &record.fields {
                    let declared = field_type(self.record(&record.path), &text(&field.member));
                    self.bind(&field.pat, &borrowed_like(ty, declared));
                }
            }
            _ => self.bind_with_unknown_types(pattern),
        }
    }

    fn bind_name(&mut self, binding: &PatIdent, ty: &Type) {
        let own_type = match binding.by_ref {
            Some(_) => Type::default(),
            None => ty.clone(),
        };
        self.variables.push(Variable {
            name: binding.ident.to_string(),
            ty: own_type,
            is_mutable: binding.mutability.is_some(),
            ..Variable::default()
        });
        if let Some((_, inner)) = &binding.subpat {
            self.bind(inner, ty);
        }
    }

    fn bind_with_unknown_types(&mut self, pattern: &Pat) {
        for name in bound_names(pattern) {
            self.variables.push(Variable {
                name,
                ..Variable::default()
            });
        }
    }
}

fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
}

/// A lone name with a capital is a variant or a constant, and binds nothing.
fn is_binding(pattern: &PatIdent) -> bool {
    !pattern.ident.to_string().starts_with(char::is_uppercase)
}

/// The names of the variables that a pattern binds.
pub fn bound_names(pattern: &Pat) -> Vec<String> {
    let mut collector = BoundNames { names: Vec::new() };
    collector.visit_pat_mut(&mut pattern.clone());
    collector.names
}

struct BoundNames {
    names: Vec<String>,
}

impl VisitMut for BoundNames {
    fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
        if is_binding(pattern) {
            self.names.push(pattern.ident.to_string());
        }
        visit_mut::visit_pat_ident_mut(self, pattern);
    }
}
