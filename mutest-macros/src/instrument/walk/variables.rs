//! Walks the code that binds variables: `let` statements, `let` conditions and patterns.

use super::nodes::Written;
use super::Walker;
use crate::instrument::change::Change;
use crate::instrument::operators::pattern::Arms;
use crate::instrument::operators::{failure, range, Place, Role};
use crate::instrument::syntax::{self, Precedence};
use crate::instrument::unit::Form;
use mutest_protocol::declarations::Type;
use quote::ToTokens;
use std::rc::Rc;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprLet, Local, Pat};

/// A number that loses the use which gave it a type becomes an `i32`. One that is larger than this
/// may then overflow.
const LARGEST_HARMLESS_NUMBER: f64 = 30_000.0;

impl Walker<'_> {
    /// Walks a `let` statement, and brings its variables into scope.
    pub(super) fn local(&mut self, local: &mut Local) {
        // All that needs the code as written comes first, since the walk leaves holes in it.
        let names = bound_names(&mut local.pat);
        let pattern = local.pat.clone();
        let is_inferred_later = self.is_type_inferred_later(local, &names);
        let is_for_logging = local
            .init
            .as_ref()
            .is_some_and(|init| self.is_logging(&init.expr));
        let mut value_type = Type::default();
        let mut sources = Vec::new();
        let mut value = None;
        let mut pattern_changes = Vec::new();
        if let Some(init) = &local.init {
            value_type = self.types.of(&init.expr);
            if self.around.speculates {
                sources = self.types.sources(init.expr.to_token_stream());
                value = is_lone_name(&pattern).then(|| Rc::new((*init.expr).clone()));
            }
            if init.diverge.is_some() {
                pattern_changes = self.changes_of_tested_pattern(&pattern);
            }
        }

        self.refutable_pattern(&mut local.pat, pattern_changes);
        if let Some(init) = &mut local.init {
            self.expr(&mut init.expr, self.initialiser_place(&pattern));
            if let Some((_, otherwise)) = &mut init.diverge {
                self.let_else(otherwise);
            }
        } else {
            self.uninitialised.extend(names.iter().cloned());
        }

        let outer_variables = self.types.variables.len();
        self.types.bind(&pattern, &value_type);
        for variable in &mut self.types.variables[outer_variables..] {
            variable.sources = sources.clone();
            variable.is_for_logging = is_for_logging;
            variable.value = value.clone();
            variable.is_unavailable = local.init.is_none();
        }
        if is_inferred_later {
            self.inferred_later.extend(names);
        }
    }

    /// Whether the variables of a `let` may take their type from a later use, in a way that matters.
    fn is_type_inferred_later(&self, local: &Local, names: &[String]) -> bool {
        if let Pat::Type(typed) = &local.pat {
            return syntax::mentions(&typed.ty.to_token_stream(), &|word| word == "_");
        }
        let Some(init) = &local.init else {
            return true;
        };
        if syntax::leaves_type_open(&init.expr) {
            return true;
        }
        let Some(number) = syntax::number(&init.expr) else {
            return false;
        };
        // A method can be called on a number only once its type is known.
        let is_receiver = |name: &String| self.text.contains(&format!("{name}."));
        number.abs() > LARGEST_HARMLESS_NUMBER || names.iter().any(is_receiver)
    }

    /// The place of the value that a `let` gives to this pattern.
    fn initialiser_place(&self, pattern: &Pat) -> Place {
        match pattern {
            Pat::Type(typed) => Place {
                expected: self.types.resolve(&typed.ty),
                ..self.initialiser_place(&typed.pat)
            },
            Pat::Ident(binding) if binding.by_ref.is_none() => {
                let is_key = binding.ident.to_string().ends_with("key");
                Place {
                    role: if is_key { Role::Key } else { Role::Other },
                    ..Place::value(Type::default())
                }
            }
            _ => Place::default(),
        }
    }

    /// Walks the block after the `else` of a `let`.
    fn let_else(&mut self, otherwise: &mut Expr) {
        let change = failure::let_else(otherwise);
        let written = otherwise.to_token_stream();
        let Expr::Block(block) = otherwise else {
            return;
        };
        self.block(&mut block.block, &Place::default());
        self.in_branch(&written, |this| {
            let written = Written::of(&written);
            if let Some(hole) = this.wrap_speculatively(Form::Choice, &*otherwise, &written, change)
            {
                *otherwise = syn::parse_quote!({ #hole });
            }
        });
    }

    /// Walks the `let` of an `if let` or a `while let`.
    pub(super) fn let_condition(&mut self, test: &mut ExprLet) {
        let pattern = (*test.pat).clone();
        let value_type = self.types.of(&test.expr);
        let changes = self.changes_of_tested_pattern(&pattern);
        self.refutable_pattern(&mut test.pat, changes);
        let place = Place {
            precedence: Precedence::Comparison,
            ..Place::default()
        };
        self.expr(&mut test.expr, place);
        self.types.bind(&pattern, &value_type);
    }

    /// The speculative changes to a pattern that is tested by itself, and not as an arm.
    pub(super) fn changes_of_tested_pattern(&self, pattern: &Pat) -> Vec<Change> {
        Arms::of_test(pattern, &self.types).changes(0)
    }

    /// Walks a pattern that may fail to match, and proposes speculative changes to all of it.
    pub(super) fn refutable_pattern(&mut self, pattern: &mut Pat, changes: Vec<Change>) {
        let written = Written::of(&*pattern);
        self.pattern(pattern);
        if let Some(hole) = self.wrap_speculatively(Form::Fixed, &*pattern, &written, changes) {
            *pattern = Pat::Verbatim(hole);
        }
    }

    /// Proposes the classic changes inside a pattern, which are those to its ranges.
    pub(super) fn pattern(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Range(range) => {
                let changes = range::pattern_changes(range, &self.around.earlier_patterns);
                let written = Written::of(&*range);
                let hole = self.wrap_and_propose(Form::Fixed, &*range, &written, changes);
                *pattern = Pat::Verbatim(hole);
            }
            Pat::Lit(_) | Pat::Const(_) | Pat::Macro(_) => {}
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }
}

fn is_lone_name(pattern: &Pat) -> bool {
    match pattern {
        Pat::Type(typed) => is_lone_name(&typed.pat),
        _ => matches!(pattern, Pat::Ident(_)),
    }
}

/// The names of the variables that a pattern binds.
fn bound_names(pattern: &mut Pat) -> Vec<String> {
    struct Collector {
        names: Vec<String>,
    }

    impl VisitMut for Collector {
        fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
            self.names.push(binding.ident.to_string());
        }
    }

    let mut collector = Collector { names: Vec::new() };
    collector.visit_pat_mut(pattern);
    collector.names
}
