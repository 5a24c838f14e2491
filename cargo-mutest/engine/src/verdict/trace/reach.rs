//! Finds the tests that reach a mutant, and that could therefore kill it.

use super::effect::{self, Effect};
use super::facts::Coverage;
use crate::model::mutant::Mutant;
use crate::verdict::schedule::test_set::TestSet;
use std::collections::BTreeMap;

/// A test that reaches a mutant.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub test: usize,
    /// What the mutant would do to the values that this test sees.
    pub effect: Effect,
}

impl Candidate {
    /// Whether the test is worth running against the mutant. A flaky test kills nothing, and no
    /// test can detect a mutant that gives it the original's values and has no other effects.
    pub fn may_kill(&self, test_set: &TestSet, mutant: &Mutant) -> bool {
        let changes_nothing = mutant.inert && self.effect == Effect::Same;
        !test_set.is_flaky(self.test) && !changes_nothing
    }
}

/// The tests that reach a mutant, in order.
///
/// A suite's whole test is included only if its members, each by itself, would miss something:
/// either no member reaches the mutant, or the mutant changes a value only in the whole run.
pub fn candidates(coverage: &Coverage, test_set: &TestSet, mutant: &Mutant) -> Vec<Candidate> {
    let effects = effects_by_test(coverage, mutant);

    // For each whole test, the strongest effect on any member of its suite.
    let mut member_effects = BTreeMap::new();
    for (&test, &effect) in &effects {
        if !test_set.is_whole(test) {
            let suite = &test_set.suites[test_set.tests[test].suite];
            keep_strongest(&mut member_effects, suite.whole, effect);
        }
    }

    let mut candidates = Vec::new();
    for (test, effect) in effects {
        let is_needed = match member_effects.get(&test) {
            Some(&on_members) => effect == Effect::Differs && on_members < Effect::Unknown,
            None => true,
        };
        if is_needed {
            candidates.push(Candidate { test, effect });
        }
    }
    candidates
}

/// For each test that reaches an instance of the mutant, the strongest effect of any instance.
fn effects_by_test(coverage: &Coverage, mutant: &Mutant) -> BTreeMap<usize, Effect> {
    let mut effects = BTreeMap::new();
    for instance in &mutant.instances {
        let probe_site = instance.switch.probe.map(|index| instance.site(index));
        for test in coverage.tests(instance.site(instance.switch.reach)) {
            let effect = match probe_site.and_then(|site| coverage.facts(site, test)) {
                Some(facts) => effect::of(&mutant.probe, facts),
                None => Effect::Unknown,
            };
            keep_strongest(&mut effects, test, effect);
        }
    }
    effects
}

fn keep_strongest(effects: &mut BTreeMap<usize, Effect>, test: usize, effect: Effect) {
    let strongest = effects.entry(test).or_insert(effect);
    *strongest = effect.max(*strongest);
}
