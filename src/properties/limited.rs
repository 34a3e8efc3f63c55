//! Judges under `--max-memory`, with chances to shed.

use agent::{Batch, Entry};

use super::Judge;
use crate::memory;
use crate::report::Caveat;

/// The most entries between two chances.
const STEP: usize = 1024;
/// The stacks of events may have one part in so many of the limit.
const STACKS_PART: usize = 8;

impl Judge {
    /// As [`Self::take_events`]. A batch of several families has no bound on its length.
    pub(super) fn take_events_in_steps<'e>(&mut self, mut entries: &'e [Entry], batch: &Batch) -> &'e [Entry] {
        while entries.len() > STEP {
            let left = self.take_events(&entries[..STEP], batch).len();
            entries = &entries[STEP - left..];
            if left > 0 {
                return entries;
            }
            self.report();
            self.keep_within_limit(STEP);
        }
        self.take_events(entries, batch)
    }

    /// It follows so many more events.
    pub(super) fn keep_within_limit(&mut self, events: usize) {
        let Some(keeper) = &mut self.keeper else { return };
        keeper.keep(&mut self.monitor, events);
        self.races.iter_mut().for_each(|races| races.keep_within_limit(events));
        memory::tell(|caveat| self.reporter.caveat(caveat));
        if self.stacks.shorten_past(memory::share(STACKS_PART, usize::MAX)) {
            let message = "to save memory, an event with a stack that is new from here on keeps only its first frame";
            self.reporter.remark(Caveat { message: message.into(), help: Some("raise --max-memory".into()) });
        }
    }
}
