//! Finds the expressions in a `json!`, and drops a key of an object.

use super::NAME;
use crate::instrument::change::Change;
use crate::instrument::syntax::{looks_constant, text};
use mutest_protocol::question::Question;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::token::{Brace, Bracket};
use syn::{Expr, Result, Token};

/// A document with more constants than this is a table of data, whose constants are left alone.
const MOST_CONSTANTS: usize = 16;

/// The arguments of `json!`.
pub struct Document {
    /// The expressions at any depth, in the order in which they are written.
    pub values: Vec<Value>,
}

/// A value that is neither an object, an array nor `null`.
pub struct Value {
    pub expr: Expr,
    /// The change that drops it with its key, if it is in an object.
    pub removal: Option<Change>,
}

impl Parse for Document {
    fn parse(input: ParseStream<'_>) -> Result<Document> {
        let mut document = Document { values: Vec::new() };
        document.read_elements(input)?;
        let values = &mut document.values;
        let constants = values.iter().filter(|value| looks_constant(&value.expr));
        if constants.count() > MOST_CONSTANTS {
            values.retain(|value| !looks_constant(&value.expr));
        }
        Ok(document)
    }
}

impl Document {
    fn read_elements(&mut self, input: ParseStream<'_>) -> Result<()> {
        while !input.is_empty() {
            if let Some(expr) = self.read_value(input)? {
                let removal = None;
                self.values.push(Value { expr, removal });
            }
            parse_comma(input)?;
        }
        Ok(())
    }

    fn read_entries(&mut self, input: ParseStream<'_>) -> Result<()> {
        while !input.is_empty() {
            let key = parse_key(input)?;
            let colon: Token![:] = input.parse()?;
            let value = self.read_value(input)?;
            let comma = parse_comma(input)?;
            if let Some(expr) = value {
                let removal = Change::replace_with_text(NAME, quote!(#key #colon #expr #comma), "")
                    .dropping(&expr)
                    .about(&key)
                    .asking(Question::Key);
                let removal = Some(removal);
                self.values.push(Value { expr, removal });
            }
        }
        Ok(())
    }

    /// Returns a value that is an expression. The values in an object or an array are added.
    fn read_value(&mut self, input: ParseStream<'_>) -> Result<Option<Expr>> {
        let contents;
        if input.peek(Brace) {
            syn::braced!(contents in input);
            self.read_entries(&contents)?;
            return Ok(None);
        }
        if input.peek(Bracket) {
            syn::bracketed!(contents in input);
            self.read_elements(&contents)?;
            return Ok(None);
        }
        let expr: Expr = input.parse()?;
        Ok((text(&expr) != "null").then_some(expr))
    }
}

/// A key is any expression up to the colon.
fn parse_key(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut key = TokenStream::new();
    loop {
        if let Some(separator) = input.parse::<Option<Token![::]>>()? {
            key.extend(quote!(#separator));
        } else if input.peek(Token![:]) {
            return Ok(key);
        } else {
            key.extend([input.parse::<TokenTree>()?]);
        }
    }
}

/// The comma after a value, which the last one need not have.
fn parse_comma(input: ParseStream<'_>) -> Result<Option<Token![,]>> {
    if input.is_empty() {
        return Ok(None);
    }
    input.parse().map(Some)
}
