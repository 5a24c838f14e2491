//! Writes the switches of binary operators. Each operand is written once and all variants share
//! it, so a long chain such as `a + b + c + d` grows only in step with its length.

use super::Writer;
use crate::instrument::inspect::shown_value;
use crate::instrument::operators::arithmetic::counterpart;
use crate::instrument::syntax;
use crate::instrument::unit::Operands;
use mutest_protocol::listing::{Probe, Sides};
use mutest_protocol::value::{Operator, Relation};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// The two variables to which a switch binds the operands.
///
/// They and the operators between them have the span of the user's expression, so that a panic or
/// a `#[track_caller]` function reports the same location as before.
struct Bindings {
    left: Ident,
    right: Ident,
    borrowed: Borrowed,
    span: Span,
}

/// Which of the variables hold a reference to their operand, and not the operand itself.
#[derive(Clone, Copy, PartialEq)]
enum Borrowed {
    Neither,
    Left,
    Both,
}

impl Bindings {
    /// Applies an operator to the variables, as in `*__mutest_left += __mutest_right`.
    fn apply(&self, operator: &str) -> TokenStream {
        let span = self.span;
        let left = &self.left;
        let right = &self.right;
        let signs: TokenStream = operator.parse().unwrap_or_default();
        let signs = signs.into_iter().map(|mut sign| {
            sign.set_span(span);
            sign
        });
        match self.borrowed {
            Borrowed::Neither => quote_spanned!(span=> #left #(#signs)* #right),
            Borrowed::Left => quote_spanned!(span=> *#left #(#signs)* #right),
            Borrowed::Both => quote_spanned!(span=> *#left #(#signs)* *#right),
        }
    }
}

impl Writer<'_> {
    fn bindings(&self, node: usize, borrowed: Borrowed) -> Bindings {
        let span = self.unit.nodes[node].panic_span();
        Bindings {
            left: Ident::new("__mutest_left", span),
            right: Ident::new("__mutest_right", span),
            borrowed,
            span,
        }
    }

    /// The switch of `a + b`, which takes both operands by value.
    pub(super) fn arithmetic(&self, node: usize, operands: &Operands, span: Span) -> TokenStream {
        let bindings = self.bindings(node, Borrowed::Neither);
        let Bindings { left, right, .. } = &bindings;
        let left_code = self.with_switches(&operands.left);
        let right_code = self.with_switches(&operands.right);
        let pattern = quote!((#left, #right));
        let operation = self.operator_choice(node, operands, &bindings, span);
        quote_spanned!(span=> match ((#left_code), (#right_code)) { #pattern => #operation })
    }

    /// The switch of `a += b`. It evaluates `b` first, as Rust does for primitive types.
    pub(super) fn assignment(&self, node: usize, operands: &Operands, span: Span) -> TokenStream {
        let bindings = self.bindings(node, Borrowed::Left);
        let Bindings { left, right, .. } = &bindings;
        let left_code = self.with_switches(&operands.left);
        let right_code = self.with_switches(&operands.right);
        let pattern = quote!((#right, #left));
        let operation = self.operator_choice(node, operands, &bindings, span);
        quote_spanned!(span=> match ((#right_code), &mut (#left_code)) { #pattern => #operation })
    }

    /// Applies the original arithmetic operator or its counterpart to the bound operands. One call
    /// of the runtime both shows the operands and says whether the mutant is on.
    fn operator_choice(
        &self,
        node: usize,
        operands: &Operands,
        bindings: &Bindings,
        span: Span,
    ) -> TokenStream {
        let Bindings { left, right, .. } = bindings;
        let operator = syntax::text(operands.operator);
        let other_operator = counterpart(&operator).unwrap_or_default();
        let operator_names = [&operator, other_operator]
            .into_iter()
            .filter_map(runtime_name);

        let is_assignment = bindings.borrowed == Borrowed::Left;
        let shown_left = if is_assignment {
            quote!(&*#left)
        } else {
            quote!(&#left)
        };
        let original = bindings.apply(&operator);
        let edited = if is_assignment {
            bindings.apply(&format!("{other_operator}="))
        } else {
            bindings.apply(other_operator)
        };
        let mutants = self.mutants_at(node).iter();
        let edits = mutants.map(|mutant| self.named_if_unchecked(mutant.switch, edited.clone()));
        let gate = self.gate(node, span);
        quote_spanned! {span=>
            match (if #gate {
                ::__mutest::switch::arithmetic(
                    &__MUTEST,
                    #node,
                    [#(::__mutest::switch::Operator::#operator_names),*],
                    #shown_left,
                    &#right
                ) != 0
            } else {
                false
            }) {
                false => #original,
                #(true => #edits,)*
                _ => ::__mutest::switch::no_such_variant(),
            }
        }
    }

    /// The switch of `a < b`, which borrows both operands as the operator does. A mutant that
    /// replaces the comparison by a constant leaves before the operands are evaluated.
    pub(super) fn comparison(&self, node: usize, operands: &Operands, span: Span) -> TokenStream {
        let bindings = self.bindings(node, Borrowed::Both);
        let mut constant_arms = Vec::new();
        let mut relation_arms = Vec::new();
        for mutant in self.mutants_at(node) {
            let variant = mutant.switch.variant;
            let Probe::Comparison(_, relation) = mutant.proposal.change.probe else {
                continue;
            };
            if let Relation::Always(value) = relation {
                constant_arms.push(quote_spanned!(span=> #variant => break '__mutest_fork #value,));
            } else {
                let edit = self.named_if_unchecked(mutant.switch, bindings.apply(relation.code()));
                relation_arms.push(quote_spanned!(span=> #variant => #edit,));
            }
        }
        let Bindings { left, right, .. } = &bindings;
        let left_code = self.with_switches(&operands.left);
        let right_code = self.with_switches(&operands.right);
        let operator = syntax::text(operands.operator);
        let original = bindings.apply(&operator);
        let inspection = inspect_operands(node, &operator, &bindings, span);
        let active_variant = self.active_variant(node, span);
        quote_spanned! {span=>
            '__mutest_fork: {
                let __mutest_variant = #active_variant;
                match __mutest_variant { #(#constant_arms)* _ => {} };
                match (&(#left_code), &(#right_code)) {
                    (#left, #right) => match __mutest_variant {
                        0 => #original,
                        #(#relation_arms)*
                        _ => {
                            #inspection
                            ::__mutest::switch::compared(&__MUTEST, #node, #left, #right, #original)
                        }
                    }
                }
            }
        }
    }

    /// The switch of `a && b` or `a || b`. Each side of these operators already drops its own
    /// temporaries, so plain branches will do.
    pub(super) fn logic(&self, node: usize, operands: &Operands, span: Span) -> TokenStream {
        let left = self.with_switches(&operands.left);
        let right = self.with_switches(&operands.right);
        // The right side is evaluated if the left has this value: `true` for `&&`.
        let needs_right = matches!(operands.operator, syn::BinOp::And(_));
        let is_swapped = self.logic_mutant_is_on(node, Sides::Both, span);
        let only_left = self.logic_mutant_is_on(node, Sides::Left, span);
        let only_right = self.logic_mutant_is_on(node, Sides::Right, span);
        let active_variant = self.active_variant(node, span);
        quote_spanned! {span=>
            {
                let __mutest_variant = #active_variant;
                let __mutest_left = if #only_right { #needs_right } else { (#left) };
                let __mutest_goes_on = !#only_left && (__mutest_left == #needs_right) != #is_swapped;
                let __mutest_result = if __mutest_goes_on { (#right) } else { __mutest_left };
                if __mutest_variant == ::__mutest::switch::WATCHED {
                    ::__mutest::switch::decided(
                        &__MUTEST, #node, __mutest_left, __mutest_goes_on, __mutest_result
                    );
                }
                __mutest_result
            }
        }
    }

    /// An expression that says whether the mutant which keeps these sides is on. The mutant that
    /// keeps both sides exchanges `&&` and `||`.
    fn logic_mutant_is_on(&self, node: usize, sides: Sides, span: Span) -> TokenStream {
        for mutant in self.mutants_at(node) {
            if matches!(mutant.proposal.change.probe, Probe::Logic { kept, .. } if kept == sides) {
                let variant = mutant.switch.variant;
                return quote_spanned!(span=> (__mutest_variant == #variant));
            }
        }
        quote!(false)
    }
}

/// The name of the variant of the runtime's `Operator` for a sign such as `+`.
fn runtime_name(sign: &str) -> Option<Ident> {
    let name = format!("{:?}", Operator::of(sign)?);
    Some(format_ident!("{name}"))
}

/// The statement that shows a comparison's operands, and whether they are equal, to the pass that
/// explains survivors.
fn inspect_operands(node: usize, operator: &str, bindings: &Bindings, span: Span) -> TokenStream {
    // The operands are sure to implement only the trait that the user's operator needs.
    let is_equal = if operator.contains(['<', '>']) {
        let at_most = bindings.apply("<=");
        let at_least = bindings.apply(">=");
        quote!((#at_most) && (#at_least))
    } else {
        let equal = bindings.apply("==");
        quote!((#equal))
    };
    let left = shown_value(&bindings.left, span);
    let right = shown_value(&bindings.right, span);
    quote_spanned! {span=>
        if ::__mutest::switch::inspect::is_on() {
            ::__mutest::switch::inspect::compared(&__MUTEST, #node, [#left, #right], #is_equal);
        }
    }
}
