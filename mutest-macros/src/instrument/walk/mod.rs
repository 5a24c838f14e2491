//! Takes a function body apart. Each piece of code that may need a switch becomes a node, and
//! leaves a hole in the tokens of the node around it.

mod blocks;
mod expressions;
mod macros;
mod places;
mod rejected;
mod select;
mod speculative;

use crate::instrument::change::{self, Change, Extent, Piece, Width};
use crate::instrument::compiler;
use crate::instrument::operators::comparison::OperandPair;
use crate::instrument::operators::{Place, Role};
use crate::instrument::session::Session;
use crate::instrument::types::Types;
use crate::instrument::{operators, syntax};
use mutest_protocol::declarations::Type;
use mutest_protocol::listing::Subject;
use mutest_protocol::markers::{self, Marker};
use mutest_protocol::plan::Plan;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, ToTokens};
use std::collections::HashSet;
use syn::{Attribute, Block, Expr, ReturnType, Signature};

pub const HOLE: &str = "__mutest_hole_";
/// The node that holds the whole body.
pub const BODY: usize = 0;
/// Not a node: its number is that of the gate which all loops share.
pub const ITERATIONS: usize = 1;

/// A function of more characters than this, without spaces, has no room for the switches of speculative mutants.
const LONGEST_SPECULATED: usize = 30_000;

/// What a function inherits from the items around it.
#[derive(Clone, Default)]
pub struct Scope {
    pub path: String,
    pub skipped: Vec<String>,
    /// What `Self` stands for.
    pub owner: Type,
}

/// How a node is switched.
#[derive(Default)]
pub enum Form {
    /// No switch fits here: a pattern, a promoted constant, a literal that a cast types.
    #[default]
    Fixed,
    /// An item, which the copies of the body share.
    Item,
    /// A statement, or an expression if `false`, that can report being reached.
    Marker(bool),
    /// A loop's body or a closure's, which counts its iterations.
    Turn,
    /// A value that the function returns.
    Returned,
    /// A `match`, for code whose temporaries end with it.
    Choice,
    /// A `Choice` whose value is thrown away.
    Statement,
    /// A choice that leaves temporaries alive as long as they were.
    Fork,
    /// The empty place where an arm could have a guard.
    Guard,
    Arithmetic(Operands),
    Assignment(Operands),
    Comparison(Operands),
    Logic(Operands),
}

pub struct Operands {
    pub left: TokenStream,
    pub operator: syn::BinOp,
    pub right: TokenStream,
}

pub struct Node {
    /// The code as written, with a hole for each node inside it.
    pub tokens: TokenStream,
    pub span: Span,
    /// The parentheses right around it, from which a panic in it takes its location.
    pub parentheses: Option<Span>,
    pub form: Form,
}

pub struct Proposal {
    pub change: Change,
    pub extent: Extent,
    pub node: usize,
    /// The node whose switch turns it on: its own, its consumer's or the body's.
    pub anchor: usize,
    /// The nearest marker around it.
    pub marker: usize,
    /// The expression that it changes, then the two sides of that.
    pub subject: Subject,
    /// The innermost branch around it.
    pub branch: Option<Extent>,
    /// Its node as written, to tell it from others wherever the function moves.
    pub print: String,
    /// It is not made. It is still listed, since the ids of its likes in the function count it.
    pub is_noise: bool,
}

/// A function, a closure in a constant, or the value of a constant.
#[derive(Default)]
pub struct Unit {
    pub nodes: Vec<Node>,
    pub mutants: Vec<Proposal>,
    pub name: String,
    pub extent: Option<Extent>,
    pub notes: Vec<(Span, String)>,
    /// What each attribute inside came to, which `cfg` can change.
    pub decisions: Vec<String>,
    pub is_constant: bool,
    pub is_const_fn: bool,
    /// It returns `impl Trait`, so a copy of its body may have another type.
    pub is_opaque: bool,
    pub shown: Option<crate::instrument::inspect::Shown>,
    /// A macro or a `?` may return where no probe can see it.
    pub has_hidden_returns: bool,
    /// `None` if it cannot loop for ever; `Some(true)` if a call starts the count of iterations anew.
    pub iterations: Option<bool>,
    /// The length of its text, which each copy of the body adds to the build.
    pub size: usize,
}

