//! The part of a trace whose slices belong together: one process, or all of them.

use language::property::Property;
use language::spec::Spec;
use language::value::Literal;

use super::event::{Event, SHUTDOWN, STARTUP};
use super::value::{canonical, distinct};
use crate::trace::Entry;

/// The index of a violation that has none.
pub const END: u64 = u64::MAX;

/// An index into [`Run::records`]: the time from that record to the next.
pub type Moment = usize;

pub struct Record {
    pub event: Event,
    pub time: i64,
    /// That of a violation which this record causes.
    pub index: u64,
}

pub struct Run {
    pub process: Option<i64>,
    /// From `startup` to `shutdown`.
    pub records: Vec<Record>,
}

impl Run {
    pub fn all(spec: &Spec, property: &Property, trace: &[Entry]) -> Vec<Self> {
        let process = |entry: &Entry| entry.process.filter(|_| !property.across_processes);
        let processes = if trace.is_empty() { vec![None] } else { distinct(trace.iter().map(process)) };
        let of_process = |wanted| {
            let (mut records, mut time) = (Vec::new(), 0);
            for (entry, index) in trace.iter().zip(1..) {
                time = entry.time.unwrap_or(time);
                let arguments = entry.arguments.iter().map(canonical).collect();
                let thread = entry.thread.map_or(Literal::Null, |thread| Literal::Integer(thread.into()));
                let event = Event { id: spec.event_id(&entry.name), arguments, thread };
                records.extend((process(entry) == wanted).then_some(Record { event, time, index }));
            }
            let (time, index) = records.first().map_or((0, 1), |first| (first.time, first.index));
            records.insert(0, Record { event: STARTUP.clone(), time, index });
            records.push(Record { event: SHUTDOWN.clone(), time: records[records.len() - 1].time, index: END });
            Self { process: wanted, records }
        };
        processes.into_iter().map(of_process).collect()
    }

    pub fn end(&self) -> Moment {
        self.records.len() - 1
    }

    /// Where it stands after the trace's record of this index; `None` if it has not begun.
    pub fn moment(&self, index: u64) -> Option<Moment> {
        let is_first = self.records[0].index == 1;
        self.records.iter().rposition(|record| record.index <= index).or(is_first.then_some(0))
    }

    /// The values of a quantified variable, oldest first, each with the moment that brings it.
    pub fn domain(&self, property: &Property, variable: usize) -> Vec<(Literal, Moment)> {
        let mut domain: Vec<(Literal, Moment)> = Vec::new();
        for (moment, Record { event, .. }) in self.records.iter().enumerate() {
            for pattern in &property.alphabet {
                let mut binding = vec![None; property.variables.len()];
                for (place, value) in event.values_for(pattern) {
                    binding[place] = (place < property.quantifiers.len()).then(|| value.clone());
                }
                if event.matches(pattern, &binding)
                    && let Some(value) = binding[variable].take()
                    && domain.iter().all(|(known, _)| *known != value)
                {
                    domain.push((value, moment));
                }
            }
        }
        domain
    }
}
