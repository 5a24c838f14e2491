//! Gives an undetected mutant its harm. The rules are tried in order, and the first that fits wins.

use super::calls::{self, Callees, called_name};
use super::conditions::{self, Condition, Refusal};
use super::site::{Part, Site};
use super::{Harm, flow};
use crate::explain::{DOUBTFUL_RANK, NO_TEST_CALLS};
use crate::explanation::{Diagnosis, Gap, Propagation};
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use syn::{Expr, Stmt};

/// The calls whose arguments only say how much memory to set aside.
const CAPACITY_CALLS: [&str; 5] = [
    "with_capacity",
    "reserve",
    "reserve_exact",
    "shrink_to",
    "shrink_to_fit",
];

/// The calls whose arguments are an error, or describe one.
const ERROR_CALLS: [&str; 7] = [
    "Err",
    "ok_or",
    "ok_or_else",
    "map_err",
    "context",
    "with_context",
    "expect",
];

/// The calls whose arguments are positions, and not amounts.
const POSITION_CALLS: [&str; 4] = ["get", "get_mut", "nth", "split_at"];

/// The operators that change a computation, whatever the types.
const ARITHMETIC_OPERATORS: [&str; 4] = ["arithmetic", "rounding", "unit", "assignment"];

pub fn harm(mutant: &MutantResult, site: &Site<'_>, callees: &Callees) -> Harm {
    let Some(gap) = &mutant.gap else {
        return Harm::Unknown;
    };
    let judge = Judge {
        mutant,
        gap,
        site,
        callees,
    };
    let rules = [
        Judge::by_equivalence,
        Judge::by_reach,
        Judge::by_family,
        Judge::by_observed_result,
        Judge::by_failure,
        Judge::by_presentation,
        Judge::by_body,
        Judge::by_deleted_statement,
        Judge::by_condition,
        Judge::by_pattern,
        Judge::by_value,
    ];
    let first_fit = rules.iter().find_map(|rule| rule(&judge));
    first_fit.unwrap_or(Harm::Unknown)
}

/// The innermost expression around a mutant that may fail, if the mutant edits how it does.
pub fn failing_call<'a>(mutant: &MutantResult, site: &Site<'a>) -> Option<&'a Expr> {
    if mutant.mutator_name == "failure" {
        return site.expressions().next().or(site.statement_expression());
    }
    let error = argument_of(site, &ERROR_CALLS)?;
    // In `.or(Err(Malformed))`, it is the receiver that may fail.
    let fallback = argument_of(site, &["or", "or_else", "unwrap_or"]);
    Some(
        fallback
            .filter(|_| is_call_of(error, &["Err"]))
            .unwrap_or(error),
    )
}

/// The call of one of these names that has the mutant among its arguments.
fn argument_of<'a>(site: &Site<'a>, names: &[&str]) -> Option<&'a Expr> {
    site.expressions().find(|expr| {
        let arguments = match expr {
            Expr::Call(call) => &call.args,
            Expr::MethodCall(call) => &call.args,
            _ => return false,
        };
        is_call_of(expr, names) && arguments.iter().any(|it| site.is_within(it))
    })
}

fn is_call_of(expr: &Expr, names: &[&str]) -> bool {
    called_name(expr).is_some_and(|name| names.contains(&name.as_str()))
}

struct Judge<'a> {
    mutant: &'a MutantResult,
    gap: &'a Gap,
    site: &'a Site<'a>,
    callees: &'a Callees,
}

