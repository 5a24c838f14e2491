//! Selects the packages whose tests run, as cargo does for `--package` and `--workspace`.

use super::options::CargoOptions;
use crate::model::text;
use anyhow::{Context, Result, bail};
use cargo_metadata::{Metadata, Package};
use globset::Glob;

pub fn select<'a>(metadata: &'a Metadata, options: &CargoOptions) -> Result<Vec<&'a Package>> {
    let mut members = metadata.workspace_packages();
    if options.workspace {
        let excluded = matching(&members, &options.exclude_package, "--exclude-package")?;
        members.retain(|member| !excluded.contains(member));
        Ok(members)
    } else if options.package.is_empty() {
        Ok(metadata.workspace_default_packages())
    } else {
        matching(&members, &options.package, "--package")
    }
}

/// The members that the values of a flag name. A value is a name, a glob of names or a package id,
/// and must match at least one member. A version after `@` is ignored.
fn matching<'a>(members: &[&'a Package], specs: &[String], flag: &str) -> Result<Vec<&'a Package>> {
    let mut matched = Vec::new();
    for spec in specs {
        let name = spec.split('@').next().unwrap_or(spec);
        let glob = Glob::new(name)
            .with_context(|| format!("{flag}: `{spec}` is not a valid name"))?
            .compile_matcher();
        let mut found = members.to_vec();
        found.retain(|member| glob.is_match(member.name.as_str()) || member.id.repr == *spec);
        if found.is_empty() {
            let names = members.iter().map(|member| member.name.as_str());
            let nearest = text::nearest(name, names).unwrap_or_default();
            bail!("{flag}: the workspace has no `{spec}`; did you mean `{nearest}`?");
        }
        matched.extend(found);
    }
    Ok(matched)
}
