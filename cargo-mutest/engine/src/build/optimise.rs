//! Whether optimised tests will pay for their build, and which packages to optimise.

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

/// A run costs about one run of the suite for every so many mutants, mostly for the survivors.
const MUTANTS_FOR_A_RUN: f64 = 12.0;
/// What an optimised build costs in processor time. The time of the last build would not tell, as that may be cached.
const SECONDS_FOR_A_BUILD: f64 = 4.0;
const SECONDS_FOR_A_SWITCH: f64 = 0.015;
const SECONDS_FOR_A_MEGABYTE: f64 = 0.6;
/// Of the time that tests compute.
const SAVED_SHARE: f64 = 0.7;
/// A suite that computes for less is traced to its end, which gives a better estimate.
const LEAST: Duration = Duration::from_secs(1);

pub struct Optimiser {
    file: PathBuf,
    /// Nothing until that is decided, which holds for later runs too.
    packages: Option<BTreeSet<String>>,
    /// Of their libraries, once a trace has given a reason to look.
    bytes: Option<u64>,
}

impl Optimiser {
    pub fn new(project: &Project) -> Optimiser {
        let file = project.home.join(format!(
            "optimised-{}.json",
            project.options.cargo.profile().unwrap_or("test")
        ));
        let packages = match project.settings.optimise {
            Some(Optimise::Never) => Some(BTreeSet::new()),
            _ => files::recall(&file).filter(|_| !project.options.running.fresh),
        };
        Optimiser {
            file,
            packages,
            bytes: None,
        }
    }

    pub fn packages(&self) -> BTreeSet<String> {
        self.packages.clone().unwrap_or_default()
    }

    /// The processor time of one suite at which to call [`Optimiser::consider`].
    pub fn threshold(&self, build: &Build, mutants: usize) -> Option<Duration> {
        self.packages
            .is_none()
            .then(|| threshold(self.cost(build), mutants))
    }

    /// Whether to call it after a trace, given the processor time that the mutants are expected to take.
    pub fn would_pay(
        &mut self,
        build: &Build,
        suites: &[Suite],
        work: impl FnOnce() -> Duration,
    ) -> bool {
        let Some(saved) = self
            .packages
            .is_none()
            .then(|| SAVED_SHARE * work().as_secs_f64())
        else {
            return false;
        };
        if saved > self.cost(build) {
            self.bytes = Some(linked_packages(build, suites).1);
        }
        saved > self.cost(build)
    }

    /// The tests are optimised, unless what they link makes that much dearer than it seemed.
    pub fn consider(&mut self, build: &Build, suites: &[Suite]) -> Result<()> {
        let ((packages, bytes), assumed) = (linked_packages(build, suites), self.cost(build));
        self.bytes = Some(bytes);
        if self.cost(build) > 2.0 * assumed {
            Ok(())
        } else {
            self.decide(packages)
        }
    }

    /// In seconds.
    fn cost(&self, build: &Build) -> f64 {
        let switches = build
            .listing
            .functions
            .iter()
            .flat_map(|function| function.switches())
            .count();
        let megabytes = self.bytes.unwrap_or(0) as f64 / 1e6;
        SECONDS_FOR_A_BUILD
            + SECONDS_FOR_A_SWITCH * switches as f64
            + SECONDS_FOR_A_MEGABYTE * megabytes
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
        artifact.executable.is_some()
            || binaries
                .iter()
                .any(|it| memchr::memmem::find(it, symbol.as_bytes()).is_some())
    };
    let is_for_tests = |it: &&Artifact| {
        !it.target.is_custom_build() && !it.target.is_proc_macro() && it.profile.opt_level == "0"
    };
    let linked: Vec<&Artifact> = build
        .artifacts
        .iter()
        .filter(is_for_tests)
        .filter(is_linked)
        .collect();
    let libraries = linked
        .iter()
        .flat_map(|artifact| &artifact.filenames)
        .filter(|file| file.extension() == Some("rlib"));
    let bytes = libraries
        .filter_map(|file| file.metadata().ok())
        .map(|file| file.len())
        .sum();
    (
        linked
            .iter()
            .filter_map(|artifact| spec(&artifact.package_id))
            .collect(),
        bytes,
    )
}

/// The processor time of one suite above which an optimised build of this cost pays.
fn threshold(cost: f64, mutants: usize) -> Duration {
    Duration::from_secs_f64(cost / (1.0 + mutants as f64 / MUTANTS_FOR_A_RUN)).max(LEAST)
}

/// An id leaves out the name where its path ends in it.
fn spec(id: &PackageId) -> Option<String> {
    let (source, rest) = id.repr.rsplit_once('#')?;
    let folder = source.split('?').next()?.rsplit('/').next()?;
    Some(if rest.contains('@') {
        rest.to_owned()
    } else {
        format!("{folder}@{rest}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_mutants_lower_the_threshold_and_a_dear_build_raises_it() {
        let seconds = |cost, mutants| threshold(cost, mutants).as_secs_f64();
        assert_eq!(
            [
                seconds(6.0, 0),
                seconds(6.0, 36),
                seconds(12.0, 36),
                seconds(6.0, 9000)
            ],
            [6.0, 1.5, 3.0, 1.0]
        );
    }

    #[test]
    fn each_form_of_id_names_its_package() {
        for id in [
            "path+file:///a/b#shop@1.0.0",
            "path+file:///a/shop#1.0.0",
            "git+file:///a/shop?branch=b#1.0.0",
        ] {
            assert_eq!(
                spec(&PackageId {
                    repr: id.to_owned()
                })
                .as_deref(),
                Some("shop@1.0.0")
            );
        }
    }
}
