//! The order that create, join and barriers put on threads.
//!
//! Clocks have an entry for each *chain*, not each thread. Only a segment of a thread that makes a dependency gets a
//! tick, and it may go on any chain whose last tick happened before it. A chain with no segment left starts over.
//! So clocks are no wider than the graph has segments, however many threads or barrier rounds there have been.

mod barriers;

use std::sync::Arc;

use foldhash::HashMap;

use crate::clock::{Clock, Tick};
use crate::slab::{Id, Slab};
use crate::{Moment, ThreadId};
use barriers::{Arrival, Round};

/// More ended threads than this cannot await a join, since each keeps a mapping for its stack.
const MOST_UNJOINED: usize = 1 << 16;

/// A stretch of a thread between two of its creates, joins and barriers.
pub(crate) struct Segment {
    pub thread: ThreadId,
    tick: Tick,
    clock: Clock,
    /// Only in a graph of several processes.
    moment: Option<Arc<Moment>>,
}

impl Segment {
    pub fn happens_before(&self, other: &Self) -> bool {
        other.clock.covers(self.tick)
    }

    pub fn is_in(&self, past: &Clock) -> bool {
        past.covers(self.tick)
    }

    pub fn is_ordered_with(&self, other: &Self) -> bool {
        let (first, second) = if self.tick.time < other.tick.time { (self, other) } else { (other, self) };
        let moments = first.moment.as_ref().zip(second.moment.as_ref());
        first.happens_before(second)
            || moments.is_some_and(|(one, other)| one.happens_before(other) || other.happens_before(one))
    }
}

/// What has happened before a thread's present.
#[derive(Clone, Default)]
struct Past {
    clock: Clock,
    /// Its own latest tick. It is kept apart, so that the clock can stay shared.
    own: Option<Tick>,
    /// The creator, while `clock` is still the one that came from it. A join by that thread need not merge it.
    source: Option<ThreadId>,
}

#[derive(Default)]
struct Thread {
    past: Past,
    segment: Option<Id<Segment>>,
    /// The oldest is first.
    arrivals: Vec<Arrival>,
    /// While it runs a barrier's completion function, the past to which it will go back.
    before_completion: Option<Past>,
    /// The end of such a function, which whoever waits for this thread comes after.
    withheld: Option<Clock>,
    moment: Option<Arc<Moment>>,
    /// Whether its creation was seen.
    is_spawned: bool,
    /// Whether the graph may have dependencies of it.
    is_witness: bool,
}

impl Thread {
    /// Ends its segment.
    fn synchronise(&mut self) {
        (self.segment, self.before_completion) = (None, None);
        if let Some(withheld) = self.withheld.take() {
            self.past.clock.merge(&withheld);
        }
    }

    /// What all that it has yet to do comes after.
    fn lasting_past(&self) -> &Past {
        self.before_completion.as_ref().unwrap_or(&self.past)
    }
}

/// Which dependencies cannot be waiting at the same time, because one happens before the other.
#[derive(Default)]
pub struct Order {
    pub(crate) segments: Slab<Segment>,
    threads: HashMap<ThreadId, Thread>,
    /// By handle. When the first is full it replaces the second, so threads that nobody joins are forgotten.
    ended: [HashMap<u64, Past>; 2],
    rounds: Slab<Round>,
    /// The round of each barrier that nobody has left yet.
    gathering: HashMap<u64, Id<Round>>,
    /// The time of the last tick of each chain, or 0 for a free one.
    tips: Vec<u64>,
    free_chains: Vec<usize>,
    time: u64,
    clock_bytes: usize,
    /// Only with an unknown past: all that a join or a barrier which began in it may have waited for. A thread that turns
    /// up with no creation may be coming out of one, so it starts after this.
    awaited_unseen: Option<Clock>,
}

impl Order {
    /// One for threads that may be in the middle of anything.
    pub(crate) fn with_unknown_past() -> Self {
        Self { awaited_unseen: Some(Clock::default()), ..Self::default() }
    }

    /// `parent` creates `child`.
    pub fn spawned(&mut self, parent: ThreadId, child: ThreadId) {
        let past = &mut self.synchronising(parent).past;
        past.own.into_iter().for_each(|tick| past.clock.add(tick));
        let past = Past { clock: past.clock.clone(), own: None, source: Some(parent) };
        self.forget(child);
        self.threads.insert(child, Thread { past, is_spawned: true, ..Thread::default() });
    }

    /// The thread ends. A join names it by `handle`, until another thread ends with the same.
    pub fn ended(&mut self, thread: ThreadId, handle: u64) {
        if !self.thread(thread).is_spawned {
            self.release_unseen_waiters(thread);
        }
        let past = self.forget(thread);
        if self.ended[0].len() >= MOST_UNJOINED {
            self.ended = [HashMap::default(), std::mem::take(&mut self.ended[0])];
        }
        self.ended[1].remove(&handle);
        self.ended[0].insert(handle, past);
    }

    /// The thread is done with its part in a group, which a join names by `handle` as if it were one thread.
    pub fn left(&mut self, thread: ThreadId, handle: u64) {
        let past = &self.synchronising(thread).past;
        let (clock, own) = (past.clock.clone(), past.own);
        let group = &mut self.ended[0].entry(handle).or_default().clock;
        group.merge(&clock);
        own.into_iter().for_each(|tick| group.add(tick));
    }

