//! Expands the attribute on one item: finds the functions and constants in the item that are
//! opted in, and hands each to `functions` or `constants`.

mod constants;
mod functions;
mod redeclare;
#[cfg(test)]
mod tests;

use crate::instrument::nesting::DeepBodies;
use crate::instrument::render::constants::Storage;
use crate::instrument::session::Session;
use crate::instrument::walk::Scope;
use crate::instrument::{compiler, listing, syntax, uses};
use crate::ordinary;
use mutest_protocol::constants::ONLY_USES;
use mutest_protocol::declarations::Type;
use mutest_protocol::listing::{Line, DEFERRED};
use mutest_protocol::markers::{self, Marker};
use mutest_protocol::plan::{Plan, INJECTED, WITNESS};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use redeclare::Redeclaration;
use std::sync::Arc;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, ImplItem, Item, Stmt, TraitItem};

/// What one use of the attribute makes.
pub struct Expansion {
    /// The code that takes the place of the item.
    pub code: TokenStream,
    /// What the runner is to learn of the item.
    pub listing: Vec<Line>,
}

pub fn expand(session: &Session, arguments: TokenStream, item: TokenStream) -> Expansion {
    let argument = arguments.to_string();
    if argument.starts_with(WITNESS) {
        return Expansion {
            code: item,
            listing: vec![Line::Witness(argument)],
        };
    }
    let mut expansion = if argument == ONLY_USES {
        Expansion {
            code: item,
            listing: Vec::new(),
        }
    } else {
        instrument(session, arguments, uses::restore(item))
    };
    expansion.code = uses::rewrite(session, expansion.code);
    expansion
}

fn instrument(session: &Session, arguments: TokenStream, item: TokenStream) -> Expansion {
    let mut finder = Finder::new(session);
    // The attribute that the runner puts on every item of a file opts nothing in by itself.
    if arguments.to_string() != INJECTED {
        match Marker::parse(arguments.clone()) {
            Ok(Marker::Skip) | Err(_) => {
                return Expansion {
                    code: ordinary::expand(arguments, item),
                    listing: Vec::new(),
                }
            }
            Ok(marker) => finder.apply(marker),
        }
    }
    let mut code = if is_passed_over(session, &item) {
        item.clone()
    } else {
        finder.instrument_item(item.clone())
    };
    if finder.is_deferred {
        code = stop_compiler();
    } else if item.to_string().contains("mutate") {
        let mut errors = Vec::new();
        let unmarked = ordinary::without_markers(code, &mut errors);
        let errors = errors.iter().map(syn::Error::to_compile_error);
        code = quote!(#(#errors)* #unmarked);
    }
    Expansion {
        code,
        listing: finder.listing,
    }
}

/// Whether this round has nothing to check in the item, which then need not even be parsed.
fn is_passed_over(session: &Session, item: &TokenStream) -> bool {
    let attribute = Span::call_site();
    let Some(plan) = session.plan(attribute).filter(|plan| plan.is_partial) else {
        return false;
    };
    let Some(last_token) = item.clone().into_iter().last() else {
        return false;
    };
    let first_line = compiler::start(attribute).line;
    let last_line = compiler::end(last_token.span()).line;
    // In a template, the item may end in tokens that are written somewhere else.
    let ends_here = compiler::file(last_token.span()) == compiler::file(attribute);
    ends_here && first_line <= last_line && plan.passes_over(first_line..=last_line)
}

/// Code that ends the compilation at once, with an error that the runner knows to ignore.
///
/// After a `compile_error!`, rustc would still check every test, and that is the time to be saved.
/// A file that cannot be included is an error from which rustc does not go on.
fn stop_compiler() -> TokenStream {
    quote_spanned!(Span::mixed_site()=> ::core::include!(#DEFERRED);)
}

/// Visits an item, and keeps track of what the code in it inherits from the items around.
struct Finder<'a> {
    session: &'a Session,
    scope: Scope,
    /// Some item around the current one has `#[mutate]`.
    is_opted_in: bool,
    /// The current item is inside a function, whose own mutants depend on what becomes of it.
    is_in_function: bool,
    listing: Vec<Line>,
    redeclarations: Vec<Redeclaration>,
    /// This compilation is to be given up, since another will find the same errors sooner.
    is_deferred: bool,
}

impl Finder<'_> {
    fn new(session: &Session) -> Finder<'_> {
        Finder {
            session,
            scope: Scope::default(),
            is_opted_in: false,
            is_in_function: false,
            listing: Vec::new(),
            redeclarations: Vec::new(),
            is_deferred: false,
        }
    }

    fn instrument_item(&mut self, item: TokenStream) -> TokenStream {
        let mut deep_bodies = DeepBodies::default();
        let shallow = deep_bodies.take_from(item.clone());
        match syn::parse2::<Item>(shallow) {
            Ok(mut parsed) => {
                self.visit_item_mut(&mut parsed);
                let mut code = parsed.into_token_stream();
                for redeclaration in &self.redeclarations {
                    code = redeclaration.apply(code.clone()).unwrap_or(code);
                }
                deep_bodies.put_back(code)
            }
            Err(error) => {
                let text = "an item whose syntax mutest cannot read runs as written";
                self.note(error.span(), text);
                item
            }
        }
    }

    fn apply(&mut self, marker: Marker) {
        match marker {
            Marker::OptIn => self.is_opted_in = true,
            Marker::SkipOperators(names) => self.scope.skipped_operators.extend(names),
            // Code that is skipped whole is not visited.
            Marker::Skip => {}
        }
    }

    /// Runs `visit` under the markers among these attributes, unless they leave their code out.
    fn with_attributes(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let cfg = &self.session.cfg;
        if self.is_deferred || !cfg.keeps_in_product(attributes) || markers::leaves_out(attributes)
        {
            return;
        }
        let outer_scope = self.scope.clone();
        let was_opted_in = self.is_opted_in;
        for marker in cfg.markers(attributes) {
            self.apply(marker);
        }
        visit(self);
        self.scope = outer_scope;
        self.is_opted_in = was_opted_in;
    }

    /// The plan for the code at `span`, if that code is to be mutated.
    fn plan(&self, span: Span) -> Option<Arc<Plan>> {
        if !self.is_opted_in {
            return None;
        }
        let plan = self.session.plan(span)?;
        (!plan.constants.has_only_uses).then_some(plan)
    }

    /// Tells the user something about code that is to be mutated.
    fn note(&mut self, span: Span, text: &str) {
        if let Some(plan) = self.plan(span) {
            self.listing.push(listing::note(&plan.file, span, text));
        }
    }
}

