//! Finds the strings that a Rust file writes, and the literals that make up each.
//!
//! This goes by tokens and not by the syntax tree, since many strings stand in macros.

use super::literal::StringLiteral;
use crate::source::macros::{is_sign, is_word};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use std::ops::Range;

/// The macros whose text is a message for people.
const MESSAGE_MACROS: &str = "trace debug info warn error log event span dbg print println eprint \
    eprintln panic unreachable todo unimplemented assert assert_eq assert_ne debug_assert \
    debug_assert_eq debug_assert_ne anyhow bail ensure eyre format_err compile_error stringify";
/// The functions and methods whose arguments are a message for people.
const MESSAGE_CALLS: &str = "expect expect_err context with_context wrap_err wrap_err_with Err";
/// The macros that make one string of all their arguments.
const JOINING_MACROS: &str = "concat concatcp concatdoc indoc";
const TEMPLATE_MACROS: &str = "format format_args formatdoc formatcp write writeln writedoc";
const QUERY_MACROS: &str = "query query_as query_scalar query_unchecked query_as_unchecked \
    query_scalar_unchecked";
const QUERY_FILE_MACROS: &str = "query_file query_file_as query_file_scalar query_file_unchecked \
    query_file_as_unchecked query_file_scalar_unchecked";
/// The macros of `lazy-regex`. Many projects also write a `regex!` of their own.
const REGEX_MACROS: &str = "regex lazy_regex bytes_regex bytes_lazy_regex regex_is_match \
    regex_find regex_captures regex_captures_iter regex_replace regex_replace_all";

/// One string as it is written, such as `"a"`, `concat!("a", "b")` or `include_str!("a.sql")`.
pub struct WrittenString {
    /// The offset of its literal, or of its macro's name.
    pub start: usize,
    pub parts: Vec<Part>,
    pub usage: Usage,
    /// The name of the outermost macro that takes part in making the string.
    pub in_macro: Option<String>,
    /// A further macro is around the string.
    pub is_nested_in_macro: bool,
}

/// What reads a string before the program does.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Plain,
    /// `format!` or a macro like it fills in its placeholders.
    Template,
    /// One of sqlx's macros checks it at compile time.
    CheckedQuery,
    /// A macro compiles it as a regular expression.
    Pattern,
}

pub enum Part {
    /// The bytes of a string literal.
    Literal(Range<usize>),
    File(FileReference),
    /// Text that is known only to the compiler, as that of `env!("TABLE")` is.
    Unknown,
}

/// The path of a file whose content is a part of a string.
pub struct FileReference {
    /// The bytes of the literal that holds the path.
    pub literal: Range<usize>,
    pub path: String,
    pub base: Base,
}

/// The folder from which the path of an included file starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    /// The folder of the Rust file.
    File,
    /// The folder of the package.
    Package,
    /// The same, with the path appended to `env!("CARGO_MANIFEST_DIR")` and so starting with `/`.
    ManifestVariable,
}

/// The strings among the tokens of a file, without those in attributes, in messages, and in the
/// macros that the setting `skip-macros` names.
pub fn strings(tokens: &TokenStream, skipped_macros: &[String]) -> Vec<WrittenString> {
    let mut finder = Finder {
        skipped_macros,
        macros_around: 0,
        found: Vec::new(),
    };
    finder.visit(&Vec::from_iter(tokens.clone()));
    finder.found
}

/// Every file that the tokens include as text, wherever they do so.
pub fn file_references(tokens: &TokenStream) -> Vec<FileReference> {
    let tokens = Vec::from_iter(tokens.clone());
    let mut references = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        let parts = match as_macro_call(&tokens[index.saturating_sub(2)..=index]) {
            Some((name, arguments)) if name == "include_str" => vec![included_part(&arguments)],
            Some((name, arguments)) if is_among(name, QUERY_FILE_MACROS) => {
                let mut arguments = arguments.split(is_comma).collect();
                take_first_string(name, &mut arguments).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        if let Some(Part::File(reference)) = parts.into_iter().next() {
            references.push(reference);
        }
        references.extend(file_references(&group.stream()));
    }
    references
}

/// How a macro of this name uses its first string, if it needs that to be a literal.
pub fn usage_by(name: &Ident) -> Option<Usage> {
    if is_among(name, TEMPLATE_MACROS) {
        Some(Usage::Template)
    } else if is_among(name, QUERY_MACROS) || is_among(name, QUERY_FILE_MACROS) {
        Some(Usage::CheckedQuery)
    } else if is_among(name, REGEX_MACROS) {
        Some(Usage::Pattern)
    } else {
        None
    }
}

/// Whether the name is one of the words of a list.
pub fn is_among(name: &Ident, list: &str) -> bool {
    list.split_whitespace().any(|word| name == word)
}

/// The value of a token that is a string literal.
pub fn string_value(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else {
        return None;
    };
    Some(StringLiteral::read(&literal.to_string())?.value)
}

pub fn tokens_in(group: &Group) -> Vec<TokenTree> {
    Vec::from_iter(group.stream())
}

struct Finder<'a> {
    skipped_macros: &'a [String],
    macros_around: usize,
    found: Vec<WrittenString>,
}

