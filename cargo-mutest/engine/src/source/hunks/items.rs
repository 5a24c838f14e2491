//! Takes a Rust file apart into the items that are compared with those of its other version.
//!
//! A module and an `impl` without a trait are taken apart too, since each item in them can be added
//! or removed by itself. Test code is left out.

use super::words::{self, Language};
use crate::source::{logic, syntax};
use mutest_protocol::{markers, test_code};
use quote::ToTokens;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, ImplItem, Meta};

/// The derives that give a type's behaviour no dependence on the names of its fields.
const STANDARD_DERIVES: [&str; 9] = [
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Function,
    /// A `const` or a `static`.
    Value,
    /// A type or a trait.
    Type,
    MacroDefinition,
    /// `mod name;`, or an inline module up to its opening brace.
    Module,
    /// An `impl` without a trait, up to its opening brace.
    ImplHeader,
    TraitImpl,
    Import,
    /// The call of a macro, or an `extern` block.
    #[default]
    Other,
}

impl Kind {
    /// Whether such an item has an effect only where other code names it.
    pub fn declares_name(self) -> bool {
        use Kind::*;
        matches!(self, Function | Value | Type | MacroDefinition | Module)
    }
}

#[derive(Default)]
pub struct Item {
    /// The path of its file from the workspace root.
    pub file: String,
    pub kind: Kind,
    /// The name that it declares. For an `impl`, the name of its type.
    pub name: String,
    /// What tells it from the other items of its file.
    pub key: String,
    /// The inline modules around it, each followed by `::`.
    pub modules: String,
    /// Where it stands in its file.
    pub range: Range<usize>,
    pub text: String,
    /// The `impl` without a trait that holds it.
    pub owner: Option<Owner>,
    pub functions: Vec<Function>,
    /// The fields, variants or trait methods that can be renamed without changing any behaviour.
    pub members: Vec<String>,
}

#[derive(Clone)]
pub struct Owner {
    /// The text of the `impl` up to its opening brace.
    pub header: String,
    pub range: Range<usize>,
}

/// A function that an item is, or holds. Its ranges are offsets into the item's text.
pub struct Function {
    pub name: String,
    pub range: Range<usize>,
    /// Its body, with the braces.
    pub body: Range<usize>,
    /// The variables, labels and generic parameters that it declares, in order.
    pub variables: Vec<String>,
}

impl Item {
    /// The place of the item, or of the `impl` around it, among the items of its module.
    pub fn outer_range(&self) -> &Range<usize> {
        self.owner
            .as_ref()
            .map_or(&self.range, |owner| &owner.range)
    }
}

/// The items of a file, unless it does not parse.
pub fn of_file(path: &str, text: &str) -> Option<Vec<Item>> {
    let file = syntax::parse_file(text).ok()?;
    let mut reader = Reader {
        path,
        text,
        modules: String::new(),
        owner: None,
        items: Vec::new(),
    };
    for item in &file.items {
        reader.read(item);
    }
    Some(reader.items)
}

struct Reader<'a> {
    path: &'a str,
    text: &'a str,
    modules: String,
    owner: Option<Owner>,
    items: Vec<Item>,
}

impl Reader<'_> {
    fn read(&mut self, item: &syn::Item) {
        if is_test_code(item) {
            return;
        }
        match item {
            syn::Item::Mod(module) => self.read_module(module),
            syn::Item::Impl(block) if block.trait_.is_none() => self.read_inherent_impl(block),
            _ => self.read_whole(item),
        }
    }

    fn read_whole(&mut self, node: &syn::Item) {
        let mut item = self.item(kind_of(node), name_of(node), node.span().byte_range());
        if let syn::Item::Impl(block) = node
            && let Some((_, trait_path, _)) = &block.trait_
        {
            let self_type = block.self_ty.to_token_stream();
            item.key += &format!(" {} for {self_type}", trait_path.to_token_stream());
        } else if item.kind == Kind::Import {
            item.key += &words::texts(&Language::Rust.words(&item.text)).join(" ");
        }
        let hides_member_names = syntax::attributes_of(node).iter().all(ignores_names);
        Contents { item: &mut item }.visit_item(node);
        if item.kind != Kind::Type || !hides_member_names {
            item.members.clear();
        }
        self.items.push(item);
    }

    fn read_module(&mut self, module: &syn::ItemMod) {
        let mut range = module.span().byte_range();
        if let Some((braces, _)) = &module.content {
            range.end = braces.span.open().byte_range().start;
        }
        let name = module.ident.to_string();
        self.items.push(self.item(Kind::Module, name, range));

        let outer_length = self.modules.len();
        self.modules += &format!("{}::", module.ident);
        for item in module.content.iter().flat_map(|(_, items)| items) {
            self.read(item);
        }
        self.modules.truncate(outer_length);
    }

    fn read_inherent_impl(&mut self, block: &syn::ItemImpl) {
        let range = block.span().byte_range();
        let header = range.start..block.brace_token.span.open().byte_range().start;
        self.owner = Some(Owner {
            header: self.text[header.clone()].to_owned(),
            range,
        });
        let type_name = name_of_type(&block.self_ty);
        self.items
            .push(self.item(Kind::ImplHeader, type_name.clone(), header));
        for member in &block.items {
            let (kind, name, attributes) = match member {
                ImplItem::Fn(it) => (Kind::Function, it.sig.ident.to_string(), &it.attrs[..]),
                ImplItem::Const(it) => (Kind::Value, it.ident.to_string(), &it.attrs[..]),
                _ => (Kind::Other, String::new(), &[][..]),
            };
            if !test_code::is_test_code(attributes) {
                let mut item = self.item(kind, name, member.span().byte_range());
                item.key += &format!(" of {type_name}");
                Contents { item: &mut item }.visit_impl_item(member);
                self.items.push(item);
            }
        }
        self.owner = None;
    }

    fn item(&self, kind: Kind, name: String, range: Range<usize>) -> Item {
        Item {
            file: self.path.to_owned(),
            kind,
            key: format!("{}{name}", self.modules),
            name,
            modules: self.modules.clone(),
            text: self.text[range.clone()].to_owned(),
            range,
            owner: self.owner.clone(),
            ..Item::default()
        }
    }
}

