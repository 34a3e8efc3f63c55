//! The locks that a thread holds, oldest first. Each is an entry of a map, so there can be any number.

use abi::call::Operation;

use super::{ring, thread};
use crate::bpf::code::{BREAK, CONTINUE, Code, Operand, Place, Value, values};
use crate::bpf::layout::{
    HELD, HELD_SINCE, HOLD, HOLD_WORDS, HOLDER_IDS, HOLDER_OWN_IDS, IDS, INDEX, LOCK, OPERATION, OWN_IDS, TAKEN_AT,
};
use crate::bpf::{Map, Realm, Said};

pub const TAKEN_AWAY: u64 = (Operation::TAKEN_AWAY.0 as u64) << 32;

pub fn count(realm: Realm) -> Place {
    HELD.word(realm as usize)
}

/// As [`crate::bpf::hold_key`].
fn key(tid: Value, realm: Realm, index: impl Into<Value>) -> [Value; 1] {
    [tid << 32 | (realm as u64) << 31 | index]
}

/// A pointer to one of the thread's holds, or 0.
pub fn at(code: &mut Code, realm: Realm, index: impl Into<Value>) -> Place {
    code.look_up(Map::Holds, &key(thread::tid(), realm, index))
}

/// `operation` is in the upper half of its word, as in a hold.
pub fn has_kind(hold: Place, operation: Place) -> Value {
    ((hold.field(OPERATION) ^ operation) >> 32 & 0xff).is(0)
}

pub fn is_of(hold: Place, lock: Place, operation: Place) -> Value {
    hold.field(LOCK).is(lock).and(has_kind(hold, operation))
}

/// Shows `look` each hold that no other thread has ended, until that gives [`BREAK`].
pub fn each(code: &mut Code, realm: Realm, look: impl FnOnce(&mut Code, Place)) {
    code.repeat(count(realm), |code, index| {
        let hold = at(code, realm, index);
        code.give_if(hold.is(0).or(hold.field(OPERATION).is(TAKEN_AWAY)), CONTINUE);
        look(code, hold);
    });
}

/// Makes `HOLD` the thread's hold at an index, and counts it as lost if that fails.
fn put(code: &mut Code, index: Place) {
    code.set(HOLD.word(INDEX), index);
    let failure = code.insert(Map::Holds, &key(thread::tid(), code.realm(), index), HOLD, HOLD_WORDS);
    code.when(failure, ring::count_loss);
}

pub fn push(code: &mut Code, lock: Place, caller: Place, operation: Place) {
    let count = count(code.realm());
    code.set_all(HOLD, values![lock, caller, operation, IDS, OWN_IDS]);
    if code.environment.plan.times_locks() {
        code.set_all(HOLD.word(HELD_SINCE), values![0, 0]);
    }
    put(code, count);
    code.set(count, count + 1);
}

/// Drops all from an index on.
pub fn truncate(code: &mut Code, [kept]: [Place; 1]) {
    let realm = code.realm();
    code.repeat(count(realm) - kept, |code, index| {
        code.remove(Map::Holds, &key(thread::tid(), realm, kept + index));
    });
    code.set(count(realm), kept);
}

/// Closes the gaps that ended holds leave.
pub fn tidy(code: &mut Code, []: [Place; 0]) {
    let kept = code.variable(0);
    each(code, code.realm(), |code, hold| {
        code.when(hold.field(INDEX).differs_from(kept), |code| {
            code.set_all(HOLD, (0..HOLD_WORDS).map(|word| hold.field(word).into()));
            put(code, kept);
        });
        code.set(kept, kept + 1);
    });
    code.perform(truncate, values![kept]);
}

/// Ends the thread's newest hold of a lock, and gives 1 if it had one.
pub fn release_own(code: &mut Code, [lock, operation]: [Place; 2]) {
    let realm = code.realm();
    let newer = code.variable(u64::MAX);
    code.repeat(count(realm), |code, skipped| {
        let hold = at(code, realm, count(realm) - skipped - 1);
        code.when(hold.differs_from(0).and(is_of(hold, lock, operation)), |code| {
            code.set(hold.field(OPERATION), TAKEN_AWAY);
            code.set(newer, skipped);
            code.give(BREAK);
        });
    });
    code.give_if(newer.negative(), 0);
    code.when(newer.is(0), |code| code.perform(truncate, values![count(realm) - 1]));
    code.when(newer, |code| code.perform(tidy, []));
    code.give(1);
}

pub fn release_all(code: &mut Code, lock: Place, operation: Place) {
    each(code, code.realm(), |code, hold| {
        code.when(is_of(hold, lock, operation), |code| code.set(hold.field(OPERATION), TAKEN_AWAY));
    });
    code.perform(tidy, []);
}

/// Copies a hold of a lock by any thread of the process to `HOLD`, and gives 1 if there is one. Those who only wait
/// for the lock have a hold too, so the `owner` that the library names, by the process's own id for it, comes first.
pub fn find_holder(code: &mut Code, [lock, operation, owner]: [Place; 3]) {
    let is_found = code.variable(0);
    code.each_entry(Map::Holds, |code, hold| {
        code.give_if(is_of(hold, lock, operation).is(0), CONTINUE);
        if code.realm() == Realm::User {
            code.give_if((hold.field(HOLDER_IDS) >> 32).differs_from(thread::pid()), CONTINUE);
        }
        code.set_all(HOLD, (0..HOLD_WORDS).map(|word| hold.field(word).into()));
        code.set(is_found, 1);
        code.give_if(owner.is(0).or(hold.field(HOLDER_OWN_IDS).bytes(0, 4).is(owner)), BREAK);
    });
    code.give(is_found);
}

/// Ends the hold in `HOLD` on behalf of its thread, which drops it later.
pub fn take_away(code: &mut Code) {
    let hold = code.look_up(Map::Holds, &key(HOLD.word(HOLDER_IDS).bytes(0, 4).into(), code.realm(), HOLD.word(INDEX)));
    let is_same = hold.differs_from(0).and(is_of(hold, HOLD.word(LOCK), HOLD.word(OPERATION)));
    code.when(is_same, |code| code.set(hold.field(OPERATION), TAKEN_AWAY));
}

/// Sends them for the record that is being made, and gives how many there are.
pub fn send_all(code: &mut Code, []: [Place; 0]) {
    let sent = code.variable(0);
    each(code, code.realm(), |code, hold| {
        ring::send_part(code, Said::Hold, [LOCK, TAKEN_AT, OPERATION].map(|word| hold.field(word).into()));
        code.set(sent, sent + 1);
    });
    code.give(sent);
}

/// As [`send_all`], for an event. Each says whether an earlier event came with it.
pub fn tell_all(code: &mut Code, []: [Place; 0]) {
    let sent = code.call(send_all, []);
    each(code, code.realm(), |code, hold| {
        code.set(hold.field(OPERATION), hold.field(OPERATION) | u64::from(Operation::TOLD) << 32);
    });
    code.give(sent);
}
