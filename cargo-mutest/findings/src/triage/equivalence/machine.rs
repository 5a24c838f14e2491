//! Runs code on all inputs at once. This part has the state and the flow of control, and
//! `operators` has the arithmetic.
//!
//! Each step gives `None` for code that it does not know exactly. There is one exception: code
//! after which nothing else runs need not be known. It is enough that the original and the mutant
//! come to the same such code, in the same state. That makes it one of the [`Effects::exits`].

use super::super::conditions::bare;
use super::super::site::words;
use super::bdd::{Bit, Diagram, FALSE, Level, TRUE};
use super::number::{Layout, Number};
use super::scope::{Scope, plain_name};
use super::types::{Scalar, Type};
use mutest_engine::source::syntax::attributes_of_statement;
use quote::ToTokens;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use syn::{Expr, ExprIf, ExprMatch, Pat, RangeLimits, Stmt, UnOp};

/// The most unknown values in one proof.
const MOST_INPUTS: usize = 64;
/// The most definitions of variables that are followed in one proof.
const MOST_DEFINITIONS: usize = 32;
/// Code with these words depends on its place in the source, and not only on its text.
const WORDS_OF_PLACE: [&str; 4] = ["line", "column", "caller", "static"];
/// The name under which the result of the function is stored.
const RESULT: &str = "return";

/// The choices of a build that arithmetic depends on.
#[derive(Clone, Copy)]
pub struct Build {
    pub pointer_width: usize,
    pub checks_overflow: bool,
}

/// What some code has done so far.
#[derive(Clone)]
pub struct Effects {
    /// When the code has not yet left.
    pub is_running: Bit,
    /// When it has left in each way, such as by a certain panic or a `break`.
    pub exits: BTreeMap<String, Bit>,
    /// The values of the places that it has assigned to.
    pub stores: BTreeMap<String, Number>,
}

pub enum Value {
    /// The value of a statement, or of code that always leaves.
    Nothing,
    Number(Number),
}

/// What follows an expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// More of the code that is being compared.
    Inner,
    /// Nothing of that code.
    Last,
    /// The function returns its value.
    Result,
}

pub struct Machine<'a> {
    pub diagram: Diagram,
    build: Build,
    has_used_build: Cell<bool>,
    pub scope: Scope<'a>,
    pub effects: Effects,
    /// Whether a variable stands for its definition. Otherwise it may have any value.
    pub follows_definitions: bool,
    /// How many of the bindings were made before the code that is being compared.
    outer_bindings: usize,
    /// The number of each unknown value, by its name.
    inputs: HashMap<String, usize>,
    /// 0 in the code that is being compared. Each look at earlier code has a time of its own,
    /// since what may change need not have had the same value there.
    time: usize,
    latest_time: usize,
    defined: HashMap<usize, Option<Number>>,
}

