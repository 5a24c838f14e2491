//! `report.json`: the whole report, as later commands and other tools read it.

use super::{Destination, FileFormat};
use crate::report::{FILE_NAME, Report};
use anyhow::Result;
use std::io::Write;

pub const FORMAT: FileFormat = FileFormat {
    file_name: FILE_NAME,
    write,
};

fn write(report: &Report, _: &Destination<'_>, out: &mut dyn Write) -> Result<()> {
    serde_json::to_writer(out, report)?;
    Ok(())
}
