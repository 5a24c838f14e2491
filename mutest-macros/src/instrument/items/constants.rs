//! Takes the value of a `const`, a `static` or a `lazy_static!` through the steps.

use super::functions::Source;
use super::redeclare::Redeclaration;
use super::Finder;
use crate::instrument::render::constants::{self, Declaration, Storage};
use crate::instrument::unit::Membership;
use crate::instrument::{compiler, render, walk};
use crate::tokens::regroup;
use mutest_protocol::constants::{lazy_statics, PlannedConstant};
use mutest_protocol::plan::Plan;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprClosure, Ident, Item, Stmt};

impl Finder<'_> {
    /// Opts in the constant or function of this name, if the plan lists it as a constant, and
    /// returns its entry. This changes the scope, and so must run inside `with_attributes`.
    pub(super) fn enter_if_planned(&mut self, name: &Ident) -> Option<PlannedConstant> {
        let plan = self.session.plan(name.span())?;
        let name_at = compiler::start(name.span());
        let mut listed = plan.constants.opted_in.iter();
        let planned = *listed.find(|planned| planned.name_at == name_at)?;
        if !self.is_opted_in {
            self.is_opted_in = true;
            self.scope.membership = Membership::ByName;
        }
        self.enter_constant();
        Some(planned)
    }

    fn enter_constant(&mut self) {
        if self.scope.membership == Membership::None {
            self.scope.membership = Membership::Direct;
        }
    }

    /// Lists the mutants in the value of a `const` or a `static`, and makes it a handle if they can
    /// be switched. The closures in the value run later, and so have ordinary switches.
    pub(super) fn constant(
        &mut self,
        storage: Storage,
        name: &Ident,
        ty: &syn::Type,
        value: &mut Expr,
    ) {
        let planned = self.enter_if_planned(name);
        self.enter_constant();
        let Some(plan) = self.plan(name.span()) else {
            return;
        };
        let text = quote!(#name #value).to_string();
        // The attribute on an item around this constant has already instrumented it.
        if text.contains(render::GATES) {
            return;
        }
        let may_be_handle = planned.is_some_and(|planned| planned.may_be_switched);
        // Without a handle the mutants are only listed, which can wait for the round that is run.
        if !may_be_handle && self.session.has_halted() {
            self.instrument_closures(&plan, name, value);
            return;
        }
        let mut unit = walk::constant(&self.session.cfg, &plan, &self.scope, value);
        unit.name = name.to_string();
        unit.may_be_handle = may_be_handle;
        let source = Source {
            name,
            text: &text,
            start: name.span(),
        };
        let layout = self.list(&plan, &unit, &source);
        self.instrument_closures(&plan, name, value);

        let declaration = Declaration { storage, ty, value };
        let handle =
            layout.and_then(|layout| constants::handle(&unit, &layout, self.session, &declaration));
        if let Some(handle) = handle {
            // The values become items inside the handle, where `Self` has no meaning.
            let handle = with_self_replaced(handle, &self.scope.owner.name);
            self.redeclarations.push(Redeclaration::new(name, handle));
        }
    }

    fn instrument_closures(&mut self, plan: &Plan, constant: &Ident, value: &mut Expr) {
        let mut closures = ClosureFinder {
            finder: self,
            plan,
            constant,
        };
        closures.visit_expr_mut(value);
    }

    /// Instruments each value of a `lazy_static!`, which runs at run time as a closure does.
    pub(super) fn lazy_static(&mut self, call: &syn::Macro) {
        for item in lazy_statics(call) {
            self.with_attributes(&item.attrs, |this| {
                let name = &item.ident;
                let Some(plan) = this.enter_if_planned(name).and(this.plan(name.span())) else {
                    return;
                };
                // Release `7e9e38b` left this macro as written, even where it was opted in.
                this.scope.membership = Membership::ByName;
                let value = &item.expr;
                let source = Source {
                    name,
                    text: &quote!(#name #value).to_string(),
                    start: name.span(),
                };
                if let Some(block) = this.initialiser(&plan, &source, value) {
                    let ty = &item.ty;
                    let declared = Redeclaration::new(name, quote!(: #ty = #block));
                    this.redeclarations.push(declared);
                }
            });
        }
    }

    /// Instruments code that computes a constant at run time, as a function of its own. Returns
    /// the block that takes its place, if it has switches.
    fn initialiser(
        &mut self,
        plan: &Plan,
        source: &Source<'_>,
        code: &Expr,
    ) -> Option<TokenStream> {
        let body = Block {
            brace_token: syn::token::Brace(source.start),
            stmts: vec![Stmt::Expr(code.clone(), None)],
        };
        let unit = walk::closure(&self.session.cfg, plan, &self.scope, &body);
        let statements = self.instrument(plan, &unit, source)?;
        Some(quote!({ #statements }))
    }
}

/// The tokens with the name of the type in the place of each `Self`.
fn with_self_replaced(tokens: TokenStream, owner: &str) -> TokenStream {
    let Ok(owner_name) = syn::parse_str::<Ident>(owner) else {
        return tokens;
    };
    let named_at = |span: Span| {
        let mut name = owner_name.clone();
        name.set_span(span);
        TokenTree::Ident(name)
    };
    let replaced = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(word) if word == "Self" => named_at(word.span()),
        TokenTree::Group(group) => {
            regroup(&group, with_self_replaced(group.stream(), owner)).into()
        }
        other => other,
    });
    replaced.collect()
}

/// Finds the outermost closures in the value of a constant.
struct ClosureFinder<'a, 'session> {
    finder: &'a mut Finder<'session>,
    plan: &'a Plan,
    constant: &'a Ident,
}

impl VisitMut for ClosureFinder<'_, '_> {
    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        let mut text = self.constant.to_token_stream();
        closure.to_tokens(&mut text);
        let source = Source {
            name: self.constant,
            text: &text.to_string(),
            start: closure.or1_token.span,
        };
        if let Some(block) = self.finder.initialiser(self.plan, &source, &closure.body) {
            *closure.body = Expr::Verbatim(block);
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.finder.visit_item_mut(item);
    }
}

#[cfg(test)]
mod tests {
    use crate::instrument::harness::{Example, Expanded};
    use crate::instrument::syntax::text;
    use mutest_protocol::constants::PlannedConstant;
    use mutest_protocol::listing::{Fate, Point};

    /// Expands a source that starts with `const N`, which the plan lets become a handle.
    fn as_handle(source: &str, operator: &str) -> Expanded {
        let mut example = Example::new(source).only(operator);
        example.plan.constants.opted_in.push(PlannedConstant {
            name_at: Point { line: 1, column: 7 },
            may_be_switched: true,
        });
        example.expand()
    }

    fn fates(operator: &str) -> Vec<Fate> {
        let mutants = as_handle("const N: u8 = 1 + B;", operator).mutants;
        mutants.iter().map(|mutant| mutant.listed.fate).collect()
    }

    #[test]
    fn only_the_family_constant_switches_the_older_mutants_of_a_constant() {
        assert_eq!(fates("arithmetic"), [Fate::Constant]);

        let switched = fates("constant");
        assert_eq!(switched.len(), 3);
        let is_copy = |fate: &Fate| matches!(fate, Fate::Switched(switch) if switch.is_copy());
        assert!(switched.iter().all(is_copy));
    }

    #[test]
    fn a_mutant_of_a_slice_repeats_only_its_own_row() {
        let code_of = |source: &str| text(as_handle(source, "constant").code);

        let code = code_of("const N: &[(char, u8)] = &[('a', B), ('b', 7)];");
        assert!(code.contains("index:0usize,replacement:&[],"), "{code}");
        assert!(
            code.contains("index:1usize,replacement:&[('b',8)],"),
            "{code}"
        );
        assert_eq!(code.matches("'a'").count(), 1);

        for other in [
            "const N: &[u8] = &[#[cfg(unix)] B, 7];",
            "const N: &[u8; 2] = &[B, 7];",
            "const N: &[u8] = first(&[B, 7]);",
        ] {
            let code = code_of(other);
            assert!(code.contains("B,8]") && !code.contains("RowEdit"), "{code}");
        }
    }
}
