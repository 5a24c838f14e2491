//! Words for each verdict that differs from the standing picture, as it comes.

use anyhow::Result;
use mutest_engine::model::event::{Event, Listed};
use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::{Status, Verdict};
use mutest_engine::project::Project;
use mutest_findings::explanation::Explanation;
use mutest_findings::latest::order::{Urgencies, Urgency};
use mutest_findings::report::accepted::Accepted;
use mutest_findings::report::findings::Finding;
use mutest_findings::report::terminal::{self, Source};
use mutest_findings::report::{Report, assemble};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

pub struct News {
    root: PathBuf,
    urgencies: Urgencies,
    /// Nothing has been shown yet, so the old findings are worth showing too.
    is_first: bool,
    accepted: Accepted,
    undetected_before: HashSet<String>,
    sources: HashMap<String, String>,
    /// By file and start, the edited functions whose mutants are not all judged.
    edited: HashMap<(String, usize), Tally>,
    /// Those that are, so that a whole run does not repeat its preview.
    done: HashSet<(String, usize)>,
    /// With their files, the causes of the findings that have been shown.
    shown: HashSet<(String, String)>,
    killed: HashSet<String>,
    new: HashSet<String>,
}

#[derive(Default)]
struct Tally {
    open: HashSet<String>,
    detected: usize,
    undetected: usize,
}

impl News {
    pub fn new(
        project: &Project,
        before: &Report,
        urgencies: Urgencies,
        is_first: bool,
    ) -> Result<News> {
        let undetected = before
            .mutants()
            .filter(|(_, mutant)| mutant.own_status().is_undetected());
        Ok(News {
            root: project.root.clone(),
            accepted: Accepted::load(&project.root)?,
            undetected_before: undetected.map(|(_, mutant)| mutant.id.clone()).collect(),
            sources: HashMap::new(),
            edited: HashMap::new(),
            done: HashSet::new(),
            shown: HashSet::new(),
            killed: HashSet::new(),
            new: HashSet::new(),
            urgencies,
            is_first,
        })
    }

    /// Styled lines, which may be none.
    pub fn on_event(&mut self, event: &Event<'_>, explanation: Option<&Explanation>) -> String {
        match event {
            Event::Listed(mutants) => {
                self.edited.clear();
                for &Listed { mutant, source } in mutants {
                    self.sources
                        .entry(mutant.file.clone())
                        .or_insert_with(|| source.to_owned());
                    if !self.is_first
                        && mutant.obstacle.is_none()
                        && self.urgencies.get(&mutant.id) == Urgency::New
                    {
                        let function = self
                            .edited
                            .entry((mutant.file.clone(), mutant.function_start))
                            .or_default();
                        function.open.insert(mutant.id.clone());
                    }
                }
                String::new()
            }
            Event::Judged(mutant, verdict) => {
                self.difference(mutant, verdict, explanation)
                    + &self.progress(mutant, verdict.status)
            }
            _ => String::new(),
        }
    }

    pub fn tally(&self) -> String {
        let text = format!("{} killed, {} new", self.killed.len(), self.new.len());
        if self.is_first {
            String::new()
        } else {
            terminal::labelled("this save", &text)
        }
    }

    fn difference(
        &mut self,
        mutant: &Mutant,
        verdict: &Verdict,
        explanation: Option<&Explanation>,
    ) -> String {
        // A verdict may replace an earlier one of this run.
        let was_killed = self.killed.remove(&mutant.id);
        self.new.remove(&mutant.id);
        let was_undetected = self.undetected_before.contains(&mutant.id);
        let is_news =
            verdict.status.is_undetected() || (was_undetected && verdict.status.is_detected());
        if !is_news || self.accepted.has(mutant) {
            return String::new();
        }
        let (result, source) = (
            assemble::result(mutant, verdict, explanation),
            Source::new(&self.root.join(&mutant.file), &self.sources[&mutant.file]),
        );
        let line = |label: &str| {
            let text = format!(
                "{} {} {} in `{}`",
                mutant.id,
                source.place(&result),
                mutant.description,
                mutant.function
            );
            terminal::labelled(label, &text)
        };
        let Some(gap) = &result.gap else {
            self.killed.insert(mutant.id.clone());
            return if was_killed {
                String::new()
            } else {
                line("killed")
            };
        };
        if !was_undetected {
            self.new.insert(mutant.id.clone());
        }
        let could_have_died = self.urgencies.get(&mutant.id) < Urgency::Survivor
            && verdict.status == Status::Survived;
        let is_wanted = self.is_first || !was_undetected || could_have_died;
        if !is_wanted || !self.shown.insert((mutant.file.clone(), gap.cause.clone())) {
            return String::new();
        }
        let explained = || {
            terminal::explained(
                &Finding {
                    path: &mutant.file,
                    lead: &result,
                    gap,
                    others: Vec::new(),
                },
                &source,
            ) + "\n"
        };
        match (self.is_first, was_undetected) {
            (true, _) => explained(),
            (false, false) => line("new") + &explained(),
            (false, true) => line("survives"),
        }
    }

    fn progress(&mut self, mutant: &Mutant, status: Status) -> String {
        let place = (mutant.file.clone(), mutant.function_start);
        let function = self.edited.get_mut(&place);
        let Some(function) = function.filter(|function| function.open.contains(&mutant.id)) else {
            return String::new();
        };
        function.open.remove(&mutant.id);
        function.detected += usize::from(status.is_detected());
        function.undetected += usize::from(status.is_undetected());
        let Tally {
            open,
            detected,
            undetected,
        } = &*function;
        let text = format!(
            "`{}`, {detected} of {} detected",
            mutant.function,
            count(detected + undetected, "mutant")
        );
        if open.is_empty() && self.done.insert(place) {
            terminal::labelled("tried", &text)
        } else {
            String::new()
        }
    }
}
