//! One edit that an operator proposes. Its text and its tokens come from the same pieces, so the
//! mutant that runs is the mutant that the report shows.

use crate::instrument::compiler::{end, start};
use crate::instrument::splice;
pub use mutest_protocol::listing::{Extent, Probe};
use mutest_protocol::question::Question;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{quote, ToTokens};

/// A part of the code that takes the place of a change's target.
#[derive(Clone)]
pub enum Piece {
    /// Code of the original, which the report shows as it was written.
    Kept(TokenStream),
    /// New text. Its brackets must balance, since it is parsed on its own.
    New(String),
    Parentheses(Vec<Piece>),
}

pub fn kept(node: impl ToTokens) -> Piece {
    Piece::Kept(node.into_token_stream())
}

pub fn new(text: impl Into<String>) -> Piece {
    Piece::New(text.into())
}

/// How much code a switch must copy, for the edited copy to have the type of the original.
///
/// For example, `items.iter().rev()` has another type without its `.rev()`, so the switch has to
/// choose between two copies of the whole loop or method chain.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    /// Only the node that is changed.
    Node,
    /// The method chain or `for` loop that consumes the node, or else the body.
    Consumer,
    /// The nearest expression that makes a value, and does not only name a place.
    Value,
    /// The nearest expression around a macro call that makes a value. The call itself may give a
    /// place, statements, or temporaries that must outlive a switch.
    Parent,
    /// The nearest call or loop that drains an iterator.
    Chain,
    /// The nearest `match`, `if`, loop or macro call.
    Match,
    /// The whole body of the function.
    Body,
}

/// The code that a question is about. The right side is empty if the question names only one.
pub struct Sides {
    pub left: TokenStream,
    pub right: TokenStream,
}

/// An edit to one node of the syntax tree, such as an expression or a pattern.
///
/// Start with [`Change::replace`] or [`Change::replace_with_text`]. If the target is only a part
/// of the node, add the rest. This makes `a - b` from `a + b`:
///
/// ```text
/// Change::replace_with_text("arithmetic", sum.op, "-")
///     .preceded_by(&sum.left)
///     .followed_by(&sum.right)
/// ```
pub struct Change {
    /// The name of the operator that made it.
    pub operator: &'static str,
    /// The tokens whose text is replaced.
    pub target: TokenStream,
    /// What replaces the target.
    pub pieces: Vec<Piece>,
    /// The whole node after the edit.
    pub edited: TokenStream,
    /// `edited` may have holes for other nodes. Most edits are made of code as it was written.
    pub has_holes: bool,
    /// Code that the mutant no longer has, and that type inference may have needed.
    pub dropped: TokenStream,
    pub width: Width,
    /// How the mutant's value follows from the values that the original had.
    pub probe: Probe,
    /// Wherever the mutant gives the original's value, it also has the original's effects.
    pub inert: bool,
    /// The code around the edit suggests that no input shows a difference.
    pub likely_equivalent: bool,
    /// The edit adds a path through the function, so the borrow checker may object far from it.
    pub alters_flow: bool,
    /// What a speculative mutant asks of the tests. A classic mutant has no question.
    pub question: Option<Question>,
    pub sides: Option<Sides>,
    /// The text that stands for `edited` in the mutant's id, where the two must differ.
    pub id_text: Option<String>,
}

impl Change {
    /// Replaces the target with the pieces.
    pub fn replace(operator: &'static str, target: impl ToTokens, pieces: Vec<Piece>) -> Change {
        let target = target.into_token_stream();
        Change {
            operator,
            edited: tokens_of(&pieces, first_span(&target)),
            has_holes: false,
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
            id_text: None,
        }
    }

    /// Replaces the target with new text. Empty text deletes it.
    pub fn replace_with_text(
        operator: &'static str,
        target: impl ToTokens,
        text: impl Into<String>,
    ) -> Change {
        Change::replace(operator, target, vec![new(text)])
    }

