//! Says in a phrase what sets a test apart from its parent, such as `another tenant`.

use super::arguments::{self, Argument, Plain};
use super::phrases;
use super::sql::{self, Sql};
use super::{Setting, actor};
use crate::code::syntax::{Words, words};
use heck::ToSnakeCase;
use syn::{Block, Item};

const MOST_ARGUMENTS: usize = 2;
/// A test with no steps of its own has a constructor and its subject.
const ACTORS_OF_A_BARE_TEST: usize = 2;
/// In code that has one of these, it matters which of two numbers is the larger.
const ORDERING_SIGNS: [&str; 9] = [
    " < ", " > ", "<=", ">=", "==", " - ", "_sub(", ".min(", ".max(",
];

/// The phrase for the arguments that `inherited` does not have. If there are none, it is for a
/// step that is repeated or left out, or else for the arguments that matter most.
pub fn of(setting: Setting<'_>, code: &Block, inherited: Option<&Block>) -> String {
    let describer = Describer {
        setting,
        own: arguments::of(setting, code),
        inherited: inherited
            .map(|block| arguments::of(setting, block))
            .unwrap_or_default(),
        mutated_words: setting.mutated_words(),
    };
    let is_changed = |argument: &&Argument| !describer.inherited.contains(argument);
    let (mut changed, mut unchanged): (Vec<&Argument>, Vec<&Argument>) =
        describer.own.iter().partition(is_changed);
    if let Some(phrase) = of_sql(code) {
        return phrase;
    }
    if let Some(phrase) =
        inherited.and_then(|inherited| of_steps(setting, code, inherited, changed.is_empty()))
    {
        return phrase;
    }
    if setting.mutants.is_empty() && changed.iter().any(|argument| argument.value.is_extreme()) {
        // It is mostly such a value that causes a panic.
        changed.retain(|argument| argument.value.is_extreme());
    }
    changed.sort_by_key(|argument| {
        (
            !describer.is_in_mutated_code(argument),
            !argument.value.is_variant(),
        )
    });

    // Variants mostly act together, as a role does with an action.
    let has_only_variants = changed.iter().all(|argument| argument.value.is_variant());
    let variant_count = describer
        .own
        .iter()
        .filter(|argument| argument.value.is_variant())
        .count();
    unchanged.retain(|argument| match argument.value {
        Plain::Named { .. } => has_only_variants && variant_count > 1,
        Plain::Text(_) => describer.is_in_mutated_code(argument),
        Plain::Number(_) => changed.is_empty() && code.stmts.len() == 1 && variant_count == 0,
        _ => false,
    });
    describer.list(changed.into_iter().chain(unchanged))
}

/// The phrase for SQL that the test runs before its subject.
fn of_sql(code: &Block) -> Option<String> {
    let statements = sql::statements_in(code);
    let has_query = statements
        .iter()
        .any(|statement| matches!(statement, Sql::Select { .. }));
    let dropped = statements.iter().find_map(|statement| match statement {
        Sql::Drop { table } => Some(format!("without the {table} table")),
        _ => None,
    });
    let adds_row = statements.contains(&Sql::Insert);
    dropped.or_else(|| (adds_row && !has_query).then(|| "a stored row".to_owned()))
}

/// The phrase for a step that the test repeats, or that only its parent takes. A changed argument
/// says more than the latter.
fn of_steps(
    setting: Setting<'_>,
    code: &Block,
    inherited: &Block,
    has_same_arguments: bool,
) -> Option<String> {
    let actors = |block: &Block| -> Vec<String> {
        block
            .stmts
            .iter()
            .filter_map(|statement| actor::of_statement(setting, statement))
            .collect()
    };
    let own = actors(code);
    let of_parent = actors(inherited);
    let uses = |all: &[String], actor: &String| all.iter().filter(|other| *other == actor).count();
    let is_added = |actor: &String| uses(&own, actor) > uses(&of_parent, actor);
    let repeated = own
        .iter()
        .find(|actor| uses(&own, actor) > 1 && (has_same_arguments || is_added(actor)));
    match repeated {
        Some(actor) if own.last() != Some(actor) => return Some(format!("after a second {actor}")),
        Some(_) if has_same_arguments => return Some("when repeated".to_owned()),
        _ if !has_same_arguments => return None,
        _ => {}
    }
    if let Some(added) = own.iter().find(|actor| is_added(actor)) {
        return Some(format!("after {added}"));
    }
    // The phrase would be wrong if the test made its data in some other way.
    let has_other_data =
        own.len() > ACTORS_OF_A_BARE_TEST || sql::statements_in(code).contains(&Sql::Insert);
    if has_other_data {
        return None;
    }
    let omitted = of_parent.iter().find(|actor| !own.contains(actor))?;
    Some(format!("before any {omitted}"))
}

