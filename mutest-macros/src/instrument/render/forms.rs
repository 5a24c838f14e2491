//! Writes each node in the form of its switch. The forms for binary operators are in `binary`.

use super::{generated_span, Writer};
use crate::instrument::change::parenthesised;
use crate::instrument::inspect::Inspection;
use crate::instrument::unit::{fill_holes, Form, BODY};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

impl Writer<'_> {
    /// The tokens with the instrumented code of each node in the place of its hole.
    pub(super) fn with_switches(&self, tokens: &TokenStream) -> TokenStream {
        fill_holes(tokens, &|node| self.instrumented(node))
    }

    fn instrumented(&self, index: usize) -> TokenStream {
        let node = &self.unit.nodes[index];
        let span = generated_span(node.span);
        // The expression around this node takes its location from these parentheses.
        let as_operand = |code| parenthesised(code, node.span);
        match &node.form {
            // These three serve the whole function, and need no mutant of their own.
            Form::LoopStart if self.counts_iterations() => self.count_iteration(span),
            Form::ClosureBody if self.counts_iterations() => self.closure_body(index, span),
            Form::Returned if self.shows_results() => as_operand(self.returned(index, span)),

            _ if !self.layout.switched.contains(&index) => self.original(index),
            Form::Fixed | Form::Item | Form::LoopStart | Form::ClosureBody | Form::Returned => {
                self.original(index)
            }
            Form::StatementMarker => self.marked(index, span),
            Form::ExpressionMarker => {
                let marked = self.marked(index, span);
                as_operand(quote_spanned!(span=> { #marked }))
            }
            Form::Guard => self.guard(index, span),
            Form::Choice | Form::Statement => as_operand(self.choice(index, span)),
            Form::Fork => as_operand(self.fork(index, span)),
            Form::Arithmetic(operands) => as_operand(self.arithmetic(index, operands, span)),
            Form::Assignment(operands) => as_operand(self.assignment(index, operands, span)),
            Form::Comparison(operands) => as_operand(self.comparison(index, operands, span)),
            Form::Logic(operands) => as_operand(self.logic(index, operands, span)),
        }
    }

    /// The node without a switch of its own, but with those of the nodes inside it.
    fn original(&self, index: usize) -> TokenStream {
        let node = &self.unit.nodes[index];
        let code = self.with_switches(&node.tokens);
        match node.parentheses {
            // The switch comes between the code and the parentheses that gave it its location.
            Some(span) if self.layout.switched.contains(&index) => parenthesised(code, span),
            _ => code,
        }
    }

    /// Wraps an expression so that the runner sees its value, if `node` is watched.
    fn with_value_shown(&self, node: usize, code: TokenStream, span: Span) -> TokenStream {
        if !self.layout.watched.contains(&node) {
            return code;
        }
        let gate = self.gate(node, span);
        quote_spanned! {span=>
            match (#code) {
                __mutest_value => {
                    if #gate { ::__mutest::switch::valued(&__MUTEST, #node, &__mutest_value); }
                    __mutest_value
                }
            }
        }
    }

    fn closure_body(&self, node: usize, span: Span) -> TokenStream {
        let count_iteration = self.count_iteration(span);
        let body = self.original(node);
        quote_spanned!(span=> { #count_iteration; #body })
    }

    /// Whether a probe or an inspection needs the values that the function returns.
    fn shows_results(&self) -> bool {
        let inspection = self.unit.inspection.as_ref();
        self.layout.watched.contains(&BODY) || inspection.is_some_and(Inspection::shows_result)
    }

    fn returned(&self, node: usize, span: Span) -> TokenStream {
        let value = self.with_value_shown(BODY, self.original(node), span);
        self.with_result_shown(value, span)
    }

    /// The node after a statement that reports its reach. Asking for the variant is the report.
    fn marked(&self, node: usize, span: Span) -> TokenStream {
        let active_variant = self.active_variant(node, span);
        let original = self.original(node);
        quote_spanned!(span=> let _ = #active_variant; #original)
    }

    /// A guard that deletes its match arm while the mutant is on.
    fn guard(&self, node: usize, span: Span) -> TokenStream {
        let active_variant = self.active_variant(node, span);
        quote_spanned!(span=> if #active_variant == 0)
    }

    /// A `match` on the variant. The original comes first and so sets the type, which makes rustc
    /// blame a mismatch on the mutant.
    fn choice(&self, node: usize, span: Span) -> TokenStream {
        let active_variant = self.active_variant(node, span);
        let original = self.with_value_shown(node, self.original(node), span);
        let is_statement = matches!(self.unit.nodes[node].form, Form::Statement);
        let semicolon = is_statement.then(|| quote!(;));
        let alternatives = self.alternatives(node);
        let variants = alternatives.iter().map(|alternative| &alternative.variant);
        let edits = alternatives.iter().map(|alternative| &alternative.code);
        quote_spanned! {span=>
            match #active_variant {
                0 | ::__mutest::switch::WATCHED => { #original #semicolon }
                #(#variants => { #edits #semicolon })*
                _ => ::__mutest::switch::no_such_variant(),
            }
        }
    }

    /// A choice that keeps temporaries alive to the end of the user's statement.
    ///
    /// The branch of an `if` and the arm of a `match` drop their temporaries as they end. So here
    /// each variant is the tail of a labelled block, in a tuple that a `match` evaluates. Each
    /// block skips itself unless its variant is on, and otherwise leaves the fork with its value.
    fn fork(&self, node: usize, span: Span) -> TokenStream {
        let active_variant = self.active_variant(node, span);
        let original = self.with_value_shown(node, self.original(node), span);
        let alternatives = self.alternatives(node);
        let variants: Vec<_> = alternatives
            .iter()
            .map(|alternative| &alternative.variant)
            .collect();
        let edits = alternatives.iter().map(|alternative| &alternative.code);
        quote_spanned! {span=>
            '__mutest_fork: {
                let __mutest_variant = #active_variant;
                match (
                    '__mutest_skip: {
                        match __mutest_variant { #(#variants => break '__mutest_skip,)* _ => {} };
                        break '__mutest_fork (#original)
                    },
                    #('__mutest_skip: {
                        if __mutest_variant != #variants { break '__mutest_skip; }
                        break '__mutest_fork (#edits)
                    },)*
                ) {
                    _ => ::__mutest::switch::no_such_variant(),
                }
            }
        }
    }
}
