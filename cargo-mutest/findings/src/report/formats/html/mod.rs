//! `index.html`: one file that holds the assets under `report/page` and the data that they draw.

mod data;
mod functions;

use super::{Destination, FileFormat};
use crate::report::Report;
use anyhow::{Context, Result};
use data::PageData;
use mutest_engine::os::files;
use mutest_engine::project::output;
use serde::Serialize;
use serde_json::ser::Formatter;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) const FORMAT: FileFormat = FileFormat {
    file_name: "index.html",
    write: |report, _, out| write(report, out),
};

const LATEST_RESULTS_FILE_NAME: &str = "standing.html";

const TEMPLATE: &str = include_str!("../../page/page.html");
const STYLE: &str = include_str!("../../page/page.css");
/// One JavaScript module, in which each part uses those before it.
const SCRIPT: &str = concat!(
    include_str!("../../page/text.js"),
    include_str!("../../page/highlight.js"),
    include_str!("../../page/data.js"),
    include_str!("../../page/overview.js"),
    include_str!("../../page/list.js"),
    include_str!("../../page/source.js"),
    include_str!("../../page/card.js"),
    include_str!("../../page/navigation.js"),
);

const TITLE: &str = "<title>mutest report</title>";
const BANNERS_TAG: &str = "<div id=\"banners\">";
const OUTDATED_TAG: &str = "<p class=\"banner\" id=\"superseded\">";
const OUTDATED_TEXT: &str = "<b>outdated:</b> a later run has started and has not finished; \
                             these are the results from before it";

fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let page = TEMPLATE
        .replace("/* style */", STYLE)
        .replace("/* script */", SCRIPT);
    let (before_data, after_data) = page
        .split_once("/* data */")
        .context("the HTML template has no place for the data")?;
    out.write_all(before_data.as_bytes())?;
    let mut serializer = serde_json::Serializer::with_formatter(&mut *out, InsideScript);
    PageData::of(report).serialize(&mut serializer)?;
    out.write_all(after_data.as_bytes())?;
    Ok(())
}

/// The path of the page of the latest results, which lies beside that of the last run.
pub fn latest_results_page(destination: &Destination<'_>) -> PathBuf {
    destination.folder.join(LATEST_RESULTS_FILE_NAME)
}

/// Writes the report as a page at this path.
pub fn save(report: &Report, path: &Path) -> Result<()> {
    output::ensure_replaceable(path)?;
    files::write_with(path, |out| write(report, out))
}

/// Puts a banner on the page, if there is one, to say that a later run has started. If that run
/// gets to its end, it replaces the page.
pub fn mark_outdated(path: &Path) -> Result<()> {
    let Ok(page) = files::read(path) else {
        return Ok(());
    };
    if !page.contains(TITLE) || page.contains(OUTDATED_TAG) {
        return Ok(());
    }
    // An older page may have no place for banners, but it has their style.
    let parent_tag = if page.contains(BANNERS_TAG) {
        BANNERS_TAG
    } else {
        "<body>"
    };
    let with_banner = format!("{parent_tag}{OUTDATED_TAG}{OUTDATED_TEXT}</p>");
    files::write(path, page.replacen(parent_tag, &with_banner, 1))
}

/// Writes JSON with no `<`, so that the HTML parser sees no `</script>` or `<!--` in a string.
struct InsideScript;

impl Formatter for InsideScript {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        for (index, piece) in fragment.split('<').enumerate() {
            if index > 0 {
                out.write_all(br"\u003c")?;
            }
            out.write_all(piece.as_bytes())?;
        }
        Ok(())
    }
}
