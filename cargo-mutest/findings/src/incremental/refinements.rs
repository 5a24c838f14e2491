//! Keeps what the inspection of each survivor has added to its explanation, so that a survivor
//! whose verdict is reused need not be inspected again.
//!
//! The inspection itself is not kept, since the values in it may be secrets.

use crate::explain;
use crate::explanation::Explanation;
use mutest_engine::os::files;
use mutest_engine::run::Survivor;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By mutant id.
#[derive(Default, Serialize, Deserialize)]
pub struct Refinements(BTreeMap<String, Refinement>);

#[derive(Serialize, Deserialize)]
struct Refinement {
    /// A digest of the explanation that the trace alone gave.
    traced: String,
    refined: Explanation,
    cause: Cause,
}

/// Where the refined cause came from. A cause may hold an offset, which any edit above it moves.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Cause {
    Trace,
    Boundary,
    Inspection,
}

impl Refinements {
    pub fn add(&mut self, survivor: &Survivor<'_>, traced: &Explanation, refined: &Explanation) {
        let cause = if refined.gap.cause == traced.gap.cause {
            Cause::Trace
        } else if refined.gap.cause == explain::boundary_cause(survivor.mutant) {
            Cause::Boundary
        } else {
            Cause::Inspection
        };
        let refinement = Refinement {
            traced: digest_of(survivor, traced),
            refined: refined.clone(),
            cause,
        };
        self.0.insert(survivor.mutant.id.clone(), refinement);
    }

    /// The earlier explanation, if the verdict is reused and the trace explains it as before.
    pub fn reuse(&self, survivor: &Survivor<'_>, traced: &Explanation) -> Option<Explanation> {
        let earlier = self.0.get(&survivor.mutant.id)?;
        if !survivor.verdict.is_reused || earlier.traced != digest_of(survivor, traced) {
            return None;
        }
        let mut explanation = earlier.refined.clone();
        match earlier.cause {
            Cause::Trace => explanation.gap.cause.clone_from(&traced.gap.cause),
            Cause::Boundary => explanation.gap.cause = explain::boundary_cause(survivor.mutant),
            Cause::Inspection => {}
        }
        Some(explanation)
    }
}

/// The names of the tests count, since an explanation may quote one and a doctest's can change.
fn digest_of(survivor: &Survivor<'_>, traced: &Explanation) -> String {
    let mut traced = traced.clone();
    traced.gap.cause.clear();
    files::digest(format!("{traced:?}{:?}", survivor.verdict.covered_by))
}
