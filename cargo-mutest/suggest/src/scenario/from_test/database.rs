//! Writes code that goes to a test's database directly, through rusqlite or sqlx.
//!
//! A store often has no function that reads its ledger, fills its table of sessions, or makes a
//! query fail. A person would then use SQL in the test, and so does the search.

use super::state::Handle;
use crate::code::schema::{Column, ColumnKind, SqlTable};
use crate::code::syntax::words;
use crate::code::{File, Index};
use crate::scenario::Template;
use mutest_protocol::search::Input;
use syn::Visibility;

/// rusqlite takes a tuple of no more parameters than this.
const MOST_COLUMNS: usize = 16;
/// The most columns of one table that are summed. Those that come last are seldom mere keys.
const MOST_SUMS: usize = 2;
/// The first of the numbers for columns that the tests have no value for. Each column gets another,
/// so that a query which confuses two of them shows that.
const FIRST_NUMBER: i128 = 10;

/// A connection or a pool that a test can name.
pub struct Database {
    code: String,
    driver: Driver,
}

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    Rusqlite,
    Sqlx,
}

impl Driver {
    /// The driver whose connections have a type of this name in this file.
    fn of(type_name: &str, file: &File) -> Option<Driver> {
        match type_name {
            "Connection" if file.text.contains("rusqlite") => Some(Driver::Rusqlite),
            "PgPool" | "SqlitePool" => Some(Driver::Sqlx),
            _ => None,
        }
    }
}

impl Database {
    /// The database that a handle is, or has in a field which the file `from` can name.
    pub fn of(handle: &Handle, index: &Index<'_>, from: &File) -> Option<Database> {
        if let Some(driver) = Driver::of(&handle.type_name, from) {
            let code = handle.code.clone();
            return Some(Database { code, driver });
        }
        let home = index.find_type(&handle.type_name, from)?.file;
        let fields = &index.find_struct(&handle.type_name, from)?.fields;
        for (field, member) in fields.iter().zip(fields.members()) {
            let type_words = words(&field.ty);
            let is_visible = home.path == from.path || !matches!(field.vis, Visibility::Inherited);
            let driver = type_words.iter().find_map(|name| Driver::of(name, home));
            if let Some(driver) = driver.filter(|_| is_visible) {
                let member = quote::ToTokens::to_token_stream(&member);
                let locking = if type_words.contains("Mutex") {
                    ".lock().unwrap()"
                } else {
                    ""
                };
                let code = format!("{}.{member}{locking}", handle.code);
                return Some(Database { code, driver });
            }
        }
        None
    }

    pub fn is_async(&self) -> bool {
        self.driver == Driver::Sqlx
    }

    /// Expressions that count the rows of a table, and that sum those of its numbers which some
    /// `sql` names. SQL that names none may well fill them all.
    pub fn summaries_of(&self, table: &SqlTable, sql: &str) -> Vec<String> {
        let mut numbers: Vec<&Column> = table.columns.iter().collect();
        numbers.retain(|column| column.kind == ColumnKind::Integer);
        if numbers.iter().any(|column| sql.contains(&column.name)) {
            numbers.retain(|column| sql.contains(&column.name));
        }
        let mut aggregates = vec!["count(*)".to_owned()];
        for column in numbers.into_iter().rev().take(MOST_SUMS) {
            aggregates.push(match self.driver {
                Driver::Rusqlite => format!("sum({})", column.name),
                // PostgreSQL's sum of large integers is a decimal.
                Driver::Sqlx => format!("CAST(sum({}) AS BIGINT)", column.name),
            });
        }
        let queries = aggregates
            .iter()
            .map(|it| format!("SELECT {it} FROM {}", table.name));
        queries.map(|query| self.number_from(&query)).collect()
    }

    fn number_from(&self, query: &str) -> String {
        let code = &self.code;
        match self.driver {
            Driver::Rusqlite => {
                format!("{code}.query_row({query:?}, [], |row| row.get::<_, i64>(0)).unwrap()")
            }
            Driver::Sqlx => {
                format!("sqlx::query_scalar::<_, i64>({query:?}).fetch_one(&{code}).await.unwrap()")
            }
        }
    }

    /// A statement that adds a row, unless the table needs a value that no literal can give.
    pub fn insertion_into(&self, table: &SqlTable, index: &Index<'_>) -> Option<Template> {
        let mut names = Vec::new();
        let mut values = Vec::new();
        for (position, column) in table.columns.iter().enumerate() {
            match value_for(column, position, index) {
                Some(value) => {
                    names.push(column.name.as_str());
                    values.push(value);
                }
                None if column.is_required => return None,
                None => {}
            }
        }
        if !(2..=MOST_COLUMNS).contains(&values.len()) {
            return None;
        }
        let sign = if self.driver == Driver::Sqlx {
            '$'
        } else {
            '?'
        };
        let parameters: Vec<String> = (1..=values.len()).map(|it| format!("{sign}{it}")).collect();
        let (names, parameters) = (names.join(", "), parameters.join(", "));
        let sql = format!("INSERT INTO {} ({names}) VALUES ({parameters})", table.name);
        let code = &self.code;
        Some(match self.driver {
            Driver::Rusqlite => Template::joined(values, ", ")
                .between(&format!("{code}.execute({sql:?}, ("), ")).unwrap();\n"),
            Driver::Sqlx => Template::joined(values, ").bind(").between(
                &format!("sqlx::query({sql:?}).bind("),
                &format!(").execute(&{code}).await.unwrap();\n"),
            ),
        })
    }

    /// A statement after which a query of the table fails. A table is dropped only from a database
    /// that `is_temporary`, since the new test will run among the user's own.
    pub fn failure_of(&self, table: &SqlTable, is_temporary: bool) -> Option<String> {
        let code = &self.code;
        let drop = format!("DROP TABLE {}", table.name);
        match self.driver {
            Driver::Rusqlite if is_temporary => {
                Some(format!("{code}.execute_batch({drop:?}).unwrap();\n"))
            }
            Driver::Sqlx if is_temporary => Some(format!("{code}.close().await;\n")),
            _ => None,
        }
    }
}

/// A value for a column: its default, or what the tests give to that name, or else any.
fn value_for(column: &Column, position: usize, index: &Index<'_>) -> Option<Template> {
    let mut usual = index.usual_values.get(&column.name).into_iter().flatten();
    match column.kind {
        ColumnKind::Integer => {
            let default = column.default.as_ref().and_then(|sql| sql.parse().ok());
            let usual = usual.find_map(|input| match input {
                Input::Integer(value) => Some(*value),
                _ => None,
            });
            let any = FIRST_NUMBER + position as i128;
            Some(Template::integer(default.or(usual).unwrap_or(any), ""))
        }
        ColumnKind::Text => {
            let default = column.default.as_deref().map(|sql| sql.trim_matches('\''));
            let usual = usual.find_map(|input| match input {
                Input::Text(text) => Some(text.as_str()),
                _ => None,
            });
            Some(Template::text(default.or(usual).unwrap_or("a")))
        }
        ColumnKind::Boolean => Some(Template::boolean(false)),
        ColumnKind::RowId | ColumnKind::Other => None,
    }
}