impl VisitMut for Finder<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(item) => self.with_attributes(&item.attrs, |this| {
                this.function(&mut item.sig, &mut item.block);
            }),
            Item::Const(item) => self.with_attributes(&item.attrs, |this| {
                this.constant(Storage::Const, &item.ident, &item.ty, &mut item.expr);
            }),
            Item::Static(item) => self.with_attributes(&item.attrs, |this| {
                this.constant(Storage::Static, &item.ident, &item.ty, &mut item.expr);
            }),
            Item::Macro(item) => {
                self.with_attributes(&item.attrs, |this| this.lazy_static(&item.mac))
            }
            Item::Impl(block) => self.visit_item_impl_mut(block),
            Item::Trait(block) => self.visit_item_trait_mut(block),
            Item::Mod(module) => self.visit_item_mod_mut(module),
            _ => {}
        }
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        let braces = block.brace_token.span.join();
        let plan = self.session.plan(braces).unwrap_or_default();
        if syntax::only_describes(block, &plan.declarations) {
            return;
        }
        self.with_attributes(&block.attrs, |this| {
            let self_type = &block.self_ty;
            let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
            this.scope.path += &quote!(#implemented #self_type).to_string();
            this.scope.owner = Type::of(self_type, &Type::default());
            for item in &mut block.items {
                this.visit_impl_item_mut(item);
            }
        });
    }

    fn visit_item_trait_mut(&mut self, block: &mut syn::ItemTrait) {
        self.with_attributes(&block.attrs, |this| {
            let name = block.ident.to_string();
            this.scope.path += &name;
            this.scope.owner = Type::named(&name);
            for item in &mut block.items {
                this.visit_trait_item_mut(item);
            }
        });
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        let Some((_, items)) = &mut module.content else {
            return;
        };
        self.with_attributes(&module.attrs, |this| {
            this.scope.path += &module.ident.to_string();
            for item in items {
                this.visit_item_mut(item);
            }
        });
    }

    fn visit_impl_item_mut(&mut self, item: &mut ImplItem) {
        match item {
            ImplItem::Fn(item) => self.with_attributes(&item.attrs, |this| {
                this.function(&mut item.sig, &mut item.block);
            }),
            ImplItem::Const(item) => self.with_attributes(&item.attrs, |this| {
                this.constant(Storage::Const, &item.ident, &item.ty, &mut item.expr);
            }),
            _ => {}
        }
    }

    fn visit_trait_item_mut(&mut self, item: &mut TraitItem) {
        match item {
            TraitItem::Fn(item) => {
                if let Some(body) = &mut item.default {
                    self.with_attributes(&item.attrs, |this| this.function(&mut item.sig, body));
                }
            }
            TraitItem::Const(item) => {
                if let Some((_, value)) = &mut item.default {
                    self.with_attributes(&item.attrs, |this| {
                        this.constant(Storage::Const, &item.ident, &item.ty, value);
                    });
                }
            }
            _ => {}
        }
    }

    // A statement or an arm may hold items, to which its attributes apply.

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        let attributes = syntax::statement_attributes(statement).cloned();
        self.with_attributes(&attributes.unwrap_or_default(), |this| {
            visit_mut::visit_stmt_mut(this, statement);
        });
    }

    fn visit_stmt_macro_mut(&mut self, statement: &mut syn::StmtMacro) {
        self.lazy_static(&statement.mac);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.with_attributes(&arm.attrs, |this| this.visit_expr_mut(&mut arm.body));
    }
}
