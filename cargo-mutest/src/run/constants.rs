//! `--constants`: the mutants that no switch reaches, each as a plain edit.

use super::Context;
use super::events::Events;
use crate::console::{self, Progress};
use crate::exec::plain::PlainCopy;
use crate::exec::whole::Commands;
use crate::explain;
use crate::model::event::Event;
use crate::model::exit::Exit;
use crate::model::mutant::Mutant;
use crate::model::text::{count, edited};
use crate::model::verdict::{Status, TestName, Verdict};
use crate::trial::journal::Journal;
use crate::workspace::Workspace;
use anyhow::Result;
use std::collections::HashMap;

/// `known` holds the verdicts of the run that is resumed.
pub fn get(
    Context { project, cargo, sources }: Context<'_>,
    snapshot: Workspace,
    mutants: &[&Mutant],
    flaky: Vec<TestName>,
    (journal, known): (&mut Journal, &HashMap<String, Verdict>),
    events: &mut Events<'_>,
) -> Result<()> {
    mutants
        .iter()
        .for_each(|mutant| events.tell(Event::Judged(mutant, &Verdict { needs_rebuild: true, ..Verdict::default() })));
    let options = project.test_options();
    let commands = Commands::new(&options, project.has_doctests(), flaky);
    let ready = PlainCopy::of(snapshot, project, cargo, options.for_test());
    let mut plain = match ready.and_then(|mut plain| plain.check_tests(&commands).map(|()| plain)) {
        Ok(plain) => plain,
        Err(error) if Exit::of(&error) == Exit::Interrupted => return Err(error),
        // The other verdicts are still worth their report.
        Err(error) => {
            console::error(&error);
            let failed = Verdict::new(Status::RuntimeError, "the plain copy of the project fails with no edit in it");
            mutants
                .iter()
                .for_each(|it| events.tell(Event::Judged(it, &Verdict { needs_rebuild: true, ..failed.clone() })));
            return Ok(());
        }
    };
    console::step("Rebuilding", &format!("for each of {}", count(mutants.len(), "mutant")));
    let mut progress = Progress::new(mutants.len());
    for mutant in mutants {
        let (key, source) = (format!("rebuilt {}", mutant.id), &sources.files[&mutant.file].text);
        let verdict = match known.get(&key) {
            Some(verdict) => verdict.clone(),
            None => plain.judge(
                &commands,
                &mutant.file,
                [source, &edited(source, mutant.location, &mutant.replacement)],
                2,
            )?,
        };
        journal.add(&key, &verdict)?;
        progress.advance(verdict.status);
        let explanation = (verdict.status == Status::Survived).then(|| explain::rebuilt(mutant));
        events.tell(Event::Judged(mutant, &Verdict { explanation, needs_rebuild: true, ..verdict }));
        events.go_on()?;
    }
    events.tell(Event::Phase("constants"));
    Ok(())
}
