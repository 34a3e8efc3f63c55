//! Counts the violations that repeat an earlier one, before any work goes into describing them.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use language::spec::EventId;
use smallvec::SmallVec;

use crate::Kind;

/// The fingerprint of a property, a process and the places in a witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sites(u64);

/// The origin and the kind of each event of a witness.
pub type Outline = SmallVec<[(u64, EventId); 8]>;

pub struct Repeats {
    /// The part of an origin that tells where its event happened.
    site_mask: u64,
    counts: HashMap<Sites, u64>,
    /// By property, the repeats of its violations. They are never taken.
    pub folded: Vec<u64>,
}

impl Repeats {
    pub fn new(site_mask: u64) -> Self {
        Self { site_mask, counts: HashMap::default(), folded: Vec::new() }
    }

    /// `None` for a repeat. `kind` has all else that tells two violations apart.
    pub fn admit(&mut self, kind: (usize, bool, Kind, Option<i64>), mut outline: Outline) -> Option<Sites> {
        let last = outline.iter().max().map(|&(origin, event)| (origin & self.site_mask, event));
        outline.iter_mut().for_each(|(origin, _)| *origin &= self.site_mask);
        outline.sort_unstable();
        outline.dedup();
        let sites = Sites(FixedState::default().hash_one((kind, last, &outline[..])));
        let count = self.counts.entry(sites).and_modify(|count| *count += 1).or_insert(0);
        if let (1.., (property, _, Kind::Violated | Kind::Prevented, _)) = (*count, kind) {
            self.folded.resize(self.folded.len().max(property + 1), 0);
            self.folded[property] += 1;
        }
        (*count == 0).then_some(sites)
    }

    pub fn take(&mut self) -> Vec<(Sites, u64)> {
        self.counts.drain().filter(|&(_, count)| count > 0).collect()
    }
}