    /// Adds the code of the node that comes before the target.
    pub fn preceded_by(self, code: impl ToTokens) -> Change {
        let rest = &self.edited;
        let edited = quote!(#code #rest);
        Change { edited, ..self }
    }

    /// Adds the code of the node that comes after the target.
    pub fn followed_by(mut self, code: impl ToTokens) -> Change {
        code.to_tokens(&mut self.edited);
        self
    }

    /// Gives the whole node after the edit, where that is easier than giving the rest of it.
    pub fn giving(self, node: impl ToTokens) -> Change {
        let edited = node.into_token_stream();
        Change { edited, ..self }
    }

    /// Gives the whole node by making the edit in a copy of it, however deep the target lies. The
    /// result is `None` if the target is not written in the node.
    pub fn within(self, node: impl ToTokens) -> Option<Change> {
        let replacement = tokens_of(&self.pieces, first_span(&self.target));
        let target = extent(&self.target)?;
        let edited = splice::replace(node.into_token_stream(), target, &replacement)?;
        Some(self.giving(edited))
    }

    /// Names the code that the mutant no longer has.
    pub fn dropping(self, code: impl ToTokens) -> Change {
        let dropped = code.into_token_stream();
        Change { dropped, ..self }
    }

    pub fn wide(self, width: Width) -> Change {
        Change { width, ..self }
    }

    pub fn probed(self, probe: Probe) -> Change {
        Change { probe, ..self }
    }

    pub fn inert_if(self, inert: bool) -> Change {
        Change { inert, ..self }
    }

    /// Makes the mutant speculative, with the question from which the runner words its advice.
    pub fn asking(self, question: Question) -> Change {
        let question = Some(question);
        Change { question, ..self }
    }

    /// Names the code that the question is about.
    pub fn about(self, code: impl ToTokens) -> Change {
        self.about_both(code, TokenStream::new())
    }

    /// Names the two pieces of code that the question is about.
    pub fn about_both(mut self, left: impl ToTokens, right: impl ToTokens) -> Change {
        self.sides = Some(Sides {
            left: left.into_token_stream(),
            right: right.into_token_stream(),
        });
        self
    }

    /// Whether the mutant is left out of the report if it does not compile.
    pub fn is_speculative(&self) -> bool {
        self.question.is_some()
    }
}

/// The tokens of the pieces. New tokens get the span, so that errors in them point at the target.
fn tokens_of(pieces: &[Piece], span: Span) -> TokenStream {
    let of_piece = |piece: &Piece| match piece {
        Piece::Kept(tokens) => tokens.clone(),
        Piece::New(text) => with_span(text.parse().unwrap_or_default(), span),
        Piece::Parentheses(inner) => parenthesised(tokens_of(inner, span), span),
    };
    pieces.iter().map(of_piece).collect()
}

fn with_span(tokens: TokenStream, span: Span) -> TokenStream {
    let respan = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), with_span(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(respan).collect()
}

pub fn parenthesised(inner: TokenStream, span: Span) -> TokenStream {
    let mut group = Group::new(Delimiter::Parenthesis, inner);
    group.set_span(span);
    group.into_token_stream()
}

pub fn first_span(tokens: &TokenStream) -> Span {
    match tokens.clone().into_iter().next() {
        Some(first) => first.span(),
        None => Span::call_site(),
    }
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
    let is_in_source = is_written(&first) && is_written(&last) && extent.start < extent.end;
    is_in_source.then_some(extent)
}

/// Whether the source at the token's span is that token.
fn is_written(token: &TokenTree) -> bool {
    let Some(source) = token.span().source_text() else {
        return false;
    };
    match token {
        TokenTree::Group(_) => source.starts_with(['(', '[', '{', '$']),
        TokenTree::Punct(sign) => source.contains(sign.as_char()),
        // The compiler normalises names that are not ASCII, and drops carriage returns in literals.
        _ => !source.is_ascii() || source.replace('\r', "") == token.to_string(),
    }
}
