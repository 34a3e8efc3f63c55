//! Strings: the program's and the kernel's, the paths of descriptors, and the names of threads.
//!
//! A thread has room for two, the sides of a comparison. Each is laid out as the record that sends it.

use abi::PAGE;
use abi::event::{LONGEST_TEXT, Source, UNREADABLE};

use super::{memory, path, ring, thread};
use crate::bpf::code::{BREAK, Code, Helper, Operand, Place, Value, values};
use crate::bpf::layout::{HAS_FAILED, IDS, TEXT_WORDS};
use crate::bpf::{Map, Realm, Said};

pub const LENGTH: usize = 2;
pub const BYTES: usize = 3;
const LONGEST: u64 = LONGEST_TEXT as u64;

/// Points at the room of a side. The routine gives 1 if there is no memory for it.
pub fn room(code: &mut Code, side: impl Into<Value>) -> Place {
    let room = code.entry(Map::Texts, &[thread::waiter(code.realm())]);
    code.give_if(room.is(0), 1);
    code.set(room, room + (side.into() & 1) * (8 * TEXT_WORDS as u64));
    room
}

/// Reads the string that a word stands for into a side. The result is 0 unless there was no memory.
pub fn read(code: &mut Code, side: u64, source: Source, word: Value) -> Place {
    match source {
        Source::Word => code.call(unreadable, values![side]),
        Source::Memory => code.call(in_memory, values![side, word]),
        Source::Descriptor => code.call(path::of_descriptor, values![side, word]),
        Source::ThreadName => code.call(thread_name, values![side]),
    }
}

fn unreadable(code: &mut Code, [side]: [Place; 1]) {
    let room = room(code, side);
    code.set(room.field(LENGTH), UNREADABLE);
}

fn thread_name(code: &mut Code, [side]: [Place; 1]) {
    let room = room(code, side);
    code.run(Helper::ThreadName, values![room.field(BYTES).address(), 16]);
    measure(code, room);
}

/// Sets the length of bytes that end in a zero.
fn measure(code: &mut Code, room: Place) {
    let bytes = room.field(BYTES).address();
    let length = code.helper(Helper::ReadKernelText, values![bytes.clone(), LONGEST + 1, bytes]);
    code.set(room.field(LENGTH), length - 1);
}

/// One that runs into unreadable memory ends there.
fn in_memory(code: &mut Code, [side, start]: [Place; 2]) {
    let room = room(code, side);
    let bytes = room.field(BYTES).address();
    let try_with = |code: &mut Code, helper| {
        code.block(|code, _| {
            let length = code.helper(helper, values![bytes.clone(), LONGEST + 1, start]);
            code.set(room.field(LENGTH), length - 1);
            code.give_if(length.negative().is(0), 0);
        });
    };
    if code.realm() == Realm::Kernel {
        code.when(start.negative(), |code| try_with(code, Helper::ReadKernelText));
    }
    try_with(code, Helper::ReadUserText);
    let rest_of_page = || ((start ^ u64::MAX) & (PAGE as u64 - 1)) + 1;
    if code.hook.may_sleep() {
        for page in [start.into(), start + rest_of_page()] {
            code.perform(memory::load, values![page, 1]);
            try_with(code, Helper::ReadUserText);
        }
    }
    let failure = code.helper(Helper::ReadUser, values![bytes.clone(), rest_of_page(), start]);
    code.set(room.field(LENGTH), rest_of_page());
    code.when(failure, |code| code.set(room.field(LENGTH), UNREADABLE));
}

/// Sends the first side, for the record that is being made.
pub fn send(code: &mut Code, []: [Place; 0]) {
    let room = room(code, 0);
    ring::write_prefix(code, room.field(0), Said::Text as u64, IDS);
    let words = code.keep(0);
    code.when(room.field(LENGTH).below(LONGEST), |code| code.set(words, room.field(LENGTH) >> 3 & (LONGEST / 8 - 1)));
    code.when(room.field(LENGTH).is(LONGEST), |code| code.set(words, LONGEST / 8));
    let failure = ring::output(code, room.field(0), (words + (BYTES as u64 + 1)) * 8);
    code.set(HAS_FAILED, HAS_FAILED | failure);
}

/// Puts a string of the spec's into the second side. The result is as for [`read`].
pub fn write_known(code: &mut Code, text: &str) -> Place {
    let failure = code.call(set_length, values![text.len().min(LONGEST_TEXT) as u64]);
    for (index, bytes) in text.as_bytes().chunks(8).take(LONGEST_TEXT / 8).enumerate() {
        code.perform(set_word, values![index as u64, word_of(bytes)]);
    }
    failure
}

fn word_of(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn set_length(code: &mut Code, [length]: [Place; 1]) {
    let room = room(code, 1);
    code.set(room.field(LENGTH), length);
}

fn set_word(code: &mut Code, [index, word]: [Place; 2]) {
    let room = room(code, 1);
    code.set(room, room + (index & (LONGEST / 8 - 1)) * 8);
    code.set(room.field(BYTES), word);
}

/// Gives 0 if the two sides are the same, as two that cannot be read are.
pub fn differ(code: &mut Code, []: [Place; 0]) {
    let room = room(code, 0);
    let length = room.field(LENGTH);
    code.give_if(length.differs_from(length.word(TEXT_WORDS)), 1);
    code.give_if(length.is(UNREADABLE), 0);
    let differs = code.variable(0);
    code.repeat(length, |code, index| {
        let at = code.keep(room + (index & (LONGEST - 1)));
        code.set(differs, at.field(BYTES).bytes(0, 1) ^ at.field(BYTES + TEXT_WORDS).bytes(0, 1));
        code.give_if(differs, BREAK);
    });
    code.give(differs);
}
