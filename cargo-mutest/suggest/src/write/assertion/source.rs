//! Writes a value as source. For example, `Err(Late { by: 3 })` becomes
//! `Err(Fault::Late { by: 3 })`. Only plain data is accepted, so what a value prints can never
//! become a call.

use super::status;
use super::value::{Brackets, Value};
use crate::code::{File, Index};
use crate::scenario::integer_literal;
use crate::write::forms::style;
use syn::Lit;

const PRIMITIVE_NUMBERS: [&str; 14] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64",
];
/// The units in which a `Duration` is printed or made, with their lengths in nanoseconds.
const TIME_UNITS: [TimeUnit; 4] = [
    TimeUnit::new("s", "secs", 1e9),
    TimeUnit::new("ms", "millis", 1e6),
    TimeUnit::new("µs", "micros", 1e3),
    TimeUnit::new("ns", "nanos", 1.0),
];

struct TimeUnit {
    symbol: &'static str,
    name: &'static str,
    nanoseconds: f64,
}

impl TimeUnit {
    const fn new(symbol: &'static str, name: &'static str, nanoseconds: f64) -> TimeUnit {
        TimeUnit {
            symbol,
            name,
            nanoseconds,
        }
    }
}

/// How the parts of a value are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// Strings and lists of an unknown type are `&str` and arrays.
    Borrowed,
    /// Strings and lists of an unknown type are `String` and `Vec`.
    Owned,
    /// As a pattern for `matches!`, in which `_` stands for what no pattern can say.
    Pattern,
}

/// Writes values as source for one file.
#[derive(Clone, Copy)]
pub struct ValueWriter<'a> {
    pub index: &'a Index<'a>,
    pub file: &'a File,
    pub manner: Manner,
}

