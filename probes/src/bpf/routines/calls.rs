//! Open calls: what a return needs from its entry, and `depth`.
//!
//! As in the runtime, an exit finds its entry by stack pointer, and return addresses are never rewritten.

use abi::unwind::Rule;

use super::stack::{self, MOST_FRAMES, PC, SP};
use super::{built_ins, ring, thread};
use crate::TargetId;
use crate::bpf::code::{BREAK, Code, Operand, Place, Value, values};
use crate::bpf::layout::{
    CALL, CALL_WORDS, CALLER, HAS_DEPARTED, LAYOUT, OPEN_CALLS, OPEN_COUNTS, REMEMBERED, START, WAS_RUNNING,
};
use crate::bpf::{Ask, Map, Realm};

fn key(at: impl Into<Value>, function: impl Into<Value>) -> [Value; 3] {
    [thread::pid(), at.into(), function.into()]
}

fn find(code: &mut Code, at: impl Into<Value>, function: impl Into<Value>) -> Place {
    code.look_up(Map::Calls, &key(at, function))
}

/// Keeps `CALL`. `at` tells it from the function's other calls.
pub fn remember(code: &mut Code, [at, function]: [Place; 2]) {
    code.set(CALL.word(HAS_DEPARTED), 0);
    let failure = code.insert(Map::Calls, &key(at, function), CALL, CALL_WORDS);
    code.when(failure, ring::count_later_loss);
}

/// Takes a call out into `CALL`, and gives 1 if there was one.
pub fn recall(code: &mut Code, [at, function]: [Place; 2]) {
    let call = find(code, at, function);
    code.give_if(call.is(0), 0);
    code.set_all(CALL, (0..CALL_WORDS).map(|word| call.field(word).into()));
    code.remove(Map::Calls, &key(at, function));
    code.give(1);
}

/// Gives 1 if a call from `caller` is open.
pub fn is_remembered(code: &mut Code, [at, function, caller]: [Place; 3]) {
    let call = find(code, at, function);
    code.give(call.differs_from(0).and(call.field(CALLER).is(caller)));
}

/// A call leaves its function through a pointer, so its return address needs a probe. Until that is in, every thread asks.
pub fn depart(code: &mut Code, [at, function, caller, continuation]: [Place; 4]) {
    code.block(|code, _| {
        let call = find(code, at, function);
        code.give_if(call.is(0).or(call.field(CALLER).differs_from(caller)), 0);
        code.set(call.field(HAS_DEPARTED), 1);
    });
    let probe = code.variable(caller.mix(continuation).mix(thread::pid()));
    code.block(|code, _| {
        let process = thread::process(code);
        code.when(process, |code| code.set(probe, (probe >> 1).mix(process.field(LAYOUT))));
        let seen = code.look_up(Map::Seen, &values![probe]);
        code.give_if(seen, 0);
    });
    ring::insist(code, values![Ask::ReturnAddress as u64, caller, continuation, probe]);
}

pub fn open_count(code: &Code, target: u64) -> Place {
    OPEN_CALLS.word(code.environment.plan.rank_among_counted(TargetId(target as usize)) % OPEN_COUNTS)
}

/// Stands for all of a target's functions among the calls.
fn any_function_of(target: Place) -> Value {
    target ^ u64::MAX
}

/// Gives the depth of a target that has `open` calls at most. An exception or `longjmp` ends calls unseen, so one counts
/// only if its frame is still on the stack. Each keeps its own depth, so the innermost is all that has to be found.
///
/// A call from before an attachment is known by its code. `own` is an address in the function that the site's frame is
/// of, if the walk starts after that frame.
pub fn depth(code: &mut Code, [target, open, own]: [Place; 3]) {
    let (found, is_in_target, was_running) = (code.variable(0), code.variable(0), code.variable(0));
    let enters = |code: &mut Code, address: Place| {
        code.when(Value::from(u64::from(code.environment.plan.attaches())).and(was_running), |code| {
            let is_within = code.call(built_ins::is_within, values![target, address]);
            code.set(is_in_target, is_within);
        });
    };
    code.when(u64::from(code.environment.plan.attaches()), |code| {
        let process = thread::process(code);
        code.set(was_running, process.is(0).or(process.field(WAS_RUNNING)));
    });
    code.give_if((open | was_running).is(0), 0);
    enters(code, own);
    let look = |code: &mut Code, rule| {
        let call = find(code, SP - 8, any_function_of(target));
        code.when(call.differs_from(0).and(call.field(CALLER).is(PC + 1)), |code| {
            code.set(found, found + call.field(REMEMBERED));
            code.give(BREAK);
        });
        code.set(found, found + is_in_target);
        enters(code, PC);
        code.when(stack::is_kind(rule, Rule::Unknown), |code| code.set(found, found + is_in_target + open));
    };
    stack::walk(code, MOST_FRAMES, look, |code, _| code.set(found, found + is_in_target + open));
    code.give(found);
}

/// At a function's entry. Nothing but a return ends a call in the kernel, so counting is enough there.
pub fn enter(code: &mut Code, target: u64) {
    let count = open_count(code, target);
    if code.realm() == Realm::User {
        leave(code, target);
        code.perform(open, values![target, count]);
    }
    code.set(count, count + 1);
}

fn open(code: &mut Code, [target, open]: [Place; 2]) {
    let outside = code.call(depth, values![target, open, 0]);
    code.set(CALL.word(CALLER), START + 1);
    code.set(CALL.word(REMEMBERED), outside + 1);
    code.perform(remember, values![START.word(1) - 8, any_function_of(target)]);
}

pub fn leave(code: &mut Code, target: u64) {
    let count = open_count(code, target);
    code.block(|code, done| {
        if code.realm() == Realm::User {
            let failure = code.remove(Map::Calls, &key(START.word(1) - 8, !target));
            code.jump_if(failure, done);
        }
        code.when(count, |code| code.set(count, count - 1));
    });
}
