//! What each test reached, and the values that it saw there, with no mutant on.

use mutest_protocol::event::{Computation, Event, Observation};
use mutest_protocol::instructions::Site;
use mutest_protocol::value::{Order, Value};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Coverage {
    /// The tests at each site, in order, each with its place in `facts`.
    hits: HashMap<Site, Vec<(u32, u32)>>,
    /// Most tests see the same things at a site, so each set of facts is kept once.
    facts: Vec<Facts>,
    known: HashMap<Facts, u32>,
}

/// What one test saw at one site.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// For each order that occurred, the nearest operands.
    pub compared: BTreeMap<Order, [Value; 2]>,
    /// The operands of a comparison were not primitives.
    pub is_opaque: bool,
    /// The first two distinct values.
    pub values: Vec<Value>,
    /// An operation on which the original and the mutant agreed, and one on which they did not.
    pub same: Option<Computation>,
    pub differs: Option<Computation>,
    /// The left side of `&&` or `||`, and the right if it was evaluated.
    pub decided: Vec<(bool, Option<bool>)>,
    /// Some hits went unread.
    pub is_partial: bool,
}

impl Facts {
    pub fn add(&mut self, observation: Observation) {
        match observation {
            Observation::Unread => self.is_partial = true,
            Observation::Compared(left, right) => {
                self.compared.insert(left.order(right), [left, right]);
            }
            Observation::Opaque => self.is_opaque = true,
            Observation::Computed(computation) if computation.is_same() => {
                self.same = Some(computation)
            }
            Observation::Computed(computation) => self.differs = Some(computation),
            Observation::Value(value) => self.values.push(value),
            Observation::Decided(left, right) => self.decided.push((left, right)),
        }
    }
}

impl Coverage {
    pub fn add(&mut self, test: usize, events: &[Event]) {
        let mut sites: HashMap<Site, Facts> = HashMap::new();
        for &event in events {
            match event {
                Event::Reached(site) => drop(sites.entry(site).or_default()),
                Event::Saw(site, observation) => sites.entry(site).or_default().add(observation),
                _ => {}
            }
        }
        for (site, facts) in sites {
            let place = *self.known.entry(facts).or_insert_with_key(|facts| {
                self.facts.push(facts.clone());
                self.facts.len() as u32 - 1
            });
            let hits = self.hits.entry(site).or_default();
            hits.insert(
                hits.partition_point(|hit| hit.0 < test as u32),
                (test as u32, place),
            );
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.known = HashMap::new();
        self.hits
            .values_mut()
            .for_each(|hits| hits.retain(|hit| is_kept(hit.0 as usize)));
    }

    pub fn tests(&self, site: Site) -> impl Iterator<Item = usize> {
        self.hits
            .get(&site)
            .into_iter()
            .flatten()
            .map(|hit| hit.0 as usize)
    }

    pub fn is_reached(&self, site: Site) -> bool {
        self.tests(site).next().is_some()
    }

    pub fn facts(&self, site: Site, test: usize) -> Option<&Facts> {
        let hits = self.hits.get(&site)?;
        let place = hits
            .binary_search_by_key(&(test as u32), |hit| hit.0)
            .ok()?;
        self.facts.get(hits[place].1 as usize)
    }
}
