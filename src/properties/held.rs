//! Judges the events at which a thread waits, before they happen.

use agent::{Batch, Entry, Happening, HeldThread, ProcessKey, Tid};
use language::reaction::Enforcement;
use monitor_core::{Monitor, Record, RecordError};

use super::feed::{arguments, time_of};
use super::{Judge, origin};
use crate::reactions::Culprit;

type Rehearse = fn(&mut Monitor, &Record<'_>) -> Result<Option<usize>, RecordError>;

/// Counts the refused calls of a recording. The events of one call have one thread and time.
#[derive(Default)]
pub struct Refusals {
    pub calls: u64,
    last: Option<(Tid, u64)>,
}

impl Refusals {
    pub fn add_at(&mut self, tid: Tid, time: u64) {
        self.calls += u64::from(self.last.replace((tid, time)) != Some((tid, time)));
    }

    fn add(&mut self, entry: &Entry) {
        if let Happening::Event { tid, .. } = entry.what {
            self.add_at(tid, entry.time.0);
        }
    }
}

impl Judge {
    /// How many of a recording's refused calls have been reported as prevented.
    pub fn refusals(&self) -> u64 {
        self.refusals.calls
    }

    /// With no thread, a recording says that these events were refused.
    pub(super) fn held(&mut self, process: ProcessKey, group: &[Entry], thread: Option<&HeldThread>, batch: &Batch) {
        self.update_expectations();
        let Some(thread) = thread else {
            if self.rehearse(group, batch, Monitor::refuse).is_some() {
                group.iter().for_each(|entry| self.refusals.add(entry));
            }
            return self.report();
        };
        let objection = thread.is_refusable().then(|| self.rehearse(group, batch, Monitor::objector)).flatten();
        // A thread that has tired of waiting has made its call.
        let refusal = objection.filter(|_| thread.keep());
        if refusal.is_some() {
            thread.mark_refused();
            self.rehearse(group, batch, Monitor::refuse);
        } else {
            self.take_events(group, batch);
        }
        let tid = group.iter().find_map(|it| if let Happening::Event { tid, .. } = it.what { Some(tid) } else { None });
        self.report_at(tid.map(|tid| (process, Culprit { thread: thread.clone(), tid, refusal })));
    }

    /// Tries each event, and gives the result of the first property that objects to one.
    fn rehearse(&mut self, group: &[Entry], batch: &Batch, how: Rehearse) -> Option<Enforcement> {
        let mut first = None;
        for Entry { time, what } in group {
            let &Happening::Event { event, process, tid, stack, ref values } = what else { continue };
            let record = Record {
                event: Some(event),
                arguments: &Vec::from_iter(arguments(batch, values)),
                time: self.has_times.then_some(time_of(*time)),
                thread: Some(tid.0.into()),
                process: Some(process.0.into()),
                origin: Some(origin::new(self.events + 1, stack)),
            };
            first = first.or(how(&mut self.monitor, &record).unwrap_or(None));
        }
        self.spec.properties[first?].reactions.enforcement
    }
}
