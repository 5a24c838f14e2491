//! Makes a value's `Debug` text fit for a report. Reports get shared, so words and strings are
//! shown only if they stand in the project's sources.

const LONGEST: usize = 70;
/// A longer run of digits, or of numbers in a row, may be a key.
const MOST_DIGITS: usize = 12;
const MOST_NUMBERS: usize = 6;
const STANDARD: [&str; 11] = [
    "Some", "None", "Ok", "Err", "true", "false", "Less", "Equal", "Greater", "NaN", "inf",
];

pub fn shown(value: &str, sources: &str) -> String {
    let (mut out, mut rest, mut numbers) = (String::new(), value, 0);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            _ if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        let is_number = token
            .trim_end_matches(['s', 'm', 'n', 'µ'])
            .parse::<u64>()
            .is_ok();
        numbers = if is_number {
            numbers + 1
        } else {
            numbers * usize::from(!is_word(first))
        };
        out += match first {
            _ if numbers > MOST_NUMBERS => return format!("{}…", value_head(&out)),
            '"' if !sources.contains(token.trim_matches('"')) => "\"…\"",
            _ if is_number && token.len() <= MOST_DIGITS => token,
            _ if is_word(first) && !STANDARD.contains(&token) && !sources.contains(token) => "…",
            _ => token,
        };
        rest = after;
    }
    out.char_indices()
        .nth(LONGEST)
        .map_or(out.clone(), |(cut, _)| format!("{}…", &out[..cut]))
}

/// What stands before the list that has just run on too long.
fn value_head(text: &str) -> &str {
    text.rfind('[').map_or("", |at| &text[..=at])
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let is_end = |letter: char| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = letter == '\\';
            letter == '"'
        }
    };
    text.find(is_end).map_or(text.len(), |at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::shown;

    #[test]
    fn only_what_the_sources_hold_is_shown() {
        let sources = "struct User { name: String, key: Key } \"alice\"";
        assert_eq!(
            shown("Some(User { name: \"alice\", key: 200.00 })", sources),
            "Some(User { name: \"alice\", key: 200.00 })"
        );
        assert_eq!(
            shown(r#"User { name: "hun\"ter2", key: Key(a9f3c1) }"#, sources),
            "User { name: \"…\", key: Key(…) }"
        );
        assert_eq!(
            shown("Key([104, 117, 110, 116, 101, 114, 50])", sources),
            "Key([…"
        );
        assert_eq!(shown("4111111111111111", sources), "…");
    }
}