/// What an expression inherits from all that is around it.
#[derive(Clone, Default)]
struct Surroundings {
    skipped: Vec<String>,
    marker: usize,
    branch: Option<Extent>,
    is_fixed: bool,
    /// Strings here are the text of an error.
    is_message: bool,
    /// The branch around it is taken only where these two differ.
    unequal: Option<OperandPair>,
    in_closure: bool,
    /// It is in a `while` or a `loop`.
    may_hang: bool,
    /// The speculative operators are asked.
    speculates: bool,
    /// The macros around it whose names are part of a mutant's id. An id counts the like mutants before it,
    /// and stored ids do not count those inside these macros.
    macros: String,
    loop_may_end: bool,
    earlier_patterns: Vec<syn::Pat>,
}

struct Walker<'a> {
    session: &'a Session,
    plan: &'a Plan,
    unit: Unit,
    around: Surroundings,
    /// Variables whose type may come from a later use, which a mutant could drop.
    open: Vec<String>,
    uninitialised: Vec<String>,
    text: String,
    /// It may read a `static mut` or through a pointer, where the borrow checker does not watch.
    is_unsafe: bool,
    has_jumps: bool,
    /// The last names of its paths, such as those of variants.
    names: HashSet<String>,
    /// The file in which the unit is written.
    file: Option<std::path::PathBuf>,
    types: Types<'a>,
    /// The mutants that need a copy of something around them, which is the whole body until a smaller one is found.
    waiting: Vec<(usize, Width)>,
}

