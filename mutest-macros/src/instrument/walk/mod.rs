//! Takes a function's body apart into a `Unit`, and asks the operators about each piece of it.
//!
//! The walk works on a copy of the syntax tree, from the inside out. It moves each piece of code
//! that may need a switch into a node, and leaves the node's hole in the tree.
//!
//! | File | Job |
//! |---|---|
//! | `nodes` | makes nodes, and records the operators' changes as proposals |
//! | `classic`, `speculative` | ask the two kinds of operator, and choose the form of switch |
//! | `expressions`, `calls`, `branches`, `statements`, `variables`, `macros` | descend into syntax |
//! | `constants` | walks the tables of a constant, and says which family a mutant there is in |
//! | `macro_arguments`, `steps` | collect the mutants of `macro`, and those of `state` that span statements |
//! | `ignored`, `logging` | say which code gets no mutants |
//! | `lookalikes` | keeps ids the same around code that is only named like that |
//! | `rejected` | finds the mutants whose plain edit rustc would reject |

mod branches;
mod calls;
mod classic;
mod constants;
mod expressions;
mod ignored;
mod logging;
mod lookalikes;
mod macro_arguments;
mod macros;
#[cfg(test)]
mod names_tests;
mod nodes;
mod rejected;
mod select;
mod speculative;
mod statements;
mod steps;
mod variables;

use crate::instrument::cfg::Cfg;
use crate::instrument::change::Change;
use crate::instrument::inspect::Inspection;
use crate::instrument::operators::comparison::OperandPair;
use crate::instrument::operators::{self, Context, Place, Role};
use crate::instrument::types::Types;
use crate::instrument::unit::{Looping, Membership, Node, Unit, BODY};
use crate::instrument::{change, compiler, syntax};
use mutest_protocol::declarations::Type;
use mutest_protocol::listing::Extent;
use mutest_protocol::markers::{self, Marker};
use mutest_protocol::plan::Plan;
use nodes::{Unanchored, Written};
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use std::collections::HashSet;
use std::path::PathBuf;
use syn::{Attribute, Block, Expr, ReturnType, Signature};

/// A function with more characters than this, not counting spaces, has no room for the switches
/// of speculative mutants.
const LONGEST_WITH_SPECULATION: usize = 30_000;

/// The keywords and the iterators that can loop for ever.
const ENDLESS_WORDS: [&str; 7] = [
    "loop",
    "while",
    "cycle",
    "repeat",
    "repeat_with",
    "successors",
    "from_fn",
];

/// What a function inherits from the items around it.
#[derive(Clone, Default)]
pub struct Scope {
    /// The names of those items, which tell the function from others that are like it.
    pub path: String,
    pub skipped_operators: Vec<String>,
    /// What `Self` stands for.
    pub owner: Type,
    pub membership: Membership,
}

/// A function to walk.
pub struct Function<'a> {
    pub signature: &'a Signature,
    pub body: &'a Block,
    /// The first token of the body that is written in the user's file. Mostly it is the braces.
    pub first_token: Span,
    /// The last such token.
    pub last_token: Span,
}

/// Takes a function apart.
pub fn function(cfg: &Cfg, plan: &Plan, scope: &Scope, function: &Function<'_>) -> Unit {
    let code = statements_of(function.body);
    let mut walker = Walker::new(cfg, plan, scope, &code);
    walker.enter_function(function, &code);
    let place = Place {
        is_unit: matches!(function.signature.output, ReturnType::Default),
        ..walker.returned_place()
    };
    walker.whole_body(function.body, &code, &place);
    let only_tunes = walker.has_capacity_hint && syntax::is_capacity_name(&walker.unit.name);
    if !only_tunes && !walker.only_logs_and_asserts(function.body) {
        let replacements = operators::body::changes(function.signature, function.body);
        walker.propose(BODY, replacements, &Written::default(), None);
        let reverts =
            operators::revert::changes(plan, compiler::start(function.first_token), &code);
        walker.propose(BODY, reverts, &Written::default(), None);
    }
    walker.finish()
}

/// Takes apart the body of a closure in the value of a constant.
pub fn closure(cfg: &Cfg, plan: &Plan, scope: &Scope, body: &Block) -> Unit {
    let code = statements_of(body);
    let mut walker = Walker::new(cfg, plan, scope, &code);
    walker.is_in_constant = true;
    walker.whole_body(body, &code, &walker.returned_place());
    walker.finish()
}

/// Takes apart the value of a `const` or a `static`.
pub fn constant(cfg: &Cfg, plan: &Plan, scope: &Scope, value: &Expr) -> Unit {
    let code = value.to_token_stream();
    let mut walker = Walker::new(cfg, plan, scope, &code);
    walker.unit.is_constant = true;
    walker.is_in_constant = true;
    walker.around.speculates = walker.text.len() <= LONGEST_WITH_SPECULATION;
    let mut copy = value.clone();
    walker.expr(&mut copy, Place::value(Type::default()));
    let root = &mut walker.unit.nodes[BODY];
    root.tokens = copy.into_token_stream();
    root.span = change::first_span(&code);
    walker.finish()
}

