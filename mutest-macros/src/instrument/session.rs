//! What the runner asks of this compilation, and the file in which the macro answers.

use crate::instrument::cfg::Cfg;
use crate::instrument::compiler::file;
use mutest_protocol::listing::Line;
use mutest_protocol::plan::{self, Compilation, Plan};
use proc_macro2::Span;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

pub struct Session {
    pub cfg: Cfg,
    pub compilation: Compilation,
    /// A plan that holds for every file, in place of those that the runner has written.
    pub fixed_plan: Option<Arc<Plan>>,
}

impl Session {
    pub fn current() -> Option<Session> {
        let compilation: Compilation =
            serde_json::from_str(&std::env::var(plan::VARIABLE).ok()?).ok()?;
        Some(Session {
            cfg: Cfg(compilation.cfg.clone()),
            compilation,
            fixed_plan: None,
        })
    }

    /// Nothing for a file that is not to be mutated.
    pub fn plan(&self, span: Span) -> Option<Arc<Plan>> {
        if self.fixed_plan.is_some() {
            return self.fixed_plan.clone();
        }
        static READ: Mutex<BTreeMap<PathBuf, Option<Arc<Plan>>>> = Mutex::new(BTreeMap::new());
        let read = |path: &PathBuf| {
            let path = path.canonicalize().ok()?;
            let file = path
                .strip_prefix(self.compilation.root.canonicalize().ok()?)
                .ok()?;
            serde_json::from_slice(&std::fs::read(self.compilation.plans.join(file)).ok()?)
                .ok()
                .map(Arc::new)
        };
        READ.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(file(span)?)
            .or_insert_with_key(read)
            .clone()
    }

    pub fn is_test(&self) -> bool {
        self.cfg.0.lines().any(|line| line == "test")
    }

    pub fn list(&self, line: &Line) -> Result<(), String> {
        let path = &self.compilation.listing;
        let append = || {
            let mut file = std::fs::OpenOptions::new().append(true).open(path)?;
            file.write_all((serde_json::to_string(line)? + "\n").as_bytes())
        };
        append().map_err(|error| format!("mutest cannot write {}: {error}", path.display()))
    }
}
