//! Tells an observer what a recording has. Anything may be in the file, so all of it is checked.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use agent::{
    Batch, Elapsed, Happening, Observer, Pid, Process, ProcessKey, ProcessObserver, Program, Thread, ThreadId, Tid,
    Totals,
};
use foldhash::HashSet;
use language::spec::Spec;
use serde::Deserialize;

use super::fit::Fit;
use super::frames::FrameReader;
use super::items::{self, Bytes, Entry, Header, Item, Step, Value};
use super::modules::Modules;
use super::{Damage, Unreadable};
use crate::coverage::{News, Unprobed};
use crate::failure::Failure;
use crate::locks::Asides;
use crate::observer::{RunObserver, Watch};
use crate::report::Caveat;

/// No real run has more at once.
const MOST_PROCESSES: usize = 1 << 16;
const MOST_BATCHED: usize = 1024;

/// A recording that has been read as far as its header.
pub struct Replay<R> {
    frames: FrameReader<R>,
    header: Header,
}

struct Player<'a> {
    observer: &'a RunObserver,
    fit: &'a Fit,
    modules: Modules,
    /// Entries that the observer has yet to hear.
    batch: Batch,
    time: u64,
    /// Those of the stream that have started and not ended.
    running: HashSet<u32>,
    processes: BTreeMap<u32, (Process, Watch)>,
}

impl<R: Read> Replay<R> {
    pub fn open(file: R) -> Result<Self, Unreadable> {
        let mut frames = FrameReader::new(file)?;
        let first = frames.next()?.ok_or(Unreadable::Empty)?;
        let header = take(&mut &first[..]).map_err(|cause| frames.damaged(cause))?;
        Ok(Self { frames, header })
    }

    /// Drops the spec's `lock` blocks that were not recorded.
    pub fn fit(&self, spec: &mut Spec, optional_specs: &BTreeSet<String>) -> Result<Fit, Failure> {
        Fit::new(&self.header, spec, optional_specs)
    }

    /// Returns whether the recording was complete.
    pub fn play(mut self, fit: &Fit, observer: &RunObserver) -> Result<bool, Unreadable> {
        observer.lose_sight_of(&fit.missing);
        fit.caveat.iter().for_each(|caveat| observer.hear(News::LockCaveat(caveat.clone())));
        let (modules, batch, running, processes) = Default::default();
        let mut player = Player { observer, fit, modules, batch, time: 0, running, processes };
        let mut is_complete = false;
        while let Some(frame) = self.frames.next()? {
            let played = if is_complete { Err("something follows the end") } else { player.frame(&frame) };
            player.deliver();
            is_complete = played.map_err(|cause| self.frames.damaged(cause))?;
        }
        for (process, mut watch) in player.processes.into_values() {
            watch.expect(Asides::default());
            Box::new(watch).ended(&process, Totals::default());
        }
        Ok(is_complete)
    }
}

#[inline(always)]
fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Damage> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| "it has something that is no item")?;
    *bytes = rest;
    Ok(value)
}

fn path(bytes: &Bytes) -> Result<std::path::PathBuf, Damage> {
    bytes.path().ok_or("it has a path that is too long")
}