struct Describer<'a> {
    setting: Setting<'a>,
    own: Vec<Argument>,
    inherited: Vec<Argument>,
    mutated_words: Words,
}

/// Another number that the mutated code has, beside the one that is described.
struct Operand {
    label: String,
    value: f64,
}

impl Describer<'_> {
    fn is_in_mutated_code(&self, argument: &Argument) -> bool {
        self.mutated_words.contains(&argument.label)
    }

    /// The phrases for the first few arguments.
    fn list<'b>(&self, arguments: impl Iterator<Item = &'b Argument>) -> String {
        let mut listed: Vec<String> = Vec::new();
        let mut said = Words::new();
        for argument in arguments {
            if listed.len() == MOST_ARGUMENTS || !said.insert(argument.label.clone()) {
                continue;
            }
            let phrase = match (&argument.value, self.nearest_operand(argument)) {
                (Plain::Number(number), Some(operand)) => {
                    let phrase = phrases::of_relation(
                        &argument.label,
                        number - operand.value,
                        &operand.label,
                    );
                    said.insert(operand.label);
                    phrase
                }
                _ => self.phrase(argument),
            };
            let has_article = listed
                .first()
                .is_some_and(|first| first.starts_with("the "));
            let shortened = phrase.strip_prefix("the ").filter(|_| has_article);
            listed.push(shortened.unwrap_or(&phrase).to_owned());
        }
        listed.join(" and ")
    }

    fn phrase(&self, argument: &Argument) -> String {
        let earlier = self
            .inherited
            .iter()
            .find(|other| other.label == argument.label);
        let earlier = earlier
            .map(|other| &other.value)
            .filter(|value| **value != Plain::Absent);
        let near_limit = match argument.value {
            Plain::Number(number) => self.near_limit(&argument.label, number),
            _ => None,
        };
        let is_known = match &argument.value {
            Plain::Text(text) => self
                .setting
                .files()
                .any(|file| file.text.contains(&format!("{text:?}"))),
            _ => false,
        };
        let history = phrases::History {
            earlier,
            has_parent: !self.inherited.is_empty(),
            is_known,
        };
        near_limit.unwrap_or_else(|| phrases::of_argument(argument, history))
    }

    /// The nearest other number in the mutated code. A helper of the tests may have set that one.
    fn nearest_operand(&self, argument: &Argument) -> Option<Operand> {
        let Plain::Number(number) = argument.value else {
            return None;
        };
        let mut others = self.own.clone();
        for function in &self.setting.index.functions {
            if function.is_for_tests() && function.file.path == self.setting.file.path {
                let mut defaults = arguments::of(self.setting, function.body);
                defaults.retain(|default| self.own.iter().all(|own| own.label != default.label));
                others.extend(defaults);
            }
        }
        others.retain(|other| other.label != argument.label && self.is_in_mutated_code(other));
        let operands = others
            .into_iter()
            .filter_map(|Argument { label, value }| match value {
                Plain::Number(value) => Some(Operand { label, value }),
                _ => None,
            });
        let distance = |operand: &Operand| (operand.value - number).abs();
        let nearest =
            operands.min_by(|first, second| distance(first).total_cmp(&distance(second)))?;
        let is_telling = self.setting.mutants.iter().any(|mutant| {
            let code = &mutant.comparison.whole;
            let is_expression = !code.contains('{');
            let has_both = code.contains(&argument.label) && code.contains(&nearest.label);
            is_expression && has_both && ORDERING_SIGNS.iter().any(|sign| code.contains(sign))
        });
        (is_telling && self.is_in_mutated_code(argument)).then_some(nearest)
    }

    /// The phrase for a number that is at a constant such as `MAX_SEATS`, or next to it.
    fn near_limit(&self, label: &str, number: f64) -> Option<String> {
        for item in self.setting.files().flat_map(|file| &file.syntax.items) {
            if let Item::Const(constant) = item
                && constant
                    .ident
                    .to_string()
                    .to_snake_case()
                    .split('_')
                    .any(|word| word == label)
                && words(&constant.expr).is_empty()
                && let Some(Plain::Number(limit)) = arguments::plain(&constant.expr)
            {
                let name = constant.ident.to_string();
                match number - limit {
                    0.0 => return Some(name),
                    -1.0 => return Some(format!("just under {name}")),
                    excess if excess == 1.0 || (excess > 0.0 && name.contains("MAX")) => {
                        return Some(format!("more than {name}"));
                    }
                    _ => {}
                }
            }
        }
        None
    }
}
