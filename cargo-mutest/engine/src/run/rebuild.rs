//! `--constants`: tries each mutant that no switch can turn on as a plain edit, with its own build.

use super::journal::Journal;
use super::listener::Events;
use super::runners::TestingEnd;
use super::{Context, reverts};
use crate::cargo::workers::CommandFailure;
use crate::model::event::{Event, Phase, TestSummary};
use crate::model::exit::Exit;
use crate::model::mutant::Mutant;
use crate::model::text::{self, count};
use crate::model::verdict::{Status, TestName, Verdict};
use crate::progress::{self, Progress};
use crate::project::Project;
use crate::source::Sources;
use crate::source::hunks::Hunk;
use crate::testing::plain::PlainCopy;
use crate::verdict::kill::{self, History};
use crate::verdict::plain_edit::{Edit, EditJudge};
use crate::verdict::whole_suite::Worklist;
use crate::workspace::Workspace;
use anyhow::Result;

/// Whether the run will probably rebuild for some mutant, as far as is known before the build.
pub fn is_expected(project: &Project, sources: &Sources) -> bool {
    let is_outside_bodies = |hunk: &Hunk| hunk.earlier_body.is_none();
    project.options.choice.constants
        || project.settings.has_reverts()
        || sources.hunks.all.iter().any(is_outside_bodies)
}

/// A mutant that needs a rebuild starts out as `Ignored`. If rebuilds are wanted, this makes each
/// such mutant `Pending`, so that a run which ends before its rebuilds counts them as not tried.
pub fn mark_as_pending(project: &Project, chosen: &[&Mutant], events: &mut Events<'_>) {
    for mutant in chosen {
        if Verdict::from_build(mutant).needs_rebuild && project.wants_rebuild_of(mutant) {
            emit(events, mutant, Verdict::pending());
        }
    }
}

/// Builds and tests each mutant in `copy`, which is a plain copy of the project, and emits its verdict.
pub fn test_each(
    context: Context<'_>,
    copy: Workspace,
    mutants: &[&Mutant],
    flaky: Vec<TestName>,
    journal: &mut Journal,
    events: &mut Events<'_>,
) -> Result<TestingEnd> {
    if mutants.is_empty() {
        return Ok(TestingEnd::Complete);
    }
    if events.should_stop() {
        return Ok(TestingEnd::Stopped);
    }
    let judge = match prepare(context, copy, flaky) {
        Ok(judge) => judge,
        Err(error) if Exit::of(&error) == Exit::Interrupted => return Err(error),
        Err(error) if error.is::<CommandFailure>() => return Err(error),
        // The run goes on, since the other verdicts are still worth their report.
        Err(error) => {
            progress::error(&error);
            let reason = "the plain copy of the project fails with no edit in it";
            for mutant in mutants {
                emit(events, mutant, Verdict::new(Status::RuntimeError, reason));
            }
            return Ok(TestingEnd::Complete);
        }
    };
    judge_each(context, judge, mutants, journal, events)
}

