//! The processes and threads of the stream of events, for as long as a report may need them.

use std::collections::VecDeque;
use std::sync::Arc;

use agent::{Pid, ProcessKey, Program, Thread, ThreadId, Tid};
use foldhash::{HashMap, HashSet};
use language::spec::{EventId, Spec};

use super::Roster;
use crate::mutex::lock;
use crate::report::ThreadRef;

/// How many of the threads that ended last keep their names, and of the processes their pids.
const REMEMBERED: usize = 4096;

pub struct Cast {
    roster: Arc<Roster>,
    launched: Option<Pid>,
    processes: HashMap<ProcessKey, Member>,
    /// Those of the processes that ended last. One that comes again has begun another program.
    ended_pids: VecDeque<Pid>,
    threads: HashMap<Tid, Actor>,
    ended_threads: VecDeque<(ProcessKey, Tid)>,
}

struct Member {
    program: Program,
    /// Whether it began as a copy of its parent, in the middle of that one's story.
    is_copy: bool,
    /// The events that the monitor has been told not to expect of it.
    absent: Option<Vec<EventId>>,
    first_thread: Option<ThreadId>,
    living: HashSet<Tid>,
}

struct Actor {
    process: ProcessKey,
    pid: Pid,
    identity: ThreadRef,
    has_ended: bool,
}

impl Cast {
    pub fn new(roster: Arc<Roster>) -> Self {
        let (processes, ended_pids, threads, ended_threads) = Default::default();
        Self { roster, launched: None, processes, ended_pids, threads, ended_threads }
    }

    pub fn started(&mut self, key: ProcessKey, program: &Program) {
        let others = || self.processes.values().map(|other| &other.program);
        let is_new = !self.ended_pids.contains(&program.pid) && others().all(|other| other.pid != program.pid);
        let (program, is_copy) = (program.clone(), is_new && others().any(|other| other.path == program.path));
        self.launched.get_or_insert(program.pid);
        self.processes
            .insert(key, Member { program, is_copy, absent: None, first_thread: None, living: HashSet::default() });
    }

    pub fn ended(&mut self, key: ProcessKey) {
        let Some(Member { program, is_copy, living, .. }) = self.processes.remove(&key) else { return };
        living.into_iter().for_each(|tid| self.thread_ended(key, tid));
        if self.ended_pids.len() == REMEMBERED {
            self.ended_pids.pop_front();
        }
        self.ended_pids.push_back(program.pid);
        self.roster.leave(program, is_copy);
    }

    /// Whether the stream has ended a process only because the run is over.
    pub fn outlives_the_run(&self, key: ProcessKey) -> bool {
        let pids = self.program(key).map(|program| program.pid).zip(self.launched);
        pids.is_some_and(|(own, launched)| own != launched && !is_running(launched) && is_running(own))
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

    /// The events that a process cannot be expected to raise, if that has changed.
    pub fn newly_absent(&mut self, key: ProcessKey, spec: &Spec) -> Option<Vec<EventId>> {
        let member = self.processes.get_mut(&key)?;
        let mut absent: Vec<_> = (EventId::SHUTDOWN.0 + 1..spec.events.len()).map(EventId).collect();
        if let Some(profile) = self.roster.find(&member.program, false).filter(|_| !member.is_copy) {
            let mut profile = lock(&profile);
            profile.note_sites();
            absent.retain(|event| !profile.events.contains(event));
        }
        (member.absent.as_ref() != Some(&absent)).then(|| member.absent.insert(absent).clone())
    }

    /// Threads have the numbers that lock reports give them: from 1, as they are created.
    pub fn named(&mut self, key: ProcessKey, thread: &Thread) {
        let Some(member) = self.processes.get_mut(&key) else { return };
        let first =
            || self.roster.find(&member.program, member.is_copy).and_then(|profile| lock(&profile).first_thread);
        let first = *member.first_thread.get_or_insert_with(|| first().unwrap_or(thread.id));
        let number = thread.id.0.saturating_sub(first.0).saturating_add(1);
        let identity = ThreadRef { number, tid: Some(thread.tid), name: Some(thread.name.clone()) };
        member.living.insert(thread.tid);
        self.threads.insert(thread.tid, Actor { process: key, pid: member.program.pid, identity, has_ended: false });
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

    /// The latest thread with an id, and its process.
    pub fn thread(&self, tid: Tid) -> Option<(Pid, ThreadRef)> {
        self.threads.get(&tid).map(|actor| (actor.pid, actor.identity.clone()))
    }
}

/// A process whose first thread has ended looks like a zombie until its others have.
fn is_running(pid: Pid) -> bool {
    let status = std::fs::read(format!("/proc/{}/status", pid.0)).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    field("State:").is_some_and(|state| !state.starts_with(['Z', 'X']) || field("Threads:") > Some("1"))
}
