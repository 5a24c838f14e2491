//! Stores which sites each test reached with no mutant on, and the values that it saw there.

use mutest_protocol::event::{Computation, Event, Observation};
use mutest_protocol::instructions::Site;
use mutest_protocol::value::{Order, Value};
use std::collections::{BTreeMap, HashMap};

/// The tests that reach each site, and the [`Facts`] that each of them saw there.
#[derive(Default)]
pub struct Coverage {
    /// The visits to each site, sorted by test.
    visits: HashMap<Site, Vec<Visit>>,
    /// Each distinct set of facts. Most tests see the same things at a site, so they share one.
    facts: Vec<Facts>,
    /// The index of each entry of `facts`, which is only needed while tests are being added.
    index_of_facts: HashMap<Facts, u32>,
}

/// One test that reached a site. A large project has very many of these, so the indices are small.
struct Visit {
    test: u32,
    /// An index into [`Coverage::facts`].
    facts: u32,
}

/// What one test saw at one site. A *hit* is one evaluation of the code at the site.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// The nearest operands of a comparison, for each order in which the operands occurred.
    pub compared: BTreeMap<Order, Operands>,
    /// Whether a comparison had operands that are not primitives, which the probes cannot read.
    pub is_opaque: bool,
    /// The first two distinct values of the expression.
    pub values: Vec<Value>,
    /// An arithmetic operation for which the original and the mutant give the same result.
    pub same: Option<Computation>,
    /// An arithmetic operation for which they give different results.
    pub differs: Option<Computation>,
    /// The ways in which `&&` or `||` was evaluated.
    pub decisions: Vec<Decision>,
    /// Whether some hits went unread, so that nothing can be said of all hits.
    pub is_partial: bool,
}

/// The values on the two sides of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operands {
    pub left: Value,
    pub right: Value,
}

/// One evaluation of `&&` or `||`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Decision {
    pub left: bool,
    /// `None` if the left side decided the result, so that the right side was not evaluated.
    pub right: Option<bool>,
}

impl Facts {
    pub(super) fn add(&mut self, observation: Observation) {
        match observation {
            Observation::Unread => self.is_partial = true,
            // A probe reports operands only if they are nearer than all earlier ones in their order.
            Observation::Compared(left, right) => {
                self.compared
                    .insert(left.order(right), Operands { left, right });
            }
            Observation::Opaque => self.is_opaque = true,
            Observation::Computed(computation) if computation.is_same() => {
                self.same = Some(computation);
            }
            Observation::Computed(computation) => self.differs = Some(computation),
            Observation::Value(value) => self.values.push(value),
            Observation::Decided(left, right) => self.decisions.push(Decision { left, right }),
        }
    }
}

impl Coverage {
    /// Adds the events of one traced run of a test.
    pub fn add(&mut self, test: usize, events: &[Event]) {
        let test = test as u32;
        for (site, facts) in facts_by_site(events) {
            let facts = self.intern(facts);
            let visits = self.visits.entry(site).or_default();
            let position = visits.partition_point(|visit| visit.test < test);
            visits.insert(position, Visit { test, facts });
        }
    }

    /// Returns the index of these facts, and stores them first if they are new.
    fn intern(&mut self, facts: Facts) -> u32 {
        if let Some(&index) = self.index_of_facts.get(&facts) {
            return index;
        }
        let index = self.facts.len() as u32;
        self.facts.push(facts.clone());
        self.index_of_facts.insert(facts, index);
        index
    }

    /// Forgets the tests for which `is_kept` is false. This is the last step of a trace, so it
    /// also frees the memory that only adding tests needs.
    pub(super) fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.index_of_facts = HashMap::new();
        for visits in self.visits.values_mut() {
            visits.retain(|visit| is_kept(visit.test as usize));
        }
    }

    /// The tests that reach a site, in order.
    pub fn tests(&self, site: Site) -> impl Iterator<Item = usize> {
        self.visits_to(site).iter().map(|visit| visit.test as usize)
    }

    pub fn is_reached(&self, site: Site) -> bool {
        !self.visits_to(site).is_empty()
    }

    /// What a test saw at a site, if the test reached the site.
    pub fn facts(&self, site: Site, test: usize) -> Option<&Facts> {
        let visits = self.visits_to(site);
        let position = visits
            .binary_search_by_key(&test, |visit| visit.test as usize)
            .ok()?;
        self.facts.get(visits[position].facts as usize)
    }

    fn visits_to(&self, site: Site) -> &[Visit] {
        self.visits.get(&site).map_or(&[], Vec::as_slice)
    }
}

/// Sums up the events of one process. A site that was reached but has no probe gets empty facts.
fn facts_by_site(events: &[Event]) -> HashMap<Site, Facts> {
    let mut sites: HashMap<Site, Facts> = HashMap::new();
    for &event in events {
        match event {
            Event::Reached(site) => {
                sites.entry(site).or_default();
            }
            Event::Saw(site, observation) => sites.entry(site).or_default().add(observation),
            _ => {}
        }
    }
    sites
}
