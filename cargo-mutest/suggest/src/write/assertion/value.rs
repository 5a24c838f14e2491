//! Reads the `Debug` text of a value as a tree, and works out the type of each part.

use crate::code::syntax::{last_segment, type_arguments};
use crate::code::{File, Index};
use mutest_engine::source::syntax;
use proc_macro2::{Delimiter, Spacing, TokenTree};
use syn::{Fields, Item, Type};

/// Types whose `Debug` text is that of their content.
const POINTERS: [&str; 4] = ["Box", "Rc", "Arc", "Cow"];

/// A value as `Debug` prints it, such as `7`, `Some(7)`, `[7, 8]` or `Cart { items: 7 }`.
#[derive(Default)]
pub struct Value {
    pub text: String,
    /// The name before the brackets, or the name that is the whole value. It may be empty.
    pub name: String,
    pub brackets: Brackets,
    pub parts: Vec<Part>,
    /// The last part of the type's path, such as `Decimal`. It is empty if the type is unknown.
    pub type_name: String,
    /// Whether the value is a `serde_json::Value`, or a part of one.
    pub is_json: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Brackets {
    #[default]
    None,
    Round,
    Square,
    Curly,
}

/// A field, an item or an entry of a value.
pub struct Part {
    /// The name of a field, or the key of an entry as it is printed.
    pub key: Option<String>,
    pub value: Value,
}

impl Value {
    /// Any text gives a value. One that has no known structure gives a value without parts.
    pub fn parse(text: &str) -> Value {
        let mut value = Value::default();
        if let Ok(tokens) = syntax::tokenize(text) {
            let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
            value = Value::of_tokens(&tokens, text);
        }
        value.text = text.to_owned();
        value
    }

    fn of_tokens(tokens: &[TokenTree], source: &str) -> Value {
        let mut value = Value {
            text: text_of(tokens, source),
            ..Value::default()
        };
        let mut rest = tokens;
        if let [TokenTree::Ident(name)] | [TokenTree::Ident(name), TokenTree::Group(_)] = tokens {
            value.name = name.to_string();
            rest = &tokens[1..];
        }
        let [TokenTree::Group(group)] = rest else {
            return value;
        };
        value.brackets = match group.delimiter() {
            Delimiter::Parenthesis => Brackets::Round,
            Delimiter::Bracket => Brackets::Square,
            Delimiter::Brace | Delimiter::None => Brackets::Curly,
        };
        let content: Vec<TokenTree> = group.stream().into_iter().collect();
        for part in content.split(|token| is_mark(token, ',')) {
            if !part.is_empty() {
                value.parts.push(Part::of_tokens(part, source));
            }
        }
        value
    }

    /// The only part of a value such as `Some(7)`.
    pub fn content(&self) -> Option<&Value> {
        match &self.parts[..] {
            [only] if self.brackets == Brackets::Round => Some(&only.value),
            _ => None,
        }
    }

    pub fn is_tuple(&self) -> bool {
        self.brackets == Brackets::Round && self.name.is_empty()
    }

    /// Whether the value is a variant of `Option`, of `Result` or of another enum.
    pub fn is_variant(&self) -> bool {
        let is_named_like_type = self.name == self.type_name || self.type_name.is_empty();
        self.is_in_prelude() || !(self.name.is_empty() || is_named_like_type || self.is_json)
    }

    pub fn is_in_prelude(&self) -> bool {
        ["Some", "None", "Ok", "Err"].contains(&self.name.as_str())
    }

    /// Records that the value has this type, and follows the type into the value's parts.
    pub fn assign_type(&mut self, ty: &Type, index: &Index<'_>, file: &File) {
        let ty = without_pointers(ty);
        let segment = last_segment(ty);
        self.type_name = segment
            .map(|last| last.ident.to_string())
            .unwrap_or_default();
        let definition = index
            .find_type(&self.type_name, file)
            .map(|found| found.item);
        let part_types: Vec<&Type> = match (ty, definition) {
            (Type::Tuple(tuple), _) => tuple.elems.iter().collect(),
            (Type::Slice(list), _) => vec![&list.elem; self.parts.len()],
            (Type::Array(list), _) => vec![&list.elem; self.parts.len()],
            _ if self.is_in_prelude() || self.brackets == Brackets::Square => {
                let arguments = segment.map(type_arguments).unwrap_or_default();
                let argument = arguments.get(usize::from(self.name == "Err"));
                argument.map_or(Vec::new(), |ty| vec![ty; self.parts.len()])
            }
            (_, Some(Item::Struct(structure))) => self.field_types(&structure.fields),
            (_, Some(Item::Enum(enumeration))) => {
                let mut variants = enumeration.variants.iter();
                let variant = variants.find(|variant| variant.ident == self.name);
                variant.map_or(Vec::new(), |variant| self.field_types(&variant.fields))
            }
            _ => Vec::new(),
        };
        for (part, ty) in self.parts.iter_mut().zip(part_types) {
            part.value.assign_type(ty, index, file);
        }

        if self.type_name == "Value" && definition.is_none() {
            self.mark_as_json();
        }
        // An alias or a type parameter does not say what the type is.
        if matches!(definition, Some(Item::Type(_))) || self.type_name.len() == 1 {
            self.type_name.clear();
        }
    }

    /// The types of the fields, unless `Debug` was written by hand and shows other parts.
    fn field_types<'a>(&self, fields: &'a Fields) -> Vec<&'a Type> {
        let names = fields
            .iter()
            .map(|field| field.ident.as_ref().map(syntax::plain_name));
        if !names.eq(self.parts.iter().map(|part| part.key.clone())) {
            return Vec::new();
        }
        fields.iter().map(|field| &field.ty).collect()
    }

    fn mark_as_json(&mut self) {
        self.is_json = true;
        for part in &mut self.parts {
            part.value.mark_as_json();
        }
    }
}

impl Part {
    fn of_tokens(tokens: &[TokenTree], source: &str) -> Part {
        match tokens {
            [key, TokenTree::Punct(colon), rest @ ..]
                if colon.as_char() == ':' && colon.spacing() == Spacing::Alone =>
            {
                Part {
                    key: Some(key.to_string()),
                    value: Value::of_tokens(rest, source),
                }
            }
            _ => Part {
                key: None,
                value: Value::of_tokens(tokens, source),
            },
        }
    }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn text_of(tokens: &[TokenTree], source: &str) -> String {
    let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
        return String::new();
    };
    let range = first.span().byte_range().start..last.span().byte_range().end;
    source.get(range).unwrap_or_default().to_owned()
}

fn without_pointers(ty: &Type) -> &Type {
    if let Type::Reference(reference) = ty {
        return without_pointers(&reference.elem);
    }
    if let Some(segment) = last_segment(ty)
        && POINTERS.iter().any(|name| segment.ident == name)
        && let Some(content) = type_arguments(segment).first()
    {
        return without_pointers(content);
    }
    ty
}
