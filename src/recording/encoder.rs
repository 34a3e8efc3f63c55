//! Turns what the observer has heard into items, and writes them.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use agent::{Batch, CodeAddress, Happening, Invocation, Layout, Pid, Process, Program};
use foldhash::HashMap;
use language::spec::EventId;
use symbols::Module;

use super::frames::FrameWriter;
use super::items::{Bytes, Entry, Header, Identity, Item, Loaded, Step, Value};
use super::modules::identity;
use crate::budget::Shed;
use crate::coverage::{News, Unprobed};
use crate::report::{Caveat, Probed};

/// Nothing waits longer than this to be written.
const PATIENCE: Duration = Duration::from_millis(50);

pub enum Message {
    News(News),
    /// With the stacks that it is the first to have.
    Batch(Batch, Vec<Vec<CodeAddress>>),
    Started(u32, Process),
    Layout(u32, Arc<Layout>),
    Step(u32, Step),
    End,
}

struct Encoder<W> {
    frames: FrameWriter<W>,
    modules: HashMap<(Bytes, Identity), u32>,
    /// That of the last entry.
    time: u64,
}

pub fn write(file: impl Write, header: &Header, messages: Receiver<Message>) -> io::Result<()> {
    let mut encoder = Encoder { frames: FrameWriter::new(file)?, modules: HashMap::default(), time: 0 };
    encoder.frames.add(header);
    let mut due = Instant::now();
    loop {
        if Instant::now() >= due {
            encoder.frames.flush()?;
            due = Instant::now() + PATIENCE;
        }
        match messages.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Message::News(news)) => encoder.news(news)?,
            Ok(Message::Batch(batch, stacks)) => encoder.batch(&batch, &stacks)?,
            Ok(Message::Started(number, Process { pid: Pid(pid), program, invocation, layout, was_running })) => {
                encoder.invocation(&invocation)?;
                let (program, layout) = (program.as_path().into(), encoder.layout(&layout));
                let step = match was_running {
                    true => Step::Attached { pid, program, layout },
                    false => Step::Started { pid, program, layout },
                };
                encoder.item(&Item::Process(number, step))?;
            }
            Ok(Message::Layout(number, layout)) => {
                let layout = encoder.layout(&layout);
                encoder.item(&Item::Process(number, Step::Layout(layout)))?;
            }
            Ok(Message::Step(number, step)) => encoder.item(&Item::Process(number, step))?,
            Ok(Message::End) => return encoder.item(&Item::End).and_then(|()| encoder.frames.flush()),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

impl<W: Write> Encoder<W> {
    #[inline]
    fn item(&mut self, item: &Item) -> io::Result<()> {
        self.frames.allow_break()?;
        self.frames.add(item);
        Ok(())
    }

    fn module(&mut self, module: &Module) -> u32 {
        let next = self.modules.len() as u32 + 1;
        *self.modules.entry((module.path().into(), identity(module))).or_insert_with_key(|(path, identity)| {
            self.frames.add(&Item::Module(path.clone(), identity.clone()));
            next
        })
    }

    fn invocation(&mut self, &Invocation { ref command, is_first, is_passed_over }: &Invocation) -> io::Result<()> {
        self.item(&Item::Invocation { command: command.to_string(), is_first, is_passed_over })
    }

    fn layout(&mut self, layout: &Layout) -> Vec<Loaded> {
        layout.modules.iter().map(|it| (self.module(&it.module), it.bias, it.range.start, it.range.end)).collect()
    }

    fn news(&mut self, news: News) -> io::Result<()> {
        let item = match news {
            News::Probed { module, probed: Probed { functions, variables, system_calls }, events } => Item::Probed {
                module: self.module(&module),
                functions,
                variables,
                system_calls,
                events: numbers(&events),
            },
            News::Unprobed(Unprobed { module, function, reason, cure }, events) => {
                Item::Unprobed { module: module.as_path().into(), function, reason, cure, events: numbers(&events) }
            }
            News::LockCaveat(Caveat { message, help }) => Item::LockCaveat(message, help),
            News::Caveat(Caveat { message, help }) => Item::Caveat(message, help),
            News::Remark(Caveat { message, help }) => Item::Remark(message, help),
            News::Profiled(least) => Item::Profiled(least.as_nanos() as u64),
            News::Shed(Shed { events, locks, share, budget }) => {
                Item::Shed { events: numbers(&events), locks, share, budget }
            }
        };
        self.item(&item)
    }

    fn batch(&mut self, batch: &Batch, new_stacks: &[Vec<CodeAddress>]) -> io::Result<()> {
        for stack in new_stacks {
            let frames = stack.iter().map(|code| (code.module.as_ref().map_or(0, |it| self.module(it)), code.address));
            let item = Item::Stack(frames.collect());
            self.item(&item)?;
        }
        // How many of the next entries were refused.
        let mut refused = 0;
        for agent::Entry { time, what } in &batch.entries {
            let is_refused = refused > 0;
            refused -= u32::from(is_refused);
            if let Happening::Held { entries, thread: Some(thread), .. } = what {
                refused = if thread.is_refused() { *entries } else { 0 };
            }
            if let Happening::Started(_, program) = what {
                self.invocation(&program.invocation)?;
            }
            let Some(entry) = entry(what, is_refused, batch, |layout| self.layout(layout)) else { continue };
            let delay = time.0.saturating_sub(self.time);
            self.time += delay;
            self.item(&Item::Entry(delay, entry))?;
            if let Happening::Event { values, .. } = what {
                let values = &batch.values[values.start as usize..values.end as usize];
                values.iter().for_each(|own| self.frames.add(&value(own, &batch.text)));
            }
        }
        Ok(())
    }
}

fn numbers(events: &[EventId]) -> Vec<u32> {
    events.iter().map(|event| event.0 as u32).collect()
}

#[inline]
fn entry(
    what: &Happening,
    is_refused: bool,
    batch: &Batch,
    stored: impl FnOnce(&Layout) -> Vec<Loaded>,
) -> Option<Entry> {
    Some(match *what {
        Happening::Event { event, process, tid, stack, .. } if is_refused => {
            Entry::Refused { event: event.0 as u32, process: process.0, tid: tid.0, stack: stack.0 }
        }
        _ if is_refused => return None,
        Happening::Held { .. } | Happening::Reachable(..) => return None,
        Happening::Event { event, process, tid, stack, .. } => {
            Entry::Event { event: event.0 as u32, process: process.0, tid: tid.0, stack: stack.0 }
        }
        Happening::Started(key, ref program) => {
            let Program { pid: Pid(pid), ref path, is_copy, was_running, first_thread, .. } = **program;
            let (process, program, first_thread) = (key.0, path.as_path().into(), first_thread.0);
            match was_running {
                true => Entry::Attached { process, pid, program, is_copy, first_thread },
                false => Entry::Started { process, pid, program, is_copy, first_thread },
            }
        }
        Happening::Sites(key, ref events) => Entry::Sites { process: key.0, events: numbers(events) },
        Happening::Ended(key) => Entry::Ended { process: key.0 },
        Happening::Thread(key, ref thread) => {
            Entry::Thread { process: key.0, tid: thread.tid.0, id: thread.id.0, name: thread.name.clone() }
        }
        Happening::ThreadEnded(key, tid) => Entry::ThreadEnded { process: key.0, tid: tid.0 },
        Happening::Gap(key) => Entry::Gap { process: key.0 },
        Happening::Dropped(key, events) => Entry::Dropped { process: key.0, events },
        Happening::Lost(key) => Entry::Lost { process: key.0 },
        Happening::Tick => Entry::Tick,
        Happening::Holding { event, process, thread, ref holds } => {
            let holds = batch.holds[holds.start as usize..holds.end as usize].iter().map(Into::into).collect();
            Entry::Holding { event: event.0 as u32, process: process.0, thread: thread.0, holds }
        }
        Happening::Threading(key, thread, threading) => {
            Entry::Threading { process: key.0, thread: thread.0, threading: threading.into() }
        }
        Happening::Layout(key, ref layout) => Entry::Layout { process: key.0, layout: stored(&layout.0) },
    })
}

#[inline]
fn value<'a>(value: &agent::Value, text: &'a str) -> Value<'a> {
    match *value {
        agent::Value::Null => Value::Null,
        agent::Value::Bool(truth) => Value::Bool(truth),
        agent::Value::Signed(number) => Value::Signed(number),
        agent::Value::Unsigned(number) => Value::Unsigned(number),
        agent::Value::Float(number) => Value::Float(number),
        agent::Value::Text(ref range) => Value::Text(&text[range.start as usize..range.end as usize]),
    }
}
