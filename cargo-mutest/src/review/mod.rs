//! `cargo mutest review`: steps through the findings, and asks what to do with each.

mod editor;

use crate::console;
use ::console::{Key, Term};
use anyhow::{Context, Result, ensure};
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::model::text::count;
use mutest_engine::project::Project;
use mutest_findings::report::findings::{Finding, findings};
use mutest_findings::report::{MutantResult, Report, terminal};
use std::collections::HashSet;
use std::io::{self, IsTerminal};

/// What a review reads and changes.
pub trait Subject {
    /// The findings as they stand now.
    fn report(&self) -> Result<Report>;
    fn accept(&self, report: &Report, ids: Vec<String>, reason: &str) -> Result<()>;
    /// Writes the test of this name that is suggested for a mutant, and returns the ids of all that it kills.
    fn take_test(&self, name: &str, id: &str) -> Result<Vec<String>>;
}

enum Outcome {
    TookTest(Vec<String>),
    Accepted,
    Edited,
    Skipped,
    Quit,
}

pub fn review(project: &Project, subject: &dyn Subject) -> Result<Exit> {
    let term = Term::stdout();
    ensure!(
        term.is_term() && io::stdin().is_terminal(),
        "`review` needs a terminal; in a script, use `cargo mutest report` and `cargo mutest accept`"
    );
    let mut report = subject.report()?;
    let mut settled: HashSet<String> = HashSet::new();
    let (mut tests, mut accepted, mut skipped) = (0, 0, 0);
    loop {
        let mut open = findings(&report);
        open.retain(|finding| mutants(finding).any(|mutant| !settled.contains(&mutant.id)));
        let Some(finding) = open.first() else { break };
        let done = tests + accepted + skipped;
        let sources = terminal::sources(&report, &project.root);
        let shown = terminal::explained(finding, &sources[finding.path])
            + &terminal::suggested_test(finding.lead);
        console::results(&format!(
            "\nFinding {} of {}\n{shown}",
            done + 1,
            done + open.len()
        ))?;

        match ask(&term, project, subject, &report, finding)? {
            Outcome::TookTest(killed) => {
                settled.extend(killed);
                tests += 1;
            }
            Outcome::Accepted => accepted += 1,
            Outcome::Skipped => skipped += 1,
            Outcome::Edited => {
                report = subject.report()?;
                continue;
            }
            Outcome::Quit => break,
        }
        // A test may leave some of the finding's mutants alive, which the next run will show.
        settled.extend(mutants(finding).map(|mutant| mutant.id.clone()));
        report = subject.report()?;
    }
    console::results(&format!(
        "\nreviewed: {} added, {accepted} accepted, {skipped} skipped\n",
        count(tests, "test")
    ))?;
    if tests > 0 {
        console::results(&format!(
            "next: `{} --survivors` tries them again\n",
            report.scope().command()
        ))?;
    }
    Ok(Exit::Success)
}

/// An action that fails leaves the question open.
fn ask(
    term: &Term,
    project: &Project,
    subject: &dyn Subject,
    report: &Report,
    finding: &Finding<'_>,
) -> Result<Outcome> {
    let lead = finding.lead;
    let offer = if lead.suggested_test.is_some() {
        "[t] take the test  "
    } else {
        ""
    };
    loop {
        console::results(&format!(
            "{offer}[a] accept  [e] edit  [s] skip  [q] quit\n"
        ))?;
        let outcome = match answered(term.read_key())? {
            Key::Char('t') => (lead.suggested_test.as_ref())
                .context("there is no test for it; `cargo mutest suggest` looks for one")
                .and_then(|test| {
                    subject
                        .take_test(&test.name, &lead.id)
                        .map(Outcome::TookTest)
                }),
            Key::Char('a') => {
                console::results("Why does no test need to kill it? (nothing to go back)\n")?;
                let reason = answered(term.read_line_initial_text(""))?;
                if reason.trim().is_empty() {
                    continue;
                }
                let ids = mutants(finding).map(|mutant| mutant.id.clone()).collect();
                subject
                    .accept(report, ids, &reason)
                    .map(|()| Outcome::Accepted)
            }
            Key::Char('e') => {
                editor::open(&project.root.join(finding.path), lead.location.start.line)
                    .map(|()| Outcome::Edited)
            }
            Key::Char('s' | ' ') => Ok(Outcome::Skipped),
            Key::Char('q' | '\u{4}') | Key::Escape => Ok(Outcome::Quit),
            _ => continue,
        };
        match outcome {
            Err(error) if Exit::of(&error) != Exit::Interrupted => console::error(&error),
            other => return other,
        }
    }
}

fn answered<T>(answer: io::Result<T>) -> Result<T> {
    match answer {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(Stop::Interrupted.into()),
        other => other.context("cannot read from the terminal"),
    }
}

fn mutants<'a>(finding: &Finding<'a>) -> impl Iterator<Item = &'a MutantResult> {
    std::iter::once(finding.lead).chain(finding.others.iter().copied())
}
