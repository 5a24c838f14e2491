//! Tells an amount from the other numbers of a program, such as a position, a mask or a duration.

use super::site::{Function, Part, Site, words};
use syn::{BinOp, Expr, Lit};

/// The types and macros of numbers that count money or measure something.
const AMOUNT_WORDS: [&str; 7] = [
    "Decimal",
    "BigDecimal",
    "Money",
    "Ratio",
    "dec",
    "f32",
    "f64",
];

/// A number near one of these is a position, a size, a byte or a time.
const OTHER_WORDS: [&str; 9] = [
    "usize", "isize", "len", "u8", "i8", "char", "Duration", "Instant", "Layout",
];

/// The results that can be an amount, beside those of [`AMOUNT_WORDS`].
const WIDE_INTEGERS: [&str; 6] = ["u32", "i32", "u64", "i64", "u128", "i128"];

/// Whether the number that a mutant changes is an amount. That takes a type which is made for
/// amounts, or else arithmetic with no sign of another purpose.
pub fn is_amount(site: &Site<'_>) -> bool {
    let nearby = nearby_words(site);
    if has_any(&nearby, &AMOUNT_WORDS) {
        return true;
    }
    let result = site.function().map(Function::result_words);
    let result = result.unwrap_or_default();
    if has_any(&nearby, &OTHER_WORDS) || has_any(&result, &OTHER_WORDS) || works_on_bits(site) {
        return false;
    }
    site.expressions().any(is_arithmetic)
        || has_any(&result, &AMOUNT_WORDS)
        || has_any(&result, &WIDE_INTEGERS)
        || (site.function().is_none() && site.expressions().count() == 1)
}

/// Whether the result of the mutant's function has a type that is made for amounts.
pub fn gives_amount(site: &Site<'_>) -> bool {
    let function = site.function();
    function.is_some_and(|function| has_any(&function.result_words(), &AMOUNT_WORDS))
}

/// Whether the mutant changes the value with which `[value; length]` is filled.
pub fn is_filler(site: &Site<'_>) -> bool {
    site.expressions()
        .any(|expr| matches!(expr, Expr::Repeat(array) if site.is_within(&array.expr)))
}

/// The words of the mutant's statement, or of the declaration of its constant.
fn nearby_words(site: &Site<'_>) -> Vec<String> {
    if let Some(Part::Statement(statement)) = site.unit().map(|unit| unit.part) {
        return words(statement);
    }
    let mut nearby = site.expressions().last().map(words).unwrap_or_default();
    if site.function().is_none() {
        let before = &site.source[..site.range.start];
        let declaration = before.rsplit([';', '}']).next().unwrap_or_default();
        let pieces = declaration.split(|letter: char| !letter.is_alphanumeric());
        nearby.extend(pieces.map(str::to_owned));
    }
    nearby
}

fn works_on_bits(site: &Site<'_>) -> bool {
    use BinOp::{BitAnd, BitOr, BitXor, Shl, Shr};
    let is_about_bits = |expr: &Expr| match expr {
        Expr::Binary(it) => matches!(it.op, BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_)),
        Expr::Lit(it) => matches!(it.lit, Lit::Byte(_) | Lit::Char(_)),
        _ => false,
    };
    site.original().starts_with("0x") || site.expressions().any(is_about_bits)
}

fn is_arithmetic(expr: &Expr) -> bool {
    use BinOp::*;
    matches!(expr, Expr::Binary(binary) if matches!(
        binary.op,
        Add(_) | Sub(_) | Mul(_) | Div(_) | AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_)
    )) || matches!(expr, Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)))
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}
