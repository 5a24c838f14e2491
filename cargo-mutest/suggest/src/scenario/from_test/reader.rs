//! Goes through the statements of a test, and finds the values that are worth observing.

use super::expressions::{
    BoundNames, has_assertion, is_partial_view, is_plain_data, matched_value, may_have_effects,
    without_field_access,
};
use super::history::{History, Role, Step};
use super::state::State;
use crate::code::Function;
use crate::code::syntax::{Words, is_named_like_assertion, macro_arguments, macro_name, words};
use crate::scenario::holes::TemplateMaker;
use crate::scenario::{Frame, Snippet, SubjectKind, Template};
use std::collections::BTreeMap;
use syn::{Expr, ExprForLoop, Item, ItemFn, Lit, Macro, Pat, PatType, ReturnType, Stmt, Type};

/// The state of one reading of a test.
pub struct Reader<'a> {
    templates: TemplateMaker<'a>,
    frame: &'a Frame,
    pub scope: Scope<'a>,
    /// The code of each scenario, in the order of the source.
    pub found: Vec<Snippet>,
}

/// What is known at one point of a test. At the end of a block, what the block added is forgotten.
#[derive(Clone)]
pub struct Scope<'a> {
    pub history: History,
    pub state: State<'a>,
    /// The variables that still hold the value with which they were bound. That value has been
    /// observed already.
    unchanged: Words,
    /// The items of each list that was bound to a name. Such a list may be a table of cases.
    tables: BTreeMap<String, Vec<Expr>>,
}

/// A `let` statement, or the binding of a loop's pattern to one row of its table.
struct Binding<'b> {
    pattern: &'b Pat,
    value: Option<&'b Expr>,
    /// The whole statement.
    code: Template,
    /// The words in the whole statement.
    words: Words,
}

