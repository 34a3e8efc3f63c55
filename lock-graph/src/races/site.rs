//! What is remembered of the accesses at one site: only those that no later one stands for.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::guards::{self, Guard, Redundancy};
use crate::ThreadId;
use crate::order::Segment;
use crate::slab::{Id, Slab};

/// A thread keeps no more sets of locks than this for one site and segment.
const MOST_SETS: usize = 512;
/// How many summaries of other threads are tried as stand-ins, which keeps thinning linear.
const MOST_TRIED: usize = 64;
const LEAST_CROWD: usize = 32;

/// Stands for the accesses of a thread in one segment, with the same locks or more.
pub struct Summary<T> {
    pub thread: ThreadId,
    pub segment: Id<Segment>,
    pub guards: Box<[Guard]>,
    /// The count of accesses at the latest.
    pub time: u64,
    /// Whether nothing can ever come after it, since its thread has ended and cannot be joined.
    pub is_forsaken: bool,
    pub detail: T,
}

pub struct Site<T> {
    pub rule: usize,
    pub name: u64,
    /// The locks of every access so far, which is Eraser's set of candidates.
    pub common: Vec<Guard>,
    /// Sorted by thread.
    pub summaries: Vec<Summary<T>>,
    /// Whether some were dropped as [`Redundancy::Outnumbered`].
    pub is_sampled: bool,
    /// It is thinned when it has this many.
    crowd: usize,
}

impl<T> Site<T> {
    pub fn new((rule, name): (usize, u64), guards: &[Guard]) -> Self {
        Self {
            rule,
            name,
            common: guards.into(),
            summaries: Vec::with_capacity(1),
            is_sampled: false,
            crowd: LEAST_CROWD,
        }
    }

    fn range_of(&self, thread: ThreadId) -> Range<usize> {
        let start = self.summaries.partition_point(|summary| summary.thread.0 < thread.0);
        start..start + self.summaries[start..].partition_point(|summary| summary.thread == thread)
    }

    /// The one that stands for an access, if there is one.
    pub fn standing_for(
        &mut self,
        thread: ThreadId,
        segment: Id<Segment>,
        guards: &[Guard],
    ) -> Option<&mut Summary<T>> {
        let own = self.range_of(thread);
        self.summaries[own].iter_mut().find(|it| it.segment == segment && guards::is_within(&it.guards, guards))
    }

    /// Whether a new access needs a summary. `None` if it does, and there is no room.
    pub fn needs(&mut self, thread: ThreadId, segment: Id<Segment>, guards: &[Guard]) -> Option<bool> {
        guards::intersect(&mut self.common, guards);
        let present = self.summaries[self.range_of(thread)].iter().filter(|summary| summary.segment == segment);
        let is_redundant = guards::redundancy(guards, present.clone().map(|summary| &*summary.guards)).is_some();
        let has_room = is_redundant || present.count() < MOST_SETS;
        self.is_sampled |= is_redundant;
        has_room.then_some(!is_redundant)
    }

    pub fn add(&mut self, new: Summary<T>, segments: &Slab<Segment>) {
        let own = self.range_of(new.thread);
        let replaced = self.summaries.extract_if(own.clone(), |old| guards::is_within(&new.guards, &old.guards));
        let end = own.end - replaced.count();
        self.summaries.insert(end, new);
        if self.summaries.len() >= self.crowd {
            self.thin(segments);
        }
    }

    /// Drops each summary for which there are others that no access can be after without being after it too.
    pub fn thin(&mut self, segments: &Slab<Segment>) {
        if self.summaries.len() > 1 {
            let mut all = std::mem::take(&mut self.summaries);
            all.sort_by_key(|summary| (!summary.is_forsaken, Reverse(summary.time)));
            let mut by_thread = HashMap::<_, Vec<usize>>::default();
            for summary in all {
                let (kept, own) = (&self.summaries, by_thread.entry(summary.thread).or_default());
                let outlasts = |other: &&Summary<T>| {
                    other.is_forsaken || segments[summary.segment].happens_before(&segments[other.segment])
                };
                let stand_ins =
                    own.iter().map(|&index| &kept[index]).chain(kept.iter().take(MOST_TRIED).filter(outlasts));
                match guards::redundancy(&summary.guards, stand_ins.map(|other| &*other.guards)) {
                    Some(redundancy) => self.is_sampled |= redundancy == Redundancy::Outnumbered,
                    None => {
                        own.push(kept.len());
                        self.summaries.push(summary);
                    }
                }
            }
            self.summaries.sort_by_key(|summary| summary.thread.0);
        }
        self.crowd = LEAST_CROWD.max(2 * self.summaries.len());
    }
}
