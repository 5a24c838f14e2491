//! Makes a template of a test's code: its literals, variants and lists become holes.

use super::index::Index;
use super::sources::File;
use super::template::{Brackets, Hole, Template};
use super::values::{self, Maker};
use mutest_protocol::search::Input;
use std::collections::BTreeMap;
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Macro, Token};

/// How much of the code varies. Each switch is a chance that the code no longer compiles.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Freedom {
    Nothing,
    Literals,
    /// Also variants, the lengths of lists, and the order of statements.
    Structure,
}

#[derive(Clone, Copy)]
pub struct Cutter<'a> {
    pub file: &'a File,
    pub index: &'a Index<'a>,
    pub freedom: Freedom,
}

struct Finder<'a> {
    cutter: Cutter<'a>,
    /// In the order of the source.
    found: Vec<(Range<usize>, Template)>,
    closures: usize,
}

pub fn arguments(call: &Macro) -> Option<Vec<Expr>> {
    Some(
        call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
            .ok()?
            .into_iter()
            .collect(),
    )
}

pub fn macro_name(call: &Macro) -> String {
    call.path
        .segments
        .last()
        .map(|last| last.ident.to_string())
        .unwrap_or_default()
}

impl<'a> Cutter<'a> {
    pub fn expression(self, expression: &Expr) -> Template {
        self.cut(expression.span().byte_range(), |finder| {
            finder.visit_expr(expression)
        })
    }

    pub fn statement(self, statement: &syn::Stmt) -> Template {
        self.cut(statement.span().byte_range(), |finder| {
            finder.visit_stmt(statement)
        })
    }

    fn cut(self, range: Range<usize>, search: impl FnOnce(&mut Finder<'a>)) -> Template {
        let mut finder = Finder {
            cutter: self,
            found: Vec::new(),
            closures: 0,
        };
        search(&mut finder);
        let (mut template, mut done) = (Template::default(), range.start);
        for (place, hole) in finder.found {
            template = template
                .code(self.file.between(done..place.start))
                .then(hole);
            done = place.end;
        }
        template.code(self.file.between(done..range.end))
    }

    fn hole(self, expression: &Expr) -> Option<Template> {
        match expression {
            _ if self.freedom == Freedom::Nothing => None,
            Expr::Lit(literal) => literal_hole(&literal.lit, 1),
            Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Neg(_),
                expr,
                ..
            }) => match &**expr {
                Expr::Lit(literal) => literal_hole(&literal.lit, -1),
                _ => None,
            },
            _ if self.freedom == Freedom::Literals => None,
            Expr::Reference(syn::ExprReference {
                mutability: None,
                expr,
                ..
            }) => match &**expr {
                Expr::Array(array) => self.list(Brackets::Slice, &array.elems),
                _ => None,
            },
            Expr::Macro(call) if macro_name(&call.mac) == "vec" => {
                self.list(Brackets::Vec, &arguments(&call.mac)?)
            }
            Expr::Path(path) => self.variants(&path.path, expression),
            Expr::Struct(value) => self.variants(&value.path, expression),
            Expr::Call(call) => match &*call.func {
                Expr::Path(path) => self.variants(&path.path, expression),
                _ => None,
            },
            _ => None,
        }
    }

    fn list<'e>(
        self,
        brackets: Brackets,
        items: impl IntoIterator<Item = &'e Expr>,
    ) -> Option<Template> {
        let items: Vec<Template> = items
            .into_iter()
            .map(|item| self.expression(item))
            .collect();
        (!items.is_empty()).then(|| Template::list(brackets, items, Vec::new()))
    }

    /// A choice between this variant and its siblings.
    fn variants(self, path: &syn::Path, whole: &Expr) -> Option<Template> {
        let names: Vec<String> = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let (name, before) = names.split_last()?;
        let own = || {
            self.cut(whole.span().byte_range(), |finder| {
                finder.visit_parts(whole)
            })
        };
        if name == "Some" && matches!(whole, Expr::Call(_)) {
            return Template::choice(vec![own(), "None".into()]);
        }
        let enums = self.index.enums_with(name, self.file);
        let is_tuple_struct = before.is_empty() && self.index.find(name, self.file).is_some();
        let kind = enums
            .iter()
            .find(|it| !is_tuple_struct && before.last().is_none_or(|last| it.ident == last))?;
        let prefix = if before.is_empty() {
            self.index.path(&kind.ident.to_string(), self.file)
        } else {
            before.join("::")
        };
        let maker = Maker {
            index: self.index,
            file: self.file,
            borrowed: &BTreeMap::new(),
            within: None,
            depth: 1,
        };
        let sibling = |variant: &syn::Variant| match variant.ident == name {
            // A path to a variant that has fields is a function.
            true => (matches!(whole, Expr::Path(_)) == variant.fields.is_empty()).then(own),
            false => maker.filled(&format!("{prefix}::{}", variant.ident), &variant.fields),
        };
        let (this, others): (Vec<_>, Vec<_>) = kind
            .variants
            .iter()
            .partition(|variant| variant.ident == name);
        Template::choice(
            [sibling(this[0])?]
                .into_iter()
                .chain(others.into_iter().filter_map(sibling))
                .collect(),
        )
    }
}

