//! Checks the verdicts of a report against their definition: make the edit, and run `cargo test`.

use crate::latest::{rerun, reverts};
use crate::report::{Located, MutantResult, Report, narrow};
use anyhow::{Result, ensure};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::confinement::is_denial;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text::{self, count};
use mutest_engine::model::verdict::{Status, Verdict};
use mutest_engine::progress::{self, Progress};
use mutest_engine::project::Project;
use mutest_engine::project::options::Choice;
use mutest_engine::run::data_guard;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::verdict::kill::History;
use mutest_engine::verdict::plain_edit::{Edit, EditJudge};
use std::collections::HashSet;

/// A plain edit that disagrees is tried this often in all, to tell a wrong verdict from a test
/// whose outcome is random.
const TRIES: usize = 3;

/// Which of the chosen mutants to check.
#[derive(Clone, Copy)]
pub struct Sample {
    /// How many to draw at random. Without a size, all are checked.
    pub size: Option<usize>,
    pub seed: u64,
}

/// The result of checking a report.
pub struct Verification<'a> {
    checked: usize,
    disagreements: Vec<Disagreement<'a>>,
}

/// A mutant whose plain edit did not give the reported verdict at the first try.
struct Disagreement<'a> {
    located: Located<'a>,
    first_verdict: Verdict,
    /// Whether a later try gave the reported verdict after all.
    is_random: bool,
}

/// Makes each mutant of the sample as a plain edit in a copy of the project, and compares.
pub fn verify<'a>(
    project: &Project,
    report: &'a Report,
    sample: Sample,
) -> Result<Verification<'a>> {
    let mut mutants = choose(project, report, sample)?;
    narrow::ensure_unchanged(report, &mutants, &project.root, "verify")?;
    hold_back(project, report, &mut mutants)?;
    if project.source_digest() != report.mutest.source_digest {
        progress::warn(
            "other sources have changed since the report, which may be the cause of a difference",
        );
    }
    let cargo = Cargo::new(project)?;
    let copy = PlainCopy::new(project, &cargo, project.test_options().for_test())?;
    let mut judge = EditJudge::new(project, copy, report.flaky_tests())?;

    let mut checked = mutants.len();
    progress::step(
        "Verifying",
        &format!("{} as plain edits", count(checked, "mutant")),
    );
    let mut counter = Progress::new(checked);
    let mut disagreements = Vec::new();
    for located in mutants {
        let Located { path, mutant } = located;
        let original = &report.files[path].source;
        let mutated = text::edited(original, mutant.location, &mutant.replacement);
        let others = reverts::other_files(mutant, &project.root)?;
        let edit = Edit {
            path,
            original,
            mutated: &mutated,
            others: &others,
        };
        let mut try_edit = || judge.judge(edit, history(mutant));

        let first_verdict = try_edit()?;
        let status = first_verdict.status;
        if let Some(reason) = first_verdict.reason.as_deref().filter(|it| is_denial(it)) {
            progress::warn(&format!("cannot verify {}: {reason}", mutant.id));
            checked -= 1;
        } else if !agree(mutant.own_status(), status) {
            let is_random = agrees_on_a_retry(mutant.own_status(), try_edit)?;
            disagreements.push(Disagreement {
                located,
                first_verdict,
                is_random,
            });
        }
        counter.advance(status);
    }
    Ok(Verification {
        checked,
        disagreements,
    })
}

/// The mutants to check, in source order, since neighbours share most of an incremental build.
fn choose<'a>(project: &Project, report: &'a Report, sample: Sample) -> Result<Vec<Located<'a>>> {
    let choice = &project.options.choice;
    for id in &choice.id {
        let mutant = report.find(id)?.mutant;
        ensure!(
            has_verdict_to_check(mutant),
            "`{id}` is {:?} in the last report, which is no verdict to check",
            mutant.status
        );
    }
    let mut mutants = narrow::chosen(report, choice)?;
    mutants.retain(|located| has_verdict_to_check(located.mutant));
    fastrand::Rng::with_seed(sample.seed).shuffle(&mut mutants);
    if let Some(size) = sample.size {
        mutants.truncate(size);
    }
    mutants.sort_by_key(|located| (located.path, located.mutant.location));
    Ok(mutants)
}

