//! Works out what a mutant does to the condition that holds it, and what that condition decides.

use super::site::{Arm, Function, Part, Site, words};
use crate::report::MutantResult;
use mutest_engine::source::syntax::last_name;
use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprBinary, ExprIf, Lit, Stmt, UnOp};

/// The calls and macros that no test can come to.
const WORDS_OF_IMPOSSIBLE: [&str; 3] =
    ["unreachable", "unreachable_unchecked", "handle_alloc_error"];

/// How some code says no.
#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    /// It gives an `Err`, or panics.
    Error,
    /// It gives `false` or `None`.
    No,
}

/// A condition that holds a mutant.
pub struct Condition<'a> {
    pub whole: &'a Expr,
    /// The operand of `&&` or `||` that the mutant changes or drops, or else the first.
    pub clause: &'a Expr,
    /// The outcome of the whole that the mutant makes more common, if it only ever favours one.
    pub favours: Option<bool>,
    when_true: Option<Refusal>,
    when_false: Option<Refusal>,
}

impl<'a> Condition<'a> {
    pub fn around(mutant: &MutantResult, site: &Site<'a>) -> Option<Condition<'a>> {
        let mut condition = match site.unit()?.part {
            Part::Condition(branch) => Condition::of_if(branch, site),
            Part::Guard(arm) => Condition::of_guard(arm, site)?,
            Part::LoopCondition(whole) => Condition::new(whole),
            _ => Condition::of_value(site)?,
        };
        condition.follow_edit(mutant, site);
        Some(condition)
    }

    fn new(whole: &'a Expr) -> Condition<'a> {
        Condition {
            whole,
            clause: whole,
            favours: None,
            when_true: None,
            when_false: None,
        }
    }

    pub fn of_if(branch: &'a ExprIf, site: &Site<'a>) -> Condition<'a> {
        let when_false = match &branch.else_branch {
            Some((_, otherwise)) => refusal(otherwise),
            None if returns_early(branch) => site.function().and_then(|it| refusal(it.tail()?)),
            None => None,
        };
        Condition {
            when_true: refusal_in(&branch.then_branch),
            when_false,
            ..Condition::new(&branch.cond)
        }
    }

    /// What a guard turns away goes to the next arm of the same pattern, or else to the last.
    fn of_guard(arm: Arm<'a>, site: &Site<'a>) -> Option<Condition<'a>> {
        let mut later = arm.siblings().skip(arm.index + 1);
        let twin = later.find(|other| site.text(other.pattern()) == site.text(arm.pattern()));
        let fallback = twin.or(arm.siblings().last())?;
        Some(Condition {
            when_true: refusal(arm.body()),
            when_false: refusal(fallback.body()),
            ..Condition::new(arm.guard()?)
        })
    }

