//! Finds the task that a record speaks of. The program may lie, so the agent touches only tasks that have the
//! family's runtime, and after a launch only its own descendants.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use abi::call::Settings;
use probes::inline::Image;

use super::inject::Runtime;
use crate::life::Life;
use crate::procfs::{self, Memory};
use crate::run::Run;
use crate::{Pid, Tid};

pub struct Task {
    pub tid: Tid,
    /// An error if the task has shut tracers out, as a change of user does.
    pub memory: io::Result<Memory>,
}

/// The task that calls itself `own_id` in the process with this serial number; `None` if it has gone.
pub fn find(run: &Run, runtime: &Runtime, process: u32, own_id: Tid) -> Option<Task> {
    let stranger = run.attached().map(|attached| attached.pid).or(run.kept.as_ref().map(|kept| kept.pid));
    let root = stranger.unwrap_or(Pid::own());
    let is_kin = |tid: Tid| match &run.kept {
        _ if tid == runtime.first => true,
        Some(kept) => kept.has(tid),
        None => tid != Pid::own().leader() && procfs::is_within(root, tid),
    };
    let check = |tid| {
        let memory = Memory::open(tid);
        let is_it = match &memory {
            Ok(memory) => runtime.process_in(memory) == Some(process.into()),
            Err(error) => !procfs::is_gone(error) && is_kin(tid),
        };
        is_it.then_some(Task { tid, memory })
    };
    // The orphans of an attached process or a service go to another parent, and only the runtime shows whose they are.
    let namespace = run.attached().and_then(|attached| attached.namespace.as_deref());
    let direct = Some(own_id).filter(|&tid| namespace.is_none() && (stranger.is_some() || is_kin(tid)));
    direct.and_then(check).or_else(|| {
        let others = run.has_pid_namespaces.load(Relaxed).then(|| procfs::descendants(root))?;
        let orphans = std::iter::once_with(|| namespace.map(procfs::processes_in)).flatten().flatten();
        let daemons = run.kept.iter().flat_map(|kept| procfs::processes().filter(|pid| kept.has(pid.leader())));
        let all = stranger.into_iter().chain(others).chain(orphans).chain(daemons);
        all.flat_map(procfs::tasks).filter(|&tid| procfs::own_id(tid) == Some(own_id)).find_map(check)
    })
}

/// Nothing is done to the process, so its word is enough unless it may be in a pid namespace.
pub fn pid_of(run: &Run, runtime: &Runtime, process: u32, own_id: Pid) -> Option<Pid> {
    match run.has_pid_namespaces.load(Relaxed) {
        true => find(run, runtime, process, own_id.leader()).map(|task| Pid(task.tid.0)),
        false => Some(own_id),
    }
}

impl Runtime {
    /// Whether a task that had it has ended since, or left its id to the next program of another thread. Whatever
    /// failed for such a task is no loss: it was waiting, and so has run nothing unwatched.
    pub fn is_left_by(&self, tid: Tid) -> bool {
        Memory::open(tid).map_or_else(|error| procfs::is_gone(&error), |memory| self.process_in(&memory).is_none())
    }

    /// The serial number of a process, if it has this runtime.
    fn process_in(&self, memory: &Memory) -> Option<u64> {
        let address = self.base + Image::get().offset_of("settings") + std::mem::offset_of!(Settings, nonce) as u64;
        let words = memory.read(address, 16).ok()?;
        Some(u64::from_ne_bytes(words.strip_prefix(&self.nonce.to_ne_bytes())?.try_into().ok()?))
    }
}

impl Life {
    pub fn of(run: &Run, runtime: &Runtime, process: u32, own_id: Pid) -> Self {
        pid_of(run, runtime, process, own_id).map_or(Self::Over, Self::of_process)
    }
}
