//! The judge's decisions, against a suite that follows a script.

use super::*;
use crate::testing::FailureKind;

/// A suite with one test, which passes (`p`), fails (`f`) or crashes unnamed (`c`) in each run as
/// the script says. The last letter holds for all further runs.
struct ScriptedSuite {
    script: Vec<char>,
    /// A letter for each run so far: `m` with the mutant on, and `c` for a control.
    runs: String,
    has_reached: bool,
    needs_builds: bool,
}

impl ScriptedSuite {
    fn new(script: &str) -> ScriptedSuite {
        ScriptedSuite {
            script: script.chars().collect(),
            runs: String::new(),
            has_reached: true,
            needs_builds: false,
        }
    }
}

impl WholeSuite for ScriptedSuite {
    fn run(&mut self, code: Code, flaky: &[TestName]) -> Result<Attempt> {
        let letter = self.script[self.runs.len().min(self.script.len() - 1)];
        self.runs
            .push(if code == Code::Mutated { 'm' } else { 'c' });
        let failed = |tests| Outcome::Failed {
            tests,
            kind: FailureKind::Ordinary,
        };
        let outcome = match letter {
            'f' if flaky.is_empty() => failed(vec!["test".into()]),
            'c' => failed(Vec::new()),
            _ => Outcome::Passed,
        };
        Ok(Attempt {
            outcome,
            ..Attempt::default()
        })
    }

    fn has_reached(&self, _: &Attempt) -> bool {
        self.has_reached
    }

    fn needs_builds(&self) -> bool {
        self.needs_builds
    }
}

/// The runs that the judge asks for and the status that it gives, such as "mcm Killed".
fn judged(judge: &mut Judge, script: &str) -> String {
    let mut suite = ScriptedSuite::new(script);
    let verdict = judge.judge(&mut suite, History::Unknown).unwrap();
    format!("{} {:?}", suite.runs, verdict.status)
}

fn proven() -> Judge {
    Judge {
        flaky: Vec::new(),
        is_proven: true,
    }
}

#[test]
fn the_first_kill_needs_twelve_controls_and_each_later_kill_needs_one() {
    let mut judge = Judge::new(Vec::new());
    assert_eq!(judged(&mut judge, "p"), "m Survived");
    assert_eq!(
        judged(&mut judge, "fppppppppppppf"),
        "mccccccccccccm Killed"
    );
    assert_eq!(judged(&mut judge, "fpf"), "mcm Killed");
}

#[test]
fn a_test_that_fails_a_control_kills_nothing() {
    let mut judge = Judge::new(Vec::new());
    assert_eq!(judged(&mut judge, "fpf"), "mccm Survived");
    assert_eq!(judge.flaky_tests(), [TestName::from("test")]);
}

#[test]
fn a_failure_that_does_not_repeat_is_no_kill_and_the_tests_are_proven_anew() {
    let mut judge = proven();
    assert_eq!(judged(&mut judge, "fp"), "mcm Survived");
    assert_eq!(judged(&mut judge, "fpf"), "mccm Survived");
}

#[test]
fn what_a_mutant_leaves_behind_for_one_run_is_not_held_against_the_test() {
    assert_eq!(
        judged(&mut proven(), "ffppppppppppppf"),
        "mcccccccccccccm Killed"
    );
}

#[test]
fn tests_that_fail_unmutated_and_cannot_be_left_out_give_no_verdict() {
    assert_eq!(judged(&mut proven(), "f"), "mccccccccccccc RuntimeError");
    assert_eq!(
        judged(&mut Judge::new(Vec::new()), "cpc"),
        "mcc RuntimeError"
    );
}

#[test]
fn a_mutant_that_never_ran_is_neither_killed_nor_a_survivor() {
    for (script, expected) in [("p", Status::NoCoverage), ("fpf", Status::RuntimeError)] {
        let mut suite = ScriptedSuite::new(script);
        suite.has_reached = false;
        let verdict = proven().judge(&mut suite, History::Unknown).unwrap();
        assert_eq!(verdict.status, expected);
    }
}

#[test]
fn the_kills_of_a_flaky_test_come_back_once() {
    let mutants = ["steady", "unsteady"].map(|id| Mutant {
        id: id.to_owned(),
        ..Mutant::default()
    });
    let mut worklist = Worklist::new(&mutants.each_ref());
    while let Some(mutant) = worklist.take_next() {
        let killer = TestName::from(mutant.id.as_str());
        worklist.record(mutant, &Verdict::detected(Status::Killed, killer, "fails"));
    }
    let flaky = [TestName::from("unsteady")];
    assert_eq!(worklist.withdraw_kills(&flaky).len(), 1);
    assert!(worklist.withdraw_kills(&flaky).is_empty());
    assert_eq!(worklist.take_next().unwrap().id, "unsteady");
    assert!(worklist.take_next().is_none());
}

#[test]
fn where_a_control_takes_a_build_only_the_first_kill_has_any() {
    let mut judge = Judge::new(Vec::new());
    for (script, runs) in [("fppppppppppppf", "mccccccccccccm"), ("ff", "mm")] {
        let mut suite = ScriptedSuite::new(script);
        suite.needs_builds = true;
        let verdict = judge.judge(&mut suite, History::Unknown).unwrap();
        assert_eq!(verdict.status, Status::Killed);
        assert_eq!(suite.runs, runs);
    }
}

#[test]
fn the_audit_finds_a_test_that_has_begun_to_alternate_or_to_fail() {
    let mut judge = proven();
    assert_eq!(judge.audit(&mut ScriptedSuite::new("p")).unwrap(), None);
    assert!(judge.audit(&mut ScriptedSuite::new("f")).unwrap().is_some());
    assert!(judge.flaky_tests().is_empty());

    assert_eq!(judge.audit(&mut ScriptedSuite::new("pf")).unwrap(), None);
    assert_eq!(judge.flaky_tests(), [TestName::from("test")]);
}
