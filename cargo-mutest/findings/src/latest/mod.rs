//! The standing picture: each mutant's latest verdict, across runs. It informs, and no gate rests on it.

mod functions;
pub mod last_report;
pub mod order;
mod picture;
mod store;
mod test_code;

pub use picture::LatestResults;

use crate::report::{MutantResult, Report};
use crate::run::Request;
use anyhow::Result;
use mutest_engine::os::files::Stamp;
use mutest_engine::project::Project;
use mutest_engine::source::syntax;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;
use store::{Extent, Store};
use test_code::TestCode;

/// The project's Rust files at one moment. A run takes this first, so that a later edit makes its verdicts stale.
pub struct Snapshot {
    pub sources: BTreeMap<String, String>,
    tests: OnceLock<TestCode>,
}

impl Snapshot {
    pub fn of(project: &Project) -> Snapshot {
        let read = |path: String| {
            let text = syntax::read(&project.root.join(&path)).ok()?;
            Some((path, text))
        };
        let paths = project
            .rust_files()
            .into_iter()
            .filter(|path| path.ends_with(".rs"));
        Snapshot {
            sources: paths.filter_map(read).collect(),
            tests: OnceLock::new(),
        }
    }

    fn tests(&self) -> &TestCode {
        self.tests.get_or_init(|| TestCode::of(&self.sources))
    }
}

pub struct ResultStore {
    store: Store,
    pub now: Snapshot,
}

impl ResultStore {
    /// What is stored, with the last report if a release that kept no store wrote it.
    pub fn open(project: &Project) -> Result<ResultStore> {
        let mut standing = ResultStore {
            store: Store::load(&path(project))?,
            now: Snapshot::of(project),
        };
        let modified = |path: PathBuf| Stamp::of(&path).map(|stamp| stamp.modified);
        if project.options.running.output.is_none()
            && modified(Report::path(&project.output)) > modified(path(project))
            && let Ok(report) = last_report::load(project)
        {
            standing.adopt(project, &report);
        }
        Ok(standing)
    }

    /// For reading only. `--output` may name a report that was made elsewhere, which then stands alone.
    pub fn consult(project: &Project) -> Result<ResultStore> {
        let mut standing = ResultStore::open(project)?;
        let is_named = project.options.running.output.is_some();
        if standing.is_empty() || (is_named && Report::path(&project.output).exists()) {
            let report = last_report::load(project)?;
            if !last_report::was_made_here(project, &report) || standing.store.latest.is_none() {
                standing.store = Store::default();
                standing.adopt(project, &report);
            }
        }
        Ok(standing)
    }

    /// Takes in a report whose run we did not see, so that its tests are known only if nothing has changed.
    pub fn adopt(&mut self, project: &Project, report: &Report) {
        let tests =
            (project.source_digest() == report.mutest.source_digest).then(|| self.now.tests());
        self.store.take(
            report,
            &Extent {
                tests,
                is_opted_in: false,
                is_listing: false,
                would_list: &|_, _| false,
            },
        );
    }

    /// Takes in a run that began with this snapshot.
    pub fn record(&mut self, project: &Project, report: &Report, request: &Request) {
        let (only, is_listing) = (request.only.as_ref(), request.is_listing);
        let choice = &project.options.choice;
        let cuts_files = report.scope().cuts_files();
        let would_list = |path: &str, mutant: &MutantResult| {
            let has_operator = choice.operator.is_empty()
                || report.mutest.operators.contains(&mutant.mutator_name);
            let is_asked = only.map_or(report.files.contains_key(path), |ids| {
                ids.contains(&mutant.id)
            });
            has_operator && is_asked && !cuts_files && !report.mutest.interrupted
        };
        let tests = Some(self.now.tests());
        let is_opted_in = choice.file.is_empty();
        self.store.take(
            report,
            &Extent {
                tests,
                is_opted_in,
                is_listing,
                would_list: &would_list,
            },
        );
    }

    pub fn is_empty(&self) -> bool {
        self.store.latest.is_none() && self.store.files.is_empty()
    }

    pub fn save(&mut self, project: &Project) -> Result<()> {
        self.store.save(&path(project))
    }

    /// The verdicts, placed in today's sources.
    pub fn latest_results(&self, project: &Project) -> Result<LatestResults> {
        LatestResults::of(&self.store, project, &self.now)
    }
}

fn path(project: &Project) -> PathBuf {
    project.home.join("verdicts.json")
}
