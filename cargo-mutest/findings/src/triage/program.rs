//! What is known of all the files of a report together.

use super::calls::Callees;
use super::grants::Grants;
use super::modules::Modules;
use super::site::{Function, range_of};
use mutest_engine::source::syntax::{attributes_of, last_name, plain_name};
use mutest_protocol::test_code::is_test_code;
use std::collections::HashMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, Item};

#[derive(Default)]
pub struct Program<'a> {
    pub modules: Modules<'a>,
    pub callees: Callees,
    pub grants: Grants,
    /// The places outside tests that name something, by the last part of that name.
    uses: HashMap<String, Vec<Use<'a>>>,
}

/// A place that calls a function, or hands it on.
pub struct Use<'a> {
    pub path: &'a str,
    /// The bytes of the function's name.
    pub range: Range<usize>,
    way: Way,
}

/// How some code names a function.
#[derive(PartialEq)]
enum Way {
    /// As in `total(..)` or `cart::total(..)`.
    Free,
    /// As in `Cart::total(..)`, or `self.total()` inside `impl Cart`.
    OfType(String),
    /// As in `cart.total()`, which does not show the type.
    Method,
}

impl<'a> Program<'a> {
    pub fn add_file(&mut self, path: &'a str, file: &'a syn::File) {
        self.modules.add_file(path, file);
        let mut reader = Reader {
            program: self,
            path,
            owner: String::new(),
        };
        reader.visit_file(file);
    }

    /// The places that use a function. A method of an unknown type counts only if it is the one
    /// use of its name, since that name may be the standard library's too.
    pub fn uses_of(&self, function: Function<'_>) -> Vec<&Use<'a>> {
        let name = plain_name(&function.signature.ident);
        let all = self.uses.get(&name).map_or(&[][..], Vec::as_slice);
        let way = match function.owner {
            Some(owner) => Way::OfType(name_of_type(&owner.self_ty)),
            None => Way::Free,
        };
        let may_be_method = function.signature.receiver().is_some() && all.len() == 1;
        let fits = |it: &&Use<'_>| it.way == way || (it.way == Way::Method && may_be_method);
        all.iter().filter(fits).collect()
    }
}

fn name_of_type(written: &syn::Type) -> String {
    match written {
        syn::Type::Path(named) => last_name(&named.path),
        _ => String::new(),
    }
}

/// Adds the code of one file to a program.
struct Reader<'p, 'a> {
    program: &'p mut Program<'a>,
    path: &'a str,
    /// The type of the `impl` that is being read.
    owner: String,
}

impl Reader<'_, '_> {
    fn add_function(&mut self, signature: &syn::Signature, body: &syn::Block) {
        let function = Function::alone(signature, body);
        self.program.callees.add(function);
        self.program.grants.add(function);
        self.visit_block(body);
    }

    fn add_use(&mut self, name: &syn::Ident, way: Way) {
        let uses = self.program.uses.entry(plain_name(name)).or_default();
        uses.push(Use {
            path: self.path,
            range: range_of(name),
            way,
        });
    }
}

impl Visit<'_> for Reader<'_, '_> {
    /// The fakes of tests would hide what the real functions of the same names do.
    fn visit_item(&mut self, item: &Item) {
        if !is_test_code(attributes_of(item)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let outer = std::mem::replace(&mut self.owner, name_of_type(&block.self_ty));
        visit::visit_item_impl(self, block);
        self.owner = outer;
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.add_function(&function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add_function(&function.sig, &function.block);
    }

    fn visit_expr_path(&mut self, named: &syn::ExprPath) {
        let mut backwards = named.path.segments.iter().rev();
        let Some(last) = backwards.next() else { return };
        let way = match backwards.next().map(|before| plain_name(&before.ident)) {
            Some(before) if before == "Self" => Way::OfType(self.owner.clone()),
            Some(before) if before.starts_with(char::is_uppercase) => Way::OfType(before),
            _ => Way::Free,
        };
        self.add_use(&last.ident, way);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let way = match &*call.receiver {
            Expr::Path(it) if it.path.is_ident("self") => Way::OfType(self.owner.clone()),
            _ => Way::Method,
        };
        self.add_use(&call.method, way);
        visit::visit_expr_method_call(self, call);
    }
}
