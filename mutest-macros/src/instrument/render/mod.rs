//! Writes a function's body with its switches.
//!
//! Each node has a *gate*, one byte in a static array. While the gate is shut, the node runs as
//! written. While it is open, the node asks the runtime which *variant* to run: 0 for the
//! original, or the number of a mutant. With every gate shut, the body must behave as written. It
//! must have the same values, order of evaluation, order of drops, inferred types and reported
//! locations.
//!
//! This file writes the start of the body. `forms` and `binary` write the switches of the nodes,
//! and `copies` writes the edited code that they choose from. `tests` shows an example of each.

mod binary;
pub mod constants;
mod copies;
mod forms;
#[cfg(test)]
mod tests;
mod unchecked;

use crate::instrument::layout::{BuiltMutant, Layout};
use crate::instrument::session::Session;
use crate::instrument::unit::{Looping, Unit, BODY, ITERATIONS};
use mutest_protocol::plan::Compilation;
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use std::collections::HashMap;

/// The name of the array of gates. A body that contains this name is already instrumented.
pub const GATES: &str = "__MUTEST_GATES";

/// The statements of the instrumented body, or `None` if it has no mutant to switch.
pub fn body(unit: &Unit, layout: &Layout, session: &Session) -> Option<TokenStream> {
    let writer = Writer::new(unit, layout, &session.compilation);
    if writer.by_anchor.is_empty() {
        return None;
    }
    let span = generated_span(unit.nodes[BODY].span);
    let registration = writer.registration(span);
    let needs_halt = layout.has_unchecked() && session.claim_halt();
    let halt = needs_halt.then(unchecked::halt);
    let inspection = unit.inspection.as_ref();
    let show_arguments = inspection.map(|shown| shown.entry(&writer.gate(BODY, span), span));
    let count_call = writer.count_call(span);
    let body_switch = writer.body_switch(span);
    let fast_path = writer.fast_path(span);
    let statements = writer.with_switches(&unit.nodes[BODY].tokens);
    Some(quote_spanned! {span=>
        #registration
        // In the copy of a body, a path has the user's edition, and in 2015 `::` is their crate.
        use ::__mutest::switch as __mutest_switch;
        #halt
        #show_arguments
        #count_call
        #body_switch
        #fast_path
        #statements
    })
}

/// The span for generated tokens. They are hygienic and have this crate's edition, but an error
/// in them points at the user's code.
fn generated_span(users_code: Span) -> Span {
    Span::mixed_site().located_at(users_code)
}

/// Writes the code of one function.
struct Writer<'a> {
    unit: &'a Unit,
    layout: &'a Layout,
    compilation: &'a Compilation,
    /// The mutants that the switch of each node turns on.
    by_anchor: HashMap<usize, Vec<BuiltMutant<'a>>>,
}

