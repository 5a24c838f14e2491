//! Tells what a call is for: to check something, to write something, or to use a database or I/O.
//!
//! The only names here are those of the standard library and of the well-known database libraries.
//! A function of the user's is judged by its definition.

use super::site::{Function, flat_tokens, words};
use mutest_engine::source::syntax::last_name;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::HashMap;
use syn::{Expr, Stmt};

const SQL_WRITES: [&str; 6] = ["insert", "update", "delete", "create", "replace", "drop"];
const SQL_READS: [&str; 2] = ["select", "with"];
/// A statement has one of these after its first word, and most sentences do not.
const SQL_CLAUSES: [&str; 5] = ["from", "into", "set", "table", "index"];

/// Crates, modules, methods and macros that fail only if something outside the program does.
const OUTSIDE_WORDS: [&str; 24] = [
    "sqlx",
    "rusqlite",
    "diesel",
    "postgres",
    "tokio_postgres",
    "redis",
    "fs",
    "execute",
    "execute_batch",
    "fetch_one",
    "fetch_all",
    "fetch_optional",
    "query_row",
    "query_map",
    "commit",
    "rollback",
    "write",
    "writeln",
    "write_all",
    "write_str",
    "write_char",
    "write_fmt",
    "read_to_string",
    "flush",
];

/// The modules whose `Result` holds only such failures.
const OUTSIDE_RESULTS: [&str; 6] = ["sqlx", "rusqlite", "QueryResult", "postgres", "io", "fmt"];

/// The ways in which a function makes an error of its own.
const REFUSING_WORDS: [&str; 5] = ["Err", "bail", "ensure", "ok_or", "ok_or_else"];

/// What the functions of the report's files do, by their names.
#[derive(Default)]
pub struct Callees {
    by_name: HashMap<CalleeName, Callee>,
}

#[derive(PartialEq, Eq, Hash)]
struct CalleeName {
    name: String,
    is_method: bool,
}

/// What holds for all the functions of one name.
#[derive(Clone, Copy)]
struct Callee {
    is_check: bool,
    fails_only_outside: bool,
}

impl Callees {
    pub fn add(&mut self, function: Function<'_>) {
        let new = Callee {
            is_check: is_check(function),
            fails_only_outside: fails_only_outside(function),
        };
        let name = CalleeName {
            name: function.signature.ident.to_string(),
            is_method: function.signature.receiver().is_some(),
        };
        let known = self.by_name.entry(name).or_insert(new);
        known.is_check &= new.is_check;
        known.fails_only_outside &= new.fails_only_outside;
    }

    /// Whether a call such as `validate(order)?` is made only for the error that it may give.
    pub fn is_check(&self, call: &Expr, caller: Option<Function<'_>>) -> bool {
        let call = without_adapters(call);
        if is_own_refusal(call) {
            return true;
        }
        if uses_outside(call) || words(call).iter().any(|word| word == "mut") {
            return false;
        }
        match self.find(call) {
            Some(callee) => callee.is_check,
            // A method whose value is dropped most often changes its receiver.
            None => matches!(call, Expr::Call(_)) && !is_callback(call, caller),
        }
    }

    /// Whether only a fault of a database or of I/O can make a call in `caller` fail.
    pub fn needs_fault(&self, call: &Expr, caller: Option<Function<'_>>) -> bool {
        let call = without_adapters(call);
        if is_own_refusal(call) {
            return false;
        }
        if uses_outside(call) {
            return true;
        }
        match self.find(call) {
            Some(callee) => callee.fails_only_outside,
            None => caller.is_some_and(fails_only_outside),
        }
    }

    fn find(&self, call: &Expr) -> Option<Callee> {
        let name = CalleeName {
            name: called_name(call)?,
            is_method: matches!(call, Expr::MethodCall(_)),
        };
        self.by_name.get(&name).copied()
    }
}

/// Whether a call is one of a closure that the `caller` was given.
pub fn is_callback(call: &Expr, caller: Option<Function<'_>>) -> bool {
    let Expr::Call(call) = without_adapters(call) else {
        return false;
    };
    let inputs = caller.iter().flat_map(|it| &it.signature.inputs);
    let mut parameters = inputs.filter_map(|input| match input {
        syn::FnArg::Typed(parameter) => words(&parameter.pat).pop(),
        syn::FnArg::Receiver(_) => None,
    });
    parameters.any(|name| words(&call.func) == [name])
}

