//! The hashes of the dependencies that a process has sent.
//!
//! Threads race here without locks. A race can only lose a hash, and then its dependency is sent again.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use abi::PAGE;
use abi::own_calls::OwnCall;

use crate::memory::{self, HUGE_PAGE};
use crate::sys;

const FIRST_BITS: u32 = 11;
const MOST_BITS: u32 = 21;
/// A search does not wrap around, but runs into this many slots past the table's end. The last stays empty.
const OVERHANG: usize = 256;

static mut FIRST: [u64; (1 << FIRST_BITS) + OVERHANG] = [0; _];
/// The address of the present table plus its number of bits, or 0 for the first.
static PRESENT: AtomicU64 = AtomicU64::new(0);
static FILLED: AtomicUsize = AtomicUsize::new(0);
static MAKING_ROOM: AtomicBool = AtomicBool::new(false);

/// The locks that a thread holds, with one that it wants.
#[derive(Clone, Copy)]
pub struct Chain {
    /// Leaves out the wanted lock's stamp, so that the lock and its slot can be fetched from memory side by side.
    pub key: u64,
    pub stamp: u32,
}

impl Chain {
    #[inline(always)]
    pub fn hash(self) -> u64 {
        self.key ^ u64::from(self.stamp)
    }
}

/// One of the tables, present or past. A past one reads as empty.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Table {
    slots: *const AtomicU64,
    mask: usize,
}

impl Table {
    pub fn present() -> Self {
        let present = PRESENT.load(Acquire);
        match present % PAGE as u64 {
            0 => Self::new(&raw const FIRST as u64, FIRST_BITS),
            bits => Self::new(present - bits, bits as u32),
        }
    }

    fn new(address: u64, bits: u32) -> Self {
        Self { slots: address as *const AtomicU64, mask: (1 << bits) - 1 }
    }

    fn slots(self) -> &'static [AtomicU64] {
        // SAFETY: a table is never unmapped.
        unsafe { core::slice::from_raw_parts(self.slots, self.mask + OVERHANG) }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 40) as usize & self.mask
    }

    #[inline(always)]
    pub fn contains(&self, chain: Chain) -> bool {
        let (mut slot, hash) = (self.slots.wrapping_add(self.home(chain.key)), chain.hash());
        loop {
            // SAFETY: the search ends at the last slot, if not before.
            match unsafe { (*slot).load(Relaxed) } {
                found if found == hash => return true,
                0 => return false,
                _ => slot = slot.wrapping_add(1),
            }
        }
    }

    /// The hash that this one replaced, or 0; `None` if there is no room. It replaces that of an earlier lock at
    /// the same address, which would otherwise lengthen every search from that slot.
    fn place(self, hash: u64) -> Option<u64> {
        self.slots().iter().skip(self.home(hash)).find_map(|slot| {
            let found = Some(slot.load(Relaxed)).filter(|&found| found == 0 || found >> 32 == hash >> 32)?;
            slot.store(hash, Relaxed);
            Some(found)
        })
    }

    /// Adds a chain that is not there.
    pub fn insert(self, chain: Chain) {
        let replaced = self.place(chain.hash());
        let filled = FILLED.load(Relaxed) + usize::from(replaced == Some(0));
        FILLED.store(filled, Relaxed);
        if (replaced.is_none() || filled > self.mask / 4) && !MAKING_ROOM.swap(true, Acquire) {
            Self::present().make_room();
            MAKING_ROOM.store(false, Release);
        }
    }

    /// Moves to a larger table, or past the largest forgets everything.
    #[cold]
    fn make_room(self) {
        let bits = self.mask.count_ones() + 2;
        let larger = match (1 << bits) + OVERHANG {
            _ if bits > MOST_BITS => None,
            slots if slots * size_of::<u64>() < HUGE_PAGE / 2 => memory::allocate::<u64>(slots),
            slots => memory::allocate_huge::<u64>(slots),
        };
        let mut kept = 0;
        if let Some(address) = larger {
            let table = Self::new(address as u64, bits);
            let hashes = self.slots().iter().map(|slot| slot.load(Relaxed)).filter(|&hash| hash != 0);
            kept = hashes.filter(|&hash| table.place(hash).is_some()).count();
            PRESENT.store(address as u64 + u64::from(bits), Release);
        }
        self.forget();
        FILLED.store(kept, Relaxed);
    }

    /// Empties it, so that each dependency is sent again.
    pub fn forget(self) {
        // SAFETY: any table but the first was allocated, so it has its pages to itself.
        let discard = || unsafe { sys::advise(self.slots as u64, size_of_val(self.slots()), OwnCall::Discard) };
        if self.mask.count_ones() == FIRST_BITS || !discard() {
            self.slots().iter().for_each(|slot| slot.store(0, Relaxed));
        }
        FILLED.store(0, Relaxed);
    }
}

/// The thread that was making room, if any, is not in the child.
pub fn forked() {
    MAKING_ROOM.store(false, Relaxed);
}
