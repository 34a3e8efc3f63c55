//! Merges a family's rings into one stream of records, in the order of their sequence numbers.
//!
//! A pass takes the records that were numbered before it began. Whatever the program ordered before one of them was
//! published before that one got its number, so it is in the same pass or an earlier one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use abi::arena::{Answer, Header, MAX_RINGS, RING_WORDS, Ring};
use abi::record::Head;
use foldhash::HashMap;

use super::arena::Arena;
use crate::collect::Run;
use crate::sys::futex;

const CAPACITY: u32 = RING_WORDS as u32;
/// How many words are copied at once, unless a record has more.
const CHUNK_WORDS: usize = 512;
/// So many new rings are read even if their owners have been written over.
const TRUSTED_RINGS: usize = 256;

pub struct Drain<'a> {
    arena: &'a Arena,
    readers: Vec<Reader<'a>>,
    /// The readers that hold a whole record, by its sequence number.
    ready: BinaryHeap<Reverse<(u64, usize)>>,
}

struct Reader<'a> {
    ring: &'a Ring,
    tail: u32,
    /// The last that was seen of the ring's owner, and the last that its thread was told of the tail.
    process: u32,
    told: u32,
    /// Words that have been copied out, of which those from `start` on are yet to be delivered.
    words: Vec<u64>,
    start: usize,
}

impl<'a> Drain<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, readers: Vec::new(), ready: BinaryHeap::new() }
    }

    /// `deliver` takes at least one record of each run.
    pub fn pass(&mut self, mut deliver: impl FnMut(&mut Run)) {
        let header = self.arena.header();
        let limit = header.sequence.0.fetch_add(2, SeqCst);
        let used = self.rings_used();
        self.readers.extend((self.readers.len()..used).map_while(|index| self.arena.ring(index)).map(Reader::new));
        for (index, reader) in self.readers.iter_mut().enumerate() {
            self.ready.extend(reader.next_due(limit, header).map(|sequence| Reverse((sequence, index))));
        }
        while let Some(Reverse((_, ring))) = self.ready.pop() {
            let (reader, others) = (&mut self.readers[ring], self.ready.peek().map_or(u64::MAX, |next| next.0.0));
            while let Some(sequence) = reader.next_due(limit, header) {
                if sequence > others {
                    self.ready.push(Reverse((sequence, ring)));
                    break;
                }
                let (words, bound) = (&reader.words[reader.start..], others.min(limit).max(sequence));
                let mut run = Run { ring, process: reader.process, words, bound };
                deliver(&mut run);
                reader.start = reader.words.len() - run.words.len();
            }
        }
    }

    /// A ring has its owner before it is counted. Reading all that a false count names would take a gigabyte.
    fn rings_used(&self) -> usize {
        let (header, known) = (self.arena.header(), self.readers.len());
        let is_owned = |index: usize| self.arena.ring(index).is_some_and(|ring| ring.process.load(Relaxed) != 0);
        let told = header.rings_used.load(Acquire);
        if told as usize <= known + TRUSTED_RINGS || is_owned(told as usize - 1) {
            return told as usize;
        }
        let found = known + (known..MAX_RINGS).take_while(|&index| is_owned(index)).count();
        _ = header.rings_used.compare_exchange(told, found as u32, Relaxed, Relaxed);
        header.lost.fetch_add(1, Relaxed);
        found
    }

    /// The rings that each of some processes has claimed.
    pub fn rings_of(&self, processes: &[u32]) -> HashMap<u32, Vec<usize>> {
        let mut rings = HashMap::from_iter(processes.iter().map(|&process| (process, Vec::new())));
        for (index, reader) in self.readers.iter().enumerate().take_while(|_| !processes.is_empty()) {
            rings.entry(reader.ring.process.load(Relaxed)).and_modify(|own| own.push(index));
        }
        rings
    }

    /// How often the threads of some rings took or waited for a lock of each kind.
    pub fn acquisitions(&self, rings: &[usize], kinds: usize) -> Vec<u64> {
        let counts =
            |kind: usize| rings.iter().map(move |&it| self.readers[it].ring.acquisitions.0[kind].load(Relaxed));
        (0..kinds).map(|kind| counts(kind).fold(0, u64::saturating_add)).collect()
    }

    /// The same for all kinds, and all processes that have not been freed.
    pub fn all_acquisitions(&self, kinds: usize) -> u64 {
        let counts = self.readers.iter().flat_map(|reader| &reader.ring.acquisitions.0[..kinds]);
        counts.map(|count| count.load(Relaxed)).fold(0, u64::saturating_add)
    }

    /// Offers the rings of a process that has ended to others.
    pub fn free(&mut self, rings: &[usize]) {
        for &index in rings {
            self.readers[index] = Reader::new(self.readers[index].ring);
            self.arena.free(index);
        }
    }
}

