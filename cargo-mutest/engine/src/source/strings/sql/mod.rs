//! The `sql` family: edits of the statements in a string.
//!
//! Every mutant is valid SQL with the same parameters and columns. A statement that the database
//! rejects fails every test, and its kill would hide the gap. So a condition is never deleted, but
//! neutralised: `tenant = ?` becomes `(tenant = ? OR 1 = 1)`.
//!
//! `detect` finds the statements, and `statement` holds one as tokens. `conditions`, `queries`,
//! `functions` and `writes` each propose edits, which are kept if the result still parses.

mod conditions;
mod detect;
mod dialect;
mod functions;
mod queries;
mod statement;
#[cfg(test)]
mod tests;
mod writes;

pub use detect::is_script;
pub use dialect::Dialect;

use super::edit::TextEdit;
use crate::model::string_change::SqlChange;
use statement::Statement;
use std::ops::Range;

/// What a string holds. Both lists are empty if it is not SQL.
#[derive(Debug, Default, PartialEq)]
pub struct SqlMutants {
    /// In the order of their places.
    pub mutants: Vec<SqlMutant>,
    /// Statements that look like SQL, but that no dialect parses.
    pub unparsed: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SqlMutant {
    pub edit: TextEdit,
    pub change: SqlChange,
    /// The part of the text that the advice names, such as the condition or the sort key.
    pub subject: Range<usize>,
    /// An UPDATE or a DELETE may touch more rows with this edit than without it.
    pub may_widen_write: bool,
}

/// An edit that one of the modules here proposes. Its subject counts tokens.
struct Proposal {
    edit: TextEdit,
    change: SqlChange,
    subject: Range<usize>,
}

/// Finds the mutants of a string, which may hold several statements or none.
///
/// `placeholders` are the parts that `format!` fills in. `dialects` are those that the project may
/// use, and each mutant is valid in all of them that parse its statement.
pub fn mutants(text: &str, placeholders: &[Range<usize>], dialects: &[Dialect]) -> SqlMutants {
    let found = detect::statements(text, placeholders, dialects);
    let mut mutants: Vec<SqlMutant> = found.parsed.iter().flat_map(mutants_of).collect();
    mutants.sort_by_key(|mutant| mutant.edit.range.start);
    SqlMutants {
        mutants,
        unparsed: found.unparsed,
    }
}

fn mutants_of(statement: &Statement) -> Vec<SqlMutant> {
    let mut proposals = conditions::proposals(statement);
    proposals.extend(queries::proposals(statement));
    proposals.extend(functions::proposals(statement));
    proposals.extend(writes::proposals(statement));
    proposals.retain(|proposal| statement.parses_after(&proposal.edit));

    let rows_written = writes::RowsWritten::of(statement);
    let finish = |proposal: Proposal| SqlMutant {
        may_widen_write: rows_written.may_grow_by(&proposal),
        subject: statement.bytes(&proposal.subject),
        edit: proposal.edit,
        change: proposal.change,
    };
    proposals.into_iter().map(finish).collect()
}
