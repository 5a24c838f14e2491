//! Lists the plain values in some test code, each with the name of what it is given for.

use super::Setting;
use crate::code::Function;
use crate::code::syntax::{is_capitalised, macro_arguments, macro_name, variable_name};
use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprCall, ExprMethodCall, FieldValue, Lit, Local, Macro, Member, UnOp};

/// Methods that only give a literal another type.
const CONVERSIONS: [&str; 6] = ["into", "to_string", "to_owned", "to_vec", "parse", "unwrap"];

const SMALLEST_HUGE_NUMBER: f64 = 1e9;

/// A value for a parameter, a field, a variable or a key of JSON.
#[derive(Clone, PartialEq)]
pub struct Argument {
    /// It is empty for the receiver of a method.
    pub label: String,
    pub value: Plain,
}

#[derive(Clone, PartialEq)]
pub enum Plain {
    Number(f64),
    Text(String),
    Flag(bool),
    /// A variant without fields, or a constant.
    Named {
        owner: String,
        name: String,
    },
    Absent,
    /// A list of this length.
    List(usize),
}

impl Plain {
    pub fn is_variant(&self) -> bool {
        matches!(self, Plain::Named { .. })
    }

    /// Whether the value is at an edge of its type.
    pub fn is_extreme(&self) -> bool {
        match self {
            Plain::Number(number) => *number <= 0.0 || *number >= SMALLEST_HUGE_NUMBER,
            Plain::Text(text) => text.is_empty() || !text.is_ascii(),
            Plain::Absent | Plain::List(0) => true,
            _ => false,
        }
    }
}

impl<'a> Setting<'a> {
    /// The project's method that a call most likely means.
    pub(super) fn called_method(self, call: &ExprMethodCall) -> Option<&'a Function<'a>> {
        let namesakes = self.index.functions_named(&call.method, self.file);
        namesakes.into_iter().find(|method| {
            method.signature.receiver().is_some() && method.parameters().len() == call.args.len()
        })
    }
}

/// The arguments in the order of the source.
pub fn of(setting: Setting<'_>, code: &Block) -> Vec<Argument> {
    let mut collector = Collector {
        setting,
        found: Vec::new(),
    };
    collector.visit_block(code);
    collector.found
}

/// Goes on into the arguments of a macro, which syn leaves as tokens.
pub fn visit_macro_arguments(visitor: &mut impl for<'ast> Visit<'ast>, call: &Macro) {
    for argument in macro_arguments(call) {
        visitor.visit_expr(&argument);
    }
}

struct Collector<'a> {
    setting: Setting<'a>,
    found: Vec<Argument>,
}