impl<'a> Writer<'a> {
    fn new(unit: &'a Unit, layout: &'a Layout, compilation: &'a Compilation) -> Writer<'a> {
        let mut by_anchor: HashMap<usize, Vec<BuiltMutant<'a>>> = HashMap::new();
        for mutant in layout.built(unit) {
            by_anchor
                .entry(mutant.switch.anchor)
                .or_default()
                .push(mutant);
        }
        Writer {
            unit,
            layout,
            compilation,
            by_anchor,
        }
    }

    fn mutants_at(&self, anchor: usize) -> &[BuiltMutant<'a>] {
        self.by_anchor.get(&anchor).map_or(&[], Vec::as_slice)
    }

    /// The number of the gate of the fast path, which comes after the gates of all the nodes.
    fn last_gate(&self) -> usize {
        self.unit.nodes.len()
    }

    /// The function's statics, and its entry in the registry of mutants. All gates start open.
    fn registration(&self, span: Span) -> TokenStream {
        let key = self.layout.key;
        let gate_count = self.last_gate() + 1;
        let unreachable_log = self.compilation.unreachable_log.to_string_lossy();
        let mutants = self.layout.built(self.unit).map(|mutant| {
            let anchor = mutant.switch.anchor;
            let variant = mutant.switch.variant;
            quote!((#anchor, #variant))
        });
        quote_spanned! {span=>
            static mut __MUTEST_GATES: [::__mutest::switch::Gate; #gate_count] = [true; #gate_count];
            static __MUTEST: ::__mutest::switch::Function = ::__mutest::switch::Function::new(
                #key,
                ::__mutest::switch::Gates(&raw mut __MUTEST_GATES),
                #unreachable_log
            );
            ::__mutest::switch::submit! {
                ::__mutest::switch::Registered {
                    function: #key,
                    gates: ::__mutest::switch::Gates(&raw mut __MUTEST_GATES),
                    mutants: &[#(#mutants),*],
                }
            }
        }
    }

    /// An expression that says whether a gate is open. Optimised code loads the byte atomically.
    /// Unoptimised code reads it plainly, since there an atomic load is a call.
    fn gate(&self, gate: usize, span: Span) -> TokenStream {
        if self.compilation.is_optimised {
            quote_spanned! {span=>
                (unsafe { __mutest_switch::is_open(&raw mut __MUTEST_GATES[#gate]) })
            }
        } else {
            quote_spanned!(span=> (unsafe { __MUTEST_GATES[#gate] }))
        }
    }

    /// An expression that gives the variant to run at a node. While the gate is shut, it costs
    /// one load and one branch.
    fn active_variant(&self, node: usize, span: Span) -> TokenStream {
        let gate = self.gate(node, span);
        let is_watched = self.layout.watched.contains(&node);
        let ask = Ident::new(if is_watched { "watch" } else { "pick" }, span);
        quote_spanned!(span=> (if #gate { ::__mutest::switch::#ask(&__MUTEST, #node) } else { 0 }))
    }

    /// The statement that tells the runtime of a call of the function.
    fn count_call(&self, span: Span) -> TokenStream {
        let gate = self.gate(ITERATIONS, span);
        match self.unit.looping {
            Looping::Bounded => {
                quote_spanned!(span=> if #gate { ::__mutest::switch::call(&__MUTEST); })
            }
            Looping::Unbounded => {
                quote_spanned!(span=> if #gate { ::__mutest::switch::enter(&__MUTEST); })
            }
            Looping::CalledInLoop => self.count_iteration(span),
        }
    }

    fn counts_iterations(&self) -> bool {
        self.unit.looping != Looping::Bounded
    }

    /// The statement that tells the runtime of one more iteration.
    fn count_iteration(&self, span: Span) -> TokenStream {
        let gate = self.gate(ITERATIONS, span);
        quote_spanned!(span=> if #gate { __mutest_switch::iterate(&__MUTEST); })
    }

    /// The statement that returns early from a copy of the body, if such a mutant is on.
    fn body_switch(&self, span: Span) -> TokenStream {
        let active_variant = self.active_variant(BODY, span);
        let arms = self.alternatives(BODY).into_iter().map(|alternative| {
            let variant = alternative.variant;
            let copy = self.with_result_shown(alternative.code, span);
            quote_spanned!(span=> #variant => return #copy,)
        });
        quote_spanned!(span=> match #active_variant { #(#arms)* _ => {} };)
    }

    /// Wraps a value that the function returns, so that the runner can inspect it.
    fn with_result_shown(&self, value: TokenStream, span: Span) -> TokenStream {
        match &self.unit.inspection {
            Some(inspection) if inspection.shows_result() => {
                inspection.exit(self.in_users_braces(value), &self.gate(BODY, span), span)
            }
            _ => value,
        }
    }

    /// Puts code in a block that has the span of the body's own braces. As in the body, a macro
    /// there may give several statements, and temporaries follow the rules of the user's edition.
    fn in_users_braces(&self, code: TokenStream) -> TokenStream {
        let mut block = Group::new(Delimiter::Brace, code);
        block.set_span(self.unit.nodes[BODY].span);
        block.into_token_stream()
    }
}
