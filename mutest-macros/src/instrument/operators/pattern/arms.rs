//! Changes the pattern of one arm, where the other arms show that some value would then have
//! another outcome.

use super::coverage::Shape;
use super::parts::Part;
use super::unnamed::unnamed_variants;
use super::{panics, MOST_ARMS, NAME};
use crate::instrument::change::{kept, new, Change, Width};
use crate::instrument::operators::edit::template;
use crate::instrument::syntax::{mentions, text};
use crate::instrument::types::{bound_names, Types};
use mutest_protocol::question::Question;
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use syn::{Arm, Expr, Pat, PatOr, Path};

/// A pattern with more alternatives than this is a table of data.
const MOST_ALTERNATIVES: usize = 8;

/// The arms of a `match`. A lone pattern counts as two arms: itself, and a `_` for what it misses.
pub struct Arms<'a> {
    types: &'a Types<'a>,
    rows: Vec<Row>,
}

/// One arm.
struct Row {
    pattern: Pat,
    shape: Shape,
    is_guarded: bool,
    /// A lone pattern has no body.
    body: Option<Expr>,
    /// The text of the body. Two arms with the same outcome give the same.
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
        let rows = arms.iter().map(row).collect();
        Arms { types, rows }
    }

    /// The arms for the pattern of a `matches!`, an `if let` or the like, which has the index 0.
    pub fn of_test(pattern: &Pat, types: &'a Types<'a>) -> Arms<'a> {
        let row = |pattern: Pat, outcome: &str| Row {
            shape: Shape::of(&pattern, types),
            pattern,
            is_guarded: false,
            body: None,
            outcome: outcome.to_owned(),
        };
        let rows = vec![
            row(pattern.clone(), "true"),
            row(syn::parse_quote!(_), "false"),
        ];
        Arms { types, rows }
    }

    /// The changes to the pattern of the arm with this index.
    pub fn changes(&self, index: usize) -> Vec<Change> {
        if self.rows.len() > MOST_ARMS {
            return Vec::new();
        }
        let mut changes = Vec::new();
        for part in Part::all_of(&self.rows[index].pattern) {
            changes.extend(self.widen(index, &part));
            changes.extend(self.drop_alternatives(index, &part));
        }
        changes.extend(self.add_unnamed_variants(index));
        let copy_match = |change: Change| change.wide(Width::Match);
        changes.into_iter().map(copy_match).collect()
    }

    /// Whether the arm with this index is a special case of a later one that binds a variable, as
    /// `Some(0)` is of `Some(count)`.
    pub fn is_special_case(&self, index: usize) -> bool {
        let own = &self.rows[index];
        if own.is_guarded || self.rows.len() > MOST_ARMS || panics(&own.outcome) {
            return false;
        }
        self.rows[index + 1..].iter().any(|later| {
            let binds = !later.is_guarded && !bound_names(&later.pattern).is_empty();
            binds && later.differs_from(own) && !own.shape.adds_to(&[&later.shape])
        })
    }

    /// Replaces a field that binds nothing by `_`.
    fn widen(&self, index: usize, part: &Part) -> Option<Change> {
        let row = &self.rows[index];
        let matches_anything = matches!(part.pattern, Pat::Wild(_) | Pat::Rest(_));
        if !part.is_field || matches_anything || !bound_names(&part.pattern).is_empty() {
            return None;
        }
        let edited = part.replaced_in(&row.pattern, syn::parse_quote!(_));
        if !self.difference_shows(index, &Shape::of(&edited, self.types), &row.shape) {
            return None;
        }
        let change = Change::replace_with_text(NAME, &part.pattern, "_").giving(edited);
        Some(change.about(&part.pattern).asking(Question::Part))
    }

    /// Drops each alternative of an `a | b` in turn.
    fn drop_alternatives(&self, index: usize, part: &Part) -> Vec<Change> {
        let Pat::Or(alternatives) = &part.pattern else {
            return Vec::new();
        };
        if !(2..=MOST_ALTERNATIVES).contains(&alternatives.cases.len()) {
            return Vec::new();
        }
        let row = &self.rows[index];
        let mut changes = Vec::new();
        for (position, alternative) in alternatives.cases.iter().enumerate() {
            let edited = part.replaced_in(&row.pattern, without(alternatives, position));
            let narrower = Shape::of(&edited, self.types);
            let change = if self.stays_exhaustive(index, &narrower) {
                if !self.difference_shows(index, &row.shape, &narrower) {
                    continue;
                }
                Change::replace_with_text(NAME, with_bar(alternatives, position), "").giving(edited)
            } else {
                match self.another_body(row) {
                    // No other arm would take the alternative, so it gets an arm of its own.
                    Some(body) if part.is_whole() => {
                        let parts = [kept(alternative), kept(body), kept(&row.pattern)];
                        Change::replace(NAME, &row.pattern, template("#0 => #1, #2", &parts))
                    }
                    _ => continue,
                }
            };
            changes.push(change.about(alternative).asking(Question::Alternative));
        }
        changes
    }

    /// Whether every value still has an arm, when this arm takes only the narrower shape.
    fn stays_exhaustive(&self, index: usize, narrower: &Shape) -> bool {
        let row = &self.rows[index];
        if row.is_guarded {
            return true;
        }
        let mut others = unguarded_shapes(&self.rows[..index]);
        others.extend(unguarded_shapes(&self.rows[index + 1..]));
        others.push(narrower);
        !row.shape.adds_to(&others)
    }

    /// The shortest body that has another outcome than this arm's, and can stand in any arm.
    fn another_body(&self, own: &Row) -> Option<&Expr> {
        let candidates = self
            .rows
            .iter()
            .filter(|row| row.differs_from(own) && !row.uses_its_bindings());
        candidates
            .min_by_key(|row| row.outcome.len())?
            .body
            .as_ref()
    }

    /// Whether it matters which of the two shapes this arm has. It does if some value that only the
    /// wider one matches would otherwise go to a later arm with another outcome.
    fn difference_shows(&self, index: usize, wider: &Shape, narrower: &Shape) -> bool {
        let own = &self.rows[index];
        let mut taken = unguarded_shapes(&self.rows[..index]);
        taken.push(narrower);
        for later in &self.rows[index + 1..] {
            if later.differs_from(own) {
                let contested = wider.intersection(&later.shape);
                if contested.is_some_and(|values| values.adds_to(&taken)) {
                    return true;
                }
            }
            if !later.is_guarded {
                taken.push(&later.shape);
            }
        }
        false
    }

    /// Adds each variant that only the final `_` takes, if this is the first arm that can have it.
    fn add_unnamed_variants(&self, index: usize) -> Vec<Change> {
        let Some((last, earlier)) = self.rows.split_last() else {
            return Vec::new();
        };
        if !matches!(last.shape, Shape::Any) || panics(&last.outcome) {
            return Vec::new();
        }
        let can_have_more = |row: &Row| {
            !row.is_guarded && row.outcome != last.outcome && bound_names(&row.pattern).is_empty()
        };
        if earlier.iter().position(can_have_more) != Some(index) {
            return Vec::new();
        }
        let pattern = &self.rows[index].pattern;
        let Some(path) = first_path(pattern) else {
            return Vec::new();
        };
        let Some(variant) = self.types.variant(&path) else {
            return Vec::new();
        };
        let is_named = |name: &str| earlier.iter().any(|row| row.names(name));
        let mut changes = Vec::new();
        for unnamed in unnamed_variants(variant.owner, &path, &is_named) {
            let pieces = vec![kept(pattern), new(" | "), new(unnamed.pattern)];
            let change = Change::replace(NAME, pattern, pieces);
            changes.push(change.asking(Question::Unnamed(unnamed.path)));
        }
        changes
    }
}

