//! Turns records into entries of the run's stream.

use std::iter::once_with;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use abi::event::{EVENT_FRAMES, STACK_SLOTS, Tag};
use abi::record::Head;
use foldhash::HashMap;
use probes::{EventId, Meaning, Shape};

use super::Record;
use super::records::{Malformed, holdings};
use super::values::{self, Names, Plain, Texts};
use crate::run::Run;
use crate::stream::Inlet;
use crate::{
    Batch, Elapsed, Entry, Event, Happening, Holding, Pid, Process, ProcessKey, Program, SharedLayout, StackId, Thread,
    ThreadId, Threading, Tid, procfs,
};

/// Enough to pay for a lock, and few enough to stay in the first cache.
const BATCH_ENTRIES: usize = 256;
/// No thread has this number.
const NOBODY: u64 = u64::MAX;

pub struct Collector<'a> {
    run: &'a Run,
    inlet: Inlet<'a>,
    pub(super) batch: Batch,
    /// That of the last entry, and the last that the clock was seen to show.
    pub(super) time: Elapsed,
    clock: Elapsed,
    /// The arena's count of lost events, and how many of those have been told as a gap.
    lost: (&'a AtomicU64, u64),
    shapes: Vec<Arc<Shape>>,
    plain: Vec<Plain>,
    names: Names,
    looks_for_races: bool,
    pub(super) rings: Vec<RingState>,
    /// By serial number.
    processes: HashMap<u32, Known>,
}

struct Known {
    key: ProcessKey,
    /// The pid that it knows itself by.
    own_id: Pid,
    process: Process,
    /// By their numbers. A child of `vfork` is among them, with a key of its own.
    threads: HashMap<u32, (ProcessKey, Tid)>,
    /// The numbers of those that its latest events brought with them.
    stacks: HashMap<Box<[u64]>, StackId>,
}

pub(super) struct RingState {
    /// The serial number of the process above the number of the thread that last used it, and who that is.
    user: u64,
    pub identity: (ProcessKey, Tid),
    stacks: Vec<StackId>,
    texts: Texts,
    /// The holds that have come for its next event, and the thread that has them.
    holds: Vec<Holding>,
    holder: Option<ThreadId>,
    /// Its held events that have yet to happen, each by itself.
    pub kept: Vec<Batch>,
}

impl<'a> Collector<'a> {
    pub fn new(run: &'a Run, lost: &'a AtomicU64) -> Self {
        let ((inlet, time), lost) = (run.outlet.inlet(), (lost, 0));
        let (batch, shapes, plain, names, rings, processes) = Default::default();
        let looks_for_races = run.catalog.plan().looks_for_races();
        Self { run, inlet, batch, time, clock: time, lost, shapes, plain, names, looks_for_races, rings, processes }
    }

