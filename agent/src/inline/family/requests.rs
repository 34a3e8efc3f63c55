//! Answers the threads that wait for the agent: for probes in new code, for unwind rules, or to run another program.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abi::arena::Answer;
use abi::record::Kind;
use abi::seccomp::Filters;
use probes::EventId;

use super::{Asker, Family, Member, Snapshot};
use crate::collect::Record;
use crate::collect::records::Malformed;
use crate::error::Unwatchable;
use crate::inline::install::{Installed, Waiting};
use crate::inline::late::Unreachable;
use crate::inline::{exec, tasks};
use crate::launch::Exiting;
use crate::procfs::{self, Maps};
use crate::{ThreadId, Tid, sharing};

/// How many sets of modules are kept for children that announce themselves after their parents have moved on.
const RECENT_SNAPSHOTS: usize = 64;
/// Another thread of the program may take the room that was found for trampolines.
const MOST_FAILED_MAPPINGS: u32 = 8;

impl Family<'_> {
    pub(super) fn answer(&mut self, record: &Record) -> Result<(), Malformed> {
        match (record.head.kind, record.words) {
            (Kind::ReturnAddress | Kind::Exec, _) if !self.inbox.arena.take_request(record.ring) => {
                self.inbox.arena.answer(record.ring, Answer::Proceed);
            }
            (Kind::ReturnAddress, &[tid, address, mapped]) => {
                let answer = self.probe_return_address(record.process, Tid(tid as i32), address, mapped);
                self.inbox.arena.answer(record.ring, answer.unwrap_or(Answer::Proceed));
            }
            (Kind::ModulesChanged, &[tid, mapped]) => {
                let answer = self.update_modules(record, Tid(tid as i32), mapped);
                self.inbox.arena.answer(record.ring, answer.unwrap_or(Answer::Proceed));
            }
            (Kind::Exec, &[tid, path, is_privileged, filters]) => {
                match self.exec_request(record, Tid(tid as i32), path, Filters(filters)) {
                    Some(request) if is_privileged != 0 => request.let_go(self.run),
                    Some(request) => request.follow(self.run),
                    None => self.inbox.arena.answer(record.ring, Answer::Proceed),
                }
            }
            (Kind::Mappings, &[tid, address]) => {
                let answer = self.tell_shared_memory(record, Tid(tid as i32), address);
                self.inbox.arena.answer(record.ring, answer.unwrap_or(Answer::Proceed));
            }
            (Kind::Unwind, _) => {
                let learnt = self.observe(record);
                self.inbox.arena.answer(record.ring, Answer::Proceed);
                learnt?;
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    pub(super) fn hold_exit(&self, record: &Record, tid: Tid) {
        let pid = self.members.get(&record.process).map(|member| member.process.pid);
        match &self.run.kept {
            Some(kept) if pid == Some(kept.pid) && procfs::process_of(tid) == pid => {
                Exiting { tid, asker: Asker::new(self.inbox, record.ring) }.hold(self.run);
            }
            _ => self.inbox.arena.answer(record.ring, Answer::Proceed),
        }
    }

    /// A thread has not waited for its answer, so code runs that has no probes.
    pub(super) fn went_on(&mut self, record: &Record, is_exec: bool) -> Result<(), Malformed> {
        let pid = self.members.get(&record.process).ok_or(Malformed)?.process.pid;
        self.collector.lose_thread(record);
        if !is_exec {
            self.collector.lose_process(record.process);
        }
        let deed = if is_exec { "started a program" } else { "waited in vain for probes" };
        let again = if self.run.kept.is_some() { "restart it" } else { "attach again" };
        let (reason, help) =
            (format!("it {deed} while rvtrace was stopped"), format!("{again}, and leave rvtrace running"));
        self.run.partly_watched(pid, &self.runtime.program, reason, help);
        Ok(())
    }

    fn tell_shared_memory(&mut self, record: &Record, own_id: Tid, address: u64) -> Option<Answer> {
        let maps = Maps::read(tasks::find(self.run, &self.runtime, record.process, own_id)?.tid).ok()?;
        let Member { process, observer, .. } = self.members.get_mut(&record.process)?;
        sharing::events(&maps).for_each(|event| observer.event(process, ThreadId(record.head.thread), event));
        let bounds = if address == 0 { sharing::bounds(&maps) } else { sharing::around(&maps, address)? };
        Some(Answer::Map { address: bounds.start, length: bounds.end - bounds.start })
    }

    fn update_modules(&mut self, record: &Record, own_id: Tid, mapped: u64) -> Option<Answer> {
        let serial = record.process;
        let (member, task) = (self.members.get_mut(&serial)?, tasks::find(self.run, &self.runtime, serial, own_id)?);
        let mut installed = Installed::clone(&member.modules.installed);
        match std::mem::take(&mut member.mapping.0) {
            asked if asked.is_empty() => {}
            asked if asked.start == mapped => installed.room.push(asked),
            _ => member.mapping.1 += 1,
        }
        let (run, runtime, pid, may_map) =
            (self.run, &self.runtime, member.process.pid, member.mapping.1 < MOST_FAILED_MAPPINGS);
        // Finding the probes takes long and changes no code, so the thread may go on until they are written.
        let mut has_gone_on = false;
        let is_waiting = || {
            has_gone_on = !self.inbox.arena.take_request(record.ring);
            !has_gone_on
        };
        let updated = task.memory.and_then(|memory| {
            let process = Waiting { run, runtime, pid, tid: task.tid, memory: &memory, may_map, frozen: None };
            installed.update(&process, is_waiting)
        });
        if has_gone_on {
            return None;
        }
        let layout = installed.layout();
        member.modules.installed = Arc::new(installed);
        if layout != *member.modules.layout {
            member.has_unloaded |= member.modules.layout.unloaded_in(&layout).next().is_some();
            (member.modules.number, member.modules.layout) = (self.recent[0].number.wrapping_add(1), Arc::new(layout));
            member.process.layout = member.modules.layout.clone();
            self.collector.modules_changed(serial, &member.process, member.modules.sites());
            // The same module may be back before the next event.
            if member.has_unloaded {
                member.observer.caught_up(&member.process);
            }
            self.recent.truncate(RECENT_SNAPSHOTS - 1);
            self.recent.push_front(member.modules.clone());
        }
        match updated.map_err(Unwatchable::Sealed) {
            Ok(Some(room)) => {
                member.mapping.0 = room.clone();
                return Some(Answer::Map { address: room.start, length: room.end - room.start });
            }
            Err(reason) if !reason.is_death() => {
                run.partly_watched(pid, &runtime.program, format!("it loads a library, and {reason}"), reason.help());
            }
            _ => {}
        }
        Some(Answer::Layout { number: member.modules.number, has_unloaded: std::mem::take(&mut member.has_unloaded) })
    }

    fn probe_return_address(&self, serial: u32, own_id: Tid, address: u64, mapped: u64) -> Option<Answer> {
        let (run, runtime) = (self.run, &self.runtime);
        let (member, task) = (self.members.get(&serial)?, tasks::find(run, runtime, serial, own_id)?);
        let (pid, tid) = (member.process.pid, task.tid);
        let probe = || {
            let placed = member.modules.installed.module_at(address).ok_or(Unreachable::Anonymous)?;
            Waiting { run, runtime, pid, tid, memory: &task.memory?, may_map: true, frozen: None }
                .probe_return_address(placed, address, mapped)
        };
        match probe() {
            Ok(answer) => return Some(answer),
            Err(Unreachable::Refused(reason)) if reason.is_death() => {}
            Err(_) if runtime.is_left_by(tid) => {}
            Err(reason) => {
                self.inbox.arena.header().lost.fetch_add(1, Relaxed);
                let help = if let Unreachable::Obstacle(obstacle) = &reason {
                    obstacle.cure()
                } else {
                    "probe its `call`".into()
                };
                run.partly_watched(
                    pid,
                    &runtime.program,
                    format!("a function leaves through a pointer, and {reason}"),
                    help,
                );
            }
        }
        None
    }

    fn exec_request(&self, record: &Record, own_id: Tid, path: u64, filters: Filters) -> Option<exec::Request> {
        let (member, task) =
            (self.members.get(&record.process)?, tasks::find(self.run, &self.runtime, record.process, own_id)?);
        let path = task.memory.map(|memory| memory.read_path(path)).ok().filter(|path| !path.as_os_str().is_empty());
        let path = path.unwrap_or_else(|| format!("a program that {} starts", self.runtime.program.display()).into());
        Some(exec::Request {
            tid: task.tid,
            pid: member.process.pid,
            runtime: self.runtime.clone(),
            path,
            filters,
            asker: Asker::new(self.inbox, record.ring),
        })
    }
}

impl Snapshot {
    /// The events that have a site in them.
    pub(super) fn sites(&self) -> Box<[EventId]> {
        let placed = self.layout.modules.iter().filter_map(|loaded| self.installed.module_at(loaded.range.start));
        let events: BTreeSet<_> = placed.flat_map(|placed| &placed.prepared.probes.events).copied().collect();
        events.into_iter().collect()
    }
}
