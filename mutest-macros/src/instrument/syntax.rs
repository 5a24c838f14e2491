//! What can be told of code from its syntax alone.

use mutest_protocol::markers::ends_with;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, BinOp, Block, Expr, Ident, ItemImpl, Lit, Path, Stmt, UnOp};

pub fn text(node: impl ToTokens) -> String {
    node.into_token_stream()
        .to_string()
        .replace([' ', '\n'], "")
}

pub fn last_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default()
}

pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        _ => expr,
    }
}

pub fn mentions(tokens: &TokenStream, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(name) => is_wanted(&name.to_string()),
        TokenTree::Group(group) => mentions(&group.stream(), is_wanted),
        _ => false,
    })
}

pub fn attributes(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(inner) => Some(&mut inner.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        Group If Index Let Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return
        Struct Try Tuple Unary Unsafe While)
}

/// Items are left out, since the item walker reads theirs.
pub fn statement_attributes(statement: &mut Stmt) -> Option<&mut Vec<Attribute>> {
    // The parser gives the attributes of `a += b;` to `a`.
    fn leftmost(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
        match expr {
            Expr::Assign(inner) => leftmost(&mut inner.left),
            Expr::Binary(inner) => leftmost(&mut inner.left),
            Expr::Cast(inner) => leftmost(&mut inner.expr),
            _ => attributes(expr),
        }
    }
    match statement {
        Stmt::Local(local) => Some(&mut local.attrs),
        Stmt::Macro(call) => Some(&mut call.attrs),
        Stmt::Expr(expr, _) => leftmost(expr),
        Stmt::Item(_) => None,
    }
}

/// Higher binds tighter; 0 is an assigning form.
pub fn precedence(operator: &BinOp) -> u8 {
    precedence_of(&text(operator))
}

pub fn precedence_of(operator: &str) -> u8 {
    match operator {
        "*" | "/" | "%" => 9,
        "+" | "-" => 8,
        "<<" | ">>" => 7,
        "&" => 6,
        "^" => 5,
        "|" => 4,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "&&" => 2,
        "||" => 1,
        _ => 0,
    }
}

/// The value of a number literal, with its sign.
pub fn number(expr: &Expr) -> Option<f64> {
    match bare(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => int.base10_parse().ok(),
            Lit::Float(float) => float.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => number(&unary.expr).map(|n| -n),
        _ => None,
    }
}

/// Evaluating it runs no code at all. A field may be reached through `Deref`, so it does not count.
pub fn is_plain(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Lit(_) | Expr::Path(_)) || number(expr).is_some()
}

/// It makes no call, so it matters little when it is evaluated.
pub fn is_quiet(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(e) => precedence(&e.op) > 0 && is_quiet(&e.left) && is_quiet(&e.right),
        Expr::Index(e) => is_quiet(&e.expr) && is_quiet(&e.index),
        Expr::Cast(e) => is_quiet(&e.expr),
        Expr::Field(e) => is_quiet(&e.base),
        Expr::Paren(e) => is_quiet(&e.expr),
        Expr::Reference(e) => is_quiet(&e.expr),
        Expr::Unary(e) => is_quiet(&e.expr),
        _ => false,
    }
}

/// It names where a value lies, and does not make one.
pub fn is_place(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        other => matches!(
            other,
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Group(_)
        ),
    }
}

/// A variable, or a field of one.
pub fn is_fixed_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) => true,
        Expr::Field(e) => is_fixed_place(&e.base),
        Expr::Paren(e) => is_fixed_place(&e.expr),
        Expr::Unary(e) => is_fixed_place(&e.expr),
        _ => false,
    }
}

/// A borrow of it may be promoted to `'static`, which a switch inside it would prevent.
pub fn looks_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Path(e) => last_name(&e.path).starts_with(char::is_uppercase),
        Expr::Array(e) => e.elems.iter().all(looks_constant),
        Expr::Tuple(e) => e.elems.iter().all(looks_constant),
        Expr::Struct(e) => e.fields.iter().all(|field| looks_constant(&field.expr)),
        Expr::Call(e) => looks_constant(&e.func) && e.args.iter().all(looks_constant),
        Expr::Binary(e) => looks_constant(&e.left) && looks_constant(&e.right),
        Expr::Range(e) => e.start.iter().chain(&e.end).all(|end| looks_constant(end)),
        Expr::Cast(e) => looks_constant(&e.expr),
        Expr::Paren(e) => looks_constant(&e.expr),
        Expr::Reference(e) => looks_constant(&e.expr),
        Expr::Repeat(e) => looks_constant(&e.expr),
        Expr::Unary(e) => looks_constant(&e.expr),
        _ => false,
    }
}

/// A `let` in a condition is no `bool`, so neither it nor the chain around it can be switched.
pub fn has_let(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(e) => has_let(&e.left) || has_let(&e.right),
        _ => false,
    }
}

