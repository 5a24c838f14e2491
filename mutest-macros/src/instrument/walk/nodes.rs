//! Makes the nodes of a unit, and records the operators' changes to them as proposals.

use super::{lookalikes, Walker};
use crate::instrument::change::{self, Change, Piece, Width};
use crate::instrument::unit::{hole, leading_hole, Form, Node, Proposal, BODY};
use crate::instrument::{compiler, syntax};
use mutest_protocol::listing::{Extent, Subject, Text};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Item, Stmt};

/// The code of a node as the user wrote it, before its parts became holes.
#[derive(Default)]
pub(super) struct Written {
    whole: TokenStream,
    /// The operands of a binary operation. For other code, both are empty.
    left: TokenStream,
    right: TokenStream,
}

impl Written {
    pub(super) fn of(code: impl ToTokens) -> Written {
        Written {
            whole: code.into_token_stream(),
            ..Written::default()
        }
    }

    pub(super) fn with_operands(expr: &Expr) -> Written {
        let mut written = Written::of(expr);
        if let Expr::Binary(binary) = expr {
            written.left = binary.left.to_token_stream();
            written.right = binary.right.to_token_stream();
        }
        written
    }
}

/// A mutant that needs a copy of some expression around its node. Its anchor is the whole body
/// until the walk, on its way out, comes to an expression that is wide enough.
pub(super) struct Unanchored {
    /// The mutant's index in the unit.
    pub mutant: usize,
    pub width: Width,
}

/// A hole as a statement, which needs no semicolon.
pub(super) fn as_statement(hole: TokenStream) -> Stmt {
    Stmt::Item(Item::Verbatim(hole))
}

