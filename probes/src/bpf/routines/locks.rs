//! Lock operations. A thread sends each dependency once, so in steady state nothing leaves the kernel.
//!
//! An `operation` is in the upper half of its word. A routine that gives 1 has begun a record, which needs a stack.

use abi::call::{Layout, Operation, RWLOCK_PREFERS_WRITERS};

use super::{holds, marks, memory, ring, rust_locks, sharing, thread};
use crate::bpf::code::{Code, Operand, Place, Value, values};
use crate::bpf::layout::{
    ACQUISITIONS, COUNT_COLUMNS, COUNT_ROWS, COUNTS, GENERATION_BITS, GENERATIONS, HEAD, HOLD, HOLDER_IDS, LOADED,
    LOCK, LOST, NEWS, OPERATION, OWN_IDS, RECORD, SEGMENT, TAKEN_AT, WAS_RUNNING,
};
use crate::bpf::{Map, Realm, Said};

/// How many words the records have before their frames.
pub const DEPENDENCY_WORDS: usize = 1;
pub const MISUSE_WORDS: usize = 4;
const PTHREAD_MUTEX_RECURSIVE: u64 = 1;

fn has_flag(operation: Place, flag: u32) -> Value {
    operation >> 32 & u64::from(flag)
}

fn has_layout(operation: Place, layout: Layout) -> Value {
    let bits = |layout| u64::from(Operation::new(0, layout, 0, 0).0 & !0xff);
    (operation >> 32 & bits(Layout::PosixRwlock)).is(bits(layout))
}

pub fn generation(code: &mut Code, lock: impl Into<Value>) -> Place {
    let index = (lock.into() * abi::GOLDEN_RATIO) >> (64 - GENERATION_BITS);
    code.keep(GENERATIONS.address() + index * 8).field(0)
}

fn count(code: &mut Code, operation: Place) {
    code.set(ACQUISITIONS, ACQUISITIONS + 1);
    let (row, kind) = (thread::tid() & (COUNT_ROWS as u64 - 1), ((operation >> 32) - 1) & (COUNT_COLUMNS as u64 - 1));
    let counter = code.keep(COUNTS.address() + (row * COUNT_COLUMNS as u64 + kind) * 8).field(0);
    code.increment(counter);
}

/// The call site counts too, so that each place that makes a dependency gets its report.
fn add_to_chain(code: &mut Code, chain: Place, [lock, caller, operation]: [Place; 3]) {
    let generation = generation(code, lock);
    code.set(chain, (chain << 23 | chain >> 41).mix(lock) + generation);
    code.set(chain, (chain << 37 | chain >> 27).mix(caller ^ operation << 7));
}

/// `is_inner` says whether the caller is one of the functions that take this kind of lock.
pub fn acquire(code: &mut Code, [lock, operation, caller, is_inner]: [Place; 4]) {
    let realm = code.realm();
    code.when(ACQUISITIONS.is(0), thread::announce);
    // A lock function may call or jump to another for the same lock, as musl's do. The kernel's locks are not recursive.
    code.when(holds::count(realm), |code| {
        let last = holds::at(code, realm, holds::count(realm) - 1);
        let is_other_function = (last.field(OPERATION) ^ operation) >> 48 & u64::from(!Operation::TOLD >> 16);
        let is_jump = last.field(TAKEN_AT).is(caller).and(is_other_function);
        let continues = is_jump.or(is_inner).or(u64::from(realm == Realm::Kernel));
        code.give_if(last.differs_from(0).and(holds::is_of(last, lock, operation)).and(continues), 0);
    });
    count(code, operation);
    // After a loss the agent forgets what it knew.
    let (chain, held, is_recursive) = (code.variable(SEGMENT.mix(LOST)), code.variable(0), code.variable(0));
    holds::each(code, realm, |code, hold| {
        add_to_chain(code, chain, [LOCK, TAKEN_AT, OPERATION].map(|word| hold.field(word)));
        code.set(held, held + 1);
        code.set(is_recursive, is_recursive | holds::is_of(hold, lock, operation));
    });
    code.when(held.differs_from(holds::count(realm)), |code| code.perform(holds::tidy, []));
    code.when(has_layout(operation, Layout::PosixRwlock), |code| {
        let (offset, writers) = RWLOCK_PREFERS_WRITERS;
        code.perform(memory::load, values![lock + offset, 4]);
        code.set(operation, operation | (LOADED.is(u64::from(writers)) * (u64::from(Operation::QUEUES) << 32)));
    });
    code.block(|code, _| holds::push(code, lock, caller, operation));
    // A writer that keeps readers out need hold nothing, and a reader may queue behind one for a lock that it holds.
    code.when(has_flag(operation, Operation::QUEUES), |code| {
        code.when(has_flag(operation, Operation::SHARED), |code| code.set(is_recursive, 0));
        code.when(has_flag(operation, Operation::SHARED).is(0), |code| code.set(held, 1));
    });
    code.give_if(held.is(0).or(is_recursive).or(has_flag(operation, Operation::WAITS).is(0)), 0);
    add_to_chain(code, chain, [lock, caller, operation]);
    let seen = code.look_up(Map::Seen, &values![chain]);
    code.give_if(seen, 0);
    // It may have taken a recursive mutex before the attachment.
    code.when(u64::from(code.environment.plan.attaches()), |code| {
        let owner = code.call(owner, values![lock, operation]);
        code.when(owner.is(OWN_IDS.bytes(0, 4)), |code| {
            code.perform(memory::load, values![lock + 16, 4]);
            code.give_if((LOADED & 3).is(PTHREAD_MUTEX_RECURSIVE), 0);
        });
    });
    if realm == Realm::User && !code.environment.plan.rust_locks().is_empty() {
        code.block(|code, _| {
            // The same dependency without them is sent at the next chance.
            let had_stale = code.call(rust_locks::drop_stale, values![holds::count(realm) - 1, 0]);
            code.give_if(had_stale, 0);
        });
        code.perform(marks::mark_holds, []);
    }
    code.perform(sharing::catch_up, []);
    ring::begin(code, Said::Dependency, DEPENDENCY_WORDS);
    let sent = code.call(holds::send_all, []);
    code.set(RECORD.word(2), sent);
    code.set(NEWS, chain);
    code.give(1);
}

