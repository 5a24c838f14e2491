//! The variables that a mutant can see, with their types, and the conditions that hold around it.

use super::super::conditions::bare;
use super::super::site::{Part, Site, range_of, words};
use super::types::{BOOL, BYTE, CHAR, Scalar, Type, Types, USIZE, has_cfg};
use mutest_engine::source::syntax::{attributes_of_statement, last_name};
use std::rc::Rc;
use syn::visit::Visit;
use syn::{BinOp, Block, Expr, ExprMethodCall, FnArg, Item, Lit, Pat, Stmt, UnOp};

/// The macros that are known to declare no variable.
const PLAIN_MACROS: [&str; 8] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "println",
    "eprintln",
];

/// A parameter, a variable or a constant.
pub struct Binding<'a> {
    pub name: String,
    pub ty: Type,
    /// Whether anything that is reached through it may change.
    pub may_change: bool,
    /// The expression whose value it has for good. That sees only the bindings before this one.
    pub definition: Option<&'a Expr>,
    /// The byte from which it is in scope.
    start: usize,
}

/// A condition that had a known outcome on every way to some code.
#[derive(Clone, Copy)]
pub struct Fact<'a> {
    pub condition: &'a Expr,
    pub outcome: bool,
    /// How many of the bindings the condition sees.
    pub bindings: usize,
    start: usize,
}

#[derive(Clone)]
pub struct Scope<'a> {
    pub types: Types<'a>,
    /// A later one hides an earlier one of the same name.
    pub bindings: Vec<Rc<Binding<'a>>>,
    pub facts: Vec<Fact<'a>>,
    /// The type of what a `return` gives.
    pub result: Type,
    /// The byte from which the next binding or fact holds.
    position: usize,
}

