//! Finds what acts in a test: a function of the project, or a request to one of its routes.

use super::Setting;
use super::arguments::visit_macro_arguments;
use crate::code::Function;
use syn::visit::{self, Visit};
use syn::{Block, ExprCall, ExprMethodCall, LitStr, Macro, Stmt};

/// So many types have functions of these names that a test must name the type too.
const COMMON_FUNCTIONS: [&str; 8] = [
    "new", "default", "parse", "from", "from_str", "try_from", "fmt", "build",
];
const HTTP_METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// The actor of the last statement that has one, or else the function of the first mutant.
pub fn of(setting: Setting<'_>, code: &Block) -> String {
    let mut statements = code.stmts.iter().rev();
    if let Some(actor) = statements.find_map(|statement| of_statement(setting, statement)) {
        return actor;
    }
    let mutated = setting.mutants.first();
    mutated.map_or("the code".to_owned(), |mutant| mutant.function.clone())
}

pub fn of_statement(setting: Setting<'_>, statement: &Stmt) -> Option<String> {
    let mut calls = Calls {
        setting,
        functions: Vec::new(),
        texts: Vec::new(),
    };
    calls.visit_stmt(statement);
    calls.route().or_else(|| calls.function())
}

/// What one statement calls.
struct Calls<'a> {
    setting: Setting<'a>,
    /// The functions that are no part of the tests. An outer call comes before those within it.
    functions: Vec<&'a Function<'a>>,
    /// The string literals.
    texts: Vec<String>,
}

impl<'a> Calls<'a> {
    /// Words such as `post refund` for `POST /invoices/1/refund`.
    fn route(&self) -> Option<String> {
        let method = self
            .texts
            .iter()
            .find(|text| HTTP_METHODS.contains(&text.as_str()));
        let path = self.texts.iter().find(|text| text.starts_with('/'))?;
        let is_word = |segment: &&str| segment.starts_with(char::is_alphabetic);
        let resource = path.split('?').next()?.rsplit('/').find(is_word)?;
        match method {
            Some(method) => Some(format!("{method} {resource}")),
            None => self
                .functions
                .is_empty()
                .then(|| format!("the {resource} route")),
        }
    }

    /// A mutated function if one is called, or else the outermost.
    fn function(&self) -> Option<String> {
        let is_mutated = |function: &&&Function<'_>| {
            let mut names = self
                .setting
                .mutants
                .iter()
                .filter_map(|mutant| mutant.function.rsplit("::").next());
            names.any(|name| function.name() == name)
        };
        let function = self
            .functions
            .iter()
            .find(is_mutated)
            .or(self.functions.first())?;
        let name = function.name().to_string();
        match function.owner() {
            Some(owner) if COMMON_FUNCTIONS.contains(&name.as_str()) => {
                Some(format!("{owner} {name}"))
            }
            _ => Some(name),
        }
    }

    fn add(&mut self, function: Option<&'a Function<'a>>) {
        self.functions
            .extend(function.filter(|function| !function.is_for_tests()));
    }
}

impl Visit<'_> for Calls<'_> {
    fn visit_expr_call(&mut self, call: &ExprCall) {
        self.add(self.setting.index.called_function(call, self.setting.file));
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        self.add(self.setting.called_method(call));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_macro(&mut self, call: &Macro) {
        visit_macro_arguments(self, call);
    }

    fn visit_lit_str(&mut self, text: &LitStr) {
        self.texts.push(text.value());
    }
}
