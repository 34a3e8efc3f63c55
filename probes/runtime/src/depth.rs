//! `depth` and `cflow`.
//!
//! An exception or `longjmp` ends calls unseen, so an open call counts only if its frame is still on the stack.

use core::ops::ControlFlow::{Break, Continue};

use abi::call::Registers;
use abi::unwind::Cursor;

use crate::thread::{self, Thread};
use crate::{process, stack};

/// For each target, or several, at least as many as the thread has open calls.
pub type OpenCounts = [u32; 32];

/// Stands for all of a target's functions in the table of calls.
fn key(target: u64) -> u64 {
    !target
}

fn open_count(thread: &mut Thread, target: u64) -> &mut u32 {
    &mut thread.open_counts[target as usize % size_of::<OpenCounts>().div_ceil(4)]
}

/// Each call keeps its own depth, so the innermost is all that has to be found.
fn depth(thread: &mut Thread, start: Cursor, target: u64) -> u64 {
    if *open_count(thread, target) == 0 {
        return 0;
    }
    let sender = thread.sender();
    let Thread { walker, calls, .. } = thread;
    let found = walker.visit(sender, start, |frame, _| {
        let call = calls.get(frame.sp.wrapping_sub(8), key(target)).filter(|call| call.caller == frame.pc + 1);
        call.map_or(Continue(()), |call| Break(call.values[0]))
    });
    found.unwrap_or_else(|stuck_at| {
        let further_out = calls.slots().iter().filter(|call| stuck_at.is_some_and(|at| call.stack_pointer >= at));
        further_out.filter(|call| call.function == key(target)).map(|call| call.values[0]).max().unwrap_or(0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_depth(registers: &Registers, target: u64, caller: u64, is_at_boundary: bool) -> u64 {
    let start = stack::start(registers, caller, is_at_boundary);
    thread::with(registers.rsp, |thread| depth(thread, start, target)).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_enter(registers: &Registers, target: u64) {
    thread::with(registers.rsp, |thread| {
        leave(thread, registers, target);
        let caller = stack::caller(registers);
        let outside = depth(thread, stack::start(registers, caller, true), target);
        let Some(call) = thread.calls.open(registers.rsp, key(target), caller) else {
            return process::count_lost_event();
        };
        call.values[0] = outside + 1;
        *open_count(thread, target) += 1;
    });
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_leave(registers: &Registers, target: u64) {
    thread::with(registers.rsp, |thread| leave(thread, registers, target));
}

fn leave(thread: &mut Thread, registers: &Registers, target: u64) {
    if thread.calls.close(registers.rsp, key(target), |_| ()).is_some() {
        *open_count(thread, target) -= 1;
    }
}
