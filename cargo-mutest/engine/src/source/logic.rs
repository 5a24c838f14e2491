//! Finds the lines of Rust code that hold logic, which a mutant could have changed.

use super::syntax;
use mutest_protocol::markers;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Meta, Pat, Stmt, UnOp};

/// The macros that only log or panic. Their arguments word a message.
const REPORTING_MACROS: [&str; 18] = [
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "log",
    "event",
    "span",
    "eprint",
    "eprintln",
    "panic",
    "todo",
    "unimplemented",
    "unreachable",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "mutate_module",
];

/// The attributes that do not change what a program does, and the tools that own such attributes.
const INERT_ATTRIBUTES: [&str; 16] = [
    "doc",
    "allow",
    "expect",
    "warn",
    "deny",
    "forbid",
    "deprecated",
    "must_use",
    "non_exhaustive",
    "inline",
    "cold",
    "instrument",
    "mutate",
    "mutants",
    "rustfmt",
    "clippy",
];

/// The attributes that write code or word an error, but state no rule of their own.
const ATTRIBUTES_WITHOUT_LOGIC: [&str; 5] = ["derive", "async_trait", "error", "from", "source"];

/// The signs that show a computation among the tokens of a macro call.
const OPERATOR_SIGNS: &str = "+-*/%<>|^=";

/// The logic in a piece of code, which starts on line 1.
#[derive(Default)]
pub struct Logic {
    /// The lines with a call, an operator, a constant, a pattern or an attribute.
    pub lines: BTreeSet<usize>,
    /// The lines that name a variable or a field. Such a line may only hand a value on.
    pub lines_with_names: BTreeSet<usize>,
    /// Whether the code computes or chooses, and does not only hand a value on.
    pub decides: bool,
}

impl Logic {
    /// The logic in the body of a function, or in an item.
    pub fn of(code: &str) -> Logic {
        // Without its dollar sign, a template's `$name` reads as a plain name.
        let code = code.replace('$', "");
        // The second form completes the header of a module or an `impl`.
        for block in [format!("{{{code}\n}}"), format!("{{{code} {{}}\n}}")] {
            if let Ok(block) = syntax::parse_fragment::<syn::Block>(&block) {
                let mut logic = Logic::default();
                logic.visit_block(&block);
                return logic;
            }
        }
        Logic::of_unparsed(&code)
    }

    /// In code that does not parse, every line with a word in it counts, except for comments.
    fn of_unparsed(code: &str) -> Logic {
        let mut logic = Logic {
            decides: true,
            ..Logic::default()
        };
        for (index, line) in code.lines().enumerate() {
            if line.contains(char::is_alphanumeric) && !line.trim_start().starts_with("//") {
                logic.lines.insert(index + 1);
            }
        }
        logic
    }

    /// Records a call or a constant, which a mutant could change but which decides nothing.
    fn add_value(&mut self, token: &impl Spanned) {
        let span = token.span();
        self.lines.extend(span.start().line..=span.end().line);
    }

    fn add_decision(&mut self, token: &impl Spanned) {
        self.lines.insert(token.span().start().line);
        self.decides = true;
    }

    fn add_name(&mut self, name: &impl Spanned) {
        self.lines_with_names.insert(name.span().start().line);
    }

    /// Records the arguments of a macro or of an attribute, whose syntax is not known.
    fn add_arguments(&mut self, tokens: TokenStream) {
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.add_arguments(group.stream()),
                TokenTree::Literal(_) => self.add_value(&token),
                TokenTree::Ident(_) => self.add_name(&token),
                TokenTree::Punct(_) if is_operator(&token) => self.add_value(&token),
                TokenTree::Punct(_) => {}
            }
        }
    }
}

