//! Finds the mutant, function or macro that a compiler error points at.

use crate::build::listing::Listing;
use crate::model::text::Lines;
use crate::os::files;
use crate::source::outline::Definition;
use crate::source::{Source, Sources};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use mutest_protocol::listing::{Extent, HALT, Point, UNCHECKED};
use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, PathBuf};

/// Looks up the spans of errors in a round's listing and in the sources.
pub struct Locator<'a> {
    listing: &'a Listing,
    sources: &'a Sources,
    /// The root of the copy, from which the compiler's paths start.
    root: PathBuf,
    /// By key, each function's position in the listing.
    positions: HashMap<u64, usize>,
}

/// The mutant that an error names.
pub struct NamedMutant {
    /// Its function's position in the listing.
    pub function: usize,
    /// Its index among that function's mutants.
    pub index: usize,
}

/// The instrumented functions around a span: one, or one for each expansion of a template.
pub struct FunctionsAround {
    /// Their positions in the listing.
    pub functions: Vec<usize>,
    pub span: Extent,
}

/// A macro that has our attribute among its tokens.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct MarkedMacro<'a> {
    pub file: &'a str,
    pub name: &'a str,
}

impl<'a> Locator<'a> {
    pub fn new(listing: &'a Listing, sources: &'a Sources, root: PathBuf) -> Locator<'a> {
        let functions = listing.functions.iter().enumerate();
        let positions = functions.map(|(position, function)| (function.key, position));
        Locator {
            listing,
            sources,
            root,
            positions: positions.collect(),
        }
    }

    /// The first mutant whose wrapper macro one of these spans lies in.
    pub fn named_mutant(&self, spans: &[&DiagnosticSpan]) -> Option<NamedMutant> {
        let mut expansions = spans.iter().filter_map(|span| span.expansion.as_ref());
        expansions.find_map(|expansion| self.mutant_of_wrapper(&expansion.macro_decl_name))
    }

    /// Reads the name of a wrapper macro, which is `__mutest_mutant_KEY_VARIANT!`.
    fn mutant_of_wrapper(&self, name: &str) -> Option<NamedMutant> {
        let numbers = name.strip_prefix(UNCHECKED)?.trim_end_matches('!');
        let (key, variant) = numbers.split_once('_')?;
        let key = u64::from_str_radix(key, 16).ok()?;
        let variant: usize = variant.parse().ok()?;
        Some(NamedMutant {
            function: *self.positions.get(&key)?,
            index: variant.checked_sub(1)?,
        })
    }

    /// The innermost instrumented functions whose body, or else whose signature, holds the span.
    pub fn functions_around(&self, span: &DiagnosticSpan) -> Option<FunctionsAround> {
        let file = self.file_of(span)?;
        let span = extent_of(span);
        let mut positions = Vec::new();
        let mut bodies = Vec::new();
        for (position, function) in self.listing.functions.iter().enumerate() {
            if function.file == file && function.is_instrumented() {
                positions.push(position);
                bodies.extend(function.extent);
            }
        }

        let enclosing = bodies.iter().filter(|body| body.contains(span));
        let body = match enclosing.max_by_key(|body| body.start) {
            Some(&innermost) => innermost,
            None => self.body_after_signature(&file, span, &bodies)?,
        };
        positions.retain(|&position| self.listing.functions[position].extent == Some(body));
        Some(FunctionsAround {
            functions: positions,
            span,
        })
    }

    /// The next body after the span, if the two belong to one function.
    fn body_after_signature(&self, file: &str, span: Extent, bodies: &[Extent]) -> Option<Extent> {
        let later = bodies.iter().filter(|body| body.start >= span.start);
        let next = *later.min_by_key(|body| body.start)?;
        let source = self.sources.files.get(file)?;
        let owner_of_body = definition_at(source, next.start)?;
        let owner_of_span = definition_at(source, span.start)?;
        std::ptr::eq(owner_of_body, owner_of_span).then_some(next)
    }

    /// The macro around a span, if that has our attribute among its tokens.
    pub fn macro_around(&self, span: &DiagnosticSpan) -> Option<MarkedMacro<'a>> {
        let (file, source) = self.sources.files.get_key_value(&self.file_of(span)?)?;
        let offset = original_offset(source, extent_of(span).start);
        let definitions = source.outline.functions.iter();
        let mut around = definitions.filter(|definition| definition.range.contains(&offset));
        let name = around.find_map(|definition| {
            let mut marked = source.marked_macros();
            marked.find(|name| definition.name.ends_with(name))
        })?;
        Some(MarkedMacro { file, name })
    }

    /// The path of the span's file from the workspace root.
    pub fn file_of(&self, span: &DiagnosticSpan) -> Option<String> {
        let file = files::real(&self.root.join(&span.file_name)).ok()?;
        let root = files::real(&self.root).ok()?;
        let relative = file.strip_prefix(root).ok()?;
        Some(relative.to_str()?.replace(MAIN_SEPARATOR, "/"))
    }
}

/// Every span of an error, the most telling first: the primary ones, the others, and those of its
/// notes. Each is followed by the calls of the macros that it lies in.
pub fn spans_of(error: &Diagnostic) -> Vec<&DiagnosticSpan> {
    let primary = error.spans.iter().filter(|span| span.is_primary);
    let secondary = error.spans.iter().filter(|span| !span.is_primary);
    let in_notes = error.children.iter().flat_map(|note| &note.spans);

    let mut spans = Vec::new();
    for mut span in primary.chain(secondary).chain(in_notes) {
        spans.push(span);
        while let Some(expansion) = &span.expansion {
            span = &expansion.span;
            spans.push(span);
        }
    }
    spans
}

/// Whether these are the spans of the error that the macro adds to a build with unchecked mutants.
pub fn is_deliberate(spans: &[&DiagnosticSpan]) -> bool {
    let mut labels = spans.iter().filter_map(|span| span.label.as_ref());
    labels.any(|label| label.contains(HALT))
}

pub fn extent_of(span: &DiagnosticSpan) -> Extent {
    Extent {
        start: Point {
            line: span.line_start,
            column: span.column_start,
        },
        end: Point {
            line: span.line_end,
            column: span.column_end,
        },
    }
}

/// The function of the user's source around a point of the annotated text.
pub fn definition_at(source: &Source, point: Point) -> Option<&Definition> {
    let offset = original_offset(source, point);
    source.outline.function_at(&(offset..offset + 1))
}

/// The offset in the user's text of a point of the annotated text.
pub fn original_offset(source: &Source, point: Point) -> usize {
    let annotated = Lines::new(&source.annotated);
    source.original(annotated.offset_of_char(point.line, point.column))
}
