//! Finds out which strings of a file are regular expressions.
//!
//! Almost any text is a valid pattern, so a string counts only if it is given to `Regex::new` or
//! the like. It may get there through local variables and constants, which are followed by name.

use super::literal::StringLiteral;
use super::written::{Usage, is_among, string_value, tokens_in, usage_by};
use crate::source::macros::{is_sign, is_word};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::ops::Range;

const REGEX_TYPES: &str = "Regex RegexBuilder RegexSet RegexSetBuilder";
const CONSTRUCTORS: &str = "new from_str try_from";
/// The calls whose result is, or may be, the string that they are given.
const PASSING_CALLS: &str = "from Some Borrowed Owned unwrap_or";

/// Where the strings of one file flow.
#[derive(Default)]
pub struct Flows {
    /// All that is given to the constructor of a regular expression.
    given: Value,
    bindings: Vec<Binding>,
    /// The names under which `use` has imported the types of regular expressions.
    renamed_types: Vec<String>,
}

/// The patterns of one file.
#[derive(Default)]
pub struct Patterns {
    /// The offset at which each of their strings starts.
    pub starts: BTreeSet<usize>,
    /// The constants that are used as patterns here, and must be defined in another file.
    pub foreign_constants: BTreeSet<String>,
}

/// The strings that an expression may give.
#[derive(Default)]
struct Value {
    /// The offsets of those that are written in it.
    strings: Vec<usize>,
    names: Vec<Name>,
}

/// A use of a variable or of a constant.
struct Name {
    text: String,
    offset: usize,
}

/// A variable, a constant or a static, with its value.
struct Binding {
    name: String,
    /// The bytes in which the name can be used without a path.
    scope: Range<usize>,
    value: Value,
}

impl Flows {
    pub fn of(tokens: &TokenStream) -> Flows {
        let mut flows = Flows::default();
        flows.visit(&Vec::from_iter(tokens.clone()), &(0..usize::MAX));
        flows
    }

    /// `used_elsewhere` are the constants that other files use as patterns.
    pub fn patterns(&self, used_elsewhere: &BTreeSet<String>) -> Patterns {
        let mut patterns = Patterns::default();
        let mut pending = vec![&self.given];
        let mut followed: BTreeSet<usize> = used_elsewhere
            .iter()
            .flat_map(|name| self.constants_called(name))
            .collect();
        pending.extend(followed.iter().map(|&index| &self.bindings[index].value));

        while let Some(value) = pending.pop() {
            patterns.starts.extend(&value.strings);
            for name in &value.names {
                let bindings = self.bindings_of(name);
                if bindings.is_empty() && is_constant(&name.text) {
                    patterns.foreign_constants.insert(name.text.clone());
                }
                let unseen = bindings.into_iter().filter(|&index| followed.insert(index));
                pending.extend(unseen.map(|index| &self.bindings[index].value));
            }
        }
        patterns
    }

    /// The index of the innermost binding of a name, or else those of all constants so called.
    fn bindings_of(&self, name: &Name) -> Vec<usize> {
        let is_in_scope = |index: &usize| {
            let binding = &self.bindings[*index];
            binding.name == name.text && binding.scope.contains(&name.offset)
        };
        let in_scope = (0..self.bindings.len()).filter(is_in_scope);
        match in_scope.max_by_key(|&index| self.bindings[index].scope.start) {
            Some(innermost) => vec![innermost],
            None => self.constants_called(&name.text),
        }
    }

    fn constants_called(&self, name: &str) -> Vec<usize> {
        let is_wanted = |index: &usize| is_constant(name) && self.bindings[*index].name == name;
        (0..self.bindings.len()).filter(is_wanted).collect()
    }

    /// Visits the tokens of one group, which covers the bytes `around`.
    fn visit(&mut self, tokens: &[TokenTree], around: &Range<usize>) {
        use TokenTree::{Group, Ident};
        for index in 0..tokens.len() {
            match &tokens[index..] {
                [Ident(owner), _, _, Ident(function), Group(arguments), ..]
                    if self.is_regex_type(owner) && is_among(function, CONSTRUCTORS) =>
                {
                    self.given.add(&tokens_in(arguments));
                }
                [Ident(original), keyword, Ident(alias), ..]
                    if is_word(keyword, "as") && self.is_regex_type(original) =>
                {
                    self.renamed_types.push(alias.to_string());
                }
                [Ident(keyword), rest @ ..] if is_among(keyword, "let const static") => {
                    self.add_definition(rest, around);
                }
                [keyword, Ident(name), _, rest @ ..] if is_word(keyword, "for") => {
                    self.add_loop_variable(name, rest);
                }
                [Group(group), ..] => {
                    self.add_closure_parameter(&tokens[..index], group);
                    self.visit(&tokens_in(group), &group.span().byte_range());
                }
                _ => {}
            }
        }
    }

    fn is_regex_type(&self, name: &Ident) -> bool {
        is_among(name, REGEX_TYPES) || self.renamed_types.iter().any(|alias| name == alias)
    }