impl<'ast> Visit<'ast> for Logic {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Binary(binary) => self.add_decision(&binary.op),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                self.add_decision(&unary.op);
            }
            Expr::If(branch) => self.add_decision(&branch.if_token),
            Expr::While(repeated) => self.add_decision(&repeated.while_token),
            Expr::ForLoop(repeated) => self.add_decision(&repeated.for_token),
            Expr::Try(tried) => self.add_decision(&tried.question_token),
            Expr::Assign(assignment) => self.add_decision(&assignment.eq_token),
            // The arguments of these only word an error.
            Expr::MethodCall(call) if call.method == "expect" || call.method == "context" => {
                return self.visit_expr(&call.receiver);
            }
            Expr::MethodCall(call) => self.add_value(&call.method),
            Expr::Call(call) if is_function(&call.func) => {
                self.add_value(&call.paren_token.span.open());
            }
            Expr::Path(path) if is_constant(&path.path) => self.add_value(path),
            Expr::Lit(literal) => self.add_value(literal),
            Expr::Cast(cast) => self.add_value(&cast.as_token),
            Expr::Range(range) => self.add_value(&range.limits),
            Expr::Break(jump) => self.add_value(&jump.break_token),
            Expr::Continue(jump) => self.add_value(&jump.continue_token),
            Expr::Path(path) => self.add_name(path),
            Expr::Field(field) => self.add_name(&field.member),
            Expr::Return(jump) => self.add_name(&jump.return_token),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        if markers::leaves_out(&arm.attrs) {
            return;
        }
        if !matches!(arm.pat, Pat::Wild(_)) {
            self.add_decision(&arm.pat);
        }
        if let Pat::Or(alternatives) = &arm.pat {
            for alternative in &alternatives.cases {
                self.add_decision(alternative);
            }
        }
        if let Some((_, guard)) = &arm.guard {
            self.visit_expr(guard);
        }
        self.visit_expr(&arm.body);
    }

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        if markers::leaves_out(&syntax::attributes_of_statement(statement)) {
            return;
        }
        let decided_before = self.decides;
        visit::visit_stmt(self, statement);
        // An inner item is listed with a body of its own, so its decisions are its own too.
        if matches!(statement, Stmt::Item(_)) {
            self.decides = decided_before;
        }
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let name = syntax::last_name(&call.path);
        if REPORTING_MACROS.contains(&name.trim_end_matches("_span")) {
            return;
        }
        self.add_value(&call.bang_token);
        self.add_arguments(call.tokens.clone());
        let computes = call
            .tokens
            .clone()
            .into_iter()
            .any(|token| is_operator(&token));
        self.decides |= computes && !name.starts_with("assert");
    }

    fn visit_attribute(&mut self, attribute: &'ast Attribute) {
        let applied = markers::unconditional(std::slice::from_ref(attribute));
        let has_logic = |meta: &Meta| {
            let name = syntax::last_name(meta.path());
            !is_inert_attribute(meta) && !ATTRIBUTES_WITHOUT_LOGIC.contains(&name.as_str())
        };
        if applied.iter().any(has_logic) {
            self.add_value(attribute);
        }
    }
}

/// Whether an attribute leaves the program's behaviour as it is, as documentation and lints do.
pub fn is_inert_attribute(attribute: &Meta) -> bool {
    if attribute.path().is_ident("cfg_attr") {
        let arguments = markers::nested(attribute);
        return arguments.len() > 1 && arguments[1..].iter().all(is_inert_attribute);
    }
    let mut segments = attribute.path().segments.iter();
    segments.any(|segment| INERT_ATTRIBUTES.iter().any(|name| segment.ident == name))
}

fn is_operator(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(sign) if OPERATOR_SIGNS.contains(sign.as_char()))
}

/// Whether a callee is a path, other than `Ok` and `Some`, which only wrap a value.
fn is_function(callee: &Expr) -> bool {
    let Expr::Path(callee) = callee else {
        return false;
    };
    !callee.path.is_ident("Ok") && !callee.path.is_ident("Some")
}

/// Whether the path names a constant or a variant, going by its capital letter.
fn is_constant(path: &syn::Path) -> bool {
    let name = syntax::last_name(path);
    name.starts_with(char::is_uppercase) && !["Ok", "Some", "Self"].contains(&name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_only_log_or_close_hold_no_logic() {
        let code = r#"{
            let a = b;
            info!("{}", a + 1);
            match a {
                "x" => Ok(Role::X),
                _ => Ok(a),
            }
            #[mutate(skip)]
            f(1);
            Ok(())
        }"#;
        assert_eq!(Vec::from_iter(Logic::of(code).lines), [5]);
    }

    #[test]
    fn attributes_and_each_line_of_a_string_or_of_a_macro_hold_logic() {
        let code = r#"#[derive(Serialize)]
            #[allow(unused)]
            struct Invoice {
                #[serde(skip)]
                tenant: i64,
            }
            fn find() {
                login!({
                    "retry": retry,
                });
                let sql = "SELECT
                    1";
            }"#;
        assert_eq!(Vec::from_iter(Logic::of(code).lines), [4, 8, 9, 11, 12]);
    }

    #[test]
    fn handing_a_value_on_is_no_decision() {
        assert!(!Logic::of("{ &self.name }").decides);
        assert!(!Logic::of("{ Self::new(a.into(), 0) }").decides);
        assert!(!Logic::of("{ assert!(a < b); fn inner() -> u8 { 1 + 2 } }").decides);
        assert!(Logic::of("{ a + $b }").decides);
        assert!(Logic::of("{ other!(a < b) }").decides);
    }
}
