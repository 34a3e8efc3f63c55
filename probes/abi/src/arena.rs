//! The memory that the agent shares with a program and its forks: a header, then one ring for each thread.

use core::ops::Range;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::budget::Tallies;
use crate::ledger::Footprint;
use crate::unwind::RuleCache;

/// How many words a ring holds.
pub const RING_WORDS: usize = 1 << 15;
/// Rings are mapped in chunks, each twice as large as the last, so that a small program maps little.
pub const CHUNKS: usize = 16;
const FIRST_CHUNK_RINGS: usize = 4;
/// How many threads of one family can run at once; the kernel's own limits are lower.
pub const MAX_RINGS: usize = chunk_rings(CHUNKS - 1).end;

/// The rings in a chunk.
pub const fn chunk_rings(chunk: usize) -> Range<usize> {
    FIRST_CHUNK_RINGS * ((1 << chunk) - 1)..FIRST_CHUNK_RINGS * ((2 << chunk) - 1)
}

/// The chunk that holds a ring.
pub const fn chunk_of(ring: usize) -> usize {
    (ring / FIRST_CHUNK_RINGS + 1).ilog2() as usize
}

/// Where a ring starts in the arena's file.
pub const fn ring_offset(ring: usize) -> usize {
    size_of::<Header>() + ring * size_of::<Ring>()
}

/// Keeps a value off the cache lines of its neighbours.
#[repr(C, align(64))]
pub struct Apart<T>(pub T);

/// The start of the arena.
#[repr(C, align(4096))]
pub struct Header {
    /// A robust futex that holds the id of the agent's thread. The kernel clears it if that thread dies.
    pub agent: AtomicU32,
    /// How many rings may be claimed. The file has room for them.
    pub ring_limit: AtomicU32,
    /// What else an attachment has put into the process.
    pub footprint: Footprint,
    /// No ring from this one on was ever claimed.
    pub rings_used: AtomicU32,
    /// The last serial number that a process took.
    pub last_process: AtomicU32,
    /// Forks whose child has yet to announce itself.
    pub forks_pending: AtomicU32,
    /// An odd number that changes while the agent runs, or 0 if the program must wait for it even while it is stopped.
    pub pulse: AtomicU32,
    /// The last pulse that was seen to stand still.
    pub stopped_at: AtomicU32,
    /// Not 0 if a thread that has sent a dependency must ask before it goes on.
    pub pauses: AtomicU32,
    /// The pid of a process whose exit waits for the agent, or 0.
    pub kept_pid: AtomicU32,
    /// A robust futex, as `agent` is, of the thread that this exit waits for.
    pub exit_holder: AtomicU32,
    /// The agent's pid if each process must give it leave to trace, and else 0.
    pub ptracer: AtomicU32,
    /// Events that found no memory or no ring.
    pub lost: AtomicU64,
    /// Events of an attached process that found no room in their ring.
    pub dropped_events: AtomicU64,
    /// Likewise, its records of locks and threads.
    pub dropped_records: AtomicU64,
    /// The count of dropped events while no gap has been sent for the last of them, and else 0.
    pub untold: AtomicU64,
    /// What the seccomp filters of its processes do to the runtime.
    pub confinement: Confinement,
    /// A futex on which the agent sleeps while it is 0.
    pub doorbell: Apart<AtomicU32>,
    /// Numbers the records of all rings, in an order that agrees with the program's own. It is even: a record whose
    /// order matters takes the odd number after it and moves it on, and any other shares it.
    pub sequence: Apart<AtomicU64>,
    /// One bit for each ring in use.
    pub claimed: [AtomicU64; MAX_RINGS.div_ceil(64)],
    /// What the agent has learnt about unwinding.
    pub rules: RuleCache,
    /// Untouched unless the run limits its overhead.
    pub tallies: Tallies,
}

/// What the agent and the runtime tell each other of seccomp filters.
#[repr(C)]
pub struct Confinement {
    /// The [`Filters`](crate::seccomp::Filters) that the family starts with.
    pub inherited: AtomicU64,
    /// Not 0 once a process may be unable to wake the agent.
    pub is_mute: AtomicU32,
    /// The first of the [`OwnCalls`](crate::own_calls::OwnCalls) for want of which something has gone unseen.
    pub missed: AtomicU64,
}

impl Header {
    /// Whether anybody still reads the rings.
    pub fn agent_is_alive(&self) -> bool {
        Self::shows_life(self.agent.load(Relaxed))
    }

    /// The same, from a copy of `agent`.
    pub fn shows_life(agent: u32) -> bool {
        const FUTEX_TID_MASK: u32 = 0x3fff_ffff;
        agent & FUTEX_TID_MASK != 0
    }
}