impl<'a> Scope<'a> {
    /// The scope at a mutant, in the function that `types` is for.
    pub fn at(site: &Site<'a>, types: Types<'a>) -> Scope<'a> {
        let mut scope = Scope::of_function(types);
        let inner = site.ancestors.iter();
        let in_function = inner.take_while(|node| !matches!(node.part, Part::Function(_)));
        for node in in_function.collect::<Vec<_>>().into_iter().rev() {
            match node.part {
                Part::Statement(statement) => {
                    scope.position = node.range.start;
                    scope.add_items(node.block);
                    let statements = node.block.iter();
                    for earlier in statements.take_while(|it| !std::ptr::eq(*it, statement)) {
                        scope.pass(earlier);
                    }
                }
                Part::Expression(expr) => {
                    scope.position = node.range.start + 1;
                    scope.enter(expr, site);
                }
                Part::Arm(arm) => {
                    scope.position = node.range.start;
                    scope.bind(arm.pattern(), &scope.type_of(&arm.owner.expr));
                    if let Some(guard) = arm.guard().filter(|_| site.is_within(arm.body())) {
                        scope.assume(guard, true);
                    }
                }
                _ => {}
            }
        }
        scope
    }

    fn of_function(types: Types<'a>) -> Scope<'a> {
        let signature = types.function.signature;
        let mut scope = Scope {
            types,
            bindings: Vec::new(),
            facts: Vec::new(),
            result: match &signature.output {
                syn::ReturnType::Type(_, written) => types.read(written),
                syn::ReturnType::Default => Type::Unknown,
            },
            position: 0,
        };
        for item in types.function.module {
            scope.add_item(item);
        }
        for constant in signature.generics.const_params() {
            scope.hide(constant.ident.to_string());
        }
        for input in &signature.inputs {
            let (names, written) = match input {
                FnArg::Receiver(receiver) => (words(receiver), &*receiver.ty),
                FnArg::Typed(parameter) => (words(&parameter.pat), &*parameter.ty),
            };
            let (ty, is_borrowed_mutably) = match written {
                syn::Type::Reference(to) => {
                    (types.read(&to.elem).reference(), to.mutability.is_some())
                }
                other => (types.read(other), false),
            };
            let may_change = is_borrowed_mutably || names.iter().any(|word| word == "mut");
            match input {
                FnArg::Receiver(_) => scope.push("self".to_owned(), ty, may_change, None),
                FnArg::Typed(parameter) => match plain_name(&parameter.pat) {
                    Some(name) => scope.push(name.ident.to_string(), ty, may_change, None),
                    None => scope.bind(&parameter.pat, &Type::Unknown),
                },
            }
        }
        scope
    }

    /// The scope of code around the mutant that starts at this byte.
    pub fn outside(&self, start: usize) -> Scope<'a> {
        let mut scope = self.clone();
        scope.bindings.retain(|binding| binding.start <= start);
        scope.facts.retain(|fact| fact.start <= start);
        scope
    }

    /// The scope that has only the first bindings.
    pub fn truncated(&self, bindings: usize) -> Scope<'a> {
        let mut scope = self.clone();
        scope.bindings.truncate(bindings);
        scope
    }

    /// The index of the binding that an expression names.
    pub fn find(&self, expr: &Expr) -> Option<usize> {
        let Expr::Path(path) = expr else { return None };
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        self.bindings.iter().rposition(|it| *name == it.name)
    }

    pub fn push(&mut self, name: String, ty: Type, may_change: bool, definition: Option<&'a Expr>) {
        self.bindings.push(Rc::new(Binding {
            name,
            ty,
            may_change,
            definition: definition.filter(|_| !may_change),
            start: self.position,
        }));
    }

    fn hide(&mut self, name: String) {
        self.push(name, Type::Unknown, true, None);
    }

    /// Items are in scope throughout their block, so they first hide what has their names outside.
    fn add_items(&mut self, block: &'a [Stmt]) {
        let items = block.iter().filter_map(|statement| match statement {
            Stmt::Item(item) => Some(item),
            _ => None,
        });
        for item in items.clone() {
            match item {
                Item::Const(constant) => self.hide(constant.ident.to_string()),
                Item::Static(variable) => self.hide(variable.ident.to_string()),
                Item::Use(_) | Item::Macro(_) => self.hide_constants(),
                _ => {}
            }
        }
        items.for_each(|item| self.add_item(item));
    }

    fn hide_constants(&mut self) {
        for binding in self.bindings.clone() {
            if binding.name.starts_with(char::is_uppercase) {
                self.hide(binding.name.clone());
            }
        }
    }

    fn add_item(&mut self, item: &'a Item) {
        if let Item::Const(constant) = item
            && !has_cfg(&constant.attrs)
        {
            let ty = self.types.read(&constant.ty);
            self.push(constant.ident.to_string(), ty, false, Some(&constant.expr));
        }
    }

    /// Takes in a statement that has run to its end.
    fn pass(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Local(local) if has_cfg(&local.attrs) => self.bind(&local.pat, &Type::Unknown),
            Stmt::Local(local) => {
                let ty = self.type_of_local(local);
                let init = local.init.as_ref();
                match plain_name(&local.pat) {
                    Some(name) => self.push(
                        name.ident.to_string(),
                        ty,
                        name.mutability.is_some() || init.is_none(),
                        init.map(|init| &*init.expr),
                    ),
                    None => self.bind(&local.pat, &ty),
                }
            }
            Stmt::Expr(Expr::If(branch), _)
                if always_leaves(&branch.then_branch) && branch.attrs.is_empty() =>
            {
                self.assume(&branch.cond, false);
            }
            Stmt::Macro(call) if !PLAIN_MACROS.contains(&last_name(&call.mac.path).as_str()) => {
                words(&call.mac.tokens)
                    .into_iter()
                    .for_each(|name| self.hide(name));
            }
            _ => {}
        }
    }

    /// Takes in an expression that has the mutant inside it.
    fn enter(&mut self, expr: &'a Expr, site: &Site<'a>) {
        match expr {
            Expr::If(branch) if site.is_within(&branch.then_branch) => {
                self.assume(&branch.cond, true);
            }
            Expr::If(branch) if site.range.start >= range_of(&branch.then_branch).end => {
                self.assume(&branch.cond, false);
            }
            Expr::While(repeat) if site.is_within(&repeat.body) => self.assume(&repeat.cond, true),
            Expr::Binary(logic) if site.is_within(&logic.right) => match logic.op {
                BinOp::And(_) => self.assume(&logic.left, true),
                BinOp::Or(_) => self.assume(&logic.left, false),
                _ => {}
            },
            Expr::ForLoop(repeat) if site.is_within(&repeat.body) => {
                self.bind(&repeat.pat, &self.type_of(&repeat.expr).item());
            }
            Expr::Closure(closure) => {
                self.result = Type::Unknown;
                for input in &closure.inputs {
                    self.bind(input, &Type::Unknown);
                }
            }
            Expr::Async(_) => self.result = Type::Unknown,
            _ => {}
        }
    }

    fn assume(&mut self, condition: &'a Expr, outcome: bool) {
        match (bare(condition), outcome) {
            (Expr::Let(test), true) => self.bind(&test.pat, &self.type_of(&test.expr)),
            (Expr::Binary(both), true) if matches!(both.op, BinOp::And(_)) => {
                self.assume(&both.left, true);
                self.assume(&both.right, true);
            }
            (Expr::Binary(either), false) if matches!(either.op, BinOp::Or(_)) => {
                self.assume(&either.left, false);
                self.assume(&either.right, false);
            }
            _ => self.facts.push(Fact {
                condition,
                outcome,
                bindings: self.bindings.len(),
                start: self.position,
            }),
        }
    }

    /// Adds the variables of a pattern that has matched a value of this type.
    fn bind(&mut self, pattern: &Pat, ty: &Type) {
        match (pattern, ty) {
            (Pat::Ident(name), _) if name.by_ref.is_none() && name.subpat.is_none() => {
                let text = name.ident.to_string();
                // Such a name is a constant or a variant, which the pattern compares with.
                if text.starts_with(char::is_uppercase) {
                    return self.hide(text);
                }
                let may_change = name.mutability.is_some() || matches!(ty, Type::Reference(_));
                self.push(text, ty.clone(), may_change, None);
            }
            (Pat::Type(typed), _) => self.bind(&typed.pat, &self.types.read(&typed.ty)),
            (Pat::Reference(inner), Type::Reference(referent)) => self.bind(&inner.pat, referent),
            (Pat::TupleStruct(some), Type::Option(inner)) if some.elems.len() == 1 => {
                self.bind(&some.elems[0], inner);
            }
            (Pat::Tuple(tuple), Type::Tuple(parts)) if has_each_part(tuple, parts.len()) => {
                for (pattern, part) in tuple.elems.iter().zip(parts) {
                    self.bind(pattern, part);
                }
            }
            _ => {
                let mut names = PatternNames(Vec::new());
                names.visit_pat(pattern);
                names.0.into_iter().for_each(|name| self.hide(name));
            }
        }
    }

    pub fn type_of_local(&self, local: &'a syn::Local) -> Type {
        match (&local.pat, &local.init) {
            (Pat::Type(typed), _) => self.types.read(&typed.ty),
            (_, Some(init)) => self.type_of_moved(&init.expr),
            _ => Type::Unknown,
        }
    }

    /// A reference that may be mutable would be a second name for what it refers to.
    fn type_of_moved(&self, expr: &'a Expr) -> Type {
        let binding = self.find(bare(expr)).map(|index| &self.bindings[index]);
        match self.type_of(expr) {
            Type::Reference(_) if binding.is_some_and(|it| it.may_change) => Type::Unknown,
            other => other,
        }
    }

    pub fn type_of(&self, expr: &'a Expr) -> Type {
        self.known_type_of(expr).unwrap_or(Type::Unknown)
    }

    fn known_type_of(&self, expr: &'a Expr) -> Option<Type> {
        Some(match bare(expr) {
            Expr::Lit(value) => type_of_literal(&value.lit),
            path @ Expr::Path(_) => self.bindings[self.find(path)?].ty.clone(),
            Expr::Cast(cast) => self.types.read(&cast.ty),
            Expr::Field(field) => self
                .types
                .field(&self.type_of(&field.base), &field.member)?,
            Expr::Reference(to) if to.mutability.is_none() => self.type_of(&to.expr).reference(),
            Expr::Repeat(array) => self.type_of(&array.expr).sequence(),
            Expr::Index(access) => match (self.type_of(&access.expr).referent(), &*access.index) {
                (Type::Sequence(item), Expr::Range(_)) => item.clone().sequence(),
                (Type::Sequence(item), index) if self.is_scalar(index) => (**item).clone(),
                _ => return None,
            },
            Expr::Unary(unary) => match (unary.op, self.type_of(&unary.expr)) {
                (UnOp::Deref(_), Type::Reference(referent)) => *referent,
                (UnOp::Not(_) | UnOp::Neg(_), scalar @ Type::Scalar(_)) => scalar,
                _ => return None,
            },
            Expr::Binary(binary) => self.type_of_binary(binary)?,
            Expr::Range(range) => self
                .common_type(range.start.as_ref()?, range.end.as_ref()?)?
                .iterator(),
            Expr::MethodCall(call) => self.type_of_method(call)?,
            // Nothing is converted to or from a scalar, so one arm tells the type of all.
            Expr::Match(choice) => choice.arms.iter().find_map(|arm| {
                let mut scope = self.clone();
                scope.bind(&arm.pat, &self.type_of(&choice.expr));
                let is_plain = arm.attrs.is_empty() && arm.guard.is_none();
                (is_plain && scope.is_scalar(&arm.body)).then(|| scope.type_of(&arm.body))
            })?,
            Expr::Block(inner) if inner.label.is_none() => {
                let (Stmt::Expr(last, None), earlier) = inner.block.stmts.split_last()? else {
                    return None;
                };
                let mut scope = self.clone();
                scope.add_items(earlier);
                earlier.iter().for_each(|statement| scope.pass(statement));
                scope.type_of_moved(last)
            }
            _ => return None,
        })
    }

    fn is_scalar(&self, expr: &'a Expr) -> bool {
        matches!(self.type_of(expr), Type::Scalar(_))
    }

    /// The type of two scalars that must have the same one.
    pub fn common_type(&self, left: &'a Expr, right: &'a Expr) -> Option<Type> {
        match (self.type_of(left), self.type_of(right)) {
            (Type::Scalar(Scalar::Inferred), known @ Type::Scalar(_)) => Some(known),
            (known @ Type::Scalar(_), Type::Scalar(_)) => Some(known),
            _ => None,
        }
    }

    fn type_of_binary(&self, binary: &'a syn::ExprBinary) -> Option<Type> {
        use BinOp::*;
        match binary.op {
            And(_) | Or(_) | Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => Some(BOOL),
            Shl(_) | Shr(_) => match self.type_of(&binary.left) {
                shifted @ Type::Scalar(_) if self.is_scalar(&binary.right) => Some(shifted),
                _ => None,
            },
            Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitAnd(_) | BitOr(_) | BitXor(_) => {
                self.common_type(&binary.left, &binary.right)
            }
            _ => None,
        }
    }

    fn type_of_method(&self, call: &'a ExprMethodCall) -> Option<Type> {
        let receiver = self.type_of(&call.receiver);
        let method = call.method.to_string();
        Some(match (receiver.referent(), method.as_str()) {
            (Type::Sequence(_) | Type::Text, "len") => USIZE,
            (Type::Sequence(_) | Type::Text, "is_empty") => BOOL,
            (Type::Text, "as_bytes") => BYTE.sequence().reference(),
            (Type::Text, "bytes") => BYTE.iterator(),
            (Type::Text, "chars") => CHAR.iterator(),
            (Type::Sequence(item), "iter") => item.clone().reference().iterator(),
            (Type::Sequence(item), "chunks" | "chunks_exact" | "windows") => {
                item.clone().sequence().reference().iterator()
            }
            (Type::Iterator(_), "rev" | "skip" | "take" | "step_by") => receiver.clone(),
            (Type::Iterator(item), "copied" | "cloned") => item.referent().clone().iterator(),
            (Type::Iterator(item), "enumerate") => {
                Type::Tuple(vec![USIZE, (**item).clone()]).iterator()
            }
            (_, "min" | "max") => self.common_type(&call.receiver, call.args.first()?)?,
            _ => return None,
        })
    }
}