impl Player<'_> {
    /// Returns whether it has the end.
    fn frame(&mut self, mut bytes: &[u8]) -> Result<bool, Damage> {
        let mut values = Vec::new();
        while !bytes.is_empty() {
            let news = match take(&mut bytes)? {
                Item::Entry(delay, entry) => {
                    self.time = self.time.saturating_add(delay).min(i64::MAX as u64);
                    self.entry(entry, &mut bytes, &mut values)?;
                    continue;
                }
                Item::Process(number, step) => {
                    self.step(number, step)?;
                    continue;
                }
                Item::Module(file, identity) => self.modules.add(&path(&file)?, &identity)?.map(News::Remark),
                Item::Stack(frames) => self.modules.add_stack(&frames).map(|()| None)?,
                Item::Probed { module, functions, events } => {
                    let (module, events) = (self.modules.get(module)?, self.fit.known(&events));
                    Some(News::Probed { module, functions: functions.min(u32::MAX.into()) as usize, events })
                }
                Item::Unprobed { module, function, reason, cure, events } => {
                    let (unprobed, events) =
                        (Unprobed { module: path(&module)?, function, reason, cure }, self.fit.known(&events));
                    (!events.is_empty()).then_some(News::Unprobed(unprobed, events))
                }
                Item::LockCaveat(message, help) => {
                    self.fit.kinds.iter().any(Option::is_some).then_some(News::LockCaveat(Caveat { message, help }))
                }
                Item::Caveat(message, help) => Some(News::Caveat(Caveat { message, help })),
                Item::Remark(message, help) => Some(News::Remark(Caveat { message, help })),
                Item::End => return Ok(true),
            };
            if let Some(news) = news {
                self.deliver();
                self.observer.hear(news);
            }
        }
        Ok(false)
    }

    fn deliver(&mut self) {
        if !self.batch.entries.is_empty() {
            self.observer.events(&self.batch, &self.modules.stacks);
        }
        self.batch.entries.clear();
        self.batch.values.clear();
        self.batch.text.clear();
    }

    #[inline]
    fn entry<'f>(&mut self, entry: Entry, bytes: &mut &'f [u8], values: &mut Vec<Value<'f>>) -> Result<(), Damage> {
        let key = |process| {
            self.running
                .contains(&process)
                .then_some(ProcessKey(process))
                .ok_or("it names a process that is not running")
        };
        let what = match entry {
            Entry::Event { event, process, tid, stack } => {
                let recorded = self.fit.events.get(event as usize).ok_or("it names an event that it lacks")?;
                values.clear();
                for _ in 0..recorded.parameters {
                    values.push(take(bytes)?);
                }
                let Some((event, places)) = &recorded.target else { return Ok(()) };
                let (process, stack, start) =
                    (key(process)?, self.modules.stack(stack)?, self.batch.values.len() as u32);
                places.iter().for_each(|&place| push_value(&mut self.batch, values[place]));
                Happening::Event {
                    event: *event,
                    process,
                    tid: Tid(tid),
                    stack,
                    values: start..self.batch.values.len() as u32,
                }
            }
            Entry::Started { process, pid, program } => {
                if self.running.len() == MOST_PROCESSES || !self.running.insert(process) {
                    return Err("it starts a process twice, or too many at once");
                }
                Happening::Started(ProcessKey(process), Box::new(Program { pid: Pid(pid), path: path(&program)? }))
            }
            Entry::Ended { process } => {
                let key = key(process)?;
                self.running.remove(&process);
                Happening::Ended(key)
            }
            Entry::Thread { process, tid, id, name } => {
                Happening::Thread(key(process)?, Box::new(Thread { tid: Tid(tid), id: ThreadId(id), name }))
            }
            Entry::ThreadEnded { process, tid } => Happening::ThreadEnded(ProcessKey(process), Tid(tid)),
            Entry::Gap { process } => Happening::Gap(ProcessKey(process)),
            Entry::Tick => Happening::Tick,
        };
        self.batch.entries.push(agent::Entry { time: Elapsed(self.time), what });
        if self.batch.entries.len() == MOST_BATCHED {
            self.deliver();
        }
        Ok(())
    }

    fn step(&mut self, number: u32, step: Step) -> Result<(), Damage> {
        self.deliver();
        if let Step::Started { pid, program, layout } = &step {
            let process = Process { pid: Pid(*pid), program: path(program)?, layout: self.modules.layout(layout)? };
            let watch = Watch::new(self.observer, &process);
            let is_new =
                self.processes.len() < MOST_PROCESSES && self.processes.insert(number, (process, watch)).is_none();
            return if is_new { Ok(()) } else { Err("it starts a process twice, or too many at once") };
        }
        let (process, watch) = self.processes.get_mut(&number).ok_or("it names a process that is not running")?;
        match step {
            Step::Started { .. } => {}
            Step::Layout(layout) => process.layout = self.modules.layout(&layout)?,
            Step::Event(thread, event, asides) => {
                watch.expect(restored(asides));
                if let Some(event) = event.restore(&self.fit.kinds, &mut Vec::new()) {
                    watch.event(process, ThreadId(thread), event);
                }
            }
            Step::CaughtUp(asides) => {
                watch.expect(restored(asides));
                watch.caught_up(process);
            }
            Step::Ended { acquisitions, lost, asides } => {
                watch.expect(restored(asides));
                if let Some((process, watch)) = self.processes.remove(&number) {
                    Box::new(watch).ended(&process, Totals { acquisitions, lost });
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn push_value(batch: &mut Batch, value: Value<'_>) {
    batch.values.push(match value {
        Value::Null => agent::Value::Null,
        Value::Bool(truth) => agent::Value::Bool(truth),
        Value::Signed(number) => agent::Value::Signed(number),
        Value::Unsigned(number) => agent::Value::Unsigned(number),
        Value::Float(number) => agent::Value::Float(number),
        Value::Text(text) => {
            batch.text.push_str(text);
            agent::Value::Text((batch.text.len() - text.len()) as u32..batch.text.len() as u32)
        }
    });
}

fn restored((has_searched, names): items::Asides) -> Asides {
    Asides { has_searched, names: names.into_iter().map(|(thread, name)| (ThreadId(thread), name)).collect() }
}
