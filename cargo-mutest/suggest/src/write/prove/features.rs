//! Keeps a plain `cargo test` compiling, when the search has run with more features than that has.

use super::Prover;
use crate::compiler::Compiler;
use anyhow::Result;
use mutest_engine::project::options::CargoOptions;

impl Prover<'_> {
    /// Puts each candidate that needs the run's features under a `cfg`, or else drops it. Returns
    /// whether it has built the copy, which must then be built again with those features.
    pub(super) fn fit_to_default_features(&mut self) -> Result<bool> {
        let compiler = &self.runner.context.compiler;
        let options = &compiler.options;
        if !options.all_features && options.features.is_empty() {
            return Ok(false);
        }
        let condition = condition(&options.features);
        let default_compiler = Compiler {
            cargo: compiler.cargo,
            options: CargoOptions {
                features: Vec::new(),
                all_features: false,
                no_default_features: false,
                ..options.clone()
            },
        };

        // One kind of error hides the later kinds, so one build may not show them all.
        let proposals = self.proposals;
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            self.write_candidates(None)?;
            let targets = proposals.iter().map(|proposal| &proposal.file.target);
            let compiled = default_compiler.build(&self.runner.workspace, targets)?;
            self.runner.workspace.keep_build_outputs()?;
            self.candidates.retain_mut(|candidate| {
                if !candidate.has_error(&compiled, &proposals[candidate.proposal].file.path) {
                    return true;
                }
                has_changed = true;
                let condition = condition.as_deref();
                condition.is_some_and(|condition| candidate.form.put_under(condition))
            });
        }
        Ok(true)
    }
}

/// The attribute that asks for these values of `--features`, if there are any.
fn condition(values: &[String]) -> Option<String> {
    let mut predicates = Vec::new();
    for feature in values.iter().flat_map(|value| value.split([',', ' '])) {
        // The name of a package may stand before that of its feature.
        let name = feature.rsplit('/').next().unwrap_or(feature);
        if !name.is_empty() {
            predicates.push(format!("feature = {name:?}"));
        }
    }
    match predicates.as_slice() {
        [] => None,
        [only] => Some(format!("#[cfg({only})]\n")),
        several => Some(format!("#[cfg(all({}))]\n", several.join(", "))),
    }
}
