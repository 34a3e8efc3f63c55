//! The agent's view of the memory that it shares with a family.

use std::fs::File;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use abi::arena::{Answer, CHUNKS, Header, MAX_RINGS, Ring, chunk_of, chunk_rings, ring_offset};

use crate::sys::futex;
use crate::sys::shared::{Mapped, Sealed};

/// How many more rings a service may claim before the agent looks again.
const RATION: u32 = 8192;

pub struct Arena {
    file: Sealed,
    /// How many rings that has room for.
    rings: u32,
    header: Mapped<Header>,
    chunks: [OnceLock<Option<Mapped<Ring>>>; CHUNKS],
}

impl Arena {
    /// The file is sparse, so only the pages that are used take memory.
    pub fn new(file: File, size_limit: u64) -> io::Result<Self> {
        let rings = MAX_RINGS.min((size_limit as usize).saturating_sub(ring_offset(0)) / size_of::<Ring>());
        let file = Sealed::new(file, ring_offset(rings.max(1)) as u64)?;
        let arena = Self { header: file.map(0, 1)?, file, rings: rings as u32, chunks: Default::default() };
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
