//! Looks at where running tests are in their code, as a sampling profiler does.
//!
//! `/proc` shows the registers and the stack of a process that is stopped. That needs no
//! privilege, whereas most containers and many distributions forbid `perf_event_open`.

use super::procfs::{self, Thread};
use crate::os::platform::Stack;
use rustix::process::{Pid, Signal, kill_process};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How much of a stack is read. Unoptimised frames are large, but the innermost few are enough.
const STACK_BYTES: usize = 32 * 1024;
const WORD: usize = size_of::<usize>();
/// A thread stops only once it gets a core. A sample is given up if that takes longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(50);
const POLL_INTERVAL: Duration = Duration::from_micros(200);
/// What `/proc` gives as the number of the system call for a thread that is in none.
const NO_SYSTEM_CALL: &str = "-1";

/// The stack of each thread that is computing just now, in those descendants of this process whose
/// program `is_wanted`. Each of them is stopped for a moment, which may interrupt a system call.
pub fn sample_stacks(is_wanted: impl Fn(&Path) -> bool) -> Vec<Stack> {
    let mut stacks = Vec::new();
    let mut pending = children(std::process::id() as i32);
    while let Some(process) = pending.pop() {
        pending.extend(children(process));
        if let Ok(program) = fs::read_link(format!("/proc/{process}/exe"))
            && is_wanted(&program)
        {
            stacks.extend(sample_process(process, program).unwrap_or_default());
        }
    }
    stacks
}

fn children(process: i32) -> Vec<i32> {
    let threads = procfs::threads(process);
    threads.flat_map(|thread| thread.children()).collect()
}

/// Gives `None` if the process has ended, or may not be looked at.
fn sample_process(process: i32, program: PathBuf) -> Option<Vec<Stack>> {
    let mut busy_threads: Vec<Thread> = procfs::threads(process).collect();
    busy_threads.retain(|thread| thread.stat().is_busy());
    if busy_threads.is_empty() {
        return None;
    }
    let memory = File::open(format!("/proc/{process}/mem")).ok()?;
    let entry_point = entry_point(process)?;
    let id = Pid::from_raw(process)?;

    let mut stacks = Vec::new();
    kill_process(id, Signal::STOP).ok()?;
    for registers in busy_threads.iter().filter_map(Registers::once_stopped) {
        let addresses = registers.code_addresses(&memory).into_iter();
        let offsets = addresses.map(|address| address.wrapping_sub(entry_point) as u64);
        stacks.push(Stack {
            program: program.clone(),
            offsets: offsets.collect(),
        });
    }
    kill_process(id, Signal::CONT).ok()?;
    Some(stacks)
}

/// The address at which the program began. It shows where the program lies in memory.
fn entry_point(process: i32) -> Option<usize> {
    let vector = words(&fs::read(format!("/proc/{process}/auxv")).ok()?);
    let (pairs, _) = vector.as_chunks();
    let is_entry = |[key, _]: &&[usize; 2]| *key == libc::AT_ENTRY as usize;
    pairs.iter().find(is_entry).map(|&[_, value]| value)
}

fn words(bytes: &[u8]) -> Vec<usize> {
    let (words, _) = bytes.as_chunks::<WORD>();
    words.iter().copied().map(usize::from_ne_bytes).collect()
}

#[derive(Debug, PartialEq)]
struct Registers {
    is_in_system_call: bool,
    stack_pointer: usize,
    instruction_pointer: usize,
}

impl Registers {
    fn once_stopped(thread: &Thread) -> Option<Registers> {
        let started = Instant::now();
        while started.elapsed() < LONGEST_WAIT {
            if let Some(registers) = Registers::parse(&thread.system_call()?) {
                return Some(registers);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        None
    }

    /// Reads a line of proc_pid_syscall(5). For a thread that still runs, it is only `running`.
    fn parse(line: &str) -> Option<Registers> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [number, .., stack_pointer, instruction_pointer] = fields[..] else {
            return None;
        };
        let address = |hex: &str| usize::from_str_radix(hex.trim_start_matches("0x"), 16).ok();
        Some(Registers {
            is_in_system_call: number != NO_SYSTEM_CALL,
            stack_pointer: address(stack_pointer)?,
            instruction_pointer: address(instruction_pointer)?,
        })
    }

    /// The current instruction, and then the words of the stack.
    fn code_addresses(&self, memory: &File) -> Vec<usize> {
        if self.is_in_system_call {
            return Vec::new();
        }
        let mut stack = vec![0; STACK_BYTES];
        let length = memory.read_at(&mut stack, self.stack_pointer as u64);
        stack.truncate(length.unwrap_or(0));

        let mut addresses = vec![self.instruction_pointer];
        addresses.extend(words(&stack));
        addresses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_two_fields_are_the_registers_once_the_thread_has_stopped() {
        let registers = |is_in_system_call| Registers {
            is_in_system_call,
            stack_pointer: 0x7f00,
            instruction_pointer: 0x55a0,
        };
        assert_eq!(Registers::parse("running\n"), None);
        assert_eq!(
            Registers::parse("-1 0x7f00 0x55a0\n"),
            Some(registers(false))
        );
        assert_eq!(
            Registers::parse("1 0x1 0x2 0x3 0x0 0x0 0x0 0x7f00 0x55a0\n"),
            Some(registers(true))
        );
    }
}
