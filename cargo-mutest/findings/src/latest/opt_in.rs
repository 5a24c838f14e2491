//! Which parts of a file are opted in today, as far as its text tells without a build.

use mutest_engine::model::text::{Lines, Location};
use mutest_protocol::markers::{self, Marker};
use std::ops::Range;
use syn::Attribute;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// The marked items of one file, by their byte ranges.
pub struct Marks<'a> {
    lines: Lines<'a>,
    found: Vec<(Range<usize>, Marker)>,
}

impl<'a> Marks<'a> {
    pub fn of(text: &'a str) -> Marks<'a> {
        let mut marks = Marks {
            lines: Lines::new(text),
            found: Vec::new(),
        };
        if let Some(Ok(file)) = text.contains("mut").then(|| syn::parse_file(text)) {
            marks.visit_file(&file);
        }
        proc_macro2::extra::invalidate_current_thread_spans();
        marks
    }

    pub fn range(&self, location: Location) -> Range<usize> {
        self.lines.range(location)
    }

    fn around(&self, code: &Range<usize>) -> impl Iterator<Item = &Marker> {
        self.found
            .iter()
            .filter(|(item, _)| item.start <= code.start && code.end <= item.end)
            .map(|found| &found.1)
    }

    pub fn opts_in(&self, code: &Range<usize>) -> bool {
        self.around(code).any(|marker| *marker == Marker::OptIn)
    }

    pub fn skips(&self, code: &Range<usize>, operator: &str) -> bool {
        self.around(code).any(|marker| match marker {
            Marker::OptIn => false,
            Marker::Skip => true,
            Marker::SkipOperators(names) => names.iter().any(|name| name == operator),
        })
    }

    fn note(&mut self, item: &impl Spanned, attributes: &[Attribute]) {
        let metas = markers::unconditional(attributes);
        let own = metas.iter().filter_map(|meta| Marker::of(meta)?.ok());
        for marker in own.chain(markers::leaves_out(attributes).then_some(Marker::Skip)) {
            let offset =
                |at: proc_macro2::LineColumn| self.lines.offset_of_char(at.line, at.column + 1);
            self.found.push((
                offset(item.span().start())..offset(item.span().end()),
                marker,
            ));
        }
    }
}

macro_rules! noting {
    ($($method:ident: $node:ident),*) => {$(
        fn $method(&mut self, node: &'ast syn::$node) {
            self.note(node, &node.attrs);
            visit::$method(self, node);
        }
    )*};
}

impl<'ast> Visit<'ast> for Marks<'_> {
    noting!(
        visit_item_fn: ItemFn, visit_item_impl: ItemImpl, visit_item_trait: ItemTrait, visit_item_mod: ItemMod,
        visit_item_const: ItemConst, visit_item_static: ItemStatic, visit_impl_item_fn: ImplItemFn,
        visit_trait_item_fn: TraitItemFn, visit_arm: Arm, visit_local: Local
    );
}
