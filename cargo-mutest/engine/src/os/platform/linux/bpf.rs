//! Assembles the parts of seccomp filters that seccompiler would make slow to install.
//!
//! Most tests end within a few milliseconds, and each of their processes installs a filter.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, seccomp_data};
use seccompiler::{BpfProgram, SeccompAction, sock_filter};
use std::mem::offset_of;

/// The kernel's number for this processor's system calls.
pub const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") {
    0xC000_003E
} else {
    0xC000_00B7
};

/// A first instruction that makes a filter quick to install, and changes none of its answers.
///
/// The kernel runs each new filter for every system call there is, to cache the answers that do
/// not depend on the arguments. It gives that up at the first instruction which loads an argument.
pub fn skip_caching() -> sock_filter {
    load(offset_of!(seccomp_data, args))
}

/// Instructions that answer these calls with an action, whatever their arguments. Any other call
/// goes on to the instructions that follow.
///
/// This takes one instruction for each call, where seccompiler takes five. A jump spans at most 255
/// instructions, which limits the number of calls.
pub fn answer(calls: &[c_long], action: SeccompAction) -> BpfProgram {
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        jump_if_equal(ARCHITECTURE, 0, calls.len() + 2),
        load(offset_of!(seccomp_data, nr)),
    ];
    for (index, &call) in calls.iter().enumerate() {
        let later_calls = calls.len() - 1 - index;
        let past_answer = usize::from(later_calls == 0);
        program.push(jump_if_equal(call as u32, later_calls, past_answer));
    }
    program.push(statement(BPF_RET | BPF_K, action.into()));
    program
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

/// Compares what was loaded with a value, and skips as many instructions as the result says.
fn jump_if_equal(value: u32, if_equal: usize, otherwise: usize) -> sock_filter {
    sock_filter {
        jt: if_equal as u8,
        jf: otherwise as u8,
        ..statement(BPF_JMP | BPF_JEQ | BPF_K, value)
    }
}

fn statement(code: u32, operand: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k: operand,
    }
}
