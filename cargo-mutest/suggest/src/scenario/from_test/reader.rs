//! Goes through the statements of a test, and finds the values that are worth observing.

use super::expressions::{
    BoundNames, has_assertion, is_partial_view, is_plain_data, matched_value, may_have_effects,
};
use super::history::{History, Role, Step};
use crate::code::Function;
use crate::code::syntax::{Words, is_named_like_assertion, macro_arguments, macro_name, words};
use crate::scenario::holes::TemplateMaker;
use crate::scenario::{Snippet, SubjectKind, Template};
use std::collections::BTreeMap;
use syn::{Expr, ExprForLoop, Item, ItemFn, Macro, Pat, Stmt};

/// The code of each scenario in a test, in the order of the source.
pub fn read_test(templates: TemplateMaker<'_>, test: &ItemFn) -> Vec<Snippet> {
    let mut reader = Reader {
        templates,
        scope: Scope::default(),
        found: Vec::new(),
    };
    reader.read_statements(&test.block.stmts);
    reader.found
}

/// The state of one reading of a test.
struct Reader<'a> {
    templates: TemplateMaker<'a>,
    scope: Scope,
    found: Vec<Snippet>,
}

/// What is known at one point of a test. At the end of a block, what the block added is forgotten.
#[derive(Clone, Default)]
struct Scope {
    history: History,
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

impl Reader<'_> {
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

        let history = &mut self.scope.history;
        history.variables.extend(names.all.iter().cloned());
        history.mutable_variables.extend(names.mutable);
        if value_words.contains("mut") {
            history.mutable_variables.extend(names.all.iter().cloned());
        }
        // A bound name is used only if the value has it too, as in `let a = a + 1;`.
        let mut used: Words = binding.words.difference(&names.all).cloned().collect();
        used.extend(value_words);
        history.steps.push(Step {
            code: binding.code,
            role: Role::Definition(names.all),
            words: used,
        });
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
                self.add_effect(Step {
                    code: code.between("let _ = ", ";\n"),
                    role: Role::AssertedValue,
                    words: words(operand),
                });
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
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) => self.observe(action),
            Expr::Match(matching) => self.observe(&matching.expr),
            Expr::If(branch) => self.observe(&branch.cond),
            _ => {}
        }
        // Assertions within the statement hold only for the old input, so it cannot be a step.
        if !has_assertion(&action_words) {
            self.add_effect(Step {
                code: code.then_code(";\n"),
                role: Role::Action,
                words: action_words,
            });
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
            namesakes.iter().any(|function| {
                let is_for_tests = function.file.is_test_code || function.nested.is_for_tests();
                is_for_tests && has_assertion(&words(function.body))
            })
        })
    }

    /// Adds a step, and observes each variable that the step may have changed.
    fn add_effect(&mut self, step: Step) {
        let scope = &mut self.scope;
        let mutable = &scope.history.mutable_variables;
        let changed: Vec<String> = step.words.intersection(mutable).cloned().collect();
        scope.unchanged.retain(|name| !step.words.contains(name));
        scope.history.steps.push(step);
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
