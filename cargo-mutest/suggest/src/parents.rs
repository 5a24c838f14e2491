//! Takes a test apart. Each value that it asserts on, binds or drops is the subject of a scenario,
//! whose steps are the earlier statements that the subject depends on.

use super::holes::{self, Cutter, Freedom};
use super::index::Index;
use super::scenario::{Draft, Scenario};
use super::sources::{File, Nested, words};
use super::template::{Brackets, Template};
use std::collections::BTreeSet;
use syn::visit::Visit;
use syn::{Expr, Item, ItemFn, Pat, Stmt};

/// Methods that show only part of their receiver, which is then worth a look as a whole.
const PARTIAL: [&str; 15] = [
    "is_ok",
    "is_err",
    "is_some",
    "is_none",
    "is_empty",
    "len",
    "count",
    "contains",
    "starts_with",
    "ends_with",
    "unwrap",
    "unwrap_err",
    "expect",
    "expect_err",
    "to_string",
];

/// A statement that a later subject may need.
#[derive(Clone)]
struct Step {
    code: Template,
    role: Role,
    words: BTreeSet<String>,
}

#[derive(Clone, PartialEq)]
enum Role {
    /// It brings these names into scope.
    Defines(BTreeSet<String>),
    /// It may change any variable that it names, or the whole process if it names none.
    Acts,
    /// What an assertion looked at, which matters only if it changes a `mut` variable.
    Looks,
    /// An import or an `impl`, which no name shows to be needed.
    Always,
}

#[derive(Clone)]
struct Reader<'a> {
    cutter: Cutter<'a>,
    steps: Vec<Step>,
    variables: BTreeSet<String>,
    mutable: BTreeSet<String>,
    /// Variables that still hold the value with which they were bound, which has had its look.
    unchanged: BTreeSet<String>,
    /// Arrays that were bound to a name, which may be tables of cases.
    tables: Vec<(String, Vec<Expr>)>,
}

/// Steps, a subject, and whether that is a check.
type Found = Vec<(Template, Template, bool)>;

/// Why a test cannot be a parent.
pub fn objection(test: &ItemFn) -> Option<&'static str> {
    match () {
        () if words(&test.block).contains("unsafe") => {
            Some("it has `unsafe` code, whose rules new input could break")
        }
        () if test.sig.asyncness.is_some() => Some("it is `async`"),
        () if !test.sig.inputs.is_empty() => Some("it has parameters"),
        () => None,
    }
}

pub fn drafts<'a>(
    file: &'a File,
    index: &Index<'_>,
    nested: &Nested<'_>,
    test: &ItemFn,
) -> Vec<Draft<'a>> {
    let mut drafts: Vec<Draft<'a>> = Vec::new();
    for freedom in [Freedom::Structure, Freedom::Literals, Freedom::Nothing] {
        let (steps, variables, mutable, unchanged, tables, mut found) = Default::default();
        let mut reader = Reader {
            cutter: Cutter {
                file,
                index,
                freedom,
            },
            steps,
            variables,
            mutable,
            unchanged,
            tables,
        };
        reader.block(&test.block.stmts, &mut found);
        drafts.resize(found.len(), Vec::new());
        for (draft, (steps, subject, is_check)) in drafts.iter_mut().zip(found) {
            let (place, conditions) = (
                nested.place(Some(test.sig.ident.to_string())),
                file.conditions(&test.attrs),
            );
            let scenario = Scenario {
                file,
                place,
                conditions,
                steps,
                subject,
                is_check,
                is_direct: false,
                is_private: false,
            };
            if draft
                .last()
                .is_none_or(|freer| freer.shape() != scenario.shape())
            {
                draft.push(scenario);
            }
        }
    }
    drafts
}

