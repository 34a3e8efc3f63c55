//! Times waits and holds. Each hold has its own times, and the oldest hold of a lock is the one that counts.
//!
//! A routine that gives 1 has ended a wait or hold, and put it in `SPAN`.

use abi::timing::{SPAN_WORDS, start};

use super::{holds, ring};
use crate::bpf::Said;
use crate::bpf::code::{BREAK, CONTINUE, Code, Helper, Operand, Place, Value, values};
use crate::bpf::layout::{ASKED_AT, HELD_SINCE, LOCK, OPERATION, SPAN, TAKEN_AT};

const IS_SLEEPING: u64 = 1;

/// `operands` are those that the runtime's routine has after its operation.
pub fn call(code: &mut Code, routine: &str, operation: Value, operands: &[Value]) -> Place {
    let operand = |index: usize| operands[index].clone();
    match routine {
        "start_timer" => code.call(start_timer, [operation, operand(0), operand(1), operand(2)]),
        "end_wait" => code.call(end_wait, [operation, operand(0)]),
        _ => code.call(end_hold, [operation, operand(0)]),
    }
}

fn start_timer(code: &mut Code, [operation, lock, how, caller]: [Place; 4]) {
    let realm = code.realm();
    code.give_if(holds::count(realm).is(0), 0);
    let hold = holds::at(code, realm, holds::count(realm) - 1);
    code.give_if(hold.is(0), 0);
    // A call that only continues an acquisition has no hold of its own.
    code.give_if(holds::is_of(hold, lock, operation).and(hold.field(TAKEN_AT).is(caller)).is(0), 0);
    code.give_if(hold.field(HELD_SINCE), 0);
    code.when(how.is(start::SLEEPS), |code| {
        code.set(hold.field(ASKED_AT), IS_SLEEPING);
        code.give(0);
    });
    let now = code.helper(Helper::Clock, []);
    code.when(how.differs_from(start::HOLDS), |code| code.set(hold.field(ASKED_AT), now));
    code.when(how.differs_from(start::WAITS), |code| code.set(hold.field(HELD_SINCE), now));
}

fn end_wait(code: &mut Code, [operation, caller]: [Place; 2]) {
    let (realm, asked_at) = (code.realm(), code.variable(0));
    code.repeat(holds::count(realm), |code, skipped| {
        let hold = holds::at(code, realm, holds::count(realm) - skipped - 1);
        code.give_if(hold.is(0), CONTINUE);
        let is_asking = holds::has_kind(hold, operation).and(hold.field(TAKEN_AT).is(caller));
        code.give_if(is_asking.and(hold.field(ASKED_AT)).is(0), CONTINUE);
        let now = code.helper(Helper::Clock, []);
        code.set(asked_at, hold.field(ASKED_AT));
        keep(code, hold, now - asked_at);
        code.set_all(hold.field(HELD_SINCE), values![now, 0]);
        code.give(BREAK);
    });
    code.give(Value::from(IS_SLEEPING).below(asked_at));
}

fn end_hold(code: &mut Code, [operation, lock]: [Place; 2]) {
    let (depth, since) = (code.variable(0), code.variable(0));
    holds::each(code, code.realm(), |code, hold| {
        code.give_if(holds::is_of(hold, lock, operation).is(0), CONTINUE);
        code.set(depth, depth + 1);
        code.set(since, hold.field(HELD_SINCE));
        keep(code, hold, 0.into());
    });
    code.give_if(depth.differs_from(1).or(since.is(0)), 0);
    let now = code.helper(Helper::Clock, []);
    code.set(SPAN, now - since);
    code.give(1);
}

fn keep(code: &mut Code, hold: Place, nanoseconds: Value) {
    code.set_all(SPAN, values![nanoseconds, hold.field(LOCK), hold.field(TAKEN_AT), hold.field(OPERATION)]);
}

/// Begins the record of the span, which needs a stack.
pub fn begin_profiled(code: &mut Code, is_wait: bool) {
    let span: [Value; SPAN_WORDS] = std::array::from_fn(|word| SPAN.word(word).into());
    ring::begin_with(code, if is_wait { Said::LongWait } else { Said::LongHold }, span);
}