impl<'a> Reader<'a> {
    pub fn new(templates: TemplateMaker<'a>, frame: &'a Frame) -> Reader<'a> {
        let scope = Scope {
            history: History::default(),
            state: State::new(templates.index, templates.file),
            unchanged: Words::new(),
            tables: BTreeMap::new(),
        };
        Reader {
            templates,
            frame,
            scope,
            found: Vec::new(),
        }
    }

    /// Takes in a parameter that the test's attribute provides.
    pub fn read_parameter(&mut self, parameter: &PatType) {
        let pattern = Pat::Type(parameter.clone());
        let names = BoundNames::of(&pattern);
        self.scope.state.bind(&pattern, &names.all, None);
        self.scope.history.variables.extend(names.all);
        self.scope.history.mutable_variables.extend(names.mutable);
    }

    /// Binds a column of the test's table to a cell, for which `code` stands.
    pub fn read_cell(&mut self, column: &PatType, cell: &Expr, mut code: Template) {
        let file = self.templates.file;
        let type_words = words(&column.ty);
        let mut start = format!("let {}", file.code_of(&column.pat));
        if !type_words.contains("impl") {
            start += &format!(": {}", file.code_of(&column.ty));
        }
        // rstest parses a string for a column of another type.
        let is_string = matches!(cell, Expr::Lit(literal) if matches!(literal.lit, Lit::Str(_)));
        if is_string && matches!(*column.ty, Type::Path(_)) {
            code = code.then_code(".parse().unwrap()");
        }
        self.read_binding(Binding {
            pattern: &Pat::Type(column.clone()),
            value: Some(cell),
            code: code.between(&format!("{start} = "), ";\n"),
            words: words(cell),
        });
    }

    pub fn read_body(&mut self, test: &ItemFn) {
        match test.block.stmts.as_slice() {
            // `test_case` compares what the test returns.
            [steps @ .., Stmt::Expr(result, None)]
                if matches!(test.sig.output, ReturnType::Type(..)) =>
            {
                self.read_statements(steps);
                self.observe(result);
            }
            statements => self.read_statements(statements),
        }
    }

    fn read_statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.read_statement(statement);
        }
    }

    fn read_statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Item(item) => self.read_item(item),
            Stmt::Local(local) => self.read_binding(Binding {
                pattern: &local.pat,
                value: local.init.as_ref().map(|init| &*init.expr),
                code: self.templates.statement(statement).then_code("\n"),
                words: words(local),
            }),
            Stmt::Macro(call) => self.read_macro(&call.mac, statement),
            Stmt::Expr(Expr::Macro(call), _) => self.read_macro(&call.mac, statement),
            Stmt::Expr(Expr::Block(inner), _) => {
                let outer_scope = self.scope.clone();
                self.read_statements(&inner.block.stmts);
                self.scope = outer_scope;
            }
            Stmt::Expr(expression @ Expr::ForLoop(for_loop), _) => {
                self.read_iterations(for_loop);
                self.read_action(expression);
            }
            Stmt::Expr(expression, _) if is_plain_data(expression) => {}
            Stmt::Expr(expression, _) => self.read_action(expression),
        }
    }

    fn read_item(&mut self, item: &Item) {
        let name = match item {
            Item::Fn(function) => Some(&function.sig.ident),
            Item::Const(constant) => Some(&constant.ident),
            Item::Static(variable) => Some(&variable.ident),
            Item::Macro(definition) => definition.ident.as_ref(),
            _ => None,
        };
        let role = match name {
            Some(name) => Role::Definition(Words::from([name.to_string()])),
            None => Role::Declaration,
        };
        let source = self.templates.file.code_of(item);
        self.scope.history.steps.push(Step {
            code: Template::from(source).then_code("\n"),
            role,
            words: words(item),
            shared: Words::new(),
            effect: None,
        });
    }

    fn read_binding(&mut self, binding: Binding<'_>) {
        let names = BoundNames::of(binding.pattern);
        let value_words = binding.value.map(words).unwrap_or_default();
        if let Some(value) = binding.value {
            // If the type is written out, the value may not compile without it.
            if !matches!(binding.pattern, Pat::Type(_)) {
                self.observe(value);
            }
            let unchanged = &mut self.scope.unchanged;
            unchanged.retain(|name| !names.all.contains(name) && !value_words.contains(name));
            if matches!(binding.pattern, Pat::Ident(_)) && !is_plain_data(value) {
                unchanged.extend(names.all.iter().cloned());
            }
            if let Some(name) = names.all.first() {
                let rows = self.rows_of(value);
                self.scope.tables.insert(name.clone(), rows);
            }
        }

        let shared = self.shared_by(&value_words);
        self.scope
            .state
            .bind(binding.pattern, &names.all, binding.value);
        let makes_state = names
            .all
            .iter()
            .any(|name| self.scope.state.has_state(name));
        // The call cannot be made again if the binding hides a variable that it names.
        let may_repeat =
            |call: &&Expr| may_have_effects(call) && words(call).is_disjoint(&names.all);
        let call = binding.value.map(without_field_access).filter(may_repeat);
        let effect = call
            .filter(|_| !shared.is_empty() && !makes_state)
            .map(|call| self.templates.expression(call).then_code(";\n"));

        let history = &mut self.scope.history;
        history.variables.extend(names.all.iter().cloned());
        history.mutable_variables.extend(names.mutable);
        if value_words.contains("mut") {
            history.mutable_variables.extend(names.all.iter().cloned());
        }
        // A bound name is used only if the value has it too, as in `let a = a + 1;`.
        let mut used: Words = binding.words.difference(&names.all).cloned().collect();
        used.extend(value_words);
        let step = Step {
            code: binding.code,
            role: Role::Definition(names.all),
            words: used,
            shared,
            effect,
        };
        history.steps.push(step.clone());
        if let Some(effect) = &step.effect {
            self.observe_traces(&step, effect);
        }
    }

    /// The variables that a call with these words may change without `mut`. The type of what is
    /// awaited is seldom known, and such a call mostly acts on something.
    fn shared_by(&self, used: &Words) -> Words {
        let mut shared = self.scope.state.reached_by(used);
        if used.contains("await") {
            shared.extend(used.intersection(&self.scope.history.variables).cloned());
        }
        shared
    }

    /// Observes what the latest step has left behind: the records of the test's fakes, and the time
    /// on a paused clock. `statement` is that step as a statement.
    fn observe_traces(&mut self, step: &Step, statement: &Template) {
        for variable in &step.shared {
            for recording in self.scope.state.recordings(variable) {
                let subject = Template::from(recording.as_str());
                self.add_snippet(subject, SubjectKind::Value, Words::from([variable.clone()]));
            }
        }
        if self.frame.has_paused_clock() && step.words.contains("await") {
            let mut earlier = self.scope.history.clone();
            earlier.steps.pop();
            let steps = earlier.steps_for(step.words.clone(), self.templates.variability);
            let start = "let started = tokio::time::Instant::now();\n";
            let timed = steps.then_code(start).then(statement.clone());
            let elapsed = Template::from("started.elapsed().as_millis()");
            self.found.push(Snippet::observing(timed, elapsed));
        }
    }

    /// Reads the body of a loop once for each row of its table, if the table is written out.
    fn read_iterations(&mut self, for_loop: &ExprForLoop) {
        for row in self.rows_of(&for_loop.expr) {
            let outer_scope = self.scope.clone();
            self.bind_row(&for_loop.pat, &row);
            self.read_statements(&for_loop.body.stmts);
            self.scope = outer_scope;
        }
    }

    /// The items that a loop over this expression goes through, if they are written out. A range
    /// gives only its start.
    fn rows_of(&self, table: &Expr) -> Vec<Expr> {
        match table {
            Expr::Array(array) => array.elems.iter().cloned().collect(),
            Expr::Macro(call) if macro_name(&call.mac) == "vec" => macro_arguments(&call.mac),
            Expr::Reference(reference) => self.rows_of(&reference.expr),
            Expr::MethodCall(call) if call.method == "iter" || call.method == "into_iter" => {
                self.rows_of(&call.receiver)
            }
            Expr::Range(range) => range.start.as_deref().into_iter().cloned().collect(),
            Expr::Path(path) => {
                let name = path.path.get_ident();
                let rows = name.and_then(|name| self.scope.tables.get(&name.to_string()));
                rows.cloned().unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// Binds a loop's pattern to one row. A tuple gets a `let` for each of its parts, so that a
    /// scenario keeps only the parts that it needs.
    fn bind_row(&mut self, pattern: &Pat, row: &Expr) {
        match (pattern, row) {
            (Pat::Reference(reference), _) => self.bind_row(&reference.pat, row),
            (Pat::Tuple(names), Expr::Tuple(values)) if names.elems.len() == values.elems.len() => {
                for (name, value) in names.elems.iter().zip(&values.elems) {
                    self.bind_row(name, value);
                }
            }
            _ => {
                let start = format!("let {} = ", self.templates.file.code_of(pattern));
                self.read_binding(Binding {
                    pattern,
                    value: Some(row),
                    code: self.templates.expression(row).between(&start, ";\n"),
                    words: words(row),
                });
            }
        }
    }

    /// Reads a statement that is a macro call. An unknown macro is taken for an assertion.
    fn read_macro(&mut self, call: &Macro, statement: &Stmt) {
        let arguments = macro_arguments(call);
        let operand_count = match macro_name(call).trim_start_matches("debug_") {
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            "println" | "eprintln" | "print" | "dbg" | "panic" => return,
            // A snapshot is kept in a file, so it holds only for the old input.
            name if name.ends_with("snapshot") => arguments.len(),
            _ => {
                let check = self.templates.statement(statement);
                self.add_snippet(check, SubjectKind::Check, words(call));
                arguments.len()
            }
        };
        for operand in arguments.iter().take(operand_count) {
            if is_plain_data(operand) {
                continue;
            }
            self.observe(operand);
            if may_have_effects(operand) {
                let code = self.templates.expression(operand);
                let statement = code.between("let _ = ", ";\n");
                self.add_effect(statement, Role::AssertedValue, words(operand));
            }
        }
    }

    /// Reads a statement whose value is dropped.
    fn read_action(&mut self, action: &Expr) {
        let code = self.templates.expression(action);
        let action_words = words(action);
        match action {
            Expr::Call(call) if self.is_assertion_helper(&call.func) => {
                for argument in &call.args {
                    self.observe(argument);
                }
                self.add_snippet(code, SubjectKind::Check, action_words);
                return;
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_) => {
                self.observe(action);
            }
            Expr::Match(matching) => self.observe(&matching.expr),
            Expr::If(branch) => self.observe(&branch.cond),
            _ => {}
        }
        // Assertions within the statement hold only for the old input, so it cannot be a step.
        if !has_assertion(&action_words) {
            self.add_effect(code.then_code(";\n"), Role::Action, action_words);
        }
    }

    /// Whether a called function is a helper of the tests, which either passes or panics.
    fn is_assertion_helper(&self, callee: &Expr) -> bool {
        words(callee).iter().any(|name| {
            let functions = self.templates.index.functions.iter();
            let namesakes: Vec<&Function<'_>> = functions
                .filter(|function| function.name() == name.as_str())
                .collect();
            if namesakes.is_empty() {
                return self.scope.history.defines(name) || is_named_like_assertion(name);
            }
            namesakes
                .iter()
                .any(|function| function.is_for_tests() && has_assertion(&words(function.body)))
        })
    }

    /// Adds a step, and observes each variable that the step may have changed.
    fn add_effect(&mut self, code: Template, role: Role, used: Words) {
        let step = Step {
            code,
            role,
            shared: self.shared_by(&used),
            words: used,
            effect: None,
        };
        let scope = &mut self.scope;
        let mutable = &scope.history.mutable_variables;
        let changed: Vec<String> = step.words.intersection(mutable).cloned().collect();
        scope.unchanged.retain(|name| !step.words.contains(name));
        scope.history.steps.push(step.clone());
        self.observe_traces(&step, &step.code);
        for variable in changed {
            let subject = Template::from(variable.as_str());
            self.add_snippet(subject, SubjectKind::Value, Words::from([variable]));
        }
    }

    /// Makes a subject of a value, and of each value that it shows only a part of. For example,
    /// `!parse(text).is_ok()` gives `parse(text).is_ok()` and `parse(text)`.
    fn observe(&mut self, value: &Expr) {
        match value {
            Expr::Paren(inner) => self.observe(&inner.expr),
            Expr::Unary(inner) => self.observe(&inner.expr),
            Expr::Reference(inner) => self.observe(&inner.expr),
            Expr::Let(inner) => self.observe(&inner.expr),
            Expr::Try(inner) => self.observe(&inner.expr),
            Expr::Tuple(tuple) => {
                for element in &tuple.elems {
                    self.observe(element);
                }
            }
            Expr::Macro(call) if macro_name(&call.mac) == "matches" => {
                if let Some(matched) = matched_value(&call.mac) {
                    self.observe(&matched);
                }
            }
            Expr::Path(path) if self.is_unchanged_variable(&path.path) => {}
            Expr::Closure(_) => {}
            _ if is_plain_data(value) => {}
            _ => {
                let subject = self.templates.expression(value);
                self.add_snippet(subject, SubjectKind::Value, words(value));
                self.observe_operands(value);
            }
        }
    }

    fn observe_operands(&mut self, value: &Expr) {
        match value {
            Expr::Binary(binary) => {
                self.observe(&binary.left);
                self.observe(&binary.right);
            }
            Expr::Field(field) => self.observe(&field.base),
            Expr::MethodCall(call) if is_partial_view(call) => self.observe(&call.receiver),
            _ => {}
        }
    }

    fn is_unchanged_variable(&self, path: &syn::Path) -> bool {
        self.scope.unchanged.iter().any(|name| path.is_ident(name))
    }

    /// Records a subject that uses these words, with the steps that it needs.
    fn add_snippet(&mut self, subject: Template, subject_kind: SubjectKind, used: Words) {
        let variability = self.templates.variability;
        self.found.push(Snippet {
            steps: self.scope.history.steps_for(used, variability),
            subject,
            subject_kind,
        });
    }
}
