//! Reads a macro's arguments as expressions with separators between them.

use syn::parse::{Parse, ParseStream};
use syn::{Expr, Result, Token};

/// Arguments such as `a, b`, `key => value`, `name: value`, `name = value` and `value; length`.
pub struct List {
    /// The expressions, without the names before a `:` or an `=`.
    pub values: Vec<Expr>,
}

impl Parse for List {
    fn parse(input: ParseStream<'_>) -> Result<List> {
        let mut values = Vec::new();
        while !input.is_empty() {
            let expr: Expr = input.parse()?;
            if input.parse::<Option<Token![:]>>()?.is_some() {
                continue;
            }
            values.push(match expr {
                Expr::Assign(named) => *named.right,
                unnamed => unnamed,
            });
            if !input.is_empty() {
                parse_separator(input)?;
            }
        }
        Ok(List { values })
    }
}

fn parse_separator(input: ParseStream<'_>) -> Result<()> {
    if input.peek(Token![=>]) {
        input.parse::<Token![=>]>()?;
    } else if input.peek(Token![;]) {
        input.parse::<Token![;]>()?;
    } else {
        input.parse::<Token![,]>()?;
    }
    Ok(())
}
