//! Lock operations. In steady state a thread takes a fast path, which touches its own block and sends nothing.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use abi::call::{Layout, Operation, Registers, STAMPED};
use abi::record::{HOLD_WORDS, Kind};

use crate::held::{Held, Hold, Slot};
use crate::ring::{self, Record};
use crate::stamp::Known;
use crate::thread::{self, Thread};
use crate::x86_64::give_up;
use crate::{confinement, files, losses, patience, process, rust_locks, seen, sharing, stack};

#[inline(always)]
fn acquire_fast(lock: u64, operation: Operation, caller: u64, layout: Layout) {
    let thread = thread::fast();
    let stamp = match layout {
        Layout::Opaque => thread.generations.of(lock),
        _ => Known::new(lock, layout).and_then(Known::stamp).unwrap_or_else(|| give_up()),
    };
    let hold = Hold { lock, caller, stamp, operation };
    if !thread
        .held
        .push_if(hold, |is_first, chain| (is_first && !bars_readers(hold, layout)) || thread.seen.contains(chain))
    {
        give_up();
    }
    count_acquisition(thread, operation);
}

/// Whether new readers of the lock queue behind a writer that waits.
#[inline(always)]
fn queues(hold: Hold, layout: Layout) -> bool {
    match layout {
        Layout::Opaque => hold.operation.is(Operation::QUEUES),
        _ => Known::new(hold.lock, layout).is_some_and(Known::prefers_writers),
    }
}

/// Whether it is such a writer, who can be part of a cycle without holding anything.
#[inline(always)]
pub fn bars_readers(hold: Hold, layout: Layout) -> bool {
    queues(hold, layout) && !hold.operation.is(Operation::SHARED)
}

macro_rules! fast_acquire {
    ($($name:ident => $layout:ident,)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(lock: u64, operation: Operation, caller: u64) {
            acquire_fast(lock, operation, caller, Layout::$layout);
        }
    )*};
}

