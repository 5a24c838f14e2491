//! Edits of the conditions in WHERE, ON and HAVING.

use super::statement::Statement;
use super::{Proposal, SqlChange};
use crate::source::strings::edit::{Piece, TextEdit};
use sqlparser::dialect::Precedence;
use sqlparser::tokenizer::Token;
use std::ops::Range;

pub fn proposals(statement: &Statement) -> Vec<Proposal> {
    let mut collector = Collector {
        statement,
        proposals: Vec::new(),
    };
    for index in statement.all() {
        if starts_conditions(statement, index) {
            collector.visit_list(index + 1, Logic::allowed_after(statement, index));
        }
    }
    collector.proposals
}

/// Whether the token is the keyword before a list of conditions that we may edit.
fn starts_conditions(statement: &Statement, index: usize) -> bool {
    if statement.has_words(index, "WHERE") {
        return !describes_index(statement, index);
    }
    if statement.has_words(index, "ON") {
        let is_other_clause =
            statement.is_one_of(index + 1, &["CONFLICT", "CONSTRAINT", "DUPLICATE"]);
        return !is_other_clause && !statement.follows_one_of(index, &["DISTINCT"]);
    }
    let starts_fragment = index == 0 && statement.is_one_of(index, &["AND", "OR"]);
    starts_fragment
        || statement.is_one_of(index, &["HAVING", "WHEN"]) && is_searched(statement, index)
}

/// `CASE WHEN a > 1` has conditions, but `CASE a WHEN 1` has values, and MERGE has neither.
fn is_searched(statement: &Statement, index: usize) -> bool {
    if !statement.has_words(index, "WHEN") {
        return true;
    }
    let inside_case = statement.query_around(index).start;
    statement.follows_one_of(inside_case, &["CASE"]) && statement.has_words(inside_case, "WHEN")
}

/// In `ON CONFLICT (email) WHERE active DO ..`, the condition must be that of an index.
fn describes_index(statement: &Statement, keyword: usize) -> bool {
    let condition = statement.expression(keyword + 1);
    condition.is_some_and(|condition| statement.has_words(condition.end, "DO"))
}

/// Which edits of a list's logic leave a statement that is valid and that ends.
#[derive(Clone, Copy, PartialEq)]
enum Logic {
    Free,
    /// No condition is neutralised, and AND and OR stay.
    Keep,
}

impl Logic {
    fn allowed_after(statement: &Statement, keyword: usize) -> Logic {
        let query = statement.query_around(keyword);
        // Without its condition a recursive query never ends, on a server that we cannot stop.
        let may_recurse = statement.has_words(0, "WITH RECURSIVE") && statement.depth(keyword) > 0;
        // PostgreSQL has a FULL JOIN only on an equality.
        let may_be_full_join =
            statement.has_words(keyword, "ON") && statement.contains_words(&query, "FULL");
        if may_recurse || may_be_full_join || statement.has_words(keyword, "WHEN") {
            Logic::Keep
        } else {
            Logic::Free
        }
    }
}

struct Collector<'a> {
    statement: &'a Statement,
    proposals: Vec<Proposal>,
}

