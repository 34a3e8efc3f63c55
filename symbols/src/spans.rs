//! Finds the symbols of a table that may cover an address.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::stretches::Stretches;

/// Most reports ask about too few addresses to repay sorting a table, which costs about as much as so many scans.
const MOST_SCANS: usize = 32;

#[derive(Default)]
pub(crate) struct Spans {
    scans: AtomicUsize,
    sorted: OnceLock<Stretches<usize>>,
}

impl Spans {
    /// The indexes of at least those that cover it, or `None` while a scan is cheaper.
    pub fn near(
        &self,
        address: u64,
        symbols: impl Iterator<Item = (usize, Range<u64>)>,
    ) -> Option<impl Iterator<Item = usize>> {
        if self.scans.fetch_add(1, Ordering::Relaxed) < MOST_SCANS {
            return None;
        }
        let sorted = self.sorted.get_or_init(|| Stretches::new(symbols.map(|(index, range)| (range, index)).collect()));
        Some(sorted.near(address).map(|&(_, index)| index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_long_symbol_behind_short_ones() {
        let (spans, symbols) = (Spans::default(), [30..40, 0..5, 10..50, 20..25, 60..70]);
        let near = |address| spans.near(address, symbols.iter().cloned().enumerate()).map(Vec::from_iter);
        assert!((0..MOST_SCANS).all(|_| near(0).is_none()));
        assert_eq!([4, 5, 45, 55, 60].map(|address| near(address).unwrap()), [&[1][..], &[], &[0, 3, 2], &[], &[4]]);
    }
}
