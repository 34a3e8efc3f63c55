//! What the expressions of pointcuts call. One that cannot tell sets `IS_UNSURE`, and its event counts as lost.

use abi::call::{MUTEX_BYTES, MUTEX_SEARCH_BYTES};
use abi::unwind::Rule;

pub use super::path::file_id;
use super::{holds, memory, ring, stack, thread};
use crate::bpf::code::{BREAK, CONTINUE, Code, Operand, Place, Value, values};
use crate::bpf::layout::{ERRNO, EXTENTS, IS_UNSURE, LOADED, LOCK, OPERATION, OWN_IDS, THREADS_AT_FORK, WAS_RUNNING};
use crate::bpf::{Ask, Map, Realm};

fn known_process(code: &mut Code) -> Place {
    // Nothing has told the agent of a child that it does not follow.
    if !code.environment.follows && code.hook.may_sleep() {
        code.block(|code, _| {
            let process = thread::process(code);
            code.when(process.is(0), |code| code.perform(ring::ask, values![Ask::Modules as u64, 0, 0, 0]));
        });
    }
    let process = thread::process(code);
    code.when(process.is(0), |code| {
        code.set(IS_UNSURE, 1);
        code.give(0);
    });
    process
}

pub fn threads_at_fork(code: &mut Code, []: [Place; 0]) {
    let process = known_process(code);
    code.give(process.field(THREADS_AT_FORK));
}

pub fn errno(code: &mut Code, []: [Place; 0]) {
    let process = known_process(code);
    let (offset, slot) = (process.field(ERRNO), process.field(ERRNO + 1));
    code.give_if((offset | slot).is(0), 0);
    code.perform(memory::load, values![slot, 8]);
    let pointer = thread::thread_pointer(code);
    code.perform(memory::load, values![pointer + offset + LOADED, 4]);
    code.give(LOADED.narrow(32, true));
}

/// Whether `test` holds for the start and end of a function or variable of a target.
fn any_extent(code: &mut Code, target: Place, test: impl FnOnce(&mut Code, Place, Place) -> Value) {
    let (process, is_found) = (known_process(code), code.variable(0));
    code.repeat(process.field(EXTENTS), |code, index| {
        let extent = code.look_up(Map::Extents, &[thread::pid() << 32 | index]);
        code.give_if(extent.is(0).or(extent.field(0).differs_from(target)), CONTINUE);
        let holds = test(code, extent.field(1), extent.field(2));
        code.set(is_found, holds);
        code.give_if(is_found, BREAK);
    });
    code.give(is_found);
}

pub fn is_within(code: &mut Code, [target, address]: [Place; 2]) {
    any_extent(code, target, |_, start, end| (address - start).below(end - start));
}

pub fn in_signal_handler(code: &mut Code, []: [Place; 0]) {
    let is_inside = code.variable(0);
    let look = |code: &mut Code, rule| {
        code.set(is_inside, stack::is_kind(rule, Rule::Signal));
        code.give_if(is_inside, BREAK);
    };
    stack::walk(code, stack::MOST_FRAMES, look, |code, _| code.set(IS_UNSURE, 1));
    code.give(is_inside);
}

/// The routine gives 1 if the thread has such a hold.
fn holding(code: &mut Code, is_meant: impl Fn(&mut Code, Place) -> Value) {
    let is_held = code.variable(0);
    for realm in [Realm::User, Realm::Kernel] {
        holds::each(code, realm, |code, hold| {
            let is_meant = is_meant(code, hold);
            code.set(is_held, is_held | is_meant);
        });
    }
    code.give_if(is_held, 1);
}

/// Whether a mutex of glibc's, near the start of some memory, names the thread as its owner. Only that shows a lock that
/// was taken before an attachment.
fn owns_from_before(code: &mut Code, [start, bytes]: [Place; 2]) {
    let (process, is_owned) = (thread::process(code), code.variable(0));
    code.give_if(process.differs_from(0).and(process.field(WAS_RUNNING).is(0)).or(bytes.below(MUTEX_BYTES)), 0);
    code.when(Value::from(MUTEX_SEARCH_BYTES).below(bytes), |code| code.set(bytes, MUTEX_SEARCH_BYTES));
    code.repeat(((bytes - MUTEX_BYTES) >> 3) + 1, |code, word| {
        code.perform(memory::load, values![start + word * 8, 4]);
        code.give_if(LOADED.is(0), CONTINUE);
        code.perform(memory::load, values![start + word * 8 + 8, 4]);
        code.set(is_owned, is_owned | LOADED.is(OWN_IDS.bytes(0, 4)));
    });
    code.give(is_owned);
}

pub fn holding_any(code: &mut Code, []: [Place; 0]) {
    holding(code, |_, _| 1.into());
}

pub fn holding_lock(code: &mut Code, [lock]: [Place; 1]) {
    holding(code, |_, hold| hold.field(LOCK).is(lock));
    if code.environment.plan.attaches() {
        let is_owned = code.call(owns_from_before, values![lock, MUTEX_BYTES]);
        code.give(is_owned);
    }
}

pub fn holding_kind(code: &mut Code, [kind]: [Place; 1]) {
    holding(code, |_, hold| (hold.field(OPERATION) >> 32 & 0xff).is(kind + 1));
}

pub fn holding_within(code: &mut Code, [target]: [Place; 1]) {
    holding(code, |code, hold| code.call(is_within, values![target, hold.field(LOCK)]).into());
    if code.environment.plan.attaches() {
        any_extent(code, target, |code, start, end| code.call(owns_from_before, values![start, end - start]).into());
    }
}