/// With the signature come the first and last tokens of the body. A closure in a constant has neither.
pub fn function(
    session: &Session,
    plan: &Plan,
    scope: &Scope,
    signature: Option<(&Signature, (Span, Span))>,
    body: &Block,
) -> Unit {
    let statements = &body.stmts;
    let written = quote!(#(#statements)*);
    let mut walker = Walker::new(session, plan, scope, &written);
    let mut is_unit = false;
    walker.around.speculates = walker.text.len() <= LONGEST_SPECULATED;
    if let Some((signature, (first, last))) = signature {
        walker.file = compiler::file(first);
        walker.types.bind_parameters(signature);
        walker.types.returned =
            Type::returned_by(&signature.output, &scope.owner).resolved(&plan.declarations.aliases);
        let unit = &mut walker.unit;
        unit.name = signature.ident.to_string();
        unit.extent = Some(Extent {
            start: change::start(first),
            end: change::end(last),
        });
        unit.shown = crate::instrument::inspect::Shown::of(signature, &written);
        unit.is_const_fn = signature.constness.is_some();
        unit.is_opaque =
            syntax::mentions(&signature.output.to_token_stream(), &|word| word == "impl");
        walker.is_unsafe |= signature.unsafety.is_some();
        is_unit = matches!(signature.output, ReturnType::Default);
    }
    const ENDLESS: [&str; 7] = [
        "loop",
        "while",
        "cycle",
        "repeat",
        "repeat_with",
        "successors",
        "from_fn",
    ];
    let has_open_range = ["..)", "..{"]
        .iter()
        .any(|range| walker.text.contains(range));
    walker.unit.iterations = match walker.unit.name == "next" {
        // Whatever drains an iterator loops over its `next`.
        true => Some(false),
        false => (has_open_range || syntax::mentions(&written, &|word| ENDLESS.contains(&word)))
            .then_some(true),
    };
    let mut copy = body.clone();
    walker.body(
        &mut copy,
        &Place {
            is_unit,
            ..walker.returned()
        },
    );
    let statements = &copy.stmts;
    walker.unit.nodes[BODY].tokens = quote!(#(#statements)*);
    walker.unit.nodes[BODY].span = body.brace_token.span.join();
    let changes = signature.map(|(signature, _)| operators::body::changes(signature, body));
    walker.add(
        BODY,
        changes.unwrap_or_default(),
        &Place::default(),
        Default::default(),
    );
    // Where a speculative mutant is the same edit as a classic mutant, the first is the one that is made.
    walker
        .unit
        .mutants
        .sort_by_key(|mutant| mutant.change.is_speculative());
    walker.unit
}

pub fn constant(session: &Session, plan: &Plan, scope: &Scope, value: &Expr) -> Unit {
    let mut walker = Walker::new(session, plan, scope, &value.to_token_stream());
    walker.unit.is_constant = true;
    walker.expr(&mut value.clone(), Place::default());
    walker.unit
}

impl Unit {
    /// About the length of a node's text.
    pub fn size_of(&self, node: usize) -> usize {
        fn size(tokens: TokenStream, unit: &Unit) -> usize {
            let one = |token: proc_macro2::TokenTree| match (hole_number(&token), token) {
                (Some(inner), _) => unit.size_of(inner),
                (_, proc_macro2::TokenTree::Group(group)) => 2 + size(group.stream(), unit),
                _ => 3,
            };
            tokens.into_iter().map(one).sum()
        }
        size(self.nodes[node].tokens.clone(), self)
    }
}

pub fn hole(node: usize) -> TokenStream {
    Ident::new(&format!("{HOLE}{node}"), Span::call_site()).into_token_stream()
}

/// The code of a node before its parts became holes, and its two sides if it has them.
type Written = [TokenStream; 3];

impl<'a> Walker<'a> {
    fn new(session: &'a Session, plan: &'a Plan, scope: &Scope, code: &TokenStream) -> Self {
        let text = syntax::text(code);
        let mut walker = Walker {
            session,
            plan,
            unit: Unit {
                extent: change::extent(code),
                size: text.len(),
                ..Unit::default()
            },
            around: Surroundings {
                skipped: scope.skipped.clone(),
                ..Surroundings::default()
            },
            open: Vec::new(),
            uninitialised: Vec::new(),
            names: text
                .split("::")
                .skip(1)
                .filter_map(|rest| {
                    rest.split(|it: char| !it.is_alphanumeric() && it != '_')
                        .next()
                })
                .map(str::to_owned)
                .collect(),
            has_jumps: text.contains("break") || text.contains("continue"),
            file: compiler::file(change::first_span(code)),
            types: Types {
                declared: &plan.declarations,
                owner: scope.owner.clone(),
                returned: Type::default(),
                variables: Vec::new(),
            },
            waiting: Vec::new(),
            is_unsafe: text.contains("unsafe"),
            text,
        };
        assert_eq!([walker.reserve(), walker.reserve()], [BODY, ITERATIONS]);
        walker
    }

    fn reserve(&mut self) -> usize {
        self.unit.nodes.push(Node {
            tokens: TokenStream::new(),
            span: Span::call_site(),
            parentheses: None,
            form: Form::Fixed,
        });
        self.unit.nodes.len() - 1
    }

    /// Moves `code` into a reserved node, and returns the hole that stands for it.
    fn fill(&mut self, node: usize, form: Form, code: impl ToTokens) -> TokenStream {
        let tokens = code.into_token_stream();
        let is_free = matches!(form, Form::Item | Form::Marker(_)) || !self.around.is_fixed;
        self.unit.nodes[node] = Node {
            span: self.first_span(&tokens),
            tokens,
            parentheses: None,
            form: if is_free { form } else { Form::Fixed },
        };
        hole(node)
    }

    fn wrap(&mut self, form: Form, code: impl ToTokens) -> TokenStream {
        let node = self.reserve();
        self.fill(node, form, code)
    }

    fn first_span(&self, tokens: &TokenStream) -> Span {
        let inner = tokens
            .clone()
            .into_iter()
            .next()
            .as_ref()
            .and_then(hole_number);
        inner.map_or_else(
            || change::first_span(tokens),
            |node| self.unit.nodes[node].span,
        )
    }

    fn locate(&self, tokens: &TokenStream) -> Option<Extent> {
        // A template's arguments may come from the same lines of another file.
        let is_at_home = || {
            let mut spans = tokens.clone().into_iter().map(|token| token.span());
            [spans.next(), spans.last()]
                .into_iter()
                .flatten()
                .all(|span| compiler::file(span) == self.file)
        };
        change::extent(tokens).filter(|&extent| {
            self.unit.extent.is_some_and(|all| all.contains(extent)) && is_at_home()
        })
    }

    /// The place of a value that is returned from here.
    fn returned(&self) -> Place {
        match self.around.in_closure {
            true => Place::value(Type::default()),
            false => Place {
                role: Role::Returned,
                ..Place::value(self.types.returned.clone())
            },
        }
    }

    fn is_located(&self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|piece| match piece {
            Piece::Kept(tokens) => self.locate(tokens).is_some(),
            Piece::Parentheses(inner) => self.is_located(inner),
            Piece::New(_) => true,
        })
    }

    fn add(&mut self, node: usize, changes: Vec<Change>, place: &Place, written: Written) {
        if changes.is_empty() {
            return;
        }
        let subject = Subject {
            whole: self.locate(&written[0]),
            left: self.locate(&written[1]),
            right: self.locate(&written[2]),
        };
        let print = self.around.macros.clone() + &syntax::text(&written[0]);
        for change in changes {
            let is_skipped = self
                .around
                .skipped
                .iter()
                .any(|name| name == change.operator);
            let extent = self
                .locate(&change.target)
                .filter(|_| self.is_located(&change.pieces));
            let Some(extent) = extent.filter(|_| !is_skipped) else {
                continue;
            };
            let may_starve_inference = syntax::mentions(&change.dropped, &|name| {
                self.open.iter().any(|open| open == name)
            });
            let anchor = match change.width {
                _ if may_starve_inference => BODY,
                Width::Node => node,
                Width::Consumer => place.consumer.unwrap_or(BODY),
                Width::Body => BODY,
                Width::Value | Width::Chain | Width::Match => {
                    self.waiting.push((self.unit.mutants.len(), change.width));
                    BODY
                }
            };
            let subject = match &change.sides {
                Some(change::Sides { left, right }) => Subject {
                    whole: subject.whole,
                    left: self.locate(left),
                    right: self.locate(right),
                },
                None => subject,
            };
            self.unit.mutants.push(Proposal {
                is_noise: self.may_leave_const(&change),
                change,
                extent,
                node,
                anchor,
                marker: self.around.marker,
                subject,
                branch: self.around.branch,
                print: print.clone(),
            });
        }
    }

    /// Runs `visit` in changed surroundings, and puts them back.
    fn inside(&mut self, change: impl FnOnce(&mut Surroundings), visit: impl FnOnce(&mut Self)) {
        let outer = self.around.clone();
        change(&mut self.around);
        visit(self);
        self.around = outer;
    }

    fn keeps(&mut self, attributes: &[Attribute]) -> bool {
        attributes.is_empty() || {
            let keeps = self.session.cfg.keeps(attributes);
            self.unit.decisions.push(keeps.to_string());
            keeps
        }
    }

    /// Runs `visit` unless the attributes skip their code whole.
    fn under(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        if attributes.is_empty() {
            return visit(self);
        }
        if !self.keeps(attributes) || markers::leaves_out(attributes) {
            self.unit.has_hidden_returns = true;
            return;
        }
        let mut skipped = Vec::new();
        for marker in self.session.cfg.markers(attributes) {
            if let Marker::SkipOperators(names) = marker {
                skipped.extend(names);
            }
        }
        self.unit.decisions.push(skipped.concat());
        self.inside(|around| around.skipped.extend(skipped), visit);
    }
}

pub fn hole_number(token: &proc_macro2::TokenTree) -> Option<usize> {
    match token {
        proc_macro2::TokenTree::Ident(name) => name.to_string().strip_prefix(HOLE)?.parse().ok(),
        _ => None,
    }
}
