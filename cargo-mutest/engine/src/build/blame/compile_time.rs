//! Finds the `const fn`s that are called at compile time.
//!
//! An instrumented function cannot be `const`, so the macro drops the keyword. Where a caller needs
//! it, the compiler says "cannot call non-const function `Size::half`". If that caller is only a
//! `const fn` itself, it loses its keyword too (`const_callers`). Otherwise `half` runs at compile
//! time, and must stay as written.

use super::locate::{self, Locator};
use crate::build::history::History;
use crate::build::listing::Listing;
use crate::model::text::Lines;
use crate::source::const_fns::{self, TEMPLATE_NAME};
use crate::source::outline::{Definition, Outline};
use crate::source::{Sources, interface, syntax};
use cargo_metadata::diagnostic::Diagnostic;
use mutest_protocol::listing::{Extent, ListedFunction};
use mutest_protocol::plan::BuildState;
use std::path::Path;

const COMPLAINT: &str = "cannot call non-const ";
/// How such an error ends if the call stands in the body of a `const fn`.
const IN_CONST_FN: &str = "in constant functions";

/// Learns from the compiler's complaints about calls of functions that are no longer `const`.
pub struct ConstCalls<'a> {
    pub listing: &'a Listing,
    pub sources: &'a Sources,
    /// The user's own workspace root.
    pub root: &'a Path,
}

/// A place that an error points at.
struct Place {
    path: String,
    extent: Extent,
    /// The text of the file as the compiler has read it, but with every `const`.
    text: String,
    offset: usize,
}

/// How well a function's name fits a path that the compiler has printed, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
enum Fit {
    None,
    /// The function is written by a template, and so may have any name.
    Template,
    Name,
    TypeAndName,
}

pub fn is_complaint(error: &Diagnostic) -> bool {
    error.message.contains(COMPLAINT)
}

impl ConstCalls<'_> {
    /// Changes the history by one of a round's errors. Returns whether it has changed.
    pub fn learn_from_error(
        &self,
        error: &Diagnostic,
        locator: &Locator<'_>,
        history: &mut History,
    ) -> bool {
        let places = self.places_of(error, locator);
        if error.message.contains(IN_CONST_FN) {
            let known_callers = history.const_callers.count();
            let mut calls = places.iter();
            if calls.find_map(|place| self.excuse_caller(place, history)) == Some(true) {
                return history.const_callers.count() > known_callers;
            }
        }
        history.rests_on_bodies |= places.iter().any(Place::is_outside_interface);
        self.keep_const(&error.message, history)
    }

    /// Gives their `const` back to the functions that a compiler's output complains of. Returns
    /// whether any had lost it.
    pub fn keep_const(&self, output: &str, history: &mut History) -> bool {
        let mut has_learned = false;
        for complaint in output.split(COMPLAINT).skip(1) {
            if let Some(path) = complaint.split('`').nth(1) {
                has_learned |= self.keep_callee_const(&without_generics(path), history);
            }
        }
        has_learned
    }

    /// Gives their `const` back to the functions that fit this path best.
    fn keep_callee_const(&self, path: &str, history: &mut History) -> bool {
        let mut instrumented: Vec<&ListedFunction> = self.listing.functions.iter().collect();
        instrumented.retain(|function| function.is_const_fn && function.is_instrumented());
        let fit_of = |function: &ListedFunction| Fit::of(&self.qualified_name(function), path);

        // One round may have several errors about one function, so all callers are compared.
        let callers = history.const_callers.all();
        let fits_of_callers = callers.map(|caller| Fit::of(&caller.name, path));
        let fits = instrumented.iter().map(|function| fit_of(function));
        let best = fits.chain(fits_of_callers).max().unwrap_or(Fit::None);
        if best == Fit::None {
            return false;
        }

        let mut has_learned = false;
        for caller in history.const_callers.all() {
            if !caller.is_needed && Fit::of(&caller.name, path) == best {
                caller.is_needed = true;
                has_learned = true;
            }
        }
        for function in instrumented {
            if fit_of(function) == best {
                has_learned |= history.update(function, |_, _| BuildState::CompileTime);
            }
        }
        has_learned
    }

    /// Takes the `const` off the function around a call, unless that function runs at compile time.
    /// Returns whether it is now without one, or `None` if the place is in no `const fn`.
    fn excuse_caller(&self, place: &Place, history: &mut History) -> Option<bool> {
        let functions = const_fns::find(&place.text);
        let position = functions
            .iter()
            .rposition(|function| function.body.contains(&place.offset))?;
        if self.is_known_to_run_at_compile_time(place, history) {
            return Some(false);
        }
        let function = &functions[position];
        let outline = Outline::of(&place.text);
        let definition = outline.function_at(&function.body);
        let name = with_type(&function.name, definition);
        let caller = history.const_callers.add(&place.path, position, name);
        Some(!caller.is_needed)
    }

    fn is_known_to_run_at_compile_time(&self, place: &Place, history: &History) -> bool {
        self.listing.functions.iter().any(|function| {
            let holds_place = |body: Extent| body.contains(place.extent);
            function.file == place.path
                && function.extent.is_some_and(holds_place)
                && history.states(function).contains(&BuildState::CompileTime)
        })
    }

    /// The places in the workspace that an error points at, the most telling first.
    fn places_of(&self, error: &Diagnostic, locator: &Locator<'_>) -> Vec<Place> {
        let mut places = Vec::new();
        for span in locate::spans_of(error) {
            let Some(path) = locator.file_of(span) else {
                continue;
            };
            let text = match self.sources.annotated(&path) {
                Some(source) => source.annotated.clone(),
                None => syntax::read(&self.root.join(&path)).unwrap_or_default(),
            };
            places.push(Place {
                path,
                extent: locate::extent_of(span),
                offset: Lines::new(&text).offset_of_char(span.line_start, span.column_start),
                text,
            });
        }
        places
    }

    fn qualified_name(&self, function: &ListedFunction) -> String {
        let source = self.sources.files.get(&function.file);
        let definition = source
            .zip(function.extent)
            .and_then(|(source, body)| locate::definition_at(source, body.start));
        with_type(function.name.trim_start_matches("r#"), definition)
    }
}

impl Place {
    fn is_outside_interface(&self) -> bool {
        let parts = interface::private_parts(&self.text);
        parts.iter().any(|part| part.contains(&self.offset))
    }
}

impl Fit {
    fn of(name: &str, path: &str) -> Fit {
        let last_segment = path.rsplit("::").next();
        if name == TEMPLATE_NAME {
            Fit::Template
        } else if name.rsplit("::").next() != last_segment {
            Fit::None
        } else if format!("::{path}").ends_with(&format!("::{name}")) {
            Fit::TypeAndName
        } else {
            Fit::Name
        }
    }
}

/// A function's name with that of its type, such as `Size::half`, where its definition shows that.
fn with_type(name: &str, definition: Option<&Definition>) -> String {
    match definition {
        Some(definition) if definition.name.ends_with(&format!("::{name}")) => {
            definition.name.clone()
        }
        _ => name.to_owned(),
    }
}

/// Turns `Size::<u8>::half::<2>` into `Size::half`.
fn without_generics(path: &str) -> String {
    let mut depth = 0;
    let mut outside = String::new();
    for letter in path.chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ if depth == 0 => outside.push(letter),
            _ => {}
        }
    }
    let joined = outside.replace("::::", "::");
    joined.trim_end_matches(':').to_owned()
}
