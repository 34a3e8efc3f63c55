//! Divides the check of one trace among monitors that share nothing.
//!
//! Each of them is fed every record, so all have the same times, indexes and witnesses. A property is either *split*,
//! and each monitor steps the slices whose key falls to it, or it is judged whole by one of them.

mod foreign;
mod joining;
mod key;

pub(crate) use foreign::Foreign;
pub use joining::{Placed, in_order, joint_verdicts};
pub(crate) use key::{Portion, SplitKey};

/// One of some equal parts of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The only shard of one.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// `None` unless the number is from 1 to the count.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&number).then(|| Self { index: number - 1, count })
    }

    /// Which it is, from 1.
    pub fn number(self) -> u32 {
        self.index + 1
    }

    /// How many there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// So many shards that together judge what this one does, or fewer if the count has no room for them.
    pub fn divided(self, parts: u32) -> impl Iterator<Item = Self> {
        let parts = parts.clamp(1, u32::MAX / self.count);
        (0..parts).map(move |part| Self { index: self.index * parts + part, count: self.count * parts })
    }

    /// Each has one stretch of all hashes, so that the parts of a shard have parts of its stretch.
    #[inline]
    fn has_hash(self, hash: u64) -> bool {
        ((u128::from(hash) * u128::from(self.count)) >> u64::BITS) as u32 == self.index
    }

    /// Whether it gets the job with this number. Steps of the golden ratio spread a few jobs evenly over any count.
    pub(crate) fn has_job(self, number: usize) -> bool {
        self.has_hash((number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value::{Bool, Float, Null, Signed, Text, Unsigned};
    use crate::atom::Atoms;

    /// Shards that ran on different machines must agree.
    #[test]
    fn a_value_falls_to_the_same_shard_everywhere() {
        let values = [Null, Bool(true), Signed(-1), Unsigned(7), Unsigned(u64::MAX), Float(0.5), Text("a")];
        let values = values.into_iter().chain([Text("/var/log/syslog.1"), Text("/var/log/syslog.2"), Text("née")]);
        let mut atoms = Atoms::default();
        // As a constant of the spec would be, it is known earlier.
        atoms.of_value(Float(0.5));
        atoms.keep_stable_hashes();
        let numbers = Vec::from_iter(values.map(|value| {
            let atom = atoms.of_value(value);
            Shard::WHOLE.divided(1000).find(|shard| shard.has_hash(atoms.stable_hash(atom))).unwrap().number()
        }));
        assert_eq!(numbers, [571, 851, 917, 937, 493, 656, 684, 146, 726, 134]);
    }
}
