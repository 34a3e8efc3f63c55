//! Queues what the observer hears, for a thread of its own to write.

use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use agent::{Batch, Entry, Event, Happening, Layout, Process, StackId, Stacks, ThreadId, Totals, Waiter};
use language::spec::Spec;

use super::Sink;
use super::encoder::{self, Message};
use super::items::{self, Declaration, Header, Step};
use crate::coverage::News;
use crate::destination::Draft;
use crate::locks::Asides;
use crate::mutex::lock;

/// A sender waits when this many messages are queued, so memory is bounded and nothing is lost.
const QUEUE_LENGTH: usize = 64;

/// Its thread starts with the first message, so it can be made before a launch.
pub struct Recorder(Mutex<Intake>);

struct Intake {
    worker: Worker,
    draft: Draft,
    /// How many stacks and processes have been sent.
    stacks: u32,
    processes: u32,
}

enum Worker {
    Unstarted(Sink, Header),
    Running(SyncSender<Message>, JoinHandle<io::Result<()>>),
    Ended(io::Result<()>),
}

/// Records the steps of one process. Each is given after the lock analysis has had it.
pub struct ProcessRecorder {
    recorder: Arc<Recorder>,
    number: u32,
    layout: Arc<Layout>,
    /// Whether catching up again would change nothing.
    is_settled: bool,
}

impl Recorder {
    pub fn new(sink: Sink, draft: Draft, spec: &Spec) -> Self {
        let events = spec.events.iter().map(|event| Declaration {
            name: event.name.clone(),
            parameters: event.parameters.iter().map(|it| (it.name.clone(), it.ty.map(|ty| ty.to_string()))).collect(),
            is_captured: event.pointcut.is_some(),
        });
        let header = Header { events: events.collect(), locks: spec.locks.iter().map(|it| it.name.clone()).collect() };
        Self(Mutex::new(Intake { worker: Worker::Unstarted(sink, header), draft, stacks: 0, processes: 0 }))
    }

    pub fn news(&self, news: &News) {
        lock(&self.0).send(Message::News(news.clone()));
    }

    pub fn batch(&self, batch: &Batch, stacks: &Stacks) {
        let (mut intake, highest) = (lock(&self.0), highest_stack(batch));
        let new_stacks = (intake.stacks + 1..=highest).map(|id| stacks.get(StackId(id))).collect();
        intake.stacks = intake.stacks.max(highest);
        intake.send(Message::Batch(batch.clone(), new_stacks));
    }

    pub fn process(self: &Arc<Self>, process: &Process) -> ProcessRecorder {
        let mut intake = lock(&self.0);
        intake.processes = intake.processes.wrapping_add(1);
        let (number, layout) = (intake.processes, Arc::clone(&process.layout));
        intake.send(Message::Started(number, process.clone()));
        ProcessRecorder { recorder: Arc::clone(self), number, layout, is_settled: false }
    }

    /// Completes the file.
    pub fn finish(&self) -> io::Result<()> {
        let mut intake = lock(&self.0);
        intake.send(Message::End);
        let draft = std::mem::take(&mut intake.draft);
        let written = match std::mem::replace(&mut intake.worker, Worker::Ended(Ok(()))) {
            Worker::Running(_, thread) => thread.join().unwrap_or_else(|_| Err(io::Error::other("its thread crashed"))),
            Worker::Ended(result) => result,
            Worker::Unstarted(..) => unreachable!("a message starts it"),
        };
        written.and_then(|()| draft.complete())
    }

    /// Leaves the file unfinished, or leaves none if the program never started.
    pub fn abandon(&self) {
        let mut intake = lock(&self.0);
        if let Worker::Running(queue, thread) = std::mem::replace(&mut intake.worker, Worker::Ended(Ok(()))) {
            drop(queue);
            _ = thread.join();
        }
        let draft = std::mem::take(&mut intake.draft);
        if intake.processes == 0 {
            draft.discard();
        }
    }
}

impl Intake {
    fn send(&mut self, message: Message) {
        self.worker = match std::mem::replace(&mut self.worker, Worker::Ended(Ok(()))) {
            Worker::Unstarted(mut sink, header) => {
                let (queue, messages) = mpsc::sync_channel(QUEUE_LENGTH);
                let write = move || encoder::write(&mut sink, &header, messages).and(sink.flush());
                let thread = thread::Builder::new().name("record".into()).spawn(write);
                thread.map_or_else(|error| Worker::Ended(Err(error)), |thread| Worker::Running(queue, thread))
            }
            started => started,
        };
        if let Worker::Running(queue, _) = &self.worker {
            // This fails only once the thread has, which `finish` tells. The run goes on.
            _ = queue.send(message);
        }
    }
}

impl ProcessRecorder {
    pub fn event(&mut self, process: &Process, thread: ThreadId, event: Event<'_>, asides: Asides) {
        self.is_settled = false;
        self.step(process, Step::Event(thread.0, event.into(), stored(asides)));
    }

    /// `asides` is `None` with no lock analysis.
    pub fn caught_up(&mut self, process: &Process, asides: Option<Asides>) {
        if !self.is_settled || !Arc::ptr_eq(&self.layout, &process.layout) {
            self.is_settled = asides.as_ref().is_none_or(|asides| asides.has_searched);
            self.step(process, Step::CaughtUp(stored(asides.unwrap_or_default())));
        }
    }

    pub fn deadlock(&mut self, process: &Process, waiters: &[Waiter]) {
        self.step(process, Step::Hang(waiters.iter().cloned().map(Into::into).collect()));
    }

    pub fn unwatched_wait(&mut self, process: &Process, function: &str) {
        self.step(process, Step::UnwatchedWait(function.into()));
    }

    pub fn ended(&mut self, process: &Process, totals: &Totals, asides: Asides) {
        self.step(
            process,
            Step::Counted { acquisitions: totals.by_kind.clone(), lost: totals.lost, asides: stored(asides) },
        );
    }

    fn step(&mut self, process: &Process, step: Step) {
        let mut intake = lock(&self.recorder.0);
        if !Arc::ptr_eq(&self.layout, &process.layout) {
            self.layout = Arc::clone(&process.layout);
            intake.send(Message::Layout(self.number, Arc::clone(&self.layout)));
        }
        intake.send(Message::Step(self.number, step));
    }
}

/// Stacks are numbered as they first occur.
fn highest_stack(batch: &Batch) -> u32 {
    let number = |entry: &Entry| if let Happening::Event { stack, .. } = entry.what { stack.0 } else { 0 };
    batch.entries.iter().map(number).max().unwrap_or(0)
}

fn stored(Asides { has_searched, names }: Asides) -> items::Asides {
    (has_searched, names.into_iter().map(|(thread, name)| (thread.0, name)).collect())
}
