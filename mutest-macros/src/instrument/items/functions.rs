//! Takes one function through the steps: walk, layout, listing and rendering.

use super::Finder;
use crate::instrument::change::Piece;
use crate::instrument::layout::Layout;
use crate::instrument::unit::{Proposal, Unit};
use crate::instrument::walk::{self, Function};
use crate::instrument::{compiler, listing, nesting, render, syntax};
use mutest_protocol::declarations::Type;
use mutest_protocol::operators::{changes_strings, REVERT};
use mutest_protocol::plan::Plan;
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use std::sync::Arc;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Ident, Signature, Stmt};

/// Where a function's body is written.
struct BodyLocation {
    /// The plan of that file.
    plan: Arc<Plan>,
    first_token: Span,
    last_token: Span,
}

/// The code of a unit as the user wrote it.
pub(super) struct Source<'a> {
    pub name: &'a Ident,
    pub text: &'a str,
    pub start: Span,
}

/// All that decides which mutants a function has, and in what order. The runner remembers each
/// mutant by its function's key and its index, so the key must change whenever any of this does.
#[derive(Hash)]
struct KeyContent<'a> {
    file: &'a str,
    path: &'a str,
    text: &'a str,
    ordinal: usize,
    skipped_calls: &'a [String],
    skipped_macros: &'a [String],
    expression_macros: &'a [String],
    skipped_operators: &'a [String],
    attribute_effects: &'a [String],
    /// The node of each mutant. Declarations outside the function decide what is left alone.
    nodes: Vec<usize>,
    /// These also depend on something outside the function, as the mutants of strings and
    /// reverts do.
    speculative_edits: Vec<SpeculativeEdit>,
}

/// A speculative mutant, without its position, which changes whenever the function moves.
#[derive(Hash)]
struct SpeculativeEdit {
    node: usize,
    new_text: String,
}

