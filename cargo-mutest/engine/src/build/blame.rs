//! Lays each compiler error at the door of a mutant, a function, or no one.

#[cfg(test)]
mod tests;

use super::history::History;
use super::listing::Listing;
use crate::model::text::Lines;
use crate::source::Sources;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use mutest_protocol::listing::{Extent, HALT, ListedFunction, Point, UNCHECKED};
use mutest_protocol::plan::BuildState;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

/// A missing operator, trait or method is missing wherever the edit is made.
const SURE: [&str; 5] = ["E0277", "E0368", "E0369", "E0599", "E0600"];
/// A copy of a body repeats the items inside it, which the plain edit would not.
const FROM_COPYING: [&str; 3] = ["E0119", "E0428", "E0592"];

/// By the function's place in the listing.
#[derive(Default)]
pub struct Blame<'a> {
    /// The errors that name a mutant, by its index.
    named: BTreeMap<usize, BTreeMap<usize, Vec<&'a Diagnostic>>>,
    /// The errors that only lie in a function.
    unnamed: BTreeMap<usize, Vec<(Extent, &'a Diagnostic)>>,
    /// The functions whose loss of `const` broke a caller.
    compile_time: Vec<usize>,
    /// The file and name of each macro with our attribute among its tokens, for errors that lie in no function:
    /// first those that such an error points into, and then all.
    macros: [BTreeSet<(&'a str, &'a str)>; 2],
    /// The compiler got as far as checking types.
    has_halted: bool,
}

/// What came of a round.
#[derive(Default)]
pub struct Lesson {
    pub has_learned: bool,
    /// A function has run out of forms to try, which is also what a fault in the user's code does.
    pub is_doubtful: bool,
}

impl<'a> Blame<'a> {
    pub fn new(
        errors: &'a [Diagnostic],
        listing: &Listing,
        sources: &'a Sources,
        root: &Path,
    ) -> Blame<'a> {
        let places: HashMap<u64, usize> =
            listing.functions.iter().map(|f| f.key).zip(0..).collect();
        let mut blame = Blame::default();
        for error in errors {
            let (primary, others): (Vec<_>, Vec<_>) =
                error.spans.iter().partition(|span| span.is_primary);
            let children = error.children.iter().flat_map(|child| &child.spans);
            let spans: Vec<&DiagnosticSpan> = primary
                .into_iter()
                .chain(others)
                .chain(children)
                .flat_map(chain)
                .collect();
            let mut macros = spans
                .iter()
                .filter_map(|span| Some(span.expansion.as_ref()?.macro_decl_name.as_str()));
            if spans.iter().any(|span| {
                span.label
                    .as_ref()
                    .is_some_and(|label| label.contains(HALT))
            }) {
                blame.has_halted = true;
                continue;
            }
            let mutant = macros.find_map(|name| {
                let (key, variant) = name
                    .strip_prefix(UNCHECKED)?
                    .trim_end_matches('!')
                    .split_once('_')?;
                Some((
                    *places.get(&u64::from_str_radix(key, 16).ok()?)?,
                    variant.parse::<usize>().ok()?.checked_sub(1)?,
                ))
            });
            let callees = needed_at_compile_time(&error.message, listing, sources);
            if !callees.is_empty() {
                blame.compile_time.extend(callees);
            } else if let Some((function, index)) = mutant {
                blame
                    .named
                    .entry(function)
                    .or_default()
                    .entry(index)
                    .or_default()
                    .push(error);
            } else if let Some((functions, at)) = spans
                .iter()
                .find_map(|span| around(span, listing, sources, root))
            {
                functions.into_iter().for_each(|function| {
                    blame.unnamed.entry(function).or_default().push((at, error))
                });
            } else {
                blame.macros[0].extend(
                    spans
                        .iter()
                        .filter_map(|span| marked_macro(span, sources, root)),
                );
                let all = sources
                    .files
                    .iter()
                    .flat_map(|(path, it)| it.marked_macros().map(move |name| (&**path, name)));
                blame.macros[1].extend(all);
            }
        }
        blame
    }

    /// `strikes` counts, by key, the rounds in which a function had errors that named no mutant.
    pub fn apply(
        &self,
        has_built: bool,
        listing: &Listing,
        history: &mut History,
        strikes: &mut HashMap<u64, u32>,
    ) -> Lesson {
        let mut lesson = Lesson::default();
        for (place, function) in listing.functions.iter().enumerate() {
            let switches: HashMap<usize, _> = function
                .switches()
                .map(|built| (built.index, built.switch))
                .collect();
            let named = self.named.get(&place);
            lesson.has_learned |= if self.compile_time.contains(&place) {
                keep_const(function, history)
            } else if let (Some(errors), None) = (self.unnamed.get(&place), named) {
                withdraw_guesses(function, errors, history) || {
                    let strikes = strikes.entry(function.key).or_default();
                    *strikes += 1;
                    lesson.is_doubtful |= *strikes > 2;
                    step_down(function, errors, *strikes, history)
                }
            } else {
                history.update(function, |index, old| {
                    match (switches.get(&index), named.and_then(|n| n.get(&index))) {
                        (Some(_), Some(_)) if function.mutants[index].question.is_some() => {
                            BuildState::Invalid
                        }
                        (Some(switch), Some(errors)) => {
                            withdraw(function, switch.anchor == 0, errors)
                        }
                        (Some(_), None) if self.has_halted || has_built => old.compiled(),
                        _ => old,
                    }
                })
            };
        }
        let mut unmark = |macros: &BTreeSet<(&str, &str)>| {
            macros
                .iter()
                .filter(|(path, name)| history.unmark(path, name))
                .count()
                > 0
        };
        lesson.has_learned |=
            unmark(&self.macros[0]) || (!lesson.has_learned && unmark(&self.macros[1]));
        lesson
    }
}