    /// A comparison or a chain of `&&` and `||` that is a value, such as a function's result.
    fn of_value(site: &Site<'a>) -> Option<Condition<'a>> {
        let whole = site.expressions().filter(|expr| is_boolean(expr)).last()?;
        let tail = site.function().and_then(|function| function.tail());
        let is_result = tail.is_some_and(|tail| std::ptr::eq(bare(tail), whole));
        Some(Condition {
            when_false: is_result.then_some(Refusal::No),
            ..Condition::new(whole)
        })
    }

    /// Descends to the part that the mutant edits, and sets `clause` and `favours`.
    fn follow_edit(&mut self, mutant: &MutantResult, site: &Site<'a>) {
        let mut edited = bare(self.whole);
        let mut is_negated = false;
        loop {
            if let Expr::Unary(unary) = edited
                && matches!(unary.op, UnOp::Not(_))
                && site.is_within(&unary.expr)
            {
                is_negated = !is_negated;
                edited = bare(&unary.expr);
            } else if let Some(logic) = as_logic(edited)
                && let Some(side) = [&logic.left, &logic.right]
                    .into_iter()
                    .find(|side| site.is_within(side))
            {
                edited = bare(side);
            } else {
                break;
            }
        }

        let mut favours = None;
        if site.covers(edited) {
            favours = mutant.replacement.trim().parse().ok();
        }
        if let Some(logic) = as_logic(edited)
            && mutant.mutator_name == "logic"
        {
            // Each edit of `&&` lets more through, and each edit of `||` less.
            favours = Some(matches!(logic.op, BinOp::And(_)));
            edited = ignored_side(logic, mutant, site);
        }
        self.clause = first_clause(edited);
        self.favours = favours.map(|outcome: bool| outcome != is_negated);
    }

    /// The refusal that the mutant makes rarer, if it does only that.
    pub fn weakened_refusal(&self) -> Option<Refusal> {
        match (self.favours?, self.when_true, self.when_false) {
            (true, None, refusal) | (false, refusal, None) => refusal,
            _ => None,
        }
    }

    /// Whether one of the two outcomes is an error.
    pub fn decides_error(&self) -> bool {
        [self.when_true, self.when_false].contains(&Some(Refusal::Error))
    }

    /// Whether the clause compares with `<` or its like.
    pub fn is_limit(&self) -> bool {
        matches!(self.clause, Expr::Binary(binary) if is_ordering(binary.op))
    }

    /// Whether the clause asks how much room a collection has set aside.
    pub fn asks_for_capacity(&self) -> bool {
        let code = self.clause.to_token_stream().to_string();
        code.contains(". capacity ()") && !self.decides_error()
    }

    /// Whether the clause asks if something is empty, zero, one, or the very same object.
    pub fn asks_for_trivial_input(&self) -> bool {
        match self.clause {
            Expr::MethodCall(call) => ["is_empty", "is_zero", "is_one", "ptr_eq"]
                .iter()
                .any(|name| call.method == name),
            Expr::Call(call) => {
                let path = words(&call.func).join("::");
                path.ends_with("ptr_eq") || path.ends_with("ptr::eq")
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::Eq(_)) => {
                matches!(literal(&binary.right), Some(Lit::Int(number))
                    if ["0", "1"].contains(&number.base10_digits()))
            }
            _ => false,
        }
    }
}

/// The operand of `&&` or `||` whose part a mutant of that operator takes away.
fn ignored_side<'a>(logic: &'a ExprBinary, mutant: &MutantResult, site: &Site<'_>) -> &'a Expr {
    let kept = mutant.replacement.trim();
    if kept == site.text(&logic.right) || kept == site.text(bare(&logic.right)) {
        &logic.left
    } else {
        &logic.right
    }
}

/// The first operand of a chain of `&&` and `||`, without its parentheses and its `!`.
pub fn first_clause(condition: &Expr) -> &Expr {
    match bare(condition) {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => first_clause(&unary.expr),
        other => as_logic(other).map_or(other, |logic| first_clause(&logic.left)),
    }
}

pub fn returns_early(branch: &ExprIf) -> bool {
    let last = branch.then_branch.stmts.last();
    matches!(last, Some(Stmt::Expr(Expr::Return(_), _)))
}

/// Whether an `if` is there for a case that its author holds to be impossible. Its branch says so,
/// or it panics over a value that the function has worked out itself.
pub fn is_assertion(branch: &ExprIf, function: Function<'_>) -> bool {
    let Some(last) = branch.then_branch.stmts.last() else {
        return false;
    };
    let parameters = words(&function.signature.inputs);
    let is_about_input = words(&branch.cond).iter().any(|it| parameters.contains(it));
    let calls = matches!(
        last,
        Stmt::Macro(_) | Stmt::Expr(Expr::Macro(_) | Expr::Call(_) | Expr::Unsafe(_), _)
    );
    let said = words(last);
    let is_impossible = said
        .iter()
        .any(|it| WORDS_OF_IMPOSSIBLE.contains(&it.as_str()));
    let panics = said.first().is_some_and(|first| first == "panic");
    calls && (is_impossible || (panics && !is_about_input))
}

/// Whether the code after a block never follows on it.
pub fn leaves(block: &Block) -> bool {
    use Expr::{Break, Continue, Return};
    let last = block.stmts.last();
    matches!(
        last,
        Some(Stmt::Expr(Return(_) | Break(_) | Continue(_), _))
    ) || last
        .is_some_and(|it| matches!(it, Stmt::Macro(call) if refusal_by_macro(&call.mac).is_some()))
}

/// How a block refuses, if it ends by doing so.
pub fn refusal_in(block: &Block) -> Option<Refusal> {
    match block.stmts.last()? {
        Stmt::Expr(last, _) => refusal(last),
        Stmt::Macro(last) => refusal_by_macro(&last.mac),
        _ => None,
    }
}

/// How an expression refuses, if it is or returns an error, `false` or `None`.
pub fn refusal(expr: &Expr) -> Option<Refusal> {
    match bare(expr) {
        Expr::Return(exit) => refusal(exit.expr.as_ref()?),
        Expr::Try(attempt) => refusal(&attempt.expr),
        Expr::Block(inner) => refusal_in(&inner.block),
        Expr::Macro(call) => refusal_by_macro(&call.mac),
        Expr::Path(name) if name.path.is_ident("None") => Some(Refusal::No),
        Expr::Lit(value) => {
            matches!(&value.lit, Lit::Bool(truth) if !truth.value).then_some(Refusal::No)
        }
        Expr::Call(call) => match &*call.func {
            Expr::Path(name) if last_name(&name.path) == "Err" => Some(Refusal::Error),
            Expr::Path(name) if last_name(&name.path) == "Ok" => refusal(call.args.first()?),
            _ => None,
        },
        _ => None,
    }
}

fn refusal_by_macro(call: &syn::Macro) -> Option<Refusal> {
    let name = last_name(&call.path);
    matches!(name.as_str(), "bail" | "panic").then_some(Refusal::Error)
}

/// The expression without the parentheses around it.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        other => other,
    }
}

pub fn literal(expr: &Expr) -> Option<&Lit> {
    match bare(expr) {
        Expr::Lit(value) => Some(&value.lit),
        _ => None,
    }
}

fn as_logic(expr: &Expr) -> Option<&ExprBinary> {
    match expr {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => Some(binary),
        _ => None,
    }
}

fn is_boolean(expr: &Expr) -> bool {
    let is_comparison = matches!(expr, Expr::Binary(binary)
        if is_ordering(binary.op) || matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_)));
    let is_negation = matches!(expr, Expr::Unary(unary)
        if matches!(unary.op, UnOp::Not(_)) && is_boolean(bare(&unary.expr)));
    is_comparison || is_negation || as_logic(expr).is_some()
}

pub fn is_ordering(operator: BinOp) -> bool {
    matches!(
        operator,
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
    )
}
