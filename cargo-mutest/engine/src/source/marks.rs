//! Finds which parts of a file its markers opt in or skip, as far as the text shows without a build.

use super::syntax;
use crate::model::text::{Lines, Location};
use mutest_protocol::markers::{self, Marker};
use std::ops::Range;
use syn::Attribute;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// The marked code of one file.
pub struct Marks<'a> {
    lines: Lines<'a>,
    marked: Vec<MarkedCode>,
}

/// An item, a match arm or a statement, with one of its markers.
struct MarkedCode {
    range: Range<usize>,
    marker: Marker,
}

impl<'a> Marks<'a> {
    /// Reads the markers of a file. A file that does not parse has none.
    pub fn of(text: &'a str) -> Marks<'a> {
        let mut marks = Marks {
            lines: Lines::new(text),
            marked: Vec::new(),
        };
        // Both `mutate` and `mutants::skip` contain these letters.
        if text.contains("mut")
            && let Ok(file) = syntax::parse_file(text)
        {
            marks.visit_file(&file);
        }
        marks
    }

    /// The byte range of a location in the file.
    pub fn range(&self, location: Location) -> Range<usize> {
        self.lines.range(location)
    }

    /// Whether a `#[mutate]` stands on anything around this code.
    pub fn opts_in(&self, code: &Range<usize>) -> bool {
        self.around(code).any(|marker| *marker == Marker::OptIn)
    }

    /// Whether anything around this code is test code, or is skipped as a whole.
    pub fn leaves_out(&self, code: &Range<usize>) -> bool {
        self.around(code).any(|marker| *marker == Marker::Skip)
    }

    /// Whether anything around this code is test code, is skipped, or skips this operator family.
    pub fn skips(&self, code: &Range<usize>, operator: &str) -> bool {
        self.around(code).any(|marker| match marker {
            Marker::OptIn => false,
            Marker::Skip => true,
            Marker::SkipOperators(names) => names.iter().any(|name| name == operator),
        })
    }

    fn around(&self, code: &Range<usize>) -> impl Iterator<Item = &Marker> {
        // A place between two pieces of code belongs to neither.
        let is_at_edge = |range: &Range<usize>| {
            code.is_empty() && (code.start == range.start || code.end == range.end)
        };
        self.marked
            .iter()
            .filter(|marked| marked.range.start <= code.start && code.end <= marked.range.end)
            .filter(move |marked| !is_at_edge(&marked.range))
            .map(|marked| &marked.marker)
    }

    fn record(&mut self, node: &impl Spanned, attributes: &[Attribute]) {
        let mut found = Marker::all_of(attributes);
        if markers::leaves_out(attributes) {
            found.push(Marker::Skip);
        }
        for marker in found {
            let range = node.span().byte_range();
            self.marked.push(MarkedCode { range, marker });
        }
    }
}

/// Writes a `Visit` method that records the markers of a node, and then visits what it holds.
macro_rules! record_markers {
    ($method:ident, $node:ty) => {
        fn $method(&mut self, node: &'ast $node) {
            self.record(node, &node.attrs);
            visit::$method(self, node);
        }
    };
}

impl<'ast> Visit<'ast> for Marks<'_> {
    record_markers!(visit_item_fn, syn::ItemFn);
    record_markers!(visit_item_impl, syn::ItemImpl);
    record_markers!(visit_item_trait, syn::ItemTrait);
    record_markers!(visit_item_mod, syn::ItemMod);
    record_markers!(visit_item_struct, syn::ItemStruct);
    record_markers!(visit_item_enum, syn::ItemEnum);
    record_markers!(visit_item_const, syn::ItemConst);
    record_markers!(visit_item_static, syn::ItemStatic);
    record_markers!(visit_impl_item_fn, syn::ImplItemFn);
    record_markers!(visit_trait_item_fn, syn::TraitItemFn);
    record_markers!(visit_arm, syn::Arm);

    fn visit_stmt(&mut self, statement: &'ast syn::Stmt) {
        self.record(statement, &syntax::attributes_of_statement(statement));
        visit::visit_stmt(self, statement);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_covers_the_code_inside_its_item_and_no_other() {
        let text = "#[mutate] fn é() { #[mutate(skip(literal))] let a = 1; 2 } fn b() { 3 }";
        let marks = Marks::of(text);
        let range_of = |digit: char| {
            let start = text.find(digit).unwrap();
            start..start + 1
        };
        assert!(marks.opts_in(&range_of('2')));
        assert!(!marks.opts_in(&range_of('3')));
        assert!(marks.skips(&range_of('1'), "literal"));
        assert!(!marks.skips(&range_of('1'), "range"));
        assert!(!marks.skips(&range_of('2'), "literal"));
    }
}
