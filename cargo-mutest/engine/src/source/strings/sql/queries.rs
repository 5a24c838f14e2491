//! Edits of the clauses that order, join and count a query's rows.

use super::statement::Statement;
use super::{Dialect, Proposal, SqlChange};
use crate::source::strings::edit::TextEdit;
use sqlparser::tokenizer::Token;
use std::ops::Range;

pub fn proposals(statement: &Statement) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for index in statement.find_words("ORDER BY") {
        proposals.extend(change_sort_keys(statement, index));
    }
    for index in statement.all() {
        proposals.extend(drop_distinct(statement, index));
        proposals.extend(change_row_count(statement, index));
        proposals.extend(swap_join(statement, index));
    }
    proposals
}

/// One key of an ORDER BY.
struct SortKey {
    expression: Range<usize>,
    /// The index of its ASC or DESC.
    direction: Option<usize>,
    /// The index after the whole key.
    end: usize,
}

fn sort_keys(statement: &Statement, mut start: usize) -> Vec<SortKey> {
    let mut keys = Vec::new();
    while let Some(expression) = statement.expression(start) {
        let has_direction = statement.is_one_of(expression.end, &["ASC", "DESC"]);
        let direction = has_direction.then_some(expression.end);
        let mut end = expression.end + usize::from(has_direction);
        if statement.has_words(end, "NULLS") {
            end += 2;
        }
        keys.push(SortKey {
            expression,
            direction,
            end,
        });
        if *statement.token(end) != Token::Comma {
            break;
        }
        start = end + 1;
    }
    keys
}

/// Flips each key, and drops each but the last. Without its last key an order is unspecified, so
/// no test could be relied on to kill that mutant.
fn change_sort_keys(statement: &Statement, order_by: usize) -> Vec<Proposal> {
    let keys = sort_keys(statement, order_by + 2);
    // PostgreSQL wants the first keys to be those of DISTINCT ON.
    let are_keys_needed =
        statement.contains_words(&statement.query_around(order_by), "DISTINCT ON");
    let mut proposals = Vec::new();
    for (position, key) in keys.iter().enumerate() {
        let subject = key.expression.start..key.end;
        // A placeholder may hold a direction of its own.
        if statement.has_placeholder(&statement.bytes_with_space(&subject)) {
            continue;
        }
        proposals.push(Proposal {
            edit: flip(statement, key),
            change: SqlChange::FlipSortKey,
            subject: subject.clone(),
        });
        if position + 1 < keys.len() && !are_keys_needed && !statement.has_parameter(&subject) {
            let with_comma = subject.start..key.end + 1;
            proposals.push(Proposal {
                edit: TextEdit::delete(statement.bytes_with_space(&with_comma)),
                change: SqlChange::DropSortKey,
                subject,
            });
        }
    }
    proposals
}

fn flip(statement: &Statement, key: &SortKey) -> TextEdit {
    let Some(direction) = key.direction else {
        return TextEdit::wrap(
            "",
            statement.bytes(&key.expression),
            &statement.cased(" DESC"),
        );
    };
    let opposite = if statement.has_words(direction, "ASC") {
        "DESC"
    } else {
        "ASC"
    };
    TextEdit::replace(statement.bytes_of(direction), statement.cased(opposite))
}

/// Covers `SELECT DISTINCT`, `SELECT DISTINCT ON (..)` and `COUNT(DISTINCT ..)`.
fn drop_distinct(statement: &Statement, index: usize) -> Option<Proposal> {
    let is_placed = statement.follows_one_of(index, &["SELECT"])
        || *statement.token_before(index) == Token::LParen;
    if !statement.has_words(index, "DISTINCT") || !is_placed {
        return None;
    }
    let mut subject = index..index + 1;
    if statement.has_words(index + 1, "ON") {
        subject.end = statement.closing(index + 2) + 1;
    }
    (!statement.has_parameter(&subject)).then(|| Proposal {
        edit: TextEdit::delete(statement.bytes_with_space(&subject)),
        change: SqlChange::DropDistinct,
        subject,
    })
}

/// Covers `LIMIT n`, `LIMIT offset, n`, `FETCH FIRST n ROWS` and `OFFSET n`.
fn change_row_count(statement: &Statement, index: usize) -> Vec<Proposal> {
    let count_start = if statement.is_one_of(index, &["LIMIT", "OFFSET"]) {
        index + 1
    } else if statement.is_one_of(index, &["FETCH FIRST", "FETCH NEXT"]) {
        index + 2
    } else {
        return Vec::new();
    };
    let Some(first) = statement.expression(count_start) else {
        return Vec::new();
    };
    let has_second =
        statement.has_words(index, "LIMIT") && *statement.token(first.end) == Token::Comma;
    let mut proposals = Vec::new();
    if has_second || statement.has_words(index, "OFFSET") {
        proposals.extend(change_count(statement, index, &first, SqlChange::Offset));
    } else if !limits_to_one_row(statement, index, &first) {
        proposals.extend(change_count(statement, index, &first, SqlChange::Limit));
    }
    if has_second && let Some(second) = statement.expression(first.end + 1) {
        proposals.extend(change_count(statement, index, &second, SqlChange::Limit));
    }
    proposals
}