impl<'a> Reader<'a> {
    fn new(ring: &'a Ring) -> Self {
        Self { ring, tail: 0, process: 0, told: 0, words: Vec::new(), start: 0 }
    }

    /// The sequence number of the next record, if that belongs to this pass.
    #[inline(always)]
    fn next_due(&mut self, limit: u64, header: &Header) -> Option<u64> {
        // A number that was never given out would hold the ring up for ever.
        let is_due = |&sequence: &u64| sequence <= limit || sequence > header.sequence.0.load(SeqCst);
        loop {
            match self.next() {
                None if self.fetch(header) => {}
                next => return next.filter(is_due),
            }
        }
    }

    #[inline(always)]
    fn next(&self) -> Option<u64> {
        let rest = self.words.get(self.start..)?;
        let &[head, sequence] = rest.first_chunk()?;
        Head::decode(head).filter(|head| head.words <= rest.len()).map(|_| sequence)
    }

    /// Copies more words out of the ring, if it has any.
    #[inline(never)]
    fn fetch(&mut self, header: &Header) -> bool {
        self.words.drain(..std::mem::take(&mut self.start));
        // A thread asks only after a whole record, so one that goes on past its request has a false length.
        let must_be_whole = !self.words.is_empty() && self.is_asked();
        let available = self.ring.head.load(Acquire).wrapping_sub(self.tail);
        let is_overwritten = available > CAPACITY
            || self.words.first().is_some_and(|&it| Head::decode(it).is_none())
            || must_be_whole && available == 0;
        if is_overwritten {
            header.lost.fetch_add(1, Relaxed);
            self.skip_all();
        }
        if is_overwritten || available == 0 {
            self.words.shrink_to(if self.words.is_empty() { CHUNK_WORDS / 2 } else { usize::MAX });
            self.tell();
            return false;
        }
        self.process = self.ring.process.load(Relaxed);
        let start = self.tail as usize % RING_WORDS;
        let count = (available as usize).min(CHUNK_WORDS).min(RING_WORDS - start);
        self.words.extend(self.ring.words[start..start + count].iter().map(|word| word.load(Relaxed)));
        self.tail = self.tail.wrapping_add(count as u32);
        if self.tail.wrapping_sub(self.told) > CAPACITY / 4 {
            self.tell();
        }
        true
    }

    fn is_asked(&self) -> bool {
        self.ring.is_asking.load(Acquire) != 0 && self.ring.reader.0.answered().is_none()
    }

    /// A request may be among what is skipped, and its thread must not wait for ever.
    fn skip_all(&mut self) {
        (self.tail, self.start) = (self.ring.head.load(Acquire), 0);
        self.words.clear();
        self.ring.reader.0.answer(Answer::Proceed);
    }

    /// Gives the room that has been read back to the thread. One that waits is told again, in case that was written over.
    fn tell(&mut self) {
        let shared = &self.ring.reader.0;
        if std::mem::replace(&mut self.told, self.tail) == self.tail && shared.waiting.load(Relaxed) == 0 {
            return;
        }
        shared.tail.store(self.tail, SeqCst);
        if shared.waiting.swap(0, SeqCst) != 0 {
            futex::wake(&shared.tail);
        }
    }
}

#[cfg(test)]
mod tests {
    use abi::record::{Kind, PREFIX_WORDS};

    use super::*;

