//! What the runner asks of this compilation: whether it is a mutation run, and a plan for each file.

use crate::cfg::Cfg;
use crate::names::{CFG, CFG_VARIABLE, LISTING_VARIABLE, ROOT_VARIABLE, STATE_VARIABLE};
use proc_macro2::Span;
use std::collections::HashMap;
use std::env;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

pub struct Session {
    pub cfg: Cfg,
    root: PathBuf,
    state: PathBuf,
    listing: PathBuf,
}

#[derive(Default)]
pub struct Plan {
    /// From the workspace root, with `/`.
    pub file: String,
    /// A build without `cfg(test)` will show the same errors sooner, so this one need not look.
    pub defers: bool,
    pub operators: Vec<String>,
    /// Where there are any, a mutant must touch one.
    pub lines: Vec<RangeInclusive<usize>>,
    pub skip_calls: Vec<String>,
    pub skip_macros: Vec<String>,
    /// By function key: what earlier builds have shown, as `layout` reads it.
    pub history: HashMap<String, String>,
}

impl Session {
    /// The compiler's own arguments decide, so that no stray variable can turn mutation on.
    pub fn current() -> Option<Session> {
        let flag = format!("--cfg={CFG}");
        env::args_os().find(|argument| *argument == *flag)?;
        Some(Session {
            cfg: Cfg(env::var(CFG_VARIABLE).ok()?),
            root: env::var_os(ROOT_VARIABLE)?.into(),
            state: env::var_os(STATE_VARIABLE)?.into(),
            listing: env::var_os(LISTING_VARIABLE)?.into(),
        })
    }

    /// Nothing for a file that is not to be mutated.
    pub fn plan(&self, span: Span) -> Option<Plan> {
        let path = span.unwrap().local_file()?.canonicalize().ok()?;
        let file = path.strip_prefix(self.root.canonicalize().ok()?).ok()?;
        let text = std::fs::read_to_string(self.state.join("plans").join(file)).ok()?;
        let mut plan = Plan { file: file.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"), ..Plan::default() };
        for line in text.lines() {
            let (word, value) = line.split_once(' ').unwrap_or((line, ""));
            let (first, second) = value.split_once(' ').unwrap_or_default();
            match word {
                "defer" => plan.defers = self.cfg.0.lines().any(|line| line == "test"),
                "operator" => plan.operators.push(value.to_owned()),
                "lines" => plan.lines.push(first.parse().ok()?..=second.parse().ok()?),
                "call" => plan.skip_calls.push(value.to_owned()),
                "macro" => plan.skip_macros.push(value.to_owned()),
                "function" => drop(plan.history.insert(first.to_owned(), second.to_owned())),
                _ => {}
            }
        }
        Some(plan)
    }

    pub fn strays(&self) -> String {
        self.state.join("strays").to_string_lossy().into_owned()
    }

    /// Adds a line to the list that the runner reads.
    pub fn list(&self, line: &str) -> Result<(), String> {
        let file = std::fs::OpenOptions::new().append(true).open(&self.listing);
        file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
            .map_err(|error| format!("mutest cannot write {}: {error}", self.listing.display()))
    }
}
