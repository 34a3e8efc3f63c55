//! The locks that a thread holds, as a stack with a running hash.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, compiler_fence};

use abi::call::{MAX_LOCK_KINDS, Operation, STAMPED};
use abi::record::HOLD_WORDS;

use crate::memory;
use crate::seen::Chain;

const INLINE_SLOTS: usize = 32;

/// One acquisition. A lock that is taken again has another.
#[derive(Clone, Copy)]
pub struct Hold {
    pub lock: u64,
    /// The return address of the call that took it.
    pub caller: u64,
    /// Its stamp, or else its generation.
    pub stamp: u32,
    pub operation: Operation,
}

impl Hold {
    /// What is held once this follows the holds with hash `before`.
    #[inline(always)]
    pub fn after(&self, before: u64) -> Chain {
        // The call site counts too, so that each place that makes a dependency gets its report.
        let own = self.lock ^ (self.caller ^ u64::from(self.operation.0) << 7).rotate_left(37);
        Chain { key: (before.rotate_left(23) ^ own).wrapping_mul(abi::GOLDEN_RATIO), stamp: self.stamp }
    }

    #[inline(always)]
    pub fn is_of(&self, lock: u64, operation: Operation) -> bool {
        self.lock == lock && self.operation.same_kind(operation)
    }

    pub fn words(&self) -> [u64; HOLD_WORDS] {
        let stamp = if self.stamp & STAMPED == 0 { 0 } else { self.stamp };
        [self.lock, self.caller, u64::from(self.operation.0) << 32 | u64::from(stamp)]
    }
}

/// Atomic, because signal handlers and other threads look at it.
#[repr(C)]
pub struct Slot {
    lock: AtomicU64,
    hash: AtomicU64,
    caller: AtomicU64,
    stamp: AtomicU32,
    operation: AtomicU32,
}

impl Slot {
    #[inline(always)]
    fn read(&self) -> Hold {
        let operation = Operation(self.operation.load(Acquire));
        Hold {
            operation,
            lock: self.lock.load(Relaxed),
            caller: self.caller.load(Relaxed),
            stamp: self.stamp.load(Relaxed),
        }
    }

    /// The hold, unless the slot is only half written or its lock was taken away.
    #[inline]
    pub fn hold(&self) -> Option<Hold> {
        Some(self.read()).filter(|hold| usize::from(hold.operation.kind()) < MAX_LOCK_KINDS)
    }

    #[inline(always)]
    pub fn is_of(&self, lock: u64, operation: Operation) -> bool {
        self.lock.load(Relaxed) == lock && Operation(self.operation.load(Relaxed)).same_kind(operation)
    }

    #[inline(always)]
    fn write(&self, hold: Hold, hash: u64) {
        self.lock.store(hold.lock, Relaxed);
        self.hash.store(hash, Relaxed);
        self.caller.store(hold.caller, Relaxed);
        self.stamp.store(hold.stamp, Relaxed);
        self.operation.store(hold.operation.0, Release);
    }

    /// Notes that an event has been sent with the hold, unless another thread has ended it.
    pub fn mark_told(&self, hold: Hold) {
        let (old, new) = (hold.operation.0, hold.operation.0 | Operation::TOLD);
        if old != new {
            let _ = self.operation.compare_exchange(old, new, Relaxed, Relaxed);
        }
    }

    /// Ends the hold on behalf of its thread, which drops the slot later.
    pub fn take_away(&self, hold: Hold) {
        let _ = self.operation.compare_exchange(hold.operation.0, Operation::TAKEN_AWAY.0, Relaxed, Relaxed);
    }
}

/// The bottom slot holds no lock, only the hash from which the others start.
#[repr(C)]
pub struct Held {
    top: AtomicPtr<Slot>,
    bottom: AtomicPtr<Slot>,
    last: AtomicPtr<Slot>,
    inline: [Slot; INLINE_SLOTS],
}

impl Held {
    /// From [`Offset::Bottom`](abi::blocks::Offset) on, if it is at `start` in a block.
    pub const fn offsets(start: usize) -> [usize; 6] {
        use core::mem::offset_of;
        let [bottom, top] = [start + offset_of!(Self, bottom), start + offset_of!(Self, top)];
        [bottom, top, size_of::<Slot>(), offset_of!(Slot, lock), offset_of!(Slot, caller), offset_of!(Slot, operation)]
    }

    /// Empties it, and readies it if it is new.
    pub fn clear(&self) {
        if self.bottom.load(Relaxed).is_null() {
            let first = self.inline.as_ptr().cast_mut();
            self.bottom.store(first, Relaxed);
            self.top.store(first, Relaxed);
            self.last.store(first.wrapping_add(INLINE_SLOTS - 1), Relaxed);
        }
        while !self.is_empty() {
            self.pop();
        }
    }

