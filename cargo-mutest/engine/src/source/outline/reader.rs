//! Fills an outline by visiting the syntax tree of a file.

use super::{Candidate, Child, Definition, ImplBlock, Link, Outline};
use crate::source::syntax::{self, plain_name};
use crate::source::{attributes, macros};
use mutest_protocol::constants::lazy_statics;
use mutest_protocol::markers::{self, Marker};
use mutest_protocol::test_code;
use proc_macro2::Span;
use quote::ToTokens;
use std::ops::Range;
use std::path::PathBuf;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Ident, Item, Lit, Meta};

#[derive(Default)]
pub(super) struct Reader {
    pub outline: Outline,
    pub scope: Scope,
}

/// What the code being read inherits from the items around it.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// The folders of the inline modules around the code.
    folders: PathBuf,
    /// The names of those modules, each followed by `::`.
    modules: String,
    /// The type, trait or function to which a definition here belongs, followed by `::`.
    pub owner: String,
    impl_block: Option<ImplBlock>,
    pub is_opted_in: bool,
    /// Whether the code is test code, or is skipped.
    pub is_left_out: bool,
    /// Whether the code lies inside a candidate, whose attribute covers it.
    is_covered: bool,
    /// Whether the code is written in a `macro_rules!`.
    pub is_template: bool,
    pub is_in_function: bool,
    /// The operator families that markers around the code skip.
    pub skipped: Vec<String>,
    /// The `cfg` conditions under which a build without tests has the code.
    conditions: Vec<String>,
}

impl Reader {
    pub fn read_file(&mut self, file: &syn::File) {
        self.outline.is_left_out = markers::leaves_out(&file.attrs);
        self.read_items(&file.items);
    }

    /// Runs `read`, and then undoes its changes to the scope.
    pub fn scoped(&mut self, read: impl FnOnce(&mut Reader)) {
        let outer = self.scope.clone();
        read(self);
        self.scope = outer;
    }

    /// Applies the attributes of the item that is being entered to the scope.
    pub fn apply_attributes(&mut self, attributes: &[Attribute]) {
        self.outline.has_opt_in_under_test |= attributes.iter().any(markers::is_opt_in_under_test);
        self.scope.is_left_out |= markers::leaves_out(attributes);
        for marker in Marker::all_of(attributes) {
            match marker {
                Marker::OptIn => self.scope.is_opted_in = true,
                Marker::SkipOperators(names) => self.scope.skipped.extend(names),
                Marker::Skip => {}
            }
        }
    }

    /// Reads the items of a file or of an inline module.
    fn read_items(&mut self, items: &[Item]) {
        self.scope.is_opted_in |= items.iter().any(syntax::is_mutate_module_call);
        for (front, item) in syntax::fronts(items).into_iter().zip(items) {
            let range = item.span().byte_range();
            if takes_our_attribute(item) {
                self.scoped(|reader| reader.read_candidate(item, range, front));
            } else {
                self.visit_item(item);
            }
        }
    }

    fn read_candidate(&mut self, item: &Item, range: Range<usize>, front: usize) {
        let attributes = syntax::attributes_of(item);
        let is_left_out = self.scope.is_left_out || markers::leaves_out(attributes);
        if !self.scope.is_covered && !is_left_out {
            let mut candidate = self.candidate(range, front);
            candidate.has_marker = macros::has_marker(item.to_token_stream());
            candidate.conditions.extend(product_conditions(attributes));
            self.outline.items.push(candidate);
        }
        self.scope.is_covered = true;
        self.apply_attributes(attributes);
        self.visit_item(item);
    }

    /// A candidate that has only what it inherits from the scope.
    pub fn candidate(&self, range: Range<usize>, front: usize) -> Candidate {
        Candidate {
            range,
            front,
            is_opted_in: self.scope.is_opted_in,
            has_marker: false,
            is_chosen_inside: false,
            in_macro: None,
            skipped: Vec::new(),
            conditions: self.scope.conditions.clone(),
        }
    }

    pub fn add_child(&mut self, link: Link) {
        self.outline.children.push(Child {
            within: self.scope.folders.clone(),
            link,
            is_opted_in: self.scope.is_opted_in,
            is_left_out: self.scope.is_left_out,
            conditions: self.scope.conditions.clone(),
        });
    }

    /// A definition of this name in the current scope.
    pub fn definition(&self, span: Span, name: &str) -> Definition {
        Definition {
            range: span.byte_range(),
            name: format!("{}{name}", self.scope.owner),
            modules: self.scope.modules.clone(),
            impl_block: self.scope.impl_block.clone(),
            is_template: self.scope.is_template,
            is_constant: false,
            is_left_out: self.scope.is_left_out,
        }
    }

    fn function(&self, span: Span, name: &Ident) -> Definition {
        self.definition(span, &plain_name(name))
    }

    fn constant(&self, span: Span, name: &Ident) -> Definition {
        Definition {
            is_constant: true,
            ..self.function(span, name)
        }
    }

    /// Adds a definition, and then reads its body with the definition as the owner of what is there.
    pub fn add_with_body(&mut self, definition: Definition, read_body: impl FnOnce(&mut Reader)) {
        let owner = format!("{}::", definition.name);
        self.outline.functions.push(definition);
        self.scoped(|reader| {
            reader.scope.owner = owner;
            reader.scope.is_in_function = true;
            read_body(reader);
        });
    }

    fn add_lazy_statics(&mut self, call: &syn::Macro) {
        for item in lazy_statics(call) {
            let constant = self.constant(item.span(), &item.ident);
            self.outline.functions.push(constant);
        }
    }

