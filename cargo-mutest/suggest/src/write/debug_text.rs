//! Reads the text of a derived `Debug` back as source. For example, `Err(Late { by: 3 })` becomes
//! `Err(Fault::Late { by: 3 })`. Only plain data is accepted, so what a value prints can never
//! become a call.

use crate::code::{File, Index};
use crate::scenario::integer_literal;
use quote::ToTokens;
use syn::{Expr, ExprStruct, ItemEnum, Lit, UnOp};

const VARIANTS_IN_PRELUDE: [&str; 4] = ["Some", "None", "Ok", "Err"];

/// What to take the strings and lists within a value for. Their `Debug` text does not say.
#[derive(Clone, Copy, PartialEq)]
pub enum Ownership {
    /// They are `&str` and arrays.
    Borrowed,
    /// They are `String` and `Vec`.
    Owned,
}

/// Writes values of one type as source for one file.
pub struct ValueWriter<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    /// The name of the whole value's type, such as `Result<u8, shop::Fault>`.
    pub type_name: &'a str,
    pub ownership: Ownership,
}

impl ValueWriter<'_> {
    /// The source of the value that has this `Debug` text, if the value is plain data.
    pub fn source_of(&self, debug_text: &str) -> Option<String> {
        let value: Expr = syn::parse_str(debug_text).ok()?;
        // A whole `String` or `Vec` can be compared with a borrowed value.
        self.value(&value, Ownership::Borrowed)
    }

    fn value(&self, value: &Expr, ownership: Ownership) -> Option<String> {
        match value {
            Expr::Lit(literal) => literal_source(&literal.lit, ownership),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                Some(format!("-{}", self.value(&unary.expr, ownership)?))
            }
            Expr::Array(array) => {
                let items = self.inner_values(&array.elems)?;
                match ownership {
                    Ownership::Borrowed => Some(format!("[{items}]")),
                    Ownership::Owned => Some(format!("vec![{items}]")),
                }
            }
            Expr::Tuple(tuple) if tuple.elems.len() != 1 => {
                Some(format!("({})", self.inner_values(&tuple.elems)?))
            }
            Expr::Path(path) => self.qualified(&path.path),
            Expr::Call(call) => {
                let constructor = self.value(&call.func, ownership)?;
                Some(format!("{constructor}({})", self.inner_values(&call.args)?))
            }
            Expr::Struct(structure) if structure.dot2_token.is_none() => self.structure(structure),
            _ => None,
        }
    }

    /// The parts of a value, with commas between them.
    fn inner_values<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> Option<String> {
        let mut sources = Vec::new();
        for value in values {
            sources.push(self.value(value, self.ownership)?);
        }
        Some(sources.join(", "))
    }

    fn structure(&self, structure: &ExprStruct) -> Option<String> {
        let mut fields = Vec::new();
        for field in &structure.fields {
            let value = self.value(&field.expr, self.ownership)?;
            fields.push(format!("{}: {value}", field.member.to_token_stream()));
        }
        let path = self.qualified(&structure.path)?;
        Some(format!("{path} {{ {} }}", fields.join(", ")))
    }

    /// The path of a struct or a variant, of which `Debug` prints only the name. An unknown name
    /// gives `None`.
    fn qualified(&self, printed: &syn::Path) -> Option<String> {
        let name = printed.get_ident()?.to_string();
        let enums = self.index.enums_with_variant(&name, self.file);
        let path_in = |definition: &ItemEnum| {
            let enum_path = self
                .index
                .path_to_type(&definition.ident.to_string(), self.file);
            format!("{enum_path}::{name}")
        };
        let is_in_type =
            |definition: &&&ItemEnum| self.type_mentions(&definition.ident.to_string());
        if let Some(definition) = enums.iter().find(is_in_type) {
            Some(path_in(definition))
        } else if VARIANTS_IN_PRELUDE.contains(&name.as_str()) {
            Some(name)
        } else if self.type_mentions("Ordering") {
            Some(format!("core::cmp::Ordering::{name}"))
        } else if self.index.find_type(&name, self.file).is_some() {
            Some(self.index.path_to_type(&name, self.file))
        } else {
            enums.first().copied().map(path_in)
        }
    }

    fn type_mentions(&self, name: &str) -> bool {
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
        self.type_name.split(is_separator).any(|word| word == name)
    }
}

fn literal_source(literal: &Lit, ownership: Ownership) -> Option<String> {
    match literal {
        Lit::Str(text) => {
            let source = string_literal(&text.value());
            match ownership {
                Ownership::Borrowed => Some(source),
                Ownership::Owned => Some(source + ".to_owned()"),
            }
        }
        // A suffix is a unit, as in the `5ms` of a `Duration`.
        _ if !literal.suffix().is_empty() => None,
        Lit::Int(number) => Some(integer_literal(number.base10_parse().ok()?)),
        _ => Some(literal.to_token_stream().to_string()),
    }
}

/// A text as a string literal. It is a raw one if the text has quotes, and nothing but quotes and
/// backslashes would need an escape.
pub fn string_literal(text: &str) -> String {
    let escaped = format!("{text:?}");
    let added_length = escaped.len() - text.len() - "\"\"".len();
    let has_only_simple_escapes = added_length == text.matches(['"', '\\']).count();
    if text.contains('"') && has_only_simple_escapes && !text.contains("\"#") {
        format!("r#\"{text}\"#")
    } else {
        escaped
    }
}
