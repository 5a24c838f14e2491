//! What each test reached, and the values that it saw there, with no mutant on.

use crate::protocol;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A function's key, and the number of a site in it.
pub type Key = (u64, usize);

#[derive(Default)]
pub struct Trace {
    /// The tests at each site, in order, each with its place in `facts`.
    hits: HashMap<Key, Vec<(u32, u32)>>,
    /// Most tests see the same things at a site, so each set of facts is kept once.
    facts: Vec<Facts>,
    known: HashMap<Facts, u32>,
    /// The functions that ran in a process which our orders did not reach.
    pub strays: HashSet<u64>,
}

/// What one test saw at one site. Numbers are as the probes printed them, which is exactly.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// For each ordering that occurred (`<`, `=`, `>`, or `?` for NaN), the nearest operands.
    pub compared: BTreeMap<String, [String; 2]>,
    /// The operands of a comparison were not primitives.
    pub is_opaque: bool,
    /// The first two distinct values.
    pub values: Vec<String>,
    /// Both operands, the original's result and the mutant's: where they agreed, and where not.
    pub same: Option<[String; 4]>,
    pub differs: Option<[String; 4]>,
    /// The left side of `&&` or `||`, and the right if it was evaluated.
    pub decided: Vec<(bool, Option<bool>)>,
    /// Some hits went unread.
    pub is_partial: bool,
}

/// One test's log.
#[derive(Default)]
pub struct Log {
    pub sites: HashMap<Key, Facts>,
    /// The most turns of loops in one call of a function.
    pub laps: u64,
}

impl Log {
    pub fn parse(text: &str) -> Log {
        let mut log = Log::default();
        for line in text.lines() {
            let [event, function, site, fields @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else { continue };
            let (Ok(event), Ok(function), Ok(site)) = (event.parse(), u64::from_str_radix(function, 16), site.parse())
            else {
                continue;
            };
            match (event, fields) {
                (protocol::LAPS, [laps]) => log.laps = log.laps.max(laps.parse().unwrap_or(0)),
                _ => log.sites.entry((function, site)).or_default().add(event, fields),
            }
        }
        log
    }
}

impl Facts {
    fn add(&mut self, event: char, fields: &[&str]) {
        match (event, fields) {
            (protocol::UNREAD, _) => self.is_partial = true,
            (protocol::COMPARED, &[sign, left, right]) => {
                self.compared.insert(sign.to_owned(), [left, right].map(str::to_owned));
            }
            (protocol::COMPARED, _) => self.is_opaque = true,
            (protocol::COMPUTED, &[word, left, right, original, mutant]) => {
                let slot = if word == "same" { &mut self.same } else { &mut self.differs };
                *slot = Some([left, right, original, mutant].map(str::to_owned));
            }
            (protocol::VALUE, &[value]) => self.values.push(value.to_owned()),
            (protocol::DECIDED, &[left, right]) => self.decided.push((left == "true", right.parse().ok())),
            _ => {}
        }
    }
}

impl Trace {
    pub fn add(&mut self, test: usize, log: Log) {
        for (key, facts) in log.sites {
            let place = *self.known.entry(facts).or_insert_with_key(|facts| {
                self.facts.push(facts.clone());
                self.facts.len() as u32 - 1
            });
            let hits = self.hits.entry(key).or_default();
            hits.insert(hits.partition_point(|hit| hit.0 < test as u32), (test as u32, place));
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.known = HashMap::new();
        self.hits.values_mut().for_each(|hits| hits.retain(|hit| is_kept(hit.0 as usize)));
    }

    pub fn tests(&self, key: Key) -> impl Iterator<Item = usize> {
        self.hits.get(&key).into_iter().flatten().map(|hit| hit.0 as usize)
    }

    pub fn is_reached(&self, key: Key) -> bool {
        self.tests(key).next().is_some()
    }

    pub fn facts(&self, key: Key, test: usize) -> Option<&Facts> {
        let hits = self.hits.get(&key)?;
        let place = hits.binary_search_by_key(&(test as u32), |hit| hit.0).ok()?;
        self.facts.get(hits[place].1 as usize)
    }
}
