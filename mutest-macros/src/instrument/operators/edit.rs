//! The edits that several operators make, and the parentheses that edited code needs.

use super::Place;
use crate::instrument::change::{kept, new, Change, Piece};
use crate::instrument::syntax::Precedence;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::punctuated::Punctuated;
use syn::token::Paren;
use syn::{Expr, ExprBinary, ExprMethodCall, Path, Token};

/// Pieces from a template, in which `#0`, `#1` and so on stand for the parts.
///
/// `template("Some(#0)", &[kept(value)])` wraps a value in `Some`.
pub fn template(text: &str, parts: &[Piece]) -> Vec<Piece> {
    // The pieces so far at each level of parentheses that is open, but for the innermost.
    let mut outer_levels: Vec<Vec<Piece>> = Vec::new();
    let mut pieces = Vec::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '#' => {
                let index = characters.next().and_then(|digit| digit.to_digit(10));
                if let Some(part) = index.and_then(|index| parts.get(index as usize)) {
                    pieces.push(part.clone());
                }
            }
            '(' => outer_levels.push(std::mem::take(&mut pieces)),
            ')' => {
                let group = Piece::Parentheses(pieces);
                pieces = outer_levels.pop().unwrap_or_default();
                pieces.push(group);
            }
            _ => match pieces.last_mut() {
                Some(Piece::New(text)) => text.push(character),
                _ => pieces.push(new(character)),
            },
        }
    }
    pieces
}

/// Keeps an expression as an operand that needs this precedence, in parentheses if necessary. The
/// operand may also begin a statement.
pub fn operand(expr: &Expr, needed: Precedence) -> Piece {
    let needs_parentheses = match expr {
        Expr::Binary(binary) => {
            let own = Precedence::of(&binary.op);
            own < needed || own == Precedence::Assignment || opens_a_block(expr)
        }
        Expr::Cast(_) => needed != Precedence::Assignment,
        Expr::Unary(_) | Expr::Reference(_) => needed == Precedence::Tight,
        Expr::Closure(_) | Expr::Range(_) | Expr::Struct(_) | Expr::Assign(_) => true,
        _ => opens_a_block(expr),
    };
    kept_in_parentheses_if(needs_parentheses, expr)
}

/// Keeps an expression as the receiver of a method call.
pub fn receiver(expr: &Expr) -> Piece {
    operand(expr, Precedence::Tight)
}

/// Replaces an expression by a part of itself, as `!done` by `done`.
pub fn replace_by_part(operator: &'static str, whole: impl ToTokens, part: &Expr) -> Change {
    let piece = kept_in_parentheses_if(opens_a_block(part), part);
    Change::replace(operator, whole, vec![piece])
}

fn kept_in_parentheses_if(is_needed: bool, expr: &Expr) -> Piece {
    if is_needed {
        Piece::Parentheses(vec![kept(expr)])
    } else {
        kept(expr)
    }
}

/// Whether the expression begins with a block. At the start of a statement, that block would be
/// parsed as the whole statement.
pub fn opens_a_block(expr: &Expr) -> bool {
    match expr.to_token_stream().into_iter().next() {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => true,
        // A fragment that `macro_rules!` passed in is a group without delimiters.
        Some(first) => {
            let first = first.to_string();
            first.starts_with('{') || matches!(first.as_str(), "if" | "match" | "unsafe" | "loop")
        }
        None => false,
    }
}

/// Puts pieces in parentheses if the place needs more precedence than their outermost operator has.
pub fn fit(pieces: Vec<Piece>, outermost: Precedence, place: &Place) -> Vec<Piece> {
    if place.precedence > outermost {
        vec![Piece::Parentheses(pieces)]
    } else {
        pieces
    }
}

/// Like [`fit`], for pieces that get parentheses as an operand of any operator, such as a cast.
pub fn fit_loose(pieces: Vec<Piece>, place: &Place) -> Vec<Piece> {
    fit(pieces, Precedence::Assignment, place)
}

