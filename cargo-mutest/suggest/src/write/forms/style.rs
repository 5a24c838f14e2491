//! Rewrites a test's code in the manner of the file that gets it.

use super::body::{Body, Edit};
use super::source_of;
use crate::code::File;
use crate::code::syntax::{visit_leaves, words};
use crate::scenario::PlainCode;
use crate::write::naming::sql::{self, Sql};
use heck::ToSnakeCase;
use mutest_engine::source::syntax;
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, ExprStruct, Stmt};

const STRING_CONVERSIONS: [&str; 3] = [".into()", ".to_string()", ".to_owned()"];
const DIGITS_IN_A_GROUP: usize = 3;

/// The call with which a file most often turns a literal into an owned string.
pub fn string_conversion(file: &File) -> &'static str {
    let uses = |call: &&str| file.text.matches(&format!("\"{call}")).count();
    STRING_CONVERSIONS
        .into_iter()
        .max_by_key(uses)
        .unwrap_or_default()
}

/// The code with the file's way to make a `String`, and with a name for a struct that would
/// otherwise crowd the assertion.
pub fn restyled(code: &PlainCode, file: &File) -> PlainCode {
    let convert =
        |text: &str| text.replace("\".to_owned()", &format!("\"{}", string_conversion(file)));
    let converted = PlainCode {
        steps: convert(&code.steps),
        subject: convert(&code.subject),
    };
    let with_method = with_method_call(&converted).unwrap_or(converted);
    let named = with_named_struct(&with_method).or_else(|| with_named_query(&with_method));
    named.unwrap_or(with_method)
}

/// The code with `value.method()` in place of `Trait::method(value)`, where the subject begins so.
fn with_method_call(code: &PlainCode) -> Option<PlainCode> {
    let body = Body::of(code)?;
    let Some(Stmt::Expr(subject, _)) = body.block.stmts.last() else {
        return None;
    };
    let mut innermost = subject;
    while let Expr::MethodCall(outer) = innermost {
        innermost = &outer.receiver;
    }
    let Expr::Call(call) = innermost else {
        return None;
    };
    let (owner, method) = source_of(&call.func, &body.text).rsplit_once("::")?;
    // Such a trait is named after its one method, which takes `self`.
    let is_conversion = owner.to_snake_case() == method && call.args.len() == 1;
    let value = call
        .args
        .first()
        .filter(|value| is_conversion && matches!(value, Expr::Call(_) | Expr::Path(_)))?;
    let text = format!("{}.{method}()", source_of(value, &body.text));
    Some(body.edited(vec![Edit::of(call, text)]))
}

/// The code with a variable for the result of a query that is its subject.
fn with_named_query(code: &PlainCode) -> Option<PlainCode> {
    let tokens = syntax::tokenize(&code.subject).ok()?;
    let Sql::Select { column, .. } = sql::statements_in(&*tokens).pop()? else {
        return None;
    };
    let name = column.map_or("rows".to_owned(), |column| column.to_snake_case());
    Some(PlainCode {
        steps: format!("{}let {name} = {};\n", code.steps, code.subject),
        subject: name,
    })
}

/// The code with separators in its four-digit and five-digit numbers, if the file has them there.
pub fn with_separators(code: &str, file: &File) -> String {
    let is_short_and_grouped = |number: &str| {
        let parts = number
            .split_once('_')
            .filter(|(head, tail)| head.len() == 1 && tail.len() == DIGITS_IN_A_GROUP);
        parts.is_some()
            && number
                .chars()
                .all(|letter| letter.is_ascii_digit() || letter == '_')
    };
    let mut file_words = file
        .text
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let tokens = syntax::tokenize(code)
        .ok()
        .filter(|_| file_words.any(is_short_and_grouped));
    let Some(tokens) = tokens else {
        return code.to_owned();
    };
    let mut positions = Vec::new();
    visit_leaves(tokens.clone(), &mut |range, token| {
        let is_number = matches!(token, Some(TokenTree::Literal(_)))
            && code[range.clone()]
                .bytes()
                .all(|byte| byte.is_ascii_digit());
        if is_number && (DIGITS_IN_A_GROUP + 1..=2 * DIGITS_IN_A_GROUP).contains(&range.len()) {
            positions.push(range.end - DIGITS_IN_A_GROUP);
        }
    });
    let mut grouped = code.to_owned();
    for position in positions.into_iter().rev() {
        grouped.insert(position, '_');
    }
    grouped
}

fn with_named_struct(code: &PlainCode) -> Option<PlainCode> {
    let body = Body::of(code)?;
    let subject = body.block.stmts.get(body.steps().len())?;
    let literal = *struct_updates(subject).first()?;
    let name = literal
        .path
        .segments
        .last()?
        .ident
        .to_string()
        .to_snake_case();
    let binding = format!("let {name} = {};\n", source_of(literal, &body.text));

    let mut named = body.edited(vec![Edit::of(literal, name.clone())]);
    named.steps += &binding;
    // The name may be that of a helper which the rest of the subject calls.
    let other_uses = named.subject.matches(&format!("{name}(")).count();
    let is_variable = body
        .steps()
        .iter()
        .any(|step| words(&step.to_token_stream()).contains(&name));
    (other_uses == 0 && !is_variable).then_some(named)
}

/// The outermost expressions of the form `Order { .., ..base }` in a statement.
pub fn struct_updates(statement: &Stmt) -> Vec<&ExprStruct> {
    struct Finder<'a>(Vec<&'a ExprStruct>);
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_expr_struct(&mut self, literal: &'a ExprStruct) {
            match literal.rest {
                Some(_) => self.0.push(literal),
                None => visit::visit_expr_struct(self, literal),
            }
        }
    }
    let mut finder = Finder(Vec::new());
    finder.visit_stmt(statement);
    finder.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::sample_file;

    #[test]
    fn code_takes_on_the_habits_of_its_file() {
        let file = sample_file(r#"fn a() { b("x".into(), 1_000) }"#);
        let code = PlainCode {
            steps: String::new(),
            subject: r#"f(&Order { id: "7".to_owned(), ..order(2) })"#.into(),
        };

        let styled = restyled(&code, &file);

        assert_eq!(
            styled.steps,
            "let order = Order { id: \"7\".into(), ..order(2) };\n"
        );
        assert_eq!(styled.subject, "f(&order)");
        assert_eq!(
            with_separators("f(2800, 999, \"1000\")", &file),
            "f(2_800, 999, \"1000\")"
        );
        assert_eq!(with_separators("f(2800)", &sample_file("")), "f(2800)");
    }
}
