//! `cargo mutest verify`: holds the last report to the definition of a verdict.

use crate::console;
use anyhow::{Result, ensure};
use mutest_engine::cargo::Cargo;
use mutest_engine::model::exit::Exit;
use mutest_engine::model::text::{self, count};
use mutest_engine::model::verdict::Status;
use mutest_engine::progress::Progress;
use mutest_engine::project::Project;
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::whole::TestCommands;
use mutest_findings::escape;
use mutest_findings::report::{MutantResult, Report, narrow};

/// A difference is tried this many times in all, to tell a wrong verdict from a random test.
const TRIES: usize = 3;

/// What to print, and the exit code.
pub fn verify(
    project: &Project,
    report: &Report,
    sample: Option<usize>,
    seed: u64,
) -> Result<(String, Exit)> {
    let mutants = choose(project, report, sample, seed)?;
    narrow::ensure_unchanged(report, &mutants, &project.root, "verify")?;
    if project.source_digest() != report.mutest.source_digest {
        console::warn(
            "other sources have changed since the report, which may be the cause of a difference",
        );
    }
    let cargo = Cargo::new(project)?;
    let commands = TestCommands::new(
        &project.test_options(),
        project.has_doctests(),
        report.flaky_tests(),
    );
    let mut plain = PlainCopy::new(project, &cargo, project.test_options().for_test())?;
    plain.check_tests(&commands)?;

    console::step(
        "Verifying",
        &format!("{} as plain edits", count(mutants.len(), "mutant")),
    );
    let (mut progress, mut out, mut differences) = (Progress::new(mutants.len()), String::new(), 0);
    for &(path, mutant) in &mutants {
        let (reported, source) = (mutant.own_status(), &report.files[path].source);
        let edited = text::edited(source, mutant.location, &mutant.replacement);
        let mut verdicts = vec![mutest_engine::verdict::plain_edit::judge(
            &mut plain,
            &commands,
            path,
            [source, &edited],
            1,
        )?];
        while verdicts.len() < TRIES
            && !verdicts
                .iter()
                .any(|verdict| agree(reported, verdict.status))
        {
            verdicts.push(mutest_engine::verdict::plain_edit::judge(
                &mut plain,
                &commands,
                path,
                [source, &edited],
                1,
            )?);
        }
        let (first, start) = (&verdicts[0], mutant.location.start);
        progress.advance(first.status);
        if agree(reported, first.status) {
            continue;
        }
        let is_random = verdicts
            .iter()
            .any(|verdict| agree(reported, verdict.status));
        differences += usize::from(!is_random);
        let (label, gives) = if is_random {
            ("random", "sometimes gives")
        } else {
            ("differs", "gives")
        };
        let (id, reason) = (&mutant.id, first.reason.as_deref().unwrap_or_default());
        let line = format!(
            "{label}: {id} {path}:{}:{} {}: the report says {reported:?}, the plain edit {gives} {:?} ({reason})",
            start.line, start.column, mutant.description, first.status
        );
        out += &format!("{}\n", escape::line(&line));
    }
    out += &format!(
        "verified {}: {}\n",
        count(mutants.len(), "mutant"),
        count(differences, "difference")
    );
    Ok((
        out,
        if differences == 0 {
            Exit::Success
        } else {
            Exit::Undetected
        },
    ))
}

fn choose<'a>(
    project: &Project,
    report: &'a Report,
    sample: Option<usize>,
    seed: u64,
) -> Result<Vec<(&'a str, &'a MutantResult)>> {
    let has_verdict = |mutant: &MutantResult| {
        !matches!(
            mutant.own_status(),
            Status::Ignored | Status::Pending | Status::RuntimeError
        )
    };
    for id in &project.options.choice.id {
        let (_, mutant) = report.find(id)?;
        ensure!(
            has_verdict(mutant),
            "`{id}` is {:?} in the last report, which is no verdict to check",
            mutant.status
        );
    }
    let mut mutants = narrow::chosen(report, &project.options.choice)?;
    mutants.retain(|(_, mutant)| has_verdict(mutant));
    fastrand::Rng::with_seed(seed).shuffle(&mut mutants);
    mutants.truncate(sample.unwrap_or(usize::MAX));
    // Neighbours share most of an incremental build.
    mutants.sort_by_key(|(path, mutant)| (*path, mutant.location));
    Ok(mutants)
}

/// Whether a failure or a hang comes first depends on the order of the tests, so those two agree.
fn agree(reported: Status, plain: Status) -> bool {
    reported == plain
        || (reported.is_detected() && plain.is_detected())
        || (reported.is_undetected() && plain.is_undetected())
}