impl Collector<'_> {
    /// Visits conditions that AND and OR join, from the first token of the first.
    fn visit_list(&mut self, start: usize, logic: Logic) {
        let statement = self.statement;
        let conditions = split(statement, start);
        // SQLite allows the MATCH of a full-text search only where an index can answer it.
        let has_match = conditions
            .iter()
            .any(|condition| statement.contains_words(condition, "MATCH"));
        for condition in &conditions {
            if logic != Logic::Keep && !statement.contains_words(condition, "MATCH") {
                self.neutralise(condition);
            }
            self.visit_condition(condition, logic);
        }
        if logic == Logic::Free && !has_match {
            for pair in conditions.windows(2) {
                self.swap_connective(&pair[0], &pair[1]);
            }
        }
    }

    fn visit_condition(&mut self, condition: &Range<usize>, logic: Logic) {
        let statement = self.statement;
        if let Some(start) = nested_list(statement, condition) {
            return self.visit_list(start, logic);
        }
        for index in statement.outermost(condition) {
            self.move_boundary(condition, index);
            self.swap_null_test(condition, index);
            self.narrow_between(condition, index);
        }
    }

    fn add(&mut self, change: SqlChange, subject: &Range<usize>, edit: TextEdit) {
        self.proposals.push(Proposal {
            edit,
            change,
            subject: subject.clone(),
        });
    }

    /// Gives the condition the value with which the rest of its list decides alone.
    fn neutralise(&mut self, condition: &Range<usize>) {
        let statement = self.statement;
        if !says_something(statement, condition) {
            return;
        }
        let is_beside = |word: &str| {
            statement.follows_one_of(condition.start, &[word])
                || statement.has_words(condition.end, word)
        };
        let (change, suffix) = if is_beside("OR") && !is_beside("AND") {
            (SqlChange::AlwaysFalse, " AND 1 = 0)")
        } else {
            (SqlChange::AlwaysTrue, " OR 1 = 1)")
        };
        let edit = TextEdit::wrap("(", statement.bytes(condition), &statement.cased(suffix));
        self.add(change, condition, edit);
    }

    fn swap_connective(&mut self, left: &Range<usize>, right: &Range<usize>) {
        let statement = self.statement;
        if !says_something(statement, left) || !says_something(statement, right) {
            return;
        }
        let (change, word) = if statement.has_words(left.end, "AND") {
            (SqlChange::AndToOr, "OR")
        } else {
            (SqlChange::OrToAnd, "AND")
        };
        let edit = TextEdit::replace(statement.bytes_of(left.end), statement.cased(word));
        self.add(change, &(left.start..right.end), edit);
    }

    fn move_boundary(&mut self, condition: &Range<usize>, index: usize) {
        let sign = match self.statement.token(index) {
            Token::Lt => "<=",
            Token::LtEq => "<",
            Token::Gt => ">=",
            Token::GtEq => ">",
            _ => return,
        };
        let edit = TextEdit::replace(self.statement.bytes_of(index), sign);
        self.add(SqlChange::Boundary, condition, edit);
    }

    fn swap_null_test(&mut self, condition: &Range<usize>, index: usize) {
        let statement = self.statement;
        let (tokens, opposite) = if statement.has_words(index, "IS NULL") {
            (index..index + 2, "IS NOT NULL")
        } else if statement.has_words(index, "IS NOT NULL") {
            (index..index + 3, "IS NULL")
        } else {
            return;
        };
        let edit = TextEdit::replace(statement.bytes(&tokens), statement.cased(opposite));
        self.add(SqlChange::NullTest, condition, edit);
    }

    /// `a BETWEEN 1 AND 9` becomes `(a > 1 AND a <= 9)` and `(a >= 1 AND a < 9)`.
    fn narrow_between(&mut self, condition: &Range<usize>, index: usize) {
        let statement = self.statement;
        let value = condition.start..index;
        let is_plain = statement.has_words(index, "BETWEEN")
            && !value.is_empty()
            && !statement.contains_words(&value, "NOT")
            && !statement.has_parameter(&value);
        let Some(low) = statement
            .operand(index + 1, Precedence::And)
            .filter(|_| is_plain)
        else {
            return;
        };
        let high = low.end + 1..condition.end;
        if high.is_empty() {
            return;
        }
        for (above, below) in [(" > ", " <= "), (" >= ", " < ")] {
            let replacement = vec![
                Piece::new("("),
                Piece::Kept(statement.bytes(&value)),
                Piece::new(above),
                Piece::Kept(statement.bytes(&low)),
                Piece::new(statement.cased(" AND ")),
                Piece::Kept(statement.bytes(&value)),
                Piece::new(below),
                Piece::Kept(statement.bytes(&high)),
                Piece::new(")"),
            ];
            let range = statement.bytes(condition);
            self.add(
                SqlChange::Boundary,
                condition,
                TextEdit { range, replacement },
            );
        }
    }
}

/// The conditions that AND and OR join, from `start` on.
fn split(statement: &Statement, mut start: usize) -> Vec<Range<usize>> {
    let mut conditions = Vec::new();
    while let Some(condition) = statement.operand(start, Precedence::And) {
        let end = condition.end;
        conditions.push(condition);
        if !statement.is_one_of(end, &["AND", "OR"]) {
            break;
        }
        start = end + 1;
    }
    conditions
}

/// For `(a OR b)` and `NOT (a OR b)`, the index of `a`.
fn nested_list(statement: &Statement, condition: &Range<usize>) -> Option<usize> {
    let open = condition.start + usize::from(statement.has_words(condition.start, "NOT"));
    let is_list = *statement.token(open) == Token::LParen
        && statement.closing(open) + 1 == condition.end
        && !statement.is_one_of(open + 1, &["SELECT", "WITH"]);
    is_list.then_some(open + 1)
}

/// False for `1 = 1` and `TRUE`, which only give a list its start, and for a bare placeholder,
/// whose text we do not know.
fn says_something(statement: &Statement, condition: &Range<usize>) -> bool {
    let is_fixed = |index: usize| {
        matches!(statement.token(index), Token::Number(..) | Token::Eq)
            || statement.is_one_of(index, &["TRUE", "FALSE"])
    };
    let is_placeholder =
        condition.len() == 1 && statement.has_placeholder(&statement.bytes(condition));
    !is_placeholder && !condition.clone().all(is_fixed)
}
