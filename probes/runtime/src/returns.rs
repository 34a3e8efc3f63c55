//! Pairs the returns of functions and system calls with their entries.
//!
//! A function that leaves through a pointer, as any tail call into another library does, returns from code that nobody
//! can know beforehand. It *departs*, and the agent is asked for a probe at the place that it will return to.

use core::num::NonZeroU64;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abi::arena::Answer;
use abi::call::Registers;
use abi::record::Kind;

use crate::calls::Call;
use crate::process::{self, LAYOUT};
use crate::thread::{self, Thread};
use crate::{patience, stack, sys};

/// Return addresses that have a probe. One that drops out only costs another request.
static PROBED: [AtomicU64; 2048] = [const { AtomicU64::new(0) }; _];

/// Keeps the first `count` of the remembered values.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_remember(registers: &Registers, function: u64, caller: u64, count: usize) {
    thread::with(registers.rsp, |thread| match thread.calls.open(registers.rsp, function, caller) {
        Some(call) => copy(&registers.remembered, &mut call.values, count),
        None => process::count_lost_event(),
    });
}

/// Whether this exit ends a call of `function`. Functions that jump to the same code share its exits.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_recall(registers: &mut Registers, function: u64, caller: u64, count: usize) -> bool {
    let (stack_pointer, remembered) = (registers.rsp, &mut registers.remembered);
    let read = |call: &Call| {
        copy(&call.values, remembered, count);
        call.caller == caller
    };
    thread::with(stack_pointer, |thread| thread.calls.close(stack_pointer, function, read)).flatten().unwrap_or(false)
}

/// As `recall`, at an exit that only calls of `function` come to. A coroutine may have moved here from another thread.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_recall_own(registers: &mut Registers, function: u64, caller: u64, count: usize) -> bool {
    rvtrace_recall(registers, function, caller, count) || {
        let values = thread::all().find_map(|other| other.calls.take_over(registers.rsp, function, caller));
        values.map(|values| copy(values, &mut registers.remembered, count)).is_some()
    }
}

/// Whether the call at whose entry or exit this is has been remembered under a key.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_is_remembered(registers: &Registers, key: u64) -> u64 {
    let caller = thread::with(registers.rsp, |thread| Some(thread.calls.get(registers.rsp, key)?.caller));
    (caller.flatten() == Some(stack::caller(registers))).into()
}

#[inline]
fn copy(from: &[u64], to: &mut [u64], count: usize) {
    // SAFETY: the reference is valid. A plain copy would call `memcpy`, which is slow for a word or two.
    to.iter_mut().zip(from).take(count).for_each(|(to, from)| *to = unsafe { core::ptr::read_volatile(from) });
}

/// `continuation` is the code for the return. The word before it is `function`.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_depart_from(registers: &Registers, function: u64, continuation: NonZeroU64) {
    thread::with(registers.rsp, |thread| {
        thread.departures += 1;
        let call =
            thread.calls.get_mut(registers.rsp, function).filter(|call| call.caller == stack::caller(registers))?;
        call.departure = Some((continuation, thread.departures));
        let address = call.caller;
        let key = (address ^ u64::from(LAYOUT.load(Relaxed)) << 47).wrapping_mul(abi::GOLDEN_RATIO);
        let known = &PROBED[(key >> 40) as usize % PROBED.len()];
        if known.load(Relaxed) != key {
            ask_for_probe(thread, address);
            known.store(key, Relaxed);
        }
        Some(())
    });
}

/// A call that has just departed is about to enter its own function again.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_reenter(registers: &Registers, function: u64) {
    thread::with(registers.rsp, |thread| {
        let call = thread.calls.get_mut(registers.rsp, function)?;
        call.is_reentered = call.caller == stack::caller(registers);
        Some(())
    });
}

#[cold]
fn ask_for_probe(thread: &Thread, at: u64) {
    /// Other threads may take the room that the agent has found.
    const MOST_TRIES: usize = 64;
    let mut mapped = 0;
    for _ in 0..MOST_TRIES {
        let answer = patience::ask(thread.sender(), Kind::ReturnAddress, &[thread.tid.into(), at, mapped]);
        let Some(Answer::Map { address, length }) = answer else { return };
        mapped = sys::map_code(address, length).unwrap_or(0);
    }
    process::count_lost_event();
}

/// At a return address: the continuation of the latest call that departed and has now returned, or 0.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_arrive_back(registers: &mut Registers, address: u64) -> u64 {
    let stack_pointer = registers.rsp;
    let next = |thread: &mut Thread| {
        let departed = thread.calls.at(stack_pointer).filter(|call| call.caller == address);
        let departed = departed.filter_map(|call| Some((call.function, call.departure?)));
        let (function, (continuation, _)) = departed.max_by_key(|&(_, (_, order))| order)?;
        thread
            .calls
            .close(stack_pointer, function, |call| copy(&call.values, &mut registers.remembered, usize::MAX))?;
        // The call may be one that an exception left, in a library that has since made way for another.
        // SAFETY: the room of trampolines is never unmapped.
        let owner = unsafe { (continuation.get() as *const u64).sub(1).read_unaligned() };
        (owner == function && stack::caller(registers) == address).then_some(continuation.get())
    };
    thread::with(stack_pointer, next).flatten().unwrap_or(0)
}
