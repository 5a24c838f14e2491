//! The tables that the project's SQL creates.

use sqlparser::ast::{ColumnDef, ColumnOption, Statement};
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;

/// A table of the database.
#[derive(Clone)]
pub struct SqlTable {
    pub name: String,
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
    /// The default as SQL, if there is one.
    pub default: Option<String>,
    /// Whether an INSERT must give it a value.
    pub is_required: bool,
}

/// Which literal of Rust fits a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnKind {
    Integer,
    Text,
    Boolean,
    /// A number that the database chooses.
    RowId,
    Other,
}

/// The tables that some SQL creates. A statement that does not parse is skipped.
pub fn tables_in(sql: &str) -> Vec<SqlTable> {
    let mut tables = Vec::new();
    for piece in sql.split(';') {
        if !piece.to_ascii_uppercase().contains("CREATE TABLE") {
            continue;
        }
        let dialects: [&dyn Dialect; 3] =
            [&PostgreSqlDialect {}, &SQLiteDialect {}, &MySqlDialect {}];
        let parse = |dialect: &&dyn Dialect| Parser::parse_sql(*dialect, piece).ok();
        for statement in dialects.iter().find_map(parse).unwrap_or_default() {
            if let Statement::CreateTable(table) = statement {
                tables.push(SqlTable {
                    name: table.name.to_string(),
                    columns: table.columns.iter().map(column_of).collect(),
                });
            }
        }
    }
    tables
}

fn column_of(definition: &ColumnDef) -> Column {
    let mut default = None;
    let mut is_not_null = false;
    let mut is_key = false;
    for option in &definition.options {
        match &option.option {
            ColumnOption::Default(value) => default = Some(value.to_string()),
            ColumnOption::NotNull => is_not_null = true,
            ColumnOption::PrimaryKey(_) => is_key = true,
            _ => {}
        }
    }
    let type_name = definition.data_type.to_string().to_ascii_uppercase();
    let is_integer = ["INT", "INTEGER", "BIGINT", "SMALLINT"].contains(&type_name.as_str());
    let kind = match type_name.as_str() {
        name if name.ends_with("SERIAL") || (is_integer && is_key) => ColumnKind::RowId,
        _ if is_integer => ColumnKind::Integer,
        name if name == "TEXT" || name.contains("CHAR") => ColumnKind::Text,
        "BOOL" | "BOOLEAN" => ColumnKind::Boolean,
        _ => ColumnKind::Other,
    };
    Column {
        name: definition.name.to_string(),
        is_required: (is_not_null || is_key) && default.is_none() && kind != ColumnKind::RowId,
        kind,
        default,
    }
}

impl SqlTable {
    /// Whether some text has the table's name right after one of these keywords.
    pub fn follows_in(&self, keywords: &[&str], text: &str) -> bool {
        let is_separator = |letter: char| letter.is_whitespace() || "(),;".contains(letter);
        let words: Vec<&str> = text
            .split(is_separator)
            .filter(|it| !it.is_empty())
            .collect();
        words.windows(2).any(|pair| {
            let is_keyword = keywords.iter().any(|it| it.eq_ignore_ascii_case(pair[0]));
            is_keyword && pair[1].trim_matches('"') == self.name.trim_matches('"')
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_read_beside_statements_that_do_not_parse() {
        let tables = tables_in(
            "FROBNICATE; -- The users.
            create table users (id INTEGER PRIMARY KEY, key VARCHAR(9) NOT NULL, age INT DEFAULT 0);",
        );

        let columns = tables[0].columns.iter();
        let columns: Vec<_> = columns.map(|it| (it.kind, it.is_required)).collect();
        let expected = [
            (ColumnKind::RowId, false),
            (ColumnKind::Text, true),
            (ColumnKind::Integer, false),
        ];
        assert_eq!(columns, expected);
        assert!(tables[0].follows_in(&["INTO"], "insert into users(name) values ($1)"));
        assert!(!tables[0].follows_in(&["INTO"], "SELECT 1 FROM users"));
    }
}
