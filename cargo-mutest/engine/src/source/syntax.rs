//! Reads and parses Rust source. Every other part of the runner does so through this file.
//!
//! Files come as people save them. A byte-order mark is removed, since it is no part of any line
//! or column. A shebang line and CRLF line ends stay in the text, so the byte range of each parsed
//! node (`node.span().byte_range()`) is a range of that text.

use crate::model::text;
use crate::os::files;
use mutest_protocol::markers;
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Deref;
use std::path::Path;
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Item, Stmt};

/// The text of a source file, without its byte-order mark.
pub fn read(path: &Path) -> anyhow::Result<String> {
    let content = files::read(path)?;
    Ok(text::without_mark(&content).to_owned())
}

/// Parses a whole file.
pub fn parse_file(text: &str) -> Result<Parsed<syn::File>, SyntaxError> {
    tokenize(text)?.parse()
}

/// Parses a piece of a file, such as a block.
pub fn parse_fragment<T: Parse>(code: &str) -> Result<Parsed<T>, SyntaxError> {
    tokenize(code)?.parse()
}

/// Splits a file, or a piece of one, into tokens.
pub fn tokenize(text: &str) -> Result<Parsed<TokenStream>, SyntaxError> {
    let spans = SpanTableUse::begin();
    let code = blank_shebang(text::without_mark(text));
    let tree = code.parse::<TokenStream>().map_err(syn::Error::from)?;
    Ok(Parsed { tree, spans })
}

/// Replaces a first line such as `#!/usr/bin/env rust-script` with as many spaces.
fn blank_shebang(text: &str) -> Cow<'_, str> {
    let has_shebang = text
        .strip_prefix("#!")
        .is_some_and(|rest| !rest.trim_start().starts_with('['));
    if !has_shebang {
        return Cow::Borrowed(text);
    }
    let length = text.find('\n').unwrap_or(text.len());
    Cow::Owned(" ".repeat(length) + &text[length..])
}

/// Why a text is not Rust.
#[derive(Debug)]
pub struct SyntaxError {
    /// The line at which parsing failed, counted from 1.
    pub line: usize,
    pub message: String,
}

impl From<syn::Error> for SyntaxError {
    fn from(error: syn::Error) -> SyntaxError {
        SyntaxError {
            line: error.span().start().line,
            message: error.to_string(),
        }
    }
}

impl std::fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// A syntax tree or a token stream, whose spans are valid for as long as this value lives.
///
/// Like every tree of syn, it cannot move to another thread. What must be kept for long or shared
/// is extracted from the tree as plain data, as [`super::outline::Outline`] is.
pub struct Parsed<T> {
    tree: T,
    spans: SpanTableUse,
}

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.tree
    }
}

impl Parsed<TokenStream> {
    /// Parses the tokens as a `T`, such as a `syn::File`.
    pub fn parse<T: Parse>(self) -> Result<Parsed<T>, SyntaxError> {
        let tree = syn::parse2(self.tree)?;
        let spans = self.spans;
        Ok(Parsed { tree, spans })
    }
}

/// Keeps the span table of proc-macro2 alive.
///
/// To give spans their positions, proc-macro2 copies every parsed text into a table, one for each
/// thread. That table would grow without end under `cargo mutest watch`, but clearing it breaks
/// every span that is still in use. So it is cleared when the thread's last [`Parsed`] is dropped.
struct SpanTableUse;

thread_local! {
    static SPAN_TABLE_USERS: Cell<usize> = const { Cell::new(0) };
}

impl SpanTableUse {
    fn begin() -> SpanTableUse {
        SPAN_TABLE_USERS.set(SPAN_TABLE_USERS.get() + 1);
        SpanTableUse
    }
}

impl Drop for SpanTableUse {
    fn drop(&mut self) {
        let remaining = SPAN_TABLE_USERS.get() - 1;
        SPAN_TABLE_USERS.set(remaining);
        if remaining == 0 {
            proc_macro2::extra::invalidate_current_thread_spans();
        }
    }
}

/// The attributes of any kind of item.
pub fn attributes_of(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::ExternCrate(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::ForeignMod(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::TraitAlias(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Union(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

/// For each of a module's items, the offset at which an attribute can be put on it. That is the end
/// of the item before, so that no column of this one moves.
pub fn fronts(items: &[Item]) -> Vec<usize> {
    let first_start = items.first().map(|item| item.span().byte_range().start);
    let ends = items.iter().map(|item| item.span().byte_range().end);
    first_start
        .into_iter()
        .chain(ends)
        .take(items.len())
        .collect()
}

pub fn is_mutate_module_call(item: &Item) -> bool {
    matches!(item, Item::Macro(call) if markers::ends_with(&call.mac.path, "mutate_module"))
}

/// The attributes before a statement. syn keeps them in another field for each kind of expression,
/// so they are read from the tokens.
pub fn attributes_of_statement(statement: &Stmt) -> Vec<Attribute> {
    let read = |input: ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        let _rest: TokenStream = input.parse()?;
        Ok(attributes)
    };
    read.parse2(statement.to_token_stream()).unwrap_or_default()
}

/// The name of an identifier, without the `r#` of a raw one.
pub fn plain_name(identifier: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(identifier).to_string()
}

/// The name of the last segment of a path, such as `Cart` for `shop::Cart<T>`.
pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map_or_else(String::new, |last| plain_name(&last.ident))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_fit_a_text_with_a_shebang_crlf_and_any_script() {
        let text = "#!/usr/bin/env é'\r\n// é\r\nfn é() {}\r\n";
        let file = parse_file(text).unwrap();
        assert_eq!(&text[file.items[0].span().byte_range()], "fn é() {}");
    }

    #[test]
    fn an_inner_attribute_is_not_a_shebang() {
        assert_eq!(parse_file("\u{feff}#![no_std]").unwrap().attrs.len(), 1);
    }

    #[test]
    fn an_error_names_its_line() {
        assert_eq!(parse_file("fn a() {}\nfn 1() {}").err().unwrap().line, 2);
        assert_eq!(parse_file("\n\nfn a() { ) }").err().unwrap().line, 3);
    }

    #[test]
    fn spans_last_until_the_last_tree_is_dropped() {
        let kept = parse_file("\nfn kept() {}").unwrap();
        let span = kept.items[0].span();
        drop(parse_file("fn other() {}").unwrap());
        assert_eq!(span.source_text().unwrap(), "fn kept() {}");

        // Once the table is cleared, the next text takes the place of the first.
        drop(kept);
        let _next = parse_file("\nfn next() {}").unwrap();
        assert_eq!(span.source_text().unwrap(), "fn next() {}");
    }
}
