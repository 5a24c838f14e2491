//! Gets a verdict for each mutant. `each` is the simple way; this file and the others are the quick one.

mod audit;
mod batch;
mod confirm;
pub mod each;
pub mod journal;
mod search;
#[cfg(test)]
mod tests;

use crate::model::mutant::Mutant;
use crate::model::verdict::{Status, TestName, Verdict};
use crate::verdict::schedule::test_set::TestSet;
use crate::verdict::schedule::{self, Pool};
use crate::verdict::trace::facts::Coverage;
use crate::verdict::trace::reach;
use anyhow::Result;
use search::Trial;
use std::collections::HashMap;
use std::ops::ControlFlow;

pub struct Trials<'a> {
    pub coverage: &'a Coverage,
    /// By mutant id, the test that killed it in the last run.
    pub hints: &'a HashMap<String, TestName>,
    /// By mutant id. Those that are here at the start are kept for as long as they stand.
    pub verdicts: HashMap<String, Verdict>,
}

impl Trials<'_> {
    /// A test may turn out to be flaky or to collide only late. So each verdict that rests on it is
    /// taken back, which `tell` hears as `Pending`, and got again.
    pub fn run(
        &mut self,
        pool: Pool<'_>,
        test_set: &mut TestSet,
        mutants: &[&Mutant],
        mut tell: impl FnMut(&TestSet, &Mutant, &Verdict) -> Result<()>,
    ) -> Result<()> {
        let mut ended = Ok(());
        loop {
            let flaky = test_set.flaky_names();
            let open: Vec<&Mutant> = mutants
                .iter()
                .copied()
                .filter(|it| !self.stands(test_set, &flaky, it))
                .collect();
            for mutant in open
                .iter()
                .filter(|mutant| self.verdicts.remove(&mutant.id).is_some())
            {
                ended = ended.and(tell(test_set, mutant, &Verdict::default()));
            }
            if open.is_empty() || ended.is_err() {
                return ended;
            }
            let trials = open
                .into_iter()
                .map(|it| Trial::new(it, self.coverage, self.hints.get(&it.id).cloned()));
            ended = schedule::run(pool, test_set, trials, |test_set, (mutant, verdict)| {
                tell(
                    test_set,
                    mutant,
                    self.verdicts.entry(mutant.id.clone()).or_insert(verdict),
                )
                .map(ControlFlow::Continue)
            })
            .and_then(|_| audit::audit(pool, test_set));
        }
    }

    fn stands(&self, test_set: &TestSet, flaky: &[TestName], mutant: &Mutant) -> bool {
        self.verdicts
            .get(&mutant.id)
            .is_some_and(|verdict| match verdict.status {
                Status::Pending => false,
                Status::Survived => {
                    verdict.lone_tests
                        >= search::lone_tests(
                            test_set,
                            &reach::candidates(self.coverage, test_set, mutant),
                        )
                }
                _ => verdict
                    .killer
                    .as_ref()
                    .is_none_or(|killer| !flaky.contains(killer)),
            })
    }
}
