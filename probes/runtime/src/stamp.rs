//! Telling a lock from earlier ones at its address.
//!
//! Many locks are never created or destroyed through a call. Where the C library leaves eight bytes of a lock unused,
//! the runtime writes a random stamp in four; a new lock starts with zeros. The four beside them say where the stamp
//! belongs, since a copy of a lock is another lock. Other locks have a generation in a side table, which only serves to
//! have their dependencies sent again after a create or a destroy.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use abi::PAGE;
use abi::call::{Layout, RWLOCK_PREFERS_WRITERS, STAMPED};

const GENERATION_BITS: u32 = 12;
static GENERATIONS: [AtomicU32; 1 << GENERATION_BITS] = [const { AtomicU32::new(0) }; _];

/// The generations, by a pointer that copied code can hold.
#[derive(Clone, Copy)]
pub struct Generations(&'static [AtomicU32; 1 << GENERATION_BITS]);

impl Generations {
    pub fn get() -> Self {
        Self(&GENERATIONS)
    }

    #[inline(always)]
    fn slot(self, lock: u64) -> &'static AtomicU32 {
        &self.0[((lock as u32).wrapping_mul(0x9e37_79b1) >> (32 - GENERATION_BITS)) as usize]
    }

    #[inline(always)]
    pub fn of(self, lock: u64) -> u32 {
        self.slot(lock).load(Relaxed) & !STAMPED
    }

    pub fn advance(self, lock: u64) {
        self.slot(lock).fetch_add(1, Relaxed);
    }
}

/// A lock of a known type that a probed function is about to read.
#[derive(Clone, Copy)]
pub struct Known {
    address: u64,
    layout: Layout,
}

impl Known {
    /// A null pointer, or a field of one, is left for the program itself to crash on.
    #[inline(always)]
    pub fn new(address: u64, layout: Layout) -> Option<Self> {
        (layout != Layout::Opaque && address >= 0x1_0000).then_some(Self { address, layout })
    }

    #[inline(always)]
    fn field(self, offset: u64) -> &'static AtomicU32 {
        // SAFETY: the program passed this address as a lock, and the offsets lie inside one.
        unsafe { &*((self.address + offset) as *const AtomicU32) }
    }

    /// Where the stamp belongs, and the stamp.
    #[inline(always)]
    fn spare(self) -> [&'static AtomicU32; 2] {
        let start = match self.layout {
            Layout::GlibcMutex => 32, // `__list.__next`, whose upper half never has the top bit.
            Layout::MuslMutex => 12,
            Layout::PosixRwlock | Layout::Opaque => 40,
        };
        [self.field(start), self.field(start + 4)]
    }

    /// Only the offset in its page is the same in every process that maps the lock.
    #[inline(always)]
    fn home(self) -> u32 {
        self.address as u32 % PAGE as u32
    }

    #[inline(always)]
    pub fn stamp(self) -> Option<u32> {
        let [home, stamp] = self.spare().map(|field| field.load(Relaxed));
        (stamp & STAMPED != 0 && home == self.home()).then_some(stamp)
    }

    /// The lock's stamp, which becomes `fresh` if it has none of its own and has room.
    pub fn stamp_or(self, fresh: u32) -> Option<u32> {
        const ROBUST: u32 = 16;
        let uses_list = self.layout == Layout::GlibcMutex && self.field(16).load(Relaxed) & ROBUST != 0;
        let [home, stamp] = self.spare();
        let (old, old_home) = (stamp.load(Acquire), home.load(Relaxed));
        let is_own = old != 0 && old_home == self.home();
        // Anything but zeros or a stamp shows that the bytes have a use after all.
        let is_spare = if old == 0 {
            old_home == 0 || old_home == self.home()
        } else {
            old & STAMPED != 0 && old_home < PAGE as u32
        };
        // An atomic write across two cache lines can be fatal.
        if !is_own && is_spare && !uses_list && self.address.is_multiple_of(4) {
            home.store(self.home(), Relaxed);
            let _ = stamp.compare_exchange(old, fresh | STAMPED, Release, Relaxed);
        }
        self.stamp()
    }

    /// False if the lock is certainly free.
    pub fn may_be_held(self) -> bool {
        match self.layout {
            Layout::MuslMutex => self.field(4).load(Relaxed) != 0,
            // Before glibc 2.25 the first word only guards the others, which have the readers and the writer.
            Layout::PosixRwlock => [0, 4, 24].into_iter().any(|offset| self.field(offset).load(Relaxed) != 0),
            _ => self.field(0).load(Relaxed) != 0,
        }
    }

    /// Whether its owner can take it again without a wait.
    pub fn is_recursive(self) -> bool {
        const PTHREAD_MUTEX_RECURSIVE: u32 = 1;
        self.layout == Layout::GlibcMutex && self.field(16).load(Relaxed) & 3 == PTHREAD_MUTEX_RECURSIVE
    }

    #[inline(always)]
    pub fn prefers_writers(self) -> bool {
        let (offset, writers) = RWLOCK_PREFERS_WRITERS;
        self.layout == Layout::PosixRwlock && self.field(offset).load(Relaxed) == writers
    }

    /// The tid of the thread that holds the lock, where the library records it.
    pub fn owner(self) -> Option<u32> {
        (self.layout == Layout::GlibcMutex).then(|| self.field(8).load(Relaxed)).filter(|&tid| tid != 0)
    }
}
