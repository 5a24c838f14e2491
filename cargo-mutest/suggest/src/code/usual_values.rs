//! Collects the literals that the tests give to each name: to a parameter, a field, a variable, a
//! column of a table or a key of JSON.
//!
//! Random text is hardly ever a valid token or route. The values that one name has in other tests
//! are, so they are the first that the search tries in each other's place.

use super::json::json_values;
use super::syntax::{macro_arguments, macro_name, variable_name};
use super::{File, Index, Table};
use mutest_protocol::search::Input;
use std::collections::BTreeMap;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Lit, Member};

const MOST_VALUES_OF_A_NAME: usize = 40;

/// The different values of each name, in the order of the source.
pub type UsualValues = BTreeMap<String, Vec<Input>>;

pub fn collect(index: &Index<'_>, files: &[File]) -> UsualValues {
    let mut values = UsualValues::new();
    for file in files {
        let mut collector = Collector {
            index,
            file,
            values: &mut values,
        };
        for nested in file.items() {
            let is_module = matches!(nested.item, syn::Item::Mod(_));
            if !is_module && (file.is_test_code || nested.is_for_tests()) {
                collector.visit_item(nested.item);
            }
        }
    }
    values
}

struct Collector<'a> {
    index: &'a Index<'a>,
    file: &'a File,
    values: &'a mut UsualValues,
}

impl Collector<'_> {
    fn add(&mut self, name: Option<String>, value: &Expr) {
        let Some((name, input)) = name.zip(literal_in(value)) else {
            return;
        };
        let known = self.values.entry(name).or_default();
        if known.len() < MOST_VALUES_OF_A_NAME && !known.contains(&input) {
            known.push(input);
        }
    }

    /// Adds the arguments of a call. Those of another crate's function are named by their position.
    fn add_arguments(&mut self, callee: &Ident, arguments: Vec<&Expr>) {
        let mut namesakes = self.index.functions_named(callee, self.file).into_iter();
        let function = namesakes.find(|function| function.parameters().len() == arguments.len());
        for (position, argument) in arguments.into_iter().enumerate() {
            let name = match function {
                Some(function) => variable_name(&function.parameters()[position].pat),
                None => Some(format!("{callee} {position}")),
            };
            self.add(name, argument);
        }
    }
}

impl Visit<'_> for Collector<'_> {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        let table = Table::of(function);
        for row in &table.rows {
            for (column, cell) in table.columns.iter().zip(row) {
                self.add(variable_name(&column.pat), cell);
            }
        }
        visit::visit_item_fn(self, function);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let Expr::Path(callee) = &*call.func
            && let Some(segment) = callee.path.segments.last()
            && !WRAPPERS.iter().any(|name| segment.ident == name)
        {
            self.add_arguments(&segment.ident, call.args.iter().collect());
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.add_arguments(&call.method, call.args.iter().collect());
        visit::visit_expr_method_call(self, call);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if let Member::Named(name) = &field.member {
            self.add(Some(name.to_string()), &field.expr);
        }
        visit::visit_field_value(self, field);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.add(variable_name(&local.pat), &init.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if macro_name(call) == "json" {
            for member in json_values(call.tokens.clone()) {
                self.add(member.key, &member.value);
            }
            return;
        }
        for argument in macro_arguments(call) {
            self.visit_expr(&argument);
        }
    }
}

/// Functions that only wrap or convert a value, which keeps the name that is outside them.
const WRAPPERS: [&str; 3] = ["Some", "Ok", "from"];

/// The number or the text of an expression such as `7`, `"a".into()` or `Some("a")`.
fn literal_in(value: &Expr) -> Option<Input> {
    match value {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => number.base10_parse().ok().map(Input::Integer),
            Lit::Str(text) => Some(Input::Text(text.value())),
            _ => None,
        },
        Expr::Reference(reference) => literal_in(&reference.expr),
        Expr::MethodCall(call) if call.args.is_empty() => literal_in(&call.receiver),
        Expr::Call(call) if call.args.len() == 1 => literal_in(&call.args[0]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    #[test]
    fn a_name_has_its_values_from_calls_fields_rows_and_json() {
        let files = [sample_file(
            r#"fn find(tenant: u8) { find(1); }
            #[rstest] #[case(7)] fn t(#[case] tenant: u8) {
                assert!(find(8)); User { tenant: Some(9) }; json!({ "a": { "tenant": 10 } });
            }"#,
        )];

        let index = Index::of(&files);

        assert_eq!(
            index.usual_values["tenant"],
            [7, 8, 9, 10].map(Input::Integer)
        );
    }
}