    fn publish(arena: &Arena, ring: usize, words: &[u64]) {
        arena.header().rings_used.fetch_max(ring as u32 + 1, Relaxed);
        let ring = arena.ring(ring).unwrap();
        ring.process.fetch_max(1, Relaxed);
        words.iter().for_each(|&word| ring.word(ring.head.fetch_add(1, Relaxed)).store(word, Relaxed));
    }

    fn send(arena: &Arena, ring: usize, value: u64) {
        let head = Head { kind: Kind::Joined, thread: 1, words: PREFIX_WORDS + 1 };
        publish(arena, ring, &[head.encode(), arena.header().sequence.0.fetch_add(2, SeqCst) + 1, value]);
    }

    fn values(drain: &mut Drain) -> Vec<u64> {
        let mut values = Vec::new();
        drain.pass(|run| values.extend(run.next_if(Head::decode).unwrap().words));
        values
    }

    #[test]
    fn rings_are_merged_in_the_order_of_sending() {
        let arena = Arena::for_test();
        [(1, 10), (0, 11), (0, 12), (2, 13), (1, 14)].into_iter().for_each(|(ring, value)| send(&arena, ring, value));
        assert_eq!(values(&mut Drain::new(&arena)), [10, 11, 12, 13, 14]);
    }

    #[test]
    fn a_freed_ring_begins_at_its_start_and_has_none_of_its_old_records() {
        let arena = Arena::for_test();
        let mut drain = Drain::new(&arena);
        arena.ring(1).unwrap().process.store(7, Relaxed);
        [(0, 10), (1, 11)].into_iter().for_each(|(ring, value)| send(&arena, ring, value));
        assert_eq!(values(&mut drain), [10, 11]);
        drain.free(&drain.rings_of(&[7])[&7]);
        assert_eq!([0, 1].map(|ring| arena.ring(ring).unwrap().head.load(Relaxed)), [3, 0]);
        send(&arena, 1, 12);
        assert_eq!(values(&mut drain), [12]);
    }

    #[test]
    fn a_false_count_of_rings_is_put_right() {
        let arena = Arena::for_test();
        let (mut drain, header) = (Drain::new(&arena), arena.header());
        for count in [MAX_RINGS as u32, u32::MAX] {
            send(&arena, 0, 10);
            header.rings_used.store(count, Relaxed);
            assert_eq!((values(&mut drain), header.rings_used.load(Relaxed)), (vec![10], 1));
        }
        assert_eq!((drain.readers.len(), header.lost.load(Relaxed)), (1, 2));
    }

    #[test]
    fn a_request_behind_nonsense_is_answered() {
        for nonsense in [u64::MAX, Head { kind: Kind::Joined, thread: 1, words: 1000 }.encode()] {
            let arena = Arena::for_test();
            let ring = arena.ring(0).unwrap();
            publish(&arena, 0, &[nonsense]);
            send(&arena, 0, 10);
            ring.is_asking.store(1, Relaxed);
            assert_eq!(values(&mut Drain::new(&arena)), [0; 0]);
            assert_eq!((ring.reader.0.answered(), arena.header().lost.load(Relaxed)), (Some(Answer::Proceed), 1));
        }
    }

    #[test]
    fn a_thread_that_waits_for_room_has_a_false_tail_put_right() {
        let arena = Arena::for_test();
        let (mut drain, shared) = (Drain::new(&arena), &arena.ring(0).unwrap().reader.0);
        send(&arena, 0, 10);
        values(&mut drain);
        shared.tail.store(1 << 20, Relaxed);
        shared.waiting.store(1, Relaxed);
        values(&mut drain);
        assert_eq!(shared.tail.load(Relaxed), 3);
    }

    #[test]
    fn a_ring_that_was_written_over_counts_as_a_loss_and_recovers() {
        let arena = Arena::for_test();
        let mut drain = Drain::new(&arena);
        publish(&arena, 0, &[u64::MAX; 4]);
        send(&arena, 1, 10);
        assert_eq!(values(&mut drain), [10]);
        arena.ring(1).unwrap().head.fetch_add(CAPACITY + 1, Relaxed);
        send(&arena, 0, 11);
        assert_eq!((values(&mut drain), arena.header().lost.load(Relaxed)), (vec![11], 2));
    }
}
