//! Holds what is special about the walk through the value of a constant: its tables, and the
//! mutants that only the family `constant` makes.

use super::nodes::Written;
use super::Walker;
use crate::instrument::change::{Change, Width};
use crate::instrument::syntax;
use crate::instrument::unit::Form;
use mutest_protocol::operators::{self, CONSTANT};
use mutest_protocol::question::Question;
use quote::{quote, ToTokens};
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

        let bare_rows = self.rows_without_mutants(&written, first_mutant);
        if bare_rows.is_empty() || written.len() < 2 || self.has_fixed_length(&written) {
            return;
        }
        let node = self.reserve();
        let hole = self.fill(node, Form::Fixed, &*rows);
        *rows = Rows::from_iter([Expr::Verbatim(hole)]);
        for index in bare_rows {
            let row = Written::of(&written[index]);
            self.propose(node, vec![deletion(&written, index)], &row, None);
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

    /// Whether the rows are those of the whole value, whose type then says how many there are.
    fn has_fixed_length(&self, rows: &Rows) -> bool {
        self.text == syntax::text(quote!([#rows]))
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

/// The change that deletes one row, with its comma.
fn deletion(rows: &Rows, index: usize) -> Change {
    let target = rows.pairs().nth(index);
    let numbered = rows.iter().enumerate();
    let others = numbered.filter_map(|(other, row)| (other != index).then_some(row));
    let mut change = Change::replace_with_text(CONSTANT, target, "")
        .giving(quote!(#(#others),*))
        .wide(Width::Body)
        .asking(Question::Value);
    // The id must not follow from the other rows.
    change.id_text = Some(String::new());
    change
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
