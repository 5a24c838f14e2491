//! What evaluating an expression involves: whether it runs code, names a place, or is a constant.

use super::{bare, last_name, number, Precedence};
use syn::{BinOp, Block, Expr, Stmt, UnOp};

/// Whether the expression is a literal or a name. A field does not count, since reading one may
/// run `Deref`.
pub fn runs_no_code(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Lit(_) | Expr::Path(_)) || number(expr).is_some()
}

/// Whether the expression has no call and no assignment, so that the time of its evaluation
/// matters little.
pub fn makes_no_call(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => {
            Precedence::of(&binary.op) != Precedence::Assignment
                && makes_no_call(&binary.left)
                && makes_no_call(&binary.right)
        }
        Expr::Index(access) => makes_no_call(&access.expr) && makes_no_call(&access.index),
        Expr::Cast(cast) => makes_no_call(&cast.expr),
        Expr::Field(access) => makes_no_call(&access.base),
        Expr::Paren(inner) => makes_no_call(&inner.expr),
        Expr::Reference(borrow) => makes_no_call(&borrow.expr),
        Expr::Unary(unary) => makes_no_call(&unary.expr),
        _ => false,
    }
}

/// Whether the expression names where a value lies, as `items[0]` does, and does not make one.
pub fn is_place(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Group(_) => true,
        _ => false,
    }
}

/// Whether the expression is a variable, or a field of one.
pub fn is_fixed_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) => true,
        Expr::Field(access) => is_fixed_place(&access.base),
        Expr::Paren(inner) => is_fixed_place(&inner.expr),
        Expr::Unary(unary) => is_fixed_place(&unary.expr),
        _ => false,
    }
}

/// Whether the expression is made of literals and capitalised names only. A borrow of such an
/// expression may be promoted to `'static`, which a switch inside it would prevent.
pub fn looks_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Path(name) => last_name(&name.path).starts_with(char::is_uppercase),
        Expr::Array(array) => array.elems.iter().all(looks_constant),
        Expr::Tuple(tuple) => tuple.elems.iter().all(looks_constant),
        Expr::Struct(value) => value.fields.iter().all(|field| looks_constant(&field.expr)),
        Expr::Call(call) => looks_constant(&call.func) && call.args.iter().all(looks_constant),
        Expr::Binary(binary) => looks_constant(&binary.left) && looks_constant(&binary.right),
        Expr::Range(range) => {
            range.start.as_deref().is_none_or(looks_constant)
                && range.end.as_deref().is_none_or(looks_constant)
        }
        Expr::Cast(cast) => looks_constant(&cast.expr),
        Expr::Paren(inner) => looks_constant(&inner.expr),
        Expr::Reference(borrow) => looks_constant(&borrow.expr),
        Expr::Repeat(array) => looks_constant(&array.expr),
        Expr::Unary(unary) => looks_constant(&unary.expr),
        _ => false,
    }
}

/// Whether a condition has a `let` in it. A `let` is no `bool`, so neither it nor the chain around
/// it can be switched.
pub fn has_let(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(binary) => has_let(&binary.left) || has_let(&binary.right),
        _ => false,
    }
}

/// Whether a side of an `&&` or `||` assigns, as in `ready && { n = 1; true }`. The compiler then
/// knows for which outcome the variable has a value, and would lose that knowledge if the outcome
/// passed through a switch.
pub fn assigns_on_one_path(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => assigns(expr),
        Expr::Unary(unary) => assigns_on_one_path(&unary.expr),
        _ => false,
    }
}

fn assigns(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Assign(_) => true,
        Expr::Block(inner) => block_assigns(&inner.block),
        Expr::Unsafe(inner) => block_assigns(&inner.block),
        Expr::Binary(binary) => assigns(&binary.left) || assigns(&binary.right),
        Expr::Unary(unary) => assigns(&unary.expr),
        Expr::If(branch) => block_assigns(&branch.then_branch),
        Expr::Match(choice) => choice.arms.iter().any(|arm| assigns(&arm.body)),
        _ => false,
    }
}

fn block_assigns(block: &Block) -> bool {
    let mut statements = block.stmts.iter();
    statements.any(|statement| matches!(statement, Stmt::Expr(expr, _) if assigns(expr)))
}
