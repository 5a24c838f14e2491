//! Makes a template of a test's code, in which its literals, variants and lists become holes.

mod helpers;

use super::template::{Hole, ListKind, Template};
use super::values::{Fixtures, ValueMaker};
use crate::code::json::json_values;
use crate::code::syntax::{is_named_like_assertion, macro_arguments, macro_name, words};
use crate::code::{File, Index};
use helpers::Argument;
use mutest_protocol::search::Input;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ItemEnum, Lit, Macro, Pat, UnOp};

/// Which parts of the code become holes. Each hole is a chance that the code no longer compiles.
#[derive(Clone, Copy, PartialEq)]
pub enum Variability {
    Nothing,
    Literals,
    /// Literals, and also variants, the lengths of lists, and the order of statements.
    Structure,
}

/// Makes templates of the code in one file.
#[derive(Clone, Copy)]
pub struct TemplateMaker<'a> {
    pub file: &'a File,
    pub index: &'a Index<'a>,
    pub variability: Variability,
    /// It is present while the code is that of a helper, and is to stand in a test.
    inlined_arguments: Option<&'a [Argument]>,
}

/// A stretch of the source, and the template that takes its place.
struct Replacement {
    range: Range<usize>,
    template: Template,
}

/// Walks over code, and finds the parts to replace.
struct HoleFinder<'a> {
    maker: TemplateMaker<'a>,
    /// In the order of the source.
    replacements: Vec<Replacement>,
    /// How many closures enclose the code that is being visited.
    closure_depth: usize,
}

impl<'a> TemplateMaker<'a> {
    pub fn new(file: &'a File, index: &'a Index<'a>, variability: Variability) -> Self {
        TemplateMaker {
            file,
            index,
            variability,
            inlined_arguments: None,
        }
    }

    pub fn expression(self, expression: &Expr) -> Template {
        let mut finder = HoleFinder::new(self);
        finder.visit_expr(expression);
        finder.into_template(expression.span().byte_range())
    }

    pub fn statement(self, statement: &syn::Stmt) -> Template {
        let mut finder = HoleFinder::new(self);
        finder.visit_stmt(statement);
        finder.into_template(statement.span().byte_range())
    }

    /// A template in which the parts of the expression may be holes, but the whole is not one.
    fn with_holes_inside(self, expression: &Expr) -> Template {
        let mut finder = HoleFinder::new(self);
        finder.visit_parts(expression);
        finder.into_template(expression.span().byte_range())
    }

    /// The hole that takes the place of a whole expression, if there is one.
    fn hole_for(self, expression: &Expr) -> Option<Template> {
        if let Some(argument) = self.argument_for(expression) {
            return Some(argument);
        }
        let literal = || literal_hole(expression).or_else(|| self.decimal_hole(expression));
        match self.variability {
            Variability::Nothing => None,
            Variability::Literals => literal(),
            Variability::Structure => literal().or_else(|| self.structure_hole(expression)),
        }
    }

    /// The hole for a number such as `dec!(4.75)`.
    fn decimal_hole(self, expression: &Expr) -> Option<Template> {
        let Expr::Macro(call) = expression else {
            return None;
        };
        if macro_name(&call.mac) != "dec" {
            return None;
        }
        let mut digits = call.mac.tokens.to_string();
        digits.retain(|letter| letter != ' ' && letter != '_');
        let macro_path = self.file.code_of(&call.mac.path);
        Some(Template::decimal(digits.parse().ok()?, macro_path))
    }

