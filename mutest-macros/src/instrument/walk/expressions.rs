//! Walks an expression, and tells each of its parts the place in which that part stands.

use super::classic::is_negative_literal;
use super::{lookalikes, Walker};
use crate::instrument::operators::{operand_name, ComparisonOperand, Place, Role};
use crate::instrument::syntax::{self, Precedence};
use crate::instrument::unit::Form;
use mutest_protocol::declarations::Type;
use mutest_protocol::value::Relation;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprBinary, Stmt, UnOp};

/// These methods move their receiver, which is then no longer there for a mutant to use.
const MOVING_METHODS: [&str; 4] = ["into_iter", "into", "unwrap", "expect"];

/// A number up to this one is a count such as "none" or "a pair". A larger number is a limit.
const LARGEST_SMALL_COUNT: f64 = 3.0;

/// One of the two operands of a binary operator.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

impl Walker<'_> {
    /// Proposes the mutants of an expression and of all its parts, and leaves holes for them.
    pub(super) fn expr(&mut self, expr: &mut Expr, place: Place) {
        let has_attributes = syntax::attributes(expr).is_some_and(|all| !all.is_empty());
        if has_attributes || self.is_ignored(expr) {
            self.has_capacity_hint |= self.is_capacity_hint(expr);
            return;
        }
        let is_logging = self.is_logging(expr);
        self.counted_apart_if(lookalikes::looks_ignored(expr), |this| {
            this.in_logging_if(is_logging, |this| this.mutate(expr, place));
        });
    }

    fn mutate(&mut self, expr: &mut Expr, place: Place) {
        let evaluated = super::rejected::has_constant_operand(expr).then(|| expr.clone());
        let first_mutant = self.unit.mutants.len();
        if place.is_value || place.is_receiver_of(&MOVING_METHODS) {
            self.types.consume(expr);
        }
        self.mutate_speculatively(expr, &place, |this, expr| {
            this.mutate_classically(expr, &place)
        });
        if let Some(written) = evaluated {
            let ty = self.type_at(&place, &written);
            super::rejected::mark(&written, &ty, &mut self.unit.mutants[first_mutant..]);
        }
    }

    /// Walks what is inside an expression. `node` is the expression's own node, if it has one.
    pub(super) fn parts(&mut self, expr: &mut Expr, place: &Place, node: Option<usize>) {
        if is_negative_literal(expr) {
            return;
        }
        match expr {
            Expr::Array(array) => self.array(array),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Async(block) => self.async_block(&mut block.block),
            Expr::Await(awaited) => self.expr(&mut awaited.base, tight_value()),
            Expr::Binary(binary) => self.operands(binary, node),
            Expr::Block(block) => self.block_expression(&mut block.block, place),
            Expr::Call(call) => self.call(call, place),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Closure(closure) => self.scoped(|this| this.closure(closure, place)),
            Expr::Field(access) => self.expr(&mut access.base, place.of_base()),
            Expr::ForLoop(for_loop) => self.scoped(|this| this.for_loop(for_loop, node)),
            Expr::If(branch) => self.if_else(branch, place),
            Expr::Index(index) => {
                self.expr(&mut index.expr, place.of_base());
                self.expr(&mut index.index, Place::value(Type::default()));
            }
            Expr::Let(test) => self.let_condition(test),
            Expr::Loop(endless) => self.endless_loop(endless, place),
            Expr::Macro(call) => self.macro_call(&mut call.mac),
            Expr::Match(choice) => self.match_arms(choice, place),
            Expr::MethodCall(call) => self.method_call(call, place, node),
            Expr::Paren(parenthesised) => self.parenthesised(parenthesised, place),
            Expr::Range(range) => self.range(range),
            Expr::Reference(borrow) => self.borrow(borrow, place),
            // The length of `[value; length]` is evaluated at compile time.
            Expr::Repeat(array) => self.expr(&mut array.expr, Place::default()),
            Expr::Return(returning) => self.returning(returning),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Try(tried) => self.tried(tried),
            Expr::Tuple(tuple) => self.tuple(tuple, place),
            Expr::Unary(unary) => self.unary(unary, place),
            Expr::Unsafe(block) => self.block_expression(&mut block.block, place),
            Expr::While(while_loop) => self.while_loop(while_loop),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn operands(&mut self, binary: &mut ExprBinary, node: Option<usize>) {
        let left_place = operand_place(binary, Side::Left, node);
        let right_place = operand_place(binary, Side::Right, node);
        match Precedence::of(&binary.op) {
            // Only a chain of `let`s has no node, and each of its links is a condition by itself.
            Precedence::And if node.is_none() => {
                self.condition(&mut binary.left, left_place);
                self.condition(&mut binary.right, right_place);
            }
            Precedence::And | Precedence::Or => {
                self.expr(&mut binary.left, left_place);
                self.with_marker(&mut binary.right, |this, right| {
                    this.expr(right, right_place)
                });
            }
            _ => {
                self.expr(&mut binary.left, left_place);
                self.expr(&mut binary.right, right_place);
            }
        }
    }

    fn assignment(&mut self, assignment: &mut syn::ExprAssign) {
        let value_place = Place {
            other_operands: operand_name(&assignment.left).into_iter().collect(),
            ..Place::value(self.types.of(&assignment.left))
        };
        // The left side of `(a, b) = pair` is a pattern, though it is written as an expression.
        let is_pattern = !syntax::is_place(&assignment.left);
        self.inside(
            |around| around.speculates &= !is_pattern,
            |this| this.expr(&mut assignment.left, Place::tight(Role::Assigned)),
        );
        self.expr(&mut assignment.right, value_place);
    }

    fn unary(&mut self, unary: &mut syn::ExprUnary, place: &Place) {
        let operand_place = if matches!(unary.op, UnOp::Deref(_)) {
            Place {
                is_cast: place.is_cast,
                other_operands: place.other_operands.clone(),
                ..place.of_base()
            }
        } else {
            // `-(128)` is one number, just as `-128` is.
            let is_number =
                matches!(unary.op, UnOp::Neg(_)) && syntax::number(&unary.expr).is_some();
            Place {
                is_cast: place.is_cast || is_number,
                ..tight_value()
            }
        };
        self.expr(&mut unary.expr, operand_place);
    }

    fn cast(&mut self, cast: &mut syn::ExprCast) {
        let place = Place {
            is_cast: true,
            ..tight_value()
        };
        self.expr(&mut cast.expr, place);
    }

    fn parenthesised(&mut self, parenthesised: &mut syn::ExprParen, place: &Place) {
        let outermost = place
            .parentheses
            .unwrap_or(parenthesised.paren_token.span.join());
        let inner_place = Place {
            precedence: Precedence::Assignment,
            parentheses: Some(outermost),
            ..place.clone()
        };
        self.expr(&mut parenthesised.expr, inner_place);
    }

    fn borrow(&mut self, borrow: &mut syn::ExprReference, place: &Place) {
        let is_mutable = borrow.mutability.is_some();
        let role = if is_mutable {
            Role::Assigned
        } else if place.role == Role::Key {
            Role::Key
        } else {
            Role::Other
        };
        let inner_place = Place {
            other_operands: place.other_operands.clone(),
            ..Place::tight(role)
        };
        // rustc promotes `&1` to a static, which it could not do with a switch in it.
        let is_promoted = !is_mutable && syntax::looks_constant(&borrow.expr);
        self.without_switches_if(is_promoted, |this| this.expr(&mut borrow.expr, inner_place));
    }

    fn range(&mut self, range: &mut syn::ExprRange) {
        let ends = range.start.iter().chain(&range.end);
        let place = Place {
            precedence: Precedence::Or,
            other_operands: ends.filter_map(|end| operand_name(end)).collect(),
            ..Place::value(Type::default())
        };
        for end in range.start.iter_mut().chain(&mut range.end) {
            self.expr(end, place.clone());
        }
    }

    /// The operand of `?`, which is an `Option` in a function that returns one.
    fn tried(&mut self, tried: &mut syn::ExprTry) {
        let returns_option = self.types.returned.name == "Option";
        let place = Place {
            expected: Type::named(if returns_option { "Option" } else { "Result" }),
            is_value: true,
            ..Place::tight(Role::Tried)
        };
        self.expr(&mut tried.expr, place);
    }

    fn returning(&mut self, returning: &mut syn::ExprReturn) {
        let Some(value) = &mut returning.expr else {
            return;
        };
        self.expr(value, self.returned_place());
        if !self.around.in_closure {
            **value = Expr::Verbatim(self.wrap(Form::Returned, &*value));
        }
    }

    fn block_expression(&mut self, block: &mut Block, place: &Place) {
        // In `{ 1 } as u8` the literal takes its type from the cast.
        let is_cast_literal = place.is_cast
            && matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if syntax::looks_constant(tail));
        self.without_switches_if(is_cast_literal, |this| this.block(block, place));
    }

    /// As in a closure, a `return` in an `async` block does not leave the function.
    fn async_block(&mut self, block: &mut Block) {
        self.inside(
            |around| around.in_closure = true,
            |this| this.branch(block, &Place::default()),
        );
    }
}