impl Reader<'_> {
    fn block(&mut self, statements: &[Stmt], found: &mut Found) {
        for statement in statements {
            match statement {
                Stmt::Item(item) => self.item(item),
                Stmt::Local(local) => {
                    let code = self.cutter.statement(statement).code("\n");
                    self.bind(
                        &local.pat,
                        local.init.as_ref().map(|init| &*init.expr),
                        code,
                        words(local),
                        found,
                    );
                }
                Stmt::Macro(syn::StmtMacro { mac, .. })
                | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _) => {
                    self.invocation(mac, statement, found);
                }
                Stmt::Expr(Expr::Block(inner), _) => self.clone().block(&inner.block.stmts, found),
                Stmt::Expr(Expr::ForLoop(each), _) if !self.rows(&each.expr).is_empty() => {
                    for row in self.rows(&each.expr) {
                        let mut turn = self.clone();
                        turn.bind_row(&each.pat, &row, found);
                        turn.block(&each.body.stmts, found);
                    }
                    self.act(&Expr::ForLoop(each.clone()), found);
                }
                Stmt::Expr(expression, _) if is_value(expression) => {}
                Stmt::Expr(expression, _) => self.act(expression, found),
            }
        }
    }

    fn item(&mut self, item: &Item) {
        let name = match item {
            Item::Fn(it) => Some(&it.sig.ident),
            Item::Const(it) => Some(&it.ident),
            Item::Static(it) => Some(&it.ident),
            Item::Macro(it) => it.ident.as_ref(),
            _ => None,
        };
        let role = name.map_or(Role::Always, |name| {
            Role::Defines([name.to_string()].into())
        });
        self.steps.push(Step {
            code: Template::from(self.cutter.file.code(item)).code("\n"),
            role,
            words: words(item),
        });
    }

    fn bind(
        &mut self,
        pattern: &Pat,
        value: Option<&Expr>,
        code: Template,
        all: BTreeSet<String>,
        found: &mut Found,
    ) {
        struct Bindings(Vec<(String, bool)>);
        impl Visit<'_> for Bindings {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                self.0
                    .push((binding.ident.to_string(), binding.mutability.is_some()));
            }
        }
        let mut bindings = Bindings(Vec::new());
        bindings.visit_pat(pattern);
        let names: BTreeSet<String> = bindings.0.iter().map(|(name, _)| name.clone()).collect();
        let used = value.map(words).unwrap_or_default();
        if let Some(value) = value {
            // Without its written type, the value may have none.
            if !matches!(pattern, Pat::Type(_)) {
                self.look(value, found);
            }
            self.unchanged
                .retain(|name| !names.contains(name) && !used.contains(name));
            if matches!(pattern, Pat::Ident(_)) && !is_value(value) {
                self.unchanged.extend(names.iter().cloned());
            }
            self.tables
                .extend(names.first().map(|name| (name.clone(), self.rows(value))));
        }
        for (name, is_mutable) in bindings.0 {
            if is_mutable || used.contains("mut") {
                self.mutable.insert(name);
            }
        }
        self.variables.extend(names.iter().cloned());
        let words = all.difference(&names).chain(&used).cloned().collect();
        self.steps.push(Step {
            code,
            role: Role::Defines(names),
            words,
        });
    }

    /// The cases that a loop goes through, if they are written out.
    fn rows(&self, source: &Expr) -> Vec<Expr> {
        match source {
            Expr::Array(array) => array.elems.iter().cloned().collect(),
            Expr::Macro(call) if holes::macro_name(&call.mac) == "vec" => {
                holes::arguments(&call.mac).unwrap_or_default()
            }
            Expr::Reference(inner) => self.rows(&inner.expr),
            Expr::MethodCall(call) if call.method == "iter" || call.method == "into_iter" => {
                self.rows(&call.receiver)
            }
            Expr::Range(range) => range.start.iter().map(|start| (**start).clone()).collect(),
            Expr::Path(name) => {
                let table = self
                    .tables
                    .iter()
                    .rfind(|(known, _)| name.path.is_ident(known));
                table.map(|(_, rows)| rows.clone()).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn bind_row(&mut self, pattern: &Pat, row: &Expr, found: &mut Found) {
        match (pattern, row) {
            (Pat::Reference(inner), _) => self.bind_row(&inner.pat, row, found),
            (Pat::Tuple(names), Expr::Tuple(values)) if names.elems.len() == values.elems.len() => {
                names
                    .elems
                    .iter()
                    .zip(&values.elems)
                    .for_each(|(name, value)| self.bind_row(name, value, found));
            }
            _ => {
                let start = format!("let {} = ", self.cutter.file.code(pattern));
                self.bind(
                    pattern,
                    Some(row),
                    self.cutter.expression(row).within(&start, ";\n"),
                    words(row),
                    found,
                );
            }
        }
    }

    fn invocation(&mut self, call: &syn::Macro, statement: &Stmt, found: &mut Found) {
        let (name, arguments) = (
            holes::macro_name(call),
            holes::arguments(call).unwrap_or_default(),
        );
        let compared = match name.trim_start_matches("debug_") {
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            "println" | "eprintln" | "print" | "dbg" | "panic" => return,
            _ => {
                let code = self.cutter.statement(statement);
                found.push((self.slice(words(call)), code, true));
                arguments.len()
            }
        };
        for value in arguments
            .iter()
            .take(compared)
            .filter(|value| !is_value(value))
        {
            self.look(value, found);
            if calls(value) {
                let code = self.cutter.expression(value).within("let _ = ", ";\n");
                self.after(
                    Step {
                        code,
                        role: Role::Looks,
                        words: words(value),
                    },
                    found,
                );
            }
        }
    }

    /// A statement whose value is dropped.
    fn act(&mut self, expression: &Expr, found: &mut Found) {
        let code = self.cutter.expression(expression);
        match expression {
            Expr::Call(call)
                if words(&call.func)
                    .iter()
                    .any(|name| self.is_test_assertion(name)) =>
            {
                call.args
                    .iter()
                    .for_each(|argument| self.look(argument, found));
                return found.push((self.slice(words(expression)), code, true));
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) => self.look(expression, found),
            Expr::Match(it) => self.look(&it.expr, found),
            Expr::If(it) => self.look(&it.cond, found),
            _ => {}
        }
        // Its own assertions hold only for the old input.
        if !words(expression)
            .iter()
            .any(|word| word.starts_with("assert") || word == "panic")
        {
            self.after(
                Step {
                    code: code.code(";\n"),
                    role: Role::Acts,
                    words: words(expression),
                },
                found,
            );
        }
    }

    /// A helper of the tests that returns nothing, and so can only pass or panic.
    fn is_test_assertion(&self, name: &str) -> bool {
        let mut namesakes = self
            .cutter
            .index
            .functions
            .iter()
            .filter(|it| it.signature.ident == name)
            .peekable();
        let is_local = self
            .steps
            .iter()
            .any(|step| step.role == Role::Defines([name.to_owned()].into()));
        match namesakes.peek() {
            None => is_local || holes::is_assertion(name),
            Some(_) => namesakes.any(|it| {
                let asserts = words(it.body)
                    .iter()
                    .any(|word| word.starts_with("assert") || word == "panic");
                (it.file.is_test_code || it.nested.is_for_tests()) && asserts
            }),
        }
    }

    /// Adds a step, and looks at each variable that it may have changed.
    fn after(&mut self, step: Step, found: &mut Found) {
        let changed: Vec<String> = step.words.intersection(&self.mutable).cloned().collect();
        self.unchanged.retain(|name| !step.words.contains(name));
        self.steps.push(step);
        found.extend(changed.into_iter().map(|name| {
            (
                self.slice([name.clone()].into()),
                name.as_str().into(),
                false,
            )
        }));
    }

    fn look(&self, value: &Expr, found: &mut Found) {
        let parts = match value {
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Let(syn::ExprLet { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. }) => vec![(**expr).clone()],
            Expr::Tuple(tuple) => tuple.elems.iter().cloned().collect(),
            Expr::Macro(call) if holes::macro_name(&call.mac) == "matches" => {
                let first =
                    |input: syn::parse::ParseStream<'_>| Ok((input.parse()?, input.parse()?));
                let parsed: syn::Result<(Expr, proc_macro2::TokenStream)> =
                    call.mac.parse_body_with(first);
                parsed.into_iter().map(|(value, _)| value).collect()
            }
            Expr::Path(name) if self.unchanged.iter().any(|known| name.path.is_ident(known)) => {
                return;
            }
            _ if is_value(value) || matches!(value, Expr::Closure(_)) => return,
            _ => {
                found.push((
                    self.slice(words(value)),
                    self.cutter.expression(value),
                    false,
                ));
                match value {
                    Expr::Binary(both) => vec![(*both.left).clone(), (*both.right).clone()],
                    Expr::Field(field) => vec![(*field.base).clone()],
                    Expr::MethodCall(call) if PARTIAL.iter().any(|name| call.method == name) => {
                        vec![(*call.receiver).clone()]
                    }
                    _ => Vec::new(),
                }
            }
        };
        parts.iter().for_each(|part| self.look(part, found));
    }

    /// The steps on which code with these words depends.
    fn slice(&self, mut needed: BTreeSet<String>) -> Template {
        let mut kept: Vec<&Step> = Vec::new();
        for step in self.steps.iter().rev() {
            let changes = |variables: &BTreeSet<String>| {
                step.words
                    .intersection(variables)
                    .any(|it| needed.contains(it))
            };
            let is_needed = match &step.role {
                Role::Defines(names) => !names.is_disjoint(&needed) || changes(&self.mutable),
                Role::Acts => changes(&self.variables) || step.words.is_disjoint(&self.variables),
                Role::Looks => changes(&self.mutable),
                Role::Always => true,
            };
            if is_needed {
                if let Role::Defines(names) = &step.role {
                    needed.retain(|name| !names.contains(name));
                }
                needed.extend(step.words.iter().cloned());
                kept.insert(0, step);
            }
        }
        let can_move = |step: &Step| {
            self.cutter.freedom == Freedom::Structure
                && matches!(step.role, Role::Acts | Role::Looks)
        };
        let runs = kept
            .chunk_by(|first, second| can_move(first) == can_move(second))
            .map(|run| {
                let codes = run.iter().map(|step| step.code.clone()).collect();
                if can_move(run[0]) {
                    Template::list(Brackets::Statements, codes, Vec::new())
                } else {
                    Template::joined(codes, "")
                }
            });
        Template::joined(runs, "")
    }
}

/// Whether it is written out from literals and constants, and so runs none of the code under test.
fn is_value(expression: &Expr) -> bool {
    let is_capitalised = |path: &syn::Path| {
        path.segments
            .last()
            .is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase))
    };
    match expression {
        Expr::Lit(_) => true,
        Expr::Path(path) => is_capitalised(&path.path),
        Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. }) => is_value(expr),
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().all(is_value)
        }
        Expr::Call(call) => is_value(&call.func),
        Expr::MethodCall(call) => {
            matches!(*call.receiver, Expr::Lit(_))
                && call.args.is_empty()
                && call.turbofish.is_none()
        }
        Expr::Struct(_) => true,
        Expr::Macro(call) => holes::macro_name(&call.mac) == "vec",
        _ => false,
    }
}