fn is_test_code(item: &syn::Item) -> bool {
    let writes_tests = |call: &syn::Macro| {
        test_code::is_test_macro(&syntax::last_name(&call.path))
            || test_code::tokens_hold_test_code(call.tokens.clone())
    };
    test_code::is_test_code(syntax::attributes_of(item))
        || matches!(item, syn::Item::Macro(call) if writes_tests(&call.mac))
}

fn kind_of(item: &syn::Item) -> Kind {
    use syn::Item::*;
    match item {
        Fn(_) => Kind::Function,
        Const(constant) if constant.ident == "_" => Kind::Other,
        Const(_) | Static(_) => Kind::Value,
        Struct(_) | Enum(_) | Union(_) | Type(_) | Trait(_) => Kind::Type,
        Macro(definition) if definition.ident.is_some() => Kind::MacroDefinition,
        // This call has no effect on the program, so it is passed over as an import is.
        Macro(call) if markers::ends_with(&call.mac.path, "mutate_module") => Kind::Import,
        Use(_) | ExternCrate(_) => Kind::Import,
        Impl(_) => Kind::TraitImpl,
        _ => Kind::Other,
    }
}

fn name_of(item: &syn::Item) -> String {
    use syn::Item::*;
    match item {
        Fn(item) => item.sig.ident.to_string(),
        Const(item) => item.ident.to_string(),
        Static(item) => item.ident.to_string(),
        Struct(item) => item.ident.to_string(),
        Enum(item) => item.ident.to_string(),
        Union(item) => item.ident.to_string(),
        Type(item) => item.ident.to_string(),
        Trait(item) => item.ident.to_string(),
        Impl(block) => name_of_type(&block.self_ty),
        Macro(item) => match &item.ident {
            Some(name) => name.to_string(),
            None => format!("{}!", syntax::last_name(&item.mac.path)),
        },
        _ => String::new(),
    }
}

fn name_of_type(self_type: &syn::Type) -> String {
    match self_type {
        syn::Type::Path(named) => syntax::last_name(&named.path),
        other => other.to_token_stream().to_string(),
    }
}

/// Whether an attribute of a type makes no use of the names in it. A derive such as `Serialize`
/// does, so that renaming a field is then a change of behaviour.
fn ignores_names(attribute: &Attribute) -> bool {
    if !attribute.path().is_ident("derive") {
        return logic::is_inert_attribute(&attribute.meta);
    }
    let is_standard =
        |derive: &Meta| STANDARD_DERIVES.contains(&&*syntax::last_name(derive.path()));
    markers::nested(&attribute.meta).iter().all(is_standard)
}

/// Collects the functions of an item and the names that it declares.
struct Contents<'a> {
    item: &'a mut Item,
}

impl Contents<'_> {
    fn add_function(&mut self, node: &impl Spanned, name: &Ident, body: &syn::Block) {
        let offset = self.item.range.start;
        let in_item = |range: Range<usize>| range.start - offset..range.end - offset;
        self.item.functions.push(Function {
            name: name.to_string(),
            range: in_item(node.span().byte_range()),
            body: in_item(body.brace_token.span.join().byte_range()),
            variables: Vec::new(),
        });
    }

    fn add_variable(&mut self, name: &Ident) {
        if let Some(function) = self.item.functions.last_mut() {
            function.variables.push(name.to_string());
        }
    }
}

impl<'ast> Visit<'ast> for Contents<'_> {
    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        self.add_function(function, &function.sig.ident, &function.block);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, function: &'ast syn::ImplItemFn) {
        self.add_function(function, &function.sig.ident, &function.block);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &'ast syn::TraitItemFn) {
        self.item.members.push(function.sig.ident.to_string());
        if let Some(body) = &function.default {
            self.add_function(function, &function.sig.ident, body);
            visit::visit_trait_item_fn(self, function);
        }
    }

    fn visit_stmt(&mut self, statement: &'ast syn::Stmt) {
        // An inner item counts as text of the function around it.
        if !matches!(statement, syn::Stmt::Item(_)) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        let name = field.ident.as_ref().map(Ident::to_string);
        self.item.members.extend(name);
    }

    fn visit_variant(&mut self, variant: &'ast syn::Variant) {
        self.item.members.push(variant.ident.to_string());
        visit::visit_variant(self, variant);
    }

    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        // A pattern with a capital letter names a constant or a variant.
        if !pattern.ident.to_string().starts_with(char::is_uppercase) {
            self.add_variable(&pattern.ident);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_type_param(&mut self, parameter: &'ast syn::TypeParam) {
        self.add_variable(&parameter.ident);
    }

    fn visit_lifetime_param(&mut self, parameter: &'ast syn::LifetimeParam) {
        self.add_variable(&parameter.lifetime.ident);
    }

    fn visit_label(&mut self, label: &'ast syn::Label) {
        self.add_variable(&label.name.ident);
    }
}