/// Leaves out the mutants that might harm the tests' data, as a run would.
fn hold_back(project: &Project, report: &Report, mutants: &mut Vec<Located<'_>>) -> Result<()> {
    let widening = mutants.iter().filter(|it| it.mutant.may_widen_write);
    let ids: HashSet<String> = widening.map(|it| it.mutant.id.clone()).collect();
    // The flags have chosen from the report, and must not narrow the build any further.
    let mut options = project.options.clone();
    options.choice = Choice::default();
    // Without its diff, no run can look at the tests of a revert.
    let mut to_check = ids.clone();
    to_check.retain(|id| report.find(id).is_ok_and(|it| !it.mutant.is_revert()));
    rerun::narrow_to_files(&mut options, report, &to_check, &project.root);
    let mut allowed = data_guard::allowed_among(&project.with(&options)?, to_check)?;
    if project.settings.has_disposable_data() {
        allowed.clone_from(&ids);
    }

    let held_back = &ids - &allowed;
    mutants.retain(|located| !held_back.contains(&located.mutant.id));
    if !held_back.is_empty() {
        progress::warn(&format!(
            "not verifying {} that may update or delete more rows of an outside database; {}",
            count(held_back.len(), "mutant"),
            data_guard::HOW_TO_ALLOW
        ));
    }
    Ok(())
}

fn has_verdict_to_check(mutant: &MutantResult) -> bool {
    mutant.was_tried() || mutant.own_status() == Status::CompileError
}

/// One failure of the plain edit confirms a reported kill. A failure that contradicts the report
/// must meet the whole rule for a kill.
fn history(mutant: &MutantResult) -> History {
    if mutant.own_status().is_detected() {
        History::KillBeingVerified
    } else {
        History::Unknown
    }
}

fn agrees_on_a_retry(
    reported: Status,
    mut try_edit: impl FnMut() -> Result<Verdict>,
) -> Result<bool> {
    for _ in 1..TRIES {
        if agree(reported, try_edit()?.status) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A kill agrees with a timeout, since the order of the tests decides which comes first. A survivor
/// agrees with an uncovered mutant, since `cargo test` cannot tell the two apart.
fn agree(reported: Status, plain: Status) -> bool {
    reported == plain
        || (reported.is_detected() && plain.is_detected())
        || (reported.is_undetected() && plain.is_undetected())
}

impl Verification<'_> {
    /// A sentence for each disagreement, and one with the totals. They are not escaped.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = self
            .disagreements
            .iter()
            .map(Disagreement::describe)
            .collect();
        let mutants = count(self.checked, "mutant");
        let differences = count(self.differences(), "difference");
        lines.push(format!("verified {mutants}: {differences}"));
        lines
    }

    pub fn exit(&self) -> Exit {
        if self.differences() == 0 {
            Exit::Success
        } else {
            Exit::Undetected
        }
    }

    /// How many verdicts no try of the plain edit confirmed.
    fn differences(&self) -> usize {
        self.disagreements
            .iter()
            .filter(|disagreement| !disagreement.is_random)
            .count()
    }
}

impl Disagreement<'_> {
    fn describe(&self) -> String {
        let Located { path, mutant } = self.located;
        let label = if self.is_random { "random" } else { "differs" };
        let gives = if self.is_random {
            "sometimes gives"
        } else {
            "gives"
        };
        let start = mutant.location.start;
        let place = format!("{path}:{}:{}", start.line, start.column);
        let reported = mutant.own_status();
        let plain = self.first_verdict.status;
        let reason = self.first_verdict.reason.as_deref().unwrap_or_default();
        format!(
            "{label}: {} {place} {}: the report says {reported:?}, the plain edit {gives} {plain:?} ({reason})",
            mutant.id, mutant.description
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_agree_if_cargo_test_cannot_tell_them_apart() {
        assert!(agree(Status::Killed, Status::Timeout));
        assert!(agree(Status::NoCoverage, Status::Survived));
        assert!(agree(Status::CompileError, Status::CompileError));
        assert!(!agree(Status::Killed, Status::Survived));
        assert!(!agree(Status::Killed, Status::CompileError));
    }

    #[test]
    fn a_disagreement_is_tried_twice_more() {
        let agrees = |statuses: &[Status]| {
            let mut statuses = statuses.iter();
            let try_edit = || Ok(Verdict::new(*statuses.next().unwrap(), ""));
            agrees_on_a_retry(Status::Killed, try_edit).unwrap()
        };
        assert!(agrees(&[Status::Survived, Status::Killed]));
        assert!(!agrees(&[
            Status::Survived,
            Status::Survived,
            Status::Killed
        ]));
    }
}