impl Judge<'_> {
    fn operator(&self) -> &str {
        &self.mutant.mutator_name
    }

    fn reason(&self) -> &str {
        self.mutant.status_reason.as_deref().unwrap_or_default()
    }

    /// Whether a test took the other way with the mutant on, and is not known to have got another
    /// result. Later code then seems to do the same job.
    fn seems_redundant(&self) -> bool {
        self.mutant.diagnosis == Some(Diagnosis::Unchecked)
            && self.gap.concrete
            && self.gap.propagation != Some(Propagation::Reached)
    }

    fn is_in_formatter(&self) -> bool {
        let function = self.site.function();
        function.is_some_and(|function| function.signature.ident == "fmt")
    }

    fn by_equivalence(&self) -> Option<Harm> {
        if self.gap.likely_equivalent {
            return Some(Harm::Equivalent);
        }
        (self.gap.rank <= DOUBTFUL_RANK).then_some(Harm::Unknown)
    }

    fn by_reach(&self) -> Option<Harm> {
        if self.mutant.status != Status::NoCoverage {
            return None;
        }
        if self.is_in_formatter() {
            return Some(Harm::Message);
        }
        if self.reason().starts_with(NO_TEST_CALLS) {
            return Some(Harm::Uncalled);
        }
        let needs_fault = self.by_failure() == Some(Harm::NeedsFault);
        Some(if needs_fault {
            Harm::NeedsFault
        } else {
            Harm::Unreached
        })
    }

    /// The families whose edits say enough. The cause of a string's mutant starts with its kind.
    fn by_family(&self) -> Option<Harm> {
        let replacement = self.mutant.replacement.to_lowercase();
        let kind = self.gap.cause.split(' ').next().unwrap_or_default();
        Some(match (self.operator(), kind) {
            ("sql", _) if replacement.contains("or 1 = 1") => Harm::DropsFilter,
            ("sql", "value") => Harm::ChangesWrite,
            ("sql", "boundary") => Harm::MovesLimit,
            ("regex", "anchors" | "class") => Harm::AcceptsMore,
            ("regex", "count") => Harm::MovesLimit,
            ("sql" | "regex" | "attribute", _) => Harm::Unknown,
            ("wiring", _) => Harm::DropsLayer,
            ("revert", _) => Harm::UndoesChange,
            ("predicate", _) if replacement.trim() == "true" => Harm::AcceptsMore,
            _ => return None,
        })
    }

    fn by_observed_result(&self) -> Option<Harm> {
        let (mutated, original) = self.reason().split_once(" instead of ")?;
        let was_seen = self.gap.propagation == Some(Propagation::Reached);
        let became_success = mutated.contains(" got `Ok(") && original.starts_with("`Err(");
        (was_seen && became_success).then_some(Harm::LetsThrough)
    }

    /// For the mutants of a `?`, and of the error that it passes on.
    fn by_failure(&self) -> Option<Harm> {
        let call = failing_call(self.mutant, self.site)?;
        let is_own_error = is_call_of(call, &["Err"]);
        if !is_own_error && self.callees.needs_fault(call, self.site.function()) {
            return Some(Harm::NeedsFault);
        }
        if self.operator() != "failure" {
            return Some(self.by_presentation().unwrap_or(Harm::WrongError));
        }
        let replacement = &self.mutant.replacement;
        if replacement.contains(".unwrap()") || replacement.contains("unreachable!") {
            return Some(Harm::WrongError);
        }
        let statement = self.site.statement_expression();
        let is_whole_statement = statement.is_some_and(|it| std::ptr::eq(it, call));
        Some(if is_whole_statement && self.callees.is_check(call) {
            Harm::SkipsCheck
        } else {
            Harm::SwallowsError
        })
    }

    /// For capacities, labels and messages.
    fn by_presentation(&self) -> Option<Harm> {
        let statement = self.site.statement_expression();
        let only_reserves = statement.is_some_and(|it| is_call_of(it, &CAPACITY_CALLS));
        let function = self.site.function();
        let is_size_hint = function.is_some_and(|it| it.signature.ident == "size_hint");
        if only_reserves || is_size_hint || argument_of(self.site, &CAPACITY_CALLS).is_some() {
            return Some(Harm::Capacity);
        }

        let is_text = self.site.original().starts_with('"') || self.operator() == "format";
        let gives_label = function.is_some_and(|function| {
            let words = function.result_words();
            words == ["str"] || words == ["static", "str"]
        });
        let is_in_error = argument_of(self.site, &ERROR_CALLS).is_some();
        let is_shown = gives_label || is_in_error || self.is_in_formatter();
        let is_compared = Condition::around(self.mutant, self.site).is_some();
        (is_text && is_shown && !is_compared).then_some(Harm::Message)
    }

    fn by_body(&self) -> Option<Harm> {
        let function = self.site.function().filter(|_| self.operator() == "body")?;
        let replacement = self.mutant.replacement.trim();
        Some(if self.is_in_formatter() {
            Harm::Message
        } else if calls::is_check(function) && replacement.starts_with("Ok(") {
            Harm::LetsThrough
        } else if calls::gives_nothing(function) {
            Harm::SkipsWrite
        } else if replacement == "true" || replacement == "Ok(true)" {
            Harm::AcceptsMore
        } else if is_number(replacement) {
            Harm::ChangesAmount
        } else {
            Harm::Unknown
        })
    }

    fn by_deleted_statement(&self) -> Option<Harm> {
        if self.operator() != "statement" {
            return None;
        }
        if self.is_in_formatter() {
            return Some(Harm::Unknown);
        }
        let statement = self.site.statement_expression()?;
        if matches!(statement, Expr::Return(_)) {
            // The mutants of its condition say more, since a probe has seen their values.
            let is_error = conditions::refusal(statement) == Some(Refusal::Error);
            return is_error.then_some(Harm::ChangesRefusals);
        }
        let may_fail = matches!(statement, Expr::Try(_));
        if may_fail && self.callees.is_check(statement) {
            return Some(Harm::SkipsCheck);
        }
        let writes = may_fail
            || calls::has_sql_write(statement)
            || flow::writes_outside(statement, self.site.function()?);
        writes.then_some(Harm::SkipsWrite)
    }

    fn by_condition(&self) -> Option<Harm> {
        let condition = Condition::around(self.mutant, self.site)?;
        if self.skips_shortcut(&condition) {
            return Some(Harm::Shortcut);
        }
        let weakened = condition.weakened_refusal();
        Some(match weakened.filter(|_| !self.seems_redundant()) {
            Some(_) if condition.is_limit() => Harm::IgnoresLimit,
            Some(Refusal::Error) => Harm::LetsThrough,
            Some(Refusal::No) => Harm::AcceptsMore,
            None if condition.is_limit() && !self.seems_redundant() => Harm::MovesLimit,
            None if condition.decides_error() => Harm::ChangesRefusals,
            None => Harm::Unknown,
        })
    }

    /// Whether the mutant turns off an early answer for trivial input, and a test that had such
    /// input passed by the long way.
    fn skips_shortcut(&self, condition: &Condition<'_>) -> bool {
        let unit = self.site.unit().map(|node| node.part);
        matches!(unit, Some(Part::Condition(branch)) if conditions::returns_early(branch))
            && condition.favours == Some(false)
            && condition.asks_for_trivial_input()
            && !condition.decides_error()
            && self.seems_redundant()
    }

    /// For a changed pattern in a `match` that sorts its input into successes and errors.
    fn by_pattern(&self) -> Option<Harm> {
        let Part::Arm(arm) = self.site.unit()?.part else {
            return None;
        };
        let is_error = |body| conditions::refusal(body) == Some(Refusal::Error);
        let decides_error = arm.siblings().any(|other| is_error(other.body()));
        if !decides_error || self.site.is_within(arm.body()) {
            return None;
        }
        let deletes_arm = self.site.covers(arm.body());
        let last_arm = arm.siblings().last()?;
        let opens = deletes_arm && is_error(arm.body()) && !is_error(last_arm.body());
        Some(if opens {
            Harm::LetsThrough
        } else {
            Harm::ChangesRefusals
        })
    }

    /// For a changed computation or number.
    fn by_value(&self) -> Option<Harm> {
        let unit = self.site.unit().map(|node| node.part);
        let is_stored = match unit {
            Some(Part::Statement(statement @ Stmt::Expr(..))) => calls::has_sql_write(statement),
            _ => false,
        };
        if is_stored {
            return Some(Harm::ChangesWrite);
        }
        let is_masked = self.gap.propagation == Some(Propagation::Masked);
        let changes_number = ARITHMETIC_OPERATORS.contains(&self.operator())
            || (is_number(self.site.original()) && !is_masked);
        if matches!(unit, Some(Part::Arm(arm)) if self.site.is_within(arm.pattern())) {
            return changes_number.then_some(Harm::MovesLimit);
        }
        let mut around = self.site.expressions();
        let is_position = around.any(|expr| matches!(expr, Expr::Index(_) | Expr::Range(_)))
            || argument_of(self.site, &POSITION_CALLS).is_some();
        let is_constant = self.site.function().is_none();
        if is_constant && changes_number && self.is_constant_a_limit() {
            return Some(Harm::MovesLimit);
        }
        let is_amount = !is_position && (is_constant || flow::leaves_function(self.site));
        (changes_number && is_amount).then_some(Harm::ChangesAmount)
    }

    /// Whether the file has the mutant's constant on the right of `<` or its like.
    fn is_constant_a_limit(&self) -> bool {
        let source = self.site.source;
        let mut uses = source.match_indices(&self.mutant.function);
        uses.any(|(offset, _)| {
            let sign = source[..offset].split_whitespace().next_back();
            matches!(sign, Some("<" | "<=" | ">" | ">="))
        })
    }
}

fn is_number(code: &str) -> bool {
    let digits = code.trim_start_matches('-');
    digits.starts_with(|first: char| first.is_ascii_digit()) && !code.contains([' ', '('])
}
