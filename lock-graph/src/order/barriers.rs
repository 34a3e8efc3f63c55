//! The order that barriers put on threads. A thread may go on between its arrival and its wait, or never wait at all.

use super::{Order, Past};
use crate::ThreadId;
use crate::clock::Clock;
use crate::slab::Id;

/// A thread that has arrived at more barriers than this is taken not to wait at the earliest.
const MOST_ARRIVALS: usize = 16;

/// The threads that leave a barrier together.
pub(super) struct Round {
    barrier: u64,
    /// The clock of the first to arrive. After one round most threads come with this one, and need no merge.
    first: Clock,
    pub clock: Clock,
    /// How many threads may yet depart from it.
    arrivals: usize,
}

/// A round from which a thread has not departed.
pub(super) struct Arrival {
    pub round: Id<Round>,
    /// The thread's at the time.
    clock: Clock,
}

impl Round {
    fn hear(&mut self, past: &Past) {
        if self.first.identity() != past.clock.identity() {
            self.clock.merge(&past.clock);
        }
        past.own.into_iter().for_each(|tick| self.clock.add(tick));
    }
}

impl Order {
    /// The thread arrives at a barrier.
    pub fn arrived(&mut self, thread: ThreadId, barrier: u64) {
        let arrivals = &mut self.synchronising(thread).arrivals;
        let earliest = (arrivals.len() >= MOST_ARRIVALS).then(|| arrivals.remove(0));
        for abandoned in earliest.into_iter().chain(self.take_arrival(thread, barrier)) {
            self.leave(abandoned.round);
        }
        self.release_unseen_waiters(thread);
        let thread = self.threads.entry(thread).or_default();
        let clock = &thread.past.clock;
        let round = *self.gathering.entry(barrier).or_insert_with(|| {
            self.rounds.insert(Round { barrier, first: clock.clone(), clock: clock.clone(), arrivals: 0 })
        });
        thread.arrivals.push(Arrival { round, clock: clock.clone() });
        self.rounds[round].arrivals += 1;
        self.rounds[round].hear(&thread.past);
    }

    /// The thread leaves a barrier, so whoever arrives there from now on belongs to the next round.
    pub fn departed(&mut self, thread: ThreadId, barrier: u64) {
        let Some(arrival) = self.take_arrival(thread, barrier) else { return };
        let heard = self.rounds[arrival.round].clock.clone();
        let clock = &mut self.synchronising(thread).past.clock;
        if clock.identity() == arrival.clock.identity() {
            *clock = heard;
        } else {
            clock.merge(&heard);
        }
        self.close(arrival.round);
        self.leave(arrival.round);
    }

    /// The thread's latest arrival was the last of its round, so it runs the barrier's completion function.
    pub fn completing(&mut self, id: ThreadId) {
        let Some(round) = self.thread(id).arrivals.last().map(|arrival| arrival.round) else { return };
        let heard = self.rounds[round].clock.clone();
        let thread = self.thread(id);
        (thread.segment, thread.past.source) = (None, None);
        thread.before_completion.get_or_insert_with(|| thread.past.clone());
        thread.past.clock.merge(&heard);
    }

    /// That function is over, and so is the round. Another thread could have been the last, so what this one does next
    /// comes after the others only once it has waited.
    pub fn completed(&mut self, id: ThreadId) {
        let Some(round) = self.thread(id).arrivals.last().map(|arrival| arrival.round) else { return };
        self.release_unseen_waiters(id);
        let thread = self.threads.entry(id).or_default();
        self.rounds[round].hear(&thread.past);
        thread.segment = None;
        if let Some(before) = thread.before_completion.take() {
            let has_depended = std::mem::replace(&mut thread.past, before).own != thread.past.own;
            thread.withheld = has_depended.then(|| self.rounds[round].clock.clone());
        }
        self.close(round);
    }

    fn take_arrival(&mut self, thread: ThreadId, barrier: u64) -> Option<Arrival> {
        self.thread(thread);
        let arrivals = &mut self.threads.get_mut(&thread)?.arrivals;
        let index = arrivals.iter().position(|arrival| self.rounds[arrival.round].barrier == barrier)?;
        Some(arrivals.remove(index))
    }

    fn is_gathering(&self, round: Id<Round>) -> bool {
        self.gathering.get(&self.rounds[round].barrier) == Some(&round)
    }

    fn close(&mut self, round: Id<Round>) {
        if self.is_gathering(round) {
            self.gathering.remove(&self.rounds[round].barrier);
        }
    }

    /// A round that is still gathering stays for those who have yet to arrive.
    pub(super) fn leave(&mut self, round: Id<Round>) {
        self.rounds[round].arrivals -= 1;
        if self.rounds[round].arrivals == 0 && !self.is_gathering(round) {
            self.rounds.remove(round);
        }
    }
}