/// Replaces a binary operator, and adds the parentheses that keep the operands grouped as before.
pub fn replace_sign(
    operator: &'static str,
    binary: &ExprBinary,
    sign: &str,
    place: &Place,
) -> Change {
    let level = Precedence::of_sign(sign);
    let level_changes = level != Precedence::of(&binary.op);
    let would_regroup = |operand: &Expr, needed: Precedence| {
        level_changes
            && matches!(operand, Expr::Binary(inner) if Precedence::of(&inner.op) < needed)
    };
    // After a cast, `<` would open a list of generic arguments.
    let would_open_generics = matches!(sign, "<" | "<<") && ends_in_cast(&binary.left);
    let wrap_left = would_regroup(&binary.left, level) || would_open_generics;
    let wrap_right = would_regroup(&binary.right, level.tighter());
    let wrap_all = level_changes && place.precedence > level;
    if !wrap_left && !wrap_right && !wrap_all {
        return Change::replace_with_text(operator, binary.op, sign)
            .preceded_by(&binary.left)
            .followed_by(&binary.right);
    }
    let mut pieces = vec![
        kept_in_parentheses_if(wrap_left, &binary.left),
        new(format!(" {sign} ")),
        kept_in_parentheses_if(wrap_right, &binary.right),
    ];
    if wrap_all {
        pieces = vec![Piece::Parentheses(pieces)];
    }
    Change::replace(operator, binary, pieces)
}

fn ends_in_cast(expr: &Expr) -> bool {
    match expr {
        Expr::Cast(_) => true,
        Expr::Binary(binary) => ends_in_cast(&binary.right),
        _ => false,
    }
}

/// Replaces the `.method(..)` of a call by a template, in which `#0` and `#1` are its arguments.
pub fn replace_call(operator: &'static str, call: &ExprMethodCall, text: &str) -> Change {
    let arguments: Vec<Piece> = call.args.iter().map(kept).collect();
    let pieces = template(text, &arguments);
    Change::replace(operator, without_receiver(call), pieces).preceded_by(&call.receiver)
}

/// Inserts a call such as `.take(1)` before the `.method(..)` of another.
pub fn insert_call(operator: &'static str, call: &ExprMethodCall, text: &str) -> Change {
    let ExprMethodCall {
        dot_token, method, ..
    } = call;
    let pieces = template(&format!("{text}.{method}"), &[]);
    Change::replace(operator, quote!(#dot_token #method), pieces)
        .preceded_by(&call.receiver)
        .followed_by(after_method_name(call))
}

/// Replaces the name of the method that is called.
pub fn rename_method(operator: &'static str, call: &ExprMethodCall, name: &str) -> Change {
    let ExprMethodCall {
        receiver,
        dot_token,
        ..
    } = call;
    Change::replace_with_text(operator, &call.method, name)
        .preceded_by(quote!(#receiver #dot_token))
        .followed_by(after_method_name(call))
}

/// Replaces the last name of a path, as the `Red` of `Colour::Red`.
pub fn rename_last(operator: &'static str, path: &Path, name: &str) -> Option<Change> {
    let mut front = path.clone();
    let last = front.segments.pop()?.into_value();
    let change = Change::replace_with_text(operator, &last.ident, name);
    Some(change.preceded_by(front).followed_by(&last.arguments))
}

/// The `.method(..)` of a call.
pub fn without_receiver(call: &ExprMethodCall) -> TokenStream {
    let ExprMethodCall {
        dot_token, method, ..
    } = call;
    let rest = after_method_name(call);
    quote!(#dot_token #method #rest)
}

fn after_method_name(call: &ExprMethodCall) -> TokenStream {
    let turbofish = &call.turbofish;
    let arguments = argument_list(&call.paren_token, &call.args);
    quote!(#turbofish #arguments)
}

/// The arguments of a call, in their own parentheses.
pub fn argument_list(parentheses: &Paren, arguments: &Punctuated<Expr, Token![,]>) -> TokenStream {
    let mut tokens = TokenStream::new();
    parentheses.surround(&mut tokens, |inner| arguments.to_tokens(inner));
    tokens
}
