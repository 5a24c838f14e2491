//! What the runner and the macro must agree on to switch the value of a constant.
//!
//! A switched constant keeps its name, but its type becomes that of a handle, which gives the
//! original value or a mutant's at run time. Each use of the name is rewritten to ask the handle.
//! A use that is not rewritten does not compile, so no code can see the original value unnoticed.

use crate::listing::Point;
use nanoserde::{DeJson, SerJson};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeMap;

/// The argument of the attribute that only rewrites the uses of constants in its item.
pub const ONLY_USES: &str = "__uses";

/// The start of the names of the handles' types, by which a compiler error is known to be about one.
pub const HANDLE: &str = "MutestSwitched";

/// What the macro is to do about constants in one file.
#[derive(Clone, Debug, Default, PartialEq, SerJson, DeJson)]
pub struct ConstantsPlan {
    /// The file is not mutated, and has a plan only for the sake of its uses.
    pub has_only_uses: bool,
    pub opted_in: Vec<PlannedConstant>,
    pub uses: Vec<PlannedUse>,
    /// The form for each name that may mean a switched constant. A mutant may bring in a use that
    /// the source does not have.
    pub names: BTreeMap<String, UseForm>,
}

/// A constant, or a function that stands for one, whose value is to be mutated.
#[derive(Clone, Copy, Debug, PartialEq, SerJson, DeJson)]
pub struct PlannedConstant {
    /// Where its name starts.
    pub name_at: Point,
    /// Whether it may become a handle, as far as the runner can see from the sources.
    pub may_be_switched: bool,
}

/// A use that is to be rewritten.
#[derive(Clone, Debug, PartialEq, SerJson, DeJson)]
pub struct PlannedUse {
    pub name: String,
    /// Where the name starts, or the format string that holds it.
    pub at: Point,
    pub form: UseForm,
}

/// How a use is rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerJson, DeJson)]
#[cfg_attr(feature = "stored", derive(serde::Serialize, serde::Deserialize))]
pub enum UseForm {
    /// It makes a new value, as the use of a `const` does.
    Value,
    /// It names a value that lives for ever, and so can be borrowed for `'static`.
    Place,
    /// It is a `{NAME}` in a format string, which gets a named argument.
    Captured,
}

/// The names that the placeholders of a format string take from the code around it, such as
/// `LIMIT` and `WIDTH` in `"{LIMIT:>WIDTH$}"`.
pub fn captured_names(literal: &str) -> Vec<String> {
    let unescaped = literal.replace("{{", "");
    let mut names = Vec::new();
    for after_brace in unescaped.split('{').skip(1) {
        let Some((placeholder, _)) = after_brace.split_once('}') else {
            continue;
        };
        let (value, format) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        names.push(value.trim().to_owned());
        for before_dollar in format.rsplit('$').skip(1) {
            let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
            let count = before_dollar.rsplit(is_separator).next();
            names.extend(count.map(|name| name.trim_start_matches('0').to_owned()));
        }
    }
    names.retain(|name| name.starts_with(char::is_alphabetic));
    names
}

/// The statics that a call of `lazy_static!` declares. Any other macro has none.
pub fn lazy_statics(call: &syn::Macro) -> Vec<syn::ItemStatic> {
    if !crate::markers::ends_with(&call.path, "lazy_static") {
        return Vec::new();
    }
    // Without the word `ref`, each declaration is that of a plain static.
    let is_ref = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "ref");
    let tokens = call.tokens.clone().into_iter();
    let plain: TokenStream = tokens.filter(|token| !is_ref(token)).collect();
    let Ok(file) = syn::parse2::<syn::File>(plain) else {
        return Vec::new();
    };
    let statics = file.items.into_iter().filter_map(|item| match item {
        syn::Item::Static(declared) => Some(declared),
        _ => None,
    });
    statics.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_string_captures_its_values_widths_and_precisions() {
        let names = captured_names("{LIMIT:>WIDTH$.DIGITS$} {{ESCAPED}} {} {0} {RATE:?}");
        assert_eq!(names, ["LIMIT", "DIGITS", "WIDTH", "RATE"]);
    }

    #[test]
    fn the_statics_of_lazy_static_are_read() {
        let names = |code: &str| -> Vec<String> {
            let statics = lazy_statics(&syn::parse_str(code).unwrap());
            statics.iter().map(|item| item.ident.to_string()).collect()
        };
        let call = "lazy_static! { static ref A: u8 = 1; pub static ref B: Vec<u8> = vec![]; }";
        assert_eq!(names(call), ["A", "B"]);
        assert!(names("thread_local! { static A: u8 = 1; }").is_empty());
    }
}
