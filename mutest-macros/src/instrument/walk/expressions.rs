//! Asks the operators about each expression, and chooses the form of its switch.

use super::{Form, Operands, Place, Role, Walker};
use crate::instrument::change::{Change, Width};
use crate::instrument::operators::{self, operand_name, ComparisonOperand, Context};
use crate::instrument::syntax::{self, Precedence};
use mutest_protocol::declarations::Type;
use mutest_protocol::value::Relation;
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprBinary, ExprClosure, ExprMethodCall, Stmt, UnOp};

/// A longer array of constants is a table of data, and its entries would drown the other mutants.
const LONGEST_TABLE: usize = 16;

impl Walker<'_> {
    pub(super) fn expr(&mut self, expr: &mut Expr, place: Place) {
        let has_attributes = syntax::attributes(expr).is_some_and(|all| !all.is_empty());
        if has_attributes || self.is_left_alone(expr) {
            return;
        }
        let (with_constant, first) = (self.with_constant(expr), self.unit.mutants.len());
        if place.is_value || place.is_receiver_of(&["into_iter", "into", "unwrap", "expect"]) {
            self.types.consume(expr);
        }
        self.speculating(expr, &place, |this, expr| this.mutate(expr, place.clone()));
        with_constant.inspect(|written| self.reject(written, first));
    }

    fn mutate(&mut self, expr: &mut Expr, mut place: Place) {
        let (changes, form) = self.propose(expr, &place);
        if changes.is_empty() && form.is_none() {
            return self.parts(expr, &place, None);
        }
        let written = match &*expr {
            Expr::Binary(binary) => [
                quote!(#binary),
                binary.left.to_token_stream(),
                binary.right.to_token_stream(),
            ],
            _ => [expr.to_token_stream(), quote!(), quote!()],
        };
        let drops_a_side = changes
            .iter()
            .any(|change| change.operator == "logic" && change.width == Width::Consumer);
        let outer = drops_a_side.then(|| (self.reserve(), self.fork(expr)));
        let node = self.reserve();
        self.parts(expr, &place, Some(node));
        let form = match (form, &*expr) {
            (Some(Shape::Binary(form)), Expr::Binary(binary)) => form(Operands {
                left: binary.left.to_token_stream(),
                operator: binary.op,
                right: binary.right.to_token_stream(),
            }),
            (Some(Shape::Whole(form)), _) => form,
            _ => Form::Fixed,
        };
        *expr = Expr::Verbatim(self.fill(node, form, &*expr));
        self.unit.nodes[node].parentheses = place.parentheses;
        if let Some((outer, form)) = outer {
            *expr = Expr::Verbatim(self.fill(outer, form, &*expr));
            place.consumer = Some(outer);
        }
        self.add(node, changes, &place, written);
    }

    /// A fork is a labelled block, through which a plain `break` or `continue` cannot pass.
    pub(super) fn fork(&self, expr: &Expr) -> Form {
        let jumps = |word: &str| word == "break" || word == "continue";
        match self.has_jumps {
            true if syntax::mentions(&expr.to_token_stream(), &jumps) => Form::Fixed,
            _ => Form::Fork,
        }
    }

    /// What the operators are told about an expression in this place.
    pub(super) fn context<'c>(&'c self, place: &'c Place) -> Context<'c> {
        Context {
            types: &self.types,
            place,
            function_name: &self.unit.name,
            function_text: &self.text,
            path_names: &self.names,
            may_hang: self.around.may_hang,
            loop_may_end: self.around.loop_may_end,
            in_closure: self.around.in_closure,
            in_const_fn: self.unit.is_const_fn,
            in_error: self.around.is_message,
            unequal: self.around.unequal.as_ref(),
        }
    }

    fn propose(&self, expr: &Expr, place: &Place) -> (Vec<Change>, Option<Shape>) {
        let changes = operators::classic(expr, &self.context(place));
        let shape = match expr {
            Expr::Binary(binary) if !syntax::has_let(expr) => Some(self.binary_shape(expr, binary)),
            Expr::MethodCall(call) if syntax::is_consumer(call) => {
                Some(Shape::Whole(self.fork(expr)))
            }
            Expr::ForLoop(each) => Some(Shape::Whole(self.fork(&each.expr))),
            _ if changes.is_empty() => None,
            _ => Some(Shape::Whole(self.whole_form(expr, place))),
        };
        (changes, shape)
    }

    fn whole_form(&self, expr: &Expr, place: &Place) -> Form {
        match expr {
            _ if place.is_cast && syntax::looks_constant(expr) => Form::Fixed,
            Expr::Lit(_) | Expr::Break(_) | Expr::Continue(_) => Form::Choice,
            Expr::Range(_) => Form::Fixed,
            Expr::Unary(unary) => match (&unary.op, &*unary.expr) {
                (UnOp::Neg(_), Expr::Lit(_)) => Form::Choice,
                (UnOp::Not(_), _) if syntax::assigns_on_one_path(expr) => Form::Fixed,
                _ => self.fork(expr),
            },
            _ => self.fork(expr),
        }
    }

    fn binary_shape(&self, expr: &Expr, binary: &ExprBinary) -> Shape {
        match Precedence::of(&binary.op) {
            Precedence::Or | Precedence::And if syntax::assigns_on_one_path(expr) => {
                Shape::Whole(Form::Fixed)
            }
            Precedence::Or | Precedence::And => Shape::Binary(Form::Logic),
            // A primitive on the left is copied before the right is evaluated, and a bound operand is only borrowed.
            Precedence::Comparison
                if self.is_unsafe
                    && syntax::is_place(&binary.left)
                    && !syntax::makes_no_call(&binary.right) =>
            {
                Shape::Whole(self.fork(expr))
            }
            Precedence::Comparison if matches!(self.fork(expr), Form::Fork) => {
                Shape::Binary(Form::Comparison)
            }
            Precedence::Comparison => Shape::Whole(Form::Fixed),
            // `a += b` evaluates `b` first for primitives and `a` first for other types, so its
            // operands can be bound only where the order does not show.
            Precedence::Assignment
                if syntax::is_fixed_place(&binary.left)
                    || (syntax::makes_no_call(&binary.left)
                        && syntax::makes_no_call(&binary.right)) =>
            {
                Shape::Binary(Form::Assignment)
            }
            Precedence::Assignment => Shape::Whole(self.fork(expr)),
            _ => Shape::Binary(Form::Arithmetic),
        }
    }

    /// Logging, capacity hints, tables, and the calls that the settings name.
    pub(super) fn is_left_alone(&self, expr: &Expr) -> bool {
        let is_named = |name: &str| {
            let mut skipped = self.plan.skip_calls.iter();
            skipped.any(|skip| name == skip || name.ends_with(&format!("::{skip}")))
        };
        match expr {
            Expr::Call(call) => match &*call.func {
                Expr::Path(function) => {
                    let parts = function.path.segments.iter();
                    let name = parts
                        .clone()
                        .map(|part| part.ident.to_string())
                        .collect::<Vec<_>>()
                        .join("::");
                    parts
                        .last()
                        .is_some_and(|last| syntax::is_capacity_hint(&last.ident))
                        || name.starts_with("log::")
                        || name.starts_with("tracing::")
                        || is_named(&name)
                }
                _ => false,
            },
            Expr::MethodCall(call)
                if call.method == "map_err" && self.is_left_alone(&call.receiver) =>
            {
                true
            }
            Expr::MethodCall(call) => {
                (syntax::is_capacity_hint(&call.method) && call.args.len() <= 1)
                    || is_named(&call.method.to_string())
            }
            // Like `cfg!`, it asks which platform this is.
            Expr::Binary(binary)
                if Precedence::of(&binary.op) == Precedence::Comparison
                    && syntax::number(&binary.right).is_some() =>
            {
                syntax::text(&binary.left).ends_with("size_of::<usize>()")
            }
            Expr::Try(inner) => self.is_left_alone(&inner.expr),
            Expr::Await(inner) => self.is_left_alone(&inner.base),
            Expr::Array(array) => array.elems.len() > LONGEST_TABLE && syntax::looks_constant(expr),
            Expr::Closure(_) => self.unit.is_constant,
            Expr::Const(_) => true,
            _ => false,
        }
    }

    fn parts(&mut self, expr: &mut Expr, place: &Place, node: Option<usize>) {
        let cast = |is_cast: bool| Place {
            is_cast,
            precedence: Precedence::Tight,
            ..Place::value(Type::default())
        };
        match expr {
            Expr::Binary(binary) => self.operands(binary, node),
            Expr::Paren(inner) => {
                let parentheses = place.parentheses.or(Some(inner.paren_token.span.join()));
                self.expr(
                    &mut inner.expr,
                    Place {
                        precedence: Precedence::Assignment,
                        parentheses,
                        ..place.clone()
                    },
                );
            }
            Expr::Unary(unary)
                if matches!((&unary.op, &*unary.expr), (UnOp::Neg(_), Expr::Lit(_))) => {}
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.expr(
                    &mut unary.expr,
                    Place {
                        is_cast: place.is_cast,
                        other_operands: place.other_operands.clone(),
                        ..place.of_base()
                    },
                );
            }
            Expr::Unary(unary) => {
                // `-(128)` is one number too.
                let is_number =
                    matches!(unary.op, UnOp::Neg(_)) && syntax::number(&unary.expr).is_some();
                self.expr(&mut unary.expr, cast(place.is_cast || is_number));
            }
            Expr::Cast(value) => self.expr(&mut value.expr, cast(true)),
            Expr::Reference(borrow) => {
                let is_promoted =
                    borrow.mutability.is_none() && syntax::looks_constant(&borrow.expr);
                let role = match &place.role {
                    _ if borrow.mutability.is_some() => Role::Assigned,
                    Role::Key => Role::Key,
                    _ => Role::Other,
                };
                let inner = Place {
                    other_operands: place.other_operands.clone(),
                    ..Place::tight(role)
                };
                self.fixed_if(is_promoted, |this| this.expr(&mut borrow.expr, inner));
            }
            Expr::Repeat(array) => self.expr(&mut array.expr, Place::default()),
            Expr::MethodCall(call) => self.method_call(call, place, node),
            Expr::Call(call) => self.message_if(is_error(&call.func.to_token_stream()), |this| {
                this.call(call, place)
            }),
            Expr::Struct(value) => self
                .message_if(is_error(&value.path.to_token_stream()), |this| {
                    this.fields(value)
                }),
            Expr::Tuple(tuple) => {
                let role = if place.role == Role::Key {
                    Role::KeyElement
                } else {
                    Role::Other
                };
                self.values(&mut tuple.elems, &place.expected.arguments, None, role)
            }
            Expr::Array(array) => self.values(&mut array.elems, &[], None, Role::Other),
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Let(test) => self.tested(test),
            Expr::Field(access) => self.expr(&mut access.base, place.of_base()),
            Expr::Index(index) => {
                self.expr(&mut index.expr, place.of_base());
                self.expr(&mut index.index, Place::value(Type::default()));
            }
            Expr::Range(range) => {
                let other_operands: Vec<String> = range
                    .start
                    .iter()
                    .chain(&range.end)
                    .filter_map(|end| operand_name(end))
                    .collect();
                for end in range.start.iter_mut().chain(&mut range.end) {
                    self.expr(
                        end,
                        Place {
                            precedence: Precedence::Or,
                            other_operands: other_operands.clone(),
                            ..Place::value(Type::default())
                        },
                    );
                }
            }
            Expr::Try(tried) => {
                let expected = Type::new(
                    if self.types.returned.name == "Option" {
                        "Option"
                    } else {
                        "Result"
                    },
                    [],
                );
                self.expr(
                    &mut tried.expr,
                    Place {
                        expected,
                        is_value: true,
                        ..Place::tight(Role::Tried)
                    },
                );
            }
            Expr::Await(future) => self.expr(&mut future.base, cast(false)),
            Expr::If(branch) => self.branches(branch, place),
            Expr::Match(choice) => self.arms(choice, place),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let types_a_literal = place.is_cast
                    && matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if syntax::looks_constant(tail));
                self.fixed_if(types_a_literal, |this| this.block(block, place));
            }
            Expr::While(each) => self.endless(|this| {
                this.condition(&mut each.cond, Place::default());
                this.loop_body(&mut each.body, true);
            }),
            Expr::Loop(each) => self.endless(|this| this.loop_body(&mut each.body, place.is_unit)),
            Expr::ForLoop(each) => self.scoped(|this| {
                let item = this.types.item(&this.types.of(&each.expr));
                this.expr(
                    &mut each.expr,
                    Place {
                        consumer: node,
                        ..Place::value(Type::default())
                    },
                );
                this.types.bind(&each.pat, &item);
                this.loop_body(&mut each.body, true);
            }),
            Expr::Closure(closure) => self.scoped(|this| this.closure(closure, place)),
            Expr::Async(block) => {
                self.inside(
                    |around| around.in_closure = true,
                    |this| this.branch(&mut block.block, &Place::default()),
                );
            }
            Expr::Return(syn::ExprReturn {
                expr: Some(value), ..
            }) => {
                self.expr(value, self.returned());
                if !self.around.in_closure {
                    **value = Expr::Verbatim(self.wrap(Form::Returned, &*value));
                }
            }
            Expr::Macro(call) => self.macro_call(&mut call.mac),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    pub(super) fn fixed_if(&mut self, is_fixed: bool, visit: impl FnOnce(&mut Self)) {
        match is_fixed {
            true => self.inside(|around| around.is_fixed = true, visit),
            false => visit(self),
        }
    }

    pub(super) fn message_if(&mut self, is_message: bool, visit: impl FnOnce(&mut Self)) {
        match is_message {
            true => self.inside(|around| around.is_message = true, visit),
            false => visit(self),
        }
    }

    fn endless(&mut self, visit: impl FnOnce(&mut Self)) {
        self.inside(|around| around.may_hang = true, |this| this.scoped(visit));
    }

    fn operands(&mut self, binary: &mut ExprBinary, node: Option<usize>) {
        let precedence = Precedence::of(&binary.op);
        let relation = Relation::of(&syntax::text(binary.op));
        let other_operands: Vec<String> = [&binary.left, &binary.right]
            .into_iter()
            .filter_map(|side| operand_name(side))
            .collect();
        let has_limit = syntax::looks_constant(&binary.right)
            && syntax::number(&binary.right).is_none_or(|limit| limit > 3.0);
        for (operand, is_left) in [(&mut *binary.left, true), (&mut *binary.right, false)] {
            let inner = Place {
                precedence: if is_left || precedence == Precedence::Assignment {
                    precedence
                } else {
                    precedence.tighter()
                },
                is_value: precedence != Precedence::Comparison
                    && (precedence != Precedence::Assignment || !is_left),
                role: match precedence {
                    Precedence::Assignment if is_left => Role::Assigned,
                    Precedence::Comparison if has_limit => Role::ComparedWithLimit,
                    _ => Role::Other,
                },
                other_operands: other_operands.clone(),
                is_root: matches!(precedence, Precedence::Or | Precedence::And),
                comparison: node
                    .zip(relation)
                    .map(|(node, relation)| ComparisonOperand {
                        node,
                        relation,
                        is_left,
                    }),
                ..Place::default()
            };
            match precedence {
                // Each plain link of a `let` chain is a condition of its own.
                Precedence::And if node.is_none() => self.condition(operand, inner),
                Precedence::Or | Precedence::And if !is_left => {
                    self.marked(operand, |this, operand| this.expr(operand, inner))
                }
                _ => self.expr(operand, inner),
            }
        }
    }

    fn method_call(&mut self, call: &mut ExprMethodCall, place: &Place, node: Option<usize>) {
        const EXPLAINING: [&str; 8] = [
            "expect",
            "expect_err",
            "context",
            "with_context",
            "wrap_err",
            "ok_or",
            "ok_or_else",
            "map_err",
        ];
        let consumer = if syntax::is_consumer(call) {
            node
        } else {
            place.consumer
        };
        let is_promoted = matches!(syntax::bare(&call.receiver), array @ Expr::Array(_) if syntax::looks_constant(array));
        let of_closure = |argument: &Expr| {
            matches!(argument, Expr::Closure(_)).then(|| self.types.closure_input(call))
        };
        let declared = self
            .types
            .method(call)
            .map_or(&[][..], |signature| &signature.parameters);
        let expected = call
            .args
            .iter()
            .enumerate()
            .map(|(at, argument)| of_closure(argument).or(declared.get(at).cloned()));
        let expected: Vec<Type> = expected.map(Option::unwrap_or_default).collect();
        let (beside, other_operands) = (
            operand_name(&call.receiver),
            call.args.iter().filter_map(operand_name).collect(),
        );
        // Another receiver of a call that is made for its effect asks no more than deleting the call does.
        let role = if place.role == Role::Discarded {
            Role::Assigned
        } else {
            Role::Receiver(call.method.to_string())
        };
        self.fixed_if(is_promoted, |this| {
            this.expr(
                &mut call.receiver,
                Place {
                    consumer,
                    other_operands,
                    ..Place::tight(role)
                },
            )
        });
        let role = match &*call.method.to_string() {
            "all" | "any" | "filter" | "find" | "is_none_or" | "is_ok_and" | "is_some_and"
            | "partition" | "position" | "retain" | "skip_while" | "take_while" => Role::Predicate,
            "contains" | "contains_key" | "entry" | "insert" | "max_by_key" | "min_by_key"
            | "sort_by_key" => Role::Key,
            _ => Role::Other,
        };
        let is_message = EXPLAINING.iter().any(|name| call.method == name);
        self.message_if(is_message, |this| {
            this.values(&mut call.args, &expected, beside, role)
        });
    }

    fn closure(&mut self, closure: &mut ExprClosure, outer: &Place) {
        closure
            .inputs
            .iter()
            .for_each(|pattern| self.types.bind(pattern, &outer.expected));
        let mut place = Place::value(match &closure.output {
            syn::ReturnType::Default => Type::default(),
            syn::ReturnType::Type(_, written) => self.types.resolve(written),
        });
        place.role = if matches!(outer.role, Role::Predicate | Role::Key) {
            outer.role.clone()
        } else {
            Role::Other
        };
        let extent = self.locate(&closure.body.to_token_stream());
        let enter = |around: &mut super::Surroundings| {
            around.in_closure = true;
            around.branch = extent;
        };
        let mut body = (*closure.body).clone();
        self.inside(enter, |this| {
            this.marked(&mut body, |this, body| this.expr(body, place));
        });
        // Without a return type the body need not be a block, and may stay as written.
        let turn = self.wrap(Form::Turn, &body);
        *closure.body = Expr::Verbatim(turn);
        if !matches!(closure.output, syn::ReturnType::Default) {
            let body = &closure.body;
            *closure.body = syn::parse_quote!({ #body });
        }
    }
}

/// The form of a switch, which for a binary operator can be made only once its operands are walked.
enum Shape {
    Whole(Form),
    Binary(fn(Operands) -> Form),
}

fn is_error(name: &proc_macro2::TokenStream) -> bool {
    syntax::mentions(name, &syntax::is_error_name)
}

/// The kinds of syntax that need no care of their own are walked by syn.
impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr, Place::default());
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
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
