//! Writing records to a thread's ring, and asking the agent.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use abi::arena::{Answer, CHUNKS, RING_WORDS, Ring, chunk_of, chunk_rings};
use abi::record::{Head, Kind, MAX_WORDS, PREFIX_WORDS};

use crate::process::{self, arena};
use crate::{losses, surroundings, sys, x86_64};

const CAPACITY: u32 = RING_WORDS as u32;
/// After so many nanoseconds a thread looks whether the agent still lives.
pub const ONE_WAIT: u64 = 50_000_000;

static CHUNK_ADDRESSES: [AtomicU64; CHUNKS] = [const { AtomicU64::new(0) }; CHUNKS];

/// Takes a ring that no process uses. The agent frees it when the process ends.
pub fn claim() -> Option<&'static Ring> {
    let index = arena().claimed.iter().enumerate().find_map(|(word, bits)| {
        let before = bits.fetch_update(Acquire, Relaxed, |bits| Some(bits | bits.checked_add(1)?)).ok()?;
        Some(word * 64 + before.trailing_ones() as usize)
    })?;
    if index >= arena().ring_limit.load(Relaxed) as usize {
        arena().claimed.get(index / 64)?.fetch_and(!(1 << (index % 64)), Release);
        return None;
    }
    let ring = map(index)?;
    ring.process.store(process::serial(), Relaxed);
    arena().rings_used.fetch_max(index as u32 + 1, Release);
    Some(ring)
}

/// Maps the rings of some threads to come, while that is still allowed.
pub fn map_ahead() {
    map(chunk_rings(5).start);
}

fn map(index: usize) -> Option<&'static Ring> {
    let mut end = core::ptr::from_ref(arena()).wrapping_add(1) as u64;
    for (chunk, address) in CHUNK_ADDRESSES.iter().enumerate() {
        let rings = chunk_rings(chunk);
        let length = rings.len() * size_of::<Ring>();
        if address.load(Relaxed) == 0 {
            address.store(sys::map_following(end, length)?, Relaxed);
        }
        let start = address.load(Relaxed);
        if chunk == chunk_of(index) {
            // SAFETY: the chunk is mapped for good, and any bytes are a valid ring.
            return Some(unsafe { &*(start as *const Ring).add(index - rings.start) });
        }
        end = start + length as u64;
    }
    None
}

/// In a fork that a signal handler has made: the probe that it interrupted goes on with a ring of the parent's, so
/// memory that nobody reads takes that ring's place.
pub fn abandon(ring: &'static Ring) {
    // SAFETY: zeros are a valid ring.
    unsafe { sys::replace_with_zeros(core::ptr::from_ref(ring) as u64, size_of::<Ring>()) };
    // This process may claim that ring once the parent has ended.
    CHUNK_ADDRESSES.iter().for_each(|address| address.store(0, Relaxed));
}

/// Wakes the agent.
pub fn ring_doorbell() {
    let doorbell = &arena().doorbell.0;
    if doorbell.load(Relaxed) == 0 && doorbell.swap(1, SeqCst) == 0 {
        sys::wake(doorbell);
    }
}

/// A thread's end of its ring.
#[derive(Clone, Copy)]
pub struct Sender {
    pub ring: &'static Ring,
    pub thread: u32,
}

impl Sender {
    pub fn send(self, kind: Kind, words: &[u64]) -> bool {
        self.send_with(kind, words.len(), |record| record.extend(words))
    }

    /// Sends the `words` words that `fill` pushes. A launched program waits for room, so nothing is lost while the
    /// agent lives. A service or an attached process may drop the record, and then gets `false`.
    #[inline]
    pub fn send_with(self, kind: Kind, words: usize, fill: impl FnOnce(&mut Record)) -> bool {
        let is_admitted = !process::is_spared() || losses::admit(self, kind, words);
        if is_admitted {
            self.send_ordered(kind, words, true, fill);
        }
        is_admitted
    }

    /// How many words can be written without a wait.
    #[inline]
    pub fn room(self) -> usize {
        let used = self.ring.head.load(Relaxed).wrapping_sub(self.ring.reader.0.tail.load(Acquire));
        CAPACITY.saturating_sub(used) as usize
    }

    /// A record that is not `is_ordered` takes no number of its own, and so writes nothing that threads share.
    #[inline(always)]
    pub fn send_ordered(self, kind: Kind, words: usize, is_ordered: bool, fill: impl FnOnce(&mut Record)) {
        if let Some(mut record) = self.begin(kind, words + PREFIX_WORDS, is_ordered) {
            fill(&mut record);
            record.publish();
        }
    }

    /// As [`Self::send_ordered`], but quicker, for a record that is much shorter than the ring.
    #[inline(always)]
    pub fn send_short<const N: usize>(self, kind: Kind, is_ordered: bool, first: [u64; N], rest: &[u64]) {
        /// The agent has the ring's lines, and getting one back takes as long as several events.
        const LOOK_AHEAD: u32 = 64;
        let (ring, words) = (self.ring, PREFIX_WORDS + N + rest.len());
        let start = ring.head.load(Relaxed);
        let (end, tail) = (start.wrapping_add(words as u32), ring.reader.0.tail.load(Acquire));
        if end.wrapping_sub(tail) > CAPACITY / 2 && !make_room(ring, words as u32) {
            return;
        }
        x86_64::prepare_to_write(ring.word(start.wrapping_add(LOOK_AHEAD)));
        let prefix = [Head { kind, words, thread: self.thread }.encode(), sequence_number(is_ordered)];
        let mut position = start;
        let mut push = |&word: &u64| {
            ring.word(position).store(word, Relaxed);
            position = position.wrapping_add(1);
        };
        prefix.iter().for_each(&mut push);
        first.iter().for_each(&mut push);
        rest.iter().for_each(push);
        ring.head.store(end, Release);
    }

