//! Walks the code that branches: conditions, `if`, `match` and loops.

use super::ignored::tests_configuration;
use super::nodes::{as_statement, Written};
use super::{lookalikes, Walker};
use crate::instrument::change::Change;
use crate::instrument::operators::comparison::{self, OperandPair};
use crate::instrument::operators::pattern::{self, Arms};
use crate::instrument::operators::{arm, condition, failure, state, statement, Place};
use crate::instrument::syntax;
use crate::instrument::unit::Form;
use mutest_protocol::declarations::Type;
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use syn::{Arm, BinOp, Block, Expr, ExprIf, ExprMatch, Pat};

/// The changes to a match arm that depend on the other arms.
struct ArmChanges {
    deletion: Option<Change>,
    of_pattern: Vec<Change>,
}

impl Walker<'_> {
    /// Walks the condition of an `if`, a `while` or a guard, and proposes to make it constant.
    pub(super) fn condition(&mut self, condition: &mut Expr, place: Place) {
        if tests_configuration(condition) {
            self.expr(condition, Place::default());
            return;
        }
        let place = Place {
            is_root: true,
            is_value: true,
            ..place
        };
        self.with_marker(condition, |this, condition| {
            if syntax::has_let(condition) || this.is_ignored(condition) {
                this.expr(condition, place);
                return;
            }
            let changes = condition::changes(condition);
            let written = Written::of(syntax::bare(condition));
            let form = if syntax::assigns_on_one_path(condition) {
                Form::Fixed
            } else {
                Form::Choice
            };
            this.expr(condition, place);
            let hole = this.wrap_and_propose(form, &*condition, &written, changes);
            *condition = Expr::Verbatim(hole);
        });
    }

    /// Walks a block that runs on some paths only.
    pub(super) fn branch(&mut self, block: &mut Block, place: &Place) {
        self.in_branch(&block.to_token_stream(), |this| this.block(block, place));
    }

    pub(super) fn if_else(&mut self, branch: &mut ExprIf, place: &Place) {
        let only_logs = self.only_chooses_logging(branch);
        let is_named_like_logging = lookalikes::looks_like_logging(branch);
        if only_logs && is_named_like_logging {
            return;
        }
        // In `if let Err(_) = save(order) { .. }`, the condition does the work.
        let is_logging = only_logs && !syntax::has_let(&branch.cond);
        self.counted_apart_if(is_named_like_logging, |this| {
            this.in_logging_if(is_logging, |this| {
                this.condition_and_branches(branch, place)
            });
        });
    }

    fn condition_and_branches(&mut self, branch: &mut ExprIf, place: &Place) {
        let condition_place = Place {
            tie_is_harmless: comparison::tie_is_harmless(branch),
            ..Place::default()
        };
        let branch_place = Place {
            is_unit: place.is_unit || branch.else_branch.is_none(),
            ..place.of_result()
        };
        let unequal = match syntax::bare(&branch.cond) {
            Expr::Binary(binary) if matches!(binary.op, BinOp::Ne(_)) => {
                Some(OperandPair::of(binary))
            }
            _ => None,
        };
        self.scoped(|this| {
            this.condition(&mut branch.cond, condition_place);
            this.inside(
                |around| around.unequal = unequal,
                |this| this.branch(&mut branch.then_branch, &branch_place),
            );
        });
        let Some((_, otherwise)) = &mut branch.else_branch else {
            return;
        };
        match &mut **otherwise {
            Expr::Block(otherwise) => self.branch(&mut otherwise.block, &branch_place),
            Expr::If(next) => self.if_else(next, place),
            _ => {}
        }
    }

    /// `node` is the loop's own node, which consumes the iterator.
    pub(super) fn for_loop(&mut self, for_loop: &mut syn::ExprForLoop, node: Option<usize>) {
        let item_type = self.types.item(&self.types.of(&for_loop.expr));
        let iterator_place = Place {
            consumer: node,
            ..Place::value(Type::default())
        };
        self.expr(&mut for_loop.expr, iterator_place);
        self.types.bind(&for_loop.pat, &item_type);
        self.inside(
            |around| around.loop_may_end = true,
            |this| this.loop_body(&mut for_loop.body),
        );
    }

    pub(super) fn while_loop(&mut self, while_loop: &mut syn::ExprWhile) {
        let visit = |this: &mut Self| {
            this.condition(&mut while_loop.cond, Place::default());
            this.around.loop_may_end = true;
            this.loop_body(&mut while_loop.body);
        };
        self.inside(|around| around.may_hang = true, |this| this.scoped(visit));
    }

    pub(super) fn endless_loop(&mut self, endless: &mut syn::ExprLoop, place: &Place) {
        self.inside(
            |around| {
                around.may_hang = true;
                // A `break` without a value would give the loop the type `()`.
                around.loop_may_end = place.is_unit;
            },
            |this| this.loop_body(&mut endless.body),
        );
    }

    fn loop_body(&mut self, body: &mut Block) {
        let place = Place {
            is_unit: true,
            ..Place::default()
        };
        self.branch(body, &place);
        let start = self.wrap(Form::LoopStart, TokenStream::new());
        body.stmts.insert(0, as_statement(start));
    }

    pub(super) fn match_arms(&mut self, choice: &mut ExprMatch, place: &Place) {
        let value_type = self.types.of(&choice.expr);
        self.expr(&mut choice.expr, Place::default());
        choice.arms.retain(|arm| self.is_compiled(&arm.attrs));
        let all_changes = self.changes_of_arms(&choice.arms);

        let mut unguarded_patterns: Vec<Pat> = Vec::new();
        for (arm, changes) in choice.arms.iter_mut().zip(all_changes) {
            let unguarded_pattern = arm.guard.is_none().then(|| arm.pat.clone());
            // Only a range needs the earlier patterns, and copying them for every arm would be slow.
            let has_range = syntax::text(&arm.pat).contains("..");
            let earlier_patterns = if has_range {
                unguarded_patterns.clone()
            } else {
                Vec::new()
            };
            self.with_attributes(&arm.attrs.clone(), |this| {
                let visit = |this: &mut Self| {
                    this.types.bind(&arm.pat, &value_type);
                    this.arm(arm, changes, place);
                };
                this.inside(
                    |around| around.earlier_patterns = earlier_patterns,
                    |this| this.scoped(visit),
                );
            });
            unguarded_patterns.extend(unguarded_pattern);
        }
    }

    fn changes_of_arms(&self, arms: &[Arm]) -> Vec<ArmChanges> {
        let fallback = arm::fallback(arms);
        let patterns = self
            .around
            .speculates
            .then(|| Arms::of_match(arms, &self.types));
        let mut all_changes = Vec::new();
        for (index, arm) in arms.iter().enumerate() {
            let mut changes = ArmChanges {
                deletion: fallback
                    .as_deref()
                    .and_then(|fallback| arm::deletion(arm, fallback)),
                of_pattern: Vec::new(),
            };
            if let Some(patterns) = &patterns {
                changes.of_pattern = patterns.changes(index);
                if changes.deletion.is_none() {
                    changes.deletion = pattern::arm_deletion(arms, index);
                }
                if changes.deletion.is_none() && patterns.is_special_case(index) {
                    changes.deletion = Some(state::special_case_deletion(arm));
                }
            }
            all_changes.push(changes);
        }
        all_changes
    }

    fn arm(&mut self, arm: &mut Arm, changes: ArmChanges, match_place: &Place) {
        let failure_change = failure::arm(arm);
        let written_pattern = Written::of(&arm.pat);
        let written_arm = arm.to_token_stream();
        self.refutable_pattern(&mut arm.pat, changes.of_pattern);
        self.in_branch(&written_arm, |this| {
            this.around.earlier_patterns.clear();
            if let Some((_, guard)) = &mut arm.guard {
                this.condition(guard, Place::default());
            }
            this.with_marker(&mut arm.body, |this, body| {
                this.arm_body(body, failure_change, match_place);
            });
            // The switch deletes the arm by giving it a guard that fails.
            if let Some(deletion) = changes.deletion {
                let no_code = TokenStream::new();
                let guard =
                    this.wrap_and_propose(Form::Guard, no_code, &written_pattern, vec![deletion]);
                let pattern = &arm.pat;
                arm.pat = Pat::Verbatim(quote!(#pattern #guard));
            }
        });
        // A block needs no comma after it, but the switch that takes its place does.
        arm.comma.get_or_insert_with(Default::default);
    }

    fn arm_body(&mut self, body: &mut Expr, failure_change: Option<Change>, match_place: &Place) {
        let written = Written::of(&*body);
        let mut deletion = None;
        if match_place.is_unit {
            deletion = self.deletion(&statement::Statement {
                expr: body,
                written: body.to_token_stream(),
                stub: "{}",
                may_finish: true,
                uninitialised: &self.uninitialised,
            });
        }
        let place = Place {
            is_root: true,
            ..match_place.of_result()
        };
        self.deletable_expr(body, deletion, place);
        if let Some(hole) = self.wrap_speculatively(Form::Choice, &*body, &written, failure_change)
        {
            *body = Expr::Verbatim(hole);
        }
    }
}
