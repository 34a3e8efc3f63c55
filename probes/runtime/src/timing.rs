//! Times waits and holds. Only a run that asks for that has probes which come here.
//!
//! The thread's holds say what it has and how often, so a timer needs no word of an abandoned wait, a destroyed lock or a
//! release by another thread. It is started again or dropped later.

use abi::PAGE;
use abi::call::{Operation, Registers};
use abi::record::{HOLD_WORDS, Kind, MAX_FRAMES};
use abi::timing::{SPAN_WORDS, start};

use crate::held::Held;
use crate::thread::{self, Thread};
use crate::{locks, losses, memory, process, stack, surroundings, x86_64};

/// The times of one lock, however often the thread has taken it.
struct Timer {
    /// Its outermost hold.
    hold: [u64; HOLD_WORDS],
    /// When that began, or 0 if it has yet to.
    held_since: u64,
    /// The return address of the call that is waiting for the lock, or 0.
    asked_by: u64,
    /// When it began to, or 0 if that is no wait.
    asked_at: u64,
    /// Whether its return begins the hold.
    is_outermost: bool,
}

impl Timer {
    fn operation(&self) -> Operation {
        Operation((self.hold[2] >> 32) as u32)
    }

    fn is_of(&self, lock: u64, operation: Operation) -> bool {
        self.hold[0] == lock && self.operation().same_kind(operation)
    }
}

/// Oldest first. They get their room when the first is needed.
pub struct Timers {
    first: *mut Timer,
    count: usize,
    capacity: usize,
}

impl Timers {
    pub fn clear(&mut self) {
        self.count = 0;
    }

    #[inline]
    fn all(&mut self) -> &mut [Timer] {
        // SAFETY: the memory is this block's for good, and zeros are a valid timer.
        if self.count == 0 { &mut [] } else { unsafe { core::slice::from_raw_parts_mut(self.first, self.count) } }
    }

    /// A new one has no hold yet.
    #[inline]
    fn find_or_add(&mut self, held: &Held, lock: u64, operation: Operation) -> Option<&mut Timer> {
        if let Some(index) = self.all().iter().rposition(|timer| timer.is_of(lock, operation)) {
            return self.all().get_mut(index);
        }
        if self.count >= held.slots().len() {
            self.drop_unheld(held);
        }
        if self.count == self.capacity {
            self.grow()?;
        }
        self.count += 1;
        let timer = self.all().last_mut()?;
        (timer.hold[0], timer.held_since) = (0, 0);
        Some(timer)
    }

    #[inline(never)]
    fn drop_unheld(&mut self, held: &Held) {
        for index in (0..self.count).rev() {
            if self.all().get(index).is_some_and(|timer| depth(held, timer.hold[0], timer.operation()) == 0) {
                self.remove(index);
            }
        }
    }

    #[inline]
    fn remove(&mut self, index: usize) {
        self.count -= 1;
        // SAFETY: both lie among the timers that there were.
        unsafe { copy(self.first.add(index + 1), self.first.add(index), self.count - index) };
    }

    #[cold]
    fn grow(&mut self) -> Option<()> {
        let capacity = (self.capacity * 4).max(PAGE / size_of::<Timer>());
        let larger = memory::allocate::<Timer>(capacity)?;
        // SAFETY: the new array is larger than the old one.
        unsafe { copy(self.first, larger, self.count) };
        (self.first, self.capacity) = (larger, capacity);
        Some(())
    }
}

/// Word by word from the first, since every probe would have to save the vector registers of a plain copy.
///
/// # Safety
/// Both have room for `count` timers.
#[inline]
unsafe fn copy(from: *const Timer, to: *mut Timer, count: usize) {
    let (from, to) = (from.cast::<core::mem::MaybeUninit<u64>>(), to.cast::<core::mem::MaybeUninit<u64>>());
    for word in 0..count * size_of::<Timer>() / 8 {
        // SAFETY: the caller's promise.
        unsafe { to.add(word).write_volatile(from.add(word).read_volatile()) };
    }
}

#[inline]
fn depth(held: &Held, lock: u64, operation: Operation) -> usize {
    held.slots().iter().filter(|slot| slot.is_of(lock, operation)).count()
}