    /// Adds a struct or an enum, if its attributes may have mutants.
    fn add_type(&mut self, item: &impl ToTokens, name: &Ident) {
        let is_mentioned = |word: &&str| macros::mentions(item.to_token_stream(), word);
        if !self.scope.is_in_function && attributes::NAMES.iter().any(is_mentioned) {
            let definition = self.function(item.span(), name);
            self.outline.functions.push(definition);
        }
    }

    fn read_module(&mut self, module: &syn::ItemMod) {
        self.apply_attributes(&module.attrs);
        let conditions = product_conditions(&module.attrs);
        self.scope.conditions.extend(conditions);

        let name = plain_name(&module.ident);
        let attributes = markers::unconditional(&module.attrs);
        let paths: Vec<String> = attributes.iter().filter_map(path_attribute).collect();
        if let Some((_, items)) = &module.content {
            self.scope.folders.push(paths.first().unwrap_or(&name));
            self.scope.modules += &format!("{name}::");
            self.read_items(items);
            return;
        }

        // A path inside `cfg_attr` may not apply, so the usual file is possible too.
        let is_path = |attribute: &Attribute| attribute.path().is_ident("path");
        if !module.attrs.iter().any(is_path) {
            self.add_child(Link::Module(name));
        }
        for path in paths {
            self.add_child(Link::Path(path));
        }
    }
}

impl<'ast> Visit<'ast> for Reader {
    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        self.scoped(|reader| reader.read_module(module));
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        self.read_item_macro(item);
        self.add_lazy_statics(&item.mac);
    }

    fn visit_stmt_macro(&mut self, statement: &'ast syn::StmtMacro) {
        self.add_lazy_statics(&statement.mac);
    }

    fn visit_item_struct(&mut self, item: &'ast syn::ItemStruct) {
        self.add_type(item, &item.ident);
    }

    fn visit_item_enum(&mut self, item: &'ast syn::ItemEnum) {
        self.add_type(item, &item.ident);
        visit::visit_item_enum(self, item);
    }

    fn visit_impl_item_macro(&mut self, item: &'ast syn::ImplItemMacro) {
        self.read_impl_item_macro(item);
    }

    fn visit_item_impl(&mut self, block: &'ast syn::ItemImpl) {
        let self_type = without_spaces(&block.self_ty);
        let trait_path = block.trait_.as_ref();
        let trait_path = trait_path.map(|(_, path, _)| without_spaces(path));
        let owner = match &*block.self_ty {
            syn::Type::Path(named) => syntax::last_name(&named.path),
            _ => self_type.clone(),
        };
        self.scoped(|reader| {
            reader.scope.owner = format!("{owner}::");
            reader.scope.impl_block = Some(ImplBlock {
                trait_path,
                self_type,
            });
            visit::visit_item_impl(reader, block);
        });
    }

    fn visit_item_trait(&mut self, block: &'ast syn::ItemTrait) {
        self.scoped(|reader| {
            reader.scope.owner = format!("{}::", plain_name(&block.ident));
            visit::visit_item_trait(reader, block);
        });
    }

    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        let function = self.function(item.span(), &item.sig.ident);
        self.add_with_body(function, |reader| reader.visit_block(&item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.scoped(|reader| {
            reader.apply_attributes(&item.attrs);
            let method = reader.function(item.span(), &item.sig.ident);
            reader.add_with_body(method, |reader| reader.visit_block(&item.block));
        });
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        let method = self.function(item.span(), &item.sig.ident);
        self.add_with_body(method, |reader| visit::visit_trait_item_fn(reader, item));
    }

    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        let constant = self.constant(item.span(), &item.ident);
        self.add_with_body(constant, |reader| reader.visit_expr(&item.expr));
    }

    fn visit_item_static(&mut self, item: &'ast syn::ItemStatic) {
        let constant = self.constant(item.span(), &item.ident);
        self.add_with_body(constant, |reader| reader.visit_expr(&item.expr));
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        let constant = self.constant(item.span(), &item.ident);
        self.outline.functions.push(constant);
    }

    fn visit_trait_item_const(&mut self, item: &'ast syn::TraitItemConst) {
        let constant = self.constant(item.span(), &item.ident);
        self.outline.functions.push(constant);
    }
}

/// Whether our attribute goes on the item itself. An inline module takes it only if the module has
/// a marker, and otherwise each of the module's items is considered.
fn takes_our_attribute(item: &Item) -> bool {
    match item {
        Item::Fn(_) | Item::Impl(_) | Item::Trait(_) | Item::Const(_) | Item::Static(_) => true,
        Item::Macro(call) => !lazy_statics(&call.mac).is_empty(),
        Item::Mod(module) => module.content.is_some() && !Marker::all_of(&module.attrs).is_empty(),
        _ => false,
    }
}

/// For each `#[cfg(any(test, A, B))]` among the attributes, the condition `any(A, B)`.
fn product_conditions(attributes: &[Attribute]) -> impl Iterator<Item = String> {
    attributes
        .iter()
        .filter_map(test_code::alternatives_to_test)
        .map(|alternatives| quote::quote!(any(#(#alternatives),*)).to_string())
}

/// The file in `#[path = "file.rs"]`.
fn path_attribute(attribute: &Meta) -> Option<String> {
    if let Meta::NameValue(pair) = attribute
        && pair.path.is_ident("path")
        && let Expr::Lit(value) = &pair.value
        && let Lit::Str(path) = &value.lit
    {
        return Some(path.value());
    }
    None
}

fn without_spaces(node: &impl ToTokens) -> String {
    node.to_token_stream().to_string().replace(' ', "")
}
