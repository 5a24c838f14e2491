//! What the names in an expression suggest about its type, and about how rustc infers that type.

use super::{calls_one_of, mentions, text};
use syn::{Expr, ExprCall, ExprMethodCall, Pat};

/// Methods whose result has whichever type the code around the call asks for.
const GENERIC_IN_RESULT: &[&str] = &[
    "collect", "parse", "into", "try_into", "sum", "product", "unzip",
];

/// Methods that pass the type of their receiver's value on.
const PASS_TYPE_ON: &[&str] = &["unwrap", "expect", "ok", "map_err", "unwrap_or_default"];

/// Methods that start a chain of iterator adapters.
const ITERATOR_SOURCES: &[&str] = &[
    "bytes",
    "chars",
    "drain",
    "into_iter",
    "iter",
    "iter_mut",
    "keys",
    "lines",
    "range",
    "split",
    "split_whitespace",
    "values",
    "values_mut",
];

/// Methods that end a chain of adapters.
const CONSUMERS: &[&str] = &[
    "all",
    "any",
    "collect",
    "contains",
    "count",
    "find",
    "find_map",
    "fold",
    "for_each",
    "is_empty",
    "last",
    "len",
    "max",
    "min",
    "next",
    "nth",
    "parse",
    "position",
    "product",
    "starts_with",
    "sum",
    "to_string",
    "try_fold",
    "unzip",
];

/// Whether the call ends a method chain, so that its type no longer shows which adapters the chain
/// went through.
pub fn is_consumer(call: &ExprMethodCall) -> bool {
    calls_one_of(call, CONSUMERS)
}

/// Whether the expression is a method chain that makes an iterator and has not consumed it.
pub fn is_iterator(expr: &Expr) -> bool {
    let Expr::MethodCall(call) = expr else {
        return false;
    };
    !is_consumer(call) && (calls_one_of(call, ITERATOR_SOURCES) || is_iterator(&call.receiver))
}

/// Whether a variable with this initial value, such as `Vec::new()`, may get part of its type from
/// its later uses.
pub fn leaves_type_open(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => is_generic_constructor(call) || call.args.iter().any(leaves_type_open),
        Expr::MethodCall(call) if calls_one_of(call, GENERIC_IN_RESULT) => call.turbofish.is_none(),
        Expr::MethodCall(call) => {
            calls_one_of(call, PASS_TYPE_ON) && leaves_type_open(&call.receiver)
        }
        Expr::Closure(closure) => {
            let mut inputs = closure.inputs.iter();
            inputs.any(|input| !matches!(input, Pat::Type(_)))
        }
        Expr::Macro(call) => {
            let arguments = &call.mac.tokens;
            arguments.is_empty() || mentions(arguments, &|name| name == "None")
        }
        Expr::Path(name) => name.path.is_ident("None"),
        Expr::Array(array) => array.elems.is_empty(),
        Expr::Tuple(tuple) => tuple.elems.iter().any(leaves_type_open),
        Expr::Repeat(array) => leaves_type_open(&array.expr),
        Expr::Reference(borrow) => leaves_type_open(&borrow.expr),
        Expr::Try(tried) => leaves_type_open(&tried.expr),
        _ => false,
    }
}

/// Whether the call makes a value whose type neither its path nor its arguments settle.
fn is_generic_constructor(call: &ExprCall) -> bool {
    let path = text(&call.func);
    let makes_empty_value =
        call.args.is_empty() || path.ends_with("capacity") || path.ends_with("channel");
    let is_generic = makes_empty_value || path.contains("from_") || path == "Ok" || path == "Err";
    let names_its_type =
        path.contains('<') || path.starts_with("String::") || path.starts_with("Self::");
    is_generic && !names_its_type
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[test]
    fn a_type_is_open_until_the_expression_names_it() {
        assert!(leaves_type_open(&parse_quote!(Vec::new())));
        assert!(leaves_type_open(&parse_quote!(text.parse().unwrap())));
        assert!(!leaves_type_open(&parse_quote!(Vec::<u8>::new())));
        assert!(!leaves_type_open(&parse_quote!(text
            .parse::<u8>()
            .unwrap())));
    }

    #[test]
    fn a_chain_is_an_iterator_until_it_is_consumed() {
        assert!(is_iterator(&parse_quote!(items.iter().rev())));
        assert!(!is_iterator(&parse_quote!(items.iter().max().copied())));
    }
}
