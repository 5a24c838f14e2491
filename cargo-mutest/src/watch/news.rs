//! Describes each verdict that differs from the latest results, as soon as it comes.

use super::edited::EditedFunctions;
use anyhow::Result;
use mutest_engine::model::event::{Event, Listed};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::verdict::{Status, Verdict};
use mutest_engine::project::Project;
use mutest_findings::explanation::{Explanation, Gap};
use mutest_findings::latest::order::{Urgencies, Urgency};
use mutest_findings::report::accepted::Accepted;
use mutest_findings::report::findings::Finding;
use mutest_findings::report::terminal::{self, Source};
use mutest_findings::report::{Located, Report, assemble};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

/// Why `watch` makes a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// No run has got to its end yet, so the old findings are worth showing too.
    Start,
    Save,
}

/// Turns the events of one run into lines about what has changed.
pub struct News {
    root: PathBuf,
    occasion: Occasion,
    urgencies: Urgencies,
    accepted: Accepted,
    /// The ids of the mutants that were undetected before this run.
    undetected_before: HashSet<String>,
    /// The text of each file, by its path.
    sources: HashMap<String, String>,
    edited: EditedFunctions,
    /// The causes of the findings that have been shown, by the path of their file.
    shown_causes: HashMap<String, HashSet<String>>,
    /// The ids of the earlier survivors that are now detected.
    newly_killed: HashSet<String>,
    /// The ids of the undetected mutants that were not known before.
    newly_undetected: HashSet<String>,
}

impl News {
    /// `before` holds the latest results, from which `urgencies` were made.
    pub fn new(
        project: &Project,
        before: &Report,
        urgencies: Urgencies,
        occasion: Occasion,
    ) -> Result<News> {
        let undetected = before
            .mutants()
            .filter(|mutant| mutant.own_status().is_undetected());
        Ok(News {
            root: project.root.clone(),
            occasion,
            urgencies,
            accepted: Accepted::load(&project.root)?,
            undetected_before: undetected.map(|mutant| mutant.id.clone()).collect(),
            sources: HashMap::new(),
            edited: EditedFunctions::default(),
            shown_causes: HashMap::new(),
            newly_killed: HashSet::new(),
            newly_undetected: HashSet::new(),
        })
    }

    /// The styled lines to print for an event, which are mostly none.
    pub fn on_event(&mut self, event: &Event<'_>, explanation: Option<&Explanation>) -> String {
        let mut lines = String::new();
        match event {
            Event::Listed(mutants) => self.on_listed(mutants),
            Event::Judged(mutant, verdict) => {
                lines.extend(self.on_verdict(mutant, verdict, explanation));
                lines.extend(self.edited.on_verdict(mutant, verdict.status));
            }
            _ => {}
        }
        lines
    }

    /// The line that sums up what a save has changed.
    pub fn totals(&self) -> String {
        if self.occasion == Occasion::Start {
            return String::new();
        }
        let text = format!(
            "{} killed, {} new",
            self.newly_killed.len(),
            self.newly_undetected.len()
        );
        terminal::labelled("this save", &text)
    }

    fn on_listed(&mut self, listed: &[Listed<'_>]) {
        self.edited.restart();
        for &Listed { mutant, source } in listed {
            self.sources
                .entry(mutant.file.clone())
                .or_insert_with(|| source.to_owned());
            let is_edited =
                self.occasion == Occasion::Save && self.urgencies.get(&mutant.id) == Urgency::New;
            if is_edited && mutant.obstacle.is_none() {
                self.edited.await_verdict(mutant);
            }
        }
    }

    fn on_verdict(
        &mut self,
        mutant: &Mutant,
        verdict: &Verdict,
        explanation: Option<&Explanation>,
    ) -> Option<String> {
        // A verdict may replace an earlier one of this run, or of its preview.
        let was_announced_as_killed = self.newly_killed.remove(&mutant.id);
        self.newly_undetected.remove(&mutant.id);
        let is_killed_survivor =
            verdict.status.is_detected() && self.undetected_before.contains(&mutant.id);
        let may_be_news = is_killed_survivor || verdict.status.is_undetected();
        if !may_be_news || self.accepted.contains(mutant) {
            return None;
        }

        let result = assemble::result(mutant, verdict, explanation);
        let located = Located {
            path: &mutant.file,
            mutant: &result,
        };
        if let Some(gap) = &result.gap {
            return self.on_undetected(located, gap);
        }
        self.newly_killed.insert(mutant.id.clone());
        if was_announced_as_killed {
            return None;
        }
        Some(self.one_line("killed", located))
    }

    fn on_undetected(&mut self, located: Located<'_>, gap: &Gap) -> Option<String> {
        let Located { path, mutant } = located;
        let is_new = !self.undetected_before.contains(&mutant.id);
        if is_new {
            self.newly_undetected.insert(mutant.id.clone());
        }
        // A known survivor is worth a line only if the save could have killed it.
        let withstood_a_change =
            mutant.status == Status::Survived && self.urgencies.get(&mutant.id) < Urgency::Survivor;
        if self.occasion == Occasion::Save && !is_new && !withstood_a_change {
            return None;
        }
        let shown_causes = self.shown_causes.entry(path.to_owned()).or_default();
        let is_first_of_its_finding = shown_causes.insert(gap.cause.clone());
        if !is_first_of_its_finding {
            return None;
        }
        Some(match self.occasion {
            Occasion::Start => self.in_full(located, gap),
            Occasion::Save if is_new => self.one_line("new", located) + &self.in_full(located, gap),
            Occasion::Save => self.one_line("survives", located),
        })
    }

    fn one_line(&self, label: &str, located: Located<'_>) -> String {
        let mutant = located.mutant;
        let place = self.source(located.path).place(mutant);
        let text = format!(
            "{} {place} {} in `{}`",
            mutant.id, mutant.description, mutant.function
        );
        terminal::labelled(label, &text)
    }

    fn in_full(&self, located: Located<'_>, gap: &Gap) -> String {
        let mut mutant = located.mutant.clone();
        mutest_findings::triage::assess_alone(&self.sources[located.path], &mut mutant);
        let finding = Finding::new(located.path, &mutant, mutant.gap.as_ref().unwrap_or(gap));
        let sources = [(located.path, self.source(located.path))].into();
        terminal::explained(&finding, &sources) + "\n"
    }

    fn source(&self, path: &str) -> Source<'_> {
        Source::new(&self.root.join(path), &self.sources[path])
    }
}