fn withdraw(function: &ListedFunction, is_copy: bool, errors: &[&Diagnostic]) -> BuildState {
    let codes = || {
        errors
            .iter()
            .map(|error| error.code.as_ref().map_or("", |code| code.code.as_str()))
    };
    let is_ours =
        |code: &str| FROM_COPYING.contains(&code) || (function.is_opaque && code == "E0308");
    match is_copy {
        true if codes().all(is_ours)
            || errors
                .iter()
                .any(|error| error.message.contains("__mutest")) =>
        {
            BuildState::Unswitchable
        }
        true => BuildState::Invalid,
        false if codes().all(|code| SURE.contains(&code)) => BuildState::Invalid,
        // A copy of the whole body is the plain edit, so its errors settle the matter.
        false => BuildState::CopyUnchecked,
    }
}

/// A type error hides those of the borrow checker until its function's mutants are no longer named. A guess is not
/// worth the rounds that would name it again, so those that such an error points at go at once.
fn withdraw_guesses(
    function: &ListedFunction,
    errors: &[(Extent, &Diagnostic)],
    history: &mut History,
) -> bool {
    let spans = errors
        .iter()
        .flat_map(|(_, error)| &error.spans)
        .filter(|span| span.line_start == span.line_end);
    let spans: Vec<Extent> = spans.map(extent).collect();
    history.update(function, |index, old| {
        let mutant = &function.mutants[index];
        let is_pointed_at = spans.iter().any(|span| {
            span.overlaps(mutant.extent) && span.start.line == mutant.extent.start.line
        });
        if mutant.question.is_some() && old.is_built() && is_pointed_at {
            BuildState::Invalid
        } else {
            old
        }
    })
}

