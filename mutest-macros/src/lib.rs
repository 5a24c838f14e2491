//! The `#[mutate]` attribute. Use it through `mutest-runtime`.
//!
//! In an ordinary build it checks its markers and removes them (`ordinary`). `cargo mutest` compiles
//! its own copy with the feature `instrument`. That finds the functions of its item (`items`), asks
//! each operator for changes (`walk`, `operators`), decides how to switch each one (`layout`), writes
//! the switches (`render`), and tells the runner what it made (`listing`).
// Rust 1.85 to 1.87 have the positions of tokens as 1.88 made them stable.
#![cfg_attr(before_1_88, feature(proc_macro_span))]
#![cfg_attr(feature = "instrument", allow(clippy::incompatible_msrv))]

#[cfg(feature = "instrument")]
mod instrument;
mod ordinary;

#[cfg(feature = "instrument")]
use instrument::expand as expand_for_runner;
use mutest_protocol::ATTRIBUTE;
use proc_macro::TokenStream;

/// Opts a function, `impl`, `trait` or inline `mod` in to mutation testing, with all inside it.
///
/// `#[mutate(skip)]` takes an item, a statement or a match arm out again, and
/// `#[mutate(skip(arithmetic, literal))]` takes out some operators. Each accepts `reason = ".."`.
///
/// Outside `cargo mutest` the item comes back unchanged, less the skip markers.
#[proc_macro_attribute]
pub fn mutate(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (arguments, item) = (arguments.into(), item.into());
    // The compiler's own arguments decide, so that no stray variable can turn mutation on.
    let flag = format!("--cfg={ATTRIBUTE}");
    if !std::env::args_os().any(|argument| argument == *flag) {
        return ordinary::expand(arguments, item).into();
    }
    expand_for_runner(arguments, item).into()
}

/// Forwards the item to the copy of this macro that `cargo mutest` has compiled.
#[cfg(not(feature = "instrument"))]
fn expand_for_runner(
    arguments: proc_macro2::TokenStream,
    item: proc_macro2::TokenStream,
) -> proc_macro2::TokenStream {
    let span = proc_macro2::Span::mixed_site();
    let runners_copy = proc_macro2::Ident::new(ATTRIBUTE, span);
    quote::quote_spanned!(span=> #[::#runners_copy::mutate(#arguments)] #item)
}

/// This crate's sources as an `include_dir::Dir`, for the runner.
#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn sources(_: TokenStream) -> TokenStream {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    quote::quote!(include_dir::include_dir!(#folder)).into()
}