impl Row {
    /// Whether this arm gives something else than the other, and is meant to be taken.
    fn differs_from(&self, other: &Row) -> bool {
        self.outcome != other.outcome && !panics(&self.outcome)
    }

    fn uses_its_bindings(&self) -> bool {
        let names = bound_names(&self.pattern);
        names.iter().any(|name| self.outcome.contains(name))
    }

    fn names(&self, variant: &str) -> bool {
        mentions(&self.pattern.to_token_stream(), &|word| word == variant)
    }
}

/// The shapes of the arms that are sure to take what they match.
fn unguarded_shapes(rows: &[Row]) -> Vec<&Shape> {
    let unguarded = rows.iter().filter(|row| !row.is_guarded);
    unguarded.map(|row| &row.shape).collect()
}

fn without(alternatives: &PatOr, position: usize) -> Pat {
    let mut cases: Vec<Pat> = alternatives.cases.iter().cloned().collect();
    cases.remove(position);
    let mut rest = alternatives.clone();
    rest.cases = cases.into_iter().collect();
    Pat::Or(rest)
}

/// An alternative with the `|` before it, or for the first one the `|` after it.
fn with_bar(alternatives: &PatOr, position: usize) -> TokenStream {
    let alternative = &alternatives.cases[position];
    let pair = alternatives.cases.pairs().nth(position.saturating_sub(1));
    let bar = pair.and_then(|pair| pair.punct().copied());
    if position == 0 {
        quote!(#alternative #bar)
    } else {
        quote!(#bar #alternative)
    }
}

/// The path with which the pattern, or its first alternative, begins.
fn first_path(pattern: &Pat) -> Option<Path> {
    match pattern {
        Pat::Or(alternatives) => first_path(alternatives.cases.first()?),
        Pat::Path(name) => Some(name.path.clone()),
        Pat::TupleStruct(tuple) => Some(tuple.path.clone()),
        Pat::Struct(record) => Some(record.path.clone()),
        Pat::Ident(name) if name.subpat.is_none() => Some(name.ident.clone().into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn each_alternative_is_dropped() {
        let source = "fn f() -> bool { matches!(n, 1 | 2) }";
        assert_eq!(edits(NAME, source), ["1 | 2 =>  2", "1 | 2 => 1 "]);
    }

    #[test]
    fn an_alternative_that_no_other_arm_takes_gets_another_body() {
        let source = "enum E { A, B, C } fn f() -> u8 { match e { A | B => 1, C => 2 } }";
        assert_eq!(
            edits(NAME, source),
            ["A | B => A => 2, A | B", "A | B => B => 2, A | B"]
        );
    }

    #[test]
    fn each_field_is_widened() {
        let source = "fn f() -> bool { matches!(pair, (1, true)) }";
        assert_eq!(
            edits(NAME, source),
            ["(1, true) => (_, true)", "(1, true) => (1, _)"]
        );
    }

    #[test]
    fn each_unnamed_variant_is_added() {
        let source = "enum E { A, B(u8), C { n: u8 } } fn f() -> bool { matches!(e, E::A) }";
        assert_eq!(
            edits(NAME, source),
            ["E::A => E::A | E::B(..)", "E::A => E::A | E::C { .. }"]
        );
    }

    #[test]
    fn a_change_that_leads_to_the_same_outcome_is_left_out() {
        let source = "fn f() -> u8 { match pair { (1 | 2, true) => a, _ => a } }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f() -> u8 { match a { Some(true) => b, Some(_) => b, None => c } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
