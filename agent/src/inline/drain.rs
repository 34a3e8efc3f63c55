//! Merges a family's rings into one stream of records, in the order of their sequence numbers.
//!
//! A pass takes the records that were numbered before it began. Whatever the program ordered before one of them was
//! published before that one got its number, so it is in the same pass or an earlier one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use abi::arena::{Header, MAX_RINGS, RING_WORDS, Ring};
use abi::record::{Head, PREFIX_WORDS};

use super::arena::Arena;
use crate::sys::futex;

const CAPACITY: u32 = RING_WORDS as u32;
/// A reader keeps no more room than this from one record to the next.
const WORDS_KEPT: usize = 256;

/// A record, copied out of the program's reach.
pub struct Record<'a> {
    pub ring: usize,
    /// The serial number of the process.
    pub process: u32,
    pub head: Head,
    /// Without the prefix.
    pub words: &'a [u64],
}

pub struct Drain<'a> {
    arena: &'a Arena,
    readers: Vec<Reader<'a>>,
    /// The readers that hold a whole record, by its sequence number.
    ready: BinaryHeap<Reverse<(u64, usize)>>,
}

struct Reader<'a> {
    ring: &'a Ring,
    tail: u32,
    /// The last that was seen of the ring's head and owner, and the last that its thread was told of the tail.
    head: u32,
    process: u32,
    told: u32,
    /// The next record, or its start.
    record: Vec<u64>,
}

impl<'a> Drain<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, readers: Vec::new(), ready: BinaryHeap::new() }
    }

    pub fn pass(&mut self, mut deliver: impl FnMut(Record)) {
        let header = self.arena.header();
        let limit = header.sequence.0.load(SeqCst);
        let used = MAX_RINGS.min(header.rings_used.load(Acquire) as usize);
        self.readers.extend((self.readers.len()..used).map_while(|index| self.arena.ring(index)).map(Reader::new));
        for (index, reader) in self.readers.iter_mut().enumerate() {
            self.ready.extend(reader.next_before(limit, header).map(|sequence| Reverse((sequence, index))));
        }
        while let Some(mut first) = self.ready.peek_mut() {
            let Reverse((sequence, ring)) = &mut *first;
            let reader = &mut self.readers[*ring];
            if let Some(head) = Head::decode(reader.record[0]) {
                deliver(Record { ring: *ring, process: reader.process, head, words: &reader.record[PREFIX_WORDS..] });
            }
            reader.record.clear();
            reader.record.shrink_to(WORDS_KEPT);
            match reader.next_before(limit, header) {
                Some(next) => *sequence = next,
                None => drop(PeekMut::pop(first)),
            }
        }
    }

    /// How often the threads of a process took or waited for a lock.
    pub fn acquisitions(&self, process: u32) -> u64 {
        let own = self.readers.iter().filter(|reader| reader.ring.process.load(Relaxed) == process);
        own.fold(0, |sum, reader| sum.saturating_add(reader.ring.acquisitions.0.load(Relaxed)))
    }

    /// Offers the rings of a process that has ended to others.
    pub fn free(&mut self, process: u32) {
        let readers = self.readers.iter_mut().enumerate();
        for (index, reader) in readers.filter(|(_, reader)| reader.ring.process.load(Relaxed) == process) {
            reader.skip_all();
            reader.tell();
            reader.ring.process.store(0, Relaxed);
            reader.ring.acquisitions.0.store(0, Relaxed);
            self.arena.header().claimed[index / 64].fetch_and(!(1 << (index % 64)), Release);
        }
    }
}

impl<'a> Reader<'a> {
    fn new(ring: &'a Ring) -> Self {
        Self { ring, tail: 0, head: 0, process: 0, told: 0, record: Vec::new() }
    }

    /// Fetches the next record, and returns its sequence number if it belongs to this pass.
    fn next_before(&mut self, limit: u64, header: &Header) -> Option<u64> {
        // A number that was never given out would hold the ring up for ever.
        let is_due = |&sequence: &u64| sequence < limit || sequence >= header.sequence.0.load(SeqCst);
        let sequence = self.fetch(header).filter(is_due);
        if self.told != self.tail && (sequence.is_none() || self.tail.wrapping_sub(self.told) > CAPACITY / 4) {
            self.tell();
        }
        sequence
    }

    fn fetch(&mut self, header: &Header) -> Option<u64> {
        loop {
            let length = self.record.first().map_or(Some(1), |&word| Some(Head::decode(word)?.words));
            if length == Some(self.record.len()) {
                return Some(self.record[1]);
            }
            if self.head == self.tail {
                self.head = self.ring.head.load(Acquire);
                self.process = self.ring.process.load(Relaxed);
            }
            match (length, self.head.wrapping_sub(self.tail)) {
                (Some(_), 0) => return None,
                (Some(length), available @ ..=CAPACITY) => {
                    let count = available.min((length - self.record.len()) as u32);
                    self.record
                        .extend((0..count).map(|index| self.ring.word(self.tail.wrapping_add(index)).load(Relaxed)));
                    self.tail = self.tail.wrapping_add(count);
                }
                // The program has written over its ring.
                _ => {
                    header.lost.fetch_add(1, Relaxed);
                    self.skip_all();
                    return None;
                }
            }
        }
    }

    fn skip_all(&mut self) {
        self.head = self.ring.head.load(Acquire);
        self.tail = self.head;
        self.record.clear();
    }

    /// Gives the room that has been read back to the thread.
    fn tell(&mut self) {
        let shared = &self.ring.reader.0;
        self.told = self.tail;
        shared.tail.store(self.tail, SeqCst);
        if shared.waiting.swap(0, SeqCst) != 0 {
            futex::wake(&shared.tail);
        }
    }
}

#[cfg(test)]
mod tests {
    use abi::record::Kind;

    use super::*;

    fn publish(arena: &Arena, ring: usize, words: &[u64]) {
        arena.header().rings_used.fetch_max(ring as u32 + 1, Relaxed);
        let ring = arena.ring(ring).unwrap();
        words.iter().for_each(|&word| ring.word(ring.head.fetch_add(1, Relaxed)).store(word, Relaxed));
    }

    fn send(arena: &Arena, ring: usize, value: u64) {
        let head = Head { kind: Kind::Joined, thread: 1, words: PREFIX_WORDS + 1 };
        publish(arena, ring, &[head.encode(), arena.header().sequence.0.fetch_add(1, SeqCst), value]);
    }

    fn values(drain: &mut Drain) -> Vec<u64> {
        let mut values = Vec::new();
        drain.pass(|record| values.extend(record.words));
        values
    }

    #[test]
    fn rings_are_merged_in_the_order_of_sending() {
        let arena = Arena::for_test();
        [(1, 10), (0, 11), (0, 12), (2, 13), (1, 14)].into_iter().for_each(|(ring, value)| send(&arena, ring, value));
        assert_eq!(values(&mut Drain::new(&arena)), [10, 11, 12, 13, 14]);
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
