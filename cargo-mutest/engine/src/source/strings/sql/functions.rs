//! Edits of calls: MIN and MAX change places, and COALESCE is dropped.

use super::statement::Statement;
use super::{Dialect, Proposal, SqlChange};
use crate::source::strings::edit::{Piece, TextEdit};
use sqlparser::tokenizer::Token;
use std::ops::Range;

const OPPOSITES: [(&str, &str); 4] = [
    ("MIN", "MAX"),
    ("MAX", "MIN"),
    ("LEAST", "GREATEST"),
    ("GREATEST", "LEAST"),
];

pub fn proposals(statement: &Statement) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for name in statement.all() {
        if *statement.token(name + 1) != Token::LParen {
            continue;
        }
        let call = name..statement.closing(name + 1) + 1;
        if must_match_its_repetition(statement, &call) {
            continue;
        }
        proposals.extend(swap_extreme(statement, &call));
        proposals.extend(drop_coalesce(statement, &call));
    }
    proposals
}

/// A column must be written as in the GROUP BY, and a sort key as in the SELECT DISTINCT.
fn must_match_its_repetition(statement: &Statement, call: &Range<usize>) -> bool {
    let all = statement.all();
    let is_aggregate = statement.is_one_of(call.start, &["MIN", "MAX"]);
    let must_match = statement.contains_words(&all, "SELECT DISTINCT")
        || (statement.contains_words(&all, "GROUP BY") && !is_aggregate);
    let is_repeated_at = |start: usize| {
        let mut pairs = call.clone().zip(start..);
        start != call.start
            && pairs.all(|(one, other)| statement.token(one) == statement.token(other))
    };
    must_match && all.into_iter().any(is_repeated_at)
}

fn swap_extreme(statement: &Statement, call: &Range<usize>) -> Option<Proposal> {
    let (_, opposite) = OPPOSITES
        .iter()
        .find(|(name, _)| statement.has_words(call.start, name))?;
    let replacement = vec![
        Piece::new(statement.cased(opposite)),
        Piece::Kept(statement.bytes(&(call.start + 1..call.end))),
    ];
    Some(replace_call(
        statement,
        call,
        replacement,
        SqlChange::Extreme,
    ))
}

/// `COALESCE(a, 0)` becomes `a`.
fn drop_coalesce(statement: &Statement, call: &Range<usize>) -> Option<Proposal> {
    if !statement.is_one_of(call.start, &["COALESCE", "IFNULL"]) {
        return None;
    }
    let first = statement.expression(call.start + 2)?;
    let fallbacks = first.end + 1..call.end - 1;
    if fallbacks.is_empty() {
        return None;
    }
    let value = Piece::Kept(statement.bytes(&first));
    let replacement = if statement.has_parameter(call) {
        // Each parameter stays, with the type that PostgreSQL infers from the other arguments.
        let fallback = statement.expression(fallbacks.start)?;
        if fallback != fallbacks {
            return None;
        }
        vec![
            Piece::new(statement.cased("CASE WHEN 1 = 1 THEN ")),
            value,
            Piece::new(statement.cased(" ELSE ")),
            Piece::Kept(statement.bytes(&fallback)),
            Piece::new(statement.cased(" END")),
        ]
    } else if is_name_or_call(statement, &first) {
        vec![value]
    } else {
        vec![Piece::new("("), value, Piece::new(")")]
    };
    Some(replace_call(
        statement,
        call,
        replacement,
        SqlChange::DropCoalesce,
    ))
}

fn is_name_or_call(statement: &Statement, expression: &Range<usize>) -> bool {
    statement.outermost(expression).into_iter().all(|index| {
        matches!(
            statement.token(index),
            Token::Word(_) | Token::Period | Token::LParen | Token::RParen
        )
    })
}

/// PostgreSQL names a column after its function, and code may read it by that name.
fn replace_call(
    statement: &Statement,
    call: &Range<usize>,
    mut replacement: Vec<Piece>,
    change: SqlChange,
) -> Proposal {
    let mut replaced = call.clone();
    let column = with_cast(statement, call);
    if statement.may_be(Dialect::Postgres) && is_unnamed_column(statement, &column) {
        if column != *call {
            replacement.push(Piece::Kept(statement.bytes(&(call.end..column.end))));
        }
        replaced = column;
        let name = statement.text[statement.bytes_of(call.start)].to_lowercase();
        replacement.push(Piece::new(statement.cased(" AS ") + &name));
    }
    Proposal {
        edit: TextEdit {
            range: statement.bytes(&replaced),
            replacement,
        },
        change,
        subject: call.clone(),
    }
}

/// A call together with a cast such as `::bigint` after it, which keeps the name of the column.
fn with_cast(statement: &Statement, call: &Range<usize>) -> Range<usize> {
    let has_cast = *statement.token(call.end) == Token::DoubleColon;
    call.start..if has_cast { call.end + 2 } else { call.end }
}

fn is_unnamed_column(statement: &Statement, call: &Range<usize>) -> bool {
    let before = statement.query_around(call.start).start..call.start;
    let is_clause = |index: &usize| {
        statement.is_one_of(
            *index,
            &["SELECT", "RETURNING", "FROM", "SET", "BY", "VALUES"],
        )
    };
    let clause = statement.outermost(&before).into_iter().rfind(is_clause);
    let starts_item = *statement.token_before(call.start) == Token::Comma
        || statement.follows_one_of(call.start, &["SELECT", "DISTINCT", "RETURNING"]);
    let ends_item = matches!(statement.token(call.end), Token::Comma | Token::EOF)
        || statement.has_words(call.end, "FROM");
    let is_in_columns =
        clause.is_some_and(|clause| statement.is_one_of(clause, &["SELECT", "RETURNING"]));
    is_in_columns && starts_item && ends_item
}
