//! The project's Rust files at one moment.

use super::test_code::TestCode;
use mutest_engine::project::Project;
use mutest_engine::source::syntax;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// A run takes a snapshot before it starts, so that an edit during the run makes its verdicts stale.
pub struct Snapshot {
    /// The text of each file, by its path from the workspace's root.
    pub sources: BTreeMap<String, String>,
    tests: OnceLock<TestCode>,
}

impl Snapshot {
    pub fn of(project: &Project) -> Snapshot {
        let mut sources = BTreeMap::new();
        for path in project.rust_files() {
            if path.ends_with(".rs")
                && let Ok(text) = syntax::read(&project.root.join(&path))
            {
                sources.insert(path, text);
            }
        }
        Snapshot {
            sources,
            tests: OnceLock::new(),
        }
    }

    /// The text of a file with mutants. One that Rust code only includes is read now.
    pub fn text_of(&self, project: &Project, path: &str) -> Option<Cow<'_, str>> {
        if path.ends_with(".rs") {
            return self.sources.get(path).map(Cow::from);
        }
        syntax::read(&project.root.join(path)).ok().map(Cow::from)
    }

    /// The test code in the files. Finding it parses them all, so that waits for the first call.
    pub fn tests(&self) -> &TestCode {
        self.tests.get_or_init(|| TestCode::of(&self.sources))
    }
}
