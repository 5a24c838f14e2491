//! Tidies the steps of a test, and leaves out those that it may not need.
//!
//! Nothing here knows types or effects. So there are several versions, and the proof keeps the
//! first that works.

use super::body::{Body, Edit};
use super::{source_of, style};
use crate::code::File;
use crate::code::syntax::{Words, is_capitalised, macro_name, variable_name, visit_leaves, words};
use crate::scenario::PlainCode;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, Local, Pat, Stmt};

/// With more actions than this, they are only left out all together.
const MOST_ACTIONS_TO_OMIT_SINGLY: usize = 4;

/// One way to write the steps and the subject of a test.
pub struct Version {
    pub code: PlainCode,
    /// Whether it still does everything that the search did.
    pub is_complete: bool,
}

/// What a test takes over from its surroundings.
#[derive(Clone, Copy)]
pub struct Heritage<'a> {
    pub file: &'a File,
    /// The variables that the author of the parent test chose to have.
    pub variables: &'a Words,
    /// The same code with the values of the parent test.
    pub code: Option<&'a PlainCode>,
}

/// Versions of some code, with the leanest first and the code itself last.
pub fn versions(code: &PlainCode, heritage: Heritage<'_>) -> Vec<Version> {
    let tidy = tidied(code, heritage.variables);
    let mut guesses = Vec::new();
    if let Some(body) = Body::of(&tidy) {
        let actions = body.actions();
        guesses.extend(
            heritage
                .code
                .and_then(|inherited| body.without_updates_of(inherited)),
        );
        if actions.len() > 1 {
            guesses.push(without(&tidy, &actions));
        }
        if actions.len() <= MOST_ACTIONS_TO_OMIT_SINGLY {
            guesses.extend(actions.iter().map(|&action| without(&tidy, &[action])));
        }
    }
    // A step had better say that it succeeds, or that it fails, than ignore its result.
    if let Some(body) = Body::of(code) {
        guesses.extend(
            ["unwrap", "unwrap_err"]
                .map(|method| body.with_results_checked(method))
                .into_iter()
                .flatten(),
        );
    }

    let finished = |code: &PlainCode, is_complete| Version {
        code: style::restyled(&tidied(code, heritage.variables), heritage.file),
        is_complete,
    };
    let mut found: Vec<Version> = guesses.iter().map(|guess| finished(guess, false)).collect();
    found.push(finished(code, true));
    found.push(Version {
        code: code.clone(),
        is_complete: true,
    });
    found.dedup_by(|first, second| {
        first.code.steps == second.code.steps && first.code.subject == second.code.subject
    });
    found
}

/// The source of each step.
pub fn statements(code: &PlainCode) -> Vec<String> {
    match Body::of(code) {
        Some(body) => body
            .steps()
            .iter()
            .map(|step| source_of(step, &body.text).to_owned())
            .collect(),
        None => vec![code.steps.clone()],
    }
}

fn without(code: &PlainCode, omitted: &[usize]) -> PlainCode {
    let mut steps = String::new();
    for (position, statement) in statements(code).iter().enumerate() {
        if !omitted.contains(&position) {
            steps += &format!("{statement}\n");
        }
    }
    let subject = code.subject.clone();
    PlainCode { steps, subject }
}

fn tidied(code: &PlainCode, kept: &Words) -> PlainCode {
    let mut code = code.clone();
    while let Some(better) = Body::of(&code).and_then(|body| body.improved(kept)) {
        code = better;
    }
    code
}

impl Body {
    /// The code without the fields that the parent's own struct updates set. Those are what the
    /// parent is about, and seldom what the new test needs.
    fn without_updates_of(&self, inherited: &PlainCode) -> Option<PlainCode> {
        let is_new =
            |field: &&str| !inherited.steps.contains(field) && !inherited.subject.contains(field);
        let mut edits = Vec::new();
        for update in self.block.stmts.iter().flat_map(style::struct_updates) {
            let fields = update
                .fields
                .iter()
                .map(|field| source_of(field, &self.text));
            let new_fields: Vec<&str> = fields.filter(is_new).collect();
            let base = source_of(update.rest.as_ref()?, &self.text);
            let path = source_of(&update.path, &self.text);
            if new_fields.is_empty() {
                edits.push(Edit::of(update, base));
            } else if new_fields.len() < update.fields.len() {
                edits.push(Edit::of(
                    update,
                    format!("{path} {{ {}, ..{base} }}", new_fields.join(", ")),
                ));
            }
        }
        (!edits.is_empty()).then(|| self.edited(edits))
    }

    /// The code with a call of this method in place of each `let _ =`.
    fn with_results_checked(&self, method: &str) -> Option<PlainCode> {
        let mut edits = Vec::new();
        for step in self.steps() {
            if let Stmt::Local(binding) = step
                && matches!(binding.pat, Pat::Wild(_))
            {
                let value = source_of(&binding.init.as_ref()?.expr, &self.text);
                edits.push(Edit::of(binding, format!("{value}.{method}();")));
            }
        }
        (!edits.is_empty()).then(|| self.edited(edits))
    }

    /// The positions of the steps that bind nothing.
    fn actions(&self) -> Vec<usize> {
        let is_action = |step: &Stmt| match step {
            Stmt::Local(binding) => matches!(binding.pat, Pat::Wild(_)),
            Stmt::Item(_) => false,
            Stmt::Expr(..) | Stmt::Macro(_) => true,
        };
        let steps = self.steps();
        (0..steps.len())
            .filter(|&position| is_action(&steps[position]))
            .collect()
    }

