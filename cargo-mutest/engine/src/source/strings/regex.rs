//! The `regex` family: edits of a pattern for `regex`, `regex-lite` or `fancy-regex`.
//!
//! Each mutant is a valid pattern with the same capture groups. For `^[0-9]{2}$` they are
//! `[0-9]{2}$`, `^.{2}$`, `^[0-9]{1,2}$`, `^[0-9]{2,3}$` and `^[0-9]{2}`.

use super::edit::{TextEdit, overlap};
use crate::model::string_change::RegexChange;
use regex_syntax::ast::{self, AssertionKind, Ast, Flag, FlagsItemKind};
use regex_syntax::ast::{ErrorKind, RepetitionKind, RepetitionRange};
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::TranslatorBuilder;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct RegexMutant {
    pub edit: TextEdit,
    pub change: RegexChange,
    /// The part of the pattern that the advice names, such as the repeated item with its count.
    pub subject: Range<usize>,
}

/// The mutants of a pattern, in the order of their places. `None` if it does not parse.
///
/// `placeholders` are the parts that `format!` fills in. No edit touches them.
pub fn mutants(pattern: &str, placeholders: &[Range<usize>]) -> Option<Vec<RegexMutant>> {
    let masked = MaskedPattern::new(pattern, placeholders)?;
    let meaning = meaning_of(&masked.text)?;
    let mut collector = Collector {
        pattern: &masked,
        mutants: Vec::new(),
    };
    collector.visit(&masked.ast);
    let mut mutants = collector.mutants;
    mutants.retain(|mutant| !masked.is_hidden(&mutant.edit.range));
    mutants.extend(ignore_case(pattern, &masked));
    mutants.retain(|mutant| {
        let mutated = meaning_of(&mutant.edit.apply(&masked.text));
        mutated.is_some_and(|mutated| mutated != meaning && has_same_groups(&mutated, &meaning))
    });
    mutants.sort_by_key(|mutant| mutant.edit.range.start);
    Some(mutants)
}

/// A pattern in which what `regex-syntax` cannot read is overwritten, at the same length.
struct MaskedPattern {
    text: String,
    ast: Ast,
    /// The overwritten parts.
    hidden: Vec<Range<usize>>,
}

impl MaskedPattern {
    fn new(pattern: &str, placeholders: &[Range<usize>]) -> Option<MaskedPattern> {
        let mut text = pattern.to_owned();
        let mut hidden = placeholders.to_vec();
        for placeholder in placeholders {
            // A number is valid both as text and as the count of a repetition.
            let number = format!("{:0>1$}", 1, placeholder.len());
            text.replace_range(placeholder.clone(), &number);
        }
        loop {
            let error = match ast::parse::Parser::new().parse(&text) {
                Ok(ast) => return Some(MaskedPattern { text, ast, hidden }),
                Err(error) => error,
            };
            let range = range_of(error.span());
            // These two are what `fancy-regex` adds. `(?<=` becomes `(?:_`, and `\1` becomes `__`.
            let filler = match error.kind() {
                ErrorKind::UnsupportedLookAround => format!("{:_<1$}", "(?:", range.len()),
                ErrorKind::UnsupportedBackreference => "_".repeat(range.len()),
                _ => return None,
            };
            text.replace_range(range.clone(), &filler);
            hidden.push(range);
        }
    }

    fn is_hidden(&self, range: &Range<usize>) -> bool {
        self.hidden.iter().any(|hidden| overlap(hidden, range))
    }

    /// A look-behind must keep its fixed length, so nothing in it is edited.
    fn is_look_behind(&self, group: &ast::Group) -> bool {
        let start = group.span.start.offset;
        self.hidden.contains(&(start..start + "(?<=".len()))
    }
}

struct Collector<'a> {
    pattern: &'a MaskedPattern,
    mutants: Vec<RegexMutant>,
}

