//! Reads the branches of a `select!`, as tokio and futures write them.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::{Expr, Ident, Pat, Result, Token};

pub struct Branch {
    /// `pattern =`, `else`, `complete` or `default`.
    pub head: TokenStream,
    pub future: Option<Expr>,
    pub guard: Option<Expr>,
    pub handler: Expr,
}

/// With the `biased;` before them, if there is one.
pub fn branches(input: ParseStream<'_>) -> Result<(TokenStream, Vec<Branch>)> {
    let mut front = TokenStream::new();
    if input.peek(Ident) && input.peek2(Token![;]) {
        let (word, end): (Ident, Token![;]) = (input.parse()?, input.parse()?);
        front = quote!(#word #end);
    }
    let mut branches = Vec::new();
    while !input.is_empty() {
        branches.push(branch(input)?);
    }
    Ok((front, branches))
}

fn branch(input: ParseStream<'_>) -> Result<Branch> {
    let (mut future, mut guard) = (None, None);
    let head = if input.peek2(Token![=>]) {
        input.parse::<proc_macro2::TokenTree>()?.into()
    } else {
        let (pattern, sign) = (
            Pat::parse_multi_with_leading_vert(input)?,
            input.parse::<Token![=]>()?,
        );
        future = Some(input.parse()?);
        if input.parse::<Option<Token![,]>>()?.is_some() {
            input.parse::<Token![if]>()?;
            guard = Some(input.parse()?);
        }
        quote!(#pattern #sign)
    };
    input.parse::<Token![=>]>()?;
    // A block ends its branch, whatever follows it.
    let handler = if input.peek(syn::token::Brace) {
        Expr::Block(input.parse()?)
    } else {
        input.parse()?
    };
    input.parse::<Option<Token![,]>>()?;
    Ok(Branch {
        head,
        future,
        guard,
        handler,
    })
}