impl ValueWriter<'_> {
    /// What a value is compared with, if it is plain data. A whole `String` or `Vec` can be compared
    /// with a borrowed value, and a JSON scalar with a literal.
    pub fn operand(&self, value: &Value) -> Option<String> {
        if value.is_json && value.content().is_some() {
            json_text(value)
        } else if value.brackets == Brackets::Square && !value.is_json {
            Some(format!("[{}]", self.parts(value)?))
        } else if value.text.starts_with('"') && value.brackets == Brackets::None {
            literal(&value.text)
        } else {
            self.source(value)
        }
    }

    /// An expression that has the value's own type, if the value is plain data.
    pub fn source(&self, value: &Value) -> Option<String> {
        if value.is_json {
            return self.json(value);
        }
        let is_owned = |name: &str| {
            value.type_name == name || (value.type_name.is_empty() && self.manner == Manner::Owned)
        };
        match value.brackets {
            Brackets::None if value.name.is_empty() && value.text.starts_with('"') => {
                let text = literal(&value.text)?;
                match value.type_name.as_str() {
                    "str" | "" if !is_owned("String") => Some(text),
                    _ => self.expression(text + self.conversion_to(&value.type_name)),
                }
            }
            Brackets::None if value.name.is_empty() => self.number(value),
            Brackets::None if value.name == "true" || value.name == "false" => {
                Some(value.name.clone())
            }
            Brackets::None => self.path_of(value),
            Brackets::Square if is_owned("Vec") => {
                self.expression(format!("vec![{}]", self.parts(value)?))
            }
            Brackets::Square => Some(format!("[{}]", self.parts(value)?)),
            Brackets::Round if value.is_tuple() => Some(format!("({})", self.parts(value)?)),
            Brackets::Round => Some(format!("{}({})", self.path_of(value)?, self.parts(value)?)),
            Brackets::Curly => Some(format!(
                "{} {{ {} }}",
                self.path_of(value)?,
                self.parts(value)?
            )),
        }
    }

    /// A pattern that matches any value of the same variant.
    pub fn variant_pattern(&self, value: &Value) -> Option<String> {
        let path = self.path_of(value)?;
        match value.brackets {
            Brackets::Round if value.parts.len() == 1 => Some(format!("{path}(_)")),
            Brackets::Round => Some(format!("{path}(..)")),
            _ => Some(format!("{path} {{ .. }}")),
        }
    }

    /// Code that can only be an expression.
    fn expression(&self, code: String) -> Option<String> {
        (self.manner != Manner::Pattern).then_some(code)
    }

    fn parts(&self, value: &Value) -> Option<String> {
        let mut sources = Vec::new();
        for part in &value.parts {
            let source = match self.source(&part.value) {
                None if self.manner == Manner::Pattern => "_".to_owned(),
                source => source?,
            };
            match &part.key {
                Some(key) => sources.push(format!(
                    "{}: {source}",
                    syn::parse_str::<syn::Ident>(key).ok()?
                )),
                None => sources.push(source),
            }
        }
        Some(sources.join(", "))
    }

    /// The call that turns a literal into an owned text of this type.
    fn conversion_to(&self, type_name: &str) -> &'static str {
        match type_name {
            "String" | "" => style::string_conversion(self.file),
            _ => ".into()",
        }
    }

    /// A literal, or a value of a well-known type that is printed like a number.
    fn number(&self, value: &Value) -> Option<String> {
        match value.type_name.as_str() {
            "Duration" => self.expression(self.duration(&value.text)?),
            "StatusCode" => match status::constant(&value.text) {
                Some(name) if self.mentions("StatusCode") => Some(format!("StatusCode::{name}")),
                _ => literal(&value.text),
            },
            "Decimal" => self.expression(self.decimal(&value.text)?),
            "" | "char" => literal(&value.text),
            name if PRIMITIVE_NUMBERS.contains(&name) => literal(&value.text),
            _ => None,
        }
    }

    fn duration(&self, text: &str) -> Option<String> {
        let nanoseconds = TIME_UNITS.iter().find_map(|unit| {
            let amount: f64 = text.strip_suffix(unit.symbol)?.parse().ok()?;
            Some((amount * unit.nanoseconds).round())
        })?;
        let unit = TIME_UNITS
            .iter()
            .find(|unit| nanoseconds % unit.nanoseconds == 0.0)?;
        let amount = integer_literal((nanoseconds / unit.nanoseconds) as i128);
        let path = if self.mentions("Duration") {
            ""
        } else {
            "std::time::"
        };
        Some(format!("{path}Duration::from_{}({amount})", unit.name))
    }

    fn decimal(&self, text: &str) -> Option<String> {
        let digits: i128 = text.replace('.', "").parse().ok()?;
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        if self.mentions("dec!") {
            let is_whole = fraction.chars().all(|digit| digit == '0');
            return Some(format!("dec!({})", if is_whole { whole } else { text }));
        }
        let path = if self.mentions("Decimal") {
            ""
        } else {
            "rust_decimal::"
        };
        let digits = integer_literal(digits);
        Some(format!("{path}Decimal::new({digits}, {})", fraction.len()))
    }

    fn json(&self, value: &Value) -> Option<String> {
        let path = if self.mentions("json!") {
            ""
        } else {
            "serde_json::"
        };
        self.expression(format!("{path}json!({})", json_text(value)?))
    }

    fn mentions(&self, code: &str) -> bool {
        self.file.text.contains(code)
    }

    /// The path of a struct or a variant, of which `Debug` prints only the name. A name that the
    /// project does not define gives `None`.
    fn path_of(&self, value: &Value) -> Option<String> {
        let name = &value.name;
        let path_to = |type_name: &str| self.index.path_to_type(type_name, self.file);
        let enums = self.index.enums_with_variant(name, self.file);
        if enums.iter().any(|found| found.ident == value.type_name) {
            Some(format!("{}::{name}", path_to(&value.type_name)))
        } else if value.is_in_prelude() {
            Some(name.clone())
        } else if value.type_name == "Ordering" {
            Some(format!("core::cmp::Ordering::{name}"))
        } else if self.index.find_type(name, self.file).is_some() {
            Some(path_to(name))
        } else {
            let likeliest = enums.first()?.ident.to_string();
            Some(format!("{}::{name}", path_to(&likeliest)))
        }
    }
}

/// A `serde_json::Value` as it is written within `json!`.
pub fn json_text(value: &Value) -> Option<String> {
    let mut parts = Vec::new();
    for part in &value.parts {
        let text = json_text(&part.value)?;
        match &part.key {
            Some(key) => parts.push(format!("{}: {text}", literal(key)?)),
            None => parts.push(text),
        }
    }
    let parts = parts.join(", ");
    match value.name.as_str() {
        "Null" => Some("null".to_owned()),
        "Array" => Some(format!("[{parts}]")),
        "Object" if parts.is_empty() => Some("{}".to_owned()),
        "Object" => Some(format!("{{ {parts} }}")),
        "Number" | "String" | "Bool" => Some(parts),
        _ => literal(&value.text),
    }
}

/// The text as a literal, if it is exactly one.
fn literal(text: &str) -> Option<String> {
    match syn::parse_str::<Lit>(text).ok()? {
        Lit::Str(content) => Some(string_literal(&content.value())),
        // A suffix is a unit, as in `5kg`.
        other if !other.suffix().is_empty() => None,
        Lit::Int(number) => match number.base10_parse() {
            Ok(number) => Some(integer_literal(number)),
            Err(_) => Some(text.to_owned()),
        },
        _ => Some(text.to_owned()),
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