/// The state of the walk through one unit.
struct Walker<'a> {
    cfg: &'a Cfg,
    plan: &'a Plan,
    /// What the walk has made so far.
    unit: Unit,
    around: Surroundings,
    types: Types<'a>,

    /// The file in which the unit is written.
    file: Option<PathBuf>,
    /// The unit's code without spaces.
    text: String,
    /// Each name that follows a `::` in the unit, such as those of variants.
    path_names: HashSet<String>,
    /// The unit is the value of a constant, or a closure in such a value.
    is_in_constant: bool,
    /// The unit may read a `static mut` or through a pointer, unseen by the borrow checker.
    is_unsafe: bool,
    /// The unit may contain a `break` or a `continue`.
    has_jumps: bool,
    /// The walk has met a call such as `Vec::reserve`.
    has_capacity_hint: bool,

    /// The variables whose type may be inferred from a later use, which a mutant could remove.
    inferred_later: Vec<String>,
    /// The variables that were declared without a value.
    uninitialised: Vec<String>,
    /// The mutants that wait for an expression around them to become their anchor.
    unanchored: Vec<Unanchored>,
    /// The changes that wait for the walk to come to the exit of a check, the innermost last.
    changes_of_exits: Vec<Change>,
}

/// What a piece of code inherits from all the code around it. What it learns from its parent
/// alone is its `Place`.
#[derive(Clone, Default)]
struct Surroundings {
    skipped_operators: Vec<String>,
    /// The speculative operators are asked too.
    speculates: bool,
    /// The nearest node that can report being reached.
    marker: usize,
    /// The innermost branch.
    branch: Option<Extent>,
    /// No switch may stand here, as in a constant that is promoted to a static.
    forbids_switches: bool,
    /// The code builds an error, so its strings are a message for people.
    in_error: bool,
    /// The code is only named like code that builds an error.
    in_error_lookalike: bool,
    /// The code makes or uses a span or a metric.
    in_logging: bool,
    /// The branch is taken only where these two operands differ.
    unequal: Option<OperandPair>,
    in_closure: bool,
    /// The code is a row of a table that only the family `constant` mutates.
    in_long_table: bool,
    /// The code is in a `while` or a `loop`.
    may_hang: bool,
    /// The innermost loop could be left by a `break` without a value.
    loop_may_end: bool,
    /// The names of some macros around the code, which become part of a mutant's id. An id counts
    /// the mutants like it that come earlier, and stored ids do not count those in these macros.
    macro_names: String,
    /// In the pattern of a match arm, the patterns of the earlier arms that have no guard.
    earlier_patterns: Vec<syn::Pat>,
}

/// What a call or a struct literal builds.
#[derive(Clone, Copy)]
enum Built {
    Error,
    /// Something that is named like an error and is none, such as an `ErrorBudget`.
    ErrorLookalike,
    Other,
}

