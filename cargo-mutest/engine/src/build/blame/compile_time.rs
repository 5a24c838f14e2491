//! Finds the `const fn`s that are called at compile time.
//!
//! An instrumented function cannot be `const`, so the macro drops the keyword. Where a caller needs
//! it, the compiler says "cannot call non-const function `Size::half`".

use super::locate;
use crate::build::listing::Listing;
use crate::source::Sources;
use mutest_protocol::listing::ListedFunction;

/// The positions in the listing of the instrumented `const fn`s that a compiler's output says were
/// called at compile time.
pub fn called_at_compile_time(output: &str, listing: &Listing, sources: &Sources) -> Vec<usize> {
    let mut positions = Vec::new();
    for complaint in output.split("cannot call non-const ").skip(1) {
        if let Some(path) = complaint.split('`').nth(1) {
            positions.extend(functions_named(&without_generics(path), listing, sources));
        }
    }
    positions
}

/// The functions that a path may mean: those whose type and name it ends in or, if there are none,
/// all those whose name it ends in.
fn functions_named(path: &str, listing: &Listing, sources: &Sources) -> Vec<usize> {
    let last_segment = path.rsplit("::").next().unwrap_or(path);
    let mut by_name = Vec::new();
    let mut by_type_and_name = Vec::new();
    for (position, function) in listing.functions.iter().enumerate() {
        let has_name = function.name.trim_start_matches("r#") == last_segment;
        if !has_name || !function.is_const_fn || !function.is_instrumented() {
            continue;
        }
        by_name.push(position);
        if let Some(name) = qualified_name(function, sources)
            && format!("::{path}").ends_with(&format!("::{name}"))
        {
            by_type_and_name.push(position);
        }
    }
    if by_type_and_name.is_empty() {
        by_name
    } else {
        by_type_and_name
    }
}

/// The function's name with that of its type, such as `Size::half`.
fn qualified_name<'a>(function: &ListedFunction, sources: &'a Sources) -> Option<&'a str> {
    let source = sources.files.get(&function.file)?;
    let definition = locate::definition_at(source, function.extent?.start)?;
    Some(&definition.name)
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