impl Finder<'_> {
    fn visit(&mut self, mut tokens: &[TokenTree]) {
        while !tokens.is_empty() {
            tokens = self.visit_first(tokens);
        }
    }

    /// Visits what the tokens start with, and returns the rest of them.
    fn visit_first<'t>(&mut self, tokens: &'t [TokenTree]) -> &'t [TokenTree] {
        use TokenTree::{Group, Ident};
        match tokens {
            [hash, Group(_), rest @ ..] if is_sign(hash, '#') => rest,
            [hash, bang, Group(_), rest @ ..] if is_sign(hash, '#') && is_sign(bang, '!') => rest,
            [Ident(name), bang, Group(arguments), rest @ ..] if is_sign(bang, '!') => {
                self.visit_macro(name, arguments, &tokens[..3]);
                rest
            }
            [Ident(name), Group(arguments), rest @ ..]
                if is_among(name, MESSAGE_CALLS)
                    && arguments.delimiter() == Delimiter::Parenthesis =>
            {
                rest
            }
            [Group(group), rest @ ..] => {
                self.visit(&tokens_in(group));
                rest
            }
            [first, rest @ ..] => {
                if let Some(parts) = parts_of(&tokens[..1]) {
                    self.add(first.span().byte_range().start, parts, Usage::Plain, None);
                }
                rest
            }
            [] => tokens,
        }
    }

    /// `call` is the macro's name, its `!` and its arguments.
    fn visit_macro(&mut self, name: &Ident, arguments: &Group, call: &[TokenTree]) {
        let is_named = |skipped: &String| {
            let last_name = skipped.trim_end_matches('!').rsplit("::").next();
            last_name.is_some_and(|last_name| name == last_name)
        };
        if is_among(name, MESSAGE_MACROS) || self.skipped_macros.iter().any(is_named) {
            return;
        }
        let start = name.span().byte_range().start;
        if let Some(parts) = parts_of(call) {
            self.add(start, parts, Usage::Plain, Some(name));
            return;
        }

        let tokens = tokens_in(arguments);
        let mut arguments: Vec<&[TokenTree]> = tokens.split(is_comma).collect();
        if let Some(usage) = usage_by(name)
            && let Some(parts) = take_first_string(name, &mut arguments)
        {
            self.add(start, parts, usage, Some(name));
        }
        self.macros_around += 1;
        for argument in arguments {
            self.visit(argument);
        }
        self.macros_around -= 1;
    }

    fn add(&mut self, start: usize, parts: Vec<Part>, usage: Usage, in_macro: Option<&Ident>) {
        self.found.push(WrittenString {
            start,
            parts,
            usage,
            in_macro: in_macro.map(Ident::to_string),
            is_nested_in_macro: self.macros_around > 0,
        });
    }
}

/// Takes the first of a macro's arguments that is a string. A destination or a type may come before it.
fn take_first_string(name: &Ident, arguments: &mut Vec<&[TokenTree]>) -> Option<Vec<Part>> {
    let is_string = |argument: &&[TokenTree]| parts_of(argument).is_some();
    let argument = arguments.remove(arguments.iter().position(is_string)?);
    if is_among(name, QUERY_FILE_MACROS) {
        return Some(vec![file_part(&argument[0], Base::Package)]);
    }
    parts_of(argument)
}

/// The parts of an expression, if it is a string that the compiler puts together.
fn parts_of(expression: &[TokenTree]) -> Option<Vec<Part>> {
    if let Some((name, arguments)) = as_macro_call(expression) {
        if name == "include_str" {
            return Some(vec![included_part(&arguments)]);
        }
        let parts_of_argument = |argument| parts_of(argument).unwrap_or(vec![Part::Unknown]);
        let joined = arguments
            .split(is_comma)
            .filter(|argument| !argument.is_empty());
        return is_among(name, JOINING_MACROS)
            .then(|| joined.flat_map(parts_of_argument).collect());
    }
    // sqlx's macros join literals with `+`.
    let as_part = |tokens: &[TokenTree]| match tokens {
        [literal] => string_value(literal).map(|_| Part::Literal(literal.span().byte_range())),
        _ => None,
    };
    let summands = expression.split(|token| is_sign(token, '+'));
    summands.map(as_part).collect()
}

/// The name and the arguments, if the whole expression is one call of a macro.
fn as_macro_call(expression: &[TokenTree]) -> Option<(&Ident, Vec<TokenTree>)> {
    let [
        path @ ..,
        TokenTree::Ident(name),
        bang,
        TokenTree::Group(arguments),
    ] = expression
    else {
        return None;
    };
    let is_in_path =
        |token: &TokenTree| matches!(token, TokenTree::Ident(_)) || is_sign(token, ':');
    (is_sign(bang, '!') && path.iter().all(is_in_path)).then(|| (name, tokens_in(arguments)))
}

/// The part that `include_str!` gives with these arguments.
fn included_part(arguments: &[TokenTree]) -> Part {
    let path = arguments.split(is_comma).next().unwrap_or_default();
    if let [literal] = path {
        return file_part(literal, Base::File);
    }
    let Some((_, joined)) = as_macro_call(path) else {
        return Part::Unknown;
    };
    match joined.as_slice() {
        [env, _, TokenTree::Group(variable), _, literal, rest @ ..]
            if is_word(env, "env")
                && variable.stream().to_string() == "\"CARGO_MANIFEST_DIR\""
                && rest.iter().all(is_comma) =>
        {
            file_part(literal, Base::ManifestVariable)
        }
        _ => Part::Unknown,
    }
}

fn file_part(literal: &TokenTree, base: Base) -> Part {
    let Some(path) = string_value(literal) else {
        return Part::Unknown;
    };
    Part::File(FileReference {
        literal: literal.span().byte_range(),
        path,
        base,
    })
}

fn is_comma(token: &TokenTree) -> bool {
    is_sign(token, ',')
}
