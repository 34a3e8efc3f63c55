//! `depth` and `cflow`.
//!
//! An exception or `longjmp` ends calls unseen, so an open call counts only if its frame is still on the stack.

use core::ops::ControlFlow::{Break, Continue};

use abi::call::Registers;
use abi::unwind::Cursor;

use crate::calls::Calls;
use crate::thread::{self, Thread};
use crate::{process, stack};

/// For each target, or several, at least as many as the thread has open calls.
pub type OpenCounts = [u32; 32];

/// Stands for all of a target's functions in the table of calls.
fn key(target: u64) -> u64 {
    !target
}

fn count_index(target: u64) -> usize {
    target as usize % size_of::<OpenCounts>().div_ceil(4)
}

/// Each call keeps its own depth, so the innermost is all that has to be found.
fn depth(thread: &mut Thread, start: Cursor, target: u64) -> u64 {
    let (sender, outer) = (thread.sender(), thread.outer_blocks());
    let is_outside = |block: &Thread| block.open_counts[count_index(target)] == 0;
    if is_outside(thread) && outer.clone().all(is_outside) {
        return 0;
    }
    let Thread { walker, calls, .. } = thread;
    let tables = || core::iter::once(&*calls).chain(outer.clone().map(|block| &block.calls));
    let found = walker.visit(sender, start, |frame, _| {
        let mut candidates = tables().filter_map(|calls| calls.get(frame.sp.wrapping_sub(8), key(target)));
        candidates.find(|call| call.caller == frame.pc + 1).map_or(Continue(()), |call| Break(call.values[0]))
    });
    found.unwrap_or_else(|stuck_at| {
        let Some(at) = stuck_at else { return 0 };
        let further_out = tables().flat_map(Calls::slots).filter(|call| call.stack_pointer >= at);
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
        thread.open_counts[count_index(target)] += 1;
    });
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_leave(registers: &Registers, target: u64) {
    thread::with(registers.rsp, |thread| leave(thread, registers, target));
}

fn leave(thread: &mut Thread, registers: &Registers, target: u64) {
    if thread.calls.close(registers.rsp, key(target), |_| ()).is_some() {
        thread.open_counts[count_index(target)] -= 1;
    }
}