/// The place of a value after a prefix operator, or before `as` or `.await`.
fn tight_value() -> Place {
    Place {
        precedence: Precedence::Tight,
        ..Place::value(Type::default())
    }
}

/// The place of one operand of a binary operation, whose own node is `node`.
fn operand_place(binary: &ExprBinary, side: Side, node: Option<usize>) -> Place {
    let precedence = Precedence::of(&binary.op);
    let is_left = side == Side::Left;
    let operands = [&binary.left, &binary.right].into_iter();
    let mut place = Place {
        // Operators group from the left, so one of the same precedence on the right needs parentheses.
        precedence: if is_left {
            precedence
        } else {
            precedence.tighter()
        },
        other_operands: operands
            .filter_map(|operand| operand_name(operand))
            .collect(),
        ..Place::value(Type::default())
    };
    match precedence {
        Precedence::Assignment => {
            place.precedence = Precedence::Assignment;
            if is_left {
                place.is_value = false;
                place.role = Role::Assigned;
            }
        }
        Precedence::Or | Precedence::And => place.is_root = true,
        Precedence::Comparison => {
            place.is_value = false;
            if is_limit(&binary.right) {
                place.role = Role::ComparedWithLimit;
            }
            if let (Some(node), Some(relation)) = (node, Relation::of(&syntax::text(binary.op))) {
                place.comparison = Some(ComparisonOperand {
                    node,
                    relation,
                    is_left,
                });
            }
        }
        _ => {}
    }
    place
}

fn is_limit(expr: &Expr) -> bool {
    syntax::looks_constant(expr)
        && syntax::number(expr).is_none_or(|number| number > LARGEST_SMALL_COUNT)
}

/// syn walks the kinds of syntax that need no care of their own, and calls back for their parts.
impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr, Place::default());
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block, &Place::default());
    }

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        self.pattern(pattern);
    }

    // Types, paths and attributes hold only expressions that are evaluated at compile time.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