impl Collector<'_> {
    fn visit(&mut self, ast: &Ast) {
        let range = range_of(ast.span());
        match ast {
            Ast::Assertion(assertion) => self.drop_assertion(assertion),
            Ast::ClassBracketed(_) | Ast::ClassPerl(_) | Ast::ClassUnicode(_) => {
                self.allow_any_character(range)
            }
            Ast::Literal(literal) if literal.c == '.' => self.allow_any_character(range),
            Ast::Repetition(repetition) => {
                self.visit(&repetition.ast);
                self.loosen_repetition(repetition);
            }
            Ast::Flags(set) => self.drop_flags(&set.flags, TextEdit::delete(range)),
            Ast::Group(group) if self.pattern.is_look_behind(group) => {}
            Ast::Group(group) => {
                if let Some(flags) = group.flags() {
                    self.drop_flags(flags, TextEdit::delete(range_of(&flags.span)));
                }
                self.visit(&group.ast);
            }
            Ast::Alternation(alternation) => self.visit_alternatives(&alternation.asts),
            Ast::Concat(sequence) => self.visit_sequence(&sequence.asts),
            Ast::Empty(_) | Ast::Dot(_) | Ast::Literal(_) => {}
        }
    }

    fn add(&mut self, change: RegexChange, subject: Range<usize>, edit: TextEdit) {
        self.mutants.push(RegexMutant {
            edit,
            change,
            subject,
        });
    }

    /// An anchor beside `.*`, as in `^.*` or `.*$`, restricts nothing on one line, and is left.
    fn visit_sequence(&mut self, items: &[Ast]) {
        for (index, item) in items.iter().enumerate() {
            let neighbours = &items[index.saturating_sub(1)..items.len().min(index + 2)];
            if !matches!(item, Ast::Assertion(_)) || !neighbours.iter().any(matches_anything) {
                self.visit(item);
            }
        }
    }

    fn visit_alternatives(&mut self, alternatives: &[Ast]) {
        for (index, alternative) in alternatives.iter().enumerate() {
            let range = range_of(alternative.span());
            let with_bar = if index == 0 {
                range.start..range.end + 1
            } else {
                range.start - 1..range.end
            };
            if !range.is_empty() {
                let edit = TextEdit::delete(with_bar);
                self.add(RegexChange::DropAlternative, range, edit);
            }
            self.visit(alternative);
        }
    }

    fn drop_assertion(&mut self, assertion: &ast::Assertion) {
        let change = match assertion.kind {
            AssertionKind::StartLine | AssertionKind::StartText => RegexChange::DropStartAnchor,
            AssertionKind::EndLine | AssertionKind::EndText => RegexChange::DropEndAnchor,
            _ => RegexChange::DropWordBoundary,
        };
        let range = range_of(&assertion.span);
        self.add(change, range.clone(), TextEdit::delete(range));
    }

    fn allow_any_character(&mut self, range: Range<usize>) {
        let edit = TextEdit::replace(range.clone(), ".");
        self.add(RegexChange::AllowAnyCharacter, range, edit);
    }

    /// Moves each bound outwards by one. `?` and `*` are left, as they state no rule to test.
    fn loosen_repetition(&mut self, repetition: &ast::Repetition) {
        let (least, most) = match repetition.op.kind {
            RepetitionKind::ZeroOrOne | RepetitionKind::ZeroOrMore => return,
            RepetitionKind::OneOrMore => (1, None),
            RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, Some(count)),
            RepetitionKind::Range(RepetitionRange::AtLeast(least)) => (least, None),
            RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, Some(most)),
        };
        let subject = range_of(&repetition.span);
        let laziness = if repetition.greedy { "" } else { "?" };
        let edit = |operator: String| {
            TextEdit::replace(range_of(&repetition.op.span), operator + laziness)
        };
        if let Some(fewer) = least.checked_sub(1) {
            let operator = match most {
                Some(most) => format!("{{{fewer},{most}}}"),
                None if fewer == 0 => "*".to_owned(),
                None => format!("{{{fewer},}}"),
            };
            self.add(
                RegexChange::AllowFewer(fewer),
                subject.clone(),
                edit(operator),
            );
        }
        if let Some(more) = most.and_then(|most| most.checked_add(1)) {
            let operator = format!("{{{least},{more}}}");
            self.add(RegexChange::AllowMore(more), subject, edit(operator));
        }
    }

    /// `drop_all` is the edit for a flag that stands alone, since `(?)` is no pattern.
    fn drop_flags(&mut self, flags: &ast::Flags, drop_all: TextEdit) {
        for item in &flags.items {
            let changes_matches = matches!(
                item.kind,
                FlagsItemKind::Flag(
                    Flag::CaseInsensitive | Flag::MultiLine | Flag::DotMatchesNewLine
                )
            );
            if !changes_matches {
                continue;
            }
            let range = range_of(&item.span);
            let edit = if flags.items.len() == 1 {
                drop_all.clone()
            } else {
                TextEdit::delete(range.clone())
            };
            self.add(RegexChange::DropFlag, range, edit);
        }
    }
}

/// Puts `(?i)` first. An edit needs a place in the source, so it includes the first character.
fn ignore_case(pattern: &str, masked: &MaskedPattern) -> Option<RegexMutant> {
    let first = 0..pattern.chars().next()?.len_utf8();
    if masked.is_hidden(&first) || !names_one_case(&masked.ast, &masked.text) {
        return None;
    }
    Some(RegexMutant {
        edit: TextEdit::wrap("(?i)", first, ""),
        change: RegexChange::IgnoreCase,
        subject: 0..pattern.len(),
    })
}

