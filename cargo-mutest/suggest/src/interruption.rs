//! Lets Ctrl-C end one step only. The later steps still run, so that what was found is kept.

use anyhow::Result;
use mutest_engine::model::exit::Exit;
use mutest_engine::os::interrupt;

/// Whether some work ran to its end, or Ctrl-C cut the work short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Completion {
    #[default]
    Finished,
    Interrupted,
}

impl Completion {
    /// The completion of a step that has this result. Any other error than Ctrl-C is passed on.
    pub(crate) fn of(result: Result<()>) -> Result<Completion> {
        match unless_interrupted(result)? {
            Some(()) => Ok(Completion::Finished),
            None => Ok(Completion::Interrupted),
        }
    }

    /// The completion of two steps together, which are finished only if both are.
    pub(crate) fn and(self, other: Completion) -> Completion {
        match self {
            Completion::Finished => other,
            Completion::Interrupted => Completion::Interrupted,
        }
    }
}

/// The value of a step, or `None` if Ctrl-C ended the step. The Ctrl-C is then forgotten, so that
/// the next step can start.
pub fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if Exit::of(&error) == Exit::Interrupted => {
            interrupt::forget();
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