/// One side of an `&&` or `||` in it assigns. The compiler knows then for which outcome a variable has a value, and
/// would lose that if the outcome passed through a switch.
pub fn assigns_on_one_path(expr: &Expr) -> bool {
    fn assigns(expr: &Expr) -> bool {
        let in_block = |block: &Block| {
            block
                .stmts
                .iter()
                .any(|statement| matches!(statement, Stmt::Expr(inner, _) if assigns(inner)))
        };
        match bare(expr) {
            Expr::Assign(_) => true,
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => in_block(block),
            Expr::Binary(inner) => assigns(&inner.left) || assigns(&inner.right),
            Expr::Unary(inner) => assigns(&inner.expr),
            Expr::If(inner) => in_block(&inner.then_branch),
            Expr::Match(inner) => inner.arms.iter().any(|arm| assigns(&arm.body)),
            _ => false,
        }
    }
    match bare(expr) {
        Expr::Binary(inner) if matches!(inner.op, BinOp::And(_) | BinOp::Or(_)) => assigns(expr),
        Expr::Unary(inner) => assigns_on_one_path(&inner.expr),
        _ => false,
    }
}

/// A variable with this initial value may get part of its type from its later uses.
pub fn leaves_type_open(expr: &Expr) -> bool {
    const OPEN: [&str; 7] = [
        "collect", "parse", "into", "try_into", "sum", "product", "unzip",
    ];
    const PASSING: [&str; 5] = ["unwrap", "expect", "ok", "map_err", "unwrap_or_default"];
    match expr {
        Expr::Call(call) => {
            let name = text(&call.func);
            let is_maker =
                call.args.is_empty() || name.ends_with("capacity") || name.ends_with("channel");
            let is_open = is_maker || name.contains("from_") || name == "Ok" || name == "Err";
            let is_known =
                name.contains('<') || name.starts_with("String::") || name.starts_with("Self::");
            (is_open && !is_known) || call.args.iter().any(leaves_type_open)
        }
        Expr::MethodCall(call) => {
            (call.turbofish.is_none() && OPEN.iter().any(|name| call.method == name))
                || (PASSING.iter().any(|name| call.method == name)
                    && leaves_type_open(&call.receiver))
        }
        Expr::Closure(e) => e
            .inputs
            .iter()
            .any(|input| !matches!(input, syn::Pat::Type(_))),
        Expr::Macro(e) => {
            e.mac.tokens.is_empty() || mentions(&e.mac.tokens, &|name| name == "None")
        }
        Expr::Path(e) => e.path.is_ident("None"),
        Expr::Array(e) => e.elems.is_empty(),
        Expr::Tuple(e) => e.elems.iter().any(leaves_type_open),
        Expr::Repeat(e) => leaves_type_open(&e.expr),
        Expr::Reference(e) => leaves_type_open(&e.expr),
        Expr::Try(e) => leaves_type_open(&e.expr),
        _ => false,
    }
}

/// A function that only tunes performance.
pub fn is_hint(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with("with_capacity")
        || name.starts_with("shrink_to")
        || name.starts_with("try_reserve")
        || ["reserve", "reserve_exact", "size_hint"].contains(&name.as_str())
}

pub fn is_logging_macro(path: &Path) -> bool {
    const NAMES: [&str; 11] = [
        "trace", "debug", "info", "warn", "error", "log", "event", "span", "dbg", "eprint",
        "eprintln",
    ];
    let name = last_name(path);
    NAMES.contains(&name.as_str())
        || name.ends_with("_span")
        || name.ends_with("enabled")
        || name.starts_with("debug_assert")
}

pub fn only_logs(block: &Block) -> bool {
    block.stmts.iter().all(|statement| match statement {
        Stmt::Macro(call) => is_logging_macro(&call.mac.path),
        Stmt::Expr(Expr::Macro(call), _) => is_logging_macro(&call.mac.path),
        _ => false,
    })
}

pub fn is_error_name(name: &str) -> bool {
    name == "Err" || name.contains("Error")
}

/// `Debug` is for programmers, and the `Display` of an error type is the text of error messages.
pub fn only_describes(block: &ItemImpl) -> bool {
    let implements = |name: &str| {
        block
            .trait_
            .as_ref()
            .is_some_and(|of| ends_with(&of.1, name))
    };
    implements("Debug")
        || (implements("Display") && mentions(&block.self_ty.to_token_stream(), &is_error_name))
}

/// A method that gives the text of an error's message.
pub fn words_an_error(owner: &str, signature: &syn::Signature) -> bool {
    let is_wording = ["as_str", "to_str", "description", "message", "msg"]
        .iter()
        .any(|name| signature.ident == name);
    let gives_text = || {
        mentions(&signature.output.to_token_stream(), &|name| {
            name == "str" || name == "String"
        })
    };
    is_error_name(owner) && is_wording && gives_text()
}

/// All that it does is to check the programmer's own assumptions.
pub fn only_asserts(block: &Block) -> bool {
    let asserts = |path: &Path| last_name(path).starts_with("assert") || is_logging_macro(path);
    block.stmts.iter().all(|statement| match statement {
        Stmt::Macro(call) => asserts(&call.mac.path),
        Stmt::Expr(Expr::Macro(call), _) => asserts(&call.mac.path),
        _ => false,
    })
}
