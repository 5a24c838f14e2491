//! Decides whether optimised tests will pay for their build, and which packages to optimise.
//!
//! The trace measures the work that is left. If that could pay for a build, `profile` finds the
//! packages in which the time goes, and `plan` picks those that save more than they cost.

mod packages;
mod plan;
mod profile;

pub use packages::Packages;
pub use profile::SampledTest;

use crate::model::cost::Allowance;
use crate::os::files;
use crate::project::Project;
use crate::project::options::Optimise;
use anyhow::Result;
use packages::Package;
use plan::{Plan, SAVED_SHARE, SECONDS_FOR_A_BUILD};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The version of the stored [`Knowledge`]. The first version was a bare list of packages.
const VERSION: u32 = 2;

/// The trace first pauses for a decision once the tests have computed for this long.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// A test that is stopped must run again, so each stop raises the limit by this factor.
const PATIENCE_FACTOR: u32 = 4;
/// After a plan that did not pay, the work must grow by this factor before tests are sampled again.
const GROWTH_FOR_NEW_SAMPLES: f64 = 2.0;
/// Tests that compute take about this many times as long unoptimised.
const USUAL_SPEEDUP: f64 = 10.0;

/// How much of the project a run tries.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// A diff, some functions or some ids.
    Narrow,
}

/// The decision whether to optimise, and what is known for making it.
pub struct Optimiser {
    /// Where `knowledge` is kept for later runs.
    file: PathBuf,
    knowledge: Knowledge,
    /// The packages that this run optimises.
    packages: BTreeSet<Package>,
    is_open: bool,
    /// The seconds of work below which no plan is expected to pay.
    break_even: f64,
    /// The processor time after which the trace stops a single process for a decision.
    patience: Duration,
}

/// What earlier runs have found out.
#[derive(Default, Serialize, Deserialize)]
struct Knowledge {
    version: u32,
    /// The dependencies to optimise. They are compiled once, and cost nothing after that.
    dependencies: BTreeSet<Package>,
    /// The members to optimise. They are compiled again after each edit.
    members: BTreeSet<Package>,
    /// The seconds that it takes to optimise the members.
    price_of_members: f64,
    /// The seconds that the tests took in their last trace with the members optimised.
    optimised_tests: f64,
    /// The seconds of work at which the last plan that was turned down would have paid.
    break_even: f64,
    /// The tests have failed in an optimised build.
    is_refused: bool,
}

impl Knowledge {
    fn load(file: &Path) -> Knowledge {
        if let Some(packages) = files::recall::<BTreeSet<Package>>(file) {
            return Knowledge {
                is_refused: packages.is_empty(),
                dependencies: packages,
                ..Knowledge::default()
            };
        }
        let stored = files::recall::<Knowledge>(file);
        stored
            .filter(|knowledge| knowledge.version == VERSION)
            .unwrap_or_default()
    }

    /// The packages with which a run starts. A narrow run does little more than run the tests once,
    /// so only that can pay for optimising the members again.
    fn packages_for(&self, extent: Extent) -> BTreeSet<Package> {
        let pays_in_one_run = USUAL_SPEEDUP * self.optimised_tests > self.price_of_members;
        if extent == Extent::Whole || pays_in_one_run {
            &self.dependencies | &self.members
        } else {
            self.dependencies.clone()
        }
    }
}

impl Optimiser {
    /// Starts from the settings, and from what earlier runs have found out.
    pub fn new(project: &Project, extent: Extent) -> Optimiser {
        let profile = project.options.cargo.profile().unwrap_or("test");
        let file = project.home.join(format!("optimised-{profile}.json"));
        let is_allowed = project.settings.optimise != Some(Optimise::Never);
        let knowledge = if is_allowed && !project.options.running.fresh {
            Knowledge::load(&file)
        } else {
            Knowledge::default()
        };

        let packages = knowledge.packages_for(extent);
        let mut break_even = knowledge.break_even.max(SECONDS_FOR_A_BUILD / SAVED_SHARE);
        if !knowledge.members.is_subset(&packages) {
            break_even = break_even.max(knowledge.price_of_members / SAVED_SHARE);
        }
        Optimiser {
            file,
            packages,
            is_open: is_allowed && !knowledge.is_refused,
            break_even,
            patience: Duration::from_secs_f64(break_even.min(f64::from(u32::MAX))),
            knowledge,
        }
    }

