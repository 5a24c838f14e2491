//! The `#[mutate]` attribute. Use it through `mutest-runtime`.
//!
//! In an ordinary build the attribute checks its markers and removes them (`ordinary`).
//! `cargo mutest` compiles its own copy of this crate with the feature `instrument`, and only that
//! copy can make mutants (`instrument`).

// Rust 1.88 made the positions of tokens stable. Rust 1.85 to 1.87 have them as a feature.
#![cfg_attr(before_1_88, feature(proc_macro_span))]

#[cfg(feature = "instrument")]
#[allow(clippy::incompatible_msrv)] // This module needs Rust 1.85, and the rest only 1.71.
mod instrument;
mod ordinary;
mod tokens;

use mutest_protocol::ATTRIBUTE;
use proc_macro2::TokenStream;

/// Opts a function, `impl`, `trait` or inline `mod` in to mutation testing, with all inside it.
///
/// `#[mutate(skip)]` takes an item, a statement or a match arm out again, and
/// `#[mutate(skip(arithmetic, literal))]` takes out some operators. Each accepts `reason = ".."`.
///
/// Outside `cargo mutest` the item comes back unchanged, less the skip markers.
#[proc_macro_attribute]
pub fn mutate(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let expanded = if is_mutation_build() {
        expand_for_runner(arguments.into(), item.into())
    } else {
        ordinary::expand(arguments.into(), item.into())
    };
    expanded.into()
}

/// Whether `cargo mutest` started this compiler. The compiler's own arguments decide, so that no
/// stray environment variable can turn mutation on.
fn is_mutation_build() -> bool {
    let flag = format!("--cfg={ATTRIBUTE}");
    std::env::args_os().any(|argument| argument == *flag)
}

/// The runner's copy of the attribute instruments the item.
#[cfg(feature = "instrument")]
fn expand_for_runner(arguments: TokenStream, item: TokenStream) -> TokenStream {
    instrument::expand(arguments, item)
}

/// The copy that the user's project depends on passes the item on to the runner's copy.
#[cfg(not(feature = "instrument"))]
fn expand_for_runner(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let span = proc_macro2::Span::mixed_site();
    let runners_copy = proc_macro2::Ident::new(ATTRIBUTE, span);
    quote::quote_spanned!(span=> #[::#runners_copy::mutate(#arguments)] #item)
}

/// This crate's sources as an `include_dir::Dir`, for the runner.
#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn sources(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    quote::quote!(include_dir::include_dir!(#folder)).into()
}
