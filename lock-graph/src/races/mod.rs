//! Finds pairs of accesses that could happen at once: by two threads, with no common lock that excludes them, and not
//! ordered by create, join or barrier.
//!
//! Eraser keeps one set of candidate locks, and so blames three threads of which each two share a lock. This compares
//! pairs, and uses that set only to skip sites. An access that repeats an earlier one of its thread costs a look-up.

mod guards;
mod shedding;
mod site;

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use crate::{Hold, Order, ThreadId};
use guards::{Guard, MOST_HELD};
use site::{Site, Summary};

/// A sweep waits for at least this many new summaries.
const LEAST_SWEPT: usize = 1024;

/// Something that a thread does, which must not happen at the same time as those of the other side.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// The rule. A race is found once for each rule and pair of sites, whatever the slice.
    pub rule: usize,
    /// Only accesses with the same one are compared.
    pub slice: &'a [u8],
    /// Which of the two kinds it is of.
    pub side: Side,
    /// Where it happens.
    pub site: u64,
    /// The thread.
    pub thread: ThreadId,
    /// The locks that it holds.
    pub held: &'a [Hold],
}

/// What an access is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Those of the second side.
    First,
    /// Those of the first.
    Second,
    /// All. No access of its slice may be on only one side.
    Both,
}

/// Two accesses that could have happened at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race<T> {
    /// The rule that they break.
    pub rule: usize,
    /// What was given with each, in the order in which they came.
    pub details: [T; 2],
}

/// The races of one process. Accesses must come in an order that agrees with [`Self::order`].
pub struct Races<T> {
    order: Order,
    /// The sites of each side, sorted by name.
    slices: HashMap<Box<[u8]>, [Vec<Site<T>>; 2]>,
    reported: HashSet<(usize, u64, u64)>,
    found: Vec<Race<T>>,
    /// How many accesses there have been.
    time: u64,
    /// Only with an unknown past: the time of the first access of each thread that comes from it.
    arrivals: Option<HashMap<ThreadId, u64>>,
    until_sweep: usize,
    has_given_up: bool,
    /// Scratch space for the locks of one access.
    guards: Vec<Guard>,
}

impl<T> Default for Races<T> {
    fn default() -> Self {
        let (order, slices, reported, found, guards) = Default::default();
        let until_sweep = LEAST_SWEPT;
        Self { order, slices, reported, found, time: 0, arrivals: None, until_sweep, has_given_up: false, guards }
    }
}

impl<T: Clone> Races<T> {
    /// To be told of creates, joins and barriers.
    pub fn order(&mut self) -> &mut Order {
        &mut self.order
    }

    /// Starts afresh, with threads that may be in the middle of anything.
    pub fn forget_past(&mut self) {
        (self.order, self.slices, self.arrivals) =
            (Order::with_unknown_past(), HashMap::default(), Some(HashMap::default()));
    }

    /// The thread's accesses so far lacked a lock that it held.
    pub fn forget_accesses(&mut self, thread: ThreadId) {
        let sites = self.slices.values_mut().flatten().flatten();
        sites.for_each(|site| site.summaries.retain(|summary| summary.thread != thread));
    }

    /// Takes an access. `detail` is called only if a report may need it.
    pub fn add(&mut self, access: Access<'_>, detail: impl FnOnce() -> T) {
        let Access { rule, slice, side, site: name, thread, held } = access;
        self.time += 1;
        guards::collect(held, &mut self.guards);
        let (segment, time, guards) = (self.order.present(thread), self.time, &self.guards[..]);
        let sides = match self.slices.get_mut(slice) {
            Some(sides) => sides,
            None => self.slices.entry(slice.into()).or_default(),
        };
        let (own, opposite) = (usize::from(side == Side::Second), usize::from(side == Side::First));
        let sites = &mut sides[own];
        let place = sites.binary_search_by_key(&name, |site| site.name).unwrap_or_else(|place| {
            sites.reserve_exact(1);
            sites.insert(place, Site::new((rule, name), guards));
            place
        });
        let is_repeat = sites[place].standing_for(thread, segment, guards).map(|summary| summary.time = time).is_some();
        if is_repeat && self.arrivals.is_none() {
            return;
        }

        // A thread that was waiting for a lock when the past ended gets it unseen, before its first access. So the
        // locks that others held until then may be its own now, and such a pair is judged when the other comes again.
        let arrivals = self.arrivals.as_mut().filter(|_| !self.order.is_spawned(thread));
        let arrival = arrivals.map_or(0, |arrivals| *arrivals.entry(thread).or_insert(time));
        let (segments, detail) = (&self.order.segments, LazyCell::new(detail));
        let races = |earlier: &&Summary<T>| {
            earlier.thread != thread
                && !guards::exclude(&earlier.guards, guards)
                && (earlier.guards.is_empty() || earlier.time > arrival)
                && !segments[earlier.segment].happens_before(&segments[segment])
        };
        for other in sides[opposite].iter().filter(|other| !guards::exclude(&other.common, guards)) {
            let pair = (rule, name.min(other.name), name.max(other.name));
            if self.reported.contains(&pair) {
                continue;
            } else if let Some(earlier) = other.summaries.iter().find(races) {
                self.reported.insert(pair);
                self.found.push(Race { rule, details: [earlier.detail.clone(), T::clone(&detail)] });
            } else {
                self.has_given_up |= other.is_sampled && guards.len() > MOST_HELD;
            }
        }

        let site = &mut sides[own][place];
        match if is_repeat { Some(false) } else { site.needs(thread, segment, guards) } {
            Some(true) => {
                let (guards, detail) = (guards.into(), T::clone(&detail));
                site.add(Summary { thread, segment, guards, time, is_forsaken: false, detail }, segments);
                self.until_sweep -= 1;
            }
            Some(false) => {}
            None => self.has_given_up = true,
        }
        if self.until_sweep == 0 {
            self.sweep();
        }
    }

    /// The races since the last call.
    pub fn take_races(&mut self) -> Vec<Race<T>> {
        std::mem::take(&mut self.found)
    }

    /// Whether a race may have been missed, because accesses held too many different sets of locks.
    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// How many accesses are remembered.
    pub fn remembered(&self) -> usize {
        self.slices.values().flatten().flatten().map(|site| site.summaries.len()).sum()
    }

    /// Drops what every thread has left behind, and what later accesses stand for. [`Self::add`] does so when it is due.
    pub fn sweep(&mut self) {
        let (order, mut kept) = (&self.order, 0);
        let ((heard, listeners), mut marks) = (order.all_heard(), order.segments.marks());
        let mut is_behind = marks.clone();
        order.segments.iter().for_each(|(id, segment)| is_behind[id.index()] = order.is_behind_all(segment));
        self.slices.retain(|_, sides| {
            for site in sides.iter_mut().flatten() {
                site.summaries.retain(|summary| !is_behind[summary.segment.index()]);
                site.summaries.iter_mut().for_each(|it| it.is_forsaken = !order.segments[it.segment].is_in(&heard));
                site.thin(&order.segments);
                site.summaries.iter().for_each(|summary| marks[summary.segment.index()] = true);
                kept += site.summaries.len();
            }
            sides.iter_mut().for_each(|sites| sites.retain(|site| !site.summaries.is_empty()));
            sides.iter().any(|sites| !sites.is_empty())
        });
        self.order.sweep(marks);
        self.until_sweep = LEAST_SWEPT.max(kept + listeners);
    }
}