/// Whether it calls anything that could change a variable.
fn calls(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) => false,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => calls(inner),
        Expr::MethodCall(call) if PARTIAL.iter().any(|name| call.method == name) => {
            calls(&call.receiver)
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::super::sources::sample;
    use super::*;

    /// Each scenario of the file's first test, with its own literals.
    fn scenarios(text: &str) -> Vec<String> {
        let files = [sample(text)];
        let nested = files[0]
            .items()
            .into_iter()
            .find(|nested| nested.test().is_some())
            .unwrap();
        let drafts = drafts(
            &files[0],
            &Index::of(&files),
            &nested,
            nested.test().unwrap(),
        );
        let plain = drafts
            .iter()
            .map(|draft| draft[0].plain(&draft[0].example()));
        plain
            .map(|(steps, subject)| steps.replace('\n', " ") + &subject)
            .collect()
    }

    #[test]
    fn a_subject_keeps_only_the_statements_that_it_needs() {
        let found = scenarios(
            "#[test] fn t() { let a = 1; let b = 2; let a = 3; assert_eq!(Some(4), f(a), \"{b}\"); }",
        );
        assert_eq!(found, ["let a = 3; f(a)"]);
    }

    #[test]
    fn a_dropped_result_and_a_half_checked_one_are_looked_at() {
        assert_eq!(
            scenarios("#[test] fn t() { assert!(!g(1).is_ok()); f(2)?; }"),
            ["g(1).is_ok()", "g(1)", "f(2)"]
        );
    }

    #[test]
    fn an_earlier_assertion_stays_as_a_step_if_it_may_change_a_variable() {
        let found = scenarios(
            "#[test] fn t() { let mut c = C(1); assert!(c.take(2)); assert_eq!(c.left, 0); }",
        );
        assert!(
            found.contains(&"let mut c = C(1); let _ = c.take(2); c.left".to_owned()),
            "{found:?}"
        );
    }

    #[test]
    fn each_row_of_a_table_is_an_example() {
        let found =
            scenarios("#[test] fn t() { for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); } }");
        assert_eq!(
            [&found[0], &found[2]],
            ["let a = 1; f(a)", "let a = 3; f(a)"]
        );
    }
}
