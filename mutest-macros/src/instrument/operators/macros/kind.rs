//! Decides from a macro's name, the settings and the workspace's `macro_rules!` whether its
//! arguments are mutated, and how they are read.

use crate::instrument::syntax::{last_name, text};
use mutest_protocol::declarations::Declarations;
use mutest_protocol::plan::Plan;
use std::collections::BTreeSet;
use syn::Path;

/// The arguments of a macro with one of these words in its name are not the program's logic. Such
/// a macro asserts, logs, counts for metrics, words an error, or quotes its arguments as text.
const REPORTING_WORDS: &[&str] = &[
    "abort",
    "addr",
    "anyhow",
    "asm",
    "assert",
    "assume",
    "bug",
    "cfg",
    "compile",
    "concat",
    "counter",
    "dbg",
    "debug",
    "env",
    "eprint",
    "eprintln",
    "err",
    "error",
    "event",
    "expect",
    "fatal",
    "gauge",
    "histogram",
    "include",
    "info",
    "log",
    "offset",
    "panic",
    "paste",
    "quote",
    "snapshot",
    "span",
    "stringify",
    "todo",
    "trace",
    "unimplemented",
    "unreachable",
    "warn",
    "warning",
];

/// Macros that make a collection, or the parameters of an SQL statement, from plain values.
const VALUE_LISTS: &[&str] = &[
    "array_vec",
    "btreemap",
    "btreeset",
    "hash_map",
    "hash_set",
    "hashmap",
    "hashset",
    "indexmap",
    "indexset",
    "named_params",
    "nonempty",
    "params",
    "smallvec",
    "tiny_vec",
    "vec1",
];

/// The kinds of macro whose arguments this family changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `dec!`, which takes one number.
    Decimal,
    /// `json!`, which has expressions as the values in a syntax of its own.
    Json,
    /// A list of expressions, as in `params!` and in the macros that the settings name.
    Values,
    /// `query!` of sqlx and its relatives, which take a statement and its parameters.
    Query,
    /// Any other macro. Its arguments may only look like expressions.
    Unknown,
}

impl Kind {
    /// The kind of the macro that is called, or `None` if its arguments are left alone.
    pub fn of(path: &Path, plan: &Plan) -> Option<Kind> {
        let name = last_name(path);
        let own_macros = &plan.declarations.macros;
        let known = Kind::of_library_macro(&name).filter(|_| !own_macros.contains_key(&name));
        if known.is_some() {
            known
        } else if is_named_in(&plan.expression_macros, path) {
            Some(Kind::Values)
        } else if only_reports(&name, &plan.declarations) {
            None
        } else {
            Some(Kind::Unknown)
        }
    }

    fn of_library_macro(name: &str) -> Option<Kind> {
        match name.trim_end_matches("_unchecked") {
            "dec" => Some(Kind::Decimal),
            "json" => Some(Kind::Json),
            "query" | "query_as" | "query_scalar" => Some(Kind::Query),
            "query_file" | "query_file_as" | "query_file_scalar" => Some(Kind::Query),
            _ => VALUE_LISTS.contains(&name).then_some(Kind::Values),
        }
    }
}

/// Whether a list from the settings names the macro, by its last name or by its whole path.
pub fn is_named_in(names: &[String], path: &Path) -> bool {
    let last = last_name(path);
    let whole = text(path);
    let mut names = names.iter().map(|name| name.trim_end_matches('!'));
    names.any(|name| name == last || name == whole)
}

/// Whether the macro reports its arguments, or hands them on to one that does.
fn only_reports(name: &str, declared: &Declarations) -> bool {
    let mut seen = BTreeSet::from([name]);
    let mut pending = vec![name];
    while let Some(name) = pending.pop() {
        let is_named_so = name.split('_').any(|word| REPORTING_WORDS.contains(&word));
        if is_named_so && !declared.macros_with_effects.contains(name) {
            return true;
        }
        for callee in declared.macros.get(name).into_iter().flatten() {
            if seen.insert(callee.as_str()) {
                pending.push(callee.as_str());
            }
        }
    }
    false
}
