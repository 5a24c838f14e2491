//! `arm`: a deleted match arm, which `_` takes over.

use crate::instrument::change::{new, Change};
use crate::instrument::syntax::text;
use syn::{Arm, Pat};

/// The text of the body of the `_` arm, if deleting another arm could go unnoticed.
pub fn fallback(arms: &[Arm]) -> Option<String> {
    let last = arms
        .last()
        .filter(|arm| matches!(arm.pat, Pat::Wild(_)) && arm.guard.is_none())?;
    Some(text(&last.body)).filter(|body| !body.starts_with("unreachable!"))
}

/// An arm with a guard is left to `condition`, since forcing the guard to `false` deletes it.
pub fn changes(arm: &Arm, fallback: &str) -> Option<Change> {
    (arm.guard.is_none() && text(&arm.body) != fallback).then(|| {
        let mut change = Change::replace("arm", arm, vec![new("")]);
        change.edited = quote::quote!(if false);
        change
    })
}
