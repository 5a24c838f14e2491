//! Finds the functions and constants in an opted-in item, and has each one instrumented.

use crate::instrument::layout::Layout;
use crate::instrument::session::Session;
use crate::instrument::walk::{self, Scope};
use crate::instrument::{identity, listing, nesting, render, syntax};
use crate::ordinary;
use mutest_protocol::declarations::Type;
use mutest_protocol::listing::Line;
use mutest_protocol::markers::{self, Marker};
use mutest_protocol::plan::{Plan, INJECTED};
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use std::sync::Arc;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, ImplItem, Item, Signature, Stmt, TraitItem};

pub fn expand(
    session: &Session,
    arguments: TokenStream,
    item: TokenStream,
    lines: &mut Vec<Line>,
) -> TokenStream {
    let marker = match arguments.to_string() == INJECTED {
        true => None,
        false => match Marker::parse(arguments.clone()) {
            Ok(Marker::Skip) | Err(_) => return ordinary::expand(arguments, item),
            Ok(marker) => Some(marker),
        },
    };
    let mut deep = Vec::new();
    let shielded = nesting::shield(item.clone(), &mut deep);
    let mut finder = Finder {
        session,
        scope: Scope::default(),
        opted_in: false,
        errors: Vec::new(),
        lines,
    };
    finder.enter(marker);
    let mut output = match syn::parse2::<Item>(shielded) {
        Ok(mut parsed) => {
            finder.visit_item_mut(&mut parsed);
            parsed.into_token_stream()
        }
        Err(error) => {
            finder.note(
                error.span(),
                "an item whose syntax mutest cannot read runs as written",
            );
            deep.clear();
            item.clone()
        }
    };
    if !deep.is_empty() {
        output = nesting::restore(output, &mut deep.into_iter());
    }
    if item.to_string().contains("mutate") {
        output = ordinary::without_markers(output, &mut finder.errors);
    }
    let errors = finder.errors.iter().map(syn::Error::to_compile_error);
    quote!(#(#errors)* #output)
}

struct Finder<'a> {
    session: &'a Session,
    scope: Scope,
    opted_in: bool,
    errors: Vec<syn::Error>,
    lines: &'a mut Vec<Line>,
}

