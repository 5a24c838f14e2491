//! Follows the mutants of the edited functions, to say when each function has all its verdicts.

use mutest_engine::model::mutant::Mutant;
use mutest_engine::model::text::count;
use mutest_engine::model::verdict::Status;
use mutest_findings::report::terminal;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct EditedFunctions {
    progress: HashMap<FunctionKey, Progress>,
    /// The functions whose line has been printed, so that a run does not repeat its preview.
    announced: HashSet<FunctionKey>,
}

#[derive(PartialEq, Eq, Hash)]
struct FunctionKey {
    file: String,
    start: usize,
}

impl FunctionKey {
    fn of(mutant: &Mutant) -> FunctionKey {
        FunctionKey {
            file: mutant.file.clone(),
            start: mutant.function_start,
        }
    }
}

#[derive(Default)]
struct Progress {
    /// The ids of the function's mutants that have no verdict yet.
    awaited: HashSet<String>,
    detected: usize,
    undetected: usize,
}

impl EditedFunctions {
    /// Forgets the awaited mutants, since a new list replaces them.
    pub fn restart(&mut self) {
        self.progress.clear();
    }

    pub fn await_verdict(&mut self, mutant: &Mutant) {
        let function = self.progress.entry(FunctionKey::of(mutant)).or_default();
        function.awaited.insert(mutant.id.clone());
    }

    /// Counts a verdict. If it was the last of an edited function, this returns the line to print.
    pub fn on_verdict(&mut self, mutant: &Mutant, status: Status) -> Option<String> {
        let key = FunctionKey::of(mutant);
        let function = self.progress.get_mut(&key)?;
        let was_awaited = function.awaited.remove(&mutant.id);
        if !was_awaited {
            return None;
        }
        if status.is_detected() {
            function.detected += 1;
        } else if status.is_undetected() {
            function.undetected += 1;
        }
        if !function.awaited.is_empty() || self.announced.contains(&key) {
            return None;
        }
        self.announced.insert(key);
        let mutants = count(function.detected + function.undetected, "mutant");
        let text = format!(
            "`{}`, {} of {mutants} detected",
            mutant.function, function.detected
        );
        Some(terminal::labelled("tried", &text))
    }
}