    /// The packages that the next build optimises.
    pub fn packages(&self) -> &BTreeSet<Package> {
        &self.packages
    }

    /// Whether this run may still optimise further packages.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// How far a trace that has computed for `so_far` may go before it pauses for a decision.
    /// Once something is optimised, the little that is left to gain is not worth stopping a test.
    pub fn allowance(&self, so_far: Duration) -> Allowance {
        if !self.is_open {
            return Allowance::default();
        }
        Allowance {
            in_total: Some(so_far.max(FIRST_PAUSE)),
            for_one_process: self.packages.is_empty().then_some(self.patience),
        }
    }

    /// Notes that the trace has stopped a test in vain.
    pub fn be_more_patient(&mut self) {
        let break_even = Duration::try_from_secs_f64(self.break_even).unwrap_or_default();
        self.patience = break_even.max(self.patience.saturating_mul(PATIENCE_FACTOR));
    }

    /// Whether so much `work` is left that it is worth sampling the tests for [`Optimiser::decide`].
    pub fn may_pay(&self, work: Duration) -> bool {
        work.as_secs_f64() > self.break_even
    }

    /// Adds the packages that pay for their build, for later runs too, and returns them.
    pub fn decide(
        &mut self,
        all: &Packages,
        samples: &[SampledTest],
        work: Duration,
    ) -> Result<BTreeSet<Package>> {
        let work = work.as_secs_f64();
        let plan = match profile::shares(all, samples) {
            Some(shares) => Plan::best(all, &shares, work),
            None => Plan::for_everything(all),
        };
        let Some(plan) = plan.filter(|plan| plan.gain(work) > 0.0) else {
            self.break_even = GROWTH_FOR_NEW_SAMPLES * work;
            self.knowledge.break_even = self.break_even;
            self.store()?;
            return Ok(BTreeSet::new());
        };

        self.is_open = false;
        self.packages.extend(plan.packages.iter().cloned());
        let knowledge = &mut self.knowledge;
        knowledge.dependencies = &self.packages - &all.members;
        knowledge.members.extend(&self.packages & &all.members);
        knowledge.price_of_members = plan::price(all, &knowledge.members);
        // Until the trace has measured them, the tests count as slow enough for any run.
        knowledge.optimised_tests = knowledge.price_of_members;
        self.store()?;
        Ok(plan.packages)
    }

    /// Notes how long the tests compute in this run's build, once their trace is complete.
    pub fn note_cost_of_tests(&mut self, cost: Duration) -> Result<()> {
        if self.knowledge.members.is_disjoint(&self.packages) {
            return Ok(());
        }
        self.knowledge.optimised_tests = cost.as_secs_f64();
        self.store()
    }

    /// Optimises nothing from now on, in later runs too.
    pub fn refuse(&mut self) -> Result<()> {
        self.packages.clear();
        self.is_open = false;
        self.knowledge = Knowledge {
            is_refused: true,
            ..Knowledge::default()
        };
        self.store()
    }

    fn store(&mut self) -> Result<()> {
        self.knowledge.version = VERSION;
        files::store(&self.file, &self.knowledge)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_run_optimises_the_members_only_if_one_run_of_the_tests_pays_for_that() {
        let packages = |optimised_tests, extent| {
            let knowledge = Knowledge {
                dependencies: ["hash".to_owned()].into(),
                members: ["shop".to_owned()].into(),
                price_of_members: 20.0,
                optimised_tests,
                ..Knowledge::default()
            };
            Vec::from_iter(knowledge.packages_for(extent))
        };
        assert_eq!(packages(0.5, Extent::Whole), ["hash", "shop"]);
        assert_eq!(packages(0.5, Extent::Narrow), ["hash"]);
        assert_eq!(packages(3.0, Extent::Narrow), ["hash", "shop"]);
    }

    #[test]
    fn the_bare_list_of_a_release_keeps_its_meaning() {
        let folder = tempfile::tempdir().unwrap();
        files::own(folder.path());
        let file = folder.path().join("optimised-test.json");
        let load = |text: &str| {
            files::write(&file, text).unwrap();
            Knowledge::load(&file)
        };
        assert_eq!(
            load(r#"["shop@1.0.0"]"#).packages_for(Extent::Narrow).len(),
            1
        );
        assert!(load("[]").is_refused);
        assert!(!load("damaged").is_refused);
    }
}
