//! Blocks, statements, branches and patterns.

use super::{Form, Place, Role, Walker};
use crate::instrument::change::Change;
use crate::instrument::operators::pattern::{self, Arms};
use crate::instrument::{operators, syntax};
use mutest_protocol::declarations::Type;
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, ExprIf, ExprMatch, Item, Local, Pat, Stmt};

/// A number that loses the use which gave it a type becomes an `i32`, and one this large may then overflow.
const LARGE: f64 = 30_000.0;

impl Walker<'_> {
    pub(super) fn body(&mut self, body: &mut Block, place: &Place) {
        body.stmts
            .retain_mut(|statement| self.keeps_statement(statement));
        for statement in &mut body.stmts {
            if matches!(statement, Stmt::Item(item) if !matches!(item, Item::Macro(_))) {
                *statement = Stmt::Item(Item::Verbatim(self.wrap(Form::Item, &*statement)));
            }
        }
        self.statements(body, place, true);
    }

    pub(super) fn block(&mut self, block: &mut Block, place: &Place) {
        block
            .stmts
            .retain_mut(|statement| self.keeps_statement(statement));
        self.scoped(|this| this.statements(block, place, false));
    }

    fn keeps_statement(&mut self, statement: &mut Stmt) -> bool {
        syntax::statement_attributes(statement).is_none_or(|attributes| self.keeps(attributes))
    }

    pub(super) fn branch(&mut self, block: &mut Block, place: &Place) {
        let extent = self.locate(&block.to_token_stream());
        self.inside(
            |around| around.branch = extent,
            |this| this.block(block, place),
        );
    }

    pub(super) fn loop_body(&mut self, block: &mut Block, may_end: bool) {
        self.inside(
            |around| around.loop_may_end = may_end,
            |this| {
                this.branch(
                    block,
                    &Place {
                        is_unit: true,
                        ..Place::default()
                    },
                )
            },
        );
        let turn = self.wrap(Form::Turn, quote!());
        block.stmts.insert(0, Stmt::Item(Item::Verbatim(turn)));
    }

    fn statements(&mut self, block: &mut Block, place: &Place, is_body: bool) {
        let exchanges = self.exchanges(block);
        let last = block
            .stmts
            .iter()
            .rposition(|s| !matches!(s, Stmt::Item(_)));
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            let Some(attributes) = syntax::statement_attributes(statement).cloned() else {
                continue;
            };
            let is_last = Some(index) == last;
            self.under(&attributes, |this| {
                let marker = this.reserve();
                this.inside(
                    |around| around.marker = marker,
                    |this| this.statement(statement, is_last, place, is_body),
                );
                *statement = Stmt::Item(Item::Verbatim(this.fill(
                    marker,
                    Form::Marker(true),
                    &*statement,
                )));
            });
        }
        self.exchange(block, exchanges);
    }

    fn statement(&mut self, statement: &mut Stmt, is_last: bool, outer: &Place, is_body: bool) {
        let (written, is_unit) = (statement.to_token_stream(), outer.is_unit);
        // What is left of them (`cfg` that holds, lints) has no effect, and may not stand on a switch.
        syntax::statement_attributes(statement)
            .into_iter()
            .for_each(Vec::clear);
        if let Stmt::Macro(call) = statement {
            if call.semi_token.is_none() {
                return self.macro_call(&mut call.mac);
            }
            let (attrs, mac) = (Vec::new(), call.mac.clone());
            *statement = Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), call.semi_token);
        }
        let (expr, semicolon) = match statement {
            Stmt::Local(local) => return self.local(local),
            Stmt::Expr(expr, semicolon) => (expr, semicolon),
            _ => return,
        };
        let is_tail = is_last && semicolon.is_none();
        let place = match semicolon {
            _ if is_tail => outer.of_result(),
            Some(_) => Place {
                is_root: true,
                role: Role::Discarded,
                ..Place::default()
            },
            None => Place {
                is_root: true,
                is_unit: true,
                ..Place::default()
            },
        };
        let is_final_return = is_body && is_last && matches!(expr, Expr::Return(_));
        let may_delete = (place.is_unit || semicolon.is_some()) && !is_final_return;
        let deletion = may_delete.then(|| self.deletion(expr, written, "", is_unit || !is_last));
        self.deletable(expr, deletion.flatten(), place);
        if is_tail && is_body {
            *expr = Expr::Verbatim(self.wrap(Form::Returned, &*expr));
        } else if !is_tail && semicolon.is_none() && matches!(expr, Expr::Verbatim(_)) {
            *semicolon = Some(Default::default());
        }
    }

    fn deletion(
        &self,
        expr: &Expr,
        written: TokenStream,
        stub: &str,
        may_finish: bool,
    ) -> Option<Change> {
        let statement = operators::statement::Statement {
            expr,
            written,
            stub,
            may_finish,
            uninitialised: &self.uninitialised,
        };
        let change = operators::statement::deletion(&statement);
        change.filter(|_| !self.is_left_alone(expr))
    }

    fn deletable(&mut self, expr: &mut Expr, deletion: Option<Change>, place: Place) {
        let Some(deletion) = deletion else {
            return self.expr(expr, place);
        };
        let form = if place.is_root {
            Form::Statement
        } else {
            self.fork(expr)
        };
        let written = expr.to_token_stream();
        self.expr(expr, place.clone());
        let node = self.reserve();
        *expr = Expr::Verbatim(self.fill(node, form, &*expr));
        self.add(node, vec![deletion], &place, [written, quote!(), quote!()]);
    }

    fn local(&mut self, local: &mut Local) {
        let mut names = Names(Vec::new());
        names.visit_pat_mut(&mut local.pat);
        let is_typed = matches!(&local.pat, Pat::Type(typed) if !syntax::mentions(&typed.ty.to_token_stream(), &|word| word == "_"));
        let is_open = local.init.as_ref().is_none_or(|init| {
            // A method can be called on a number only once its type is known.
            let has_method = || {
                names
                    .0
                    .iter()
                    .any(|name| self.text.contains(&format!("{name}.")))
            };
            syntax::leaves_type_open(&init.expr)
                || syntax::number(&init.expr)
                    .is_some_and(|value| value.abs() > LARGE || has_method())
                || matches!(local.pat, Pat::Type(_))
        });
        let (pattern, init) = (local.pat.clone(), local.init.as_ref());
        let of = init
            .map(|init| self.types.of(&init.expr))
            .unwrap_or_default();
        let sources = init
            .filter(|_| self.around.speculates)
            .map(|init| self.types.sources(init.expr.to_token_stream()))
            .unwrap_or_default();
        let may_fail = init.is_some_and(|init| init.diverge.is_some());
        self.refutable(
            &mut local.pat,
            if may_fail {
                Arms::of_test(&pattern, &self.types).changes(0)
            } else {
                Vec::new()
            },
        );
        match &mut local.init {
            Some(init) => {
                self.expr(&mut init.expr, self.initialiser(&pattern));
                init.diverge
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.otherwise(otherwise));
            }
            None => self.uninitialised.extend(names.0.iter().cloned()),
        }
        let first = self.types.variables.len();
        self.types.bind(&pattern, &of);
        for variable in &mut self.types.variables[first..] {
            (variable.sources, variable.is_unavailable) = (sources.clone(), local.init.is_none());
        }
        if is_open && !is_typed {
            self.open.extend(names.0);
        }
    }

    fn initialiser(&self, pattern: &Pat) -> Place {
        match pattern {
            Pat::Type(typed) => Place {
                expected: self.types.resolve(&typed.ty),
                ..self.initialiser(&typed.pat)
            },
            Pat::Ident(name) if name.by_ref.is_none() => {
                let role = if name.ident.to_string().ends_with("key") {
                    Role::Key
                } else {
                    Role::Other
                };
                Place {
                    role,
                    ..Place::value(Type::default())
                }
            }
            _ => Place::default(),
        }
    }

    fn otherwise(&mut self, block: &mut Expr) {
        let (changes, written) = (
            Vec::from_iter(operators::failure::let_else(block)),
            block.to_token_stream(),
        );
        let Expr::Block(inner) = block else { return };
        self.block(&mut inner.block, &Place::default());
        let extent = self.locate(&written);
        self.inside(
            |around| around.branch = extent,
            |this| {
                if let Some(hole) = this.speculated(Form::Choice, &*block, written, changes) {
                    *block = syn::parse_quote!({ #hole });
                }
            },
        );
    }

    /// An expression that runs only on some paths, and so needs a marker of its own.
    pub(super) fn marked(&mut self, expr: &mut Expr, visit: impl FnOnce(&mut Self, &mut Expr)) {
        if syntax::has_let(expr) || syntax::assigns_on_one_path(expr) || self.around.is_fixed {
            return visit(self, expr);
        }
        let marker = self.reserve();
        self.inside(|around| around.marker = marker, |this| visit(this, expr));
        *expr = Expr::Verbatim(self.fill(marker, Form::Marker(false), &*expr));
    }

    pub(super) fn condition(&mut self, condition: &mut Expr, place: Place) {
        let place = Place {
            is_root: true,
            is_value: true,
            ..place
        };
        if syntax::mentions(&condition.to_token_stream(), &|word| {
            word == "cfg" || word.ends_with("log_enabled")
        }) {
            return self.expr(condition, Place::default());
        }
        self.marked(condition, |this, condition| {
            if syntax::has_let(condition) || this.is_left_alone(condition) {
                return this.expr(condition, place);
            }
            let changes = operators::condition::changes(condition);
            let written = syntax::bare(condition).to_token_stream();
            let form = if syntax::assigns_on_one_path(condition) {
                Form::Fixed
            } else {
                Form::Choice
            };
            this.expr(condition, place.clone());
            let node = this.reserve();
            *condition = Expr::Verbatim(this.fill(node, form, &*condition));
            this.add(node, changes, &place, [written, quote!(), quote!()]);
        });
    }

    pub(super) fn branches(&mut self, branch: &mut ExprIf, place: &Place) {
        let otherwise = branch.else_branch.as_ref().map(|(_, other)| &**other);
        let only_logs = !branch.then_branch.stmts.is_empty()
            && syntax::only_logs(&branch.then_branch)
            && otherwise
                .is_none_or(|other| matches!(other, Expr::Block(b) if syntax::only_logs(&b.block)));
        if only_logs {
            return;
        }
        let inner = &Place {
            is_unit: place.is_unit || otherwise.is_none(),
            ..place.of_result()
        };
        let tie_is_harmless = operators::comparison::tie_is_harmless(branch);
        let unequal = match syntax::bare(&branch.cond) {
            Expr::Binary(binary) if matches!(binary.op, syn::BinOp::Ne(_)) => {
                Some(operators::comparison::OperandPair::of(binary))
            }
            _ => None,
        };
        self.scoped(|this| {
            this.condition(
                &mut branch.cond,
                Place {
                    tie_is_harmless,
                    ..Place::default()
                },
            );
            this.inside(
                |around| around.unequal = unequal,
                |this| this.branch(&mut branch.then_branch, inner),
            );
        });
        match branch.else_branch.as_mut().map(|(_, other)| &mut **other) {
            Some(Expr::Block(other)) => self.branch(&mut other.block, inner),
            Some(Expr::If(other)) => self.branches(other, place),
            _ => {}
        }
    }

    pub(super) fn arms(&mut self, choice: &mut ExprMatch, place: &Place) {
        let of = self.types.of(&choice.expr);
        self.expr(&mut choice.expr, Place::default());
        choice.arms.retain(|arm| self.keeps(&arm.attrs));
        let fallback = operators::arm::fallback(&choice.arms);
        let mut earlier: Vec<Pat> = Vec::new();
        let arms = self
            .around
            .speculates
            .then(|| Arms::of_match(&choice.arms, &self.types));
        let changes = |(index, arm): (usize, &Arm)| {
            let removal = fallback
                .as_deref()
                .and_then(|fallback| operators::arm::deletion(arm, fallback));
            let speculated =
                || pattern::arm_deletion(&choice.arms, index).filter(|_| self.around.speculates);
            (
                removal.or_else(speculated),
                arms.iter().flat_map(|arms| arms.changes(index)).collect(),
            )
        };
        let changes: Vec<_> = choice.arms.iter().enumerate().map(changes).collect();
        for (arm, changes) in choice.arms.iter_mut().zip(changes) {
            let pattern = arm.guard.is_none().then(|| arm.pat.clone());
            self.under(&arm.attrs.clone(), |this| {
                let earlier = if syntax::text(&arm.pat).contains("..") {
                    earlier.clone()
                } else {
                    Vec::new()
                };
                let visit = |this: &mut Self| {
                    this.types.bind(&arm.pat, &of);
                    this.arm(arm, changes, place);
                };
                this.inside(
                    |around| around.earlier_patterns = earlier,
                    |this| this.scoped(visit),
                );
            });
            earlier.extend(pattern);
        }
    }

    fn arm(
        &mut self,
        arm: &mut Arm,
        (removal, changes): (Option<Change>, Vec<Change>),
        place: &Place,
    ) {
        let (failures, body) = (
            Vec::from_iter(operators::failure::arm(arm)),
            arm.body.to_token_stream(),
        );
        let pattern = arm.pat.to_token_stream();
        let extent = self.locate(&arm.to_token_stream());
        self.refutable(&mut arm.pat, changes);
        let enter = |around: &mut super::Surroundings| {
            around.branch = extent;
            around.earlier_patterns.clear();
        };
        self.inside(enter, |this| {
            if let Some((_, guard)) = &mut arm.guard {
                this.condition(guard, Place::default());
            }
            this.marked(&mut arm.body, |this, code| {
                let deletion = place
                    .is_unit
                    .then(|| this.deletion(code, body.clone(), "{}", true));
                this.deletable(
                    code,
                    deletion.flatten(),
                    Place {
                        is_root: true,
                        ..place.of_result()
                    },
                );
                if let Some(hole) = this.speculated(Form::Choice, &*code, body, failures) {
                    *code = Expr::Verbatim(hole);
                }
            });
            if let Some(removal) = removal {
                let node = this.reserve();
                let (taken, guard) = (&arm.pat, this.fill(node, Form::Guard, quote!()));
                arm.pat = Pat::Verbatim(quote!(#taken #guard));
                this.add(
                    node,
                    vec![removal],
                    &Place::default(),
                    [pattern, quote!(), quote!()],
                );
            }
        });
        arm.comma.get_or_insert_with(Default::default);
    }

    pub(super) fn pattern(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Range(range) => {
                let changes =
                    operators::range::pattern_changes(range, &self.around.earlier_patterns);
                let written = range.to_token_stream();
                let node = self.reserve();
                *pattern = Pat::Verbatim(self.fill(node, Form::Fixed, &written));
                self.add(
                    node,
                    changes,
                    &Place::default(),
                    [written, quote!(), quote!()],
                );
            }
            Pat::Lit(_) | Pat::Const(_) | Pat::Macro(_) => {}
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }
}

/// The variables that a pattern binds.
struct Names(Vec<String>);

impl VisitMut for Names {
    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.0.push(pattern.ident.to_string());
    }
}
