//! The family `attribute`: finds the edits of the attributes that serde, validator and garde read.
//!
//! A derive macro reads these at compile time, so each mutant is a plain edit with a rebuild.

mod bounds;
mod serde;
#[cfg(test)]
mod tests;

use super::macros::is_sign;
use super::modules::Use;
use super::named::reader::{Declared, Kind};
use super::syntax::{self, plain_name};
use super::{PlainEdit, Source, annotate};
use crate::model::mutant::Advice;
use crate::os::files;
use mutest_protocol::markers;
use mutest_protocol::operators::ATTRIBUTE;
use mutest_protocol::plan::WITNESS;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::{Attribute, Fields, Item, Meta};

/// The names of the attributes that have mutants.
pub const NAMES: [&str; 3] = ["serde", "validate", "garde"];

pub struct AttributeEdit {
    edit: PlainEdit,
    /// The `cfg` conditions, within the type, under which the attribute is compiled.
    conditions: Vec<String>,
}

/// Gives a source the edits of its opted-in types.
///
/// Only the compiler knows which code `cfg` keeps. So each edit gets a witness: our attribute on
/// its type, under the same conditions.
pub fn attach(source: &mut Source, path: &str, uses: &[Use<'_>], declared: &[&Declared]) {
    for item in declared {
        let Kind::Type(edits) = &item.kind else {
            continue;
        };
        if item.scope.local_to.is_some() || item.scope.skipped.iter().any(|name| name == ATTRIBUTE)
        {
            continue;
        }
        for AttributeEdit { edit, conditions } in edits {
            let digest = files::digest(format!("{path} {} {conditions:?}", item.name_at));
            let witness = format!("{WITNESS}{digest}");
            if !source.annotated.contains(&witness) {
                annotate::add(source, uses, item.scope.front, conditions, &witness);
            }
            source.plain_edits.push(PlainEdit {
                witness: Some(witness),
                ..edit.clone()
            });
        }
    }
}

/// The edits of a struct or an enum. `text` is that of its file.
pub fn edits(item: &Item, text: &str) -> Vec<AttributeEdit> {
    let mut finder = Finder {
        text,
        item,
        edits: Vec::new(),
    };
    match item {
        Item::Struct(data) => {
            let whole = Target::whole(&data.ident);
            finder.read(&data.attrs, &whole, &[]);
            finder.read_fields(&data.fields, &whole, &[]);
        }
        Item::Enum(data) => {
            let whole = Target::whole(&data.ident);
            finder.read(&data.attrs, &whole, &[]);
            for variant in &data.variants {
                let target = whole.part(plain_name(&variant.ident), None);
                let conditions = cfg_conditions(&variant.attrs);
                finder.read(&variant.attrs, &target, &conditions);
                finder.read_fields(&variant.fields, &whole, &conditions);
            }
        }
        _ => {}
    }
    finder.edits
}

/// What an attribute stands on.
struct Target<'a> {
    /// The name of the struct or the enum.
    owner: String,
    /// The name of the field or the variant, unless the attribute is on the type itself.
    part: Option<String>,
    field: Option<&'a syn::Field>,
}

impl Target<'_> {
    fn whole(name: &syn::Ident) -> Target<'static> {
        Target {
            owner: plain_name(name),
            part: None,
            field: None,
        }
    }

    fn part<'b>(&self, name: String, field: Option<&'b syn::Field>) -> Target<'b> {
        Target {
            owner: self.owner.clone(),
            part: Some(name),
            field,
        }
    }

    fn name(&self) -> &str {
        self.part.as_ref().unwrap_or(&self.owner)
    }

    /// An edit of one of its attributes.
    fn edit(&self, range: Range<usize>, description: String, advice: Advice) -> PlainEdit {
        PlainEdit {
            operator: ATTRIBUTE,
            range,
            subject: self.name().to_owned(),
            description,
            reason: "it is in an attribute",
            advice: Some(advice),
            ..PlainEdit::default()
        }
    }
}

/// One of the arguments of an attribute, such as `skip`, `rename = "id"` or `length(min = 1)`.
struct Argument {
    key: String,
    /// What follows the key.
    rest: Vec<TokenTree>,
    range: Range<usize>,
}

impl Argument {
    fn all_in(list: TokenStream) -> Vec<Argument> {
        let tokens: Vec<TokenTree> = list.into_iter().collect();
        let mut arguments = Vec::new();
        for argument in tokens.split(|token| is_sign(token, ',')) {
            if let (Some(key), Some(last)) = (argument.first(), argument.last()) {
                arguments.push(Argument {
                    key: key.to_string(),
                    rest: argument[1..].to_vec(),
                    range: key.span().byte_range().start..last.span().byte_range().end,
                });
            }
        }
        arguments
    }

    /// What follows the `=`.
    fn value(&self) -> Option<TokenStream> {
        let (sign, value) = self.rest.split_first()?;
        is_sign(sign, '=').then(|| value.iter().cloned().collect())
    }

    /// The arguments between its parentheses, if it has any.
    fn inner(&self) -> Vec<Argument> {
        match &self.rest[..] {
            [TokenTree::Group(group)] => Argument::all_in(group.stream()),
            _ => Vec::new(),
        }
    }
}

struct Finder<'a> {
    text: &'a str,
    item: &'a Item,
    edits: Vec<AttributeEdit>,
}

impl Finder<'_> {
    fn read_fields(&mut self, fields: &Fields, whole: &Target<'_>, conditions: &[String]) {
        for (index, field) in fields.iter().enumerate() {
            let name = field.ident.as_ref().map_or(index.to_string(), plain_name);
            let conditions = [conditions, &cfg_conditions(&field.attrs)].concat();
            self.read(&field.attrs, &whole.part(name, Some(field)), &conditions);
        }
    }

    fn read(&mut self, attributes: &[Attribute], target: &Target<'_>, conditions: &[String]) {
        for attribute in attributes {
            let whole = attribute.span().byte_range();
            self.read_meta(&attribute.meta, Some(whole), target, conditions);
        }
    }

    /// `whole` is the range of the `#[..]`, if the attribute has those brackets to itself.
    fn read_meta(
        &mut self,
        meta: &Meta,
        whole: Option<Range<usize>>,
        target: &Target<'_>,
        conditions: &[String],
    ) {
        let Meta::List(list) = meta else {
            return;
        };
        let arguments = Argument::all_in(list.tokens.clone());
        let edits = match syntax::last_name(&list.path).as_str() {
            "serde" => serde::edits(&arguments, whole, target, self.item, self.text),
            "validate" | "garde" => bounds::edits(&arguments, target, self.text),
            "cfg_attr" => {
                if let Some((condition, applied)) = markers::nested(meta).split_first() {
                    let conditions = [conditions, &[on_one_line(condition)]].concat();
                    for inner in applied {
                        self.read_meta(inner, None, target, &conditions);
                    }
                }
                return;
            }
            _ => return,
        };
        for edit in edits {
            let conditions = conditions.to_vec();
            self.edits.push(AttributeEdit { edit, conditions });
        }
    }
}

/// The condition of each `#[cfg(..)]` among the attributes.
fn cfg_conditions(attributes: &[Attribute]) -> Vec<String> {
    let attributes = attributes.iter();
    let lists = attributes.filter(|attribute| attribute.path().is_ident("cfg"));
    let conditions = lists.flat_map(|attribute| markers::nested(&attribute.meta));
    conditions
        .map(|condition| on_one_line(&condition))
        .collect()
}

fn on_one_line(condition: &Meta) -> String {
    condition.to_token_stream().to_string().replace('\n', " ")
}
