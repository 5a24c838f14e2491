//! Which tests can see a mutant.

use super::effect::{self, Effect};
use super::facts::Coverage;
use crate::model::mutant::Mutant;
use crate::verdict::schedule::test_set::TestSet;
use std::collections::{BTreeMap, HashMap};

/// A test that reaches a mutant.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub test: usize,
    pub effect: Effect,
}

/// A whole suite counts only where its tests, each by itself, would miss something.
pub fn candidates(coverage: &Coverage, test_set: &TestSet, mutant: &Mutant) -> Vec<Candidate> {
    let mut effects: BTreeMap<usize, Effect> = BTreeMap::new();
    for instance in &mutant.instances {
        for test in coverage.tests(instance.site(instance.switch.reach)) {
            let facts = instance
                .switch
                .probe
                .and_then(|probe| coverage.facts(instance.site(probe), test));
            let effect = facts.map_or(Effect::Unknown, |facts| effect::of(&mutant.probe, facts));
            effects
                .entry(test)
                .and_modify(|other| *other = effect.max(*other))
                .or_insert(effect);
        }
    }
    let mut strongest: HashMap<usize, Effect> = HashMap::new();
    for (&test, &effect) in effects
        .iter()
        .filter(|(test, _)| !test_set.is_whole(**test))
    {
        let whole = test_set.suites[test_set.tests[test].suite].whole;
        strongest
            .entry(whole)
            .and_modify(|other| *other = effect.max(*other))
            .or_insert(effect);
    }
    effects.retain(|test, effect| match strongest.get(test) {
        Some(&members) => members < Effect::Unknown && *effect == Effect::Differs,
        None => true,
    });
    effects
        .into_iter()
        .map(|(test, effect)| Candidate { test, effect })
        .collect()
}

impl Candidate {
    pub fn may_kill(&self, test_set: &TestSet, mutant: &Mutant) -> bool {
        !(test_set.is_flaky(self.test) || (mutant.inert && self.effect == Effect::Same))
    }
}