fn extent(span: &DiagnosticSpan) -> Extent {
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

/// Tries ever plainer forms: each mutant named again, the likely ones as copies, all as copies, none.
fn step_down(
    function: &ListedFunction,
    errors: &[(Extent, &Diagnostic)],
    strikes: u32,
    history: &mut History,
) -> bool {
    // An error that comes only with code generation never shows in a round that names mutants.
    if strikes > 5 {
        return history.update(function, |_, old| {
            if old.is_built() {
                BuildState::AsWritten
            } else {
                old
            }
        });
    }
    // A copy that returns another type sets the hidden type, and the original is blamed for differing.
    let copies: Vec<usize> = function
        .switches()
        .filter(|found| found.switch.is_copy())
        .map(|found| found.index)
        .collect();
    if function.is_opaque && !copies.is_empty() {
        return history.update(function, |index, old| {
            if copies.contains(&index) {
                BuildState::Unswitchable
            } else {
                old
            }
        });
    }
    let inner = || function.switches().filter(|built| built.switch.anchor != 0);
    let was_named = function.switches().all(|built| built.switch.is_unchecked);
    let is_near = |at: Extent| errors.iter().any(|(error, _)| error.overlaps(at));
    let near = inner().filter(|built| {
        let mutant = built.mutant;
        mutant.alters_flow || is_near(mutant.subject.whole.unwrap_or(mutant.extent))
    });
    let mut suspects: Vec<usize> = near.map(|built| built.index).collect();
    if was_named && (suspects.is_empty() || strikes > 2) {
        suspects = inner().map(|built| built.index).collect();
    }
    history.update(function, |index, old| match old {
        _ if !old.is_built() => old,
        _ if suspects.contains(&index) => BuildState::CopyUnchecked,
        _ if was_named && suspects.is_empty() => BuildState::AsWritten,
        _ => old.doubted(),
    })
}

pub fn keep_const(function: &ListedFunction, history: &mut History) -> bool {
    history.update(function, |_, old| {
        if old.is_built() {
            BuildState::CompileTime
        } else {
            old
        }
    })
}

/// The instrumented `const fn`s that a compiler's output says were called at compile time.
pub fn needed_at_compile_time(output: &str, listing: &Listing, sources: &Sources) -> Vec<usize> {
    let called = output
        .split("cannot call non-const ")
        .skip(1)
        .filter_map(|rest| rest.split('`').nth(1));
    let find = |path: &str| {
        let path = without_generics(path);
        let is_candidate = |function: &ListedFunction| {
            function.is_const_fn
                && path.rsplit("::").next() == Some(function.name.trim_start_matches("r#"))
                && function.switches().next().is_some()
        };
        let candidates = || {
            listing
                .functions
                .iter()
                .enumerate()
                .filter(|(_, function)| is_candidate(function))
        };
        let is_exact = |function: &ListedFunction| {
            let name = function
                .extent
                .and_then(|body| enclosing(&function.file, body, sources));
            name.is_some_and(|name| format!("::{path}").ends_with(&format!("::{}", name.name)))
        };
        let exact: Vec<usize> = candidates()
            .filter(|(_, function)| is_exact(function))
            .map(|found| found.0)
            .collect();
        if exact.is_empty() {
            candidates().map(|found| found.0).collect()
        } else {
            exact
        }
    };
    called.flat_map(find).collect()
}

fn without_generics(path: &str) -> String {
    let mut depth = 0;
    let is_outside = |letter: &char| {
        depth += i32::from(*letter == '<') - i32::from(*letter == '>');
        depth == 0 && *letter != '>'
    };
    path.chars()
        .filter(is_outside)
        .collect::<String>()
        .replace("::::", "::")
        .trim_end_matches(':')
        .to_owned()
}

/// The span, then the call of each macro that it lies in.
fn chain(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| {
        span.expansion.as_ref().map(|expansion| &expansion.span)
    })
}

fn enclosing<'a>(
    file: &str,
    at: Extent,
    sources: &'a Sources,
) -> Option<&'a crate::source::outline::Definition> {
    let source = sources.files.get(file)?;
    let start = source
        .original(Lines::new(&source.annotated).offset_of_char(at.start.line, at.start.column));
    source.outline.function_at(&(start..start + 1))
}

/// The path from the workspace root.
fn file_of(span: &DiagnosticSpan, root: &Path) -> Option<String> {
    let real = crate::os::files::real(&root.join(&span.file_name)).ok()?;
    let file = real.strip_prefix(crate::os::files::real(root).ok()?).ok()?;
    Some(file.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// The file and name of the macro around a span, if it has our attribute among its tokens.
fn marked_macro<'a>(
    span: &DiagnosticSpan,
    sources: &'a Sources,
    root: &Path,
) -> Option<(&'a str, &'a str)> {
    let (path, source) = sources.files.get_key_value(&file_of(span, root)?)?;
    let at = source
        .original(Lines::new(&source.annotated).offset_of_char(span.line_start, span.column_start));
    let around = source
        .outline
        .functions
        .iter()
        .filter(|its| its.range.contains(&at));
    around
        .filter_map(|its| source.marked_macros().find(|name| its.name.ends_with(name)))
        .next()
        .map(|name| (&**path, name))
}

/// The instrumented functions around a span: one, or each expansion of a template.
fn around(
    span: &DiagnosticSpan,
    listing: &Listing,
    sources: &Sources,
    root: &Path,
) -> Option<(Vec<usize>, Extent)> {
    let file = file_of(span, root)?;
    let at = extent(span);
    let is_candidate =
        |function: &ListedFunction| function.file == file && function.switches().next().is_some();
    let candidates = || {
        listing
            .functions
            .iter()
            .enumerate()
            .filter(|(_, function)| is_candidate(function))
    };
    let bodies = || candidates().filter_map(|(_, function)| function.extent);
    // Failing a body around it, it may lie in the signature before one.
    let after = || {
        let next = bodies()
            .filter(|body| body.start >= at.start)
            .min_by_key(|body| body.start)?;
        std::ptr::eq(
            enclosing(&file, next, sources)?,
            enclosing(&file, at, sources)?,
        )
        .then_some(next)
    };
    let body = bodies()
        .filter(|body| body.contains(at))
        .max_by_key(|body| body.start)
        .or_else(after)?;
    Some((
        candidates()
            .filter(|(_, function)| function.extent == Some(body))
            .map(|found| found.0)
            .collect(),
        at,
    ))
}
