//! What the runner asks of one run of the compiler, and what the attribute remembers during it.

use crate::instrument::cfg::Cfg;
use crate::instrument::compiler;
use crate::instrument::identity::Identities;
use mutest_protocol::json;
use mutest_protocol::plan::{self, Compilation, Plan};
use proc_macro2::Span;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The state that all uses of the attribute in one crate share.
pub struct Session {
    pub compilation: Compilation,
    pub cfg: Cfg,
    pub identities: Identities,
    /// The plans read so far, by source file. A file that is not to be mutated has none.
    plans: Mutex<BTreeMap<PathBuf, Option<Arc<Plan>>>>,
    is_halt_written: AtomicBool,
}

impl Session {
    /// The session of this compiler process, if the runner has described one in the environment.
    pub fn current() -> Option<&'static Session> {
        static CURRENT: OnceLock<Option<Session>> = OnceLock::new();
        CURRENT.get_or_init(Session::from_environment).as_ref()
    }

    fn from_environment() -> Option<Session> {
        let text = std::env::var(plan::VARIABLE).ok()?;
        let compilation = json::read(&text).ok()?;
        Some(Session::new(compilation))
    }

    pub fn new(compilation: Compilation) -> Session {
        Session {
            cfg: Cfg::new(&compilation.cfg),
            compilation,
            identities: Identities::default(),
            plans: Mutex::default(),
            is_halt_written: AtomicBool::new(false),
        }
    }

    /// The plan of the file in which `span` is written, if that file is to be mutated.
    pub fn plan(&self, span: Span) -> Option<Arc<Plan>> {
        let file = compiler::file(span)?;
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        let plan = plans
            .entry(file)
            .or_insert_with_key(|file| self.read_plan(file));
        plan.clone()
    }

    /// The runner keeps each plan under the path that its source file has in the workspace.
    fn read_plan(&self, source_file: &Path) -> Option<Arc<Plan>> {
        let source_file = source_file.canonicalize().ok()?;
        let root = self.compilation.root.canonicalize().ok()?;
        let relative_path = source_file.strip_prefix(root).ok()?;
        let text = std::fs::read_to_string(self.compilation.plans.join(relative_path)).ok()?;
        json::read(&text).ok().map(Arc::new)
    }

    /// Gives a file its plan, as if the plan had been read from the disk.
    #[cfg(test)]
    pub fn set_plan(&self, file: PathBuf, plan: Plan) {
        let mut plans = self.plans.lock().unwrap();
        plans.insert(file, Some(Arc::new(plan)));
    }

    /// Whether the crate has its deliberate error. It will then never run.
    pub fn has_halted(&self) -> bool {
        self.is_halt_written.load(Ordering::Relaxed)
    }

    /// Returns `true` only to its first caller, who is to write the crate's one deliberate error.
    pub fn claim_halt(&self) -> bool {
        !self.is_halt_written.swap(true, Ordering::Relaxed)
    }
}