impl Collector<'_> {
    fn add(&mut self, label: &str, value: &Expr) {
        if let Some(value) = plain(value) {
            let label = label.trim_start_matches('_').to_owned();
            self.found.push(Argument { label, value });
        }
    }

    fn add_call<'e>(
        &mut self,
        function: &Function<'_>,
        values: impl IntoIterator<Item = &'e Expr>,
    ) {
        for (parameter, value) in function.parameters().into_iter().zip(values) {
            self.add(&variable_name(&parameter.pat).unwrap_or_default(), value);
        }
    }

    fn add_json(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for entry in tokens.split(|token| token.to_string() == ",") {
            match entry {
                [.., TokenTree::Group(nested)] => self.add_json(nested.stream()),
                [TokenTree::Literal(key), _colon, value @ ..] => {
                    if let Ok(value) = syn::parse2(value.iter().cloned().collect()) {
                        self.add(key.to_string().trim_matches('"'), &value);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Collector<'_> {
    fn visit_expr_call(&mut self, call: &ExprCall) {
        if let Some(function) = self.setting.index.called_function(call, self.setting.file) {
            self.add_call(function, &call.args);
        } else if let Some(first) = call
            .args
            .first()
            .filter(|first| plain(first).is_some_and(|value| value.is_variant()))
            && plain(&Expr::Call(call.clone())).is_none()
        {
            self.add("", first);
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        visit::visit_expr_method_call(self, call);
        if plain(&call.receiver).is_some_and(|value| value.is_variant()) {
            self.add("", &call.receiver);
        }
        if let Some(method) = self.setting.called_method(call) {
            self.add_call(method, &call.args);
        }
    }

    fn visit_field_value(&mut self, field: &FieldValue) {
        if let Member::Named(name) = &field.member {
            self.add(&name.to_string(), &field.expr);
        }
        visit::visit_field_value(self, field);
    }

    fn visit_local(&mut self, binding: &Local) {
        if let Some(name) = variable_name(&binding.pat)
            && let Some(value) = &binding.init
        {
            self.add(&name, &value.expr);
        }
        visit::visit_local(self, binding);
    }

    fn visit_macro(&mut self, call: &Macro) {
        if macro_name(call) == "json" {
            self.add_json(call.tokens.clone());
        } else {
            visit_macro_arguments(self, call);
        }
    }
}

/// The value of an expression that is a literal, a variant or a list, however it is wrapped.
pub fn plain(value: &Expr) -> Option<Plain> {
    match value {
        Expr::Lit(literal) => of_literal(&literal.lit),
        Expr::Reference(inner) => plain(&inner.expr),
        Expr::Paren(inner) => plain(&inner.expr),
        Expr::Array(list) => Some(Plain::List(list.elems.len())),
        Expr::Unary(inner) if matches!(inner.op, UnOp::Neg(_)) => match plain(&inner.expr)? {
            Plain::Number(number) => Some(Plain::Number(-number)),
            _ => None,
        },
        Expr::MethodCall(call) if CONVERSIONS.iter().any(|name| call.method == name) => {
            plain(&call.receiver)
        }
        Expr::Call(call) if call.args.len() == 1 => of_constructor(call),
        Expr::Macro(call) => match &macro_arguments(&call.mac)[..] {
            items if macro_name(&call.mac) == "vec" => Some(Plain::List(items.len())),
            [only] if macro_name(&call.mac) != "format" => plain(only),
            _ => None,
        },
        Expr::Path(path) => of_path(&path.path),
        _ => None,
    }
}

/// The innermost variant of an enum, or else the content of a wrapper such as `Some`.
fn of_constructor(call: &ExprCall) -> Option<Plain> {
    let Expr::Path(callee) = &*call.func else {
        return None;
    };
    let content = plain(&call.args[0]);
    let first_name = &callee.path.segments.first()?.ident;
    match of_path(&callee.path) {
        Some(variant) if callee.path.segments.len() > 1 => {
            content.filter(Plain::is_variant).or(Some(variant))
        }
        _ if is_capitalised(first_name) && !matches!(content, Some(Plain::Named { .. })) => content,
        Some(_) => content,
        None => None,
    }
}

fn of_literal(literal: &Lit) -> Option<Plain> {
    match literal {
        Lit::Int(number) => number.base10_parse().ok().map(Plain::Number),
        Lit::Float(number) => number.base10_parse().ok().map(Plain::Number),
        Lit::Bool(flag) => Some(Plain::Flag(flag.value)),
        Lit::Str(text) => Some(Plain::Text(text.value())),
        Lit::Char(letter) => Some(Plain::Text(letter.value().to_string())),
        Lit::ByteStr(bytes) => Some(Plain::Text(
            String::from_utf8_lossy(&bytes.value()).into_owned(),
        )),
        _ => None,
    }
}

fn of_path(path: &syn::Path) -> Option<Plain> {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let name = names.next()?;
    if name == "None" || name == "null" || name == "Null" {
        return Some(Plain::Absent);
    }
    is_capitalised(name).then(|| Plain::Named {
        owner: names.next().map(ToString::to_string).unwrap_or_default(),
        name: name.to_string(),
    })
}