    #[inline(always)]
    pub fn top(&self) -> &Slot {
        // SAFETY: `top` always points at a slot.
        unsafe { &*self.top.load(Relaxed) }
    }

    #[inline(always)]
    pub fn hash(&self) -> u64 {
        self.top().hash.load(Relaxed)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.top.load(Relaxed) == self.bottom.load(Relaxed)
    }

    /// Oldest first. To another thread it looks empty while it moves.
    pub fn slots(&self) -> &[Slot] {
        let (bottom, top) = (self.bottom.load(Acquire), self.top.load(Acquire));
        let count = (top as usize).wrapping_sub(bottom as usize) / size_of::<Slot>();
        // SAFETY: slots are never unmapped.
        let Some(first) = (unsafe { bottom.as_ref() }) else { return &[] };
        // The bottom slot's `lock` is the size of its array.
        let capacity = INLINE_SLOTS.max(first.lock.load(Relaxed) as usize);
        // SAFETY: the range lies in one array of slots.
        unsafe { core::slice::from_raw_parts(bottom.add(1), if count < capacity { count } else { 0 }) }
    }

    /// Pushes a hold if there is room and `accept` agrees, given whether nothing else is held and the new chain.
    #[inline(always)]
    pub fn push_if(&self, hold: Hold, accept: impl FnOnce(bool, Chain) -> bool) -> bool {
        let top = self.top.load(Relaxed);
        // SAFETY: `top` always points at a slot.
        let chain = hold.after(unsafe { (*top).hash.load(Relaxed) });
        if top == self.last.load(Relaxed) || !accept(top == self.bottom.load(Relaxed), chain) {
            return false;
        }
        // The slot is claimed before it is written, so that a signal handler's holds go above it.
        self.top.store(top.wrapping_add(1), Relaxed);
        compiler_fence(SeqCst);
        // SAFETY: `top` was not the last slot.
        unsafe { (*top.add(1)).write(hold, chain.hash()) };
        true
    }

    pub fn push(&self, hold: Hold) -> bool {
        self.push_if(hold, |_, _| true) || (self.grow().is_some() && self.push_if(hold, |_, _| true))
    }

    /// Pops the newest hold if it is of this lock.
    #[inline(always)]
    pub fn pop_if_of(&self, lock: u64, operation: Operation) -> bool {
        let top = self.top();
        top.is_of(lock, operation) && {
            self.pop_slot(top);
            true
        }
    }

    fn pop(&self) {
        self.pop_slot(self.top());
    }

    #[inline(always)]
    fn pop_slot(&self, top: &Slot) {
        top.operation.store(Operation::NONE.0, Relaxed);
        self.top.store(core::ptr::from_ref(top).wrapping_sub(1).cast_mut(), Release);
    }

    /// Drops the slots whose lock was taken away, and brings the hashes of the others up to date.
    pub fn tidy(&self) {
        let (slots, mut kept) = (self.slots(), 0);
        // SAFETY: `bottom` always points at a slot.
        let mut hash = unsafe { (*self.bottom.load(Relaxed)).hash.load(Relaxed) };
        for hold in slots.iter().map(Slot::read).filter(|hold| hold.operation != Operation::TAKEN_AWAY) {
            hash = hold.after(hash).hash();
            slots.get(kept).into_iter().for_each(|slot| slot.write(hold, hash));
            kept += 1;
        }
        (kept..slots.len()).for_each(|_| self.pop());
    }

    /// Ends one of this thread's own holds.
    pub fn remove(&self, slot: &Slot) {
        slot.operation.store(Operation::TAKEN_AWAY.0, Relaxed);
        self.tidy();
    }

    /// Starts the hashes anew, so that each dependency is sent again.
    pub fn reseed(&self, seed: u64) {
        // SAFETY: `bottom` always points at a slot.
        unsafe { (*self.bottom.load(Relaxed)).hash.store(seed, Relaxed) };
        self.tidy();
    }

    #[cold]
    fn grow(&self) -> Option<()> {
        let (bottom, count) = (self.bottom.load(Relaxed), self.slots().len() + 1);
        let larger = memory::allocate::<Slot>(count * 4)?;
        // SAFETY: the new array is larger than the old one, and nobody else has seen it.
        unsafe {
            larger.copy_from_nonoverlapping(bottom, count);
            (*larger).lock.store(count as u64 * 4, Relaxed);
        }
        self.last.store(larger.wrapping_add(count * 4 - 1), Relaxed);
        self.bottom.store(larger, Release);
        self.top.store(larger.wrapping_add(count - 1), Release);
        Some(())
    }
}
