//! Reads the constants, types and functions that one file declares, with what each mentions.

use super::names::{Imports, Mentions, Name, is_capitalised};
use crate::source::attributes::{self, AttributeEdit};
use crate::source::constants::value::Value;
use crate::source::syntax::{self, plain_name};
use mutest_protocol::constants::lazy_statics;
use mutest_protocol::markers::{self, Marker};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Ident, Item, Signature};

/// A function that mentions one of these takes the default value of some type that it names.
const TAKES_A_DEFAULT: [&str; 3] = ["Default", "unwrap_or_default", "or_default"];

/// The attributes that mean the same on a constant's handle as on the constant.
const HARMLESS_ATTRIBUTES: [&str; 10] = [
    "allow",
    "cfg",
    "clippy",
    "deny",
    "deprecated",
    "expect",
    "mutate",
    "mutest_runtime",
    "rustfmt",
    "warn",
];

/// What one file declares and imports.
#[derive(Default)]
pub struct FileItems {
    pub items: Vec<Declared>,
    pub imports: Imports,
}

/// A constant, a type or a function.
pub struct Declared {
    pub kind: Kind,
    pub name: String,
    /// The offset at which its name starts.
    pub name_at: usize,
    pub range: Range<usize>,
    pub scope: Scope,
    /// What its value or its body mentions. It is empty for a function that cannot matter.
    pub body: Mentions,
    /// The types in its signature, or those of its fields.
    pub types: BTreeSet<Name>,
}

pub enum Kind {
    /// A `const`, a `static`, or a static of `lazy_static!`.
    Constant(Value),
    /// A function that stands for a constant: `Default::default`, or one that only returns what a
    /// `OnceLock` holds.
    Initialiser,
    Function,
    ConstFunction,
    /// A struct or an enum, with the edits of its attributes.
    Type(Vec<AttributeEdit>),
}

/// What a declaration inherits from the code around it, and from its own attributes.
#[derive(Clone, Default)]
pub struct Scope {
    /// The names of the inline modules around it.
    pub modules: Vec<String>,
    /// The type or trait to which it belongs.
    pub owner: Option<String>,
    /// The innermost function or constant around it, outside which it has no name.
    pub local_to: Option<Range<usize>>,
    /// Where an attribute can stand for the outermost item around it that is not a module.
    pub front: usize,
    pub is_opted_in: bool,
    pub is_left_out: bool,
    pub skipped: Vec<String>,
    /// How many blocks and constants lie around it.
    depth: usize,
    /// It belongs to a trait, to the implementation of one, or to a generic type.
    is_generic: bool,
}

/// Reads a file. `is_whole` says whether all of it is opted in.
pub fn read(text: &str, is_whole: bool) -> FileItems {
    let mut reader = Reader {
        text,
        found: FileItems::default(),
        scope: Scope::default(),
    };
    if let Ok(file) = syntax::parse_file(text) {
        reader.scope.is_opted_in = is_whole;
        reader.read_items(&file.items);
    }
    reader.found
}

struct Reader<'a> {
    text: &'a str,
    found: FileItems,
    scope: Scope,
}

impl Reader<'_> {
    fn read_items(&mut self, items: &[Item]) {
        self.scope.is_opted_in |= items.iter().any(syntax::is_mutate_module_call);
        for (front, item) in syntax::fronts(items).into_iter().zip(items) {
            self.scope.front = front;
            self.visit_item(item);
        }
    }

    /// Runs `read` under the markers among these attributes, and then puts the scope back.
    fn with_attributes(&mut self, attributes: &[Attribute], read: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        self.scope.is_left_out |= markers::leaves_out(attributes);
        for marker in Marker::all_of(attributes) {
            match marker {
                Marker::OptIn => self.scope.is_opted_in = true,
                Marker::SkipOperators(names) => self.scope.skipped.extend(names),
                Marker::Skip => {}
            }
        }
        read(self);
        self.scope = outer;
    }

    fn declared(&self, kind: Kind, name: &Ident, item: &impl Spanned) -> Declared {
        Declared {
            kind,
            name: plain_name(name),
            name_at: name.span().byte_range().start,
            range: item.span().byte_range(),
            scope: self.scope.clone(),
            body: Mentions::default(),
            types: BTreeSet::new(),
        }
    }

    fn function(&mut self, item: &impl Spanned, signature: &Signature, body: &Block) {
        let mut declared = self.declared(Kind::Function, &signature.ident, item);
        let is_default = declared.name == "default" && self.scope.owner.is_some();
        let holds_once_lock = self.text[declared.range.clone()].contains("get_or_init");
        if signature.inputs.is_empty() && (is_default || holds_once_lock) {
            declared.kind = Kind::Initialiser;
        } else if signature.constness.is_some() {
            declared.kind = Kind::ConstFunction;
        }

        if self.scope.is_opted_in || !matches!(declared.kind, Kind::Function) {
            declared.body = Mentions::of(body.to_token_stream());
            declared.types = Mentions::of(signature.to_token_stream()).names;
            if signature.receiver().is_some() {
                declared.types.insert(Name::bare("Self".to_owned()));
            }
            add_defaults(&mut declared);
        }
        self.add_and_enter(declared);
        self.visit_block(body);
    }

    fn constant(&mut self, mut declared: Declared, attributes: &[Attribute], value: &Expr) {
        declared.body = Mentions::of(value.to_token_stream());
        if let Kind::Constant(found) = &mut declared.kind {
            found.obstacle = found.obstacle.or(self.obstacle(attributes));
        }
        self.add_and_enter(declared);
        // Each mutant copies the whole value, and so whatever is declared inside it.
        self.scope.depth += 2;
        self.visit_expr(value);
    }

    /// Why a constant that is declared here, with these attributes, cannot become a handle.
    fn obstacle(&self, attributes: &[Attribute]) -> Option<&'static str> {
        let is_harmless = |attribute: &syn::Meta| {
            let first = &attribute.path().segments[0].ident;
            HARMLESS_ATTRIBUTES.iter().any(|name| first == name)
        };
        if self.scope.is_generic {
            Some("it is in a constant of a trait or of a generic type")
        } else if self.scope.depth > 1 {
            Some("it is in a constant that is declared in an inner block")
        } else if !markers::unconditional(attributes).iter().all(is_harmless) {
            Some("it is in a constant that has an attribute")
        } else {
            None
        }
    }

    /// Adds a declaration, and makes the scope that of the code inside it.
    fn add_and_enter(&mut self, declared: Declared) {
        self.scope.local_to = Some(declared.range.clone());
        self.scope.owner = None;
        self.scope.is_generic = false;
        self.found.items.push(declared);
    }

    fn data_type(&mut self, item: &Item, name: &Ident, fields: impl ToTokens) {
        let edits = attributes::edits(item, self.text);
        let mut declared = self.declared(Kind::Type(edits), name, item);
        declared.types = Mentions::of(fields.into_token_stream()).names;
        self.found.items.push(declared);
    }
}

