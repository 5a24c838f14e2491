//! Writes a body with its switches. With every gate shut it must behave as written: the same
//! values, order of evaluation, order of drops, inferred types and reported locations.

use crate::instrument::change::{parenthesised, Probe};
use crate::instrument::inspect::{self, Shown};
use crate::instrument::layout::Layout;
use crate::instrument::operators::arithmetic::counterpart;
use crate::instrument::syntax::{mentions, text};
use crate::instrument::walk::{hole_number, Form, Operands, Proposal, Unit, BODY, ITERATIONS};
use crate::ordinary::{is_sign, regroup};
use mutest_protocol::listing::{Sides, Switch, HALT, UNCHECKED};
use mutest_protocol::plan::Compilation;
use mutest_protocol::value::{Operator, Relation};
use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned, ToTokens};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

pub const GATES: &str = "__MUTEST_GATES";

/// The statements of the instrumented body, or nothing if it has no mutant to switch.
pub fn body(unit: &Unit, layout: &Layout, compilation: &Compilation) -> Option<TokenStream> {
    let mut anchored: HashMap<usize, Vec<(&Proposal, Switch)>> = HashMap::new();
    for (mutant, switch) in layout.switches(unit) {
        anchored
            .entry(switch.anchor)
            .or_default()
            .push((mutant, switch));
    }
    if anchored.is_empty() {
        return None;
    }
    let writer = Writer {
        unit,
        layout,
        anchored,
        is_optimised: compilation.is_optimised,
    };
    let root = &unit.nodes[BODY];
    let span = glue(root.span);
    let (key, count) = (layout.key, unit.nodes.len() + 1);
    let copies = writer
        .alternatives(BODY)
        .map(|(variant, copy)| (variant, writer.returned(copy, span)));
    let copies = copies.map(|(variant, copy)| quote_spanned!(span=> #variant => return #copy,));
    let entry = unit
        .shown
        .as_ref()
        .map(|shown| shown.entry(&writer.gate(BODY, span), span));
    let choice = writer.choice(BODY, span);
    let iterations = writer.gate(ITERATIONS, span);
    let iterations = match unit.iterations {
        Some(true) => {
            quote_spanned!(span=> if #iterations { ::__mutest::switch::enter(&__MUTEST); })
        }
        Some(false) => writer.turn(span),
        None => quote_spanned!(span=> if #iterations { ::__mutest::switch::call(&__MUTEST); }),
    };
    let halt = layout
        .switches(unit)
        .any(|(_, switch)| switch.is_unchecked)
        .then(halt);
    let unreachable_log = compilation.unreachable_log.to_string_lossy();
    let registered = layout.switches(unit).map(
        |(
            _,
            Switch {
                anchor, variant, ..
            },
        )| quote!((#anchor, #variant)),
    );
    let idle = writer.idle_path(span);
    let statements = writer.switched(&root.tokens);
    Some(quote_spanned! {span=>
        static mut __MUTEST_GATES: [::__mutest::switch::Gate; #count] = [true; #count];
        static __MUTEST: ::__mutest::switch::Function =
            ::__mutest::switch::Function::new(#key, ::__mutest::switch::Gates(&raw mut __MUTEST_GATES), #unreachable_log);
        ::__mutest::switch::submit! {
            ::__mutest::switch::Registered {
                function: #key,
                gates: ::__mutest::switch::Gates(&raw mut __MUTEST_GATES),
                mutants: &[#(#registered),*],
            }
        }
        // In the copy of a body, a path has the user's edition, and in 2015 `::` is their own crate.
        use ::__mutest::switch as __mutest_switch;
        #halt
        #entry
        #iterations
        match #choice { #(#copies)* _ => {} };
        #idle
        #statements
    })
}

/// A type error, once in each crate. A macro around a mutant moves the locations that its panics
/// report, so a build with unchecked mutants is only good for its errors.
fn halt() -> TokenStream {
    static DONE: AtomicBool = AtomicBool::new(false);
    let name = format_ident!("{HALT}");
    match DONE.swap(true, Ordering::Relaxed) {
        true => quote!(),
        false => quote!(fn #name() { struct #name; let _: #name = (); }),
    }
}

/// Our own tokens are hygienic and of our own edition, but errors in them point at the user's code.
fn glue(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// The code may define a macro of its own, whose `$` ours must not take for itself.
fn escape_dollars(tokens: TokenStream, span: Span) -> TokenStream {
    let escape = |token: TokenTree| match &token {
        TokenTree::Group(group) => {
            regroup(group, escape_dollars(group.stream(), span)).into_token_stream()
        }
        _ if is_sign(&token, '$') => quote_spanned!(span=> $__mutest_dollar),
        _ => token.into(),
    };
    if tokens.to_string().contains('$') {
        tokens.into_iter().map(escape).collect()
    } else {
        tokens
    }
}

fn substitute(tokens: &TokenStream, fill: &dyn Fn(usize) -> TokenStream) -> TokenStream {
    let mut output = TokenStream::new();
    for token in tokens.clone() {
        match (hole_number(&token), token) {
            (Some(node), _) => output.extend(fill(node)),
            (_, TokenTree::Group(group)) => {
                regroup(&group, substitute(&group.stream(), fill)).to_tokens(&mut output)
            }
            (_, token) => output.extend([token]),
        }
    }
    output
}

struct Writer<'a> {
    unit: &'a Unit,
    layout: &'a Layout,
    anchored: HashMap<usize, Vec<(&'a Proposal, Switch)>>,
    is_optimised: bool,
}

impl Writer<'_> {
    fn gate(&self, node: usize, span: Span) -> TokenStream {
        match self.is_optimised {
            true => {
                quote_spanned!(span=> (unsafe { __mutest_switch::is_open(&raw mut __MUTEST_GATES[#node]) }))
            }
            false => quote_spanned!(span=> (unsafe { __MUTEST_GATES[#node] })),
        }
    }

    fn turn(&self, span: Span) -> TokenStream {
        let gate = self.gate(ITERATIONS, span);
        quote_spanned!(span=> if #gate { __mutest_switch::iterate(&__MUTEST); })
    }

    fn switched(&self, tokens: &TokenStream) -> TokenStream {
        substitute(tokens, &|node| self.node(node))
    }

    /// The optimiser can do little across gates. So there a function has one more gate, the last, which is
    /// shut where it holds no mutant that is on, and then runs a copy of its body as written.
    fn idle_path(&self, span: Span) -> Option<TokenStream> {
        let is_item = |word: &str| {
            word == "impl"
                || word == "no_mangle"
                || word.contains("static")
                || word == "thread_local"
        };
        let mut inner = self
            .unit
            .nodes
            .iter()
            .filter(|node| !matches!(node.form, Form::Item));
        if !self.is_optimised
            || self.unit.is_opaque
            || inner.any(|node| mentions(&node.tokens, &is_item))
        {
            return None;
        }
        let mut body = Group::new(Delimiter::Brace, self.as_source(BODY, None));
        body.set_span(self.unit.nodes[BODY].span);
        let gate = self.gate(self.unit.nodes.len(), span);
        Some(quote_spanned!(span=> if !#gate { return #body; }))
    }

    /// A node as plain source, with a mutant's edit if there is one.
    fn as_source(&self, node: usize, mutant: Option<&Proposal>) -> TokenStream {
        if let Some(Proposal { change, .. }) = mutant.filter(|mutant| mutant.node == node) {
            return match change.operator {
                "order" => substitute(&change.edited, &|inner| self.as_source(inner, mutant)),
                _ => change.edited.clone(),
            };
        }
        match &self.unit.nodes[node] {
            shared if matches!(shared.form, Form::Item) => TokenStream::new(),
            turn if matches!(turn.form, Form::Turn)
                && turn.tokens.is_empty()
                && self.unit.iterations.is_some() =>
            {
                self.turn(glue(turn.span))
            }
            other => substitute(&other.tokens, &|inner| self.as_source(inner, mutant)),
        }
    }

    /// rustc names the macro in which an error arises, and so names the mutant.
    fn named(&self, switch: Switch, code: TokenStream) -> TokenStream {
        let name = format_ident!("{UNCHECKED}{:016x}_{}", self.layout.key, switch.variant);
        // The code takes its edition from the macro's definition, so that must be the user's.
        let span = self.unit.nodes[BODY].span;
        match switch.is_unchecked {
            true => {
                let code = escape_dollars(code, span);
                quote_spanned!(span=> { macro_rules! #name { ($__mutest_dollar:tt) => { (#code) } } #name!($) })
            }
            false => code,
        }
    }

    fn anchored(&self, node: usize) -> &[(&Proposal, Switch)] {
        self.anchored.get(&node).map_or(&[], Vec::as_slice)
    }

    fn alternatives(&self, node: usize) -> impl Iterator<Item = (Literal, TokenStream)> + '_ {
        self.anchored(node).iter().map(move |&(mutant, switch)| {
            let span = self.unit.nodes[node]
                .parentheses
                .unwrap_or(self.unit.nodes[node].span);
            let code = self.as_source(node, Some(mutant));
            let code = if node == BODY {
                // The user's own braces keep the rules of the user's edition.
                let mut block = Group::new(Delimiter::Brace, code);
                block.set_span(span);
                block.into_token_stream()
            } else {
                parenthesised(code, span)
            };
            (
                Literal::u32_unsuffixed(switch.variant),
                self.named(switch, code),
            )
        })
    }

    /// The variant to run: one load and one branch while the gate is shut.
    fn choice(&self, node: usize, span: Span) -> TokenStream {
        let gate = self.gate(node, span);
        let ask = Ident::new(
            if self.layout.watched.contains(&node) {
                "watch"
            } else {
                "pick"
            },
            span,
        );
        quote_spanned!(span=> (if #gate { ::__mutest::switch::#ask(&__MUTEST, #node) } else { 0 }))
    }

    /// The code, with its value shown to the runner if the node is watched.
    fn shown(&self, node: usize, code: TokenStream, span: Span) -> TokenStream {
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

    fn returned(&self, code: TokenStream, span: Span) -> TokenStream {
        match &self.unit.shown {
            Some(shown) => shown.exit(
                code,
                &self.gate(BODY, span),
                self.unit.nodes[BODY].span,
                span,
            ),
            None => code,
        }
    }

    fn node(&self, index: usize) -> TokenStream {
        let node = &self.unit.nodes[index];
        let span = glue(node.span);
        let original = || match node
            .parentheses
            .filter(|_| self.layout.switched.contains(&index))
        {
            Some(span) => parenthesised(self.switched(&node.tokens), span),
            None => self.switched(&node.tokens),
        };
        let choice = || self.choice(index, span);
        let code = match &node.form {
            Form::Turn if self.unit.iterations.is_some() && node.tokens.is_empty() => {
                return self.turn(span)
            }
            Form::Turn if self.unit.iterations.is_some() => {
                let (turn, body) = (self.turn(span), original());
                return quote_spanned!(span=> { #turn; #body });
            }
            Form::Returned
                if self.layout.watched.contains(&BODY)
                    || self.unit.shown.as_ref().is_some_and(Shown::has_result) =>
            {
                self.returned(self.shown(BODY, original(), span), span)
            }
            _ if !self.layout.switched.contains(&index) => return original(),
            Form::Fixed | Form::Item | Form::Turn | Form::Returned => return original(),
            Form::Marker(is_statement) => {
                let (choice, original) = (choice(), original());
                if *is_statement {
                    return quote_spanned!(span=> let _ = #choice; #original);
                }
                quote_spanned!(span=> { let _ = #choice; #original })
            }
            Form::Guard => {
                let choice = choice();
                return quote_spanned!(span=> if #choice == 0);
            }
            Form::Choice | Form::Statement => {
                let (choice, original) = (choice(), self.shown(index, original(), span));
                let (variants, edits): (Vec<_>, Vec<_>) = self.alternatives(index).unzip();
                let end = matches!(node.form, Form::Statement).then(|| quote!(;));
                // The original comes first and sets the type, so that a misfit is blamed on its mutant.
                quote_spanned! {span=>
                    match #choice {
                        0 | ::__mutest::switch::WATCHED => { #original #end }
                        #(#variants => { #edits #end })*
                        _ => ::__mutest::switch::no_such_variant(),
                    }
                }
            }
            Form::Fork => self.fork(index, self.shown(index, original(), span), span),
            Form::Arithmetic(operands) => self.arithmetic(index, operands, false),
            Form::Assignment(operands) => self.arithmetic(index, operands, true),
            Form::Comparison(operands) => self.comparison(index, operands),
            Form::Logic(operands) => self.logic(index, operands, span),
        };
        // The expression around this one takes its location from these parentheses.
        parenthesised(code, node.span)
    }

    /// Each branch is the tail of a labelled block in a scrutinee. Unlike an `if` or an arm, that
    /// is no scope for temporaries, so they live to the end of the user's statement.
    fn fork(&self, node: usize, original: TokenStream, span: Span) -> TokenStream {
        let choice = self.choice(node, span);
        let (variants, edits): (Vec<_>, Vec<_>) = self.alternatives(node).unzip();
        quote_spanned! {span=>
            '__mutest_fork: {
                let __mutest_variant = #choice;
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

    /// The names of the bound operands, and the operation on them under any operator. They have
    /// the user's span, so that a panic or `#[track_caller]` reports the place that it did.
    fn bound(
        &self,
        node: usize,
        borrowed: [bool; 2],
    ) -> (Ident, Ident, impl Fn(&str) -> TokenStream) {
        let span = self.unit.nodes[node]
            .parentheses
            .unwrap_or(self.unit.nodes[node].span);
        let (left, right) = (
            Ident::new("__mutest_left", span),
            Ident::new("__mutest_right", span),
        );
        let [star_left, star_right] = borrowed.map(|is| is.then(|| quote_spanned!(span=> *)));
        let (before, after) = (quote!(#star_left #left), quote!(#star_right #right));
        let operation = move |operator: &str| {
            let signs = operator
                .parse::<TokenStream>()
                .unwrap_or_default()
                .into_iter()
                .map(|mut sign| {
                    sign.set_span(span);
                    sign
                });
            quote!(#before #(#signs)* #after)
        };
        (left, right, operation)
    }

    fn arithmetic(&self, node: usize, operands: &Operands, assigns: bool) -> TokenStream {
        let span = glue(self.unit.nodes[node].span);
        let (left, right, operation) = self.bound(node, [assigns, false]);
        let (left_code, right_code) = (
            self.switched(&operands.left),
            self.switched(&operands.right),
        );
        let from = text(operands.operator);
        let to = counterpart(&from).unwrap_or_default();
        let signs = [from.as_str(), to]
            .into_iter()
            .filter_map(Operator::of)
            .map(|sign| format_ident!("{}", format!("{sign:?}")));
        let original = operation(&from);
        let edited = operation(&format!("{to}{}", if assigns { "=" } else { "" }));
        let edits = self
            .anchored(node)
            .iter()
            .map(|&(_, switch)| self.named(switch, edited.clone()));
        let (scrutinee, pattern, shown) = match assigns {
            true => (
                quote_spanned!(span=> ((#right_code), &mut (#left_code))),
                quote!((#right, #left)),
                quote!(&*#left),
            ),
            false => (
                quote_spanned!(span=> ((#left_code), (#right_code))),
                quote!((#left, #right)),
                quote!(&#left),
            ),
        };
        let gate = self.gate(node, span);
        quote_spanned! {span=>
            match #scrutinee {
                #pattern => match (if #gate {
                    ::__mutest::switch::arithmetic(&__MUTEST, #node, [#(::__mutest::switch::Operator::#signs),*], #shown, &#right) != 0
                } else {
                    false
                }) {
                    false => #original,
                    #(true => #edits,)*
                    _ => ::__mutest::switch::no_such_variant(),
                }
            }
        }
    }

    fn comparison(&self, node: usize, operands: &Operands) -> TokenStream {
        let span = glue(self.unit.nodes[node].span);
        let (left, right, operation) = self.bound(node, [true, true]);
        let (left_code, right_code) = (
            self.switched(&operands.left),
            self.switched(&operands.right),
        );
        let original = operation(&text(operands.operator));
        let inspection = inspect::comparison(
            node,
            [&left, &right],
            &text(operands.operator),
            &operation,
            span,
        );
        let (mut constants, mut others) = (Vec::new(), Vec::new());
        for &(mutant, switch) in self.anchored(node) {
            let variant = switch.variant;
            match mutant.change.probe {
                Probe::Comparison(_, Relation::Always(value)) => {
                    constants.push(quote_spanned!(span=> #variant => break '__mutest_fork #value,));
                }
                Probe::Comparison(_, to) => {
                    let edit = self.named(switch, operation(to.code()));
                    others.push(quote_spanned!(span=> #variant => #edit,));
                }
                _ => {}
            }
        }
        let choice = self.choice(node, span);
        quote_spanned! {span=>
            '__mutest_fork: {
                let __mutest_variant = #choice;
                match __mutest_variant { #(#constants)* _ => {} };
                match (&(#left_code), &(#right_code)) {
                    (#left, #right) => match __mutest_variant {
                        0 => #original,
                        #(#others)*
                        _ => {
                            #inspection
                            ::__mutest::switch::compared(&__MUTEST, #node, #left, #right, #original)
                        }
                    }
                }
            }
        }
    }

    /// Each side of `&&` and `||` is already a scope for temporaries, so plain branches will do.
    fn logic(&self, node: usize, operands: &Operands, span: Span) -> TokenStream {
        let (left, right) = (
            self.switched(&operands.left),
            self.switched(&operands.right),
        );
        let goes_on = matches!(operands.operator, syn::BinOp::And(_));
        let [swapped, only_left, only_right] = [Sides::Both, Sides::Left, Sides::Right].map(|kept| {
            let mut anchored = self.anchored(node).iter();
            let found = anchored
                .find(|(mutant, _)| matches!(mutant.change.probe, Probe::Logic { kept: its, .. } if its == kept));
            found.map_or(
                quote!(false),
                |&(_, Switch { variant, .. })| quote_spanned!(span=> (__mutest_variant == #variant)),
            )
        });
        let choice = self.choice(node, span);
        quote_spanned! {span=>
            {
                let __mutest_variant = #choice;
                let __mutest_left = if #only_right { #goes_on } else { (#left) };
                let __mutest_goes_on = !#only_left && (__mutest_left == #goes_on) != #swapped;
                let __mutest_result = if __mutest_goes_on { (#right) } else { __mutest_left };
                if __mutest_variant == ::__mutest::switch::WATCHED {
                    ::__mutest::switch::decided(&__MUTEST, #node, __mutest_left, __mutest_goes_on, __mutest_result);
                }
                __mutest_result
            }
        }
    }
}
