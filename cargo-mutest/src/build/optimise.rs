//! Whether optimised tests will pay for their build, and which packages to optimise.

use super::Build;
use crate::exec::suite::{Kind, Suite};
use crate::os::files;
use crate::project::Project;
use crate::project::options::Optimise;
use anyhow::Result;
use cargo_metadata::{Artifact, PackageId};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

/// A run costs about one run of the suite for every so many mutants, mostly for the survivors.
const MUTANTS_FOR_A_RUN: f64 = 12.0;
/// What an optimised build of the workspace costs, in unoptimised ones.
const OWN_FACTOR: f64 = 3.0;
const SECONDS_FOR_A_MEGABYTE: f64 = 0.6;
/// Below this, a test process is mostly starting and ending.
const LEAST: Duration = Duration::from_millis(250);

pub struct Optimiser {
    file: PathBuf,
    /// Nothing until that is decided, which holds for later runs too.
    packages: Option<BTreeSet<String>>,
    /// Of their libraries, once a trace has given a reason to look.
    bytes: Option<u64>,
}

impl Optimiser {
    pub fn new(project: &Project) -> Optimiser {
        let file = project.home.join(format!("optimised-{}.json", project.options.cargo.profile().unwrap_or("test")));
        let packages = match project.settings.optimise {
            Some(Optimise::Never) => Some(BTreeSet::new()),
            _ => files::recall(&file).filter(|_| !project.options.running.fresh),
        };
        Optimiser { file, packages, bytes: None }
    }

    pub fn packages(&self) -> BTreeSet<String> {
        self.packages.clone().unwrap_or_default()
    }

    /// The processor time of one suite at which to call [`Optimiser::consider`].
    pub fn threshold(&self, build_time: Duration, mutants: usize) -> Option<Duration> {
        self.packages.is_none().then(|| threshold(build_time, self.bytes.unwrap_or(0), mutants))
    }

    /// The tests have passed the threshold. They are optimised, unless what they link puts it much higher.
    pub fn consider(&mut self, build: &Build, suites: &[Suite], build_time: Duration, mutants: usize) -> Result<()> {
        let (packages, bytes) = linked_packages(build, suites);
        let is_early =
            threshold(build_time, bytes, mutants) > 2 * threshold(build_time, self.bytes.unwrap_or(0), mutants);
        self.bytes = Some(bytes);
        if is_early { Ok(()) } else { self.decide(packages) }
    }

    pub fn decide(&mut self, packages: BTreeSet<String>) -> Result<()> {
        files::store(&self.file, self.packages.insert(packages))
    }
}

/// The dependencies, and members, whose code these suites link, each as `name@version`, and the bytes of their libraries.
fn linked_packages(build: &Build, suites: &[Suite]) -> (BTreeSet<String>, u64) {
    let binaries: Vec<Vec<u8>> = suites
        .iter()
        .filter(|suite| !matches!(suite.kind, Kind::Doctest { .. }))
        .filter_map(|suite| std::fs::read(&suite.launch.program).ok())
        .collect();
    // The linker has dropped what is unused, and both of rustc's manglings put a name's length before it.
    let is_linked = |artifact: &&Artifact| {
        let name = artifact.target.name.replace('-', "_");
        let symbol = format!("{}{name}", name.len());
        artifact.executable.is_some() || binaries.iter().any(|it| memchr::memmem::find(it, symbol.as_bytes()).is_some())
    };
    let is_for_tests =
        |it: &&Artifact| !it.target.is_custom_build() && !it.target.is_proc_macro() && it.profile.opt_level == "0";
    let linked: Vec<&Artifact> = build.artifacts.iter().filter(is_for_tests).filter(is_linked).collect();
    let libraries =
        linked.iter().flat_map(|artifact| &artifact.filenames).filter(|file| file.extension() == Some("rlib"));
    let bytes = libraries.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    (linked.iter().filter_map(|artifact| spec(&artifact.package_id)).collect(), bytes)
}

/// The processor time of one suite above which the optimised build pays, given the bytes of the libraries to optimise.
fn threshold(build_time: Duration, bytes: u64, mutants: usize) -> Duration {
    let cost = OWN_FACTOR * build_time.as_secs_f64().max(1.0) + SECONDS_FOR_A_MEGABYTE * bytes as f64 / 1e6;
    Duration::from_secs_f64(cost / (1.0 + mutants as f64 / MUTANTS_FOR_A_RUN)).max(LEAST)
}

/// An id leaves out the name where its path ends in it.
fn spec(id: &PackageId) -> Option<String> {
    let (source, rest) = id.repr.rsplit_once('#')?;
    let folder = source.split('?').next()?.rsplit('/').next()?;
    Some(if rest.contains('@') { rest.to_owned() } else { format!("{folder}@{rest}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_mutants_lower_the_threshold_and_large_dependencies_raise_it() {
        let seconds = |bytes, mutants| threshold(Duration::from_secs(2), bytes, mutants).as_secs_f64();
        assert_eq!([seconds(0, 0), seconds(0, 36), seconds(10_000_000, 36), seconds(0, 9000)], [6.0, 1.5, 3.0, 0.25]);
    }

    #[test]
    fn each_form_of_id_names_its_package() {
        for id in ["path+file:///a/b#shop@1.0.0", "path+file:///a/shop#1.0.0", "git+file:///a/shop?branch=b#1.0.0"] {
            assert_eq!(spec(&PackageId { repr: id.to_owned() }).as_deref(), Some("shop@1.0.0"));
        }
    }
}
