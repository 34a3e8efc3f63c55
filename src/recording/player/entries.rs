//! Turns recorded entries back into batches.

use agent::{Batch, Elapsed, Happening, Pid, ProcessKey, Program, SharedLayout, Thread, ThreadId, Tid};

use super::{MOST_PROCESSES, Player};
use crate::recording::Damage;
use crate::recording::frames::take;
use crate::recording::items::{Entry, Value};

const MOST_BATCHED: usize = 1024;

impl Player<'_> {
    /// Takes the values of an event from `bytes`. `values` is only room for them.
    #[inline]
    pub(super) fn entry<'f>(
        &mut self,
        entry: Entry,
        bytes: &mut &'f [u8],
        values: &mut Vec<Value<'f>>,
    ) -> Result<(), Damage> {
        let key = |process| {
            self.running
                .contains(&process)
                .then_some(ProcessKey(process))
                .ok_or("it names a process that is not running")
        };
        let what = match entry {
            Entry::Event { event, process, tid, stack } | Entry::Refused { event, process, tid, stack } => {
                let recorded = self.fit.events.get(event as usize).ok_or("it names an event that it lacks")?;
                if let Entry::Refused { .. } = entry {
                    self.refusals.add_at(Tid(tid), self.time);
                }
                values.clear();
                for _ in 0..recorded.parameters {
                    values.push(take(bytes)?);
                }
                let Some((event, places)) = &recorded.target else { return Ok(()) };
                let (process, stack, start) =
                    (key(process)?, self.modules.stack(stack)?, self.batch.values.len() as u32);
                places.iter().for_each(|&place| push_value(&mut self.batch, values[place]));
                if let Entry::Refused { .. } = entry {
                    let what = Happening::Held { process, entries: 1, thread: None };
                    self.batch.entries.push(agent::Entry { time: Elapsed(self.time), what });
                }
                Happening::Event {
                    event: *event,
                    process,
                    tid: Tid(tid),
                    stack,
                    values: start..self.batch.values.len() as u32,
                }
            }
            Entry::Started { process, pid, ref program, is_copy, first_thread }
            | Entry::Attached { process, pid, ref program, is_copy, first_thread } => {
                if self.running.len() == MOST_PROCESSES || !self.running.insert(process) {
                    return Err("it starts a process twice, or too many at once");
                }
                let (path, was_running) = (program.path()?, matches!(entry, Entry::Attached { .. }));
                let invocation = std::mem::take(&mut self.invocation);
                let program = Program {
                    pid: Pid(pid),
                    path,
                    invocation,
                    is_copy,
                    was_running,
                    first_thread: ThreadId(first_thread),
                };
                Happening::Started(ProcessKey(process), Box::new(program))
            }
            Entry::Sites { process, events } => Happening::Sites(key(process)?, self.fit.known(&events).into()),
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
            Entry::Dropped { process, events } => Happening::Dropped(ProcessKey(process), events),
            Entry::Lost { process } => Happening::Lost(ProcessKey(process)),
            Entry::Tick => Happening::Tick,
            Entry::Holding { event, process, thread, holds } => {
                let Some(&event) = self.fit.known(&[event]).first() else { return Ok(()) };
                let holds = self.batch.keep_holds(holds.into_iter().filter_map(|it| it.restore(&self.fit.kinds)));
                Happening::Holding { event, process: key(process)?, thread: ThreadId(thread), holds }
            }
            Entry::Threading { process, thread, threading } => {
                Happening::Threading(ProcessKey(process), ThreadId(thread), threading.into())
            }
            Entry::Layout { process, layout } => {
                Happening::Layout(key(process)?, SharedLayout(self.modules.layout(&layout)?))
            }
        };
        self.batch.entries.push(agent::Entry { time: Elapsed(self.time), what });
        if self.batch.entries.len() >= MOST_BATCHED {
            self.deliver();
        }
        Ok(())
    }
}

#[inline]
fn push_value(batch: &mut Batch, value: Value<'_>) {
    let value = match value {
        Value::Null => agent::Value::Null,
        Value::Bool(truth) => agent::Value::Bool(truth),
        Value::Signed(number) => agent::Value::Signed(number),
        Value::Unsigned(number) => agent::Value::Unsigned(number),
        Value::Float(number) => agent::Value::Float(number),
        Value::Text(text) => batch.keep(text),
    };
    batch.values.push(value);
}
