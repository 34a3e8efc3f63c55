//! Finds the ranges of addresses around one, among ranges that may overlap.

use std::cmp::Reverse;
use std::ops::Range;

/// Damaged entries may all name one long list of ranges, so a table takes no more than this.
pub(crate) const MOST_STRETCHES: usize = 1 << 22;

pub(crate) struct Stretches<T> {
    sorted: Vec<(Range<u64>, T)>,
    /// For each, the furthest end of it and of those before it.
    reaches: Vec<u64>,
}

impl<T: Copy + Ord> Stretches<T> {
    /// It takes any number.
    pub fn new(mut sorted: Vec<(Range<u64>, T)>) -> Self {
        sorted.sort_unstable_by_key(|(range, value)| (range.start, Reverse(*value)));
        let reaches = sorted.iter().scan(0, |reach, (range, _)| {
            *reach = range.end.max(*reach);
            Some(*reach)
        });
        Self { reaches: reaches.collect(), sorted }
    }

    /// From the one that starts last. Of those that start together, the least value comes first.
    pub fn around(&self, address: u64) -> impl Iterator<Item = T> {
        self.near(address).filter(move |(range, _)| address < range.end).map(|&(_, value)| value)
    }

    pub fn covers(&self, address: u64) -> bool {
        self.near(address).next().is_some()
    }

    /// The same as [`Self::around`], with those in between that end too early.
    pub fn near(&self, address: u64) -> impl Iterator<Item = &(Range<u64>, T)> {
        let before = 0..self.sorted.partition_point(|(range, _)| range.start <= address);
        before.rev().take_while(move |&index| address < self.reaches[index]).map(|index| &self.sorted[index])
    }
}

impl<T: Copy + Ord> FromIterator<(Range<u64>, T)> for Stretches<T> {
    fn from_iter<I: IntoIterator<Item = (Range<u64>, T)>>(all: I) -> Self {
        Self::new(all.into_iter().take(MOST_STRETCHES).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_range_is_found_behind_short_ones() {
        let stretches = Stretches::from_iter([(10..90, 'a'), (20..30, 'c'), (20..30, 'b'), (40..50, 'd')]);
        let found = [9, 25, 30, 60, 90].map(|address| String::from_iter(stretches.around(address)));
        assert_eq!(found, ["", "bca", "a", "a", ""]);
    }
}