impl<'a> Walker<'a> {
    fn new(cfg: &'a Cfg, plan: &'a Plan, scope: &Scope, code: &TokenStream) -> Walker<'a> {
        let text = syntax::text(code);
        Walker {
            cfg,
            plan,
            unit: Unit {
                extent: change::extent(code),
                size: text.len(),
                membership: scope.membership,
                // These two are `BODY` and `ITERATIONS`.
                nodes: vec![Node::empty(), Node::empty()],
                ..Unit::default()
            },
            around: Surroundings {
                skipped_operators: scope.skipped_operators.clone(),
                ..Surroundings::default()
            },
            types: Types {
                declared: &plan.declarations,
                owner: scope.owner.clone(),
                returned: Type::default(),
                variables: Vec::new(),
            },
            file: compiler::file(change::first_span(code)),
            path_names: path_names(&text),
            is_in_constant: false,
            is_unsafe: text.contains("unsafe"),
            has_jumps: text.contains("break") || text.contains("continue"),
            has_capacity_hint: false,
            text,
            inferred_later: Vec::new(),
            uninitialised: Vec::new(),
            unanchored: Vec::new(),
            changes_of_exits: Vec::new(),
        }
    }

    /// Takes in what the function's signature says. `code` is the statements of its body.
    fn enter_function(&mut self, function: &Function<'_>, code: &TokenStream) {
        let signature = function.signature;
        self.file = compiler::file(function.first_token);
        self.is_unsafe |= signature.unsafety.is_some();
        self.types.bind_parameters(signature);
        let returned = Type::returned_by(&signature.output, &self.types.owner);
        self.types.returned = returned.resolved(&self.plan.declarations.aliases);

        let unit = &mut self.unit;
        unit.name = signature.ident.to_string();
        unit.extent = Some(Extent {
            start: compiler::start(function.first_token),
            end: compiler::end(function.last_token),
        });
        unit.inspection = Some(Inspection::of(signature, code));
        unit.is_const_fn = signature.constness.is_some();
        let output = signature.output.to_token_stream();
        unit.is_opaque = syntax::mentions(&output, &|word| word == "impl");
    }

    /// Walks a copy of the body, whose statements are `code`, and makes it the node `BODY`.
    fn whole_body(&mut self, body: &Block, code: &TokenStream, place: &Place) {
        self.around.speculates = self.text.len() <= LONGEST_WITH_SPECULATION;
        self.unit.looping = self.looping(code);
        let mut copy = body.clone();
        self.outermost_block(&mut copy, place);
        let root = &mut self.unit.nodes[BODY];
        root.tokens = statements_of(&copy);
        root.span = body.brace_token.span.join();
    }

    fn looping(&self, code: &TokenStream) -> Looping {
        let has_open_range = self.text.contains("..)") || self.text.contains("..{");
        if self.unit.name == "next" {
            Looping::CalledInLoop
        } else if has_open_range || syntax::mentions(code, &|word| ENDLESS_WORDS.contains(&word)) {
            Looping::Unbounded
        } else {
            Looping::Bounded
        }
    }

    /// Puts the classic mutants first. Of two that make the same edit, only the first is built.
    fn finish(mut self) -> Unit {
        self.unit.mutants.sort_by_key(|mutant| {
            let change = &mutant.change;
            (
                operators::comes_last(change.operator),
                change.is_speculative(),
            )
        });
        self.unit
    }

    /// What an operator may know about the code at `place`.
    fn context<'b>(&'b self, place: &'b Place) -> Context<'b> {
        Context {
            types: &self.types,
            place,
            strings: &self.plan.strings,
            function_name: &self.unit.name,
            function_text: &self.text,
            path_names: &self.path_names,
            may_hang: self.around.may_hang,
            loop_may_end: self.around.loop_may_end,
            in_closure: self.around.in_closure,
            in_const_fn: self.unit.is_const_fn,
            in_error: self.around.in_error,
            unequal: self.around.unequal.as_ref(),
        }
    }

    /// The place of a value that is returned from here.
    fn returned_place(&self) -> Place {
        if self.around.in_closure {
            return Place::value(Type::default());
        }
        Place {
            role: Role::Returned,
            ..Place::value(self.types.returned.clone())
        }
    }

    /// Runs `visit` in surroundings that `change` has altered, and then puts them back.
    fn inside<T>(
        &mut self,
        change: impl FnOnce(&mut Surroundings),
        visit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.around.clone();
        change(&mut self.around);
        let result = visit(self);
        self.around = outer;
        result
    }

    /// Runs `visit` on the code of a branch that is written as `code`.
    fn in_branch(&mut self, code: &TokenStream, visit: impl FnOnce(&mut Self)) {
        let extent = self.locate(code);
        self.inside(|around| around.branch = extent, visit);
    }

    /// Runs `visit`, and allows no switch in its code if `condition` holds.
    fn without_switches_if(&mut self, condition: bool, visit: impl FnOnce(&mut Self)) {
        if condition {
            self.inside(|around| around.forbids_switches = true, visit);
        } else {
            visit(self);
        }
    }

    /// Runs `visit` on the values that go into a call or a struct of this kind.
    fn in_values_of(&mut self, built: Built, visit: impl FnOnce(&mut Self)) {
        match built {
            Built::Error => self.inside(|around| around.in_error = true, visit),
            Built::ErrorLookalike => self.inside(|around| around.in_error_lookalike = true, visit),
            Built::Other => visit(self),
        }
    }

    /// Runs `visit`, and then forgets the variables that it brought into scope.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer_variables = self.types.variables.len();
        visit(self);
        self.types.variables.truncate(outer_variables);
    }

    /// Whether `cfg` keeps the code that has these attributes.
    fn is_compiled(&mut self, attributes: &[Attribute]) -> bool {
        if attributes.is_empty() {
            return true;
        }
        let is_compiled = self.cfg.keeps(attributes);
        self.unit.attribute_effects.push(is_compiled.to_string());
        is_compiled
    }

    /// Runs `visit` under the markers among these attributes, unless they leave their code out.
    fn with_attributes(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        if attributes.is_empty() {
            visit(self);
            return;
        }
        if !self.is_compiled(attributes) || markers::leaves_out(attributes) {
            self.unit.has_hidden_returns = true;
            return;
        }
        let mut skipped = Vec::new();
        for marker in self.cfg.markers(attributes) {
            if let Marker::SkipOperators(names) = marker {
                skipped.extend(names);
            }
        }
        self.unit.attribute_effects.push(skipped.concat());
        self.inside(|around| around.skipped_operators.extend(skipped), visit);
    }
}

/// The tokens between a block's braces.
fn statements_of(block: &Block) -> TokenStream {
    let statements = &block.stmts;
    quote!(#(#statements)*)
}

/// The names that follow a `::` in the text.
fn path_names(text: &str) -> HashSet<String> {
    let ends_name = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let after_separators = text.split("::").skip(1);
    let names = after_separators.filter_map(|rest| rest.split(ends_name).next());
    names.map(str::to_owned).collect()
}
