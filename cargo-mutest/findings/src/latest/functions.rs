//! Finds a mutant's function in one version of a file, and the mutant itself in the next version.

use mutest_engine::model::text::{Lines, Location};
use mutest_engine::os::files;
use mutest_engine::source::outline::Outline;
use mutest_engine::source::syntax;
use similar::{Algorithm, DiffOp};
use std::collections::HashMap;
use std::ops::Range;

/// The functions in one version of a file.
pub struct Functions<'a> {
    text: &'a str,
    lines: Lines<'a>,
    /// Each function comes before the functions inside it.
    all: Vec<Function>,
}

struct Function {
    /// Its path within the file, with the trait that it implements.
    identity: String,
    /// How many functions before it have the same identity, as under different `cfg` conditions.
    occurrence: usize,
    range: Range<usize>,
    digest: String,
}

/// What a mutant replaces, which decides whether the mutant outlives an edit of that code.
#[derive(Clone, Copy)]
pub enum Replaced {
    /// The body of a function. The mutant stays the same whatever the body holds.
    WholeBody,
    /// An expression, a statement or another part of a body. An edit of that part ends the mutant.
    Part,
}

impl Replaced {
    /// What the mutants of an operator family replace.
    pub fn by(operator: &str) -> Replaced {
        if operator == "body" {
            Replaced::WholeBody
        } else {
            Replaced::Part
        }
    }
}

impl<'a> Functions<'a> {
    /// Reads a file. The result is `None` if the text is not Rust, as in the middle of an edit.
    pub fn of(text: &'a str) -> Option<Functions<'a>> {
        let outline = Outline::of(text);
        if outline.error.is_some() {
            return None;
        }
        let mut occurrences: HashMap<String, usize> = HashMap::new();
        let mut all = Vec::new();
        for definition in outline.functions {
            let identity = definition.identity();
            let seen_before = occurrences.entry(identity.clone()).or_default();
            all.push(Function {
                identity,
                occurrence: *seen_before,
                digest: digest(&text[definition.range.clone()]),
                range: definition.range,
            });
            *seen_before += 1;
        }
        let lines = Lines::new(text);
        Some(Functions { text, lines, all })
    }

    /// The digest of the function around a mutant, or of the file if no function is around it.
    pub fn digest_at(&self, location: Location) -> String {
        match self.innermost_around(&self.lines.range(location)) {
            Some(function) => function.digest.clone(),
            None => digest(self.text),
        }
    }

    /// Where the code at `location` stands in `new`, unless that code was edited or removed.
    pub fn follow(
        &self,
        location: Location,
        new: &Functions<'_>,
        replaced: Replaced,
    ) -> Option<Location> {
        // The two versions of the function are compared, or else those of the whole file.
        let code = self.lines.range(location);
        let mut old_scope = 0..self.text.len();
        let mut new_scope = 0..new.text.len();
        if let Some(function) = self.innermost_around(&code) {
            old_scope = function.range.clone();
            new_scope = new.counterpart_of(function)?.range.clone();
        }

        let before = &self.text[old_scope.clone()];
        let after = &new.text[new_scope.clone()];
        let code = code.start - old_scope.start..code.end - old_scope.start;
        let moved = match replaced {
            _ if before == after => code,
            Replaced::Part => follow_part(before, code, after)?,
            Replaced::WholeBody => follow_body(before, code, after)?,
        };
        let in_file = new_scope.start + moved.start..new_scope.start + moved.end;
        Some(new.lines.location(&in_file))
    }

    fn innermost_around(&self, code: &Range<usize>) -> Option<&Function> {
        self.all
            .iter()
            .rfind(|function| function.range.start <= code.start && code.end <= function.range.end)
    }

    /// This version's function for one of another version.
    fn counterpart_of(&self, other: &Function) -> Option<&Function> {
        self.all.iter().find(|function| {
            function.identity == other.identity && function.occurrence == other.occurrence
        })
    }
}

/// Where a range of `before` stands in `after`, if it still holds the same code.
fn follow_part(before: &str, code: Range<usize>, after: &str) -> Option<Range<usize>> {
    let moved = follow_ends(before, &code, after)?;
    let is_unchanged = digest(after.get(moved.clone())?) == digest(&before[code]);
    is_unchanged.then_some(moved)
}

/// Where the contents of a function's body stand in `after`. They are found by their braces.
fn follow_body(before: &str, contents: Range<usize>, after: &str) -> Option<Range<usize>> {
    let open = before[..contents.start].rfind('{')?;
    let close = before.rfind('}')?;
    let braces = follow_ends(before, &(open..close + 1), after)?;
    let new_close = braces.end - 1;
    let inside = after.get(braces.start + 1..new_close)?;
    let start = new_close - inside.trim_start().len();
    Some(start..start + inside.trim().len())
}

/// The range in `after` from the first to the last word of `code`, if both words are still there.
fn follow_ends(before: &str, code: &Range<usize>, after: &str) -> Option<Range<usize>> {
    let diff = WordDiff::between(before, after);
    let first_byte = diff.follow(code.start)?;
    let last_byte = diff.follow(code.end.checked_sub(1)?)?;
    Some(first_byte..last_byte + 1)
}

/// The differences between two texts, word by word.
struct WordDiff {
    old_words: Vec<Range<usize>>,
    new_words: Vec<Range<usize>>,
    operations: Vec<DiffOp>,
}

impl WordDiff {
    fn between(old: &str, new: &str) -> WordDiff {
        let old_words = word_ranges(old);
        let new_words = word_ranges(new);
        let old_texts: Vec<&str> = old_words.iter().map(|word| &old[word.clone()]).collect();
        let new_texts: Vec<&str> = new_words.iter().map(|word| &new[word.clone()]).collect();
        WordDiff {
            operations: similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts),
            old_words,
            new_words,
        }
    }

