//! Decides whether optimised tests will pay for their build, and which packages to optimise.

use super::Build;
use crate::os::files;
use crate::project::Project;
use crate::project::options::Optimise;
use crate::testing::suite::{Kind, Suite};
use anyhow::Result;
use cargo_metadata::{Artifact, PackageId};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

/// Testing this many mutants costs about one run of the whole suite, mostly for the survivors.
const MUTANTS_FOR_A_RUN: f64 = 12.0;

// These three estimate the processor time of an optimised build. The time of the last build would
// be no guide, since that build may have been cached.
const SECONDS_FOR_A_BUILD: f64 = 4.0;
const SECONDS_FOR_A_SWITCH: f64 = 0.015;
const SECONDS_FOR_A_MEGABYTE: f64 = 0.6;

/// The share of the tests' processor time that optimising saves.
const SAVED_SHARE: f64 = 0.7;
/// A suite that computes for less than this is traced to its end, which gives a better estimate.
const LEAST_THRESHOLD: Duration = Duration::from_secs(1);
/// The decision waits if the linked libraries raise the build's cost by more than this factor.
const MOST_UNDERESTIMATE: f64 = 2.0;

/// The decision whether to optimise, and what is known for making it.
pub struct Optimiser {
    /// Where the decision is kept for later runs.
    file: PathBuf,
    /// The packages to optimise, or `None` until that is decided.
    packages: Option<BTreeSet<String>>,
    /// The size of their libraries. It is measured only once a trace has given a reason to look.
    library_bytes: u64,
}

/// The unoptimised dependencies and members whose code the tests link.
#[derive(Default)]
struct Linked {
    /// Each as `name@version`.
    packages: BTreeSet<String>,
    library_bytes: u64,
}

impl Optimiser {
    /// Starts from the settings, or else from the decision of an earlier run.
    pub fn new(project: &Project) -> Optimiser {
        let profile = project.options.cargo.profile().unwrap_or("test");
        let file = project.home.join(format!("optimised-{profile}.json"));
        let packages = match project.settings.optimise {
            Some(Optimise::Never) => Some(BTreeSet::new()),
            _ if project.options.running.fresh => None,
            _ => files::recall(&file),
        };
        Optimiser {
            file,
            packages,
            library_bytes: 0,
        }
    }

    /// The packages to optimise. There are none while that is undecided.
    pub fn packages(&self) -> BTreeSet<String> {
        self.packages.clone().unwrap_or_default()
    }

    /// The processor time of one suite at which to stop tracing and call [`Optimiser::consider`].
    /// There is none once the decision is made.
    pub fn threshold(&self, build: &Build, mutants: usize) -> Option<Duration> {
        if self.packages.is_some() {
            return None;
        }
        Some(threshold(self.build_seconds(build), mutants))
    }

    /// Whether to call [`Optimiser::consider`] after a whole trace. `expected_work` gives the
    /// processor time that the mutants are expected to take.
    pub fn would_pay(
        &mut self,
        build: &Build,
        suites: &[Suite],
        expected_work: impl FnOnce() -> Duration,
    ) -> bool {
        if self.packages.is_some() {
            return false;
        }
        let saved_seconds = SAVED_SHARE * expected_work().as_secs_f64();
        // Measuring the libraries means reading every test binary, and can only raise the cost.
        if saved_seconds <= self.build_seconds(build) {
            return false;
        }
        self.library_bytes = Linked::of(build, suites).library_bytes;
        saved_seconds > self.build_seconds(build)
    }

    /// Decides to optimise what the tests link, unless that costs much more than it seemed to.
    pub fn consider(&mut self, build: &Build, suites: &[Suite]) -> Result<()> {
        let assumed_seconds = self.build_seconds(build);
        let linked = Linked::of(build, suites);
        self.library_bytes = linked.library_bytes;
        if self.build_seconds(build) > MOST_UNDERESTIMATE * assumed_seconds {
            return Ok(());
        }
        self.decide(linked.packages)
    }

