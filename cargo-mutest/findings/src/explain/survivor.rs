//! Gathers what the trace knows about one surviving mutant.

use super::Wording;
use crate::explanation::{Diagnosis, Explanation, Gap, Propagation};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::{Location, count};
use mutest_engine::verdict::schedule::test_set::TestSet;
use mutest_engine::verdict::trace::facts::{Coverage, Facts};
use mutest_engine::verdict::trace::reach::Candidate;
use mutest_protocol::value::Value;

/// A surviving mutant, with the tests that reach it and what those tests saw there.
pub struct Survivor<'a> {
    pub mutant: &'a Mutant,
    /// The names of the tests, the best example first.
    pub tests: Vec<&'a str>,
    /// What the probes saw, in the same order.
    pub readings: Vec<Reading<'a>>,
}

/// What the probe of one instance of the mutant saw in one test.
pub struct Reading<'a> {
    pub test: &'a str,
    pub facts: &'a Facts,
}

impl<'a> Survivor<'a> {
    pub fn new(
        mutant: &'a Mutant,
        candidates: &[Candidate],
        coverage: &'a Coverage,
        test_set: &'a TestSet,
    ) -> Survivor<'a> {
        let mut survivor = Survivor::untraced(mutant);
        for candidate in candidates {
            let test: &str = &test_set.tests[candidate.test].name;
            survivor.tests.push(test);
            for instance in &mutant.instances {
                if let Some(probe) = instance.switch.probe
                    && let Some(facts) = coverage.facts(instance.site(probe), candidate.test)
                {
                    survivor.readings.push(Reading { test, facts });
                }
            }
        }
        survivor
    }

    /// A survivor of which the trace knows nothing.
    pub fn untraced(mutant: &'a Mutant) -> Survivor<'a> {
        Survivor {
            mutant,
            tests: Vec::new(),
            readings: Vec::new(),
        }
    }

    /// The values of the original expression that the probes have kept, over all the tests.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.readings
            .iter()
            .flat_map(|reading| &reading.facts.values)
            .copied()
    }

    /// Names the tests for a sentence, as in "`adds_tax` and 2 other tests".
    pub fn name_tests(&self) -> String {
        match self.tests.as_slice() {
            [] => "the tests".to_owned(),
            [only] => format!("`{only}`"),
            [first, others @ ..] => format!("`{first}` and {}", count(others.len(), "other test")),
        }
    }

    /// An explanation that names no concrete value, and whose cause is the mutant's place. So it
    /// makes one finding with the other mutants of the same expression.
    pub fn explanation(&self, diagnosis: Diagnosis, wording: Wording, rank: u8) -> Explanation {
        let Location { start, end } = self.mutant.place;
        let gap = Gap {
            cause: format!(
                "{}:{}-{}:{}",
                start.line, start.column, end.line, end.column
            ),
            advice: wording.advice,
            rank,
            likely_equivalent: false,
            concrete: false,
            propagation: (diagnosis == Diagnosis::Unchecked).then_some(Propagation::Unknown),
        };
        Explanation {
            diagnosis,
            reason: wording.reason,
            gap,
        }
    }
}
