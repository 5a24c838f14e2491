//! Reads the declarations of one file from its syntax tree.

use super::UsedVariants;
use crate::source::syntax;
use mutest_protocol::declarations::{Constant, Declarations, Enum, Field, Record, Signature, Type};
use mutest_protocol::{markers, noise, test_code};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Item};

/// Words that show `Type::NAME` to be an associated constant and not a variant.
const CONSTANT_WORDS: [&str; 4] = ["MAX", "MIN", "BITS", "EPOCH"];

/// What a file declares outside its test code. The variants that it uses go into `used_variants`.
pub fn read(path: &str, file: &syn::File, used_variants: &mut UsedVariants) -> Declarations {
    let mut reader = Reader {
        path,
        owner: Type::default(),
        declared: Declarations::default(),
        used_variants,
    };
    reader.visit_file(file);
    reader.declared
}

struct Reader<'a> {
    path: &'a str,
    /// What `Self` means in the item being read.
    owner: Type,
    declared: Declarations,
    used_variants: &'a mut UsedVariants,
}

impl Reader<'_> {
    /// Records what the item itself declares. Visiting it then finds its functions and constants.
    fn declare(&mut self, item: &Item) {
        noise::read_item(item, &mut self.declared);
        match item {
            Item::Enum(item) => self.declare_enum(item),
            Item::Struct(item) => {
                let record = self.record(&item.ident, &item.fields);
                self.declared.structs.push(record);
                self.note_derives(&item.attrs);
            }
            Item::Impl(block) => {
                if let Some((_, trait_path, _)) = &block.trait_ {
                    self.note_trait(trait_path);
                }
            }
            Item::Const(item) => self.declare_constant(&item.ident, &item.ty, &item.expr),
            Item::Type(alias) if alias.generics.params.is_empty() => {
                let meaning = Type::of(&alias.ty, &self.owner);
                let name = alias.ident.to_string();
                self.declared.aliases.insert(name, meaning);
            }
            Item::Macro(definition) => {
                if let Some(name) = &definition.ident {
                    let callees = self.declared.macros.entry(name.to_string()).or_default();
                    callees.extend(macros_given_arguments(definition.mac.tokens.clone()));
                }
            }
            _ => {}
        }
    }

    fn declare_enum(&mut self, item: &syn::ItemEnum) {
        let variants = item
            .variants
            .iter()
            .map(|variant| self.record(&variant.ident, &variant.fields))
            .collect();
        self.declared.enums.push(Enum {
            name: item.ident.to_string(),
            variants,
            is_partial: false,
        });
        self.note_derives(&item.attrs);
    }

    fn declare_constant(&mut self, name: &Ident, ty: &syn::Type, value: &Expr) {
        self.declared.constants.push(Constant {
            home: format!("{} {}", self.path, self.owner.name),
            name: name.to_string(),
            written: Type::of(ty, &self.owner),
            value: value.to_token_stream().to_string(),
        });
    }

    /// A struct or a variant with its fields.
    fn record(&self, name: &Ident, fields: &syn::Fields) -> Record {
        let mut record = Record {
            name: name.to_string(),
            fields: Vec::new(),
        };
        for (position, field) in fields.iter().enumerate() {
            let name = match &field.ident {
                Some(name) => name.to_string(),
                None => position.to_string(),
            };
            let ty = Type::of(&field.ty, &self.owner);
            record.fields.push(Field { name, ty });
        }
        record
    }

    fn note_derives(&mut self, attributes: &[syn::Attribute]) {
        for attribute in markers::unconditional(attributes) {
            if attribute.path().is_ident("derive") {
                for derived in markers::nested(&attribute) {
                    self.note_trait(derived.path());
                }
            }
        }
    }

    /// Records that the owner implements a trait, if the macro has a use for that trait.
    fn note_trait(&mut self, trait_path: &syn::Path) {
        let owner = self.owner.name.clone();
        if markers::ends_with(trait_path, "Copy") {
            self.declared.copied.insert(owner);
        } else if markers::ends_with(trait_path, "Default") {
            self.declared.defaulted.insert(owner);
        }
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let has_body = matches!(item, Item::Mod(_) | Item::Fn(_) | Item::Impl(_));
        if has_body && test_code::is_test_code(syntax::attributes_of(item)) {
            return;
        }
        let outer_owner = std::mem::replace(&mut self.owner, self_type_in(item));
        self.declare(item);
        visit::visit_item(self, item);
        self.owner = outer_owner;
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.declare_constant(&item.ident, &item.ty, &item.expr);
    }

    fn visit_signature(&mut self, signature: &'ast syn::Signature) {
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            if let syn::FnArg::Typed(parameter) = input {
                parameters.push(Type::of(&parameter.ty, &self.owner));
            }
        }
        let returned = Type::returned_by(&signature.output, &self.owner);
        noise::read_type(&returned, &mut self.declared);
        let receiver = signature.receiver();
        self.declared.functions.push(Signature {
            owner: self.owner.name.clone(),
            name: signature.ident.to_string(),
            receiver: receiver.map(|receiver| Type::of(&receiver.ty, &self.owner)),
            parameters,
            returned,
        });
    }

    fn visit_expr_call(&mut self, call: &'ast syn::ExprCall) {
        // A path that is called, as in `Kind::Wrapped(1)`, is not a value by itself.
        if !matches!(*call.func, Expr::Path(_)) {
            self.visit_expr(&call.func);
        }
        for argument in &call.args {
            self.visit_expr(argument);
        }
    }

    fn visit_expr_path(&mut self, expression: &'ast syn::ExprPath) {
        let segments = expression.path.segments.iter();
        let mut names_from_end = segments.rev().map(|segment| segment.ident.to_string());
        if let Some(name) = names_from_end.next()
            && let Some(owner) = names_from_end.next()
            && looks_like_variant(&owner, &name)
        {
            self.used_variants.entry(owner).or_default().insert(name);
        }
    }
}

/// The names of the macros that the rules of a `macro_rules!` call with one of their `$` variables.
fn macros_given_arguments(rules: TokenStream) -> BTreeSet<String> {
    let tokens: Vec<TokenTree> = rules.into_iter().collect();
    let mut names = BTreeSet::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        names.extend(macros_given_arguments(group.stream()));
        if let [.., TokenTree::Ident(name), TokenTree::Punct(bang)] = &tokens[..index]
            && bang.as_char() == '!'
            && group.to_string().contains('$')
        {
            names.insert(name.to_string());
        }
    }
    names
}

/// What `Self` means inside an item. The default type stands for none.
fn self_type_in(item: &Item) -> Type {
    match item {
        Item::Enum(item) => Type::named(&item.ident.to_string()),
        Item::Struct(item) => Type::named(&item.ident.to_string()),
        Item::Trait(item) => Type::named(&item.ident.to_string()),
        Item::Impl(block) => Type::of(&block.self_ty, &Type::default()),
        _ => Type::default(),
    }
}

/// Whether `owner::name` is written as the variant of an enum is.
fn looks_like_variant(owner: &str, name: &str) -> bool {
    let is_capitalised = |word: &str| word.starts_with(char::is_uppercase) && word != "Self";
    let is_constant = name.split('_').any(|word| CONSTANT_WORDS.contains(&word));
    is_capitalised(owner) && is_capitalised(name) && !is_constant
}
