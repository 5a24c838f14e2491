//! Lists the patterns inside a pattern, and replaces one of them.

use syn::visit_mut::{self, VisitMut};
use syn::Pat;

/// A pattern, or one of those inside it.
pub struct Part {
    pub pattern: Pat,
    /// Its position in the order of the source. The whole pattern is 0.
    number: usize,
    /// It is a field or an element of the pattern right around it.
    pub is_field: bool,
}

impl Part {
    /// The whole pattern, and then each pattern inside it.
    pub fn all_of(whole: &Pat) -> Vec<Part> {
        let mut collector = Collector {
            parts: Vec::new(),
            in_fields: false,
        };
        collector.visit_pat_mut(&mut whole.clone());
        collector.parts
    }

    pub fn is_whole(&self) -> bool {
        self.number == 0
    }

    /// The whole pattern, with the replacement where this part is.
    pub fn replaced_in(&self, whole: &Pat, replacement: Pat) -> Pat {
        let mut edited = whole.clone();
        let mut replacer = Replacer {
            parts_to_skip: self.number,
            replacement: Some(replacement),
        };
        replacer.visit_pat_mut(&mut edited);
        edited
    }
}

struct Collector {
    parts: Vec<Part>,
    /// The pattern whose parts are being visited has fields or elements.
    in_fields: bool,
}

impl VisitMut for Collector {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let is_field = self.in_fields;
        self.parts.push(Part {
            pattern: pattern.clone(),
            number: self.parts.len(),
            is_field,
        });
        self.in_fields = matches!(
            pattern,
            Pat::Tuple(_) | Pat::TupleStruct(_) | Pat::Struct(_) | Pat::Slice(_)
        );
        visit_mut::visit_pat_mut(self, pattern);
        self.in_fields = is_field;
    }
}

struct Replacer {
    parts_to_skip: usize,
    /// It is `None` once it has been put in its place.
    replacement: Option<Pat>,
}

impl VisitMut for Replacer {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if self.parts_to_skip > 0 {
            self.parts_to_skip -= 1;
            visit_mut::visit_pat_mut(self, pattern);
        } else if let Some(replacement) = self.replacement.take() {
            *pattern = replacement;
        }
    }
}
