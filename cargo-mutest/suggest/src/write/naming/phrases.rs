//! Puts one argument into words, such as `zero seats` or `an unknown country`.

use super::arguments::{Argument, Plain};

/// A longer text is described, and not quoted.
const LONGEST_QUOTED_TEXT: usize = 14;
/// A value for one of these only stands for someone or something, so its digits say nothing.
const IDENTIFIERS: [&str; 9] = [
    "id", "key", "tenant", "user", "owner", "account", "customer", "org", "uuid",
];
/// The last words of labels for a point in time.
const TIME_WORDS: [&str; 8] = [
    "now",
    "at",
    "time",
    "timestamp",
    "deadline",
    "expiry",
    "seen",
    "date",
];

/// What is known of an argument besides its value.
#[derive(Clone, Copy)]
pub struct History<'a> {
    /// The value that the parent test has in its place.
    pub earlier: Option<&'a Plain>,
    pub has_parent: bool,
    /// Whether the value is a text that the project's source has too.
    pub is_known: bool,
}

pub fn is_time(label: &str) -> bool {
    TIME_WORDS.contains(&last_word(label))
}

fn last_word(label: &str) -> &str {
    label.rsplit('_').next().unwrap_or_default()
}

pub fn of_argument(argument: &Argument, history: History<'_>) -> String {
    let label = match argument.label.as_str() {
        // A name such as `s` or `n` says no more than this.
        short if short.len() <= 1 => "input",
        label => label,
    };
    let is_changed = history
        .earlier
        .is_some_and(|earlier| *earlier != argument.value);
    match &argument.value {
        Plain::Absent | Plain::Flag(false) => format!("no {label}"),
        Plain::Flag(true) => label.to_owned(),
        Plain::List(0) => format!("empty {label}"),
        Plain::List(1) => format!("one item in {label}"),
        Plain::List(length) if is_count(label) => format!("{length} {label}"),
        Plain::List(length) => format!("{length} items in {label}"),
        Plain::Named { owner, name } if owner.is_empty() => name.clone(),
        Plain::Named { owner, name } if owner.ends_with("Error") => format!("the {name} error"),
        Plain::Named { owner, name } => format!("the {name} {owner}"),
        Plain::Text(text) if text.is_empty() => format!("an empty {label}"),
        _ if is_changed && IDENTIFIERS.contains(&last_word(label)) => format!("another {label}"),
        Plain::Number(number) => of_number(label, *number),
        Plain::Text(text) => of_text(label, text, history),
    }
}

/// The phrase for a number that is this much larger than another.
pub fn of_relation(label: &str, excess: f64, other: &str) -> String {
    let relation = match excess {
        0.0 => "equal to",
        ..0.0 if is_time(label) => "before",
        ..0.0 => "below",
        _ if is_time(label) => "after",
        _ => "above",
    };
    match excess.abs() {
        1.0 => format!("{label} just {relation} {other}"),
        // The time that has passed is mostly what a test is about.
        _ if relation == "after" && label == "now" => {
            format!("{label} {excess} {relation} {other}")
        }
        _ => format!("{label} {relation} {other}"),
    }
}

/// Whether a label begins or ends with a plural, as `days_used` and `failed_logins` do.
pub fn is_count(label: &str) -> bool {
    let is_plural = |word: &str| {
        word.strip_suffix('s')
            .is_some_and(|rest| rest.len() > 2 && !rest.ends_with(['s', 'u']))
    };
    let first_word = label.split('_').next().unwrap_or_default();
    !is_time(label) && (is_plural(first_word) || is_plural(last_word(label)))
}

fn of_number(label: &str, number: f64) -> String {
    let article = if is_count(label) { "" } else { "a " };
    match label.strip_suffix('s') {
        _ if number < 0.0 => format!("{article}negative {label}"),
        _ if number == 0.0 => format!("zero {label}"),
        _ if number.fract() != 0.0 => format!("{article}fractional {label}"),
        _ if Plain::Number(number).is_extreme() => format!("{article}huge {label}"),
        _ if !is_count(label) => format!("{label} {number}"),
        Some(singular) if number == 1.0 => format!("one {singular}"),
        _ => format!("{number} {label}"),
    }
}

fn of_text(label: &str, text: &str, history: History<'_>) -> String {
    let earlier = match history.earlier {
        Some(Plain::Text(earlier)) if earlier != text => Some(earlier.as_str()),
        _ => None,
    };
    if let Some(resource) = earlier.and_then(|earlier| changed_resource(earlier, text)) {
        return format!("another {resource}");
    }
    let is_wordlike = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let has_meaning = history.is_known
        || (text.starts_with(char::is_alphabetic)
            && text.ends_with(|letter: char| letter.is_ascii_digit()));
    let is_quotable =
        has_meaning && text.len() <= LONGEST_QUOTED_TEXT && text.chars().all(is_wordlike);
    let lowercase = text.to_lowercase();
    match earlier {
        _ if text.trim().is_empty() => format!("a blank {label}"),
        _ if text.trim() != text => format!("a padded {label}"),
        _ if !text.is_ascii() => format!("a non ascii {label}"),
        // The point of an added field is that it is there.
        None if history.has_parent && history.earlier.is_none() && history.is_known => {
            with_article(label)
        }
        Some(earlier) if earlier.eq_ignore_ascii_case(text) => format!("{label} in another case"),
        _ if is_quotable && lowercase.ends_with(label) => format!("the {lowercase}"),
        _ if is_quotable => format!("{label} {lowercase}"),
        Some(earlier) if earlier.starts_with(text) => format!("a truncated {label}"),
        Some(earlier) if text.starts_with(earlier) => {
            format!("{} with a suffix", with_article(label))
        }
        Some(earlier) if text.ends_with(earlier) => {
            format!("{} with a prefix", with_article(label))
        }
        _ if text.len() == 1 => format!("a one character {label}"),
        _ if history.has_parent => format!("an unknown {label}"),
        _ => format!("{} of {} characters", with_article(label), text.len()),
    }
}

/// What another id stands for in a path. From `/tenants/7` to `/tenants/8`, that is `tenant`.
fn changed_resource<'t>(earlier: &str, path: &'t str) -> Option<&'t str> {
    let pairs = path.split('/').zip(earlier.split('/'));
    let (last_equal, _) = pairs.take_while(|(new, old)| new == old).last()?;
    last_equal
        .strip_suffix('s')
        .filter(|_| path.starts_with('/'))
}

fn with_article(noun: &str) -> String {
    let article = if noun.starts_with(['a', 'e', 'i', 'o']) {
        "an"
    } else {
        "a"
    };
    format!("{article} {noun}")
}
