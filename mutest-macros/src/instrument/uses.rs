//! Rewrites the uses of constants, so that they read the value of the mutant that is on.
//!
//! This works on the finished tokens of an item. So the operators see the code as the user wrote
//! it, and the copies that mutants make of a use are rewritten as the use itself is.

use crate::instrument::change::parenthesised;
use crate::instrument::compiler;
use crate::instrument::session::Session;
use crate::tokens::{is_sign, is_word, regroup, with_visible_grouping};
use mutest_protocol::constants::{self, UseForm};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;

/// The start of the names of the runtime's macros that read a constant.
const READER: &str = "mutest_constant_";

/// Returns the code with each use that the plan lists rewritten.
pub fn rewrite(session: &Session, code: TokenStream) -> TokenStream {
    let Some(plan) = session.plan(Span::call_site()) else {
        return code;
    };
    let names = &plan.constants.names;
    if names.is_empty() {
        return code;
    }
    let text = code.to_string();
    if !names.keys().any(|name| text.contains(name)) {
        return code;
    }
    let rewriter = Rewriter { session, names };
    rewriter.rewrite(code.clone()).unwrap_or(code)
}

/// Undoes [`rewrite`]. An attribute around this one may have rewritten the item already, and the
/// ids of mutants must follow from the user's own code.
pub fn restore(code: TokenStream) -> TokenStream {
    if !code.to_string().contains(READER) {
        return code;
    }
    let mut restored = TokenStream::new();
    for token in code {
        let TokenTree::Group(group) = &token else {
            restored.extend([token]);
            continue;
        };
        if let Some(path) = path_read_by(group) {
            restored.extend(path);
        } else {
            let contents = restore(group.stream());
            restored.extend([with_visible_grouping(regroup(group, contents).into())]);
        }
    }
    restored
}

/// The path of the constant, if the group is a rewritten use.
fn path_read_by(group: &Group) -> Option<TokenStream> {
    let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
    let after_star = match tokens.split_first() {
        Some((first, rest)) if is_sign(first, '*') => rest,
        _ => &tokens[..],
    };
    match after_star {
        [_runtime, _, _, reader, _bang, TokenTree::Group(path)] if is_reader(reader) => {
            Some(path.stream())
        }
        _ => None,
    }
}

fn is_reader(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(name) if name.to_string().starts_with(READER))
}

struct Rewriter<'a> {
    session: &'a Session,
    names: &'a BTreeMap<String, UseForm>,
}

impl Rewriter<'_> {
    /// Returns `None` if there is nothing to rewrite, so that the compiler keeps its own tokens.
    fn rewrite(&self, stream: TokenStream) -> Option<TokenStream> {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut output: Vec<TokenTree> = Vec::new();
        let mut has_changed = false;
        for (index, token) in tokens.iter().enumerate() {
            output.push(token.clone());
            match token {
                TokenTree::Ident(name) if !is_named_argument(&tokens[index..]) => {
                    has_changed |= self.rewrite_path(name, &mut output);
                }
                TokenTree::Group(group) => {
                    let is_rewritten = index >= 2 && is_reader(&tokens[index - 2]);
                    if is_rewritten {
                        continue;
                    }
                    if let Some(contents) = self.rewrite(group.stream()) {
                        output.pop();
                        output.push(regroup(group, contents).into());
                        has_changed = true;
                    }
                }
                _ => {}
            }
        }
        for name in self.captures(&tokens) {
            add_named_argument(&name, &mut output);
            has_changed = true;
        }
        has_changed.then(|| output.into_iter().map(with_visible_grouping).collect())
    }

    /// Rewrites the path that ends in `name`, the last token of the output. Returns whether it did.
    fn rewrite_path(&self, name: &Ident, output: &mut Vec<TokenTree>) -> bool {
        let Some(form) = self.form_of(name) else {
            return false;
        };
        let Some(start) = start_of_last_path(output) else {
            return false;
        };
        // The runtime has constants too, whose names a user's constants may share.
        if output[start..].iter().any(|part| is_word(part, "__mutest")) {
            return false;
        }
        let path: TokenStream = output.drain(start..).collect();
        output.extend(parenthesised(read(&path, form, name.span()), name.span()));
        true
    }

    fn form_of(&self, name: &Ident) -> Option<UseForm> {
        let text = name.to_string();
        let usual_form = *self.names.get(&text)?;
        let is_new = name.span().source_text().as_ref() != Some(&text);
        if is_new {
            return Some(usual_form);
        }
        self.planned_form(&text, name.span())
    }

    fn planned_form(&self, name: &str, span: Span) -> Option<UseForm> {
        let plan = self.session.plan(span)?;
        let at = compiler::start(span);
        let mut uses = plan.constants.uses.iter();
        let planned = uses.find(|planned| planned.at == at && planned.name == name)?;
        Some(planned.form)
    }

    /// The constants that a format string among these arguments names, and that no argument gives.
    fn captures(&self, arguments: &[TokenTree]) -> Vec<Ident> {
        let mut captures: Vec<Ident> = Vec::new();
        for token in arguments {
            let TokenTree::Literal(literal) = token else {
                continue;
            };
            for name in constants::captured_names(&literal.to_string()) {
                let is_planned = self.names.contains_key(&name)
                    && self.planned_form(&name, literal.span()) == Some(UseForm::Captured);
                let gives_it =
                    |rest: &[TokenTree]| is_word(&rest[0], &name) && is_named_argument(rest);
                let is_given = (0..arguments.len()).any(|index| gives_it(&arguments[index..]));
                if is_planned && !is_given && captures.iter().all(|known| *known != name) {
                    captures.push(Ident::new(&name, literal.span()));
                }
            }
        }
        captures
    }
}

