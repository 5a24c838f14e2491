//! A function body taken apart into nodes, with the mutants that are proposed for it.
//!
//! A *node* is a piece of code that may need a switch. It keeps its tokens as written, except that
//! each node inside it is replaced by a *hole*, an identifier with that node's number. So
//! `a + f(b * c)` becomes the two nodes `a + f(__mutest_hole_4)` and `b * c`. The runner and the
//! runtime call a node a site.

use crate::instrument::change::Change;
use crate::instrument::inspect::Inspection;
use crate::tokens::regroup;
use mutest_protocol::listing::{Extent, Subject, Text};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// The node that holds the whole body.
pub const BODY: usize = 0;

/// The number of the gate that all loops share. The node with this number stays empty.
pub const ITERATIONS: usize = 1;

const HOLE_PREFIX: &str = "__mutest_hole_";

/// Code that is instrumented as a whole: a function, the value of a constant, or a closure in
/// such a value.
#[derive(Default)]
pub struct Unit {
    /// The name of the function or the constant. It is empty for a closure.
    pub name: String,
    pub extent: Option<Extent>,
    pub nodes: Vec<Node>,
    pub mutants: Vec<Proposal>,
    pub notes: Vec<Note>,
    /// The effect of each attribute inside the code. `cfg` can change these without an edit, so
    /// they are part of the function's key.
    pub attribute_effects: Vec<String>,
    /// The unit is the value of a `const` or a `static`, where no switch can run.
    pub is_constant: bool,
    /// The constant may become a handle, which picks among copies of its whole value.
    pub may_be_handle: bool,
    pub membership: Membership,
    pub is_const_fn: bool,
    /// The function returns `impl Trait`, so a copy of its body may have another type.
    pub is_opaque: bool,
    /// How the function shows its arguments and its result, if it can.
    pub inspection: Option<Inspection>,
    /// A macro or skipped code may return a value that no probe sees.
    pub has_hidden_returns: bool,
    pub looping: Looping,
    /// The length of the code's text, which each copy of the body adds to the build.
    pub size: usize,
}

/// How a unit belongs to the family `constant`, which selects all the mutants of its members.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Membership {
    #[default]
    None,
    /// It gives the value of a constant, and is opted in as any other code is.
    Direct,
    /// It is opted in only because opted-in code names it, so the older families leave it alone.
    ByName,
}

/// Whether a mutant could make a function loop for ever. If it could, the runtime counts
/// iterations, and so finds an endless loop long before a timeout would.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Looping {
    /// The function has no loop that could be endless.
    #[default]
    Bounded,
    /// The function has such a loop. Each call starts the count of iterations anew.
    Unbounded,
    /// The function is an iterator's `next`, so each call is an iteration of its caller's loop.
    CalledInLoop,
}

/// A remark for the user about code that runs as written.
pub struct Note {
    pub span: Span,
    pub text: String,
}

/// A piece of code that may need a switch.
pub struct Node {
    /// The code as written, with a hole for each node inside it.
    pub tokens: TokenStream,
    /// The span of the code's first token.
    pub span: Span,
    /// The parentheses right around the code, if it has any.
    pub parentheses: Option<Span>,
    pub form: Form,
}

/// The kind of switch that a node can have. `render` writes each of them.
pub enum Form {
    /// No switch fits here, as in a pattern, a promoted constant, or a literal that takes its
    /// type from a cast. A mutant of the node needs a copy of something larger.
    Fixed,
    /// An item inside the body. The copies of the body share it.
    Item,
    /// A statement that can report being reached, for mutants whose switch is elsewhere.
    StatementMarker,
    /// An expression that can report being reached, such as the right side of `&&`.
    ExpressionMarker,
    /// The empty place at the start of a loop's body, where an iteration is counted.
    LoopStart,
    /// The body of a closure, each call of which counts as an iteration.
    ClosureBody,
    /// A value that the function returns.
    Returned,
    /// A `match` with an arm for each variant, for code whose temporaries end with it.
    Choice,
    /// A `Choice` whose value is thrown away.
    Statement,
    /// A choice that keeps temporaries alive to the end of the statement around it.
    Fork,
    /// The empty place where a match arm could have a guard.
    Guard,
    /// An operation such as `a + b`, whose operands all variants share.
    Arithmetic(Operands),
    /// An operation such as `a += b`.
    Assignment(Operands),
    /// An operation such as `a < b`.
    Comparison(Operands),
    /// `a && b` or `a || b`.
    Logic(Operands),
}

