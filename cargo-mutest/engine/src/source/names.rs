//! Matches functions against `--function` and `--exclude-function`.

use crate::project::Project;
use anyhow::{Context, Result};
use globset::{Glob, GlobSet, GlobSetBuilder};

/// The patterns that choose functions by name, such as `total`, `Cart::total` or `parse_*`.
pub struct FunctionNames {
    wanted: GlobSet,
    excluded: GlobSet,
}

/// The patterns in the project's flags and settings.
pub fn function_names(project: &Project) -> Result<FunctionNames> {
    FunctionNames::new(
        &project.options.choice.function,
        &project.settings.exclude_functions,
    )
}

/// The module that a file is by convention, such as `shop::cart::` for `src/shop/cart.rs`. It is
/// empty for the root of a crate.
pub fn module_of_path(path: &str) -> String {
    let below_source = path.rsplit_once("src/").map_or(path, |(_, below)| below);
    let mut module = String::new();
    for name in below_source.trim_end_matches(".rs").split('/') {
        if !["lib", "main", "mod"].contains(&name) {
            module += &format!("{name}::");
        }
    }
    module
}

fn compile(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern.trim_start_matches("crate::"))?);
    }
    Ok(set.build()?)
}

impl FunctionNames {
    pub fn new(wanted: &[String], excluded: &[String]) -> Result<FunctionNames> {
        Ok(FunctionNames {
            wanted: compile(wanted).context("--function")?,
            excluded: compile(excluded).context("--exclude-function")?,
        })
    }

    /// Whether no function is asked for by name. Some may still be excluded.
    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Whether the function at a path such as `::shop::Cart::total` may be mutated.
    pub fn allows(&self, path: &str) -> bool {
        let is_wanted = self.is_empty() || matches_any_tail(&self.wanted, path);
        is_wanted && !matches_any_tail(&self.excluded, path)
    }
}

/// Whether a pattern matches what follows any `::` of the path.
fn matches_any_tail(patterns: &GlobSet, path: &str) -> bool {
    path.match_indices("::")
        .any(|(start, separator)| patterns.is_match(&path[start + separator.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_parts_at_the_end_of_a_path() {
        let names = FunctionNames {
            wanted: compile(&["crate::shop::Cart::*".to_owned(), "tax".to_owned()]).unwrap(),
            excluded: compile(&["fmt".to_owned()]).unwrap(),
        };
        assert!(names.allows("::shop::Cart::total"));
        assert!(names.allows("::rates::tax"));
        assert!(!names.allows("::rates::syntax"));
        assert!(!names.allows("::shop::Cart::fmt"));
    }
}
