//! `arm` deletes an arm of a `match`, so that the `_` arm takes its values.
//!
//! ```text
//! match n { 0 => a, _ => b }  →  match n { _ => b }
//! ```

use crate::instrument::change::Change;
use crate::instrument::syntax::text;
use quote::quote;
use syn::{Arm, Pat};

const NAME: &str = "arm";

/// The text of the `_` arm's body, if there is such an arm and its use could go unnoticed.
pub fn fallback(arms: &[Arm]) -> Option<String> {
    let last = arms.last()?;
    if !matches!(last.pat, Pat::Wild(_)) || last.guard.is_some() {
        return None;
    }
    let body = text(&last.body);
    if body.starts_with("unreachable!") {
        return None;
    }
    Some(body)
}

/// Deletes the arm, unless its body is the same as the fallback's.
pub fn deletion(arm: &Arm, fallback: &str) -> Option<Change> {
    // An arm with a guard is left to `condition`, since forcing the guard to `false` deletes it.
    if arm.guard.is_some() || text(&arm.body) == fallback {
        return None;
    }
    Some(without(NAME, arm))
}

/// The change that deletes an arm. Its node is the empty place where the arm could have a guard.
pub fn without(operator: &'static str, arm: &Arm) -> Change {
    Change::replace_with_text(operator, arm, "").giving(quote!(if false))
}

#[cfg(test)]
mod tests {
    use super::NAME;
    use crate::instrument::harness::edits;
    use crate::instrument::operators::NO_EDITS;

    #[test]
    fn each_arm_before_the_wildcard_is_deleted() {
        let source = "fn f() -> u8 { match n { 0 => a, 1 => b, _ => c } }";
        assert_eq!(edits(NAME, source), ["0 => a, => ", "1 => b, => "]);
    }

    #[test]
    fn a_guarded_arm_and_one_like_the_wildcard_are_left_alone() {
        let source = "fn f() -> u8 { match n { 0 if ready => a, 1 => c, _ => c } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }

    #[test]
    fn no_arm_is_deleted_without_a_wildcard_that_works() {
        let source = "fn f() -> u8 { match n { 0 => a, _ => unreachable!() } }";
        assert_eq!(edits(NAME, source), NO_EDITS);

        let source = "fn f() -> u8 { match n { true => a, false => b } }";
        assert_eq!(edits(NAME, source), NO_EDITS);
    }
}