/// Has a function that takes some default value mention that of each type which it names.
fn add_defaults(function: &mut Declared) {
    if !function.body.has_any(&TAKES_A_DEFAULT) {
        return;
    }
    let words = function.body.words.iter();
    let in_signature = function.types.iter().map(|name| &name.last);
    let types = words
        .chain(in_signature)
        .filter(|word| is_capitalised(word));
    let defaults: Vec<Name> = types
        .map(|owner| Name {
            qualifier: Some(owner.clone()),
            last: "default".to_owned(),
        })
        .collect();
    function.body.names.extend(defaults);
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        self.with_attributes(syntax::attributes_of(item), |this| match item {
            Item::Use(import) => this.found.imports.add(&import.tree, None),
            Item::Fn(function) => this.function(item, &function.sig, &function.block),
            Item::Const(constant) => {
                let kind = Kind::Constant(Value::of_const(&constant.expr));
                let declared = this.declared(kind, &constant.ident, item);
                this.constant(declared, &constant.attrs, &constant.expr);
            }
            Item::Static(constant) => {
                let kind = Kind::Constant(Value::of_static(constant));
                let declared = this.declared(kind, &constant.ident, item);
                this.constant(declared, &constant.attrs, &constant.expr);
            }
            Item::Struct(data) => this.data_type(item, &data.ident, &data.fields),
            Item::Enum(data) => this.data_type(item, &data.ident, &data.variants),
            _ => visit::visit_item(this, item),
        });
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if let Some((_, items)) = &module.content {
            self.scope.modules.push(plain_name(&module.ident));
            self.read_items(items);
        }
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let path = match &*block.self_ty {
            syn::Type::Path(named) => Some(&named.path),
            _ => None,
        };
        let is_plain_name = path.is_some_and(|path| path.get_ident().is_some());
        self.scope.owner = Some(path.map(syntax::last_name).unwrap_or_default());
        self.scope.is_generic = block.trait_.is_some() || !is_plain_name;
        visit::visit_item_impl(self, block);
    }

    fn visit_item_trait(&mut self, block: &syn::ItemTrait) {
        self.scope.owner = Some(plain_name(&block.ident));
        self.scope.is_generic = true;
        visit::visit_item_trait(self, block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.with_attributes(&item.attrs, |this| {
            this.function(item, &item.sig, &item.block);
        });
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.with_attributes(&item.attrs, |this| this.function(item, &item.sig, body));
        }
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        self.with_attributes(&item.attrs, |this| {
            let kind = Kind::Constant(Value::of_const(&item.expr));
            let declared = this.declared(kind, &item.ident, item);
            this.constant(declared, &item.attrs, &item.expr);
        });
    }

    fn visit_trait_item_const(&mut self, item: &syn::TraitItemConst) {
        let Some((_, value)) = &item.default else {
            return;
        };
        self.with_attributes(&item.attrs, |this| {
            let kind = Kind::Constant(Value::of_const(value));
            let declared = this.declared(kind, &item.ident, item);
            this.constant(declared, &item.attrs, value);
        });
    }

    fn visit_block(&mut self, block: &Block) {
        self.scope.depth += 1;
        visit::visit_block(self, block);
        self.scope.depth -= 1;
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        // A switch around an inner block copies that block, and the macro could not tell which of
        // the copies is the one that runs.
        if self.scope.depth > 1 {
            return;
        }
        for item in lazy_statics(call) {
            self.with_attributes(&item.attrs, |this| {
                let kind = Kind::Constant(Value::of_lazy_static(&item.expr));
                let declared = this.declared(kind, &item.ident, &item);
                this.constant(declared, &item.attrs, &item.expr);
            });
        }
    }
}
