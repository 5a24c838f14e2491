//! Says in a phrase what sets a test apart from its parent, such as `another tenant`.

use super::arguments::{self, Argument, Plain};
use super::{Setting, actor};
use crate::code::syntax::{Words, words};
use heck::ToSnakeCase;
use syn::{Block, Item};

const MOST_ARGUMENTS: usize = 2;
/// A longer text is described, and not quoted.
const LONGEST_QUOTED_TEXT: usize = 14;
/// A value for one of these only stands for someone or something, so its digits say nothing.
const IDENTIFIERS: [&str; 9] = [
    "id", "key", "tenant", "user", "owner", "account", "customer", "org", "uuid",
];

/// The phrase for the arguments that `inherited` does not have. If there are none, it is for the
/// step that is repeated, or else for the arguments that matter most.
pub fn of(setting: Setting<'_>, code: &Block, inherited: Option<&Block>) -> String {
    let describer = Describer {
        setting,
        own: arguments::of(setting, code),
        inherited: inherited
            .map(|block| arguments::of(setting, block))
            .unwrap_or_default(),
        mutated_words: mutated_words(setting),
    };
    let mut notable: Vec<&Argument> = describer.own.iter().collect();
    notable.retain(|argument| !describer.inherited.contains(argument));
    if notable.is_empty() {
        if inherited.is_some_and(|block| block.stmts.len() < code.stmts.len())
            && let Some(repeated) = repeated_actor(setting, code)
        {
            return format!("a repeated {repeated}");
        }
        notable = describer
            .own
            .iter()
            .filter(|argument| describer.is_in_mutated_code(argument))
            .collect();
    }
    notable.sort_by_key(|argument| {
        let is_variant = matches!(argument.value, Plain::Named { .. });
        (!describer.is_in_mutated_code(argument), !is_variant)
    });

    let mut phrases = Vec::new();
    let mut said = Words::new();
    for argument in notable {
        if phrases.len() < MOST_ARGUMENTS && said.insert(argument.label.clone()) {
            said.extend(describer.equal_operand(argument));
            phrases.push(describer.phrase(argument));
        }
    }
    phrases.join(" and ")
}

fn repeated_actor(setting: Setting<'_>, code: &Block) -> Option<String> {
    let mut seen = Words::new();
    let mut actors = code
        .stmts
        .iter()
        .filter_map(|statement| actor::of_statement(setting, statement));
    actors.find(|actor| !seen.insert(actor.clone()))
}

/// The names in the expressions that the mutants change.
fn mutated_words(setting: Setting<'_>) -> Words {
    let mut found = Words::new();
    for mutant in setting.mutants {
        let names = mutant
            .comparison
            .whole
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        found.extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
    }
    found
}

struct Describer<'a> {
    setting: Setting<'a>,
    own: Vec<Argument>,
    inherited: Vec<Argument>,
    mutated_words: Words,
}

