//! Weighs the price of an optimised build against the time that it would save.
//!
//! All times are seconds of processor time. A price follows from the size of the unoptimised
//! code. The time of the last build would be no guide, since most of it may have been cached.

use super::packages::{Package, Packages, Role};
use super::profile::Shares;
use std::collections::BTreeSet;

/// The part of its time that a package saves by being optimised.
pub const SAVED_SHARE: f64 = 0.8;

/// What any further build costs: cargo, the linker, and a check that the tests still pass.
pub const SECONDS_FOR_A_BUILD: f64 = 2.0;
const SECONDS_FOR_A_UNIT: f64 = 0.1;
const SECONDS_FOR_A_PLAIN_MEGABYTE: f64 = 1.0;
const SECONDS_FOR_AN_OPTIMISED_MEGABYTE: f64 = 6.0;

/// The helpers of the chosen dependencies may raise the price by this factor.
const MOST_FOR_HELPERS: f64 = 2.0;

/// Some packages to optimise, and what would come of it.
#[derive(Default)]
pub struct Plan {
    pub packages: BTreeSet<Package>,
    pub price: f64,
    /// The part of the tests' time that it would save.
    pub saved_share: f64,
}

impl Plan {
    fn new(all: &Packages, shares: &Shares, packages: BTreeSet<Package>) -> Plan {
        let share: f64 = packages.iter().filter_map(|name| shares.get(name)).sum();
        Plan {
            price: price(all, &packages),
            saved_share: SAVED_SHARE * share,
            packages,
        }
    }

    /// The plan that gains the most on tests which take `work` seconds, or else loses the least.
    /// There is none if no time goes to a package that could be optimised.
    pub fn best(all: &Packages, shares: &Shares, work: f64) -> Option<Plan> {
        let mut busiest: Vec<&Package> = shares.keys().collect();
        busiest.retain(|package| all.candidates.contains(*package));
        busiest.sort_by(|one, other| shares[*other].total_cmp(&shares[*one]));

        let alone = |package: &&Package| Plan::new(all, shares, [(*package).clone()].into());
        let by_gain = |one: &Plan, other: &Plan| one.gain(work).total_cmp(&other.gain(work));
        let mut best = busiest.iter().map(alone).max_by(by_gain)?;
        for package in busiest {
            let wider = best.with(package, all, shares);
            if wider.gain(work) > best.gain(work) {
                best = wider;
            }
        }
        Some(best.with_helpers(all, shares, work))
    }

    /// The plan for a system on which tests cannot be sampled.
    pub fn for_everything(all: &Packages) -> Option<Plan> {
        let packages = &all.candidates & &all.linked;
        let plan = Plan {
            price: price(all, &packages),
            saved_share: SAVED_SHARE,
            packages,
        };
        (!plan.packages.is_empty()).then_some(plan)
    }

    pub fn gain(&self, work: f64) -> f64 {
        self.saved_share * work - self.price
    }

    fn with(&self, package: &Package, all: &Packages, shares: &Shares) -> Plan {
        let mut packages = self.packages.clone();
        packages.insert(package.clone());
        Plan::new(all, shares, packages)
    }

    /// Adds the *helpers* of the chosen dependencies, which are the packages that only those use,
    /// as argon2 uses blake2. A helper may be too quick to be sampled now, and yet take much of the
    /// time that remains. It makes cargo compile no other package again.
    fn with_helpers(mut self, all: &Packages, shares: &Shares, work: f64) -> Plan {
        let mut helpers = BTreeSet::new();
        for package in self.packages.difference(&all.members) {
            helpers.extend(all.dependencies.get(package).into_iter().flatten());
        }
        helpers.retain(|helper| all.candidates.contains(*helper) && all.linked.contains(*helper));
        for (package, dependencies) in &all.dependencies {
            if !self.packages.contains(package) || all.members.contains(package) {
                helpers.retain(|helper| !dependencies.contains(*helper));
            }
        }

        let highest_price = MOST_FOR_HELPERS * self.price;
        for helper in helpers {
            let wider = self.with(helper, all, shares);
            if wider.price <= highest_price && wider.gain(work) > 0.0 {
                self = wider;
            }
        }
        self
    }
}