    /// The hole for a list, a variant or a call of a helper.
    fn structure_hole(self, expression: &Expr) -> Option<Template> {
        match expression {
            Expr::Reference(reference) if reference.mutability.is_none() => {
                match &*reference.expr {
                    Expr::Array(array) => self.list(ListKind::Slice, &array.elems),
                    _ => None,
                }
            }
            Expr::Macro(call) if macro_name(&call.mac) == "vec" => {
                self.list(ListKind::Vec, &macro_arguments(&call.mac))
            }
            Expr::Path(path) => self.variant_choice(&path.path, expression),
            Expr::Struct(value) => self.variant_choice(&value.path, expression),
            Expr::Call(call) => match &*call.func {
                Expr::Path(path) => self
                    .variant_choice(&path.path, expression)
                    .or_else(|| self.helper_hole(call, expression)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The hole for a list. An empty list gets none, since it does not show what an item is like.
    fn list<'e>(
        self,
        kind: ListKind,
        items: impl IntoIterator<Item = &'e Expr>,
    ) -> Option<Template> {
        let items: Vec<Template> = items
            .into_iter()
            .map(|item| self.expression(item))
            .collect();
        if items.is_empty() {
            return None;
        }
        Some(Template::list(kind, items))
    }

    /// A choice between `value`, if its `path` names a variant, and the enum's other variants.
    fn variant_choice(self, path: &syn::Path, value: &Expr) -> Option<Template> {
        let segments: Vec<String> = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let (name, qualifiers) = segments.split_last()?;
        if name == "Some" && matches!(value, Expr::Call(_)) {
            return Template::choice(vec![self.with_holes_inside(value), "None".into()]);
        }

        let definition = self.enum_of(name, qualifiers)?;
        let variants = &definition.variants;
        let written = variants.iter().find(|variant| variant.ident == name)?;
        // A bare path to a variant that has fields is a function, and no value of the enum.
        let is_bare_path = matches!(value, Expr::Path(_));
        if is_bare_path != written.fields.is_empty() {
            return None;
        }

        let enum_path = if qualifiers.is_empty() {
            let enum_name = definition.ident.to_string();
            self.index.path_to_type(&enum_name, self.file)
        } else {
            qualifiers.join("::")
        };
        let no_fixtures = Fixtures::new();
        let values = ValueMaker::new(self.index, self.file, &no_fixtures).shallow();
        let mut alternatives = vec![self.with_holes_inside(value)];
        for other in variants.iter().filter(|variant| variant.ident != name) {
            let other_path = format!("{enum_path}::{}", other.ident);
            if let Some(alternative) = values.with_fields(&other_path, &other.fields) {
                alternatives.push(alternative);
            }
        }
        Template::choice(alternatives)
    }

    /// The enum to which a variant belongs. `qualifiers` are the parts of the path before its name.
    fn enum_of(self, variant: &str, qualifiers: &[String]) -> Option<&'a ItemEnum> {
        let mut enums = self
            .index
            .enums_with_variant(variant, self.file)
            .into_iter();
        match qualifiers.last() {
            Some(enum_name) => enums.find(|definition| definition.ident == enum_name),
            // A bare name that is also the name of a type more likely means a tuple struct.
            None if self.index.find_type(variant, self.file).is_some() => None,
            None => enums.next(),
        }
    }
}

/// The hole for a literal, which may have a minus sign.
fn literal_hole(expression: &Expr) -> Option<Template> {
    match expression {
        Expr::Lit(literal) => signed_literal_hole(&literal.lit, 1),
        Expr::Unary(unary) => match (&unary.op, &*unary.expr) {
            (UnOp::Neg(_), Expr::Lit(literal)) => signed_literal_hole(&literal.lit, -1),
            _ => None,
        },
        _ => None,
    }
}

/// The hole for a literal. The example of a number is multiplied by `sign`.
fn signed_literal_hole(literal: &Lit, sign: i8) -> Option<Template> {
    let float = |digits: &str, suffix: &str| {
        let magnitude: f64 = digits.parse().ok()?;
        Some(Template::float(f64::from(sign) * magnitude, suffix))
    };
    match literal {
        // `1f32` is an integer token.
        Lit::Int(number) if number.suffix().starts_with('f') => {
            float(number.base10_digits(), number.suffix())
        }
        Lit::Int(number) => {
            let magnitude: i128 = number.base10_parse().ok()?;
            let value = i128::from(sign) * magnitude;
            Some(Template::integer(value, number.suffix()))
        }
        Lit::Float(number) => float(number.base10_digits(), number.suffix()),
        Lit::Byte(byte) => Some(Template::integer(byte.value().into(), "u8")),
        Lit::Bool(boolean) => Some(Template::boolean(boolean.value)),
        Lit::Str(text) if names_database(&text.value()) => None,
        Lit::Str(text) => Some(Template::text(&text.value())),
        Lit::ByteStr(bytes) => Some(Template::hole(Hole::Bytes, Input::Bytes(bytes.value()))),
        Lit::Char(letter) => Some(Template::hole(Hole::Char, Input::Char(letter.value()))),
        _ => None,
    }
}

/// Whether a text is the URL of a database. A variation of that would lead to another one.
fn names_database(text: &str) -> bool {
    const SCHEMES: [&str; 6] = [
        "mariadb",
        "mongodb",
        "mysql",
        "postgres",
        "postgresql",
        "redis",
    ];
    text.split_once("://")
        .is_some_and(|(scheme, _)| SCHEMES.contains(&scheme))
}

impl<'a> HoleFinder<'a> {
    fn new(maker: TemplateMaker<'a>) -> HoleFinder<'a> {
        HoleFinder {
            maker,
            replacements: Vec::new(),
            closure_depth: 0,
        }
    }

    /// The source in the range, with the replacements that have been found.
    fn into_template(self, range: Range<usize>) -> Template {
        let file = self.maker.file;
        let mut template = Template::default();
        let mut copied_to = range.start;
        for replacement in self.replacements {
            let unchanged = file.code_in(copied_to..replacement.range.start);
            template = template.then_code(unchanged).then(replacement.template);
            copied_to = replacement.range.end;
        }
        template.then_code(file.code_in(copied_to..range.end))
    }

    fn replace(&mut self, node: &impl Spanned, template: Template) {
        let range = node.span().byte_range();
        self.replacements.push(Replacement { range, template });
    }

    /// Visits those parts of an expression that are inputs. The length in `[x; 4]`, a `const`
    /// block, the message of `expect` and the name of a called function are not inputs.
    fn visit_parts(&mut self, expression: &Expr) {
        match expression {
            Expr::Repeat(repeat) => self.visit_expr(&repeat.expr),
            Expr::Const(_) => {}
            Expr::MethodCall(call) if call.method == "expect" || call.method == "expect_err" => {
                self.visit_expr(&call.receiver);
            }
            // Another variable of the environment could name another database, or hold a secret.
            Expr::Call(call) if words(&call.func).contains("env") => {}
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                for argument in &call.args {
                    self.visit_expr(argument);
                }
            }
            Expr::Struct(literal) => self.visit_struct_literal(literal),
            Expr::Closure(closure) => {
                self.closure_depth += 1;
                self.visit_expr(&closure.body);
                self.closure_depth -= 1;
            }
            // The parent test may return a `Result`, but the new test returns nothing.
            Expr::Try(attempt) if self.closure_depth == 0 => {
                self.visit_expr(&attempt.expr);
                self.replace(&attempt.question_token, ".unwrap()".into());
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_struct_literal(&mut self, literal: &syn::ExprStruct) {
        for field in &literal.fields {
            match self.maker.argument_for(&field.expr) {
                Some(argument) if field.colon_token.is_none() => {
                    let label = format!("{}: ", self.maker.file.code_of(&field.member));
                    self.replace(field, argument.between(&label, ""));
                }
                _ => self.visit_expr(&field.expr),
            }
        }
        let (Some(dots), Some(base)) = (&literal.dot2_token, &literal.rest) else {
            return;
        };
        let may_add_fields = self.maker.variability == Variability::Structure
            && self.maker.inlined_arguments.is_none();
        if may_add_fields && let Some(template) = self.maker.update_hole(literal, base) {
            let range = dots.spans[0].byte_range().start..base.span().byte_range().end;
            self.replacements.push(Replacement { range, template });
        } else {
            self.visit_expr(base);
        }
    }
}

impl Visit<'_> for HoleFinder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match self.maker.hole_for(expression) {
            Some(hole) => self.replace(expression, hole),
            None => self.visit_parts(expression),
        }
    }

    /// An array may change its length where it is bound to a name that has no written type.
    fn visit_local(&mut self, local: &syn::Local) {
        if self.maker.variability == Variability::Structure
            && matches!(local.pat, Pat::Ident(_))
            && let Some(init) = &local.init
            && let Expr::Array(array) = &*init.expr
            && let Some(list) = self.maker.list(ListKind::Array, &array.elems)
        {
            self.replace(array, list);
        } else {
            visit::visit_local(self, local);
        }
    }

    /// Visits only the arguments that are known to be values. Other macros, and format strings,
    /// may need their literals as tokens.
    fn visit_macro(&mut self, call: &Macro) {
        let name = macro_name(call);
        if name == "json" {
            for member in json_values(call.tokens.clone()) {
                self.visit_expr(&member.value);
            }
            return;
        }
        let arguments = macro_arguments(call);
        let values = match name.as_str() {
            "format" => arguments.get(1..).unwrap_or_default(),
            "assert" => arguments.get(..1).unwrap_or_default(),
            "assert_eq" | "assert_ne" => arguments.get(..2).unwrap_or_default(),
            "vec" | "params" => &arguments,
            _ if is_named_like_assertion(&name) => &arguments,
            _ => &[],
        };
        for value in values {
            self.visit_expr(value);
        }
    }

    // A literal in any of these places must be a constant.
    fn visit_pat(&mut self, _: &Pat) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}
