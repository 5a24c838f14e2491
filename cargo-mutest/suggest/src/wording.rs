//! The name of a suggested test, and its layout.

use super::sources::File;
use super::template::Hole;
use super::vary::{alternatives, flatten};
use heck::ToSnakeCase;
use mutest_protocol::search::Input;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const MOST_VALUES: usize = 3;
const LONGEST_STEPS: usize = 100;
const LONGEST_WORD: usize = 20;

pub fn one_line(code: &str) -> String {
    let lines: Vec<&str> = code
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    lines
        .join(" ")
        .replace("( ", "(")
        .replace(", )", ")")
        .replace(") .", ").")
}

/// The claim, after the steps that lead to it if those are short.
pub fn question(body: &str, assertion_lines: usize, claim: &str) -> String {
    let steps = body
        .lines()
        .take(body.lines().count().saturating_sub(assertion_lines));
    let steps = steps.filter(|line| !line.starts_with("use ") && !line.starts_with("extern "));
    match one_line(&steps.collect::<Vec<_>>().join("\n")) {
        steps if steps.is_empty() => format!("{claim}. Is that right?"),
        steps if steps.len() <= LONGEST_STEPS => {
            format!("After `{steps}`, {claim}. Is that right?")
        }
        _ => format!("After the test's other steps, {claim}. Is that right?"),
    }
}

/// Part of an identifier that stands for a value.
fn word(value: &str) -> String {
    let signed = if value.parse::<f64>().is_ok() {
        value.trim_end_matches(".0").replace('-', "minus ")
    } else {
        value.to_owned()
    };
    let words = signed
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), " ")
        .to_snake_case();
    let mut kept = String::new();
    for word in words.split('_').filter(|word| word.len() <= LONGEST_WORD) {
        if kept.len() + word.len() > LONGEST_WORD {
            break;
        }
        kept += &format!("{}{word}", if kept.is_empty() { "" } else { "_" });
    }
    match () {
        () if !kept.is_empty() => kept,
        () if ["", "\"\"", "[]"].contains(&value) => "empty".to_owned(),
        () if value.trim().is_empty() => "blank".to_owned(),
        () if value.is_ascii() => "symbols".to_owned(),
        () => "unicode".to_owned(),
    }
}

/// The function, the values that make the case, and the result: `is_adult_18_is_true`.
pub fn name(
    function: &str,
    holes: &[Hole],
    inputs: &[Input],
    example: &[Input],
    result: Option<&str>,
) -> String {
    let value = |(_, hole, input): &(_, &Hole, &Input)| match input {
        Input::Integer(value) => Some(value.to_string()),
        Input::Float(value) => Some(value.to_string()),
        Input::Text(text) => Some(text.clone()),
        Input::Bytes(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
        Input::Char(letter) => Some(letter.to_string()),
        Input::Choice(index, inner) if inner.is_empty() => alternatives(hole)[*index]
            .plain(inner)
            .rsplit("::")
            .next()
            .map(str::to_owned),
        Input::List(items)
            if items.is_empty()
                && !matches!(hole, Hole::List(super::template::Brackets::Statements, _)) =>
        {
            Some(String::new())
        }
        _ => None,
    };
    let mut values: Vec<String> = flatten(holes, inputs).iter().filter_map(value).collect();
    if values.len() > MOST_VALUES {
        let old: Vec<String> = flatten(holes, example).iter().filter_map(value).collect();
        values.sort_by_key(|value| old.contains(value));
    }
    let function = function.replace("r#", "").to_snake_case();
    let values = values.iter().take(MOST_VALUES).map(|value| word(value));
    let result = result.map_or("passes".to_owned(), |text| {
        let head = text
            .split(['{', ','])
            .next()
            .filter(|head| !head.is_empty())
            .unwrap_or(text);
        format!("is_{}", word(head))
    });
    [function]
        .into_iter()
        .chain(values)
        .chain([result])
        .collect::<Vec<_>>()
        .join("_")
}

/// As the project's rustfmt would have a test that is `depth` modules deep. Without rustfmt, it is only indented.
pub fn formatted(root: &Path, file: &File, depth: usize, head: &str, body: &str) -> String {
    let lines: String = body
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .map(|line| format!("    {line}\n"))
        .collect();
    let plain = format!("{head} {{\n{lines}}}");
    let rustfmt = || {
        let mut command = Command::new(std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into()));
        command
            .args(["--edition", &file.target.edition])
            .current_dir(root.join(&file.path).parent()?);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let nested = format!(
            "{}{plain}\n{}",
            "mod m {\n".repeat(depth),
            "}\n".repeat(depth)
        );
        child.stdin.take()?.write_all(nested.as_bytes()).ok()?;
        let output = child
            .wait_with_output()
            .ok()
            .filter(|output| output.status.success())?;
        let text = String::from_utf8(output.stdout).ok()?;
        let lines: Vec<&str> = text.lines().collect();
        let lines = lines.get(depth..lines.len().checked_sub(depth)?)?;
        let indent = &lines.first()?[..lines[0].find('#')?];
        Some(
            lines
                .iter()
                .map(|line| line.strip_prefix(indent).unwrap_or(line))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    };
    rustfmt().unwrap_or(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_the_case_and_is_an_identifier() {
        let holes = [Hole::Integer(String::new()), Hole::Text, Hole::Text];
        let inputs = [
            Input::Integer(-5),
            Input::Text("1.0-RC\"".into()),
            Input::Text("é".into()),
        ];
        let name = name(
            "Cart::total",
            &holes,
            &inputs,
            &inputs,
            Some("Err(TooLate { by: 3 })"),
        );
        assert_eq!(name, "cart_total_minus_5_1_0_rc_unicode_is_err_too_late");
    }
}
