//! Writes copies of the user's code that have no switches, with or without one mutant's edit.

use super::{generated_span, Writer};
use crate::instrument::change::parenthesised;
use crate::instrument::layout::BuiltMutant;
use crate::instrument::syntax::mentions;
use crate::instrument::unit::{fill_holes, Form, Proposal, Row, BODY};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote_spanned;

/// The code that runs in the place of a node while one mutant is on.
pub(super) struct Alternative {
    pub variant: Literal,
    pub code: TokenStream,
}

impl Writer<'_> {
    /// An edited copy of the node for each mutant that its switch turns on.
    pub(super) fn alternatives(&self, node: usize) -> Vec<Alternative> {
        let mutants = self.mutants_at(node).iter();
        mutants.map(|mutant| self.alternative(mutant)).collect()
    }

    /// An edited copy of the node whose switch turns this mutant on.
    pub(super) fn alternative(&self, mutant: &BuiltMutant<'_>) -> Alternative {
        let node = mutant.switch.anchor;
        let copy = self.copy(node, Some(mutant.proposal));
        let copy = if node == BODY {
            self.in_users_braces(copy)
        } else {
            parenthesised(copy, self.unit.nodes[node].panic_span())
        };
        Alternative {
            variant: Literal::u32_unsuffixed(mutant.switch.variant),
            code: self.named_if_unchecked(mutant.switch, copy),
        }
    }

    /// A slice of the rows that a mutant puts in the place of one row of a table.
    pub(super) fn edited_row(&self, mutant: &BuiltMutant<'_>, row: &Row) -> TokenStream {
        let copy = fill_holes(&row.tokens, &|node| self.copy(node, Some(mutant.proposal)));
        let span = self.unit.nodes[BODY].span;
        self.named_if_unchecked(mutant.switch, quote_spanned!(span=> &[#copy]))
    }

    /// The statement that runs the body as written when none of the function's mutants is on.
    ///
    /// The optimiser can do little across gates. So in an optimised build a function has one more
    /// gate, which the runtime shuts if it needs none of the others.
    pub(super) fn fast_path(&self, span: Span) -> Option<TokenStream> {
        if !self.compilation.is_optimised || self.unit.is_opaque || self.has_uncopyable_item() {
            return None;
        }
        let gate = self.gate(self.last_gate(), span);
        let body = self.in_users_braces(self.copy(BODY, None));
        Some(quote_spanned!(span=> if !#gate { return #body; }))
    }

    /// Whether a copy of the body could repeat an item that must exist only once. The items at
    /// the top of the body do not count, since a copy shares them.
    fn has_uncopyable_item(&self) -> bool {
        let is_unique = |word: &str| {
            matches!(word, "impl" | "no_mangle" | "thread_local") || word.contains("static")
        };
        let nodes = self.unit.nodes.iter();
        let mut copied = nodes.filter(|node| !matches!(node.form, Form::Item));
        copied.any(|node| mentions(&node.tokens, &is_unique))
    }

    /// A node as plain source, with the edit of `mutant` if there is one. Its loops still count
    /// their iterations.
    fn copy(&self, index: usize, mutant: Option<&Proposal>) -> TokenStream {
        let copy_inner = |inner| self.copy(inner, mutant);
        if let Some(mutant) = mutant.filter(|mutant| mutant.node == index) {
            let change = &mutant.change;
            if change.has_holes {
                return fill_holes(&change.edited, &copy_inner);
            }
            return change.edited.clone();
        }
        let node = &self.unit.nodes[index];
        match node.form {
            Form::Item => TokenStream::new(),
            Form::LoopStart if self.counts_iterations() => {
                self.count_iteration(generated_span(node.span))
            }
            _ => fill_holes(&node.tokens, &copy_inner),
        }
    }
}