/// A stream of words from one thread to the agent. Positions count words, and wrap.
#[repr(C, align(4096))]
pub struct Ring {
    /// The thread has written up to here.
    pub head: AtomicU32,
    /// The serial number of the process that claimed it.
    pub process: AtomicU32,
    /// Set from a request until its thread has seen the answer.
    pub is_asking: AtomicU32,
    /// When a service's thread will have earned back the time that it has waited for room.
    pub allowance_whole_at: AtomicU64,
    /// How often its threads took or waited for a lock, by [kind](crate::call::Operation::kind).
    pub acquisitions: Apart<[AtomicU64; 1 << u8::BITS]>,
    /// The agent's side.
    pub reader: Apart<Reader>,
    /// The records.
    pub words: [AtomicU64; RING_WORDS],
}

impl Ring {
    /// The word at a position.
    pub fn word(&self, position: u32) -> &AtomicU64 {
        &self.words[position as usize % RING_WORDS]
    }
}

/// What the agent tells a ring's thread.
#[repr(C)]
pub struct Reader {
    /// The agent has read up to here. A futex on which the thread waits for room.
    pub tail: AtomicU32,
    /// Set while the thread waits for room.
    pub waiting: AtomicU32,
    /// A futex that is 0 until the agent has answered a request.
    answer: AtomicU32,
    /// Whether the request is [`OPEN`], [`TAKEN`] or [`WITHDRAWN`].
    request: AtomicU32,
    operands: [AtomicU64; 2],
}

const OPEN: u32 = 0;
const TAKEN: u32 = 1;
const WITHDRAWN: u32 = 2;

/// The agent's answer to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Go on.
    Proceed,
    /// Go on.
    Layout {
        /// Stands for the present set of modules.
        number: u32,
        /// Whether one has gone, and its locks with it.
        has_unloaded: bool,
    },
    /// Map room for probes, and ask again. Or, for `Mappings`, the bounds of the memory that the process shares,
    /// or of the shared mapping that has the address.
    Map {
        /// Exactly here.
        address: u64,
        /// In bytes.
        length: u64,
    },
    /// Leave the call undone.
    Refuse {
        /// What it gives.
        result: Option<u64>,
        /// 0 leaves it as it is.
        errno: u16,
    },
}

impl Reader {
    /// The thread is about to send a request.
    pub fn open(&self) {
        self.request.store(OPEN, SeqCst);
        self.answer.store(0, SeqCst);
    }

    /// Binds the thread to wait for the answer, so that the agent may act on it; `false` if it has gone on.
    pub fn take(&self) -> bool {
        self.request.compare_exchange(OPEN, TAKEN, SeqCst, SeqCst) != Err(WITHDRAWN)
    }

    /// Frees the thread to go on; `false` if the agent has taken the request. It is answered either way.
    pub fn withdraw(&self) -> bool {
        self.request.compare_exchange(OPEN, WITHDRAWN, SeqCst, SeqCst).is_ok()
    }

    /// Whether the thread has given up its last request.
    pub fn is_withdrawn(&self) -> bool {
        self.request.load(SeqCst) == WITHDRAWN
    }

    /// The futex on which to wait for an answer.
    pub fn answer_futex(&self) -> &AtomicU32 {
        &self.answer
    }

    /// Gives the answer.
    pub fn answer(&self, answer: Answer) {
        let (kind, operands) = match answer {
            Answer::Proceed => (1, [0, 0]),
            Answer::Layout { number, has_unloaded } => (2, [number.into(), has_unloaded.into()]),
            Answer::Map { address, length } => (3, [address, length]),
            Answer::Refuse { result: Some(result), errno } => (4, [result, errno.into()]),
            Answer::Refuse { result: None, errno } => (5, [0, errno.into()]),
        };
        self.operands.iter().zip(operands).for_each(|(slot, operand)| slot.store(operand, Relaxed));
        self.answer.store(kind, core::sync::atomic::Ordering::Release);
    }

    /// The answer, once there is one.
    pub fn answered(&self) -> Option<Answer> {
        let kind = self.answer.load(core::sync::atomic::Ordering::Acquire);
        let [first, second] = self.operands.each_ref().map(|operand| operand.load(Relaxed));
        match kind {
            0 => None,
            2 => Some(Answer::Layout { number: first as u32, has_unloaded: second != 0 }),
            3 => Some(Answer::Map { address: first, length: second }),
            4 | 5 => Some(Answer::Refuse { result: (kind == 4).then_some(first), errno: second as u16 }),
            _ => Some(Answer::Proceed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_tile_the_rings() {
        assert_eq!(chunk_rings(0).start, 0);
        for chunk in 0..CHUNKS {
            let rings = chunk_rings(chunk);
            assert_eq!(
                (chunk_of(rings.start), chunk_of(rings.end - 1), chunk_of(rings.end)),
                (chunk, chunk, chunk + 1)
            );
        }
    }
}
