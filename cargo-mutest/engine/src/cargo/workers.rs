//! Runs the user's `setup`, `reset` and `teardown`, so that each worker has data of its own.
//!
//! Whatever runs tests first takes a [`Lease`] of its worker's data. That sets the worker up if it
//! is new, and resets it if earlier tests may have changed the data. Every worker that was used is
//! torn down when [`Workers`] is dropped, which also happens after an error or an interrupt.
//!
//! A lease is taken before the confinement of a job begins, since the commands would inherit that.

use super::shell_command;
use crate::model::confinement::{Access, Conduct, Confinement};
use crate::model::sharing::Ledger;
use crate::os::locks::lock;
use crate::os::process::detached::{self, OnInterrupt};
use crate::os::{files, interrupt};
use crate::progress;
use crate::project::Project;
use crate::project::settings::WorkerSettings;
use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// The worker of all tests that do not run beside others, such as those of a plain edit.
pub const FIRST_WORKER: usize = 0;

/// The starts of the URLs that name a file, and no server.
const FILE_SCHEMES: [&str; 2] = ["sqlite:", "file:"];

static HAS_TEARDOWN_FAILED: AtomicBool = AtomicBool::new(false);

/// The data of each worker of one run.
///
/// There are as many workers as `--jobs` says. The scheduler has further numbers for jobs in the
/// sandbox, which can only read. Those jobs share the data of these workers.
pub struct Workers {
    settings: WorkerSettings,
    /// The user's own workspace root, where the commands run. In a copy, they could meet a mutated
    /// migration, and the files that they make would be removed.
    directory: PathBuf,
    /// The folder for the output of the commands.
    scratch: PathBuf,
    /// The state of each worker's data, by the worker's number.
    states: Vec<RwLock<State>>,
    ledger: Mutex<Ledger>,
}

#[derive(Clone, PartialEq)]
enum State {
    NotSetUp,
    /// The data is as `setup` or `reset` left it.
    Fresh,
    /// Tests may have changed the data.
    Used,
    /// A command has failed, so no test may use the data.
    Broken(CommandFailure),
}

/// The right to change a worker's data. No other job uses that data until the lease is dropped.
pub struct Lease<'a> {
    /// There is nothing to keep track of where the settings have no command.
    state: Option<RwLockWriteGuard<'a, State>>,
}

/// The right to read a worker's data, which stays fresh until the lease is dropped.
pub struct ReadLease<'a> {
    _state: Option<RwLockReadGuard<'a, State>>,
}

/// The error of a command that has failed. It ends the run, and says nothing of any mutant.
#[derive(Clone, Debug, PartialEq)]
pub struct CommandFailure {
    message: String,
}

/// Whether a `teardown` has failed in this process. That error does not end a command at once,
/// because the verdicts hold and must still be reported.
pub fn has_teardown_failed() -> bool {
    HAS_TEARDOWN_FAILED.load(Relaxed)
}

impl Workers {
    pub(super) fn new(project: &Project, scratch: &Path) -> Workers {
        let new_state = |_| RwLock::new(State::NotSetUp);
        Workers {
            settings: project.settings.worker.clone().unwrap_or_default(),
            directory: project.root.clone(),
            scratch: scratch.to_owned(),
            states: (0..project.jobs()).map(new_state).collect(),
            ledger: Mutex::default(),
        }
    }

    /// The variables that lead a worker's tests to its data.
    pub fn variables(&self, worker: usize) -> BTreeMap<String, String> {
        self.settings.variables(self.owner(worker))
    }

    /// The real paths that the variables give to this worker alone.
    pub fn own_paths(&self, worker: usize) -> Vec<PathBuf> {
        let values = self.settings.own_values(self.owner(worker));
        let paths = values.iter().filter_map(|value| path_in(value));
        paths.filter_map(real_place).collect()
    }

    /// Whether the variables give each worker a database on a server: by a URL, or by a name that
    /// `setup` makes a database for.
    pub fn have_databases(&self) -> bool {
        let names_database = |value: &String| {
            path_in(value).is_none() && (value.contains("://") || self.settings.setup.is_some())
        };
        self.settings
            .own_values(FIRST_WORKER)
            .iter()
            .any(names_database)
    }

