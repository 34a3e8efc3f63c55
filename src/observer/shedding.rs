//! Stops judging what needs probes that are about to be shed, and says so.

use std::sync::atomic::Ordering::SeqCst;

use language::property::Property;

use super::RunObserver;
use crate::budget::{Dropped, Shed, rounded};
use crate::mutex::lock;
use crate::properties::Judge;

impl RunObserver {
    /// The lock checks need no word of it. The agent tells them nothing more, so they judge a true start of the run.
    pub(super) fn shed(&self, Shed { events, locks, share, budget }: &Shed, judge: Option<&mut Judge>) {
        judge.into_iter().for_each(|judge| judge.lose_sight_of(events));
        self.hangs.is_blind.fetch_or(*locks, SeqCst);

        let mut earlier = lock(&self.shed);
        let needs_one = |property: &&Property| self.spec.sources(property).iter().any(|event| events.contains(event));
        let of_events = self.spec.properties.iter().filter(needs_one).map(|property| property.name.clone());
        let of_locks = self.locks.iter().filter(|_| *locks).flat_map(|locks| locks.properties());
        let is_new = |name: &String| !earlier.iter().any(|dropped| dropped.properties.contains(name));
        let dropped = Dropped {
            events: events.iter().map(|event| self.spec.events[event.0].name.clone()).collect(),
            locks: *locks,
            overhead: rounded(*share),
            properties: of_events.chain(of_locks).filter(is_new).collect(),
        };
        self.reporter.caveat(dropped.caveat(*budget));
        earlier.push(dropped);
    }
}
