//! `pattern`: an alternative dropped, an unnamed variant added, a part widened to `_`, and an arm deleted.

mod coverage;

use super::edit::{template, Context};
use super::variant::beside;
use crate::instrument::change::{kept, new, Change, Piece, Width};
use crate::instrument::syntax::{self, text};
use crate::instrument::types::{bound_names, Types};
use coverage::Shape;
use mutest_protocol::declarations::{Enum, Record};
use mutest_protocol::question::Question;
use quote::{quote, ToTokens};
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, BinOp, Expr, Pat, Path};

const NAME: &str = "pattern";
/// More alternatives than this are a table of data.
const MOST_ALTERNATIVES: usize = 8;
/// And so are more arms than this. Each mutant of a pattern is a copy of them all.
const MOST_ARMS: usize = 48;
/// Each unnamed variant is a question of its own. Where there are more than this, tests are not meant to try each.
const MOST_UNNAMED: usize = 4;

/// The arms of a `match`, or a lone pattern and then what it misses.
pub struct Arms<'a> {
    types: &'a Types<'a>,
    rows: Vec<Row>,
}

struct Row {
    pattern: Pat,
    shape: Shape,
    is_guarded: bool,
    body: Option<Expr>,
    /// Arms that are alike in this give the same.
    outcome: String,
}

