//! What came of trying one mutant.

use crate::report::{Status, TestName};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<String>,
    pub killer: Option<TestName>,
    pub tests_completed: usize,
    /// How many of its tests were known to need a turn alone when it was tried.
    pub serial_tests: usize,
}

impl Verdict {
    pub fn new(status: Status, reason: impl Into<String>) -> Verdict {
        Verdict { status, reason: Some(reason.into()), ..Verdict::default() }
    }
}
