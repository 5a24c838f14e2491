//! Measures and ends a process together with its descendants, on systems that have no `/proc`.

use crate::os::locks::lock;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Listing every process takes milliseconds, so all jobs share one list for this long.
const LIST_LIFETIME: Duration = Duration::from_millis(50);

static LIST: Mutex<Option<ProcessList>> = Mutex::new(None);

struct ProcessList {
    system: System,
    read: Instant,
}

/// The resident bytes of a process and its descendants.
pub fn memory(root: u32) -> u64 {
    let mut bytes = 0;
    visit(root, LIST_LIFETIME, |process| bytes += process.memory());
    bytes
}

/// Ends a process that is still running, and its descendants.
pub fn kill(root: u32) {
    visit(root, Duration::ZERO, |process| {
        process.kill();
    });
}

/// Calls `action` for each process of the tree, from a list that is no older than `oldest`.
fn visit(root: u32, oldest: Duration, mut action: impl FnMut(&Process)) {
    let mut list = lock(&LIST);
    if list
        .as_ref()
        .is_none_or(|list| list.read.elapsed() >= oldest)
    {
        *list = ProcessList::read();
    }
    let Some(list) = &*list else {
        return;
    };
    let mut remaining = list.system.processes().iter().collect::<Vec<_>>();
    let mut pending = Vec::from_iter(list.system.process(Pid::from_u32(root)));
    while let Some(parent) = pending.pop() {
        action(parent);
        let children = remaining.extract_if(.., |(_, process)| is_child(process, parent));
        pending.extend(children.map(|(_, process)| process));
    }
}

/// Windows keeps the id of a parent that has ended, and may give that id to a later process.
fn is_child(process: &Process, parent: &Process) -> bool {
    process.parent() == Some(parent.pid()) && process.start_time() >= parent.start_time()
}

impl ProcessList {
    fn read() -> Option<ProcessList> {
        let mut system = System::new().ok()?;
        let details = ProcessRefreshKind::nothing().with_memory().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let read = Instant::now();
        Some(ProcessList { system, read })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::model::cost::MEBIBYTE;
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};

    #[test]
    fn a_grandchild_counts_towards_the_memory_and_is_ended() {
        let grandchild = "held=$(printf %8000000s); echo ready; sleep 20; echo survived";
        let mut command = Command::new("bash");
        command.args(["-c", "bash -c \"$0\"; true", grandchild]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();

        assert!(memory(child.id()) > 8 * MEBIBYTE);
        kill(child.id());
        let mut rest = String::new();
        output.read_to_string(&mut rest).unwrap();
        assert_eq!(rest, "");
        child.wait().unwrap();
    }
}
