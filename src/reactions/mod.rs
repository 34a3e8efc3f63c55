//! Carries out the reactions that a monitor leaves to its user, off the path of the events.

mod command;
mod holds;
mod ration;
mod worker;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use agent::{HeldThread, ProcessHandle, Tid};
pub use holds::hold;
use language::property::Property;
use language::reaction::{Enforcement, Reaction};
use language::spec::Spec;
use monitor_core::{Kind, Monitor, Violation};
use ration::{Ration, Share};
use worker::{Job, Task, Worker};

use crate::report::{Caveat, Deed, Fate, list};

/// With this many jobs waiting, further ones are left out.
const QUEUE_LENGTH: usize = 1024;

/// Takes what has come of a reaction, on any thread.
pub type Teller = Arc<dyn Fn(Deed) + Send + Sync>;

/// Where the events come from, which decides what can be done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    Program,
    /// Its pids are only numbers, but it may be a log that is being written.
    Trace,
    /// Whatever was to be done was done as it was recorded.
    #[default]
    Recording,
}

/// A thread that waits at its event until this is dropped.
pub struct Culprit {
    pub thread: HeldThread,
    pub tid: Tid,
    /// What it then gets in place of its call, if that is refused.
    pub refusal: Option<Enforcement>,
}

/// Its thread starts with the first job.
pub struct Reactor {
    spec: Arc<Spec>,
    source: Source,
    tell: Teller,
    /// By property, whether it is for a match, and the reaction's place in its list.
    rations: BTreeMap<(usize, bool, usize), (Deed, Ration)>,
    tasks: Vec<Task>,
    worker: Option<(SyncSender<Job>, JoinHandle<()>)>,
}

impl Drop for Culprit {
    fn drop(&mut self) {
        match self.refusal {
            Some(Enforcement { result, errno }) => self.thread.fail(result, errno.unwrap_or(0)),
            None => self.thread.proceed(),
        }
    }
}

impl Source {
    fn allows(self, reaction: &Reaction) -> bool {
        match self {
            Self::Program => true,
            Self::Trace => !reaction.touches_process(),
            Self::Recording => !reaction.is_external(),
        }
    }

    /// What to say at the start, if the spec asks for more than this source allows.
    pub fn remark(self, spec: &Spec) -> Option<Caveat> {
        let mut all = spec.properties.iter().map(|property| &property.reactions);
        let is_lacking = all.any(|own| {
            own.all().any(|reaction| !self.allows(reaction)) || self == Self::Trace && own.enforcement.is_some()
        });
        let message = match self {
            Self::Trace => "a trace has no process, so no call is refused, and nothing is stopped, signalled or dumped",
            _ => "this is a recording, so no command is run, and nothing is stopped, signalled or dumped",
        };
        is_lacking.then(|| Caveat { message: message.into(), help: None })
    }
}

/// What to say of a process whose past is unknown: which clauses do nothing there.
pub fn late_remarks(spec: &Spec, monitor: &mut Monitor) -> Vec<Caveat> {
    let (mut matching, mut remarks) = (Vec::new(), Vec::new());
    for (index, Property { name, reactions, .. }) in spec.properties.iter().enumerate() {
        matching.extend((!reactions.on_match.is_empty()).then_some(name));
        let idle = match reactions.enforcement {
            Some(_) => format!("the `enforce` of `{name}` refuses no call"),
            None if reactions.on_violation.is_empty() => continue,
            None => format!("the `on violation` of `{name}` does nothing"),
        };
        remarks.extend((!monitor.can_judge_late(index)).then(|| Caveat {
            message: format!("{idle} in a process that was already running"),
            help: Some("the property can be judged only from the start of a process, so launch the program".into()),
        }));
    }
    remarks.extend((!matching.is_empty()).then(|| Caveat {
        message: format!("the matches of {} are not reported in a process that was already running", list(matching)),
        help: Some(
            "launch the program, or write the sequence as a `never` with `severity note` and `on violation`".into(),
        ),
    }));
    remarks
}

impl Reactor {
    pub fn new(spec: Arc<Spec>, source: Source, tell: Teller) -> Self {
        Self { spec, source, tell, rations: BTreeMap::new(), tasks: Vec::new(), worker: None }
    }

    /// Notes what a violation or match calls for, until the next [`Self::dispatch`].
    pub fn prepare(&mut self, found: &Violation, pid: Option<i32>, process: Option<&ProcessHandle>) {
        let (property, is_match) = (&self.spec.properties[found.property], found.kind == Kind::Matched);
        let listed = if is_match { &property.reactions.on_match } else { &property.reactions.on_violation };
        let is_due = |reaction: &Reaction| reaction.is_external() && self.source.allows(reaction);
        for (place, reaction) in listed.iter().enumerate().filter(|(_, it)| !found.reactions.is_empty() && is_due(it)) {
            let deed = Deed::new(&property.name, is_match, reaction);
            let key = (found.property, is_match, place);
            let (_, ration) = self.rations.entry(key).or_insert_with(|| (deed.clone(), Ration::of(reaction)));
            let share = ration.take();
            if share != Share::LeftOut {
                let command = command::of(reaction, found, property, pid.filter(|_| self.source == Source::Program));
                // At its end it has gone, or runs another program.
                let process = process.filter(|_| found.event_index.is_some()).cloned();
                let (deed, reaction, is_told) = (Deed { pid, ..deed }, reaction.clone(), share == Share::Told);
                self.tasks.push(Task { key, deed, reaction, is_told, command, process });
            }
        }
    }

    /// Starts on what has been prepared. The culprit goes on once that is done.
    pub fn dispatch(&mut self, culprit: Option<Culprit>) {
        if self.tasks.is_empty() {
            return;
        }
        let job = Job { tasks: std::mem::take(&mut self.tasks), culprit };
        let keys = Vec::from_iter(job.tasks.iter().map(|task| task.key));
        if self.queue().is_none_or(|queue| queue.try_send(job).is_err()) {
            keys.iter().for_each(|key| self.rations.get_mut(key).into_iter().for_each(|(_, it)| it.left_out += 1));
        }
    }

    fn queue(&mut self) -> Option<&SyncSender<Job>> {
        if self.worker.is_none() {
            let ((queue, jobs), worker) = (mpsc::sync_channel(QUEUE_LENGTH), Worker::new(Arc::clone(&self.tell)));
            let thread = thread::Builder::new().name("react".into()).spawn(move || worker.serve(jobs));
            self.worker = thread.ok().map(|thread| (queue, thread));
        }
        self.worker.as_ref().map(|(queue, _)| queue)
    }

    /// Waits for what has been started, and tells what was left out.
    pub fn finish(&mut self) {
        if let Some((queue, thread)) = self.worker.take() {
            drop(queue);
            _ = thread.join();
        }
        for (deed, Ration { left_out, untold, .. }) in std::mem::take(&mut self.rations).into_values() {
            let fates = [(left_out, Fate::LeftOut(left_out)), (untold, Fate::Untold(untold))];
            fates.into_iter().filter(|(count, _)| *count > 0).for_each(|(_, fate)| (self.tell)(deed.with(fate)));
        }
    }
}
