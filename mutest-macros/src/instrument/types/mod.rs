//! The types of expressions, as far as what is written and declared tells them.

mod library;
mod variables;

pub use variables::{bound_names, Variable};

use crate::instrument::syntax::{self, bare, last_name};
use mutest_protocol::declarations::{Constant, Declarations, Enum, Record, Signature, Type};
use syn::{Block, Expr, ExprCall, ExprMethodCall, Lit, Path, Stmt, UnOp};

pub struct Types<'a> {
    pub declared: &'a Declarations,
    /// What `Self` stands for.
    pub owner: Type,
    pub returned: Type,
    /// Those in scope, the latest last.
    pub variables: Vec<Variable>,
}

impl<'a> Types<'a> {
    pub fn written(&self, written: &syn::Type) -> Type {
        Type::of(written, &self.owner).resolved(&self.declared.aliases)
    }

    pub fn of(&self, expr: &Expr) -> Type {
        self.find(expr).unwrap_or_default()
    }

    fn find(&self, expr: &Expr) -> Option<Type> {
        Some(match expr {
            Expr::Paren(inner) => self.of(&inner.expr),
            Expr::Group(inner) => self.of(&inner.expr),
            Expr::Await(inner) => self.of(&inner.base),
            Expr::Try(inner) => self.of(&inner.expr).argument(0),
            Expr::Cast(cast) => self.written(&cast.ty),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Str(_) => Type::new("&", [Type::named("str")]),
                Lit::Bool(_) => Type::named("bool"),
                Lit::Char(_) => Type::named("char"),
                Lit::Byte(_) => Type::named("u8"),
                Lit::Float(float) if float.suffix().is_empty() => Type::named("f64"),
                other => Type::named(other.suffix()),
            },
            Expr::Path(path) => self.of_path(&path.path)?,
            Expr::Field(field) => {
                self.field(&self.of(&field.base), &syntax::text(&field.member))?
            }
            Expr::Reference(to) => Type::new(
                if to.mutability.is_some() { "&mut" } else { "&" },
                [self.of(&to.expr)],
            ),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.of(&unary.expr).argument(0)
            }
            Expr::Unary(unary) => self.of(&unary.expr),
            Expr::Binary(binary) => match syntax::precedence(&binary.op) {
                0 => return None,
                1..=3 => Type::named("bool"),
                7 => self.of(&binary.left),
                _ => self
                    .first_known([&*binary.left, &*binary.right])?
                    .target()
                    .clone(),
            },
            Expr::Index(index) => library::indexed(
                self.of(&index.expr).target(),
                matches!(*index.index, Expr::Range(_)),
            ),
            Expr::Range(range) => Type::new(
                "Iterator",
                self.first_known(range.start.iter().chain(&range.end).map(|e| &**e)),
            ),
            Expr::Tuple(tuple) => Type::new("()", tuple.elems.iter().map(|part| self.of(part))),
            Expr::Struct(value) => self.made_by(&value.path),
            Expr::Macro(call) if call.mac.path.is_ident("format") => Type::named("String"),
            Expr::Call(call) => self.of_call(call)?,
            Expr::MethodCall(call) => self.of_method(call),
            Expr::Block(block) => self.of(tail(&block.block)?),
            Expr::If(branch) => {
                let otherwise = branch.else_branch.as_ref().map(|(_, other)| &**other);
                self.first_known(
                    tail(&branch.then_branch)
                        .filter(|_| !syntax::has_let(&branch.cond))
                        .into_iter()
                        .chain(otherwise),
                )?
            }
            Expr::Match(choice) => {
                let plain = choice
                    .arms
                    .iter()
                    .filter(|arm| bound_names(&arm.pat).is_empty());
                self.first_known(plain.map(|arm| &*arm.body))?
            }
            _ => return None,
        })
    }

    fn first_known<'e>(&self, all: impl IntoIterator<Item = &'e Expr>) -> Option<Type> {
        all.into_iter()
            .map(|expr| self.of(expr))
            .find(|found| !found.name.is_empty())
    }

    fn of_path(&self, path: &Path) -> Option<Type> {
        if let Some(variable) = self.variable(path) {
            return Some(variable.written.clone());
        }
        let qualifier = self.qualifier(path).map(|name| Type::named(&name));
        let of_variant = || Some(Type::named(&self.variant(path)?.0.name));
        let of_constant = || Some(self.constant(path)?.written.clone());
        of_variant()
            .or_else(of_constant)
            .or(qualifier.filter(Type::is_number))
    }

    fn of_call(&self, call: &ExprCall) -> Option<Type> {
        let Expr::Path(function) = &*call.func else {
            return None;
        };
        let (name, first) = (last_name(&function.path), || {
            call.args.first().map(|first| self.of(first))
        });
        Some(
            match (
                self.function(call),
                self.qualifier(&function.path),
                name.as_str(),
            ) {
                (Some(signature), ..) => signature.returned.clone(),
                (_, _, "Some") => Type::new("Option", first()),
                (_, _, "Ok") => Type::new("Result", first()),
                (_, _, "min" | "max") => self.first_known(&call.args)?,
                _ if name.starts_with(char::is_uppercase) => self.made_by(&function.path),
                (_, Some(owner), "try_from" | "from_str" | "from_str_radix") => {
                    Type::new("Result", [Type::named(&owner)])
                }
                (_, Some(owner), _)
                    if ["new", "now", "from"].contains(&&*name) || name.starts_with("from_") =>
                {
                    let made = Type::named(&owner);
                    (made.is_number() || library::is_copied(&made) || made.is_text())
                        .then_some(made)?
                }
                _ => return None,
            },
        )
    }

    fn of_method(&self, call: &ExprMethodCall) -> Type {
        let receiver = self.of(&call.receiver);
        if let Some(signature) = self.method_of(&receiver, call) {
            return signature.returned.clone();
        }
        let given = call
            .turbofish
            .iter()
            .flat_map(|list| &list.args)
            .find_map(|argument| match argument {
                syn::GenericArgument::Type(given) => Some(self.written(given)),
                _ => None,
            });
        let first = call
            .args
            .first()
            .map(|first| self.of(first))
            .unwrap_or_default();
        library::returned(
            &receiver,
            &call.method.to_string(),
            first,
            given.unwrap_or_default(),
        )
    }

    /// The type that a struct literal or a tuple constructor makes.
    fn made_by(&self, path: &Path) -> Type {
        match self.variant(path) {
            Some((of, _)) => Type::named(&of.name),
            None if path.is_ident("Self") => self.owner.clone(),
            None => Type::named(&last_name(path)),
        }
    }

    /// The name before the last in a path, with the owner for `Self`.
    fn qualifier(&self, path: &Path) -> Option<String> {
        let name = path.segments.iter().rev().nth(1)?.ident.to_string();
        Some(if name == "Self" {
            self.owner.name.clone()
        } else {
            name
        })
    }

    /// The enum of the variant that a path names, and the variant's place in it.
    pub fn variant(&self, path: &Path) -> Option<(&'a Enum, usize)> {
        let (name, qualifier) = (last_name(path), self.qualifier(path));
        let is_other = || {
            ["Some", "None", "Ok", "Err"].contains(&&*name)
                || self.declared.structs.iter().any(|s| s.name == name)
        };
        if !name.starts_with(char::is_uppercase) || (qualifier.is_none() && is_other()) {
            return None;
        }
        let enums = self.declared.enums.iter();
        let mut enums = enums.filter(|of| {
            qualifier
                .as_ref()
                .map_or(!of.is_partial, |wanted| *wanted == of.name)
        });
        enums.find_map(|of| {
            Some((
                of,
                of.variants
                    .iter()
                    .position(|variant| variant.name == name)?,
            ))
        })
    }

    /// The struct or the variant that a path names.
    pub fn record(&self, path: &Path) -> Option<&'a Record> {
        match self.variant(path) {
            Some((of, index)) => of.variants.get(index),
            None => self.structure(&self.made_by(path)),
        }
    }

    pub fn structure(&self, of: &Type) -> Option<&'a Record> {
        self.declared
            .structs
            .iter()
            .find(|record| record.name == of.target().name)
    }

    /// The struct that has this field: that of the base, or if that is not known the only one.
    pub fn holder(&self, base: &Type, field: &str) -> Option<&'a Record> {
        let name = &base.target().name;
        let holders = self
            .declared
            .structs
            .iter()
            .filter(|record| record.fields.iter().any(|its| its.name == field));
        match name.is_empty() {
            true => only(holders).filter(|_| field.parse::<usize>().is_err()),
            false => holders.into_iter().find(|record| record.name == *name),
        }
    }

    fn field(&self, base: &Type, name: &str) -> Option<Type> {
        match name.parse() {
            Ok(index) if base.target().name == "()" => Some(base.target().argument(index)),
            _ => Some(field_type(self.holder(base, name), name)),
        }
    }

    pub fn constant(&self, path: &Path) -> Option<&'a Constant> {
        let name = last_name(path);
        let owner = self.qualifier(path).filter(|owner| {
            owner.starts_with(char::is_uppercase) || Type::named(owner).is_number()
        });
        let home = format!(" {}", owner.unwrap_or_default());
        self.declared
            .constants
            .iter()
            .find(|constant| constant.name == name && constant.home.ends_with(&home))
    }

    pub fn function(&self, call: &ExprCall) -> Option<&'a Signature> {
        let Expr::Path(function) = bare(&call.func) else {
            return None;
        };
        let owner = self.qualifier(&function.path).filter(|owner| {
            owner.starts_with(char::is_uppercase) || Type::named(owner).is_number()
        });
        let (owner, name) = (owner.unwrap_or_default(), last_name(&function.path));
        let is_it =
            |its: &&Signature| its.name == name && its.owner == owner && its.receiver.is_none();
        let found = only(
            self.declared
                .functions
                .iter()
                .filter(is_it)
                .filter(|its| its.parameters.len() == call.args.len()),
        );
        found.filter(|_| self.variable(&function.path).is_none())
    }

    pub fn method(&self, call: &ExprMethodCall) -> Option<&'a Signature> {
        self.method_of(&self.of(&call.receiver), call)
    }

    /// That of the receiver's type, or else the only one of that name, as for a trait's.
    fn method_of(&self, receiver: &Type, call: &ExprMethodCall) -> Option<&'a Signature> {
        let (receiver, name) = (receiver.target(), call.method.to_string());
        let is_it = |its: &&Signature| {
            its.name == name && its.receiver.is_some() && its.parameters.len() == call.args.len()
        };
        let named: Vec<&Signature> = self.declared.functions.iter().filter(is_it).collect();
        let own = named.iter().find(|its| its.owner == receiver.name);
        let is_alike = |first: &&&Signature| {
            named
                .iter()
                .all(|its| (&its.parameters, &its.returned) == (&first.parameters, &first.returned))
        };
        let may_be_any = !library::is_type(receiver) && !library::is_common_method(&name);
        own.or(named.first().filter(is_alike).filter(|_| may_be_any))
            .copied()
    }

    /// What a `for` loop over it gives, or what a closure passed to one of its methods gets.
    pub fn item(&self, of: &Type) -> Type {
        library::item(of)
    }

    /// What a closure gets that is passed to this method.
    pub fn closure_input(&self, call: &ExprMethodCall) -> Type {
        library::closure_input(&self.of(&call.receiver), &call.method.to_string())
    }

    /// The function writes to a formatter.
    pub fn is_formatting(&self) -> bool {
        self.returned == Type::named("Result")
            || self
                .variables
                .iter()
                .any(|its| its.written.target().name == "Formatter")
    }

    pub fn is_copy(&self, of: &Type) -> bool {
        let is_plain =
            of.is_number() || library::is_copied(of) || self.declared.copied.contains(&of.name);
        of.name == "&"
            || ((is_plain || of.is_one_of(&["Option", "()"]))
                && of.arguments.iter().all(|inner| self.is_copy(inner)))
    }

    pub fn has_default(&self, of: &Type) -> bool {
        of.is_number()
            || library::has_default(of)
            || (self.declared.defaulted.contains(&of.name) && of.arguments.is_empty())
    }
}

pub fn field_type(record: Option<&Record>, name: &str) -> Type {
    let field = record.and_then(|record| record.fields.iter().find(|field| field.name == name));
    field.map(|field| field.ty.clone()).unwrap_or_default()
}

/// Nothing where the block has variables of its own, which may hide those in scope.
fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(tail, None) if !block.stmts.iter().any(|its| matches!(its, Stmt::Local(_))) => {
            Some(tail)
        }
        _ => None,
    }
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}
