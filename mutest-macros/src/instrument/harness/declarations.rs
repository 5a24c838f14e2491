//! Reads the declarations of a test's example, which in a real run come from the runner.
//!
//! Only the items at the top of the example count, and aliases are not resolved.

use mutest_protocol::declarations::{Constant, Declarations, Enum, Field, Record, Signature, Type};
use mutest_protocol::{markers, noise};
use quote::ToTokens;
use syn::{Attribute, Expr, Fields, FnArg, Ident, ImplItem, Item};

pub fn of(file: &syn::File) -> Declarations {
    let mut found = Declarations::default();
    let no_owner = Type::default();
    for item in &file.items {
        noise::read_item(item, &mut found);
        match item {
            Item::Enum(item) => {
                let owner = Type::named(&item.ident.to_string());
                let variants = item.variants.iter();
                let variants =
                    variants.map(|variant| record(&variant.ident, &variant.fields, &owner));
                found.enums.push(Enum {
                    name: item.ident.to_string(),
                    variants: variants.collect(),
                    is_partial: false,
                });
                add_derives(&mut found, &item.ident, &item.attrs);
            }
            Item::Struct(item) => {
                let owner = Type::named(&item.ident.to_string());
                found
                    .structs
                    .push(record(&item.ident, &item.fields, &owner));
                add_derives(&mut found, &item.ident, &item.attrs);
            }
            Item::Fn(item) => found.functions.push(signature(&item.sig, &no_owner)),
            Item::Const(item) => {
                found
                    .constants
                    .push(constant(&item.ident, &item.ty, &item.expr, &no_owner));
            }
            Item::Impl(block) => add_members(&mut found, block),
            _ => {}
        }
    }
    for function in found.functions.clone() {
        noise::read_type(&function.returned, &mut found);
    }
    found
}

fn add_members(found: &mut Declarations, block: &syn::ItemImpl) {
    let owner = Type::of(&block.self_ty, &Type::default());
    for member in &block.items {
        match member {
            ImplItem::Fn(item) => found.functions.push(signature(&item.sig, &owner)),
            ImplItem::Const(item) => {
                found
                    .constants
                    .push(constant(&item.ident, &item.ty, &item.expr, &owner));
            }
            _ => {}
        }
    }
}

fn add_derives(found: &mut Declarations, name: &Ident, attributes: &[Attribute]) {
    for derived in attributes
        .iter()
        .flat_map(|attribute| markers::nested(&attribute.meta))
    {
        if derived.path().is_ident("Copy") {
            found.copied.insert(name.to_string());
        } else if derived.path().is_ident("Default") {
            found.defaulted.insert(name.to_string());
        }
    }
}

fn record(name: &Ident, fields: &Fields, owner: &Type) -> Record {
    let mut record = Record {
        name: name.to_string(),
        fields: Vec::new(),
    };
    for (index, field) in fields.iter().enumerate() {
        let name = field
            .ident
            .as_ref()
            .map_or(index.to_string(), Ident::to_string);
        record.fields.push(Field {
            name,
            ty: Type::of(&field.ty, owner),
        });
    }
    record
}

fn signature(written: &syn::Signature, owner: &Type) -> Signature {
    let parameters = written.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(Type::of(&parameter.ty, owner)),
        FnArg::Receiver(_) => None,
    });
    Signature {
        owner: owner.name.clone(),
        name: written.ident.to_string(),
        receiver: written
            .receiver()
            .map(|receiver| Type::of(&receiver.ty, owner)),
        parameters: parameters.collect(),
        returned: Type::returned_by(&written.output, owner),
    }
}

fn constant(name: &Ident, written: &syn::Type, value: &Expr, owner: &Type) -> Constant {
    Constant {
        home: format!("example.rs {}", owner.name),
        name: name.to_string(),
        written: Type::of(written, owner),
        value: value.to_token_stream().to_string(),
    }
}
