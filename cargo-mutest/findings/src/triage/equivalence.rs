//! Lets a mutant be called equivalent only where that is proven.
//!
//! The macro marks a moved boundary where equal operands give the same result, as in
//! `if a > b { a } else { b }`, or cannot occur. That is a proof only if equal values cannot be
//! told apart, which `0.0` and `-0.0` can, and if the operands do not change on the way.

use super::conditions::{bare, is_ordering};
use super::site::{Function, Site};
use crate::report::MutantResult;
use syn::visit::Visit;
use syn::{Expr, FnArg, Lit, Pat, Type};

const EXACT_TYPES: [&str; 13] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "char",
];

pub fn keep_only_if_proven(mutant: &mut MutantResult, site: &Site<'_>) {
    let moves_boundary = mutant.mutator_name == "comparison";
    if let Some(gap) = &mut mutant.gap
        && gap.likely_equivalent
    {
        let keeps_direction = site.original().get(..1) == mutant.replacement.trim().get(..1);
        gap.likely_equivalent = moves_boundary && keeps_direction && has_exact_operands(site);
    }
}

fn has_exact_operands(site: &Site<'_>) -> bool {
    let (Some(Expr::Binary(comparison)), Some(function)) =
        (site.expressions().next(), site.function())
    else {
        return false;
    };
    is_ordering(comparison.op)
        && is_exact(&comparison.left, function)
        && is_exact(&comparison.right, function)
}

/// Whether an operand is an integer or a character that has one value throughout its function.
fn is_exact(operand: &Expr, function: Function<'_>) -> bool {
    match bare(operand) {
        Expr::Lit(value) => matches!(value.lit, Lit::Int(_) | Lit::Char(_) | Lit::Byte(_)),
        Expr::Path(path) => path.path.get_ident().is_some_and(|name| {
            let mut parameters = function.signature.inputs.iter();
            parameters.any(|it| is_exact_parameter(it, name)) && !is_bound_again(name, function)
        }),
        _ => false,
    }
}

fn is_exact_parameter(parameter: &FnArg, name: &syn::Ident) -> bool {
    let FnArg::Typed(parameter) = parameter else {
        return false;
    };
    let (Pat::Ident(binding), Type::Path(written)) = (&*parameter.pat, &*parameter.ty) else {
        return false;
    };
    let has_exact_type = EXACT_TYPES.iter().any(|it| written.path.is_ident(it));
    binding.ident == *name && binding.mutability.is_none() && has_exact_type
}

fn is_bound_again(name: &syn::Ident, function: Function<'_>) -> bool {
    struct Bindings(Vec<syn::Ident>);
    impl Visit<'_> for Bindings {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.0.push(binding.ident.clone());
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut bindings = Bindings(Vec::new());
    bindings.visit_block(function.body);
    bindings.0.contains(name)
}
