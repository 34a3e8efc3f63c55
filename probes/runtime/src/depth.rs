//! `depth` and `cflow`.
//!
//! An exception or `longjmp` ends calls unseen, so an open call counts only if its frame is still on the stack.

use core::ops::ControlFlow::{Break, Continue};

use abi::call::Registers;
use abi::unwind::Cursor;

use crate::calls::{Call, Calls};
use crate::thread::{self, Thread};
use crate::{process, stack, surroundings};

/// For each target, or several, at least as many as the thread has open calls.
pub type OpenCounts = [u32; 32];

/// A bit for each target whose calls from before the attachment have been opened.
pub type Adopted = [u64; 8];

/// Which of a call's values says so. The first is its depth.
const IS_ADOPTED: usize = 1;

/// Stands for all of a target's functions in the table of calls.
fn key(target: u64) -> u64 {
    !target
}

fn count_index(target: u64) -> usize {
    target as usize % size_of::<OpenCounts>().div_ceil(4)
}

/// Each call keeps its own depth, so the innermost is all that has to be found.
fn depth(thread: &mut Thread, start: Cursor, target: u64) -> u64 {
    if thread.was_running {
        adopt_earlier_calls(thread, start, target);
    }
    let (sender, outer) = (thread.sender(), thread.outer_blocks());
    let is_outside = |block: &Thread| block.open_counts[count_index(target)] == 0;
    if is_outside(thread) && outer.clone().all(is_outside) {
        return 0;
    }
    let Thread { walker, calls, .. } = thread;
    let tables = || core::iter::once(&*calls).chain(outer.clone().map(|block| &block.calls));
    let mut callee = 0;
    let found = walker.visit(sender, start, |frame, _| {
        let callee = core::mem::replace(&mut callee, frame.pc);
        // The end of an adopted call may go unseen, and the same place may then call something else.
        let is_open = |call: &&Call| {
            call.caller == frame.pc + 1 && (call.values[IS_ADOPTED] == 0 || surroundings::is_within(target, callee))
        };
        let mut candidates = tables().filter_map(|calls| calls.get(frame.sp.wrapping_sub(8), key(target)));
        candidates.find(is_open).map_or(Continue(()), |call| Break(call.values[0]))
    });
    found.unwrap_or_else(|stuck_at| {
        let Some(at) = stuck_at else { return 0 };
        let further_out = tables().flat_map(Calls::slots).filter(|call| call.stack_pointer >= at);
        further_out.filter(|call| call.function == key(target)).map(|call| call.values[0]).max().unwrap_or(0)
    })
}

/// Opens the calls that began before the attachment, the first time that a thread needs them.
#[inline(never)]
fn adopt_earlier_calls(thread: &mut Thread, start: Cursor, target: u64) {
    let (sender, bit) = (thread.sender(), 1 << (target % 64));
    let Thread { walker, calls, open_counts, adopted, .. } = thread;
    let Some(adopted) = adopted.get_mut(target as usize / 64).filter(|adopted| **adopted & bit == 0) else { return };
    let mut depth = 0_u64;
    let _ = walker.visit(sender, start, |frame, _| {
        depth += u64::from(surroundings::is_within(target, frame.pc));
        Continue::<()>(())
    });
    *adopted |= if walker.is_cut_short { 0 } else { bit };
    let mut is_called = false;
    let _ = walker.visit(sender, start, |frame, _| {
        if is_called && let Some(call) = calls.open(frame.sp.wrapping_sub(8), key(target), frame.pc + 1) {
            (call.values[0], call.values[IS_ADOPTED], depth) = (depth, 1, depth.saturating_sub(1));
            open_counts[count_index(target)] += 1;
        }
        is_called = surroundings::is_within(target, frame.pc);
        if depth == 0 { Break(()) } else { Continue(()) }
    });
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
        (call.values[0], call.values[IS_ADOPTED]) = (outside + 1, 0);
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
