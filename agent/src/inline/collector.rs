//! Turns a family's records into entries of the run's stream.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use abi::event::{EVENT_FRAMES, STACK_SLOTS, Tag};
use foldhash::HashMap;
use probes::Shape;

use super::drain::Record;
use super::records::Malformed;
use super::values::{Names, Texts};
use crate::run::Run;
use crate::stream::Inlet;
use crate::{Batch, Elapsed, Entry, Happening, Pid, Process, ProcessKey, Program, StackId, Thread, ThreadId, Tid};

/// Enough to pay for a lock, and few enough to stay in the first cache.
const BATCH_ENTRIES: usize = 256;

pub struct Collector<'a> {
    run: &'a Run,
    inlet: Inlet<'a>,
    batch: Batch,
    /// That of the last entry, and the last that the clock was seen to show.
    time: Elapsed,
    clock: Elapsed,
    /// The arena's count of lost events, and how many of those have been told as a gap.
    lost: (&'a AtomicU64, u64),
    shapes: Vec<Arc<Shape>>,
    names: Names,
    rings: Vec<RingState>,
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
}

#[derive(Default)]
struct RingState {
    /// The serial number of the process and the number of the thread that last used it, and who that is.
    user: Option<((u32, u32), (ProcessKey, Tid))>,
    stacks: Vec<StackId>,
    texts: Texts,
}

impl<'a> Collector<'a> {
    pub fn new(run: &'a Run, lost: &'a AtomicU64) -> Self {
        let ((inlet, time), lost) = (run.outlet.inlet(), (lost, 0));
        let (batch, shapes, names, rings, processes) = Default::default();
        Self { run, inlet, batch, time, clock: time, lost, shapes, names, rings, processes }
    }

    #[inline]
    pub fn event(&mut self, record: &Record) -> Result<(), Malformed> {
        let (tag, values) = match *record.words {
            [tag, time, ref values @ ..] if Tag(tag).is(Tag::TIMED) => {
                self.advance(time);
                (Tag(tag), values)
            }
            [tag, ref values @ ..] => (Tag(tag), values),
            [] => return Err(Malformed),
        };
        let user = (record.process, record.head.thread);
        if tag.shape() as usize >= self.shapes.len() {
            self.shapes.extend(self.run.catalog.plan().shapes().from(self.shapes.len()));
        }
        let shape =
            self.shapes.get(tag.shape() as usize).filter(|it| it.meanings.len() == values.len()).ok_or(Malformed)?;
        let ring = ring_state(&mut self.rings, record.ring);
        let (process, tid) = match ring.user {
            Some((last, who)) if last == user => who,
            _ => {
                ring.user
                    .insert((
                        user,
                        *self.processes.get(&user.0).and_then(|it| it.threads.get(&user.1)).ok_or(Malformed)?,
                    ))
                    .1
            }
        };
        let first = self.batch.values.len() as u32;
        let layout = || Some(&*self.processes.get(&user.0)?.process.layout);
        self.names.add_values(&shape.meanings, values, &mut ring.texts, layout, &mut self.batch);
        let (stack, values) =
            (ring.stacks.get(tag.slot()).copied().unwrap_or(StackId::UNKNOWN), first..first + values.len() as u32);
        let what = Happening::Event { event: shape.event, process, tid, stack, values };
        self.batch.entries.push(Entry { time: self.time, what });
        if self.batch.entries.len() >= BATCH_ENTRIES {
            self.hand_in(self.time);
        }
        Ok(())
    }

    pub fn text(&mut self, record: &Record) -> Result<(), Malformed> {
        ring_state(&mut self.rings, record.ring).texts.add(record.words)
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

    pub fn process_started(&mut self, serial: u32, own_id: Pid, process: &Process, time: u64) {
        if !self.processes.contains_key(&serial) {
            let key = self.start(process.pid, process, time);
            self.processes.insert(serial, Known { key, own_id, process: process.clone(), threads: HashMap::default() });
        }
    }

    pub fn modules_changed(&mut self, serial: u32, process: &Process) {
        self.processes.entry(serial).and_modify(|known| known.process.layout = process.layout.clone());
        self.names.forget();
    }

    pub fn thread_started(&mut self, record: &Record, tid: Tid, pid: Pid, time: u64) {
        let Some(known) = self.processes.get(&record.process) else { return };
        let key = if pid == known.own_id { known.key } else { self.start(pid, &known.process.clone(), time) };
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

    /// Nothing says whose events were lost, nor where in the batch.
    fn add_gaps(&mut self) {
        let entries = &mut self.batch.entries;
        for key in self.processes.values().map(|known| known.key) {
            let first =
                entries.iter().position(|it| matches!(it.what, Happening::Event { process, .. } if process == key));
            let time = first.map_or(self.time, |first| entries[first].time);
            entries.insert(first.unwrap_or(entries.len()), Entry { time, what: Happening::Gap(key) });
        }
    }

    fn start(&mut self, pid: Pid, process: &Process, time: u64) -> ProcessKey {
        let key = self.inlet.outlet.new_key();
        self.advance(time);
        self.add(Happening::Started(key, Box::new(Program { pid, path: process.program.clone() })));
        key
    }

    fn end(&mut self, key: ProcessKey) {
        for ring in self.rings.iter_mut().filter(|ring| ring.user.is_some_and(|(_, (user, _))| user == key)) {
            ring.user = None;
        }
        self.add(Happening::Ended(key));
    }

    fn add(&mut self, what: Happening) {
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

#[inline]
fn ring_state(rings: &mut Vec<RingState>, index: usize) -> &mut RingState {
    if index >= rings.len() {
        rings.resize_with(index + 1, RingState::default);
    }
    &mut rings[index]
}
