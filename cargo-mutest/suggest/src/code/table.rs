//! Reads the table of a test that `rstest` or `test-case` runs once for each row.

use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::{Attribute, Expr, FnArg, ItemFn, PatType, Token};

/// The rows of a test, and the parameters that they fill. A plain test has one row with no cells.
pub struct Table<'a> {
    pub columns: Vec<&'a PatType>,
    /// Each row has a value for each column.
    pub rows: Vec<Vec<Expr>>,
    /// The other parameters. The test's attribute provides those, as it does a fixture or a pool.
    pub provided: Vec<&'a PatType>,
}

impl<'a> Table<'a> {
    pub fn of(test: &'a ItemFn) -> Table<'a> {
        let row_attributes = test.attrs.iter().filter(|attribute| is_row(attribute));
        let mut rows: Vec<Vec<Expr>> = row_attributes.filter_map(leading_values).collect();
        if rows.is_empty() {
            rows.push(Vec::new());
        }
        let fills_all = find_attribute(&test.attrs, "test_case").is_some();

        let mut columns = Vec::new();
        let mut with_own_values = Vec::new();
        let mut provided = Vec::new();
        for input in &test.sig.inputs {
            let FnArg::Typed(parameter) = input else {
                continue;
            };
            let values = find_attribute(&parameter.attrs, "values").and_then(leading_values);
            match values {
                Some(values) if !values.is_empty() => with_own_values.push((parameter, values)),
                _ if fills_all || find_attribute(&parameter.attrs, "case").is_some() => {
                    columns.push(parameter);
                }
                _ => provided.push(parameter),
            }
        }
        rows.retain(|row| row.len() == columns.len());

        let mut table = Table {
            columns,
            rows,
            provided,
        };
        for (parameter, values) in with_own_values {
            table.add_column(parameter, &values);
        }
        table
    }

    /// Adds a parameter that has `#[values(..)]`. Every value gets into some row, and the search
    /// finds the other combinations.
    fn add_column(&mut self, parameter: &'a PatType, values: &[Expr]) {
        let row_count = self.rows.len().max(values.len());
        let mut rows: Vec<_> = self.rows.iter().cycle().take(row_count).cloned().collect();
        for (row, value) in rows.iter_mut().zip(values.iter().cycle()) {
            row.push(value.clone());
        }
        self.rows = rows;
        self.columns.push(parameter);
    }
}

/// Whether an attribute is a row, such as `#[case(1, 2)]`, `#[case::named(1, 2)]` or
/// `#[test_case(1 => 2)]`.
pub fn is_row(attribute: &Attribute) -> bool {
    let first = attribute.path().segments.first();
    first.is_some_and(|segment| segment.ident == "case" || segment.ident == "test_case")
}

/// The first attribute whose path ends with this name.
pub fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| {
        let last = attribute.path().segments.last();
        last.is_some_and(|segment| segment.ident == name)
    })
}

/// The arguments of an attribute, up to the `=>` or the `;` with which `test_case` may go on.
fn leading_values(attribute: &Attribute) -> Option<Vec<Expr>> {
    let parse = |input: ParseStream<'_>| {
        let mut values = Vec::new();
        while !input.is_empty() && !input.peek(Token![=>]) && !input.peek(Token![;]) {
            values.push(input.parse()?);
            let _comma: Option<Token![,]> = input.parse()?;
        }
        let _rest: TokenStream = input.parse()?;
        Ok(values)
    };
    attribute.parse_args_with(parse).ok()
}
