//! Finds a mutant's function in one version of a file, and the mutant itself in the next.

use mutest_engine::model::text::{Lines, Location};
use mutest_engine::os::files;
use mutest_engine::source::outline::Outline;
use similar::{Algorithm, DiffOp};
use std::collections::HashMap;
use std::ops::Range;

/// One version of a file.
pub struct Functions<'a> {
    text: &'a str,
    lines: Lines<'a>,
    /// Each comes before those inside it.
    all: Vec<Function>,
}

struct Function {
    /// Its path, its trait, and its place among namesakes.
    key: (String, usize),
    range: Range<usize>,
    digest: String,
}

impl<'a> Functions<'a> {
    /// Nothing, if the text is not Rust, as in the middle of an edit.
    pub fn of(text: &'a str) -> Option<Functions<'a>> {
        let outline = Outline::of(text);
        let mut seen: HashMap<String, usize> = HashMap::new();
        let all = outline.functions.into_iter().map(|function| {
            let name = format!(
                "{}{} {}",
                function.modules, function.name, function.implements
            );
            let times = seen
                .entry(name.clone())
                .and_modify(|times| *times += 1)
                .or_default();
            Function {
                key: (name, *times),
                digest: digest(&text[function.range.clone()]),
                range: function.range,
            }
        });
        outline.error.is_none().then(|| Functions {
            text,
            lines: Lines::new(text),
            all: all.collect(),
        })
    }

    fn around(&self, code: &Range<usize>) -> Option<&Function> {
        self.all
            .iter()
            .rfind(|function| function.range.start <= code.start && code.end <= function.range.end)
    }

    pub fn range(&self, location: Location) -> Range<usize> {
        self.lines.range(location)
    }

    /// Of the function around a mutant. Comments and layout do not count.
    pub fn digest_at(&self, location: Location) -> String {
        self.around(&self.range(location))
            .map_or_else(|| digest(self.text), |function| function.digest.clone())
    }

    /// Where the code at `location` stands in `new`, unless it was edited or removed.
    /// A whole body is the same mutant whatever it holds.
    pub fn follow(
        &self,
        location: Location,
        new: &Functions<'_>,
        is_body: bool,
    ) -> Option<Location> {
        let code = self.range(location);
        let (from, to) = match self.around(&code) {
            Some(old) => (
                old.range.clone(),
                new.all
                    .iter()
                    .find(|other| other.key == old.key)?
                    .range
                    .clone(),
            ),
            None => (0..self.text.len(), 0..new.text.len()),
        };
        let (before, after) = (&self.text[from.clone()], &new.text[to.clone()]);
        let within = code.start - from.start..code.end - from.start;
        let moved = match (before == after, is_body) {
            (true, _) => within,
            (false, false) => follow_words(before, &within, after).filter(|moved| {
                after.get(moved.clone()).map(digest) == Some(digest(&before[within]))
            })?,
            (false, true) => {
                let braces = before[..within.start].rfind('{')?..before.rfind('}')? + 1;
                let moved = follow_words(before, &braces, after)?;
                let inside = after.get(moved.start + 1..moved.end - 1)?;
                let start = moved.end - 1 - inside.trim_start().len();
                start..start + inside.trim().len()
            }
        };
        Some(
            new.lines
                .location(&(to.start + moved.start..to.start + moved.end)),
        )
    }
}

/// Where the first and last words of `code` have gone.
fn follow_words(before: &str, code: &Range<usize>, after: &str) -> Option<Range<usize>> {
    let ((old_starts, old), (new_starts, new)) = (words(before), words(after));
    let changes = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let follow = |offset: usize| {
        let word = old_starts
            .partition_point(|&start| start <= offset)
            .checked_sub(1)?;
        changes.iter().find_map(|change| match *change {
            DiffOp::Equal {
                old_index,
                new_index,
                len,
            } if (old_index..old_index + len).contains(&word) => Some(
                new_starts[word - old_index + new_index]
                    + (offset - old_starts[word]).min(old[word].len() - 1),
            ),
            _ => None,
        })
    };
    Some(follow(code.start)?..follow(code.end.checked_sub(1)?)? + 1)
}

/// Names, numbers, operators and single marks, with the offset of each.
fn words(text: &str) -> (Vec<usize>, Vec<&str>) {
    let class = |letter: char| match letter {
        _ if letter.is_alphanumeric() || letter == '_' => Some(true),
        _ => "<>=!&|+-*/%^".contains(letter).then_some(false),
    };
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut previous = None;
    for (at, letter) in text.char_indices() {
        match ranges.last_mut() {
            Some(last) if previous.is_some() && previous == class(letter) => {
                last.end = at + letter.len_utf8()
            }
            _ if letter.is_whitespace() => {}
            _ => ranges.push(at..at + letter.len_utf8()),
        }
        previous = class(letter);
    }
    ranges
        .into_iter()
        .map(|range| (range.start, &text[range]))
        .unzip()
}

/// Equal for code that differs only in comments, spaces, line ends and the commas that a formatter adds.
pub fn digest(code: &str) -> String {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("///"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let tokens = code
        .parse::<proc_macro2::TokenStream>()
        .map_or(code, |tokens| tokens.to_string());
    proc_macro2::extra::invalidate_current_thread_spans();
    files::digest(
        tokens
            .replace(" , }", " }")
            .replace(" ,)", ")")
            .replace(" ,]", "]"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str =
        "fn other(a: u8) -> bool { a >= 18 }\nfn adult(age: u8) -> bool {\n    age >= 18\n}\n";

    /// The line of `new` to which the last `code` of the old text has moved.
    fn follow(code: &str, new: &str) -> Option<usize> {
        let (old, new) = (Functions::of(OLD).unwrap(), Functions::of(new).unwrap());
        let start = OLD.rfind(code).unwrap();
        let moved = old.follow(
            old.lines.location(&(start..start + code.len())),
            &new,
            false,
        )?;
        assert_eq!(digest(&new.text[new.range(moved)]), digest(code));
        Some(moved.start.line)
    }

    #[test]
    fn a_mutant_moves_with_its_function_and_within_it() {
        assert_eq!(
            follow(">=", &format!("// é\r\n\r\n{}", OLD.replace('\n', "\r\n"))),
            Some(5)
        );
        assert_eq!(
            follow(">=", &OLD.replace("    age", "    let é = 1;\n    age")),
            Some(4)
        );
        assert_eq!(
            follow("age >= 18", &OLD.replace("age >= 18", "age\n>=18")),
            Some(3)
        );
    }

    #[test]
    fn a_mutant_whose_code_is_edited_or_removed_is_gone() {
        assert_eq!(follow("18", &OLD.replace("age >= 18", "age >= 180")), None);
        assert_eq!(follow(">=", &OLD.replace("age >=", "age >")), None);
        assert_eq!(
            follow("age >= 18", &OLD.replace("age >=", "age + 1 >=")),
            None
        );
        assert_eq!(follow(">=", &OLD.replace("fn adult", "fn grown")), None);
    }

    #[test]
    fn a_body_is_followed_whatever_it_now_holds() {
        let text = OLD.replace("age >= 18", "21 < years");
        let (old, new) = (Functions::of(OLD).unwrap(), Functions::of(&text).unwrap());
        let start = OLD.rfind("age").unwrap();
        let moved = old
            .follow(
                old.lines.location(&(start..start + "age >= 18".len())),
                &new,
                true,
            )
            .unwrap();
        assert_eq!(&text[new.range(moved)], "21 < years");
    }

    #[test]
    fn comments_and_layout_leave_the_digest_alone() {
        let plain = digest("fn f() { g(1, [2], S { a }) }");
        assert_eq!(
            digest("/// Docs.\nfn f() {\r\n g(\n1, // one\n [2,], S { a, },\n) }"),
            plain
        );
        assert_ne!(digest("fn f() { g(1, [3], S { a }) }"), plain);
        assert_ne!(digest("\"a b\""), digest("\"a  b\""));
    }
}
