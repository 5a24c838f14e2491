//! Finds the attributes of expressions and statements, which syn keeps in a field of each kind.

use syn::{Attribute, Expr, Stmt};

/// The attributes of an expression, unless it is of a kind that the macro does not look into.
pub fn attributes(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    macro_rules! attributes_of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(inner) => Some(&mut inner.attrs),)*
                _ => None,
            }
        };
    }
    attributes_of!(
        Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        Group If Index Let Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return
        Struct Try Tuple Unary Unsafe While
    )
}

/// The attributes of a statement. An item gives `None`, since the item walker reads those.
pub fn statement_attributes(statement: &mut Stmt) -> Option<&mut Vec<Attribute>> {
    match statement {
        Stmt::Local(local) => Some(&mut local.attrs),
        Stmt::Macro(call) => Some(&mut call.attrs),
        Stmt::Expr(expr, _) => attributes(leftmost_operand(expr)),
        Stmt::Item(_) => None,
    }
}

/// The parser gives the attributes of `a += b;` to `a`.
fn leftmost_operand(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Assign(assign) => leftmost_operand(&mut assign.left),
        Expr::Binary(binary) => leftmost_operand(&mut binary.left),
        Expr::Cast(cast) => leftmost_operand(&mut cast.expr),
        _ => expr,
    }
}
