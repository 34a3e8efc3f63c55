//! Which records of a batch concern only the slices of other shards.
//!
//! They fall at random, so a branch on each would often be mispredicted. A set of bits lets a loop jump over them.

use std::ops::Range;

use super::Portion;
use crate::atom::Atoms;
use crate::log::Log;
use crate::monitor::BATCH;

const _: () = assert!(BATCH <= u64::BITS as usize);

#[derive(Clone, Copy, Default)]
pub struct Foreign {
    first: usize,
    /// One for each record, from the first.
    bits: u64,
    /// The same, or none if they cannot be passed unseen, since one may be the first of its process.
    passable: u64,
}

impl Foreign {
    pub fn among(records: Range<usize>, portion: &Portion, log: &Log, atoms: &Atoms) -> Self {
        let first = records.start;
        let is_foreign =
            |number| log.record(number).event.is_some_and(|event| portion.lacks(event, log.arguments(number), atoms));
        let bits = records.fold(0, |bits, number| bits | u64::from(is_foreign(number)) << (number - first));
        Self { first, bits, passable: if log.is_of_one_process(first) { bits } else { 0 } }
    }

    #[inline(always)]
    pub fn has(self, number: usize) -> bool {
        self.starting_at(number, self.bits) & 1 != 0
    }

    /// The first record from this one on that must be looked at.
    #[inline(always)]
    pub fn pass(self, number: usize) -> usize {
        number + self.starting_at(number, self.passable).trailing_ones() as usize
    }

    #[inline(always)]
    fn starting_at(self, number: usize, bits: u64) -> u64 {
        bits.unbounded_shr((number - self.first) as u32)
    }
}