impl Finder<'_> {
    fn enter(&mut self, markers: impl IntoIterator<Item = Marker>) {
        for marker in markers {
            match marker {
                Marker::SkipOperators(names) => self.scope.skipped.extend(names),
                Marker::OptIn => self.opted_in = true,
                Marker::Skip => {}
            }
        }
    }

    fn within(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        if self.session.cfg.keeps_in_product(attributes) && !markers::leaves_out(attributes) {
            let outer = (self.scope.clone(), self.opted_in);
            self.enter(self.session.cfg.markers(attributes));
            visit(self);
            (self.scope, self.opted_in) = outer;
        }
    }

    fn plan(&self, name: Span) -> Option<Arc<Plan>> {
        self.opted_in.then(|| self.session.plan(name))?
    }

    fn note(&mut self, span: Span, text: &str) {
        if let Some(plan) = self.plan(span) {
            self.lines.push(listing::note(&plan.file, span, text));
        }
    }

    fn function(&mut self, signature: &mut Signature, body: &mut Block) {
        let text = body.to_token_stream().to_string();
        if text.contains(render::GATES) {
            return;
        }
        if text.contains(nesting::PLACEHOLDER) {
            let text = format!(
                "a function nested more than {} deep runs as written",
                nesting::LIMIT
            );
            return self.note(signature.ident.span(), &text);
        }
        let outer = self.scope.path.clone();
        self.scope.path += &signature.to_token_stream().to_string();
        self.visit_block_mut(body);
        let is_noise = syntax::is_capacity_hint(&signature.ident)
            || syntax::gives_error_message(&self.scope.owner.name, signature);
        if let Some((plan, home)) = self.home(body).filter(|_| !is_noise) {
            let unit = walk::function(
                self.session,
                &plan,
                &self.scope,
                Some((signature, home)),
                body,
            );
            if let Some(statements) = self.instrument(
                &plan,
                &unit,
                &text,
                identity::ordinal(&signature.ident, home.0),
            ) {
                body.stmts = vec![Stmt::Expr(Expr::Verbatim(statements), None)];
                signature.constness = None;
            }
        }
        self.scope.path = outer;
    }

    /// The plan of the file in which a body is written, and its first and last tokens there. A macro such as
    /// `pin_project!` puts the user's statements between braces of its own.
    fn home(&self, body: &Block) -> Option<(Arc<Plan>, (Span, Span))> {
        let braces = body.brace_token.span.join();
        self.plan(braces)
            .map(|plan| (plan, (braces, braces)))
            .or_else(|| {
                let statements = &body.stmts;
                let spans = quote!(#(#statements)*)
                    .into_iter()
                    .map(|token| token.span());
                let spans: Vec<Span> = spans.filter(|span| self.plan(*span).is_some()).collect();
                Some((
                    self.plan(*spans.first()?)?,
                    (*spans.first()?, *spans.last()?),
                ))
            })
    }

    /// The value of a `const` or `static`: its mutants need a rebuild, but its closures do not.
    fn constant(&mut self, name: &syn::Ident, value: &mut Expr) {
        if let Some(plan) = self.plan(name.span()) {
            let unit = walk::constant(self.session, &plan, &self.scope, value);
            let ordinal = identity::ordinal(name, name.span());
            self.instrument(&plan, &unit, &quote!(#name #value).to_string(), ordinal);
            Closures(self, &plan, name).visit_expr_mut(value);
        }
    }

    fn instrument(
        &mut self,
        plan: &Plan,
        unit: &walk::Unit,
        text: &str,
        ordinal: usize,
    ) -> Option<TokenStream> {
        for (span, note) in &unit.notes {
            self.lines.push(listing::note(&plan.file, *span, note));
        }
        let settings = (&plan.skip_calls, &plan.skip_macros, &self.scope.skipped);
        // What is guessed depends on declarations elsewhere, and the history goes by the number of each mutant.
        let guesses = unit
            .mutants
            .iter()
            .filter(|mutant| mutant.change.is_speculative());
        let guesses: Vec<_> = guesses
            .map(|mutant| (mutant.node, listing::new_text(&mutant.change.pieces)))
            .collect();
        let key = identity::key((
            &plan.file,
            &self.scope.path,
            text,
            ordinal,
            settings,
            &unit.decisions,
            guesses,
        ));
        let layout = Layout::new(unit, plan, key);
        if plan.defers
            && self.session.is_test()
            && layout.switches(unit).any(|(_, switch)| switch.is_unchecked)
        {
            // After an error the compiler would still check every test, which is the time to save.
            std::process::exit(1);
        }
        self.lines
            .push(listing::function(&plan.file, unit, &layout));
        render::body(unit, &layout, &self.session.compilation)
    }
}

impl VisitMut for Finder<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(f) => self.within(&f.attrs, |this| this.function(&mut f.sig, &mut f.block)),
            Item::Const(c) => self.within(&c.attrs, |this| this.constant(&c.ident, &mut c.expr)),
            Item::Static(s) => self.within(&s.attrs, |this| this.constant(&s.ident, &mut s.expr)),
            Item::Impl(block) if syntax::only_describes(block) => {}
            Item::Impl(block) => self.within(&block.attrs, |this| {
                let (name, of) = (&block.self_ty, block.trait_.as_ref().map(|of| &of.1));
                this.scope.path += &quote!(#of #name).to_string();
                this.scope.owner = Type::of(name, &Type::default());
                block
                    .items
                    .iter_mut()
                    .for_each(|item| this.visit_impl_item_mut(item));
            }),
            Item::Trait(block) => self.within(&block.attrs, |this| {
                this.scope.path += &block.ident.to_string();
                this.scope.owner = Type::named(&block.ident.to_string());
                block
                    .items
                    .iter_mut()
                    .for_each(|item| this.visit_trait_item_mut(item));
            }),
            Item::Mod(module) => self.within(&module.attrs, |this| {
                this.scope.path += &module.ident.to_string();
                let items = module.content.iter_mut().flat_map(|content| &mut content.1);
                items.for_each(|item| this.visit_item_mut(item));
            }),
            _ => {}
        }
    }

    fn visit_impl_item_mut(&mut self, item: &mut ImplItem) {
        match item {
            ImplItem::Fn(f) => {
                self.within(&f.attrs, |this| this.function(&mut f.sig, &mut f.block))
            }
            ImplItem::Const(c) => {
                self.within(&c.attrs, |this| this.constant(&c.ident, &mut c.expr))
            }
            _ => {}
        }
    }

    fn visit_trait_item_mut(&mut self, item: &mut TraitItem) {
        match item {
            TraitItem::Fn(syn::TraitItemFn {
                attrs,
                sig,
                default: Some(body),
                ..
            }) => {
                self.within(attrs, |this| this.function(sig, body));
            }
            TraitItem::Const(syn::TraitItemConst {
                attrs,
                ident,
                default: Some((_, value)),
                ..
            }) => {
                self.within(attrs, |this| this.constant(ident, value));
            }
            _ => {}
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        let attributes = syntax::statement_attributes(statement).cloned();
        self.within(&attributes.unwrap_or_default(), |this| {
            visit_mut::visit_stmt_mut(this, statement);
        });
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.within(&arm.attrs, |this| this.visit_expr_mut(&mut arm.body));
    }
}

/// Instruments each closure in a constant's value as a function of its own.
struct Closures<'a, 'b>(&'a mut Finder<'b>, &'a Plan, &'a syn::Ident);

impl VisitMut for Closures<'_, '_> {
    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        let Closures(finder, plan, name) = self;
        let text = quote!(#name #closure).to_string();
        let body = Block {
            brace_token: syn::token::Brace(syn::spanned::Spanned::span(&closure.or1_token)),
            stmts: vec![Stmt::Expr((*closure.body).clone(), None)],
        };
        let unit = walk::function(finder.session, plan, &finder.scope, None, &body);
        if let Some(statements) = finder.instrument(
            plan,
            &unit,
            &text,
            identity::ordinal(name, body.brace_token.span.join()),
        ) {
            *closure.body = Expr::Verbatim(quote!({ #statements }));
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.0.visit_item_mut(item);
    }
}
