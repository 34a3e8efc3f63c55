//! Stands before the observer: times it, and keeps from it what probes say once they have been shed.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use probes::{Part, Parts};

use super::Meter;
use super::judging::LOCK_RECORD;
use crate::mutex::lock;
use crate::sys::clock;
use crate::{
    Batch, Choice, Entry, Event, Happening, Inspector, Notice, Observer, Pause, Process, ProcessObserver, Progress,
    Stacks, ThreadId, Totals,
};

/// While the run is over its budget, a batch is judged event by event after this many nanoseconds.
const SAMPLE_INTERVAL: u64 = 50_000_000;
/// Reading a thread's clock takes as long as judging a record of locks, so one in this many is timed. It is a prime, so
/// that the records of a loop take turns.
const RECORDS_FOR_SAMPLE: u64 = 17;

pub struct Metered {
    meter: Arc<Meter>,
    next_sample: AtomicU64,
}

struct MeteredProcess {
    meter: Arc<Meter>,
    observer: Box<dyn ProcessObserver>,
    records: u64,
}

fn timed(work: impl FnOnce()) -> u64 {
    let start = clock::of_thread();
    work();
    clock::of_thread() - start
}

impl Metered {
    pub fn new(meter: Arc<Meter>) -> Self {
        Self { meter, next_sample: 0.into() }
    }

    fn is_sample_due(&self, batch: &Batch) -> bool {
        let is_due = self.meter.is_over.load(Relaxed)
            && clock::now() >= self.next_sample.load(Relaxed)
            && !batch.entries.iter().any(|entry| matches!(entry.what, Happening::Held { .. }));
        if is_due {
            self.next_sample.store(clock::now() + SAMPLE_INTERVAL, Relaxed);
        }
        is_due
    }

    /// Tells each event by itself, to learn which are slow to judge.
    fn sample(&self, batch: &Batch, stacks: &Stacks) {
        let mut piece = Batch::default();
        for entries in batch.entries.chunk_by(|first, _| matches!(first.what, Happening::Holding { .. })) {
            piece.clear();
            entries.iter().for_each(|entry| piece.push_from(batch, entry));
            let took = timed(|| self.meter.observer.events(&piece, stacks));
            if let Some(Entry { what: Happening::Event { event, .. }, .. }) = entries.last() {
                lock(&self.meter.judging).add_sample(*event, took);
            }
        }
    }
}

impl Observer for Metered {
    fn process_started(&self, process: &Process) -> Box<dyn ProcessObserver> {
        lock(&self.meter.usage).started(process.pid);
        let observer = self.meter.observer.process_started(process);
        Box::new(MeteredProcess { meter: self.meter.clone(), observer, records: 0 })
    }

    fn events(&self, batch: &Batch, stacks: &Stacks) {
        let kept = without(batch, &self.meter.shed());
        let batch = kept.as_ref().unwrap_or(batch);
        let took = timed(|| match self.is_sample_due(batch) {
            true => self.sample(batch, stacks),
            false => self.meter.observer.events(batch, stacks),
        });
        lock(&self.meter.judging).add_batch(batch, took);
        // If judging is slow, one pass over the rings lasts for many windows.
        self.meter.review();
    }

    fn notice(&self, notice: Notice) {
        self.meter.observer.notice(notice);
    }

    fn choice(&self) -> Option<&dyn Choice> {
        self.meter.observer.choice()
    }

    fn follows_progress(&self) -> bool {
        self.meter.observer.follows_progress()
    }

    fn progress(&self, more: Progress) {
        self.meter.observer.progress(more);
    }
}

/// `None` if it has no event that has been shed.
fn without(batch: &Batch, shed: &Parts) -> Option<Batch> {
    let is_shed = |entry: &Entry| match entry.what {
        Happening::Event { event, .. } | Happening::Holding { event, .. } => shed.contains(&Part::Event(event)),
        _ => false,
    };
    if shed.is_empty() || !batch.entries.iter().any(is_shed) {
        return None;
    }
    let mut kept = batch.clone();
    for (index, entry) in kept.entries.iter_mut().enumerate() {
        if let Happening::Held { entries, .. } = &mut entry.what {
            *entries -=
                batch.entries[index + 1..].iter().take(*entries as usize).filter(|it| is_shed(it)).count() as u32;
        }
    }
    kept.entries.retain(|entry| !is_shed(entry));
    Some(kept)
}

impl ProcessObserver for MeteredProcess {
    fn inspect_with(&mut self, inspector: Inspector) {
        self.observer.inspect_with(inspector);
    }

    fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>) {
        let has_shed = self.meter.has_shed_locks.load(SeqCst);
        match event {
            // These rest on the thread's holds. The others are true whatever has been missed.
            Event::Dependency { .. } | Event::Queued { .. } | Event::Misuse { .. } | Event::Timed { .. }
                if has_shed => {}
            Event::ThreadEnded { handle, .. } if has_shed => {
                self.observer.event(process, thread, Event::ThreadEnded { handle, held: &[] });
            }
            Event::Dependency { .. }
            | Event::Queued { .. }
            | Event::Misuse { .. }
            | Event::Timed { .. }
            | Event::LockCreated { .. }
            | Event::LockDestroyed { .. }
            | Event::Arrived { .. }
            | Event::Departed { .. } => {
                self.records += 1;
                let mut tell = || self.observer.event(process, thread, event);
                if !self.records.is_multiple_of(RECORDS_FOR_SAMPLE) {
                    return tell();
                }
                let took = timed(tell).saturating_sub(timed(|| ()));
                lock(&self.meter.judging).add_locks(RECORDS_FOR_SAMPLE * (took + LOCK_RECORD));
            }
            _ => self.observer.event(process, thread, event),
        }
    }

    fn pause(&mut self, process: &Process, thread: ThreadId, pause: Pause) {
        self.observer.pause(process, thread, pause);
    }

    fn caught_up(&mut self, process: &Process) {
        self.observer.caught_up(process);
    }

    fn ended(self: Box<Self>, process: &Process, totals: Totals) {
        lock(&self.meter.usage).ended(process.pid);
        self.observer.ended(process, totals);
    }
}
