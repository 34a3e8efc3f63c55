//! The processes and threads of the stream of events, for as long as a report may need them.

use std::collections::{BTreeSet, VecDeque};

use agent::{Invocation, Pid, ProcessHandle, ProcessKey, Program, Thread, Tid};
use foldhash::{HashMap, HashSet};
use language::spec::{EventId, Spec};

use crate::report::ThreadRef;

/// How many of the threads that ended last keep their names.
const REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Cast {
    processes: HashMap<ProcessKey, Member>,
    /// Those whose `absent` has changed since it was last taken.
    changed: BTreeSet<ProcessKey>,
    threads: HashMap<Tid, Actor>,
    ended_threads: VecDeque<(ProcessKey, Tid)>,
}

struct Member {
    program: Program,
    /// The events that it cannot be expected to raise.
    absent: Vec<EventId>,
    living: HashSet<Tid>,
    handle: Option<ProcessHandle>,
}

struct Actor {
    process: ProcessKey,
    pid: Pid,
    invocation: Invocation,
    identity: ThreadRef,
    has_ended: bool,
}

impl Cast {
    pub fn started(&mut self, key: ProcessKey, program: &Program, spec: &Spec) {
        let absent = (EventId::SHUTDOWN.0 + 1..spec.events.len())
            .map(EventId)
            .filter(|&id| Some(id) != spec.other_event())
            .collect();
        self.processes
            .insert(key, Member { program: program.clone(), absent, living: HashSet::default(), handle: None });
        self.changed.insert(key);
    }

    pub fn reachable(&mut self, key: ProcessKey, handle: &ProcessHandle) {
        self.processes.entry(key).and_modify(|member| member.handle = Some(handle.clone()));
    }

    /// Only a running program's processes have one, and only if something may have to be done to them.
    pub fn handle(&self, key: ProcessKey) -> Option<&ProcessHandle> {
        self.processes.get(&key)?.handle.as_ref()
    }

    /// An event stays expected when its code is unloaded. Nothing is expected of a copy.
    pub fn has_sites(&mut self, key: ProcessKey, events: &[EventId]) {
        let Some(member) = self.processes.get_mut(&key).filter(|member| !member.program.is_copy) else { return };
        if member.absent.extract_if(.., |event| events.contains(event)).count() > 0 {
            self.changed.insert(key);
        }
    }

    pub fn ended(&mut self, key: ProcessKey) {
        let Some(Member { living, .. }) = self.processes.remove(&key) else { return };
        living.into_iter().for_each(|tid| self.thread_ended(key, tid));
        self.changed.remove(&key);
    }

    /// In the order in which they started.
    pub fn running(&self) -> Vec<ProcessKey> {
        let mut keys: Vec<_> = self.processes.keys().copied().collect();
        keys.sort_unstable();
        keys
    }

    pub fn program(&self, key: ProcessKey) -> Option<&Program> {
        self.processes.get(&key).map(|member| &member.program)
    }

    /// The next process for which it has changed what events it cannot be expected to raise, with those events.
    pub fn newly_absent(&mut self) -> Option<(ProcessKey, Vec<EventId>)> {
        let key = self.changed.pop_first()?;
        Some((key, self.processes.get(&key)?.absent.clone()))
    }

    /// Threads have the numbers that lock reports give them: from 1, as they are created.
    pub fn named(&mut self, key: ProcessKey, thread: &Thread) {
        let Some(member) = self.processes.get_mut(&key) else { return };
        let number = thread.id.0.saturating_sub(member.program.first_thread.0).saturating_add(1);
        let identity = ThreadRef { number, tid: Some(thread.tid), name: Some(thread.name.clone()) };
        member.living.insert(thread.tid);
        self.threads.insert(
            thread.tid,
            Actor {
                process: key,
                pid: member.program.pid,
                invocation: member.program.invocation.clone(),
                identity,
                has_ended: false,
            },
        );
    }

    pub fn thread_ended(&mut self, key: ProcessKey, tid: Tid) {
        let Some(actor) = self.threads.get_mut(&tid).filter(|actor| actor.process == key) else { return };
        actor.has_ended = true;
        self.processes.get_mut(&key).into_iter().for_each(|member| _ = member.living.remove(&tid));
        self.ended_threads.push_back((key, tid));
        if self.ended_threads.len() > REMEMBERED
            && let Some((key, oldest)) = self.ended_threads.pop_front()
            && self.threads.get(&oldest).is_some_and(|actor| actor.has_ended && actor.process == key)
        {
            self.threads.remove(&oldest);
        }
    }

    /// That of the latest thread with an id.
    pub fn invocation(&self, tid: Tid) -> Option<&Invocation> {
        self.threads.get(&tid).map(|actor| &actor.invocation)
    }

    /// The latest thread with an id, and its process.
    pub fn thread(&self, tid: Tid) -> Option<(Pid, ThreadRef)> {
        self.threads.get(&tid).map(|actor| (actor.pid, actor.identity.clone()))
    }
}
