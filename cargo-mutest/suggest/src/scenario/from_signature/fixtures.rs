//! Collects the expressions with which a module of tests makes its values, such as
//! `Money::parse("1.50").unwrap()`. They serve as arguments of direct calls.

use crate::code::syntax::{is_capitalised, macro_arguments, macro_name, words};
use crate::code::{File, Function, Index};
use crate::scenario::holes::{TemplateMaker, Variability};
use crate::scenario::values::{Fixtures, Returned};
use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, Ident, ItemMod, ReturnType};

const MOST_FIXTURES_OF_A_TYPE: usize = 3;

/// The fixtures in a module. Only safe expressions that need no local variable are taken.
pub fn collect(index: &Index<'_>, file: &File, module: &ItemMod) -> Fixtures {
    let templates = TemplateMaker::new(file, index, Variability::Structure);
    let mut collector = Collector {
        templates,
        fixtures: Fixtures::new(),
    };
    collector.visit_item_mod(module);
    collector.fixtures
}

/// Walks over a module, and keeps its fixtures.
struct Collector<'a> {
    templates: TemplateMaker<'a>,
    fixtures: Fixtures,
}

impl Visit<'_> for Collector<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if matches!(expression, Expr::Unsafe(_)) {
            return;
        }
        if let Some(type_name) = self.type_of(expression)
            && !uses_variables(expression)
            && !words(expression).contains("unsafe")
        {
            self.add(type_name, expression);
        }
        visit::visit_expr(self, expression);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        for argument in macro_arguments(call) {
            self.visit_expr(&argument);
        }
    }
}

impl<'a> Collector<'a> {
    fn add(&mut self, type_name: String, expression: &Expr) {
        let fixture = self.templates.expression(expression);
        let known = self.fixtures.entry(type_name).or_default();
        let has_room = known.len() < MOST_FIXTURES_OF_A_TYPE;
        if has_room && known.iter().all(|other| other.shape() != fixture.shape()) {
            known.push(fixture);
        }
    }

    /// The likely name of an expression's type, judged by the last call in the expression.
    fn type_of(&self, expression: &Expr) -> Option<String> {
        match expression {
            Expr::MethodCall(call) if call.method == "unwrap" => {
                self.type_returned_by(&call.receiver, Returned::Wrapped)
            }
            Expr::Macro(call) if macro_name(&call.mac) == "dec" => Some("Decimal".to_owned()),
            Expr::Struct(literal) => Some(literal.path.get_ident()?.to_string()),
            _ => self.type_returned_by(expression, Returned::Directly),
        }
    }

    /// The name of the type that a call returns in the given manner.
    fn type_returned_by(&self, call: &Expr, manner: Returned) -> Option<String> {
        match call {
            Expr::MethodCall(call) => {
                let owner = self.type_of(&call.receiver)?;
                let method = self.find_function(&call.method, Some(&owner))?;
                returned_type(method, manner)
            }
            Expr::Call(call) => self.type_returned_by_path(call, manner),
            _ => None,
        }
    }

    fn type_returned_by_path(&self, call: &ExprCall, manner: Returned) -> Option<String> {
        let Expr::Path(callee) = &*call.func else {
            return None;
        };
        let mut segments = callee.path.segments.iter().rev();
        let name = &segments.next()?.ident;
        let owner = segments
            .next()
            .filter(|segment| is_capitalised(&segment.ident))
            .map(|segment| segment.ident.to_string());
        if let Some(function) = self.find_function(name, owner.as_deref()) {
            return returned_type(function, manner);
        }

        let TemplateMaker { index, file, .. } = self.templates;
        let type_name = match owner {
            // A function of another crate's type, such as `Duration::hours`, likely returns that type.
            Some(owner) if name == "default" || index.find_type(&owner, file).is_none() => owner,
            None if index.find_struct(&name.to_string(), file).is_some() => name.to_string(),
            _ => return None,
        };
        (manner == Returned::Directly).then_some(type_name)
    }

    /// The function with this name in an `impl` of the owner. Without an owner, it is a free
    /// function of the same file.
    fn find_function(&self, name: &Ident, owner: Option<&str>) -> Option<&'a Function<'a>> {
        let TemplateMaker { index, file, .. } = self.templates;
        index
            .functions
            .iter()
            .filter(|function| owner.is_some() || function.file.path == file.path)
            .find(|function| function.name() == name && function.owner().as_deref() == owner)
    }
}

/// The name of the type that a function returns in the given manner.
fn returned_type(function: &Function<'_>, manner: Returned) -> Option<String> {
    let ReturnType::Type(_, output) = &function.signature.output else {
        return None;
    };
    let written_names = words(output).into_iter().filter(|name| name != "Self");
    written_names
        .chain(function.owner())
        .find(|name| Returned::by(function, name) == Some(manner))
}

/// Whether an expression names a local variable.
fn uses_variables(expression: &Expr) -> bool {
    let mut finder = VariableFinder { has_found: false };
    finder.visit_expr(expression);
    finder.has_found
}

/// Looks for a bare name in lower case that is not called.
struct VariableFinder {
    has_found: bool,
}

impl Visit<'_> for VariableFinder {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Call(call) => {
                for argument in &call.args {
                    self.visit_expr(argument);
                }
            }
            Expr::Path(path) => {
                let name = path.path.get_ident();
                self.has_found |= name.is_some_and(|name| !is_capitalised(name));
            }
            _ => visit::visit_expr(self, expression),
        }
    }
}
