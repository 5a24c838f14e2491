//! Writes a witness as one more row of its parent's table, for `rstest` or `test-case`.

use super::{Form, ParentTest, question, style};
use crate::code::Table;
use crate::code::syntax::variable_name;
use crate::code::table::is_row;
use crate::scenario::PlainCode;
use crate::stored::Addition;
use crate::write::assertion::Assertion;
use crate::write::layout::one_line;
use mutest_engine::source::syntax;
use syn::spanned::Spanned;
use syn::{Attribute, Block, PatType, ReturnType, Stmt};

/// How the search gives a string to a column of another type. rstest does that by itself.
const CONVERSION: &str = ".parse().unwrap()";

impl ParentTest<'_> {
    /// A row with the cells that the first steps bind, and with this expected value.
    /// `shown_steps` are those that the question about the row names.
    pub fn row(
        self,
        code: &PlainCode,
        shown_steps: &str,
        expected: &Assertion,
        name: Option<&str>,
    ) -> Option<Form> {
        let rows: Vec<&Attribute> = self
            .test
            .attrs
            .iter()
            .filter(|attribute| is_row(attribute))
            .collect();
        let last_row = *rows.last()?;
        let cells = style::with_separators(&self.cells(code, &expected.code)?, self.file);
        let all_rows = rows[0].span().byte_range().start..last_row.span().byte_range().end;
        Some(Form {
            addition: Addition::row_of(self.test),
            name: self.test.sig.ident.to_string(),
            code: self.attribute_like(last_row, &cells, name),
            question: question(shown_steps, &expected.claim),
            version: String::new(),
            is_exact: true,
            frame: self.surroundings(all_rows),
        })
    }

    /// The content of the row. The last column that no step binds is for the expected value, and
    /// any other is as in the first row.
    fn cells(self, code: &PlainCode, expected: &str) -> Option<String> {
        let table = Table::of(self.test);
        let steps = format!("{{ {} }}", code.steps);
        let block = syntax::parse_fragment::<Block>(&steps).ok()?;
        let bound = |column: &&PatType| {
            block.stmts.iter().find_map(|step| match step {
                Stmt::Local(binding)
                    if variable_name(&binding.pat) == variable_name(&column.pat) =>
                {
                    let value = super::source_of(&binding.init.as_ref()?.expr, &steps);
                    Some(value.strip_suffix(CONVERSION).unwrap_or(value))
                }
                _ => None,
            })
        };
        let mut cells: Vec<Option<&str>> = table.columns.iter().map(bound).collect();

        let last_statement = self.test.block.stmts.last()?;
        let returns_subject = matches!(self.test.sig.output, ReturnType::Type(..))
            && !self.file.code_of(last_statement).starts_with("Ok(())");
        if !returns_subject && let Some(cell) = cells.iter_mut().rfind(|cell| cell.is_none()) {
            *cell = Some(expected);
        }
        let mut sources = Vec::new();
        for (cell, of_first_row) in cells.into_iter().zip(table.rows.first()?) {
            sources.push(one_line(
                cell.unwrap_or_else(|| self.file.code_of(of_first_row)),
            ));
        }
        let result = if returns_subject {
            format!(" => {expected}")
        } else {
            String::new()
        };
        Some(sources.join(", ") + &result)
    }

    /// The attribute for a row, which is named if the model row is.
    fn attribute_like(self, model: &Attribute, cells: &str, name: Option<&str>) -> String {
        let path = model.path();
        if path.segments[0].ident == "case" {
            return match name.filter(|_| path.segments.len() > 1) {
                Some(name) => format!("#[case::{name}({cells})]"),
                None => format!("#[case({cells})]"),
            };
        }
        let path = self.file.code_of(path);
        match name.filter(|_| self.file.code_of(model).contains(';')) {
            Some(name) => format!("#[{path}({cells} ; {:?})]", name.replace('_', " ")),
            None => format!("#[{path}({cells})]"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;
    use crate::stored::Place;
    use crate::write::naming::Outcome;

    fn row_of(test: &str) -> Form {
        let file = sample_file(test);
        let place = Place {
            modules: Vec::new(),
            after: Some("t".into()),
        };
        let code = PlainCode {
            steps: "let a: u8 = 5;\n".into(),
            subject: "f(a)".into(),
        };
        let expected = Assertion {
            code: "9".into(),
            ..Assertion::of_statement("f(5)", Outcome::Success)
        };
        let parent = ParentTest::at(&place, &file).unwrap();
        parent.row(&code, "", &expected, Some("at_5")).unwrap()
    }

    #[test]
    fn a_row_is_written_like_the_others_and_proven_without_them() {
        let named = row_of(
            "#[rstest] #[case(1, 2)] #[case::b(3, 4)] fn t(#[case] a: u8, #[case] b: u8) { g() }",
        );
        let returning = row_of("#[test_case(1 => 2; \"low\")] fn t(a: u8) -> u8 { f(a) }");

        assert_eq!(named.code, "#[case::at_5(5, 9)]");
        assert_eq!(named.surroundings("n").before.trim(), "#[rstest]");
        assert!(named.surroundings("n").after.starts_with(" fn n("));
        assert_eq!(returning.code, "#[test_case(5 => 9 ; \"at 5\")]");
    }
}