/// Builds and tests each mutant in the judge's copy, and emits its verdict.
pub fn judge_each(
    context: Context<'_>,
    mut judge: EditJudge<'_>,
    mutants: &[&Mutant],
    journal: &mut Journal,
    events: &mut Events<'_>,
) -> Result<TestingEnd> {
    progress::step(
        "Rebuilding",
        &format!("for each of {}", count(mutants.len(), "mutant")),
    );
    let mut progress = Progress::new(mutants.len());
    let mut worklist = Worklist::new(mutants);
    let mut named_flaky = judge.flaky_tests().len();
    while let Some(mutant) = worklist.take_next() {
        // A revert may grow by the hunks that it needs. The journal lacks those, so none is resumed.
        let mut revert = None;
        let verdict = if mutant.is_revert() {
            let tried = reverts::judge(context.sources, mutant, &mut judge)?;
            revert = Some(tried.mutant);
            tried.verdict
        } else {
            resume_or_judge(context, mutant, &mut judge, journal)?
        };
        worklist.record(mutant, &verdict);
        journal.add(&journal_key(mutant), &verdict)?;
        progress.advance(verdict.status);
        emit(events, revert.as_ref().unwrap_or(mutant), verdict);
        audit(
            context,
            &worklist.take_unaudited(),
            &mut judge,
            journal,
            events,
        )?;
        name_flaky_tests(&judge.flaky_tests()[named_flaky..], mutant, events);
        named_flaky = judge.flaky_tests().len();

        // A test may just have proved flaky. The mutants that it killed are tried again.
        for doubtful in worklist.withdraw_kills(judge.flaky_tests()) {
            journal.add(&journal_key(doubtful), &Verdict::pending())?;
            progress.advance(Status::Pending);
            emit(events, doubtful, Verdict::pending());
        }
        if events.should_stop() {
            return Ok(TestingEnd::Stopped);
        }
    }
    events.end_phase(Phase::Constants);
    Ok(TestingEnd::Complete)
}

/// Runs the controls that the kills of these mutants did without. If the unedited tests no longer
/// pass, those kills prove nothing.
fn audit(
    context: Context<'_>,
    killed: &[&Mutant],
    judge: &mut EditJudge<'_>,
    journal: &mut Journal,
    events: &mut Events<'_>,
) -> Result<()> {
    let Some(last) = killed.last() else {
        return Ok(());
    };
    let original = context.sources.text_of(&last.file);
    let no_edit = Edit {
        path: &last.file,
        original,
        mutated: original,
        others: &[],
    };
    if let Some(reason) = judge.audit(no_edit)? {
        for mutant in killed {
            let verdict = Verdict::new(Status::RuntimeError, reason);
            journal.add(&journal_key(mutant), &verdict)?;
            emit(events, mutant, verdict);
        }
    }
    Ok(())
}

/// Reports tests that have proved flaky with this mutant. Cargo's output does not give their files.
fn name_flaky_tests(tests: &[TestName], mutant: &Mutant, events: &mut Events<'_>) {
    for name in tests {
        let summary = TestSummary {
            id: name.clone(),
            name: name.clone(),
            flaky: true,
            ..TestSummary::default()
        };
        events.emit(Event::Tested(&mutant.file, summary));
    }
}

/// Builds the unedited copy, and checks that its tests pass.
pub fn prepare(
    context: Context<'_>,
    copy: Workspace,
    flaky: Vec<TestName>,
) -> Result<EditJudge<'_>> {
    let Context { project, cargo, .. } = context;
    let copy = PlainCopy::from_snapshot(copy, project, cargo, project.test_options().for_test())?;
    EditJudge::new(project, copy, flaky)
}

fn resume_or_judge(
    context: Context<'_>,
    mutant: &Mutant,
    judge: &mut EditJudge<'_>,
    journal: &Journal,
) -> Result<Verdict> {
    if let Some(resumed) = journal.resumed.get(&journal_key(mutant))
        && !kill::is_withdrawn(resumed, judge.flaky_tests())
    {
        return Ok(resumed.clone());
    }
    let original = context.sources.text_of(&mutant.file);
    let mutated = text::edited(original, mutant.location, &mutant.replacement);
    let edit = Edit {
        path: &mutant.file,
        original,
        mutated: &mutated,
        others: &[],
    };
    judge.judge(edit, History::Unknown)
}

/// A mutant may be tried both by its switch and by a rebuild, so the two have different keys.
pub fn journal_key(mutant: &Mutant) -> String {
    format!("rebuilt {}", mutant.id)
}

fn emit(events: &mut Events<'_>, mutant: &Mutant, verdict: Verdict) {
    let verdict = Verdict {
        needs_rebuild: true,
        ..verdict
    };
    events.emit(Event::Judged(mutant, &verdict));
}
