//! Sending records, and asking the agent.

use std::time::Duration;

use super::thread;
use crate::bpf::code::{BREAK, Code, Helper, Operand, Place, Value, values};
use crate::bpf::layout::{
    ALARM, ARMED, HAS_FAILED, HAS_OVERFLOWED, HEAD, IDS, IS_CROWDED, IS_UNANSWERED, LENGTH, LOADED, LOST, MISLAID,
    NEWS, NOTE, RECORD, RECORD_WORDS, RING_BYTES,
};
use crate::bpf::{Map, Prefix, Realm, Said};

pub const NO_WAKING: u64 = 1;
pub const WAKING: u64 = 2;
/// The kernel's limit.
const MOST_ROUNDS: u64 = 1 << 23;

pub fn count_loss(code: &mut Code) {
    code.increment(LOST);
}

pub fn count_later_loss(code: &mut Code) {
    code.increment(MISLAID);
}

/// Writes the [`Prefix`] of a record.
pub fn write_prefix(code: &mut Code, record: Place, head: impl Into<Value>, ids: impl Into<Value>) {
    let realm = (code.realm() as u64) << Prefix::REALM_SHIFT;
    code.set_all(record, values![LOST << Prefix::LOST_SHIFT | head | realm, ids.into()]);
}

/// How many bytes the agent has yet to read.
pub fn backlog(code: &mut Code) -> Place {
    code.helper(Helper::RingQuery, values![Map::Events, 0])
}

/// Sends a record that has its prefix. The result is 0 if it found room.
pub fn output(code: &mut Code, record: Place, bytes: Value) -> Place {
    let (backlog, result) = (backlog(code), code.keep(NO_WAKING));
    code.block(|code, done| {
        code.when(backlog.below(ALARM).is(0), |code| {
            code.set(ALARM, u64::MAX);
            code.set(result, WAKING);
        });
        code.when(Value::from(RING_BYTES / 2).below(backlog), |code| {
            code.set(IS_CROWDED, 1);
            // One long gap leaves more to judge than many short ones.
            code.jump_if(HAS_OVERFLOWED, done);
        });
        let failure = code.helper(Helper::RingOutput, values![Map::Events, record.address(), bytes, result]);
        code.set(result, failure);
        code.when(failure.differs_from(HAS_OVERFLOWED), |code| code.set(HAS_OVERFLOWED, failure));
    });
    result
}

/// Sends the `words` after the prefix of `NOTE`, and gives 0 if they found room.
pub fn send_note(code: &mut Code, [said, words]: [Place; 2]) {
    write_prefix(code, NOTE, said, IDS);
    let failure = output(code, NOTE, ((words & 3) + 2) * 8);
    code.give(failure);
}

/// Sends a short record that the one that is being made needs.
pub fn send_part(code: &mut Code, said: Said, words: [Value; 3]) {
    code.block(|code, _| {
        code.set_all(NOTE.word(2), words);
        let failure = code.call(send_note, values![said as u64, 3]);
        code.set(HAS_FAILED, HAS_FAILED | failure);
    });
}

/// Begins a record with this many words after its prefix, which may be there already.
pub fn begin(code: &mut Code, said: Said, words: usize) {
    code.perform(begin_record, values![said as u64, 2 + words as u64]);
}

fn begin_record(code: &mut Code, [said, length]: [Place; 2]) {
    thread::announce(code);
    code.set_all(HEAD, values![said, length, 0, 0]);
}

pub fn begin_with<const N: usize>(code: &mut Code, said: Said, words: [Value; N]) {
    code.set_all(RECORD.word(2), words);
    begin(code, said, N);
}

/// Adds a word to the record, which must have room.
pub fn push(code: &mut Code, word: impl Into<Value>) {
    let place = code.keep(RECORD.address() + (LENGTH & (RECORD_WORDS as u64 - 1)) * 8);
    code.set(place.field(0), word);
    code.set(LENGTH, LENGTH + 1);
}