/// Whether the pattern has a letter, or a class such as `[A-Z]` that lacks the other case.
/// `[a-zA-Z]` does not count, though ignoring case adds the Kelvin sign to it.
fn names_one_case(ast: &Ast, pattern: &str) -> bool {
    match ast {
        Ast::Literal(literal) => literal.c.is_lowercase() || literal.c.is_uppercase(),
        Ast::ClassBracketed(class) => {
            let class = &pattern[range_of(&class.span)];
            meaning_of(&format!("(?-u){class}")) != meaning_of(&format!("(?i-u){class}"))
        }
        Ast::Repetition(repetition) => names_one_case(&repetition.ast, pattern),
        Ast::Group(group) => names_one_case(&group.ast, pattern),
        Ast::Alternation(list) => list.asts.iter().any(|ast| names_one_case(ast, pattern)),
        Ast::Concat(list) => list.asts.iter().any(|ast| names_one_case(ast, pattern)),
        _ => false,
    }
}

/// Whether this is `.*`, perhaps in a group.
fn matches_anything(ast: &Ast) -> bool {
    match ast {
        Ast::Group(group) => matches_anything(&group.ast),
        Ast::Repetition(repetition) => {
            repetition.op.kind == RepetitionKind::ZeroOrMore
                && repetition.greedy
                && matches!(*repetition.ast, Ast::Dot(_))
        }
        _ => false,
    }
}

/// The pattern without its spelling, so that an edit which changes nothing can be left out.
fn meaning_of(pattern: &str) -> Option<Hir> {
    let ast = ast::parse::Parser::new().parse(pattern).ok()?;
    // The pattern may be for `regex::bytes`, which allows matches that are not UTF-8.
    let mut translator = TranslatorBuilder::new().utf8(false).build();
    translator.translate(pattern, &ast).ok()
}

/// Code that reads a group which is gone would panic, and so any test would kill the mutant.
fn has_same_groups(one: &Hir, other: &Hir) -> bool {
    one.properties().explicit_captures_len() == other.properties().explicit_captures_len()
}

fn range_of(span: &ast::Span) -> Range<usize> {
    span.start.offset..span.end.offset
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutated(pattern: &str) -> Vec<String> {
        let mutants = mutants(pattern, &[]).unwrap();
        mutants
            .iter()
            .map(|mutant| mutant.edit.apply(pattern))
            .collect()
    }

    #[test]
    fn anchors_classes_and_counts_are_loosened() {
        assert_eq!(
            mutated("^[0-9]{2}$"),
            [
                "[0-9]{2}$",
                "^.{2}$",
                "^[0-9]{1,2}$",
                "^[0-9]{2,3}$",
                "^[0-9]{2}"
            ]
        );
        assert_eq!(
            mutated(r"\b1+?\.2{3,}"),
            [
                r"1+?\.2{3,}",
                r"\b1*?\.2{3,}",
                r"\b1+?.2{3,}",
                r"\b1+?\.2{2,}"
            ]
        );
    }

    #[test]
    fn an_alternative_is_dropped_unless_it_holds_a_group() {
        assert_eq!(mutated("1|2|(3)"), ["2|(3)", "1|(3)"]);
    }

    #[test]
    fn a_flag_is_dropped_or_case_is_ignored() {
        assert_eq!(mutated("(?i)a"), ["a"]);
        assert_eq!(mutated("(?is:a.)"), ["(?s:a.)", "(?i:a.)"]);
        assert_eq!(mutated("é"), ["(?i)é"]);
        assert_eq!(mutated("[A-F]"), [".", "(?i)[A-F]"]);
        assert_eq!(mutated("[a-zA-Z]"), ["."]);
    }

    #[test]
    fn what_restricts_nothing_is_left() {
        assert_eq!(mutated("^(.*)1?2*.*$"), [""; 0]);
        assert_eq!(mutated("(?m)1"), [""; 0]);
    }

    #[test]
    fn a_look_behind_and_a_backreference_stay_as_written() {
        assert_eq!(mutated(r"(?<=\d{2})(1)\1(?!\d)"), [r"(?<=\d{2})(1)\1(?!.)"]);
    }

    #[test]
    fn a_placeholder_stays_and_a_broken_pattern_has_no_mutants() {
        let found = mutants("^(?:{}|1)", std::slice::from_ref(&(4..6))).unwrap();
        let texts: Vec<String> = found
            .iter()
            .map(|mutant| mutant.edit.apply("^(?:{}|1)"))
            .collect();
        assert_eq!(texts, ["(?:{}|1)", "^(?:{})"]);
        assert_eq!(mutants("(a", &[]), None);
    }
}