    /// The resources that the workers' jobs have used so far.
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    /// Makes a worker's data fresh for tests that may change it.
    pub fn lease(&self, worker: usize) -> Result<Lease<'_>> {
        if !self.settings.has_commands() {
            return Ok(Lease { state: None });
        }
        let mut state = self.refresh(self.owner(worker))?;
        *state = State::Used;
        Ok(Lease { state: Some(state) })
    }

    /// Makes a worker's data fresh for tests that cannot change it.
    pub fn lease_for_reading(&self, worker: usize) -> Result<ReadLease<'_>> {
        if !self.settings.has_commands() {
            return Ok(ReadLease { _state: None });
        }
        let worker = self.owner(worker);
        let shared = self.states[worker].read();
        let mut state = shared.unwrap_or_else(PoisonError::into_inner);
        if *state != State::Fresh {
            drop(state);
            state = RwLockWriteGuard::downgrade(self.refresh(worker)?);
        }
        Ok(ReadLease {
            _state: Some(state),
        })
    }

    /// The worker whose data a job uses, given the number that the scheduler has for the job.
    fn owner(&self, worker: usize) -> usize {
        worker % self.states.len()
    }

    /// Waits until no job is using a worker's data, and then runs the command that it needs.
    fn refresh(&self, worker: usize) -> Result<RwLockWriteGuard<'_, State>> {
        let exclusive = self.states[worker].write();
        let mut state = exclusive.unwrap_or_else(PoisonError::into_inner);
        let (key, script) = match state.clone() {
            State::NotSetUp => ("setup", &self.settings.setup),
            State::Used => ("reset", &self.settings.reset),
            State::Fresh => return Ok(state),
            State::Broken(failure) => bail!(failure),
        };
        interrupt::check()?;
        // A setup that does not finish may have made something, so it needs its teardown too.
        *state = State::Used;
        if let Some(script) = script
            && let Err(error) = self.run(worker, key, script, OnInterrupt::Stop)
        {
            if let Some(failure) = error.downcast_ref::<CommandFailure>() {
                *state = State::Broken(failure.clone());
            }
            return Err(error);
        }
        *state = State::Fresh;
        Ok(state)
    }

    /// Runs the `script` that the settings have under `key`.
    fn run(&self, worker: usize, key: &str, script: &str, on_interrupt: OnInterrupt) -> Result<()> {
        let mut command = shell_command(script);
        command.current_dir(&self.directory).env_remove("PWD");
        command.envs(self.variables(worker));
        let output_file = self.scratch.join(format!("{key}-output-{worker}"));
        let finished = detached::run(&mut command, &output_file, on_interrupt)?;
        if finished.succeeded() {
            return Ok(());
        }
        let message = format!(
            "`{key}` in the settings has failed for worker {worker} ({})\n{}",
            finished.status,
            finished.output.trim_end()
        );
        bail!(CommandFailure { message })
    }
}

/// The absolute path that a variable holds, by itself or as a URL such as `sqlite:///shop.db?mode=rwc`.
fn path_in(value: &str) -> Option<&Path> {
    let in_url = FILE_SCHEMES
        .iter()
        .find_map(|scheme| value.strip_prefix(scheme));
    let path = match in_url {
        Some(rest) => rest.split('?').next()?,
        None => value,
    };
    Some(Path::new(path)).filter(|path| path.is_absolute())
}

/// A path with the links in its folder resolved. The file itself need not exist.
fn real_place(path: &Path) -> Option<PathBuf> {
    let folder = files::real(path.parent()?).ok()?;
    Some(folder.join(path.file_name()?))
}

impl Drop for Workers {
    fn drop(&mut self) {
        let Some(script) = &self.settings.teardown else {
            return;
        };
        // The first worker was set up first, so its commands may own what all workers share.
        for (worker, state) in self.states.iter().enumerate().rev() {
            let is_unused = state.read().is_ok_and(|state| *state == State::NotSetUp);
            if is_unused {
                continue;
            }
            if let Err(error) = self.run(worker, "teardown", script, OnInterrupt::Finish) {
                progress::error(&error);
                HAS_TEARDOWN_FAILED.store(true, Relaxed);
            }
        }
    }
}

