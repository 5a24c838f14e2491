//! Knows the files that mutest writes into the folder of the reports.
//!
//! `--output` may name a folder that holds the user's files too, even under the same names.

use anyhow::{Result, ensure};
use std::path::Path;

/// The end of the path of the default folder, in which every file is mutest's.
const OWN_FOLDER: &str = "mutest/report";

struct ReportFile {
    name: &'static str,
    /// Texts that every release has written into this file.
    marks: &'static [&'static str],
}

const PAGE_MARKS: &[&str] = &["<title>mutest report"];
const REPORT_FILES: [ReportFile; 5] = [
    ReportFile {
        name: "report.json",
        marks: &["\"schemaVersion\"", "\"framework\"", "\"mutest\""],
    },
    ReportFile {
        name: "report.sarif",
        marks: &["\"mutest\"", "Undetected comparison mutant"],
    },
    ReportFile {
        name: "index.html",
        marks: PAGE_MARKS,
    },
    ReportFile {
        name: "standing.html",
        marks: PAGE_MARKS,
    },
    ReportFile {
        name: "suggestions.json",
        marks: &["\"formatVersion\"", "\"search\"", "\"suggestions\""],
    },
];

fn report_file(path: &Path) -> Option<&'static ReportFile> {
    REPORT_FILES.iter().find(|file| path.ends_with(file.name))
}

/// Whether a path in the folder of the reports is free for mutest's file of that name. It is if
/// nothing is there, or what mutest wrote earlier.
pub fn is_ours(path: &Path) -> bool {
    let Some(file) = report_file(path) else {
        return false;
    };
    let is_in_own_folder = path.parent().is_some_and(|it| it.ends_with(OWN_FOLDER));
    if is_in_own_folder || path.symlink_metadata().is_err() {
        return true;
    }
    let Ok(content) = std::fs::read(path) else {
        return false;
    };
    let has_mark = |mark: &&str| memchr::memmem::find(&content, mark.as_bytes()).is_some();
    file.marks.iter().all(has_mark)
}

/// Fails if writing a report's file to this path would destroy a file of the user's.
pub fn ensure_replaceable(path: &Path) -> Result<()> {
    ensure!(
        is_ours(path),
        "mutest will not replace {}, which it did not write; move that file, or choose another \
         folder with --output",
        path.display()
    );
    Ok(())
}