fast_acquire! {
    rvtrace_fast_acquire_opaque => Opaque,
    rvtrace_fast_acquire_glibc_mutex => GlibcMutex,
    rvtrace_fast_acquire_musl_mutex => MuslMutex,
    rvtrace_fast_acquire_rwlock => PosixRwlock,
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_fast_release(lock: u64, operation: Operation) {
    if !thread::fast().held.pop_if_of(lock, operation) {
        give_up();
    }
}

#[inline(always)]
pub fn count_acquisition(thread: &Thread, operation: Operation) {
    let count = &thread.sender().ring.acquisitions.0[usize::from(operation.kind())];
    count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
}

/// The code of the functions of one kind of lock, as the agent lists it beside the probes.
#[repr(C)]
struct Bodies {
    count: usize,
    ranges: [[u64; 2]; 0],
}

/// # Safety
/// `bodies` points at a list that the agent wrote.
unsafe fn ranges(bodies: *const Bodies) -> impl Iterator<Item = Range<u64>> {
    // SAFETY: the caller's promise.
    let ranges =
        unsafe { core::slice::from_raw_parts((&raw const (*bodies).ranges).cast::<[u64; 2]>(), (*bodies).count) };
    ranges.iter().map(|&[start, end]| start..end)
}

/// For a lock whose functions do not call each other.
pub fn acquire_alone(registers: &Registers, lock: u64, operation: Operation) {
    rvtrace_acquire(registers, lock, operation, &Bodies { count: 0, ranges: [] });
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_acquire(registers: &Registers, lock: u64, operation: Operation, bodies: *const Bodies) {
    thread::with(registers.rsp, |thread| {
        let stamp = Known::new(lock, operation.layout()).and_then(|known| known.stamp_or(thread.random() as u32));
        let stamp = stamp.unwrap_or_else(|| thread.generations.of(lock));
        let hold = Hold { lock, caller: stack::caller(registers), stamp, operation };
        thread.seen = seen::Table::present();
        let may_depend = !thread.held.is_empty() || bars_readers(hold, operation.layout());
        if may_depend && !thread.seen.contains(hold.after(thread.held.hash())) {
            // SAFETY: generated code passes such a list.
            if continues_last_acquisition(&thread.held, hold, unsafe { ranges(bodies) }) {
                return;
            }
            first_time(thread, registers, hold);
        }
        count_acquisition(thread, operation);
        if !thread.held.push(hold) {
            process::count_lost_event();
        }
    });
}

/// Whether a lock function has called or jumped to another for the same lock, as musl's do.
fn continues_last_acquisition(held: &Held, hold: Hold, mut bodies: impl Iterator<Item = Range<u64>>) -> bool {
    held.top().hold().filter(|last| last.is_of(hold.lock, hold.operation)).is_some_and(|last| {
        let is_jump = last.caller == hold.caller && last.operation.function() != hold.operation.function();
        is_jump || bodies.any(|body| body.contains(&hold.caller))
    })
}

/// The thread has not taken this lock on top of these before.
pub fn first_time(thread: &mut Thread, registers: &Registers, wanted: Hold) {
    let held = &thread.held;
    rust_locks::before_new(held, wanted);
    let is_own = |lock: Known| lock.is_recursive() && lock.owner() == Some(thread.tid);
    let mut is_recursive = thread.was_running && Known::new(wanted.lock, wanted.operation.layout()).is_some_and(is_own);
    for slot in held.slots() {
        match slot.hold().filter(|hold| hold.is_of(wanted.lock, wanted.operation)) {
            // The program overwrote the lock that it held with a new one.
            Some(old) if old.stamp != wanted.stamp && old.stamp & STAMPED != 0 => slot.take_away(old),
            Some(_) => is_recursive = true,
            None => {}
        }
    }
    files::drop_closed(held);
    held.tidy();
    let (chain, count) = (wanted.after(held.hash()), distinct(held).count());
    let queues = queues(wanted, wanted.operation.layout());
    let may_be_stuck = match (queues, wanted.operation.is(Operation::SHARED)) {
        (true, true) => count > 0,
        (true, false) => !is_recursive,
        (false, _) => count > 0 && !is_recursive,
    };
    let (is_dependency, words) = (may_be_stuck && wanted.operation.is(Operation::WAITS), 1 + (count + 1) * HOLD_WORDS);
    if is_dependency && process::is_spared() && !losses::admit_dependency(thread, chain, words) {
        return;
    }
    // A call that only continues an acquisition must not find a true recursion's hash.
    if !(is_recursive && wanted.operation.is(Operation::NESTS)) {
        thread.seen.insert(chain);
    }
    if is_dependency {
        let wanted =
            Hold { operation: Operation(wanted.operation.0 | if queues { Operation::QUEUES } else { 0 }), ..wanted };
        sharing::catch_up(thread);
        rust_locks::mark(thread, wanted);
        send_with_stack(thread, registers, Kind::Dependency, words, |record, held| {
            record.push(count as u64 + 1);
            push_holds(record, held, count);
            record.extend(&wanted.words());
        });
        if process::arena().pauses.load(Relaxed) != 0 {
            patience::ask(thread.sender(), Kind::Pause, &[]);
        }
    }
}

/// The first hold of each lock. Among very many, only a repeat of the one before is left out.
pub fn distinct(held: &Held) -> impl Iterator<Item = Hold> {
    const MOST_COMPARED: usize = 64;
    let slots = held.slots();
    slots.iter().enumerate().filter_map(|(index, slot)| {
        let earlier = slots.get(if index < MOST_COMPARED { 0 } else { index - 1 }..index)?;
        slot.hold().filter(|hold| !earlier.iter().any(|earlier| earlier.is_of(hold.lock, hold.operation)))
    })
}

/// Pushes exactly `count` holds, though another thread may take one away meanwhile.
pub fn push_holds(record: &mut Record, held: &Held, count: usize) {
    let mut holds = distinct(held);
    (0..count).for_each(|_| record.extend(&holds.next().map_or([0; HOLD_WORDS], |hold| hold.words())));
}

/// Whether some of the process's locking, or of the order among its threads, may have gone unseen.
#[inline]
pub fn may_be_misjudged() -> bool {
    patience::lacks_probes() || confinement::has_missed()
}

#[inline]
pub fn send_with_stack(
    thread: &mut Thread,
    registers: &Registers,
    kind: Kind,
    words: usize,
    fill: impl FnOnce(&mut Record, &Held),
) {
    if !process::arena().agent_is_alive() || may_be_misjudged() {
        return;
    }
    let stack_words = thread.walker.walk(registers);
    if !thread.is_named() || thread.walker.is_stuck() {
        thread.send_name();
    }
    thread.sender().send_with(kind, words + stack_words, |record| {
        fill(record, &thread.held);
        thread.walker.push_to(record);
    });
    if thread.walker.is_stuck() {
        ring::ring_doorbell();
    }
}

fn newest_slot(held: &Held, lock: u64, operation: Operation) -> Option<&Slot> {
    held.slots().iter().rfind(|slot| slot.is_of(lock, operation))
}

/// Ends this thread's newest hold of a lock, if it has one.
pub fn release_own(held: &Held, lock: u64, operation: Operation) -> bool {
    held.pop_if_of(lock, operation) || newest_slot(held, lock, operation).map(|slot| held.remove(slot)).is_some()
}

/// Finds a hold of the lock in any block, and ends it. Those who only wait for the lock have a hold too, so the
/// library's word on the owner counts most, and a hold under later ones more than a newest one.
#[cold]
pub fn take_from_holder(me: &Thread, lock: u64, operation: Operation) -> Option<(u32, Hold)> {
    let owner = Known::new(lock, operation.layout()).and_then(Known::owner);
    let holders = thread::all().filter_map(|thread| Some((thread, newest_slot(&thread.held, lock, operation)?)));
    let (holder, slot) = holders.max_by_key(|&(thread, slot)| {
        (thread.id == me.id, Some(thread.tid) == owner, !core::ptr::eq(slot, thread.held.top()))
    })?;
    let hold = slot.hold()?;
    slot.take_away(hold);
    Some((holder.id, hold))
}

/// Whether nothing shows that the thread lacks a lock for which it has no hold. Another thread's hold shows little, as
/// that thread may only be waiting, and an owner who is no thread of this process may be this one before a `fork`.
#[cold]
fn may_be_held_from_before(me: &Thread, lock: u64, operation: Operation) -> bool {
    let known = Known::new(lock, operation.layout());
    let owner = known.and_then(Known::owner);
    let explains_it = |thread: &Thread| match thread.id == me.id {
        true => newest_slot(&thread.held, lock, operation).is_some(),
        false => thread.id != 0 && Some(thread.tid) == owner,
    };
    known.is_none_or(Known::may_be_held) && !thread::all().any(explains_it)
}

pub fn held_from_before(thread: &mut Thread) {
    thread.send(Kind::HeldFromBefore, &[]);
    thread.begin_segment();
}

#[cold]
fn report_misuse(thread: &mut Thread, registers: &Registers, kind: Kind, (holder, hold): (u32, Hold)) {
    send_with_stack(thread, registers, kind, 1 + HOLD_WORDS, |record, _| {
        record.push(holder.into());
        record.extend(&hold.words());
    });
}

/// Stands for a lock at a call that does not take it.
fn mention(registers: &Registers, lock: u64, operation: Operation) -> Hold {
    Hold { lock, caller: stack::caller(registers), stamp: 0, operation }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_release(registers: &Registers, lock: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| {
        if release_own(&thread.held, lock, operation) {
            return;
        }
        if thread.was_running && may_be_held_from_before(thread, lock, operation) {
            held_from_before(thread);
            let is_wanted = || thread::all().any(|other| newest_slot(&other.held, lock, operation).is_some());
            if operation.is(Operation::MAY_CREATE) && !is_wanted() {
                renew(thread, Kind::LockCreated, mention(registers, lock, operation));
            }
            return;
        }
        if operation.is(Operation::LENIENT) {
            return;
        }
        match take_from_holder(thread, lock, operation) {
            // It was taken on the other side of a signal handler's entry.
            Some((holder, _)) if holder == thread.id => {}
            None if operation.is(Operation::MAY_CREATE) => {
                renew(thread, Kind::LockCreated, mention(registers, lock, operation))
            }
            holder => {
                let unheld = (0, mention(registers, lock, operation));
                report_misuse(thread, registers, Kind::UnlockUnowned, holder.unwrap_or(unheld));
            }
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_abandon(registers: &Registers, lock: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| release_own(&thread.held, lock, operation));
}

/// The call that began the newest hold returns without the lock. It is known by its return address, which spares
/// the common, successful call from remembering its argument.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_abandon_call(registers: &Registers, _: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| abandon_newest(&thread.held, operation, stack::caller(registers)));
}

/// Ends the newest hold of a kind of lock, if it has this caller.
pub fn abandon_newest(held: &Held, operation: Operation, caller: u64) {
    let newest = held.slots().iter().filter_map(Slot::hold).rfind(|hold| hold.operation.same_kind(operation));
    if let Some(hold) = newest.filter(|hold| hold.caller == caller) {
        release_own(held, hold.lock, operation);
    }
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_touch(registers: &Registers, lock: u64, operation: Operation) {
    acquire_alone(registers, lock, operation);
    rvtrace_abandon(registers, lock, operation);
}

/// An exception leaves the call that began the newest hold of this kind.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_unwind(registers: &Registers, _: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| {
        let slots = thread.held.slots().iter();
        let newest = slots.filter_map(Slot::hold).rfind(|hold| hold.operation.same_kind(operation))?;
        Some(release_own(&thread.held, newest.lock, operation))
    });
}

/// The lock at this address ends, and another may begin.
fn renew(thread: &Thread, kind: Kind, lock: Hold) {
    while release_own(&thread.held, lock.lock, lock.operation) {}
    thread.generations.advance(lock.lock);
    sharing::catch_up(thread);
    thread.send(kind, &lock.words());
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_create(registers: &Registers, lock: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| renew(thread, Kind::LockCreated, mention(registers, lock, operation)));
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_destroy(registers: &Registers, lock: u64, operation: Operation) {
    thread::with(registers.rsp, |thread| {
        let may_be_held =
            !operation.is(Operation::LENIENT) && Known::new(lock, operation.layout()).is_none_or(Known::may_be_held);
        let holds = |other: &Thread| Some((other.id, newest_slot(&other.held, lock, operation)?.hold()?));
        // A library may refuse to destroy a lock that is held, so the hold and the lock's history stay.
        match may_be_held.then(|| thread::all().find_map(holds)).flatten() {
            Some(holder) => report_misuse(thread, registers, Kind::DestroyLocked, holder),
            None => renew(thread, Kind::LockDestroyed, mention(registers, lock, operation)),
        }
    });
}
