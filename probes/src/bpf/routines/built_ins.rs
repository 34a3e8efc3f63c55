//! What the expressions of pointcuts call. One that cannot tell sets `IS_UNSURE`, and its event counts as lost.

use abi::unwind::Rule;

pub use super::path::file_id;
use super::{holds, memory, stack, thread};
use crate::bpf::code::{BREAK, Code, Operand, Place, Value, values};
use crate::bpf::layout::{ERRNO, EXTENTS, IS_UNSURE, LOADED, LOCK, OPERATION, THREADS_AT_FORK};
use crate::bpf::{Map, Realm};

fn known_process(code: &mut Code) -> Place {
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

/// Whether an address is in a function or variable of a target.
pub fn is_within(code: &mut Code, [target, address]: [Place; 2]) {
    let (process, is_within) = (known_process(code), code.variable(0));
    code.repeat(process.field(EXTENTS), |code, index| {
        let extent = code.look_up(Map::Extents, &[thread::pid() << 32 | index]);
        let has_it = (address - extent.field(1)).below(extent.field(2) - extent.field(1));
        code.when(extent.is_not(0).and(extent.field(0).is(target)).and(has_it), |code| {
            code.set(is_within, 1);
            code.give(BREAK);
        });
    });
    code.give(is_within);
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

fn holding(code: &mut Code, is_meant: impl Fn(&mut Code, Place) -> Value) {
    let is_held = code.variable(0);
    for realm in [Realm::User, Realm::Kernel] {
        holds::each(code, realm, |code, hold| {
            let is_meant = is_meant(code, hold);
            code.set(is_held, is_held | is_meant);
        });
    }
    code.give(is_held);
}

pub fn holding_any(code: &mut Code, []: [Place; 0]) {
    holding(code, |_, _| 1.into());
}

pub fn holding_lock(code: &mut Code, [lock]: [Place; 1]) {
    holding(code, |_, hold| hold.field(LOCK).is(lock));
}

pub fn holding_kind(code: &mut Code, [kind]: [Place; 1]) {
    holding(code, |_, hold| (hold.field(OPERATION) >> 32 & 0xff).is(kind + 1));
}

pub fn holding_within(code: &mut Code, [target]: [Place; 1]) {
    holding(code, |code, hold| code.call(is_within, values![target, hold.field(LOCK)]).into());
}
