//! Edits of what a statement writes: the assignments of a SET, and what a conflict does.

use super::statement::Statement;
use super::{Dialect, Proposal, SqlChange};
use crate::source::strings::edit::{Piece, TextEdit};
use sqlparser::dialect::Precedence;
use sqlparser::tokenizer::Token;
use std::ops::Range;

/// The words that suggest a point in time, as parts of a name.
const WORDS_OF_TIME: &str = "now at time timestamp date until deadline expires expiry";

pub fn proposals(statement: &Statement) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for assignment in assignments(statement) {
        proposals.push(keep_column(statement, &assignment));
        proposals.extend(swap_arithmetic(statement, &assignment));
        proposals.extend(overwrite(statement, &assignment));
    }
    proposals.extend(change_conflict_prefix(statement));
    for index in statement.find_words("ON CONFLICT") {
        proposals.extend(change_conflict_action(statement, index));
    }
    proposals
}

/// Says which edits may make a statement update or delete more rows.
pub struct RowsWritten {
    changes_existing_rows: bool,
    /// An edit inside an assignment changes what is written, but not where.
    assignments: Vec<Range<usize>>,
}

impl RowsWritten {
    pub fn of(statement: &Statement) -> RowsWritten {
        let is_write = |index: usize| {
            let is_lock_or_upsert = statement.follows_one_of(index, &["FOR", "KEY", "DO"]);
            statement.is_one_of(index, &["UPDATE", "DELETE"]) && !is_lock_or_upsert
        };
        // A fragment may be appended to any statement.
        let is_fragment = !statement.assumed_start.is_empty();
        RowsWritten {
            changes_existing_rows: is_fragment || statement.all().any(is_write),
            assignments: assignments(statement)
                .iter()
                .map(Assignment::whole)
                .collect(),
        }
    }

    pub fn may_grow_by(&self, proposal: &Proposal) -> bool {
        let holds_edit = |assignment: &Range<usize>| assignment.contains(&proposal.subject.start);
        self.changes_existing_rows && !self.assignments.iter().any(holds_edit)
    }
}

/// `column = value`.
struct Assignment {
    column: Range<usize>,
    value: Range<usize>,
    /// The index of the table's name, where the bare column would be ambiguous as a value.
    table: Option<usize>,
}

impl Assignment {
    fn whole(&self) -> Range<usize> {
        self.column.start..self.value.end
    }
}

fn assignments(statement: &Statement) -> Vec<Assignment> {
    let mut all = Vec::new();
    for index in statement.all() {
        if statement.has_words(index, "SET") {
            all.extend(assignment_list(statement, index + 1));
        } else if statement.has_words(index, "DUPLICATE KEY UPDATE") {
            all.extend(assignment_list(statement, index + 3));
        }
    }
    all
}

fn assignment_list(statement: &Statement, mut start: usize) -> Vec<Assignment> {
    let table = table_to_name(statement, start);
    let mut list = Vec::new();
    while let Some(column) = statement.operand(start, Precedence::Eq) {
        if *statement.token(column.end) != Token::Eq {
            break;
        }
        let Some(value) = statement.expression(column.end + 1) else {
            break;
        };
        let end = value.end;
        let is_name =
            |index: usize| matches!(statement.token(index), Token::Word(_) | Token::Period);
        if column.clone().all(is_name) && !statement.has_parameter(&column) {
            let table = table.filter(|_| column.len() == 1);
            list.push(Assignment {
                column,
                value,
                table,
            });
        }
        if *statement.token(end) != Token::Comma {
            break;
        }
        start = end + 1;
    }
    list
}

/// An upsert, a MERGE and an `UPDATE .. FROM` have a second table in scope. For those, this gives
/// the index of the name or alias of the table that is written.
fn table_to_name(statement: &Statement, first_assignment: usize) -> Option<usize> {
    let clauses = statement.outermost(&statement.query_around(first_assignment));
    let find = |word: &str| {
        clauses
            .iter()
            .copied()
            .find(|&index| statement.has_words(index, word))
    };
    let keyword = find("INTO").or_else(|| find("FROM").and(find("UPDATE")))?;
    let is_in_name = |index: &usize| {
        let ends_name =
            statement.is_one_of(*index, &["SET", "VALUES", "SELECT", "USING", "DEFAULT"]);
        !ends_name && matches!(statement.token(*index), Token::Word(_) | Token::Period)
    };
    let name = (keyword + 1..first_assignment)
        .take_while(is_in_name)
        .last()?;
    // A placeholder can be used only once.
    (!statement.has_placeholder(&statement.bytes_of(name))).then_some(name)
}

/// `paid = 1` becomes `paid = paid`. A parameter stays, in a branch that is never taken.
fn keep_column(statement: &Statement, assignment: &Assignment) -> Proposal {
    let mut replacement = Vec::new();
    if let Some(table) = assignment.table {
        replacement.push(Piece::Kept(statement.bytes_of(table)));
        replacement.push(Piece::new("."));
    }
    replacement.push(Piece::Kept(statement.bytes(&assignment.column)));
    let range = statement.bytes(&assignment.value);
    if statement.has_parameter(&assignment.value) {
        replacement.insert(0, Piece::new(statement.cased("CASE WHEN 1 = 1 THEN ")));
        replacement.push(Piece::new(statement.cased(" ELSE ")));
        replacement.push(Piece::Kept(range.clone()));
        replacement.push(Piece::new(statement.cased(" END")));
    }
    Proposal {
        edit: TextEdit { range, replacement },
        change: SqlChange::KeepColumn,
        subject: assignment.whole(),
    }
}

