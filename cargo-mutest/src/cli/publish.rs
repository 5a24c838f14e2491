//! Writes a report in each of its formats, and prints it.

use super::args::{MessageFormat, Results};
use crate::console;
use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use mutest_engine::model::exit::{Exit, Stop};
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::report::{Report, github, html, messages, sarif, terminal};
use std::io;
use std::path::{Path, PathBuf};

pub struct Destination<'a> {
    folder: PathBuf,
    root: PathBuf,
    /// From the repository's root to the workspace's.
    prefix: String,
    metadata: Option<&'a Metadata>,
}

impl<'a> Destination<'a> {
    pub fn of(project: &'a Project) -> Destination<'a> {
        let (folder, root) = (project.output.clone(), project.root.clone());
        Destination {
            folder,
            root,
            prefix: project.prefix_in_repository(),
            metadata: Some(&project.metadata),
        }
    }

    /// Outside any project.
    pub fn alone(folder: &Path) -> Result<Destination<'a>> {
        let (folder, root) = (std::path::absolute(folder)?, std::env::current_dir()?);
        Ok(Destination {
            folder,
            root,
            prefix: String::new(),
            metadata: None,
        })
    }

    pub fn page(&self) -> PathBuf {
        self.folder.join("index.html")
    }

    pub fn save(&self, report: &Report) -> Result<()> {
        report.save(&self.folder)?;
        sarif::save(report, &self.folder, &self.prefix)?;
        html::save(report, &self.page())
    }
}

/// Everything that follows a run.
pub fn run(
    report: &Report,
    to: &Destination<'_>,
    options: &Options,
    results: Results,
) -> Result<Exit> {
    let (saved, format) = (to.save(report), results.message_format);
    // The verdicts are worth seeing even if they cannot be saved.
    findings(report, to, format)?;
    let timings = if options.running.timings {
        terminal::timings(report)
    } else {
        String::new()
    };
    summary(
        &(terminal::closing(report, &to.page(), &to.root) + &timings),
        format,
    )?;
    saved?;
    // GitHub reads its commands from both streams.
    match format {
        MessageFormat::Human => github::publish(report, &to.prefix, &mut io::stdout())?,
        _ => github::publish(report, &to.prefix, &mut io::stderr())?,
    }
    open(&to.page(), options);
    Ok(report.exit())
}

pub fn findings(report: &Report, to: &Destination<'_>, format: MessageFormat) -> Result<()> {
    console::results(&match format {
        MessageFormat::Human => terminal::results(report, &to.root),
        MessageFormat::Short => terminal::short(report, &to.root),
        MessageFormat::Json | MessageFormat::JsonDiagnosticRenderedAnsi => {
            let metadata = to
                .metadata
                .context("--message-format json names packages, so it needs a project")?;
            messages::json(report, metadata, format != MessageFormat::Json)
                + &messages::finished(true)
        }
    })
}

/// A program that reads the findings must find nothing else among them.
pub fn summary(text: &str, format: MessageFormat) -> Result<()> {
    if format != MessageFormat::Human {
        text.lines().for_each(console::print);
        return Ok(());
    }
    console::results(text)
}

/// An editor that runs us in place of `cargo check` still needs the compiler's errors.
pub fn failure(error: &anyhow::Error, project: &Project, format: MessageFormat) -> Result<()> {
    let errors = match error.downcast_ref() {
        Some(Stop::DoesNotBuild(_, errors)) => &errors[..],
        _ => &[],
    };
    console::results(&match format {
        MessageFormat::Human => String::new(),
        MessageFormat::Short => terminal::short_errors(errors, &project.root),
        MessageFormat::Json | MessageFormat::JsonDiagnosticRenderedAnsi => {
            messages::errors(errors, &project.metadata, format != MessageFormat::Json)
                + &messages::finished(false)
        }
    })
}

pub fn open(page: &Path, options: &Options) {
    if options.running.open {
        opener::open(page).unwrap_or_else(|error| {
            console::warn(&format!("cannot open {}: {error}", page.display()))
        });
    }
}
