//! The formats in which a report is written or printed. Each has a file in this folder.
//!
//! To add a format, write a file that defines a constant `FORMAT`, declare its module here, and
//! add the constant to one of the two lists below.
//!
//! - A [`FileFormat`] is written to the output folder after each run. `json.rs` is the smallest.
//!   Its file also needs an entry in the engine's `project::output`.
//! - A [`MessageFormat`] is printed when `--message-format` names it. `short.rs` is the smallest.
//!
//! Most formats loop over [`findings`](super::findings::findings), take their words from
//! `report/wording.rs`, and pass users' text through [`escape`](crate::escape).

mod cargo_json;
pub mod failure;
pub mod github;
pub mod html;
mod human;
mod json;
mod sarif;
mod short;

pub use human::TERMINAL_FORMAT;

use super::Report;
use anyhow::Result;
use cargo_metadata::Metadata;
use cargo_metadata::diagnostic::Diagnostic;
use mutest_engine::os::files;
use mutest_engine::project::{Project, output};
use std::io::Write;
use std::path::{Path, PathBuf};

/// The files that every run writes, in this order.
const FILE_FORMATS: &[FileFormat] = &[json::FORMAT, sarif::FORMAT, html::FORMAT];

/// The values of `--message-format`. The first is the default.
pub const MESSAGE_FORMATS: &[MessageFormat] = &[
    human::FORMAT,
    short::FORMAT,
    cargo_json::FORMAT,
    cargo_json::COLOURED_FORMAT,
];

/// A format that is written as a file in the output folder.
pub struct FileFormat {
    /// A user may point `--output` at a folder with files of their own, so the engine's
    /// `project::output` must know this name and how to recognise the file.
    pub file_name: &'static str,
    pub write: fn(&Report, &Destination<'_>, &mut dyn Write) -> Result<()>,
}

/// A format in which the findings are printed on standard output.
pub struct MessageFormat {
    /// The value of `--message-format` that chooses this format.
    pub name: &'static str,
    /// What `--help` says about the format.
    pub help: Option<&'static str>,
    pub reader: Reader,
    /// Gives the text for the findings of a report.
    pub findings: fn(&Report, &Destination<'_>) -> Result<String>,
    /// Gives the text for a run that failed. It gets the errors from [`failure::diagnostics`],
    /// since an editor that runs mutest in place of `cargo check` shows nothing else.
    pub failure: fn(&[Diagnostic], &Destination<'_>) -> Result<String>,
}

/// Who reads standard output.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// The summary follows the findings on standard output.
    Person,
    /// Standard output holds only the findings, and the summary goes to standard error.
    Program,
}

/// Where a report goes, and what a format may need to know about the project.
pub struct Destination<'a> {
    /// The output folder.
    pub folder: PathBuf,
    /// The root of the workspace, at which the paths in a report start.
    pub root: PathBuf,
    /// The path from the repository's root to the workspace's. It is empty or ends in `/`.
    pub prefix: String,
    /// Cargo's description of the workspace. `merge` may run without one.
    pub metadata: Option<&'a Metadata>,
}

impl<'a> Destination<'a> {
    pub fn of(project: &'a Project) -> Destination<'a> {
        Destination {
            folder: project.output.clone(),
            root: project.root.clone(),
            prefix: project.prefix_in_repository(),
            metadata: Some(&project.metadata),
        }
    }

    pub fn outside_project(folder: &Path) -> Result<Destination<'a>> {
        Ok(Destination {
            folder: std::path::absolute(folder)?,
            root: std::env::current_dir()?,
            prefix: String::new(),
            metadata: None,
        })
    }

    /// The path of a run's HTML report.
    pub fn page(&self) -> PathBuf {
        self.folder.join(html::FORMAT.file_name)
    }

    /// Fails if saving a report would replace a file that mutest did not write.
    pub fn ensure_free(&self) -> Result<()> {
        for format in FILE_FORMATS {
            output::ensure_replaceable(&self.folder.join(format.file_name))?;
        }
        Ok(())
    }

    /// Writes the report in every file format.
    pub fn save(&self, report: &Report) -> Result<()> {
        self.ensure_free()?;
        files::own(&self.folder);
        for format in FILE_FORMATS {
            let path = self.folder.join(format.file_name);
            files::write_with(&path, |out| (format.write)(report, self, out))?;
        }
        Ok(())
    }

    /// The path from the repository's root, for a path of the report.
    fn path_in_repository(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }
}
