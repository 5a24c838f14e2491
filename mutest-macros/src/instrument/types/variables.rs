//! The variables in scope, and the types that their patterns give them.

use super::{field_type, Types};
use crate::instrument::syntax::{self, last_name};
use mutest_protocol::declarations::Type;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Pat, Path, Signature};

#[derive(Default)]
pub struct Variable {
    pub name: String,
    pub written: Type,
    /// The variables that its value was computed from.
    pub sources: Vec<String>,
    pub is_parameter: bool,
    pub is_mutable: bool,
    /// It has been moved, or has no value yet.
    pub is_gone: bool,
}

impl Types<'_> {
    pub fn variable(&self, path: &Path) -> Option<&Variable> {
        self.named(&path.get_ident()?.to_string())
    }

    pub fn named(&self, name: &str) -> Option<&Variable> {
        self.variables
            .iter()
            .rfind(|variable| variable.name == name)
    }

    /// The expression is used up, which moves a variable unless it is `Copy`.
    pub fn consume(&mut self, expr: &syn::Expr) {
        let syn::Expr::Path(path) = expr else { return };
        let at = self
            .variables
            .iter()
            .rposition(|variable| path.path.is_ident(&variable.name));
        if let Some(at) = at.filter(|&at| !self.is_copy(&self.variables[at].written)) {
            self.variables[at].is_gone = true;
        }
    }

    /// The variables that the code names, in order.
    pub fn sources(&self, code: proc_macro2::TokenStream) -> Vec<String> {
        let found = std::cell::RefCell::new(Vec::new());
        syntax::mentions(&code, &|word| {
            found
                .borrow_mut()
                .extend(self.named(word).map(|variable| variable.name.clone()));
            false
        });
        found.into_inner()
    }

    pub fn bind_parameters(&mut self, signature: &Signature) {
        for input in &signature.inputs {
            match input {
                FnArg::Typed(typed) => self.bind(&typed.pat, &self.written(&typed.ty)),
                FnArg::Receiver(receiver) => {
                    let (name, written) = ("self".to_owned(), self.written(&receiver.ty));
                    self.variables.push(Variable {
                        name,
                        written,
                        ..Variable::default()
                    });
                }
            }
        }
        self.variables
            .iter_mut()
            .for_each(|variable| variable.is_parameter = true);
    }

    /// Brings the variables of a pattern into scope, for a value of this type.
    pub fn bind(&mut self, pattern: &Pat, of: &Type) {
        // A pattern that looks through a reference binds references.
        let lend = |inner: Type| {
            if of.name.starts_with('&') {
                Type::new(&of.name, [inner])
            } else {
                inner
            }
        };
        match pattern {
            Pat::Ident(binding) if is_binding(binding) => {
                let written = if binding.by_ref.is_some() {
                    Type::default()
                } else {
                    of.clone()
                };
                let (name, is_mutable) = (binding.ident.to_string(), binding.mutability.is_some());
                self.variables.push(Variable {
                    name,
                    written,
                    is_mutable,
                    ..Variable::default()
                });
                binding
                    .subpat
                    .iter()
                    .for_each(|(_, inner)| self.bind(inner, of));
            }
            Pat::Type(typed) => self.bind(&typed.pat, &self.written(&typed.ty)),
            Pat::Paren(inner) => self.bind(&inner.pat, of),
            Pat::Reference(inner) => self.bind(&inner.pat, &of.argument(0)),
            Pat::Or(cases) => cases
                .cases
                .iter()
                .take(1)
                .for_each(|case| self.bind(case, of)),
            Pat::Tuple(tuple) if !tuple.elems.iter().any(is_rest) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    self.bind(part, &lend(of.target().argument(index)));
                }
            }
            Pat::TupleStruct(tuple) if !tuple.elems.iter().any(is_rest) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    let inner = match last_name(&tuple.path).as_str() {
                        "Some" | "Ok" => of.target().argument(0),
                        _ => field_type(self.record(&tuple.path), &index.to_string()),
                    };
                    self.bind(part, &lend(inner));
                }
            }
            Pat::Struct(record) => {
                for field in &record.fields {
                    self.bind(
                        &field.pat,
                        &lend(field_type(
                            self.record(&record.path),
                            &syntax::text(&field.member),
                        )),
                    );
                }
            }
            _ => {
                let names = bound_names(pattern).into_iter();
                self.variables.extend(names.map(|name| Variable {
                    name,
                    ..Variable::default()
                }));
            }
        }
    }
}

fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
}

/// A lone name with a capital is a variant or a constant.
fn is_binding(pattern: &syn::PatIdent) -> bool {
    !pattern.ident.to_string().starts_with(char::is_uppercase)
}

pub fn bound_names(pattern: &Pat) -> Vec<String> {
    struct Names(Vec<String>);
    impl VisitMut for Names {
        fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
            self.0
                .extend(is_binding(pattern).then(|| pattern.ident.to_string()));
            visit_mut::visit_pat_ident_mut(self, pattern);
        }
    }
    let mut names = Names(Vec::new());
    names.visit_pat_mut(&mut pattern.clone());
    names.0
}