impl<'a> Arms<'a> {
    pub fn of_match(arms: &[Arm], types: &'a Types<'a>) -> Arms<'a> {
        let row = |arm: &Arm| Row {
            pattern: arm.pat.clone(),
            shape: Shape::of(&arm.pat, types),
            is_guarded: arm.guard.is_some(),
            body: Some((*arm.body).clone()),
            outcome: text(&arm.body),
        };
        Arms {
            types,
            rows: arms.iter().map(row).collect(),
        }
    }

    /// For `matches!`, `if let` and the like.
    pub fn of_test(pattern: &Pat, types: &'a Types<'a>) -> Arms<'a> {
        let row = |pattern: Pat, outcome: &str| Row {
            shape: Shape::of(&pattern, types),
            pattern,
            is_guarded: false,
            body: None,
            outcome: outcome.to_owned(),
        };
        Arms {
            types,
            rows: vec![
                row(pattern.clone(), "true"),
                row(syn::parse_quote!(_), "false"),
            ],
        }
    }

    /// The changes to one arm's pattern.
    pub fn changes(&self, index: usize) -> Vec<Change> {
        let mut changes = Vec::new();
        if self.rows.len() > MOST_ARMS {
            return changes;
        }
        for (number, (part, is_inner)) in parts(&self.rows[index].pattern).iter().enumerate() {
            changes.extend(self.widened(index, number, part).filter(|_| *is_inner));
            changes.extend(self.narrowed(index, number, part));
        }
        changes.extend(self.extended(index));
        changes
            .into_iter()
            .map(|change| change.wide(Width::Match))
            .collect()
    }

    /// Whether some value of this shape has another outcome than the arm's, in an arm after it.
    fn would_differ(&self, index: usize, shape: &Shape, own: &Shape) -> bool {
        let outcome = &self.rows[index].outcome;
        let mut taken: Vec<&Shape> = self.sure(0..index).chain([own]).collect();
        self.rows[index + 1..].iter().any(|row| {
            let differs = row.outcome != *outcome && !is_impossible(&row.outcome);
            let is_found = differs
                && shape
                    .and(&row.shape)
                    .is_some_and(|both| both.adds_to(taken.iter().copied()));
            taken.extend((!row.is_guarded).then_some(&row.shape));
            is_found
        })
    }

    fn sure(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = &Shape> {
        self.rows[range]
            .iter()
            .filter(|row| !row.is_guarded)
            .map(|row| &row.shape)
    }

    fn widened(&self, index: usize, number: usize, part: &Pat) -> Option<Change> {
        let row = &self.rows[index];
        if matches!(part, Pat::Wild(_) | Pat::Rest(_)) || !bound_names(part).is_empty() {
            return None;
        }
        let edited = replaced(&row.pattern, number, syn::parse_quote!(_));
        self.would_differ(index, &Shape::of(&edited, self.types), &row.shape)
            .then(|| {
                Change::replace(NAME, part, vec![new("_")])
                    .giving(edited)
                    .about(part, quote!())
                    .asking(Question::Part)
            })
    }

    fn narrowed(&self, index: usize, number: usize, part: &Pat) -> Vec<Change> {
        let Pat::Or(all) = part else {
            return Vec::new();
        };
        let (row, pairs) = (&self.rows[index], all.cases.pairs().collect::<Vec<_>>());
        if pairs.len() > MOST_ALTERNATIVES || pairs.len() < 2 {
            return Vec::new();
        }
        let without = |(at, case): (usize, &Pat)| {
            let mut rest = all.clone();
            rest.cases = all
                .cases
                .iter()
                .enumerate()
                .filter(|other| other.0 != at)
                .map(|other| other.1.clone())
                .collect();
            let edited = replaced(&row.pattern, number, Pat::Or(rest));
            let left = Shape::of(&edited, self.types);
            let others = self
                .sure(0..index)
                .chain(self.sure(index + 1..self.rows.len()));
            let change = if row.is_guarded || !row.shape.adds_to(others.chain([&left])) {
                let bar = pairs[at.saturating_sub(1)].punct().copied();
                let target = if at == 0 {
                    quote!(#case #bar)
                } else {
                    quote!(#bar #case)
                };
                self.would_differ(index, &row.shape, &left)
                    .then(|| Change::replace(NAME, target, vec![new("")]).giving(edited))?
            } else {
                self.redirected(index, case).filter(|_| number == 0)?
            };
            Some(change.about(case, quote!()).asking(Question::Alternative))
        };
        all.cases.iter().enumerate().filter_map(without).collect()
    }

    /// No other arm would take the alternative, so it gets an arm of its own with another's body.
    fn redirected(&self, index: usize, case: &Pat) -> Option<Change> {
        let own = &self.rows[index];
        let suits = |row: &&Row| {
            row.outcome != own.outcome && !is_impossible(&row.outcome) && !uses_bindings(row)
        };
        let body = self
            .rows
            .iter()
            .filter(suits)
            .min_by_key(|row| row.outcome.len())?
            .body
            .as_ref()?;
        let pieces = template(
            "#0 => #1, #2",
            &[kept(case), kept(body), kept(&own.pattern)],
        );
        Some(Change::replace(NAME, &own.pattern, pieces))
    }

    /// The variants that only the last arm takes are each added to the first arm that can have them.
    fn extended(&self, index: usize) -> Vec<Change> {
        let Some((last, named)) = self
            .rows
            .split_last()
            .filter(|(last, _)| matches!(last.shape, Shape::Any))
        else {
            return Vec::new();
        };
        let suits = |row: &Row| {
            !row.is_guarded && row.outcome != last.outcome && bound_names(&row.pattern).is_empty()
        };
        let pattern = &self.rows[index].pattern;
        let found = first_path(pattern).and_then(|path| Some((self.types.variant(&path)?.0, path)));
        let is_chosen =
            named.iter().position(suits) == Some(index) && !is_impossible(&last.outcome);
        let Some((of, path)) = found.filter(|_| is_chosen) else {
            return Vec::new();
        };
        let is_named = |name: &str| {
            named
                .iter()
                .any(|row| syntax::mentions(&row.pattern.to_token_stream(), &|word| word == name))
        };
        let added = |(name, case): (String, Piece)| {
            Change::replace(NAME, pattern, vec![kept(pattern), new(" | "), case])
                .asking(Question::Unnamed(name))
        };
        unnamed(of, &path, &is_named)
            .into_iter()
            .map(added)
            .collect()
    }
}

fn is_impossible(outcome: &str) -> bool {
    ["unreachable!", "panic!", "todo!", "unimplemented!"]
        .iter()
        .any(|name| outcome.trim_start_matches('{').starts_with(name))
}

fn uses_bindings(row: &Row) -> bool {
    let names = bound_names(&row.pattern);
    names.iter().any(|name| row.outcome.contains(name.as_str()))
}

/// The name and a pattern for each variant that is not named.
fn unnamed(of: &Enum, like: &Path, is_named: &dyn Fn(&str) -> bool) -> Vec<(String, Piece)> {
    let case = |variant: &Record| {
        let rest = match variant.fields.first() {
            None => "",
            Some(first) if first.name == "0" => "(..)",
            Some(_) => " { .. }",
        };
        // A lone name that is not imported would bind everything.
        let path = match &beside(like, &variant.name)[..] {
            [Piece::New(path)] if like.segments.len() > 1 => path.clone(),
            _ => format!("{}::{}", of.name, variant.name),
        };
        (path.clone(), new(path + rest))
    };
    if of.variants.len() > MOST_ARMS {
        return Vec::new();
    }
    let all: Vec<_> = of
        .variants
        .iter()
        .filter(|variant| !is_named(&variant.name))
        .map(case)
        .collect();
    // A lone variant that is left is the plain other outcome, which the condition's own mutants ask for.
    if of.is_partial || all.len() > MOST_UNNAMED || all.len() < 2 {
        Vec::new()
    } else {
        all
    }
}

fn first_path(pattern: &Pat) -> Option<Path> {
    match pattern {
        Pat::Or(all) => first_path(all.cases.first()?),
        Pat::Path(path) => Some(path.path.clone()),
        Pat::TupleStruct(tuple) => Some(tuple.path.clone()),
        Pat::Struct(record) => Some(record.path.clone()),
        Pat::Ident(name) if name.subpat.is_none() => Some(name.ident.clone().into()),
        _ => None,
    }
}

/// `role == Role::Admin` names one variant, as a pattern does.
pub fn comparison_changes(expr: &Expr, context: &Context<'_>) -> Vec<Change> {
    let Expr::Binary(binary) = expr else {
        return Vec::new();
    };
    let (Expr::Path(path), BinOp::Eq(_) | BinOp::Ne(_)) = (&*binary.right, binary.op) else {
        return Vec::new();
    };
    let Some((of, index)) = context.types.variant(&path.path) else {
        return Vec::new();
    };
    let text = if matches!(binary.op, BinOp::Eq(_)) {
        "matches!(#0, #1 | #2)"
    } else {
        "!matches!(#0, #1 | #2)"
    };
    let added = |(name, case): (String, Piece)| {
        let pieces = template(text, &[kept(&binary.left), kept(path), case]);
        Change::replace(NAME, expr, pieces)
            .about(&binary.left, quote!())
            .asking(Question::Unnamed(name))
    };
    let is_named = |name: &str| {
        name == of.variants[index].name
            || context.text.contains(&format!("=={}::{name}", of.name))
            || context.text.contains(&format!("!={}::{name}", of.name))
    };
    unnamed(of, &path.path, &is_named)
        .into_iter()
        .map(added)
        .collect()
}

/// An arm before `other =>`, which the `arm` family leaves.
pub fn arm_change(arms: &[Arm], index: usize) -> Option<Change> {
    let last = arms
        .last()
        .filter(|last| last.guard.is_none() && index + 1 < arms.len())?;
    let is_catch_all = matches!(&last.pat, Pat::Ident(name) if name.subpat.is_none())
        && !bound_names(&last.pat).is_empty();
    let fallback = Some(text(&last.body)).filter(|body| is_catch_all && !is_impossible(body))?;
    let change = Change {
        operator: NAME,
        ..super::arm::changes(&arms[index], &fallback)?
    };
    Some(
        change
            .about(&arms[index].pat, quote!())
            .asking(Question::Alternative),
    )
}

/// Visits a pattern and each one inside it, in order.
struct Parts<F>(F, bool);

impl<F: FnMut(&mut Pat, bool)> VisitMut for Parts<F> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let is_inner = self.1;
        (self.0)(pattern, is_inner);
        self.1 = matches!(
            pattern,
            Pat::Tuple(_) | Pat::TupleStruct(_) | Pat::Struct(_) | Pat::Slice(_)
        );
        visit_mut::visit_pat_mut(self, pattern);
        self.1 = is_inner;
    }
}

/// Each with whether it is a field of the one around it.
fn parts(pattern: &Pat) -> Vec<(Pat, bool)> {
    let mut all = Vec::new();
    Parts(
        |part: &mut Pat, is_inner| all.push((part.clone(), is_inner)),
        false,
    )
    .visit_pat_mut(&mut pattern.clone());
    all
}

fn replaced(pattern: &Pat, number: usize, by: Pat) -> Pat {
    let (mut edited, mut numbers) = (pattern.clone(), 0..);
    let replace = |part: &mut Pat, _| {
        if numbers.next() == Some(number) {
            *part = by.clone();
        }
    };
    Parts(replace, false).visit_pat_mut(&mut edited);
    edited
}
