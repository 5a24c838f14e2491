//! Estimates the type of an expression from the types of its parts.

use super::{bound_names, field_type, library, Types};
use crate::instrument::syntax::{callee, has_let, last_name, text, Precedence};
use mutest_protocol::declarations::Type;
use syn::{
    Block, Expr, ExprBinary, ExprCall, ExprField, ExprIf, ExprMatch, ExprMethodCall,
    GenericArgument, Lit, Path, Stmt, UnOp,
};

impl Types<'_> {
    /// The type of an expression. The default `Type` stands for one that is not known.
    pub fn of(&self, expr: &Expr) -> Type {
        match expr {
            Expr::Paren(inner) => self.of(&inner.expr),
            Expr::Group(inner) => self.of(&inner.expr),
            Expr::Await(future) => self.of(&future.base),
            Expr::Try(tried) => self.of(&tried.expr).argument(0),
            Expr::Cast(cast) => self.resolve(&cast.ty),
            Expr::Lit(literal) => of_literal(&literal.lit),
            Expr::Path(name) => self.of_path(&name.path),
            Expr::Field(access) => self.of_field(access),
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                Type::new("&mut", [self.of(&borrow.expr)])
            }
            Expr::Reference(borrow) => Type::new("&", [self.of(&borrow.expr)]),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.of(&unary.expr).argument(0)
            }
            Expr::Unary(unary) => self.of(&unary.expr),
            Expr::Binary(binary) => self.of_binary(binary),
            Expr::Index(access) if matches!(*access.index, Expr::Range(_)) => {
                library::slice(self.of(&access.expr).target())
            }
            Expr::Index(access) => library::indexed(self.of(&access.expr).target()),
            Expr::Range(range) => {
                let ends = range
                    .start
                    .as_deref()
                    .into_iter()
                    .chain(range.end.as_deref());
                Type::new("Iterator", self.first_known(ends))
            }
            Expr::Tuple(tuple) => {
                Type::new("()", tuple.elems.iter().map(|element| self.of(element)))
            }
            Expr::Struct(value) => self.constructed_by(&value.path),
            Expr::Macro(call) if call.mac.path.is_ident("format") => Type::named("String"),
            Expr::Call(call) => self.of_call(call).unwrap_or_default(),
            Expr::MethodCall(call) => self.of_method_call(call),
            Expr::Block(inner) => self.first_known(tail(&inner.block)).unwrap_or_default(),
            Expr::If(branch) => self.of_if(branch),
            Expr::Match(choice) => self.of_match(choice),
            _ => Type::default(),
        }
    }

    /// The first type that is known, among expressions that all have the same.
    fn first_known<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Type> {
        let mut types = exprs.into_iter().map(|expr| self.of(expr));
        types.find(|ty| !ty.name.is_empty())
    }

    fn of_path(&self, path: &Path) -> Type {
        if let Some(variable) = self.variable(path) {
            return variable.ty.clone();
        }
        if let Some(variant) = self.variant(path) {
            return Type::named(&variant.owner.name);
        }
        if let Some(constant) = self.constant(path) {
            return constant.written.clone();
        }
        // A constant such as `u32::MAX` has the type that it belongs to.
        let owner = self.qualifier(path).map(|name| Type::named(&name));
        owner.filter(Type::is_number).unwrap_or_default()
    }

    fn of_field(&self, access: &ExprField) -> Type {
        let base = self.of(&access.base);
        let name = text(&access.member);
        match name.parse() {
            Ok(index) if base.target().name == "()" => base.target().argument(index),
            _ => field_type(self.struct_with_field(&base, &name), &name),
        }
    }

    fn of_binary(&self, binary: &ExprBinary) -> Type {
        match Precedence::of(&binary.op) {
            Precedence::Assignment => Type::default(),
            Precedence::Or | Precedence::And | Precedence::Comparison => Type::named("bool"),
            Precedence::Shift => self.of(&binary.left),
            _ => {
                let operand = self.first_known([&*binary.left, &*binary.right]);
                operand.unwrap_or_default().target().clone()
            }
        }
    }

    /// The variables of an `if let` are not in scope here, so its first branch is not looked at.
    fn of_if(&self, branch: &ExprIf) -> Type {
        let then = tail(&branch.then_branch).filter(|_| !has_let(&branch.cond));
        let otherwise = branch.else_branch.as_ref().map(|(_, other)| &**other);
        self.first_known(then.into_iter().chain(otherwise))
            .unwrap_or_default()
    }

    /// The variables of an arm are not in scope here, so only arms that bind none are looked at.
    fn of_match(&self, choice: &ExprMatch) -> Type {
        let arms = choice
            .arms
            .iter()
            .filter(|arm| bound_names(&arm.pat).is_empty());
        self.first_known(arms.map(|arm| &*arm.body))
            .unwrap_or_default()
    }

    fn of_call(&self, call: &ExprCall) -> Option<Type> {
        let path = callee(call)?;
        if let Some(signature) = self.function(call) {
            return Some(signature.returned.clone());
        }
        let first_argument = || call.args.first().map(|first| self.of(first));
        match last_name(path).as_str() {
            "Some" => Some(Type::new("Option", first_argument())),
            "Ok" => Some(Type::new("Result", first_argument())),
            "min" | "max" => self.first_known(&call.args),
            name if name.starts_with(char::is_uppercase) => Some(self.constructed_by(path)),
            name => library::constructed(Type::named(&self.qualifier(path)?), name),
        }
    }

    fn of_method_call(&self, call: &ExprMethodCall) -> Type {
        let receiver = self.of(&call.receiver);
        if let Some(signature) = self.method_on(&receiver, call) {
            return signature.returned.clone();
        }
        let mut generic_arguments = call.turbofish.iter().flat_map(|list| &list.args);
        let turbofish = generic_arguments.find_map(|argument| match argument {
            GenericArgument::Type(written) => Some(self.resolve(written)),
            _ => None,
        });
        let first_argument = call.args.first().map(|first| self.of(first));
        let library_call = library::MethodCall {
            receiver: &receiver,
            name: &call.method.to_string(),
            first_argument: first_argument.unwrap_or_default(),
            turbofish: turbofish.unwrap_or_default(),
        };
        library_call.returned()
    }
}

fn of_literal(literal: &Lit) -> Type {
    match literal {
        Lit::Str(_) => Type::new("&", [Type::named("str")]),
        Lit::Bool(_) => Type::named("bool"),
        Lit::Char(_) => Type::named("char"),
        Lit::Byte(_) => Type::named("u8"),
        Lit::Float(float) if float.suffix().is_empty() => Type::named("f64"),
        other => Type::named(other.suffix()),
    }
}

/// The expression that gives a block its value, unless the block declares variables, which may
/// hide those in scope.
fn tail(block: &Block) -> Option<&Expr> {
    let mut statements = block.stmts.iter();
    if statements.any(|statement| matches!(statement, Stmt::Local(_))) {
        return None;
    }
    match block.stmts.last()? {
        Stmt::Expr(tail, None) => Some(tail),
        _ => None,
    }
}
