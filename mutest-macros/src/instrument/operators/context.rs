//! What an operator knows besides the expression itself: its function, and its place in its parent.

use super::comparison::OperandPair;
use crate::instrument::syntax::{self, Precedence};
use crate::instrument::types::Types;
use mutest_protocol::declarations::Type;
use mutest_protocol::plan::PlannedString;
use mutest_protocol::value::Relation;
use proc_macro2::Span;
use std::collections::HashSet;
use syn::Expr;

/// The surroundings of an expression.
pub struct Context<'a> {
    pub types: &'a Types<'a>,
    pub place: &'a Place,
    /// The mutants that the runner has found in the file's strings.
    pub strings: &'a [PlannedString],
    /// The name of the function that the expression is in.
    pub function_name: &'a str,
    /// The body of that function, without spaces.
    pub function_text: &'a str,
    /// The names that follow a `::` in that function, such as those of variants.
    pub path_names: &'a HashSet<String>,
    /// The expression is in a `while` or a `loop`, whose end may depend on it.
    pub may_hang: bool,
    /// A `break` may be added to the nearest loop. That is not so for a `loop` which has to give a
    /// value, or must never end.
    pub loop_may_end: bool,
    pub in_closure: bool,
    pub in_const_fn: bool,
    /// The expression is part of an error, or of an error's message.
    pub in_error: bool,
    /// Two operands that are known to differ, as `a` and `b` do inside `if a != b { .. }`.
    pub unequal: Option<&'a OperandPair>,
}

/// What the parent of an expression requires of it, and does with it.
#[derive(Clone, Default)]
pub struct Place {
    /// The expression has the type `()`.
    pub is_unit: bool,
    /// The expression's temporaries end with it, as those of a condition or a statement do.
    pub is_root: bool,
    /// The expression is the operand of a cast or a minus, which changes how a literal is read.
    pub is_cast: bool,
    /// The outermost of the parentheses right around the expression.
    pub parentheses: Option<Span>,
    /// The precedence that an operator needs to stand here without parentheses.
    pub precedence: Precedence,
    /// The comparison of which the expression is an operand.
    pub comparison: Option<ComparisonOperand>,
    /// The expression is a condition whose branches give the same when its operands are equal.
    pub tie_is_harmless: bool,
    /// The node that consumes the expression, as `sum()` and `for` consume an iterator.
    pub consumer: Option<usize>,
    /// The type that is written for the expression, if any. For a closure, that of its input.
    pub expected: Type,
    /// The expression is moved or copied, and not borrowed or matched on.
    pub is_value: bool,
    pub role: Role,
    /// The operands or arguments of the same operation, as [`operand_name`] gives them.
    pub other_operands: Vec<String>,
    /// The name of the field, if the expression is a shorthand such as the `x` of `Point { x }`.
    pub shorthand: Option<String>,
}

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct ComparisonOperand {
    /// The node of the whole comparison.
    pub node: usize,
    pub relation: Relation,
    pub is_left: bool,
}

/// What is done with an expression's value.
#[derive(Clone, Default, PartialEq)]
pub enum Role {
    #[default]
    Other,
    /// The function returns it.
    Returned,
    /// It is a statement with a semicolon.
    Discarded,
    /// A `?` follows it.
    Tried,
    /// The method of this name is called on it.
    Receiver(String),
    /// It is the function that is called.
    Callee,
    /// It is assigned to or borrowed mutably, or a part of it is.
    Assigned,
    /// It is a field of a struct literal.
    Field,
    /// It is a key, to look up or to sort by.
    Key,
    /// It is an element of a tuple that is a key.
    KeyElement,
    /// It is a closure's answer about an item, as for `filter`.
    Predicate,
    /// It is compared with a constant that is large enough to be a limit.
    ComparedWithLimit,
}

impl Place {
    /// A place whose value is moved or copied.
    pub fn value(expected: Type) -> Place {
        Place {
            expected,
            is_value: true,
            ..Place::default()
        }
    }

    /// A place before a `.`, a `?` or a `[`, or after a `&`.
    pub fn tight(role: Role) -> Place {
        Place {
            precedence: Precedence::Tight,
            role,
            ..Place::default()
        }
    }

    /// The place of a branch, or of a block's last expression, when the whole stands here.
    pub fn of_result(&self) -> Place {
        let role = match self.role {
            Role::Returned | Role::Predicate => self.role.clone(),
            _ => Role::Other,
        };
        Place {
            is_unit: self.is_unit,
            role,
            ..Place::value(self.expected.clone())
        }
    }

    /// The place of `base`, when `base.field`, `base[index]` or `*base` stands here.
    pub fn of_base(&self) -> Place {
        match self.role {
            Role::Assigned => Place::tight(Role::Assigned),
            _ => Place::tight(Role::Other),
        }
    }

    /// Whether one of these methods is called on the expression.
    pub fn is_receiver_of(&self, methods: &[&str]) -> bool {
        matches!(&self.role, Role::Receiver(method) if methods.contains(&method.as_str()))
    }
}

/// The variable or the field that an operand names: `order.total` for `&order.total`.
pub fn operand_name(expr: &Expr) -> Option<String> {
    match syntax::bare(expr) {
        Expr::Reference(borrow) => operand_name(&borrow.expr),
        Expr::Unary(unary) => operand_name(&unary.expr),
        other if syntax::is_fixed_place(other) => Some(syntax::text(other)),
        _ => None,
    }
}