/// The parts of a binary operation, with holes for the nodes inside them.
pub struct Operands {
    pub left: TokenStream,
    pub operator: syn::BinOp,
    pub right: TokenStream,
}

/// An operator's change, with its place in the unit.
pub struct Proposal {
    pub change: Change,
    /// Where the text that the change replaces is written.
    pub extent: Extent,
    /// The text that takes its place.
    pub replacement: Vec<Text>,
    /// The node that the change edits.
    pub node: usize,
    /// The node whose switch turns the mutant on. That is `node` itself, or a node around it if
    /// the edit changes a type.
    pub anchor: usize,
    /// The nearest marker around the node.
    pub marker: usize,
    /// The expression that the mutant changes, and the two sides of that expression.
    pub subject: Subject,
    /// The innermost branch around the node.
    pub branch: Option<Extent>,
    /// The node as written. It goes into the mutant's id, which stays the same if the code moves.
    pub original_text: String,
    /// rustc would reject the plain edit, so the mutant is not made. It is still listed, because
    /// an id counts the mutants like it that come earlier in the function.
    pub is_rejected: bool,
    /// It edits a span or a metric. Such a mutant too is listed and not made.
    pub is_in_logging: bool,
    /// The one row that it changes, if the unit is a constant of the form `&[row, row, ..]`.
    pub row: Option<Row>,
}

/// A row of a table.
#[derive(Clone)]
pub struct Row {
    pub index: usize,
    /// Its code with holes, or nothing if the mutant deletes it.
    pub tokens: TokenStream,
}

impl Unit {
    /// About the length of a node's text, with the nodes inside it.
    pub fn size_of(&self, node: usize) -> usize {
        self.size_of_tokens(self.nodes[node].tokens.clone())
    }

    /// The nodes whose holes are in these tokens, and all the nodes inside those.
    pub fn nodes_in(&self, tokens: TokenStream) -> Vec<usize> {
        let mut nodes = Vec::new();
        for token in tokens {
            if let Some(node) = hole_number(&token) {
                nodes.push(node);
                nodes.extend(self.nodes_in(self.nodes[node].tokens.clone()));
            } else if let TokenTree::Group(group) = token {
                nodes.extend(self.nodes_in(group.stream()));
            }
        }
        nodes
    }

    fn size_of_tokens(&self, tokens: TokenStream) -> usize {
        const DELIMITERS: usize = 2;
        const TYPICAL_TOKEN: usize = 3;
        let mut size = 0;
        for token in tokens {
            size += if let Some(inner) = hole_number(&token) {
                self.size_of(inner)
            } else if let TokenTree::Group(group) = token {
                DELIMITERS + self.size_of_tokens(group.stream())
            } else {
                TYPICAL_TOKEN
            };
        }
        size
    }
}

impl Node {
    /// A node that has a number but no code yet.
    pub fn empty() -> Node {
        Node {
            tokens: TokenStream::new(),
            span: Span::call_site(),
            parentheses: None,
            form: Form::Fixed,
        }
    }

    /// The span from which a panic in this code takes the location that it reports.
    pub fn panic_span(&self) -> Span {
        self.parentheses.unwrap_or(self.span)
    }
}

/// The token that stands for a node in the tokens of the node around it.
pub fn hole(node: usize) -> TokenStream {
    Ident::new(&format!("{HOLE_PREFIX}{node}"), Span::call_site()).into_token_stream()
}

/// The node that a token stands for, if the token is a hole.
pub fn hole_number(token: &TokenTree) -> Option<usize> {
    let TokenTree::Ident(name) = token else {
        return None;
    };
    name.to_string().strip_prefix(HOLE_PREFIX)?.parse().ok()
}

/// The node whose hole is the first of these tokens, if that token is a hole.
pub fn leading_hole(tokens: &TokenStream) -> Option<usize> {
    let first = tokens.clone().into_iter().next()?;
    hole_number(&first)
}

/// Replaces each hole in the tokens by the code that `code_of` gives for its node.
pub fn fill_holes(tokens: &TokenStream, code_of: &dyn Fn(usize) -> TokenStream) -> TokenStream {
    let mut output = TokenStream::new();
    for token in tokens.clone() {
        if let Some(node) = hole_number(&token) {
            output.extend(code_of(node));
        } else if let TokenTree::Group(group) = &token {
            let contents = fill_holes(&group.stream(), code_of);
            regroup(group, contents).to_tokens(&mut output);
        } else {
            output.extend([token]);
        }
    }
    output
}
