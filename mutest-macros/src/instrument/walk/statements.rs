//! Walks blocks and their statements, and proposes to delete statements.

use super::nodes::{as_statement, Written};
use super::Walker;
use crate::instrument::change::Change;
use crate::instrument::operators::{statement, string, Place, Role};
use crate::instrument::syntax;
use crate::instrument::unit::Form;
use quote::ToTokens;
use syn::{Block, Expr, ExprMacro, Item, Stmt};

/// Where a statement stands in its block. Items do not count.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    BeforeLast,
    LastOfInnerBlock,
    LastOfBody,
}

impl Walker<'_> {
    /// Walks the block that is the body of the function.
    pub(super) fn outermost_block(&mut self, body: &mut Block, place: &Place) {
        self.remove_uncompiled_statements(body);
        for statement in &mut body.stmts {
            // syn takes a macro with braces for an item, but such a macro may give statements.
            let is_item = matches!(statement, Stmt::Item(item) if !matches!(item, Item::Macro(_)));
            if is_item {
                *statement = as_statement(self.wrap(Form::Item, &*statement));
            }
        }
        self.statements(body, place, Position::LastOfBody);
    }

    pub(super) fn block(&mut self, block: &mut Block, place: &Place) {
        self.remove_uncompiled_statements(block);
        self.scoped(|this| this.statements(block, place, Position::LastOfInnerBlock));
    }

    fn remove_uncompiled_statements(&mut self, block: &mut Block) {
        block.stmts.retain_mut(|statement| {
            let attributes = syntax::statement_attributes(statement);
            attributes.is_none_or(|attributes| self.is_compiled(attributes))
        });
    }

    /// Walks each statement, and moves it into a marker.
    fn statements(&mut self, block: &mut Block, block_place: &Place, last_position: Position) {
        let mut exchanges = self.find_exchanges(block);
        let last = block
            .stmts
            .iter()
            .rposition(|statement| !matches!(statement, Stmt::Item(_)));
        for index in 0..block.stmts.len() {
            exchanges.extend(self.plan_steps(&mut block.stmts, index));
            let statement = &mut block.stmts[index];
            let Some(attributes) = syntax::statement_attributes(statement).cloned() else {
                continue;
            };
            if self.is_logging_statement(statement) {
                exchanges.retain(|exchange| !exchange.moves(index));
            }
            let position = if Some(index) == last {
                last_position
            } else {
                Position::BeforeLast
            };
            self.with_attributes(&attributes, |this| {
                let marker = this.reserve();
                this.inside(
                    |around| around.marker = marker,
                    |this| this.statement(statement, position, block_place),
                );
                *statement = as_statement(this.fill(marker, Form::StatementMarker, &*statement));
            });
        }
        self.propose_exchanges(block, exchanges);
    }

    fn statement(&mut self, statement: &mut Stmt, position: Position, block_place: &Place) {
        let written = statement.to_token_stream();
        // The attributes that are left, such as lints and a `cfg` that holds, have no effect, and
        // may not stand on a switch.
        if let Some(attributes) = syntax::statement_attributes(statement) {
            attributes.clear();
        }
        turn_macro_into_expression(statement);
        let (expr, semicolon) = match statement {
            Stmt::Expr(expr, semicolon) => (expr, semicolon),
            Stmt::Local(local) => return self.local(local),
            Stmt::Macro(_) => return self.macro_statement(statement),
            Stmt::Item(_) => return,
        };

        let is_last = position != Position::BeforeLast;
        let is_tail = is_last && semicolon.is_none();
        let place = if is_tail {
            block_place.of_result()
        } else {
            statement_place(*semicolon)
        };
        let is_value_unused = place.is_unit || semicolon.is_some();
        let is_final_return = position == Position::LastOfBody && matches!(expr, Expr::Return(_));
        let mut deletion = None;
        if is_value_unused && !is_final_return {
            deletion = self.deletion(&statement::Statement {
                expr,
                written: written.clone(),
                stub: "",
                may_finish: block_place.is_unit || !is_last,
                uninitialised: &self.uninitialised,
            });
        }
        self.deletable_expr(expr, deletion, place);
        self.change_exit(expr, &written);

        if is_tail && position == Position::LastOfBody {
            *expr = Expr::Verbatim(self.wrap(Form::Returned, &*expr));
        } else if !is_tail && matches!(expr, Expr::Verbatim(_)) {
            // An `if` or a loop needs no semicolon, but the switch that takes its place does.
            semicolon.get_or_insert_with(Default::default);
        }
    }

    /// Walks a macro with braces and no semicolon. It may give statements, so no switch fits it.
    fn macro_statement(&mut self, statement: &mut Stmt) {
        let Stmt::Macro(call) = statement else {
            return;
        };
        let changes = string::in_macro(&call.mac, &self.plan.strings);
        let written = Written::of(&call.mac);
        self.macro_call(&mut call.mac);
        if !changes.is_empty() {
            let hole = self.wrap_and_propose(Form::Fixed, &*statement, &written, changes);
            *statement = as_statement(hole);
        }
    }

    /// The change that deletes a statement, or the body of a match arm.
    pub(super) fn deletion(&self, statement: &statement::Statement<'_>) -> Option<Change> {
        let change = statement::deletion(statement)?;
        (!self.is_ignored(statement.expr)).then_some(change)
    }

    /// Walks an expression, and gives it one more switch for its deletion if it has one.
    pub(super) fn deletable_expr(
        &mut self,
        expr: &mut Expr,
        deletion: Option<Change>,
        place: Place,
    ) {
        let Some(deletion) = deletion else {
            self.expr(expr, place);
            return;
        };
        let form = if place.is_root {
            Form::Statement
        } else {
            self.fork_if_possible(expr)
        };
        let written = Written::of(&*expr);
        self.in_logging_if(self.is_logging(expr), |this| {
            this.expr(expr, place);
            *expr = Expr::Verbatim(this.wrap_and_propose(form, &*expr, &written, vec![deletion]));
        });
    }
}

/// The place of an expression that is a statement. Without a semicolon its type must be `()`.
fn statement_place(semicolon: Option<syn::Token![;]>) -> Place {
    let mut place = Place {
        is_root: true,
        ..Place::default()
    };
    match semicolon {
        Some(_) => place.role = Role::Discarded,
        None => place.is_unit = true,
    }
    place
}

/// Turns a statement such as `println!();` into an expression with a semicolon, so that it can be
/// deleted as others can.
fn turn_macro_into_expression(statement: &mut Stmt) {
    let Stmt::Macro(call) = statement else {
        return;
    };
    if call.semi_token.is_some() {
        let expr = Expr::Macro(ExprMacro {
            attrs: Vec::new(),
            mac: call.mac.clone(),
        });
        *statement = Stmt::Expr(expr, call.semi_token);
    }
}
