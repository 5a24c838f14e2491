//! Saves a report and prints it. The formats themselves are in `mutest_findings::report::formats`.

use crate::console;
use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::project::Project;
use mutest_engine::project::options::Options;
use mutest_findings::report::formats::{Destination, MessageFormat, Reader, failure, github};
use mutest_findings::report::{Report, terminal};
use std::io;
use std::path::Path;

/// Does all that follows a run, and returns the run's exit code.
pub fn run(
    report: &Report,
    destination: &Destination<'_>,
    options: &Options,
    format: &MessageFormat,
) -> Result<Exit> {
    // The verdicts are worth seeing even if they cannot be saved, so this error waits.
    let saved = destination.save(report);
    findings(report, destination, format)?;
    let mut closing = terminal::closing(report, &destination.page(), &destination.root);
    if options.running.timings {
        closing += &terminal::timings(report);
    }
    for_people(&closing, format)?;
    saved?;
    // GitHub reads its commands from both streams.
    match format.reader {
        Reader::Person => github::publish(report, destination, &mut io::stdout())?,
        Reader::Program => github::publish(report, destination, &mut io::stderr())?,
    }
    open_if_asked(&destination.page(), options);
    Ok(report.exit())
}

/// Prints the findings on standard output.
pub fn findings(
    report: &Report,
    destination: &Destination<'_>,
    format: &MessageFormat,
) -> Result<()> {
    let text = (format.findings)(report, destination)?;
    console::results(&text)
}

/// Prints what the format has to say of a run that failed with this error.
pub fn failure(error: &anyhow::Error, project: &Project, format: &MessageFormat) -> Result<()> {
    print_failure(
        error,
        &Destination::of(project),
        &project.rust_files(),
        format,
    )
}

/// Loads the project. If that fails, a program that reads the output is told why.
pub fn load_project(options: &Options, format: &MessageFormat) -> Result<Project> {
    let loaded = Project::load(options);
    if let Err(error) = &loaded {
        print_failure(
            error,
            &Destination::outside_project(Path::new("."))?,
            &[],
            format,
        )?;
    }
    loaded
}

fn print_failure(
    error: &anyhow::Error,
    destination: &Destination<'_>,
    rust_files: &[String],
    format: &MessageFormat,
) -> Result<()> {
    let files = failure::Files {
        root: &destination.root,
        rust_files,
    };
    let text = (format.failure)(&failure::diagnostics(error, &files)?, destination)?;
    console::results(&text)
}

/// Prints text for people. If a program reads standard output, the text goes to standard error.
pub fn for_people(text: &str, format: &MessageFormat) -> Result<()> {
    match format.reader {
        Reader::Person => console::results(text)?,
        Reader::Program => {
            for line in text.lines() {
                console::print(line);
            }
        }
    }
    Ok(())
}

/// Opens the page in a browser, if `--open` was given.
pub fn open_if_asked(page: &Path, options: &Options) {
    if options.running.open
        && let Err(error) = opener::open(page)
    {
        console::warn(&format!("cannot open {}: {error}", page.display()));
    }
}
