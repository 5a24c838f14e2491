//! Holds what is special about the walk through the value of a constant: its tables, and the
//! mutants that only the family `constant` makes.

use super::nodes::Written;
use super::Walker;
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax;
use crate::instrument::unit::{Form, Row};
use mutest_protocol::operators::{self, CONSTANT};
use mutest_protocol::question::Question;
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use std::collections::HashMap;
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

/// A longer array of constants is a table of data, whose entries would drown the other mutants of
/// a function.
const LONGEST_SHORT_TABLE: usize = 16;

/// A longer table is left as written even in a constant. It is probably generated, as a table of
/// checksums is, and each of its mutants would need a copy of it.
const LONGEST_TABLE_IN_CONSTANT: usize = 200;

/// The same for a table of bare numbers or characters, which is probably indexed by a byte. Most of
/// its entries are filler, so their mutants would decide the score and reveal nothing.
const LONGEST_TABLE_OF_SCALARS: usize = 32;

pub(super) type Rows = Punctuated<Expr, Token![,]>;

/// How the rows of a table make up the value that they are in.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// The value is `[rows]`, and so its type says how many there are.
    WholeArray,
    /// The value is `&[rows]`.
    WholeSlice,
    Other,
}

fn is_long(rows: &Rows) -> bool {
    rows.len() > LONGEST_SHORT_TABLE && rows.iter().all(syntax::looks_constant)
}

/// Whether a row is one literal other than a string, such as `7`, `-1` or `b'a'`.
fn is_scalar(row: &Expr) -> bool {
    match row {
        Expr::Lit(literal) => !matches!(literal.lit, syn::Lit::Str(_)),
        Expr::Unary(negation) => is_scalar(&negation.expr),
        _ => false,
    }
}

