//! Gives an undetected mutant its harm. The rules are tried in order, and the first that fits wins.

use super::calls::{self, called_name};
use super::conditions::{self, Condition, Refusal};
use super::program::Program;
use super::site::{Part, Site, words};
use super::{Harm, flow, numbers};
use crate::explain::{DOUBTFUL_RANK, NO_TEST_CALLS};
use crate::explanation::{Diagnosis, Gap, Propagation};
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use mutest_engine::source::syntax::last_name;
use syn::{Expr, Stmt};

/// The calls whose arguments only say how much memory to set aside.
const CAPACITY_CALLS: [&str; 5] = [
    "with_capacity",
    "reserve",
    "reserve_exact",
    "shrink_to",
    "shrink_to_fit",
];

const FREEING_CALLS: [&str; 5] = [
    "dealloc",
    "free",
    "from_raw",
    "from_raw_parts",
    "drop_in_place",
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

pub fn harm(mutant: &MutantResult, site: &Site<'_>, program: &Program<'_>) -> Harm {
    let Some(gap) = &mutant.gap else {
        return Harm::Unknown;
    };
    let judge = Judge {
        mutant,
        gap,
        site,
        program,
    };
    let rules = [
        Judge::by_equivalence,
        Judge::by_upkeep,
        Judge::by_assertion,
        Judge::by_reach,
        Judge::by_family,
        Judge::by_observed_result,
        Judge::by_failure,
        Judge::by_presentation,
        Judge::by_body,
        Judge::by_deleted_statement,
        Judge::by_condition,
        Judge::by_pattern,
        Judge::by_grant,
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
    program: &'a Program<'a>,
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

    fn is_check(&self, call: &Expr) -> bool {
        self.program.callees.is_check(call, self.site.function())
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

    /// For the methods of `Drop` and `Hash` that only give memory back, or only spread keys.
    fn by_upkeep(&self) -> Option<Harm> {
        let function = self.site.function()?;
        let (_, implemented, _) = function.owner?.trait_.as_ref()?;
        let frees = |word: &String| FREEING_CALLS.contains(&word.as_str());
        match last_name(implemented).as_str() {
            "Drop" if words(function.body).iter().any(frees) => Some(Harm::Leak),
            "Hash" if self.mutant.status == Status::Survived => Some(Harm::Shortcut),
            _ => None,
        }
    }

    /// For an `if` that only asserts, unless no test comes to it at all.
    fn by_assertion(&self) -> Option<Harm> {
        let branch = match self.site.unit()?.part {
            Part::Condition(branch) => branch,
            _ => self.site.if_of_sole_statement()?,
        };
        let is_assertion = conditions::is_assertion(branch, self.site.function()?);
        (is_assertion && self.mutant.status == Status::Survived).then_some(Harm::Assertion)
    }

    fn by_reach(&self) -> Option<Harm> {
        if self.mutant.status != Status::NoCoverage {
            return None;
        }
        if self.reason().starts_with(NO_TEST_CALLS) {
            return Some(if self.is_in_formatter() {
                Harm::Message
            } else {
                Harm::Uncalled
            });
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
            ("predicate", _) if replacement.trim() == "true" && self.is_verdict() => {
                Harm::AcceptsMore
            }
            _ => return None,
        })
    }

    /// Whether the mutant is in the answer of a closure or of its function, and not in a mere flag.
    fn is_verdict(&self) -> bool {
        let is_in_closure = self
            .site
            .expressions()
            .any(|it| matches!(it, Expr::Closure(_)));
        let tail = self.site.function().and_then(|function| function.tail());
        is_in_closure || tail.is_some_and(|tail| self.site.is_within(tail))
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
        if !is_own_error && self.program.callees.needs_fault(call, self.site.function()) {
            return Some(Harm::NeedsFault);
        }
        if self.operator() != "failure" {
            return Some(self.by_presentation().unwrap_or(Harm::WrongError));
        }
        let replacement = &self.mutant.replacement;
        // Without its check, an overflow panics in a test and wraps in a release.
        let drops_overflow_check = self.site.original().contains("checked_");
        let panics = [".unwrap()", "unreachable!"]
            .iter()
            .any(|it| replacement.contains(it));
        if panics || drops_overflow_check {
            return Some(Harm::Panics);
        }
        let statement = self.site.statement_expression();
        let is_whole_statement = statement.is_some_and(|it| std::ptr::eq(it, call));
        Some(if is_whole_statement && self.is_check(call) {
            Harm::SkipsCheck
        } else if self.gives_success_for_error() {
            Harm::SwallowsError
        } else {
            Harm::Unknown
        })
    }

    /// Whether the failure that the mutant ignores made the function give an `Err`, and nothing
    /// later looks at the value that now stands in for it.
    fn gives_success_for_error(&self) -> bool {
        let Some(function) = self.site.function() else {
            return false;
        };
        let result = function.result_words();
        result.iter().any(|word| word.ends_with("Result")) && !flow::is_checked_later(self.site)
    }

    /// For capacities, labels and messages.
    fn by_presentation(&self) -> Option<Harm> {
        let statement = self.site.statement_expression();
        let only_reserves = statement.is_some_and(|it| is_call_of(it, &CAPACITY_CALLS));
        let function = self.site.function();
        let is_size_hint = function.is_some_and(|it| it.signature.ident == "size_hint");
        let condition = Condition::around(self.mutant, self.site);
        let asks_for_room = condition.as_ref().is_some_and(Condition::asks_for_capacity);
        if only_reserves
            || is_size_hint
            || asks_for_room
            || argument_of(self.site, &CAPACITY_CALLS).is_some()
        {
            return Some(Harm::Capacity);
        }

        let is_text = self.site.original().starts_with('"') || self.operator() == "format";
        let gives_label = function.is_some_and(|function| {
            let words = function.result_words();
            words == ["str"] || words == ["static", "str"]
        });
        let is_in_error = argument_of(self.site, &ERROR_CALLS).is_some();
        let is_shown = gives_label || is_in_error || self.is_in_formatter();
        (is_text && is_shown && condition.is_none()).then_some(Harm::Message)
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
            self.harm_of_number()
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
        if matches!(statement, Expr::Return(_)) && self.ends_shortcut() {
            return Some(Harm::Shortcut);
        }
        if matches!(statement, Expr::Return(_)) {
            // The mutants of its condition say more, since a probe has seen their values.
            let is_error = conditions::refusal(statement) == Some(Refusal::Error);
            return is_error.then_some(Harm::ChangesRefusals);
        }
        let may_fail = matches!(statement, Expr::Try(_));
        if may_fail && self.is_check(statement) {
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

    /// Whether the mutant sends trivial input the long way, and a test that had such input passed.
    fn skips_shortcut(&self, condition: &Condition<'_>) -> bool {
        let Some(Part::Condition(branch)) = self.site.unit().map(|node| node.part) else {
            return false;
        };
        let misses_exit =
            conditions::leaves(&branch.then_branch) && condition.favours == Some(false);
        // As in `if !text.is_empty() { write(text) }`, which now writes nothing.
        let works_on_nothing = condition.favours == Some(true)
            && branch.else_branch.is_none()
            && matches!(condition.whole, Expr::Unary(_))
            && is_call_of(condition.clause, &["is_empty"]);
        (misses_exit || works_on_nothing)
            && condition.asks_for_trivial_input()
            && !condition.decides_error()
            && self.seems_redundant()
    }

    /// Whether the mutant deletes the early answer for trivial input, and the long way gave the same.
    fn ends_shortcut(&self) -> bool {
        let Some(branch) = self.site.if_of_sole_statement() else {
            return false;
        };
        let condition = Condition::of_if(branch, self.site);
        condition.asks_for_trivial_input()
            && !condition.decides_error()
            && self.gap.propagation == Some(Propagation::Masked)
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
        let widens = self.mutant.replacement.trim() == "_"
            || self.mutant.replacement.contains('|') && !self.site.original().contains('|');
        let function = self.site.function()?;
        let accepts_more = widens && !is_error(arm.body()) && calls::gives_nothing(function);
        Some(if opens || accepts_more {
            Harm::LetsThrough
        } else {
            Harm::ChangesRefusals
        })
    }

    /// For a variant that stands in the place of another, such as a role.
    fn by_grant(&self) -> Option<Harm> {
        let grants = &self.program.grants;
        let is_raised = grants.is_raised(self.site, &self.mutant.replacement);
        (self.operator() == "variant" && is_raised).then_some(Harm::GrantsMore)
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
            || (is_number(self.site.original()) && !is_masked)
            || (["call", "swap"].contains(&self.operator()) && numbers::gives_amount(self.site));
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
        let is_result = !is_position && (is_constant || flow::leaves_function(self.site));
        (changes_number && is_result).then(|| self.harm_of_number())
    }

    fn harm_of_number(&self) -> Harm {
        if numbers::is_amount(self.site) && !self.is_in_formatter() {
            Harm::ChangesAmount
        } else {
            Harm::ChangesNumber
        }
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
