//! Lets the search vary what a helper of the tests has fixed, without changing that helper.
//!
//! A struct gets other fields through struct update syntax, as in `Order { annual: true, ..order() }`.
//! Any other short helper may be replaced by its own body, whose literals are holes.

use super::{HoleFinder, TemplateMaker};
use crate::code::Function;
use crate::code::syntax::{Words, last_segment, variable_name, words};
use crate::scenario::template::{Template, UpdateForm};
use crate::scenario::values::{Fixtures, ValueMaker};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, ExprCall, ExprStruct, FieldValue, ItemStruct, ReturnType, Stmt, Visibility};

/// A longer body would make a test that nobody wants to read.
const MOST_INLINED_STATEMENTS: usize = 3;

/// A parameter of a helper that is being inlined, and the code that the caller passes for it.
pub struct Argument {
    pub parameter: String,
    pub code: Template,
}

impl<'a> TemplateMaker<'a> {
    /// The template for a call, if it calls a helper whose values can be varied.
    pub(super) fn helper_hole(self, call: &ExprCall, whole: &Expr) -> Option<Template> {
        let helper = self.index.called_function(call, self.file)?;
        let is_fit = helper.is_for_tests() && helper.can_be_called() && !helper.is_async();
        if !is_fit || self.inlined_arguments.is_some() {
            return None;
        }
        let written = self.with_holes_inside(whole);
        if let Some(definition) = self.updatable_result(helper) {
            let fields = self.other_fields(definition, &Words::new(), Some(helper));
            let path = self
                .index
                .path_to_type(&definition.ident.to_string(), self.file);
            return Some(Template::update(UpdateForm::Added, path, fields, written));
        }
        let inlined = self.inlined(helper, call)?;
        Template::choice(vec![written, inlined.into_guess()])
    }

    /// The template for the `..base` of a struct literal, before which more fields may be written.
    pub(super) fn update_hole(self, literal: &ExprStruct, base: &Expr) -> Option<Template> {
        let name = literal.path.segments.last()?.ident.to_string();
        let definition = self.index.find_struct(&name, self.file)?;
        let written = literal.fields.iter().flat_map(|field| words(&field.member));
        let helper = match base {
            Expr::Call(call) => self.index.called_function(call, self.file),
            _ => None,
        };
        let fields = self.other_fields(definition, &written.collect(), helper);
        let path = self.file.code_of(&literal.path).to_owned();
        let base = self.with_holes_inside(base);
        Some(Template::update(UpdateForm::Written, path, fields, base))
    }

    /// The struct that a helper returns, if it is plain data whose fields a test can name.
    fn updatable_result(self, helper: &Function<'_>) -> Option<&'a ItemStruct> {
        let ReturnType::Type(_, output) = &helper.signature.output else {
            return None;
        };
        let name = last_segment(output)?.ident.to_string();
        let definition = self.index.find_struct(&name, self.file)?;
        let is_in_same_file = self.index.find_type(&name, self.file)?.file.path == self.file.path;
        let can_be_named = definition.fields.iter().all(|field| {
            let is_private = matches!(field.vis, Visibility::Inherited);
            field.ident.is_some() && (is_in_same_file || !is_private)
        });
        (can_be_named && !self.index.is_stateful(&name, self.file)).then_some(definition)
    }

    /// A `name: value` for each field that the test has not set already, either by writing it or
    /// through an argument of the helper.
    fn other_fields(
        self,
        definition: &ItemStruct,
        written: &Words,
        helper: Option<&Function<'_>>,
    ) -> Vec<Template> {
        let parameters = helper.map(parameter_names).unwrap_or_default();
        let no_fixtures = Fixtures::new();
        let values = ValueMaker::new(self.index, self.file, &no_fixtures);
        let mut fields = Vec::new();
        for field in &definition.fields {
            let Some(name) = field.ident.as_ref().map(ToString::to_string) else {
                continue;
            };
            let in_helper = helper.and_then(|helper| Some((helper, field_in(helper, &name)?)));
            let is_argument = in_helper.is_some_and(|(_, field)| {
                let used = words(&field.expr);
                parameters.iter().any(|parameter| used.contains(parameter))
            });
            if written.contains(&name) || is_argument {
                continue;
            }
            // The helper's own value is the better start, unless it is a `None` or the like.
            let own =
                in_helper.map(|(helper, field)| self.inside(helper, &[]).expression(&field.expr));
            let own = own.filter(|value| !value.holes.is_empty());
            if let Some(value) = own.or_else(|| values.named(&name).value_of(&field.ty)) {
                fields.push(value.between(&format!("{name}: "), ""));
            }
        }
        fields
    }

    /// The body of a helper with the call's arguments in it, if the body is short and has holes.
    fn inlined(self, helper: &Function<'_>, call: &ExprCall) -> Option<Template> {
        let body_words = words(helper.body);
        let is_statement_like = ["return", "unsafe", "panic", "assert", "assert_eq"]
            .iter()
            .any(|word| body_words.contains(*word));
        let statements = helper.body.stmts.as_slice();
        let has_result = matches!(helper.signature.output, ReturnType::Type(..));
        if is_statement_like || !has_result || statements.len() > MOST_INLINED_STATEMENTS {
            return None;
        }

        let body_with = |arguments: &[Argument]| {
            let mut finder = HoleFinder::new(self.inside(helper, arguments));
            finder.visit_block(helper.body);
            let code = match statements {
                [only] => only.span(),
                _ => helper.body.span(),
            };
            finder.into_template(code.byte_range())
        };
        if body_with(&[]).holes.is_empty() {
            return None;
        }
        let mut arguments = Vec::new();
        for (parameter, value) in parameter_names(helper).into_iter().zip(&call.args) {
            let mut code = self.expression(value);
            if matches!(value, Expr::Binary(_) | Expr::Cast(_) | Expr::Reference(_)) {
                code = code.between("(", ")");
            }
            arguments.push(Argument { parameter, code });
        }
        Some(body_with(&arguments))
    }

    /// A maker for the code of a helper.
    fn inside<'b>(self, helper: &Function<'b>, arguments: &'b [Argument]) -> TemplateMaker<'b>
    where
        'a: 'b,
    {
        TemplateMaker {
            file: helper.file,
            inlined_arguments: Some(arguments),
            ..self
        }
    }

    /// The caller's code for a parameter of the helper that is being inlined.
    pub(super) fn argument_for(self, value: &Expr) -> Option<Template> {
        let Expr::Path(path) = value else {
            return None;
        };
        let mut arguments = self.inlined_arguments?.iter();
        let argument = arguments.find(|argument| path.path.is_ident(&argument.parameter))?;
        Some(argument.code.clone())
    }
}

fn parameter_names(helper: &Function<'_>) -> Vec<String> {
    let parameters = helper.parameters().into_iter();
    parameters
        .map(|parameter| variable_name(&parameter.pat).unwrap_or_default())
        .collect()
}

/// A field of the struct literal with which a helper ends.
fn field_in<'a>(helper: &Function<'a>, name: &str) -> Option<&'a FieldValue> {
    let Stmt::Expr(Expr::Struct(literal), None) = helper.body.stmts.last()? else {
        return None;
    };
    let mut fields = literal.fields.iter();
    fields.find(|field| words(&field.member).contains(name))
}
