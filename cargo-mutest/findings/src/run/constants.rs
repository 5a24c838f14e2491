//! `--constants`: the mutants that no switch reaches, each as a plain edit.

use super::Context;
use super::events::Events;
use crate::explain;
use anyhow::Result;
use mutest_engine::model::event::{Event, Phase};
use mutest_engine::model::exit::Exit;
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::{count, edited};
use mutest_engine::model::verdict::{Status, TestName, Verdict};
use mutest_engine::progress::{self, Progress};
use mutest_engine::testing::plain::PlainCopy;
use mutest_engine::testing::whole::TestCommands;
use mutest_engine::verdict::trial::journal::Journal;
use mutest_engine::workspace::Workspace;
use std::collections::HashMap;

/// `known` holds the verdicts of the run that is resumed.
pub fn get(
    Context {
        project,
        cargo,
        sources,
    }: Context<'_>,
    snapshot: Workspace,
    mutants: &[&Mutant],
    flaky: Vec<TestName>,
    (journal, known): (&mut Journal, &HashMap<String, Verdict>),
    events: &mut Events<'_>,
) -> Result<()> {
    mutants.iter().for_each(|mutant| {
        events.emit(Event::Judged(
            mutant,
            &Verdict {
                needs_rebuild: true,
                ..Verdict::default()
            },
        ))
    });
    let options = project.test_options();
    let commands = TestCommands::new(&options, project.has_doctests(), flaky);
    let ready = PlainCopy::from_snapshot(snapshot, project, cargo, options.for_test());
    let mut plain = match ready.and_then(|mut plain| plain.check_tests(&commands).map(|()| plain)) {
        Ok(plain) => plain,
        Err(error) if Exit::of(&error) == Exit::Interrupted => return Err(error),
        // The other verdicts are still worth their report.
        Err(error) => {
            progress::error(&error);
            let failed = Verdict::new(
                Status::RuntimeError,
                "the plain copy of the project fails with no edit in it",
            );
            mutants.iter().for_each(|it| {
                events.emit(Event::Judged(
                    it,
                    &Verdict {
                        needs_rebuild: true,
                        ..failed.clone()
                    },
                ))
            });
            return Ok(());
        }
    };
    progress::step(
        "Rebuilding",
        &format!("for each of {}", count(mutants.len(), "mutant")),
    );
    let mut progress = Progress::new(mutants.len());
    for mutant in mutants {
        let (key, source) = (
            format!("rebuilt {}", mutant.id),
            &sources.files[&mutant.file].text,
        );
        let verdict = match known.get(&key) {
            Some(verdict) => verdict.clone(),
            None => mutest_engine::verdict::plain_edit::judge(
                &mut plain,
                &commands,
                &mutant.file,
                [
                    source,
                    &edited(source, mutant.location, &mutant.replacement),
                ],
                2,
            )?,
        };
        journal.add(&key, &verdict)?;
        progress.advance(verdict.status);
        let explanation = (verdict.status == Status::Survived).then(|| explain::rebuilt(mutant));
        events.emit_explained(
            Event::Judged(
                mutant,
                &Verdict {
                    needs_rebuild: true,
                    ..verdict
                },
            ),
            explanation.as_ref(),
        );
        events.go_on()?;
    }
    events.emit(Event::PhaseEnded(Phase::Constants));
    Ok(())
}
