//! Proposes the mutants of the family `macro`, in the arguments of the macros that `macros` does
//! not enter.
//!
//! Such a macro may match on the form of an argument, or evaluate it twice or never. So no switch
//! stands among its arguments. The walk goes through a copy of them, only to collect the changes,
//! and each mutant is the whole call again with its one edit.

use super::nodes::Written;
use super::Walker;
use crate::instrument::change::Width;
use crate::instrument::operators::macros::json::Document;
use crate::instrument::operators::macros::list::List;
use crate::instrument::operators::macros::{decimal, Kind, NAME};
use crate::instrument::operators::{literal, Place};
use crate::instrument::syntax;
use crate::instrument::unit::{Form, Proposal};
use mutest_protocol::operators::changes_strings;
use mutest_protocol::question::Question;
use proc_macro2::TokenStream;
use syn::{Lit, Macro, Result};

/// Arguments with one of these words hold an item, which a copy of the call would define again.
const ITEM_KEYWORDS: [&str; 4] = ["fn", "impl", "static", "struct"];

impl Walker<'_> {
    /// Proposes the mutants of a call's arguments. Returns whether this run tries them.
    pub(super) fn macro_arguments(&mut self, call: &mut Macro) -> bool {
        let Some(kind) = Kind::of(&call.path, self.plan) else {
            return false;
        };
        if !self.may_enter(kind, call) {
            return false;
        }
        let first_mutant = self.unit.mutants.len();
        let is_read = self.leaving_no_trace(|this| this.collect_changes(kind, call).is_ok());
        let collected = self.unit.mutants.split_off(first_mutant);
        if !collected.is_empty() {
            let arguments = std::mem::take(&mut call.tokens);
            let node = self.reserve();
            call.tokens = self.fill(node, Form::Fixed, &arguments);
            for proposal in collected {
                self.move_to_call(proposal, kind, node, &arguments);
            }
        }
        is_read && self.plan.operators.iter().any(|name| name == NAME)
    }

    fn may_enter(&self, kind: Kind, call: &Macro) -> bool {
        let around = &self.around;
        let is_skipped = around.skipped_operators.iter().any(|name| name == NAME);
        let has_item = syntax::mentions(&call.tokens, &|word| ITEM_KEYWORDS.contains(&word));
        let may_speculate = around.speculates && !around.in_error;
        !is_skipped && !has_item && (kind != Kind::Unknown || may_speculate)
    }

    /// Runs `visit`, and then forgets what it has learned of variables. The mutants of other
    /// families in the code that follows depend on that knowledge, and must keep their ids.
    fn leaving_no_trace<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> T {
        let variables = self.types.variables.clone();
        let inferred_later = self.inferred_later.len();
        let uninitialised = self.uninitialised.len();
        let unanchored = self.unanchored.len();
        let result = visit(self);
        self.types.variables = variables;
        self.inferred_later.truncate(inferred_later);
        self.uninitialised.truncate(uninitialised);
        self.unanchored.truncate(unanchored);
        result
    }

    /// Adds mutants to the unit, on nodes that are never written. The error says that the
    /// arguments do not have the syntax of their kind.
    fn collect_changes(&mut self, kind: Kind, call: &Macro) -> Result<()> {
        let arguments = call.tokens.clone();
        match kind {
            Kind::Decimal => {
                let changes = decimal::changes(&arguments);
                self.wrap_and_propose(Form::Fixed, arguments, &Written::of(call), changes);
            }
            Kind::Json => self.json_values(syn::parse2(arguments)?),
            Kind::Values | Kind::Query | Kind::Unknown => {
                self.listed_values(syn::parse2(arguments)?, kind);
            }
        }
        Ok(())
    }

    fn json_values(&mut self, document: Document) {
        for mut value in document.values {
            let written = Written::of(&value.expr);
            let first_mutant = self.unit.mutants.len();
            self.expr(&mut value.expr, Place::default());
            // A test that kills a classic mutant of the value has looked at its key too.
            let mut own_mutants = self.unit.mutants[first_mutant..].iter();
            let is_covered = own_mutants.any(|mutant| !mutant.change.is_speculative());
            if !is_covered && !self.around.in_error {
                self.wrap_speculatively(Form::Fixed, &value.expr, &written, value.removal);
            }
        }
    }

    fn listed_values(&mut self, list: List, kind: Kind) {
        for mut value in list.values {
            // Unless it is known to be a value, a string is a statement, a name or a template.
            let is_string = matches!(syntax::literal(&value), Some(Lit::Str(_)));
            let skipped = (is_string && kind != Kind::Values).then(|| literal::NAME.to_owned());
            self.inside(
                |around| around.skipped_operators.extend(skipped),
                |this| this.expr(&mut value, Place::default()),
            );
        }
    }

    /// Makes a collected mutant one of `node`, which holds all the arguments as they are written.
    fn move_to_call(
        &mut self,
        mut proposal: Proposal,
        kind: Kind,
        node: usize,
        arguments: &TokenStream,
    ) {
        let edited_text = syntax::text(&proposal.change.edited);
        let Some(mut change) = proposal.change.within(arguments) else {
            return;
        };
        // The id follows from the expression that is changed, and not from the other arguments.
        change.id_text.get_or_insert(edited_text);
        change.has_holes = true;
        if change.width != Width::Body {
            change.width = width_for(kind);
        }
        // The families that change the text in a string keep their names wherever the string is.
        if !changes_strings(change.operator) {
            change.operator = NAME;
            if kind == Kind::Unknown {
                change.question.get_or_insert(Question::Argument);
            }
        }
        proposal.anchor = self.choose_anchor(&change, node, None);
        proposal.node = node;
        proposal.marker = self.around.marker;
        proposal.change = change;
        self.unit.mutants.push(proposal);
    }
}

/// How much code around a call the switch must copy.
fn width_for(kind: Kind) -> Width {
    match kind {
        Kind::Decimal | Kind::Json => Width::Value,
        Kind::Values | Kind::Unknown => Width::Parent,
        // Each call defines a type of its own for its rows.
        Kind::Query => Width::Body,
    }
}