    /// Takes an event, and those of its thread that follow it.
    pub fn events<'r>(&mut self, first: Record<'r>, run: &mut super::Run<'r>) -> Result<(), Malformed> {
        self.identify(&first)?;
        let (head, mut next) = (first.head, Some(first.words));
        while let Some(words) = self.plain_events(next, head, run) {
            self.any_event(words, run.ring, run.process)?;
            self.note_lock(words, run.process);
            next = run.next_if(|word| head.sibling(word)).map(|record| record.words);
        }
        self.hand_in_if_full();
        Ok(())
    }

    /// Takes an event that brings its stack with it.
    pub fn event_at(&mut self, record: &Record, frames: &[u64]) -> Result<(), Malformed> {
        self.identify(record)?;
        self.any_event(record.words, record.ring, record.process)?;
        if let (false, Some(Entry { what: Happening::Event { stack, .. }, .. })) =
            (frames.is_empty(), self.batch.entries.last_mut())
        {
            let known = self.processes.get_mut(&record.process).ok_or(Malformed)?;
            *stack = known.stacks.get(frames).copied().unwrap_or_else(|| {
                if known.stacks.len() >= STACK_SLOTS {
                    known.stacks.clear();
                }
                *known
                    .stacks
                    .entry(frames.into())
                    .or_insert(self.inlet.outlet.stacks.number(&known.process.layout, frames))
            });
        }
        self.note_lock(record.words, record.process);
        self.hand_in_if_full();
        Ok(())
    }

    /// If the event that has just been taken from these words ends a wait or hold, adds its lock to its stack.
    #[inline]
    fn note_lock(&mut self, words: &[u64], serial: u32) {
        let (lock, taken_at) = match (&self.shapes[Tag(words[0]).shape() as usize].meanings[..], words) {
            ([.., Meaning::Lock], &[.., lock]) => (lock, None),
            ([.., Meaning::TakenAt], &[.., lock, caller]) => (lock, Some(caller.wrapping_sub(1))),
            _ => return,
        };
        if let (Some(known), Some(Entry { what: Happening::Event { stack, .. }, .. })) =
            (self.processes.get(&serial), self.batch.entries.last_mut())
        {
            *stack = self.inlet.outlet.stacks.with_lock(*stack, &known.process.layout, lock, taken_at);
        }
    }

    #[inline(always)]
    pub(super) fn hand_in_if_full(&mut self) {
        if self.batch.entries.len() >= BATCH_ENTRIES {
            self.hand_in(self.time);
        }
    }

    /// The hot path: events that have only whole numbers, and no time or holds. Returns the words of the first other one.
    #[inline(never)]
    fn plain_events<'r>(
        &mut self,
        mut next: Option<&'r [u64]>,
        head: Head,
        run: &mut super::Run<'r>,
    ) -> Option<&'r [u64]> {
        let (time, plain, Batch { entries, values, .. }) = (self.time, &self.plain[..], &mut self.batch);
        let RingState { identity: (process, tid), ref stacks, .. } = self.rings[run.ring];
        let (stacks, mut rest) = (&stacks[..], run.clone());
        while let Some([tag, words @ ..]) = next
            && let Some(&Plain { event, count, signed }) = plain.get(Tag(*tag).shape() as usize)
            && count as usize == words.len()
            && !Tag(*tag).is(Tag::TIMED | Tag::WITH_HOLDS)
        {
            // What is built goes straight to its place, since reading it back at once would stall.
            let first = values.len() as u32;
            for (index, &word) in words.iter().enumerate() {
                values.extend(once_with(|| values::whole(word, signed >> (index % 32) & 1 != 0)));
            }
            let (stack, values) =
                (stacks.get(Tag(*tag).slot()).copied().unwrap_or(StackId::UNKNOWN), first..first + count);
            entries.extend(once_with(|| Entry { time, what: Happening::Event { event, process, tid, stack, values } }));
            next = rest.next_if(|word| head.sibling(word)).map(|record| record.words);
        }
        *run = rest;
        next
    }

    pub(super) fn any_event(&mut self, words: &[u64], ring: usize, serial: u32) -> Result<(), Malformed> {
        let (tag, words) = match *words {
            [tag, time, ref words @ ..] if Tag(tag).is(Tag::TIMED) => {
                self.advance(time);
                (Tag(tag), words)
            }
            [tag, ref words @ ..] => (Tag(tag), words),
            [] => return Err(Malformed),
        };
        if tag.shape() as usize >= self.shapes.len() {
            self.shapes.extend(self.run.catalog.plan().shapes().from(self.shapes.len()));
            self.plain.extend(self.shapes[self.plain.len()..].iter().map(|shape| Plain::of(shape)));
        }
        let shape =
            self.shapes.get(tag.shape() as usize).filter(|it| it.meanings.len() == words.len()).ok_or(Malformed)?;
        let (ring, batch) = (&mut self.rings[ring], &mut self.batch);
        let (first, layout) = (batch.values.len() as u32, || Some(&*self.processes.get(&serial)?.process.layout));
        self.names.add_values(&shape.meanings, words, &mut ring.texts, &layout, batch);
        let (stack, (process, tid)) = (ring.stacks.get(tag.slot()).copied().unwrap_or(StackId::UNKNOWN), ring.identity);
        let (time, event, values) = (self.time, shape.event, first..batch.values.len() as u32);
        if let Some(thread) = ring.holder.take_if(|_| tag.is(Tag::WITH_HOLDS)) {
            let holds = batch.keep_holds(ring.holds.drain(..));
            batch.entries.push(Entry { time, what: Happening::Holding { event, process, thread, holds } });
        }
        batch
            .entries
            .extend(once_with(|| Entry { time, what: Happening::Event { event, process, tid, stack, values } }));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn identify(&mut self, &Record { ring, process, head, .. }: &Record) -> Result<(), Malformed> {
        let user = u64::from(process) << 32 | u64::from(head.thread);
        if self.rings.get(ring).is_some_and(|ring| ring.user == user) {
            return Ok(());
        }
        let identity = self.processes.get(&process).and_then(|known| known.threads.get(&head.thread));
        let ring = ring_state(&mut self.rings, ring);
        (ring.user, ring.identity) = (user, *identity.ok_or(Malformed)?);
        Ok(())
    }

    pub fn text(&mut self, record: &Record) -> Result<(), Malformed> {
        ring_state(&mut self.rings, record.ring).texts.add(record.words)
    }

    pub fn holds(&mut self, record: &Record) {
        let ring = ring_state(&mut self.rings, record.ring);
        ring.holder = Some(ThreadId(record.head.thread));
        ring.holds.clear();
        ring.holds.extend(holdings(record.words, self.run.catalog.plan().lock_kinds()));
    }

    /// Passes on what orders the threads of a process, if races need that.
    pub fn threading(&mut self, serial: u32, thread: ThreadId, event: Event<'_>) {
        if self.looks_for_races
            && let Some((known, threading)) = self.processes.get(&serial).zip(Threading::of(event))
        {
            self.add(Happening::Threading(known.key, thread, threading));
        }
    }

    fn add_layout(&mut self, key: ProcessKey, process: &Process) {
        if self.looks_for_races {
            self.add(Happening::Layout(key, SharedLayout(process.layout.clone())));
        }
    }

    pub fn stack(&mut self, record: &Record) -> Result<(), Malformed> {
        let is_sound = |(slot, frames): &(&u64, &[u64])| **slot < STACK_SLOTS as u64 && frames.len() <= EVENT_FRAMES;
        let (&slot, frames) = record.words.split_first().filter(is_sound).ok_or(Malformed)?;
        let layout = &self.processes.get(&record.process).ok_or(Malformed)?.process.layout;
        let stacks = &mut ring_state(&mut self.rings, record.ring).stacks;
        stacks.resize(STACK_SLOTS, StackId::UNKNOWN);
        stacks[slot as usize] = self.inlet.outlet.stacks.number(layout, frames);
        Ok(())
    }

    /// One that is passed over stays unknown, and so has no place in the stream.
    pub fn process_started(&mut self, record: &Record, own_id: Pid, process: &Process, is_copy: bool, time: u64) {
        if !process.invocation.is_passed_over && !self.processes.contains_key(&record.process) {
            let key = self.start(record, process.pid, process, is_copy, time);
            let known = Known {
                key,
                own_id,
                process: process.clone(),
                threads: HashMap::default(),
                stacks: HashMap::default(),
            };
            self.processes.insert(record.process, known);
        }
    }

    pub fn modules_changed(&mut self, serial: u32, process: &Process, sites: Box<[EventId]>) {
        self.names.forget();
        let Some(known) = self.processes.get_mut(&serial) else { return };
        known.process.layout = process.layout.clone();
        known.stacks.clear();
        let key = known.key;
        self.add(Happening::Sites(key, sites));
        self.add_layout(key, process);
    }

    pub fn thread_started(&mut self, record: &Record, tid: Tid, pid: Pid, time: u64) {
        let Some(known) = self.processes.get(&record.process) else { return };
        let key =
            if pid == known.own_id { known.key } else { self.start(record, pid, &known.process.clone(), true, time) };
        self.processes
            .entry(record.process)
            .and_modify(|known| _ = known.threads.insert(record.head.thread, (key, tid)));
    }

    pub fn thread_named(&mut self, record: &Record, name: &[u8]) {
        if let Some(&(key, tid)) =
            self.processes.get(&record.process).and_then(|it| it.threads.get(&record.head.thread))
        {
            let (id, name) = (ThreadId(record.head.thread), String::from_utf8_lossy(name).into());
            self.add(Happening::Thread(key, Box::new(Thread { tid, id, name })));
        }
    }

    pub fn thread_ended(&mut self, record: &Record) {
        let Some(known) = self.processes.get_mut(&record.process) else { return };
        match known.threads.remove(&record.head.thread) {
            Some((key, tid)) if key == known.key => self.add(Happening::ThreadEnded(key, tid)),
            Some((key, _)) => self.end(key),
            None => {}
        }
    }

    /// The processes that have not `ended` go on unwatched, and may yet do what they owe.
    pub fn run_ended(&mut self, ended: &[u32]) {
        let mut outliving = Vec::new();
        for (serial, known) in &self.processes {
            outliving.extend((!ended.contains(serial)).then_some(known.key));
            let borrowers = known.threads.values().filter(|&&(key, _)| key != known.key);
            outliving.extend(borrowers.filter(|(_, tid)| procfs::is_running(Pid(tid.0))).map(|&(key, _)| key));
        }
        outliving.into_iter().for_each(|key| self.add(Happening::Gap(key)));
    }

    /// Some events of a process are missing here.
    pub fn gap_in(&mut self, serial: u32) {
        self.processes.get(&serial).map(|known| known.key).into_iter().for_each(|key| self.add(Happening::Gap(key)));
    }

    /// Some events of a process go unseen from here on.
    pub fn lose_process(&mut self, serial: u32) {
        self.processes.get(&serial).map(|known| known.key).into_iter().for_each(|key| self.add(Happening::Lost(key)));
    }

    /// Likewise for that of the record's thread, which may be a child of `vfork`.
    pub fn lose_thread(&mut self, record: &Record) {
        self.key_of(record).into_iter().for_each(|key| self.add(Happening::Lost(key)));
    }

    pub(super) fn key_of(&self, record: &Record) -> Option<ProcessKey> {
        let known = self.processes.get(&record.process)?;
        Some(known.threads.get(&record.head.thread).map_or(known.key, |&(key, _)| key))
    }

    /// Has other families hand in their events, if some of this one's wait for those.
    pub fn hurry_others(&self) {
        if self.inlet.is_waiting() {
            self.run.hurry();
        }
    }

    pub fn process_ended(&mut self, serial: u32) {
        let Some(Known { key, threads, .. }) = self.processes.remove(&serial) else { return };
        threads.into_values().filter(|&(own, _)| own != key).for_each(|(borrower, _)| self.end(borrower));
        self.end(key);
        self.hand_in(self.time);
    }

    /// All that happened before `until` has been collected.
    pub fn hand_in(&mut self, until: Elapsed) {
        self.time = self.time.max(until);
        let lost = self.lost.0.load(Relaxed);
        if std::mem::replace(&mut self.lost.1, lost) != lost {
            self.add_gaps();
        }
        self.inlet.hand_in(&mut self.batch, self.time, || self.run.hurry());
    }

    /// Some events were dropped after all that have been collected.
    pub fn gap(&mut self, events: u64) {
        let share = |place: u64| events.saturating_add(place) / self.processes.len() as u64;
        let gaps = (0..).zip(self.processes.values()).map(|(place, known)| Happening::Dropped(known.key, share(place)));
        let gaps = gaps.map(|what| Entry { time: self.time, what });
        self.batch.entries.extend(gaps);
    }

    /// Nothing says whose events were lost, nor where in the batch.
    fn add_gaps(&mut self) {
        let entries = &mut self.batch.entries;
        for key in self.processes.values().map(|known| known.key) {
            let is_event = |what: &Happening| {
                matches!(what, Happening::Event { .. } | Happening::Holding { .. } | Happening::Held { .. })
            };
            let first = entries.iter().position(|it| is_event(&it.what) && it.what.process() == Some(key));
            let time = first.map_or(self.time, |first| entries[first].time);
            entries.insert(first.unwrap_or(entries.len()), Entry { time, what: Happening::Lost(key) });
        }
    }

    /// The record is from the first thread.
    fn start(&mut self, record: &Record, pid: Pid, process: &Process, is_copy: bool, time: u64) -> ProcessKey {
        let key = self.inlet.outlet.new_key();
        self.advance(time);
        let first_thread = ThreadId(record.head.thread);
        let program = Program {
            pid,
            path: process.program.clone(),
            invocation: process.invocation.clone(),
            is_copy,
            was_running: process.was_running,
            first_thread,
        };
        self.add(Happening::Started(key, Box::new(program)));
        self.add_layout(key, process);
        key
    }

    fn end(&mut self, key: ProcessKey) {
        self.rings.iter_mut().filter(|ring| ring.identity.0 == key).for_each(|ring| ring.user = NOBODY);
        self.add(Happening::Ended(key));
    }

    pub(super) fn add(&mut self, what: Happening) {
        self.batch.entries.push(Entry { time: self.time, what });
    }

    /// A thread may be held up between reading the clock and sending, and the program may lie.
    fn advance(&mut self, time: u64) {
        if time > self.clock.0 {
            self.clock = self.inlet.outlet.now();
        }
        self.time = self.time.max(self.clock.min(Elapsed(time)));
    }
}

fn ring_state(rings: &mut Vec<RingState>, index: usize) -> &mut RingState {
    if index >= rings.len() {
        rings.resize_with(index + 1, || RingState {
            user: NOBODY,
            identity: (ProcessKey(0), Tid(0)),
            stacks: Vec::new(),
            texts: Texts::default(),
            holds: Vec::new(),
            holder: None,
            kept: Vec::new(),
        });
    }
    &mut rings[index]
}
