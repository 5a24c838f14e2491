//! Asks the speculative operators, which work from names and written types and may be wrong.
//!
//! Their mutants get a switch of their own, around that of any classic mutants, so that one which
//! does not compile takes no other mutant with it.

use super::nodes::{as_statement, is_more_than_a_value, Written};
use super::Walker;
use crate::instrument::change::{Change, Piece, Width};
use crate::instrument::operators::{self, order, Place, Role};
use crate::instrument::syntax;
use crate::instrument::unit::{leading_hole, Form};
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use syn::{Block, Expr, ExprMethodCall, Stmt};

/// Besides the consumers that the classic operators know, these methods end a chain of adapters.
const OTHER_CHAIN_ENDS: [&str; 9] = [
    "extend",
    "join",
    "map_err",
    "max_by",
    "max_by_key",
    "min_by",
    "min_by_key",
    "next_back",
    "try_for_each",
];

/// These macros give temporaries or statements that must stay where they are.
const UNCOPYABLE_MACROS: [&str; 3] = ["format_args", "cfg_if", "pin"];

/// A change that exchanges a statement with the next.
pub(super) struct Exchange {
    /// The index of the first of the two in their block.
    pub first: usize,
    pub change: Change,
}

impl Exchange {
    /// Whether the statement at this index is one of the two.
    pub(super) fn moves(&self, index: usize) -> bool {
        index == self.first || index == self.first + 1
    }
}

