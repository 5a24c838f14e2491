//! Asks the speculative operators, which go by names and written types. Their mutants get a switch of their own around the
//! classic ones, so that one that does not compile takes no other mutant with it.

use super::{hole_number, Form, Place, Role, Walker};
use crate::instrument::change::{new, Change, Width};
use crate::instrument::operators::{self, order};
use crate::instrument::syntax;
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use syn::{Block, Expr, Item, Pat, Stmt};

impl Walker<'_> {
    /// Runs `visit`, and then gives the expression a switch for its speculative mutants and for those inside that wait for one.
    pub(super) fn speculating(
        &mut self,
        expr: &mut Expr,
        place: &Place,
        visit: impl FnOnce(&mut Self, &mut Expr),
    ) {
        // Neither is a plain `bool`.
        if !self.around.speculates || syntax::has_let(expr) || syntax::assigns_on_one_path(expr) {
            return visit(self, expr);
        }
        let mut changes = operators::speculative(expr, &self.context(place));
        if let Some(name) = &place.shorthand {
            changes
                .iter_mut()
                .for_each(|change| change.pieces.insert(0, new(format!("{name}: "))));
        }
        let written = if changes.is_empty() {
            quote!()
        } else {
            expr.to_token_stream()
        };
        let (form, suits, first) = (
            self.wrapper(expr, place),
            widths(expr, place),
            self.waiting.len(),
        );
        visit(self, expr);
        let node = self.unit.nodes.len();
        let is_suited = |waiting: &(usize, Width)| suits.contains(&waiting.1);
        if changes.is_empty() && !self.waiting[first..].iter().any(is_suited) {
            return;
        }
        // A switch around a place would move out of it.
        let is_switched = suits.contains(&Width::Value);
        *expr = Expr::Verbatim(self.wrap(if is_switched { form } else { Form::Fixed }, &*expr));
        self.unit.nodes[node].parentheses = place.parentheses;
        self.add(node, changes, place, [written, quote!(), quote!()]);
        for waiting in self.waiting.split_off(first) {
            match is_suited(&waiting) {
                true => self.unit.mutants[waiting.0].anchor = node,
                false => self.waiting.push(waiting),
            }
        }
    }

    fn wrapper(&self, expr: &Expr, place: &Place) -> Form {
        let has_no_temporaries = || match expr {
            Expr::Reference(borrow) => syntax::is_fixed_place(&borrow.expr),
            _ => syntax::is_fixed_place(expr),
        };
        match expr {
            // The literals in its branches take their type from the cast.
            Expr::If(_) | Expr::Match(_) | Expr::Block(_) if place.is_cast => Form::Fixed,
            _ if place.role == Role::Discarded => Form::Statement,
            _ if place.is_root || has_no_temporaries() => Form::Choice,
            _ => self.fork(expr),
        }
    }

    /// Gives code that is no expression of its own a node for these speculative changes. Returns the hole, if there are any.
    pub(super) fn speculated(
        &mut self,
        form: Form,
        code: impl ToTokens,
        written: TokenStream,
        changes: Vec<Change>,
    ) -> Option<TokenStream> {
        (self.around.speculates && !changes.is_empty()).then(|| {
            let node = self.reserve();
            let hole = self.fill(node, form, code);
            self.add(
                node,
                changes,
                &Place::default(),
                [written, quote!(), quote!()],
            );
            hole
        })
    }

    /// The pattern of an arm, of a `matches!` or of a `let` that may fail.
    pub(super) fn refutable(&mut self, pattern: &mut Pat, changes: Vec<Change>) {
        let written = pattern.to_token_stream();
        self.pattern(pattern);
        if let Some(hole) = self.speculated(Form::Fixed, &*pattern, written, changes) {
            *pattern = Pat::Verbatim(hole);
        }
    }

    /// The changes of order between each statement and the next, by the place of the first.
    pub(super) fn exchanges(&self, block: &mut Block) -> Vec<(usize, Change)> {
        let is_plain = |statement: &mut Stmt| {
            syntax::statement_attributes(statement).is_some_and(|all| all.is_empty())
        };
        let plain: Vec<bool> = block.stmts.iter_mut().map(is_plain).collect();
        let pairs = block
            .stmts
            .windows(2)
            .enumerate()
            .filter(|(at, _)| self.around.speculates && plain[*at] && plain[at + 1]);
        pairs
            .filter_map(|(at, pair)| Some((at, order::exchange(&pair[0], &pair[1], &self.types)?)))
            .collect()
    }

    /// Each statement of the block is by now the hole of its marker.
    pub(super) fn exchange(&mut self, block: &mut Block, exchanges: Vec<(usize, Change)>) {
        if exchanges.is_empty() {
            return;
        }
        let statements = std::mem::take(&mut block.stmts);
        let node = self.reserve();
        block.stmts.push(Stmt::Item(Item::Verbatim(self.fill(
            node,
            Form::Fixed,
            quote!(#(#statements)*),
        ))));
        for (at, mut change) in exchanges {
            let mut edited: Vec<&Stmt> = statements.iter().collect();
            edited.swap(at, at + 1);
            change.id_text = Some(syntax::text(std::mem::replace(
                &mut change.edited,
                quote!(#(#edited)*),
            )));
            let (first, written) = (
                statements[at].to_token_stream().into_iter().next(),
                change.target.clone(),
            );
            let marker = first
                .as_ref()
                .and_then(hole_number)
                .unwrap_or(self.around.marker);
            let changes = vec![change.wide(Width::Match)];
            self.inside(
                |around| around.marker = marker,
                |this| {
                    this.add(
                        node,
                        changes,
                        &Place::default(),
                        [written, quote!(), quote!()],
                    )
                },
            );
        }
    }
}

/// The widths for which a copy of this expression is enough.
fn widths(expr: &Expr, place: &Place) -> &'static [Width] {
    let ends_chain = |call: &syn::ExprMethodCall| {
        let others = [
            "extend",
            "join",
            "map_err",
            "max_by",
            "max_by_key",
            "min_by",
            "min_by_key",
            "next_back",
            "try_for_each",
        ];
        syntax::is_consumer(call) || others.iter().any(|name| call.method == name)
    };
    match expr {
        _ if syntax::is_place(expr) && !place.is_value => &[],
        // Each copy of these has a type of its own, or temporaries that must stay where they are.
        Expr::Closure(_) | Expr::Async(_) => &[],
        Expr::Macro(call)
            if ["format_args", "cfg_if", "pin"].contains(&&*syntax::last_name(&call.mac.path)) =>
        {
            &[]
        }
        Expr::Match(_) | Expr::If(_) | Expr::While(_) | Expr::Macro(_) => {
            &[Width::Value, Width::Match]
        }
        Expr::ForLoop(_) => &[Width::Value, Width::Match, Width::Chain],
        Expr::MethodCall(call) if ends_chain(call) => &[Width::Value, Width::Chain],
        _ => &[Width::Value],
    }
}
