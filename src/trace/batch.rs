//! The records of one chunk of a trace, laid out to cross from one thread to another cheaply.

use std::ops::Range;

use bumpalo::Bump;
use language::spec::EventId;
use monitor_core::{BlindSpot, Record, Time, Value};

use super::{BadRecord, Census};

/// What has arrived of a trace since the batch before.
pub struct Batch {
    pub(super) parsed: Parsed,
    /// Of the whole trace so far.
    pub census: Census,
    /// What follows these records, and ends the trace.
    pub failure: Option<BadRecord>,
    /// Whether the input has ended.
    pub is_last: bool,
}

/// What values borrow from.
pub(super) struct Chunk {
    pub text: String,
    /// Has the strings that are not in the text as they stand.
    pub arena: Bump,
}

self_cell::self_cell! {
    pub(super) struct Parsed {
        owner: Chunk,
        #[covariant]
        dependent: Records,
    }
}

#[derive(Default)]
pub(super) struct Records<'t> {
    heads: Vec<Head>,
    /// Those of all records, and then those of the one that is being read.
    pub arguments: Vec<Value<'t>>,
    /// One for each record, or none if the format has no place for them.
    pub stamps: Vec<Stamps>,
    blind_spots: Vec<(usize, BlindSpot, Option<u64>)>,
}

struct Head {
    line: u64,
    /// Where its arguments end.
    end: u32,
    /// Beyond all events if it is not declared.
    event: u32,
}

/// What a record may say besides its event and arguments.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamps {
    pub time: Option<Time>,
    pub thread: Option<i64>,
    pub process: Option<i64>,
}

const UNDECLARED: u32 = u32::MAX;

impl Records<'_> {
    /// With room for a chunk like the last.
    pub fn with_room([heads, arguments, stamps]: [usize; 3]) -> Self {
        fn roomy<T>(length: usize) -> Vec<T> {
            Vec::with_capacity(length + length / 8)
        }
        Self { heads: roomy(heads), arguments: roomy(arguments), stamps: roomy(stamps), blind_spots: Vec::new() }
    }

    pub fn lengths(&self) -> [usize; 3] {
        [self.heads.len(), self.arguments.len(), self.stamps.len()]
    }

    /// Completes the record whose arguments and stamps have been added.
    #[inline(always)]
    pub fn push(&mut self, event: Option<EventId>, line: u64) {
        let event = event.map_or(UNDECLARED, |id| id.0 as u32);
        self.heads.push(Head { line, end: self.arguments.len() as u32, event });
    }

    pub fn push_blind_spot(&mut self, spot: BlindSpot, missing: Option<u64>) {
        self.blind_spots.push((self.heads.len(), spot, missing));
    }

    /// Takes back the stamps of a line that says how many events of its process are missing.
    pub fn push_missing(&mut self, events: u64) {
        let stamps = (self.stamps.len() > self.heads.len()).then(|| self.stamps.pop()).flatten();
        if events > 0 {
            self.push_blind_spot(BlindSpot::UnknownPast { process: stamps.and_then(|it| it.process) }, Some(events));
        }
    }

    /// Drops the arguments of a record that is not completed.
    pub fn retract(&mut self) {
        self.arguments.truncate(self.heads.last().map_or(0, |head| head.end as usize));
    }

    pub fn add_to(&self, census: &mut Census) {
        let count =
            |is_counted: fn(u32) -> bool| self.heads.iter().filter(|head| is_counted(head.event)).count() as u64;
        census.records += self.heads.len() as u64;
        census.undeclared += count(|event| event == UNDECLARED);
        census.built_in += count(|event| event as usize <= EventId::SHUTDOWN.0);
        census.missing = self.blind_spots.iter().filter_map(|spot| spot.2).fold(census.missing, u64::saturating_add);
        census.has_times = census.has_times || self.stamps.iter().any(|stamps| stamps.time.is_some());
        census.has_threads = census.has_threads || self.stamps.iter().any(|stamps| stamps.thread.is_some());
    }
}

impl Batch {
    /// Each with how many of the records come before it, and how many events are missing there if that is known.
    pub fn blind_spots(&self) -> &[(usize, BlindSpot, Option<u64>)] {
        &self.parsed.borrow_dependent().blind_spots
    }

    pub fn len(&self) -> usize {
        self.parsed.borrow_dependent().heads.len()
    }

    /// The origin of each is its line.
    #[inline(always)]
    pub fn records(&self, numbers: Range<usize>) -> impl Iterator<Item = Record<'_>> {
        let Records { heads, arguments, stamps, .. } = self.parsed.borrow_dependent();
        let mut start = heads[..numbers.start].last().map_or(0, |head| head.end as usize);
        numbers.clone().zip(&heads[numbers]).map(move |(index, &Head { line, end, event })| {
            let arguments = &arguments[std::mem::replace(&mut start, end as usize)..end as usize];
            let Stamps { time, thread, process } = stamps.get(index).copied().unwrap_or_default();
            let event = (event != UNDECLARED).then_some(EventId(event as usize));
            Record { event, arguments, time, thread, process, origin: Some(line) }
        })
    }
}
