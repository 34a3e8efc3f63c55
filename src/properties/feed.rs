//! The hot path: the events of a batch, as records for the monitor.

use std::ops::Range;

use agent::{Batch, Elapsed, Entry, Happening};
use monitor_core::{BlindSpot, Record, Time, Value};

use super::{Judge, origin};

impl Judge {
    /// Feeds entries for as long as they are events or their holds, and returns how many were.
    pub(super) fn feed(&mut self, entries: &[Entry], batch: &Batch) -> usize {
        let (before, has_times) = (self.events, self.has_times);
        let (mut index, mut skipped) = (before, 0);
        for Entry { time, what } in entries {
            let &Happening::Event { event, process, tid, stack, ref values } = what else {
                let Happening::Holding { .. } = what else { break };
                skipped += 1;
                continue;
            };
            index += 1;
            let record = Record {
                event: Some(event),
                arguments: &[],
                time: has_times.then_some(time_of(*time)),
                thread: Some(tid.0.into()),
                process: Some(process.0.into()),
                origin: Some(origin::new(index, stack)),
            };
            if self.monitor.feed_with(&record, arguments(batch, values)).is_err() {
                self.allow_for(BlindSpot::Gap { process: record.process });
            }
        }
        self.events = index;
        (index - before) as usize + skipped
    }

    /// `before` is how many events came before these entries.
    pub(super) fn seek_races(&mut self, entries: &[Entry], before: u64, batch: &Batch) {
        let Some(races) = &mut self.races else { return };
        let mut index = before + self.lifecycles;
        for Entry { time, what } in entries {
            index += u64::from(matches!(what, Happening::Event { .. }));
            races.follow(what, (self.has_times.then_some(time_of(*time)), index), batch, &self.stacks);
        }
    }
}

pub fn time_of(Elapsed(nanoseconds): Elapsed) -> Time {
    Time(nanoseconds as i64)
}

#[inline(always)]
pub fn arguments<'b>(batch: &'b Batch, values: &Range<u32>) -> impl ExactSizeIterator<Item = Value<'b>> {
    batch.values[values.start as usize..values.end as usize].iter().map(|value| match *value {
        agent::Value::Signed(number) => Value::Signed(number),
        agent::Value::Unsigned(number) => Value::Unsigned(number),
        agent::Value::Null => Value::Null,
        agent::Value::Bool(truth) => Value::Bool(truth),
        agent::Value::Float(number) => Value::Float(number),
        agent::Value::Text(ref text) => Value::Text(&batch.text[text.start as usize..text.end as usize]),
    })
}
