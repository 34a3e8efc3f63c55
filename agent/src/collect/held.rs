//! Keeps the events of a probe back until its last, so that they enter the stream together.

use super::Record;
use super::collector::Collector;
use super::records::Malformed;
use crate::{Batch, Entry, Happening, HeldThread, ProcessHandle};

/// Only a signal handler that jumps out of a probe leaves any behind.
const MOST_KEPT: usize = 4096;

impl Collector<'_> {
    pub fn held_event(&mut self, record: &Record) -> Result<(), Malformed> {
        self.identify(record)?;
        let earlier = std::mem::take(&mut self.batch);
        let taken = self.any_event(record.words, record.ring, record.process);
        let (own, kept) = (std::mem::replace(&mut self.batch, earlier), &mut self.rings[record.ring].kept);
        if kept.len() == MOST_KEPT {
            kept.drain(..MOST_KEPT / 2);
        }
        kept.push(own);
        taken
    }

    /// Lets a ring's latest held events into the stream. They happen now, after all that other threads did meanwhile.
    pub fn release(&mut self, record: &Record, events: u64, thread: Option<HeldThread>) -> Result<(), Malformed> {
        self.identify(record)?;
        let ring = &mut self.rings[record.ring];
        let first = ring.kept.len().checked_sub(events as usize).ok_or(Malformed)?;
        let (group, (process, _), time): (Vec<Batch>, _, _) = (ring.kept.split_off(first), ring.identity, self.time);
        if thread.is_some() {
            let entries = group.iter().map(|own| own.entries.len() as u32).sum();
            self.add(Happening::Held { process, entries, thread });
        }
        for own in &group {
            own.entries.iter().for_each(|entry| self.batch.push_from(own, &Entry { time, what: entry.what.clone() }));
        }
        self.hand_in_if_full();
        Ok(())
    }

    /// For the process of the record's thread, which may be a child of `vfork`.
    pub fn reachable(&mut self, record: &Record, handle: ProcessHandle) {
        if let Some(key) = self.key_of(record) {
            self.add(Happening::Reachable(key, Box::new(handle)));
        }
    }
}