impl Walker<'_> {
    /// Adds a node that gets its code later, so that the code inside it can refer to its number.
    pub(super) fn reserve(&mut self) -> usize {
        self.unit.nodes.push(Node::empty());
        self.unit.nodes.len() - 1
    }

    /// Moves `code` into a reserved node, and returns the hole that stands for it.
    pub(super) fn fill(&mut self, node: usize, form: Form, code: impl ToTokens) -> TokenStream {
        let tokens = code.into_token_stream();
        let is_switch = !matches!(
            form,
            Form::Item | Form::StatementMarker | Form::ExpressionMarker
        );
        let is_forbidden = is_switch && self.around.forbids_switches;
        self.unit.nodes[node] = Node {
            span: self.first_span(&tokens),
            tokens,
            parentheses: None,
            form: if is_forbidden { Form::Fixed } else { form },
        };
        hole(node)
    }

    /// Moves `code` into a new node, and returns the hole that stands for it.
    pub(super) fn wrap(&mut self, form: Form, code: impl ToTokens) -> TokenStream {
        let node = self.reserve();
        self.fill(node, form, code)
    }

    /// Like `wrap`, and proposes changes to the new node.
    pub(super) fn wrap_and_propose(
        &mut self,
        form: Form,
        code: impl ToTokens,
        written: &Written,
        changes: Vec<Change>,
    ) -> TokenStream {
        let node = self.reserve();
        let hole = self.fill(node, form, code);
        self.propose(node, changes, written, None);
        hole
    }

    /// The span of the first token of the user's code, which may by now lie behind a hole.
    fn first_span(&self, tokens: &TokenStream) -> Span {
        match leading_hole(tokens) {
            Some(node) => self.unit.nodes[node].span,
            None => change::first_span(tokens),
        }
    }

    /// Where the tokens are written, if that is inside this unit. In a `macro_rules!` template,
    /// some tokens come from the call, which may stand on the same lines of another file.
    pub(super) fn locate(&self, tokens: &TokenStream) -> Option<Extent> {
        let extent = change::extent(tokens)?;
        if !self.unit.extent?.contains(extent) {
            return None;
        }
        let is_in_file = |token: TokenTree| compiler::file(token.span()) == self.file;
        let mut tokens = tokens.clone().into_iter();
        let are_ends_in_file =
            tokens.next().is_none_or(is_in_file) && tokens.last().is_none_or(is_in_file);
        are_ends_in_file.then_some(extent)
    }

    /// Records changes to a node as its mutants. A change that cannot be made as an edit of the
    /// unit's text is dropped. `consumer` is the node that consumes this node's value, if any.
    pub(super) fn propose(
        &mut self,
        node: usize,
        changes: Vec<Change>,
        written: &Written,
        consumer: Option<usize>,
    ) {
        if changes.is_empty() {
            return;
        }
        let node_subject = Subject {
            whole: self.locate(&written.whole),
            left: self.locate(&written.left),
            right: self.locate(&written.right),
        };
        let original_text = self.around.macro_names.clone() + &syntax::text(&written.whole);
        for change in changes {
            let Some(change) = self.in_its_family(change, node) else {
                continue;
            };
            let Some(extent) = self.locate(&change.target) else {
                continue;
            };
            let Some(replacement) = self.replacement(&change.pieces) else {
                continue;
            };
            let anchor = self.choose_anchor(&change, node, consumer);
            let is_counted_apart = self.around.in_error_lookalike
                && !self.around.in_error
                && lookalikes::is_spared_in_errors(&change, &written.whole);
            let mark = if is_counted_apart {
                lookalikes::MARK
            } else {
                ""
            };
            self.unit.mutants.push(Proposal {
                extent,
                replacement,
                node,
                anchor,
                marker: self.around.marker,
                subject: self.subject_of(&change, node_subject),
                branch: self.around.branch,
                original_text: format!("{mark}{original_text}"),
                is_in_logging: self.around.in_logging,
                is_rejected: self.may_call_non_const(&change),
                row: None,
                change,
            });
        }
    }

    /// The text of an edit, or `None` if it keeps code that is not written in this unit.
    fn replacement(&self, pieces: &[Piece]) -> Option<Vec<Text>> {
        let mut text = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Kept(tokens) => text.push(Text::Kept(self.locate(tokens)?)),
                Piece::New(new) => text.push(Text::New(new.clone())),
                Piece::Parentheses(inner) => {
                    text.push(Text::New("(".to_owned()));
                    text.extend(self.replacement(inner)?);
                    text.push(Text::New(")".to_owned()));
                }
            }
        }
        Some(text)
    }

    /// The subject of a change is that of its node, but the change may name sides of its own.
    fn subject_of(&self, change: &Change, node_subject: Subject) -> Subject {
        match &change.sides {
            Some(sides) => Subject {
                whole: node_subject.whole,
                left: self.locate(&sides.left),
                right: self.locate(&sides.right),
            },
            None => node_subject,
        }
    }

    /// The node whose switch is to turn on the change, which is to be the unit's next mutant.
    pub(super) fn choose_anchor(
        &mut self,
        change: &Change,
        node: usize,
        consumer: Option<usize>,
    ) -> usize {
        // Beside the original, a variable would get a type that it lacks after the plain edit.
        let is_inferred_later = |name: &str| self.inferred_later.iter().any(|other| other == name);
        if syntax::mentions(&change.dropped, &is_inferred_later) {
            return BODY;
        }
        match change.width {
            Width::Node => node,
            Width::Consumer => consumer.unwrap_or(BODY),
            Width::Body => BODY,
            Width::Value | Width::Parent | Width::Chain | Width::Match => {
                self.unanchored.push(Unanchored {
                    mutant: self.unit.mutants.len(),
                    width: change.width,
                });
                BODY
            }
        }
    }

    /// Runs `visit` on an expression that is evaluated on some paths only, and gives it a marker
    /// of its own if it can be put in a block.
    pub(super) fn with_marker(
        &mut self,
        expr: &mut Expr,
        visit: impl FnOnce(&mut Self, &mut Expr),
    ) {
        if is_more_than_a_value(expr) || self.around.forbids_switches {
            visit(self, expr);
            return;
        }
        let marker = self.reserve();
        self.inside(|around| around.marker = marker, |this| visit(this, expr));
        *expr = Expr::Verbatim(self.fill(marker, Form::ExpressionMarker, &*expr));
    }
}

/// Whether a condition binds variables, or initialises one on some of its paths. Either effect
/// would be lost if the condition were computed as a plain `bool`.
pub(super) fn is_more_than_a_value(expr: &Expr) -> bool {
    syntax::has_let(expr) || syntax::assigns_on_one_path(expr)
}