    /// Settles on these packages, for later runs too.
    pub fn decide(&mut self, packages: BTreeSet<String>) -> Result<()> {
        files::store(&self.file, &packages)?;
        self.packages = Some(packages);
        Ok(())
    }

    /// The estimated processor time of an optimised build.
    fn build_seconds(&self, build: &Build) -> f64 {
        let functions = build.listing.functions.iter();
        let switches = functions.flat_map(|function| function.switches()).count();
        let megabytes = self.library_bytes as f64 / 1e6;
        SECONDS_FOR_A_BUILD
            + SECONDS_FOR_A_SWITCH * switches as f64
            + SECONDS_FOR_A_MEGABYTE * megabytes
    }
}

impl Linked {
    fn of(build: &Build, suites: &[Suite]) -> Linked {
        let binaries: Vec<Vec<u8>> = suites
            .iter()
            .filter(|suite| !matches!(suite.kind, Kind::Doctest { .. }))
            .filter_map(|suite| std::fs::read(&suite.launch.program).ok())
            .collect();

        let mut linked = Linked::default();
        for artifact in &build.artifacts {
            let target = &artifact.target;
            let runs_in_build = target.is_custom_build() || target.is_proc_macro();
            let is_optimised = artifact.profile.opt_level != "0";
            if !runs_in_build && !is_optimised && is_linked(artifact, &binaries) {
                linked.packages.extend(package_spec(&artifact.package_id));
                linked.library_bytes += library_bytes(artifact);
            }
        }
        linked
    }
}

/// Whether the artifact is a program, or a library whose symbols are in one of the binaries.
/// The linker has dropped those that are unused.
fn is_linked(artifact: &Artifact, binaries: &[Vec<u8>]) -> bool {
    // Both of rustc's ways to mangle a symbol put a name's length before the name.
    let name = artifact.target.name.replace('-', "_");
    let symbol = format!("{}{name}", name.len());
    let has_symbol = |binary: &Vec<u8>| memchr::memmem::find(binary, symbol.as_bytes()).is_some();
    artifact.executable.is_some() || binaries.iter().any(has_symbol)
}

fn library_bytes(artifact: &Artifact) -> u64 {
    let files = artifact.filenames.iter();
    let libraries = files.filter(|file| file.extension() == Some("rlib"));
    let found = libraries.filter_map(|library| library.metadata().ok());
    found.map(|metadata| metadata.len()).sum()
}

/// The processor time of one suite above which an optimised build of this cost pays.
fn threshold(build_seconds: f64, mutants: usize) -> Duration {
    let suite_runs = 1.0 + mutants as f64 / MUTANTS_FOR_A_RUN;
    Duration::from_secs_f64(build_seconds / suite_runs).max(LEAST_THRESHOLD)
}

/// The package as `name@version`.
fn package_spec(id: &PackageId) -> Option<String> {
    let (source, fragment) = id.repr.rsplit_once('#')?;
    if fragment.contains('@') {
        return Some(fragment.to_owned());
    }
    // An id leaves out the name where its path ends in that name.
    let path = source.split('?').next()?;
    let name = path.rsplit('/').next()?;
    Some(format!("{name}@{fragment}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_mutants_lower_the_threshold_and_a_dear_build_raises_it() {
        let seconds = |build_seconds, mutants| threshold(build_seconds, mutants).as_secs_f64();
        assert_eq!(seconds(6.0, 0), 6.0);
        assert_eq!(seconds(6.0, 36), 1.5);
        assert_eq!(seconds(12.0, 36), 3.0);
        assert_eq!(seconds(6.0, 9000), 1.0);
    }

    #[test]
    fn each_form_of_id_names_its_package() {
        for text in [
            "path+file:///a/b#shop@1.0.0",
            "path+file:///a/shop#1.0.0",
            "git+file:///a/shop?branch=b#1.0.0",
        ] {
            let id = PackageId {
                repr: text.to_owned(),
            };
            assert_eq!(package_spec(&id).as_deref(), Some("shop@1.0.0"));
        }
    }
}