fn type_of_literal(literal: &Lit) -> Type {
    match literal {
        Lit::Int(number) if number.suffix().is_empty() => Type::Scalar(Scalar::Inferred),
        Lit::Int(number) => Type::primitive(number.suffix()),
        Lit::Bool(_) => BOOL,
        Lit::Byte(_) => BYTE,
        Lit::Char(_) => CHAR,
        _ => Type::Unknown,
    }
}

/// The variable of a pattern that is no more than a name, with or without a type.
pub fn plain_name(pattern: &Pat) -> Option<&syn::PatIdent> {
    match pattern {
        Pat::Type(typed) => plain_name(&typed.pat),
        Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => Some(name),
        _ => None,
    }
}

fn has_each_part(tuple: &syn::PatTuple, parts: usize) -> bool {
    tuple.elems.len() == parts && !tuple.elems.iter().any(|it| matches!(it, Pat::Rest(_)))
}

fn always_leaves(block: &Block) -> bool {
    block.stmts.last().is_some_and(|last| {
        use Expr::{Break, Continue, Return};
        matches!(last, Stmt::Expr(Return(_) | Break(_) | Continue(_), _))
            && attributes_of_statement(last).is_empty()
    })
}

struct PatternNames(Vec<String>);

impl Visit<'_> for PatternNames {
    fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
        self.0.push(name.ident.to_string());
        syn::visit::visit_pat_ident(self, name);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.extend(words(&call.tokens));
    }
}