fn literal_hole(literal: &Lit, sign: i8) -> Option<Template> {
    let float = |digits: &str, suffix: &str| {
        Some(Template::hole(
            Hole::Float(suffix.to_owned()),
            Input::Float(f64::from(sign) * digits.parse::<f64>().ok()?),
        ))
    };
    Some(match literal {
        Lit::Int(number) if number.suffix().starts_with('f') => {
            float(number.base10_digits(), number.suffix())?
        }
        Lit::Int(number) => values::integer(
            number.suffix(),
            i128::from(sign) * number.base10_parse::<i128>().ok()?,
        ),
        Lit::Float(number) => float(number.base10_digits(), number.suffix())?,
        Lit::Byte(byte) => values::integer("u8", byte.value().into()),
        Lit::Bool(value) => values::boolean(value.value),
        Lit::Str(text) => Template::hole(Hole::Text, Input::Text(text.value())),
        Lit::ByteStr(bytes) => Template::hole(Hole::Bytes, Input::Bytes(bytes.value())),
        Lit::Char(letter) => Template::hole(Hole::Char, Input::Char(letter.value())),
        _ => return None,
    })
}

impl Finder<'_> {
    fn visit_parts(&mut self, expression: &Expr) {
        match expression {
            Expr::Repeat(repeat) => self.visit_expr(&repeat.expr),
            Expr::Const(_) => {}
            Expr::MethodCall(call) if call.method == "expect" || call.method == "expect_err" => {
                self.visit_expr(&call.receiver);
            }
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                call.args.iter().for_each(|it| self.visit_expr(it))
            }
            Expr::Closure(closure) => {
                self.closures += 1;
                self.visit_expr(&closure.body);
                self.closures -= 1;
            }
            // The parent may return a `Result`; the new test returns nothing.
            Expr::Try(attempt) if self.closures == 0 => {
                self.visit_expr(&attempt.expr);
                self.found
                    .push((attempt.question_token.span.byte_range(), ".unwrap()".into()));
            }
            _ => visit::visit_expr(self, expression),
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match self.cutter.hole(expression) {
            Some(hole) => self.found.push((expression.span().byte_range(), hole)),
            None => self.visit_parts(expression),
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let is_free =
            self.cutter.freedom == Freedom::Structure && matches!(local.pat, syn::Pat::Ident(_));
        let list = local
            .init
            .as_ref()
            .filter(|_| is_free)
            .and_then(|init| match &*init.expr {
                Expr::Array(array) => Some((
                    array.span().byte_range(),
                    self.cutter.list(Brackets::Array, &array.elems)?,
                )),
                _ => None,
            });
        match list {
            Some(list) => self.found.push(list),
            None => visit::visit_local(self, local),
        }
    }

    /// Other macros may need their literals as tokens.
    fn visit_macro(&mut self, call: &Macro) {
        let (name, arguments) = (macro_name(call), arguments(call).unwrap_or_default());
        let values = match name.as_str() {
            "format" => arguments.get(1..).unwrap_or_default(),
            "assert" => arguments.get(..1).unwrap_or_default(),
            "assert_eq" | "assert_ne" => arguments.get(..2).unwrap_or_default(),
            _ if name == "vec" || is_assertion(&name) => &arguments,
            _ => &[],
        };
        values.iter().for_each(|value| self.visit_expr(value));
    }

    fn visit_pat(&mut self, _: &syn::Pat) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}

/// By the names that people give to their own assertions.
pub fn is_assertion(name: &str) -> bool {
    name.split('_')
        .any(|word| ["assert", "check", "expect", "verify", "test"].contains(&word))
}
