//! Rust's locks: holds that their words belie, and the ends of those in memory that is freed.

use abi::call::Operation;
use abi::rust::{GRANULE, IS_BYTE, LockWord, MAY_CHANGE_THREADS, chunk};

use super::{holds, locks, memory, ring, thread};
use crate::bpf::code::{BREAK, CONTINUE, Code, Operand, Place, Value, values};
use crate::bpf::layout::{HAS_MARKS, INDEX, LOADED, LOCK, MARK_WORDS, OPERATION, WAS_RUNNING};
use crate::bpf::{Map, Realm, Said};

/// How much memory an entry of [`Map::Marks`] stands for, with a byte for each granule.
const SPAN: u64 = 8 * MARK_WORDS as u64 * GRANULE;
/// The most rounds that the kernel allows a loop.
const MOST_ROUNDS: u64 = 1 << 23;

fn is_of_rust(operation: Place) -> Value {
    (operation >> 32 & u64::from(LockWord::MARK)).is(u64::from(LockWord::MARK))
}

fn word_has(operation: Place, flag: u16) -> Value {
    operation >> 48 & u64::from(flag)
}

fn key(address: Place) -> [Value; 1] {
    [thread::pid() << 40 | address >> u64::from(SPAN.ilog2())]
}

/// The byte of an entry for the granule with this number.
fn mark_in(code: &mut Code, entry: Place, granule: Value) -> Place {
    code.keep(entry + (granule & (SPAN / GRANULE - 1))).field(0).bytes(0, 1)
}

/// Takes away those of the oldest `count` holds whose locks are free or gone, and gives 1 if there were any. At a thread's
/// end it also takes those that the thread may have handed on.
pub fn drop_stale(code: &mut Code, [count, is_ending]: [Place; 2]) {
    let has_dropped = code.variable(0);
    holds::each(code, Realm::User, |code, hold| {
        let operation = hold.field(OPERATION);
        code.give_if(is_of_rust(operation).is(0), CONTINUE);
        code.give_if(hold.field(INDEX).below(count).is(0), CONTINUE);
        let spared = code.keep(word_has(operation, IS_BYTE).is(0) * 3);
        code.perform(memory::load, values![(hold.field(LOCK) | spared) ^ spared, spared + 1]);
        code.when(LOADED.is(0).or(is_ending.and(word_has(operation, MAY_CHANGE_THREADS))), |code| {
            code.set(operation, u64::from(Operation::TAKEN_AWAY.0) << 32);
            code.set(has_dropped, 1);
        });
    });
    code.give(has_dropped);
}

/// The agent is about to hear of the thread's holds, and so must hear of the ends of their locks.
pub fn mark(code: &mut Code, []: [Place; 0]) {
    holds::each(code, Realm::User, |code, hold| {
        code.give_if(is_of_rust(hold.field(OPERATION)).is(0), CONTINUE);
        let lock = code.keep(hold.field(LOCK));
        let entry = code.entry(Map::Marks, &key(lock));
        code.when(entry.is(0), |code| {
            ring::count_loss(code);
            code.give(CONTINUE);
        });
        let mark = mark_in(code, entry, lock >> u64::from(GRANULE.ilog2()));
        code.set(mark, 1);
        code.set(HAS_MARKS, 1);
    });
}

pub fn release(code: &mut Code, [lock, operation]: [Place; 2]) {
    let was_own = code.call(holds::release_own, values![lock, operation]);
    code.give_if(was_own, 0);
    code.when(word_has(operation, MAY_CHANGE_THREADS), |code| {
        let is_held = code.call(holds::find_holder, values![lock, operation, 0]);
        // The thread that took it did not keep it from anyone by waiting meanwhile, so its history is void.
        code.when(is_held, |code| {
            holds::take_away(code);
            let first = code.keep(lock & !(GRANULE - 1));
            end_granule(code, first, operation);
            code.give(0);
        });
    });
    let process = thread::process(code);
    code.give_if(process.differs_from(0).and(process.field(WAS_RUNNING).is(0)), 0);
    ring::send(code, Said::HeldFromBefore, []);
    thread::begin_segment(code);
}

fn end_granule(code: &mut Code, first: Place, operation: Place) {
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
    code.give_if(HAS_MARKS.is(0), 0);
    let (granule, end) = (code.variable(start & !(GRANULE - 1)), code.keep(start + bytes));
    // The kernel allows few frames, so one loop passes over both spans and granules.
    code.repeat(MOST_ROUNDS, |code, _| {
        code.give_if(granule.below(end).is(0), BREAK);
        let (here, entry) = (code.keep(granule), code.look_up(Map::Marks, &key(granule)));
        code.when(entry.is(0), |code| {
            code.set(granule, (granule | (SPAN - 1)) + 1);
            code.give(CONTINUE);
        });
        code.set(granule, granule + GRANULE);
        let mark = mark_in(code, entry, here >> u64::from(GRANULE.ilog2()));
        code.give_if(mark.is(0), CONTINUE);
        code.set(mark, 0);
        end_granule(code, here, operation);
    });
}

pub fn end_locks_in_chunk(code: &mut Code, [start, operation]: [Place; 2]) {
    code.give_if(HAS_MARKS.is(0).or(start.is(0)), 0);
    code.perform(memory::load, values![start - chunk::OVERHEAD, 8]);
    let bytes = code.keep((LOADED & !chunk::FLAGS) - chunk::OVERHEAD);
    code.when(bytes.below(chunk::LARGEST).is(0), |code| code.set(bytes, chunk::GUESS));
    code.perform(end_locks_in, values![start, operation, bytes]);
}