    /// The thread has waited for the end of the thread with this handle.
    pub fn joined(&mut self, thread: ThreadId, handle: u64) {
        if let Some(past) = self.ended.iter_mut().find_map(|ended| ended.remove(&handle)) {
            let clock = &mut self.synchronising(thread).past.clock;
            if past.source != Some(thread) {
                clock.merge(&past.clock);
            }
            past.own.into_iter().for_each(|tick| clock.add(tick));
        }
    }

    /// The thread's dependencies from now on are at this moment of its process.
    pub fn reached(&mut self, thread: ThreadId, moment: Moment) {
        if self.thread(thread).moment.as_ref().is_none_or(|known| !known.is(&moment)) {
            self.synchronising(thread).moment = Some(Arc::new(moment));
        }
    }

    /// The threads that a cycle may yet name, or a few more.
    pub fn witnesses(&self) -> impl Iterator<Item = ThreadId> {
        self.segments.iter().map(|(_, segment)| segment.thread)
    }

    fn synchronising(&mut self, thread: ThreadId) -> &mut Thread {
        let thread = self.thread(thread);
        thread.synchronise();
        thread.past.source = None;
        thread
    }

    fn thread(&mut self, thread: ThreadId) -> &mut Thread {
        self.threads.entry(thread).or_insert_with(|| {
            let clock = self.awaited_unseen.clone().unwrap_or_default();
            Thread { past: Past { clock, ..Past::default() }, ..Thread::default() }
        })
    }

    fn release_unseen_waiters(&mut self, thread: ThreadId) {
        if let Some((awaited, Thread { past, .. })) = self.awaited_unseen.as_mut().zip(self.threads.get(&thread)) {
            awaited.merge(&past.clock);
            past.own.into_iter().for_each(|tick| awaited.add(tick));
        }
    }

    /// Whether a thread has made a dependency since this was last asked.
    pub(crate) fn take_is_witness(&mut self, thread: ThreadId) -> bool {
        self.threads.get_mut(&thread).is_some_and(|thread| std::mem::take(&mut thread.is_witness))
    }

    fn forget(&mut self, thread: ThreadId) -> Past {
        let mut thread = self.threads.remove(&thread).unwrap_or_default();
        thread.synchronise();
        thread.arrivals.into_iter().for_each(|arrival| self.leave(arrival.round));
        thread.past
    }

    /// The segment that the thread is in.
    pub(crate) fn present(&mut self, id: ThreadId) -> Id<Segment> {
        self.thread(id).is_witness = true;
        let Thread { past, segment, moment, .. } = self.threads.entry(id).or_default();
        *segment.get_or_insert_with(|| {
            let tip =
                past.own.into_iter().chain(past.clock.first_ticks()).find(|tick| self.tips[tick.chain] == tick.time);
            let chain = tip.map(|tick| tick.chain).or_else(|| self.free_chains.pop()).unwrap_or_else(|| {
                self.tips.push(0);
                self.tips.len() - 1
            });
            self.time += 1;
            self.tips[chain] = self.time;
            let tick = Tick { chain, time: self.time };
            if let Some(earlier) = past.own.replace(tick).filter(|earlier| earlier.chain != chain) {
                past.clock.add(earlier);
            }
            self.clock_bytes += past.clock.path_bytes();
            self.segments.insert(Segment { thread: id, tick, clock: past.clock.clone(), moment: moment.clone() })
        })
    }

    /// Whether the thread's creation was seen.
    pub(crate) fn is_spawned(&self, thread: ThreadId) -> bool {
        self.threads.get(&thread).is_some_and(|thread| thread.is_spawned)
    }

    /// Whether all that other threads have yet to do comes after a segment.
    pub(crate) fn is_behind_all(&self, segment: &Segment) -> bool {
        self.awaited_unseen.iter().all(|awaited| segment.is_in(awaited))
            && self
                .threads
                .iter()
                .all(|(&id, thread)| id == segment.thread || segment.is_in(&thread.lasting_past().clock))
    }

    /// Every segment that anything can yet come after, and how many clocks it took to know.
    pub(crate) fn all_heard(&self) -> (Clock, usize) {
        let (mut heard, mut count) = (self.awaited_unseen.clone().unwrap_or_default(), 0);
        self.rounds.iter().for_each(|(_, round)| heard.merge(&round.clock));
        self.threads.values().filter_map(|thread| thread.withheld.as_ref()).for_each(|clock| heard.merge(clock));
        for past in self.threads.values().map(|thread| &thread.past).chain(self.ended.iter().flat_map(HashMap::values))
        {
            heard.merge(&past.clock);
            past.own.into_iter().for_each(|tick| heard.add(tick));
            count += 1;
        }
        (heard, count)
    }

    /// Drops the segments that are neither marked nor in progress, and frees the chains that have none left.
    pub(crate) fn sweep(&mut self, mut marks: Vec<bool>) {
        self.threads.values().filter_map(|thread| thread.segment).for_each(|segment| marks[segment.index()] = true);
        self.segments.sweep(&marks);
        self.clock_bytes = Clock::total_bytes(self.segments.iter().map(|(_, segment)| &segment.clock));
        let mut tips = vec![0; self.tips.len()];
        self.segments.iter().for_each(|(_, Segment { tick, .. })| tips[tick.chain] = self.tips[tick.chain]);
        self.free_chains = (0..tips.len()).rev().filter(|&chain| tips[chain] == 0).collect();
        self.tips = tips;
    }

    /// The memory that a sweep could free. A shared clock counts many times until the next sweep.
    pub(crate) fn bytes(&self) -> usize {
        self.segments.bytes() + self.clock_bytes
    }
}
