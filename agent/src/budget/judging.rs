//! What events and records cost once they have left their probes.

use foldhash::HashMap;
use probes::{EventId, Part, cost};

use super::choice::Costs;
use crate::{Batch, Happening, Value};

/// What a record of locks costs before it is judged, with its stack, in nanoseconds.
pub const LOCK_RECORD: u64 = 100;

/// Since the costs were last taken. Times are in nanoseconds.
#[derive(Default)]
pub struct Judging {
    /// By [`EventId`].
    events: Vec<Sent>,
    on_events: u64,
    on_locks: u64,
    waited: u64,
    /// Of the events that were ever judged by themselves, how many there were and what they took.
    samples: HashMap<EventId, (u64, u64)>,
}

#[derive(Clone, Copy, Default)]
struct Sent {
    events: u64,
    texts: u64,
}

impl Judging {
    pub fn add_batch(&mut self, batch: &Batch, took: u64) {
        let mut has_events = false;
        for entry in &batch.entries {
            let Happening::Event { event, ref values, .. } = entry.what else { continue };
            if event.0 >= self.events.len() {
                self.events.resize(event.0 + 1, Sent::default());
            }
            let (sent, values) = (&mut self.events[event.0], values.start as usize..values.end as usize);
            (sent.events, has_events) = (sent.events + 1, true);
            if !batch.text.is_empty() {
                sent.texts += batch.values[values].iter().filter(|it| matches!(it, Value::Text(_))).count() as u64;
            }
        }
        self.on_events += if has_events { took } else { 0 };
    }

    pub fn add_sample(&mut self, event: EventId, took: u64) {
        let (count, total) = self.samples.entry(event).or_default();
        (*count, *total) = (*count + 1, *total + took);
    }

    pub fn add_locks(&mut self, took: u64) {
        self.on_locks += took;
    }

    pub fn add_wait(&mut self, waited: u64) {
        self.waited = self.waited.saturating_add(waited);
    }

    /// Events are judged in batches, so they share that time by their numbers and their samples. Threads wait for room
    /// while rvtrace works, so all share the waits by what they make it do.
    pub fn take_costs(&mut self, costs: &mut Costs) {
        let mean = |&(count, total): &(u64, u64)| total as f64 / count as f64;
        let least = self.samples.values().map(mean).reduce(f64::min).unwrap_or(1.0);
        let sent = || (0..).map(EventId).zip(&self.events).filter(|(_, sent)| sent.events > 0);
        let weight = |(event, sent): (_, &Sent)| sent.events as f64 * self.samples.get(&event).map_or(least, mean);
        let for_each_weight = self.on_events as f64 / sent().map(weight).sum::<f64>().max(1.0);
        let of_event = |(event, sent): (_, &Sent)| {
            let delivery = sent.events * cost::EVENT + sent.texts * cost::TEXT;
            (Part::Event(event), delivery as f64 + weight((event, sent)) * for_each_weight)
        };
        let work: Vec<_> = sent().map(of_event).chain([(Part::Locks, self.on_locks as f64)]).collect();
        let with_waits = 1.0 + self.waited as f64 / work.iter().map(|(_, time)| time).sum::<f64>().max(1.0);
        work.into_iter().for_each(|(part, time)| costs.add(&[part].into(), time * with_waits));
        *self = Self { samples: std::mem::take(&mut self.samples), ..Self::default() };
    }
}
