//! Reads the SQL with which a test prepares a database, or looks into it.

use crate::code::syntax::visit_leaves;
use proc_macro2::TokenTree;
use quote::ToTokens;

/// What some SQL does, as far as a name needs to know.
#[derive(Debug, PartialEq)]
pub enum Sql {
    Drop {
        table: String,
    },
    Insert,
    /// A count of rows has no column.
    Select {
        table: String,
        column: Option<String>,
    },
}

/// The statements in the string literals of some code.
pub fn statements_in(code: &impl ToTokens) -> Vec<Sql> {
    let mut found = Vec::new();
    visit_leaves(code.to_token_stream(), &mut |_, token| {
        if let Some(TokenTree::Literal(text)) = token {
            found.extend(read(&text.to_string()));
        }
    });
    found
}

fn read(literal: &str) -> Option<Sql> {
    let parts = literal.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let words: Vec<&str> = parts.filter(|word| !word.is_empty()).collect();
    match words[..] {
        ["DROP", "TABLE", .., table] => Some(Sql::Drop {
            table: table.to_owned(),
        }),
        ["INSERT", "INTO", ..] => Some(Sql::Insert),
        ["SELECT", ..] => {
            let from = words.iter().position(|word| *word == "FROM")?;
            let column = words[from - 1];
            Some(Sql::Select {
                table: (*words.get(from + 1)?).to_owned(),
                column: (!["count", "COUNT", "SELECT"].contains(&column))
                    .then(|| column.to_owned()),
            })
        }
        _ => None,
    }
}
