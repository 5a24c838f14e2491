//! What this process was told to do. It is read before `main`, so that a test may clear its
//! environment or change directory.

use super::{platform, protocol};
use once_cell::sync::OnceCell;
use std::fs::{File, OpenOptions};
use std::io::{Cursor, Write};

static ORDERS: OnceCell<Orders> = OnceCell::new();

pub enum Mode {
    Trace,
    /// One mutant, at a site in each expansion of the macro that holds it.
    Mutants(Vec<(u64, usize, u32)>),
    /// No orders arrived, so the runner cannot know what this process reaches.
    Stray,
}

pub struct Orders {
    pub mode: Mode,
    /// Zero turns the budget off.
    pub laps: u64,
    log: Option<File>,
}

impl Orders {
    pub fn get() -> Option<&'static Orders> {
        ORDERS.get()
    }

    pub fn receive() {
        let text = std::env::var(protocol::ORDERS).ok();
        let text = text.or_else(platform::orders_of_ancestors);
        let (orders, seal) =
            text.as_deref().and_then(Orders::parse).unwrap_or((Orders { mode: Mode::Stray, laps: 0, log: None }, ""));
        let orders = ORDERS.get_or_init(|| orders);
        if !seal.is_empty() && platform::seal(seal) {
            orders.log(format_args!("{}", protocol::SEALED));
        }
    }

    fn parse(text: &str) -> Option<(Orders, &str)> {
        let mut fields = text.splitn(4, ';');
        let mode = match fields.next()? {
            protocol::TRACE => Mode::Trace,
            list => Mode::Mutants(list.split(',').filter_map(parse_switch).collect()),
        };
        let laps = fields.next()?.parse().ok()?;
        let seal = fields.next()?;
        let log = OpenOptions::new().append(true).open(fields.next()?).ok();
        Some((Orders { mode, laps, log }, seal))
    }

    pub fn variant(&self, key: u64, site: usize) -> Option<u32> {
        let Mode::Mutants(switches) = &self.mode else {
            return None;
        };
        let switch = switches.iter().find(|on| (on.0, on.1) == (key, site));
        switch.map(|on| on.2)
    }

    pub fn log(&self, event: std::fmt::Arguments<'_>) {
        if let Some(log) = &self.log {
            append(log, event);
        }
    }
}

fn parse_switch(text: &str) -> Option<(u64, usize, u32)> {
    let mut fields = text.split(':');
    let key = u64::from_str_radix(fields.next()?, 16).ok()?;
    Some((key, fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

pub fn report_stray(path: &str, key: u64) {
    if let Ok(file) = OpenOptions::new().append(true).open(path) {
        append(&file, format_args!("{key:016x}"));
    }
}

/// One write for each line, so that the lines of threads and processes do not mix.
fn append(mut file: &File, text: std::fmt::Arguments<'_>) {
    let mut line = Cursor::new([0; 256]);
    let written = writeln!(line, "{text}").and_then(|()| file.write_all(&line.get_ref()[..line.position() as usize]));
    if written.is_err() {
        // A lost event would read as code that no test reaches.
        let _ = std::io::stderr().write_all(protocol::CANNOT_LOG.as_bytes());
        std::process::abort();
    }
}