impl Describer<'_> {
    fn is_in_mutated_code(&self, argument: &Argument) -> bool {
        self.mutated_words.contains(&argument.label)
    }

    fn phrase(&self, argument: &Argument) -> String {
        let label = if argument.label.is_empty() {
            "value"
        } else {
            &argument.label
        };
        let earlier = self
            .inherited
            .iter()
            .find(|other| other.label == argument.label);
        let earlier = earlier.map(|other| &other.value);
        let last_word = label.rsplit('_').next().unwrap_or_default();
        let is_other_identifier = earlier
            .is_some_and(|value| *value != argument.value && *value != Plain::Absent)
            && IDENTIFIERS.contains(&last_word);
        if let Some(other) = self.equal_operand(argument) {
            return format!("{label} equal to {other}");
        }
        match &argument.value {
            Plain::Absent | Plain::Flag(false) => format!("no {label}"),
            Plain::Flag(true) => label.to_owned(),
            Plain::List(0) => format!("empty {label}"),
            Plain::List(1) => format!("one item in {label}"),
            Plain::List(length) if label.ends_with('s') => format!("{length} {label}"),
            Plain::List(length) => format!("{length} items in {label}"),
            Plain::Named { owner, name } if owner.is_empty() => name.clone(),
            Plain::Named { owner, name } => format!("the {name} {owner}"),
            Plain::Text(text) if text.is_empty() => format!("an empty {label}"),
            _ if is_other_identifier => format!("another {label}"),
            Plain::Number(number) => self
                .near_limit(label, *number)
                .unwrap_or_else(|| of_number(label, *number)),
            Plain::Text(text) => of_text(label, text, earlier),
        }
    }

    /// The label of another number in the mutated code that has the same value. A helper of the
    /// tests may have set that one.
    fn equal_operand(&self, argument: &Argument) -> Option<String> {
        if !matches!(argument.value, Plain::Number(_)) || !self.is_in_mutated_code(argument) {
            return None;
        }
        let mut operands = self.own.clone();
        for function in &self.setting.index.functions {
            if function.is_for_tests() && function.file.path == self.setting.file.path {
                let mut defaults = arguments::of(self.setting, function.body);
                defaults.retain(|default| self.own.iter().all(|own| own.label != default.label));
                operands.extend(defaults);
            }
        }
        let equal = operands.into_iter().find(|other| {
            other.label != argument.label
                && other.value == argument.value
                && self.is_in_mutated_code(other)
        });
        equal.map(|other| other.label)
    }

    /// The phrase for a number that is at a constant such as `MAX_SEATS`, or next to it.
    fn near_limit(&self, label: &str, number: f64) -> Option<String> {
        let mut files: Vec<_> = self
            .setting
            .index
            .functions
            .iter()
            .map(|function| function.file)
            .collect();
        files.dedup_by_key(|file| &file.path);
        for item in files.iter().flat_map(|file| &file.syntax.items) {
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
                let name = &constant.ident;
                match number - limit {
                    0.0 => return Some(name.to_string()),
                    1.0 => return Some(format!("more than {name}")),
                    -1.0 => return Some(format!("just under {name}")),
                    _ => {}
                }
            }
        }
        None
    }
}

fn of_number(label: &str, number: f64) -> String {
    let singular = label
        .strip_suffix('s')
        .filter(|rest| !rest.ends_with(['s', 'u']));
    match singular {
        Some(_) if number < 0.0 => format!("negative {label}"),
        None if number < 0.0 => format!("a negative {label}"),
        _ if number == 0.0 => format!("zero {label}"),
        _ if number.fract() != 0.0 => format!("a fractional {label}"),
        _ if number > f64::from(i32::MAX) => format!("a huge {label}"),
        Some(singular) if number == 1.0 => format!("one {singular}"),
        Some(_) => format!("{number} {label}"),
        None => format!("{label} {number}"),
    }
}

fn of_text(label: &str, text: &str, earlier: Option<&Plain>) -> String {
    let earlier = match earlier {
        Some(Plain::Text(earlier)) if earlier != text => Some(earlier.as_str()),
        _ => None,
    };
    let is_wordlike = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let is_quotable = text.len() <= LONGEST_QUOTED_TEXT
        && text.chars().all(is_wordlike)
        && text.starts_with(char::is_alphanumeric);
    match earlier {
        _ if text.trim().is_empty() => format!("a blank {label}"),
        _ if text.trim() != text => format!("a padded {label}"),
        _ if !text.is_ascii() => format!("a non ascii {label}"),
        Some(earlier) if earlier.eq_ignore_ascii_case(text) => format!("{label} in another case"),
        Some(earlier) if earlier.starts_with(text) => format!("a shorter {label}"),
        Some(earlier) if text.starts_with(earlier) && !is_quotable => format!("a longer {label}"),
        _ if is_quotable && text.to_lowercase().ends_with(label) => format!("the {text}"),
        _ if is_quotable => format!("{label} {text}"),
        Some(earlier) if text.len() < earlier.len() => format!("a shorter {label}"),
        Some(_) => format!("another {label}"),
        None => format!("{label} of {} characters", text.len()),
    }
}