    /// Adds `name: Type = value;`, given the tokens after `let`, `const` or `static`.
    fn add_definition(&mut self, tokens: &[TokenTree], around: &Range<usize>) {
        let Some(end) = tokens.iter().position(|token| is_sign(token, ';')) else {
            return;
        };
        let has_modifier = is_word(&tokens[0], "mut") || is_word(&tokens[0], "ref");
        let [TokenTree::Ident(name), rest @ ..] = &tokens[usize::from(has_modifier)..end] else {
            return;
        };
        let is_named_alone = |next: &TokenTree| is_sign(next, ':') || is_sign(next, '=');
        let equals = rest.iter().position(|token| is_sign(token, '='));
        if let Some(equals) = equals.filter(|_| is_named_alone(&rest[0])) {
            let mut scope = around.clone();
            if !is_constant(&name.to_string()) {
                scope.start = tokens[end].span().byte_range().end;
            }
            self.bind(name, scope, &rest[equals + 1..]);
        }
    }

    /// Adds the variable of `for name in items { .. }`, given the tokens after `in`.
    fn add_loop_variable(&mut self, name: &Ident, tokens: &[TokenTree]) {
        if let Some(body) = tokens.iter().position(is_block) {
            self.bind(name, tokens[body].span().byte_range(), &tokens[..body]);
        }
    }

    /// Adds the parameter of `items.iter().map(|name| ..)`, given the tokens before the arguments.
    fn add_closure_parameter(&mut self, before: &[TokenTree], arguments: &Group) {
        let mut tokens = arguments.stream().into_iter();
        if !tokens.next().is_some_and(|first| is_sign(&first, '|')) {
            return;
        }
        let Some(TokenTree::Ident(name)) = tokens.find(|token| !is_sign(token, '&')) else {
            return;
        };
        let starts_chain =
            |token: &TokenTree| is_block(token) || ";=,|".chars().any(|sign| is_sign(token, sign));
        let chain = before.rsplit(starts_chain).next().unwrap_or_default();
        self.bind(&name, arguments.span().byte_range(), chain);
    }

    fn bind(&mut self, name: &Ident, scope: Range<usize>, expression: &[TokenTree]) {
        let mut value = Value::default();
        value.add(expression);
        self.bindings.push(Binding {
            name: name.to_string(),
            scope,
            value,
        });
    }
}

impl Value {
    /// Adds what an expression may give. The arguments of other calls do not count, since the `.`
    /// in `regex::escape(".")` is no pattern.
    fn add(&mut self, expression: &[TokenTree]) {
        use TokenTree::{Group, Ident, Literal};
        let is_choice = |first: &TokenTree| is_word(first, "if") || is_word(first, "match");
        let has_branches = expression.len() == 1 || expression.first().is_some_and(is_choice);
        for index in 0..expression.len() {
            let previous = expression[..index].last();
            let follows = |sign| previous.is_some_and(|previous| is_sign(previous, sign));
            match &expression[index..] {
                // A string that is compared, or that is the pattern of a match arm, is not given.
                [Literal(_), next, ..] if is_sign(next, '=') || is_sign(next, '|') => {}
                [literal @ Literal(_), ..] if !follows('=') => {
                    self.strings.push(literal.span().byte_range().start);
                }
                [Ident(name), bang, Group(arguments), ..] if is_sign(bang, '!') => {
                    self.add_macro(name, &tokens_in(arguments));
                }
                [Ident(name), Group(arguments), ..] if is_among(name, PASSING_CALLS) => {
                    self.add(&tokens_in(arguments));
                }
                [Ident(name), rest @ ..] if !follows('.') && is_whole_value(rest) => {
                    self.add_name(name.to_string(), name);
                }
                [Group(group), ..] => {
                    let is_array = group.delimiter() == Delimiter::Bracket
                        && (previous.is_none() || follows('&'));
                    if is_array || (has_branches && is_block(&expression[index])) {
                        self.add_last_statement(&tokens_in(group));
                    }
                }
                _ => {}
            }
        }
    }

    fn add_last_statement(&mut self, tokens: &[TokenTree]) {
        let mut statements = tokens.rsplit(|token| is_sign(token, ';'));
        self.add(statements.next().unwrap_or_default());
    }

    /// What fills the placeholders of a pattern is a pattern too.
    fn add_macro(&mut self, name: &Ident, arguments: &[TokenTree]) {
        self.strings.push(name.span().byte_range().start);
        let is_template = usage_by(name) == Some(Usage::Template);
        if is_template || name == "vec" {
            self.add(arguments);
        }
        if is_template && let Some(template) = arguments.first().and_then(string_value) {
            let template = StringLiteral::of_file(&template).as_template();
            for placeholder in &template.placeholders {
                let captured = template.value[placeholder.clone()].trim_matches(['{', '}']);
                self.add_name(captured.to_owned(), name);
            }
        }
    }

    fn add_name(&mut self, text: String, written_at: &Ident) {
        let offset = written_at.span().byte_range().start;
        self.names.push(Name { text, offset });
    }
}

/// Whether a name that these tokens follow is a value, and not a module, a function or a struct
/// of which a field is taken.
fn is_whole_value(rest: &[TokenTree]) -> bool {
    match rest {
        [dot, _, TokenTree::Group(_), ..] if is_sign(dot, '.') => true,
        [TokenTree::Group(group), ..] => group.delimiter() == Delimiter::Bracket,
        [next, ..] => !is_sign(next, '.') && !is_sign(next, ':'),
        [] => true,
    }
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is_constant(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}
