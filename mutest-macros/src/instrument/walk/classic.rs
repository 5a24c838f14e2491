//! Asks the classic operators about an expression, and chooses the form of its switch.

use super::nodes::Written;
use super::Walker;
use crate::instrument::change::{Change, Width};
use crate::instrument::operators::{self, Place};
use crate::instrument::syntax::{self, Precedence};
use crate::instrument::unit::{Form, Operands};
use quote::ToTokens;
use syn::{Expr, ExprBinary, UnOp};

/// The form that a node is to have. A form that holds operands can be made only after they have
/// been walked, so until then its constructor stands for it.
enum PlannedForm {
    Ready(Form),
    FromOperands(fn(Operands) -> Form),
}

impl PlannedForm {
    fn complete(self, walked: &Expr) -> Form {
        match (self, walked) {
            (PlannedForm::Ready(form), _) => form,
            (PlannedForm::FromOperands(constructor), Expr::Binary(binary)) => {
                constructor(Operands {
                    left: binary.left.to_token_stream(),
                    operator: binary.op,
                    right: binary.right.to_token_stream(),
                })
            }
            (PlannedForm::FromOperands(_), _) => Form::Fixed,
        }
    }
}

impl Walker<'_> {
    /// Walks the parts of an expression, and moves it into a node if classic mutants need one.
    pub(super) fn mutate_classically(&mut self, expr: &mut Expr, place: &Place) {
        let changes = operators::classic(expr, &self.context(place));
        let Some(planned_form) = self.plan_form(expr, place, &changes) else {
            self.parts(expr, place, None);
            return;
        };
        let written = Written::with_operands(expr);
        // The switch of `&&` has only one copy of each side. So a mutant that needs a copy of the
        // whole expression gets a second switch around the first.
        let needs_outer_switch = changes
            .iter()
            .any(|change| change.operator == "logic" && change.width == Width::Consumer);
        let outer = needs_outer_switch.then(|| (self.reserve(), self.fork_if_possible(expr)));

        let node = self.reserve();
        self.parts(expr, place, Some(node));
        let form = planned_form.complete(expr);
        *expr = Expr::Verbatim(self.fill(node, form, &*expr));
        self.unit.nodes[node].parentheses = place.parentheses;

        let mut consumer = place.consumer;
        if let Some((outer_node, outer_form)) = outer {
            *expr = Expr::Verbatim(self.fill(outer_node, outer_form, &*expr));
            consumer = Some(outer_node);
        }
        self.propose(node, changes, &written, consumer);
    }

    /// A fork is a labelled block, through which a plain `break` or `continue` cannot pass.
    pub(super) fn fork_if_possible(&self, expr: &Expr) -> Form {
        let is_jump = |word: &str| word == "break" || word == "continue";
        if self.has_jumps && syntax::mentions(&expr.to_token_stream(), &is_jump) {
            Form::Fixed
        } else {
            Form::Fork
        }
    }

    /// The form of the expression's node, or `None` if it needs no node.
    fn plan_form(&self, expr: &Expr, place: &Place, changes: &[Change]) -> Option<PlannedForm> {
        let form = match expr {
            // These three have a node even without changes, for the sake of mutants inside them.
            Expr::Binary(binary) if !syntax::has_let(expr) => {
                return Some(self.plan_binary_form(expr, binary));
            }
            Expr::MethodCall(call) if syntax::is_consumer(call) => self.fork_if_possible(expr),
            Expr::ForLoop(for_loop) => self.fork_if_possible(&for_loop.expr),

            _ if changes.is_empty() => return None,
            // A literal takes its type from a cast only if it stands right before the `as`.
            _ if place.is_cast && syntax::looks_constant(expr) => Form::Fixed,
            Expr::Lit(_) | Expr::Break(_) | Expr::Continue(_) => Form::Choice,
            _ if is_negative_literal(expr) => Form::Choice,
            Expr::Unary(unary)
                if matches!(unary.op, UnOp::Not(_)) && syntax::assigns_on_one_path(expr) =>
            {
                Form::Fixed
            }
            // `..` and `..=` make values of different types.
            Expr::Range(_) => Form::Fixed,
            _ => self.fork_if_possible(expr),
        };
        Some(PlannedForm::Ready(form))
    }

    fn plan_binary_form(&self, expr: &Expr, binary: &ExprBinary) -> PlannedForm {
        match Precedence::of(&binary.op) {
            Precedence::Or | Precedence::And if syntax::assigns_on_one_path(expr) => {
                PlannedForm::Ready(Form::Fixed)
            }
            Precedence::Or | Precedence::And => PlannedForm::FromOperands(Form::Logic),
            Precedence::Comparison => match self.fork_if_possible(expr) {
                Form::Fork if !self.right_may_change_left(binary) => {
                    PlannedForm::FromOperands(Form::Comparison)
                }
                form => PlannedForm::Ready(form),
            },
            Precedence::Assignment if has_invisible_order(binary) => {
                PlannedForm::FromOperands(Form::Assignment)
            }
            Precedence::Assignment => PlannedForm::Ready(self.fork_if_possible(expr)),
            _ => PlannedForm::FromOperands(Form::Arithmetic),
        }
    }

    /// Whether evaluating the right operand of a comparison could change the left one. Rust
    /// copies a primitive on the left first, but the switch would only borrow it.
    fn right_may_change_left(&self, binary: &ExprBinary) -> bool {
        self.is_unsafe && syntax::is_place(&binary.left) && !syntax::makes_no_call(&binary.right)
    }
}

/// Whether it cannot show which side of `a += b` is evaluated first. Rust evaluates `b` first for
/// primitives and `a` first for other types, and the switch has to pick one order.
fn has_invisible_order(binary: &ExprBinary) -> bool {
    syntax::is_fixed_place(&binary.left)
        || (syntax::makes_no_call(&binary.left) && syntax::makes_no_call(&binary.right))
}

/// Whether the expression is such as `-128`. That is one number, since its digits alone might not
/// fit its type.
pub(super) fn is_negative_literal(expr: &Expr) -> bool {
    let Expr::Unary(unary) = expr else {
        return false;
    };
    matches!(unary.op, UnOp::Neg(_)) && matches!(*unary.expr, Expr::Lit(_))
}
