//! `format`: a placeholder loses its width, its precision or its base, or one of several is left out.

use crate::instrument::change::{new, Change, Width};
use mutest_protocol::question::Question;
use std::ops::Range;
use syn::{Expr, Lit};

/// `template` is the first argument of `format!` or its like. `is_kept` says that the text is a value, and not output.
pub fn changes(template: &Expr, is_kept: bool) -> Vec<Change> {
    let Expr::Lit(syn::ExprLit {
        lit: Lit::Str(literal),
        ..
    }) = template
    else {
        return Vec::new();
    };
    let written = literal.token().to_string();
    let edited = |part: Range<usize>, question: Question| {
        let edited = [&written[..part.start], &written[part.end..]].concat();
        Change::replace("format", template, vec![new(edited)])
            .wide(Width::Match)
            .asking(question)
    };
    let all = placeholders(&written);
    let changes = all.iter().filter_map(|at| {
        let whole = &written[at.clone()];
        match whole.find(':') {
            // Those for debugging are left, and those that use up an argument.
            Some(_) if whole.contains(['?', '*', '$']) => None,
            Some(colon) => {
                let specification = at.start + colon..at.end - 1;
                Some(edited(
                    specification.clone(),
                    Question::Format(written[specification].to_owned()),
                ))
            }
            None => {
                let is_droppable =
                    is_kept && all.len() > 1 && whole[1..].starts_with(char::is_alphabetic);
                is_droppable.then(|| edited(at.clone(), Question::Placeholder(whole.to_owned())))
            }
        }
    });
    changes.collect()
}

/// Where each stands, with its braces.
fn placeholders(written: &str) -> Vec<Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(open) = written[from..].find('{').map(|at| from + at) {
        if written[open..].starts_with("{{") {
            from = open + 2;
            continue;
        }
        let Some(close) = written[open..].find('}').map(|at| open + at + 1) else {
            break;
        };
        found.extend((!written[..open].ends_with("\\u")).then_some(open..close));
        from = close;
    }
    found
}

/// An argument for a plain `{}`, where there are several.
pub fn argument(template: &Expr, index: usize, argument: &Expr) -> Option<Change> {
    let written = crate::instrument::syntax::text(template);
    let all = placeholders(&written);
    let is_plain = all.len() > 1
        && all
            .iter()
            .all(|at| !written[at.clone()].contains(char::is_numeric))
        && {
            let mut positional = all
                .iter()
                .map(|at| &written[at.clone()])
                .filter(|its| its.starts_with("{}") || its.starts_with("{:"));
            positional.nth(index) == Some("{}")
        };
    let change = Change::replace("format", argument, vec![new("\"\"")])
        .dropping(argument)
        .wide(Width::Match);
    (is_plain && !matches!(argument, Expr::Lit(_))).then(|| change.asking(Question::Value))
}