/// The price of optimising these packages. Cargo also compiles again all that depends on them.
pub fn price(all: &Packages, optimised: &BTreeSet<Package>) -> f64 {
    let rebuilt = all.with_dependents(optimised);
    let mut seconds = SECONDS_FOR_A_BUILD;
    for unit in &all.units {
        if !rebuilt.contains(&unit.package) {
            continue;
        }
        let rate = match unit.role {
            // Nearly all of such a file is the code of libraries.
            Role::PartOfBuild => 0.0,
            _ if optimised.contains(&unit.package) => SECONDS_FOR_AN_OPTIMISED_MEGABYTE,
            _ => SECONDS_FOR_A_PLAIN_MEGABYTE,
        };
        seconds += SECONDS_FOR_A_UNIT + rate * unit.code_bytes as f64 / 1e6;
    }
    seconds
}

#[cfg(test)]
mod tests {
    use super::super::packages::Unit;
    use super::*;

    /// A large member that uses a small hash and a large framework. The hash has a helper of its
    /// own, and shares another dependency with the framework.
    fn service() -> Packages {
        let mut all = Packages::default();
        for (package, megabytes, dependencies) in [
            ("service", 8.0, vec!["hash", "framework"]),
            ("hash", 0.2, vec!["helper", "bytes"]),
            ("framework", 20.0, vec!["bytes"]),
            ("helper", 0.4, vec![]),
            ("bytes", 0.1, vec![]),
        ] {
            all.units.push(Unit {
                package: package.to_owned(),
                code_bytes: (megabytes * 1e6) as u64,
                ..Unit::default()
            });
            all.candidates.insert(package.to_owned());
            all.linked.insert(package.to_owned());
            let dependencies = dependencies.into_iter().map(String::from);
            all.dependencies
                .insert(package.to_owned(), dependencies.collect());
        }
        all.members.insert("service".to_owned());
        all
    }

    /// The packages of the best plan, if that pays.
    fn chosen(all: &Packages, shares: &[(&str, f64)], work: f64) -> Vec<String> {
        let shares = shares.iter().map(|&(name, share)| (name.to_owned(), share));
        let plan = Plan::best(all, &shares.collect(), work);
        let paying = plan.filter(|plan| plan.gain(work) > 0.0);
        Vec::from_iter(paying.unwrap_or_default().packages)
    }

    #[test]
    fn more_work_pays_for_more_packages() {
        let shares = [("hash", 0.85), ("service", 0.1), ("framework", 0.05)];
        let chosen = |work| chosen(&service(), &shares, work);
        assert!(chosen(10.0).is_empty());
        assert_eq!(chosen(100.0), ["hash", "helper"]);
        assert_eq!(chosen(1000.0), ["hash", "helper", "service"]);
    }

    #[test]
    fn a_cheap_package_may_pay_where_the_busiest_does_not() {
        let shares = [("framework", 0.6), ("hash", 0.4)];
        assert_eq!(chosen(&service(), &shares, 100.0), ["hash", "helper"]);
    }

    #[test]
    fn a_member_brings_no_helpers_along() {
        assert_eq!(chosen(&service(), &[("service", 1.0)], 1e4), ["service"]);
    }

    #[test]
    fn time_in_a_package_that_is_optimised_already_pays_for_nothing() {
        let mut all = service();
        all.candidates.remove("hash");
        assert!(chosen(&all, &[("hash", 1.0)], 1e4).is_empty());
    }

    #[test]
    fn a_small_package_is_dear_if_large_ones_depend_on_it() {
        let price = |package: &str| price(&service(), &[package.to_owned()].into());
        assert!(price("bytes") > 2.0 * price("helper"));
    }
}