    #[inline(always)]
    fn begin(self, kind: Kind, words: usize, is_ordered: bool) -> Option<Record> {
        if words > MAX_WORDS {
            process::count_lost_event();
            return None;
        }
        let position = self.ring.head.load(Relaxed);
        let mut record = Record { ring: self.ring, position, room: 0 };
        // Waiting first keeps a record whole even if a signal handler jumps out of the wait.
        if !record.wait_for_room(CAPACITY.min(words as u32)) {
            return None;
        }
        record.push(Head { kind, words, thread: self.thread }.encode());
        record.push(sequence_number(is_ordered));
        Some(record)
    }

    /// Sends a request and waits for its answer. Gives up after `patience` waits. No other request is sent
    /// until that one has its answer.
    #[inline]
    pub fn ask_with(self, kind: Kind, words: usize, patience: usize, fill: impl FnOnce(&mut Record)) -> Option<Answer> {
        if self.ring.is_asking.load(Relaxed) != 0 {
            self.await_answer(if patience == usize::MAX { patience } else { 0 })?;
        }
        self.ring.reader.0.open();
        self.send_ordered(kind, words, true, fill);
        self.ring.is_asking.store(1, Release);
        core::sync::atomic::fence(SeqCst);
        ring_doorbell();
        self.await_answer(patience)
    }

    pub fn await_answer(self, mut patience: usize) -> Option<Answer> {
        let reader = &self.ring.reader.0;
        loop {
            if let Some(answer) = reader.answered() {
                self.ring.is_asking.store(0, Relaxed);
                return Some(answer);
            }
            patience = patience.checked_sub(1)?;
            wait_for_agent(self.ring, reader.answer_futex(), 0)?;
        }
    }
}

#[inline(always)]
fn sequence_number(is_ordered: bool) -> u64 {
    let sequence = &arena().sequence.0;
    if is_ordered { sequence.fetch_add(2, SeqCst) + 1 } else { sequence.load(Relaxed) }
}

/// For a ring that is half full or more.
#[inline(never)]
fn make_room(ring: &'static Ring, words: u32) -> bool {
    ring_doorbell();
    Record { ring, position: ring.head.load(Relaxed), room: 0 }.wait_for_room(words)
}

/// Gives the agent some time to change a futex of a ring, unless it is dead or does not read that ring.
pub fn wait_for_agent(ring: &Ring, futex: &AtomicU32, value: u32) -> Option<()> {
    wait_for_agent_at_most(ring, futex, value, ONE_WAIT)
}

fn wait_for_agent_at_most(ring: &Ring, futex: &AtomicU32, value: u32, nanoseconds: u64) -> Option<()> {
    (arena().agent_is_alive() && ring.process.load(Relaxed) != 0).then(|| {
        core::sync::atomic::fence(SeqCst);
        crate::timing::uncounted(|| {
            ring_doorbell();
            sys::wait_for(futex, value, nanoseconds.min(ONE_WAIT));
        });
    })
}

/// Likewise, for room. The time counts as overhead.
#[cold]
#[inline(never)]
pub fn wait_for_reader(ring: &Ring, tail: u32, nanoseconds: u64) -> Option<()> {
    let (reader, start) = (&ring.reader.0, surroundings::now());
    reader.waiting.store(1, Relaxed);
    wait_for_agent_at_most(ring, &reader.tail, tail, nanoseconds)?;
    arena().tallies.waited.fetch_add(surroundings::now().saturating_sub(start), Relaxed);
    Some(())
}

/// A record being written.
pub struct Record {
    ring: &'static Ring,
    position: u32,
    room: u32,
}

impl Record {
    #[inline]
    pub fn push(&mut self, word: u64) {
        if self.room == 0 {
            self.stream();
        }
        self.ring.word(self.position).store(word, Relaxed);
        self.position = self.position.wrapping_add(1);
        self.room = self.room.wrapping_sub(1);
    }

    #[inline]
    pub fn extend(&mut self, words: &[u64]) {
        words.iter().for_each(|&word| self.push(word));
    }

    /// Hands over the first part of a record that is longer than the ring.
    #[cold]
    fn stream(&mut self) {
        self.publish();
        self.wait_for_room(1);
    }

    #[inline]
    fn publish(&self) {
        self.ring.head.store(self.position, Release);
        if self.room < CAPACITY / 2 {
            ring_doorbell();
        }
    }

    #[inline]
    fn wait_for_room(&mut self, words: u32) -> bool {
        let reader = &self.ring.reader.0;
        loop {
            let tail = reader.tail.load(Acquire);
            self.room = CAPACITY.saturating_sub(self.position.wrapping_sub(tail));
            if self.room >= words {
                return true;
            }
            if wait_for_reader(self.ring, tail, ONE_WAIT).is_none() {
                return false;
            }
        }
    }
}
