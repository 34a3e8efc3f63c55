//! Sends the events that a spec declares.

use core::sync::atomic::Ordering::Relaxed;

use abi::call::Registers;
use abi::event::{Source, Tag};
use abi::record::{HOLD_WORDS, Kind};

use crate::thread::{self, Thread};
use crate::{known_stacks, losses, process, stack, surroundings, text, x86_64};

/// `sources` has a [`Source`] for each value.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_raise(registers: &Registers, tag: Tag, caller: u64, values: *const u64, sources: u64) {
    send(Kind::Event, registers, tag, caller, values, sources);
}

/// Returns whether it was sent.
#[inline(always)]
pub fn send(kind: Kind, registers: &Registers, tag: Tag, caller: u64, values: *const u64, sources: u64) -> bool {
    if !process::arena().agent_is_alive() {
        return false;
    }
    // SAFETY: generated code passes that many.
    let values = unsafe { core::slice::from_raw_parts(values, tag.values()) };
    let is_sent = thread::with(registers.rsp, |thread| {
        if process::is_spared() && !losses::admit_event(thread, sources.count_ones() as usize) {
            return false;
        }
        if sources != 0 || !thread.is_named() {
            send_texts(thread, registers, values, sources);
        }
        if tag.is(Tag::WITH_HOLDS) {
            send_holds(thread);
        }
        let start = stack::start(registers, caller, tag.is(Tag::AT_BOUNDARY));
        let slot = tag.is(Tag::STACKED).then(|| known_stacks::slot(thread, start)).flatten();
        let tag = slot.map_or(tag, |slot| tag.with_slot(slot));
        // A signal handler that interrupts a probe has a ring of its own.
        let is_shared = tag.is(Tag::ORDERED) || !core::ptr::eq(thread, x86_64::current_block());
        let is_ordered = is_shared && process::arena().rings_used.load(Relaxed) > 1;
        match tag.is(Tag::TIMED) {
            true => send_timed(thread, kind, is_ordered, tag, values),
            false => thread.sender().send_short(kind, is_ordered, [tag.0], values),
        }
        true
    });
    is_sent == Some(true)
}

#[inline(never)]
fn send_timed(thread: &Thread, kind: Kind, is_ordered: bool, tag: Tag, values: &[u64]) {
    thread.sender().send_short(kind, is_ordered, [tag.0, surroundings::now()], values);
}

/// They are sent even if there are none, so that a gap in the records of locks and threads comes before the event.
#[inline(never)]
fn send_holds(thread: &Thread) {
    let blocks = thread.outer_blocks().map(|outer| outer.held.slots()).chain([thread.held.slots()]);
    let words = blocks.clone().map(<[_]>::len).sum::<usize>() * HOLD_WORDS;
    if process::is_spared() && !losses::admit(thread.sender(), Kind::Holds, words) {
        return;
    }
    thread.sender().send_ordered(Kind::Holds, words, false, |record| {
        for slot in blocks.flatten() {
            let hold = slot.hold().inspect(|&hold| slot.mark_told(hold));
            record.extend(&hold.map_or([0; HOLD_WORDS], |hold| hold.words()));
        }
    });
}

/// Sends the strings among the values, and before a thread's first event its name.
#[cold]
#[inline(never)]
fn send_texts(thread: &mut Thread, registers: &Registers, values: &[u64], sources: u64) {
    if !thread.is_named() {
        thread.send_name();
    }
    let sender = thread.sender();
    for (index, &value) in values.iter().enumerate() {
        let source = Source::decode(sources.unbounded_shr((index * Source::BITS) as u32));
        if source == Source::Word {
            continue;
        }
        let found = text::read(&mut thread.texts, 0, registers, source, value);
        let words = text::words_of(found.unwrap_or_default());
        sender.send_ordered(Kind::Text, words, false, |record| text::push(record, found));
    }
}