    /// The offset in the new text of a byte of the old text, unless its word has changed.
    /// White space counts as the last byte of the word before it.
    fn follow(&self, offset: usize) -> Option<usize> {
        let words_begun = self.old_words.partition_point(|word| word.start <= offset);
        let index = words_begun.checked_sub(1)?;
        let unchanged = self.operations.iter().find(|operation| {
            matches!(operation, DiffOp::Equal { .. }) && operation.old_range().contains(&index)
        })?;
        let new_index = unchanged.new_range().start + (index - unchanged.old_range().start);

        let word = &self.old_words[index];
        let within_word = (offset - word.start).min(word.len() - 1);
        Some(self.new_words[new_index].start + within_word)
    }
}

/// The kinds of characters that join their neighbours of the same kind into one word.
#[derive(Clone, Copy, PartialEq)]
enum WordKind {
    NameOrNumber,
    Operator,
}

impl WordKind {
    fn of(letter: char) -> Option<WordKind> {
        if letter.is_alphanumeric() || letter == '_' {
            Some(WordKind::NameOrNumber)
        } else if "<>=!&|+-*/%^".contains(letter) {
            Some(WordKind::Operator)
        } else {
            None
        }
    }
}

/// The ranges of the names, numbers, operators and single punctuation marks in a text.
fn word_ranges(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut previous_kind = None;
    for (start, letter) in text.char_indices() {
        let end = start + letter.len_utf8();
        let kind = WordKind::of(letter);
        let continues_word = kind.is_some() && kind == previous_kind;
        if continues_word && let Some(word) = words.last_mut() {
            word.end = end;
        } else if !letter.is_whitespace() {
            words.push(start..end);
        }
        previous_kind = kind;
    }
    words
}

/// A digest that is equal for code that differs only in comments, spaces, line ends and the
/// trailing commas that a formatter adds.
pub fn digest(code: &str) -> String {
    // Doc comments are tokens, so they have to go before the code is split.
    let lines: Vec<&str> = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("///"))
        .collect();
    let code = lines.join("\n");
    let normalised = match syntax::tokenize(&code) {
        Ok(tokens) => tokens.to_string(),
        Err(_) => code,
    };
    let without_trailing_commas = normalised
        .replace(" , }", " }")
        .replace(" ,)", ")")
        .replace(" ,]", "]");
    files::digest(without_trailing_commas)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str =
        "fn other(a: u8) -> bool { a >= 18 }\nfn adult(age: u8) -> bool {\n    age >= 18\n}\n";

    /// Where the last `code` of the old text stands in `new_text`.
    fn follow(code: &str, new_text: &str, replaced: Replaced) -> Option<Location> {
        let old = Functions::of(OLD).unwrap();
        let new = Functions::of(new_text).unwrap();
        let start = OLD.rfind(code).unwrap();
        let location = old.lines.location(&(start..start + code.len()));
        old.follow(location, &new, replaced)
    }

    fn code_at(location: Location, text: &str) -> &str {
        &text[Lines::new(text).range(location)]
    }

    /// The line of `new_text` to which the last `code` of the old text has moved.
    fn new_line(code: &str, new_text: &str) -> Option<usize> {
        let moved = follow(code, new_text, Replaced::Part)?;
        assert_eq!(digest(code_at(moved, new_text)), digest(code));
        Some(moved.start.line)
    }

    #[test]
    fn a_mutant_moves_with_its_function_and_within_it() {
        let moved_down = format!("// é\r\n\r\n{}", OLD.replace('\n', "\r\n"));
        assert_eq!(new_line(">=", &moved_down), Some(5));

        let longer_body = OLD.replace("    age", "    let é = 1;\n    age");
        assert_eq!(new_line(">=", &longer_body), Some(4));

        let wrapped = OLD.replace("age >= 18", "age\n>=18");
        assert_eq!(new_line("age >= 18", &wrapped), Some(3));
    }

    #[test]
    fn a_mutant_whose_code_is_edited_or_removed_is_gone() {
        let is_gone = |code, old, new| new_line(code, &OLD.replace(old, new)).is_none();
        assert!(is_gone("18", "age >= 18", "age >= 180"));
        assert!(is_gone(">=", "age >=", "age >"));
        assert!(is_gone("age >= 18", "age >=", "age + 1 >="));
        assert!(is_gone(">=", "fn adult", "fn grown"));
    }

    #[test]
    fn a_body_is_followed_whatever_it_now_holds() {
        let text = OLD.replace("age >= 18", "21 < years");
        let moved = follow("age >= 18", &text, Replaced::WholeBody).unwrap();
        assert_eq!(code_at(moved, &text), "21 < years");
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
