//! Holds a thread at its events until the agent has judged them, and fails the call if the agent refuses it.
//!
//! The events of one probe are judged together, so that none of them happens if one is refused. Their count is in the
//! probe's frame, where a signal handler with events of its own cannot change it.

use core::sync::atomic::Ordering::Relaxed;

use abi::arena::Answer;
use abi::call::Registers;
use abi::event::Tag;
use abi::hold::{Context, Way};
use abi::record::Kind;

use crate::ring::Sender;
use crate::{events, patience, surroundings, thread};

/// After so many nanoseconds without a verdict, the call proceeds.
const LIMIT: u64 = 2_000_000_000;
/// How often to look for the answer before going to sleep. An agent that is awake takes less time than a wake-up.
const SPINS: usize = 1000;

/// As `raise`, for an event that goes with those of a waiting thread.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_raise_held(registers: &mut Registers, tag: Tag, caller: u64, values: *const u64, sources: u64) {
    registers.group.events += u32::from(send(registers, tag, caller, values, sources));
}

/// As `raise`, for an event that its thread waits at.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_raise_judged(registers: &mut Registers, tag: Tag, caller: u64, values: *const u64, sources: u64) {
    if send(registers, tag, caller, values, sources) {
        (registers.group.events, registers.group.waits) = (registers.group.events + 1, 1);
    }
}

#[inline(never)]
fn send(registers: &Registers, tag: Tag, caller: u64, values: *const u64, sources: u64) -> bool {
    thread::with(registers.rsp, |thread| thread.walker.is_impatient = true);
    events::send(Kind::HeldEvent, registers, tag, caller, values, sources)
}

/// Ends a group of events. Returns whether the call is refused, and then its result is in the saved registers.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_await_verdict(registers: &mut Registers, context: &Context, way: Way) -> bool {
    let group = registers.group;
    if group.events == 0 {
        return false;
    }
    let answer = thread::with(registers.rsp, |thread| {
        let (sender, mut waited) = (thread.sender(), 0);
        if group.waits == 0 || sender.ring.is_asking.load(Relaxed) != 0 && wait(sender, &mut waited).is_none() {
            sender.send_ordered(Kind::Unheld, 1, true, |record| record.push(group.events.into()));
            return None;
        }
        let answer = sender.ask_with(Kind::Verdict, 2 + context.len(), 0, |record| {
            record.push(group.events.into());
            record.push((way != Way::None).into());
            record.extend(context);
        });
        answer.or_else(|| wait(sender, &mut waited))
    });
    let Some(Some(Answer::Refuse { result, errno })) = answer else { return false };
    match way {
        Way::None => return false,
        Way::SkipSystemCall if errno != 0 => registers.rax = u64::from(errno).wrapping_neg(),
        Way::SkipSystemCall | Way::Return => registers.rax = result.unwrap_or(0),
        Way::ReturnNothing => {}
    }
    if errno != 0 && way != Way::SkipSystemCall {
        surroundings::set_errno(errno.into());
    }
    true
}

/// Waits for the answer to the last request. Once that has been given up, nothing waits until the agent is back.
fn wait(sender: Sender, waited: &mut u64) -> Option<Answer> {
    let reader = &sender.ring.reader.0;
    if !reader.is_withdrawn() {
        (0..SPINS).take_while(|_| reader.answered().is_none()).for_each(|_| core::hint::spin_loop());
    }
    loop {
        if let Some(answer) = sender.await_answer(0) {
            return Some(answer);
        } else if reader.is_withdrawn() || *waited >= LIMIT && reader.withdraw() {
            return None;
        }
        *waited += patience::timed_wait(sender.ring, reader.answer_futex(), 0)?;
    }
}