impl Finder<'_> {
    /// Instruments a function, and the items inside its body. It adds to the scope, and so must
    /// run inside `with_attributes`, which puts the scope back.
    pub(super) fn function(&mut self, signature: &mut Signature, body: &mut Block) {
        if self.passes_over(body) {
            return;
        }
        self.enter_if_planned(&signature.ident);
        let keyword = signature.fn_token.span;
        let has_lost_const = |plan: Arc<Plan>| plan.lost_const.contains(&compiler::start(keyword));
        if self.plan(keyword).is_some_and(has_lost_const) {
            signature.constness = Some(syn::token::Const::default());
            self.instrument_function(signature, body);
            signature.constness = None;
        } else {
            self.instrument_function(signature, body);
        }
    }

    /// Whether this round has nothing to check in the function with this body.
    fn passes_over(&self, body: &Block) -> bool {
        let braces = body.brace_token.span.join();
        let Some(plan) = self.session.plan(braces) else {
            return false;
        };
        let lines = compiler::start(braces).line..=compiler::end(braces).line;
        !self.is_in_function && plan.passes_over(lines)
    }

    fn instrument_function(&mut self, signature: &mut Signature, body: &mut Block) {
        let text = body.to_token_stream().to_string();
        // The attribute on an item around this function has already instrumented it.
        if text.contains(render::GATES) {
            return;
        }
        if text.contains(nesting::PLACEHOLDER) {
            let limit = nesting::LIMIT;
            let note = format!("a function nested more than {limit} deep runs as written");
            self.note(signature.ident.span(), &note);
            return;
        }
        self.scope.path += &signature.to_token_stream().to_string();
        let was_in_function = std::mem::replace(&mut self.is_in_function, true);
        self.visit_block_mut(body);
        self.is_in_function = was_in_function;

        let Some(location) = self.locate_body(body) else {
            return;
        };
        let owner = &self.scope.owner;
        let returned = Type::returned_by(&signature.output, owner);
        if syntax::is_size_hint(&signature.ident.to_string(), &returned)
            || syntax::gives_error_message(&owner.name, signature, &location.plan.declarations)
        {
            return;
        }
        let function = Function {
            signature,
            body,
            first_token: location.first_token,
            last_token: location.last_token,
        };
        let unit = walk::function(&self.session.cfg, &location.plan, &self.scope, &function);
        let source = Source {
            name: &signature.ident,
            text: &text,
            start: location.first_token,
        };
        if let Some(statements) = self.instrument(&location.plan, &unit, &source) {
            body.stmts = vec![Stmt::Expr(Expr::Verbatim(statements), None)];
            // A switch cannot run at compile time.
            signature.constness = None;
        }
    }

    /// Finds the body in a file that is to be mutated. Mostly its braces are written there, but a
    /// macro such as `pin_project!` puts the user's statements between braces of its own.
    fn locate_body(&self, body: &Block) -> Option<BodyLocation> {
        let braces = body.brace_token.span.join();
        if let Some(plan) = self.plan(braces) {
            return Some(BodyLocation {
                plan,
                first_token: braces,
                last_token: braces,
            });
        }
        let statements = &body.stmts;
        let spans = quote!(#(#statements)*)
            .into_iter()
            .map(|token| token.span());
        let mut users_spans = spans.filter(|span| self.plan(*span).is_some());
        let first_token = users_spans.next()?;
        Some(BodyLocation {
            plan: self.plan(first_token)?,
            first_token,
            last_token: users_spans.last().unwrap_or(first_token),
        })
    }

    /// Lists a unit's mutants, and returns the statements of its new body if it has switches.
    pub(super) fn instrument(
        &mut self,
        plan: &Plan,
        unit: &Unit,
        source: &Source<'_>,
    ) -> Option<TokenStream> {
        let layout = self.list(plan, unit, source)?;
        render::body(unit, &layout, self.session)
    }

    /// Lists a unit's mutants, and returns their layout unless this compilation is given up.
    pub(super) fn list(&mut self, plan: &Plan, unit: &Unit, source: &Source<'_>) -> Option<Layout> {
        for note in &unit.notes {
            self.listing
                .push(listing::note(&plan.file, note.span, &note.text));
        }
        let layout = Layout::new(unit, plan, self.key(plan, unit, source));
        // The build without `cfg(test)` checks the same mutants, and has no tests to check.
        self.is_deferred |= plan.defers && self.session.cfg.is_test() && layout.has_unchecked();
        if self.is_deferred {
            return None;
        }
        self.listing
            .push(listing::function(&plan.file, unit, &layout));
        Some(layout)
    }

    fn key(&self, plan: &Plan, unit: &Unit, source: &Source<'_>) -> u64 {
        let identities = &self.session.identities;
        let speculative = unit.mutants.iter().filter(|mutant| {
            let operator = mutant.change.operator;
            mutant.change.is_speculative() || changes_strings(operator) || operator == REVERT
        });
        identities.key(&KeyContent {
            file: &plan.file,
            path: &self.scope.path,
            text: source.text,
            ordinal: identities.ordinal(source.name, source.start),
            skipped_calls: &plan.skip_calls,
            skipped_macros: &plan.skip_macros,
            expression_macros: &plan.expression_macros,
            skipped_operators: &self.scope.skipped_operators,
            attribute_effects: &unit.attribute_effects,
            nodes: unit.mutants.iter().map(|mutant| mutant.node).collect(),
            speculative_edits: speculative.map(SpeculativeEdit::of).collect(),
        })
    }
}

impl SpeculativeEdit {
    fn of(mutant: &Proposal) -> SpeculativeEdit {
        SpeculativeEdit {
            node: mutant.node,
            new_text: new_text(&mutant.change.pieces),
        }
    }
}

/// The text of an edit, without the code that it keeps.
fn new_text(pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces {
        match piece {
            Piece::Kept(_) => {}
            Piece::New(new) => text += new,
            Piece::Parentheses(inner) => text += &new_text(inner),
        }
    }
    text
}