fn swap_arithmetic(statement: &Statement, assignment: &Assignment) -> Vec<Proposal> {
    let has_interval = statement.contains_words(&assignment.value, "INTERVAL");
    let mut proposals = Vec::new();
    for index in statement.outermost(&assignment.value).into_iter().skip(1) {
        let opposite = match statement.token(index) {
            Token::Plus if !may_add_interval(statement, assignment, index) => "-",
            Token::Minus if may_add(statement, assignment, index) => "+",
            // A number cannot be divided by an interval.
            Token::Mul if !has_interval => "/",
            Token::Div => "*",
            _ => continue,
        };
        proposals.push(Proposal {
            edit: TextEdit::replace(statement.bytes_of(index), opposite),
            change: SqlChange::Arithmetic,
            subject: assignment.whole(),
        });
    }
    proposals
}

/// In `expires_at + $1`, PostgreSQL takes the parameter for an interval, but after a `-` or by
/// itself for a point in time. Only the words before it suggest the type.
fn may_add_interval(statement: &Statement, assignment: &Assignment, plus: usize) -> bool {
    let before = statement.text[statement.bytes(&(assignment.column.start..plus))].to_lowercase();
    let mut words = before.split(|letter: char| !letter.is_alphabetic());
    statement.may_be(Dialect::Postgres)
        && matches!(statement.token(plus + 1), Token::Placeholder(_))
        && words.any(|word| WORDS_OF_TIME.split(' ').any(|known| known == word))
}

/// Two points in time can be subtracted but not added, and `-` also removes a key from JSON. So
/// the right side must be an amount, or the left side the column, whose type the result has too.
fn may_add(statement: &Statement, assignment: &Assignment, minus: usize) -> bool {
    match statement.token(minus + 1) {
        Token::Number(..) => true,
        Token::SingleQuotedString(_) => false,
        _ => {
            statement.has_words(minus + 1, "INTERVAL")
                || follows_column(statement, assignment, minus)
        }
    }
}

/// Whether all of the value before this operator is the assigned column, perhaps with its table.
fn follows_column(statement: &Statement, assignment: &Assignment, operator: usize) -> bool {
    let mut left = assignment.value.start..operator;
    left.all(|index| matches!(statement.token(index), Token::Word(_) | Token::Period))
        && statement.token_before(operator) == statement.token_before(assignment.column.end)
}

/// `total = total + ?` becomes `total = ?`, which a test that starts from zero cannot tell apart.
fn overwrite(statement: &Statement, assignment: &Assignment) -> Option<Proposal> {
    let value = &assignment.value;
    let plus = statement
        .outermost(value)
        .into_iter()
        .find(|&index| *statement.token(index) == Token::Plus)?;
    // An interval is added to a point in time, and cannot take its place.
    let may_be_time = statement.contains_words(value, "INTERVAL")
        || may_add_interval(statement, assignment, plus)
        || value
            .clone()
            .any(|index| matches!(statement.token(index), Token::DoubleColon | Token::LParen));
    let dropped = value.start..plus + 1;
    let can_drop =
        follows_column(statement, assignment, plus) && !statement.has_parameter(&dropped);
    (can_drop && !may_be_time).then(|| Proposal {
        edit: TextEdit::delete(statement.bytes_with_space(&dropped)),
        change: SqlChange::Overwrite,
        subject: assignment.whole(),
    })
}

/// SQLite and MySQL can say at the start of an INSERT what a conflict does.
fn change_conflict_prefix(statement: &Statement) -> Option<Proposal> {
    let changes = [
        ("INSERT OR IGNORE", "INSERT", SqlChange::FailOnConflict),
        ("INSERT IGNORE", "INSERT", SqlChange::FailOnConflict),
        ("REPLACE", "INSERT", SqlChange::FailOnConflict),
        (
            "INSERT OR REPLACE",
            "INSERT OR IGNORE",
            SqlChange::IgnoreConflict,
        ),
    ];
    let (old, new, change) = changes
        .into_iter()
        .find(|(old, ..)| statement.has_words(0, old))?;
    let subject = 0..old.split(' ').count();
    Some(Proposal {
        edit: TextEdit::replace(statement.bytes(&subject), statement.cased(new)),
        change,
        subject,
    })
}

/// Drops `ON CONFLICT .. DO NOTHING`, and makes `DO UPDATE` update no row.
fn change_conflict_action(statement: &Statement, start: usize) -> Option<Proposal> {
    let action = (start..statement.tokens.len()).find(|&index| statement.has_words(index, "DO"))?;
    let subject = start..action + 2;
    if statement.has_words(action, "DO NOTHING") {
        let with_space_before = statement.bytes_of(start - 1).end..statement.bytes(&subject).end;
        return (!statement.has_parameter(&subject)).then(|| Proposal {
            edit: TextEdit::delete(with_space_before),
            change: SqlChange::FailOnConflict,
            subject,
        });
    }
    // With one assignment, the mutant that keeps its column asks for the same test.
    let list = assignment_list(statement, action + 3);
    let last = list.last().filter(|_| list.len() > 1)?;
    let edit = if statement.has_words(last.value.end, "WHERE") {
        let condition = statement.expression(last.value.end + 1)?;
        TextEdit::wrap(
            &statement.cased("1 = 0 AND ("),
            statement.bytes(&condition),
            ")",
        )
    } else {
        TextEdit::wrap(
            "",
            statement.bytes(&last.whole()),
            &statement.cased(" WHERE 1 = 0"),
        )
    };
    Some(Proposal {
        edit,
        change: SqlChange::IgnoreConflict,
        subject,
    })
}
