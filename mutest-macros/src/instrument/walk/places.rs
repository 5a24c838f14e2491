//! What an expression's parent tells it, for the parents that only pass things on.

use super::Walker;
use crate::instrument::operators::edit::TIGHT;
use crate::instrument::operators::pattern::Arms;
use crate::instrument::syntax;
use crate::instrument::types::field_type;
use mutest_protocol::declarations::Type;
use mutest_protocol::value::Relation;
use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, ExprLet, ExprStruct, Token};

#[derive(Clone, Default)]
pub struct Place {
    /// Its type is `()`.
    pub is_unit: bool,
    /// Its temporaries end with it.
    pub is_root: bool,
    /// It is the operand of a cast or a minus, which changes how a literal is read.
    pub is_cast: bool,
    /// The outermost of the parentheses right around it.
    pub parentheses: Option<Span>,
    /// An operator in it needs this precedence to stand without parentheses.
    pub precedence: u8,
    /// It is an operand of this comparison node, with this operator, on the left or not.
    pub comparison: Option<(usize, Relation, bool)>,
    pub tie_is_harmless: bool,
    /// The node that consumes it, as `sum()` and `for` consume an iterator.
    pub consumer: Option<usize>,
    /// The type that is written for it, if any. For a closure, that of its input.
    pub expected: Type,
    /// It is moved or copied, and not borrowed or matched on.
    pub is_value: bool,
    pub role: Role,
    /// The other operands or arguments, as text.
    pub fellows: Vec<String>,
    /// It is a field written without its name, which this is.
    pub shorthand: Option<String>,
}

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
    /// This method is called on it.
    Receiver(String),
    Callee,
    /// It is assigned to or borrowed mutably, or a part of it is.
    Assigned,
    /// It is a field of a struct literal.
    Field,
    /// It is a key, to look up or to sort by.
    Keyed,
    /// It is an element of a tuple that is a key.
    Key,
    /// It is what a closure says of an item, as for `filter`.
    Predicate,
    /// It is compared with a limit of some size.
    Limited,
}

impl Place {
    pub fn value(expected: Type) -> Place {
        Place {
            expected,
            is_value: true,
            ..Place::default()
        }
    }

    /// Before a `.`, a `?` or a `[`, or after a `&`.
    pub fn tight(role: Role) -> Place {
        Place {
            precedence: TIGHT,
            role,
            ..Place::default()
        }
    }

    /// That of a branch, or of the last expression of a block.
    pub fn result(&self) -> Place {
        let role = if matches!(self.role, Role::Returned | Role::Predicate) {
            self.role.clone()
        } else {
            Role::Other
        };
        Place {
            is_unit: self.is_unit,
            role,
            ..Place::value(self.expected.clone())
        }
    }

    /// That of the value which this place is a part of.
    pub fn whole(&self) -> Place {
        Place::tight(if self.role == Role::Assigned {
            Role::Assigned
        } else {
            Role::Other
        })
    }

    pub fn is_receiver_of(&self, methods: &[&str]) -> bool {
        matches!(&self.role, Role::Receiver(method) if methods.contains(&method.as_str()))
    }
}

/// A variable or a field as `fellows` has it, and nothing for other code.
pub fn fellow(expr: &Expr) -> Option<String> {
    match syntax::bare(expr) {
        Expr::Reference(borrow) => fellow(&borrow.expr),
        Expr::Unary(unary) => fellow(&unary.expr),
        other => syntax::is_fixed_place(other).then(|| syntax::text(other)),
    }
}

impl Walker<'_> {
    /// The arguments of a call, or the elements of a tuple or an array.
    pub(super) fn values(
        &mut self,
        all: &mut Punctuated<Expr, Token![,]>,
        expected: &[Type],
        beside: Option<String>,
        role: Role,
    ) {
        let fellows: Vec<String> = all.iter().filter_map(fellow).chain(beside).collect();
        for (index, value) in all.iter_mut().enumerate() {
            // A function that is passed by its name is no test, and gives no `bool`.
            let role = if role == Role::Predicate && !matches!(value, Expr::Closure(_)) {
                Role::Other
            } else {
                role.clone()
            };
            let expected = expected.get(index).cloned().unwrap_or_default();
            self.expr(
                value,
                Place {
                    fellows: fellows.clone(),
                    role,
                    ..Place::value(expected)
                },
            );
        }
    }

    pub(super) fn call(&mut self, call: &mut ExprCall, place: &Place) {
        let expected = match (&*call.func, self.types.function(call)) {
            (_, Some(signature)) => signature.parameters.clone(),
            (Expr::Path(path), _) if path.path.is_ident("Ok") || path.path.is_ident("Some") => {
                vec![place.expected.argument(0)]
            }
            (Expr::Path(path), _) => self
                .types
                .record(&path.path)
                .iter()
                .flat_map(|its| &its.fields)
                .map(|its| its.ty.clone())
                .collect(),
            _ => Vec::new(),
        };
        self.expr(&mut call.func, Place::tight(Role::Callee));
        self.values(&mut call.args, &expected, None, Role::Other);
    }

    pub(super) fn fields(&mut self, literal: &mut ExprStruct) {
        let record = self.types.record(&literal.path);
        for field in &mut literal.fields {
            let name = syntax::text(&field.member);
            let shorthand = field.colon_token.is_none().then(|| name.clone());
            let place = Place {
                role: Role::Field,
                shorthand,
                ..Place::value(field_type(record, &name))
            };
            self.under(&field.attrs, |this| this.expr(&mut field.expr, place));
            if matches!(field.expr, Expr::Verbatim(_)) {
                field.colon_token.get_or_insert_with(Default::default);
            }
        }
        literal
            .rest
            .iter_mut()
            .for_each(|base| self.expr(base, Place::default()));
    }

    pub(super) fn assignment(&mut self, assign: &mut syn::ExprAssign) {
        let (expected, fellows) = (
            self.types.of(&assign.left),
            fellow(&assign.left).into_iter().collect(),
        );
        // What takes a value apart is a pattern, though it is written as an expression.
        let guesses = self.around.guesses && syntax::is_place(&assign.left);
        self.inside(
            |around| around.guesses = guesses,
            |this| this.expr(&mut assign.left, Place::tight(Role::Assigned)),
        );
        self.expr(
            &mut assign.right,
            Place {
                fellows,
                ..Place::value(expected)
            },
        );
    }

    pub(super) fn tested(&mut self, test: &mut ExprLet) {
        let (pattern, of) = ((*test.pat).clone(), self.types.of(&test.expr));
        self.refutable(
            &mut test.pat,
            Arms::of_test(&pattern, &self.types).changes(0),
        );
        self.expr(
            &mut test.expr,
            Place {
                precedence: 3,
                ..Place::default()
            },
        );
        self.types.bind(&pattern, &of);
    }

    /// Runs `visit`, and then forgets the variables that it brought into scope.
    pub(super) fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let count = self.types.variables.len();
        visit(self);
        self.types.variables.truncate(count);
    }
}
