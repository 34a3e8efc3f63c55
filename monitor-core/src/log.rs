//! The latest records: those that wait to be judged, and those that witnesses can still quote in full.

use std::ops::Range;

use language::property::PatternId;
use language::spec::{Event, EventId};

use crate::atom::Atom;
use crate::body::Moment;
use crate::{Record, Time};

const LENGTH: usize = 512;
/// How many records are searched for a value at once.
const BLOCK: usize = 16;
const PATTERN_BITS: u32 = u64::BITS - Record::ORIGIN_BITS;
const _: () = assert!(language::limits::PATTERNS < 1 << PATTERN_BITS);

/// What a slice remembers of an event: its origin, and a pattern that it matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(u64);

impl Mark {
    #[inline]
    pub fn new(origin: u64, pattern: PatternId) -> Self {
        Self(origin << PATTERN_BITS | (pattern.0 as u64 + 1))
    }

    #[inline]
    pub fn is_set(self) -> bool {
        self.0 != 0
    }

    pub fn origin(self) -> u64 {
        self.0 >> PATTERN_BITS
    }

    pub fn pattern(self) -> PatternId {
        PatternId((self.0 % (1 << PATTERN_BITS)) as usize - 1)
    }
}

/// A record, but for its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Logged {
    pub event: Option<EventId>,
    pub index: u64,
    pub origin: u64,
    pub process: Option<i64>,
    /// The record's own or the last before it, and whether there has been any.
    pub time: Time,
    pub has_time: bool,
}

/// A ring of records, each known by how many came before it.
pub struct Log {
    records: Box<[Logged; LENGTH]>,
    /// `stride` for each record: its arguments, and then its thread.
    arguments: Vec<Atom>,
    stride: usize,
    written: usize,
    /// How many had been written with the last record of each event, and with the last that changed the process.
    event_ends: Vec<usize>,
    change_end: usize,
    process: Option<i64>,
}

impl Log {
    pub fn new(events: &[Event]) -> Self {
        let stride = events.iter().map(|event| event.parameters.len()).max().unwrap_or(0) + 1;
        Self {
            records: Box::new([Logged::default(); LENGTH]),
            arguments: vec![Atom::NULL; LENGTH * stride],
            stride,
            written: 0,
            event_ends: vec![0; events.len()],
            change_end: 0,
            process: None,
        }
    }

    /// Adds a record, and returns the room for its arguments.
    #[inline]
    pub fn push(&mut self, record: Logged) -> &mut [Atom] {
        let place = self.written % LENGTH;
        self.records[place] = record;
        self.written += 1;
        if let Some(event) = record.event {
            self.event_ends[event.0] = self.written;
        }
        if record.process != self.process {
            (self.process, self.change_end) = (record.process, self.written);
        }
        &mut self.arguments[place * self.stride..][..self.stride]
    }

    /// Takes the last record back.
    pub fn pop(&mut self) {
        self.written -= 1;
    }

    /// Whether a record from this one on may be of an event.
    #[inline]
    pub fn may_have(&self, event: EventId, first: usize) -> bool {
        self.event_ends[event.0] > first
    }

    /// Whether the records from this one on are surely of one process.
    #[inline]
    pub fn is_of_one_process(&self, first: usize) -> bool {
        self.change_end <= first + 1
    }

    #[inline]
    pub fn written(&self) -> usize {
        self.written
    }

    #[inline]
    pub fn record(&self, number: usize) -> &Logged {
        &self.records[number % LENGTH]
    }

    /// The last record, unless it ended its process.
    #[inline]
    pub fn running(&self) -> Option<&Logged> {
        Some(self.record(self.written.checked_sub(1)?)).filter(|last| last.event != Some(EventId::SHUTDOWN))
    }

    #[inline]
    pub fn arguments(&self, number: usize) -> &[Atom] {
        &self.arguments[number % LENGTH * self.stride..][..self.stride]
    }

    #[inline]
    pub fn moment(&self, number: usize) -> Option<Moment<'_>> {
        let &Logged { event, time, origin, .. } = self.record(number);
        Some(Moment { event: event?, arguments: self.arguments(number), time, origin })
    }

    /// The records before `end` that are still here however the batches fall, so that reports do not depend on that.
    pub fn before(&self, end: usize) -> Range<usize> {
        end.saturating_sub(LENGTH - crate::monitor::BATCH)..end
    }

    /// Those of some records that may have a value, or else all of them, the latest first.
    pub fn latest_with(&self, value: Option<Atom>, records: Range<usize>) -> impl Iterator<Item = usize> {
        let has_it = move |block: &usize| {
            let values = &self.arguments[block * BLOCK % LENGTH * self.stride..][..BLOCK * self.stride];
            value.is_none_or(|value| values.contains(&value))
        };
        let blocks = (records.start / BLOCK..records.end.div_ceil(BLOCK)).rev().filter(has_it);
        blocks.flat_map(move |block| (records.start.max(block * BLOCK)..records.end.min((block + 1) * BLOCK)).rev())
    }

    pub fn trace(&self, hold: &mut dyn FnMut(Atom)) {
        self.arguments.iter().copied().for_each(hold);
    }
}