impl Lease<'_> {
    /// Ends the lease of a job that ran under this confinement. Unmutated tests that were seen to do
    /// nothing outside the copy need no reset.
    pub fn end(self, confinement: Confinement, conduct: Option<&Conduct>) {
        let is_unmutated = confinement == Confinement::Observed;
        let stayed_inside = conduct.is_some_and(|conduct| conduct.access == Access::NONE);
        if is_unmutated && stayed_inside {
            self.end_unused();
        }
    }

    /// Ends the lease of a job that cannot have changed the data, which then needs no reset.
    pub fn end_unused(mut self) {
        if let Some(state) = &mut self.state {
            **state = State::Fresh;
        }
    }
}

impl fmt::Display for CommandFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message.trim_end())
    }
}

impl std::error::Error for CommandFailure {}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use serde_json::json;
    use tempfile::TempDir;

    /// Three workers whose commands log themselves. The command under `failing_key` then fails.
    fn workers(folder: &TempDir, failing_key: &str) -> Workers {
        let script = |key| format!("echo {key} $DATA | tee -a log; [ {key} != '{failing_key}' ]");
        let table = json!({
            "env": { "DATA": "db{worker}" },
            "setup": script("setup"),
            "reset": script("reset"),
            "teardown": script("teardown"),
        });
        files::own(folder.path());
        Workers {
            settings: serde_json::from_value(table).unwrap(),
            directory: folder.path().to_owned(),
            scratch: folder.path().to_owned(),
            states: (0..3).map(|_| RwLock::new(State::NotSetUp)).collect(),
            ledger: Mutex::default(),
        }
    }

    fn log(folder: &TempDir) -> String {
        let log = files::read(&folder.path().join("log")).unwrap();
        log.trim_end().replace('\n', ", ")
    }

    #[test]
    fn a_worker_is_set_up_when_needed_and_reset_only_after_tests_that_could_write() {
        let folder = tempfile::tempdir().unwrap();
        let workers = workers(&folder, "");
        let inside = Conduct::default();
        let lease = |worker| workers.lease(worker).unwrap();
        lease(0).end(Confinement::Observed, Some(&inside));
        lease(0).end(Confinement::LimitedTo(Access::NONE), Some(&inside));
        assert_eq!(log(&folder), "setup db0");

        // Jobs in the sandbox use the data of worker 0 together.
        let readers = [3, 6].map(|worker| workers.lease_for_reading(worker).unwrap());
        drop(readers);
        lease(0).end(Confinement::Observed, None);
        assert_eq!(log(&folder), "setup db0, reset db0");

        drop([lease(0), lease(2)]);
        drop(workers);
        assert_eq!(
            log(&folder),
            "setup db0, reset db0, reset db0, setup db2, teardown db2, teardown db0"
        );
    }

    #[test]
    fn a_variable_that_differs_by_worker_names_a_path_or_a_database() {
        let folder = tempfile::tempdir().unwrap();
        let real = files::real(folder.path()).unwrap();
        let mut workers = workers(&folder, "");
        assert!(workers.have_databases());
        for (value, has_path, has_database) in [
            ("FOLDER/{worker}.db", true, false),
            ("sqlite://FOLDER/{worker}.db?mode=rwc", true, false),
            ("FOLDER/all.db", false, false),
            ("postgres:///shop_{worker}", false, true),
            ("postgres:///shop", false, false),
            ("name_{worker}", false, false),
        ] {
            let value = value.replace("FOLDER", folder.path().to_str().unwrap());
            workers.settings = serde_json::from_value(json!({ "env": { "DATA": value } })).unwrap();
            let paths = Vec::from_iter(has_path.then(|| real.join("2.db")));
            assert_eq!(workers.own_paths(2), paths, "{value}");
            assert_eq!(workers.have_databases(), has_database, "{value}");
        }
    }

    #[test]
    fn a_failed_setup_is_not_repeated_and_gets_its_teardown() {
        let folder = tempfile::tempdir().unwrap();
        let workers = workers(&folder, "setup");
        for _ in 0..2 {
            let error = workers.lease(1).err().unwrap();
            assert!(error.is::<CommandFailure>());
            assert_eq!(
                error.to_string(),
                "`setup` in the settings has failed for worker 1 (exit status: 1)\nsetup db1"
            );
        }
        drop(workers);
        assert_eq!(log(&folder), "setup db1, teardown db1");
    }
}
