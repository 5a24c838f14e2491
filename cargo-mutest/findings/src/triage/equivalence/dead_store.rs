//! Proves that a mutant changes only a value that nothing reads.

use super::super::conditions::{bare, literal};
use super::super::site::{Part, Site, range_of, words};
use super::scope::{Scope, plain_name};
use super::types::Type;
use mutest_engine::source::syntax::parse_fragment;
use quote::ToTokens;
use syn::{Expr, Stmt};

/// With these, a variable can be read where its name does not stand.
const WORDS_OF_HIDDEN_READS: [&str; 7] = [
    "unsafe",
    "macro_rules",
    "raw",
    "addr_of",
    "addr_of_mut",
    "ref",
    "const",
];

/// For a deleted `name = value;`, and for another literal in that or in `let mut name = literal;`.
pub fn holds<'a>(site: &Site<'a>, replacement: &str, scope: &Scope<'a>) -> Option<bool> {
    let unit = site.unit()?;
    let Part::Statement(statement) = unit.part else {
        return None;
    };
    let (name, ty, value) = match statement {
        Stmt::Local(local) => (
            plain_name(&local.pat)?.ident.to_string(),
            scope.type_of_local(local),
            &*local.init.as_ref()?.expr,
        ),
        Stmt::Expr(Expr::Assign(assign), Some(_)) => {
            let variable = &scope.bindings[scope.find(&assign.left)?];
            (variable.name.clone(), variable.ty.clone(), &*assign.right)
        }
        _ => return None,
    };
    let is_assignment = matches!(statement, Stmt::Expr(..));
    let is_deleted = is_assignment && site.covers(statement) && replacement.trim().is_empty();
    let is_other_literal =
        site.range == range_of(value) && parse_fragment::<syn::Lit>(replacement).is_ok();
    let is_plain_value = literal(value).is_some() || scope.find(bare(value)).is_some();
    // Any other type may do something when it is dropped.
    let is_scalar = matches!(ty, Type::Scalar(_));
    if !(is_scalar && is_plain_value && (is_deleted || is_other_literal)) {
        return None;
    }

    let body = scope.types.function.body;
    let is_borrowed = is_borrowed(&body.to_token_stream().to_string(), &name);
    if is_borrowed || has_word(body, &WORDS_OF_HIDDEN_READS) || is_in_closure(site) {
        return None;
    }
    let later = unit
        .block
        .iter()
        .skip_while(|it| !std::ptr::eq(*it, statement));
    let is_overwritten = is_overwritten(&name, later.skip(1));
    let rest_of_function = site.source.get(unit.range.end..range_of(body).end)?;
    Some(is_overwritten || !(is_in_loop(site) || rest_of_function.contains(&name)))
}

/// Whether the first of the statements to name the variable assigns to it, and is sure to run
/// before any code that does read it.
fn is_overwritten<'a>(name: &str, statements: impl Iterator<Item = &'a Stmt>) -> bool {
    // A format string names its variables inside a literal, so the text is searched.
    let mentions = |code: &dyn ToTokens| code.to_token_stream().to_string().contains(name);
    for statement in statements {
        if let Stmt::Expr(Expr::Assign(assign), _) = statement
            && matches!(&*assign.left, Expr::Path(target) if target.path.is_ident(name))
        {
            return assign.attrs.is_empty() && !mentions(&assign.right) && !may_jump(statement);
        }
        if mentions(statement) || may_jump(statement) {
            return false;
        }
    }
    false
}

/// A macro may hold a `break` or a `continue`.
fn may_jump(statement: &Stmt) -> bool {
    let text = statement.to_token_stream().to_string();
    has_word(statement, &["break", "continue"]) || text.contains('!')
}

/// A reference may be turned into a pointer, which outlasts an assignment.
fn is_borrowed(spaced_tokens: &str, name: &str) -> bool {
    let forms = [
        format!("& {name} "),
        format!("& mut {name} "),
        format!("{name} . "),
    ];
    let text = spaced_tokens.replace(['(', ')', '[', ']', '{', '}'], " ");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ") + " ";
    forms.iter().any(|form| text.contains(form))
}

fn has_word(code: &impl ToTokens, wanted: &[&str]) -> bool {
    words(code).iter().any(|it| wanted.contains(&it.as_str()))
}

fn is_in_closure(site: &Site<'_>) -> bool {
    site.all_expressions()
        .any(|expr| matches!(expr, Expr::Closure(_) | Expr::Async(_)))
}

fn is_in_loop(site: &Site<'_>) -> bool {
    site.all_expressions()
        .any(|expr| matches!(expr, Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)))
}
