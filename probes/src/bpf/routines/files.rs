//! Locks on files, as the runtime has them: the first byte of a range, above a hash of the file's device and inode.

use abi::call::{Operation, flock};
use abi::event::Source;

use super::{holds, locks, memory, path, ring, text, thread};
use crate::bpf::code::{Code, Operand, Place, Value, values};
use crate::bpf::layout::{HAS_FAILED, HAS_LOCKED_FILES, LOADED, LOCK, NEWS, OPERATION, SEGMENT};
use crate::bpf::{Map, Said};

const LAST_START: u64 = u32::MAX as u64;

/// The routine gives 0 if the descriptor is not a regular file's.
fn file_of(code: &mut Code, descriptor: Place) -> Place {
    let file = code.call(path::file_id, values![descriptor]);
    code.give_if(file.is(0), 0);
    code.set(file, (file * abi::GOLDEN_RATIO) >> 32);
    file
}

/// The first word of a `struct flock`, its first byte and its length. The routine gives 0 if those cannot be known.
fn read_request(code: &mut Code, request: Place) -> [Place; 3] {
    let [head, start, length] = [0, 8, 16].map(|offset| {
        let failure = code.call(memory::load, values![request + offset, 8]);
        code.give_if(failure, 0);
        code.variable(LOADED)
    });
    code.when((head >> 16 & 0xffff).differs_from(u64::from(flock::FROM_START)), |code| {
        code.give_if(length, 0);
        code.set(start, 0);
    });
    [head, start, length]
}

/// For timers: gives the lock that a request takes, or `unlocks`, from its first byte; or else 0. No request means byte 0.
pub fn file_lock(code: &mut Code, [descriptor, request, unlocks]: [Place; 3]) {
    code.give_if(HAS_LOCKED_FILES.is(0), 0);
    let file = file_of(code, descriptor);
    code.give_if(request.is(0), file);
    let [head, start, _] = read_request(code, request);
    code.give_if((head & 0xffff).is(u64::from(flock::UNLOCK)).differs_from(unlocks), 0);
    code.when(Value::from(LAST_START).below(start), |code| code.set(start, LAST_START));
    code.give(start << 32 | file);
}

/// As [`locks::acquire`]. `request` points at a `struct flock`.
pub fn lock_range(code: &mut Code, [descriptor, operation, caller, request]: [Place; 4]) {
    let [head, start, length] = read_request(code, request);
    let is = |kind: u16| (head & 0xffff).is(u64::from(kind));
    code.when(is(flock::UNLOCK), |code| code.perform(unlock, values![descriptor, operation, start, length]));
    code.give_if(is(flock::READ).or(is(flock::WRITE)).is(0), 0);
    code.set(operation, operation | (is(flock::READ) * (u64::from(Operation::SHARED) << 32)));
    code.when(Value::from(LAST_START).below(start), |code| code.set(start, LAST_START));
    let has_begun = code.call(lock, values![descriptor, operation, caller, start]);
    code.give(has_begun);
}

/// As [`locks::acquire`].
pub fn lock(code: &mut Code, [descriptor, operation, caller, start]: [Place; 4]) {
    let file = file_of(code, descriptor);
    code.set(HAS_LOCKED_FILES, 1);
    // A second request changes the mode of the first.
    code.perform(holds::release_own, values![start << 32 | file, operation]);
    code.block(|code, _| _ = code.add(Map::Seen, &[thread::pid().mix(file)]));
    code.perform(tell_name, values![file, descriptor]);
    let has_begun = code.call(locks::acquire, values![start << 32 | file, operation, caller, 0]);
    code.give(has_begun);
}

fn tell_name(code: &mut Code, [file, descriptor]: [Place; 2]) {
    let generation = locks::generation(code, file);
    let told = code.variable(SEGMENT.mix(file) + generation);
    let seen = code.look_up(Map::Seen, &values![told]);
    code.give_if(seen, 0);
    ring::begin_with(code, Said::FileNamed, values![file]);
    let failure = text::read(code, 0, Source::Descriptor, descriptor.into());
    code.set(HAS_FAILED, failure);
    code.perform(text::send, []);
    code.set(NEWS, told);
    code.perform(ring::finish, []);
}

/// A `length` of 0 reaches the end of the file.
pub fn unlock(code: &mut Code, [descriptor, operation, start, length]: [Place; 4]) {
    code.give_if(HAS_LOCKED_FILES.is(0), 0);
    let (file, is_held) = (file_of(code, descriptor), code.variable(0));
    holds::each(code, code.realm(), |code, hold| {
        let first = || hold.field(LOCK) >> 32;
        let is_covered = first().below(start).is(0).and(length.is(0).or((first() - start).below(length)));
        let is_of_file = (hold.field(LOCK) & LAST_START).is(file).and(holds::has_kind(hold, operation));
        code.when(is_of_file.and(is_covered), |code| {
            code.set(hold.field(OPERATION), holds::TAKEN_AWAY);
            code.set(is_held, 1);
        });
    });
    code.when(is_held, |code| code.perform(holds::tidy, []));
    // The lock is the file's or the process's, so any thread can end it.
    code.when(is_held.is(0), |code| {
        let was_locked = code.look_up(Map::Seen, &[thread::pid().mix(file)]);
        code.give_if(was_locked.is(0), 0);
        let is_found = code.call(holds::find_holder, values![start << 32 | file, operation, 0]);
        code.give_if(is_found.is(0), 0);
        holds::take_away(code);
    });
    // Another file may have the inode by the next time.
    code.when((start | length).is(0), |code| {
        let generation = locks::generation(code, file);
        code.increment(generation);
    });
}
