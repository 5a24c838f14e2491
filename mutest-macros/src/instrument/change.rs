//! One edit that an operator proposes. Its text and its tokens come from the same pieces, so the
//! mutant that runs is the mutant that the report shows.

pub use crate::instrument::compiler::{end, start};
pub use mutest_protocol::listing::{Extent, Point, Probe};
use mutest_protocol::question::Question;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;

#[derive(Clone)]
pub enum Piece {
    Kept(TokenStream),
    New(String),
    Parentheses(Vec<Piece>),
}

/// How much code must be copied for the edited code to have the type of the original.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Node,
    /// The method chain or `for` loop that consumes the node, if there is one; else the body.
    Consumer,
    /// The nearest expression that makes a value, and does not only name a place.
    Value,
    /// The nearest call or loop that drains an iterator.
    Chain,
    /// The nearest `match`, `if`, loop or macro call.
    Match,
    Body,
}

pub struct Change {
    pub operator: &'static str,
    /// The tokens whose text is replaced.
    pub target: TokenStream,
    pub pieces: Vec<Piece>,
    /// The whole node after the edit.
    pub edited: TokenStream,
    /// Code that the mutant no longer has, and that inference may have needed.
    pub dropped: TokenStream,
    pub width: Width,
    pub probe: Probe,
    /// Where the mutant gives the original's value, it also has the original's effects.
    pub inert: bool,
    pub likely_equivalent: bool,
    /// It adds a path, so the borrow checker may object far from the edit.
    pub alters_flow: bool,
    /// A guess has one. It is left out of the report if it does not compile.
    pub question: Option<Question>,
    /// The code that the question is about.
    pub sides: Option<[TokenStream; 2]>,
    /// What stands for `edited` in the mutant's id.
    pub print: Option<String>,
}

pub fn kept(node: impl ToTokens) -> Piece {
    Piece::Kept(node.into_token_stream())
}

pub fn new(text: impl Into<String>) -> Piece {
    Piece::New(text.into())
}

impl Change {
    /// Replaces a whole node.
    pub fn replace(operator: &'static str, node: impl ToTokens, pieces: Vec<Piece>) -> Change {
        let target = node.into_token_stream();
        Change {
            operator,
            edited: tokens(&pieces, first_span(&target)),
            target,
            pieces,
            dropped: TokenStream::new(),
            width: Width::Node,
            probe: Probe::None,
            inert: false,
            likely_equivalent: false,
            alters_flow: false,
            question: None,
            sides: None,
            print: None,
        }
    }

    /// Replaces the middle part of a node.
    pub fn within(
        operator: &'static str,
        parts: (impl ToTokens, impl ToTokens, impl ToTokens),
        text: &str,
    ) -> Change {
        Change::between(operator, parts, vec![new(text)])
    }

    pub fn between(
        operator: &'static str,
        (before, target, after): (impl ToTokens, impl ToTokens, impl ToTokens),
        pieces: Vec<Piece>,
    ) -> Change {
        let mut change = Change::replace(operator, target, pieces);
        let middle = &change.edited;
        change.edited = quote::quote!(#before #middle #after);
        change
    }

    pub fn dropping(self, code: impl ToTokens) -> Change {
        let dropped = code.into_token_stream();
        Change { dropped, ..self }
    }

    pub fn probed(self, probe: Probe, inert: bool) -> Change {
        Change {
            probe,
            inert,
            ..self
        }
    }

    /// The whole node after the edit, where the pieces are only a part of it.
    pub fn giving(self, node: impl ToTokens) -> Change {
        Change {
            edited: node.into_token_stream(),
            ..self
        }
    }

    pub fn asking(self, question: Question) -> Change {
        Change {
            question: Some(question),
            ..self
        }
    }

    pub fn about(self, left: impl ToTokens, right: impl ToTokens) -> Change {
        Change {
            sides: Some([left.into_token_stream(), right.into_token_stream()]),
            ..self
        }
    }

    pub fn wide(self, width: Width) -> Change {
        Change { width, ..self }
    }
}

fn tokens(pieces: &[Piece], span: Span) -> TokenStream {
    let one = |piece: &Piece| match piece {
        Piece::Kept(tokens) => tokens.clone(),
        Piece::New(text) => respan(text.parse().unwrap_or_default(), span),
        Piece::Parentheses(inner) => parenthesised(tokens(inner, span), span),
    };
    pieces.iter().map(one).collect()
}

fn respan(stream: TokenStream, span: Span) -> TokenStream {
    let one = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), respan(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    stream.into_iter().map(one).collect()
}

pub fn parenthesised(inner: TokenStream, span: Span) -> TokenStream {
    let mut group = Group::new(Delimiter::Parenthesis, inner);
    group.set_span(span);
    group.into_token_stream()
}

pub fn first_span(tokens: &TokenStream) -> Span {
    let first = tokens.clone().into_iter().next();
    first.map_or_else(Span::call_site, |token| token.span())
}

/// Where the tokens stand in the source. There is no such place for tokens that another macro
/// wrote, or that a `macro_rules!` call passed in from elsewhere.
pub fn extent(tokens: &TokenStream) -> Option<Extent> {
    let mut tokens = tokens.clone().into_iter();
    let first = tokens.next()?;
    let last = tokens.last().unwrap_or_else(|| first.clone());
    let extent = Extent {
        start: start(first.span()),
        end: end(last.span()),
    };
    (is_written(&first) && is_written(&last) && extent.start < extent.end).then_some(extent)
}

fn is_written(token: &TokenTree) -> bool {
    let Some(source) = token.span().source_text() else {
        return false;
    };
    match token {
        TokenTree::Group(_) => source.starts_with(['(', '[', '{', '$']),
        TokenTree::Punct(sign) => source.contains(sign.as_char()),
        // The compiler normalises names, and keeps the text of literals less any carriage returns.
        _ => !source.is_ascii() || source.replace('\r', "") == token.to_string(),
    }
}
