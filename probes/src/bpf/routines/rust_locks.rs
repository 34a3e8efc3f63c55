//! Rust's locks: holds that their words belie, and guards that change threads.

use abi::call::Operation;
use abi::rust::{GRANULE, IS_BYTE, LockWord, MAY_CHANGE_THREADS};

use super::{holds, marks, memory, ring, thread};
use crate::bpf::code::{CONTINUE, Code, Operand, Place, Value, values};
use crate::bpf::layout::{INDEX, LOADED, LOCK, OPERATION, WAS_RUNNING};
use crate::bpf::{Realm, Said};

fn is_of_rust(operation: Place) -> Value {
    (operation >> 32 & u64::from(LockWord::MARK)).is(u64::from(LockWord::MARK))
}

fn word_has(operation: Place, flag: u16) -> Value {
    operation >> 48 & u64::from(flag)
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

pub fn release(code: &mut Code, [lock, operation]: [Place; 2]) {
    let was_own = code.call(holds::release_own, values![lock, operation]);
    code.give_if(was_own, 0);
    code.when(word_has(operation, MAY_CHANGE_THREADS), |code| {
        let is_held = code.call(holds::find_holder, values![lock, operation, 0]);
        // The thread that took it did not keep it from anyone by waiting meanwhile, so its history is void.
        code.when(is_held, |code| {
            holds::take_away(code);
            let first = code.keep(lock & !(GRANULE - 1));
            marks::end_granule(code, first, operation);
            code.give(0);
        });
    });
    let process = thread::process(code);
    code.give_if(process.differs_from(0).and(process.field(WAS_RUNNING).is(0)), 0);
    ring::send(code, Said::HeldFromBefore, []);
    thread::begin_segment(code);
}
