//! Proves that a mutant is equivalent, so that no test can kill it.
//!
//! A wrong proof would have a user accept a real gap. So a proof rests only on types that the
//! source spells out, and code that calls anything unknown gets none.
//!
//! `scope` and `types` find what is known at the mutant. `same_effects` then has a `machine` run the
//! code with and without the mutant, on all inputs at once. The machine's `operators` work on
//! `number`s, whose bits are functions in a `bdd`. `dead_store` is a rule of its own.

mod bdd;
mod dead_store;
mod machine;
mod number;
mod operators;
mod same_effects;
mod scope;
#[cfg(test)]
mod tests;
mod types;

use super::modules::Modules;
use super::site::{Part, Site};
use crate::explanation::Propagation;
use crate::report::MutantResult;
use mutest_engine::model::verdict::Status;
use scope::Scope;
use serde::{Deserialize, Serialize};
use syn::{Expr, Stmt};
use types::Types;

/// Why no test can kill a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    SameForAllValues,
    SameForPossibleValues,
    NeverRead,
}

impl Proof {
    pub fn reason(self) -> &'static str {
        match self {
            Proof::SameForAllValues => "the code does the same for every value of its variables",
            Proof::SameForPossibleValues => {
                "the code does the same for every value that the code before it allows"
            }
            Proof::NeverRead => "nothing reads the value",
        }
    }
}

pub fn prove<'a>(
    mutant: &MutantResult,
    site: &Site<'a>,
    modules: &'a Modules<'a>,
) -> Option<Proof> {
    let propagation = mutant.gap.as_ref()?.propagation;
    let is_seen_to_differ = propagation == Some(Propagation::Reached);
    // Code that no test runs is a finding, whichever of its mutants are equivalent.
    let is_survivor = mutant.status == Status::Survived;
    if !is_survivor || is_seen_to_differ || !mutant.other_edits.is_empty() || runs_in_compiler(site)
    {
        return None;
    }
    let function = site.function().filter(|function| !function.is_nested)?;
    let types = Types {
        function,
        modules,
        module: modules.index_of(function.module)?,
    };
    let scope = Scope::at(site, types);
    if dead_store::holds(site, &mutant.replacement, &scope) == Some(true) {
        return Some(Proof::NeverRead);
    }
    same_effects::prove(site, &mutant.replacement, &scope)
}

/// Such code has its effect whether or not the function gets there.
fn runs_in_compiler(site: &Site<'_>) -> bool {
    let nodes = site.ancestors.iter();
    let mut in_function = nodes.take_while(|node| !matches!(node.part, Part::Function(_)));
    in_function.any(|node| {
        matches!(
            node.part,
            Part::Statement(Stmt::Item(_)) | Part::Expression(Expr::Const(_))
        )
    })
}