/// Sends the record, or counts it as lost.
pub fn finish(code: &mut Code, []: [Place; 0]) {
    code.when(HAS_FAILED.is(0), |code| {
        write_prefix(code, RECORD, HEAD, IDS);
        let failure = output(code, RECORD, (LENGTH & (RECORD_WORDS as u64 - 1)) * 8);
        code.when(failure.is(0), |code| {
            code.when(NEWS, |code| _ = code.add(Map::Seen, &values![NEWS]));
            code.give(0);
        });
    });
    // Only the lock analysis minds when threads begin and end.
    let is_of_threads = HEAD.is(Said::Spawned as u64).or(HEAD.is(Said::ThreadEnded as u64));
    code.give_if(Value::from(u64::from(!code.environment.plan.has_user_locks())).and(is_of_threads), 0);
    count_loss(code);
}

/// Sends a record that has no stack.
pub fn send<const N: usize>(code: &mut Code, said: Said, words: [Value; N]) {
    begin_with(code, said, words);
    code.perform(finish, []);
}

/// The longest wait, in nanoseconds.
pub fn patience(code: &Code) -> u64 {
    Duration::from_millis(if code.environment.may_slow { 2000 } else { 200 }).as_nanos() as u64
}

/// Waits until `is_done`, or for some time. A program cannot sleep, so it goes round, and lets
/// others have the processor by a helper that offers to.
pub fn wait(code: &mut Code, is_done: impl FnOnce(&mut Code) -> Value) {
    let (patience, start) = (patience(code), code.helper(Helper::Clock, []));
    code.repeat(MOST_ROUNDS, |code, _| {
        code.block(|code, _| {
            let is_done = is_done(code);
            code.give_if(is_done.or(ARMED.is(0)), BREAK);
        });
        // Another thread's `execve` waits for this one to die, and the agent cannot seize it until then.
        code.block(|code, _| {
            let is_killed = thread::is_killed(code);
            code.give_if(is_killed, BREAK);
        });
        let now = code.helper(Helper::Clock, []);
        code.give_if(Value::from(patience).below(now - start), BREAK);
        let task = code.helper(Helper::TypedTask, []);
        let registers = code.helper(Helper::UserRegisters, values![task]);
        let stack = crate::bpf::registers::stack_pointer(registers.field(0));
        code.run(Helper::FaultInTask, values![LOADED.address(), 1, stack, task, 0]);
    });
}

/// Makes a request, and gives 0 if the agent has taken it up or the thread is killed. If the agent follows the process, the thread then stops
/// after one more instruction. A probe that cannot wait only asks.
pub fn ask(code: &mut Code, [ask, first, second, third]: [Place; 4]) {
    let waiter = code.keep(thread::waiter(code.realm()));
    code.block(|code, _| {
        let failure = code.add(Map::Waiting, &values![waiter]);
        code.give_if(failure.and(u64::from(code.realm() == Realm::Kernel)), 1);
        write_prefix(code, NOTE, ask, IDS);
        code.set_all(NOTE.word(2), values![first, second, third]);
        code.run(Helper::RingOutput, values![Map::Requests, NOTE.address(), 5 * 8, WAKING]);
    });
    if code.hook.may_sleep() {
        wait(code, |code| code.look_up(Map::Waiting, &values![waiter]).is(0).or(IS_UNANSWERED));
        let was_gone = code.remove(Map::Waiting, &values![waiter]);
        let is_killed = thread::is_killed(code);
        code.give_if(is_killed, 0);
        // An agent that was killed may take long to die, and its probes stay until then.
        code.when(was_gone.is(0), |code| code.set(IS_UNANSWERED, 1));
        code.give(was_gone.is(0));
    }
}

/// As [`ask`], where events go missing unless the agent acts.
pub fn insist(code: &mut Code, words: [Value; 4]) {
    let failure = code.call(ask, words);
    code.when(failure.and(ARMED), count_later_loss);
}