/// Code reads only the first row of `LIMIT 1`, so a second would change nothing. The exception is
/// `IN (SELECT .. LIMIT 1)`, with which a queue takes one job.
fn limits_to_one_row(statement: &Statement, keyword: usize, count: &Range<usize>) -> bool {
    let parenthesis = statement.query_around(keyword).start.saturating_sub(1);
    &statement.text[statement.bytes(count)] == "1"
        && !statement.follows_one_of(parenthesis, &["IN"])
}

fn change_count(
    statement: &Statement,
    keyword: usize,
    count: &Range<usize>,
    change: SqlChange,
) -> Option<Proposal> {
    let bytes = statement.bytes(count);
    let edit = match statement.text[bytes.clone()].parse::<u32>() {
        Ok(number) => TextEdit::replace(bytes, (u64::from(number) + 1).to_string()),
        Err(_) if takes_arithmetic(statement, keyword, count) => {
            let (operator, number) = if change == SqlChange::Limit {
                ("+", 1)
            } else {
                ("*", 0)
            };
            // Beside a plain number, PostgreSQL would expect 32 bits for the parameter, not 64.
            let suffix = if statement.may_be(Dialect::Postgres) {
                format!(" {operator} CAST({number} AS BIGINT)")
            } else {
                format!(" {operator} {number}")
            };
            TextEdit::wrap("", bytes, &statement.cased(&suffix))
        }
        Err(_) => return None,
    };
    Some(Proposal {
        edit,
        change,
        subject: keyword..count.end,
    })
}

/// MySQL takes only a number or a parameter as a count, and so does FETCH.
fn takes_arithmetic(statement: &Statement, keyword: usize, count: &Range<usize>) -> bool {
    // A named parameter, such as `:limit`, has two tokens.
    let is_one_parameter = count.len() <= 2 && statement.has_parameter(count);
    is_one_parameter && !statement.may_be(Dialect::MySql) && !statement.has_words(keyword, "FETCH")
}

fn swap_join(statement: &Statement, index: usize) -> Option<Proposal> {
    if !statement.has_words(index, "JOIN") {
        return None;
    }
    let mut start = index;
    while statement.follows_one_of(
        start,
        &[
            "INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS", "NATURAL",
        ],
    ) {
        start -= 1;
    }
    let join = Join::at(statement, index)?;
    let (change, words) = if statement.has_words(start, "LEFT") {
        (SqlChange::LeftToInnerJoin, "INNER JOIN")
    } else if statement.is_one_of(start, &["JOIN", "INNER"]) && join.may_become_left(statement) {
        (SqlChange::InnerToLeftJoin, "LEFT JOIN")
    } else {
        return None;
    };
    Some(Proposal {
        edit: TextEdit::replace(statement.bytes(&(start..index + 1)), statement.cased(words)),
        change,
        subject: start..join.condition_keyword,
    })
}

struct Join {
    /// The index of its ON or USING.
    condition_keyword: usize,
}

impl Join {
    /// `None` for a join with no condition, which has no rows without a partner.
    fn at(statement: &Statement, keyword: usize) -> Option<Join> {
        let rest = keyword + 1..statement.query_around(keyword).end;
        let is_next_clause =
            |index: &usize| statement.is_one_of(*index, &["ON", "USING", "JOIN", "WHERE"]);
        let next = statement
            .outermost(&rest)
            .into_iter()
            .find(is_next_clause)?;
        statement.is_one_of(next, &["ON", "USING"]).then_some(Join {
            condition_keyword: next,
        })
    }

    /// False where a WHERE on the joined table would drop the added rows again, and where rows are
    /// locked, which PostgreSQL refuses on the nullable side of a join.
    fn may_become_left(&self, statement: &Statement) -> bool {
        let rest = self.condition_keyword..statement.query_around(self.condition_keyword).end;
        if statement.contains_words(&rest, "FOR") {
            return false;
        }
        let clauses = statement.outermost(&rest);
        let keyword = clauses
            .into_iter()
            .find(|&index| statement.has_words(index, "WHERE"));
        let Some(mut filter) = keyword.and_then(|keyword| statement.expression(keyword + 1)) else {
            return true;
        };
        let table = statement.token_before(self.condition_keyword);
        !filter.any(|index| {
            statement.token(index) == table && *statement.token(index + 1) == Token::Period
        })
    }
}