impl Walker<'_> {
    /// Whether an array with these elements is left as written.
    pub(super) fn is_ignored_table(&self, rows: &Rows) -> bool {
        let longest = if rows.iter().all(is_scalar) {
            LONGEST_TABLE_OF_SCALARS
        } else {
            LONGEST_TABLE_IN_CONSTANT
        };
        is_long(rows) && (!self.is_in_constant || rows.len() > longest)
    }

    /// Runs `visit` on the elements of an array or a `vec!`. In a constant they are the rows of a
    /// table, and a row in which nothing else can change is deleted.
    pub(super) fn table(&mut self, rows: &mut Rows, visit: impl FnOnce(&mut Self, &mut Rows)) {
        if !self.is_in_constant {
            visit(self, rows);
            return;
        }
        let written = rows.clone();
        let first_mutant = self.unit.mutants.len();
        self.inside(
            |around| around.in_long_table |= is_long(&written),
            |this| visit(this, rows),
        );

        let shape = self.shape_of(&written);
        if shape == Shape::WholeSlice {
            self.assign_rows(rows, first_mutant);
        }

        let bare_rows = self.rows_without_mutants(&written, first_mutant);
        if bare_rows.is_empty() || written.len() < 2 || shape == Shape::WholeArray {
            return;
        }
        let node = self.reserve();
        let hole = self.fill(node, Form::Fixed, &*rows);
        *rows = Rows::from_iter([Expr::Verbatim(hole)]);
        let entries = Entries::of(&written);
        for index in bare_rows {
            let row = Written::of(&written[index]);
            let earlier_mutants = self.unit.mutants.len();
            self.propose(node, vec![entries.deletion(index)], &row, None);
            let deletion = self.unit.mutants.get_mut(earlier_mutants);
            if let Some(deletion) = deletion.filter(|_| shape == Shape::WholeSlice) {
                let tokens = TokenStream::new();
                deletion.row = Some(Row { index, tokens });
            }
        }
    }

    /// Tells each mutant from `first_mutant` on which of these walked rows it changes.
    fn assign_rows(&mut self, rows: &Rows, first_mutant: usize) {
        if first_mutant == self.unit.mutants.len() {
            return;
        }
        let mut by_node = HashMap::new();
        for (index, row) in rows.iter().enumerate() {
            let tokens = row.to_token_stream();
            for node in self.unit.nodes_in(tokens.clone()) {
                let tokens = tokens.clone();
                by_node.insert(node, Row { index, tokens });
            }
        }
        for mutant in &mut self.unit.mutants[first_mutant..] {
            mutant.row = by_node.get(&mutant.node).cloned();
        }
    }

    /// The indices of the rows that hold none of the mutants from `first_mutant` on.
    fn rows_without_mutants(&self, rows: &Rows, first_mutant: usize) -> Vec<usize> {
        let mutants = &self.unit.mutants[first_mutant..];
        let is_bare = |index: &usize| {
            let row = self.locate(&rows[*index].to_token_stream());
            row.is_some_and(|row| !mutants.iter().any(|mutant| row.contains(mutant.extent)))
        };
        (0..rows.len()).filter(is_bare).collect()
    }

    fn shape_of(&self, rows: &Rows) -> Shape {
        let array = syntax::text(quote!([#rows]));
        // A `cfg` on one row would change the index of each later one.
        let may_have_attributes = array.contains("#[");
        if self.text == array {
            Shape::WholeArray
        } else if self.text.strip_prefix('&') == Some(&array) && !may_have_attributes {
            Shape::WholeSlice
        } else {
            Shape::Other
        }
    }

    /// The change under the name of the family that it belongs to here, or `None` if it is not made.
    ///
    /// Release `7e9e38b` made no mutant in a long table, and no speculative one at compile time.
    /// Those that are made there now must not appear under its names.
    pub(super) fn in_its_family(&self, mut change: Change, node: usize) -> Option<Change> {
        let is_skipped = |family: &str| {
            let mut skipped = self.around.skipped_operators.iter();
            skipped.any(|name| name == family)
        };
        if is_skipped(change.operator) || (self.is_in_constant && is_skipped(CONSTANT)) {
            return None;
        }
        let in_long_table = self.around.in_long_table;
        let is_new = in_long_table || (self.unit.is_constant && change.is_speculative());
        if !is_new || !operators::is_early_family(change.operator) {
            return Some(change);
        }
        // Of the speculative families, only this one asks something new about a fixed value.
        if change.is_speculative() && change.operator != "variant" {
            return None;
        }
        // One mutant for each entry of a long table shows whether a test checks that entry.
        let last = self.unit.mutants.last();
        if in_long_table && last.is_some_and(|last| last.node == node) {
            return None;
        }
        change.operator = CONSTANT;
        Some(change)
    }
}

/// The tokens of a table's rows, each with its comma. Every deletion repeats nearly all of them,
/// and joining two streams is far quicker than printing each row again.
struct Entries {
    each: Vec<TokenStream>,
    /// For each row, all the rows before it.
    before: Vec<TokenStream>,
    /// For each row, all the rows after it.
    after: Vec<TokenStream>,
}

impl Entries {
    fn of(rows: &Rows) -> Entries {
        let each: Vec<TokenStream> = rows.pairs().map(ToTokens::into_token_stream).collect();
        let mut before = vec![TokenStream::new(); each.len()];
        let mut after = before.clone();
        for index in 1..each.len() {
            before[index] = joined(&before[index - 1], &each[index - 1]);
        }
        for index in (1..each.len()).rev() {
            after[index - 1] = joined(&each[index], &after[index]);
        }
        Entries {
            each,
            before,
            after,
        }
    }

    /// The change that deletes one row, with its comma.
    fn deletion(&self, index: usize) -> Change {
        let mut change = Change::replace_with_text(CONSTANT, &self.each[index], "")
            .giving(joined(&self.before[index], &self.after[index]))
            .wide(Width::Body)
            .asking(Question::Value);
        // The id must not follow from the other rows.
        change.id_text = Some(String::new());
        change
    }
}

fn joined(first: &TokenStream, second: &TokenStream) -> TokenStream {
    TokenStream::from_iter([first.clone(), second.clone()])
}

#[cfg(test)]
mod tests {
    use crate::instrument::harness::{edits, mutants};

    #[test]
    fn a_long_table_has_one_mutant_for_each_entry_and_only_in_a_constant() {
        let rows = "7, ".repeat(17);
        let constant = format!("const T: [u8; 17] = [{rows}];");
        assert_eq!(edits("constant", &constant), ["7 => 8"; 17]);
        assert!(edits("literal", &constant).is_empty());

        let lazy = format!("static T: Lazy<Vec<u8>> = Lazy::new(|| vec![{rows}]);");
        assert_eq!(edits("constant", &lazy), ["7 => 8"; 17]);
        assert!(edits("literal", &lazy).is_empty());

        assert!(edits("constant", &format!("fn f() {{ g([{rows}]); }}")).is_empty());
        let generated = format!("const T: &[u8] = &[{}];", "7, ".repeat(256));
        assert!(edits("constant", &generated).is_empty());
    }

    #[test]
    fn a_table_of_bare_numbers_is_left_sooner_than_one_of_records() {
        let table = |row: &str, count| format!("const T: &[Row] = &[{}];", row.repeat(count));
        assert!(!edits("constant", &table("-1, ", 32)).is_empty());
        assert!(edits("constant", &table("-1, ", 33)).is_empty());
        assert!(!edits("constant", &table("(\"DE\", 19), ", 33)).is_empty());
        assert!(edits("constant", &table("(\"DE\", 19), ", 201)).is_empty());
    }

    #[test]
    fn a_row_with_no_other_mutant_is_deleted_unless_the_length_is_fixed() {
        let deleted = mutants("constant", "const T: &[char] = &['a', 'b'];");
        let originals: Vec<&str> = deleted.iter().map(|row| row.original.as_str()).collect();
        assert_eq!(originals, ["'a',", "'b'"]);
        assert!(edits("constant", "const T: [char; 2] = ['a', 'b'];").is_empty());
    }

    #[test]
    fn a_variant_in_a_constant_belongs_to_the_family_constant() {
        let source = "enum Role { Guest, Admin } const USUAL: Role = Role::Guest;";
        assert_eq!(edits("constant", source), ["Role::Guest => Role::Admin"]);
        assert!(edits("variant", source).is_empty());
    }
}