/// Gives the thread that the library says holds a lock, or 0.
fn owner(code: &mut Code, [lock, operation]: [Place; 2]) {
    code.give_if(has_layout(operation, Layout::GlibcMutex).is(0), 0);
    code.perform(memory::load, values![lock + 8, 4]);
    code.give(LOADED);
}

/// With the holder in `HOLD`.
fn begin_misuse(code: &mut Code, said: Said) {
    let [lock, caller, operation] = [LOCK, TAKEN_AT, OPERATION].map(|word| HOLD.word(word));
    ring::begin_with(code, said, values![HOLD.word(HOLDER_IDS).bytes(0, 4), lock, caller, operation]);
    code.give(1);
}

pub fn release(code: &mut Code, [lock, operation, caller]: [Place; 3]) {
    let was_own = code.call(holds::release_own, values![lock, operation]);
    code.give_if(was_own, 0);
    let renew_if_it_may_create = |code: &mut Code| {
        code.when(has_flag(operation, Operation::MAY_CREATE), |code| {
            code.perform(create, values![lock, operation, caller]);
            code.give(0);
        });
    };
    let owner = code.call(owner, values![lock, operation]);
    code.block(|code, is_misuse| {
        if code.realm() == Realm::User {
            let process = thread::process(code);
            code.jump_if(process.differs_from(0).and((process.field(WAS_RUNNING) | LOST).is(0)), is_misuse);
            code.jump_if(owner.and(owner.differs_from(OWN_IDS.bytes(0, 4))), is_misuse);
        }
        ring::send(code, Said::HeldFromBefore, []);
        thread::begin_segment(code);
        renew_if_it_may_create(code);
        code.give(0);
    });
    code.give_if(has_flag(operation, Operation::LENIENT), 0);
    let is_held = code.call(holds::find_holder, values![lock, operation, owner]);
    code.when(is_held, holds::take_away);
    code.when(is_held.is(0), |code| {
        renew_if_it_may_create(code);
        code.set_all(HOLD, values![lock, caller, operation, 0]);
    });
    begin_misuse(code, Said::UnlockUnowned);
}

/// The call that began the newest hold returns without the lock. With no `caller`, an exception leaves it.
pub fn abandon_call(code: &mut Code, [operation, caller]: [Place; 2]) {
    let realm = code.realm();
    let (lock, taken_at) = (code.variable(0), code.variable(0));
    holds::each(code, realm, |code, hold| {
        code.when(holds::has_kind(hold, operation), |code| {
            code.set(lock, hold.field(LOCK));
            code.set(taken_at, hold.field(TAKEN_AT));
        });
    });
    code.when(taken_at.is(caller).or(caller.is(0)), |code| code.perform(holds::release_own, values![lock, operation]));
}

/// The lock at this address ends, and another may begin.
fn renew(code: &mut Code, [said, lock, operation, caller]: [Place; 4]) {
    holds::release_all(code, lock, operation);
    code.perform(sharing::catch_up, []);
    ring::begin_with(code, Said::LockCreated, values![lock, caller, operation]);
    code.set(HEAD, said);
    code.perform(ring::finish, []);
    let generation = generation(code, lock);
    code.increment(generation);
}

pub fn create(code: &mut Code, [lock, operation, caller]: [Place; 3]) {
    code.perform(renew, values![Said::LockCreated as u64, lock, operation, caller]);
}

/// A library may refuse to destroy a lock that is held, so then the hold and the lock's history stay.
pub fn destroy(code: &mut Code, [lock, operation, caller]: [Place; 3]) {
    code.block(|code, is_free| {
        code.jump_if(has_flag(operation, Operation::LENIENT), is_free);
        code.block(|code, may_be_held| {
            code.jump_if(has_layout(operation, Layout::Opaque), may_be_held);
            let state = lock + has_layout(operation, Layout::MuslMutex) * 4;
            code.perform(memory::load, values![state, 4]);
            code.jump_if(LOADED, may_be_held);
            code.jump_if(has_layout(operation, Layout::PosixRwlock).is(0), is_free);
            // Before glibc 2.25 the first word only guards the others, which have the readers and the writer.
            code.perform(memory::load, values![lock + 4, 4]);
            code.jump_if(LOADED, may_be_held);
            code.perform(memory::load, values![lock + 24, 4]);
            code.jump_if(LOADED.is(0), is_free);
        });
        let is_held = code.call(holds::find_holder, values![lock, operation, 0]);
        code.when(is_held, |code| begin_misuse(code, Said::DestroyLocked));
    });
    code.perform(renew, values![Said::LockDestroyed as u64, lock, operation, caller]);
}
