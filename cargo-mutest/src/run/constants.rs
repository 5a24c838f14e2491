//! `--constants`: the mutants that no switch reaches, each as a plain edit.

use super::Context;
use super::events::Events;
use crate::console::{self, Progress};
use crate::exec::plain::PlainCopy;
use crate::exec::whole::Commands;
use crate::explain;
use crate::model::event::Event;
use crate::model::mutant::Mutant;
use crate::model::text::{count, edited};
use crate::model::verdict::{Status, TestName, Verdict};
use crate::project::options::TestTool;
use crate::trial::journal::Journal;
use anyhow::Result;
use std::collections::HashMap;

/// `known` holds the verdicts of the run that is resumed.
pub fn get(
    Context { project, cargo, sources }: Context<'_>,
    mutants: &[&Mutant],
    flaky: Vec<TestName>,
    (journal, known): (&mut Journal, &HashMap<String, Verdict>),
    events: &mut Events<'_>,
) -> Result<()> {
    mutants
        .iter()
        .for_each(|mutant| events.tell(Event::Judged(mutant, &Verdict { needs_rebuild: true, ..Verdict::default() })));
    let options = project.test_options();
    let commands = Commands::new(TestTool::Cargo, &options, false, flaky);
    let mut plain = PlainCopy::new(project, cargo, options.for_test())?;
    plain.check_tests(&commands)?;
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
