//! Keeps a whole process stopped while it gets its first traps. Some of them without the others would tell half a story.

use super::settle::Sleepers;
use super::tracer::Tracer;
use crate::Tid;
use crate::error::Unwatchable;
use crate::sys::process;
use crate::sys::ptrace::Stop;

impl Tracer {
    /// Whatever its result, [`Self::release`] must follow.
    pub fn hold(&mut self, tid: Tid) -> Result<(), Unwatchable> {
        let space = self.attach(tid)?;
        self.held = Some(Vec::new());
        self.settle(&space, Sleepers::Interrupt)
    }

    pub fn release(&mut self) {
        self.held.take().into_iter().flatten().for_each(|(tid, status)| self.stopped(tid, status));
    }

    /// Whether a stop is put off until the release.
    pub fn keeps(&mut self, tid: Tid, status: i32) -> bool {
        let is_passing = || matches!(Stop::of(status), Stop::Exec | Stop::SystemCall);
        let Some(held) = self.held.as_mut().filter(|_| !is_passing()) else { return false };
        process::take_trap(Some(crate::Pid(tid.0)));
        held.push((tid, status));
        self.tasks.entry(tid).and_modify(|task| task.is_awaited = false);
        true
    }

    /// Brings the debug registers of the tasks that are held up to date; `false` if none are.
    pub fn update_held(&mut self) -> bool {
        for (tid, _) in self.held.iter().flatten() {
            let updated = self.tasks.get_mut(tid).map(|task| task.update_debug_registers());
            self.register_failure = updated.and_then(Result::err).or(self.register_failure.take());
        }
        self.held.is_some()
    }
}
