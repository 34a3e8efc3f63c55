//! Where the locks are that the agent knows of, so that giving up their memory can end them. None has a stamp here.

use abi::rust::{GRANULE, chunk};

use super::{holds, locks, memory, ring, thread};
use crate::bpf::code::{BREAK, CONTINUE, Code, Operand, Place, Value, values};
use crate::bpf::layout::{HAS_OWN_ALLOCATOR, LOADED, LOCK, MARK_WORDS, MARKS_MADE, MARKS_PID_SHIFT};
use crate::bpf::{Map, Realm, Said};

/// How much memory a word of marks stands for, with a byte for each granule, and an entry of [`Map::Marks`].
const WORD_SPAN: u64 = 8 * GRANULE;
const SPAN: u64 = MARK_WORDS as u64 * WORD_SPAN;
/// A lock with a higher number is at no address.
const ADDRESS_BITS: u64 = 47;
/// The most rounds that the kernel allows a loop.
const MOST_ROUNDS: u64 = 1 << 23;

fn key(address: Place) -> [Value; 1] {
    [thread::pid() << MARKS_PID_SHIFT | address >> u64::from(SPAN.ilog2())]
}

/// The word of an entry that has the mark of an address.
fn word_in(code: &mut Code, entry: Place, address: Place) -> Place {
    code.keep(entry + (address >> u64::from(GRANULE.ilog2()) & (SPAN / GRANULE - 8))).field(0)
}

fn mark_in(code: &mut Code, entry: Place, address: Place) -> Place {
    code.keep(entry + (address >> u64::from(GRANULE.ilog2()) & (SPAN / GRANULE - 1))).field(0).bytes(0, 1)
}

/// The agent is about to hear of the thread's holds, and so must hear of the ends of their locks.
pub fn mark_holds(code: &mut Code, []: [Place; 0]) {
    holds::each(code, Realm::User, |code, hold| {
        let lock = code.keep(hold.field(LOCK));
        code.give_if(lock >> ADDRESS_BITS, CONTINUE);
        let entry = code.entry(Map::Marks, &key(lock));
        code.when(entry.is(0), |code| {
            ring::count_loss(code);
            code.give(CONTINUE);
        });
        let mark = mark_in(code, entry, lock);
        code.when(mark.is(0), |code| code.increment(MARKS_MADE));
        code.set(mark, 1);
    });
}

pub fn end_granule(code: &mut Code, first: Place, operation: Place) {
    ring::begin_with(code, Said::LockDestroyed, values![first, 0, operation]);
    code.perform(ring::finish, []);
    for offset in 0..GRANULE {
        code.block(|code, _| {
            let generation = locks::generation(code, first + offset);
            code.increment(generation);
        });
    }
}

pub fn end_locks_in(code: &mut Code, [start, operation, bytes]: [Place; 3]) {
    code.give_if(MARKS_MADE.is(0), 0);
    let (granule, end) = (code.variable(start & !(GRANULE - 1)), code.keep(start + bytes));
    // The kernel allows few frames, so one loop passes over spans, words and granules.
    code.repeat(MOST_ROUNDS, |code, _| {
        code.give_if(granule.below(end).is(0), BREAK);
        let (here, entry) = (code.keep(granule), code.look_up(Map::Marks, &key(granule)));
        let skip = |code: &mut Code, span: u64| {
            code.set(granule, (granule | (span - 1)) + 1);
            code.give(CONTINUE);
        };
        code.when(entry.is(0), |code| skip(code, SPAN));
        let word = word_in(code, entry, here);
        code.when(word.is(0), |code| skip(code, WORD_SPAN));
        code.set(granule, granule + GRANULE);
        let mark = mark_in(code, entry, here);
        code.give_if(mark.is(0), CONTINUE);
        code.set(mark, 0);
        end_granule(code, here, operation);
    });
}

pub fn end_locks_in_chunk(code: &mut Code, [start, operation]: [Place; 2]) {
    code.give_if(MARKS_MADE.is(0).or(start.is(0)), 0);
    code.perform(memory::load, values![start - chunk::OVERHEAD, 8]);
    let bytes = code.keep((LOADED & !chunk::FLAGS) - chunk::OVERHEAD);
    code.when(bytes.below(chunk::LARGEST).is(0), |code| code.set(bytes, chunk::GUESS));
    code.perform(end_locks_in, values![start, operation, bytes]);
}

/// What lies before another allocator's memory is no size, and would end the locks of its neighbours.
pub fn end_locks_at_free(code: &mut Code, [start, operation]: [Place; 2]) {
    code.give_if(MARKS_MADE.is(0), 0);
    let process = thread::process(code);
    code.give_if(process.differs_from(0).and(process.field(HAS_OWN_ALLOCATOR)), 0);
    code.perform(end_locks_in_chunk, values![start, operation]);
}
