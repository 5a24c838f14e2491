//! `--function` and `--exclude-function`.

use crate::project::Project;
use anyhow::{Context, Result};
use globset::{Glob, GlobSet};

pub struct FunctionNames {
    wanted: GlobSet,
    excluded: GlobSet,
}

pub fn function_names(project: &Project) -> Result<FunctionNames> {
    let set = |names: &[String]| {
        let globs = names
            .iter()
            .map(|name| Glob::new(name.trim_start_matches("crate::")));
        GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
    };
    Ok(FunctionNames {
        wanted: set(&project.options.choice.function).context("--function")?,
        excluded: set(&project.settings.exclude_functions).context("--exclude-function")?,
    })
}

impl FunctionNames {
    /// No function is asked for by name.
    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    /// By the function's name, or by any longer part of its path, which begins with `::`.
    pub fn choose(&self, path: &str) -> bool {
        let has = |names: &GlobSet| {
            path.match_indices("::")
                .any(|(at, _)| names.is_match(&path[at + 2..]))
        };
        (self.is_empty() || has(&self.wanted)) && !has(&self.excluded)
    }
}