/// Whether the tokens begin with `name =`.
fn is_named_argument(tokens: &[TokenTree]) -> bool {
    let Some(TokenTree::Punct(sign)) = tokens.get(1) else {
        return false;
    };
    let continues = |next: &TokenTree| is_sign(next, '=') || is_sign(next, '>');
    sign.as_char() == '=' && !tokens.get(2).is_some_and(continues)
}

fn add_named_argument(name: &Ident, arguments: &mut Vec<TokenTree>) {
    let span = name.span();
    if !arguments.last().is_some_and(|last| is_sign(last, ',')) {
        arguments.extend(quote_spanned!(span=> ,));
    }
    let value = read(&quote!(#name), UseForm::Place, span);
    arguments.extend(quote_spanned!(span=> #name = #value));
}

/// The expression that reads the constant at `path`. An error in it points at `span`.
fn read(path: &TokenStream, form: UseForm, span: Span) -> TokenStream {
    match form {
        UseForm::Value => quote_spanned!(span=> __mutest::mutest_constant_value!(#path)),
        UseForm::Place | UseForm::Captured => {
            quote_spanned!(span=> *__mutest::mutest_constant_place!(#path))
        }
    }
}

/// The index at which the path starts whose last name ends the tokens. A path with generic
/// arguments has none.
fn start_of_last_path(tokens: &[TokenTree]) -> Option<usize> {
    let mut start = tokens.len() - 1;
    while let [before @ .., first, second] = &tokens[..start] {
        if !is_sign(first, ':') || !is_sign(second, ':') {
            break;
        }
        start = before.len();
        match before.last() {
            Some(TokenTree::Ident(_)) => start -= 1,
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::None => start -= 1,
            Some(last) if is_sign(last, '>') => return None,
            _ => break,
        }
    }
    // In a template, a path may start with `$crate`.
    let follows_dollar = tokens[..start]
        .last()
        .is_some_and(|last| is_sign(last, '$'));
    Some(start - usize::from(follows_dollar))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::instrument::harness::Example;
    use crate::instrument::syntax::text;
    use mutest_protocol::constants::PlannedUse;
    use mutest_protocol::listing::Point;

    /// Expands one line, in which the plan lists a use of `MAX` where `marker` starts.
    fn expand(source: &str, marker: &str, form: UseForm) -> TokenStream {
        let mut example = Example::new(source).only("logic");
        let constants = &mut example.plan.constants;
        constants.names.insert("MAX".to_owned(), UseForm::Value);
        constants.uses.push(PlannedUse {
            name: "MAX".to_owned(),
            at: Point {
                line: 1,
                column: source.find(marker).unwrap() + 1,
            },
            form,
        });
        example.expand().code
    }

    #[test]
    fn only_a_planned_use_is_rewritten_and_it_can_be_restored() {
        let source = "fn f() { g(crate::limits::MAX, u8::MAX); }";
        let code = expand(source, "MAX,", UseForm::Value);
        let expected = "fnf(){g((__mutest::mutest_constant_value!(crate::limits::MAX)),u8::MAX);}";
        assert_eq!(text(&code), expected);
        assert_eq!(text(restore(code)), source.replace(' ', ""));
    }

    #[test]
    fn a_format_string_gets_one_named_argument() {
        let code = expand(
            r#"fn f() { panic!("{MAX}{MAX}",); }"#,
            "\"",
            UseForm::Captured,
        );
        let expected = r#"fnf(){panic!("{MAX}{MAX}",MAX=*__mutest::mutest_constant_place!(MAX));}"#;
        assert_eq!(text(code), expected);
    }
}