impl Walker<'_> {
    /// Runs `visit` on the expression. Then gives it a switch, if it has speculative mutants of
    /// its own or is the anchor for some inside it.
    pub(super) fn mutate_speculatively(
        &mut self,
        expr: &mut Expr,
        place: &Place,
        visit: impl FnOnce(&mut Self, &mut Expr),
    ) {
        if !self.around.speculates || is_more_than_a_value(expr) {
            visit(self, expr);
            return;
        }
        let changes = self.speculative_changes(expr, place);
        let written = if changes.is_empty() {
            Written::default()
        } else {
            Written::of(&*expr)
        };
        let widths = widths_served_by(expr, place);
        // A switch around a place would move the value out of it.
        let form = if widths.is_empty() {
            Form::Fixed
        } else {
            self.speculative_form(expr, place)
        };

        let unanchored_outside = self.unanchored.len();
        visit(self, expr);
        let mut unanchored_inside = self.unanchored[unanchored_outside..].iter();
        let is_anchor = unanchored_inside.any(|waiting| widths.contains(&waiting.width));
        if changes.is_empty() && !is_anchor {
            return;
        }

        let node = self.reserve();
        *expr = Expr::Verbatim(self.fill(node, form, &*expr));
        self.unit.nodes[node].parentheses = place.parentheses;
        self.propose(node, changes, &written, place.consumer);
        for waiting in self.unanchored.split_off(unanchored_outside) {
            if widths.contains(&waiting.width) {
                self.unit.mutants[waiting.mutant].anchor = node;
            } else {
                self.unanchored.push(waiting);
            }
        }
    }

    fn speculative_changes(&self, expr: &Expr, place: &Place) -> Vec<Change> {
        let mut changes = operators::speculative(expr, &self.context(place));
        // The edit of `x` in `Point { x }` must spell out the name of the field.
        if let Some(field) = &place.shorthand {
            for change in &mut changes {
                change.pieces.insert(0, Piece::New(format!("{field}: ")));
            }
        }
        changes
    }

    fn speculative_form(&self, expr: &Expr, place: &Place) -> Form {
        match expr {
            // The literals in the branches take their type from the cast.
            Expr::If(_) | Expr::Match(_) | Expr::Block(_) if place.is_cast => Form::Fixed,
            _ if place.role == Role::Discarded => Form::Statement,
            _ if place.is_root || has_no_temporaries(expr) => Form::Choice,
            _ => self.fork_if_possible(expr),
        }
    }

    /// Moves code into a node for speculative changes that do not come from an expression's own
    /// operators, as those of a pattern do not. Returns the hole, or `None` if no node is needed.
    pub(super) fn wrap_speculatively(
        &mut self,
        form: Form,
        code: impl ToTokens,
        written: &Written,
        changes: impl IntoIterator<Item = Change>,
    ) -> Option<TokenStream> {
        let changes: Vec<Change> = changes.into_iter().collect();
        if !self.around.speculates || changes.is_empty() {
            return None;
        }
        Some(self.wrap_and_propose(form, code, written, changes))
    }

    /// Finds the neighbouring statements that are worth exchanging, in a block not yet walked.
    pub(super) fn find_exchanges(&self, block: &mut Block) -> Vec<Exchange> {
        let mut exchanges = Vec::new();
        if !self.around.speculates {
            return exchanges;
        }
        let is_plain: Vec<bool> = block.stmts.iter_mut().map(has_no_attributes).collect();
        for (first, pair) in block.stmts.windows(2).enumerate() {
            if !is_plain[first] || !is_plain[first + 1] {
                continue;
            }
            if let Some(change) = order::exchange(&pair[0], &pair[1], &self.types) {
                exchanges.push(Exchange { first, change });
            }
        }
        exchanges
    }

    /// Proposes the exchanges as changes to one node, which holds all the block's statements. The
    /// block has been walked, so each statement is by now the hole of its marker.
    pub(super) fn propose_exchanges(&mut self, block: &mut Block, exchanges: Vec<Exchange>) {
        if exchanges.is_empty() {
            return;
        }
        let statements = std::mem::take(&mut block.stmts);
        let node = self.reserve();
        let hole = self.fill(node, Form::Fixed, quote!(#(#statements)*));
        block.stmts.push(as_statement(hole));

        for Exchange { first, mut change } in exchanges {
            let mut reordered: Vec<&Stmt> = statements.iter().collect();
            reordered.swap(first, first + 1);
            // The id must follow from the two statements, and not from the numbers of holes.
            change.id_text = Some(syntax::text(&change.edited));
            change.edited = quote!(#(#reordered)*);
            change.has_holes = true;
            change.width = Width::Match;

            let written = Written::of(&change.target);
            let marker = leading_hole(&statements[first].to_token_stream());
            let marker = marker.unwrap_or(self.around.marker);
            self.inside(
                |around| around.marker = marker,
                |this| this.propose(node, vec![change], &written, None),
            );
        }
    }
}

fn has_no_attributes(statement: &mut Stmt) -> bool {
    syntax::statement_attributes(statement).is_some_and(|attributes| attributes.is_empty())
}

fn has_no_temporaries(expr: &Expr) -> bool {
    match expr {
        Expr::Reference(borrow) => syntax::is_fixed_place(&borrow.expr),
        _ => syntax::is_fixed_place(expr),
    }
}

/// The widths for which a copy of this expression is enough. There are none if the expression
/// cannot have a switch around it.
fn widths_served_by(expr: &Expr, place: &Place) -> &'static [Width] {
    match expr {
        _ if syntax::is_place(expr) && !place.is_value => &[],
        // Each copy of these has a type of its own.
        Expr::Closure(_) | Expr::Async(_) => &[],
        Expr::Macro(call) if UNCOPYABLE_MACROS.contains(&&*syntax::last_name(&call.mac.path)) => {
            &[]
        }
        Expr::Macro(_) => &[Width::Value, Width::Match],
        Expr::Match(_) | Expr::If(_) | Expr::While(_) => {
            &[Width::Value, Width::Parent, Width::Match]
        }
        Expr::ForLoop(_) => &[Width::Value, Width::Parent, Width::Match, Width::Chain],
        Expr::MethodCall(call) if ends_chain(call) => &[Width::Value, Width::Parent, Width::Chain],
        Expr::MethodCall(_) | Expr::Call(_) | Expr::Binary(_) | Expr::Try(_) => {
            &[Width::Value, Width::Parent]
        }
        _ => &[Width::Value],
    }
}

fn ends_chain(call: &ExprMethodCall) -> bool {
    syntax::is_consumer(call) || OTHER_CHAIN_ENDS.iter().any(|name| call.method == name)
}
