//! Writes what the original gave as an assertion. Types are not known for sure, so there may be
//! several forms, the most natural first, of which the compiler accepts some.

use super::index::Index;
use super::sources::File;
use super::template::integer;
use super::wording::one_line;
use mutest_protocol::search::View;
use quote::ToTokens;
use syn::{Expr, Lit};

pub struct Sight<'a> {
    pub subject: &'a str,
    /// The name of its type.
    pub kind: &'a str,
    pub view: View,
    pub text: &'a str,
}

impl Sight<'_> {
    pub fn forms(&self, index: &Index<'_>, file: &File) -> Vec<String> {
        let (subject, receiver, text) = (self.subject, self.receiver(), quoted(self.text));
        let shown = |unwrapping: &str| {
            vec![format!(
                "assert_eq!({receiver}{unwrapping}.to_string(), {text});"
            )]
        };
        let mut forms = match (self.view, self.text) {
            (View::Test, method) => vec![format!("assert!({receiver}.{method}());")],
            (_, "true") if self.kind == "bool" => vec![format!("assert!({subject});")],
            (_, "false") if self.kind == "bool" => vec![format!("assert!(!{receiver});")],
            (View::Debug, "()") => vec![format!("{subject};")],
            (View::Display, _) => shown(""),
            (View::Inner, _) => shown(".unwrap()"),
            (View::Error, _) => [shown(".unwrap_err()"), shown(".err().unwrap()")].concat(),
            (View::Debug, debug) => {
                let value = |owns| {
                    Writer {
                        index,
                        file,
                        kind: self.kind,
                        owns,
                    }
                    .value(&syn::parse_str(debug).ok()?, 0)
                };
                let typed = [false, true]
                    .into_iter()
                    .filter_map(value)
                    .map(|it| format!("assert_eq!({subject}, {it});"));
                let none = (debug == "None").then(|| format!("assert!({receiver}.is_none());"));
                typed
                    .chain(none)
                    .chain([format!(
                        "assert_eq!(format!(\"{{:?}}\", {subject}), {text});"
                    )])
                    .collect()
            }
        };
        forms.dedup();
        forms
    }

    /// What the test would pin, as a statement.
    pub fn own_status(&self) -> String {
        let (subject, text) = (
            one_line(self.subject),
            mutest_engine::model::text::brief(self.text),
        );
        match self.view {
            View::Debug if self.text == "()" => {
                format!("`{}` passes", subject.trim_end_matches(';'))
            }
            View::Debug => format!("`{subject}` is {text}"),
            View::Display | View::Inner => format!("`{subject}` reads {text:?}"),
            View::Error => format!("`{subject}` fails with {text:?}"),
            View::Test => format!(
                "`{subject}` is {}",
                heck::AsUpperCamelCase(self.text.trim_start_matches("is_"))
            ),
        }
    }

    fn receiver(&self) -> String {
        match syn::parse_str(self.subject) {
            Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Range(_)) => {
                format!("({})", self.subject)
            }
            _ => self.subject.to_owned(),
        }
    }
}

fn quoted(text: &str) -> String {
    let escaped = format!("{text:?}");
    let only_quotes = escaped.len() == text.len() + 2 + text.matches(['"', '\\']).count();
    if text.contains('"') && only_quotes && !text.contains("\"#") {
        format!("r#\"{text}\"#")
    } else {
        escaped
    }
}

/// Reads the text of a derived `Debug` back as source. Anything but plain data gives nothing.
#[derive(Clone, Copy)]
struct Writer<'a> {
    index: &'a Index<'a>,
    file: &'a File,
    kind: &'a str,
    /// Take inner strings and lists for `String` and `Vec`.
    owns: bool,
}

impl Writer<'_> {
    fn value(self, value: &Expr, depth: usize) -> Option<String> {
        let all = |values: &mut dyn Iterator<Item = &Expr>| {
            Some(
                values
                    .map(|it| self.value(it, depth + 1))
                    .collect::<Option<Vec<_>>>()?
                    .join(", "),
            )
        };
        let owns = self.owns && depth > 0;
        Some(match value {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Str(text) => quoted(&text.value()) + if owns { ".to_owned()" } else { "" },
                Lit::Int(number) if number.suffix().is_empty() => {
                    integer(number.base10_parse().ok()?)
                }
                other => other
                    .suffix()
                    .is_empty()
                    .then(|| other.to_token_stream().to_string())?,
            },
            Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Neg(_),
                expr,
                ..
            }) => format!("-{}", self.value(expr, depth)?),
            Expr::Array(array) => format!(
                "{}[{}]",
                if owns { "vec!" } else { "" },
                all(&mut array.elems.iter())?
            ),
            Expr::Tuple(tuple) if tuple.elems.len() != 1 => {
                format!("({})", all(&mut tuple.elems.iter())?)
            }
            Expr::Path(path) => self.name(&path.path)?,
            Expr::Call(call) => format!(
                "{}({})",
                self.value(&call.func, depth)?,
                all(&mut call.args.iter())?
            ),
            Expr::Struct(it) if it.dot2_token.is_none() => {
                let field = |it: &syn::FieldValue| {
                    Some(format!(
                        "{}: {}",
                        it.member.to_token_stream(),
                        self.value(&it.expr, 1)?
                    ))
                };
                let fields = it.fields.iter().map(field).collect::<Option<Vec<_>>>()?;
                format!("{} {{ {} }}", self.name(&it.path)?, fields.join(", "))
            }
            _ => return None,
        })
    }

    fn name(self, path: &syn::Path) -> Option<String> {
        let name = path.get_ident()?.to_string();
        let enums = self.index.enums_with(&name, self.file);
        let is_in_type = |name: &str| {
            self.kind
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .any(|it| it == name)
        };
        let variant = |it: &&syn::ItemEnum| {
            format!(
                "{}::{name}",
                self.index.path(&it.ident.to_string(), self.file)
            )
        };
        match enums.iter().find(|it| is_in_type(&it.ident.to_string())) {
            Some(found) => Some(variant(found)),
            None if ["Some", "None", "Ok", "Err"].contains(&&*name) => Some(name),
            None if is_in_type("Ordering") => Some(format!("core::cmp::Ordering::{name}")),
            None if self.index.find(&name, self.file).is_some() => {
                Some(self.index.path(&name, self.file))
            }
            None => enums.first().map(variant),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::sources::sample;
    use super::*;

    fn forms(subject: &str, kind: &str, text: &str) -> Vec<String> {
        let files = [sample(
            "enum Other { Late } enum Fault { Late { by: String } }",
        )];
        Sight {
            subject,
            kind,
            view: View::Debug,
            text,
        }
        .forms(&Index::of(&files), &files[0])
    }

    #[test]
    fn a_value_is_written_as_people_write_it() {
        assert_eq!(forms("a < b", "bool", "false"), ["assert!(!(a < b));"]);
        let found = forms("f()", "Result<u8, x::Fault>", "Err(Late { by: \"a\" })");
        assert_eq!(
            found[1],
            "assert_eq!(f(), Err(Fault::Late { by: \"a\".to_owned() }));"
        );
    }

    #[test]
    fn what_a_value_prints_never_becomes_code() {
        assert_eq!(
            forms("f()", "T", "exit(\"#\")"),
            [r##"assert_eq!(format!("{:?}", f()), "exit(\"#\")");"##]
        );
    }
}