impl Effects {
    fn none() -> Effects {
        Effects {
            is_running: TRUE,
            exits: BTreeMap::new(),
            stores: BTreeMap::new(),
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(scope: Scope<'a>, build: Build) -> Machine<'a> {
        Machine {
            diagram: Diagram::new(),
            build,
            has_used_build: Cell::new(false),
            outer_bindings: scope.bindings.len(),
            scope,
            effects: Effects::none(),
            follows_definitions: false,
            inputs: HashMap::new(),
            time: 0,
            latest_time: 0,
            defined: HashMap::new(),
        }
    }

    pub fn build(&self) -> Build {
        self.has_used_build.set(true);
        self.build
    }

    /// Whether another build could have given other results.
    pub fn has_used_build(&self) -> bool {
        self.has_used_build.get()
    }

    /// Hands over what the code so far has done, and starts afresh.
    pub fn take_effects(&mut self) -> Effects {
        std::mem::replace(&mut self.effects, Effects::none())
    }

    /// The value that an expression had in earlier code, which saw only the first bindings.
    pub fn earlier(&mut self, expr: &'a Expr, bindings: usize, layout: Layout) -> Option<Number> {
        let earlier_scope = self.scope.truncated(bindings);
        let scope = std::mem::replace(&mut self.scope, earlier_scope);
        let effects = self.take_effects();
        let time = self.time;
        self.latest_time += 1;
        self.time = self.latest_time;

        let value = self.number(expr, Some(layout));

        self.time = time;
        self.effects = effects;
        self.scope = scope;
        value.filter(|value| value.layout() == layout)
    }

    pub fn layout(&self, ty: &Type) -> Option<Layout> {
        match *ty {
            Type::Scalar(Scalar::Fixed(layout)) => Some(layout),
            Type::Scalar(Scalar::Size { is_signed }) => Some(Layout {
                width: self.build().pointer_width,
                is_signed,
            }),
            Type::Scalar(Scalar::Inferred) => Some(Layout::ANY_INTEGER),
            _ => None,
        }
    }

    /// The unknown value of this name.
    pub fn input(&mut self, name: &str, layout: Layout) -> Option<Number> {
        let next = self.inputs.len();
        let number = *self.inputs.entry(name.to_owned()).or_insert(next);
        if number >= MOST_INPUTS {
            return None;
        }
        // Sums and comparisons stay small if the bits of equal weight are neighbours.
        let level = |position| (Layout::ANY_INTEGER.width - position) * MOST_INPUTS + number;
        let levels = (0..layout.width).map(|position| level(position) as Level);
        Some(Number {
            bits: levels.map(|level| self.diagram.input(level)).collect(),
            is_signed: layout.is_signed,
        })
    }

    /// Leaves in the named way, where the condition holds.
    pub fn exit(&mut self, way: String, condition: Bit) {
        let leaves = self.diagram.and(self.effects.is_running, condition);
        let known = self.effects.exits.entry(way).or_insert(FALSE);
        *known = self.diagram.or(*known, leaves);
        self.effects.is_running = self.diagram.and_not(self.effects.is_running, condition);
    }

    pub fn load(&mut self, place: &str, layout: Layout) -> Option<Number> {
        match self.effects.stores.get(place) {
            Some(stored) => Some(stored.clone()),
            None => self.input(place, layout),
        }
    }

    pub fn store(&mut self, place: String, value: &Number) -> Option<()> {
        let old = self.load(&place, value.layout())?;
        let is_running = self.effects.is_running;
        let new = self.diagram.choose_number(is_running, value, &old);
        self.effects.stores.insert(place, new);
        Some(())
    }

    /// A name for the memory that a variable, a field or an element is.
    pub fn place(&mut self, expr: &'a Expr) -> Option<String> {
        match bare(expr) {
            path @ Expr::Path(_) => {
                let index = self.scope.find(path)?;
                let may_change = self.scope.bindings[index].may_change;
                Some(name_of_variable(
                    index,
                    if may_change { self.time } else { 0 },
                ))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                Some(format!("{}*", self.place(&unary.expr)?))
            }
            Expr::Field(field) => {
                let owner = self.referent(&field.base)?;
                Some(format!("{owner}.{}", field.member.to_token_stream()))
            }
            Expr::Index(access) => {
                let sequence = self.referent(&access.expr)?;
                let layout = Layout::unsigned(self.build().pointer_width);
                let index = self.number_as(&access.index, layout)?;
                let element = format!("{sequence}[{:?}]", index.bits);
                let is_outside = self.input(&format!("{element} is outside"), Layout::BOOL)?;
                self.exit(format!("{element} panics"), is_outside.bits[0]);
                Some(element)
            }
            _ => None,
        }
    }

    /// The place behind any references, which is what a field, an index or a method applies to.
    pub fn referent(&mut self, expr: &'a Expr) -> Option<String> {
        let mut place = self.place(expr)?;
        let mut ty = self.scope.type_of(expr);
        while let Type::Reference(referent) = ty {
            place.push('*');
            ty = *referent;
        }
        Some(place)
    }

    fn read(&mut self, expr: &'a Expr) -> Option<Number> {
        let layout = self.layout(&self.scope.type_of(expr))?;
        if let Some(index) = self.scope.find(expr)
            && let Some(value) = self.defined_value(index, layout)
        {
            return Some(value);
        }
        let place = self.place(expr)?;
        self.load(&place, layout)
    }

    fn defined_value(&mut self, index: usize, layout: Layout) -> Option<Number> {
        let definition = self.scope.bindings[index].definition?;
        if let Some(known) = self.defined.get(&index) {
            return known.clone();
        }
        if !self.follows_definitions || self.latest_time > MOST_DEFINITIONS {
            return None;
        }
        let value = self.earlier(definition, index, layout);
        self.defined.insert(index, value.clone());
        value
    }

    /// `expected` is the layout that the expression must have, if the code around it says so.
    pub fn number(&mut self, expr: &'a Expr, expected: Option<Layout>) -> Option<Number> {
        match self.run(expr, expected, Position::Inner)? {
            Value::Number(number) => Some(number),
            Value::Nothing => None,
        }
    }

    /// The value of an expression that must have this layout.
    pub fn number_as(&mut self, expr: &'a Expr, layout: Layout) -> Option<Number> {
        let number = self.number(expr, Some(layout))?;
        let fits = number.layout() == layout || layout == Layout::ANY_INTEGER;
        fits.then(|| number.cast(layout))
    }

    pub fn truth(&mut self, expr: &'a Expr) -> Option<Bit> {
        Some(self.number_as(expr, Layout::BOOL)?.bits[0])
    }

    pub fn run(
        &mut self,
        expr: &'a Expr,
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        if position == Position::Inner {
            return self.run_known(expr, expected, position);
        }
        let before = self.effects.clone();
        match (self.run_known(expr, expected, position), position) {
            (Some(Value::Number(result)), Position::Result) => {
                self.store(RESULT.to_owned(), &result)?;
                self.exit(RESULT.to_owned(), TRUE);
                Some(Value::Nothing)
            }
            (Some(value), _) => Some(value),
            (None, _) => {
                self.effects = before;
                let code = bare(expr).to_token_stream();
                match position {
                    Position::Result => self.leave_by(quote::quote!(return #code)),
                    _ => self.leave_by(code),
                }
            }
        }
    }

    /// Leaves by code that is not known. Besides the state, it sees the variables that the
    /// compared code has made.
    fn leave_by(&mut self, code: proc_macro2::TokenStream) -> Option<Value> {
        let words = words(&code);
        if words.iter().any(|it| WORDS_OF_PLACE.contains(&it.as_str())) {
            return None;
        }
        let text = code.to_string();
        let mut way = text.clone();
        for (index, binding) in self.scope.bindings.iter().enumerate() {
            if index >= self.outer_bindings && text.contains(&binding.name) {
                let value = self.effects.stores.get(&name_of_variable(index, 0));
                way += &format!(" with {} as {:?} = {value:?}", binding.name, binding.ty);
            }
        }
        self.exit(way, TRUE);
        Some(Value::Nothing)
    }

    fn run_known(
        &mut self,
        expr: &'a Expr,
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        let number = match bare(expr) {
            Expr::If(branch) => return self.run_if(branch, expected, position),
            Expr::Match(choice) => return self.run_match(choice, expected, position),
            Expr::Block(inner) if inner.label.is_none() => {
                return self.run_block(&inner.block.stmts, expected, position);
            }
            Expr::Return(exit) if let Some(result) = &exit.expr => {
                let expected = self.layout(&self.scope.result);
                return self.run(result, expected, Position::Result);
            }
            jump @ (Expr::Return(_) | Expr::Break(_) | Expr::Continue(_)) => {
                return self.leave_by(jump.to_token_stream());
            }
            Expr::Assign(assign) => return self.assign(&assign.left, None, &assign.right),
            Expr::Binary(binary) => return self.binary(binary, expected),
            Expr::Lit(_) => self.literal(bare(expr), expected)?,
            Expr::Cast(cast) => self.cast(cast)?,
            Expr::MethodCall(call) => self.method(call, expected)?,
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                self.unary(unary, expected)?
            }
            place => self.read(place)?,
        };
        // An integer of an inferred type takes the type that the code around it asks for.
        let layout = expected.filter(|_| number.layout() == Layout::ANY_INTEGER);
        Some(Value::Number(
            number.cast(layout.unwrap_or(number.layout())),
        ))
    }

    pub fn run_block(
        &mut self,
        statements: &'a [Stmt],
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        // An item is in scope before its declaration too.
        if statements.iter().any(|it| matches!(it, Stmt::Item(_))) {
            return None;
        }
        let bindings = self.scope.bindings.len();
        let value = self.run_statements(statements, expected, position);
        self.forget_bindings_from(bindings);
        value
    }

    fn forget_bindings_from(&mut self, first: usize) {
        for index in first..self.scope.bindings.len() {
            self.effects
                .stores
                .remove(&name_of_variable(index, self.time));
        }
        self.scope.bindings.truncate(first);
    }

    fn run_statements(
        &mut self,
        statements: &'a [Stmt],
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        for (index, statement) in statements.iter().enumerate() {
            let is_conditional = !attributes_of_statement(statement).is_empty();
            if let Stmt::Expr(last, None) = statement
                && index + 1 == statements.len()
                && !is_conditional
            {
                return self.run(last, expected, position);
            }
            let before = self.effects.clone();
            if !is_conditional && self.run_statement(statement).is_some() {
                continue;
            }
            if position == Position::Inner {
                return None;
            }
            self.effects = before;
            let rest = &statements[index..];
            return match position {
                Position::Result => self.leave_by(quote::quote!(return { #(#rest)* })),
                _ => self.leave_by(quote::quote!({ #(#rest)* })),
            };
        }
        Some(Value::Nothing)
    }

    fn run_statement(&mut self, statement: &'a Stmt) -> Option<()> {
        match statement {
            Stmt::Expr(expr, _) => self.run(expr, None, Position::Inner).map(drop),
            Stmt::Local(local) => {
                let name = plain_name(&local.pat)?;
                let init = local.init.as_ref().filter(|it| it.diverge.is_none())?;
                let ty = self.scope.type_of_local(local);
                let value = self.number_as(&init.expr, self.layout(&ty)?)?;
                self.declare(&name.ident, ty, value);
                Some(())
            }
            _ => None,
        }
    }

    fn declare(&mut self, name: &syn::Ident, ty: Type, value: Number) {
        let place = name_of_variable(self.scope.bindings.len(), self.time);
        self.effects.stores.insert(place, value);
        self.scope.push(name.to_string(), ty, true, None);
    }

    /// Runs `if_true` where the condition holds, and `if_false` elsewhere.
    pub fn branch(
        &mut self,
        condition: Bit,
        if_true: impl FnOnce(&mut Self) -> Option<Value>,
        if_false: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let was_running = self.effects.is_running;
        self.effects.is_running = self.diagram.and(was_running, condition);
        let first = if_true(self)?;
        let after_first = self.effects.is_running;
        self.effects.is_running = self.diagram.and_not(was_running, condition);
        let second = if_false(self)?;
        self.effects.is_running = self.diagram.or(self.effects.is_running, after_first);

        match (first, second) {
            (Value::Nothing, other) | (other, Value::Nothing) => Some(other),
            (Value::Number(first), Value::Number(second)) => (first.layout() == second.layout())
                .then(|| Value::Number(self.diagram.choose_number(condition, &first, &second))),
        }
    }

    fn run_if(
        &mut self,
        branch: &'a ExprIf,
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        let condition = self.truth(&branch.cond)?;
        self.branch(
            condition,
            |machine| machine.run_block(&branch.then_branch.stmts, expected, position),
            |machine| match &branch.else_branch {
                Some((_, otherwise)) => machine.run(otherwise, expected, position),
                None => Some(Value::Nothing),
            },
        )
    }

    fn run_match(
        &mut self,
        choice: &'a ExprMatch,
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        if choice.arms.iter().any(|arm| !arm.attrs.is_empty()) {
            return None;
        }
        let subject = self.number(&choice.expr, None)?;
        self.run_arms(&subject, &choice.arms, expected, position)
    }

    fn run_arms(
        &mut self,
        subject: &Number,
        arms: &'a [syn::Arm],
        expected: Option<Layout>,
        position: Position,
    ) -> Option<Value> {
        let (arm, later) = arms.split_first()?;
        let mut is_taken = self.matches(subject, &arm.pat)?;
        if let Some((_, guard)) = &arm.guard {
            is_taken = self.and_then(is_taken, guard)?;
        }
        // A match is exhaustive, so its last arm takes all that is left.
        if later.is_empty() {
            return self.run(&arm.body, expected, position);
        }
        self.branch(
            is_taken,
            |machine| machine.run(&arm.body, expected, position),
            |machine| machine.run_arms(subject, later, expected, position),
        )
    }

    /// The value of `left && right`.
    fn and_then(&mut self, left: Bit, right: &'a Expr) -> Option<Bit> {
        let value = self.branch(
            left,
            |machine| machine.truth(right).map(Value::of_bool),
            |_| Some(Value::of_bool(FALSE)),
        );
        match value? {
            Value::Number(number) => Some(number.bits[0]),
            Value::Nothing => None,
        }
    }

    fn matches(&mut self, subject: &Number, pattern: &'a Pat) -> Option<Bit> {
        let layout = subject.layout();
        match pattern {
            Pat::Wild(_) => Some(TRUE),
            Pat::Lit(literal) => {
                let value = self.literal_as(&literal.lit, layout)?;
                let differ = self.diagram.differ(subject, &value);
                Some(self.diagram.not(differ))
            }
            Pat::Or(cases) => cases.cases.iter().try_fold(FALSE, |any, case| {
                let matches = self.matches(subject, case)?;
                Some(self.diagram.or(any, matches))
            }),
            Pat::Range(range) if matches!(range.limits, RangeLimits::Closed(_)) => {
                let first = self.number_as(range.start.as_ref()?, layout)?;
                let last = self.number_as(range.end.as_ref()?, layout)?;
                let is_below = self.diagram.less(subject, &first);
                let is_above = self.diagram.less(&last, subject);
                let is_outside = self.diagram.or(is_below, is_above);
                Some(self.diagram.not(is_outside))
            }
            _ => None,
        }
    }
}

impl Value {
    pub fn of_bool(bit: Bit) -> Value {
        Value::Number(Number::of_bool(bit))
    }
}

fn name_of_variable(index: usize, time: usize) -> String {
    format!("variable {index} at {time}")
}