/// Whether a function can refuse, and changes nothing.
pub fn is_check(function: Function<'_>) -> bool {
    let takes_mutable = words(&function.signature.inputs).contains(&"mut".to_owned());
    let has_effect = function.body.stmts.iter().any(|statement| {
        matches!(
            statement,
            Stmt::Expr(Expr::MethodCall(_) | Expr::Assign(_), Some(_))
        )
    });
    // An `async fn` that gives a value has most often had another system do something.
    let asks_elsewhere = function.signature.asyncness.is_some() && !gives_nothing(function);
    let writes = has_sql(function.body, &SQL_WRITES);
    has_word(function.body, &REFUSING_WORDS)
        && !(takes_mutable || has_effect || asks_elsewhere || writes)
}

/// Whether a function's result is `()`, or a `Result` of that.
pub fn gives_nothing(function: Function<'_>) -> bool {
    let output = function.signature.output.to_token_stream().to_string();
    output.is_empty() || output.replace(' ', "").contains("Result<()")
}

fn fails_only_outside(function: Function<'_>) -> bool {
    let has_outside_result = has_word(&function.signature.output, &OUTSIDE_RESULTS);
    let runs_sql = has_sql(function.body, &SQL_READS) || has_sql(function.body, &SQL_WRITES);
    (has_outside_result || runs_sql) && !has_word(function.body, &REFUSING_WORDS)
}

fn uses_outside(call: &Expr) -> bool {
    has_word(call, &OUTSIDE_WORDS) || has_sql(call, &SQL_READS) || has_sql(call, &SQL_WRITES)
}

/// Whether some code holds a statement that changes a database.
pub fn has_sql_write(code: &impl ToTokens) -> bool {
    has_sql(code, &SQL_WRITES)
}

fn has_sql(code: &impl ToTokens, first_words: &[&str]) -> bool {
    flat_tokens(code).iter().any(|token| {
        matches!(token, TokenTree::Literal(text) if starts_as_sql(&text.to_string(), first_words))
    })
}

/// Whether the code of a string, from its opening quote on, starts as a query or a write does.
pub fn is_sql(string: &str) -> bool {
    starts_as_sql(string, &SQL_READS) || starts_as_sql(string, &SQL_WRITES)
}

fn starts_as_sql(string: &str, first_words: &[&str]) -> bool {
    let Some((_, text)) = string.split_once('"') else {
        return false;
    };
    let text = text.to_lowercase();
    let mut words = text.trim_start_matches('\\').split_whitespace();
    let starts_well = words.next().is_some_and(|word| first_words.contains(&word));
    // A quotation in a sentence may be cut short before the first clause.
    starts_well && words.any(|word| SQL_CLAUSES.contains(&word) || word.contains('…'))
}

fn has_word(code: &impl ToTokens, wanted: &[&str]) -> bool {
    let words = words(code);
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// Whether the code itself decides to fail, as in `users.get(id).ok_or(Unknown)`.
fn is_own_refusal(call: &Expr) -> bool {
    matches!(call, Expr::MethodCall(call) if ["ok_or", "ok_or_else", "or"].iter().any(|name| call.method == name))
}

/// The call without the `?`, the `.await` and the conversions of its error that follow it.
pub fn without_adapters(expr: &Expr) -> &Expr {
    const ADAPTERS: [&str; 4] = ["map_err", "context", "with_context", "optional"];
    match expr {
        Expr::Try(inner) => without_adapters(&inner.expr),
        Expr::Await(inner) => without_adapters(&inner.base),
        Expr::Paren(inner) => without_adapters(&inner.expr),
        Expr::MethodCall(call) if ADAPTERS.iter().any(|name| call.method == name) => {
            without_adapters(&call.receiver)
        }
        other => other,
    }
}

/// The name of the function or the method that an expression calls.
pub fn called_name(call: &Expr) -> Option<String> {
    match call {
        Expr::MethodCall(call) => Some(call.method.to_string()),
        Expr::Call(call) => match &*call.func {
            Expr::Path(name) => Some(last_name(&name.path)),
            _ => None,
        },
        _ => None,
    }
}