/// Runs a wait for the agent, as when it probes a new library. That time is not the program's, so the timers stand still.
#[inline]
pub fn uncounted(wait: impl FnOnce()) {
    let is_timing = |thread: &&mut Thread| thread.timers.count > 0 && thread.thread_pointer == x86_64::thread_pointer();
    let timing = thread::current().filter(is_timing).map(|thread| (thread, surroundings::now()));
    wait();
    let Some((thread, start)) = timing else { return };
    let delay = surroundings::now().saturating_sub(start);
    for timer in thread.timers.all() {
        for time in [&mut timer.held_since, &mut timer.asked_at] {
            *time += if *time == 0 { 0 } else { delay };
        }
    }
}

/// Follows the step that takes a lock. `how` is one of [`start`], and `caller` is that of the hold.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_start_timer(
    registers: &Registers,
    operation: Operation,
    lock: u64,
    how: u64,
    caller: u64,
) -> u64 {
    thread::with(registers.rsp, |thread| {
        // A call that only continues an acquisition has no hold of its own.
        let hold = thread.held.top().hold().filter(|hold| hold.is_of(lock, operation) && hold.caller == caller)?;
        let Some(timer) = thread.timers.find_or_add(&thread.held, lock, operation) else {
            process::count_lost_event();
            return None;
        };
        timer.is_outermost = depth(&thread.held, lock, operation) == 1;
        if timer.is_outermost || timer.hold[0] != lock {
            let [lock, caller, stamped] = hold.words();
            (timer.hold[0], timer.hold[1], timer.hold[2]) = (lock, caller, stamped);
        }
        let now = if how == start::SLEEPS { 0 } else { surroundings::now() };
        if timer.is_outermost {
            timer.held_since = if how == start::WAITS { 0 } else { now };
        }
        timer.asked_by = if how == start::HOLDS { 0 } else { caller };
        timer.asked_at = if how == start::HOLDS { 0 } else { now };
        Some(())
    });
    0
}

/// At the return of a call that may have waited. Gives 1 if that ends a wait.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_end_wait(registers: &mut Registers, operation: Operation, caller: u64) -> u64 {
    let end = |thread: &mut Thread| {
        let is_asking = |timer: &&mut Timer| timer.asked_by == caller && timer.operation().same_kind(operation);
        let (timer, now) = (thread.timers.all().iter_mut().rfind(is_asking)?, surroundings::now());
        timer.asked_by = 0;
        if timer.is_outermost {
            timer.held_since = now;
        }
        (timer.asked_at != 0).then(|| [now.saturating_sub(timer.asked_at), timer.hold[0], caller, timer.hold[2]])
    };
    keep(thread::with(registers.rsp, end).flatten(), registers)
}

/// Comes before the step that releases a lock. Gives 1 if that ends a hold.
#[unsafe(no_mangle)]
extern "C" fn rvtrace_end_hold(registers: &mut Registers, operation: Operation, lock: u64) -> u64 {
    let end = |thread: &mut Thread| {
        let index = thread.timers.all().iter().rposition(|timer| timer.is_of(lock, operation))?;
        let timer = thread.timers.all().get(index).filter(|_| depth(&thread.held, lock, operation) == 1)?;
        let (since, [lock, caller, stamped]) = (timer.held_since, timer.hold);
        thread.timers.remove(index);
        (since != 0).then(|| [surroundings::now().saturating_sub(since), lock, caller, stamped])
    };
    keep(thread::with(registers.rsp, end).flatten(), registers)
}

/// The probe's own frame is safe from signal handlers.
#[inline(always)]
fn keep(span: Option<[u64; SPAN_WORDS]>, registers: &mut Registers) -> u64 {
    span.map(|span| registers.span = span).is_some().into()
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_span(registers: &Registers, index: usize) -> u64 {
    registers.span[index % SPAN_WORDS]
}

#[unsafe(no_mangle)]
extern "C" fn rvtrace_profile(registers: &Registers, is_wait: u64) {
    rvtrace_profile_at(registers, is_wait, Operation::NONE, 0, 0);
}

/// `site` is as [`stack::Walker::site`].
#[unsafe(no_mangle)]
extern "C" fn rvtrace_profile_at(registers: &Registers, is_wait: u64, _: Operation, _: u64, site: u64) {
    thread::with(registers.rsp, |thread| {
        // No verdict rests on it, so it needs no gap, and leaves the room to the records that do.
        if process::is_spared() && !losses::finds_room(thread.sender(), MAX_FRAMES + stack::MOST_COPIED as usize / 4) {
            losses::count_record();
            return;
        }
        let kind = if is_wait != 0 { Kind::LongWait } else { Kind::LongHold };
        thread.walker.site = site;
        locks::send_with_stack(thread, registers, kind, SPAN_WORDS, |record, _| record.extend(&registers.span));
        thread.walker.site = 0;
    });
}
