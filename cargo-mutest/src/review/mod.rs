//! The dialogue of `cargo mutest review`: shows a finding, reads a key, and acts on it.

mod editor;

use crate::{console, suggestions};
use ::console::{Key, Term};
use anyhow::{Context, Result, ensure};
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::model::text::count;
use mutest_engine::project::Project;
use mutest_findings::latest;
use mutest_findings::report::accepted::edit::Edit;
use mutest_findings::report::findings::{Finding, findings};
use mutest_findings::report::{Report, narrow, terminal};
use mutest_suggest::stored::Suggestions;
use std::collections::HashSet;
use std::io::{self, IsTerminal};

const CONTROL_D: char = '\u{4}';

/// A review in progress.
pub struct Review<'a> {
    project: &'a Project,
    term: Term,
    /// The ids of the mutants that the user has dealt with.
    settled: HashSet<String>,
    tests_added: usize,
    accepted: usize,
    skipped: usize,
}

/// What the user did with a finding.
enum Decision {
    /// The suggested test was added. It kills the mutants with these ids.
    TookTest {
        kills: Vec<String>,
    },
    Accepted,
    Edited,
    Skipped,
    Quit,
}

impl<'a> Review<'a> {
    pub fn new(project: &'a Project) -> Result<Review<'a>> {
        let term = Term::stdout();
        ensure!(
            term.is_term() && io::stdin().is_terminal(),
            "`review` needs a terminal; in a script, use `cargo mutest report` and `cargo mutest accept`"
        );
        Ok(Review {
            project,
            term,
            settled: HashSet::new(),
            tests_added: 0,
            accepted: 0,
            skipped: 0,
        })
    }

    /// Goes through the findings until none is left, or the user quits.
    pub fn run(mut self) -> Result<()> {
        loop {
            // Each step may change the sources or the accepted list, so the results are read anew.
            let report = self.load_report()?;
            let mut open = findings(&report);
            open.retain(|finding| {
                finding
                    .mutants()
                    .any(|mutant| !self.settled.contains(&mutant.id))
            });
            let Some(finding) = open.first() else {
                return self.print_totals(&report);
            };
            self.print_finding(&report, finding, open.len())?;
            match self.ask(&report, finding)? {
                Decision::TookTest { kills } => {
                    self.settled.extend(kills);
                    self.tests_added += 1;
                }
                Decision::Accepted => self.accepted += 1,
                Decision::Skipped => self.skipped += 1,
                Decision::Edited => continue,
                Decision::Quit => return self.print_totals(&report),
            }
            // A new test may leave some of the finding's mutants alive. The next run will show it.
            self.settled.extend(ids_of(finding));
        }
    }

    fn load_report(&self) -> Result<Report> {
        let mut report = latest::report(self.project)?;
        suggestions::attach(&mut report, self.project);
        narrow::keep_chosen(&mut report, self.project)?;
        Ok(report)
    }

    /// `remaining` is the number of open findings, this one included.
    fn print_finding(
        &self,
        report: &Report,
        finding: &Finding<'_>,
        remaining: usize,
    ) -> Result<()> {
        let done = self.tests_added + self.accepted + self.skipped;
        let sources = terminal::sources(report, &self.project.root);
        let mut text = format!("\nFinding {} of {}\n", done + 1, done + remaining);
        text += &terminal::explained(finding, &sources);
        text += &terminal::suggested_test(finding.lead);
        console::results(&text)
    }

    fn print_totals(&self, report: &Report) -> Result<()> {
        let tests = count(self.tests_added, "test");
        let mut text = format!(
            "\nreviewed: {tests} added, {} accepted, {} skipped\n",
            self.accepted, self.skipped
        );
        if self.tests_added > 0 {
            let command = report.scope().command();
            text += &format!("next: `{command} --survivors` tries them again\n");
        }
        console::results(&text)
    }

    /// Asks until the user has decided. If an action fails, its error is shown and we ask again.
    fn ask(&self, report: &Report, finding: &Finding<'_>) -> Result<Decision> {
        let mut menu = "[a] accept  [e] edit  [s] skip  [q] quit\n".to_owned();
        if finding.lead.suggested_test.is_some() {
            menu.insert_str(0, "[t] take the test  ");
        }
        loop {
            console::results(&menu)?;
            let decision = match from_terminal(self.term.read_key())? {
                Key::Char('t') => self.take_test(finding),
                Key::Char('a') => {
                    let Some(reason) = self.ask_for_reason()? else {
                        continue;
                    };
                    self.accept(report, finding, &reason)
                }
                Key::Char('e') => self.edit(finding),
                Key::Char('s' | ' ') => Ok(Decision::Skipped),
                Key::Char('q' | CONTROL_D) | Key::Escape => Ok(Decision::Quit),
                _ => continue,
            };
            match decision {
                Err(error) if Exit::of(&error) != Exit::Interrupted => console::error(&error),
                other => return other,
            }
        }
    }

    fn ask_for_reason(&self) -> Result<Option<String>> {
        console::results("Why does no test need to kill it? (nothing to go back)\n")?;
        let line = from_terminal(self.term.read_line_initial_text(""))?;
        match line.trim() {
            "" => Ok(None),
            reason => Ok(Some(reason.to_owned())),
        }
    }

    /// Adds the test that is suggested for the finding to its file.
    fn take_test(&self, finding: &Finding<'_>) -> Result<Decision> {
        let lead = finding.lead;
        let shown = lead
            .suggested_test
            .as_ref()
            .context("there is no test for it; `cargo mutest suggest` looks for one")?;
        let stored = Suggestions::load(&self.project.output)?;
        let test = stored
            .suggestions
            .iter()
            .find(|test| test.name == shown.name && test.kills.contains(&lead.id))
            .context("the suggested tests have changed; start the review again")?;
        stored.apply(std::slice::from_ref(test), self.project)?;
        console::step("Added", &format!("{} to {}", test.title(), test.file));
        let kills = test.kills.clone();
        Ok(Decision::TookTest { kills })
    }

    fn accept(&self, report: &Report, finding: &Finding<'_>, reason: &str) -> Result<Decision> {
        let mut edit = Edit::begin(report, &self.project.root)?;
        edit.accept_named(&ids_of(finding), reason)?;
        console::result_lines(&edit.save()?)?;
        Ok(Decision::Accepted)
    }

    fn edit(&self, finding: &Finding<'_>) -> Result<Decision> {
        let path = self.project.root.join(finding.path);
        editor::open(&path, finding.lead.location.start.line)?;
        Ok(Decision::Edited)
    }
}

fn ids_of(finding: &Finding<'_>) -> Vec<String> {
    finding.mutants().map(|mutant| mutant.id.clone()).collect()
}

/// Turns Ctrl-C during a read from the terminal into an interruption of the command.
fn from_terminal<T>(read: io::Result<T>) -> Result<T> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(Stop::Interrupted.into()),
        other => other.context("cannot read from the terminal"),
    }
}