    /// The code with one `let` improved, if any can be.
    fn improved(&self, kept: &Words) -> Option<PlainCode> {
        let mut steps = self.steps().iter().enumerate();
        let edits = steps.find_map(|(position, step)| match step {
            Stmt::Local(binding) => {
                self.improvement(binding, &self.block.stmts[position + 1..], kept)
            }
            _ => None,
        })?;
        Some(self.edited(edits))
    }

    /// The edits that improve a `let`, in the order of the text.
    fn improvement(&self, binding: &Local, later: &[Stmt], kept: &Words) -> Option<Vec<Edit>> {
        let value = &*binding
            .init
            .as_ref()
            .filter(|init| init.diverge.is_none())?
            .expr;
        let source = source_of(value, &self.text);
        let used: Words = later.iter().flat_map(words).collect();
        // A name such as `_guard` says that the value is there to be dropped late.
        let is_unused = |name: &String| !used.contains(name) && !name.starts_with('_');

        let parts: Vec<&Pat> = match &binding.pat {
            Pat::Tuple(tuple) => tuple.elems.iter().collect(),
            whole => vec![whole],
        };
        let has_unused_name = |part: &&Pat| variable_name(part).as_ref().is_some_and(is_unused);
        if parts
            .iter()
            .all(|part| matches!(part, Pat::Wild(_)) || has_unused_name(part))
        {
            let statement = if is_data(value) {
                String::new()
            } else {
                format!("{source};")
            };
            return Some(vec![Edit::of(binding, statement)]);
        }
        if let Some(part) = parts.into_iter().find(has_unused_name) {
            return Some(vec![Edit::of(part, "_")]);
        }

        let name = variable_name(&binding.pat)?;
        if kept.contains(&name) || words(&binding.pat).contains("mut") || !is_data(value) {
            return None;
        }
        let range = only_use(&name, later)?;
        let text = source.to_owned();
        Some(vec![Edit::of(binding, ""), Edit { range, text }])
    }
}

/// Whether an expression only makes a value, and can stand wherever a variable can.
fn is_data(value: &Expr) -> bool {
    match value {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Unary(inner) => is_data(&inner.expr),
        Expr::Reference(inner) => is_data(&inner.expr),
        Expr::Array(list) => list.elems.iter().all(is_data),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_data),
        Expr::MethodCall(call) => call.method == "to_owned" && is_data(&call.receiver),
        Expr::Macro(call) => {
            ["vec", "dec", "json", "format"].contains(&macro_name(&call.mac).as_str())
        }
        Expr::Call(call) => {
            let is_variant = matches!(&*call.func, Expr::Path(path)
                if path.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)));
            is_variant && call.args.iter().all(is_data)
        }
        _ => false,
    }
}

/// The bytes of a variable's only use, if a value can be put there.
fn only_use(name: &str, statements: &[Stmt]) -> Option<Range<usize>> {
    let mut uses = Vec::new();
    let mut needs_name = NeedsName { name, found: false };
    for statement in statements {
        needs_name.visit_stmt(statement);
        visit_leaves(
            statement.to_token_stream(),
            &mut |range, token| match token {
                Some(TokenTree::Ident(word)) if word == name => uses.push(range),
                Some(TokenTree::Literal(text)) if words(&text).contains(name) => {
                    needs_name.found = true
                }
                _ => {}
            },
        );
    }
    uses.pop().filter(|_| uses.is_empty() && !needs_name.found)
}

/// Finds a place where only the name will do, as in `Order { seats }` or `seats.pow(2)`.
struct NeedsName<'a> {
    name: &'a str,
    found: bool,
}

impl Visit<'_> for NeedsName<'_> {
    fn visit_member(&mut self, member: &syn::Member) {
        self.found |= matches!(member, syn::Member::Named(field) if field == self.name);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.found |= matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident(self.name));
        visit::visit_expr_method_call(self, call);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions_of(steps: &str, subject: &str) -> Vec<String> {
        let code = PlainCode {
            steps: steps.to_owned(),
            subject: subject.to_owned(),
        };
        let heritage = Heritage {
            file: &crate::code::sample_file(""),
            variables: &Words::from(["own".to_owned()]),
            code: Some(&code),
        };
        let found = versions(&code, heritage);
        let one_line =
            |code: &PlainCode| crate::write::one_line(&format!("{}\n{}", code.steps, code.subject));
        found
            .iter()
            .map(|version| one_line(&version.code))
            .collect()
    }

    #[test]
    fn a_cell_is_put_where_it_is_used_unless_its_name_is_needed() {
        let steps = "let a: u8 = 1;\nlet b = 2;\nlet c = 3;\nlet own = 4;\nlet unused = 5;\n";

        let found = versions_of(steps, "f(a, format!(\"{b}\"), S { c }, own)");

        assert_eq!(
            found[0],
            "let b = 2; let c = 3; let own = 4; f(1, format!(\"{b}\"), S { c }, own)"
        );
    }

    #[test]
    fn the_parents_own_update_is_left_out_and_an_ignored_result_is_checked() {
        let found = versions_of("let own = S { a: 9, ..s() };\nlet _ = g(&own);\n", "own.a");

        assert_eq!(found[0], "let own = s(); g(&own); own.a");
        assert_eq!(
            found[2],
            "let own = S { a: 9, ..s() }; g(&own).unwrap(); own.a"
        );
    }

    #[test]
    fn a_step_whose_value_is_unused_is_left_out_or_else_only_run() {
        let steps = "let _guard = lock();\nlet (s, t) = open();\nlet id = s.add(1);\n";

        let found = versions_of(steps, "s.len()");

        assert_eq!(
            found[0],
            "let _guard = lock(); let (s, _) = open(); s.len()"
        );
        assert_eq!(
            found[1],
            "let _guard = lock(); let (s, _) = open(); s.add(1); s.len()"
        );
        assert_eq!(found.len(), 3);
    }
}
