//! Takes each process through its recorded steps.

use agent::{Pid, Process, ProcessObserver, ThreadId, Totals};

use super::{MOST_PROCESSES, Player};
use crate::locks::Asides;
use crate::observer::Watch;
use crate::recording::Damage;
use crate::recording::items::{self, Step};
use crate::recording::waiters::Blocked;

impl Player<'_> {
    /// Ends those that a cut has left running.
    pub fn end_processes(self) {
        for (process, mut watch) in self.processes.into_values() {
            watch.expect(Asides::default());
            Box::new(watch).ended(&process, Totals::default());
        }
    }

    pub(super) fn step(&mut self, number: u32, step: Step) -> Result<(), Damage> {
        self.deliver();
        if let Step::Started { pid, program, layout } | Step::Attached { pid, program, layout } = &step {
            let (layout, was_running) = (self.modules.layout(layout)?, matches!(step, Step::Attached { .. }));
            let invocation = std::mem::take(&mut self.invocation);
            let process = Process { pid: Pid(*pid), program: program.path()?, invocation, layout, was_running };
            let watch = Watch::new(self.observer, &process);
            let is_new =
                self.processes.len() < MOST_PROCESSES && self.processes.insert(number, (process, watch)).is_none();
            return if is_new { Ok(()) } else { Err("it starts a process twice, or too many at once") };
        }
        let (process, watch) = self.processes.get_mut(&number).ok_or("it names a process that is not running")?;
        match step {
            Step::Started { .. } | Step::Attached { .. } => {}
            Step::Layout(layout) => process.layout = self.modules.layout(&layout)?,
            Step::Event(thread, event, asides) => {
                watch.expect(restored(asides));
                if let Some(event) = event.restore(&self.fit.kinds, &mut Vec::new()) {
                    watch.event(process, ThreadId(thread), event);
                }
            }
            Step::Deadlock(waiters) => {
                let waiters = waiters.into_iter().map(|waiter| waiter.of_process(process.pid)).collect();
                return self.deadlock(number, waiters);
            }
            Step::Hang(waiters) => return self.deadlock(number, waiters),
            Step::UnwatchedWait(function) => watch.unwatched_wait(process, function),
            Step::CaughtUp(asides) => {
                watch.expect(restored(asides));
                watch.caught_up(process);
            }
            Step::Ended { acquisitions, lost, asides } => {
                self.end(number, Totals { acquisitions, by_kind: Vec::new(), lost }, asides);
            }
            Step::Counted { acquisitions, lost, asides } => {
                let mut by_kind = vec![0; self.fit.kinds.len()];
                for (kind, count) in self.fit.kinds.iter().zip(acquisitions) {
                    kind.and_then(|kind| by_kind.get_mut(usize::from(kind.0))).into_iter().for_each(|own| *own = count);
                }
                self.end(number, Totals::new(by_kind, lost), asides);
            }
        }
        Ok(())
    }

    fn end(&mut self, number: u32, totals: Totals, asides: items::Asides) {
        if let Some((process, mut watch)) = self.processes.remove(&number) {
            watch.expect(restored(asides));
            Box::new(watch).ended(&process, totals);
        }
    }

    fn deadlock(&mut self, number: u32, waiters: Vec<Blocked>) -> Result<(), Damage> {
        let layout = |pid| {
            let processes = self.processes.get(&number).into_iter().chain(self.processes.values().rev());
            processes.map(|(process, _)| process).find(|it| it.pid == pid).map(|process| process.layout.clone())
        };
        let restore = |waiter: Blocked| {
            let layout = layout(Pid(waiter.pid)).unwrap_or_default();
            waiter.restore(layout)
        };
        let waiters = waiters.into_iter().map(restore).collect::<Result<Vec<_>, _>>()?;
        let own = self.processes.get_mut(&number).filter(|_| !waiters.is_empty());
        own.map(|(process, watch)| watch.deadlock(process, waiters)).ok_or("it has a deadlock of no threads")
    }
}

fn restored((has_searched, names): items::Asides) -> Asides {
    Asides { has_searched, names: names.into_iter().map(|(thread, name)| (ThreadId(thread), name)).collect() }
}
