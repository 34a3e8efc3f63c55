//! Gives the probes of a process to its child, or ties them to another of its threads.

use std::io;
use std::sync::Arc;

use probes::bpf::ProcessState;

use super::Watched;
use crate::ebpf::Session;
use crate::ebpf::uprobes::{LateProbe, Tie, UprobeSet};
use crate::{Pid, Tid, procfs};

/// A child that is about to be forked, with the late probes that it needs.
pub struct Offspring(Watched, Vec<LateProbe>);

impl Offspring {
    /// The child must have yet to run.
    pub fn probe(self, session: &Session, pid: Pid) -> io::Result<Watched> {
        let mut child = Watched { pid, uprobes: UprobeSet::new(Tie::Process(pid)), ..self.0 };
        child.attach_all(session, &self.1)?;
        child.publish(session).map(|()| child)
    }
}

impl Watched {
    pub fn offspring(&self) -> Offspring {
        let threads_at_fork = procfs::tasks(self.pid).count() as u64;
        let copy = Self {
            program: self.program.clone(),
            invocation: self.invocation.clone(),
            is_copy: true,
            state: ProcessState { threads_at_fork, heir: 0, ..self.state.clone() },
            modules: self.modules.clone(),
            layout: self.layout.clone(),
            uprobes: UprobeSet::new(self.uprobes.tie),
            ..*self
        };
        Offspring(copy, self.uprobes.late.clone())
    }

    /// Ties the uprobes to another thread, since theirs is about to end. The programs switch over at one moment.
    pub fn outlive(&mut self, session: &Session, ending: Tid) -> io::Result<()> {
        let (late, mut passed_over) = (self.uprobes.late.clone(), vec![ending, self.pid.leader()]);
        while self.uprobes.tie.id() == ending.0 as u32
            && let Some(heir) = procfs::living_tasks(self.pid).find(|tid| !passed_over.contains(tid))
        {
            // From here on the heir asks before it ends, unless it is past that already.
            self.state.heir = heir.0 as u32;
            self.publish(session)?;
            let mut earlier = std::mem::replace(&mut self.uprobes, UprobeSet::new(Tie::Thread(heir)));
            let attached = self.attach_all(session, &late);
            let has_lasted = !procfs::is_ending(heir);
            if !has_lasted {
                std::mem::swap(&mut self.uprobes, &mut earlier);
            }
            let published = self.publish(session);
            session.closing.later(earlier.links);
            if has_lasted {
                return attached.and(published);
            }
            passed_over.push(heir);
        }
        Ok(())
    }

    fn attach_all(&mut self, session: &Session, late: &[LateProbe]) -> io::Result<()> {
        self.attach(session);
        let is_loaded = |probe: &&LateProbe| self.modules.iter().any(|it| Arc::ptr_eq(&it.prepared, &probe.host));
        for probe in late.iter().filter(is_loaded) {
            self.uprobes.attach_late(session, probe.clone()).map_err(io::Error::other)?;
        }
        Ok(())
    }
}
