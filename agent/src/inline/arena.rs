//! The agent's view of the memory that it shares with a family.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::{Mutex, OnceLock};

use abi::arena::{Answer, CHUNKS, Header, MAX_RINGS, Ring, chunk_of, chunk_rings, ring_offset};
use foldhash::HashMap;

use crate::mutex::lock;
use crate::sys::futex;
use crate::sys::process::keepable;
use crate::sys::shared::{Mapped, Sealed};

/// How many more rings a service may claim before the agent looks again.
const RATION: u32 = 8192;

pub struct Arena {
    file: Sealed,
    /// How many rings that has room for.
    rings: u32,
    header: Mapped<Header>,
    chunks: [OnceLock<Option<Mapped<Ring>>>; CHUNKS],
    /// How often each ring has been freed.
    frees: Mutex<HashMap<usize, u64>>,
}

/// The time for which one process has a ring.
#[derive(Clone, Copy)]
pub struct Tenancy {
    pub ring: usize,
    frees: u64,
}

impl Arena {
    /// The file is sparse, so only the pages that are used take memory.
    pub fn new(file: File, size_limit: u64) -> io::Result<Self> {
        let rings = MAX_RINGS.min((size_limit as usize).saturating_sub(ring_offset(0)) / size_of::<Ring>());
        let file = Sealed::new(keepable(file)?, ring_offset(rings.max(1)) as u64)?;
        let (chunks, frees) = Default::default();
        let arena = Self { header: file.map(0, 1)?, file, rings: rings as u32, chunks, frees };
        arena.header().ring_limit.store(rings as u32, Relaxed);
        Ok(arena)
    }

    #[cfg(test)]
    pub fn for_test() -> Self {
        Self::new(crate::sys::shared::anonymous_file(), u64::MAX).unwrap()
    }

    pub fn header(&self) -> &Header {
        &self.header.values()[0]
    }

    pub fn ring(&self, index: usize) -> Option<&Ring> {
        let (chunk, rings) = (self.chunks.get(chunk_of(index))?, chunk_rings(chunk_of(index)));
        let mapped = chunk.get_or_init(|| self.file.map(ring_offset(rings.start), rings.len()).ok());
        mapped.as_ref()?.values().get(index - rings.start)
    }

    /// Offers the ring of a process that has ended to others.
    pub fn free(&self, index: usize) {
        let Some(ring) = self.ring(index) else { return };
        *lock(&self.frees).entry(index).or_default() += 1;
        // Each begins again at its start, so that short-lived processes never touch the rest of its pages.
        [&ring.head, &ring.reader.0.tail, &ring.is_asking, &ring.process].iter().for_each(|it| it.store(0, Relaxed));
        ring.acquisitions.0.iter().for_each(|count| count.store(0, Relaxed));
        self.header().claimed[index / 64].fetch_and(!(1 << (index % 64)), Release);
    }

    /// The present one.
    pub fn tenancy(&self, ring: usize) -> Tenancy {
        Tenancy { ring, frees: lock(&self.frees).get(&ring).copied().unwrap_or(0) }
    }

    /// Does some work unless a tenancy is over, which it cannot be meanwhile.
    pub fn during<T>(&self, tenancy: Tenancy, work: impl FnOnce() -> T) -> Option<T> {
        let frees = lock(&self.frees);
        (frees.get(&tenancy.ring).copied().unwrap_or(0) == tenancy.frees).then(work)
    }

    /// Only the agent frees rings, so a service that forks while that is stopped would take ever more.
    pub fn ration_rings(&self) {
        let Header { rings_used, ring_limit, .. } = self.header();
        ring_limit.store(rings_used.load(Relaxed).saturating_add(RATION).min(self.rings), Relaxed);
    }

    /// Spares a process that stays behind the memory of its rings.
    pub fn discard_rings(&self) {
        self.file.discard_from(ring_offset(0));
    }

    /// Whether a ring's thread still waits for its answer. If so, it now waits for as long as that takes.
    pub fn take_request(&self, ring: usize) -> bool {
        self.ring(ring).is_some_and(|ring| ring.reader.0.take())
    }

    /// Answers the request that a ring's thread waits on.
    pub fn answer(&self, ring: usize, answer: Answer) {
        if let Some(Ring { reader, .. }) = self.ring(ring) {
            reader.0.answer(answer);
            futex::wake(reader.0.answer_futex());
        }
    }

    /// Wakes the family's thread.
    pub fn ring_doorbell(&self) {
        self.header().doorbell.0.store(1, SeqCst);
        futex::wake(&self.header().doorbell.0);
    }
}
