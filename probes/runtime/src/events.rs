//! Sends the events that a spec declares.

use abi::call::Registers;
use abi::event::{Source, Tag, UNREADABLE};
use abi::record::Kind;

use crate::thread::{self, Thread};
use crate::{known_stacks, process, stack, surroundings, text, x86_64};

/// `sources` has a [`Source`] for each value.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_raise(registers: &Registers, mut tag: Tag, caller: u64, values: *const u64, sources: u64) {
    if !process::arena().agent_is_alive() {
        return;
    }
    // SAFETY: generated code passes that many.
    let values = unsafe { core::slice::from_raw_parts(values, tag.values()) };
    thread::with(registers.rsp, |thread| {
        if !thread.is_named() {
            thread.send_name();
        }
        if tag.is(Tag::STACKED)
            && let Some(slot) = known_stacks::slot(thread, stack::start(registers, caller, tag.is(Tag::AT_BOUNDARY)))
        {
            tag = tag.with_slot(slot);
        }
        if sources != 0 {
            send_texts(thread, registers, values, sources);
        }
        let time = tag.is(Tag::TIMED).then(surroundings::now);
        let words = 1 + usize::from(time.is_some()) + values.len();
        // A signal handler that interrupts a probe has a ring of its own.
        let is_ordered = tag.is(Tag::ORDERED) || !core::ptr::eq(thread, x86_64::current_block());
        thread.sender().send_ordered(Kind::Event, words, is_ordered, |record| {
            record.push(tag.0);
            time.into_iter().for_each(|time| record.push(time));
            record.extend(values);
        });
    });
}

#[inline(never)]
fn send_texts(thread: &mut Thread, registers: &Registers, values: &[u64], sources: u64) {
    let sender = thread.sender();
    for (index, &value) in values.iter().enumerate() {
        let source = Source::decode(sources.wrapping_shr((index * Source::BITS) as u32));
        if source == Source::Word {
            continue;
        }
        let found = text::read(&mut thread.texts, 0, registers, source, value);
        let bytes = found.unwrap_or_default();
        let (whole, rest) = bytes.as_chunks();
        sender.send_ordered(Kind::Text, 2 + whole.len(), false, |record| {
            record.push(found.map_or(UNREADABLE, |bytes| bytes.len() as u64));
            whole.iter().for_each(|&word| record.push(u64::from_le_bytes(word)));
            record.push(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        });
    }
}
