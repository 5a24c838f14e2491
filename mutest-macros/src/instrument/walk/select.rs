//! Parses the arguments of a `select!`, as tokio and futures write them.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Pat, Result, Token};

pub struct Select {
    /// `biased;`, or nothing.
    mode: TokenStream,
    pub branches: Vec<Branch>,
}

/// A branch such as `message = queue.recv(), if is_open => handle(message)`.
pub struct Branch {
    /// `pattern =`, or one of `else`, `complete` and `default`, which have no future.
    head: TokenStream,
    pub future: Option<Expr>,
    pub guard: Option<Expr>,
    pub handler: Expr,
}

impl Parse for Select {
    fn parse(input: ParseStream<'_>) -> Result<Select> {
        let mut mode = TokenStream::new();
        if input.peek(Ident) && input.peek2(Token![;]) {
            let word: Ident = input.parse()?;
            let semicolon: Token![;] = input.parse()?;
            mode = quote!(#word #semicolon);
        }
        let mut branches = Vec::new();
        while !input.is_empty() {
            branches.push(input.parse()?);
        }
        Ok(Select { mode, branches })
    }
}

impl Parse for Branch {
    fn parse(input: ParseStream<'_>) -> Result<Branch> {
        let head;
        let mut future = None;
        let mut guard = None;
        if input.peek2(Token![=>]) {
            head = input.parse::<TokenTree>()?.into();
        } else {
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let equals: Token![=] = input.parse()?;
            head = quote!(#pattern #equals);
            future = Some(input.parse()?);
            if input.parse::<Option<Token![,]>>()?.is_some() {
                input.parse::<Token![if]>()?;
                guard = Some(input.parse()?);
            }
        }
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
}

impl ToTokens for Select {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.mode.to_tokens(tokens);
        for branch in &self.branches {
            let Branch {
                head,
                future,
                handler,
                ..
            } = branch;
            let guard = branch.guard.as_ref().map(|guard| quote!(, if #guard));
            tokens.extend(quote!(#head #future #guard => #handler,));
        }
    }
}
