//! What an expression's parent tells it, for the parents that only pass things on.

use super::Walker;
use crate::instrument::operators::pattern::Arms;
use crate::instrument::operators::{operand_name, Place, Role};
use crate::instrument::syntax::{self, Precedence};
use crate::instrument::types::field_type;
use mutest_protocol::declarations::Type;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, ExprLet, ExprStruct, Token};

impl Walker<'_> {
    /// The arguments of a call, or the elements of a tuple or an array.
    pub(super) fn values(
        &mut self,
        all: &mut Punctuated<Expr, Token![,]>,
        expected: &[Type],
        beside: Option<String>,
        role: Role,
    ) {
        let other_operands: Vec<String> =
            all.iter().filter_map(operand_name).chain(beside).collect();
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
                    other_operands: other_operands.clone(),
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
        let (expected, other_operands) = (
            self.types.of(&assign.left),
            operand_name(&assign.left).into_iter().collect(),
        );
        // What takes a value apart is a pattern, though it is written as an expression.
        let speculates = self.around.speculates && syntax::is_place(&assign.left);
        self.inside(
            |around| around.speculates = speculates,
            |this| this.expr(&mut assign.left, Place::tight(Role::Assigned)),
        );
        self.expr(
            &mut assign.right,
            Place {
                other_operands,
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
                precedence: Precedence::Comparison,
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
