//! The dialects of SQL that we parse.

use cargo_metadata::Package;
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Postgres,
    Sqlite,
    MySql,
}

impl Dialect {
    pub const ALL: [Dialect; 3] = [Dialect::Postgres, Dialect::Sqlite, Dialect::MySql];

    /// The dialects that a package's dependencies and features name, or all if they name none.
    pub fn of(package: &Package) -> Vec<Dialect> {
        let mut names: Vec<&String> = package.features.values().flatten().collect();
        for dependency in &package.dependencies {
            names.push(&dependency.name);
            names.extend(&dependency.features);
        }
        let mut named = Dialect::ALL.to_vec();
        named.retain(|dialect| names.iter().any(|name| name.contains(dialect.database())));
        if named.is_empty() {
            return Dialect::ALL.to_vec();
        }
        named
    }

    /// The word for the database in names such as `rusqlite`, `tokio-postgres` and `sqlx/mysql`.
    fn database(self) -> &'static str {
        match self {
            Dialect::Postgres => "postgres",
            Dialect::Sqlite => "sqlite",
            Dialect::MySql => "mysql",
        }
    }

    pub(super) fn grammar(self) -> &'static dyn sqlparser::dialect::Dialect {
        match self {
            Dialect::Postgres => &PostgreSqlDialect {},
            Dialect::Sqlite => &SQLiteDialect {},
            Dialect::MySql => &MySqlDialect {},
        }
    }

    /// Whether the database accepts a parameter that is written so. The parser is more lenient.
    pub(super) fn accepts_parameter(self, parameter: &str) -> bool {
        match self {
            Dialect::Postgres => parameter.starts_with('$'),
            Dialect::Sqlite => true,
            Dialect::MySql => parameter == "?",
        }
    }
}
