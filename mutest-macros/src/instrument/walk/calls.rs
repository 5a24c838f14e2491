//! Walks the expressions that hold a list of values (calls, tuples, arrays and struct literals),
//! and the closures that are passed to calls.

use super::{lookalikes, Built, Walker};
use crate::instrument::operators::{operand_name, Place, Role};
use crate::instrument::syntax;
use crate::instrument::types::field_type;
use crate::instrument::unit::Form;
use mutest_protocol::declarations::{Signature, Type};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, ExprStruct, ReturnType, Token};

/// The arguments of these methods describe an error.
const ERROR_METHODS: [&str; 8] = [
    "expect",
    "expect_err",
    "context",
    "with_context",
    "wrap_err",
    "ok_or",
    "ok_or_else",
    "map_err",
];

/// What is known of the values in a list.
#[derive(Default)]
struct ListContext<'a> {
    /// Their types, as far as those are known.
    types: &'a [Type],
    role: Role,
    /// For the arguments of a method, the name of its receiver.
    receiver: Option<String>,
}

impl Walker<'_> {
    pub(super) fn array(&mut self, array: &mut syn::ExprArray) {
        self.table(&mut array.elems, |this, rows| {
            this.values(rows, ListContext::default())
        });
    }

    pub(super) fn tuple(&mut self, tuple: &mut syn::ExprTuple, place: &Place) {
        let is_key = place.role == Role::Key;
        let context = ListContext {
            types: &place.expected.arguments,
            role: if is_key {
                Role::KeyElement
            } else {
                Role::Other
            },
            receiver: None,
        };
        self.values(&mut tuple.elems, context);
    }

    fn values(&mut self, values: &mut Punctuated<Expr, Token![,]>, context: ListContext<'_>) {
        let mut other_operands: Vec<String> = values.iter().filter_map(operand_name).collect();
        other_operands.extend(context.receiver);
        for (index, value) in values.iter_mut().enumerate() {
            // A function that is passed by its name has no body here that gives a `bool`.
            let is_named_predicate =
                context.role == Role::Predicate && !matches!(value, Expr::Closure(_));
            let place = Place {
                role: if is_named_predicate {
                    Role::Other
                } else {
                    context.role.clone()
                },
                other_operands: other_operands.clone(),
                ..Place::value(context.types.get(index).cloned().unwrap_or_default())
            };
            self.expr(value, place);
        }
    }

    pub(super) fn call(&mut self, call: &mut ExprCall, place: &Place) {
        let types = self.parameter_types(call, place);
        let context = ListContext {
            types: &types,
            ..ListContext::default()
        };
        self.in_values_of(self.built_by(&call.func), |this| {
            this.expr(&mut call.func, Place::tight(Role::Callee));
            this.values(&mut call.args, context);
        });
    }

    /// The types that a function, `Some`, `Ok`, a tuple struct or a variant takes.
    fn parameter_types(&self, call: &ExprCall, place: &Place) -> Vec<Type> {
        if let Some(signature) = self.types.function(call) {
            return signature.parameters.clone();
        }
        let Expr::Path(callee) = &*call.func else {
            return Vec::new();
        };
        if callee.path.is_ident("Ok") || callee.path.is_ident("Some") {
            return vec![place.expected.argument(0)];
        }
        match self.types.record(&callee.path) {
            Some(record) => record.fields.iter().map(|field| field.ty.clone()).collect(),
            None => Vec::new(),
        }
    }

    /// `node` is the call's own node, if it has one.
    pub(super) fn method_call(
        &mut self,
        call: &mut ExprMethodCall,
        place: &Place,
        node: Option<usize>,
    ) {
        let method = call.method.to_string();
        let types = self.argument_types(call);
        let context = ListContext {
            types: &types,
            role: role_of_arguments(&method),
            receiver: operand_name(&call.receiver),
        };
        let built = self.built_by_method(call);
        let takes_span = self.takes_span(call);
        let runs_in_span = self.runs_in_span(call);

        // If a call is made only for its effect, another receiver would ask no more of the tests
        // than deleting the call does. The role `Assigned` rules such mutants out.
        let is_discarded = place.role == Role::Discarded;
        let receiver_role = if is_discarded {
            Role::Assigned
        } else {
            Role::Receiver(method)
        };
        let receiver_place = Place {
            consumer: if syntax::is_consumer(call) {
                node
            } else {
                place.consumer
            },
            other_operands: call.args.iter().filter_map(operand_name).collect(),
            ..Place::tight(receiver_role)
        };
        // rustc promotes the array in `[1, 2].iter()` to a static.
        let receiver = syntax::bare(&call.receiver);
        let is_promoted = matches!(receiver, Expr::Array(_)) && syntax::looks_constant(receiver);

        self.without_switches_if(is_promoted, |this| {
            this.in_logging_if(runs_in_span, |this| {
                this.expr(&mut call.receiver, receiver_place)
            });
        });
        self.in_logging_if(takes_span, |this| {
            this.in_values_of(built, |this| this.values(&mut call.args, context));
        });
    }

    fn built_by(&self, constructor: &impl ToTokens) -> Built {
        let is_error = |name: &str| syntax::is_error(name, self.types.declared);
        if syntax::mentions(&constructor.to_token_stream(), &is_error) {
            Built::Error
        } else if lookalikes::looks_like_error(constructor) {
            Built::ErrorLookalike
        } else {
            Built::Other
        }
    }

    /// Whether the arguments describe an error, which those of a parser's own `expect` do not.
    fn built_by_method(&self, call: &ExprMethodCall) -> Built {
        if !syntax::calls_one_of(call, &ERROR_METHODS) {
            return Built::Other;
        }
        let receiver = self.types.of(&call.receiver);
        // The result of an unknown call is more likely a `Result` than a type of the workspace.
        let is_variable = syntax::is_place(&call.receiver);
        let is_called = |method: &&Signature| {
            let owner = Type::named(&method.owner);
            let is_on_receiver = method.owner == receiver.target().name;
            let may_be_on_receiver = is_variable && self.types.struct_of(&owner).is_some();
            !owner.is_one_of(&["Result", "Option"]) && (is_on_receiver || may_be_on_receiver)
        };
        if self.types.own_methods(call).iter().any(is_called) {
            Built::ErrorLookalike
        } else {
            Built::Error
        }
    }

    /// The type of each argument of a method. For a closure it is the type of the closure's input.
    fn argument_types(&self, call: &ExprMethodCall) -> Vec<Type> {
        let signature = self.types.method(call);
        let mut types = Vec::new();
        for (index, argument) in call.args.iter().enumerate() {
            if matches!(argument, Expr::Closure(_)) {
                types.push(self.types.closure_input(call));
            } else {
                let declared = signature.and_then(|signature| signature.parameters.get(index));
                types.push(declared.cloned().unwrap_or_default());
            }
        }
        types
    }

    pub(super) fn struct_literal(&mut self, literal: &mut ExprStruct) {
        self.in_values_of(self.built_by(&literal.path), |this| this.fields(literal));
    }

    fn fields(&mut self, literal: &mut ExprStruct) {
        let record = self.types.record(&literal.path);
        for field in &mut literal.fields {
            let name = syntax::text(&field.member);
            let expected = field_type(record, &name);
            let place = Place {
                role: Role::Field,
                shorthand: field.colon_token.is_none().then_some(name),
                ..Place::value(expected)
            };
            self.with_attributes(&field.attrs, |this| this.expr(&mut field.expr, place));
            // A hole cannot stand for both the name and the value of a field.
            if matches!(field.expr, Expr::Verbatim(_)) {
                field.colon_token.get_or_insert_with(Default::default);
            }
        }
        if let Some(base) = &mut literal.rest {
            self.expr(base, Place::default());
        }
    }

    pub(super) fn closure(&mut self, closure: &mut ExprClosure, place: &Place) {
        for parameter in &closure.inputs {
            self.types.bind(parameter, &place.expected);
        }
        let mut body_place = Place::value(Type::default());
        if let ReturnType::Type(_, written) = &closure.output {
            body_place.expected = self.types.resolve(written);
        }
        if matches!(place.role, Role::Predicate | Role::Key) {
            body_place.role = place.role.clone();
        }
        let extent = self.locate(&closure.body.to_token_stream());
        self.inside(
            |around| {
                around.in_closure = true;
                around.branch = extent;
            },
            |this| this.with_marker(&mut closure.body, |this, body| this.expr(body, body_place)),
        );
        let hole = self.wrap(Form::ClosureBody, &closure.body);
        *closure.body = match closure.output {
            ReturnType::Default => Expr::Verbatim(hole),
            // After a return type, the body must be a block.
            ReturnType::Type(..) => syn::parse_quote!({ #hole }),
        };
    }
}

/// What the arguments of a method of the standard library are for.
fn role_of_arguments(method: &str) -> Role {
    match method {
        "all" | "any" | "filter" | "find" | "is_none_or" | "is_ok_and" | "is_some_and"
        | "partition" | "position" | "retain" | "skip_while" | "take_while" => Role::Predicate,
        "contains" | "contains_key" | "entry" | "insert" | "max_by_key" | "min_by_key"
        | "sort_by_key" => Role::Key,
        _ => Role::Other,
    }
}
